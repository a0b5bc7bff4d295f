package patch

import (
	"iter"
	"strings"
)

// Lines returns the text's lines as the compiler counts them, without their breaks.
func (s *Source) Lines() []string {
	lines := make([]string, s.line(len(s.text)-1))
	for i := range lines {
		lines[i] = strings.TrimRight(s.lineText(i+1), "\r\n")
	}
	if len(lines) > 0 {
		lines[0] = strings.TrimPrefix(lines[0], byteOrderMark)
	}
	return lines
}

// Pieces yields all of the text in order: tokens, which are code, and the spacing and comments between them.
func (s *Source) Pieces() iter.Seq2[string, bool] {
	return func(yield func(text string, isCode bool) bool) {
		at := len(s.text) - len(strings.TrimPrefix(s.text, byteOrderMark))
		for _, t := range s.tokens {
			if !yield(s.text[at:t.start], false) || !yield(t.text, true) {
				return
			}
			at = t.end()
		}
		yield(s.text[at:], false)
	}
}
