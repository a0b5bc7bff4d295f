package rewrite

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// editor collects the edits of one proposal, and invents its names.
type editor struct {
	files func(name string) *source.File
	// name and file are those of the loop.
	name  string
	file  *source.File
	cxx   bool
	style style
	edits map[string][]Edit
	// inner are edits within the loop, which take effect when its code is copied.
	inner           []Edit
	taken, invented []string
	headers         []string
	// scope, if set, is the only code whose names a new local must avoid, besides the macros.
	scope source.Tokens
	// failed is set when the code is not written in a way that the rewrite can follow.
	failed bool
}

func newEditor(files func(string) *source.File, name string, cxx bool, taken []string) *editor {
	return &editor{files: files, name: name, file: files(name), cxx: cxx, style: styleOf(files(name)), edits: map[string][]Edit{}, taken: taken}
}

func (e *editor) require(holds bool) bool {
	e.failed = e.failed || !holds
	return holds
}

// newName joins some words in the file's manner, and adds a number if the name is in use.
func (e *editor) newName(words ...string) string {
	var parts []string
	for _, word := range words {
		if word = strings.Trim(word, "_"); e.style.isCamelCase && len(parts) > 0 && word != "" {
			word = strings.ToUpper(word[:1]) + word[1:]
		}
		parts = append(parts, word)
	}
	if e.style.isCamelCase {
		return e.unique(strings.Join(parts, ""))
	}
	return e.unique(strings.Join(parts, "_"))
}

// newGlobalName is newName for something that the whole file sees.
func (e *editor) newGlobalName(words ...string) string {
	scope := swap(&e.scope, nil)
	defer swap(&e.scope, scope)
	return e.newName(words...)
}

func (e *editor) unique(stem string) string {
	for n := 1; ; n++ {
		name := stem
		if n > 1 {
			name += strconv.Itoa(n)
		}
		if !e.mentions(name) && !slices.Contains(e.taken, name) && !slices.Contains(e.invented, name) {
			e.invented = append(e.invented, name)
			return name
		}
	}
}

// mentions leaves out the members of other things, which no new name can hide.
func (e *editor) mentions(name string) bool {
	code := e.file.Tokens.Flat()
	if e.scope != nil && e.file.Tokens.Macros()[name] == nil {
		code = e.scope.Flat()
	}
	for i, t := range code {
		if t.Text == name && !code.At(i-1).Is(".", "->") {
			return true
		}
	}
	return false
}

// library returns the name of a function of the C library, and includes its header.
func (e *editor) library(function, header string) string {
	if e.cxx && !e.includes(header+".h") {
		e.include("c" + header)
		return "std::" + function
	}
	e.include(header + ".h")
	return function
}

func (e *editor) inLanguage(c, cxx string) string {
	if e.cxx {
		return cxx
	}
	return c
}

func (e *editor) includes(header string) bool {
	return slices.ContainsFunc(e.file.Tokens, func(t source.Token) bool {
		return includedBy(t) == header || includedBy(t) == "bits/stdc++.h" && !strings.HasSuffix(header, ".h")
	})
}

func (e *editor) include(header string) {
	if !e.includes(header) && !slices.Contains(e.headers, header) {
		e.headers = append(e.headers, header)
	}
}

func includedBy(t source.Token) string {
	if t.Kind != source.Directive || !t.Inner().Has(0, "include", "<") {
		return ""
	}
	return strings.Trim(t.Inner()[1:].Bare(), "<>")
}

// topIncludes returns the includes before an offset that lie in no more conditionals than the code there does.
func topIncludes(file *source.File, before int) (includes source.Tokens) {
	var open []int
	for _, t := range file.Between(0, before) {
		switch word := t.Inner().At(0); {
		case t.Kind != source.Directive:
		case word.Is("if", "ifdef", "ifndef"):
			open = append(open, len(includes))
		case word.Is("else", "elif", "endif") && len(open) > 0:
			if includes = includes[:open[len(open)-1]]; word.Is("endif") {
				open = open[:len(open)-1]
			}
		case word.Is("include") && file.Tokens.Enclosing(indexAt(file, t.Start)) < 0:
			includes = append(includes, t)
		}
	}
	return includes
}

// finish adds the includes, in their place in the alphabet, and returns all edits.
func (e *editor) finish(before int) map[string][]Edit {
	all := topIncludes(e.file, before)
	system := slices.DeleteFunc(slices.Clone(all), func(t source.Token) bool { return includedBy(t) == "" })
	if len(system) == 0 {
		system = all
	}
	for _, header := range slices.Sorted(slices.Values(e.headers)) {
		line := e.file.Line(e.file.Tokens[0].Start)
		if later := slices.IndexFunc(system, func(t source.Token) bool { return includedBy(t) > header }); later >= 0 {
			line = e.file.Line(system[later].Start)
		} else if len(system) > 0 {
			line = e.file.Line(system[len(system)-1].End()) + 1
		}
		at := max(e.file.LineStart(line), min(e.file.Tokens[0].Start, len(e.file.LineText(1))-len(strings.TrimPrefix(e.file.LineText(1), "\ufeff"))))
		e.edit(e.name, at, at, "#include <"+header+">\n")
	}
	return e.edits
}

// edit takes text whose lines end in \n.
func (e *editor) edit(name string, start, end int, text string) {
	if file := e.files(name); e.require(file != nil) {
		e.edits[name] = append(e.edits[name], Edit{verdict.Range{Start: start, End: end}, strings.ReplaceAll(text, "\n", file.Newline(start))})
	}
}

// replace changes code within the loop.
func (e *editor) replace(start, end int, text string) {
	e.inner = append(e.inner, Edit{verdict.Range{Start: start, End: end}, text})
}

// overwrite is replace for code that has inner edits, which its new text holds already.
func (e *editor) overwrite(edit Edit) {
	e.inner = append(slices.DeleteFunc(e.inner, func(inner Edit) bool { return edit.Holds(inner.Start) }), edit)
}

// substitute puts a variable in the place of a call.
func (e *editor) substitute(call hoisted, name string) {
	r := rangeOf(call.code)
	if next := e.file.Tokens.At(indexAt(e.file, r.End)); !call.IsPlain && next.Is(")", ",", ";") {
		e.include("utility")
		name = "std::move(" + name + ")"
	}
	e.overwrite(Edit{r, name})
}

// rename changes a name wherever some code has it on its own.
func (e *editor) rename(code source.Tokens, old, name string) {
	macros := e.file.Tokens.Macros()
	for i, t := range code {
		if e.require(!macros[t.Text].Mentions(old)); t.Text == old && !code.At(i-1).Is(".", "->") {
			e.replace(code[code.NameStart(i)].Start, t.End(), name)
		}
	}
}

// text returns some of the loop's code with the inner edits, and with \n for each line end.
func (e *editor) text(start, end int) string {
	var edits []Edit
	for _, edit := range e.inner {
		if start <= edit.Start && edit.End <= end && (edit.Start < end || start == end) {
			edits = append(edits, Edit{verdict.Range{Start: edit.Start - start, End: edit.End - start}, edit.Text})
		}
	}
	return lineEnds.Replace(Apply(e.file.Text[start:end], edits))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (e *editor) textOf(code source.Tokens) string {
	if len(code) == 0 {
		return ""
	}
	return e.text(code[0].Start, code[len(code)-1].End())
}

func indexAt(file *source.File, offset int) int {
	index, _ := file.TokenFrom(offset)
	return index
}

func rangeOf(code source.Tokens) verdict.Range {
	return verdict.Range{Start: code[0].Start, End: code[len(code)-1].End()}
}

func startsLine(file *source.File, offset int) bool {
	line := file.Line(offset)
	return offset == file.LineStart(line)+len(file.Indent(line))
}

// declare spells a variable of a type, with the star beside the name.
func declare(spelling, name string) string {
	if strings.HasSuffix(spelling, "*") || strings.HasSuffix(spelling, "&") {
		return spelling + name
	}
	return spelling + " " + name
}

func quoted(names ...string) string {
	for i, name := range names {
		names[i] = "`" + name + "`"
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return fmt.Sprintf("%s and %s", strings.Join(names[:len(names)-1], ", "), names[len(names)-1])
}
