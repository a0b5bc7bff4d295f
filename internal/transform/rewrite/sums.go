package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// writeSums makes the updates safe: by a copy for each thread where the array's length is known, and else one by one.
func (d *draft) writeSums() {
	var copied []*verdict.Datum
	var names, atomic []string
	for _, u := range d.judgement.Updates {
		if u.Datum != nil && !slices.Contains(copied, u.Datum) && d.reduceArray(u.Datum) {
			copied, names = append(copied, u.Datum), append(names, u.Datum.Name)
		}
		if !slices.Contains(copied, u.Datum) && !slices.Contains(atomic, fmt.Sprintf("line %d", u.Line)) {
			atomic = append(atomic, fmt.Sprintf("line %d", u.Line))
		}
		if !slices.Contains(copied, u.Datum) {
			d.makeAtomic(u)
		}
	}
	if len(names) > 0 {
		d.rules.Reduces = true
		d.say(ArrayReduction, "Each thread adds into its own %s on the heap, and the copies are added up at the end. The loop does not read the sums.", quoted(names...))
	}
	if len(atomic) > 0 {
		d.say(Atomic, "The updates at %s are atomic, so they may come in any order. The loop does not read what they add up.", strings.Join(atomic, ", "))
	}
}

// updateAt returns the statement of an update, if it is one of its own.
func updateAt(file *source.File, u verdict.Update) (source.Statement, bool) {
	code := file.Tokens
	operator, found := file.TokenAt(u.Line, u.Column)
	if !found || !code[operator].Is("+=", "-=", "*=", "&=", "|=", "^=", "++", "--", "=") {
		return source.Statement{}, false
	}
	start := operator
	for before := code.At(start - 1); before.Text != "" && !before.Is(";", "{", "}", "else", "do", ":") && before.Kind != source.Directive; before = code.At(start - 1) {
		if before.Is(")") && code.At(code.Opener(start-1)-1).Is("if", "for", "while") {
			break
		}
		if start--; before.Is(")", "]") {
			start = code.Opener(start)
		} else if before.Is("(", ",", "?", "&&", "||") {
			return source.Statement{}, false
		}
	}
	s, ok := code.Statement(start)
	return s, ok && len(s.Split(",")) == 1 && !code.At(code.Enclosing(start)).Is("(")
}

func (d *draft) makeAtomic(u verdict.Update) {
	file := d.files(u.File)
	if !d.require(file != nil) {
		return
	}
	s, ok := updateAt(file, u)
	if !d.require(ok) {
		return
	}
	indent, start, text := file.Indent(file.Line(s.Start())), s.Start(), ""
	if !startsLine(file, start) {
		indent += d.style.step
		start, text = len(strings.TrimRight(file.Text[:start], " \t")), "\n"+indent
	}
	if text += "#pragma omp atomic\n" + indent; u.File == d.name && d.Holds(start) {
		d.replace(start, s.Start(), text)
	} else {
		d.edit(u.File, start, s.Start(), text)
	}
}

// reduceArray reports whether each thread can add into an array of its own, and if so arranges that.
func (d *draft) reduceArray(array *verdict.Datum) bool {
	w, t, length := d.w, array.Type, ""
	if t.Kind == ir.Reference {
		t = array.Target
	}
	members := d.study.SummedMembers(array)
	t.HasNumbers = t.HasNumbers || members != nil
	switch {
	case d.scheme.Staged:
	case t.Class == "std::vector" && t.HasNumbers:
		length = array.Name + ".size()"
	case t.Kind == ir.Array && len(t.Extents) == 1 && t.Extents[0] > 0 && t.HasNumbers:
		length = fmt.Sprint(t.Extents[0])
	case array.Kind == verdict.Pointee && t.HasNumbers:
		length = d.study.Length(array)
	}
	var targets []int
	for _, u := range d.judgement.Updates {
		if s, ok := updateAt(d.file, u); u.Datum == array && members == nil && (!ok || !u.IsInLoop || u.Operator != "+") {
			return false
		} else if u.Datum == array && members == nil {
			targets = append(targets, s.Start(), s.At(1).Start)
		}
	}
	body := d.Parts[0].Tokens
	for i, token := range body {
		if token.Text == array.Name && !slices.Contains(targets, token.Start) && !body.Has(i+1, ".", "size") && (members == nil || !body.Has(i+1, "[")) {
			return false
		}
	}
	if length == "" || !body.Mentions(array.Name) {
		return false
	}
	own, index := d.newName("own", array.Name), "k"
	if d.mentions(index) {
		index = d.newName("element")
	}
	d.rename(body, array.Name, own)
	counter := "long"
	d.enter = append(d.enter, func() {
		switch spelling := t.Spelling; {
		case t.Class == "std::vector":
			counter = "std::size_t"
			w.line("%s(%s);", declare(strings.TrimSuffix(array.Type.Spelling, " *"), own), length)
		case t.Kind == ir.Array:
			spelling = declare(spelling, "*")
			fallthrough
		default:
			d.w.allocate(spelling, own, fmt.Sprintf("%s(%s, sizeof *%s)", d.library("calloc", "stdlib"), atLeastOne(length), own))
			return
		}
		if members != nil { // Their constructor may start from other values.
			w.under(fmt.Sprintf("for (auto &%s : %s)", index, own), index+strings.Join(members, " = "+index)+" = 0;")
		}
	})
	d.leave = append(d.leave, func() {
		if counter == "long" && strings.Trim(length, "0123456789") != "" && !strings.Contains(length, " ") {
			length = "(long)" + length
		}
		w.line("#pragma omp critical")
		header := fmt.Sprintf("for (%[1]s %[2]s = 0; %[2]s < %[3]s; %[2]s++)", counter, index, length)
		if add := "%[1]s[%[3]s]%[4]s += %[2]s[%[3]s]%[4]s;"; members == nil {
			w.under(header, fmt.Sprintf(add, array.Name, own, index, ""))
		} else {
			w.open("%s", header)
			for _, member := range members {
				w.line(add, array.Name, own, index, member)
			}
			w.close()
		}
		if t.Class != "std::vector" {
			w.line("%s(%s);", d.library("free", "stdlib"), own)
		}
	})
	return true
}
