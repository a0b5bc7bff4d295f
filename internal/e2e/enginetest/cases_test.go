package enginetest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lathe/internal/engine/verdict"
)

var (
	labelComment  = regexp.MustCompile(` *// expect: (\w+) ?(.*)`)
	privateName   = regexp.MustCompile("vtable for|typeinfo|constinit|guard variable|`_[_A-Z]\\w*` (is|may)")
	clausePattern = regexp.MustCompile(`(\w+)\((?:([-+*&|^]+|min|max):)?([^)]*)\)`)
)

// labelledCase is a program that has been analysed.
type labelledCase struct {
	*project
	name, labelled, source string
	// output is that of the profiled run.
	output string
	result *verdict.Result
}

func buildCommand(name, cc, cxx, flags string) string {
	if filepath.Ext(name) == ".c" {
		return fmt.Sprintf("%s %s %s -o prog -lm", cc, flags, name)
	}
	standard := "17"
	if strings.HasPrefix(name, "cpp20") {
		standard = "20"
	}
	return fmt.Sprintf("%s -std=c++%s %s %s -o prog", cxx, standard, flags, name)
}

func labelledPrograms(t *testing.T) (paths []string) {
	for _, folder := range []string{"cases", "families", "libraries"} {
		found := must(filepath.Glob("testdata/" + folder + "/*"))(t)
		if paths = append(paths, found...); len(found) == 0 {
			t.Fatalf("no labelled programs in %s", folder)
		}
	}
	return paths
}

func analyseCase(t *testing.T, path string, on platform) labelledCase {
	c := labelledCase{name: filepath.Base(path), labelled: string(must(os.ReadFile(path))(t))}
	c.source = labelComment.ReplaceAllString(c.labelled, "")
	c.project = newProjectOn(t, map[string]string{c.name: c.source}, on)
	c.output = c.instrumented(buildCommand(c.name, "$CC", "$CXX "+on.cxxFlags, "-O2 "+on.flags) + "; " + on.emulator + " ./prog")
	c.result = c.analyze()
	return c
}

func forEachCase(t *testing.T, check func(*testing.T, labelledCase)) {
	for _, path := range labelledPrograms(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			check(t, analyseCase(t, path, platform{}))
		})
	}
}

func TestLabelledLoops(t *testing.T) {
	forEachCase(t, func(t *testing.T, c labelledCase) { checkLabels(t, c.name, c.labelled, c.result) })
}

func checkLabels(t *testing.T, file, labelled string, result *verdict.Result) {
	t.Helper()
	if slices.ContainsFunc(result.Warnings, func(warning string) bool { return !strings.Contains(warning, "threads") }) {
		t.Errorf("warnings: %q", result.Warnings)
	}
	for i, line := range strings.Split(labelled, "\n") {
		label := labelComment.FindStringSubmatch(line)
		if label == nil {
			continue
		}
		at := slices.IndexFunc(result.Loops, func(l verdict.Loop) bool { return l.File == file && l.Line == i+1 })
		if at < 0 {
			t.Errorf("%s:%d has no verdict", file, i+1)
			continue
		}
		loop := result.Loops[at]
		t.Logf("%s:%d: %s", file, i+1, describe(loop))
		if name := privateName.FindString(describe(loop)); name != "" {
			t.Errorf("%s:%d names %s, which the user cannot change", file, i+1, name)
		}
		if fault := labelFault(loop, label[1], label[2]); fault != "" {
			t.Errorf("%s:%d %s: %s", file, i+1, fault, describe(loop))
		}
	}
}

func describe(loop verdict.Loop) string {
	if loop.Pragma != nil {
		return strings.TrimSpace(loop.Pragma.Prelude + " parallel " + strings.Join(loop.Pragma.Clauses, " "))
	}
	var reasons []string
	for _, reason := range loop.Reasons {
		reasons = append(reasons, strings.TrimSuffix(reason.Message+" / "+reason.Hint, " / "))
	}
	return strings.Join(reasons, " // ")
}

func labelFault(loop verdict.Loop, verdict, detail string) string {
	switch {
	case verdict == "sequential" && loop.Pragma != nil:
		return "is UNSAFE"
	case verdict == "sequential" && !regexp.MustCompile(`\b(`+detail+`)\b`).MatchString(describe(loop)):
		return "should name " + detail
	case verdict == "parallel" && loop.Pragma == nil:
		return "is missed"
	case verdict == "parallel":
		if want, got := clauseItems(detail), clauseItems(strings.Join(loop.Pragma.Clauses, " ")); !slices.Equal(want, got) {
			return fmt.Sprintf("should have %q", want)
		}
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
