package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/profile"
)

// A batch's head and its deferred tails run on one thread, so under some conditions they may end the loop.

// checkStagedExits lets only the header, the head and such a tail end a staged loop.
func (l *instance) checkStagedExits() {
	for _, in := range l.instrs {
		if l.scheme.LateTest.Holds(l.offsetOf(in)) && (!l.isPure(in) || in.Op == ir.Load && !l.mayStopIn(located{l.root, in})) {
			l.refuse(EarlyExit, "the loop's condition needs the result of the iteration before").underAll(l.root, l.storesLeftBehind())
			return
		}
	}
	for _, block := range l.loop.Blocks {
		last := located{l.root, block.Terminator()}
		if l.partOf(last) == Head || last.in.Location().Line == 0 || last.in.Op == ir.Switch {
			continue
		}
		for _, succ := range normalSuccs(block) {
			// A test in the work may only decide that the tail is to leave.
			if jump := jumpFrom(succ); slices.Contains(l.exits, succ) && !l.onlyThrows(succ) && !l.mayStopIn(last) && (jump == nil || !l.isInStatement(jump.Block) || !l.mayLeaveAt(jump)) {
				way := last // The jump is what must be serial, so that a call in the test can stay in the work.
				if jump != nil && l.isInStatement(jump.Block) && l.scheme.Body.Holds(l.offsetOf(jump)) && l.partOf(located{l.root, jump}) == Work {
					way.in = jump
				}
				l.refuse(EarlyExit, "the test at %s can leave the loop", l.where(l.lineOf(last.in))).under(way).MustLead = true
			}
		}
	}
}

// jumpFrom returns the plain branch that ends some straight code, or nil.
func jumpFrom(block *ir.Block) *ir.Instr {
	for block.Terminator().Op == ir.Call {
		block = block.Succs[0]
	}
	if last := block.Terminator(); last.Op == ir.Br && len(last.Targets) == 1 {
		return last
	}
	return nil
}

// mayLeaveAt reports whether a jump out of the loop can stand in a deferred tail, or be postponed.
func (l *instance) mayLeaveAt(jump *ir.Instr) bool {
	at := located{l.root, jump}
	if l.mayStopIn(at) {
		return true
	}
	if !l.canStop(at) && !l.isPostponed(jump) || !l.isFailure(jump) {
		return false
	}
	l.assumeThat("the failure at %s does not happen, or else the work of the iterations after it does no harm", l.where(l.lineOf(jump)))
	return true
}

func (l *instance) isPostponed(in *ir.Instr) bool {
	return !l.scheme.Staged && l.scheme.Postponed.Holds(l.offsetOf(in)) && l.partOf(located{l.root, in}) == Tail
}

// canStop also requires that the ways out, which are not scanned, read nothing of which only the threads have the right copy.
func (l *instance) canStop(at located) bool {
	return l.scheme.Deferred && l.partOf(at) == Tail && !slices.ContainsFunc(l.statement, func(in *ir.Instr) bool {
		read, _ := l.fn.Touches(in)
		return !l.contains(in) && !in.IsMarker() && !isDestructor(in) && slices.ContainsFunc(slices.Concat(l.scheme.Freed, l.scheme.Gathered), func(d *Datum) bool {
			return slices.ContainsFunc(read, d.owns) && !l.onlyFrees(in)
		})
	})
}

func (l *instance) onlyFrees(in *ir.Instr) bool {
	return in.Op == ir.Call && l.Target(in).Model.FreesOnly()
}

// isFailure reports whether a `return` did not run, and ends main with an error or follows a message to standard error.
func (l *instance) isFailure(jump *ir.Instr) bool {
	at := l.lineOf(jump)
	if !l.sources.from(at, jump.Location().Column, at.Line).Has(0, "return") ||
		slices.ContainsFunc(l.runs[l.loop], func(run *profile.LoopRun) bool { return run.Finished < run.Entries && l.form.exit != nil }) {
		return false
	}
	for block := jump.Block; len(block.Preds) > 0; block = block.Dominator() {
		for _, in := range block.Instrs {
			if in.Op == ir.Call && l.root.ran(in) {
				return false
			}
			if status := in.Args; in.Op == ir.Call && l.printsError(located{l.root, in}) ||
				l.fn.Name == "main" && in.Op == ir.Store && status[1].Text == "%retval" && status[0].IsInt && status[0].Int != 0 {
				return true
			}
		}
		// The test for null within a `delete` decides nothing.
		if !block.Is("delete.end") && (len(block.Preds) > 1 || len(normalSuccs(block.Preds[0])) > 1) {
			break
		}
	}
	return false
}

func (l *instance) printsError(call located) bool {
	return libmodel.UseOfFile(call.in).Standard == "stderr" || slices.ContainsFunc(call.frame.lift(l.handleOf(call)), func(o flow.Origin) bool {
		return o.Global != nil && (o.Global.Name == "stderr" || strings.HasSuffix(o.Global.Name, "4cerr"))
	})
}

// mayStopIn reports whether a deferred tail can end the loop, since the work done ahead of it leaves no trace.
func (l *instance) mayStopIn(at located) bool {
	return l.canStop(at) && !l.mayRunOffData() && l.leavesNoTrace()
}

// mayRunOffData reports whether a loop that only its tails can end steps through memory, past whose end a batch would read.
func (l *instance) mayRunOffData() bool {
	isBounded := l.scheme.LateTest == Range{} && slices.ContainsFunc(l.loop.Blocks, func(block *ir.Block) bool {
		last := block.Terminator()
		return last.Op == ir.Br && l.partOf(located{l.root, last}) == Head && slices.ContainsFunc(block.Succs, func(succ *ir.Block) bool { return !l.loop.Contains(succ) })
	}) || l.scheme.HasBound
	return !isBounded && slices.ContainsFunc(l.accesses, func(acc access) bool {
		if l.partOfAccess(acc) == Tail || l.isSetAside(acc.shared) {
			return false
		}
		return acc.address.Type == nil || l.isOwn(l.addressOf(acc)) || slices.ContainsFunc(pathOf(l.addressOf(acc)), func(step value) bool {
			return step.base == nil || !step.base.term.Invariant()
		}) || l.partOfAccess(acc) == Head && !l.addressOf(acc).isInvariant()
	})
}

// mayRunAhead reports whether a part may set a variable from before the loop for iterations that the tails never get to.
// Either nothing reads it afterwards, or the batch has the value that each iteration's head left.
func (l *instance) mayRunAhead(root flow.Root) bool {
	v, t := l.fn.SourceVariable(root)
	if v == nil || root.Instr == nil || !root.Instr.Register || l.scheme.Catches {
		return false
	}
	if !l.isReadLater(root, t) {
		return true
	}
	at := slices.IndexFunc(l.handed, func(h *Handed) bool { return h.Name == v.Name && h.IsOuter && h.From == Head })
	if at < 0 || slices.ContainsFunc(l.handed[at].Writes, func(offset int) bool { return l.partAt(offset) != Head }) {
		return false
	}
	l.handed[at].IsWoundBack = true
	return true
}

func (l *instance) leavesNoTrace() bool {
	if l.usesFiles || len(l.scheme.Gathered) > 0 || slices.ContainsFunc(l.effects, func(e effect) bool { return e.part != Tail }) {
		return false
	}
	leavesTrace := slices.ContainsFunc(l.writes, func(write access) bool { return l.partOfAccess(write) != Tail && !l.isSetAside(write.shared) }) ||
		len(l.storesLeftBehind()) > 0 || slices.ContainsFunc(l.scheme.Handed, func(d *Datum) bool { return l.isLeftBehind(d.root) })
	if !leavesTrace {
		l.assumeThat("the iterations after the one that ends the loop can be worked out without harm")
	}
	return !leavesTrace
}

func (l *instance) isLeftBehind(root flow.Root) bool {
	return (root.Instr == nil || l.bornAt(root.Instr) < l.offsetAt(l.loop.Start)) && !l.mayRunAhead(root)
}

// storesLeftBehind returns those before the tail whose value for a later iteration would be seen after a stop.
func (l *instance) storesLeftBehind() []*ir.Instr {
	return slices.DeleteFunc(slices.Clone(l.instrs), func(in *ir.Instr) bool {
		return in.Op != ir.Store || !in.Args[1].IsRegister() || l.partOf(located{l.root, in}) == Tail || l.fn.Variable(in.Args[1].Text) == nil ||
			!l.isLeftBehind(flow.Root{Instr: in.Args[1].Instr})
	})
}

// onlyThrows reports whether a way out of the loop silently throws an exception that the scheme catches.
func (l *instance) onlyThrows(start *ir.Block) bool {
	throws := l.scheme.Catches
	ir.Walk([]*ir.Block{start}, func(block *ir.Block) []*ir.Block {
		for _, in := range block.Instrs {
			if in.Op == ir.Call && l.Target(in).Model.Has(libmodel.Throws) {
				return nil
			}
			hazard := l.HazardOf(in)
			throws = throws && (hazard == nil || l.partOf(located{l.root, in}) == Tail) && in.Op != ir.Ret
		}
		if throws = throws && l.isInStatement(block); !throws {
			return nil
		}
		return normalSuccs(block)
	})
	return throws
}

// mayThrowLater reports whether it does no harm that an exception gets out only after later iterations have done their work.
func (l *instance) mayThrowLater(f *frame, thrown flow.Throw, call *ir.Instr) bool {
	s := l.scheme
	if !s.Catches || l.partOf(located{f, call}) == Head || !s.Deferred && (s.Staged || len(s.Tail) > 0 || s.Buffered != "") {
		return false
	}
	if l.leavesNoTrace() {
		return true
	}
	if l.recoveryFrom(thrown, f, call, func(handler *ir.Block) bool { return l.goesOn(handler) || l.showsData(handler) }) != nil {
		return false
	}
	l.assumeThat("an exception ends the program, so the work of the iterations after it does no harm")
	return true
}

// showsData reports whether a handler reads any of the project's variables from outside it, other than parameters of main.
func (l *instance) showsData(handler *ir.Block) bool {
	f := l.Of(handler.Function)
	return slices.ContainsFunc(f.Body().Instrs, func(in *ir.Instr) bool {
		read, _ := f.Touches(in)
		return handler.Dominates(in.Block) && !isDestructor(in) && slices.ContainsFunc(read, func(o flow.Origin) bool {
			switch {
			case o.Global != nil:
				return !o.Global.Constant && l.IsProjectGlobal(o.Global)
			case o.Param != nil:
				return f.Name != "main"
			case o.IsLocal():
				return f.Variable(o.Instr.Name) != nil && !l.isParameter(o.Instr) &&
					slices.ContainsFunc(o.Instr.Users, func(user *ir.Instr) bool { return !user.IsMarker() && !handler.Dominates(user.Block) })
			default:
				return false // The heap is reached through one of those.
			}
		})
	})
}
