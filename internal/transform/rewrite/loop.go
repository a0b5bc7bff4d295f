package rewrite

import (
	"fmt"
	"math/bits"
	"slices"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// Grains are in the engine's unit of work for each iteration.
const (
	// From dynamicGrain on, sharing iterations out as the threads get free costs little, in chunks of about chunkWork.
	dynamicGrain, chunkWork = 1000, 1 << 20
	// From orderedGrain on, so does handing an ordered region to another thread.
	orderedGrain = 10_000
)

// dynamicSchedule spells the clause for a loop of some length, or is "" for short iterations.
func dynamicSchedule(grain, length uint64) string {
	const leastChunks = 32
	switch chunk := min(chunkWork/max(grain, 1), length/leastChunks); {
	case grain < dynamicGrain:
		return ""
	case chunk > 1:
		return fmt.Sprintf("schedule(dynamic, %d)", 1<<(bits.Len64(chunk)-1))
	default:
		return "schedule(dynamic)"
	}
}

// loop is a loop statement as it is written.
type loop struct {
	source.Statement
	index int
	name  string
	study *verdict.Study
	// steps are the statements of the body, and of an `if` that holds all of its rest.
	steps []step
	// heavy is the step that does the most work.
	heavy       int
	work, grain uint64
	// A `for` with three clauses has the first three, and a `while` or a `do` a condition. A range-based loop has the others.
	init, condition, advance source.Tokens
	element, sequence        source.Tokens
	// handlers are those of a `try` that is the whole body, if the steps are its statements. They start with its closing brace.
	handlers source.Tokens
}

type step struct {
	source.Statement
	// opens marks such an `if`, of which the step is only the test.
	opens bool
	work  uint64
}

func (s step) span() verdict.Range {
	if s.opens {
		return verdict.Range{Start: s.Start(), End: s.Parts[0].Start()}
	}
	return rangeOf(s.Tokens)
}

func (r *Rewriter) readLoop(index int) *loop {
	name := r.engine.Loops[index].File
	if r.file(name) == nil {
		return nil
	}
	study := r.engine.Study(index)
	if study == nil {
		return nil
	}
	at, found := study.File.TokenFrom(study.Offset)
	statement, ok := study.File.Tokens.Statement(at)
	if _, pragmas := study.File.Tokens.Before(at); !found || !ok || !isLoop(statement) || len(pragmas) > 0 {
		return nil
	}
	l := &loop{Statement: statement, index: index, name: name, study: study, work: study.WorkIn(rangeOf(statement.Parts[0].Tokens))}
	if l.grain = l.work / max(study.Iterations, 1); !l.readHeader() || !l.readSteps(statement.Parts[0].Body()) {
		return nil
	}
	l.findHeavy()
	return l
}

func (l *loop) findHeavy() {
	for i, s := range l.steps {
		if s.work > l.steps[l.heavy].work {
			l.heavy = i
		}
	}
}

// withinTry returns the loop with the statements of a `try` that is its whole body as the steps, or else the loop as it is.
func (l *loop) withinTry() *loop {
	body := l.Parts[0].Body()
	if len(body) != 1 || !body[0].Is("try") {
		return l
	}
	opened := *l
	opened.steps, opened.handlers = nil, body[0].Tokens[len(body[0].Parts[0].Tokens):]
	if !opened.readSteps(body[0].Parts[0].Body()) || opened.handlers.Index("break", "return", "goto") >= 0 {
		return l
	}
	opened.findHeavy()
	return &opened
}

func (l *loop) readHeader() bool {
	switch clauses := l.Header.Split(";"); {
	case slices.ContainsFunc(l.Header, func(t source.Token) bool { return t.Kind == source.Directive }):
		return false
	case l.Is("while", "do"):
		l.condition = l.Header
	case len(clauses) == 3:
		l.init, l.condition, l.advance = clauses[0], clauses[1], clauses[2]
	case len(clauses) == 1 && l.Header.Index(":") > 0:
		l.element, l.sequence = l.Header[:l.Header.Index(":")], l.Header[l.Header.Index(":")+1:]
	default:
		return false
	}
	return true
}

func (l *loop) readSteps(body []source.Statement) bool {
	for i, s := range body {
		if s.At(0).Kind == source.Directive || s.At(len(s.Tokens)-1).Is(":") {
			return false
		}
		if i == len(body)-1 && s.Is("if") && len(s.Parts) == 1 && isPlainTest(s.Header) && 2*l.study.WorkIn(rangeOf(s.Parts[0].Tokens)) > l.work {
			l.steps = append(l.steps, step{s, true, l.study.WorkIn(rangeOf(s.Header))})
			return l.readSteps(s.Parts[0].Body())
		}
		l.steps = append(l.steps, step{Statement: s, work: l.study.WorkIn(rangeOf(s.Tokens))})
	}
	return len(body) > 0
}

// isPlainTest reports whether a condition declares nothing.
func isPlainTest(condition source.Tokens) bool {
	return len(condition) > 0 && len(condition.Split(";")) == 1 && len(condition.Split("=")) == 1
}

// stepAt returns the index of the step that holds an offset, or -1.
func (l *loop) stepAt(offset int) int {
	return slices.IndexFunc(l.steps, func(s step) bool { return s.span().Holds(offset) })
}

// sideExit returns what a step such as `if (bad) { report(); continue; }` does before it leaves the iteration, or nil.
func (l *loop) sideExit(index int) []source.Statement {
	s := l.steps[index]
	if s.opens || !s.Is("if") || len(s.Parts) != 1 || !isPlainTest(s.Header) || len(s.Parts[0].Body()) == 0 {
		return nil
	}
	block := s.Parts[0].Body()
	if last := block[len(block)-1]; last.Has(0, "continue", ";") {
		block = block[:len(block)-1]
	} else if last.Is("return") && !slices.ContainsFunc(block[:len(block)-1], func(s source.Statement) bool { return leaves(s, false) }) {
		return block
	} else if s.Parts[0].Index("break", "return", "goto", "throw") >= 0 || last.Index("(") < 0 || len(last.Parts) > 0 || !l.study.NeverGoesOn(rangeOf(last.Tokens)) {
		return nil
	}
	if len(block) == 0 || slices.ContainsFunc(block, source.Statement.Continues) {
		return nil
	}
	return block
}

func spanOf(statements []source.Statement) verdict.Range {
	return verdict.Range{Start: statements[0].Start(), End: statements[len(statements)-1].End()}
}

// advanced returns the variable that the last statement of a `while` only moves on, as `i++` does, or "".
func (l *loop) advanced() string {
	last := len(l.steps) - 1
	s := l.steps[last]
	if !l.Is("while") || last <= l.heavy || len(s.Parts) > 0 || l.Parts[0].Continues() || slices.ContainsFunc(l.steps, func(s step) bool { return s.opens }) {
		return ""
	}
	name := s.At(0)
	if s.Is("++", "--") {
		name = s.At(1)
	} else if !s.At(1).Is("++", "--", "=", "+=", "-=", "*=", "/=", "<<=", ">>=") {
		return ""
	}
	if name.Kind != source.Word {
		return ""
	}
	return name.Text
}

// splitCondition returns the one operand of the condition that depends on the work or the code after it, and the other if there are two.
func (l *loop) splitCondition() (late, bound source.Tokens) {
	operands, end := l.condition.Split("&&"), len(l.steps)
	if l.Is("do") || len(l.condition) == 0 || len(operands) > 2 || l.condition.Index("||", "or", "and", "?", "=") >= 0 || len(l.condition.Split(",")) > 1 {
		return nil, nil
	}
	if l.advanced() != "" {
		end--
	}
	results := verdict.Range{Start: l.steps[l.heavy].Start(), End: l.steps[end-1].End()}
	for _, operand := range operands {
		if !l.study.Feeds(results, rangeOf(operand)) {
			bound = operand
		} else if late != nil {
			return nil, nil
		} else {
			late = operand
		}
	}
	return late, bound
}

// counter returns the name of a counter that the header sets and steps by one, with its first value, or "".
func (l *loop) counter() (name string, first source.Tokens, stepsByOne bool) {
	at := l.init.Index("=")
	if at < 1 || len(l.init.Split(",")) > 1 || l.init[:at].Index("*", "auto") >= 0 {
		return "", nil, false
	}
	name = l.init[at-1].Text
	return name, l.init[at+1:], l.advance.Bare() == name+"++" || l.advance.Bare() == "++"+name
}
