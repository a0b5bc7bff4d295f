package patch

import "strings"

// token is a word, a literal, one punctuation character or a whole preprocessor line.
// That is enough to tell code from comments and to recognize a loop after edits around it.
type token struct {
	text      string
	start     int
	directive bool
}

func (t token) end() int { return t.start + len(t.text) }

const byteOrderMark = "\xef\xbb\xbf"

// lex splits C or C++ text, in any encoding that extends ASCII, and drops comments and spacing.
func lex(text string) []token {
	var tokens []token
	at := len(text) - len(strings.TrimPrefix(text, byteOrderMark))
	for lineIsBlank := true; at < len(text); {
		if end := skipTrivia(text, at); end > at {
			lineIsBlank = lineIsBlank || isLineEnd(text[at])
			at = end
			continue
		}
		directive := lineIsBlank && text[at] == '#'
		end := tokenEnd(text, at)
		if directive {
			end = directiveEnd(text, at)
		}
		tokens = append(tokens, token{text: text[at:end], start: at, directive: directive})
		at, lineIsBlank = end, false
	}
	return tokens
}

// lexPlain splits text that is not C, where /* and quotes mean nothing, into words and punctuation.
func lexPlain(text string) []token {
	var tokens []token
	for at := len(text) - len(strings.TrimPrefix(text, byteOrderMark)); at < len(text); {
		end := at + 1
		for end < len(text) && isWordByte(text[at]) && isWordByte(text[end]) {
			end++
		}
		if strings.IndexByte(blanks, text[at]) < 0 {
			tokens = append(tokens, token{text: text[at:end], start: at})
		}
		at = end
	}
	return tokens
}

// skipTrivia returns the end of the space, line splice or comment at the offset, if there is one.
func skipTrivia(text string, at int) int {
	switch rest := text[at:]; {
	case strings.IndexByte(blanks, text[at]) >= 0:
		return at + 1
	case strings.HasPrefix(rest, "/*"):
		return after(text, at+2, "*/")
	case strings.HasPrefix(rest, "//"):
		for at < len(text) && !isLineEnd(text[at]) {
			at = max(at+1, spliceEnd(text, at))
		}
		return at
	default:
		return spliceEnd(text, at)
	}
}

// spliceEnd returns the end of the backslash and line break at the offset, if there is one.
func spliceEnd(text string, at int) int {
	if text[at] != '\\' {
		return at
	}
	rest := strings.TrimLeft(text[at+1:], " \t")
	if rest == "" || !isLineEnd(rest[0]) {
		return at
	}
	return len(text) - len(rest) + len(lineBreak(rest))
}

func directiveEnd(text string, at int) int {
	for at < len(text) && !isLineEnd(text[at]) {
		if end := skipTrivia(text, at); end > at {
			at = end
		} else {
			at = tokenEnd(text, at)
		}
	}
	return at
}

func tokenEnd(text string, start int) int {
	if text[start] == '"' || text[start] == '\'' {
		return literalEnd(text, start)
	}
	isNumber := '0' <= text[start] && text[start] <= '9'
	at := start
	for at < len(text) && (isWordByte(text[at]) || isNumber && text[at] == '\'') {
		at++
	}
	if at < len(text) && text[at] == '"' {
		switch text[start:at] {
		case "R", "LR", "uR", "UR", "u8R":
			const maxDelimiter = 16
			if delimiter, _, ok := strings.Cut(text[at+1:min(len(text), at+2+maxDelimiter)], "("); ok {
				return after(text, at+2+len(delimiter), ")"+delimiter+`"`)
			}
		}
	}
	return max(at, start+1)
}

// literalEnd stops at the line's end too, since skipped #if blocks may hold a lone apostrophe.
func literalEnd(text string, start int) int {
	for at := start + 1; at < len(text); {
		switch {
		case text[at] == text[start]:
			return at + 1
		case isLineEnd(text[at]):
			return at
		case text[at] == '\\':
			at = max(at+2, spliceEnd(text, at))
		default:
			at++
		}
	}
	return len(text)
}

// after returns the offset past the next closer, or the text's end.
func after(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

// lineBreak returns the first line break in text, or "".
func lineBreak(text string) string {
	i := strings.IndexAny(text, "\r\n")
	switch {
	case i < 0:
		return ""
	case strings.HasPrefix(text[i:], "\r\n"):
		return "\r\n"
	default:
		return text[i : i+1]
	}
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }

func isWordByte(b byte) bool {
	return b >= 0x80 || b == '_' || b == '$' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}
