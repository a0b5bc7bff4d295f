package rewrite

import (
	"maps"
	"slices"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// maxRounds bounds how often one plan is judged.
const maxRounds = 16

// strategy says which transforms a plan may use where several would do.
type strategy struct {
	// sums lets the threads add things up in any order. defers runs the tail in a loop of its own. draws changes the random numbers.
	sums, defers, draws bool
	// postpones makes the `return` of a failure after the loop. testsLate has the tails test a part of the loop's condition.
	postpones, testsLate bool
}

// plan is a set of transforms for one loop.
type plan struct {
	*loop
	strategy
	// scheme has what the transforms have decided, and the ranges that arrange works out.
	scheme    verdict.Scheme
	judgement verdict.Judgement
	copies    []*threadCopy
	partials  []partial
	borrowers []*verdict.Borrower
	// serial holds the offsets of the code that must keep its order, and how.
	serial map[int]placement

	// The steps before head and from tail on are serial. So are those that are moved to the tail, and the side exits in exits.
	head, tail   int
	moved, exits []int
	hoisted      []hoisted
	// advances is set when the last step goes in the header.
	advances bool
	// failing is what the strategy postpones.
	failing *failure
	// lateTest is the part of the condition that the tails test, and bound the rest.
	lateTest, bound source.Tokens
}

type placement uint8

const (
	anywhere placement = iota
	// Output may be put off until the tail.
	printing
	leading
)

// hoisted is a costly call that is taken out of a serial statement.
type hoisted struct {
	code source.Tokens
	verdict.Type
}

// search returns a plan without obstacles, or nil.
func (l *loop) search(s strategy) *plan {
	p := &plan{loop: l, strategy: s, serial: map[int]placement{}}
	p.scheme = verdict.Scheme{Body: rangeOf(l.Parts[0].Tokens), Sums: s.sums, OwnFiles: true, Guards: true}
	p.scheme.Catches = len(l.handlers) > 0
	if s.postpones {
		if p.failing = l.findFailure(); p.failing == nil {
			return nil
		}
		p.scheme.Postponed, p.serial[l.steps[p.failing.step].Start()] = spanOf(l.sideExit(p.failing.step)), anywhere
	}
	if s.testsLate {
		if p.lateTest, p.bound = l.splitCondition(); p.lateTest == nil {
			return nil
		}
		p.scheme.LateTest, p.scheme.Staged = rangeOf(p.lateTest), true
		p.scheme.HasBound = p.bound != nil && l.study.Feeds(verdict.Range{Start: l.condition.At(len(l.condition) - 1).End(), End: l.End()}, rangeOf(p.bound))
	}
	for range maxRounds {
		if !p.arrange() {
			return nil
		}
		p.judgement = l.study.Judge(p.scheme)
		obstacles := p.judgement.Obstacles
		if len(obstacles) == 0 && !p.gatherSums() {
			if p.dropNeedlessCopies(); !p.isComplete() {
				return nil
			}
			return p
		}
		// Each remedy may remove other obstacles too, so the heavy step is made serial only once nothing else helps.
		if len(obstacles) > 0 && !removeEach(obstacles, p.free) && !removeEach(obstacles, p.serializeLight) && !removeEach(obstacles, p.serialize) {
			return nil
		}
	}
	return nil
}

func removeEach(obstacles []*verdict.Obstacle, remove func(*verdict.Obstacle) bool) (progress bool) {
	for _, o := range obstacles {
		progress = remove(o) || progress
	}
	return progress
}

// gatherSums gives each thread its own of the structs that the loop adds to, in place of atomic updates, and reports whether there was one.
func (p *plan) gatherSums() (found bool) {
	for _, u := range p.judgement.Updates {
		if u.Datum != nil && !slices.Contains(p.scheme.Gathered, u.Datum) {
			found = p.addPartial(u.Datum, false) || found
		}
	}
	return found
}

// free adds a transform against an obstacle that leaves its code in the work, and reports whether it found a new one.
func (p *plan) free(o *verdict.Obstacle) bool {
	if o.IsHeader {
		return !swap(&p.scheme.Staged, true)
	}
	if o.Throws {
		return !swap(&p.scheme.Catches, true)
	}
	inWork := slices.ContainsFunc(o.At, func(offset int) bool { return p.stepAt(offset) == p.heavy })
	if len(o.Data) > 0 && p.treatData(o, inWork) {
		return true
	}
	// An effect deep in the work cannot be moved out of it.
	if inWork && p.isDeep(o) {
		if len(o.Streams) == 1 && p.scheme.Buffered == "" {
			p.scheme.Buffered = o.Streams[0]
			return true
		}
		if o.Draws && p.draws {
			return !swap(&p.scheme.Draws, true)
		}
	}
	return false
}

// serialize makes an obstacle's code keep its order, and reports whether any of it did not yet.
func (p *plan) serialize(o *verdict.Obstacle) (progress bool) {
	for _, offset := range o.At {
		if _, known := p.serial[offset]; !known && p.stepAt(offset) >= 0 {
			p.serial[offset], progress = anywhere, true
			// What ends the loop because of the work can only do so in the tail.
			if o.MustLead && (!p.defers || p.stepAt(offset) < p.heavy) {
				p.serial[offset] = leading
			} else if o.Prints {
				p.serial[offset] = printing
			}
		}
	}
	return progress
}

func (p *plan) serializeLight(o *verdict.Obstacle) bool {
	light := *o
	light.At = slices.DeleteFunc(slices.Clone(o.At), func(offset int) bool { return p.stepAt(offset) == p.heavy })
	return p.serialize(&light)
}

func swap[T any](variable *T, value T) (old T) {
	old, *variable = *variable, value
	return old
}

// isDeep reports whether hoisting calls would leave most of the heavy step's work with an obstacle.
func (p *plan) isDeep(o *verdict.Obstacle) bool {
	var work uint64
	for _, h := range p.hoistable(o.At) {
		work += p.study.WorkIn(rangeOf(h.code))
	}
	return 2*work < p.steps[p.heavy].work
}

// treatData gives each thread or iteration its own of what an obstacle is about, if it can.
func (p *plan) treatData(o *verdict.Obstacle, inWork bool) (progress bool) {
	for _, d := range o.Data {
		switch isFreed := slices.Contains(p.scheme.Freed, d); {
		case slices.Contains(slices.Concat(p.scheme.Handed, p.scheme.Reseeded, p.scheme.Gathered), d):
		case isFreed && len(o.At) == 0, !isFreed && p.crossesParts(o) && d.Kind <= verdict.Pointee:
			p.dropCopy(d)
			p.scheme.Handed, progress = append(p.scheme.Handed, d), true
		case isFreed:
		case p.addCopy(d):
			progress = true
		case p.draws && inWork && p.study.Randomness(d) != verdict.NotRandom:
			p.scheme.Reseeded, progress = append(p.scheme.Reseeded, d), true
		default:
			progress = p.addPartial(d, inWork && p.isDeep(o)) || progress
		}
	}
	return progress
}

// crossesParts reports whether an obstacle lies in two parts that run in different loops.
func (p *plan) crossesParts(o *verdict.Obstacle) bool {
	var inHead, inWork, inTail bool
	for _, offset := range o.At {
		switch {
		case p.scheme.LateTest.Holds(offset):
			inTail = true
		case p.scheme.Staged && p.stepAt(offset) < p.head:
			inHead = true
		case slices.ContainsFunc(p.scheme.Tail, func(r verdict.Range) bool { return r.Holds(offset) }):
			inTail = true
		default:
			inWork = true
		}
	}
	return inHead && (inWork || inTail) || p.scheme.Deferred && inWork && inTail && o.Dependency == nil
}

// arrange works out the parts from the code that must keep its order, and reports whether there is any work between them.
func (p *plan) arrange() bool {
	p.head, p.tail, p.moved, p.exits, p.hoisted = 0, len(p.steps), nil, nil, nil
	p.advances = p.scheme.Staged && p.advanced() != "" && (p.testsLate || p.condition.Mentions(p.advanced()))
	skips := slices.ContainsFunc(p.steps, func(s step) bool { return s.opens || s.Continues() })
	for offset, placed := range p.serial {
		at := p.stepAt(offset)
		switch exit := p.sideExit(at); {
		case p.advances && at == len(p.steps)-1:
		case placed == leading, at < p.heavy && (exit == nil || !spanOf(exit).Holds(offset)) && (placed != printing || skips || p.declares(at)):
			p.head = max(p.head, at+1)
		case exit != nil && spanOf(exit).Holds(offset):
			p.exits = append(p.exits, at)
		case at < p.heavy:
			p.moved = append(p.moved, at)
		default:
			p.tail = min(p.tail, at)
		}
	}
	// A declaration without a value goes with the code that sets it.
	for p.tail < p.end() && p.tail-1 > p.heavy && p.steps[p.tail-1].Index("=", "(", "{", "++", "--", "+=", "-=", "<<", "continue") < 0 {
		p.tail--
	}
	between := func(steps []int) []int {
		return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(steps))), func(at int) bool { return at < p.head || at >= p.tail })
	}
	if p.tail, p.moved, p.exits = min(p.tail, p.end()), between(p.moved), between(p.exits); p.tail == p.heavy {
		p.hoisted = p.hoistable(slices.Collect(maps.Keys(p.serial)))
	}
	p.fillScheme()
	return p.head <= p.heavy && 2*p.parallelWork() > p.work
}

// end is the number of steps that stay in the body.
func (p *plan) end() int {
	if p.advances {
		return len(p.steps) - 1
	}
	return len(p.steps)
}

// declares reports whether a step may declare something, and so cannot be moved past the code that follows.
func (p *plan) declares(index int) bool {
	s := p.steps[index]
	return len(s.Parts) == 0 && len(s.Split("=")) > 1
}

func (p *plan) hasTail() bool {
	return p.tail < p.end() || len(p.moved) > 0 || p.scheme.Buffered != "" || slices.ContainsFunc(p.partials, partial.isPerIteration)
}

func (p *plan) fillScheme() {
	s := &p.scheme
	s.Head, s.Tail, s.Hoisted = nil, nil, nil
	for i, step := range p.steps {
		switch {
		case i < p.head || i >= p.end():
			s.Head = append(s.Head, step.span())
		case i >= p.tail || slices.Contains(p.moved, i):
			s.Tail = append(s.Tail, step.span())
		case slices.Contains(p.exits, i):
			s.Tail = append(s.Tail, spanOf(p.sideExit(i)))
		}
	}
	if p.Is("do") && s.Staged {
		s.Head = append(s.Head, verdict.Range{Start: s.Body.End, End: p.End()})
	}
	for _, h := range p.hoisted {
		s.Hoisted = append(s.Hoisted, rangeOf(h.code))
	}
	if len(p.handlers) > 0 {
		s.Tail = append(s.Tail, rangeOf(p.handlers))
	}
	s.Deferred = p.defers && (len(s.Tail) > 0 || s.Catches || p.testsLate)
	s.Staged = s.Staged || s.Deferred || p.head > 0
}

func (p *plan) parallelWork() (work uint64) {
	for i := p.head; i < p.tail; i++ {
		if !slices.Contains(p.moved, i) {
			work += p.steps[i].work
		}
	}
	for _, h := range p.hoisted {
		work += p.study.WorkIn(rangeOf(h.code))
	}
	return work
}

// isComplete reports whether the transforms go together.
func (p *plan) isComplete() bool {
	continues := func(steps []step) bool {
		return slices.ContainsFunc(steps, func(s step) bool { return !s.opens && s.Continues() })
	}
	hasParts := p.scheme.Buffered != "" || slices.ContainsFunc(p.partials, partial.isPerIteration)
	switch {
	case p.defers && !p.scheme.Deferred, p.draws && !p.scheme.Draws && len(p.scheme.Reseeded) == 0:
		return false
	case p.testsLate && (p.scheme.Catches || !p.hasTail()):
		return false
	case p.postpones && (p.scheme.Staged || p.scheme.Catches || p.judgement.Pragma.Guard != ""):
		return false
	case (p.judgement.Pragma.Guard != "" || p.scheme.Catches) && len(p.moved) > 0:
		return false // an option's output, or an exception, would get ahead of them
	case p.scheme.Catches && slices.ContainsFunc(p.hoisted, func(h hoisted) bool {
		return len(p.study.File.Between(p.steps[p.heavy].Start(), h.code[0].Start).Split("<<")) > 2
	}):
		return false // or ahead of what a statement prints before its call
	case p.sequence != nil && p.scheme.Staged && p.judgement.ReadsAhead:
		return false // its iterators may not last
	case p.scheme.Catches && !p.scheme.Deferred:
		_, _, stepsByOne := p.counter()
		return stepsByOne && !hasParts && p.hasAllCopies()
	case p.scheme.Deferred:
		return (p.head == 0 || len(p.handlers) == 0) && !hasParts && p.hasAllCopies()
	case len(p.exits) > 1 || len(p.exits) == 1 && p.hasTail():
		return false // clang allows one ordered region in a loop
	default:
		// No jump may leave an ordered region, or get past the one that writes out a part.
		return !continues(p.steps[p.tail:]) && (!hasParts || !continues(p.steps[p.head:])) && p.hasAllCopies()
	}
}

// hoistable returns the costly calls that the heavy step always makes, and under which none of some offsets lie.
func (p *plan) hoistable(serial []int) (calls []hoisted) {
	s := p.steps[p.heavy]
	code := s.Tokens
	if s.Is("if", "switch") {
		code = s.Header
	} else if len(s.Parts) > 0 {
		return nil
	}
	found := p.study.CallsIn(rangeOf(code))
	// Calls that a condition may skip can only be taken out with all of it.
	if s.Is("if") && isPlainTest(code) && len(code.Split("&&"))+len(code.Split("||")) > 2 && len(code.Split(","))+len(code.Split("?")) == 2 &&
		len(found) > 1 && !slices.ContainsFunc(serial, code.Holds) {
		truth := verdict.Type{Spelling: "int", IsPlain: true, IsValue: true, Bytes: 4}
		if p.study.CXX {
			truth.Spelling = "bool"
		}
		return []hoisted{{code, truth}}
	}
	slices.SortFunc(found, func(a, b verdict.Call) int { return a.At - b.At })
	for _, call := range found {
		start, end := callAround(code, call.At)
		if end == 0 || code[:start].Index("?", "&&", "||", "sizeof", "decltype", "return") >= 0 || 10*p.study.WorkIn(rangeOf(code[start:end])) < s.work ||
			slices.ContainsFunc(serial, code[start:end].Holds) {
			continue
		}
		calls = slices.DeleteFunc(calls, func(inner hoisted) bool { return code[start:end].Holds(inner.code[0].Start) })
		if len(calls) == 0 || !calls[len(calls)-1].code.Holds(call.At) {
			calls = append(calls, hoisted{code[start:end], call.Type})
		}
	}
	return calls
}

// callAround returns the tokens of the call whose callee is named at an offset, with the object that it is made on. end is 0 for none.
func callAround(code source.Tokens, offset int) (start, end int) {
	start = slices.IndexFunc(code, func(t source.Token) bool { return t.Start == offset })
	if start < 0 || code[start].Kind != source.Word {
		return 0, 0
	}
	open := start + 1
	for code.Has(open, "::") {
		open += 2
	}
	if code.Has(open, "<") {
		open += code[open:].Index(">") + 1
	}
	if !code.Has(open, "(") {
		return 0, 0
	}
	for start = code.NameStart(start); code.At(start-1).Is(".", "->"); start = code.NameStart(start) {
		for start -= 2; code.At(start).Is(")", "]"); {
			start = code.Opener(start) - 1
		}
		if code.At(start).Kind != source.Word {
			return 0, 0
		}
	}
	// After a type, a name and parentheses declare an object.
	if before := code.At(start - 1); before.Kind == source.Word || before.Is(">") && code.Index("<") >= 0 {
		return 0, 0
	}
	return start, code.Closer(open) + 1
}
