package source

import (
	"slices"
	"strings"
)

// Kind is what a token is.
type Kind uint8

// The kinds of token. A Word is an identifier or a keyword, a Literal a string or a character,
// Punctuation an operator such as `+=` or a bracket, and a Directive a whole preprocessor line.
const (
	Word Kind = iota + 1
	Number
	Literal
	Punctuation
	Directive
)

// Token is a piece of code, with its offset in the text.
type Token struct {
	Text  string
	Start int
	Kind  Kind
}

// End returns the offset after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether the token is one of some texts.
func (t Token) Is(texts ...string) bool { return slices.Contains(texts, t.Text) }

// Inner returns a directive's tokens after the `#`, or those between a literal's quotes. Other tokens have none.
func (t Token) Inner() Tokens {
	var inner Tokens
	switch t.Kind {
	case Directive:
		inner = lex(t.Text, 1, false)
	case Literal:
		inner = lex(strings.TrimSuffix(t.Text, t.Text[:1]), 1, false)
	}
	for i := range inner {
		inner[i].Start += t.Start
	}
	return inner
}

// Tokens is a stretch of code.
type Tokens []Token

// At returns a token, or the zero Token for an index outside the stretch.
func (ts Tokens) At(index int) Token {
	if index < 0 || index >= len(ts) {
		return Token{}
	}
	return ts[index]
}

// Has reports whether some texts stand one after the other from an index on.
func (ts Tokens) Has(index int, texts ...string) bool {
	for i, text := range texts {
		if ts.At(index+i).Text != text {
			return false
		}
	}
	return true
}

// Index returns the first token that is one of some texts, or -1.
func (ts Tokens) Index(texts ...string) int {
	return slices.IndexFunc(ts, func(t Token) bool { return t.Is(texts...) })
}

// String spells the code on one line, with one space for each stretch of spacing and comments.
func (ts Tokens) String() string {
	var text strings.Builder
	for i, t := range ts {
		if i > 0 && ts[i-1].End() != t.Start {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}

// Flat returns the code with each directive replaced by its Inner tokens.
func (ts Tokens) Flat() Tokens {
	flat := make(Tokens, 0, len(ts))
	for _, t := range ts {
		if t.Kind == Directive {
			flat = append(flat, t.Inner()...)
		} else {
			flat = append(flat, t)
		}
	}
	return flat
}

// Mentions reports whether a name stands in the code, or in one of its directives.
func (ts Tokens) Mentions(name string) bool {
	return slices.ContainsFunc(ts, func(t Token) bool { return t.Text == name || t.Kind == Directive && t.Inner().Mentions(name) })
}

// NameStart returns where the name at an index starts, if scopes such as `a::b::` or `::` go before it.
func (ts Tokens) NameStart(index int) int {
	for ts.At(index - 1).Is("::") {
		if index--; ts.At(index-1).Kind == Word && !ts[index-1].Is("else", "do", "return", "case", "throw", "sizeof") {
			index--
		}
	}
	return index
}

// nesting is 1 for a bracket that opens, and -1 for one that closes. Angle brackets cannot be told from comparisons.
func (t Token) nesting() int {
	switch t.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	default:
		return 0
	}
}

// Closer returns the bracket that closes the one at an index, or -1.
func (ts Tokens) Closer(open int) int {
	if ts.At(open).nesting() != 1 {
		return -1
	}
	for i, depth := open, 0; i < len(ts); i++ {
		if depth += ts[i].nesting(); depth == 0 {
			return i
		}
	}
	return -1
}

// Split cuts the code at each separator outside brackets.
func (ts Tokens) Split(separator string) []Tokens {
	var parts []Tokens
	start, depth := 0, 0
	for i, t := range ts {
		if depth += t.nesting(); depth == 0 && t.Text == separator {
			parts, start = append(parts, ts[start:i]), i+1
		}
	}
	return append(parts, ts[start:])
}

// For is a `for` statement with three clauses, which lack their semicolons.
type For struct {
	Init, Condition, Step Tokens
	// Rest is all that follows the header.
	Rest Tokens
}

// For takes apart the header with which the code starts. A range-based loop has none, and
// neither has one with a directive in it, which may read in several ways.
func (ts Tokens) For() (For, bool) {
	end := ts.Closer(1)
	if !ts.Has(0, "for", "(") || end < 0 || slices.ContainsFunc(ts[:end], func(t Token) bool { return t.Kind == Directive }) {
		return For{}, false
	}
	clauses := ts[2:end].Split(";")
	if len(clauses) != 3 {
		return For{}, false
	}
	return For{Init: clauses[0], Condition: clauses[1], Step: clauses[2], Rest: ts[end+1:]}, true
}

// StatementEnd returns the last token of the statement that starts at an index, or the code's last if it does not end.
func (ts Tokens) StatementEnd(index int) int {
	// open holds each `if` that may yet get an `else`, and each `do` that awaits its `while`.
	var open []string
	for ; index < len(ts); index++ {
		switch t := ts[index]; {
		case t.Kind == Directive, t.Is("else"):
		case t.Is("do"):
			open = append(open, "do")
		case t.Is("if", "for", "while", "switch", "_Pragma"):
			if t.Is("if") {
				open = append(open, "if")
			}
			for index < len(ts) && !ts[index].Is("(") {
				index++
			}
			index = ts.closerOrLast(index)
		default:
			index = ts.simpleStatementEnd(index)
			for len(open) > 0 && (open[len(open)-1] == "do" || !ts.Has(index+1, "else")) {
				if open[len(open)-1] == "do" {
					index = ts.simpleStatementEnd(index + 1)
				}
				open = open[:len(open)-1]
			}
			if len(open) == 0 {
				return index
			}
			open = open[:len(open)-1]
		}
	}
	return len(ts) - 1
}

func (ts Tokens) closerOrLast(open int) int {
	if open < len(ts) && ts.Closer(open) >= 0 {
		return ts.Closer(open)
	}
	return len(ts) - 1
}

// simpleStatementEnd is StatementEnd for a block, or for what a semicolon ends.
func (ts Tokens) simpleStatementEnd(index int) int {
	if ts.Has(index, "{") {
		return ts.closerOrLast(index)
	}
	for ; index < len(ts) && !ts[index].Is(";"); index++ {
		if ts[index].nesting() > 0 {
			index = ts.closerOrLast(index)
		}
	}
	return min(index, len(ts)-1)
}

// Bare joins the code without any spacing.
func (ts Tokens) Bare() string {
	var text strings.Builder
	for _, t := range ts {
		text.WriteString(strings.Join(strings.Fields(t.Text), ""))
	}
	return text.String()
}
