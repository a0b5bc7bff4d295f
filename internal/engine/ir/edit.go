package ir

import (
	"regexp"
	"slices"
	"strconv"
)

var linkageWords = regexp.MustCompile(
	`^define( (private|internal|available_externally|linkonce_odr|weak_odr|dso_local|hidden|protected))*`)

// CalleeIsReplaceable reports whether a direct call may reach another definition than this unit's,
// which may do something else: the symbol is weak, or a program may override a shared library's.
func (in *Instr) CalleeIsReplaceable() bool {
	callee := in.Direct()
	line := callee.Line
	if alias := callee.Module.aliases[in.Callee.Text]; alias != nil {
		line = alias.line
	}
	has := func(words ...string) bool {
		return slices.ContainsFunc(lex(callee.Module.Lines[line], nil).tokens, func(t token) bool { return slices.Contains(words, t.text) })
	}
	return has("weak", "linkonce") ||
		!has("internal", "private", "linkonce_odr", "weak_odr", "available_externally", "dso_local", "hidden", "protected")
}

// HeaderOfCopy returns the first line of an internal copy of the function, which has one more parameter.
func (f *Function) HeaderOfCopy(name, parameter string) string {
	header, _ := extendList(f.Module.Lines[f.Line], name, parameter, func(t token) bool { return t.kind == tokenGlobal })
	header = linkageWords.ReplaceAllString(header, "define internal") + " inlinehint"
	if f.attributeGroup >= 0 {
		header += " #" + strconv.Itoa(f.attributeGroup)
	}
	return header + " {"
}

// Redirected returns the first line of a direct call, changed to call another function with one more argument.
func (in *Instr) Redirected(name, argument string) string {
	head, tail := extendList(in.Function().Module.Lines[in.Line], name, argument, func(t token) bool { return t.text == in.Callee.Text })
	return head + tail
}

// extendList renames the first symbol that matches and adds an item to the list after it. It cuts the line after that list.
func extendList(line, name, item string, matches func(token) bool) (head, tail string) {
	for c := lex(line, nil); !c.done(); {
		if symbol := c.next(); matches(symbol) && c.peek().text == "(" {
			items := c.group()
			if !items.done() {
				item = items.source() + ", " + item
			}
			if !c.done() {
				tail = " " + line[c.peek().start:]
			}
			return line[:symbol.start] + name + "(" + item + ")", tail
		}
	}
	return line, ""
}
