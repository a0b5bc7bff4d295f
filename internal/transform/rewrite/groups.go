package rewrite

import (
	"cmp"
	"slices"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// forks finds, in one function, the statements whose calls can run side by side, and writes them as tasks.
type forks struct {
	*editor
	code  *verdict.Code
	sites []verdict.Call
	// areApart is set when the engine has compared the calls with the code between them. isPure is set when they write only their results.
	areApart, isPure bool
	// copies are made for each task, and moves are the offsets of the statements that change them.
	copies *taskCopies
	moves  []int
	// refusal says why the last calls that were looked at make no group.
	refusal string

	isAtomic, rounds bool
	assumes          []string
	// results counts the variables that hold one.
	results int
}

// group is statements in a row. It starts its calls as tasks, and waits for them at its end.
type group struct {
	statements []source.Statement
	tasks      []*task
}

// task is some statements of a group that go to another thread.
type task struct {
	statements []source.Statement
	// A task within a loop or an `if` is nested. One of the group's own statements has calls, which it may leave the rest of.
	isNested, isInLoop bool
	calls              []hoisted
	// folds are the statements that add a result to something, in any order.
	folds []fold
}

func (t *task) span() verdict.Range { return spanOf(t.statements) }

func (f *forks) refuse(why string) bool {
	f.refusal = cmp.Or(f.refusal, why)
	return false
}

func (f *forks) sitesIn(code source.Tokens) []verdict.Call {
	return slices.DeleteFunc(slices.Clone(f.sites), func(site verdict.Call) bool { return !code.Holds(site.At) })
}

func isLoop(s source.Statement) bool { return s.Is("for", "while", "do") }

// findGroups returns those of a block and of the blocks within it.
func (f *forks) findGroups(block []source.Statement) (groups []*group) {
	for i := 0; i < len(block); i++ {
		if len(f.sitesIn(block[i].Tokens)) == 0 {
			continue
		}
		var inner []*group
		for _, part := range block[i].Parts {
			inner = append(inner, f.findGroups(part.Body())...)
		}
		if len(inner) > 0 && !isLoop(block[i]) {
			groups = append(groups, inner...)
		} else if g := f.groupFrom(block[i:]); g != nil {
			groups, i = append(groups, g), i+len(g.statements)-1
		} else {
			groups = append(groups, inner...)
		}
	}
	return groups
}

// groupFrom returns the longest group with which a block starts, or nil if that would have only one task.
func (f *forks) groupFrom(block []source.Statement) *group {
	g, count := &group{}, 0
	// pending is what has no value before the wait.
	var pending []source.Tokens
	isUsedBy := func(code source.Tokens) bool {
		return slices.ContainsFunc(pending, func(result source.Tokens) bool { return contains(code, result) })
	}
	for i, s := range block {
		if len(f.sitesIn(s.Tokens)) == 0 {
			if f.returnsEarly(g, s) && !isUsedBy(s.Header) {
				continue
			}
			if isUsedBy(s.Tokens) || leaves(s, false) || s.At(0).Kind == source.Directive || !f.mayPassRests(g, s) {
				f.refuse("the code between two calls uses the first one's result, or may return")
				break
			}
			continue
		}
		tasks, ok := f.tasksOf(s)
		if !ok || slices.ContainsFunc(tasks, func(t *task) bool { return f.needs(t, isUsedBy) }) || len(s.Parts) > 0 && isUsedBy(s.Header) ||
			!f.mayPassRests(g, s) || f.repeatsTarget(g, tasks) {
			f.refuse("a call needs the result of the one before it")
			break
		}
		g.statements, g.tasks, count = block[:i+1], append(g.tasks, tasks...), count+f.countCalls(s)
		for _, t := range tasks {
			pending = append(pending, f.resultsOf(t)...)
		}
		if s.Is("return") {
			break
		}
	}
	if count < 2 || !f.keepsTargets(g) {
		return nil
	}
	return g
}

// returnsEarly reports whether a statement is an `if` that ends in a `return`, and needs nothing done for the group but to wait.
func (f *forks) returnsEarly(g *group, s source.Statement) bool {
	if !s.Is("if") || len(s.Parts) != 1 || len(s.Parts[0].Body()) == 0 || len(f.sitesIn(s.Tokens)) > 0 || f.areApart || f.copies.hasSums() {
		return false
	}
	body := s.Parts[0].Body()
	return body[len(body)-1].Is("return") && !slices.ContainsFunc(g.tasks, (*task).hasRest)
}

// needs reports whether a task's calls use something.
func (f *forks) needs(t *task, isUsedBy func(source.Tokens) bool) bool {
	if t.isNested || directTarget(t) != nil {
		s := t.statements[0]
		if len(t.folds) > 0 && t.folds[0].Start() == s.Start() {
			return isUsedBy(s.Tokens[len(t.folds[0].target):])
		}
		return isUsedBy(s.Tokens)
	}
	return slices.ContainsFunc(t.calls, func(call hoisted) bool { return isUsedBy(call.code) })
}

func (f *forks) countCalls(s source.Statement) (count int) {
	if len(s.Parts) == 0 {
		return len(f.sitesIn(s.Tokens))
	}
	for _, part := range s.Parts {
		if n := f.countCalls(part); s.Is("if") {
			count = max(count, n)
		} else {
			count += n
		}
	}
	if count += len(f.sitesIn(s.Header)); isLoop(s) {
		return 2 * count
	}
	return count
}

// leaves reports whether a statement may jump past what follows it.
func leaves(s source.Statement, isInLoop bool) bool {
	if len(s.Parts) == 0 {
		return s.Index("return", "goto", "throw", "co_return") >= 0 && s.Index("{") < 0 || s.Is("return") || s.At(1).Is(":") || !isInLoop && s.Is("break", "continue")
	}
	return slices.ContainsFunc(s.Parts, func(part source.Statement) bool { return leaves(part, isInLoop || isLoop(s)) })
}

// hasRest reports whether a statement does something with its calls' results that has to come after the wait.
func (t *task) hasRest() bool { return !t.isNested && !t.isBare() && directTarget(t) == nil }

// isBare reports whether the task's statement is nothing but a call.
func (t *task) isBare() bool {
	return len(t.calls) == 1 && len(t.calls[0].code) == len(t.statements[0].Tokens)-1
}

// directTarget returns what a statement with one call assigns or declares, so that the task can do all of it, or nil.
func directTarget(t *task) source.Tokens {
	s := t.statements[0]
	sides := s.Split("=")
	if len(t.calls) != 1 || len(sides) != 2 || len(s.Parts) > 0 || len(s.Split(",")) > 1 && !isDeclaration(sides[0]) || len(sides[1].Split(",")) > 1 {
		return nil
	}
	if !isDeclaration(sides[0]) {
		return sides[0]
	}
	if sides[0].Index("&", "&&", "static", "[", "constexpr") >= 0 || sides[0].Index("auto") >= 0 && len(t.calls[0].code) != len(sides[1])-1 {
		return nil
	}
	return sides[0][len(sides[0])-1:]
}

// isDeclaration reports whether the left side of an `=` has a type.
func isDeclaration(left source.Tokens) bool {
	last := len(left) - 1
	return last > 0 && left[0].Kind == source.Word && left[last].Kind == source.Word && !left[last-1].Is(".", "->", "::")
}

// resultsOf returns what a task gives a value.
func (f *forks) resultsOf(t *task) (results []source.Tokens) {
	if target := directTarget(t); target != nil {
		results = append(results, target)
	}
	for _, fold := range t.folds {
		results = append(results, fold.target)
	}
	for _, name := range f.code.EffectsOf(t.span()).Changed {
		// An array may be shared out, which the check decides.
		if local := f.local(name, t.span().End); local != nil && len(local.Type.Extents) == 0 && local.Type.IsPlain || t.hasRest() {
			results = append(results, source.Lex(name))
		}
	}
	return results
}

// local returns the last variable of a name that is declared before an offset, or nil.
func (f *forks) local(name string, before int) *verdict.Local {
	for i, local := range slices.Backward(f.code.Locals) {
		if local.Name == name && local.Declared < before {
			return &f.code.Locals[i]
		}
	}
	return nil
}

// mayPassRests reports whether a statement can run before the rests of the group's earlier ones.
func (f *forks) mayPassRests(g *group, s source.Statement) bool {
	next := f.code.EffectsOf(rangeOf(s.Tokens))
	if len(s.Parts) == 0 && len(f.sitesIn(s.Tokens)) > 0 {
		next.Changed = nil // Its own rest keeps its place.
	}
	return f.areApart || !slices.ContainsFunc(g.tasks, func(t *task) bool {
		var calls []verdict.Range
		for _, call := range t.calls {
			calls = append(calls, rangeOf(call.code))
		}
		rest := f.code.EffectsOf(t.span(), calls...)
		isFold := foldOf(t.statements[0]) != nil && !rest.MixesNumbers
		return t.hasRest() && (slices.ContainsFunc(next.Changed, t.statements[0].Mentions) ||
			rest.WritesMemory && !isFold || rest.ReadsMemory && next.WritesMemory && !isFold)
	})
}

// repeatsTarget reports whether a call has the first argument of an earlier one, and writes through it, as two products added to one quadrant do.
func (f *forks) repeatsTarget(g *group, tasks []*task) bool {
	first := func(t *task) string {
		if !t.isBare() || f.isPure || f.areApart {
			return ""
		}
		code := t.calls[0].code
		return code[code.Opener(len(code)-1)+1 : len(code)-1].Split(",")[0].Bare()
	}
	isDifferent := func(t *task) bool { return first(t) != first(g.tasks[0]) }
	return len(tasks) == 1 && first(tasks[0]) != "" && slices.ContainsFunc(g.tasks, isDifferent) &&
		slices.ContainsFunc(g.tasks, func(t *task) bool { return first(t) == first(tasks[0]) })
}

// tasksOf returns those of one of a group's statements.
func (f *forks) tasksOf(s source.Statement) ([]*task, bool) {
	if len(s.Parts) > 0 {
		if leaves(s, false) {
			return nil, f.refuse("a `return` or another jump can leave the code that makes the calls, as when a search stops at its first result")
		}
		return f.nestedTasks([]source.Statement{s}, false)
	}
	t := &task{statements: []source.Statement{s}}
	code := s.Tokens
	if s.Is("return") {
		_, code = f.splitChoices(code[1 : len(code)-1])
	}
	if t.calls = f.callsIn(code); t.calls == nil {
		// A task can also decide whether to make its call.
		if t.calls = f.callsIn(f.ownCall(s)); len(f.sitesIn(s.Tokens)) > 1 || t.calls == nil || directTarget(t) == nil {
			return nil, f.refuse("a call is made only if another's result asks for it")
		}
	}
	return []*task{t}, true
}

func (f *forks) ownCall(s source.Statement) source.Tokens {
	start, end := callAround(s.Tokens, f.sitesIn(s.Tokens)[0].At)
	return s.Tokens[start:end]
}

// choice is a condition under which a function returns without calling itself.
type choice struct {
	test, value source.Tokens
	isNegated   bool
}

// splitChoices takes the arms without a call off an expression such as `n < 2 ? n : f(n - 1) + f(n - 2)`.
func (f *forks) splitChoices(code source.Tokens) (choices []choice, rest source.Tokens) {
	for {
		test := code.Split("?")[0]
		if len(test) == len(code) || len(f.sitesIn(test)) > 0 {
			return choices, code
		}
		arms := code[len(test)+1:]
		first := arms.Split(":")[0]
		if len(first) == len(arms) || len(first.Split("?")) > 1 {
			return choices, code
		}
		switch second := arms[len(first)+1:]; {
		case len(f.sitesIn(first)) == 0:
			choices, code = append(choices, choice{test, first, false}), second
		case len(f.sitesIn(second)) == 0:
			choices, code = append(choices, choice{test, second, true}), first
		default:
			return choices, code
		}
	}
}

// callsIn returns the calls that some code always makes, or nil if it has another.
func (f *forks) callsIn(code source.Tokens) (calls []hoisted) {
	for _, site := range f.sitesIn(code) {
		start, end := callAround(code, site.At)
		// The call's own test, as in `(left ? left->size() : 0)`, goes with it.
		if open := code.Enclosing(start); end > 0 && open >= 0 && code.At(start-1).Is("?") && code.Has(end, ":", "0", ")") && code.At(open-1).Kind != source.Word {
			start, end = open, end+3
		}
		if end == 0 || len(f.sitesIn(code[start:end])) > 1 || isConditional(code, start) {
			return nil
		}
		calls = append(calls, hoisted{code[start:end], site.Type})
	}
	return calls
}

// isConditional reports whether an operator before an index may skip what stands there.
func isConditional(code source.Tokens, index int) bool {
	for i := index - 1; i >= 0; i-- {
		if code[i].Is(")", "]", "}") {
			i = code.Opener(i)
		} else if code[i].Is("?", "&&", "||", "and", "or", "sizeof", "decltype") || code[i].Is("{") && code.At(i-1).Is(")", "]") {
			return true
		}
	}
	return false
}

// nestedTasks makes a task of each call in a block, with the statements after it that only use its result.
func (f *forks) nestedTasks(block []source.Statement, isInLoop bool) (tasks []*task, ok bool) {
	for i := 0; i < len(block); i++ {
		s := block[i]
		switch {
		case len(f.sitesIn(s.Tokens)) == 0:
			continue
		case len(s.Parts) > 0 && len(f.sitesIn(s.Header)) == 0 && s.Is("if", "for", "while", "do", "{"):
			for _, part := range partsOf(s) {
				inner, ok := f.nestedTasks(part, isInLoop || isLoop(s))
				if !ok {
					return nil, false
				}
				tasks = append(tasks, inner...)
			}
			continue
		}
		t := &task{isNested: true, isInLoop: isInLoop, statements: block[i : i+1]}
		if t.calls = f.callsIn(f.ownCall(s)); len(t.calls) != 1 || len(f.sitesIn(s.Tokens)) > 1 {
			return nil, f.refuse("a call is the argument of another, or is written by a macro")
		}
		if t.folds = f.foldsOf(s); t.folds == nil && !t.isBare() && directTarget(t) == nil || t.folds != nil && f.callsIn(s.Tokens) == nil {
			return nil, f.refuse("the calls' results are used in their order, and not only added up or compared")
		}
		for ; i+1 < len(block) && f.joins(t, block[i+1]); i++ {
			t.statements = block[i+1-len(t.statements) : i+2]
		}
		tasks = append(tasks, t)
	}
	return tasks, true
}

func partsOf(s source.Statement) (blocks [][]source.Statement) {
	if s.Is("{") {
		return [][]source.Statement{s.Parts}
	}
	for _, part := range s.Parts {
		blocks = append(blocks, part.Body())
	}
	return blocks
}

// joins reports whether the statement after a task belongs in it, and notes its folds.
func (f *forks) joins(t *task, s source.Statement) bool {
	isShared := func(token source.Token) bool {
		return token.Kind == source.Word && t.statements[0].Mentions(token.Text) && f.local(token.Text, s.Start()) != nil
	}
	if len(f.sitesIn(s.Tokens)) > 0 || slices.ContainsFunc(f.moves, s.Holds) {
		return false
	}
	if len(s.Parts) == 0 && s.Is("free", "delete") || s.Has(0, "std", "::", "free") {
		return slices.ContainsFunc(s.Tokens, isShared)
	}
	folds := f.foldsOf(s)
	if folds == nil || !slices.ContainsFunc(s.Tokens[len(folds[0].target):], isShared) {
		return false
	}
	t.folds = append(t.folds, folds...)
	return true
}

// keepsTargets reports whether nothing in a group uses what its tasks fold their results into, but folds of the same kind.
func (f *forks) keepsTargets(g *group) bool {
	var all []fold
	for _, t := range g.tasks {
		all = append(all, t.folds...)
	}
	for _, t := range g.tasks {
		if t.hasRest() && slices.ContainsFunc(all, func(other fold) bool { return contains(t.statements[0].Tokens, other.target) }) {
			return f.refuse("the calls' results are used in their order, and not only added up or compared")
		}
	}
	code := f.file.Between(spanOf(g.statements).Start, spanOf(g.statements).End)
	for _, own := range all {
		for i := range code {
			isFolded := slices.ContainsFunc(all, func(other fold) bool {
				return other.Holds(code[i].Start) && other.kind == own.kind && other.target.Bare() == own.target.Bare()
			})
			if startsWith(code, i, own.target) && !isFolded {
				return f.refuse("`" + own.target.String() + "` is read while the calls add their results to it, as a bound that prunes is")
			}
		}
	}
	return true
}

// contains reports whether some code spells an expression.
func contains(code, expression source.Tokens) bool {
	for i := range code {
		if startsWith(code, i, expression) {
			return true
		}
	}
	return false
}

func startsWith(code source.Tokens, index int, expression source.Tokens) bool {
	return !code.At(index-1).Is(".", "->") && index+len(expression) <= len(code) &&
		slices.EqualFunc(code[index:index+len(expression)], expression, func(a, b source.Token) bool { return a.Text == b.Text })
}
