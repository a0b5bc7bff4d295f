package patch

import (
	"slices"
	"strings"

	"lathe/internal/source"
)

// code is a source's tokens as words, which read the same whatever the spacing and the comments.
type code struct {
	words []string
	// index has the places of each word.
	index map[string][]int
	// directives has the places of OpenMP's.
	directives []int
	// functions has the name of the function whose body each word is in, or "".
	functions []string
}

func newCode(tokens source.Tokens) *code {
	c := &code{words: wordsOf(tokens), index: map[string][]int{}}
	for i, word := range c.words {
		if c.index[word] = append(c.index[word], i); isOpenMP(word) {
			c.directives = append(c.directives, i)
		}
	}
	c.functions = functionsOf(c.words)
	return c
}

// functionsOf takes an outermost block behind a parenthesis for a function. That is a guess, and serves only to tell twins apart.
func functionsOf(words []string) []string {
	functions, name, depth := make([]string, len(words)), "", 0
	for i, word := range words {
		switch {
		case depth > 0 || word == "{" && name != "":
			functions[i] = name
			if depth += nesting(word); depth == 0 {
				name = ""
			}
		case word == "(" && name == "" && i > 0:
			name = words[i-1]
		case word == ";" || word == "}":
			name = ""
		}
	}
	return functions
}

func nesting(word string) int {
	switch word {
	case "{":
		return 1
	case "}":
		return -1
	default:
		return 0
	}
}

// function returns the name of the function around a word, which may lie past the end.
func (c *code) function(word int) string {
	if word >= len(c.functions) {
		return ""
	}
	return c.functions[word]
}

// blockEnd returns the word that closes the block around a word, or the number of words.
func (c *code) blockEnd(word int) int {
	for depth := 0; word < len(c.words); word++ {
		if depth += nesting(c.words[word]); depth < 0 {
			break
		}
	}
	return word
}

func wordsOf(tokens source.Tokens) []string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		if words[i] = t.Text; t.Kind == source.Directive {
			words[i] = "#" + strings.Join(strings.Fields(t.Text[1:]), " ")
		}
	}
	return words
}

func (c *code) isElse(word int) bool {
	return word < len(c.words) && c.words[word] == "else"
}

// occurrences returns the first maxProbes wanted places at which some words stand.
func (c *code) occurrences(words []string, wanted func(word int) bool) (found []int) {
	if len(words) == 0 {
		return nil
	}
	rarest := 0
	for i, word := range words {
		if len(c.index[word]) < len(c.index[words[rarest]]) {
			rarest = i
		}
	}
	for _, at := range c.index[words[rarest]] {
		if at -= rarest; at >= 0 && at+len(words) <= len(c.words) && wanted(at) && slices.Equal(c.words[at:at+len(words)], words) {
			if found = append(found, at); len(found) == maxProbes {
				break
			}
		}
	}
	return found
}

// openMP starts the words by which lathe's patches are recognized.
const openMP = "#pragma omp"

func isOpenMP(word string) bool { return strings.HasPrefix(word, openMP) }
