package wrapper

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"lathe/internal/base/home"
	"lathe/internal/base/proc"
	"lathe/internal/workspace/toolchain"
)

// Profiling describes a build whose compilers add hooks or, if Sampled, a sampler.
type Profiling struct {
	Clang toolchain.Clang
	// Root is the project's copy, and Cache keeps compiled units between builds. Dir gets the stand-ins.
	// Its folder "include" comes before the system's headers, and its folder "units" receives each Unit.
	Root, Dir, Cache string
	Runtime          Runtime
	Sampled          bool
	Hooks            Hooks
	// Checked turns OpenMP on, and asks the rewriter for the hooks that check it.
	Checked bool
}

// Install writes the stand-ins, which run the given executable.
func (o Profiling) Install(executable string, env proc.Env) error {
	settings := wrapperSettings{Mode: withHooks, Clang: o.Clang, Root: o.Root, Dir: o.Dir, Cache: o.Cache, Runtime: o.Runtime, Hooks: o.Hooks, Checked: o.Checked}
	if o.Sampled {
		settings.Mode = withSampler
	}
	programs := toolchain.Compilers(env)
	for _, name := range []string{"cc", "gcc", "clang", "c++", "g++", "clang++"} {
		programs[name] = cmp.Or(programs[name], name)
	}
	if path, err := env.LookPath(linkerName); err == nil && runtime.GOOS != "darwin" {
		programs[linkerName] = path
	}
	// CMake archives for clang's -flto with LLVM's tools, which may be missing. The objects here are native.
	for _, tool := range []string{"ar", "ranlib"} {
		if err := toolchain.WriteScript(filepath.Join(o.Dir, "bin", "llvm-"+tool), "exec "+tool+` "$@"`); err != nil {
			return err
		}
	}
	return settings.install(executable, env, programs)
}

// Env returns the environment of the build. CC and CXX are bare names, since scripts seldom quote them
// and Dir may have a space in its path.
func (o Profiling) Env(base proc.Env) proc.Env {
	return withStandIns(base, o.Dir).With("CC", "clang").With("CXX", "clang++")
}

// End keeps the cache within its size. It returns an error if the build reached into the user's tree.
func (o Profiling) End() error {
	home.Trim(o.Cache, maxCacheBytes)
	if reach, err := os.ReadFile(filepath.Join(o.Dir, reachFile)); err == nil {
		return errors.New(string(reach))
	}
	return nil
}
