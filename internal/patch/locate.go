package patch

import (
	"cmp"
	"slices"
	"strings"
)

// code is a source's tokens without what patches add, so that it reads the same with or without them.
type code struct {
	words []string
	// indexes holds each word's index among the source's tokens.
	indexes []int
}

// code leaves out every `parallel for` directive, and any of the preludes on the line before one.
func (s *Source) code(preludes []string) code {
	var c code
	for i, t := range s.tokens {
		if !t.directive || !parallelFor.MatchString(t.text) {
			c.words, c.indexes = append(c.words, strings.TrimSpace(t.text)), append(c.indexes, i)
			continue
		}
		if above := s.line(t.start) - 1; above > 0 && slices.Contains(preludes, strings.TrimSpace(s.lineText(above))) {
			first, _ := s.tokenFrom(s.lineStart(above))
			kept := c.wordFrom(first)
			c.words, c.indexes = c.words[:kept], c.indexes[:kept]
		}
	}
	return c
}

// wordFrom returns the first word at or after a token.
func (c code) wordFrom(token int) int {
	word, _ := slices.BinarySearch(c.indexes, token)
	return word
}

func (c code) isElse(word int) bool {
	return word < len(c.words) && c.words[word] == "else"
}

func (c code) occurrences(words []string) []int {
	var found []int
	for i := 0; i+len(words) <= len(c.words); i++ {
		if slices.Equal(c.words[i:i+len(words)], words) {
			found = append(found, i)
		}
	}
	return found
}

// agreement counts the equal words on both sides of a place in a and a place in b.
func agreement(a code, i int, b code, j int) int {
	after, before := 0, 0
	for i+after < len(a.words) && j+after < len(b.words) && a.words[i+after] == b.words[j+after] {
		after++
	}
	for before < i && before < j && a.words[i-before-1] == b.words[j-before-1] {
		before++
	}
	return before + after
}

// locate returns the token of current at which p's loop now starts. The code from the loop's
// start to the end of lastLine must be unchanged. Equal loops are told apart by their
// surroundings, and where that fails there is no answer: a twin may not be parallel.
func locate(base, current *Source, p Patch, lastLine int, preludes []string) (int, bool) {
	firstToken, found := base.tokenAt(p.Line, p.Column)
	if !found {
		return 0, false
	}
	endToken, _ := base.tokenFrom(base.lineStart(lastLine + 1))
	was, is := base.code(preludes), current.code(preludes)
	home, end := was.wordFrom(firstToken), was.wordFrom(endToken)
	if end <= home {
		return 0, false
	}
	words := was.words[home:end]

	type candidate struct{ word, score int }
	var candidates []candidate
	for _, word := range is.occurrences(words) {
		candidates = append(candidates, candidate{word, agreement(was, home, is, word)})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	twins := was.occurrences(words)
	for i, c := range candidates {
		if slices.ContainsFunc(twins, func(twin int) bool { return twin != home && agreement(was, twin, is, c.word) >= c.score }) {
			continue
		}
		tied := i+1 < len(candidates) && candidates[i+1].score == c.score
		// A body without braces can grow past its old end.
		grown := is.isElse(c.word+len(words)) && !was.isElse(end)
		return is.indexes[c.word], !tied && !grown
	}
	return 0, false
}
