package verdict

import (
	"fmt"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// A located instruction is one of a frame.
type located struct {
	frame *frame
	in    *ir.Instr
}

// outsideLibrary returns the call by which the standard library was entered on the way to an instruction, or else the instruction.
func (l *instance) outsideLibrary(f *frame, in *ir.Instr) (*frame, *ir.Instr) {
	for f.parent != nil && l.IsStandard(f.fn.Function) {
		f, in = f.parent, f.call
	}
	return f, in
}

// lockingOf returns Locks or Unlocks for a call of the C or C++ library that does just that, and else 0.
func (a *analyzer) lockingOf(in *ir.Instr) libmodel.Trait {
	locking := a.TraitsOf(in) & (libmodel.Locks | libmodel.Unlocks)
	if locking == libmodel.Locks|libmodel.Unlocks || locking == 0 || slices.ContainsFunc(a.Target(in).Functions, func(f *ir.Function) bool {
		return !a.IsStandard(f) || a.Of(f).ReachesUser
	}) {
		return 0
	}
	return locking
}

// noteLocking reports whether a hazard is a plain lock or unlock, which is left to checkLocks.
func (l *instance) noteLocking(f *frame, in *ir.Instr, hazard *flow.Hazard) bool {
	if f, in = l.outsideLibrary(f, in); hazard.Kind != flow.Locking || l.lockingOf(in) == 0 {
		return false
	}
	l.locks = appendNew(l.locks, located{f, in})
	return true
}

// checkLocks refuses locking that several threads could turn into a deadlock.
func (l *instance) checkLocks() {
	for _, lock := range l.locks {
		if problem := l.lockProblem(lock.frame, lock.in); problem != "" {
			l.refuse(SideEffect, "the mutex at %s%s %s", l.where(l.lineOf(lock.in)), l.through(lock.frame, lock.in), problem)
			return
		}
	}
}

func (l *instance) lockProblem(f *frame, call *ir.Instr) (problem string) {
	if l.lockingOf(call) == libmodel.Unlocks {
		// A guard's destructor knows whether it holds the mutex.
		if taken, _ := l.lastLocks(f, call); len(taken) == 0 && l.Target(call).Model != nil {
			return "is released by an iteration that did not take it"
		}
		return ""
	}
	if len(l.root.contexts) == 0 || l.isLockedAround() {
		return "is taken while the code around the loop may hold one, for which a worker thread would wait forever"
	}
	search(call, func(in *ir.Instr) bool {
		switch {
		case l.lockingOf(in) == libmodel.Unlocks, in.Op == ir.LandingPad, l.EndsProgram(in):
			return false
		case l.TraitsOf(in)&libmodel.Locks != 0:
			problem = "is held while another is taken, so that threads could wait for each other"
		case in.Op == ir.Ret, f == l.root && in.Block == l.loop.Header:
			problem = "is not released in the function and iteration that take it"
		}
		return problem == ""
	})
	return problem
}

// isLockedAround reports whether a mutex may be held when the loop starts.
func (l *instance) isLockedAround() (locked bool) {
	starts := []*ir.Instr{l.loop.Header.Instrs[0]}
	for _, run := range l.runs[l.loop] {
		for c := run.Context; c.Call != nil; c = c.Parent {
			starts = appendNew(starts, c.Call)
		}
	}
	for _, start := range starts {
		searchBack(start, func(in *ir.Instr) bool {
			locking := l.TraitsOf(in) & (libmodel.Locks | libmodel.Unlocks)
			if in.Function() == l.fn.Function && l.contains(in) {
				return true
			}
			locked = locked || locking == libmodel.Locks
			return locking != libmodel.Locks && locking != libmodel.Unlocks
		})
	}
	return locked
}

// lastLocks returns the locks that may be the last locking before an instruction, within its frame and iteration.
// onAllPaths is set if there is no way to it without one.
func (l *instance) lastLocks(f *frame, in *ir.Instr) (locks []*ir.Instr, onAllPaths bool) {
	onAllPaths = true
	reachedEntry := searchBack(in, func(earlier *ir.Instr) bool {
		if l.lockingOf(earlier) == libmodel.Locks {
			locks = append(locks, earlier)
			return false
		}
		isOpen := l.TraitsOf(earlier)&libmodel.Unlocks != 0 || f == l.root && earlier == l.loop.Header.Instrs[0]
		onAllPaths = onAllPaths && !isOpen
		return !isOpen
	})
	return locks, onAllPaths && !reachedEntry
}

// mutexAround identifies the one mutex that every iteration holds at an instruction, or returns "".
func (l *instance) mutexAround(f *frame, in *ir.Instr) string {
	for ; f != nil && len(l.locks) > 0; f, in = f.parent, f.call {
		if l.IsStandard(f.fn.Function) {
			continue
		}
		if locks, onAllPaths := l.lastLocks(f, in); len(locks) == 1 && onAllPaths {
			if mutex := l.eval(f, locks[0].Args[len(locks[0].Args)-1]); mutex.isInvariant() {
				return fmt.Sprint(mutex.whole().Key())
			}
		}
	}
	return ""
}
