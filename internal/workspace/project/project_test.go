package project_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
)

const (
	configs = ".discopop/project/configs/"
	results = ".discopop/project/execution_results.json"
)

func TestInitDerivesFromExistingSettings(t *testing.T) {
	const seq = "\ufeff{\"CC\": \"gcc\", \"CXX\": \"g++\",\r\n\"CFLAGS\": \"-O3\", \"CXXFLAGS\": \"\", \"EXTRA\": \"1\"}"
	p := pt.Must(project.Open(pt.Env(t), pt.Dir(t, map[string]string{configs + "seq_settings.json": seq}), "."))
	created, skipped, err := p.Init(project.NewSettings("ignored", "", "", ""))
	if err != nil || len(created) != 4 || !slices.Equal(skipped, []string{configs + "seq_settings.json"}) {
		t.Fatalf("created %q, skipped %q, %v", created, skipped, err)
	}
	want := project.Settings{"CC": "gcc", "CXX": "g++", "CFLAGS": "-O3 -fopenmp", "CXXFLAGS": "-fopenmp", "EXTRA": "1"}
	if diff := cmp.Diff(want, pt.Must(p.Settings(project.Parallel))); diff != "" {
		t.Error(diff)
	}
	if p.CanCompile() || pt.Read(t, p.Path(configs+"seq_settings.json")) != seq {
		t.Error("the placeholder counts as a script, or the settings were rewritten")
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	p := pt.New(t, nil, "true", "true")
	for content, want := range map[string]string{"{\n\"CC\": \"gcc\",\n}": "seq_settings.json:3", `{"CFLAGS": ["-O2"]}`: `"CFLAGS"`, "[]": "wrong shape"} {
		pt.Write(t, p.Path(configs+"seq_settings.json"), content)
		if _, err := p.Settings(project.Sequential); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestBuildScriptPrecedence(t *testing.T) {
	p := pt.New(t, nil, "shared", "run")
	for _, next := range []struct{ config, script string }{
		{"", project.CompileScript}, {"run", project.CompileScript}, {"", project.CompileValidateScript}, {"run", project.CompileValidateScript},
	} {
		want := pt.Must(p.SetScript(next.config, next.script, "true"))
		if got := pt.Must(p.Configuration("run")).CompileValidate; got != want {
			t.Errorf("validation builds with %s, want %s", got, want)
		}
	}
}

func TestConfigurationNamesStayInTheirFolder(t *testing.T) {
	p := pt.New(t, nil, "true", "true")
	for _, name := range []string{"", " ", "..", ".hidden", "a/b", "compile.sh", "a\nb", strings.Repeat("x", 300)} {
		if path, err := p.SetScript(name, project.ExecuteScript, "true"); err == nil {
			t.Errorf("%q was written to %s", name, path)
		}
	}
	kept := pt.Dir(t, map[string]string{"execute.sh": "true"})
	pt.Check(t, os.Symlink(kept, p.Path(configs+"linked")))
	if _, err := p.DeleteConfiguration("linked"); err == nil || len(pt.Files(t, kept)) != 1 {
		t.Errorf("deleted through a link: %v", err)
	}
}

func TestFingerprintGoesByContent(t *testing.T) {
	p := pt.New(t, map[string]string{"a.c": "1", "Makefile": "1", "notes.txt": "1", "build/CMakeCache.txt": "", "build/config.h": "1"}, "make", "./prog")
	before := pt.Must(p.Inputs(t.Context(), "run", nil, nil)).Files
	changes := func() []string { return before.Changes(pt.Must(p.Inputs(t.Context(), "run", nil, nil)).Files) }

	pt.Check(t, os.Chtimes(p.Path("a.c"), time.Time{}, time.Now().Add(time.Hour)))
	pt.Write(t, p.Path("notes.txt"), "2")
	pt.Write(t, p.Path("build/config.h"), "2")
	pt.Must(p.SetScript("other", project.ExecuteScript, "true"))
	if got := changes(); len(got) != 0 {
		t.Errorf("changed: %q", got)
	}
	pt.Check(t, os.Remove(p.Path("a.c")))
	pt.Write(t, p.Path("Makefile"), "2")
	pt.Write(t, p.Path("new.h"), "")
	pt.Write(t, p.Path(configs+"seq_settings.json"), "{}")
	pt.Must(p.SetScript("run", project.ExecuteScript, "./prog 2"))
	if diff := cmp.Diff([]string{configs + "run/execute.sh", configs + "seq_settings.json", "Makefile", "a.c", "new.h"}, changes()); diff != "" {
		t.Error(diff)
	}
}

func TestRecordKeepsDiscoPoPsEntries(t *testing.T) {
	p := pt.New(t, map[string]string{results: `{"run": {"execute.sh": {"par_settings.json": [
		{"applied_suggestions": ["7"], "label": "", "code": 0, "time": 1.5, "thread_count": 2, "novel": true}]}}}`}, "true", "true")
	repetitions := []proc.Result{{Elapsed: 4 * time.Second}, {Elapsed: time.Second}, {Elapsed: 2 * time.Second, Stdout: "median"}, {Elapsed: 3 * time.Second}}
	for range 2 {
		pt.Check(t, p.Record(t.Context(), "run", "execute.sh", project.Parallel, project.NewRun("", 2, []int{3}, project.Timing{}, repetitions...)))
	}
	var file project.RunTable[map[string]any]
	pt.Check(t, json.Unmarshal([]byte(pt.Read(t, p.Path(results))), &file))
	entries := file["run"]["execute.sh"]["par_settings.json"]
	if len(entries) != 2 || entries[0]["novel"] != true {
		t.Fatalf("entries: %v", entries)
	}
	for key, want := range map[string]any{
		"applied_suggestions": []any{"3"}, "requested_suggestions": []any{3.0}, "failed_suggestions": []any{},
		"time": 2.0, "stdout": "median", "repetitions": 4.0, "time_aggregate": "median", "executed": true,
	} {
		if diff := cmp.Diff(want, entries[1][key]); diff != "" {
			t.Errorf("%s: %s", key, diff)
		}
	}
	if old := pt.Must(p.Runs())["run"]["execute.sh"]["par_settings.json"][0]; !old.Succeeded() {
		t.Errorf("an entry in the older format counts as failed: %+v", old)
	}
}

func TestAnEntryOfAnotherShapeHidesNoOther(t *testing.T) {
	p := pt.New(t, map[string]string{results: `{"run": {"execute.sh": {"par_settings.json": [{"applied_suggestions": [7]}, {"time": 2}]}}}`}, "true", "true")
	if runs := pt.Must(p.Runs())["run"]["execute.sh"]["par_settings.json"]; len(runs) != 1 || runs[0].Time != 2 {
		t.Errorf("the runs are %+v", runs)
	}
}

func TestConcurrentRecordsAndADamagedFileLoseNothing(t *testing.T) {
	p := pt.New(t, map[string]string{results: "{broken"}, "true", "true")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if err := p.Record(t.Context(), "run", "execute.sh", project.Parallel, project.NewRun(fmt.Sprint(i), 1, nil, project.Timing{}, proc.Result{})); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if runs := pt.Must(p.Runs())["run"]["execute.sh"]["par_settings.json"]; len(runs) != 8 || pt.Read(t, p.Path(results+".damaged")) != "{broken" {
		t.Errorf("%d runs were recorded", len(runs))
	}
}

func TestInProgramTiming(t *testing.T) {
	p := pt.New(t, nil, "true", "true")
	run := proc.Result{Elapsed: 9 * time.Second, Stdout: "<DP_EXEC_TIME>1</DP_EXEC_TIME><DP_EXEC_TIME> 2.5 </DP_EXEC_TIME>", Stderr: "took 4"}
	for file, want := range map[string]string{
		`{"enabled": true}`: "2.5 console", `{"enabled": true, "regex": "took (\\d+)"}`: "4 console",
		`{"enabled": true, "regex": "never (.)"}`: "9 wall_clock_fallback", `{"enabled": false}`: "9 wall_clock", `{`: "9 wall_clock",
	} {
		pt.Write(t, p.Path(configs+"run/execution_time.json"), file)
		if seconds, source := p.Timing("run").Seconds(run); fmt.Sprint(seconds, " ", source) != want {
			t.Errorf("%s: got %v from %s, want %s", file, seconds, source, want)
		}
	}
}

func TestLockMakesCallsWait(t *testing.T) {
	p := pt.New(t, nil, "true", "true")
	unlock := pt.Must(p.Lock(t.Context(), nil))
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := p.Lock(ctx, func(progress.Update) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Fatalf("a second lock gave %v", err)
	}
	pt.Must(p.Lock(t.Context(), func(progress.Update) { unlock() }))()
}
