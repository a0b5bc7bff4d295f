//go:build long

package enginetest

import (
	"slices"
	"strings"
	"testing"
)

// withAllPragmas puts every suggestion into the source at once.
func withAllPragmas(c labelledCase) string {
	lines := strings.Split(c.source, "\n")
	for _, loop := range slices.Backward(c.result.Loops) {
		if loop.Pragma != nil {
			line := lines[loop.Line-1]
			lines[loop.Line-1] = line[:loop.Column-1] + loop.Pragma.Prelude + "\n#pragma omp parallel for " +
				strings.Join(loop.Pragma.Clauses, " ") + "\n" + line[loop.Column-1:]
		}
	}
	return strings.Join(lines, "\n")
}

func TestSuggestionsKeepTheOutputAndDoNotRace(t *testing.T) {
	forEachCase(t, func(t *testing.T, c labelledCase) {
		if plain := c.shell(c.env, buildCommand(c.name, c.clang.CC, c.clang.CXX, "-O1")+"; ./prog"); plain != c.output {
			t.Errorf("the instrumented program printed\n%s\nand the plain one\n%s", c.output, plain)
		}
		c.write(c.name, withAllPragmas(c))
		archer := strings.TrimSpace(c.shell(c.env, c.clang.CC+" -print-file-name=libarcher.so"))
		env := c.env.With("OMP_TOOL_LIBRARIES", archer).With("OMP_WAIT_POLICY", "passive").
			With("TSAN_OPTIONS", "ignore_noninstrumented_modules=1")
		for _, build := range []string{
			buildCommand(c.name, "gcc", "g++", "-O1 -fopenmp"),
			buildCommand(c.name, c.clang.CC, c.clang.CXX, "-O1 -g -fopenmp -fsanitize=thread"),
		} {
			c.shell(env, build)
			for _, threads := range []string{"2", "7"} {
				if output := c.shell(env.With("OMP_NUM_THREADS", threads), "./prog"); output != c.output {
					t.Errorf("after %s, %s threads print\n%s\ninstead of\n%s", build, threads, output, c.output)
				}
			}
		}
	})
}
