package rewrite

import (
	"slices"
	"strings"

	"lathe/internal/source"
)

// No `return` may leave a parallel loop. Where a batch cannot take the tails, because they use a thread's scratch space,
// an ordered tail reports the failure and sets a flag. The later tails are skipped, and the function returns after the loop.

// failure is a step such as `if (bad) { perror(name); free(row); return -1; }`.
type failure struct {
	step int
	// report stays in the loop, and leave goes after it.
	report, leave []source.Statement
}

// findFailure returns the loop's one `return`, if it follows the work and needs nothing of its iteration.
func (l *loop) findFailure() *failure {
	returns := func(s step) bool { return s.Mentions("return") }
	at := slices.IndexFunc(l.steps, returns)
	if at < l.heavy || slices.ContainsFunc(l.steps[at+1:], returns) || len(l.sideExit(at)) == 0 {
		return nil
	}
	block := l.sideExit(at)
	last := len(block) - 1
	isConstant := !slices.ContainsFunc(block[last].Tokens[1:], func(t source.Token) bool {
		return t.Kind == source.Word && t.Text != strings.ToUpper(t.Text) && !t.Is("true", "false", "nullptr") || t.Is("(")
	})
	first := last
	for first > 0 && len(block[first-1].Parts) == 0 && block[first-1].Is("free", "fclose", "close", "delete") {
		first--
	}
	isReport := func(s source.Statement) bool {
		return len(s.Parts) == 0 && (s.Is("perror") || s.Mentions("stderr") || s.Mentions("cerr"))
	}
	if !block[last].Is("return") || !isConstant || slices.ContainsFunc(block[:first], func(s source.Statement) bool { return !isReport(s) }) ||
		l.study.UsesOwn(spanOf(block[first:])) {
		return nil
	}
	return &failure{at, block[:first], block[first:]}
}

func (d *draft) writeFailure() {
	if d.failing == nil {
		return
	}
	w := d.w
	d.failed = d.newName("failed")
	d.require(!slices.ContainsFunc(d.steps[d.tail:], func(s step) bool { return s.opens }))
	d.say(KeptFailure, "A failure is reported in its turn and skips the ends of the later iterations. The function then returns after the loop.")
	d.before = append(d.before, func() { w.line("%s %s = %s;", d.inLanguage("int", "bool"), d.failed, d.inLanguage("0", "false")) })
	d.after = append(d.after, func() {
		w.open("if (%s)", d.failed)
		for _, s := range d.failing.leave {
			w.statement(s)
		}
		w.close()
	})
}

func (d *draft) writeFailingTail() {
	w, at := d.w, d.failing.step
	w.open("if (!%s)", d.failed)
	d.writeTailUpTo(at)
	w.lead(d.steps[at].Statement)
	d.openAs(d.steps[at].Statement)
	for _, s := range d.failing.report {
		w.statement(s)
	}
	if w.line("%s = %s;", d.failed, d.inLanguage("1", "true")); at+1 < len(d.steps) {
		w.reopen("else")
	}
	for _, s := range d.steps[at+1:] {
		w.statement(s.Statement)
	}
	w.close()
	w.close()
}
