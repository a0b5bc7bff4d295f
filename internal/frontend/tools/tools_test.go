package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"lathe/internal/engine/instrument"
	"lathe/internal/frontend/answer"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/wrapper"
)

func TestMain(m *testing.M) {
	wrapper.RunIfCalled(instrument.Rewrite)
	os.Exit(runInBothModes(m))
}

const program = `#include <stdio.h>
int a[1000];
int main(void) {
  long sum = 0;
  for (int i = 0; i < 1000; i++)
    a[i] = i % 7;
  for (int i = 1; i < 1000; i++)
    a[i] += a[i - 1];
  for (int i = 0; i < 1000; i++)
    sum += a[i];
  printf("%ld\n", sum);
}
`

const build = "$CC $CFLAGS src/main.c -o prog"

// session calls tools on one project.
type session struct {
	*testing.T
	caller Call
	source string
	// call is callTool, unless the answers hold measurements that differ from run to run.
	call func(*testing.T, Call, string, json.RawMessage) Answer
}

func newSession(t *testing.T) session {
	dir := pt.Dir(t, map[string]string{"src/main.c": program})
	return session{t, Call{Env: pt.Env(t), Dir: dir}, filepath.Join(dir, "src/main.c"), callTool}
}

// analysedSession has run gather_data with the configuration "run".
func analysedSession(t *testing.T) session {
	s := newSession(t)
	s.expect("initialize_discopop_directory", nil, "status", "success")
	s.expect("set_compile_script", object{"script_body": build}, "status", "success")
	s.expect("create_execution_configuration", object{"config_name": "run", "script_body": "./prog"}, "status", "success")
	s.expect("gather_data", object{"config_name": "run"}, "suggestions_found", "2", "steps.profiling.status", "success", "steps.build_restore.status", "skipped")
	return s
}

// expect calls a tool and checks pairs of a dotted path into its answer and the value there.
// A value that starts with "~" need only be contained.
func (s session) expect(name string, arguments object, pairs ...string) {
	s.Helper()
	all := object{"project_path": "."}
	maps.Copy(all, arguments)
	if name == "parallelize" {
		delete(all, "project_path")
	}
	answer := s.call(s.T, s.caller, name, pt.Must(json.Marshal(all)))
	var fields map[string]any
	pt.Check(s, json.Unmarshal([]byte(answer.Text), &fields))
	if answer.IsError != (fields["status"] == "error") {
		s.Errorf("%s: IsError is %v for %s", name, answer.IsError, answer.Text)
	}
	for pair := range slices.Chunk(pairs, 2) {
		got := fmt.Sprint(dig(fields, pair[0]))
		if part, loose := strings.CutPrefix(pair[1], "~"); got != pair[1] && (!loose || !strings.Contains(got, part)) {
			s.Fatalf("%s %v: %s is %q, want %q in\n%s", name, arguments, pair[0], got, pair[1], answer.Text)
		}
	}
}

func dig(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		switch container := value.(type) {
		case map[string]any:
			value = container[key]
		case []any:
			index, err := strconv.Atoi(key)
			if err != nil || index >= len(container) {
				return nil
			}
			value = container[index]
		default:
			return nil
		}
	}
	return value
}

func TestSetupNamesEachNextStep(t *testing.T) {
	s := newSession(t)
	s.expect("get_project_status", nil, "initialized", "false", "next_step", "~initialize_discopop_directory")
	s.expect("get_project_status", object{"project_path": "missing"}, "status", "error", "message", "~does not exist")
	s.expect("get_project_status", object{"project_path": nil}, "message", `~"project_path" is missing`)
	s.expect("get_configurations", nil, "compile_script", "<nil>", "configurations", "[]")
	s.expect("set_compile_script", object{"script_body": build}, "message", "~not initialized")
	s.expect("initialize_discopop_directory", object{"cflags": "-O3"}, "next_step", "~set_compile_script", "created_files.4", "~compile.sh")
	s.expect("initialize_discopop_directory", nil, "already_initialized", "true")
	s.expect("set_compile_script", object{"script_body": build}, "next_step", "~create_execution_configuration")
	s.expect("create_execution_configuration", object{"config_name": "a", "script_body": "./prog", "validate_script_body": "true"}, "next_step", "~gather_data")
	s.expect("create_execution_configuration", object{"config_name": "a", "script_body": "./prog 2"}, "validate_script_path", "<nil>")
	s.expect("create_execution_configuration", object{"config_name": "b", "script_body": "./prog"}, "config_name", "b")
	s.expect("set_compile_script", object{"script_body": build, "purpose": "validate"}, "applies_to.used_by", "[a]", "applies_to.ignored_for", "[b]")
	s.expect("get_configurations", nil, "settings.seq.CFLAGS", "-O3", "settings.seq.CXXFLAGS", "-O2", "settings.dp.CC", "discopop_cc",
		"configurations.0.execute_script", "#!/bin/bash\n./prog 2\n", "configurations.0.validate_script", "#!/bin/bash\ntrue\n")
	s.expect("gather_data", object{"config_name": "c"}, "message", "~the defined ones are a, b")
	s.expect("delete_execution_configuration", object{"config_name": "b"}, "deleted", "~configs/b")
	s.expect("get_project_status", nil, "configurations", "[a]", "pipeline.profiling.done", "false", "next_step", "~gather_data")
	s.expect("get_parallelization_patches", nil, "status", "error", "message", "~gather_data")

	s.caller.Env = s.caller.Env.With("PATH", t.TempDir())
	s.expect("gather_data", object{"config_name": "a"}, "message", "~apt-get install")
}

func TestQueries(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	if files := pt.Files(t, s.caller.Dir); len(files) != 1 {
		t.Errorf("the analysis left files in the project: %q", slices.Collect(maps.Keys(files)))
	}
	s.expect("get_parallelization_patches", nil, "num_suggestions", "2", "warning", "<nil>", "patches.0.type", "doall", "patches.0.source_file", s.source,
		"patches.0.evidence.iterations", "1000", "patches.1.patch_content", "~\n+  #pragma omp parallel for reduction(+:sum)\n   for")
	s.expect("get_parallelization_patches", object{"detail": "summary", "pattern_ids": []int{2, 9}, "file_path": "main.c"},
		"num_suggestions", "1", "files.0.suggestions.0.line", "9", "files.0.suggestions.0.type", "reduction")
	s.expect("get_parallelization_patches", object{"limit": "1"}, "truncated", "true", "patches.1", "<nil>")
	s.expect("explain_parallelization", object{"file_path": "src/main.c", "start_line": "8"}, "regions.0.outcome", "rejected",
		"regions.0.reasons.0.dependency.type", "RAW", "regions.0.reasons.0.dependency.variable", "a", "regions.0.reasons.0.dependency.sink.line", "8")
	s.expect("explain_parallelization", object{"file_path": s.source, "start_line": 5}, "regions.0.suggestions.0.pattern_id", "1")
	s.expect("explain_parallelization", object{"file_path": s.source, "start_line": 1}, "num_regions", "0", "next_step", "~5, 7, 9")
	s.expect("explain_parallelization", object{"file_path": "other.c", "start_line": 1}, "message", "~whose files are src/main.c")
	s.expect("get_execution_results", nil, "num_runs", "2", "num_failed", "0", "execution_results.run", "~label:mcp")

	pt.Write(t, s.source, program)
	s.expect("gather_data", object{"config_name": "run"}, "steps.profiling.reason", "results_are_current")
	pt.Write(t, s.source, strings.Replace(program, "  long sum", "  for (int k = 0; k < 9; k++)\n    a[k] = 1;\n  long sum", 1))
	s.expect("get_parallelization_patches", nil, "stale", "true", "warning", "~src/main.c changed", "next_step", "Call gather_data again.")
	s.expect("get_project_status", nil, "pipeline.profiling.stale", "true")
	s.expect("gather_data", object{"config_name": "run"}, "suggestions_found", "3")
	s.expect("get_parallelization_patches", nil, "stale", "<nil>", "patches.0.line", "7", "patches.1.line", "11", "patches.2.line", "4")
}

func TestStalenessFollowsWhatTheBuildReads(t *testing.T) {
	t.Parallel()
	watched := map[string]string{
		"p/src/table.def": "1,", "p/src/size": "2", "beside/more.def": "3", "p/config.h.in": "#define N @N@\n",
		"p/tools/flags.txt": "-O1", "p/tools/run.py": "",
		"p/build": "#!/bin/sh\nsed s/@N@/1/ config.h.in >src/config.h; $CC \"$@\" src/main.c -o prog\n",
	}
	unwatched := map[string]string{"p/small.in": "1", "p/prog": "old", "p/unused.py": "", "p/src/unused.def": ""}
	files := map[string]string{"p/src/main.c": "int t[] = {\n#include \"table.def\"\n#include \"size\"\n,\n#include \"../../beside/more.def\"\n};\n#include \"config.h\"\n" + program}
	maps.Copy(files, watched)
	maps.Copy(files, unwatched)
	dir := pt.Dir(t, files)
	s := session{T: t, caller: Call{Env: pt.Env(t), Dir: filepath.Join(dir, "p")}, call: callTool}
	s.expect("initialize_discopop_directory", nil, "status", "success")
	s.expect("set_compile_script", object{"script_body": "sh ./build @tools/flags.txt"}, "status", "success")
	s.expect("create_execution_configuration", object{"config_name": "run", "script_body": "sh tools/run.py; ./prog <small.in"}, "status", "success")
	s.expect("gather_data", object{"config_name": "run"}, "suggestions_found", "2")
	for file := range unwatched {
		pt.Write(t, filepath.Join(dir, file), "edited")
	}
	s.expect("get_parallelization_patches", nil, "stale", "<nil>")
	for _, file := range slices.Sorted(maps.Keys(watched)) {
		text := watched[file]
		pt.Write(t, filepath.Join(dir, file), text+" ")
		s.expect("get_parallelization_patches", nil, "warning", "~"+filepath.Base(file)+" changed")
		pt.Write(t, filepath.Join(dir, file), text)
	}
}

func TestManagingPatches(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	manage := func(action string, ids any, pairs ...string) {
		t.Helper()
		s.expect("manage_patches", object{"action": action, "suggestion_ids": ids}, pairs...)
	}
	manage("apply", nil, "message", "~needs suggestion_ids")
	manage("load", nil, "status", "error", "message", "~no saved list")
	manage("clear", nil, "status", "partial", "returncode", "3")
	manage("apply", "9", "status", "error", "returncode", "1")
	manage("apply", []int{9, 2}, "status", "partial", "returncode", "2", "applied_now", "[2]", "not_applied", "[9]", "next_step", "~-fopenmp")
	manage("apply", "1,2", "returncode", "0", "applied_now", "[1]")
	s.expect("get_project_status", nil, "applied_suggestions", "[2 1]", "pipeline.profiling.stale", "false")
	s.expect("gather_data", object{"config_name": "run"}, "status", "error", "message", "~action clear")
	manage("clear", nil, "rolled_back", "[1 2]")
	manage("clear", nil, "returncode", "3")
	manage("load", nil, "applied_now", "[2 1]")
	manage("rollback", 2, "returncode", "0")
	manage("list", nil, "applied_suggestions", "[1]")

	edit := strings.NewReplacer("sum += a[i]", "sum = 2 * sum + a[i]").Replace
	pt.Write(t, s.source, edit(pt.Read(t, s.source)))
	manage("apply", 2, "status", "error", "message", "~src/main.c:10")
	s.expect("run_auto_tuning", object{"config_name": "run", "suggestion_ids": 2, "apply": true}, "status", "rejected", "outcome", "not_applied", "applied", "false",
		"next_step", "~gather_data")
	s.expect("initialize_discopop_directory", object{"reset": "yes"}, "rolled_back_suggestions", "[1]", "next_step", "~gather_data")
	if got := pt.Read(t, s.source); got != edit(program) {
		t.Errorf("after the reset:\n%s", got)
	}
}

func TestFailuresKeepEarlierResults(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	for _, c := range []struct {
		build, run, step, cause string
		timeout                 any
	}{
		{build + " -Dsum=1", "./prog", "instrumentation", "~src/main.c:4:8: error", nil},
		{"true", "./prog", "instrumentation", "~instrumented nothing", nil},
		{build + " -Dsum=1; echo built", "./prog", "instrumentation", "~after a failure (src/main.c:4:8: error", nil},
		{build + " -labsent; echo built", "./prog", "profiling", "~cannot find -labsent", nil},
		{build, "./porg; echo done", "profiling", "~./porg: No such file", nil},
		{build, "kill -SEGV $$", "profiling", "~segmentation fault", nil},
		{build, "printf 'wrong checksum\\n=====\\n'; exit 1", "profiling", "~status 1 (wrong checksum)", nil},
		{"sleep 600", "./prog", "instrumentation", "~timed out", 1},
	} {
		s.expect("set_compile_script", object{"script_body": c.build}, "status", "success")
		s.expect("create_execution_configuration", object{"config_name": "run", "script_body": c.run}, "status", "success")
		s.expect("gather_data", object{"config_name": "run", "timeout_seconds": c.timeout}, "status", "error", "message", c.cause, "steps."+c.step+".status", "error")
		s.expect("get_parallelization_patches", nil, "num_suggestions", "2")
	}
	s.expect("get_execution_results", object{"failed_only": true, "script": "compile.sh"}, "num_failed", "1", "execution_results.run", "~timeout_expired:true")
	pt.NoScratchLeft(t, s.caller.Env)
}

func TestGeneratedSourcesGetNoPatch(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	s.expect("set_compile_script", object{"script_body": "cp src/main.c made.c; $CC made.c -o prog"}, "status", "success")
	s.expect("gather_data", object{"config_name": "run"}, "suggestions_found", "0")
	s.expect("explain_parallelization", object{"file_path": "made.c", "start_line": 5}, "regions.0.reasons.0.message", "~written by the build")
}

func TestTuningAnswers(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	// The script reports its own time, so that the outcome does not depend on the machine.
	const script = `./prog; grep -q reduction src/main.c && t=100 || t=200; echo "<DP_EXEC_TIME>$t</DP_EXEC_TIME>"`
	s.expect("create_execution_configuration", object{"config_name": "big", "script_body": script}, "status", "success")
	pt.Write(t, filepath.Join(s.caller.Dir, ".discopop/project/configs/big/execution_time.json"), `{"enabled": true}`)

	s.expect("run_auto_tuning", object{"config_name": "big", "algorithm": "annealing"}, "message", "~greedy (4)")
	s.expect("run_auto_tuning", object{"config_name": "big", "algorithm": 4, "suggestion_ids": "1"}, "message", "~only one")
	s.expect("run_auto_tuning", object{"config_name": "big", "suggestion_ids": "x"}, "message", `~no suggestion "x"`)
	s.expect("run_auto_tuning", object{"config_name": "big", "algorithm": 4}, "suggestion_ids", "[2]", "speedup", "2", "applied", "false", "evaluated_configurations", "3", "conclusive", "true")
	s.expect("get_project_status", nil, "auto_tuning.speedup", "2", "next_step", "~action apply")
	s.expect("run_auto_tuning", object{"config_name": "big", "suggestion_ids": 1}, "speedup", "1", "next_step", "~does not pay")
	s.expect("run_auto_tuning", object{"config_name": "big", "suggestion_ids": 2, "apply": 1}, "mode", "selection", "result_valid", "true", "applied", "[2]", "next_step", "~-fopenmp")
	s.expect("get_execution_results", object{"config_name": "big", "script": "execute.sh"}, "num_failed", "0", "execution_results.big", "~time_source:console")
}

func TestTuningAProgramThatPrintsHowItWasBuilt(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	s.expect("set_compile_script", object{"script_body": build + `; command -v $CC >compiler; wc -l <src/main.c >lines`}, "status", "success")
	pt.Write(t, filepath.Join(s.caller.Dir, ".discopop/project/configs/big/execution_time.json"), `{"enabled": true}`)
	const script = `./prog; grep -q reduction src/main.c && t=100 || t=200; echo "<DP_EXEC_TIME>$t</DP_EXEC_TIME>"; cat `
	s.expect("create_execution_configuration", object{"config_name": "big", "script_body": script + "lines"}, "status", "success")
	s.expect("run_auto_tuning", object{"config_name": "big", "algorithm": "independent"}, "invalid_count", "2", "diagnosis_hint", "~], [", "next_step", "~validate_script_body")
	s.expect("create_execution_configuration", object{"config_name": "big", "script_body": script + "compiler"}, "status", "success")
	s.expect("run_auto_tuning", object{"config_name": "big", "suggestion_ids": 2}, "result_valid", "true")
}

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	tool := define("broken", "", reads, nil, func(context.Context, request, struct{}) (*answer.Head, error) { panic("boom") })
	if answer := NewHost([]Tool{tool}, nil).Run(t.Context(), Call{Dir: t.TempDir()}, "broken", []byte(`{"project_path": "."}`)); !answer.IsError || !strings.Contains(answer.Text, "boom") {
		t.Errorf("got %+v", answer)
	}
}
