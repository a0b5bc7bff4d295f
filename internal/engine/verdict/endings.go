package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// endings are the calls of exit that some code may reach. Crashes, failed assertions and a lack of memory are left out.
type endings struct {
	// result has a status that may be 0, and failure another.
	result, failure *ir.Instr
	// passed takes its status from the parameter of the function at hand with that index.
	passed    *ir.Instr
	parameter int
}

var exitCalls = []string{"exit", "_exit", "_Exit", "quick_exit", "err", "errx"}

func (e *endings) add(exit *ir.Instr, status ir.Value) {
	if register := status.LoadedRegister(); register != nil && len(register.Stores()) == 1 {
		status = register.Stores()[0].Args[0]
	}
	switch {
	case status.IsInt && status.Int != 0:
		e.failure = exit
	case status.Param != nil:
		e.passed, e.parameter = exit, status.Param.Index
	default:
		e.result = exit
	}
}

func (e *endings) merge(more endings) {
	if more.result != nil {
		e.result = more.result
	}
	if more.failure != nil {
		e.failure = more.failure
	}
	if more.passed != nil {
		e.passed, e.parameter = more.passed, more.parameter
	}
}

func (a *analyzer) endingsAt(call *ir.Instr) (found endings) {
	if call.Op != ir.Call {
		return found
	}
	if target := a.Target(call); target.Model.Has(libmodel.Ends) && slices.Contains(exitCalls, call.CalleeName()) {
		found.add(call, call.Args[0])
	} else {
		for _, callee := range target.Functions {
			inner := a.endingsOf(callee)
			if inner.passed != nil && inner.parameter < len(call.Args) {
				found.add(inner.passed, call.Args[inner.parameter])
			}
			found.merge(endings{result: inner.result, failure: inner.failure})
		}
	}
	if found != (endings{}) && a.isOutOfMemory(call.Block) {
		return endings{}
	}
	return found
}

func (a *analyzer) endingsOf(f *ir.Function) endings {
	found, known := a.endings[f]
	if known || !a.Of(f).ReachesUser && a.IsStandard(f) {
		return found
	}
	a.endings[f] = found // for recursion
	for _, in := range f.Body().Instrs {
		found.merge(a.endingsAt(in))
	}
	a.endings[f] = found
	return found
}

// isOutOfMemory reports whether only a failed allocation leads to a block, which ends the program.
func (a *analyzer) isOutOfMemory(block *ir.Block) bool {
	f := a.Of(block.Function)
	testsAllocation := func(from *ir.Block) bool {
		branch := from.Terminator()
		return branch.Op == ir.Br && len(branch.Args) > 0 && branch.Args[0].Is(ir.ICmp) && branch.Args[0].Instr.Args[1].Text == "null" &&
			slices.ContainsFunc(f.Origins(branch.Args[0].Instr.Args[0]), func(o flow.Origin) bool {
				return o.Instr != nil && o.Instr.Op == ir.Call && a.Target(o.Instr).Model != nil && a.Target(o.Instr).Model.Allocates != nil
			})
	}
	for ; block != nil && f.Ends(block) && len(block.Preds) > 0; block = block.Dominator() {
		if !slices.ContainsFunc(block.Preds, func(from *ir.Block) bool { return !testsAllocation(from) }) {
			return true
		}
	}
	return false
}

// checkEndings refuses a loop that may end the program with a result, which then depends on the order of the iterations.
// A failure matters only where the loop prints, since the serial program has printed all before it.
func (l *instance) checkEndings() {
	prints := l.isBuffered || slices.ContainsFunc(l.effects, effect.prints)
	for _, in := range l.statement {
		found, place := l.endingsAt(in), located{l.root, in}
		if found.passed != nil {
			found.result = found.passed
		}
		switch part := l.partOf(place); {
		case found.result != nil && part == Tail && l.scheme.Deferred && !l.usesFiles && !slices.ContainsFunc(l.writes, func(write access) bool {
			return l.partOfAccess(write) != Tail && !l.isSetAside(write.shared)
		}), found.failure != nil && found.result == nil && part == Tail:
			l.assumeThat("the iterations after one that ends the program at %s can be worked out without harm", l.where(l.lineOf(in)))
		case found.result != nil:
			l.refuseOnce(EarlyExit, "exit", "`%s` at %s%s ends the program with a result, so it matters which iteration gets there first",
				found.result.CalleeName(), l.where(l.lineOf(found.result)), l.byCall(in, found.result)).under(place)
		case found.failure != nil && prints:
			l.refuseOnce(EarlyExit, "failure", "`%s` at %s%s could end the program before earlier iterations have printed",
				found.failure.CalleeName(), l.where(l.lineOf(found.failure)), l.byCall(in, found.failure)).under(place)
		}
	}
}

func (l *instance) byCall(call, inner *ir.Instr) string {
	if call == inner {
		return ""
	}
	return " (reached through the call" + ofCallee(call) + " at " + l.where(l.lineOf(call)) + ")"
}
