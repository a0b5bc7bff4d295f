package tune

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

// selfTimed returns a program that prints a result, and claims a time that falls with the threads.
func selfTimed(result, seconds string) string {
	return `#include <stdio.h>
#include <stdlib.h>
#include "scale.h"
int main(void) {
  int unused;
  puts(` + result + `);
  printf("<DP_EXEC_TIME>%g</DP_EXEC_TIME>\n", SCALE * ` + seconds + ` / atof(getenv("OMP_NUM_THREADS")));
}
`
}

func TestMeasure(t *testing.T) {
	t.Parallel()
	p := pt.New(t, map[string]string{"main.c": selfTimed(`"sum 1.0000001"`, "100"), "scale.h": "#define SCALE 1\n", "old.c": "int twice = 1;\n"},
		"$CC $CFLAGS -Wall *.c -o prog", "./prog")
	pt.Write(t, p.ScriptPath("run", "execution_time.json"), `{"enabled": true}`)
	pt.Must(pipeline.Gather(t.Context(), p, pipeline.Options{Config: "run", Timeout: time.Hour}))
	pt.Shell(t, p.Env, p.Root, "git init -q && git add *.c *.h && git -c user.name=test -c user.email=test@example.com commit -qm first")
	measure := func(o MeasureOptions) (*Measurement, error) {
		o.Config, o.Timeout, o.Repetitions, o.machine = "run", time.Hour, max(o.Repetitions, 1), &busyMachine{}
		defer pt.NoScratchLeft(t, p.Env)
		return Measure(t.Context(), p, o)
	}

	m := pt.Must(measure(MeasureOptions{Threads: []int{1, 4}, Repetitions: 2}))
	if speedup, _ := m.Timings[1].Speedup(); m.Timings[0].Comparison != nil || len(m.Timings[1].Times) != 2 || speedup != 4 || m.Timings[1].Difference != "" ||
		m.BuildWarnings.Total != 1 || !strings.HasPrefix(m.Output.Stdout, "sum 1.0000001\n") {
		t.Errorf("got %+v", m)
	}

	// A header changes, and a source gives way to one that git does not track. With both, the program would not link.
	pt.Write(t, p.Path("scale.h"), "#define SCALE 0.5\n")
	pt.Check(t, os.Rename(p.Path("old.c"), p.Path("new.c")))
	for _, c := range []struct {
		against, result, seconds string
		want                     Comparison
		speedup                  float64
	}{
		{"HEAD", `"sum 1.0000001"`, "100", Comparison{Change: Faster}, 2},
		{AgainstAnalysis, `"sum 1.0000002"`, "200", Comparison{Change: Unchanged, Difference: `"sum 1.0000002" instead of "sum 1.0000001"`, OnlyRounding: true}, 1},
		{"HEAD", `"sum 2"`, "400", Comparison{Change: Slower, Difference: `line 1 of standard output is "sum 2"`}, 0.5},
	} {
		pt.Write(t, p.Path("main.c"), selfTimed(c.result, c.seconds))
		before := pt.Files(t, p.Path(".git"))
		got := pt.Must(measure(MeasureOptions{Against: c.against})).Timings[0]
		if speedup, _ := got.Speedup(); speedup != c.speedup || got.Change != c.want.Change || got.OnlyRounding != c.want.OnlyRounding || !got.Verified ||
			!strings.Contains(got.Difference, c.want.Difference) || (got.Difference == "") != (c.want.Difference == "") {
			t.Errorf("against %s: got %+v, want %+v", c.against, got.Comparison, c.want)
		}
		if !maps.Equal(before, pt.Files(t, p.Path(".git"))) {
			t.Error("the repository changed")
		}
	}

	pt.Write(t, p.Path("prog"), "#!/bin/sh\necho kept\n")
	pt.Check(t, os.Chmod(p.Path("prog"), 0o700))
	pt.Must(p.SetScript("run", project.ValidateScript, "echo wrong sum; exit 1"))
	if m = pt.Must(measure(MeasureOptions{KeepBuild: true})); m.Output.Stdout != "kept\n" || !strings.Contains(m.Timings[0].Validation.Fault.Error(), "wrong sum") {
		t.Errorf("got %+v", m)
	}

	for want, o := range map[string]MeasureOptions{
		"cannot read the revision": {Against: "--output=x"}, "from 1 to": {Threads: []int{0}}, "builds both": {Against: "HEAD", KeepBuild: true},
	} {
		if _, err := measure(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	pt.Write(t, p.Path("main.c"), "int main(void) { return missing; }\n")
	_, err := measure(MeasureOptions{})
	if _, isScript := errors.AsType[*project.ScriptError](err); !isScript || !strings.Contains(err.Error(), "main.c:1") {
		t.Errorf("got %v", err)
	}
}
