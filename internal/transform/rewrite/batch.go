package rewrite

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// A batch has enough iterations for batchWork, within these limits.
const (
	batchWork          = 1 << 24
	minBatch, maxBatch = 256, 16384
	maxBatchBytes      = 16 << 20
	// maxStackBatchBytes is the largest that a C function keeps on its stack.
	maxStackBatchBytes = 64 << 10
)

// batch writes a loop as three: one that runs its head for many iterations, one for their work, and one for their tails.
type batch struct {
	*draft
	fields                 []*field
	items, size, count, at string
	// outcome names the field that says how far an iteration got, if some do not get to the end.
	outcome string
	// errorCode names the field for errno, of which each thread has its own.
	errorCode string
	// iterator names the field for that of a range-based loop.
	iterator string
	isOnHeap bool
	// handlerCode has had its variables declared, for all of the tail.
	handlerCode []verdict.Range
}

// field is a variable that an iteration keeps in the batch.
type field struct {
	*verdict.Handed
	// spelling and extents stand before and after the name.
	spelling, extents string
}

func (d *draft) writeBatched() {
	b := &batch{draft: d, items: d.newName("batch"), count: d.newName("filled"), at: d.newName("slot")}
	b.findFields()
	size := b.chooseSize()
	b.describe(size)
	d.scheduleFor(min(uint64(size), d.study.Longest))
	w, init, condition, advance := d.w, d.textOf(d.init), d.textOf(d.condition), d.textOf(d.advance)
	if d.advances {
		last := d.steps[len(d.steps)-1]
		advance = d.textOf(last.Tokens[:len(last.Tokens)-1])
	}
	goesOn := ""
	if d.lateTest != nil {
		condition, goesOn = d.textOf(d.bound), " && "+d.textOf(d.lateTest)
	} else if d.Is("do") {
		init, condition, advance = b.headerOfDo()
	} else if len(d.condition.Split("||"))+len(d.condition.Split("?"))+len(d.condition.Split(","))+len(d.condition.Split("="))+len(d.condition.Split("or")) > 5 {
		condition = "(" + condition + ")"
	}
	iteratorType := ""
	if d.sequence != nil {
		sequence := d.nameSequence()
		b.iterator, iteratorType = d.newName("it"), "decltype(std::begin("+sequence+"))"
		d.include("iterator")
		init, condition, advance = "auto "+b.iterator+" = std::begin("+sequence+")", b.iterator+" != std::end("+sequence+")", "++"+b.iterator
	}
	b.retireHidden()
	b.declareBatch(size, iteratorType)
	if init == "" {
		w.open("while (%s == %s%s)", b.count, b.size, goesOn)
	} else {
		w.open("for (%s; %s == %s%s;)", init, b.count, b.size, goesOn)
	}
	if condition == "" || condition == "1" || condition == "true" {
		w.open("for (%[1]s = 0; %[1]s < %[2]s;%[3]s)", b.count, b.size, strings.TrimRight(" "+advance, " "))
	} else {
		w.open("for (%[1]s = 0; %[1]s < %[2]s && %[3]s;%[4]s)", b.count, b.size, condition, strings.TrimRight(" "+advance, " "))
	}
	b.writeHead()
	w.close()
	d.writeParallel(func() { b.eachItem(b.writeWorkPart) })
	if d.scheme.Deferred {
		b.writeTails()
	}
	for _, f := range b.fields {
		if f.IsLine {
			b.eachItem(func() { w.line("%s(%s);", d.library("free", "stdlib"), b.slot(f.Name)) })
		}
	}
	d.closeAs(d.Parts[0])
	if b.isOnHeap {
		w.line("%s(%s);", d.library("free", "stdlib"), b.items)
	}
}

// headerOfDo returns the clauses of a `for` that runs as a `do` loop does.
func (b *batch) headerOfDo() (init, condition, advance string) {
	more, test := b.newName("more"), b.textOf(b.condition)
	has := func(operator string) bool { return len(b.condition.Split(operator)) > 1 }
	if !slices.ContainsFunc([]string{"==", "!=", "<", ">", "<=", ">=", "&&", "||"}, has) || slices.ContainsFunc([]string{",", "=", "?", "&", "|"}, has) {
		test = b.inLanguage("("+test+") != 0", "static_cast<bool>("+test+")")
	}
	return b.inLanguage("int "+more+" = 1", "bool "+more+" = true"), more, more + " = " + test
}

func (b *batch) describe(size int) {
	switch {
	case b.judgement.ReadsAhead:
		b.say(BatchedInput, "The input is read ahead in batches of %d, on one thread and in order. Reading does not depend on the work.", size)
	case b.head > 0:
		b.say(BatchedInput, "The start of each iteration runs ahead in batches of %d, on one thread and in order. It does not depend on the work.", size)
	case !b.scheme.Deferred || b.Is("while", "do"):
		b.say(CountedLoop, "The loop's header runs ahead in batches of %d, which gives OpenMP a loop that it can count. The work leaves alone what the header steps through.", size)
	}
	if b.scheme.Deferred {
		b.say(BatchedResults, "The threads work out %d iterations at a time, and one thread then runs the end of each in the serial order. The work reads nothing that this writes.", size)
	}
}

func (b *batch) findFields() {
	isElementReference := b.element.Index("&", "&&") >= 0
	for _, h := range b.judgement.Handed {
		declared := b.declarationOf(h)
		if isElementReference && b.element.Holds(b.file.Tokens.At(declared).Start) {
			continue
		}
		f := &field{Handed: h, spelling: h.Type.Spelling}
		if spelled := spelledType(b.file.Tokens, declared); spelled != "" && h.Type.Kind != ir.Reference {
			f.spelling = spelled
		}
		if start := b.init[min(b.init.Index("=")+1, len(b.init)):]; b.init.Has(0, "auto", h.Name, "=") && start.Has(len(start)-2, "(", ")") && strings.Contains(f.spelling, "::_") {
			f.spelling = "decltype(" + b.textOf(start) + ")"
		}
		if h.Type.Kind == ir.Array {
			f.extents = fmt.Sprintf("[%d]", h.Type.Extents[0])
			if end := b.file.Tokens.Closer(declared + 1); end > declared+2 {
				f.extents = b.file.Tokens[declared+1 : end+1].String()
			}
			b.require(len(h.Type.Extents) == 1)
		}
		b.require(f.spelling != "" && !strings.Contains(f.spelling, "::_")) // A library's own names are not portable.
		b.fields = append(b.fields, f)
	}
	for i, h := range b.hoisted {
		if b.scheme.Deferred && b.require(h.Spelling != "" && (h.IsPlain || h.IsValue)) {
			b.fields = append(b.fields, &field{Handed: &verdict.Handed{Name: b.results[i], Type: h.Type, From: verdict.Work,
				Uses: []int{b.steps[b.tail].Start()}}, spelling: h.Spelling})
		}
	}
	if b.judgement.ErrnoFrom != verdict.Tail {
		b.errorCode = b.newName("error", "code")
		b.library("errno", "errno")
	}
	skips := slices.ContainsFunc(b.steps[b.head:b.tail], func(s step) bool { return s.opens || s.Continues() })
	if b.scheme.Deferred && (skips && b.hasTail() || len(b.exits) > 0 || b.tail < b.end() && b.head == 0 && b.study.MaySkip(verdict.Range{Start: b.steps[b.tail].Start(), End: b.steps[len(b.steps)-1].End()})) {
		b.outcome = b.newName("outcome")
	}
}

// retireHidden prevents a warning about a local from before the loop that only the parts use, each of which now declares its own.
func (b *batch) retireHidden() {
	code := b.file.Tokens
	for _, f := range b.fields {
		name := b.declarationOf(f.Handed)
		if !f.IsOuter || f.From != verdict.Work || name < 0 {
			continue
		}
		block, _ := code.Statement(code.Enclosing(name))
		at := slices.IndexFunc(block.Parts, func(s source.Statement) bool { return s.Holds(code[name].Start) })
		if at < 0 || b.file.Between(block.Parts[at].End(), b.Start()).Mentions(f.Name) || b.file.Between(b.End(), block.End()).Mentions(f.Name) {
			continue
		}
		if declaration := block.Parts[at]; declaration.Index(",", "(", "{", "++", "--") < 0 && len(declaration.Split("=")) < 3 && len(declaration.Parts) == 0 {
			b.removeStatement(b.name, declaration)
		} else {
			b.w.line("(void)%s;", f.Name)
		}
	}
}

// declarationOf returns the index of the token that declares a variable, or -1.
func (b *batch) declarationOf(h *verdict.Handed) int {
	if h.Declared.File != b.name {
		return -1
	}
	code := b.file.From(h.Declared.Line, h.Declared.Column, h.Declared.Line)
	if at := code.Index(h.Name); at >= 0 {
		return indexAt(b.file, code[at].Start)
	}
	return -1
}

// spelledType returns the type before the name at an index without its own const, if the declaration is a plain one, and else "".
func spelledType(code source.Tokens, name int) string {
	start, depth := name, 0
	for ; start > 0 && !code[start-1].Is(";", "{", "}", "(") && code[start-1].Kind != source.Directive; start-- {
		t := code[start-1]
		depth += strings.Count(t.Text, ">") - strings.Count(t.Text, "<")
		if t.Is("auto", "=", ")", "]", ":", "&") || t.Is(",") && depth == 0 {
			return ""
		}
	}
	words := slices.Clone(code[max(start, 0):max(name, 0)])
	isPointer := words.At(len(words)-1).Is("*") || words.Has(len(words)-2, "*", "const")
	for len(words) > 0 && (words[0].Is("static", "register", "constexpr") || words[0].Is("const") && !isPointer) {
		words = words[1:]
	}
	if words.At(len(words) - 1).Is("const") {
		words = words[:len(words)-1]
	}
	return words.String()
}

func (b *batch) itemBytes() int64 {
	bytes := int64(8)
	for _, f := range b.fields {
		bytes += f.Type.Bytes
	}
	return bytes
}

func (b *batch) chooseSize() int {
	size := min(max(batchWork/max(b.grain, 1), minBatch), maxBatch, uint64(maxBatchBytes/b.itemBytes()))
	b.require(size >= 16)
	return 1 << max(bits.Len64(size)-1, 0)
}

func (b *batch) declareBatch(size int, iteratorType string) {
	w, item := b.w, b.unique("Item")
	if b.scheme.Deferred {
		w.comment("Work on a batch in parallel, then use its results in order.")
	} else {
		w.comment("Gather a batch in order, then work on it in parallel.")
	}
	w.open("struct %s", item)
	if b.iterator != "" {
		w.line("%s %s;", iteratorType, b.iterator)
	}
	for _, f := range b.fields {
		w.line("%s%s;", declare(f.spelling, f.Name), f.extents)
	}
	if b.scheme.Catches {
		w.line("std::exception_ptr %s;", b.failure)
	}
	if b.errorCode != "" {
		w.line("int %s;", b.errorCode)
	}
	if b.outcome != "" || len(b.fields) == 0 && b.iterator == "" && !b.scheme.Catches {
		w.line("int %s;", cmp.Or(b.outcome, "unused"))
	}
	w.closeWith("};")
	if b.cxx {
		b.size = b.newName("batch", "size")
		b.include("vector")
		w.line("const int %s = %d;", b.size, size)
		w.line("std::vector<%s> %s(%s);", item, b.items, b.size)
	} else {
		b.size = b.unique("BATCH_SIZE")
		w.line("enum { %s = %d };", b.size, size)
		if b.isOnHeap = b.study.IsRecursive || int64(size)*b.itemBytes() > maxStackBatchBytes; b.isOnHeap {
			w.allocate("struct "+item+" *", b.items, fmt.Sprintf("%s(%s * sizeof *%s)", b.library("malloc", "stdlib"), b.size, b.items))
		} else {
			w.line("struct %s %s[%s];", item, b.items, b.size)
		}
	}
	if b.rules.Guard != "" { // Batches of one run as the serial loop does.
		limit := b.newName("batch", "limit")
		w.line("const int %s = %s ? %s : 1;", limit, b.rules.Guard, b.size)
		b.size = limit
	}
	w.line("int %s = %s;", b.count, b.size)
}

func (b *batch) eachItem(body func()) {
	b.w.open("for (int %[1]s = 0; %[1]s < %[2]s; %[1]s++)", b.at, b.count)
	body()
	b.w.close()
}

func (b *batch) slot(field string) string { return fmt.Sprintf("%s[%s].%s", b.items, b.at, field) }

func (b *batch) writeHead() {
	next := func(field string) string { return fmt.Sprintf("%s[%s].%s", b.items, b.count, field) }
	if b.head > 0 && b.iterator != "" {
		b.declareElement(b.spans(0, b.head), b.iterator, true)
	}
	for _, s := range b.steps[:b.head] {
		if s.opens {
			b.writeSkip(s)
		} else {
			b.w.statement(s.Statement)
		}
	}
	if b.iterator != "" {
		b.w.line("%s = %s;", next(b.iterator), b.iterator)
	}
	for _, f := range b.fields {
		if f.From == verdict.Head {
			b.store(f, next(f.Name))
		}
	}
	if b.judgement.ErrnoFrom == verdict.Head {
		b.w.line("%s = errno;", next(b.errorCode))
	}
	b.w.line("%s++;", b.count)
}

func (b *batch) spans(from, to int) (spans []verdict.Range) {
	for _, s := range b.steps[from:to] {
		spans = append(spans, s.span())
	}
	return spans
}

// declareElement declares the variable of a range-based loop. One that is a copy is declared only in the first part.
func (b *batch) declareElement(code []verdict.Range, iterator string, isFirst bool) {
	isUsed := slices.ContainsFunc(code, func(r verdict.Range) bool {
		names := b.element[max(b.element.Index("&", "&&", "["), 0):]
		return slices.ContainsFunc(names, func(t source.Token) bool {
			return t.Kind == source.Word && b.file.Between(r.Start, r.End).Mentions(t.Text)
		})
	})
	if isReference := b.element.Index("&", "&&") >= 0; isReference && isUsed || !isReference && isFirst {
		b.w.line("%s = *%s;", b.textOf(b.element), iterator)
	}
}

func (b *batch) store(f *field, place string) {
	switch w := b.w; {
	case f.Type.Kind == ir.Array:
		w.line("%s(%s, %s, sizeof %s);", b.library("memcpy", "string"), place, f.Name, f.Name)
	case f.Type.Kind == ir.Reference:
		w.line("%s = &%s;", place, f.Name)
	case !f.Type.IsPlain && !f.IsOuter:
		b.include("utility")
		w.line("%s = std::move(%s);", place, f.Name)
	default:
		if w.line("%s = %s;", place, f.Name); f.IsLine {
			w.line("%s = NULL;", f.Name)
			w.line("%s = 0;", f.Capacity)
		}
	}
}

func anyIn(offsets []int, code []verdict.Range) bool {
	return slices.ContainsFunc(code, func(r verdict.Range) bool { return slices.ContainsFunc(offsets, r.Holds) })
}

// isAliased reports whether the variable of a later part is the field itself, and not a copy.
func (b *batch) isAliased(f *field) bool {
	return f.Type.Kind == ir.Array || b.cxx && f.Type.Kind == ir.Record || f.Type.Kind == ir.Reference
}

// load declares a variable from its field, under its old name.
func (b *batch) load(f *field, code []verdict.Range) {
	switch w, place := b.w, b.slot(f.Name); {
	case f.Type.Kind == ir.Reference:
		w.line("auto &%s = *%s;", f.Name, place)
	case b.cxx && b.isAliased(f):
		w.line("auto &%s = %s;", f.Name, place)
	case f.Type.Kind == ir.Array:
		w.line("%s = %s;", declare(declare(f.spelling, "*"), f.Name), place)
		b.keepSize(f, code)
	default:
		w.line("%s = %s;", declare(f.spelling, f.Name), place)
	}
}

// keepSize makes `sizeof` of an array that has become a pointer give what it did.
func (b *batch) keepSize(f *field, code []verdict.Range) {
	macros := b.file.Tokens.Macros()
	for _, r := range code {
		tokens := b.file.Between(r.Start, r.End)
		for i, t := range tokens {
			isSized := tokens.Has(i-1, "sizeof") || tokens.Has(i-2, "sizeof", "(")
			if t.Text == f.Name && isSized && !tokens.Has(i+1, "[") {
				b.replace(t.Start, t.End(), b.slot(f.Name))
			}
			b.require(!macros[t.Text].Mentions("sizeof") && (t.Text != f.Name || !tokens.Has(i-1, "&") || tokens.Has(i+1, "[")))
		}
	}
}

// workCode returns the code of the parallel loop.
func (b *batch) workCode() []verdict.Range {
	if !b.scheme.Deferred {
		return b.spans(b.head, b.end())
	}
	code := slices.Clone(b.scheme.Hoisted)
	for i := b.head; i < b.tail; i++ {
		if s := b.steps[i]; slices.Contains(b.exits, i) {
			code = append(code, rangeOf(s.Header))
		} else if !slices.Contains(b.moved, i) {
			code = append(code, s.span())
		}
	}
	return code
}

func (b *batch) writeWorkPart() {
	code := b.workCode()
	if b.outcome != "" {
		b.w.line("%s = 0;", b.slot(b.outcome))
	}
	if b.iterator != "" {
		b.declareElement(code, b.slot(b.iterator), b.head == 0)
	}
	for _, f := range b.fields {
		switch {
		case !anyIn(f.Uses, code), f.From == verdict.Work && !f.IsOuter:
		case f.From == verdict.Work && !b.isAliased(f):
			b.w.line("%s;", declare(f.spelling, f.Name))
		default:
			b.load(f, code)
		}
	}
	if b.judgement.ErrnoFrom == verdict.Head {
		b.w.line("errno = %s;", b.slot(b.errorCode))
	}
	if len(b.handlers) > 0 { // The loop goes on after an exception, and the slot is used again.
		b.w.line("%s = nullptr;", b.slot(b.failure))
	}
	b.catching(func() {
		if b.writeWork(b); b.scheme.Deferred {
			b.handOver(b.tailCode(), 1)
		}
	}, func() { b.w.line("%s = std::current_exception();", b.slot(b.failure)) })
}

func (b *batch) tailCode() (code []verdict.Range) {
	for _, i := range b.moved {
		code = append(code, b.steps[i].span())
	}
	return append(code, b.spans(b.tail, b.end())...)
}

// usesOutside leaves out those within hoisted calls, which the work has made.
func (b *batch) usesOutside(f *field) []int {
	return slices.DeleteFunc(slices.Clone(f.Uses), func(offset int) bool {
		return !slices.Contains(b.results, f.Name) && anyIn([]int{offset}, b.scheme.Hoisted)
	})
}

// handOver stores what some serial code needs of the work's variables.
func (b *batch) handOver(code []verdict.Range, outcome int) {
	for _, f := range b.fields {
		isDeclaredInWork := f.From == verdict.Work && !f.IsOuter
		if anyIn(b.usesOutside(f), code) && (isDeclaredInWork || !b.isAliased(f) && anyIn(f.Writes, b.workCode())) {
			b.store(f, b.slot(f.Name))
		}
	}
	if b.errorCode != "" && len(code) > 0 {
		b.w.line("%s = errno;", b.slot(b.errorCode))
	}
	if b.outcome != "" {
		b.w.line("%s = %d;", b.slot(b.outcome), outcome)
	}
}

func (b *batch) takeOver(code []verdict.Range) {
	if b.errorCode != "" {
		b.w.line("errno = %s;", b.slot(b.errorCode))
	}
	if b.iterator != "" {
		b.declareElement(code, b.slot(b.iterator), false)
	}
	for _, f := range b.fields {
		if anyIn(b.usesOutside(f), code) && !anyIn(f.Uses, b.handlerCode) && !f.IsWoundBack {
			b.load(f, code)
		}
	}
}

// exitOutcome numbers the side exits from 2, after the iterations that were skipped and those that got to the end.
func (b *batch) exitOutcome(index int) int { return slices.Index(b.exits, index) + 2 }

func (b *batch) writeExit(index int) {
	s := b.steps[index]
	b.w.lead(s.Statement)
	b.openAs(s.Statement)
	b.handOver([]verdict.Range{spanOf(b.sideExit(index))}, b.exitOutcome(index))
	b.w.line("continue;")
	b.w.close()
}
