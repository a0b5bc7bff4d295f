package source

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func texts(tokens Tokens) string {
	var all []string
	for _, t := range tokens {
		all = append(all, t.Text)
	}
	return strings.Join(all, "|")
}

func TestLex(t *testing.T) {
	for text, want := range map[string]string{
		"a+++=b->c::d>>=e":             "a|++|+=|b|->|c|::|d|>>=|e",
		"x=1.5e-3f+.5-0x1p+2-1'000;":   "x|=|1.5e-3f|+|.5|-|0x1p+2|-|1'000|;",
		`'"' /* " */ "//\"" // x`:      `'"'|"//\""`,
		"a // b \\\r\n c\rd":           "a|d",
		"\ufeff#if A /*\n*/ B\nx # y":  "#if A /*\n*/ B|x|#|y",
		"R\"x()\"\n)x\" caf\xe9":       "R\"x()\"\n)x\"|caf\xe9",
		"#if 0\ndon't\n#endif\nfor":    "#if 0|don|'t|#endif|for",
		"case 1:c='a';/* never closed": "case|1|:|c|=|'a'|;",
	} {
		if got := texts(Lex(text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got, want := texts(LexFine("a>>=1.5e-3")), "a|>|>|=|1|.|5e|-|3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryLineEndReadsTheSame(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		f := NewFile(strings.ReplaceAll("// a\n#define SUM total \\\n + more\n\tfor (i = f(a, b); i < n; ++i) // c\n\t\tSUM;\nx", "\n", newline))
		loop, ok := f.From(4, 2, 5).For()
		got := []string{loop.Init.String(), loop.Condition.String(), loop.Step.String(), loop.Rest.String(),
			f.Tokens.Macros()["SUM"].String(), f.Indent(5), f.Newline(len(f.Text))}
		if want := []string{"i = f(a, b)", "i < n", "++i", "SUM;", "total + more", "\t\t", newline}; !ok || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", newline, got, want)
		}
	}
}

func TestForNeedsThreePlainClauses(t *testing.T) {
	for text, want := range map[string]bool{
		"for (;;)": true, "for (int i = [] { return 0; }(); i < n; i++)": true,
		"for (auto x : xs)": false, "for (;;": false, "while (a)": false, "for (;\n#if A\nb\n#endif\n;)": false, "": false,
	} {
		if _, got := Lex(text).For(); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestStatementEnd(t *testing.T) {
	for _, statement := range []string{
		"x = f(a, []{ b; });", "{ a; { b; } }", "for (;;) if (a) b; else { c; }", "if (a) if (b) c; else d; else e;",
		"do if (a) b; while (c);", "if (a) do b; while (c); else d;", "#pragma omp for\nwhile (a) _Pragma(\"omp task\") b;",
	} {
		if code := Lex(statement + " next;"); code[code.StatementEnd(0)].End() != len(statement) {
			t.Errorf("%q ends at %q", statement, code[code.StatementEnd(0):].String())
		}
	}
	for _, unfinished := range []string{"if", "for (a;", "{ a;", "do a; while"} {
		if code := Lex(unfinished); code.StatementEnd(0) != len(code)-1 {
			t.Errorf("%q ends at token %d", unfinished, code.StatementEnd(0))
		}
	}
}

func TestPragmas(t *testing.T) {
	for text, want := range map[string]bool{
		"# pragma /* x */ omp for": true, `_Pragma ( "omp simd" )`: true, `#define PAR _Pragma("omp parallel")`: true,
		"// #pragma omp for": false, `puts("#pragma omp");`: false, "#pragma once": false, "#pragma ompx": false,
	} {
		if got := Lex(text).HasOpenMP(); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
	tokens := Lex("if (a)\n#ifdef X\n#pragma omp for\n#endif\n_Pragma(\"unroll 2\") for")
	code, pragmas := tokens.Before(len(tokens) - 1)
	if code != 3 || len(pragmas) != 2 || pragmas[0].Words.String() != "unroll 2" || !pragmas[1].IsOpenMP() || tokens.StartsStatement(len(tokens)-1) {
		t.Errorf("got %d, %v", code, pragmas)
	}
}

func TestNamedFiles(t *testing.T) {
	got := Lex("#include <a/b-c.h>\n# include \"d.h\"\n#define IN \"e.txt\"\n// \"no\"\nf('\"', \"g h\", \"\");").NamedFiles()
	if want := []string{"a/b-c.h", "d.h", "e.txt", "g h"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzFile(f *testing.F) {
	f.Add("\ufeffa; for (i = 0; i < 1e+3; i++) /* x */ \\\r\n b; R\"(\n)\" 'c' // d\n#if 0\nfor")
	f.Add("#include <a>\r#define A(x) _Pragma(\"omp x\") #x\r_Pragma(\") \" '")
	f.Fuzz(func(t *testing.T, text string) {
		for _, lex := range []func(string) Tokens{Lex, LexFine, LexPlain} {
			file, whole := NewFileWith(text, lex), ""
			for piece := range file.Pieces() {
				whole += piece
			}
			if whole != text[textStart(text):] {
				t.Fatalf("the pieces give %q", whole)
			}
			for i, token := range file.Tokens {
				for _, part := range append(token.Inner(), token) {
					if part.Text == "" || part.Kind == 0 || part.Text != text[part.Start:part.End()] {
						t.Fatalf("bad token %+v", part)
					}
				}
				if at, ok := file.TokenAt(file.Line(token.Start), file.Column(token.Start)); !ok || at != i {
					t.Fatalf("token %d is found as %d", i, at)
				}
				file.Tokens[i:].For()
				file.Tokens.Before(i)
			}
			file.Tokens.Pragmas()
			file.Tokens.Macros()
			file.Tokens.NamedFiles()
		}
		if !strings.Contains(text, "\r") {
			kinds := func(text string) (all []Kind) {
				for _, token := range Lex(text) {
					all = append(all, token.Kind)
				}
				return all
			}
			if lf, cr := kinds(text), kinds(strings.ReplaceAll(text, "\n", "\r")); !reflect.DeepEqual(lf, cr) {
				t.Fatalf("with LF %v, with CR %v", lf, cr)
			}
		}
	})
}
