package tools

import (
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

// sessionOn has a project of one source with the configuration "run", and no analysis.
func sessionOn(t *testing.T, text string) session {
	t.Parallel()
	p := pt.New(t, map[string]string{"src/main.c": text, "src/other.c": ""}, build, "./prog")
	return session{t, Call{Env: p.Env, Dir: p.Root}, p.Path("src/main.c"), callTool}
}

var onRun = object{"config_name": "run"}

const racyProgram = `#include <stdio.h>
int a[100];
int main(void) {
  long sum = 0;
  #pragma omp parallel for
  for (int i = 0; i < 100; i++)
    a[i] = i % 7;
  #pragma omp parallel for /* all of them */
  for (int i = 0; i < 100; i++)
    sum += a[i];
  printf("%ld\n", sum);
}
`

func TestAFaultIsMendedWithoutAnAnalysis(t *testing.T) {
	s := sessionOn(t, racyProgram)
	s.expect("check_parallelization", object{"config_name": "small"}, "message", "~the defined ones are run")
	s.expect("check_parallelization", object{"config_name": "run", "file_path": "mian.c"}, "message", "~whose files are src/main.c, src/other.c")
	s.expect("check_parallelization", onRun, "verdicts", "map[clean:1 fault:1]", "next_step", "~manage_patches",
		"constructs.0.file", s.source, "constructs.0.line", "8", "constructs.0.directive", "#pragma omp parallel for", "constructs.0.pattern_id", "1",
		"constructs.0.findings.0.variable", "sum", "constructs.0.findings.0.accesses.0.kind", "write", "constructs.0.findings.0.accesses.1.line", "10",
		"constructs.1.verdict", "clean", "constructs.1.basis", "observed")

	s.expect("manage_patches", object{"action": "apply", "suggestion_ids": "1"}, "status", "success")
	if got, want := pt.Read(t, s.source), strings.Replace(racyProgram, "/* all", "reduction(+:sum) /* all", 1); got != want {
		t.Errorf("the repair gave\n%s", got)
	}
	s.expect("check_parallelization", object{"config_name": "run", "file_path": "main.c"}, "verdicts", "map[clean:2]", "next_step", "<nil>")
	s.expect("manage_patches", object{"action": "rollback", "suggestion_ids": "1"}, "status", "success")
	if got := pt.Read(t, s.source); got != racyProgram {
		t.Errorf("the rollback gave\n%s", got)
	}

	// The new clause was checked for another loop body.
	pt.Write(t, s.source, strings.Replace(racyProgram, "sum += a[i]", "sum = sum * 3 + a[i]", 1))
	s.expect("manage_patches", object{"action": "apply", "suggestion_ids": "1"}, "status", "error")
}

func TestAnAnalysisReportsTheProgramsOwnFault(t *testing.T) {
	s := sessionOn(t, racyProgram)
	s.expect("gather_data", onRun, "next_step", "~check_parallelization", "warning", "~has a fault at src/main.c:8")
	s.expect("explain_parallelization", object{"file_path": "main.c", "start_line": 9},
		"regions.0.outcome", "parallel", "regions.0.check.verdict", "fault", "regions.0.suggestions", "<nil>", "regions.0.reasons", "<nil>")
}

const innerPragma = `#include <stdio.h>
static long grid[40][60];
static long digits(long x) {
  long sum = 0;
  for (int k = 0; k < 4; k++)
    sum += (x >> k) & 1;
  return sum;
}
int main(void) {
  for (int r = 0; r < 40; r++) {
    #pragma omp parallel for
    for (int c = 0; c < 60; c++)
      grid[r][c] = digits(r * c);
  }
  for (int r = 1; r < 40; r++) {
    #pragma omp parallel for schedule(runtime)
    for (int c = 0; c < 60; c++)
      grid[r][c] += grid[r - 1][c];
  }
  printf("%ld\n", grid[39][59]);
}
`

func TestExistingDirectivesAreMovedAndRescheduled(t *testing.T) {
	s := sessionOn(t, innerPragma)
	s.expect("gather_data", onRun, "suggestions_found", "2")
	explain := func(line int, pairs ...string) {
		t.Helper()
		s.expect("explain_parallelization", object{"file_path": "main.c", "start_line": line, "end_line": line}, pairs...)
	}
	explain(5, "regions.0.outcome", "rejected", "regions.0.reasons.0.message", "~runs only inside OpenMP parallel regions")
	explain(15, "regions.0.outcome", "rejected")
	s.expect("get_parallelization_patches", object{"pattern_ids": "2"}, "patches.0.patch_content", "~+    #pragma omp parallel for schedule(dynamic)\n")

	s.expect("manage_patches", object{"action": "apply", "suggestion_ids": "1"}, "status", "success")
	moved := strings.Replace(innerPragma, "  for (int r = 0; r < 40; r++) {\n    #pragma omp parallel for\n", "  #pragma omp parallel for\n  for (int r = 0; r < 40; r++) {\n", 1)
	if got := pt.Read(t, s.source); got != moved {
		t.Errorf("moving the directive gave\n%s", got)
	}
	s.expect("manage_patches", object{"action": "apply", "suggestion_ids": "2"}, "status", "error")
	s.expect("check_parallelization", onRun, "verdicts", "map[clean:2]", "constructs.0.line", "10")
}
