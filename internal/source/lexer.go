// Package source reads C and C++ text as it is written, before the preprocessor, and names positions in it.
//
// Any bytes are a valid text: every encoding that extends ASCII, every kind of line end, and code that does not compile.
// Offsets count bytes from 0. Lines and columns count from 1, and columns count bytes, as clang's do.
package source

import (
	"slices"
	"strings"
)

// Blanks are the bytes of spacing.
const Blanks = " \t\r\n\f\v"

const byteOrderMark = "\xef\xbb\xbf"

// textStart returns the offset after a byte order mark.
func textStart(text string) int { return len(text) - len(strings.TrimPrefix(text, byteOrderMark)) }

// Lex splits C or C++ text into tokens, and drops comments and spacing.
func Lex(text string) Tokens { return lex(text, textStart(text), true) }

func lex(text string, at int, hasDirectives bool) Tokens {
	var tokens Tokens
	for lineIsBlank := true; at < len(text); {
		if end := skipTrivia(text, at); end > at {
			lineIsBlank = lineIsBlank || IsLineEnd(text[at])
			at = end
			continue
		}
		kind, end := scan(text, at)
		if hasDirectives && lineIsBlank && text[at] == '#' {
			kind, end = Directive, directiveEnd(text, at)
		}
		tokens = append(tokens, Token{Text: text[at:end], Start: at, Kind: kind})
		at, lineIsBlank = end, false
	}
	return tokens
}

// LexPlain splits text that is not C, where /* and quotes mean nothing, into words and single characters.
func LexPlain(text string) Tokens {
	var tokens Tokens
	for at := textStart(text); at < len(text); {
		kind, end := Word, wordEnd(text, at)
		if end == at {
			kind, end = Punctuation, at+1
		}
		if strings.IndexByte(Blanks, text[at]) < 0 {
			tokens = append(tokens, Token{Text: text[at:end], Start: at, Kind: kind})
		}
		at = end
	}
	return tokens
}

// LexFine is Lex with operators and numbers cut at each punctuation character, so that `>>` and `> >` read the same.
func LexFine(text string) Tokens {
	var tokens Tokens
	for _, t := range Lex(text) {
		if t.Kind != Punctuation && t.Kind != Number {
			tokens = append(tokens, t)
			continue
		}
		for at := 0; at < len(t.Text); {
			kind, length := Number, strings.IndexAny(t.Text[at:], ".+-")
			if t.Kind == Punctuation || length == 0 {
				kind, length = Punctuation, 1
			} else if length < 0 {
				length = len(t.Text) - at
			}
			tokens = append(tokens, Token{Text: t.Text[at : at+length], Start: t.Start + at, Kind: kind})
			at += length
		}
	}
	return tokens
}

// skipTrivia returns the end of the space, line splice or comment at the offset, if there is one.
func skipTrivia(text string, at int) int {
	switch rest := text[at:]; {
	case strings.IndexByte(Blanks, text[at]) >= 0:
		return at + 1
	case strings.HasPrefix(rest, "/*"):
		return after(text, at+2, "*/")
	case strings.HasPrefix(rest, "//"):
		for at < len(text) && !IsLineEnd(text[at]) {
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
	if rest == "" || !IsLineEnd(rest[0]) {
		return at
	}
	return len(text) - len(rest) + len(LineBreak(rest))
}

func directiveEnd(text string, at int) int {
	for at < len(text) && !IsLineEnd(text[at]) {
		if end := skipTrivia(text, at); end > at {
			at = end
		} else {
			_, at = scan(text, at)
		}
	}
	return at
}

// operators are those of several characters, each before the ones that it starts with.
var operators = strings.Fields("<<= >>= <=> ->* ... :: -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= .* ##")

// scan returns the kind and the end of the token at an offset.
func scan(text string, start int) (Kind, int) {
	switch first := text[start]; {
	case first == '"' || first == '\'':
		return Literal, literalEnd(text, start)
	case isDigit(first) || first == '.' && start+1 < len(text) && isDigit(text[start+1]):
		return Number, numberEnd(text, start)
	case isWordByte(first):
		end := wordEnd(text, start)
		if rawEnd := rawStringEnd(text, start, end); rawEnd > end {
			return Literal, rawEnd
		}
		return Word, end
	}
	if start+1 < len(text) && strings.IndexByte("<>=+-*.:&|#", text[start+1]) >= 0 {
		for _, operator := range operators {
			if strings.HasPrefix(text[start:], operator) {
				return Punctuation, start + len(operator)
			}
		}
	}
	return Punctuation, start + 1
}

func wordEnd(text string, at int) int {
	for at < len(text) && isWordByte(text[at]) {
		at++
	}
	return at
}

// numberEnd follows the preprocessor, for which 1e-3, 0x1p+2 and 1'000.f are one token each.
func numberEnd(text string, at int) int {
	for at++; at < len(text); at++ {
		isSign := (text[at] == '+' || text[at] == '-') && strings.IndexByte("eEpP", text[at-1]) >= 0
		isSeparator := text[at] == '\'' && at+1 < len(text) && isWordByte(text[at+1])
		if !isWordByte(text[at]) && text[at] != '.' && !isSign && !isSeparator {
			break
		}
	}
	return at
}

// rawStringEnd returns the end of the raw string that a word opens, or the word's end.
func rawStringEnd(text string, start, quote int) int {
	const maxDelimiter = 16
	if quote < len(text) && text[quote] == '"' && slices.Contains([]string{"R", "LR", "uR", "UR", "u8R"}, text[start:quote]) {
		if delimiter, _, ok := strings.Cut(text[quote+1:min(len(text), quote+2+maxDelimiter)], "("); ok {
			return after(text, quote+2+len(delimiter), ")"+delimiter+`"`)
		}
	}
	return quote
}

// literalEnd stops at the line's end too, since skipped #if blocks may hold a lone apostrophe.
func literalEnd(text string, start int) int {
	for at := start + 1; at < len(text); {
		switch {
		case text[at] == text[start]:
			return at + 1
		case IsLineEnd(text[at]):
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

// LineBreak returns the first line break in text, or "".
func LineBreak(text string) string {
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

// IsLineEnd reports whether a byte is LF or CR. Compilers end a line at either.
func IsLineEnd(b byte) bool { return b == '\n' || b == '\r' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool {
	return b >= 0x80 || b == '_' || b == '$' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || isDigit(b)
}
