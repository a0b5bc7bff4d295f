// Package instrument builds a C or C++ program so that running it records a profile.
//
// A Session puts a wrapper in place of the compiler. For each source the wrapper has clang
// write unoptimized IR, Rewrite adds hooks to it, and clang optimizes the result. Programs are
// linked with the C runtime in runtime/.
package instrument

import (
	"context"
	"embed"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/proc"
	"lathe/internal/engine/profile"
	"lathe/internal/workspace/toolchain"
	"lathe/internal/workspace/wrapper"
)

// Options configure a Session.
type Options struct {
	Clang toolchain.Clang
	// Executable is a program that calls wrapper.RunIfCalled with Rewrite.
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
	// Checked asks for a build with OpenMP whose runs package team checks, in place of one that is profiled.
	Checked bool
	// HooksOnly logs no loop. It is slower, and serves as the reference for logging.
	HooksOnly bool
	// Budget, if not zero, is how long recording may take beyond what pauses earn. See Session.Refill.
	Budget time.Duration
}

// Session is one instrumented build and its runs.
type Session struct {
	root, dir, runs string
	build           wrapper.Profiling
	budget          time.Duration
}

// shadowHeaders come before the system's own, and keep accesses in the unit, where they get hooks.
//
//go:embed all:include
var shadowHeaders embed.FS

// The runtime and the sampler write into the folder that these name.
const (
	profileVariable = "LATHE_PROFILE_DIR"
	sampleVariable  = "LATHE_SAMPLE_DIR"
)

const budgetVariable = "LATHE_BUDGET_FILE"

// NewSession writes the wrappers, and compiles the runtime unless it is cached.
func NewSession(ctx context.Context, o Options) (*Session, error) {
	s, cache := &Session{root: o.Root, dir: o.Dir, budget: o.Budget}, filepath.Join(o.CacheDir, "units")
	compiled, err := buildRuntime(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("preparing the profiling runtime: %w", err)
	}
	for _, folder := range []string{cache, s.path("units")} {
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
	s.build = wrapper.Profiling{Clang: o.Clang, Root: o.Root, Dir: o.Dir, Cache: cache, Runtime: compiled, Sampled: o.Sampled, Checked: o.Checked,
		Hooks: wrapper.Hooks{HooksOnly: o.HooksOnly, MayPause: o.Budget > 0 && !o.Checked}}
	if err := s.Refill(); err != nil {
		return nil, err
	}
	return s, s.build.Install(o.Executable, o.Env)
}

// Refill gives the next run the whole budget. It writes the Funds of runtime/budget.h.
func (s *Session) Refill() error {
	funds, _ := binary.Append(nil, binary.NativeEndian, []time.Duration{s.budget / 2, s.budget / 8 * 3, s.budget / 8}) // Their size is fixed.
	return os.WriteFile(s.path("budget"), funds, 0o600)
}

func (s *Session) path(name string) string { return filepath.Join(s.dir, name) }

// BuildEnv returns the environment of the build, in which programs run unrecorded.
func (s *Session) BuildEnv(base proc.Env) proc.Env {
	return s.build.Env(base).Without(profileVariable).Without(sampleVariable).Without(budgetVariable)
}

// EndBuild keeps the cache within its size. It returns an error if the build reached into the user's tree.
func (s *Session) EndBuild() error { return s.build.End() }

// Unhooked maps each of the project's files that went into a unit without hooks to that unit's source.
// Both are relative to the root.
func (s *Session) Unhooked() (map[string]string, error) {
	units, err := wrapper.ReadUnits(s.path("units"))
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
	env := s.BuildEnv(base).With(profileVariable, s.RunFolder()).With(sampleVariable, s.RunFolder())
	if s.budget > 0 {
		return env.With(budgetVariable, s.path("budget"))
	}
	return env
}

// RunFolder holds one file for each process that was recorded.
func (s *Session) RunFolder() string { return s.runs }

// UnitFolder holds the description and the IR of each unit.
func (s *Session) UnitFolder() string { return s.path("units") }

// Units returns what the build has compiled with hooks.
func (s *Session) Units() ([]wrapper.Unit, error) {
	units, err := wrapper.ReadUnits(s.path("units"))
	return slices.DeleteFunc(units, func(u wrapper.Unit) bool { return u.Failure != "" }), err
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
