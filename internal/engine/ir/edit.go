package ir

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var linkageWords = regexp.MustCompile(
	`^define( (private|internal|available_externally|linkonce_odr|weak_odr|linkonce|weak|dso_local|hidden|protected)\b)*`)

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

// IsCopiedWhereUsed reports whether no other unit calls the function without having a definition of its own.
func (f *Function) IsCopiedWhereUsed() bool {
	return f.Internal || f.AvailableExternally || strings.HasPrefix(f.Module.Lines[f.Line], "define linkonce_odr ")
}

// HeaderOfCopy returns the first line of an internal copy of the function, which has one more parameter unless that is "".
func (f *Function) HeaderOfCopy(name, parameter string) string {
	header, tail := extendList(f.Module.Lines[f.Line], name, parameter, func(t token) bool { return t.kind == tokenGlobal })
	if header = linkageWords.ReplaceAllString(header, "define internal"); parameter != "" {
		header += " inlinehint"
	}
	if f.attributeGroup >= 0 {
		header += " #" + strconv.Itoa(f.attributeGroup)
	}
	return header + personality.FindString(tail) + " {"
}

var personality = regexp.MustCompile(` personality ptr \S+`)

// CallOfCopy returns a call that passes the function's parameters on to a copy of it.
func (f *Function) CallOfCopy(name string) string {
	header, _ := extendList(f.Module.Lines[f.Line], name, "", func(t token) bool { return t.kind == tokenGlobal })
	return linkageWords.ReplaceAllString(header, "call")
}

// CountMentions counts how often the text names each function, also by an alias.
func (m *Module) CountMentions() map[*Function]int {
	counts := map[*Function]int{}
	for _, line := range m.Lines {
		for at := strings.IndexByte(line, '@'); at >= 0; at = strings.IndexByte(line, '@') {
			end := skipName(line, at+1)
			if g := m.symbols[unquote(line[at+1:end])]; g != nil && g.Function != nil {
				counts[g.Function]++
			}
			line = line[end:]
		}
	}
	return counts
}

// LabelLine is the index in Module.Lines of the block's label.
func (b *Block) LabelLine() int {
	line := b.Instrs[0].Line
	for strings.HasPrefix(b.Function.Module.Lines[line], " ") {
		line--
	}
	return line
}

// HasPlainName reports whether the block has a label that needs no quotes.
func (b *Block) HasPlainName() bool { return b.Name != "" && b.Name[0] != '"' }

var ownLabels = regexp.MustCompile(`\bblockaddress\(|^  (indirectbr|(%\S+ = )?callbr) | asm [a-z ]*"[^"]*:`)

// IsTiedToItsPlace reports whether an instruction cannot be copied, since it defines a label or works with the address of one.
func (in *Instr) IsTiedToItsPlace() bool {
	line := in.Function().Module.Lines[in.Line]
	return (in.Op == Unknown || in.Op == InlineAsm || strings.Contains(line, "blockaddress")) && ownLabels.MatchString(line)
}

// RenameLocals rewrites the names of values and blocks in some instructions. The names have no sigil,
// and isTarget is set for the goal of a jump. A quoted name keeps its quotes.
func RenameLocals(text string, rename func(name string, isTarget bool) string) string {
	var out strings.Builder
	var previous token
	done := 0
	for _, t := range lex(text, nil).tokens {
		if t.kind == tokenLocal {
			name := rename(t.text[1:], previous.text == "label")
			if strings.Contains(name, `"`) {
				name = `"` + strings.ReplaceAll(name, `"`, "") + `"`
			}
			out.WriteString(text[done:t.start] + "%" + name)
			done = t.start + len(t.text)
		}
		previous = t
	}
	return out.String() + text[done:]
}

// Redirected returns the first line of a direct call, changed to call another function with one more argument, unless that is "".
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
				item = strings.TrimSuffix(items.source()+", "+item, ", ")
			}
			if !c.done() {
				tail = " " + line[c.peek().start:]
			}
			return line[:symbol.start] + name + "(" + item + ")", tail
		}
	}
	return line, ""
}

// NotInlined returns the first line of a direct call, changed so that it stays a call whatever the callee asks for.
func (in *Instr) NotInlined() string {
	head, tail := extendList(in.Function().Module.Lines[in.Line], in.Callee.Text, "", func(t token) bool { return t.text == in.Callee.Text })
	return head + " noinline" + tail
}
