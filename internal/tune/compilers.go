package tune

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"

	"lathe/internal/instrument"
	"lathe/internal/proc"
	"lathe/internal/project"
	"lathe/internal/toolchain"
)

// compilers maps the names that a build may call to the programs behind them.
type compilers map[string]string

// findCompilers reads the parallel settings and resolves the compilers on PATH. A plain "clang"
// means the newest usable one. The second result is advice for a clang that cannot link OpenMP.
func findCompilers(ctx context.Context, env proc.Env, settings project.Settings) (compilers, string) {
	found := compilers(toolchain.Compilers(env))
	for _, name := range []string{settings["CC"], settings["CXX"]} {
		if path, err := env.LookPath(name); err == nil && !strings.Contains(name, "/") {
			found[name] = path
		}
	}
	clang, err := toolchain.FindClang(ctx, env, "")
	if err == nil {
		maps.Copy(found, compilers{"clang": clang.CC, "clang++": clang.CXX})
	}
	if settings["CC"] != "clang" {
		clang, err = toolchain.Probe(ctx, env, settings["CC"])
	}
	if err == nil && !toolchain.HasOpenMP(ctx, env, clang) {
		return found, fmt.Sprintf("%s cannot link OpenMP: install libomp-%d-dev, or set CC and CXX in %s", clang.CC, clang.Major, project.Parallel)
	}
	return found, ""
}

// withOpenMP puts stand-ins that add -fopenmp first on PATH. Many builds pass CFLAGS to only some
// commands, and would fail to link or quietly ignore the pragmas.
func (c compilers) withOpenMP(env proc.Env, dir string) (proc.Env, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return instrument.WithOpenMP(executable, env, dir, c)
}
