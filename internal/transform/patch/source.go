package patch

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"lathe/internal/base/disk"
	"lathe/internal/workspace/project"
)

// Source is one version of a file's text.
type Source struct {
	text       string
	hash       string
	tokens     []token
	lineStarts []int
	lex        func(text string) []token
	code       func() *code
}

// NewSource reads the content of a C or C++ file.
func NewSource(content []byte) *Source {
	return newSource(string(content), lex)
}

// sourceOf is NewSource for a file that may also be a Makefile or the like.
func sourceOf(name, text string) *Source {
	if project.IsBuildFile(name) && !project.IsSource(name) {
		return newSource(text, lexPlain)
	}
	return newSource(text, lex)
}

func newSource(text string, lex func(string) []token) *Source {
	s := &Source{text: text, hash: disk.Hash([]byte(text)), tokens: lex(text), lineStarts: []int{0}, lex: lex}
	s.code = sync.OnceValue(func() *code { return newCode(s.tokens) })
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

// gap returns the offsets of the spacing and comments before a token, or before the text's end.
func (s *Source) gap(index int) (start, end int) {
	if end = len(s.text); index < len(s.tokens) {
		end = s.tokens[index].start
	}
	if index > 0 {
		start = s.tokens[index-1].end()
	}
	return start, end
}

func (s *Source) isBetweenTokens(offset int) bool {
	next, _ := s.tokenFrom(offset)
	start, _ := s.gap(next)
	return start <= offset
}

// Digest identifies the code from a position to the end of endLine, whatever its spacing and comments.
func (s *Source) Digest(line, column, endLine int) string {
	first, _ := s.tokenFrom(s.lineStart(line) + column - 1)
	last, _ := s.tokenFrom(s.lineStart(endLine + 1))
	var code []byte
	for _, t := range s.tokens[first:max(first, last)] {
		code = append(append(code, strings.TrimSpace(t.text)...), ' ')
	}
	return disk.Hash(code)
}
