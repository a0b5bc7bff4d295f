package pipeline

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lathe/internal/base/proc"
	"lathe/internal/engine/instrument"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/toolchain"
)

type workload struct {
	Name   string
	Small  string `json:"profile_arg"`
	Large  string `json:"tune_arg"`
	folder string
}

func readWorkloads(b *testing.B) (all []workload) {
	const folder = "../../../cmd/lathe/testdata/workloads"
	pt.Check(b, json.Unmarshal([]byte(pt.Read(b, folder+"/workloads.json")), &all))
	for i := range all {
		all[i].folder = filepath.Join(folder, all[i].Name)
	}
	return all
}

// BenchmarkSampling compares the hotspot build with the plain one on full-size inputs, by the best of three runs in turns.
func BenchmarkSampling(b *testing.B) {
	env := pt.Env(b).With("CFLAGS", "-O2").With("CXXFLAGS", "-O2")
	clang := pt.Must(toolchain.FindClang(b.Context(), env, ""))
	for _, program := range readWorkloads(b) {
		b.Run(program.Name, func(b *testing.B) {
			dirs := []string{pt.Dir(b, nil), pt.Dir(b, nil)}
			session := pt.Must(instrument.NewSession(b.Context(), instrument.Options{Clang: clang, Executable: pt.Must(os.Executable()),
				Root: dirs[1], Dir: b.TempDir(), CacheDir: b.TempDir(), Env: env, Sampled: true}))
			envs := []proc.Env{env.With("CC", clang.CC).With("CXX", clang.CXX), session.RunEnv(env)}
			for i, dir := range dirs {
				pt.Check(b, os.CopyFS(dir, os.DirFS(program.folder)))
				pt.Shell(b, envs[i], dir, "sh compile.sh")
			}
			var seconds [2][]float64
			for b.Loop() {
				for turn := range 6 {
					i := turn % 2
					run := pt.Must(proc.Run(b.Context(), proc.Command{Path: "./prog", Args: []string{program.Large}, Dir: dirs[i], Env: envs[i]}))
					seconds[i] = append(seconds[i], run.Elapsed.Seconds())
				}
			}
			b.ReportMetric(slices.Min(seconds[1])/slices.Min(seconds[0]), "x-plain")
		})
	}
}
