package patch

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"lathe/internal/project"
)

// Source is one version of a file's text.
type Source struct {
	text       string
	hash       string
	tokens     []token
	lineStarts []int
}

// NewSource reads a file's content.
func NewSource(content []byte) *Source {
	text := string(content)
	s := &Source{text: text, hash: project.Hash(content), tokens: lex(text), lineStarts: []int{0}}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
			s.lineStarts = append(s.lineStarts, i+1)
		}
	}
	return s
}

// Bytes returns the content.
func (s *Source) Bytes() []byte { return []byte(s.text) }

// line returns the 1-based line of an offset.
func (s *Source) line(offset int) int {
	return sort.SearchInts(s.lineStarts, offset+1)
}

// lineStart returns the offset of a 1-based line, or the text's end for a line past it.
func (s *Source) lineStart(line int) int {
	if line > len(s.lineStarts) {
		return len(s.text)
	}
	return s.lineStarts[max(line, 1)-1]
}

func (s *Source) lineText(line int) string {
	return s.text[s.lineStart(line):s.lineStart(line+1)]
}

// tokenFrom returns the index of the first token that starts at or after an offset, and whether it starts there.
func (s *Source) tokenFrom(offset int) (int, bool) {
	return slices.BinarySearchFunc(s.tokens, offset, func(t token, offset int) int { return cmp.Compare(t.start, offset) })
}

// tokenAt returns the index of the token that starts at a line and byte column.
func (s *Source) tokenAt(line, column int) (int, bool) {
	if line < 1 || column < 1 || column > len(s.lineText(line)) {
		return 0, false
	}
	return s.tokenFrom(s.lineStart(line) + column - 1)
}

// gapBefore returns the spacing and comments between a token and the one before it.
func (s *Source) gapBefore(index int) string {
	if index == 0 {
		return s.text[:s.tokens[0].start]
	}
	return s.text[s.tokens[index-1].end():s.tokens[index].start]
}

// Digest identifies the code from a position to the end of endLine, whatever its spacing and comments.
func (s *Source) Digest(line, column, endLine int) string {
	first, _ := s.tokenFrom(s.lineStart(line) + column - 1)
	last, _ := s.tokenFrom(s.lineStart(endLine + 1))
	var code []byte
	for _, t := range s.tokens[first:max(first, last)] {
		code = append(append(code, strings.TrimSpace(t.text)...), ' ')
	}
	return project.Hash(code)
}
