package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
	"lathe/internal/source"
)

// scanCalls collects the accesses and obstacles of some of a function's instructions, with all that they call.
// If they are the whole function, its locals count as each call's own, as a loop's do for each iteration.
func (a *analyzer) scanCalls(f *ir.Function, instrs []*ir.Instr, isWhole bool) *instance {
	stretch := &ir.Loop{Header: f.Body().Blocks[0], Start: f.Location(), End: f.Location()}
	if isWhole {
		_, last := a.Extent(f)
		stretch.Blocks, stretch.IsFunction, stretch.End.Line = f.Body().Blocks, true, last+1
	}
	l := a.newInstance(stretch, Scheme{}, false)
	l.instrs, l.statement, l.root = instrs, instrs, &frame{fn: l.fn, contexts: a.ContextsOf(f)}
	if a.OnOtherThreads[f] {
		l.refuse(NotProfiled, "its function also ran on another thread, which was not profiled")
	}
	if !a.Within(a.Budget, func() {
		l.enter(l.root)
		for _, in := range instrs {
			if ran := l.root.ran(in); ran || !isWhole || !l.fn.Ignorable(in.Block) {
				l.scanInstr(l.root, in, ran)
			}
			l.checkThrows(in)
		}
		l.scanCallees()
		l.checkEndings()
		l.checkErrno()
		l.checkThreadContext()
		l.checkStack()
		l.checkFailures()
		l.checkThreadBound()
	}) {
		l.refuse(TooComplex, "the loop and its callees are too large to judge within the analysis's budget")
	}
	return l
}

// checkThreadBound refuses what only the analysis of a loop can follow from thread to thread.
func (l *instance) checkThreadBound() {
	if len(l.locks) > 0 {
		l.refuse(SideEffect, "lathe cannot follow the locking at %s", l.describe(l.locks[0].frame, l.locks[0].in).text)
	}
	if l.noisyInitializer != nil {
		l.refuse(SideEffect, "the first use of a static has side effects, and any thread may be the first")
	}
	for _, acc := range l.accesses {
		if slices.ContainsFunc(acc.shared, func(o flow.Origin) bool { return l.isThreadLocal(o.Global) }) {
			l.refuse(SideEffect, "%s at %s is thread-local, so each thread would see its own", l.nameOf(acc), l.describe(acc.frame, acc.in).text)
			return
		}
	}
}

var forCalls = strings.NewReplacer("iterations", "calls", "an iteration", "a call", "iteration", "call", "the loop", "the call")

// reasonsForCalls words the obstacles for code that is no loop.
func (l *instance) reasonsForCalls() (reasons []Reason) {
	for _, o := range l.obstacles[:min(len(l.obstacles), maxReasons)] {
		reason := o.reason()
		reason.Message = forCalls.Replace(reason.Message)
		reasons = appendNew(reasons, reason)
	}
	return reasons
}

// unstored follows a value back through the registers that are assigned once.
func unstored(v ir.Value) ir.Value {
	for hops := 0; v.LoadedRegister() != nil && len(v.LoadedRegister().Stores()) == 1 && hops < maxTypeDepth; hops++ {
		v = v.LoadedRegister().Stores()[0].Args[0]
	}
	return v
}

// isOnePlace reports whether every call of some scanned code has the same address there. isKept says which of its own values are the same.
func (l *instance) isOnePlace(f *frame, address ir.Value, isKept func(ir.Value) bool) bool {
	l.Spend(1)
	switch v := unstored(address); {
	case v.Global != nil, v.IsInt:
		return true
	case f.fn == l.fn && (v.Param != nil || v.Is(ir.Alloca)):
		return isKept(v)
	case v.Param != nil:
		return f.parent != nil && v.Param.Index < len(f.call.Args) && l.isOnePlace(f.parent, f.call.Args[v.Param.Index], isKept)
	case v.Is(ir.GEP):
		return !slices.ContainsFunc(v.Instr.Args[1:], func(index ir.Value) bool { return !index.IsInt }) && l.isOnePlace(f, v.Instr.Args[0], isKept)
	default:
		return v.Is(ir.Load) && v.LoadedRegister() == nil && l.isOnePlace(f, v.Instr.Args[0], isKept)
	}
}

// isHashed reports whether an address rests on a remainder or a mask, which gives the same place for some other values.
func isHashed(v ir.Value, depth int) bool {
	in := unstored(v).Instr
	if in == nil || depth > maxTypeDepth || in.Op == ir.Load || in.Op == ir.Call && (in.Direct() == nil || in.Direct().ShortName() != "operator[]") {
		return false
	}
	return in.Op == "urem" || in.Op == "srem" || in.Op == "and" && in.Args[1].Int > 0 ||
		slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return isHashed(arg, depth+1) })
}

// Code is a function, for a rewrite that moves its calls to other threads.
type Code struct {
	*Study
	Locals []Local
}

// Local is a variable or a parameter.
type Local struct {
	Name string
	Type Type
	// Declared is an offset in the function's file.
	Declared int
	root     flow.Root
}

func (e *Engine) codeOf(l *instance) *Code {
	module := e.analyzer.ModuleOf(l.fn.Function)
	c := &Code{Study: &Study{File: l.sources.file(l.start.File), CXX: module.CXX, Flags: module.Flags, engine: e, base: l, data: map[datumKey]*Datum{}}}
	add := func(v *ir.Variable, root flow.Root) {
		if v != nil && !v.Artificial && v.Name != "" {
			c.Locals = append(c.Locals, Local{v.Name, l.typeOf(v), l.offsetAt(v.Declared), root})
		}
	}
	for _, p := range l.fn.Params {
		add(l.fn.Variable(p.Name), flow.Root{Param: p})
	}
	for _, in := range l.fn.Body().Instrs {
		if in.Op == ir.Alloca {
			add(l.fn.Variable(in.Name), flow.Root{Instr: in})
		}
	}
	slices.SortStableFunc(c.Locals, func(x, y Local) int { return x.Declared - y.Declared })
	return c
}

// instrsIn returns the instructions of some code, without what only marks or ends a local's life.
func (c *Code) instrsIn(code Range, except ...Range) []*ir.Instr {
	return slices.DeleteFunc(slices.Clone(c.base.fn.Body().Instrs), func(in *ir.Instr) bool {
		offset := c.base.offsetOf(in)
		return in.IsMarker() || isDestructor(in) || in.Op == ir.Alloca || !code.Holds(offset) || anyHolds(except, offset)
	})
}

func (c *Code) localAt(o flow.Origin) *Local {
	if o.Instr != nil && !o.IsLocal() { // A container owns its block.
		for _, holder := range c.base.fn.Holders(o.Root) {
			if at := slices.IndexFunc(c.Locals, func(local Local) bool { return local.root == holder.Root && !local.Type.IsPlain }); at >= 0 {
				return &c.Locals[at]
			}
		}
	}
	at := slices.IndexFunc(c.Locals, func(local Local) bool { return local.root == o.Root && (o.Depth == 0 || !local.Type.IsPlain) })
	if at < 0 {
		return nil
	}
	return &c.Locals[at]
}

// Effects is what some code may change, with its callees.
type Effects struct {
	Changed []string
	// ReadsMemory and WritesMemory are about all but the function's own variables.
	ReadsMemory, WritesMemory bool
	// Rounds is set if it computes with floating-point numbers, and MixesNumbers if it stores anything but numbers, or cuts a fraction off.
	Rounds, MixesNumbers bool
}

// EffectsOf leaves out some parts of the code.
func (c *Code) EffectsOf(code Range, except ...Range) (e Effects) {
	isMemory := func(o flow.Origin) bool { return c.localAt(o) == nil && !o.IsLocal() && !o.IsConstant() && !o.Errno }
	for _, in := range c.instrsIn(code, except...) {
		read, written := c.base.fn.Touches(in)
		if in.Op == ir.Store && in.Args[1].IsRegister() {
			written = flow.Origins{{Root: flow.Root{Instr: in.Args[1].Instr}}}
		}
		for _, o := range written {
			if local := c.localAt(o); local != nil {
				e.Changed = appendNew(e.Changed, local.Name)
			}
		}
		e.ReadsMemory = e.ReadsMemory || slices.ContainsFunc(read, isMemory)
		e.WritesMemory = e.WritesMemory || slices.ContainsFunc(written, isMemory)
		e.Rounds = e.Rounds || in.IsBinary() && in.Type.Kind == ir.FloatType || in.CallsIntrinsic("llvm.fmuladd")
		e.MixesNumbers = e.MixesNumbers || in.Op == "fptosi" || in.Op == "fptoui" || in.Op == ir.Call && len(written) > 0 && !c.base.SetsErrno(in) ||
			in.Op == ir.Store && in.AccessType().Kind != ir.IntType && in.AccessType().Kind != ir.FloatType
	}
	return e
}

// Borrows reports whether a local may point to a variable or a temporary that some code declares.
func (c *Code) Borrows(local Local, code Range) bool {
	l := c.base
	return slices.ContainsFunc(l.fn.Behind(flow.Origins{{Root: local.root, Offset: flow.AnyOffset}}), func(o flow.Origin) bool {
		if owner := c.localAt(o); owner != nil {
			return owner.root != local.root && code.Holds(owner.Declared)
		}
		return o.IsLocal() && slices.ContainsFunc(o.Instr.LifetimeStarts(), func(in *ir.Instr) bool { return code.Holds(l.offsetOf(in)) })
	})
}

// callWork adds up what a call did in all contexts, and counts how often it was made.
func (a *analyzer) callWork(call *ir.Instr) (work, entered uint64) {
	for _, c := range a.ContextsOf(call.Function()) {
		if run := c.Calls[call]; run != nil {
			entered += run.Entered
			for _, callee := range run.Callees {
				if callee.Parent == c {
					work += callee.Work
				}
			}
		}
	}
	return work, entered
}

// construct is something in Result.Loops that is no loop statement.
type construct struct {
	Loop
	// holds reports whether a context runs within it, and entries are those in which it starts, each with the instruction.
	holds   func(*profile.Context) bool
	entries []entry
	// One of these is set, unless the construct is refused.
	recursive *Recursive
	sequence  *Sequence
	functor   *Functor
}

type entry struct {
	context *profile.Context
	in      *ir.Instr
}

// hotShare is the part of the work from which a construct is listed.
const hotShare = 0.05

func (a *analyzer) isHot(work uint64) bool {
	return float64(work) >= hotShare*float64(a.Work) && work > 0
}

// startingAt returns the construct that consists of some calls of one function.
func (a *analyzer) startingAt(kind Construct, span source.Span, calls []*ir.Instr) *construct {
	f := calls[0].Function()
	c := &construct{Loop: Loop{Span: span, Construct: kind, Function: flow.DisplayName(f), Units: []string{a.ModuleOf(f).ID}}}
	for _, call := range calls {
		work, _ := a.callWork(call)
		c.Work += work
	}
	_, c.Evidence.Entries = a.callWork(calls[0])
	for _, context := range a.ContextsOf(f) {
		c.entries = append(c.entries, entry{context, calls[0]})
	}
	c.holds = func(context *profile.Context) bool { return slices.Contains(calls, context.Call) }
	return c
}

// addConstructs lists the hot recursive functions, call sequences and algorithm calls after the loops.
func (e *Engine) addConstructs() {
	a, index := e.analyzer, indexOfInstances(e.loops)
	var functions []*ir.Function
	for _, c := range a.Contexts {
		if a.IsUser(c.Function) && a.isHot(c.Work) {
			functions = appendNew(functions, c.Function)
		}
	}
	for _, f := range functions {
		for _, c := range slices.Concat(e.recursionIn(f), e.sequencesIn(f), e.functorsIn(f)) {
			// A template has one text for all its instances, of which only one was judged.
			if at := slices.IndexFunc(e.constructs, func(known *construct) bool { return known.Position == c.Position }); at >= 0 {
				*e.constructs[at] = construct{Loop: e.constructs[at].Loop, holds: e.constructs[at].holds}
				e.constructs[at].Reasons = []Reason{{Kind: NotPatchable, Message: "the template has several instances"}}
			} else if c.File != "" {
				e.constructs = append(e.constructs, c)
			}
		}
	}
	around := func(c *profile.Context, in *ir.Instr, withLoops bool) (found []int) {
		for ; c != nil; c, in = c.Parent, c.Call {
			for i, outer := range e.constructs {
				if outer.holds(c) {
					found = appendNew(found, len(e.loops)+i)
				}
			}
			for loop := loopAround(in); loop != nil && withLoops; loop = loop.Parent {
				if i, ok := index[loop]; ok {
					found = appendNew(found, i)
				}
			}
		}
		return found
	}
	for _, c := range e.constructs {
		for _, start := range c.entries {
			for _, outer := range around(start.context, start.in, true) {
				if outer != len(e.Loops) {
					c.Inside = appendNew(c.Inside, outer)
				}
			}
		}
		e.Loops = append(e.Loops, c.Loop)
	}
	for i, loop := range e.loops {
		for _, instance := range loop.instances {
			for _, run := range a.runs[instance] {
				for _, outer := range around(run.Context, nil, false) {
					e.Loops[i].Inside = appendNew(e.Loops[i].Inside, outer)
				}
			}
		}
	}
}

func loopAround(in *ir.Instr) *ir.Loop {
	if in == nil {
		return nil
	}
	return in.Block.Loop
}

// Construct returns what a rewrite needs to know of the construct with an index in Loops. All are nil for a loop and for a refusal.
func (e *Engine) Construct(index int) (*Recursive, *Sequence, *Functor) {
	if index < len(e.loops) {
		return nil, nil, nil
	}
	c := e.constructs[index-len(e.loops)]
	return c.recursive, c.sequence, c.functor
}

// settle refuses a construct for the obstacles of a scan, or else says what kind of rewrite it needs. It reports whether there were none.
func (c *construct) settle(l *instance, needs string) bool {
	if l.runsOnlyInRegions(l.fn.Function) || l.sources.from(c.Place, 1, c.EndLine).HasOpenMP() {
		c.Reasons = []Reason{{Kind: AlreadyParallel, Message: "the code has OpenMP directives, or runs only inside parallel regions"}}
		return false
	}
	l.checkOpenMPCode(l.fn.Function, l.sources.from(c.Place, 1, c.EndLine), "the function")
	if c.Reasons = l.reasonsForCalls(); len(c.Reasons) > 0 {
		return false
	}
	c.Reasons = []Reason{{Kind: NotCanonical, Message: needs}}
	return true
}
