package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// Range is the bytes of a loop's file from Start up to End.
type Range struct{ Start, End int }

// Holds reports whether an offset lies in the range.
func (r Range) Holds(offset int) bool { return r.Start <= offset && offset < r.End }

func anyHolds(ranges []Range, offset int) bool {
	return slices.ContainsFunc(ranges, func(r Range) bool { return r.Holds(offset) })
}

// Part is where a rewrite runs some of a loop's code. The parts of one iteration run in this order.
type Part int8

// The parts. Head and Tail each keep the order of the iterations, and only Work runs in parallel.
const (
	Head Part = iota - 1
	Work
	Tail
)

// Scheme is how a rewrite would run a loop. The zero Scheme is one pragma.
type Scheme struct {
	Body Range
	// Staged runs the header and the Head on one thread, for many iterations, before any of their work.
	Staged bool
	Head   []Range
	// Tail runs in an ordered region or, if Deferred, on one thread after the work of many iterations.
	// Hoisted are calls within it that belong to the work.
	Tail, Hoisted []Range
	Deferred      bool
	// Each thread has its own copy of what is Freed. Each iteration has its own of what is Handed from
	// part to part, and seeds a generator of its own in place of those that are Reseeded.
	Freed, Handed, Reseeded []*Datum
	// Of what is Gathered, the work of each iteration or thread makes a part, and the parts are joined in order.
	Gathered []*Datum
	// Buffered names a stream for which each iteration has a buffer that its tail writes out.
	Buffered string
	// Sums lets updates such as += come in any order. Draws gives each iteration its own rand.
	Sums, Draws bool
	// OwnFiles lets iterations use files that they open themselves. Guards tests the options that lead to an effect.
	OwnFiles, Guards bool
	// Catches keeps an exception of the work, and throws it again on one thread: in a deferred tail, or else after the loop.
	Catches bool
	// LateTest is a part of the loop's condition that each deferred tail tests instead, as in `while (found < wanted)`.
	// HasBound says that the header keeps another part, which the iterations move towards.
	LateTest Range
	HasBound bool
	// Postponed is a block of an ordered tail that ends in a `return`, which the rewrite makes after the loop.
	Postponed Range
}

// reorders reports whether the iterations overlap even on one thread.
func (s Scheme) reorders() bool { return s.Staged || s.Deferred }

// separates reports whether two parts run in different loops, so that they have no variables in common.
func (s Scheme) separates(a, b Part) bool {
	return a != b && (min(a, b) == Head || s.Deferred)
}

// arrangement is what an instance keeps about its scheme.
type arrangement struct {
	scheme Scheme
	parts  map[*ir.Instr]Part
	// aside is the data of which no two threads have the same.
	aside  []*Datum
	handed []*Handed
	// effects are the calls with hazards that the scheme may make safe.
	effects []effect
	// drawn are the calls of rand that the scheme replaces, and splits those of strtok.
	drawn, splits                  []located
	usesFiles, isBuffered, isStdio bool
}

// offsetOf returns where in the loop's file an instruction of its function is, or -1.
func (l *instance) offsetOf(in *ir.Instr) int {
	at := in.Location()
	for i := 0; at.Line == 0 && i < len(in.Users); i++ {
		at = in.Users[i].Location()
	}
	// What ends a local's life stands at a closing brace, and goes wherever the local does.
	if l.closesBody(at) && in.Op == ir.Call && len(in.Args) > 0 && in.Args[len(in.Args)-1].Is(ir.Alloca) {
		if v := l.fn.Variable(in.Args[len(in.Args)-1].Text); v != nil {
			at = v.Declared
		}
	}
	// Clang puts the test of a `do` loop there too.
	if in.Op == ir.Br && len(in.Args) > 0 && in.Targets[0] == l.loop.Header && l.loop.Header.Is("do.body") {
		at = l.loop.End
	}
	return l.offsetAt(at)
}

// closesBody reports whether a location is the end of the loop's body, which for a `do` loop is not the statement's.
func (l *instance) closesBody(at ir.Location) bool {
	if l.loop.Header.Is("do.body") && l.scheme.Body != (Range{}) {
		return l.offsetAt(at) == l.scheme.Body.End-1
	}
	return at == l.loop.End
}

func (l *instance) offsetAt(at ir.Location) int {
	if at.File != l.loop.Start.File || at.Line == 0 {
		return -1
	}
	return l.sources.file(l.start.File).Offset(at.Line, at.Column)
}

func (l *instance) partOfAccess(acc access) Part { return l.partOf(acc.place()) }

func (l *instance) partOf(at located) Part {
	if l.scheme.Body == (Range{}) || at.frame == nil {
		return Work
	}
	in := at.frame.outermost(at.in)
	if in == nil {
		return Work
	}
	part, known := l.parts[in]
	if !known {
		if part = l.partAt(l.offsetOf(in)); part == Head && len(l.scheme.Head) == 0 && l.declaresElement(in) {
			part = Work
		}
		l.parts[in] = part
	}
	return part
}

func (l *instance) partAt(offset int) Part {
	switch s := l.scheme; {
	case offset < 0, anyHolds(s.Hoisted, offset):
		return Work
	case anyHolds(s.Tail, offset), s.LateTest.Holds(offset):
		return Tail
	case anyHolds(s.Head, offset), s.Staged && offset < s.Body.Start:
		return Head
	default:
		return Work
	}
}

// declaresElement reports whether an instruction in the header of a range-based loop makes its variable.
func (l *instance) declaresElement(in *ir.Instr) bool {
	return l.form.exit != nil && l.form.exit.Targets[0].Dominates(in.Block) && l.offsetOf(in) < l.scheme.Body.Start &&
		!slices.Contains(l.form.increment, in)
}

// areInOrder reports whether two instructions lie in one serial part, where they keep their order.
func (l *instance) areInOrder(a, b located) bool {
	return l.partOf(a) != Work && l.partOf(a) == l.partOf(b)
}

// isLeftToTails reports whether a later tail uses a block that an iteration has made and is done with, as when it replaces the best so far.
func (l *instance) isLeftToTails(d *profile.Dependency) bool {
	source := l.placeOf(d.Source)
	return l.partOf(l.placeOf(d.Sink)) == Tail && source.frame != nil && source.frame.outermost(source.in) != nil && !isDestructor(source.frame.outermost(source.in)) &&
		slices.ContainsFunc(l.memoryOf(d.Source), func(o flow.Origin) bool { return !o.IsLocal() && l.isIterationLocal(o) })
}

// isSetAside reports whether all of some shared memory is a thread's or an iteration's own under the scheme.
func (l *instance) isSetAside(memory flow.Origins) bool {
	if len(l.aside) == 0 {
		return false
	}
	return slices.ContainsFunc(memory, l.isAside) && !slices.ContainsFunc(l.sharedPart(memory), func(o flow.Origin) bool { return !l.isAside(o) })
}

func (l *instance) isAside(o flow.Origin) bool {
	return slices.ContainsFunc(l.aside, func(d *Datum) bool { return d.owns(o) })
}

func (l *instance) staysAside(d *profile.Dependency) bool {
	return len(l.aside) > 0 && l.isSetAside(slices.Concat(l.memoryOf(d.Source), l.memoryOf(d.Sink)))
}

// setAside takes out of the dependence test what the scheme copies, after checking that it may.
func (l *instance) setAside() {
	l.aside = slices.Concat(l.scheme.Freed, l.scheme.Reseeded, l.scheme.Gathered)
	for _, d := range l.scheme.Freed {
		l.assumeThat("no iteration reads a part of `%s` that only an earlier one has written, and what the loop leaves there is not read", d.Name)
		if d.isDrained {
			l.assumeThat("what the iterations work off in `%s` is empty when the loop starts", d.Name)
		}
		if len(d.partners) > 0 {
			l.assumeThat("it makes no difference to an iteration how those before it have exchanged `%s`", d.Name)
		}
		if len(d.partners) > 0 && d.isPointee {
			l.aside = append(l.aside, &Datum{datumKey: datumKey{root: d.holder}})
		}
	}
	for _, d := range l.aside {
		for _, acc := range l.accesses {
			if part := l.partOfAccess(acc); l.scheme.separates(part, Work) && slices.ContainsFunc(acc.shared, d.owns) {
				l.refuse(StaticDependency, "`%s` is also used outside the parallel part, at %s", d.Name, l.describe(acc.frame, acc.in).text).Data = []*Datum{d}
				break
			}
		}
	}
	if l.scheme.reorders() {
		l.findHanded()
	}
	for _, d := range l.aside {
		if slices.ContainsFunc(d.partners, func(partner *Datum) bool { return !slices.Contains(l.scheme.Freed, partner) }) ||
			len(d.partners) > 0 && !slices.Contains(l.scheme.Freed, d) {
			l.refuse(StaticDependency, "`%s` changes places with other data that the iterations share", d.Name)
		}
	}
}

// needsNoClause reports whether a register that the loop changes is set aside, or is used in one serial part only.
func (l *instance) needsNoClause(register flow.Root) bool {
	if l.scheme.Body == (Range{}) {
		return false
	}
	var parts []Part
	for _, in := range l.mentionsOf(register) {
		parts = appendNew(parts, l.partOf(located{l.root, in}))
	}
	return l.isAside(flow.Origin{Root: register}) || len(parts) == 1 && parts[0] != Work
}

// mentionsOf returns the instructions of the loop's statement that name a local or a global.
func (l *instance) mentionsOf(root flow.Root) []*ir.Instr {
	return slices.DeleteFunc(slices.Clone(l.statement), func(in *ir.Instr) bool {
		return in.IsMarker() || !slices.ContainsFunc(in.Args, func(arg ir.Value) bool {
			return arg.Instr != nil && arg.Instr == root.Instr || arg.Param != nil && arg.Param == root.Param ||
				arg.Global != nil && l.Definition(arg.Global) == root.Global
		})
	})
}

// checkSharedClauses refuses a clause on a variable that also a serial loop uses, which would see the original.
func (l *instance) checkSharedClauses() {
	for _, v := range l.variables {
		if v.clause == nil || v.isRegister() && *v.clause == (clause{}) {
			continue
		}
		if slices.ContainsFunc(l.statement, func(in *ir.Instr) bool {
			return l.scheme.separates(l.partOf(located{l.root, in}), Work) && (v.isReadBy(in) || v.isWrittenBy(in))
		}) {
			l.refuse(StaticDependency, "`%s` passes between the parallel part and a serial one", v.name).underAll(l.root, v.uses).about(v.memory)
		}
	}
}
