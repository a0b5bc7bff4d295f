package html

import (
	"slices"
	"strings"

	"lathe/internal/frontend/terminal"
	"lathe/internal/transform/patch"
)

// span is text with a class of the style sheet, or none.
type span struct{ Class, Text string }

const keywords = "alignas alignof auto bool break case catch char class const const_cast consteval constexpr continue decltype default delete " +
	"do double dynamic_cast else enum explicit extern false float for friend goto if inline int long mutable namespace new noexcept " +
	"nullptr operator override private protected public register reinterpret_cast restrict return short signed sizeof static " +
	"static_assert static_cast struct switch template this throw true try typedef typename union unsigned using virtual void volatile while"

// highlight returns the spans of each line.
func highlight(source *patch.Source) [][]span {
	known, lines := strings.Fields(keywords), [][]span{nil}
	breaks := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	for text, isCode := range source.Pieces() {
		class := ""
		switch _, isKeyword := slices.BinarySearch(known, text); {
		case !isCode && strings.TrimSpace(text) != "":
			class = "comment"
		case !isCode:
		case isKeyword:
			class = "keyword"
		case text[0] == '#':
			class = "directive"
		case strings.ContainsAny(text, `"'`) || '0' <= text[0] && text[0] <= '9':
			class = "literal"
		}
		for i, part := range strings.Split(breaks.Replace(text), "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			lines[len(lines)-1] = extend(lines[len(lines)-1], span{class, terminal.Harmless(part)})
		}
	}
	if len(lines[len(lines)-1]) == 0 {
		return lines[:len(lines)-1]
	}
	return lines
}

// extend joins spans of one class, which keeps the page small. The bound keeps a generated table on one line from taking quadratic time.
func extend(line []span, next span) []span {
	const longest = 1000
	if last := len(line) - 1; last >= 0 && line[last].Class == next.Class && len(line[last].Text) < longest {
		line[last].Text += next.Text
	} else if next.Text != "" {
		line = append(line, next)
	}
	return line
}
