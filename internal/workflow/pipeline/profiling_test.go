package pipeline

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lathe/internal/base/home"
	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/toolchain"
)

// tenfold gives the sizes at which each workload does about ten times the work of its profiled size.
var tenfold = map[string]string{
	"matmul": "1013", "heat": "1044", "cg": "522", "nbody": "2783",
	"kmeans": "120000", "raytrace": "1012", "wordfreq": "800000", "mergesort": "4200000",
}

// fastest keeps the least of each figure.
type fastest map[string]float64

func (f fastest) note(name string, value float64) {
	if old, ok := f[name]; !ok || value < old {
		f[name] = value
	}
}

// subject is one program, built plainly, with ThreadSanitizer and by lathe.
type subject struct {
	b                *testing.B
	project          *project.Project
	plain, sanitized string
	// usage is where a run leaves its peak memory.
	usage string
	best  fastest
}

func newSubject(b *testing.B, folder string) *subject {
	files := pt.Files(b, folder)
	s := &subject{b: b, project: pt.New(b, files, "sh compile.sh", "true"), plain: pt.Dir(b, files), sanitized: pt.Dir(b, files),
		usage: filepath.Join(b.TempDir(), "usage"), best: fastest{}}
	s.build(s.sanitized, "-O2 -fsanitize=thread")
	return s
}

func (s *subject) timed(env proc.Env, dir, script string) float64 {
	start := time.Now()
	pt.Shell(s.b, env, dir, script)
	return time.Since(start).Seconds()
}

func (s *subject) build(dir, flags string) float64 {
	env := s.project.Env
	clang := pt.Must(toolchain.FindClang(s.b.Context(), env, ""))
	return s.timed(env.With("CC", clang.CC).With("CXX", clang.CXX).With("CFLAGS", flags).With("CXXFLAGS", flags), dir, "sh compile.sh")
}

// The kernel's own figure for a child includes the peak of its parent, so a small program has to stand between.
func (s *subject) script(args string) string {
	return fmt.Sprintf("env time -f %%M -o '%s' ./prog %s", s.usage, args)
}

func (s *subject) peakMiB() float64 {
	return pt.Must(strconv.ParseFloat(strings.TrimSpace(pt.Read(s.b, s.usage)), 64)) / 1024
}

// measure runs the plain program and a whole analysis, for which no unit is cached.
func (s *subject) measure(prefix, args string) {
	s.best.note(prefix+"plain", s.timed(s.project.Env, s.plain, s.script(args)))
	s.best.note(prefix+"plain memory", s.peakMiB())

	pt.Check(s.b, os.RemoveAll(filepath.Join(pt.Must(home.Dir(s.project.Env)), "runtime", "units")))
	pt.Must(s.project.SetScript("run", project.ExecuteScript, s.script(args)))
	start := time.Now()
	done := pt.Must(Gather(s.b.Context(), s.project, Options{Config: "run", Timeout: time.Hour, Force: true}))
	whole, build, run := time.Since(start), done.Steps[0].Script.Elapsed, done.Steps[1].Script.Elapsed
	s.best.note(prefix+"memory", s.peakMiB())
	s.best.note(prefix+"run", run.Seconds())
	s.best.note(prefix+"whole", whole.Seconds())
	s.best.note("build", build.Seconds())
	s.best.note("analysis", (whole - build - run).Seconds())
}

// BenchmarkProfiling takes the best of five turns. LATHE_BENCH_PROGRAM adds a folder whose compile.sh
// builds ./prog from scratch, and LATHE_BENCH_ARGS gives that program's arguments.
func BenchmarkProfiling(b *testing.B) {
	programs := readWorkloads(b)
	if folder := os.Getenv("LATHE_BENCH_PROGRAM"); folder != "" {
		programs = append(programs, workload{Name: filepath.Base(folder), Small: os.Getenv("LATHE_BENCH_ARGS"), folder: folder})
	}
	var ratios []float64
	for _, program := range programs {
		b.Run(program.Name, func(b *testing.B) {
			s := newSubject(b, program.folder)
			for b.Loop() {
				for range 5 {
					s.best.note("plain build", s.build(s.plain, "-O2"))
					s.best.note("tsan", s.timed(s.project.Env, s.sanitized, s.script(program.Small)))
					s.measure("", program.Small)
				}
			}
			best := s.best
			metrics := map[string]float64{
				"plain-s": best["plain"], "tsan-s": best["tsan"], "run-s": best["run"], "run-x-tsan": best["run"] / best["tsan"],
				"build-s": best["build"], "build-x-plain": best["build"] / best["plain build"], "analysis-s": best["analysis"],
				"gather-s": best["whole"], "plain-MiB": best["plain memory"], "peak-MiB": best["memory"],
			}
			if size := tenfold[program.Name]; size != "" {
				ratios = append(ratios, metrics["run-x-tsan"])
				s.measure("large ", size)
				for _, figure := range []string{"plain", "run", "plain memory", "memory"} {
					metrics["tenfold-"+strings.ReplaceAll(figure, " ", "-")+"-x"] = best["large "+figure] / best[figure]
				}
			}
			for unit, value := range metrics {
				b.ReportMetric(value, unit)
			}
		})
	}
	if len(ratios) > 0 {
		logs := 0.0
		for _, ratio := range ratios {
			logs += math.Log(ratio)
		}
		fmt.Printf("Profiled runs: %.2fx ThreadSanitizer's in the geometric mean, %.2fx at worst\n", math.Exp(logs/float64(len(ratios))), slices.Max(ratios))
	}
}
