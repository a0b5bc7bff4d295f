package source

import (
	"strings"
	"testing"
)

func TestStatement(t *testing.T) {
	for _, c := range []struct {
		text, rest string
		parts      int
		continues  bool
	}{
		{"a = f([] { return 1; });", " b;", 0, false},
		{"if (a) b; else if (c) continue;", " d;", 2, true},
		{"if constexpr (a) { b; }", " c;", 1, false},
		{"do { continue; } while (a);", " b;", 1, false},
		{"switch (a) { case 1: continue; default: break; }", " b;", 1, true},
		{"try { a; } catch (int) { b; } catch (...) { c; }", " d;", 3, false},
		{"{ a;\n#pragma b\nc; }", " d;", 3, false},
		{"again:", " a;", 0, false},
	} {
		s, ok := Lex(c.text + c.rest).Statement(0)
		if !ok || s.End() != len(c.text) || len(s.Parts) != c.parts || s.Continues() != c.continues {
			t.Errorf("%q: read %q in %d parts", c.text, texts(s.Tokens), len(s.Parts))
		}
	}
	tooDeep := strings.Repeat("{", MaxNesting+2) + strings.Repeat("}", MaxNesting+2)
	for _, text := range []string{"", "a", "if (a", "{ a;", "do a; while (b)", "f(a;", tooDeep} {
		if s, ok := Lex(text).Statement(0); ok {
			t.Errorf("%q: read %q", text, texts(s.Tokens))
		}
	}
}

func FuzzStatement(f *testing.F) {
	f.Add("if (a) { do b; while (c); } else try { case 1: x: } catch (...) { m(a) }\n#if\n")
	f.Fuzz(func(t *testing.T, text string) {
		var check func(Statement)
		check = func(s Statement) {
			at := s.Start()
			for _, part := range s.Parts {
				if part.Start() < at || part.End() > s.End() {
					t.Fatalf("%q is out of place in %q", texts(part.Tokens), texts(s.Tokens))
				}
				at = part.End()
				check(part)
			}
		}
		tokens := Lex(text)
		for i := range tokens {
			if s, ok := tokens.Statement(i); ok {
				check(s)
			}
		}
	})
}
