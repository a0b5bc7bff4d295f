package build

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
	pt "lathe/internal/testutil/projecttest"
)

// hanging is a build that reports an error, and then waits in a grandchild of its own session.
const hanging = "all:\n\t@echo 'a.c:1:2: error: first' >&2; setsid sleep 600 & echo $$! >pid; while sleep 0.1; do echo waiting; done\n"

func checkEnded(t *testing.T, dir string) {
	t.Helper()
	if pid := pt.Must(strconv.Atoi(strings.TrimSpace(pt.Read(t, filepath.Join(dir, "pid"))))); proc.Running(pid) {
		t.Errorf("process %d outlived the build", pid)
	}
}

func TestTimeoutKeepsWhatWasPrinted(t *testing.T) {
	t.Parallel()
	dir := pt.Dir(t, map[string]string{"Makefile": hanging})
	result := pt.Must(Native(t.Context(), Request{Env: testEnv(t), Dir: dir, Timeout: 3 * time.Second}))
	if e := result.Errors.Entries; result.ExitCode != proc.TimeoutCode || len(e) < 2 || !strings.Contains(e[0], "timeout_seconds") || e[1] != "a.c:1:2: error: first" {
		t.Errorf("exit status %d with errors %q", result.ExitCode, e)
	}
	checkEnded(t, dir)
}

func TestProgressAndCancellation(t *testing.T) {
	t.Parallel()
	dir := pt.Dir(t, map[string]string{"Makefile": hanging})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var messages []string
	result, err := Native(ctx, Request{Env: testEnv(t), Dir: dir, Timeout: time.Minute, Progress: func(u progress.Update) {
		if messages = append(messages, u.Message); u.Message == "waiting" {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || messages[0] != "make -k" {
		t.Errorf("error %v after the updates %q", err, messages)
	}
	if code := pt.Read(t, filepath.Join(result.OutputDir, "exit_code")); code != "130\n" {
		t.Errorf("exit_code has %q", code)
	}
	checkEnded(t, dir)
}

func TestEndlessOutputIsStopped(t *testing.T) {
	t.Parallel()
	const limit = 1 << 20
	result := pt.Must(Native(t.Context(), Request{Env: testEnv(t), Dir: t.TempDir(), Command: "yes again", outputLimit: limit}))
	if result.Success() || !strings.Contains(result.Errors.Entries[0], "limit of 1 MiB") {
		t.Errorf("errors: %q", result.Errors.Entries)
	}
	if size := pt.Must(os.Stat(filepath.Join(result.OutputDir, "stdout"))).Size(); size < limit || size > 2*limit {
		t.Errorf("stdout has %d bytes", size)
	}
}

func TestAnAssertionInAPathWithSpaces(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(pt.Dir(t, map[string]string{
		"my project/Makefile":       "all:\ntest:\n\t@$(CC) \"$(CURDIR)/unit tests/a.c\" && ./a.out\n",
		"my project/unit tests/a.c": "#include <assert.h>\nint main(void) { assert(0); }\n",
	}), "my project")
	result := pt.Must(Native(t.Context(), Request{Env: testEnv(t), Dir: dir, Tests: true}))
	if len(result.Failures) != 1 || !strings.HasPrefix(result.Failures[0].Message, "unit tests/a.c:2: ") {
		t.Errorf("the failures are %+v", result.Failures)
	}
}

func TestSweep(t *testing.T) {
	base, now := t.TempDir(), time.Now()
	for name, f := range map[string]struct {
		age      time.Duration
		size     int64
		finished bool
	}{
		"new": {time.Minute, keptBytes / 2, true}, "running": {2 * time.Minute, 1, false},
		"large": {time.Hour, keptBytes / 2, true}, "small": {2 * time.Hour, 1, true},
		"running-large": {3 * time.Hour, keptBytes, false}, "old": {2 * keptFor, 1, true}, "abandoned": {2 * keptFor, 1, false},
	} {
		dir := filepath.Join(base, name)
		pt.Write(t, filepath.Join(dir, "stdout"), "")
		pt.Check(t, os.Truncate(filepath.Join(dir, "stdout"), f.size))
		if f.finished {
			pt.Write(t, filepath.Join(dir, exitCodeFile), "0\n")
		}
		for _, path := range append(pt.Must(filepath.Glob(dir+"/*")), dir) {
			pt.Check(t, os.Chtimes(path, now, now.Add(-f.age)))
		}
	}
	sweep(base, now)
	var left []string
	for _, entry := range pt.Must(os.ReadDir(base)) {
		left = append(left, entry.Name())
	}
	if want := []string{"new", "running", "running-large", "small"}; !slices.Equal(left, want) {
		t.Errorf("%q are left, want %q", left, want)
	}
}

func TestCargoArguments(t *testing.T) {
	for _, c := range []struct {
		command string
		args    []string
		want    string
		tests   bool
	}{
		{"build", []string{"--features", "a b"}, "build|--message-format=json|--features|a b", false},
		{"+nightly test", []string{"--", "--message-format=x", ""}, "+nightly|test|--message-format=json|--|--message-format=x|", true},
		{"+nightly", []string{"clippy"}, "+nightly|clippy|--message-format=json", false},
		{"cargo --config 'a = 1' t --no-run", nil, "--config|a = 1|t|--message-format=json|--no-run", false},
		{"check --message-format short", nil, "check|--message-format|short", false},
		{"nextest run", []string{"$(id)"}, "nextest|run|$(id)", true},
		{"fmt", nil, "fmt", false},
		{"--version", nil, "--version", false},
		{"--config", nil, "--config", false},
	} {
		got := strings.Join(pt.Must(parseCargo(c.command, c.args)).arguments(), "|")
		if tests := CargoRunsTests(c.command, c.args); got != c.want || tests != c.tests {
			t.Errorf("%s %q became %s, and running tests is %v", c.command, c.args, got, tests)
		}
	}
}

func TestWhatNeedsAShellIsRefused(t *testing.T) {
	for _, command := range []string{"cd sub; make", "CC=clang make", "make && make test"} {
		if _, err := words(command); err == nil || !strings.Contains(err.Error(), "no shell runs it") {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestCargoShowsTheTextThatWasAskedFor(t *testing.T) {
	t.Parallel()
	result := pt.Must(Cargo(t.Context(), Request{Env: testEnv(t), Dir: t.TempDir(), Command: "build --help"}))
	if printed := result.Output(2000); !strings.HasPrefix(printed, "Compile a local package") || !strings.Contains(printed, "cargo help build") {
		t.Errorf("it printed %q", printed)
	}
}

func TestCMakeBuildFolder(t *testing.T) {
	for want, files := range map[string][]string{
		"build":           nil,
		"build-lathe":     {"build/script.sh"},
		"out/build/debug": {"out/build/debug/CMakeCache.txt"},
		"cmake-build":     {"cmake-build/CMakeCache.txt", "build/script.sh"},
	} {
		dir := pt.Dir(t, map[string]string{"CMakeLists.txt": "", "another/CMakeCache.txt": sourceKey + ":INTERNAL=" + t.TempDir()})
		for _, file := range files {
			pt.Write(t, filepath.Join(dir, file), sourceKey+":INTERNAL="+dir+"\n")
		}
		if project, _ := findCMake(Request{Dir: dir}); project.binary != filepath.Join(dir, want) {
			t.Errorf("with %q the build folder is %s, want %s", files, project.binary, want)
		}
	}
}
