package team

import (
	"strings"
	"testing"
)

func TestSharingKeepsTheRestOfADirective(t *testing.T) {
	for _, c := range []struct {
		text, clause string
		op           operator
		want         string
	}{
		{"for", "private", "", "for private(x)"},
		{"for private(a) // why", "private", "", "for private(a, x) // why"},
		{"for shared(x), nowait", "lastprivate", "", "for nowait lastprivate(x)"},
		{"for private(x, b) reduction(-:c)", "reduction", "+", "for private(b) reduction(-:c, x)"},
		{"for reduction(+:a, x) /* sum */", "reduction", "*", "for reduction(+:a) reduction(*:x) /* sum */"},
		{"for private(a, \\\n x)", "firstprivate", "", "for private(a \\\n) firstprivate(x)"},
	} {
		if got := ParseDirective("#pragma omp "+c.text).share("x", c.clause, c.op).Text; got != "#pragma omp "+c.want {
			t.Errorf("%q became %q, want %q", c.text, got, c.want)
		}
	}
}

// A mend moves no line, since its trial finds each construct where it was.
func FuzzShare(f *testing.F) {
	for _, seed := range []string{"for private(x)", "parallel for private(x,\\\n y), reduction(+:x) // c", "for private(x,) shared(,x) linear(x:2)", "for private(x", "task shared()"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, clauses string) {
		text := "#pragma omp " + clauses
		d := ParseDirective(text)
		if d.Text == "" || strings.Contains(text, "\r") {
			return
		}
		if got := d.share("x", "lastprivate", "").Without("nowait").Text; strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func FuzzParseLog(f *testing.F) {
	f.Add("ran 1f\nloop 1f 2a 1\nrace 1f 2 0 5 1 2a 6 0 2a\nrace 1f 2\nunset 1f zz 2a\nran 2")
	f.Fuzz(func(t *testing.T, log string) {
		for _, e := range parseLog(log) {
			if length, isKnown := eventLengths[e.name]; !isKnown || len(e.values) != length {
				t.Errorf("got %+v", e)
			}
		}
	})
}
