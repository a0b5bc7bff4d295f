package tune

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lathe/internal/base/progress"
	"lathe/internal/engine/instrument"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/wrapper"
)

func TestMain(m *testing.M) {
	wrapper.RunIfCalled(instrument.Rewrite)
	os.Exit(m.Run())
}

// Suggestions 1 to 5, in order of work: a nest, two more loops and a cold one.
const program = `#include <stdio.h>
int a[100][100], b[6000], c[4000], d[2];
int main(void) {
  for (int one = 0; one < 100; one++)
    for (int two = 0; two < 100; two++) a[one][two] = one + two;
  for (int three = 0; three < 6000; three++) b[three] = three;
  for (int four = 0; four < 4000; four++) c[four] = four;
  for (int five = 0; five < 2; five++) d[five] = five;
  printf("%d\n", a[9][9] + b[9] + c[9] + d[1]);
}
`

// scripted makes the time of a run depend on the patches that it sees, through in-program
// timing, so that no test depends on the machine's speed.
func scripted(t *testing.T, p *project.Project, script string) {
	pt.Must(p.SetScript("timed", project.ExecuteScript, `set -e; ./prog; t=100
on() { grep -A1 'pragma omp' main.c | grep -q "int $1"; }
`+script+`
echo "<DP_EXEC_TIME>$t</DP_EXEC_TIME>"`))
	pt.Write(t, p.ScriptPath("timed", "execution_time.json"), `{"enabled": true}`)
}

func outcomes(r *Result) string {
	var parts []string
	for _, trial := range r.Trials[1:] {
		parts = append(parts, strings.Join(pipeline.IDStrings(trial.IDs), "+")+" "+string(trial.Outcome))
	}
	return strings.Join(parts, ", ")
}

func TestTuning(t *testing.T) {
	// The link step lacks $CFLAGS, as in many Makefiles.
	p := pt.New(t, map[string]string{"main.c": program}, "$CC $CFLAGS -c main.c && $CC main.o -o prog", "./prog")
	pt.Must(pipeline.Gather(t.Context(), p, pipeline.Options{Config: "run", Timeout: time.Hour}))
	run := func(t *testing.T, o Options) *Result {
		o.Config, o.Timeout, o.Threads = "timed", time.Hour, cmp.Or(o.Threads, 2)
		result, err := Run(t.Context(), p, o)
		pt.Check(t, err)
		pt.NoScratchLeft(t, p.Env)
		return result
	}

	for name, c := range map[string]struct {
		script, trials string
		want           []int
		speedup        float64
	}{
		"skips nested and cold loops": {"on one && t=50; on three && t=55; on four && t=25", "1 valid, 1+3 valid, 1+4 valid", []int{1, 4}, 4},
		"descends into a nest":        {"on one && t=200; on two && t=50", "1 valid, 2 valid, 2+3 valid, 2+4 valid", []int{2}, 2},
		"rejects what goes wrong": {
			"echo 1 >result; on one && t=9 && echo wrong; on two && exit 3; on three && t=9 && echo 2 >result; on four && t=99",
			"1 invalid, 2 failed, 3 invalid, 4 valid", []int{}, 1,
		},
		"drops a winner that fails later": {
			"on one && t=50 && echo >>../runs && [ $(wc -l <../runs) -gt 2 ] && echo wrong", "1 invalid, 1+3 valid, 1+4 valid, 2 valid", []int{}, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			scripted(t, p, c.script)
			r := run(t, Options{Algorithm: "greedy"})
			if outcomes(r) != c.trials || !slices.Equal(r.IDs, c.want) || r.Speedup() != c.speedup || !r.Verified || pt.Read(t, p.Path("main.c")) != program {
				t.Errorf("tried %s, and got %+v", outcomes(r), r)
			}
		})
	}

	// The inner loop of the nest pays, the outer one less so, and the third loop costs.
	for algorithm, want := range map[string][]int{
		"0": {2}, "linear": {1, 3, 4}, "evolutionary": {2, 4}, "4": {1, 4}, "Coordinate_Descent": {2, 4}, "hotspot_guided": {1, 4},
	} {
		t.Run("algorithm "+algorithm, func(t *testing.T) {
			scripted(t, p, "on one && t=60; on two && t=30; on three && t=$((t + 9)); on four && t=$((t / 2 + 1)); true")
			r := run(t, Options{Algorithm: algorithm})
			if trials := strings.Split(outcomes(r), ", "); !slices.Equal(r.IDs, want) || len(slices.Compact(slices.Sorted(slices.Values(trials)))) != len(trials) {
				t.Errorf("tried %s, and chose %v", outcomes(r), r.IDs)
			}
		})
	}

	t.Run("the winner is checked on another number of threads", func(t *testing.T) {
		scripted(t, p, "on one && t=50 && [ $OMP_NUM_THREADS != 5 ] && echo wrong; true")
		if r := run(t, Options{Threads: 5}); len(r.IDs) > 0 || r.Threads != 5 || !strings.Contains(r.Trials[1].Detail, "on 6 threads") {
			t.Errorf("got %+v", r)
		}
	})

	t.Run("noise is no gain, and is pointed out", func(t *testing.T) {
		scripted(t, p, "echo >>../runs; t=$((100 + 50 * ($(wc -l <../runs) % 2)))")
		if r := run(t, Options{}); len(r.IDs) > 0 || !strings.Contains(strings.Join(r.Warnings, " "), "from 100.00 to 150.00 s") {
			t.Errorf("got %+v", r)
		}
	})

	t.Run("a search that is cut short keeps the best so far", func(t *testing.T) {
		scripted(t, p, "on one && t=50; on three && t=25")
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Run(ctx, p, Options{Config: "timed", Algorithm: "greedy", Timeout: time.Hour, Apply: true, Progress: func(u progress.Update) {
			if u.Done == 2 {
				cancel()
			}
		}})
		if r := pt.Must(LastSearch(p)); !errors.Is(err, context.Canceled) || !slices.Equal(r.IDs, []int{1}) || r.Runtime != 50 || r.Complete {
			t.Errorf("got %+v, %v", r, err)
		}
		if pt.NoScratchLeft(t, p.Env); pt.Read(t, p.Path("main.c")) != program {
			t.Error("a cancelled search applied its set")
		}
	})

	t.Run("a selection replaces the applied set and keeps the search", func(t *testing.T) {
		scripted(t, p, "on four && exit 1; on three && t=50")
		searched := pt.Must(LastSearch(p))
		pt.Must(pipeline.Apply(t.Context(), p, []string{"4"}, nil))
		r := run(t, Options{Selection: []string{"3", "3"}, Apply: true})
		cleared := pt.Must(pipeline.Clear(t.Context(), p, nil))
		if r.Speedup() != 2 || !slices.Equal(r.Cleared, []int{4}) || !slices.Equal(cleared.Done, []int{3}) || !pt.Must(LastSearch(p)).At.Equal(searched.At) {
			t.Errorf("got %+v, then cleared %v", r, cleared.Done)
		}
	})

	t.Run("validate.sh decides, after its own build", func(t *testing.T) {
		scripted(t, p, "on one && t=50 && echo differs")
		pt.Must(p.SetScript("timed", project.CompileValidateScript, "grep -c pragma main.c >count; true"))
		pt.Must(p.SetScript("timed", project.ValidateScript, "[ $(cat count) -lt 2 ]"))
		if r := run(t, Options{Selection: []string{"1"}}); r.Outcome != Valid {
			t.Errorf("got %+v", r)
		}
		if r := run(t, Options{Selection: []string{"1", "3"}, Apply: true}); r.Outcome != Invalid || pt.Read(t, p.Path("main.c")) != program {
			t.Errorf("got %+v", r)
		}
	})

	t.Run("a baseline that fails or hangs is an error", func(t *testing.T) {
		for script, c := range map[string]struct {
			timeout time.Duration
			want    string
		}{"echo no input >&2; exit 4": {time.Hour, "status 4 (no input)"}, "sleep 600": {time.Second, "longer timeout"}} {
			scripted(t, p, script)
			if _, err := Run(t.Context(), p, Options{Config: "timed", Timeout: c.timeout}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			pt.NoScratchLeft(t, p.Env)
		}
	})
}
