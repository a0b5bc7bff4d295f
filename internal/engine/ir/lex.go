package ir

import (
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenNumber
	tokenLocal     // %name
	tokenGlobal    // @name
	tokenMetadata  // !name, !12, or the ! before a brace or string
	tokenAttribute // #12 or #dbg_declare
	tokenString
	tokenPunct
)

// A token's text keeps its sigil and quotes, so it can be written back as it is.
type token struct {
	kind  tokenKind
	text  string
	start int
}

func isNameByte(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' ||
		c == '_' || c == '.' || c == '$' || c == '-' || c == '+' || c >= 0x80
}

// skipName returns the end of the bare or quoted name that starts at i.
func skipName(text string, i int) int {
	if i < len(text) && text[i] == '"' {
		if end := strings.IndexByte(text[i+1:], '"'); end >= 0 {
			return i + end + 2
		}
		return len(text)
	}
	for i < len(text) && isNameByte(text[i]) {
		i++
	}
	return i
}

// cursor reads the tokens of one statement. Past the end it yields tokenEnd.
type cursor struct {
	text   string
	tokens []token
}

func lex(text string, buffer []token) cursor {
	tokens := buffer[:0]
	for i := 0; i < len(text); {
		c := text[i]
		kind, end := tokenPunct, i+1
		switch {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			i++
			continue
		case c == ';':
			for i < len(text) && text[i] != '\n' {
				i++
			}
			continue
		case c == '%':
			kind, end = tokenLocal, skipName(text, i+1)
		case c == '@':
			kind, end = tokenGlobal, skipName(text, i+1)
		case c == '!':
			kind, end = tokenMetadata, skipName(text, i+1)
		case c == '#':
			kind, end = tokenAttribute, skipName(text, i+1)
		case c == '"':
			kind, end = tokenString, skipName(text, i)
		case c >= '0' && c <= '9' || c == '-':
			kind, end = tokenNumber, skipName(text, i)
		case isNameByte(c):
			kind, end = tokenWord, skipName(text, i)
		}
		tokens = append(tokens, token{kind, text[i:end], i})
		i = end
	}
	return cursor{text, tokens}
}

func (c *cursor) done() bool { return len(c.tokens) == 0 }

func (c *cursor) peek() token {
	if c.done() {
		return token{}
	}
	return c.tokens[0]
}

func (c *cursor) next() token {
	t := c.peek()
	if !c.done() {
		c.tokens = c.tokens[1:]
	}
	return t
}

func (c *cursor) accept(text string) bool {
	if c.done() || c.tokens[0].text != text {
		return false
	}
	c.tokens = c.tokens[1:]
	return true
}

func nesting(t token) int {
	if t.kind == tokenPunct {
		switch t.text[0] {
		case '(', '[', '{', '<':
			return 1
		case ')', ']', '}', '>':
			return -1
		}
	}
	return 0
}

// group consumes a bracketed group and returns a cursor over its inside.
func (c *cursor) group() cursor {
	depth := 0
	for i, t := range c.tokens {
		if depth += nesting(t); depth <= 0 {
			inside := cursor{c.text, c.tokens[min(1, i):i]}
			c.tokens = c.tokens[i+1:]
			return inside
		}
	}
	c.tokens = nil
	return cursor{text: c.text}
}

// item consumes up to and including the next comma outside brackets.
func (c *cursor) item() cursor {
	depth := 0
	for i, t := range c.tokens {
		if depth += nesting(t); depth == 0 && t.text == "," {
			item := cursor{c.text, c.tokens[:i]}
			c.tokens = c.tokens[i+1:]
			return item
		}
	}
	item := *c
	c.tokens = nil
	return item
}

// source returns the text that the remaining tokens cover.
func (c *cursor) source() string {
	if c.done() {
		return ""
	}
	last := c.tokens[len(c.tokens)-1]
	return c.text[c.tokens[0].start : last.start+len(last.text)]
}

// unquote removes quotes and decodes \XX escapes.
func unquote(text string) string {
	if len(text) < 2 || text[0] != '"' {
		return text
	}
	text = text[1 : len(text)-1]
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) && text[i+1] == '\\' {
			i++
		} else if c == '\\' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c = byte(code)
				i += 2
			}
		}
		out.WriteByte(c)
	}
	return out.String()
}

// numberAfterSigil reads the 12 of !12 or #12, or returns -1.
func numberAfterSigil(text string) int {
	if len(text) < 2 || text[1] < '0' || text[1] > '9' {
		return -1
	}
	n, err := strconv.Atoi(text[1:])
	if err != nil {
		return -1
	}
	return n
}
