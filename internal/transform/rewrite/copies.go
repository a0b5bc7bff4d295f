package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// Copies that a clause makes lie on a thread's stack, and so does its thread-local data.
const maxClauseBytes, maxThreadLocalBytes = 256 << 10, 1 << 20

// threadCopy is how each thread gets its own of some scratch space.
type threadCopy struct {
	*verdict.Datum
	verdict.Scratch
	method copyMethod
	// setUp and tearDown are the statements that a thread repeats. isMovable is set when nothing else uses the original.
	setUp, tearDown []source.Statement
	isMovable       bool
	length          string
	allocation      verdict.Allocation
}

type copyMethod uint8

const (
	byClause copyMethod = iota
	byRepeating
	byReallocating
	byAllocating
	byThreadLocal
	byObject
)

// addCopy reports whether a datum is scratch space that can be copied, and if so frees it.
func (p *plan) addCopy(d *verdict.Datum) bool {
	scratch, ok := p.study.Scratch(d)
	copies, freed := p.copies, p.scheme.Freed
	ok = ok && p.chooseCopy(d, scratch)
	for _, partner := range scratch.Partners {
		scratch, isScratch := p.study.Scratch(partner)
		ok = ok && isScratch && p.chooseCopy(partner, scratch)
	}
	if !ok {
		p.copies, p.scheme.Freed = copies, freed
	}
	return ok
}

func (p *plan) chooseCopy(d *verdict.Datum, scratch verdict.Scratch) bool {
	ok := true
	allocation, isAllocatedOnce := p.study.AllocationOf(d)
	c, t := &threadCopy{Datum: d, Scratch: scratch}, d.Type
	if t.Kind == ir.Reference {
		t = d.Target
	}
	switch {
	case d.Kind == verdict.Named && t.IsValue && t.Bytes > 0 && t.Bytes <= maxClauseBytes:
		c.method = byClause
	case d.Kind == verdict.Member:
		c.method, ok = byObject, t.IsValue && (!c.IsInCallee || d.Target.IsValue && d.Target.Bytes <= maxClauseBytes) && t.Bytes <= maxClauseBytes
	case d.IsLocal && p.findSetUp(c):
		c.method = byRepeating
	case d.Kind == verdict.Pointee && isAllocatedOnce:
		c.method, c.allocation, ok = byReallocating, allocation, !c.IsPreset && d.Target.IsPlain && d.Target.IsValue
	case d.Kind == verdict.Pointee:
		c.method, c.length = byAllocating, p.study.Length(d)
		ok = c.length != "" && len(c.Partners) == 0 && !c.IsPreset && !c.IsInCallee && d.Target.IsPlain && d.Target.IsValue && d.Type.Spelling != ""
	default:
		c.method, ok = byThreadLocal, d.Declared.Column == 0 && t.IsValue && t.Bytes <= maxThreadLocalBytes && (t.IsPlain || !c.IsPreset)
	}
	if ok {
		p.copies, p.scheme.Freed = append(p.copies, c), append(p.scheme.Freed, d)
	}
	return ok
}

func (p *plan) dropCopy(d *verdict.Datum) {
	p.copies = slices.DeleteFunc(slices.Clone(p.copies), func(c *threadCopy) bool { return c.Datum == d })
	p.scheme.Freed = slices.DeleteFunc(slices.Clone(p.scheme.Freed), func(other *verdict.Datum) bool { return other == d })
}

// dropNeedlessCopies takes back those of data that only a serial part has come to use.
func (p *plan) dropNeedlessCopies() {
	for _, c := range slices.Clone(p.copies) {
		if len(p.scheme.Tail) == 0 {
			return
		}
		without := *p
		without.dropCopy(c.Datum)
		if without.judgement = p.study.Judge(without.scheme); len(without.judgement.Obstacles) == 0 {
			*p = without
		}
	}
}

func (p *plan) hasAllCopies() bool {
	return !slices.ContainsFunc(p.copies, func(c *threadCopy) bool {
		return slices.ContainsFunc(slices.Concat(c.With, c.Partners), func(other *verdict.Datum) bool { return !slices.Contains(p.scheme.Freed, other) })
	})
}

// findSetUp looks for the statements that make a local and get rid of it, in the block that declares it.
func (p *plan) findSetUp(c *threadCopy) bool {
	file := p.study.File
	name, found := file.TokenAt(c.Declared.Line, c.Declared.Column)
	block, ok := file.Tokens.Statement(file.Tokens.Enclosing(name))
	if !found || !ok || !block.Is("{") || !block.Holds(p.Start()) {
		return false
	}
	c.isMovable = true
	for _, s := range block.Parts {
		switch {
		case s.End() <= file.Tokens[name].Start || !s.Mentions(c.Name):
		case s.Holds(p.Start()):
			c.isMovable = c.isMovable && s.Start() == p.Start()
		case s.Index("return", "goto", "exit", "abort", "throw", "assert") >= 0:
			c.isMovable = false
		case s.Start() < p.Start() && len(c.setUp) > 0 && !p.study.Changes(c.Datum, rangeOf(s.Tokens)):
			c.isMovable = false
		case s.Start() < p.Start():
			c.setUp = append(c.setUp, s)
		case len(c.tearDown) == 0 && len(s.Parts) == 0 && isTearDown(s, c.Name):
			c.tearDown = append(c.tearDown, s)
		case len(s.Parts) == 0 && isTearDown(s, c.Name) && c.Type.Kind == ir.Record:
			c.tearDown = append(c.tearDown, s)
		default:
			c.isMovable = false
		}
	}
	if len(c.setUp) == 0 || !c.setUp[0].Holds(file.Tokens[name].Start) || c.Type.Kind == ir.Array || c.Type.Bytes > maxClauseBytes {
		return false
	}
	ranges := func(statements []source.Statement) (ranges []verdict.Range) {
		for _, s := range statements {
			ranges = append(ranges, rangeOf(s.Tokens))
		}
		return ranges
	}
	setUp := ranges(c.setUp)
	if declarator := declaratorOf(c.setUp[0], file.Tokens[name].Start); len(c.setUp[0].Split(",")) > 1 && c.Kind == verdict.Pointee {
		setUp[0], c.isMovable = rangeOf(declarator), false
	}
	// Without a way to get rid of them, the copies would add up.
	needsTearDown := c.Type.IsPlain && len(c.tearDown) == 0
	return (!needsTearDown || c.Kind == verdict.Pointee && c.Target.IsValue && c.setUp[0].Index("malloc", "calloc") >= 0) &&
		p.study.IsRepeatable(c.Datum, setUp, ranges(c.tearDown))
}

// declaratorOf returns the part of a declaration from the name at an offset to the next comma.
func declaratorOf(s source.Statement, name int) source.Tokens {
	for _, part := range s.Tokens[:len(s.Tokens)-1].Split(",") {
		if part.Holds(name) {
			return part[slices.IndexFunc(part, func(t source.Token) bool { return t.Start == name }):]
		}
	}
	return s.Tokens
}

// isTearDown reports whether a statement is a `delete`, or a call whose only argument is a variable or a part of it.
func isTearDown(s source.Statement, name string) bool {
	open := s.Index("(")
	if s.Is("delete") {
		return true
	}
	return open > 0 && s.Closer(open) == len(s.Tokens)-2 && len(s.Tokens[open+1:len(s.Tokens)-2].Split(",")) == 1 && s.Tokens[:open].Index("=", "<<") < 0 && s.Mentions(name)
}

func (d *draft) writeCopies() {
	var names, clause []string
	worker := ""
	if slices.ContainsFunc(d.copies, func(c *threadCopy) bool { return c.method == byObject && c.IsInCallee }) {
		worker = d.newName("worker")
		d.enter = append(d.enter, func() { d.w.line("auto %s = *this;", worker) })
	}
	var statics []string
	for _, c := range d.copies {
		if c.method == byThreadLocal && !c.Type.IsPlain {
			statics = append(statics, c.Name)
		}
	}
	copies := slices.Clone(d.copies)
	slices.SortFunc(copies, func(a, b *threadCopy) int { return a.Declared.Compare(b.Declared) })
	for _, c := range copies {
		switch names = append(names, c.Name); c.method {
		case byClause:
			clause = append(clause, c.Name)
		case byRepeating:
			d.repeatSetUp(c)
		case byReallocating:
			d.reallocate(c)
		case byAllocating:
			d.enter = append(d.enter, func() {
				d.w.allocate(c.Type.Spelling, c.Name, fmt.Sprintf("%s(%s, sizeof *%s)", d.library("calloc", "stdlib"), atLeastOne(c.length), c.Name))
			})
			d.leave = append(d.leave, func() { d.w.line("%s(%s);", d.library("free", "stdlib"), c.Name) })
		case byThreadLocal:
			// Other parallel loops must not expect to share it.
			d.excludes = append(d.excludes, d.study.LoopsUsing(c.Datum)...)
			if d.makeThreadLocal(c.Datum, d.Tokens, statics...); c.IsPreset {
				d.regionClauses = append(d.regionClauses, "copyin("+c.Name+")")
			}
		case byObject:
			d.reroute(c, worker)
		}
	}
	if len(clause) > 0 {
		d.rules.Clauses = append(d.rules.Clauses, "firstprivate("+strings.Join(clause, ", ")+")")
	}
	if len(names) > 0 {
		d.say(PrivateCopy, "Each thread has its own %s. An iteration fills this scratch space before it reads it, and nothing reads it after the loop.", quoted(names...))
	}
}

// atLeastOne keeps a length from being 0 or less where the loop does not use the memory at all.
func atLeastOne(length string) string {
	if strings.Trim(length, "0123456789") == "" {
		return length
	}
	return fmt.Sprintf("%[1]s > 0 ? %[1]s : 1", length)
}

func (d *draft) repeatSetUp(c *threadCopy) {
	w, moves := d.w, c.isMovable && !d.scheme.Staged && d.failing == nil && d.rules.Guard == ""
	if moves {
		for _, s := range slices.Concat(c.setUp, c.tearDown) {
			d.removeStatement(d.name, s)
		}
	}
	d.enter = append(d.enter, func() {
		for i, s := range c.setUp {
			declared := d.file.Offset(c.Declared.Line, c.Declared.Column)
			if i == 0 && len(s.Split(",")) > 1 && c.Kind == verdict.Pointee {
				w.line("%s;", declare(c.Type.Spelling, d.textOf(declaratorOf(s, declared))))
			} else {
				w.copy(s.Start(), s.Start(), withComment(d.file, s.End()))
			}
			if !moves && s.Index("malloc", "calloc") >= 0 && c.Kind == verdict.Pointee && s.At(s.Index("=")-1).Is(c.Name) {
				w.abortIfNull(c.Name)
			}
		}
	})
	d.leave = append(d.leave, func() {
		for _, s := range c.tearDown {
			w.copy(s.Start(), s.Start(), s.End())
		}
		if len(c.tearDown) == 0 && c.Type.IsPlain {
			w.line("%s(%s);", d.library("free", "stdlib"), c.Name)
		}
	})
}

// reallocate gives each thread a block of its own for a global pointer, by the call that made the first. That keeps the names in its size.
func (d *draft) reallocate(c *threadCopy) {
	w, code := d.w, d.file.Tokens
	at := indexAt(d.file, c.allocation.At)
	equals := at
	for equals > 0 && !code[equals].Is("=", ";", "{", "}") {
		equals--
	}
	block := code[equals+1 : at+max(code[at:].Index(";"), 0)]
	if !d.require(code[equals].Is("=") && len(block) > 0 && len(block.Split(",")) == 1 && code.At(code.Enclosing(equals)).Is("{", "") &&
		!slices.ContainsFunc(block, func(t source.Token) bool { return t.Kind == source.Word && d.study.MayHide(t.Text, t.Start) })) {
		return
	}
	// Callees can see only a global, which must then be the thread's own. Otherwise a local hides it.
	own, saved := c.Name, ""
	if c.IsInCallee {
		d.excludes = append(d.excludes, d.study.LoopsUsing(c.Datum)...)
		if d.makeThreadLocal(c.Datum, d.Tokens); c.allocation.IsInitializer {
			return
		}
		saved = d.newName("first", c.Name)
	} else if own = declare(c.Type.Spelling, c.Name); d.cxx {
		own = "auto *" + c.Name
	}
	d.enter = append(d.enter, func() {
		if saved != "" {
			w.line("%s = %s;", declare(c.Type.Spelling, saved), c.Name)
		}
		if w.line("%s = %s;", own, d.textOf(block)); !c.allocation.IsNew {
			w.abortIfNull(c.Name)
		}
	})
	d.leave = append(d.leave, func() {
		if c.allocation.IsNew {
			w.line("delete[] %s;", c.Name)
		} else {
			w.line("%s(%s);", d.library("free", "stdlib"), c.Name)
		}
		if saved != "" {
			w.line("%s = %s;", c.Name, saved)
		}
	})
}

// removeStatement takes out a statement, and its line if that holds nothing else.
func (e *editor) removeStatement(name string, s source.Statement) {
	file := e.files(name)
	start, end := s.Start(), withComment(file, s.End())
	if last := file.Line(end); startsLine(file, start) && strings.TrimSpace(file.Text[end:file.LineStart(last+1)]) == "" {
		start, end = file.LineStart(file.Line(start)), file.LineStart(last+1)
	}
	e.edit(name, start, end, "")
}

// declarationOfStatic finds that of a global or a static that one unit has to itself.
func (e *editor) declarationOfStatic(datum *verdict.Datum) (file *source.File, s source.Statement, ok bool) {
	if file = e.files(datum.Declared.File); file == nil || file.Tokens.HasOpenMP() || !datum.IsInOneUnit {
		return nil, s, false
	}
	line := file.From(datum.Declared.Line, 1, datum.Declared.Line)
	if line.Index(datum.Name) < 0 {
		return nil, s, false
	}
	start := indexAt(file, line[line.Index(datum.Name)].Start)
	for start > 0 && !file.Tokens[start-1].Is(";", "{", "}", ":") && file.Tokens[start-1].Kind != source.Directive {
		start--
	}
	s, ok = file.Tokens.Statement(start)
	return file, s, ok
}

// makeThreadLocal changes the declaration of a global or a static, which must not lie in the rewritten code.
// That may declare others too only if they become thread-local as well.
func (e *editor) makeThreadLocal(datum *verdict.Datum, rewritten source.Tokens, others ...string) {
	file, s, ok := e.declarationOfStatic(datum)
	if !e.require(ok && (!rewritten.Holds(s.Start()) || datum.Declared.File != e.name)) {
		return
	}
	if datum.Type.IsPlain {
		end := withComment(file, s.End())
		text := "\n" + file.Indent(file.Line(s.Start())) + "#pragma omp threadprivate(" + datum.Name + ")"
		if next := file.Tokens.At(indexAt(file, end)); file.Line(next.Start) == file.Line(end) {
			text += "\n"
		}
		e.edit(datum.Declared.File, end, end, text)
		return
	}
	at := s.Start()
	if s.Is("static") {
		at = s.At(1).Start
	}
	names := append([]string{datum.Name}, others...)
	first := s.Index(names...)
	e.require(s.Tokens[:first].Index("=", "(", "{") < 0 && !s.At(first-1).Is(",") && !slices.ContainsFunc(s.Tokens[first:].Split(","), func(declarator source.Tokens) bool {
		return !declarator.At(0).Is(names...) || !declarator.At(1).Is("", ";", "(", "{", "=")
	}))
	if s.At(first).Is(datum.Name) {
		e.edit(datum.Declared.File, at, at, "thread_local ")
	}
}

// reroute makes the loop use a thread's copy of a member, or of the whole object if there is a worker.
func (d *draft) reroute(c *threadCopy, worker string) {
	own := ""
	if worker == "" {
		own = d.newName("own", c.Name)
		d.enter = append(d.enter, func() { d.w.line("auto %s = %s;", own, c.Name) })
		d.require(c.Type.Kind != ir.Array)
	}
	for _, offset := range c.Routes {
		code := d.file.Tokens
		at, found := d.file.TokenFrom(offset)
		start := offset
		if code.Has(at-2, "this", "->") {
			start = code[at-2].Start
		} else if !d.require(found && code[at].Kind == source.Word && !code.At(at-1).Is(".", "->", "::") && code.Macros()[code[at].Text] == nil) {
			return
		}
		switch {
		case slices.ContainsFunc(d.inner, func(e Edit) bool { return e.Start == start }):
		case worker != "":
			d.replace(start, code[at].End(), worker+"."+code[at].Text)
		default:
			d.replace(start, code[at].End(), own)
		}
	}
}
