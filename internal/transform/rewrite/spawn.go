package rewrite

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

func rangesOf(code []source.Tokens) (ranges []verdict.Range) {
	for _, tokens := range code {
		ranges = append(ranges, rangeOf(tokens))
	}
	return ranges
}

// joined returns some statements in a row as one.
func (e *editor) joined(statements []source.Statement) source.Statement {
	return source.Statement{Tokens: e.file.Between(spanOf(statements).Start, spanOf(statements).End)}
}

// writeGroup returns the lines that take a group's place. With opens, it starts the threads itself.
func (f *forks) writeGroup(g *group, opens bool) *writer {
	w := f.writerAt(g.statements[0].Start())
	sums := f.copies.declareSums(w)
	var rests []func()
	bodies := map[int]func(){}
	for _, t := range g.tasks {
		if t.isNested {
			f.writeNested(g, t, sums)
			continue
		}
		s := t.statements[0]
		lines, rest := f.splitStatement(w, t)
		if rest != nil {
			rests = append(rests, rest)
		}
		bodies[s.Start()] = func() {
			for i, line := range lines {
				if t == g.tasks[len(g.tasks)-1] && i == len(lines)-1 {
					w.verbatim(line(), s.Start())
				} else {
					f.writeTask(w, g, t, sums, opens, func(w *writer) { w.verbatim(line(), s.Start()) })
				}
			}
		}
	}
	if opens {
		w.line("#pragma omp parallel")
		w.line("#pragma omp single")
		w.open("")
	}
	for i, s := range g.statements {
		if write := bodies[s.Start()]; write == nil && i == 0 {
			w.copy(s.Start(), s.Start(), withComment(f.file, s.End()))
		} else if write == nil && leaves(s, false) {
			w.lead(s)
			w.open("%s", f.text(s.Start(), s.At(len(s.Header)+2).End()))
			w.line("#pragma omp taskwait")
			for _, inner := range s.Parts[0].Body() {
				w.statement(inner)
			}
			w.close()
		} else if write == nil {
			w.statement(s)
		} else {
			if i > 0 {
				w.lead(s)
			}
			write()
		}
	}
	if opens {
		w.close()
	} else {
		w.line("#pragma omp taskwait")
	}
	f.copies.addSums(w, sums)
	run(rests)
	return w
}

// splitStatement declares what one of a group's statements needs beforehand. It returns the lines that make its calls, and what follows the wait.
func (f *forks) splitStatement(w *writer, t *task) (lines []func() string, rest func()) {
	s := t.statements[0]
	whole := func(from int) func() string {
		return func() string { return f.text(from, withComment(f.file, s.End())) }
	}
	if target := directTarget(t); t.isBare() {
		return append(lines, whole(s.Start())), nil
	} else if target != nil {
		if left := s.Split("=")[0]; isDeclaration(left) {
			w.line("%s;", declare(f.declaredType(left, t.calls[0]), target.Bare()))
		}
		return append(lines, whole(target[0].Start)), nil
	}
	value := s.Tokens
	if s.Is("return") {
		var choices []choice
		choices, value = f.splitChoices(s.Tokens[1 : len(s.Tokens)-1])
		f.require(len(choices) == 0 || len(w.lines) == 0)
		for _, c := range choices {
			test := f.textOf(c.test)
			if c.test.Closer(0) == len(c.test)-1 {
				test = f.textOf(c.test[1 : len(c.test)-1])
			}
			if c.isNegated {
				test = "!(" + test + ")"
			}
			w.under("if ("+test+")", "return "+f.textOf(c.value)+";")
		}
	}
	var names []string
	for _, call := range t.calls {
		name := f.newName([]string{"first", "second", "third", "fourth", "part"}[min(f.results, 4)])
		f.results++
		f.require(call.Spelling != "" && call.Kind != ir.Reference)
		w.line("%s;", declare(call.Spelling, name))
		names, lines = append(names, name), append(lines, func() string { return name + " = " + f.textOf(call.code) + ";" })
	}
	return lines, func() {
		for i, call := range t.calls {
			f.substitute(call, names[i])
		}
		if s.Is("return") {
			w.verbatim("return "+f.textOf(value)+f.text(s.End()-1, withComment(f.file, s.End())), s.Start())
		} else {
			w.copy(s.Start(), s.Start(), withComment(f.file, s.End()))
		}
	}
}

// declaredType spells the type in the left side of a declaration, without its own const.
func (f *forks) declaredType(left source.Tokens, call hoisted) string {
	if left.Index("auto") >= 0 {
		f.require(call.Spelling != "" && call.Kind != ir.Reference)
		return call.Spelling
	}
	spelled := spelledType(left, len(left)-1)
	f.require(spelled != "")
	return spelled
}

// writeNested puts a task in the place of some statements within a loop or an `if`.
func (f *forks) writeNested(g *group, t *task, sums []string) {
	w, first := f.writerAt(t.statements[0].Start()), t.statements[0]
	f.writeTask(w, g, t, sums, false, func(w *writer) {
		for i, s := range t.statements {
			isFold := slices.ContainsFunc(t.folds, func(own fold) bool { return s.Holds(own.Start()) })
			if isFold && i == 0 {
				call, part := t.calls[0], f.newName("part")
				f.require(call.Spelling != "" && call.Kind != ir.Reference)
				w.verbatim(declare(call.Spelling, part)+" = "+f.textOf(call.code)+";", first.Start())
				f.substitute(call, part)
			}
			if i > 0 {
				w.lead(s)
			}
			if isFold && f.isAtomic {
				w.line("#pragma omp atomic")
			} else if isFold {
				w.line("#pragma omp critical")
			}
			w.copy(s.Start(), s.Start(), withComment(f.file, s.End()))
		}
	})
	for _, own := range t.folds {
		f.rounds = f.rounds || own.kind != "max" && own.kind != "min" && f.code.EffectsOf(rangeOf(own.Tokens), rangeOf(t.calls[0].code)).Rounds
		if strings.Contains(own.kind, "%") {
			f.assumes = append(f.assumes, "no negative number is added to `"+own.target.String()+"`")
		}
	}
	f.overwrite(w.editFor(f.joined(t.statements), false))
}

// writeTask writes one with its clauses and its copies.
func (f *forks) writeTask(w *writer, g *group, t *task, sums []string, isInRegion bool, body func(*writer)) {
	own, private, references := f.variablesOf(g, t)
	var enter []string
	for _, name := range references {
		pointer := f.newName(name, "address")
		w.line("auto *%s = &%s;", pointer, name)
		own, enter = append(own, pointer), append(enter, "auto &"+name+" = *"+pointer+";")
	}
	edits := slices.Clone(f.inner)
	copied, before, after := f.copies.make(w, t, sums)
	directive := "#pragma omp task"
	if !isInRegion {
		directive += " default(shared)"
	}
	if own = append(own, copied...); len(own) > 0 {
		directive += " firstprivate(" + strings.Join(own, ", ") + ")"
	}
	if len(private) > 0 {
		directive += " private(" + strings.Join(private, ", ") + ")"
	}
	w.line("%s", directive)
	enter = append(enter, before...)
	if len(enter)+len(after)+len(t.folds) == 0 && len(t.statements) == 1 && (!t.isNested || !isDeclaration(t.statements[0].Split("=")[0])) {
		body(w)
	} else {
		w.open("")
		w.all(enter)
		body(w)
		w.all(after)
		w.close()
	}
	if !t.isNested { // The statement's next call gets other copies, or none.
		f.inner = edits
	}
}

// variablesOf sorts the locals that a task names and cannot share with the code that goes on meanwhile.
func (f *forks) variablesOf(g *group, t *task) (own, private, references []string) {
	var tasks []verdict.Range
	for _, other := range g.tasks {
		tasks = append(tasks, other.span())
	}
	whole, code := spanOf(g.statements), f.joined(t.statements)
	meanwhile := whole
	if !t.isInLoop {
		meanwhile.Start = t.span().End
	}
	changed, written := f.code.EffectsOf(meanwhile, tasks...).Changed, f.code.EffectsOf(t.span()).Changed
	var seen []string
	for i, token := range code.Tokens {
		local := f.local(token.Text, t.span().Start)
		if local == nil || code.At(i-1).Is(".", "->") || slices.Contains(seen, local.Name) || f.local(token.Text, token.End()) != local {
			continue
		}
		seen = append(seen, local.Name)
		isInner := slices.ContainsFunc(g.statements, func(s source.Statement) bool { return len(s.Parts) > 0 && s.Holds(local.Declared) })
		isOwn, isWritten := isInner || slices.Contains(changed, local.Name), slices.Contains(written, local.Name)
		isFolded := slices.ContainsFunc(t.folds, func(own fold) bool { return own.target.Bare() == local.Name }) || f.foldsMembersOf(g, local.Name)
		scope := whole.End
		if !isInner {
			scope = f.scopeEnd(local.Declared)
		}
		switch isScalar := len(local.Type.Extents) == 0 && local.Type.IsPlain; {
		case isFolded:
			f.requireThat(!isInner, "`"+local.Name+"` gathers results within one iteration of the loop")
		case isOwn && local.Type.Kind == ir.Reference:
			references = append(references, local.Name)
		case isWritten && (isOwn || t.isInLoop && isScalar):
			f.requireThat(!f.file.Between(t.span().End, scope).Mentions(local.Name) && (isInner || !t.isInLoop || f.isSetAnew(g, t, local.Name)),
				"`"+local.Name+"` passes from one call to the code after it")
			if isOwn {
				own = append(own, local.Name)
			} else {
				private = append(private, local.Name)
			}
		case isOwn:
			own = append(own, local.Name)
		}
		f.requireThat(!isOwn || !f.code.Borrows(*local, f.innerSpan(g, t)), "`"+local.Name+"` points to a variable that is gone before the call would run")
	}
	return own, private, references
}

// foldsMembersOf reports whether a group uses a struct only to fold results into its members.
func (f *forks) foldsMembersOf(g *group, name string) bool {
	code, variable := f.joined(g.statements).Tokens, source.Lex(name)
	for i := range code {
		if startsWith(code, i, variable) && !slices.ContainsFunc(g.tasks, func(t *task) bool {
			return slices.ContainsFunc(t.folds, func(own fold) bool {
				return own.target.Has(0, name, ".") && len(own.target) == 3 && startsWith(code, i, own.target)
			})
		}) {
			return false
		}
	}
	return true
}

// innerSpan is the statement of a group that holds a nested task. What it declares ends before the wait.
func (f *forks) innerSpan(g *group, t *task) verdict.Range {
	for _, s := range g.statements {
		if t.isNested && s.Holds(t.span().Start) {
			return verdict.Range{Start: s.Parts[0].Start(), End: s.End()}
		}
	}
	return verdict.Range{}
}

// isSetAnew reports whether a variable from outside the loop carries nothing into a task: it is only the task's result, or its one `&` argument.
func (f *forks) isSetAnew(g *group, t *task, name string) bool {
	s := t.statements[0]
	isResult := directTarget(t).Bare() == name && !s.Tokens[1:].Mentions(name)
	local := f.local(name, s.Start())
	before := f.file.Between(local.Declared, s.Start())
	isUnset := !before.At(1).Is("=", "(", "{") && !before[min(1, len(before)):].Mentions(name)
	return !f.file.Between(spanOf(g.statements).Start, s.Start()).Mentions(name) && (isResult || isUnset)
}

// scopeEnd returns the end of the block that declares something, or for a parameter that of the body.
func (f *forks) scopeEnd(declared int) int {
	code := f.file.Tokens
	open := code.Enclosing(indexAt(f.file, declared))
	if code.At(open).Is("(") {
		open = code.Closer(open) + max(code[code.Closer(open):].Index("{"), 0)
	}
	return code.At(code.Closer(open)).End()
}

func (f *forks) requireThat(holds bool, otherwise string) {
	if !f.require(holds) {
		f.refusal = otherwise
	}
}

// isProved reports whether the code between a group's tasks writes only variables, of which they have their own.
func (f *forks) isProved(g *group) bool {
	var calls []verdict.Range
	for _, t := range g.tasks {
		if len(f.code.EffectsOf(rangeOf(t.calls[0].code)).Changed) > 0 {
			return false
		}
		if t.hasRest() {
			calls = append(calls, t.span())
		}
		calls = append(calls, rangeOf(t.calls[0].code))
	}
	rest := f.code.EffectsOf(spanOf(g.statements), calls...)
	pointsToChanged := slices.ContainsFunc(f.code.Locals, func(local verdict.Local) bool {
		return slices.ContainsFunc(rest.Changed, func(name string) bool {
			other := f.local(name, spanOf(g.statements).End)
			return other != nil && f.code.Borrows(local, verdict.Range{Start: other.Declared, End: other.Declared + 1}) &&
				slices.ContainsFunc(g.tasks, func(t *task) bool { return f.joined(t.statements).Mentions(local.Name) })
		})
	})
	return !rest.WritesMemory && !pointsToChanged
}
