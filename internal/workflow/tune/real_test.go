package tune

import (
	"slices"
	"strings"
	"testing"
	"time"

	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

// analysed profiles `./prog 0`, and gives the configuration "timed" a script that runs `./prog 1`.
func analysed(t *testing.T, files map[string]string, build, timing string) *project.Project {
	t.Parallel()
	p := pt.New(t, files, build, "./prog 0")
	pt.Must(pipeline.Gather(t.Context(), p, pipeline.Options{Config: "run", Timeout: time.Hour}))
	pt.Must(p.SetScript("timed", project.ExecuteScript, "set -e; ./prog 1; t=100\n"+timing+"\necho \"<DP_EXEC_TIME>$t</DP_EXEC_TIME>\""))
	pt.Write(t, p.ScriptPath("timed", "execution_time.json"), `{"enabled": true}`)
	return p
}

func tuned(t *testing.T, p *project.Project, o Options) *Result {
	t.Helper()
	o.Config, o.Timeout = "timed", time.Hour
	result, err := Run(t.Context(), p, o)
	pt.Check(t, err)
	pt.NoScratchLeft(t, p.Env)
	return result
}

// On the large input the first loop has a dependency that the profile did not see.
func TestADependencyThatOnlyTheLargeInputHas(t *testing.T) {
	for name, c := range map[string]struct{ index, statement, want string }{
		"that changes the output": {"large && i ? i - 1 : i", "a[i] = a[at[i]] + i", ""}, // or, if the threads happen to run in order, races
		"that only races":         {"large ? i % (N / 2) : i", "a[at[i]] = 7", "ThreadSanitizer found a data race at main.c"},
	} {
		t.Run(name, func(t *testing.T) {
			p := analysed(t, map[string]string{"main.c": `#include <stdio.h>
#include <stdlib.h>
enum { N = 90000 };
long a[N], b[N];
int at[N];
int main(int argc, char **argv) {
  int large = atoi(argv[1]), i = 0;
  while (i < N) { at[i] = ` + c.index + `; i++; }
  for (int i = 0; i < N; i++) ` + c.statement + `;
  for (int i = 0; i < N; i++) b[i] = 3 * i;
  unsigned long sum = 0;
  while (i-- > 0) sum = sum * 31 + a[i] + b[i];
  printf("%lu\n", sum);
}
`}, "$CC $CFLAGS main.c -o prog", "t=$((100 - 30 * $(grep -c pragma main.c || true)))")
			r := tuned(t, p, Options{Threads: 2, Apply: true})
			rejected := slices.IndexFunc(r.Trials, func(trial Trial) bool { return slices.Equal(trial.IDs, []int{1}) })
			if !slices.Equal(r.IDs, []int{2}) || r.Trials[rejected].Outcome != Invalid || !strings.Contains(r.Trials[rejected].Detail, c.want) ||
				r.RaceCheck != `no race on "run"` || strings.Count(pt.Read(t, p.Path("main.c")), "pragma") != 1 {
				t.Errorf("got %+v", r)
			}
		})
	}
}

func TestALateFailureDoesNotCostTheOtherSuggestions(t *testing.T) {
	// The first loop's pragma spoils the output beside the second's, and alone only on the winner's extra thread.
	p := analysed(t, map[string]string{"main.c": `#include <stdio.h>
long a[90000], b[80000];
int main(void) {
  for (int i = 0; i < 90000; i++) a[i] = 5 * i;
  for (int i = 0; i < 80000; i++) b[i] = 3 * i;
  printf("%ld\n", a[77] + b[99]);
}
`}, "$CC $CFLAGS main.c -o prog", `n=$(grep -c pragma main.c || true); t=$((100 - 30 * n))
if sed -n 4p main.c | grep -q pragma && ((n == 2 || OMP_NUM_THREADS == 3)); then echo spoiled; fi`)
	if r := tuned(t, p, Options{Threads: 2}); !slices.Equal(r.IDs, []int{2}) {
		t.Errorf("got %+v", r)
	}
}

const shapes = `#include <stdio.h>
double grid[3][4000], rows[300], line[9000];
void scale(int n) {
  for (int i = 1; i < n; i++) line[i] = line[i] * 0.5 + i;
}
int main(void) {
  for (int p = 0; p < 3; p++)
    for (int q = 0; q < 4000; q++) grid[p][q] = p * 0.25 + q * q * 0.5;
  for (int r = 0; r < 300; r++) {
    double x = 1;
    for (int k = 0; k < r; k++) x = x * 0.5 + k;
    rows[r] = x;
  }
  int round = 0;
  while (round < 40) scale(round++ % 10 ? 8 : 9000);
  printf("%g %g %g\n", grid[2][77], rows[299], line[5]);
}
`

func TestTheMeasuredVariantIsTheOneApplied(t *testing.T) {
	p := analysed(t, map[string]string{"main.c": shapes}, "$CC $CFLAGS -Wall -Werror main.c -o prog", `
for gain in 'if(n - 1 >= ' 'dynamic' 'collapse(2)'; do grep -qF "$gain" main.c && t=$((t - 25)); done; true`)
	r := tuned(t, p, Options{Threads: 2})
	const want = "1: if(n - 1 >= 2048); 2: collapse(2); 4: schedule(dynamic, 16)"
	if r.Variant != want || r.Speedup() != 4 {
		t.Fatalf("got %s at %.2fx after %v, want %s", r.Variant, r.Speedup(), r.Trials, want)
	}
	pt.Must(pipeline.Apply(t.Context(), p, pipeline.IDStrings(r.IDs), nil))
	for _, measured := range r.Patches {
		if !strings.Contains(pt.Read(t, p.Path("main.c")), measured.Directive+"\n") {
			t.Errorf("%s was not applied", measured.Directive)
		}
	}
	pt.Shell(t, p.Env, p.Root, "gcc -fopenmp -Wall -Wextra -Werror -fsyntax-only main.c")
	if pt.Must(pipeline.Clear(t.Context(), p, nil)); pt.Read(t, p.Path("main.c")) != shapes {
		t.Error("rolling back did not restore the source")
	}
}

func TestOnlyChangedSourcesAreCompiledAgain(t *testing.T) {
	for _, compiler := range []string{"$CC", "gcc"} {
		t.Run(compiler, func(t *testing.T) {
			// -H shows that a source was compiled, and __FILE__ ties one to its copy.
			p := analysed(t, map[string]string{
				"main.c":  "int a[9000], plain(void);\nconst char *path(void);\nint main(void) {\n  for (int i = 0; i < 9000; i++) a[i] = i;\n  return plain() + !*path();\n}\n",
				"plain.c": "#include <iso646.h>\nint plain(void) { return 0; }\n",
				"path.c":  "#include <stdbool.h>\nconst char *path(void) { return __FILE__; }\n",
			}, "set -e; for f in main plain path; do "+compiler+" -H -I$PWD -c $PWD/$f.c; done; "+compiler+" *.o -o prog", "")
			tuned(t, p, Options{Selection: []string{"1"}})
			var log string
			for _, run := range pt.Must(p.Runs())["timed"][project.CompileScript][string(project.Parallel)] {
				log += run.Stderr
			}
			if plain, path := strings.Count(log, "iso646.h"), strings.Count(log, "stdbool.h"); plain != 1 || path != 2 {
				t.Errorf("plain.c was compiled %d times and path.c %d times:\n%s", plain, path, log)
			}
		})
	}
}

func TestLauncher(t *testing.T) {
	p := analysed(t, map[string]string{"main.c": program}, "$CC $CFLAGS main.c -o prog", `
echo steady >&2
if [ -z "$TSAN_OPTIONS" ]; then echo "$NODE $PWD $OMP_NUM_THREADS" >>"$RUNS"; fi
grep -q pragma main.c && t=50; true`)
	// Like ssh, this launcher drops the environment and the directory. Like srun, it talks.
	dir := pt.Dir(t, map[string]string{"my launcher": `echo "job $$ queued" >&2; cd /; node=$1; shift
exec env -i PATH="$PATH" NODE="$node" RUNS="${0%/*}/runs" "$@"`})
	launcher := "bash '" + dir + "/my launcher' 'node $1'"
	r := tuned(t, p, Options{Selection: []string{"1"}, Launcher: launcher, ScratchDir: dir + "/shared", Threads: 3})
	if r.Speedup() != 2 || r.RaceCheck != `no race on "run"` || strings.Contains(strings.Join(r.Warnings, " "), "Not compared") {
		t.Errorf("got %+v", r)
	}
	for line := range strings.Lines(pt.Read(t, dir+"/runs")) {
		if !strings.HasPrefix(line, "node $1 "+dir+"/shared/") || !strings.HasSuffix(line, " 3\n") && !strings.HasSuffix(line, " 4\n") {
			t.Errorf("a run says %q", line)
		}
	}
	if left := pt.Files(t, dir+"/shared"); len(left) > 0 {
		t.Errorf("%d files were left in the scratch folder", len(left))
	}

	for want, o := range map[string]Options{
		"cannot be started":        {Launcher: "no-such-launcher -c 4"},
		"close the quote":          {Launcher: "env 'A=b"},
		"status 3 without":         {Launcher: `bash -c "exit 3"`},
		"starts 2 tasks":           {Launcher: `bash -c '"$@"; "$@"' -`},
		"lies inside the project":  {ScratchDir: p.Path("copies")},
		"spaces or shell characte": {ScratchDir: dir + "/a b"},
	} {
		o.Config, o.Timeout = "timed", time.Hour
		if _, err := Run(t.Context(), p, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		pt.NoScratchLeft(t, p.Env)
	}
}
