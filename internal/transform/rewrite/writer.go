package rewrite

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// style is how a file's author lays out code.
type style struct {
	// step is one level of indentation, and gap what stands between `for` or `if` and the parenthesis.
	step, gap string
	// breaksBrace is set where an opening brace has a line of its own.
	breaksBrace, breaksFunctionBrace, isCamelCase, hasLineComments bool
}

var (
	camelCase = regexp.MustCompile(`^[a-z]+[A-Z]`)
	snakeCase = regexp.MustCompile(`^[a-z]+_[a-z]`)
)

func styleOf(file *source.File) style {
	steps := map[string]int{}
	var broken, brokenFunctions, gaps, camel int
	code := file.Tokens
	for i, t := range code {
		switch line := file.Line(t.Start); {
		case t.Is("{") && code.At(i-1).Is(")") && code.At(code.Opener(i-1)-1).Is("for", "if", "while"):
			broken += vote(startsLine(file, t.Start))
			fallthrough
		case t.Is("{"):
			if code.At(i-1).Is(")") && file.Indent(line) == "" {
				brokenFunctions += vote(startsLine(file, t.Start))
			}
			if next := code.At(i + 1); next.Kind != source.Directive && !next.Is("}", "") && startsLine(file, next.Start) {
				if step, isDeeper := strings.CutPrefix(file.Indent(file.Line(next.Start)), file.Indent(line)); isDeeper && step != "" {
					steps[step]++
				}
			}
		case t.Is("for", "if", "while"):
			gaps += vote(code.At(i+1).Start > t.End())
		case t.Kind == source.Word && code.At(i+1).Is("=", ";", ",") && (camelCase.MatchString(t.Text) || snakeCase.MatchString(t.Text)):
			camel += vote(camelCase.MatchString(t.Text))
		}
	}
	s := style{step: "    ", breaksBrace: broken > 0, breaksFunctionBrace: brokenFunctions > 0, isCamelCase: camel > 0, hasLineComments: strings.Contains(file.Text, "//")}
	for step, count := range steps {
		if cmp.Or(count-steps[s.step], strings.Compare(s.step, step)) > 0 {
			s.step = step
		}
	}
	if gaps >= 0 {
		s.gap = " "
	}
	return s
}

func vote(yes bool) int {
	if yes {
		return 1
	}
	return -1
}

// writer lays out new lines, and the file's own among them.
type writer struct {
	*editor
	lines  []string
	indent string
}

func (e *editor) writerAt(offset int) *writer {
	return &writer{editor: e, indent: e.file.Indent(e.file.Line(offset))}
}

var keyword = regexp.MustCompile(`^(for|if|while) \(`)

func (w *writer) line(format string, args ...any) {
	w.lines = append(w.lines, w.indent+fmt.Sprintf(keyword.ReplaceAllString(format, "$1"+w.style.gap+"("), args...))
}

func (w *writer) comment(text string) {
	if w.cxx || w.style.hasLineComments {
		w.line("// %s", text)
	} else {
		w.line("/* %s */", text)
	}
}

// open writes the head of a statement, or nothing for "", and starts its block.
func (w *writer) open(format string, args ...any) {
	switch {
	case format == "":
		w.line("{")
	case w.style.breaksBrace:
		w.line(format, args...)
		w.line("{")
	default:
		w.line(format+" {", args...)
	}
	w.indent += w.style.step
}

// reopen ends a block and starts the next part of its statement.
func (w *writer) reopen(head string) {
	if w.close(); !w.style.breaksBrace {
		w.lines, head = w.lines[:len(w.lines)-1], "} "+head
	}
	w.open("%s", head)
}

func (w *writer) close() { w.closeWith("}") }

func (w *writer) closeWith(text string) {
	w.indent = strings.TrimSuffix(w.indent, w.style.step)
	w.line("%s", text)
}

// under writes the head of a statement and its one line.
func (w *writer) under(head, body string) {
	w.line(strings.ReplaceAll(head, "%", "%%"))
	w.lines = append(w.lines, w.indent+w.style.step+body)
}

// copy writes some of the file's code with its layout, moved from the indentation of the line at anchor to the writer's.
func (w *writer) copy(start, anchor, end int) {
	base := w.file.Indent(w.file.Line(anchor))
	hasLongLiteral := slices.ContainsFunc(w.file.Between(start, end), func(t source.Token) bool {
		return t.Kind == source.Literal && strings.ContainsAny(t.Text, "\r\n")
	})
	for i, line := range strings.Split(w.text(start, end), "\n") {
		if rest, isIndented := strings.CutPrefix(line, base); i == 0 && start != w.file.LineStart(w.file.Line(start)) {
			line = w.indent + line
		} else if isIndented && strings.TrimSpace(line) != "" && !hasLongLiteral {
			line = w.indent + rest
		}
		w.lines = append(w.lines, line)
	}
}

// statement copies one with the comments above and beside it.
func (w *writer) statement(s source.Statement) {
	w.copy(leadOf(w.file, s.Start()), s.Start(), withComment(w.file, s.End()))
}

// lead copies the comments and empty lines above a statement.
func (w *writer) lead(s source.Statement) {
	start, end := leadOf(w.file, s.Start()), w.file.LineStart(w.file.Line(s.Start()))
	if start < end {
		w.copy(start, s.Start(), end)
		w.lines = w.lines[:len(w.lines)-1]
	}
}

// allocate declares a pointer to a new block, and ends the program if there is none.
func (w *writer) allocate(spelling, name, call string) {
	if w.cxx {
		call = "static_cast<" + spelling + ">(" + call + ")"
	}
	w.line("%s = %s;", declare(spelling, name), call)
	w.abortIfNull(name)
}

func (w *writer) abortIfNull(name string) {
	w.under("if (!"+name+")", w.library("abort", "stdlib")+"();")
}

func (w *writer) all(lines []string) {
	for _, line := range lines {
		w.line("%s", line)
	}
}

// verbatim writes a text whose later lines are indented for the line at anchor.
func (w *writer) verbatim(text string, anchor int) {
	base := w.file.Indent(w.file.Line(anchor))
	for i, line := range strings.Split(text, "\n") {
		if rest, isIndented := strings.CutPrefix(line, base); i == 0 {
			line = w.indent + line
		} else if isIndented && line != "" {
			line = w.indent + rest
		}
		w.lines = append(w.lines, line)
	}
}

// openFunction starts a body as most of the file's do.
func (w *writer) openFunction(head string) {
	if !w.style.breaksFunctionBrace {
		w.line("%s {", head)
		w.indent += w.style.step
		return
	}
	w.line("%s", head)
	w.open("")
}

// blankAbove moves the empty lines above a statement in front of what is written next.
func (w *writer) blankAbove(write func()) {
	at := len(w.lines)
	write()
	for i := at; i < len(w.lines); i++ {
		if w.lines[i] == "" {
			w.lines = slices.Insert(slices.Delete(w.lines, i, i+1), at, "")
			return
		}
		if text := strings.TrimSpace(w.lines[i]); text != "{" && !strings.HasPrefix(text, "#pragma omp") {
			return
		}
	}
}

// leadOf returns where the lines start that lie between a token and the line of the one before.
func leadOf(file *source.File, offset int) int {
	previous, _ := file.Gap(indexAt(file, offset))
	if !startsLine(file, offset) {
		return offset
	}
	return min(file.LineStart(file.Line(withComment(file, previous))+1), file.LineStart(file.Line(offset)))
}

// withComment moves the end of a token past a comment that is all the rest of its line.
func withComment(file *source.File, end int) int {
	_, next := file.Gap(indexAt(file, end))
	line := file.Line(end)
	lineEnd := file.LineStart(line) + len(strings.TrimRight(file.LineText(line), " \t\r\n"))
	if rest := file.Text[end:max(end, lineEnd)]; next < lineEnd || strings.Count(rest, "/*") > strings.Count(rest, "*/") {
		return end
	}
	return max(end, lineEnd)
}

// String returns the lines, of which the first continues the file's.
func (w *writer) String() string { return strings.TrimLeft(strings.Join(w.lines, "\n"), " \t") }

// editFor puts the lines in the place of a statement, in braces if only one may stand there.
func (w *writer) editFor(s source.Statement, isOne bool) Edit {
	start, text := s.Start(), w.String()
	if !isOne && !w.file.Tokens.StartsStatement(indexAt(w.file, start)) {
		// The brace goes where the author would have put it, after the head of the loop or the `if`.
		head := w.file.Tokens[indexAt(w.file, start)-1]
		outer, gap := w.file.Indent(w.file.Line(head.Start)), " "
		lines := slices.Clone(w.lines)
		for i, line := range lines {
			if !startsLine(w.file, start) && line != "" {
				lines[i] = w.style.step + line
			}
		}
		if w.style.breaksBrace || withComment(w.file, head.End()) > head.End() {
			gap = "\n" + outer
		}
		return Edit{verdict.Range{Start: withComment(w.file, head.End()), End: withComment(w.file, s.End())}, gap + "{\n" + strings.Join(lines, "\n") + "\n" + outer + "}"}
	}
	if !startsLine(w.file, start) {
		text = "\n" + w.file.Indent(w.file.Line(start)) + text
		start = len(strings.TrimRight(w.file.Text[:start], " \t"))
	}
	return Edit{verdict.Range{Start: start, End: withComment(w.file, s.End())}, text}
}
