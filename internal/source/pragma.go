package source

import "slices"

// Pragma is a `#pragma` line or a `_Pragma("…")`.
type Pragma struct {
	// Token is the directive, or the operator's string.
	Token Token
	// Words start with the pragma's name, such as `omp`.
	Words Tokens
}

// IsOpenMP reports whether the pragma is one of OpenMP's.
func (p Pragma) IsOpenMP() bool { return p.Words.Has(0, "omp") }

// pragmaAt returns the pragma that starts at an index.
func (ts Tokens) pragmaAt(index int) (Pragma, bool) {
	if t := ts.At(index); t.Kind == Directive {
		if inner := t.Inner(); inner.Has(0, "pragma") {
			return Pragma{t, inner[1:]}, true
		}
	} else if ts.Has(index, "_Pragma", "(") && ts.Has(index+3, ")") {
		return Pragma{ts[index+2], ts[index+2].Inner()}, true
	}
	return Pragma{}, false
}

// Pragmas returns those in the code, and those in the macros that it defines.
func (ts Tokens) Pragmas() (pragmas []Pragma) {
	for i, t := range ts {
		if p, ok := ts.pragmaAt(i); ok {
			pragmas = append(pragmas, p)
		} else if t.Kind == Directive {
			pragmas = append(pragmas, t.Inner().Pragmas()...)
		}
	}
	return pragmas
}

// HasOpenMP reports whether any of the Pragmas is OpenMP's.
func (ts Tokens) HasOpenMP() bool { return slices.ContainsFunc(ts.Pragmas(), Pragma.IsOpenMP) }

// Before returns the last token of code before an index, or -1, and the pragmas between the two, the nearest first.
func (ts Tokens) Before(index int) (code int, pragmas []Pragma) {
	const operatorLength = 4
	for code = index - 1; code >= 0; code-- {
		if ts[code].Kind != Directive {
			if !ts.Has(code-operatorLength+1, "_Pragma") {
				break
			}
			code -= operatorLength - 1
		}
		if p, ok := ts.pragmaAt(code); ok {
			pragmas = append(pragmas, p)
		}
	}
	return code, pragmas
}

// StartsStatement reports whether a statement may be added before the token at an index.
// Before the sole body of an `if` or a loop it would take the body's place.
func (ts Tokens) StartsStatement(index int) bool {
	code, _ := ts.Before(index)
	return ts.At(code).Is(";", "{", "}")
}

// Macros returns the parameters and body of each macro that the code defines. Several definitions are joined.
func (ts Tokens) Macros() map[string]Tokens {
	macros := map[string]Tokens{}
	for _, t := range ts {
		if t.Kind != Directive {
			continue
		}
		if inner := t.Inner(); inner.Has(0, "define") && len(inner) > 1 {
			macros[inner[1].Text] = append(macros[inner[1].Text], inner[2:]...)
		}
	}
	return macros
}

// NamedFiles returns what may be a file's name: the text of each string, and of each `#include <…>`.
func (ts Tokens) NamedFiles() (names []string) {
	for _, t := range ts {
		switch t.Kind {
		case Literal:
			if len(t.Text) > 2 && t.Text[0] == '"' {
				names = append(names, t.Text[1:len(t.Text)-1])
			}
		case Directive:
			inner := t.Inner()
			if end := inner.Index(">"); inner.Has(0, "include", "<") && end > 2 {
				names = append(names, t.Text[inner[1].End()-t.Start:inner[end].Start-t.Start])
			}
			names = append(names, inner.NamedFiles()...)
		}
	}
	return names
}
