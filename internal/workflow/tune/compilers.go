package tune

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/toolchain"
	"lathe/internal/workspace/wrapper"
)

// compilers are those that a build may call. Stand-ins for them add -fopenmp, because many builds
// pass CFLAGS to only some commands, and would fail to link or quietly ignore the pragmas.
type compilers struct {
	byName map[string]string
	// clang is the newest usable one, or nil.
	clang *toolchain.Clang
	// advice is for a clang that cannot link OpenMP.
	advice string
}

// findCompilers reads the parallel settings and resolves the compilers on PATH. A plain "clang" means the newest usable one.
func findCompilers(ctx context.Context, env proc.Env, settings project.Settings) compilers {
	found := compilers{byName: toolchain.Compilers(env)}
	for _, name := range []string{settings["CC"], settings["CXX"]} {
		if path, err := env.LookPath(name); err == nil && !strings.Contains(name, "/") {
			found.byName[name] = path
		}
	}
	clang, err := toolchain.FindClang(ctx, env, "")
	if err == nil {
		maps.Copy(found.byName, map[string]string{"clang": clang.CC, "clang++": clang.CXX})
		found.clang = new(clang)
	}
	if settings["CC"] != "clang" {
		clang, err = toolchain.Probe(ctx, env, settings["CC"])
	}
	if err != nil {
		return found
	}
	if found.clang = &clang; !toolchain.HasOpenMP(ctx, env, clang) {
		found.advice = fmt.Sprintf("%s cannot link OpenMP: install libomp-%d-dev, or set CC and CXX in %s", clang.CC, clang.Major, project.Parallel)
	}
	return found
}

// family is gcc or clang, with its C++ driver.
type family string

const (
	gccFamily   family = "gcc"
	clangFamily family = "clang"
)

// standIns describes a build with the compilers that the project calls, or with one family instead.
func (c compilers) standIns(instead family) wrapper.OpenMP {
	build := wrapper.OpenMP{Compilers: c.byName, OnlyGCC: instead == gccFamily}
	if instead == clangFamily {
		build.Clang = *c.clang
	}
	return build
}

// checkSwaps rejects a variant with a source that clang compiles unpatched, but now left to gcc.
func (b *bench) checkSwaps(v *variant) (err error) {
	v.compiled, err = wrapper.Compilations(v.scratch.Spare)
	for _, c := range v.compiled {
		switch {
		case c.Swapped == "" || b.swaps[c.Source] != "":
		case len(v.suggestions) == 0:
			b.swaps[c.Source] = v.scratch.Original(c.Swapped)
		case v.Outcome == Valid:
			v.reject(Failed, 1, fmt.Errorf("clang cannot compile %s with these patches: %s", c.Source, v.scratch.Original(c.Swapped)))
		}
	}
	return err
}
