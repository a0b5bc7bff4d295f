package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
)

// algorithm writes a call such as std::transform as a loop over an index.
type algorithm struct {
	*editor
	*verdict.Functor
	w         *writer
	call      hoisted
	arguments []source.Tokens
	// index and count name the loop's counter and its bound.
	index, count string
	length       uint64
	rules        verdict.Pragma
	directive    string
}

var indexedClasses = []string{"std::vector", "std::array", "std::deque", "std::basic_string"}

func (r *Rewriter) proposeLoop(index int, found *verdict.Functor) ([]Proposal, string) {
	loop, s := r.engine.Loops[index], found.Statement
	start, end := callAround(s.Tokens, found.At)
	if r.file(loop.File) == nil || end == 0 || isConditional(s.Tokens, start) {
		return nil, "the call is written by a macro, or is only a part of a condition"
	}
	function := [2]string{loop.File, loop.Function}
	e := newEditor(r.file, loop.File, true, r.taken[function])
	code := s.Tokens[start:end]
	a := &algorithm{editor: e, Functor: found, length: loop.Evidence.Iterations / max(loop.Evidence.Entries, 1), w: e.writerAt(s.Start()), call: hoisted{code, verdict.Type{IsPlain: true}},
		arguments: code[code.Opener(len(code)-1)+1 : len(code)-1].Split(",")}
	e.scope = s.Tokens
	a.index, e.scope = e.newName("i"), nil
	if len(a.arguments) < 3 || !a.write() || e.failed {
		return nil, "lathe writes the loop for a function that is called once for each element, with results that are stored, counted or added up"
	}
	edit := a.w.editFor(s, false)
	e.edit(e.name, edit.Start, edit.End, edit.Text)
	r.taken[function] = append(r.taken[function], slices.DeleteFunc(e.invented, func(name string) bool { return name == a.index })...)
	evidence := loop.Evidence
	if evidence.Basis, evidence.Assumes = verdict.Proved, found.Assumes; len(found.Assumes) > 0 {
		evidence.Basis = verdict.Observed
	}
	says := fmt.Sprintf("`std::%s` is written out as a loop that OpenMP can count. Its function has no state, so the elements can be taken in any order.", found.Algorithm)
	return []Proposal{{Loop: index, Subject: rangeOf(s.Tokens), Variant: CountedLoop, Steps: []patch.Step{{Name: CountedLoop, Says: says}},
		Edits: e.finish(s.Start()), Directive: a.directive, Pragma: a.rules, Evidence: evidence}}, ""
}

func (a *algorithm) write() bool {
	w, last := a.w, len(a.arguments)-1
	isStatement := len(a.call.code) == len(a.Statement.Tokens)-1
	function := a.nameFunction(a.arguments[last])
	element := a.nameInput()
	switch name := a.Algorithm; {
	case name == "for_each" && last == 2 && isStatement:
		a.writeLoop("", fmt.Sprintf("%s(%s);", function, element))
	case name == "transform" && (last == 3 || last == 4) && isStatement:
		if last == 4 {
			element += ", " + a.elementOf(a.arguments[2], "second")
		}
		a.writeLoop("", fmt.Sprintf("%s = %s(%s);", a.nameOutput(a.arguments[last-1]), function, element))
	case name == "copy_if" && last == 3 && isStatement:
		kept, out := a.newName("kept"), a.newName("out")
		a.include("vector")
		w.line("std::vector<char> %s(%s);", kept, a.count)
		a.writeLoop("", fmt.Sprintf("%s[%s] = static_cast<bool>(%s(%s));", kept, a.index, function, element))
		w.line("auto %s = %s;", out, a.textOf(a.arguments[2]))
		w.open("%s", a.header())
		w.under(fmt.Sprintf("if (%s[%s])", kept, a.index), fmt.Sprintf("*%s++ = %s;", out, element))
		w.close()
	case name == "count_if" && last == 2:
		a.writeSum("std::ptrdiff_t", "0", fmt.Sprintf("%s(%s) ? 1 : 0", function, element))
	case name == "accumulate" && last == 3 && onlyAdds(a.arguments[3]):
		a.writeSum(a.Result.Spelling, a.textOf(a.arguments[2]), fmt.Sprintf("%s(0, %s)", function, element))
	case name == "transform_reduce" && last == 4 && a.arguments[3].Mentions("plus"):
		a.writeSum(a.Result.Spelling, a.textOf(a.arguments[2]), fmt.Sprintf("%s(%s)", function, element))
	default:
		return false
	}
	return true
}

// onlyAdds reports whether a lambda uses its first parameter only to add something to it, as it returns.
func onlyAdds(lambda source.Tokens) bool {
	open := lambda.Closer(0) + 1
	if !lambda.Has(0, "[") || !lambda.Has(open, "(") || lambda.Index("{") < 0 {
		return false
	}
	first := lambda[open+1 : lambda.Closer(open)].Split(",")[0]
	body, ok := lambda.Statement(lambda.Closer(open) + lambda[lambda.Closer(open):].Index("{"))
	if !ok || len(first) < 2 || len(body.Parts) == 0 || first.Index("auto") >= 0 {
		return false
	}
	sum, end := first[len(first)-1:], body.Parts[len(body.Parts)-1]
	earlier := body.Tokens[:len(body.Tokens)-len(end.Tokens)-1]
	return end.Is("return") && !earlier.Mentions(sum.Bare()) && !earlier.Mentions("return") && kindOf(sum, end.Tokens[1:len(end.Tokens)-1]) == "+"
}

func (a *algorithm) nameFunction(code source.Tokens) string {
	if len(code) == 1 {
		return code.Bare()
	}
	name := a.newName(map[string]string{"for_each": "visit", "transform": "compute", "count_if": "matches", "copy_if": "matches", "accumulate": "add", "transform_reduce": "term"}[a.Algorithm])
	a.w.verbatim("auto "+name+" = "+a.textOf(code)+";", code[0].Start)
	return name
}

// containerOf returns the local that an argument such as `values.begin()` is an end of, if it has an index, or "".
func (a *algorithm) containerOf(iterator source.Tokens, end string) string {
	name := iterator.At(0).Text
	isIndexed := slices.ContainsFunc(a.Locals, func(local verdict.Local) bool {
		return local.Name == name && slices.Contains(indexedClasses, local.Type.Class)
	})
	if text := iterator.Bare(); isIndexed && (text == name+"."+end+"()" || text == name+".c"+end+"()") {
		return name
	}
	return ""
}

// nameInput declares the count, and returns the element at the index.
func (a *algorithm) nameInput() string {
	if name := a.containerOf(a.arguments[0], "begin"); name != "" && name == a.containerOf(a.arguments[1], "end") {
		a.count = name + ".size()"
		return name + "[" + a.index + "]"
	}
	first := a.newName("first")
	a.count = a.newName("count")
	a.w.line("const auto %s = %s;", first, a.textOf(a.arguments[0]))
	a.w.line("const std::size_t %s = (%s) - %s;", a.count, a.textOf(a.arguments[1]), first)
	return first + "[" + a.index + "]"
}

func (a *algorithm) elementOf(iterator source.Tokens, name string) string {
	if container := a.containerOf(iterator, "begin"); container != "" {
		return container + "[" + a.index + "]"
	}
	name = a.newName(name)
	a.w.line("const auto %s = %s;", name, a.textOf(iterator))
	return name + "[" + a.index + "]"
}

// nameOutput makes room where the algorithm would append.
func (a *algorithm) nameOutput(iterator source.Tokens) string {
	open := iterator.Index("(")
	if !iterator.At(open - 1).Is("back_inserter") {
		return a.elementOf(iterator, "out")
	}
	container, start := a.textOf(iterator[open+1:len(iterator)-1]), a.newName("start")
	a.require(!a.arguments[0].Mentions(container) && !a.arguments[len(a.arguments)-1].Mentions(container))
	a.w.line("const std::size_t %s = %s.size();", start, container)
	a.w.line("%s.resize(%s + %s);", container, start, a.count)
	return fmt.Sprintf("%s[%s + %s]", container, start, a.index)
}

func (a *algorithm) header() string {
	return fmt.Sprintf("for%s(std::size_t %[2]s = 0; %[2]s < %[3]s; %[2]s++)", a.style.gap, a.index, a.count)
}

func (a *algorithm) writeLoop(clause, body string) {
	a.directive = strings.TrimSpace("#pragma omp parallel for" + clause + " " + dynamicSchedule(a.Grain, a.length))
	a.w.line("%s", a.directive)
	a.w.under(a.header(), body)
}

func (a *algorithm) writeSum(spelling, initial, term string) {
	total := a.newName("total")
	a.require(spelling != "" && a.Result.Kind != ir.Bool && (a.Result.Kind == ir.Floating || !a.CutsFractions))
	a.rules.Reduces, a.rules.Rounds = true, a.Result.Kind == ir.Floating
	a.w.line("%s %s = %s;", spelling, total, initial)
	a.writeLoop(" reduction(+:"+total+")", fmt.Sprintf("%s += %s;", total, term))
	a.substitute(a.call, total)
	a.w.copy(a.Statement.Start(), a.Statement.Start(), withComment(a.file, a.Statement.End()))
}
