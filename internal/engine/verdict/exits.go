package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/source"
)

// findStatement adds to the loop's instructions those outside the natural loop: the way to a break, a throw or an exit.
func (l *instance) findStatement() {
	var leaving []*ir.Block
	for _, block := range l.loop.Blocks {
		last := block.Terminator()
		for i, succ := range block.Succs {
			if l.loop.Contains(succ) || last == l.form.exit && i == 1 {
				continue
			}
			// Where an exception goes that no handler here takes is for checkThrows to say.
			if leaving = append(leaving, succ); !block.Is("catch.dispatch") && !block.Is("catch.fallthrough") && !l.onlyEndsProgram(succ) {
				l.exits = append(l.exits, succ)
			}
		}
	}
	l.statement = l.instrsFrom(leaving)
}

func (l *instance) instrsFrom(outside []*ir.Block) []*ir.Instr {
	instrs := slices.Clone(l.instrs)
	ir.Walk(outside, func(block *ir.Block) []*ir.Block {
		if l.loop.Contains(block) || !l.isInStatement(block) {
			return nil
		}
		instrs = append(instrs, block.Instrs...)
		return block.Succs
	})
	return instrs
}

// checkExits refuses a loop that can be left other than through its condition.
func (l *instance) checkExits() {
	before := len(l.obstacles)
	for _, in := range l.instrsFrom(l.exits) {
		l.checkThrows(in)
		l.checkJump(in)
	}
	if l.scheme.Staged {
		l.checkStagedExits()
	}
	jumps := slices.ContainsFunc(l.exits, func(block *ir.Block) bool {
		return block.Instrs[0].Op != ir.LandingPad && !l.onlyThrows(block) && !l.onlyPostpones(block)
	})
	if jumps && len(l.obstacles) == before && l.form.exit != nil && !l.scheme.Staged {
		l.refuse(EarlyExit, "a jump (break, return or goto) or a call that does not return can leave the loop")
	}
	if len(l.obstacles) == before && l.form.exit != nil && !jumps {
		l.checkFinished()
	}
}

// onlyPostpones reports whether a way out of the loop is the postponed `return`. With locals to clean up, that is one case of a switch.
func (l *instance) onlyPostpones(exit *ir.Block) bool {
	if jump := jumpFrom(exit); jump != nil && l.isPostponed(jump) {
		return true
	}
	stores := slices.DeleteFunc(slices.Clone(l.instrs), func(in *ir.Instr) bool {
		last := in.Block.Terminator()
		return in.Op != ir.Store || in.Args[1].Text != "%cleanup.dest.slot" || last.Op != ir.Br || len(last.Targets) != 1 || in.Args[0].Int == 0 || l.loop.Contains(destination(last))
	})
	return len(stores) > 0 && !slices.ContainsFunc(stores, func(in *ir.Instr) bool { return !l.isPostponed(in.Block.Terminator()) }) &&
		!slices.ContainsFunc(exit.Preds, func(from *ir.Block) bool { return l.loop.Contains(from) && !from.Is("cleanup") })
}

func (l *instance) isInStatement(block *ir.Block) bool {
	return !slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool {
		at := in.Location()
		return at.Line != 0 && !l.loop.Covers(at)
	})
}

// onlyEndsProgram reports whether a path from the loop leads to exit or abort without leaving the statement.
func (l *instance) onlyEndsProgram(start *ir.Block) bool {
	ends := l.fn.Ends(start)
	ir.Walk([]*ir.Block{start}, func(block *ir.Block) []*ir.Block {
		if ends = ends && l.isInStatement(block); !ends || slices.ContainsFunc(block.Instrs, l.EndsProgram) {
			return nil
		}
		return normalSuccs(block)
	})
	return ends
}

// normalSuccs leaves out where an exception would go.
func normalSuccs(block *ir.Block) []*ir.Block {
	if block.Terminator().Op == ir.Call {
		return block.Succs[:1]
	}
	return block.Succs
}

func (l *instance) checkThrows(call *ir.Instr) {
	for _, thrown := range l.Escaping(call, l.loop.Contains) {
		switch at := l.where(l.lineOf(call)); {
		case l.mayThrowLater(l.root, thrown, call):
		case thrown.At == call:
			l.refuse(EarlyExit, "the `throw` at %s leaves the loop, which ends an OpenMP program", at).Throws = true
		case l.Line(thrown.At).Line == 0:
			l.refuse(EarlyExit, "the call%s at %s can `throw` out of the loop, which ends an OpenMP program", ofCallee(call), at).Throws = true
		default:
			l.refuse(EarlyExit, "the `throw` at %s can leave the loop through the call%s at %s, which ends an OpenMP program",
				l.where(l.lineOf(thrown.At)), ofCallee(call), at).Throws = true
		}
	}
	if call.Op == ir.Call && !l.contains(call) && l.Target(call).Model.Has(libmodel.Jumps) {
		l.refuse(EarlyExit, "`%s` at %s jumps out of the loop", flow.CalleeName(call), l.where(l.lineOf(call)))
	}
}

func ofCallee(call *ir.Instr) string {
	if name := flow.CalleeName(call); name != "" {
		return " of `" + name + "`"
	}
	return ""
}

func (l *instance) checkJump(branch *ir.Instr) {
	if branch.Op != ir.Br || len(branch.Targets) != 1 || !l.loop.Covers(branch.Location()) {
		return
	}
	at := l.lineOf(branch)
	code := l.sources.from(at, branch.Location().Column, at.Line)
	keyword := code.At(0).Text
	if keyword == "goto" {
		keyword += " " + code.At(1).Text
	}
	// A macro may hide a return, which would lose what a staged loop has gathered.
	isHidden := l.scheme.Staged && code.At(0).Kind == source.Word && !l.isInStatement(destination(branch)) && l.offsetOf(branch) >= l.scheme.Body.Start
	if !code.At(0).Is("break", "return", "goto") && !isHidden || l.loop.Contains(destination(branch)) {
		return
	}
	place, isBreak := located{l.root, branch}, keyword == "break"
	mayStand := isBreak && (l.partOf(place) == Head || l.mayStopIn(place)) || keyword == "return" && l.mayLeaveAt(branch)
	if !mayStand {
		obstacle := l.refuse(EarlyExit, "`%s` at %s can leave the loop, which OpenMP forbids", keyword, l.where(at))
		if obstacle.MustLead = isBreak; isBreak || keyword == "return" && l.scheme.Body != (Range{}) {
			obstacle.under(place)
		}
	}
}

// destination follows a jump through the cleanups on its way. Clang stores a number for
// each jump, on which the cleanups then switch.
func destination(branch *ir.Instr) *ir.Block {
	target := branch.Targets[0]
	if len(branch.Block.Instrs) < 2 {
		return target
	}
	store := branch.Block.Instrs[len(branch.Block.Instrs)-2]
	if store.Op != ir.Store || store.Args[1].Text != "%cleanup.dest.slot" {
		return target
	}
	ir.Walk([]*ir.Block{target}, func(block *ir.Block) []*ir.Block {
		last := block.Terminator()
		if target = block; !block.Is("cleanup") || len(last.Targets) == 0 {
			return nil
		}
		for i, number := range last.Args[min(1, len(last.Args)):] {
			if last.Op == ir.Switch && number.Int == store.Args[0].Int && i+1 < len(last.Targets) {
				return last.Targets[i+1 : i+2]
			}
		}
		return last.Targets[:1]
	})
	return target
}

// checkFinished refuses a loop that was seen to end early, whatever the code allows.
func (l *instance) checkFinished() {
	for _, run := range l.runs[l.loop] {
		if run.Finished == run.Entries {
			continue
		}
		if l.thrower != nil {
			l.refuse(EarlyExit, "in the profiled run the call%s at %s left the loop early, by a `throw` or by `exit`",
				ofCallee(l.thrower), l.where(l.lineOf(l.thrower)))
		} else {
			l.refuse(EarlyExit, "in the profiled run the loop was left early, by `exit`, a `throw` or `longjmp`")
		}
		return
	}
}
