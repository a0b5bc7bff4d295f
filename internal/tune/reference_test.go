package tune

import "testing"

func printed(text string) output {
	return output{stdoutName: {text: text}}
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
		"a clock":                    {"at 10:00:01\n5\n", "at 10:00:02\n5\n", "at 10:01:00\n5\n", false, true},
	} {
		difference := newReference([]output{printed(c.first), printed(c.second)}).difference(printed(c.candidate), c.tolerant)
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
		if got := newReference([]output{printed(c.first), printed(c.second)}).verifies(); got != c.verifies {
			t.Errorf("%q and %q: got %v", c.first, c.second, got)
		}
	}
}

func FuzzReferenceAcceptsItsOwnRuns(f *testing.F) {
	f.Add("sum 5 took 1.2 s\n", "sum 5 took 11.25 s\n")
	f.Add("a  1\n", "a 1\n")
	f.Add("1\n", "x\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		r := newReference([]output{printed(first), printed(second)})
		if difference := r.difference(printed(first), false) + r.difference(printed(second), false); difference != "" {
			t.Error(difference)
		}
	})
}
