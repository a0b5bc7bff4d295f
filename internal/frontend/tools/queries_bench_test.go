package tools

import (
	"encoding/json"
	"os"
	"testing"

	"lathe/cache"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

// BenchmarkRepeatedQuery times the largest answers of an analysed project: the one that
// LATHE_BENCH_PROJECT names, or else a small one of its own.
func BenchmarkRepeatedQuery(b *testing.B) {
	caller := Call{Env: pt.Env(b), Dir: os.Getenv("LATHE_BENCH_PROJECT")}
	host := NewHost(All(), cache.InMemory())
	defer host.Close()
	call := func(b *testing.B, tool string, arguments object) {
		arguments["project_path"] = "."
		if answer := host.Run(b.Context(), caller, tool, pt.Must(json.Marshal(arguments))); answer.IsError {
			b.Fatal(answer.Text)
		}
	}
	if caller.Dir == "" {
		caller.Dir = pt.New(b, map[string]string{"shop.cpp": shop}, "$CXX shop.cpp -o prog", "./prog").Root
		call(b, "gather_data", object{"config_name": "run"})
	}
	hottest := pt.Must(pipeline.Load(pt.Must(project.Open(caller.Env, caller.Dir, ".")))).Hotspots.Regions[0]
	for tool, arguments := range map[string]object{
		"get_side_effects":      {"function": "main"},
		"get_data_dependencies": {"file_path": hottest.File, "start_line": 1, "end_line": hottest.EndLine},
		"get_hotspots":          {},
	} {
		b.Run(tool, func(b *testing.B) {
			call(b, tool, arguments)
			for b.Loop() {
				call(b, tool, arguments)
			}
		})
	}
}
