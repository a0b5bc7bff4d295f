package outcome

import "testing"

func printed(text string) Output {
	return Output{Stdout: {text: text}}
}

func TestOutputComparison(t *testing.T) {
	for name, c := range map[string]struct {
		first, second, candidate string
		tolerant, same           bool
	}{
		"last digit":                 {"1.23456\n", "1.23456\n", "1.23457\n", false, false},
		"last digit, reordered sum":  {"1.23456\n", "1.23456\n", "1.23457\n", true, true},
		"third digit, reordered sum": {"1.23456\n", "1.23456\n", "1.24456\n", true, false},
		"integers are exact":         {"1000000000\n", "1000000000\n", "1000000001\n", true, false},
		"not a number":               {"1.5\n", "1.5\n", "nan\n", true, false},
		"a missing line":             {"a\nb\n", "a\nb\n", "a\n", true, false},
		"spacing":                    {"a b\n", "a b\n", "a  b\n", true, false},
		"a number that varies":       {"sum 5 t=1.2\n", "sum 5 t=1.3\n", "sum 5 t=0.61\n", false, true},
		"a result beside it":         {"sum 5 t=1.2\n", "sum 5 t=1.3\n", "sum 6 t=0.61\n", false, false},
		"a steady duration":          {"Elapsed: 1.2 s\n", "Elapsed: 1.2 s\n", "Elapsed: 0.6 s\n", false, true},
		"a result in seconds":        {"period 1.2 s\n", "period 1.2 s\n", "period 0.6 s\n", false, false},
		"a steady share in a table of times": {"all 1.0 99.9\na 0.1 10\nb 0.2 20\nc 0.3 30\n", "all 1.1 99.9\na 0.2 11\nb 0.3 21\nc 0.4 31\n",
			"all 0.5 100.0\na 0.1 9\nb 0.1 19\nc 0.1 29\n", false, true},
		"a result after a list of times":   {"a 0.1\nb 0.2\nc 0.3\nsum 7\n", "a 0.2\nb 0.3\nc 0.4\nsum 7\n", "a 0.1\nb 0.1\nc 0.1\nsum 8\n", false, false},
		"a column of results beside times": {"1 5 0.1\n2 6 0.2\n3 7 0.3\n", "1 5 0.2\n2 6 0.3\n3 7 0.4\n", "1 5 0.1\n2 6 0.1\n3 8 0.1\n", false, false},
		"a clock":                          {"at 10:00:01\n5\n", "at 10:00:02\n5\n", "at 10:01:00\n5\n", false, true},
	} {
		difference := NewReference([]Output{printed(c.first), printed(c.second)}).Difference(printed(c.candidate), c.tolerant)
		if (difference == "") != c.same {
			t.Errorf("%s: the difference is %q", name, difference)
		}
	}
}

func TestOutputThatVerifiesNothing(t *testing.T) {
	for _, c := range []struct {
		first, second string
		verifies      bool
	}{{"", "", false}, {"took 1.2 s\n", "took 1.3 s\n", false}, {"7 in 1.2\n", "7 in 1.3\n", true}, {"a\n", "a\nb\n", false}} {
		if got := NewReference([]Output{printed(c.first), printed(c.second)}).Verifies(); got != c.verifies {
			t.Errorf("%q and %q: got %v", c.first, c.second, got)
		}
	}
}

func FuzzReferenceAcceptsItsOwnRuns(f *testing.F) {
	f.Add("sum 5 took 1.2 s\n", "sum 5 took 11.25 s\n")
	f.Add("a  1\n", "a 1\n")
	f.Add("1\n", "x\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		r := NewReference([]Output{printed(first), printed(second)})
		if difference := r.Difference(printed(first), false) + r.Difference(printed(second), false); difference != "" {
			t.Error(difference)
		}
	})
}
