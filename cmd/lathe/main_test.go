package main

import (
	"os"
	"strings"
	"testing"

	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/wrapper"
)

// asLathe makes the test binary act as lathe itself.
const asLathe = "LATHE_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(withTestTools) != "" {
		registry = testTools
	}
	if os.Getenv(asLathe) != "" || len(os.Args) > 1 && os.Args[1] == wrapper.Command {
		main()
	}
	os.Exit(m.Run())
}

// expect runs lathe and checks its exit status and parts of its output.
func expect(t testing.TB, env proc.Env, dir string, args []string, code int, parts ...string) {
	t.Helper()
	result := pt.Must(proc.Run(t.Context(), proc.Command{Path: pt.Must(os.Executable()), Args: args, Dir: dir, Env: env.With(asLathe, "1")}))
	for _, part := range parts {
		if result.Code != code || !strings.Contains(result.Stdout+result.Stderr, part) {
			t.Fatalf("lathe %q: want status %d and %q, but it %s:\n%s%s", args, code, part, result.Ending(), result.Stdout, result.Stderr)
		}
	}
}

func TestUsageAndInputErrors(t *testing.T) {
	env, dir := pt.Env(t), pt.Dir(t, map[string]string{"bad.c": "int main(void) { return x; }\n"})
	expect(t, env, dir, []string{"paralelize"}, exitUsage, "Did you mean", "parallelize")
	expect(t, env, dir, []string{"--daemon-port", "70000"}, exitUsage, "--help")
	expect(t, env, dir, []string{"parallelize"}, exitUsage, "one source file")
	expect(t, env, dir, []string{"parallelize", "bad.c", "--timeout", "0"}, exitUsage, "positive")
	expect(t, env, dir, []string{"parallelize", "none.c"}, exitFailure, "does not exist")
	expect(t, env, dir, []string{"parallelize", "bad.c"}, exitFailure, "bad.c:1:25: error", "fix the build")
	expect(t, env, dir, []string{"rollback", "bad.c"}, 0, "No pragma")
}

func TestParallelizeAndRollBack(t *testing.T) {
	// The program reports its own time, so that the outcome does not depend on the machine.
	const source = `#include <stdio.h>
int a[500];
int main(void) {
	for (int i = 0; i < 500; i++)
		a[i] = i * i;
	for (int i = 1; i < 500; i++)
		a[i] ^= a[i - 1];
	printf("%d <DP_EXEC_TIME>%d</DP_EXEC_TIME>\n", a[499], __LINE__ == 8 ? 300 : 200);
}
`
	env, dir := pt.Env(t), pt.Dir(t, map[string]string{
		"my prog.c": source, ".discopop/project/configs/parallelize_tune/execution_time.json": `{"enabled": true}`,
	})
	apply := []string{"parallelize", "my prog.c", "--apply"}
	expect(t, env, dir, apply[:2], 0, "my prog.c:4 in main", "500 iterations seen", "my prog.c:6 in main", "sequential",
		"+\t#pragma omp parallel for\n", "Speed-up: 1.5x", "add --apply")
	expect(t, env, dir, apply, 0, "-fopenmp")
	if !strings.Contains(pt.Read(t, dir+"/my prog.c"), "#pragma omp parallel for") {
		t.Fatal("nothing was applied")
	}
	expect(t, env, dir, apply, exitFailure, "lathe rollback 'my prog.c'")
	expect(t, env, dir, []string{"rollback", "my prog.c"}, 0, "Rolled back 1 pragma.")
	if files := pt.Files(t, dir); len(files) != 1 || files["my prog.c"] != source {
		t.Errorf("the folder holds %q", files)
	}
}
