package tools

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	pt "lathe/internal/testutil/projecttest"
)

var (
	gatherRun = object{"config_name": "run"}
	applyAll  = object{"action": "apply", "suggestion_ids": "1,2"}
	clearAll  = object{"action": "clear"}
	listAll   = object{"action": "list"}
	resetAll  = object{"reset": true}
	usual     = map[string]object{"manage_patches": listAll, "gather_data": gatherRun, "run_auto_tuning": gatherRun, "initialize_discopop_directory": resetAll}
)

func (s session) shell(script string) string {
	s.Helper()
	return pt.Shell(s.T, s.caller.Env, s.caller.Dir, `git() { command git -c user.name=test -c user.email=test@localhost "$@"; }; `+script)
}

func (s session) wantSource(path, want string) {
	s.Helper()
	if diff := cmp.Diff(want, pt.Read(s.T, filepath.Join(s.caller.Dir, path))); diff != "" {
		s.Fatal(diff)
	}
}

func TestLifeWithGit(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	s.shell("git init -qb serial; git add src; git commit -qm serial")

	s.expect("manage_patches", applyAll, "applied_now", "[1 2]")
	s.shell("git checkout -qb parallel; git commit -qam parallel; git checkout -q serial; echo 'int edit;' >>src/main.c")
	s.expect("gather_data", gatherRun, "suggestions_found", "2")
	s.expect("get_project_status", nil, "applied_suggestions", "[]", "pipeline.profiling.stale", "false")
	s.shell("git checkout -qf parallel")
	s.expect("manage_patches", clearAll, "rolled_back", "[2 1]")
	s.wantSource("src/main.c", program)
	s.shell("git checkout -qf serial")

	s.expect("manage_patches", applyAll, "applied_now", "[1 2]")
	s.shell("git stash -q")
	s.expect("manage_patches", clearAll, "returncode", "3")
	s.expect("initialize_discopop_directory", resetAll, "warning", "<nil>")
	s.shell("git stash pop -q; git mv src/main.c b.c")
	s.expect("manage_patches", object{"action": "rollback", "suggestion_ids": "1,2"}, "rolled_back", "[1 2]")
	s.wantSource("b.c", program)
}

func TestEditsDuringLongCalls(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	s.call = callUncompared
	// The scripts stand in for the user's editor, and reach the real file through the environment.
	s.caller.Env = s.caller.Env.With("EDITED", s.source)
	for _, apply := range []bool{true, false} {
		s.expect("create_execution_configuration", object{"config_name": "edit",
			"script_body": `./prog; if [ "${OMP_NUM_THREADS-}" = 5 ]; then echo '// saved' >>"$EDITED"; fi`}, "status", "success")
		s.expect("run_auto_tuning", object{"config_name": "edit", "suggestion_ids": 2, "threads": 4, "apply": apply},
			"applied", "false", "race_check", "<nil>", "warnings", "~src/main.c changed while", "next_step", "~gather_data")
		s.expect("manage_patches", listAll, "applied_suggestions", "[]")
	}
	s.expect("create_execution_configuration", object{"config_name": "edit", "script_body": `./prog; echo '// saved' >>"$EDITED"`}, "status", "success")
	s.expect("gather_data", object{"config_name": "edit"}, "stale", "true", "warning", "~src/main.c changed during", "next_step", gatherAgain.In(Wording))
	s.expect("gather_data", object{"config_name": "run", "hotspot_config_names": "edit"}, "stale", "true", "warning", "~src/main.c changed during")
}

func TestQueriesStayFreshWhileAnotherClientPatches(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	host := NewHost(All(), nil)
	pt.Check(t, os.Link(s.source, t.TempDir()+"/link")) // So that it is overwritten in place.
	var done atomic.Bool
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for !done.Load() {
				if answer := host.Run(t.Context(), s.caller, "get_parallelization_patches", []byte(`{"project_path": "."}`)); answer.IsError || strings.Contains(answer.Text, "stale") {
					t.Error(answer.Text)
					return
				}
			}
		})
	}
	defer readers.Wait()
	defer done.Store(true)
	for range 40 {
		s.expect("manage_patches", applyAll, "returncode", "0")
		s.expect("manage_patches", clearAll, "returncode", "0")
	}
}

func TestDiscoPoPsPatchesAreShownAndSurviveAReset(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	s.shell(`cd .discopop; mkdir -p patch_applicator patch_generator/3 explorer; echo '{"applied": ["3", "1"]}' >patch_applicator/applied_suggestions.json
		touch patch_generator/3/1.patch FileMapping.txt`)
	for _, tool := range []string{"get_project_status", "manage_patches", "gather_data"} {
		s.expect(tool, usual[tool], "discopop_applied_suggestions", "[3 1]", "warning", "~DiscoPoP has applied")
	}
	s.expect("initialize_discopop_directory", resetAll, "discopop_applied_suggestions", "[3 1]")
	s.shell(`cd .discopop; test -e patch_generator/3/1.patch -a -e FileMapping.txt -a ! -e explorer; echo '{"applied": []}' >patch_applicator/applied_suggestions.json`)
	s.expect("initialize_discopop_directory", resetAll, "warning", "<nil>")
	s.shell("test ! -e .discopop/patch_generator")
}

func TestANewerLathesDataIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	s.expect("manage_patches", applyAll, "returncode", "0")
	s.expect("manage_patches", clearAll, "returncode", "0")
	// Each case is a file, and the tools that refuse to work with it.
	for _, c := range [][]string{
		{"applied.json", "manage_patches", "gather_data", "run_auto_tuning"},
		{"ids.json", "gather_data"},
		{"scopes.json", "gather_data"},
		{"analysis.json", "gather_data", "get_hotspots", "run_auto_tuning"},
		{"tuning.json", "run_auto_tuning"},
	} {
		const newer = `{"version": 99, "data": "unheard of"}`
		file, path := c[0], ".discopop/lathe/"+c[0]
		s.shell(fmt.Sprintf("[ ! -e %[1]s ] || mv %[1]s kept; printf %%s '%s' >%[1]s", path, newer))
		for _, tool := range append(c[1:], "initialize_discopop_directory") {
			s.expect(tool, usual[tool], "status", "error", "message", "~"+file+" was written by a newer lathe")
		}
		s.wantSource(path, newer)
		s.shell(fmt.Sprintf("rm %[1]s; [ ! -e kept ] || mv kept %[1]s", path))
	}
	s.expect("get_parallelization_patches", nil, "num_suggestions", "2", "stale", "<nil>")
}

func TestAResetKeepsWhatItCannotRollBack(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	s.expect("manage_patches", applyAll, "returncode", "0")
	s.shell("sed -i 's/parallel for$/& schedule(guided)/' src/main.c")
	s.expect("initialize_discopop_directory", resetAll, "rolled_back_suggestions", "[2]", "warning", "~src/main.c:5")
	// The edited pragma counts as the user's own, for which another schedule is offered.
	s.expect("gather_data", gatherRun, "suggestions_found", "2")
	s.expect("get_project_status", nil, "applied_suggestions", "[1]", "pipeline.profiling.stale", "false", "next_step", tuneNext.In(Wording))
	s.shell("sed -i 's/ schedule(guided)//' src/main.c")
	s.expect("manage_patches", clearAll, "rolled_back", "[1]")
	s.wantSource("src/main.c", program)

	s.shell("echo '{\"version\": 2, \"da' >.discopop/lathe/applied.json")
	s.expect("get_project_status", nil, "applied_suggestions_error", "~damaged")
	s.expect("initialize_discopop_directory", resetAll, "warning", "~applied.json.damaged")
	s.expect("initialize_discopop_directory", resetAll, "warning", "<nil>")
	s.shell("test -s .discopop/lathe/applied.json.damaged")
	s.expect("gather_data", gatherRun, "suggestions_found", "2")
}

func TestAHugeFileBlocksOnlyCopies(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	s.shell("mkdir out; touch out/run.dat")
	pt.Check(t, os.Truncate(filepath.Join(s.caller.Dir, "out/run.dat"), 5<<30))
	s.expect("get_parallelization_patches", nil, "num_suggestions", "2", "stale", "<nil>")
	s.expect("manage_patches", applyAll, "returncode", "0")
	s.expect("get_project_status", nil, "applied_suggestions", "[1 2]")
	s.expect("run_auto_tuning", gatherRun, "status", "error", "message", "~above all out/run.dat (5.0 GiB):")
}

func TestASourceWithALatin1Name(t *testing.T) {
	t.Parallel()
	const name, shown = "r\xe9p/caf\xe9.c", "r\ufffdp/caf\ufffd.c"
	s := analysedSession(t)
	s.call = callUncompared
	s.shell("mv src '" + filepath.Dir(name) + "'; mv */main.c '" + name + "'")
	s.expect("set_compile_script", object{"script_body": "$CC $CFLAGS */*.c -o prog"}, "status", "success")
	s.expect("gather_data", gatherRun, "suggestions_found", "2", "stale", "<nil>")
	s.expect("explain_parallelization", object{"file_path": shown, "start_line": 5}, "regions.0.suggestions.0.pattern_id", "1", "stale", "<nil>")
	s.expect("get_project_status", object{"project_path": filepath.Dir(shown)}, "status", "success")
	s.expect("run_auto_tuning", object{"config_name": "run", "suggestion_ids": 2, "apply": true}, "applied", "[2]")
	s.wantSource(name, strings.Replace(program, "  for (int i = 0; i < 1000; i++)\n    sum", "  #pragma omp parallel for reduction(+:sum)\n  for (int i = 0; i < 1000; i++)\n    sum", 1))
	s.expect("manage_patches", clearAll, "rolled_back", "[2]")
	s.wantSource(name, program)
}

// BenchmarkManyPatches times the calls for a file of loops that differ in nothing, which are the hardest to tell apart.
func BenchmarkManyPatches(b *testing.B) {
	for _, count := range []int{70, 700} {
		source := "int a[9];\nint main(void) {\n" + strings.Repeat("  for (int i = 0; i < 9; i++)\n    a[i] = i;\n", count) + "}\n"
		p, host := pt.New(b, map[string]string{"a.c": source}, "$CC a.c -o prog", "./prog"), NewHost(All(), nil)
		call := func(b *testing.B, tool string, arguments object) {
			arguments["project_path"] = p.Root
			if answer := host.Run(b.Context(), Call{Env: p.Env}, tool, pt.Must(json.Marshal(arguments))); !strings.Contains(answer.Text, `"status":"success"`) {
				b.Fatalf("%.1000s", answer.Text)
			}
		}
		call(b, "gather_data", object{"config_name": "run"})
		pt.Write(b, p.Path("a.c"), "int edit;\n"+source)
		var ids []int
		for id := range count {
			ids = append(ids, id+1)
		}
		apply := func(b *testing.B) { call(b, "manage_patches", object{"action": "apply", "suggestion_ids": ids}) }
		status := func(b *testing.B) { call(b, "get_project_status", object{}) }
		rollback := func(b *testing.B) { call(b, "manage_patches", object{"action": "clear"}) }
		for timed, name := range []string{"apply", "status", "rollback"} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					for i, step := range []func(*testing.B){apply, status, rollback} {
						if i != timed {
							b.StopTimer()
						}
						step(b)
						b.StartTimer()
					}
				}
			})
		}
	}
}
