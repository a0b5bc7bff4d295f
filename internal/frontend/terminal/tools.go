package terminal

import (
	"fmt"
	"strings"

	"lathe/internal/frontend/tools"
)

// Tools writes a line for each tool.
func (p *Printer) Tools(all []tools.Tool) {
	var rows [][]styled
	for _, tool := range all {
		rows = append(rows, []styled{{bold, tool.Name}, {plain, FirstSentence(tool.Description)}})
	}
	p.table(rows)
}

// FirstSentence returns the start of a description, without its full stop.
func FirstSentence(text string) string {
	sentence, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(sentence, ".")
}

// JSON writes a document, in which it escapes the control characters that JSON lets pass.
func (p *Printer) JSON(text string) {
	var out strings.Builder
	for _, r := range text {
		if steers(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	fmt.Fprintln(p.w, out.String())
}
