//go:build long

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/toolchain"
)

type hotLoop struct {
	File string `json:"source_file"`
	Line int
}

func TestWorkloads(t *testing.T) {
	var workloads []struct {
		Name       string
		ProfileArg string `json:"profile_arg"`
		TuneArg    string `json:"tune_arg"`
		HotLoops   []struct {
			File string
			Line int
		} `json:"hot_loops"`
	}
	pt.Check(t, json.Unmarshal([]byte(pt.Read(t, "testdata/workloads/workloads.json")), &workloads))
	for _, w := range workloads {
		t.Run(w.Name, func(t *testing.T) {
			env, dir := pt.Env(t).Without("OMP_WAIT_POLICY"), pt.Dir(t, nil)
			pt.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata/workloads", w.Name))))
			clang := pt.Must(toolchain.FindClang(t.Context(), env, ""))
			own := append(slices.Clone(env), "CC="+clang.CC, "CXX="+clang.CXX, "CFLAGS=-O2 -fopenmp", "CXXFLAGS=-O2 -fopenmp")
			buildAndRun := "sh compile.sh >&2; ./prog " + w.TuneArg
			// This also leaves lathe a tree that is already built.
			want := pt.Shell(t, own, dir, buildAndRun)

			a := newSite(t, env, dir).startAgent()
			call := func(name string, arguments map[string]any, answer any) {
				pt.Check(t, a.call(t.Context(), name, arguments, answer))
			}
			call("initialize_discopop_directory", map[string]any{}, nil)
			call("set_compile_script", map[string]any{"script_body": "sh compile.sh"}, nil)
			for name, argument := range map[string]string{"small": w.ProfileArg, "large": w.TuneArg} {
				call("create_execution_configuration", map[string]any{"config_name": name, "script_body": "./prog " + argument}, nil)
			}
			call("gather_data", map[string]any{"config_name": "small"}, nil)
			var suggested struct{ Patches []hotLoop }
			call("get_parallelization_patches", map[string]any{}, &suggested)
			for _, loop := range w.HotLoops {
				if !slices.Contains(suggested.Patches, hotLoop{filepath.Join(dir, loop.File), loop.Line}) {
					t.Errorf("%s:%d is not suggested", loop.File, loop.Line)
				}
			}
			var tuned map[string]any
			call("run_auto_tuning", map[string]any{"config_name": "large", "apply": true}, &tuned)
			t.Logf("applied %v: %vx in %v s; %v", tuned["applied"], tuned["speedup"], tuned["optimization_time_s"], tuned["diagnosis_hint"])
			if got := pt.Shell(t, own, dir, buildAndRun); got != want {
				t.Errorf("the tuned program prints %q instead of %q", got, want)
			}
		})
	}
}
