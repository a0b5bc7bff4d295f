package source

// Statement is one statement of a function's body.
type Statement struct {
	Tokens
	// Header is what stands in the parentheses of an if, a switch or a loop.
	Header Tokens
	// Parts are a block's statements, a loop's body, or the two arms of an if.
	Parts []Statement
}

// Start and End are the offsets of the statement's text.
func (s Statement) Start() int { return s.Tokens[0].Start }

// End is described with Start.
func (s Statement) End() int { return s.Tokens[len(s.Tokens)-1].End() }

// Is reports whether the statement starts with one of some tokens.
func (s Statement) Is(texts ...string) bool { return s.At(0).Is(texts...) }

// Body returns a block's statements, or else the statement alone.
func (s Statement) Body() []Statement {
	if s.Is("{") {
		return s.Parts
	}
	return []Statement{s}
}

// MaxNesting is how deep statements may lie within each other.
const MaxNesting = 256

// Statement reads the one that starts at an index. A directive counts as a statement of its own,
// and a macro that stands for the head of one is read together with what follows it.
func (ts Tokens) Statement(index int) (Statement, bool) { return ts.statement(index, 0) }

func (ts Tokens) statement(start, depth int) (s Statement, ok bool) {
	if start < 0 || start >= len(ts) || depth > MaxNesting {
		return s, false
	}
	at := start + 1
	part := func() bool {
		inner, ok := ts.statement(at, depth+1)
		s.Parts, at = append(s.Parts, inner), at+len(inner.Tokens)
		return ok
	}
	header := func() bool {
		end := ts.Closer(at)
		if !ts.Has(at, "(") || end < 0 {
			return false
		}
		s.Header, at = ts[at+1:end], end+1
		return true
	}
	switch first := ts[start]; {
	case first.Kind == Directive:
		ok = true
	case first.Is("{"):
		for ok = true; ok && !ts.Has(at, "}"); {
			ok = part()
		}
		at++
	case first.Is("if"):
		if ts.Has(at, "constexpr") {
			at++
		}
		if ok = header() && part(); ok && ts.Has(at, "else") {
			at++
			ok = part()
		}
	case first.Is("for", "while", "switch"):
		ok = header() && part()
	case first.Is("do"):
		if ok = part() && ts.Has(at, "while"); ok {
			at++
			ok = header() && ts.Has(at, ";")
			at++
		}
	case first.Is("try"):
		for ok = part(); ok && ts.Has(at, "catch"); {
			at++
			ok = header() && part()
		}
	case first.Is("case"), first.Kind == Word && ts.Has(at, ":"):
		colon := ts[start:].Index(":")
		at, ok = start+colon+1, colon > 0
	default:
		at, ok = ts.simpleEnd(start)
	}
	if !ok {
		return Statement{}, false
	}
	s.Tokens = ts[start:at]
	return s, true
}

func (ts Tokens) simpleEnd(start int) (int, bool) {
	for at := start; at < len(ts); at++ {
		switch {
		case ts[at].Is(";"):
			return at + 1, true
		case ts[at].nesting() < 0:
			return at, at > start && ts[at].Is("}")
		case ts[at].nesting() > 0:
			if at = ts.Closer(at); at < 0 {
				return 0, false
			}
		}
	}
	return 0, false
}

// Continues reports whether a statement has a `continue` for the loop around it.
func (s Statement) Continues() bool {
	if s.Is("for", "while", "do") {
		return false
	}
	for _, part := range s.Parts {
		if part.Continues() {
			return true
		}
	}
	return len(s.Parts) == 0 && s.Index("continue") >= 0
}

// Opener returns the bracket that opens the one at an index, or -1.
func (ts Tokens) Opener(closer int) int {
	if ts.At(closer).nesting() != -1 {
		return -1
	}
	return ts.Enclosing(closer)
}

// Enclosing returns the innermost bracket that is open before an index, or -1.
func (ts Tokens) Enclosing(index int) int {
	for i, depth := index-1, 0; i >= 0; i-- {
		if depth += ts[i].nesting(); depth > 0 {
			return i
		}
	}
	return -1
}

// Holds reports whether an offset lies within the code.
func (ts Tokens) Holds(offset int) bool {
	return len(ts) > 0 && ts[0].Start <= offset && offset < ts[len(ts)-1].End()
}
