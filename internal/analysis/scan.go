package analysis

import (
	"fmt"
	"slices"

	"lathe/internal/flow"
	"lathe/internal/ir"
	"lathe/internal/libmodel"
	"lathe/internal/probe"
	"lathe/internal/profile"
)

// maxUnrunFrames bounds how many calls that never ran are followed one by one under a loop.
// The others are judged by their summaries, which refuse more.
const maxUnrunFrames = 2000

// frame is the loop's function, or a callee reached from the loop by one chain of calls.
type frame struct {
	fn     *flow.Function
	call   *ir.Instr
	parent *frame
	// contexts are empty for a callee that did not run.
	contexts []*profile.Context
	// recursive marks a frame that stands for deeper calls of its function too.
	recursive bool
}

// access is a read or write by the loop or a callee, of memory that may outlive an iteration.
type access struct {
	frame   *frame
	in      *ir.Instr
	address ir.Value
	// size is 0 when unknown.
	size int64
	// isRun marks a library call's access to a length that varies.
	isRun  bool
	writes bool
	ran    bool
	// shared is the memory, as the loop's function sees it.
	shared flow.Origins
	// behind marks a call's access to something reached from the address, not to the address itself.
	behind bool
}

// outermost returns the instruction of the loop's function through which an instruction is reached.
func (f *frame) outermost(in *ir.Instr) *ir.Instr {
	for ; f.parent != nil; f = f.parent {
		in = f.call
	}
	return in
}

// lift restates origins in the terms of the loop's function.
func (f *frame) lift(origins flow.Origins) flow.Origins {
	for ; f.parent != nil; f = f.parent {
		origins = f.parent.fn.Lift(f.call, origins)
	}
	return origins
}

func (f *frame) ran(in *ir.Instr) bool {
	return slices.ContainsFunc(f.contexts, func(c *profile.Context) bool { return c.Accessed[in] || c.Calls[in] != nil })
}

func (l *instance) sharedPart(origins flow.Origins) flow.Origins {
	return slices.DeleteFunc(slices.Clone(origins), func(o flow.Origin) bool {
		return l.isIterationLocal(o) || o.Errno || o.Global != nil && o.Global.Constant && o.Depth == 0
	})
}

// scan collects the accesses and hazards of the loop and all that it calls.
func (l *instance) scan() {
	l.enter(l.root)
	for i := 0; i < len(l.frames); i++ {
		f, blocks := l.frames[i], l.loop.Blocks
		if f != l.root {
			blocks = f.fn.Body().Blocks
			l.checkDirectives(f)
		}
		for _, block := range blocks {
			for _, in := range block.Instrs {
				// The loop's own blocks may all lead to a final exit(), and still matter.
				if ran := f.ran(in); ran || !f.fn.Ignorable(block) || f == l.root && !block.Is("init") {
					l.scanInstr(f, in, ran)
				}
			}
		}
	}
}

func (l *instance) enter(f *frame) {
	l.frames = append(l.frames, f)
	for _, c := range f.contexts {
		if l.frameOf[c] == nil {
			l.frameOf[c] = f
		}
		f.recursive = f.recursive || c.Recursive && f != l.root
	}
}

func (l *instance) scanInstr(f *frame, in *ir.Instr, ran bool) {
	// The standard library's own paths, such as growth, count only where they ran.
	if !ran && f != l.root && l.IsStandard(f.fn.Function) && in.Op != ir.InlineAsm {
		l.scanSkippedCallback(f, in)
		return
	}
	if hazard := l.OwnHazard(in); hazard != nil && !l.isOwnVolatile(f, in, hazard) {
		l.reportHazard(f, hazard)
	}
	for _, site := range probe.Accesses(in) {
		if site.IsBirth() || site.Address.IsRegister() {
			continue
		}
		acc := access{frame: f, in: in, address: site.Address, writes: site.Writes(), ran: ran}
		if site.Size.Measure == libmodel.Fixed {
			acc.size = site.Size.Bytes
		} else if site.Size.Measure == libmodel.Counted && site.Size.Times == libmodel.None {
			acc.size = in.Args[site.Size.Arg].Int
		}
		acc.isRun = acc.size == 0 && site.Kind != probe.Free
		l.addAccess(acc, f.fn.Reach(site))
	}
	if in.Op != ir.Call {
		return
	}
	target := l.Target(in)
	if ran && target.Model.Has(libmodel.Checks|libmodel.Throws|libmodel.Ends) {
		l.thrower = f.outermost(in)
	}
	if !ran && target.Model == nil && l.EndsProgram(in) {
		return
	}
	entered := l.enterCallees(f, in)
	for _, callee := range target.Functions {
		if !entered[callee.Name] {
			l.scanUnrunCall(f, in, l.Of(callee))
		}
	}
}

// isOwnVolatile reports whether a volatile access is to a local that no other iteration has.
func (l *instance) isOwnVolatile(f *frame, in *ir.Instr, hazard *flow.Hazard) bool {
	if hazard.Kind != flow.Volatile || in.Op == ir.Call {
		return false
	}
	local := in.Address().Base()
	return local.Is(ir.Alloca) && (f != l.root || l.loop.Contains(local.Instr.Home()))
}

func (l *instance) addAccess(acc access, origins flow.Origins) {
	if acc.shared = l.sharedPart(acc.frame.lift(origins)); len(acc.shared) > 0 {
		l.accesses = append(l.accesses, acc)
	}
	for _, o := range acc.shared {
		if acc.writes {
			l.written[o.Root] = appendNew(l.written[o.Root], o)
		}
	}
}

// enterCallees adds a frame for each function that a call was seen to enter, and returns their names.
func (l *instance) enterCallees(f *frame, call *ir.Instr) map[string]bool {
	entered := map[string]bool{}
	var frames []*frame
	for _, c := range f.contexts {
		if c.Calls[call] == nil {
			continue
		}
		for _, callee := range c.Calls[call].Callees {
			entered[callee.Function.Name] = true
			known := l.frameOf[callee]
			// The loop's own context is scanned once more, whole, when the loop calls it.
			if known == l.root && !slices.ContainsFunc(l.frames[1:], func(other *frame) bool { return other.fn == l.fn }) {
				known = nil
			}
			if known != nil {
				continue
			}
			at := slices.IndexFunc(frames, func(other *frame) bool { return other.fn.Function == callee.Function })
			if at < 0 {
				at, frames = len(frames), append(frames, &frame{fn: l.Of(callee.Function), call: call, parent: f})
			}
			frames[at].contexts = append(frames[at].contexts, callee)
		}
	}
	for _, callee := range frames {
		l.enter(callee)
	}
	return entered
}

func (l *instance) scanUnrunCall(f *frame, call *ir.Instr, callee *flow.Function) {
	if callee.Hazard == nil && len(callee.Reads) == 0 && len(callee.Writes) == 0 {
		return
	}
	onChain := false
	for outer := f; outer != nil; outer = outer.parent {
		onChain = onChain || outer.fn == callee
	}
	if !onChain && !l.IsStandard(callee.Function) && l.Target(call).Model == nil && len(l.frames) < maxUnrunFrames {
		l.enter(&frame{fn: callee, call: call, parent: f})
		return
	}
	if callee.Hazard != nil {
		l.reportHazard(f, &flow.Hazard{Kind: callee.Hazard.Kind, Path: append([]*ir.Instr{call}, callee.Hazard.Path...)})
	}
	for i, o := range slices.Concat(callee.Writes, callee.Reads) {
		acc := access{frame: f, in: call, writes: i < len(callee.Writes), behind: o.Depth > 0}
		if o.Param != nil && o.Param.Index < len(call.Args) && !onChain {
			acc.address = call.Args[o.Param.Index]
		}
		l.addAccess(acc, f.fn.Lift(call, flow.Origins{o}))
	}
}

// scanSkippedCallback checks the project's code behind a path of the library that did not run.
func (l *instance) scanSkippedCallback(f *frame, call *ir.Instr) {
	if call.Op != ir.Call {
		return
	}
	for _, function := range l.Target(call).Functions {
		callee := l.Of(function)
		if !callee.ReachesUser {
			continue
		}
		if hazard := l.HazardOf(call); hazard != nil && slices.ContainsFunc(hazard.Path, func(in *ir.Instr) bool { return l.IsUser(in.Function()) }) {
			l.reportHazard(f, hazard)
		}
		for _, o := range callee.Writes {
			if o.Global != nil && l.IsProjectGlobal(o.Global) {
				l.addAccess(access{frame: f, in: call, writes: true}, flow.Origins{o})
			}
		}
	}
}

// userView returns the innermost instruction of the project's own code on the way to an instruction.
func (l *instance) userView(f *frame, in *ir.Instr) (*frame, *ir.Instr) {
	for f.parent != nil && l.PlaceOf(f.fn.Function, in.Location()).Line == 0 {
		f, in = f.parent, f.call
	}
	return f, in
}

// through says by which call of the loop an instruction is reached, if by any.
func (l *instance) through(f *frame, in *ir.Instr) string {
	outer := f.outermost(in)
	if name := flow.CalleeName(outer); name != "" && outer != in {
		return fmt.Sprintf(" (reached through `%s` at %s)", name, l.where(l.lineOf(outer)))
	}
	return ""
}

var generators = []string{"rand", "random", "drand48", "lrand48", "mrand48"}

func (l *instance) reportHazard(f *frame, hazard *flow.Hazard) {
	in := hazard.Path[0]
	for _, next := range hazard.Path[1:] {
		f, in = &frame{fn: l.Of(next.Function()), call: in, parent: f}, next
	}
	userFrame, shown := l.userView(f, in)
	name, at := flow.CalleeName(in), l.where(l.lineOf(shown))+l.through(userFrame, shown)
	if shown != in && flow.CalleeName(shown) != "" {
		at = fmt.Sprintf("%s (inside `%s`)", at, flow.CalleeName(shown))
	}
	switch hazard.Kind {
	case flow.UnknownCall:
		if name == "" {
			l.refuse(UnknownCall, "", "the call through a pointer at %s may reach code that lathe cannot see", at)
		} else {
			l.refuse(UnknownCall, "build its source as part of the project, or move the call out of the loop",
				"`%s` is called at %s, and lathe cannot see what it does", name, at)
		}
	case flow.DoesIO:
		l.refuse(SideEffect, "keep the values in an array, and do the input or output in a loop of its own",
			"`%s` at %s reads or writes a file or stream%s, so the order of the iterations matters", name, at, l.streamOf(userFrame, shown))
	case flow.HiddenState:
		hint := ""
		if slices.Contains(generators, name) {
			hint = "seed a generator in each iteration from the counter, as with rand_r; the numbers drawn will differ"
		}
		l.refuse(SideEffect, hint, "`%s` at %s uses state hidden in the library, which all iterations share", name, at)
	case flow.LongJump:
		l.refuse(EarlyExit, "", "`%s` at %s jumps out of the loop", name, at)
	case flow.UsesOpenMP:
		l.refuse(AlreadyParallel, "", "the loop already uses OpenMP at %s", at)
	case flow.Volatile:
		address := in.Args[0]
		if in.Op == ir.Store {
			address = in.Address()
		}
		l.refuse(SideEffect, "", "%s is accessed as volatile at %s", l.nameAccess(f, in, address), at)
	case flow.Assembly:
		l.refuse(SideEffect, "", "the inline assembly (asm) at %s may do anything", at)
	case flow.UnknownInstruction:
		l.refuse(UnknownCall, "", "lathe does not understand the instruction at %s", at)
	}
}

// streamOf names the stream of an output call, as " (`cout`)", or returns "".
func (l *instance) streamOf(f *frame, call *ir.Instr) string {
	for _, arg := range call.Args {
		for _, o := range f.fn.Origins(arg) {
			if (o.Global == nil || !o.Global.Constant) && o.Param == nil {
				if name := originName(f.fn, o); name != "" && (o.Global == nil || !o.Global.Defined) && arg.Type.Kind == ir.PointerType && o.Depth <= 1 {
					return fmt.Sprintf(" (with `%s`)", name)
				}
			}
		}
	}
	return ""
}
