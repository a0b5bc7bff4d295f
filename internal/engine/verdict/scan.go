package verdict

import (
	"slices"

	"lathe/internal/engine/depend"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/profile"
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
	// covered marks the standard library's code under a call for which a model speaks.
	covered bool
}

// access is a read or write by the loop or a callee, of memory that may outlive an iteration.
type access struct {
	frame   *frame
	in      *ir.Instr
	address ir.Value
	// size is 0 when unknown.
	size int64
	// measure says how a library call's size is found. A standard algorithm's range has an end, and elements of a size.
	measure libmodel.Size
	end     ir.Value
	element int64
	// object is the size of what a library call is given a reference to, beyond which it does not go.
	object int64
	tag    ir.Tag
	writes bool
	ran    bool
	// shared is the memory, as the loop's function sees it.
	shared flow.Origins
	// behind marks a call's access to something reached from the address, not to the address itself.
	behind bool
	// unseen marks a library call's access of unknown extent, which counts as not run.
	unseen bool
	// idle marks an access on a path of the standard library that did not run.
	idle bool

	// checkConflicts sets these. An access is vouched for if it ran, or another at its address did.
	subscript    depend.Access
	isVouchedFor bool
}

// isWhole reports whether a write is sure to cover all of its size.
func (acc access) isWhole() bool {
	return acc.in.Op == ir.Store || acc.in.CallsIntrinsic("llvm.memcpy") || acc.in.CallsIntrinsic("llvm.memset") || acc.in.CallsIntrinsic("llvm.memmove")
}

func (acc access) place() located { return located{acc.frame, acc.in} }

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

// isUnder reports whether the frame is reached through one call of another.
func (f *frame) isUnder(caller *frame, call *ir.Instr) bool {
	for f != nil && (f.parent != caller || f.call != call) {
		f = f.parent
	}
	return f != nil
}

func (f *frame) ran(in *ir.Instr) bool {
	return slices.ContainsFunc(f.contexts, func(c *profile.Context) bool { return c.Accessed[in] || c.Calls[in] != nil })
}

// accessed is false for a library call that ran and touched nothing, such as a copy of no bytes.
func (f *frame) accessed(in *ir.Instr) bool {
	return slices.ContainsFunc(f.contexts, func(c *profile.Context) bool { return c.Accessed[in] })
}

func (l *instance) sharedPart(origins flow.Origins) flow.Origins {
	return slices.DeleteFunc(slices.Clone(origins), func(o flow.Origin) bool {
		return l.isIterationLocal(o) || o.Errno || o.IsConstant()
	})
}

// scan collects the accesses and hazards of the loop and all that it calls.
func (l *instance) scan() {
	l.enter(l.root)
	l.scanBlocks(l.root, l.loop.Blocks)
	l.scanCallees()
}

func (l *instance) scanCallees() {
	for i := 1; i < len(l.frames) && (!l.isTentative || !l.isSettled()); i++ {
		l.checkDirectives(l.frames[i])
		l.scanBlocks(l.frames[i], l.frames[i].fn.Body().Blocks)
	}
}

func (l *instance) scanBlocks(f *frame, blocks []*ir.Block) {
	for _, block := range blocks {
		for _, in := range block.Instrs {
			// The loop's own blocks may all lead to a final exit(), and still matter.
			if ran := f.ran(in); ran || !f.fn.Ignorable(block) || f == l.root && f.fn.Initializer(block) == nil {
				l.scanInstr(f, in, ran)
			}
		}
	}
}

func (l *instance) enter(f *frame) {
	l.frames = append(l.frames, f)
	l.callees[calleeKey{located{f.parent, f.call}, f.fn.Function}] = f
	f.covered = f != l.root && (f.parent.covered || l.Target(f.call).Model != nil) && l.IsStandard(f.fn.Function)
	if f.fn.Widened {
		l.refuseWidened(f.fn.Function)
	}
	for _, c := range f.contexts {
		if l.frameOf[c] == nil {
			l.frameOf[c] = f
		}
		f.recursive = f.recursive || c.Recursive && f != l.root
	}
}

func (l *instance) scanInstr(f *frame, in *ir.Instr, ran bool) {
	if l.Spend(1); f.covered {
		l.enterCallees(f, in)
		return
	}
	// The standard library's own paths, such as growth, count only where they ran.
	if !ran && f != l.root && l.IsStandard(f.fn.Function) && in.Op != ir.InlineAsm {
		if in.Op == ir.Call || (in.Op == ir.Load || in.Op == ir.Store) && !in.Address().IsRegister() {
			l.idle = append(l.idle, located{f, in})
		}
		l.scanSkippedCallback(f, in)
		return
	}
	hazard := l.OwnHazard(in)
	if stream, _ := f.fn.Stream(in); hazard == nil && f.usesFile(stream) {
		hazard = &flow.Hazard{Kind: flow.DoesIO, Path: []*ir.Instr{in}}
	}
	isPlaced := false
	if hazard != nil && !l.isOwnVolatile(f, in, hazard) && !l.happensOnce(f, in, hazard) && !l.noteLocking(f, in, hazard) {
		if isPlaced = l.placeEffect(f, hazard); !isPlaced {
			l.reportHazard(f, hazard)
		}
	}
	for _, site := range probe.Accesses(in) {
		if site.IsBirth() || site.Address.IsRegister() || site.IsUnseen() && hazard != nil && (!isPlaced || libmodel.UseOfFile(in).Is(site.Address)) {
			continue
		}
		acc := access{frame: f, in: in, address: site.Address, writes: site.Writes(),
			ran: f.accessed(in) && !site.IsUnseen(), unseen: site.IsUnseen(), behind: site.Indirect}
		if site.Size.Measure == libmodel.Fixed || site.Size.Measure == libmodel.Lanes {
			acc.size = site.Size.Bytes
		} else if site.Size.Measure == libmodel.Counted && site.Size.Times == libmodel.None {
			acc.size = in.Args[site.Size.Arg].Int * max(site.Size.Unit, 1)
		}
		if acc.measure = site.Size; site.Size.Measure == libmodel.UpToArg {
			acc.end = in.Args[site.Size.Arg]
		} else if in.Op != ir.Call {
			acc.tag = in.Tag()
		}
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
	if target.Model == nil && hazard == nil && len(in.Args) > 0 {
		l.addAccess(access{frame: f, in: in, address: in.Args[len(in.Args)-1], writes: true, unseen: true}, f.fn.UnseenWrites(in))
	}
	if in.Direct() == nil && target.Model == nil && !target.Unknown {
		l.assumeTargets(f, in)
	}
	entered := l.enterCallees(f, in)
	for _, callee := range target.Functions {
		if !entered[callee.Name] && (!l.IsStandard(f.fn.Function) || l.Of(callee).ReachesUser) {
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
	if len(origins) == 0 || acc.frame.initializes(acc.in, origins) {
		return
	}
	if acc.shared = l.sharedPart(acc.frame.lift(origins)); len(acc.shared) > 0 {
		if l.accesses = append(l.accesses, acc); acc.writes {
			l.writes = append(l.writes, acc)
		}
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
	hazard := callee.Hazard
	if hazard == nil && f.usesFile(f.fn.Lift(call, callee.Streams)) {
		hazard = callee.StreamUse
	}
	if hazard != nil && !l.noteLocking(f, call, hazard) {
		// A summary has only its first hazard. The others are known for the standard library, and for a frame that was scanned.
		hazard = &flow.Hazard{Kind: hazard.Kind, Path: append([]*ir.Instr{call}, hazard.Path...)}
		if isKnown := onChain || l.IsStandard(callee.Function) && !callee.ReachesUser; !isKnown || !l.placeEffect(f, hazard) {
			l.reportHazard(f, hazard)
		}
	}
	for i, o := range slices.Concat(callee.Writes, callee.Reads) {
		acc := access{frame: f, in: call, writes: i < len(callee.Writes), behind: o.Depth > 0}
		if o.Param != nil && o.Param.Index < len(call.Args) && !onChain {
			acc.address = call.Args[o.Param.Index]
			l.measureRange(&acc, callee, o.Param)
		}
		l.addAccess(acc, f.fn.Lift(call, flow.Origins{o}))
	}
}
