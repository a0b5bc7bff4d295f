package enginetest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"lathe/internal/base/proc"
	"lathe/internal/engine/verdict"
	"lathe/internal/transform/patch"
)

// withPragmas puts the suggestions of some loops into their source, all at once.
func withPragmas(t *testing.T, text string, loops []verdict.Loop) string {
	t.Helper()
	source := patch.NewSource([]byte(text))
	var patches []patch.Patch
	for _, loop := range loops {
		if loop.Pragma == nil {
			continue
		}
		p, refusal := source.Patch(loop)
		if refusal != nil {
			t.Fatalf("%s:%d: %s", loop.File, loop.Line, refusal.Message)
		}
		patches = append(patches, p)
	}
	return string(must(source.Render(patches...))(t))
}

// underArcher makes ThreadSanitizer understand OpenMP, and lets nested suggestions run in parallel too.
func (p *project) underArcher() proc.Env {
	archer := strings.TrimSpace(p.shell(p.env, p.clang.CC+" -print-file-name=libarcher.so"))
	return p.env.With("OMP_TOOL_LIBRARIES", archer).With("OMP_WAIT_POLICY", "passive").With("OMP_MAX_ACTIVE_LEVELS", "3").
		With("TSAN_OPTIONS", "ignore_noninstrumented_modules=1 atexit_sleep_ms=0")
}

// A clang that borrows its OpenMP library, as under scripts/with-clang.sh, has no Archer. Then only the outputs are compared.
var raceFlags = func() string {
	if os.Getenv("LATHE_TEST_BORROWS_OPENMP") != "" {
		return "-fopenmp"
	}
	return "-gline-tables-only -fopenmp -fsanitize=thread"
}()

// crashesClang has the programs on one of whose pragmas clang 19 crashes. The pipeline's compile check withdraws it.
var crashesClang = []string{"extern_globals_in_clauses.c", "extern_scalar_last_value.c"}

// raceBuild returns the command that builds the program under ThreadSanitizer, or with gcc where clang cannot.
func (c labelledCase) raceBuild(flags string) string {
	if slices.Contains(crashesClang, c.name) {
		return buildCommand(c.name, "gcc", "g++", flags+" -fopenmp")
	}
	return buildCommand(c.name, c.clang.CC, c.clang.CXX, flags+" "+raceFlags)
}

// checkSuggestions builds a program with all its suggestions, and requires the profiled run's output and no race.
func (c labelledCase) checkSuggestions(t *testing.T, build string, threadCounts ...string) {
	t.Helper()
	patched := withPragmas(t, c.source, c.result.Loops)
	if patched == c.source {
		return
	}
	c.write(c.name, patched)
	env := c.underArcher()
	c.shell(env, build)
	for _, threads := range threadCounts {
		run := c.try(env.With("OMP_NUM_THREADS", threads), "./prog")
		// Now and then Archer misses the end of a nested team, and then blames its master's stack. A real race shows again.
		if strings.Contains(run.Stderr, "Location is stack of thread") {
			run = c.try(env.With("OMP_NUM_THREADS", threads), "./prog")
		}
		if run.Code != 0 || run.Stdout != c.output {
			t.Errorf("after %s, %s threads print\n%s%s\ninstead of\n%s", build, threads, run.Stdout, run.Stderr, c.output)
		}
	}
}
