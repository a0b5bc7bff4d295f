package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/profile"
)

const (
	secondArrayHint = "write the results to a second array"
	generatorHint   = "if it is a random generator's state, seed one in each iteration from the counter; the numbers drawn will differ"
)

// end is one side of a dependency, as the user would point at it.
type end struct {
	at Place
	// text is the place in words, with the calls that lead there.
	text string
	// call is the library function that makes the access, or "".
	call string
}

func (l *instance) describe(f *frame, in *ir.Instr) end {
	f, in = l.userView(f, in)
	e := end{at: l.lineOf(in), call: flow.CalleeName(in)}
	if e.text = l.where(e.at); e.call != "" {
		e.text += " by `" + e.call + "`"
	}
	if f != l.root {
		e.text += " in `" + flow.DisplayName(f.fn.Function) + "`"
		if f.parent != l.root && flow.CalleeName(f.outermost(in)) != "" {
			e.text += " (under `" + flow.CalleeName(f.outermost(in)) + "`)"
		}
	}
	return e
}

// frameFor also places an access that recursion has folded out of the loop's frames.
func (l *instance) frameFor(access profile.Access) *frame {
	if f := l.locate(access); f != nil {
		return f
	}
	if access.Context == nil {
		return l.root
	}
	return &frame{fn: l.Of(access.Context.Function), call: l.loop.Header.Terminator(), parent: l.root, recursive: true}
}

func (l *instance) reportObserved(d *profile.Dependency, v *variable) {
	sinkFrame, sourceFrame := l.frameFor(d.Sink), l.frameFor(d.Source)
	name := l.nameAccess(sinkFrame, d.Sink.Instr, d.Sink.Address)
	if l.explained[name.name] {
		return
	}
	sink := l.describe(sinkFrame, d.Sink.Instr)
	source := sink
	if d.Source.Site != nil && d.Source.Instr != nil {
		source = l.describe(sourceFrame, d.Source.Instr)
		other := l.nameAccess(sourceFrame, d.Source.Instr, d.Source.Address)
		for _, alias := range append([]string{other.name}, other.aliases...) {
			name.add(alias)
		}
	}
	first := map[profile.DependencyType]string{profile.RAW: "written", profile.WAR: "read", profile.WAW: "written"}[d.Type]
	second := map[probe.Kind]string{probe.Read: "read", probe.Write: "overwritten", probe.Free: "freed"}[d.Sink.Kind]
	when := "in a later iteration"
	if !l.carries(d) {
		when = "later"
	}
	hint := l.hintFor(d, name, sink)
	l.reportDependency(CarriedDependency, name, v, hint,
		fmt.Sprintf("%s is %s at %s and %s %s at %s (%s)", name, first, source.text, second, when, sink.text, d.Type),
		Dependency{Type: d.Type.String(), Source: source.at, Sink: sink.at, Observed: true})
}

// hintFor suggests the small edit that would remove a dependency, where there is one.
func (l *instance) hintFor(d *profile.Dependency, name label, sink end) string {
	f := l.locate(d.Sink)
	if f == nil {
		return ""
	}
	address := l.eval(f, d.Sink.Address)
	switch method := sink.call[strings.LastIndex(sink.call, ":")+1:]; {
	case strings.Contains(sink.call, "_Bit_reference"):
		return "use `std::vector<char>`: the elements of a `std::vector<bool>` share words"
	case name.name != "" && (method == "push_back" || method == "emplace_back"):
		return "resize `" + name.name + "` before the loop, and assign its elements by index"
	case strings.Contains(sink.call, "_distribution::") || strings.Contains(sink.call, "_engine::") || sink.call == "rand_r",
		d.Type == profile.RAW && address.isInvariant() && isGeneratorStep(d.Source.Instr):
		return generatorHint
	case d.Type != profile.RAW && !l.isOwn(address) && l.isScratch(d.Sink):
		return label{name: name.name}.String() + " is only scratch space: allocate it inside the loop's body"
	case d.Type == profile.WAR && l.isOwn(address):
		return secondArrayHint
	case d.Type == profile.RAW && f == l.root && address.isInvariant() && d.Source.Instr.Op == ir.Store && d.Sink.Instr.Op == ir.Load &&
		isComputedFrom(d.Source.Instr, d.Sink.Instr):
		return "if it is a sum, accumulate in a local variable and store that after the loop"
	default:
		return ""
	}
}

// isGeneratorStep reports whether a store scrambles its old value with constants alone, as
// linear congruential and xorshift generators do.
func isGeneratorStep(store *ir.Instr) bool {
	scrambles := false
	var isClosed func(v ir.Value) bool
	isClosed = func(v ir.Value) bool {
		switch in := v.Instr; {
		case in == nil:
			return v.IsInt
		case in.Op == ir.Load:
			return in.Args[0].Base().Text == store.Args[1].Base().Text ||
				in.Args[0].Base().LoadedRegister() != nil && in.Args[0].Base().LoadedRegister() == store.Args[1].Base().LoadedRegister()
		default:
			scrambles = scrambles || in.Op == "xor" || in.Op == "mul" && in.Args[1].Int+in.Args[0].Int > 1000 || in.Op == "mul" && in.Args[1].Int < -1000
			return (in.IsBinary() || in.IsCast()) && !slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return !isClosed(arg) })
		}
	}
	return store != nil && store.Op == ir.Store && isClosed(store.Args[0]) && scrambles
}

func isComputedFrom(store, load *ir.Instr) bool {
	value := store.Args[0].Instr
	return value != nil && slices.Contains(load.Users, value) && (value.Op == "add" || value.Op == "fadd" || value.CallsIntrinsic("llvm.fmuladd"))
}

// isScratch reports whether what the loop writes to some memory is read in the same iteration, and only there.
func (l *instance) isScratch(write profile.Access) bool {
	used := false
	for _, d := range l.dependenciesFrom() {
		if d.Type == profile.RAW && d.Source == write {
			if used = true; l.carries(d) || !l.staysInOneRun(d) {
				return false
			}
		}
	}
	return used
}

func (l *instance) reportRegister(v *variable) {
	write, read := v.firstWrite(), l.exposedRead(v.root.Instr)
	name, written := label{name: v.name}, l.lineOf(write)
	if read == nil {
		l.reportDependency(StaticDependency, name, v, "",
			fmt.Sprintf("%s may be written at %s by several iterations (WAW)", name, l.where(written)),
			Dependency{Type: "WAW", Source: written, Sink: written})
		return
	}
	message, hint := "it is neither a reduction (one associative operator in its own type, and no other use) nor advanced by a fixed step", v.hint
	if hint != "" {
		message = v.objection
	} else if isGeneratorStep(write) {
		hint = generatorHint
	}
	l.reportDependency(StaticDependency, name, nil, hint,
		fmt.Sprintf("%s is written at %s and may be read in a later iteration at %s (RAW); %s",
			name, l.where(written), l.where(l.lineOf(read)), message),
		Dependency{Type: "RAW", Source: written, Sink: l.lineOf(read)})
}

// reportConflict explains why the code lets two accesses of different iterations meet, although the run showed nothing.
func (l *instance) reportConflict(write, other access, v *variable) {
	name := l.labelOf(write)
	here, there := l.describe(write.frame, write.in), l.describe(other.frame, other.in)
	dependency := Dependency{Type: "WAW", Source: here.at, Sink: there.at}
	if !other.writes {
		dependency.Type = "RAW"
	}
	var message, hint string
	switch address := l.addressOf(write); {
	case write.in == other.in && other.writes && !write.ran:
		message = fmt.Sprintf("%s may be written by several iterations at %s, which did not run", name, here.text)
	case write.in == other.in && other.writes && address.isInvariant():
		message = fmt.Sprintf("%s is written at %s, at the same place whatever the iteration", name, here.text)
	case write.in == other.in && other.writes:
		message = fmt.Sprintf("%s is written at %s, at an index that other iterations get too on some inputs", name, here.text)
	case !other.ran:
		message = fmt.Sprintf("the access to %s at %s did not run, and may meet that of another iteration at %s", name, there.text, here.text)
	case !write.ran:
		message = fmt.Sprintf("the access to %s at %s did not run, and may meet that of another iteration at %s", name, here.text, there.text)
	default:
		message = fmt.Sprintf("%s is written at %s, and on some inputs another iteration uses the same element at %s", name, here.text, there.text)
	}
	if m := l.meet(write, other); !m.collides && m.needsRun {
		hint = "profile an input on which that line runs"
	}
	l.reportDependency(StaticDependency, name, v, hint, message+" ("+dependency.Type+")", dependency)
}

func preferredHint(ofDependency, ofVariable string) string {
	if ofDependency == generatorHint {
		return ofDependency
	}
	return cmp.Or(ofVariable, ofDependency)
}

// reportDependency adds a reason, unless one about the same data has been given.
func (l *instance) reportDependency(kind ReasonKind, name label, v *variable, hint, message string, d Dependency) {
	if l.explained[name.name] {
		return
	}
	for _, alias := range append(name.aliases, name.name) {
		l.explained[alias] = true
	}
	// That an array's elements depend on each other needs no word on clauses.
	if v != nil && v.objection != "" && (v.isScalar() || v.hint != "" || d.Type != "RAW" && hint != secondArrayHint && v.kind != sectionVariable) {
		message, hint = message+"; no clause helps: "+v.objection, preferredHint(hint, v.hint)
	}
	d.Variable, d.Element = name.name, name.element
	l.reasons = append(l.reasons, Reason{Kind: kind, Message: message, Hint: hint, Dependency: &d})
}
