package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// A worker thread does not share the context of the thread that reaches the loop. errno.go has errno's part.

var contextWords = [libmodel.Contexts]string{
	libmodel.FloatMode: "rounding mode, treatment of denormals and exception flags",
	libmodel.Locale:    "locale",
}

// checkThreadContext refuses a loop that depends on a part of its thread's context which the program changes.
func (l *instance) checkThreadContext() {
	var uses flow.Uses
	for _, in := range slices.Backward(l.instrs) {
		for part, witness := range l.ContextUsed(in, l.loop.Contains) {
			if witness != nil {
				uses[part] = in
			}
		}
	}
	for part, setter := range l.setters {
		if setter != nil && uses[part] != nil {
			l.refuse(SideEffect, "the program uses %s%s, and each thread has its own %s", nameSetter(setter), l.atLineOf(setter), contextWords[part])
		}
	}
	if in := uses[libmodel.Exception]; in != nil {
		l.refuse(SideEffect, "the call%s at %s uses the exception that is being handled, as `throw;` does, and only the thread that caught it has one",
			ofCallee(in), l.where(l.lineOf(in)))
	}
	if fork := l.forked.reaching(l.loop.Header); fork != nil {
		l.refuse(SideEffect, "the loop may run in the child of the `%s`%s, where OpenMP's threads are gone and gcc's runtime waits for them forever",
			flow.CalleeName(fork), l.atLineOf(fork))
	}
}

func (l *instance) atLineOf(in *ir.Instr) string {
	if at := l.Line(in); at.Line != 0 {
		return " at " + l.where(at)
	}
	return ""
}

func nameSetter(in *ir.Instr) string {
	if in.Op == ir.InlineAsm {
		return "inline assembly"
	}
	return "`" + flow.CalleeName(in) + "`"
}
