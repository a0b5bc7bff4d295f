package instrument

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lathe/internal/base/proc"
	"lathe/internal/workspace/toolchain"
)

// testdata/model.c drives the hooks with seeded random loop nests, and compares what the
// runtime recorded with a model that keeps every access of every byte.
func TestRuntimeAgreesWithTheSlowModel(t *testing.T) {
	const seeds = 400
	for name, flags := range map[string][]string{
		"as shipped":        append(targetFlags(), "-O2"),
		"renumbering often": {"-O1", "-DLATHE_LAST_TICK=90", "-DLATHE_RELEASED_PAGES=1", "-DLATHE_MANY_ROWS=7", "-DLATHE_MOST_ROWS=8", "-fsanitize=undefined", "-fsanitize-trap=undefined"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(dir, runtimeSources); err != nil {
				t.Fatal(err)
			}
			program := filepath.Join(dir, "model")
			build := exec.CommandContext(t.Context(), testClang(t).CC, append(flags, "-I", dir, "testdata/model.c", "-pthread", "-o", program)...)
			if output, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			output, err := exec.CommandContext(t.Context(), program, fmt.Sprint(seeds)).CombinedOutput()
			if err != nil || !strings.HasPrefix(string(output), fmt.Sprintf("%d nests agree", seeds)) {
				t.Fatalf("%v\n%s", err, output)
			}
			t.Log(string(output))
		})
	}
}

func testClang(t *testing.T) toolchain.Clang {
	t.Helper()
	clang, err := toolchain.FindClang(t.Context(), proc.Env(os.Environ()).With("HOME", t.TempDir()), "")
	if err != nil {
		t.Fatal(err)
	}
	return clang
}
