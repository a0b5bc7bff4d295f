package enginetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lathe/internal/engine/verdict"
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
	if c.clang.Major < 16 && strings.Contains(c.source, "<ranges>") {
		t.Skip("clang 15 cannot compile the views of libstdc++")
	}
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
	forEachCase(t, func(t *testing.T, c labelledCase) {
		checkLabels(t, c.name, c.labelled, c.result)
		c.checkSuggestions(t, c.raceBuild("-O0"), "3")
	})
}

func TestLineEndsDoNotChangeVerdicts(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"private.c", "reductions.c"} {
		labelled := string(must(os.ReadFile("testdata/families/" + name))(t))
		for _, newline := range []string{"\r", "\r\n"} {
			p := newProject(t, map[string]string{name: "\ufeff" + strings.ReplaceAll(labelled, "\n", newline)})
			p.instrumented(buildCommand(name, "$CC", "", "") + "; ./prog")
			checkLabels(t, name, labelled, p.analyze())
		}
	}
}
