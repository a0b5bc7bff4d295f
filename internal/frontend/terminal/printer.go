// Package terminal writes results for a person at a terminal. What comes from a project, such as
// source text and names, is never passed on as a control character.
package terminal

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"lathe/internal/base/proc"
	"lathe/internal/base/remedy"
	"lathe/internal/workflow/pipeline"
)

// Printer writes to one stream.
type Printer struct {
	// Flags maps the names of a tool's arguments to the flags that stand for them in messages.
	Flags map[string]string

	w io.Writer
	// A terminal that is not capable takes no escapes.
	terminal, capable, colour bool
}

// NewPrinter returns a Printer that uses colour only on a terminal, and there unless NO_COLOR is set.
func NewPrinter(w io.Writer, env proc.Env) *Printer {
	file, isFile := w.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd()))
	capable := terminal && env.Get("TERM") != "dumb"
	return &Printer{w: w, terminal: terminal, capable: capable, colour: capable && env.Get("NO_COLOR") == ""}
}

// style is the parameter of an ANSI escape.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// styled is text that may be shown in a style.
type styled struct {
	style style
	text  string
}

func (s style) of(format string, args ...any) styled {
	return styled{s, fmt.Sprintf(format, args...)}
}

// printf makes its strings harmless, and paints its styled arguments.
func (p *Printer) printf(format string, args ...any) {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = Harmless(arg)
		case styled:
			if args[i] = Harmless(arg.text); p.colour && arg.style != plain && arg.text != "" {
				args[i] = fmt.Sprintf("\x1b[%sm%s\x1b[0m", arg.style, args[i])
			}
		}
	}
	fmt.Fprintf(p.w, format, args...)
}

// Harmless spells out the characters that would steer a terminal or reorder the text around them.
func Harmless(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if steers(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func steers(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
}

// table writes indented rows in aligned columns, and leaves out a column that is empty throughout.
func (p *Printer) table(rows [][]styled) {
	width := func(cell styled) int { return utf8.RuneCountInString(Harmless(cell.text)) }
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		owed := 0
		for i, cell := range row {
			if cell.text != "" {
				p.printf("%s%s", strings.Repeat(" ", owed+2), cell)
				owed = widths[i] - width(cell)
			} else if widths[i] > 0 {
				owed += widths[i] + 2
			}
		}
		p.printf("\n")
	}
}

// Text writes a listing, in colour if it is a diff.
func (p *Printer) Text(text string) {
	for line := range strings.Lines(text) {
		look := plain
		switch {
		case strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- "):
			look = bold
		case strings.HasPrefix(line, "@@ "):
			look = cyan
		case line[0] == '+':
			look = green
		case line[0] == '-':
			look = red
		}
		p.printf("%s\n", styled{look, strings.TrimRight(line, "\r\n")})
	}
}

// diff keeps every byte for a file or a pipe, where `patch` may be waiting.
func (p *Printer) diff(text string) {
	if p.terminal {
		p.Text(text)
	} else {
		fmt.Fprint(p.w, text)
	}
}

// Warn writes each line of some warnings.
func (p *Printer) Warn(warnings ...remedy.Text) {
	for _, warning := range warnings {
		for line := range strings.Lines(p.word(warning)) {
			p.printf("%s %s\n", yellow.of("Warning:"), strings.TrimSpace(line))
		}
	}
}

// Note writes a tool's remark, if there is one.
func (p *Printer) Note(text remedy.Text) {
	if len(text) > 0 {
		p.printf("%s\n", p.word(text))
	}
}

// Count spells a number of things.
func Count[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Percent spells a share so that a small one is not taken for none.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share > 0 && share < 0.0995:
		return fmt.Sprintf("%.1f%%", 100*share)
	default:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
}

// Join spells a list of numbers.
func Join(numbers []int) string {
	return strings.Join(pipeline.IDStrings(numbers), ", ")
}

func bar(share float64, width int) string {
	filled := int(min(max(share, 0), 1)*float64(width) + 0.5)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}
