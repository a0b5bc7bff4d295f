// Package instrument builds a C or C++ program so that running it records a profile.
//
// A Session puts a wrapper in place of the compiler. For each source the wrapper has clang
// write unoptimized IR, adds hooks to it, and has clang optimize the result. Programs are
// linked with the C runtime in runtime/.
package instrument

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"lathe/internal/base/proc"
	"lathe/internal/engine/profile"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/toolchain"
)

// Options configure a Session.
type Options struct {
	Clang toolchain.Clang
	// Executable is a program that passes the arguments after WrapperCommand to RunWrapper.
	Executable string
	// Root is the project, with symbolic links resolved. Only sources under it get verdicts.
	Root string
	// Dir is an empty folder outside Root, for the wrappers, the IR and the profiles.
	Dir string
	// CacheDir keeps the compiled runtime and units between sessions.
	CacheDir string
	Env      proc.Env
	// Sampled asks for a plain build that samples its call stack, in place of one with hooks.
	Sampled bool
	// HooksOnly logs no loop. It is slower, and serves as the reference for logging. It needs a CacheDir of its own.
	HooksOnly bool
}

// Session is one instrumented build and its runs.
type Session struct{ root, dir, runs, cache string }

// shadowHeaders come before the system's own, and keep accesses in the unit, where they get hooks.
//
//go:embed all:include
var shadowHeaders embed.FS

// The runtime and the sampler write into the folder that these name.
const (
	profileVariable = "LATHE_PROFILE_DIR"
	sampleVariable  = "LATHE_SAMPLE_DIR"
)

// NewSession writes the wrappers, and compiles the runtime unless it is cached.
func NewSession(ctx context.Context, o Options) (*Session, error) {
	s := &Session{root: o.Root, dir: o.Dir, cache: filepath.Join(o.CacheDir, "units")}
	compiled, err := buildRuntime(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("preparing the profiling runtime: %w", err)
	}
	for _, folder := range []string{s.cache, s.path("units")} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	// Sessions reuse their folder's path, and a program that outlived an earlier one must not add its profile.
	if s.runs, err = os.MkdirTemp(o.Dir, "runs-"); err != nil {
		return nil, err
	}
	headers, _ := fs.Sub(shadowHeaders, "include") // The folder is embedded.
	if err := os.CopyFS(s.path("include"), headers); err != nil {
		return nil, err
	}
	settings := wrapperSettings{Mode: withHooks, Clang: o.Clang, Root: o.Root, Dir: o.Dir, Cache: s.cache, Runtime: compiled, HooksOnly: o.HooksOnly}
	if o.Sampled {
		settings.Mode = withSampler
	}
	programs := toolchain.Compilers(o.Env)
	for _, name := range []string{"cc", "gcc", "clang", "c++", "g++", "clang++"} {
		programs[name] = cmp.Or(programs[name], name)
	}
	if path, err := o.Env.LookPath(linkerName); err == nil && runtime.GOOS != "darwin" {
		programs[linkerName] = path
	}
	// CMake archives for clang's -flto with LLVM's tools, which may be missing. The objects here are native.
	for _, tool := range []string{"ar", "ranlib"} {
		if err := toolchain.WriteScript(s.path("bin/llvm-"+tool), "exec "+tool+` "$@"`); err != nil {
			return nil, err
		}
	}
	return s, settings.install(o.Executable, o.Env, programs)
}

func (s *Session) path(name string) string { return filepath.Join(s.dir, name) }

// BuildEnv returns the environment of the build, in which programs run unrecorded. CC and CXX are bare names,
// since scripts seldom quote them and the session's folder may have a space in its path.
func (s *Session) BuildEnv(base proc.Env) proc.Env {
	return withStandIns(base, s.dir).With("CC", "clang").With("CXX", "clang++").Without(profileVariable).Without(sampleVariable)
}

// EndBuild keeps the cache within its size. It returns an error if the build reached into the user's tree.
func (s *Session) EndBuild() error {
	project.Trim(s.cache, maxCacheBytes)
	if reach, err := os.ReadFile(s.path(reachFile)); err == nil {
		return errors.New(string(reach))
	}
	return nil
}

// Unhooked maps each of the project's files that went into a unit without hooks to that unit's source.
// Both are relative to the root.
func (s *Session) Unhooked() (map[string]string, error) {
	units, err := profile.ReadUnits(s.path("units"))
	files := map[string]string{}
	for _, unit := range units {
		if unit.Failure != "" {
			for _, file := range unit.Files {
				files[file] = strings.TrimPrefix(unit.Source, s.root+"/")
			}
		}
	}
	return files, err
}

// RunEnv returns the environment of the runs that are to be recorded.
func (s *Session) RunEnv(base proc.Env) proc.Env {
	return s.BuildEnv(base).With(profileVariable, s.RunFolder()).With(sampleVariable, s.RunFolder())
}

// RunFolder holds one file for each process that was recorded.
func (s *Session) RunFolder() string { return s.runs }

// Units returns what the build has compiled with hooks.
func (s *Session) Units() ([]profile.Unit, error) {
	units, err := profile.ReadUnits(s.path("units"))
	return slices.DeleteFunc(units, func(u profile.Unit) bool { return u.Failure != "" }), err
}

// Runs counts the processes that have been recorded.
func (s *Session) Runs() int {
	runs, _ := os.ReadDir(s.RunFolder()) // An unreadable folder holds none.
	return len(runs)
}

// DiscardRuns forgets the programs that have run so far.
func (s *Session) DiscardRuns() error {
	if err := os.RemoveAll(s.runs); err != nil {
		return err
	}
	return os.Mkdir(s.runs, 0o700)
}

// Profile merges what the runs recorded.
func (s *Session) Profile() (*profile.Profile, error) {
	return profile.Load(s.root, s.path("units"), s.runs)
}
