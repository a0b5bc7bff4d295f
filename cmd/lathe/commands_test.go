package main

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
)

// The program reports its own time, so that tuning does not depend on the machine: 200 s with a pragma, else 300.
var solver = map[string]string{
	"Makefile": "solve: src/main.c src/state.c\n\t$(CC) $(CFLAGS) $^ -o $@\n",
	"src/main.c": `#include <stdio.h>
int a[500];
int step(int x);
int main(void) {
	for (int i = 0; i < 500; i++)
		a[i] = i * i; /* ` + "\x1b]0;title\a \u202e" + ` */
	for (int i = 1; i < 500; i++)
		a[i] = step(a[i]);
	printf("%d <DP_EXEC_TIME>%d</DP_EXEC_TIME>\n", a[499], __LINE__ == 9 ? 300 : 200);
}
`,
	"src/state.c": "int state;\r\nint step(int x) {\r\n  int old = state;\r\n  state = x;\r\n  return old;\r\n}\r\n",

	".discopop/project/configs/parallelize_tune/execution_time.json": `{"enabled": true}`,
}

const setUpSolver = "analyze . --run ./solve"

func (s site) in(folder string) site {
	s.dir += "/" + folder
	return s
}

// output runs a command with some input, and returns what it wrote to standard output.
func (s site) output(input string, code int, args ...string) string {
	s.t.Helper()
	p := s.command(args...)
	p.Stdin = strings.NewReader(input)
	text, _ := p.Output()
	if p.ProcessState.ExitCode() != code {
		s.t.Fatalf("lathe %q: want status %d, but got %v:\n%s%s", args, code, p.ProcessState, text, p.log)
	}
	return string(text)
}

// onTerminal runs a command on a pty, and returns what that received.
func (s site) onTerminal(args string) string {
	s.t.Helper()
	p := s.command(strings.Fields(args)...)
	p.Stderr = nil
	terminal := pt.Must(pty.Start(p.Cmd))
	defer terminal.Close()
	text, _ := io.ReadAll(terminal) // Linux ends it with an error.
	if err := p.wait(); err != nil {
		s.t.Fatalf("lathe %s: %v\n%s", args, err, text)
	}
	return string(text)
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestAPersonAsksWhatAnAgentCan(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t).With("TERM", "xterm"), pt.Dir(t, solver))
	contains(t, s.onTerminal(setUpSolver), "1/3", "building an instrumented copy", "3/3", "\r\x1b[K\r\n", "1 of 2 loops", "\x1b[32mparallel\x1b[0m")

	// In a folder of the project.
	below := s.in("src")
	below.expect("explain main.c:7", 0, "main.c:7 in main", "sequential", "8 │         a[i] = step(a[i]);", "in state.c:",
		"4 │   state = x;  ◀ writes state", "3 │   int old = state;  ◀ later reads state")
	below.expect("explain main.c:2", 0, "loops start on lines 5, 7")
	below.expect("deps main.c:7 --type raw --var a", 0, "8 │", "To other lines", "8 → 9", "printf(", "in what it calls, on state: see `lathe explain main.c:7`")
	below.expect("effects step --access write", 0, "not pure, in 499 calls", "state  global  state.c:4  state = x;")
	below.expect("effects stop", exitFailure, "the nearest names are step")
	below.expect("hotspots --type loop --limit 1", 0, "█", "main.c:7  sequential  for (int i = 1;", "lathe analyze --time", "raise --limit")
	below.expect("patches 1", 0, "Suggestion 1 at main.c:5", "+++ b/src/main.c", "+\t#pragma omp parallel for\n", "lathe tune --apply")
	below.expect("patches 1 9", exitFailure, `no suggestion "9"`)
	s.expect("asm state.c --function step", 0, "step:")
	below.expect("patches --summary", 0, "1  main.c:5")
	below.expect("asm state.c --options -O2 --source", 0, "Compiler: local", "step:", "state = x;")

	// Elsewhere.
	away := s
	away.dir = t.TempDir()
	away.expect("explain "+s.dir+"/src/main.c:5:2:", 0, "src/main.c:5 in main", "parallel (suggestion 1)")
	away.expect("patches --summary -C "+s.dir, 0, "src/main.c:5")

	// Colour and control characters.
	piped, shown := s.output("", 0, "explain", "main.c:5"), s.onTerminal("patches")
	uncoloured := s.with("NO_COLOR", "1").onTerminal("explain main.c:5")
	for _, text := range []string{piped, shown, uncoloured} {
		if contains(t, text, `/* \x1b]0;title\a \u202e */`); strings.Contains(text, "\x1b]") || strings.Contains(text, "\x1b") != (text == shown) {
			t.Errorf("wrong escapes in %q", text)
		}
	}
	// A diff in a pipe must still apply.
	pt.Write(t, s.env.Get("HOME")+"/1.diff", s.output("", 0, "patches", "1"))
	pt.Shell(t, s.env, s.dir, `patch --dry-run --fuzz 0 -p1 <"$HOME/1.diff"`)

	// The agent's own answer, also from the daemon.
	want := s.startAgent().ask(t.Context(), "explain_parallelization", object{"project_path": s.dir, "file_path": "src/main.c", "start_line": 7}).text + "\n"
	daemon := s.startDaemon()
	for _, got := range []string{
		s.output("", 0, "explain", "main.c:7", "--json"),
		s.in("src").output("\ufeff"+`{"file_path": "main.c", "start_line": 7}`, 0, "call", "explain_parallelization", "-", "--json"),
	} {
		if got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	daemon.log.await(t, "explain_parallelization")
	daemon.stop(os.Interrupt)
	contains(t, s.output("", exitFailure, "explain", "none.c:1", "--json"), `"status":"error"`)

	// Tuning and applying.
	s.in("src").expect("tune --threads 2 --timeout 10m --launcher env --scratch-dir "+t.TempDir(), 0, "1.50x on 2 threads", "1  main.c:5  #pragma omp parallel for", "300.000 s", "Run `lathe apply 1`")
	s.expect("apply 1,9", exitPartial, "Applied 1 suggestion", `no suggestion "9": `+"`lathe patches`")
	s.expect("apply 1", 0, "already in that state")
	s.expect("explain main.c:7", 0, "7 │     for (int i = 1;", "without lathe's pragmas")
	s.expect("analyze", exitFailure, "run `lathe rollback` first")
	expect(t, s.env, s.dir+"/src", []string{"rollback"}, 0, "Rolled back 1 pragma")
	s.expect("tune --config none", exitFailure, "the defined ones are parallelize")

	// The report.
	expect(t, s.env, s.dir+"/src", []string{"report", "-o", "../out/r.html"}, 0, "Wrote")
	contains(t, pt.Read(t, s.dir+"/out/r.html"), "1.5×")
	expect(t, s.env, s.dir, []string{"report", "-o", "src/main.c"}, exitFailure, "left alone")

	// After an edit.
	pt.Write(t, s.dir+"/src/state.c", "int step(int x) { return x +; }\n")
	s.expect("explain main.c:7", 0, "stale: src/state.c changed", "Run `lathe analyze` again")
	s.expect("analyze", exitFailure, "| src/state.c:1:29: error")
	pt.Write(t, s.dir+"/src/state.c", "int step(int x) { return x + 1; }\n")
	// Without a daemon the job would die with the command.
	contains(t, s.output("", 0, "call", "gather_data", `{"config_name": "parallelize", "background": true}`), "\n  \"suggestions_found\": 2")
	if got := pt.Read(t, s.dir+"/src/main.c"); got != solver["src/main.c"] {
		t.Errorf("the source is now %q", got)
	}
	expect(t, s.env, s.dir, []string{"__complete", "tune", "--config", ""}, 0, "parallelize\nparallelize_tune\n")
}

func TestWrongCommandLines(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), t.TempDir())
	for args, want := range map[string]string{
		"explain": "one position", "explain a.c:x": "FILE:LINE", "deps a.c:9-3": "first comes before", "deps a.c:1 --type RAR": "RAW, WAR, WAW",
		"tune --timeout 5": "such as 90s", "tune --ids 1 --algorithm greedy": "ids", "apply": "lathe patches", "analyze --args 5": "name its source",
		"call nothing": "`lathe call` lists", "call build [1]": "JSON object", `call build {"a":1,}`: "at byte 8, invalid character '}'",
		"tune --threads 0": "number from 1", "hotspots --limit ten": "whole number",
	} {
		s.expect(args, exitUsage, want)
	}
	if left := pt.Must(os.ReadDir(s.dir)); len(left) > 0 {
		t.Errorf("they left %v", left)
	}
}

func TestPositionsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]span{
		"a.c": {"a.c", 0, 0}, "a.c:4": {"a.c", 4, 0}, "a.c:4-9": {"a.c", 4, 9}, "a.c:4–9": {"a.c", 4, 9}, "a.c:4,9": {"a.c", 4, 9},
		"a.c:4:17:": {"a.c", 4, 0}, " my dir/a.c:4\r": {"my dir/a.c", 4, 0}, "12:30/a.c": {"12:30/a.c", 0, 0}, "a:1.c:2": {"a:1.c", 2, 0},
	} {
		var got span
		if err := got.Set(text); err != nil || got != want {
			t.Errorf("%q is %#v (%v)", text, got, err)
		}
	}
}

func TestCommandsWithoutAProject(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), pt.Dir(t, map[string]string{"Makefile": "all:\n\t@exit 3\n"}))
	var listing struct{ Text string }
	pt.Check(t, json.Unmarshal([]byte(s.output("int twice(int n) { return 2 * n; }", 0, "asm", "-", "--compiler", "local", "--json")), &listing))
	contains(t, listing.Text, "twice(int):")
	s.expect("hotspots", exitFailure, "no project was found", "lathe analyze")
	s.expect("call", 0, "gather_data", "get_assembly")
	s.expect("call build", exitFailure, `"status": "failed"`)
	s.expect("call initialize_discopop_directory", 0, `"project_path": "`+s.dir)
	s.expect("patches", exitFailure, "not been analysed yet: run `lathe analyze`")
	expect(t, s.env, s.dir, []string{"--version", "--daemon-port", "1"}, 0, "lathe version")
	expect(t, s.env, s.dir, []string{"__complete", "call", "get_h"}, 0, "get_hotspots\tRank")

	script := pt.Must(proc.Run(t.Context(), proc.Command{Path: s.executable, Args: []string{"completion", "bash"}, Dir: s.dir, Env: s.env.With(asLathe, "1")}))
	bash := exec.Command("bash", "-c", `source /dev/stdin && complete -p lathe`)
	bash.Stdin, bash.Env = strings.NewReader(script.Stdout), s.env
	contains(t, string(pt.Must(bash.Output())), "-F __start_lathe")
}
