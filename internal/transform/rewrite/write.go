package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
)

// draft is a plan while its text is written. Each transform adds to the places that it needs.
type draft struct {
	*plan
	*editor
	w     *writer
	says  []patch.Step
	rules verdict.Pragma
	// before and after stand around everything. enter and leave stand in a parallel region, around its loop.
	before, after, enter, leave []func()
	// first starts each iteration's work, and join goes in its tail.
	first, join []func()
	// regionClauses go on the `parallel`, and rules.Clauses on the `for`.
	regionClauses []string
	schedule      string
	directive     string
	// results name the hoisted calls, whose text is in calls.
	results, calls []string
	excludes       []int
	assumes        []string
	// failure names what keeps an exception, and failedAt the iteration that threw it.
	failure, failedAt string
	// failed names the flag of a postponed failure.
	failed string
}

func (d *draft) say(name, format string, args ...any) {
	d.says = append(d.says, patch.Step{Name: name, Says: fmt.Sprintf(format, args...)})
}

func (p *plan) write(e *editor) (Proposal, bool) {
	d := &draft{plan: p, editor: e, w: e.writerAt(p.Start()), rules: p.judgement.Pragma}
	d.rules.Clauses = slices.Clone(d.rules.Clauses)
	d.scheduleFor(p.study.Longest)
	for _, transform := range []func(){d.writeCopies, d.writeSplits, d.writeSums, d.writePartials, d.writeBuffer, d.writeRandomStreams, d.writeCatching, d.writeFailure, d.nameHoisted, d.describeRest, d.writeBorrowers} {
		transform()
	}
	run(d.before)
	switch {
	case p.scheme.Staged && p.sequence != nil && p.head == 0 && !p.scheme.Deferred:
		d.writeListed()
	case p.scheme.Staged:
		d.writeBatched()
	default:
		d.writeDirect()
	}
	run(d.after)
	edit := d.w.editFor(p.Statement, len(d.before)+len(d.after) == 0 && !p.scheme.Staged && d.rules.Prelude == "")
	e.edit(e.name, edit.Start, edit.End, edit.Text)
	var names []string
	for _, step := range d.says {
		names = append(names, step.Name)
	}
	proposal := Proposal{Loop: p.index, Subject: rangeOf(p.Tokens), Variant: strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "+"),
		Steps: d.says, Edits: e.finish(p.Start()), Directive: d.directive, Pragma: d.rules, Evidence: p.judgement.Evidence,
		ChangesOutput: p.draws, Excludes: d.excludes}
	if len(d.assumes) > 0 {
		proposal.Evidence.Basis, proposal.Evidence.Assumes = verdict.Observed, slices.Concat(proposal.Evidence.Assumes, d.assumes)
	}
	return proposal, !e.failed && len(d.says) > 0
}

// scheduleFor leaves short iterations of equal work to the default schedule, which costs least. Not so in a batch,
// at whose end a thread that was delayed would hold up the others.
func (d *draft) scheduleFor(length uint64) {
	if d.rules.Latitude.AnyOrder && (d.study.IsUneven || d.scheme.Staged || d.grain >= orderedGrain) {
		d.schedule = dynamicSchedule(d.grain, length)
	}
}

func run(writers []func()) {
	for _, write := range writers {
		write()
	}
}

func (d *draft) isOrdered() bool { return !d.scheme.Deferred && (d.hasTail() || len(d.exits) > 0) }

func (d *draft) describeRest() {
	if d.isOrdered() {
		d.say(Ordered, "The end of each iteration runs in an ordered region, one at a time and in the serial order. The work before it reads nothing that it writes.")
	}
	if d.judgement.UsesFiles {
		d.say(OwnFiles, "Each iteration opens and closes its own files, and no two had the same name in the profiled run.")
	}
	if d.rules.Guard != "" {
		d.say(Guard, "The loop is parallel only if `%s`, and runs as before otherwise.", d.rules.Guard)
	}
}

// writeParallel writes the directives, and has loop write the statement that they are for.
func (d *draft) writeParallel(loop func()) {
	w := d.w
	clauses := slices.Clone(d.rules.Clauses)
	if d.isOrdered() {
		clauses, d.schedule = slices.Insert(clauses, 0, "ordered"), "schedule(dynamic)"
	}
	clauses = append(clauses, d.schedule)
	region := d.regionClauses
	if d.rules.Guard != "" {
		region = append(region, "if("+d.rules.Guard+")")
	}
	directive := func(words ...[]string) string {
		return strings.Join(slices.DeleteFunc(slices.Concat(words...), func(word string) bool { return word == "" }), " ")
	}
	if d.directive = directive([]string{"#pragma omp parallel for"}, clauses, region); d.rules.Prelude != "" {
		w.line("%s", d.rules.Prelude)
	}
	if len(d.enter)+len(d.leave) == 0 {
		w.line("%s", d.directive)
		loop()
		return
	}
	w.line("%s", directive([]string{"#pragma omp parallel"}, region))
	w.open("")
	run(d.enter)
	w.line("%s", directive([]string{"#pragma omp for"}, clauses))
	loop()
	run(d.leave)
	w.close()
}

func (d *draft) writeDirect() {
	w, body := d.w, d.Parts[0]
	d.writeParallel(func() {
		if !d.isOrdered() && len(d.first) == 0 && !d.scheme.Catches {
			w.copy(d.Start(), d.Start(), withComment(d.file, d.End()))
			return
		}
		d.openAs(d.Statement)
		d.catching(func() { d.writeWork(nil) }, d.keepEarliest)
		d.closeAs(body)
	})
}

// openAs starts a block under the head of a statement as the file has it, with its comment.
func (d *draft) openAs(s source.Statement) {
	w, body := d.w, s.Parts[0]
	if body.Is("{") {
		w.copy(s.Start(), s.Start(), withComment(d.file, body.At(0).End()))
		w.indent += d.style.step
		return
	}
	end := s.At(len(s.Tokens) - len(body.Tokens) - 1).End()
	if w.open("%s", d.text(s.Start(), end)); withComment(d.file, end) > end {
		w.lines[len(w.lines)-1] += d.text(end, withComment(d.file, end))
	}
}

// closeAs ends a block with the comments that the file has before and after the end of a statement.
func (d *draft) closeAs(body source.Statement) {
	d.copyLastComments(body)
	if !body.Is("{") {
		d.w.close()
		return
	}
	d.w.closeWith(d.text(body.End()-1, withComment(d.file, body.End())))
}

func (d *draft) copyLastComments(body source.Statement) {
	if !body.Is("{") || len(body.Parts) == 0 {
		return
	}
	start, end := leadOf(d.file, body.End()-1), d.file.LineStart(d.file.Line(body.End()-1))
	if end = start + len(strings.TrimRight(d.file.Text[start:max(start, end)], source.Blanks)); end > start {
		d.w.copy(start, body.Parts[0].Start(), end)
	}
}

// writeWork writes the body of the parallel loop. With a batch whose tail is deferred, it stops before that.
func (d *draft) writeWork(b *batch) {
	w := d.w
	var opened []source.Statement
	run(d.first)
	for i := d.head; i < d.tail; i++ {
		switch s := d.steps[i]; {
		case slices.Contains(d.moved, i):
		case s.opens && d.scheme.Deferred:
			d.writeSkip(s)
		case s.opens:
			d.openAs(s.Statement)
			opened = append(opened, s.Parts[0])
		case slices.Contains(d.exits, i) && d.scheme.Deferred:
			b.writeExit(i)
		case slices.Contains(d.exits, i):
			d.writeOrderedExit(i)
		default:
			w.statement(s.Statement)
		}
	}
	for i, h := range d.hoisted {
		if d.require(d.cxx || h.Spelling != ""); d.cxx && !h.IsPlain || h.Spelling == "" {
			w.line("auto %s = %s;", d.results[i], d.calls[i])
		} else {
			w.line("%s = %s;", declare(h.Spelling, d.results[i]), d.calls[i])
		}
	}
	if d.failing != nil {
		d.writeOrdered(true, d.writeFailingTail)
	} else if d.isOrdered() && d.hasTail() {
		isOne := len(d.join)+len(d.moved) == 0 && d.tail == d.end()-1 && !d.steps[d.tail].opens && !d.declares(d.tail)
		d.writeOrdered(isOne, d.writeTail)
	}
	for _, body := range slices.Backward(opened) {
		d.closeAs(body)
	}
}

// writeSkip writes an `if` around the rest of the body as a jump past it.
func (d *draft) writeSkip(s step) { d.w.under("if ("+d.negated(s.Header)+")", "continue;") }

func (d *draft) negated(test source.Tokens) string {
	switch {
	case test.Has(0, "!") && (len(test) == 2 || test.Closer(2) == len(test)-1):
		return d.textOf(test[1:])
	case len(test) == 1 || test.Closer(1) == len(test)-1:
		return "!" + d.textOf(test)
	default:
		return "!(" + d.textOf(test) + ")"
	}
}

func (d *draft) writeOrdered(isOne bool, write func()) {
	w := d.w
	w.blankAbove(func() {
		if w.line("#pragma omp ordered"); isOne {
			write()
			return
		}
		w.open("")
		write()
		w.close()
	})
}

func (d *draft) writeTail() { d.writeTailUpTo(d.end()) }

func (d *draft) writeTailUpTo(end int) {
	for _, i := range d.moved {
		d.w.statement(d.steps[i].Statement)
	}
	run(d.join)
	for _, s := range d.steps[d.tail:end] {
		if d.w.statement(s.Statement); s.opens {
			return
		}
	}
}

func (d *draft) writeOrderedExit(index int) {
	s, block := d.steps[index], d.sideExit(index)
	d.w.lead(s.Statement)
	d.openAs(s.Statement)
	d.writeOrdered(len(block) == 1, func() {
		for _, statement := range block {
			d.w.statement(statement)
		}
	})
	for _, statement := range s.Parts[0].Body()[len(block):] {
		d.w.statement(statement)
	}
	d.closeAs(s.Parts[0])
}

// nameHoisted puts a variable in the place of each hoisted call.
func (d *draft) nameHoisted() {
	for _, h := range d.hoisted {
		name := d.newName("result")
		d.results, d.calls = append(d.results, name), append(d.calls, d.textOf(h.code))
		d.substitute(h, name)
	}
}

// writeListed writes a range-based loop over a list, a set or a map as one over an array of its iterators.
func (d *draft) writeListed() {
	w, sequence := d.w, d.nameSequence()
	entries, it, index := d.newName("entries"), d.newName("it"), d.newName("entry")
	d.say(CountedLoop, "The iterators of `%s` are first put in an array, so that the threads can share them out. The loop does not change which elements it has.", sequence)
	d.include("vector")
	w.line("std::vector<decltype(%s.begin())> %s;", sequence, entries)
	w.under(fmt.Sprintf("for (auto %[1]s = %[2]s.begin(); %[1]s != %[2]s.end(); ++%[1]s)", it, sequence), fmt.Sprintf("%s.push_back(%s);", entries, it))
	d.writeParallel(func() {
		w.open("for (std::size_t %[1]s = 0; %[1]s < %[2]s.size(); %[1]s++)", index, entries)
		w.line("%s = *%s[%s];", d.textOf(d.element), entries, index)
		d.writeWork(nil)
		d.closeAs(d.Parts[0])
	})
}

// nameSequence returns an expression for the range of the loop that can be repeated.
func (d *draft) nameSequence() string {
	if !slices.ContainsFunc(d.sequence, func(t source.Token) bool { return t.Kind != source.Word && !t.Is(".", "->", "::") }) {
		return d.textOf(d.sequence)
	}
	name := d.newName("range")
	d.w.line("auto &&%s = %s;", name, d.textOf(d.sequence))
	return name
}
