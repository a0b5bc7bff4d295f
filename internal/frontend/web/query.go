package web

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var escape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// parseQuery reads what an encoder wrote as net/url does, and also what a person typed, which net/url
// would drop for a bare ";" or "%". In code, a bare "&" ends the value only before one of the names and "=".
func parseQuery(raw string, names []string) map[string]string {
	pieces, current := map[string][]string{}, ""
	for piece := range strings.SplitSeq(raw, "&") {
		name, value, assigns := strings.Cut(piece, "=")
		switch {
		case current == "code" && (!assigns || !slices.Contains(names, name)):
			pieces[current] = append(pieces[current], piece)
		case piece != "":
			current, pieces[name] = name, []string{value}
		}
	}
	values := map[string]string{}
	for name, parts := range pieces {
		values[name] = unescape(strings.Join(parts, "&"), name == "code")
	}
	return values
}

func unescape(value string, isCode bool) string {
	// Whoever spells a space as %20 means a plus by a plus. So does whoever types /std:c++20.
	if !strings.Contains(value, "%20") {
		if !isCode {
			value = strings.ReplaceAll(value, "c++", "c%2B%2B")
		}
		value = strings.ReplaceAll(value, "+", " ")
	}
	return escape.ReplaceAllStringFunc(value, func(escaped string) string {
		plain, _ := url.PathUnescape(escaped) // The pattern admits only valid ones.
		return plain
	})
}
