package rewrite

import (
	"slices"

	"lathe/internal/source"
)

// writeSplits turns strtok into strtok_r, whose state is a variable.
func (d *draft) writeSplits() {
	if len(d.judgement.Splits) == 0 {
		return
	}
	rest := d.newName("rest")
	d.say(PrivateCopy, "`strtok_r` takes the place of `strtok`, so that each iteration has its own position in the text that it splits.")
	for _, calls := range d.judgement.Splits {
		name, file := calls[0].File, d.files(calls[0].File)
		if !d.require(file != nil && (name == d.name || !file.Tokens.Mentions(rest))) {
			return
		}
		code := file.Tokens
		first, _ := file.TokenAt(calls[0].Line, calls[0].Column)
		edit := func(start, end int, text string) { d.edit(name, start, end, text) }
		if name == d.name && d.Holds(code.At(first).Start) {
			edit, d.first = d.replace, append(d.first, func() { d.w.line("char *%s = NULL;", rest) })
		} else if open := functionBody(code, first); d.require(open >= 0) {
			at := withComment(file, code[open].End())
			edit(at, at, "\n"+file.Indent(file.Line(code[open+1].Start))+"char *"+rest+" = NULL;")
		}
		for _, call := range slices.Compact(slices.SortedFunc(slices.Values(calls), source.Position.Compare)) {
			start, found := file.TokenAt(call.Line, call.Column)
			at := start
			for code.At(at).Is("std", "::") {
				at++
			}
			if d.require(found && code.Has(at, "strtok", "(")) {
				end := code.At(code.Closer(at + 1)).Start
				edit(code[start].Start, code[at].End(), "strtok_r")
				edit(end, end+1, ", &"+rest+")")
			}
		}
	}
}

// functionBody returns the index of the brace that opens the function around a token, or -1.
func functionBody(code source.Tokens, index int) int {
	for open := code.Enclosing(index); open >= 0; open = code.Enclosing(open) {
		before := code.At(open - 1)
		if code[open].Is("{") && (before.Is("const", "noexcept", "override") || before.Is(")") && !code.At(code.Opener(open-1)-1).Is("for", "while", "if", "switch", "catch")) {
			return open
		}
	}
	return -1
}
