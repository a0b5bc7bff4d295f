package rewrite

import (
	"fmt"
	"slices"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// The tails of a batch run on one thread, in the serial order, and may end the loop.

// stopAtJumps makes a `break` in a deferred tail end the loop over the batches too, and a `return` free the batch.
func (b *batch) stopAtJumps(s source.Statement, isInLoop bool) {
	w := b.writerAt(s.Start())
	switch {
	case s.Has(0, "break", ";") && !isInLoop:
		w.all([]string{b.count + " = 0;", "break;"})
		b.overwrite(w.editFor(s, false))
	case s.Is("return"):
		b.require(!slices.ContainsFunc(b.fields, func(f *field) bool { return f.IsLine || b.isOnHeap && b.isAliased(f) && s.Mentions(f.Name) }))
		if b.isOnHeap {
			w.all([]string{fmt.Sprintf("%s(%s);", b.library("free", "stdlib"), b.items), b.textOf(s.Tokens)})
			b.overwrite(w.editFor(s, false))
		}
	default:
		for _, part := range s.Parts {
			b.stopAtJumps(part, isInLoop || isLoop(s) || s.Is("switch"))
		}
	}
}

// writeTails winds back for each tail the variables that are read after a stop, and forward again for the next batch.
func (b *batch) writeTails() {
	var back, forward []string
	for _, f := range b.fields {
		if b.require(!slices.ContainsFunc(f.Uses, b.scheme.LateTest.Holds)); f.IsWoundBack {
			next := b.newName("next", f.Name)
			b.w.line("%s = %s;", declare(f.spelling, next), f.Name)
			back, forward = append(back, f.Name+" = "+b.slot(f.Name)+";"), append(forward, f.Name+" = "+next+";")
		}
	}
	// A late test sees what the iteration before has left: the state after its head, or else after its step.
	followsHead := b.lateTest != nil && b.head > 0
	b.require(!followsHead || len(back) == 0 || !b.advances && len(b.advance) == 0)
	b.eachItem(func() {
		if followsHead {
			b.writeLateTest()
		}
		if b.w.all(back); !followsHead {
			b.writeLateTest()
		}
		b.rethrowing(b.writeTailPart)
	})
	if len(forward) == 0 {
		return
	}
	if followsHead {
		b.w.open("if (%s > 0 && %s)", b.count, b.textOf(b.lateTest))
	} else {
		b.w.open("if (%s > 0)", b.count)
	}
	b.w.all(forward)
	b.w.close()
}

func (b *batch) writeLateTest() {
	if b.lateTest != nil {
		b.w.open("if (%s)", b.negated(b.lateTest))
		b.w.all([]string{b.count + " = 0;", "break;"})
		b.w.close()
	}
}

func (b *batch) writeTailPart() {
	w := b.w
	for _, index := range b.exits {
		w.open("if (%s == %d)", b.slot(b.outcome), b.exitOutcome(index))
		b.takeOver([]verdict.Range{spanOf(b.sideExit(index))})
		for _, s := range b.sideExit(index) {
			b.stopAtJumps(s, false)
			w.statement(s)
		}
		w.close()
	}
	if !b.hasTail() {
		return
	}
	for _, s := range b.steps[b.tail:b.end()] {
		b.stopAtJumps(s.Statement, false)
	}
	if b.outcome != "" {
		w.under("if ("+b.slot(b.outcome)+" != 1)", "continue;")
	}
	b.takeOver(b.tailCode())
	b.writeTail()
}
