package rewrite

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
)

// usualTasks is about how many the likeliest cut-off makes: enough to balance an uneven tree, and too few to cost.
const usualTasks = 2048

// recursion writes a copy of a recursive function that makes tasks of its calls, and calls the original below a depth.
type recursion struct {
	*forks
	*verdict.Recursive
	index      int
	counts     verdict.Evidence
	definition function
	groups     []*group
	// tasks and opener name the copy and the function that starts the threads. levels is the copy's new parameter.
	tasks, opener, levels string
	// threadSums are the globals that the calls only add to.
	threadSums []*verdict.Shared
	excludes   []int
}

// proposeTasks returns a function's alternatives, or says why there is none. Those with copies of the state are for when the others fail.
func (r *Rewriter) proposeTasks(index int, found *verdict.Recursive) (proposals []Proposal, refusal string) {
	usual := max(int(math.Ceil(math.Log(usualTasks)/math.Log(float64(found.Branches)))), 2)
	for round, copiesState := range []bool{false, true} {
		for _, levels := range []int{usual, usual / 2, 2 * usual} {
			t := r.readRecursion(index, found)
			if t == nil {
				return nil, "its definition is written by a macro, or as a lambda"
			}
			if !t.plan(copiesState) {
				refusal = cmp.Or(t.refusal, refusal)
				break
			}
			p := t.write(levels)
			if t.failed {
				refusal = cmp.Or(t.refusal, "the function is not written in a way that lathe can copy")
				break
			}
			// The deepest has all the tasks that the others have.
			p.Round, p.IsImplied = round, levels < 2*usual
			proposals = append(proposals, p)
		}
	}
	return proposals, refusal
}

func (r *Rewriter) readRecursion(index int, found *verdict.Recursive) *recursion {
	at := r.engine.Loops[index].Place
	if r.file(at.File) == nil {
		return nil
	}
	line := found.File.From(at.Line, 1, at.Line)
	if line.Index(found.Name) < 0 {
		return nil
	}
	definition, ok := readFunction(found.File, indexAt(found.File, line[line.Index(found.Name)].Start))
	if !ok || len(definition.body.Tokens) == 0 {
		return nil
	}
	f := &forks{editor: newEditor(r.file, at.File, found.CXX, nil), code: found.Code}
	result := verdict.Type{Spelling: definition.result(), IsPlain: found.ReturnsPlain}
	if strings.HasSuffix(result.Spelling, "&") {
		result.Kind = ir.Reference
	}
	for _, offset := range found.Calls {
		if at, ok := found.File.TokenFrom(offset); ok && found.File.Tokens[at].Text == found.Name {
			f.sites = append(f.sites, verdict.Call{At: offset, Type: result})
		}
	}
	// Only the function's own names can get in the way of those within its copy.
	f.scope = definition.tokens()
	return &recursion{forks: f, Recursive: found, index: index, counts: r.engine.Loops[index].Evidence, definition: definition}
}

// plan decides what the tasks copy, and finds the groups.
func (t *recursion) plan(copiesState bool) bool {
	var states []*verdict.Shared
	c := &taskCopies{editor: t.editor}
	for _, s := range t.Shared {
		if s.IsState {
			states, t.moves = append(states, s), append(t.moves, s.Moves...)
		}
		switch {
		case s.IsGlobal && !s.IsState:
			t.threadSums = append(t.threadSums, s)
		case s.IsGlobal && copiesState:
			c.globals = append(c.globals, s)
		case s.IsState && copiesState, len(s.Sums) > 0:
			c.objects = append(c.objects, s)
		}
	}
	if len(c.objects)+len(c.globals) > 0 {
		t.copies = c
	}
	t.isPure = len(states)+len(t.Parted) == 0
	if !t.suitsState(states, copiesState) {
		return false
	}
	if !copiesState {
		t.moves = nil
	}
	t.groups = t.findGroups(t.definition.body.Parts)
	t.isAtomic = !slices.ContainsFunc(t.groups, func(g *group) bool {
		return slices.ContainsFunc(g.tasks, func(task *task) bool {
			return slices.ContainsFunc(task.folds, func(f fold) bool { return !f.isAtomic })
		})
	})
	return len(t.groups) > 0 || t.refuse("no two of its calls are made together")
}

// suitsState reports whether the calls may work on their state side by side, or else each on a copy.
func (t *recursion) suitsState(states []*verdict.Shared, copies bool) bool {
	if len(states) == 0 {
		return !copies
	}
	moves := movesIn(t.definition.body.Parts, t.moves, t.Calls)
	rest := leftOver(moves, t.Calls, t.isVarying)
	isSearch := len(moves) > 0 && rest == nil && !slices.ContainsFunc(states, func(s *verdict.Shared) bool {
		return len(s.Moves) == 0 || !s.CanCopy || s.Object.Bytes > maxClauseBytes || s.IsGlobal && len(s.Sums) > 0
	})
	collides := slices.IndexFunc(states, func(s *verdict.Shared) bool { return s.Collision != "" })
	switch {
	case copies && rest != nil && len(moves) > 1 && slices.ContainsFunc(moves, func(m move) bool { return m.Start() > t.Calls[0] && m.operator != "" }):
		return t.refuse(fmt.Sprintf("each task could have a copy of `%s` if the function took back all its changes, but `%s` at line %d stays",
			states[0].Name, rest.String(), t.File.Line(rest.Start())))
	case copies:
		return isSearch
	case collides >= 0:
		return t.refuse(states[collides].Collision)
	default:
		return !isSearch || !slices.ContainsFunc(moves, func(m move) bool { return m.operator != "" })
	}
}

// isVarying reports whether a token names a local that a loop around a call changes.
func (t *recursion) isVarying(token source.Token) bool {
	var inLoops func(block []source.Statement) bool
	inLoops = func(block []source.Statement) bool {
		return slices.ContainsFunc(block, func(s source.Statement) bool {
			return isLoop(s) && slices.ContainsFunc(t.Calls, s.Holds) && slices.Contains(t.EffectsOf(rangeOf(s.Tokens)).Changed, token.Text) || inLoops(s.Parts)
		})
	}
	return inLoops(t.definition.body.Parts)
}

func (t *recursion) write(levels int) Proposal {
	d, code := t.definition, t.File.Tokens
	t.tasks, t.opener = t.newGlobalName(t.Name, "tasks"), t.newGlobalName(t.Name, "parallel")
	if t.levels = t.newName("levels"); t.copies != nil {
		t.copies.record = t.newGlobalName(t.Name, "state")
		t.copies.save, t.copies.load = t.newGlobalName("save", t.Name, "state"), t.newGlobalName("load", t.Name, "state")
		for _, s := range t.copies.globals {
			t.giveEachThread(s)
		}
	}
	for _, site := range t.sites {
		at := indexAt(t.File, site.At)
		open := at + code[at:].Index("(")
		t.replace(site.At, code[at].End(), t.tasks)
		t.replace(code[open].Start, code[open].End(), "("+t.levels+" - 1"+separatorBefore(code.At(open+1)))
	}
	evidence := t.evidence()
	for _, g := range t.groups {
		t.overwrite(t.writeGroup(g, false).editFor(t.joined(g.statements), false))
	}
	isDeclared := t.redirectCallers()
	w := t.writerAt(code[d.start].Start)
	t.copies.writeHelpers(w, t.Name)
	w.comment(fmt.Sprintf("%s with a task for each call, down to some levels.", t.Name))
	t.writeCopy(w)
	w.lines = append(w.lines, "")
	t.writeOpener(w, levels, isDeclared)
	end := withComment(t.File, d.body.End())
	t.edit(t.name, end, end, "\n\n"+strings.Join(w.lines, "\n"))

	evidence.Assumes = append(evidence.Assumes, t.assumes...)
	if evidence.Basis = verdict.Proved; len(evidence.Assumes) > 0 {
		evidence.Basis = verdict.Observed
	}
	says := fmt.Sprintf("`%s` is a copy of `%s` that makes a task of each call for the first %d levels, and calls the original below them. %s", t.tasks, t.Name, levels, t.whySafe())
	return Proposal{Loop: t.index, Subject: rangeOf(d.tokens()), Variant: fmt.Sprint(Tasks, " ", levels), Steps: []patch.Step{{Name: Tasks, Says: says}},
		Edits: t.finish(code[d.start].Start), Directive: "#pragma omp task", Evidence: evidence, Excludes: t.excludes,
		Pragma: verdict.Pragma{Rounds: t.rounds, Reduces: len(t.threadSums) > 0}}
}

func separatorBefore(next source.Token) string {
	if next.Is(")") {
		return ""
	}
	return ", "
}

func (t *recursion) copiedNames() (names []string) {
	for _, s := range t.Shared {
		if s.IsState && t.moves != nil {
			names = append(names, objectName(s))
		}
	}
	return names
}

func objectName(s *verdict.Shared) string {
	if s.Name == "this" || s.Kind == verdict.Pointee && s.Bytes == "" && s.CanCopy {
		return "*" + s.Name
	}
	return s.Name
}

func (t *recursion) whySafe() string {
	switch {
	case len(t.copiedNames()) > 0:
		return fmt.Sprintf("Each task has its own copy of %s, on which the search makes and undoes its moves.", quoted(t.copiedNames()...))
	case t.isPure:
		return "The calls share nothing that they write, apart from counts and best values."
	default:
		return "In the checked run no call touched what another one beside it wrote."
	}
}

func (t *recursion) evidence() verdict.Evidence {
	e := t.counts
	e.Assumes = slices.Clone(t.Assumes)
	parted := slices.Clone(t.Parted)
	for _, s := range t.Shared {
		t.rounds = t.rounds || slices.ContainsFunc(s.Sums, func(sum verdict.Tally) bool { return sum.Type.Kind == ir.Floating && sum.Operator == "+" })
		if s.IsState && t.moves == nil {
			parted = append(parted, "`"+s.Name+"`")
		} else if s.IsState && s.HasBareSize {
			e.Assumes = append(e.Assumes, fmt.Sprintf("the array that is passed as `%s` keeps its size, which its copies spell as `%s`", s.Name, s.Bytes))
		}
	}
	if names := t.copiedNames(); len(names) > 0 {
		e.Assumes = append(e.Assumes, fmt.Sprintf("what a call of `%s` leaves changed in %s is not read afterwards", t.Name, quoted(names...)))
	}
	if len(parted) > 0 {
		e.Assumes = append(e.Assumes, fmt.Sprintf("of the calls that one call of `%s` makes, none uses a part of %s that another one writes", t.Name, strings.Join(parted, " or ")))
	} else if len(t.copiedNames()) == 0 && slices.ContainsFunc(t.groups, func(g *group) bool { return !t.isProved(g) }) {
		e.Assumes = append(e.Assumes, fmt.Sprintf("`%s` changes nothing between its calls that an earlier one still uses", t.Name))
	}
	return e
}

func (t *recursion) giveEachThread(s *verdict.Shared) {
	t.makeThreadLocal(s.Datum, t.definition.tokens())
	t.excludes = append(t.excludes, t.LoopsUsing(s.Datum)...)
}

// head spells the start of a definition or a declaration under another name, with some parameter first.
func head(f function, name, parameter string, isStatic bool) string {
	code := f.file.Tokens
	end := code[f.end].Start
	if len(f.body.Tokens) > 0 {
		end = code[f.end-len(f.body.Tokens)].End()
	}
	edits := []Edit{{rangeOf(code[f.name : f.name+1]), name}}
	if list := f.parameters(); parameter != "" && len(list) == 0 {
		edits = append(edits, Edit{verdict.Range{Start: code[f.name+1].End(), End: code[f.closer].Start}, parameter})
	} else if parameter != "" {
		edits = append(edits, Edit{verdict.Range{Start: list[0].Start, End: list[0].Start}, parameter + ", "})
	}
	words := code[f.specifiers:f.name]
	if at := words.Index("constexpr"); at >= 0 {
		edits = append(edits, Edit{rangeOf(words[at : at+1]), "inline"})
	}
	if isStatic && words.Index("static", "inline", "constexpr", "extern") < 0 && f.specifiers == f.start {
		edits = append(edits, Edit{verdict.Range{Start: words[0].Start, End: words[0].Start}, "static "})
	}
	return lineEnds.Replace(Apply(f.file.Text[:end], edits)[code[f.start].Start:])
}

// isFree reports whether the new functions can be static.
func (t *recursion) isFree() bool {
	return !t.IsMethod && !t.definition.isQualified() && t.File.Tokens.Enclosing(t.definition.start) < 0
}

// arguments passes the function's parameters on.
func (t *recursion) arguments() (names []string) {
	list := t.definition.parameters()
	for _, local := range t.Locals {
		if !list.Holds(local.Declared) {
			continue
		}
		if local.Type.Kind == ir.Record && !local.Type.IsPlain || t.File.Tokens.At(indexAt(t.File, local.Declared)-1).Is("&&") {
			t.include("utility")
			names = append(names, "std::move("+local.Name+")")
		} else {
			names = append(names, local.Name)
		}
	}
	return names
}

// openBody starts a new function's body as the original's starts.
func (t *recursion) openBody(w *writer, head string) {
	w.verbatim(head+t.text(t.File.Tokens[t.definition.end-len(t.definition.body.Tokens)].End(), t.definition.body.Start()+1), t.File.Tokens[t.definition.start].Start)
	w.indent += t.style.step
}

func (t *recursion) writeCopy(w *writer) {
	body := t.definition.body
	t.requireThat(!t.hasOwnStatic(), "a copy of the function would have other static variables")
	t.openBody(w, head(t.definition, t.tasks, "int "+t.levels, t.isFree()))
	call := fmt.Sprintf("%s(%s);", t.Name, strings.Join(t.arguments(), ", "))
	if t.definition.result() == "void" && !t.cxx {
		w.open("if (%s == 0)", t.levels)
		w.all([]string{call, "return;"})
		w.close()
	} else {
		w.under("if ("+t.levels+" == 0)", "return "+call)
	}
	first := body.Parts[0]
	w.copy(leadOf(t.File, first.Start()), first.Start(), withComment(t.File, body.Parts[len(body.Parts)-1].End()))
	w.close()
}

func (t *recursion) hasOwnStatic() bool {
	body := t.definition.body
	for i, token := range body.Tokens {
		if token.Is("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__") || token.Is("static") && !body.At(i+1).Is("const", "constexpr") {
			return true
		}
	}
	return false
}

func (t *recursion) writeOpener(w *writer, levels int, isDeclared bool) {
	t.openBody(w, head(t.definition, t.opener, "", t.isFree() && !isDeclared))
	call, result := fmt.Sprintf("%s(%s);", t.tasks, strings.Join(slices.Insert(t.arguments(), 0, strconv.Itoa(levels)), ", ")), ""
	if spelling := t.definition.result(); spelling != "void" && t.require(spelling != "" && !strings.HasSuffix(spelling, "&")) {
		result = t.newName("result")
		w.line("%s;", declare(spelling, result))
		call = result + " = " + call
	}
	var totals, enter, leave, after []string
	for _, s := range t.threadSums {
		t.giveEachThread(s)
		for _, sum := range s.Sums {
			total, before, part := t.newName(sumName(s, sum), "in", "threads"), t.newName(sumName(s, sum), "before"), partOf(s, sum, s.Name)
			w.line("%s = %s;", declare(sum.Type.Spelling, total), startOf(sum, part))
			totals, after = append(totals, "reduction("+sum.Operator+":"+total+")"), append(after, joining(sum, part, total))
			// Each thread's copy of the total starts from the operator's identity.
			enter = append(enter, declare(sum.Type.Spelling, before)+" = "+part+";", part+" = "+total+";")
			leave = append(leave, total+" = "+part+";", part+" = "+before+";")
		}
	}
	// The first call must start from the globals that the program has set.
	one := []string{"#pragma omp single", call}
	if t.copies != nil && len(t.copies.globals) > 0 {
		one = []string{"#pragma omp master", call, "#pragma omp barrier"}
	}
	if len(totals) == 0 {
		w.line("#pragma omp parallel")
		w.all(one[:2])
	} else {
		w.line("#pragma omp parallel %s%s", strings.Join(totals, " "), t.copyIn())
		w.open("")
		w.all(slices.Concat(enter, one, leave))
		w.close()
	}
	if w.all(after); result != "" {
		w.line("return %s;", result)
	}
	w.close()
}

// copyIn gives each thread the other members of a struct that holds a sum.
func (t *recursion) copyIn() string {
	var names []string
	for _, s := range t.threadSums {
		if s.Type.Kind == ir.Record && t.require(s.Type.IsPlain) {
			names = append(names, s.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " copyin(" + strings.Join(names, ", ") + ")"
}

// redirectCallers makes the hot calls start the threads. It reports whether that took a declaration.
func (t *recursion) redirectCallers() (isDeclared bool) {
	isInClass := t.IsMethod && !t.definition.isQualified()
	isDeclared = t.definition.isQualified()
	for _, caller := range t.Callers {
		file := t.files(caller.File)
		if !t.require(file != nil) {
			return false
		}
		at, _ := file.TokenAt(caller.Line, caller.Column)
		for file.Tokens.Has(at+1, "::") {
			at += 2
		}
		name := file.Tokens.At(at)
		t.requireThat(name.Text == t.Name, "the call that starts the recursion is written by a macro")
		t.edit(caller.File, name.Start, name.End(), t.opener)
		isEarlier := caller.File == t.name && name.Start < t.definition.body.Start()
		isDeclared = isDeclared || !isInClass && (isEarlier || caller.File != t.name && !slices.Contains(t.CallersRead, t.name))
	}
	if !isDeclared {
		return false
	}
	found := 0
	for _, name := range t.Headers {
		if file := t.files(name); file != nil {
			for _, f := range declarationsOf(t.definition, file) {
				indent, end := "\n"+file.Indent(file.Line(file.Tokens[f.start].Start)), withComment(file, file.Tokens[f.end].End())
				text := indent + head(f, t.opener, "", false) + ";"
				if t.definition.isQualified() {
					text = indent + head(f, t.tasks, "int "+t.levels, false) + ";" + text
				}
				t.edit(name, end, end, text)
				found++
			}
		}
	}
	t.requireThat(found > 0, "lathe cannot find the declaration beside which its copy would be declared")
	return true
}

// proposeSequence makes tasks of some costly calls in a row.
func (r *Rewriter) proposeSequence(index int, found *verdict.Sequence) ([]Proposal, string) {
	loop := r.engine.Loops[index]
	if r.file(loop.File) == nil {
		return nil, ""
	}
	function := [2]string{loop.File, loop.Function}
	f := &forks{editor: newEditor(r.file, loop.File, found.CXX, r.taken[function]), code: found.Code, sites: found.Calls, areApart: true}
	g := f.groupFrom(found.Statements)
	if g == nil {
		return nil, f.refusal
	}
	whole := f.joined(g.statements)
	edit := f.writeGroup(g, true).editFor(whole, false)
	if f.edit(f.name, edit.Start, edit.End, edit.Text); f.failed {
		return nil, f.refusal
	}
	r.taken[function] = append(r.taken[function], f.invented...)
	evidence := loop.Evidence
	if evidence.Basis, evidence.Assumes = verdict.Proved, found.Assumes; len(found.Assumes) > 0 {
		evidence.Basis = verdict.Observed
	}
	says := fmt.Sprintf("The %d calls run side by side, and their results are used afterwards in the serial order. None uses what another writes.", len(f.sitesIn(whole.Tokens)))
	return []Proposal{{Loop: index, Subject: rangeOf(whole.Tokens), Variant: Tasks, Steps: []patch.Step{{Name: Tasks, Says: says}},
		Edits: f.finish(whole.Start()), Directive: "#pragma omp task", Evidence: evidence}}, ""
}
