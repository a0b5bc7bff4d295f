package rewrite

import (
	"fmt"
	"slices"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// writeBorrowers turns some shared_ptr members into plain pointers.
func (d *draft) writeBorrowers() {
	for _, b := range d.borrowers {
		declarations := 0
		for _, name := range slices.Compact(slices.Sorted(slices.Values(b.Files))) {
			if file := d.files(name); file != nil && d.require(isOnlyLocal(file.Tokens, b.Class)) {
				declarations += d.redeclareBorrower(name, file, b)
			}
		}
		d.require(declarations == 1)
		for _, at := range b.Copies {
			d.copyPlainly(at)
		}
		d.say(PlainPointer, "`%s::%s` becomes a plain pointer, so that the threads do not fight over reference counts. It only gets copies of pointers that outlast the loop.", b.Class, b.Member)
		d.assumes = append(d.assumes, fmt.Sprintf("no `%s` is used after the owner of its `%s` is gone", b.Class, b.Member))
	}
}

// isOnlyLocal reports whether a file puts no object of a class in a container, a member, a static or on the heap.
func isOnlyLocal(code source.Tokens, class string) bool {
	for i, t := range code {
		if t.Kind == source.Directive && t.Inner().Has(0, "define") && t.Inner().Mentions(class) {
			return false
		}
		if t.Text != class || code.At(i-1).Is("struct", "class", "~") || code.At(i+1).Is("&", "&&", "*", "::") {
			continue
		}
		isParameter := code.At(code.Enclosing(i)).Is("(")
		isResult := code.At(i+1).Kind == source.Word && code.Has(i+2, "(") && functionBody(code, i) < 0
		if code.At(i-1).Is("<", "new", "public", ":", "typedef", "=") || code.At(i+1).Is(">", ">>", ",") ||
			!isParameter && !isResult && (functionBody(code, i) < 0 || code.At(i-1).Is("static", "thread_local")) {
			return false
		}
	}
	return true
}

// redeclareBorrower returns how many declarations of the member it has changed.
func (d *draft) redeclareBorrower(name string, file *source.File, b *verdict.Borrower) (count int) {
	code := file.Tokens
	for i := range code {
		if !code.Has(i, "shared_ptr", "<") {
			continue
		}
		if open := code.Enclosing(i); !code.At(open-2).Is("struct", "class") || code.At(open-1).Text != b.Class {
			continue
		}
		if end := i + code[i:].Index(";"); end > i+3 && code.Has(end-2, ">", b.Member) {
			d.edit(name, code[code.NameStart(i)].Start, code[end].Start, fmt.Sprintf("%s *%s = nullptr", code[i+2:end-2].String(), b.Member))
			count++
		}
	}
	return count
}

func (d *draft) copyPlainly(at source.Position) {
	file := d.files(at.File)
	if !d.require(file != nil) {
		return
	}
	operator, _ := file.TokenAt(at.Line, at.Column)
	value := file.Tokens[operator+1:]
	value = value[:max(value.Index(";"), 0)]
	if !d.require(len(value) > 0 && value[0].Kind == source.Word && len(value.Split("?"))+len(value.Split(",")) == 2) {
		return
	}
	if last := value[len(value)-1]; at.File == d.name && d.Holds(last.Start) {
		d.replace(last.Start, last.End(), last.Text+".get()")
	} else {
		d.edit(at.File, last.End(), last.End(), ".get()")
	}
}
