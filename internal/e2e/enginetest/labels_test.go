package enginetest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lathe/internal/engine/verdict"
)

var (
	labelComment = regexp.MustCompile(` *// expect: (.*)`)
	// meantAsLabel matches a comment that a slip has kept from being a label.
	meantAsLabel  = regexp.MustCompile(`(?i)/[/*]\s*(expe?c?ts?\b|(\w+\s*:\s*)?(parallel|guarded|sequential|either)\b)`)
	labelGrammar  = regexp.MustCompile(`^(?:(parallel|guarded)((?: \w+\([^)]+\))*)|(sequential) (\S.*)|(either))$`)
	privateName   = regexp.MustCompile("vtable for|typeinfo|constinit|guard variable|`_[_A-Z]\\w*` (is|may)")
	clausePattern = regexp.MustCompile(`(\w+)\((?:([-+*&|^]+|min|max):)?([^)]*)\)`)
)

// label is what is expected of one loop.
type label struct{ verdict, detail string }

// labelsOf returns a line's labels, in the order of its loops.
func labelsOf(line string) (labels []label, err error) {
	comment := labelComment.FindStringSubmatch(line)
	if comment == nil {
		if slip := meantAsLabel.FindString(line); slip != "" {
			return nil, fmt.Errorf("%q does not start a label", slip)
		}
		return nil, nil
	}
	for _, text := range strings.Split(comment[1], ";") {
		m := labelGrammar.FindStringSubmatch(strings.TrimSpace(text))
		if m == nil {
			return nil, fmt.Errorf("%q is no label", text)
		}
		labels = append(labels, label{m[1] + m[3] + m[5], m[2] + m[4]})
	}
	return labels, nil
}

func TestMisspeltLabelsFail(t *testing.T) {
	for _, comment := range []string{
		"// expect: paralel", "// expect: sequential", "// expect: parallel private(x", "// expect: either x", "// expect: parallel;",
		"//expect: parallel", "// expct: parallel", "// expect parallel", "/* expect: either */", "// except: sequential a", "// parallel",
	} {
		if labels, err := labelsOf("for (;;) " + comment); err == nil {
			t.Errorf("%q is read as %v", comment, labels)
		}
	}
	labels, err := labelsOf("for (;;) // expect: sequential a|b; guarded private(x, y)")
	if want := []label{{"sequential", "a|b"}, {"guarded", " private(x, y)"}}; err != nil || !slices.Equal(labels, want) {
		t.Errorf("got %v, %v", labels, err)
	}
}

func checkLabels(t *testing.T, file, labelled string, result *verdict.Result) {
	t.Helper()
	if slices.ContainsFunc(result.Warnings, func(warning string) bool { return !strings.Contains(warning, "threads") }) {
		t.Errorf("warnings: %q", result.Warnings)
	}
	for i, line := range strings.Split(labelled, "\n") {
		labels, err := labelsOf(line)
		if err != nil {
			t.Errorf("%s:%d: %v", file, i+1, err)
		}
		loops := slices.DeleteFunc(slices.Clone(result.Loops), func(l verdict.Loop) bool { return l.File != file || l.Line != i+1 })
		if len(loops) < len(labels) {
			t.Errorf("%s:%d has %d labels, and %d verdicts", file, i+1, len(labels), len(loops))
			continue
		}
		for n, want := range labels {
			loop := loops[n]
			t.Logf("%s:%d: %s %q", file, i+1, describe(loop), loop.Evidence.Assumes)
			if name := privateName.FindString(describe(loop)); name != "" {
				t.Errorf("%s:%d names %s, which the user cannot change", file, i+1, name)
			}
			if fault := want.fault(loop); fault != "" {
				t.Errorf("%s:%d:%d %s: %s", file, i+1, loop.Column, fault, describe(loop))
			}
		}
	}
}

func describe(loop verdict.Loop) string {
	if pragma := loop.Pragma; pragma != nil {
		words := slices.Concat([]string{pragma.Prelude, "parallel"}, pragma.Clauses)
		if pragma.Guard != "" {
			words = append(words, "if("+pragma.Guard+")")
		}
		return strings.TrimSpace(strings.Join(words, " "))
	}
	var reasons []string
	for _, reason := range loop.Reasons {
		reasons = append(reasons, strings.TrimSuffix(reason.Message+" / "+reason.Hint, " / "))
	}
	return strings.Join(reasons, " // ")
}

func (l label) fault(loop verdict.Loop) string {
	switch {
	case l.verdict == "either":
	case l.verdict == "sequential" && loop.Pragma != nil:
		return "is UNSAFE"
	case l.verdict == "sequential":
		if !regexp.MustCompile(`\b(` + l.detail + `)\b`).MatchString(describe(loop)) {
			return "should name " + l.detail
		}
	case loop.Pragma == nil:
		return "is missed"
	case l.verdict == "guarded" && loop.Pragma.Guard == "":
		return "is UNSAFE without a guard"
	case l.verdict == "parallel" && loop.Pragma.Guard != "":
		return "should need no guard"
	case !slices.Equal(clauseItems(l.detail), clauseItems(strings.Join(loop.Pragma.Clauses, " "))):
		return fmt.Sprintf("should have %q", clauseItems(l.detail))
	}
	return ""
}

// clauseItems lists what clauses do to each variable.
func clauseItems(clauses string) []string {
	var items []string
	for _, clause := range clausePattern.FindAllStringSubmatch(clauses, -1) {
		for _, name := range strings.Split(clause[3], ",") {
			items = append(items, clause[1]+clause[2]+" "+strings.TrimSpace(name))
		}
	}
	slices.Sort(items)
	return items
}
