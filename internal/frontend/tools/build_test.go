package tools

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lathe/internal/base/buildlog"
	builder "lathe/internal/build"
	pt "lathe/internal/testutil/projecttest"
)

type buildAnswer struct {
	Status, Message, Note, Output string
	Success                       bool
	ExitCode                      int    `json:"exit_code"`
	OutputDir                     string `json:"output_dir"`
	Errors, Warnings              []string
	FailedTests                   []buildlog.FailedTest `json:"failed_tests"`
	ErrorsOmitted                 int                   `json:"errors_omitted"`
	TestsOmitted                  int                   `json:"failed_tests_omitted"`
	WarningsOmitted               int                   `json:"warnings_omitted"`
}

func decodeBuildAnswer(t *testing.T, answer Answer) (decoded buildAnswer) {
	t.Helper()
	if len(answer.Text) > maxBuildAnswer {
		t.Errorf("the answer has %d bytes", len(answer.Text))
	}
	pt.Check(t, json.Unmarshal([]byte(answer.Text), &decoded))
	return decoded
}

func callBuild(t *testing.T, tool Tool, call Call, arguments object) buildAnswer {
	t.Helper()
	return decodeBuildAnswer(t, tool.Handler(t.Context(), call, pt.Must(json.Marshal(arguments))))
}

func TestBuildFindsAFolderUnderHome(t *testing.T) {
	call := Call{Env: pt.Env(t), Dir: t.TempDir()}
	pt.Write(t, filepath.Join(call.Env.Get("HOME"), "p/here"), "")
	if a := callBuild(t, buildTool(), call, object{"directory": "~/p", "command": "ls here"}); !a.Success {
		t.Errorf("the answer is %+v", a)
	}
}

func TestBuildPassesArgumentsAsTheyAre(t *testing.T) {
	call := Call{Env: pt.Env(t), Dir: pt.Dir(t, map[string]string{"a b/run it.sh": "#!/bin/sh\nprintf '<%s>' \"$@\"; echo odd >&2; exit 3\n"})}
	pt.Check(t, os.Chmod(filepath.Join(call.Dir, "a b/run it.sh"), 0o755))
	for _, args := range []any{[]string{" a,b ", "", "$(id);*"}, `[" a,b ", "", "$(id);*"]`, `' a,b ' "" $(id);*`} {
		a := callBuild(t, buildTool(), call, object{"directory": "a b", "command": "./run it.sh", "args": args})
		if a.Success || a.Status != "failed" || a.ExitCode != 3 || len(a.Errors) != 1 || !strings.HasSuffix(a.Errors[0], "odd") {
			t.Fatalf("the answer is %+v", a)
		}
		for name, want := range map[string]string{"stdout": "< a,b ><><$(id);*>", "stderr": "odd\n", "exit_code": "3\n"} {
			if got := pt.Read(t, filepath.Join(a.OutputDir, name)); got != want {
				t.Errorf("with %q, %s has %q", args, name, got)
			}
		}
		if mode := pt.Must(os.Stat(a.OutputDir)).Mode().Perm(); mode != 0o700 {
			t.Errorf("output_dir has mode %v", mode)
		}
	}
}

func TestBuildRefusals(t *testing.T) {
	call := Call{Env: pt.Env(t).With("PATH", t.TempDir()), Dir: t.TempDir()}
	for want, arguments := range map[string]object{
		"no CMakeLists.txt": {}, "is not a folder": {"directory": "absent"}, "no shell runs it": {"command": "make && make test"},
		"close the quote": {"command": "make 'a"}, "one of build_errors, test_failures": {"output_type": "all"}, "array of strings": {"args": []any{object{}}},
	} {
		if a := callBuild(t, buildTool(), call, arguments); a.Status != "error" || !strings.Contains(a.Message, want) {
			t.Errorf("%v gave %+v", arguments, a)
		}
	}
	if a := callBuild(t, cargoTool(), call, object{"command": " "}); !strings.Contains(a.Message, "name a cargo command") {
		t.Errorf("an empty command gave %+v", a)
	}
	a := callBuild(t, cargoTool(), call, object{"command": "test"})
	if a.Success || a.ExitCode != 127 || a.OutputDir == "" || !strings.Contains(a.Errors[0], "cargo was not found") ||
		a.FailedTests == nil || !strings.Contains(a.Note, "No test was executed") {
		t.Errorf("a missing cargo gave %+v", a)
	}
}

func TestBuildCountsWhatItLeavesOut(t *testing.T) {
	const script = `for i in $(seq 1000); do printf '\033[1ma.c:%d:1: warning:\033[0m dull\n' $i; done
for i in $(seq 500) $(seq 500); do printf 'b.c:%d:1: error: bad \377\000 byte\n' $i; done; exit 1`
	a := callBuild(t, buildTool(), Call{Env: pt.Env(t), Dir: t.TempDir()}, object{"command": "bash", "args": []string{"-c", script}})
	if a.Errors[0] != "b.c:1:1: error: bad ? byte" || len(a.Errors)+a.ErrorsOmitted != 500 || len(a.Warnings)+a.WarningsOmitted != 1000 {
		t.Errorf("the answer is %+v", a)
	}
}

func TestBuildAnswersFitWhateverTheEntries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// These grow most in JSON.
	letters := []string{"a", "\"", "\n", "\u2028", "é", "\\"}
	entry := func(i int) string {
		return fmt.Sprint(i, ":", strings.Repeat(letters[random.IntN(len(letters))], random.IntN(480)), ".")
	}
	for range 200 {
		r := builder.Result{ExitCode: 1, OutputDir: "/output", Commands: slices.Repeat([]string{strings.Repeat(`\`, 200)}, 3)}
		for i := range random.IntN(3) * random.IntN(30) {
			r.Errors.Add(entry(i))
		}
		for i := range random.IntN(60) {
			r.Warnings.Add(entry(i))
		}
		for i := range random.IntN(30) {
			r.Failed, r.Failures = r.Failed+1, append(r.Failures, buildlog.FailedTest{Test: fmt.Sprint(i), Message: entry(i)})
		}
		tests := random.IntN(2) == 0
		a := decodeBuildAnswer(t, newAnswer(describeBuild(r, tests), nil))
		if !tests && r.Failed > 0 {
			r.Errors.Total++
		}
		if len(a.Errors)+a.ErrorsOmitted != r.Errors.Total || len(a.FailedTests)+a.TestsOmitted != r.Failed || len(a.Warnings)+a.WarningsOmitted != r.Warnings.Total {
			t.Fatalf("entries are unaccounted for in %+v", a)
		}
		if len(a.Warnings) > 0 && a.ErrorsOmitted+a.TestsOmitted > 0 || r.Errors.Total > 0 && len(a.Errors) == 0 {
			t.Fatalf("errors were crowded out of %+v", a)
		}
	}
}

func TestGatherAndTuningReportBuildErrorsAtTheUsersLine(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	pt.Write(t, filepath.Join(s.caller.Dir, "sort.cpp"), "#include <algorithm>\nstruct P {};\nvoid f(P *p) { std::sort(p, p + 2); }\n")
	s.expect("set_compile_script", object{"script_body": "[ ! -e broken ] || $CXX -c sort.cpp || exit\n" + build}, "status", "success")
	s.expect("gather_data", object{"config_name": "run"}, "status", "success")
	pt.Write(t, filepath.Join(s.caller.Dir, "broken"), "")
	const want = "~sort.cpp:3:"
	s.expect("run_auto_tuning", object{"config_name": "run"}, "message", want, "errors.0", want, "errors.1", "<nil>")
	s.expect("gather_data", object{"config_name": "run", "force": true}, "message", want,
		"steps.instrumentation.errors.0", want, "steps.instrumentation.errors.1", "<nil>")
}

func TestAWrongNameGetsTheRightOne(t *testing.T) {
	for _, c := range []struct {
		tool         Tool
		wrong, right string
	}{{buildTool(), "cwd path dir workdir", "directory"}, {cargoTool(), "cwd path dir workdir", "directory"}, {assemblyTool(), "source", "code"}, {assemblyTool(), "path", "file_path"}} {
		for wrong := range strings.FieldsSeq(c.wrong) {
			answer := c.tool.Handler(t.Context(), Call{}, pt.Must(json.Marshal(map[string]string{wrong: "x"})))
			if text := strings.ReplaceAll(answer.Text, `\`, ""); !answer.IsError || !strings.Contains(text, fmt.Sprintf("did you mean %q", c.right)) {
				t.Errorf("%s with %s: %s", c.tool.Name, wrong, text)
			}
		}
	}
}

func TestLongOutputKeepsItsBeginningAndSaysWhatIsCut(t *testing.T) {
	for _, piece := range []string{"plain line\n", `"\`, "\u2028", "é"} {
		r := builder.Result{}
		fmt.Fprint(&r.Printed, "first", strings.Repeat(piece, 50_000), "last")
		fmt.Fprint(&r.Remarked, strings.Repeat(piece, 50_000))
		r.Warnings.Add("a.rs:1: warning: idle")
		a := decodeBuildAnswer(t, newAnswer(describeBuild(r, false), nil))
		if !strings.HasPrefix(a.Output, "first") || !strings.Contains(a.Output, "last\n[standard error]") || strings.Count(a.Output, " bytes cut") != 2 || len(a.Output) < 3000 || len(a.Warnings) != 1 {
			t.Errorf("the answer is %+v", a)
		}
	}
}
