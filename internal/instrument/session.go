// Package instrument builds a C or C++ program so that running it records a profile.
//
// A Session puts a wrapper in place of the compiler. For each source the wrapper has clang
// write unoptimized IR, adds hooks to it, and has clang optimize the result. Programs are
// linked with the C runtime in runtime/.
package instrument

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"lathe/internal/proc"
	"lathe/internal/profile"
	"lathe/internal/toolchain"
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
	// CacheDir keeps the compiled runtime between sessions.
	CacheDir string
	Env      proc.Env
	// Sampled asks for a plain build that samples its call stack, in place of one with hooks.
	Sampled bool
}

// Session is one instrumented build and its runs.
type Session struct{ root, dir string }

// stringInstances makes libstdc++ instantiate std::string in each unit, where it gets hooks,
// instead of calling the library's copy. It is the setting of the library's own debug mode.
const stringInstances = `#include_next <bits/c++config.h>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
`

// The runtime and the sampler write into the folder that these name.
const (
	profileVariable = "LATHE_PROFILE_DIR"
	sampleVariable  = "LATHE_SAMPLE_DIR"
)

var wrapperLanguages = map[string]string{
	"cc": "c", "gcc": "c", "clang": "c", "c++": "c++", "g++": "c++", "clang++": "c++",
}

// NewSession writes the wrappers, and compiles the runtime unless it is cached.
func NewSession(ctx context.Context, o Options) (*Session, error) {
	s := &Session{o.Root, o.Dir}
	compiled, err := buildRuntime(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("preparing the profiling runtime: %w", err)
	}
	for _, folder := range []string{"bin", "units", "runs", "include/bits"} {
		if err := os.MkdirAll(s.path(folder), 0o700); err != nil {
			return nil, err
		}
	}
	settings, err := json.Marshal(wrapperSettings{o.Clang.CC, o.Clang.CXX, o.Root, s.path("units"), s.path("include"), compiled})
	if err != nil {
		return nil, err
	}
	files := map[string]string{"wrapper.json": string(settings), "include/bits/c++config.h": stringInstances}
	for name, language := range wrapperLanguages {
		files["bin/"+name] = fmt.Sprintf("#!/bin/sh\nexec %s %s %s %s \"$@\"\n",
			proc.Quote(o.Executable), WrapperCommand, proc.Quote(s.path("wrapper.json")), language)
	}
	for name, text := range files {
		if err := os.WriteFile(s.path(name), []byte(text), 0o700); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Session) path(name string) string { return filepath.Join(s.dir, name) }

// BuildEnv returns the environment of the build, in which programs run unrecorded. CC and CXX are bare names,
// since scripts seldom quote them and the session's folder may have a space in its path.
func (s *Session) BuildEnv(base proc.Env) proc.Env {
	return base.With("CC", "clang").With("CXX", "clang++").
		With("PATH", s.path("bin")+string(os.PathListSeparator)+base.Get("PATH")).
		Without(profileVariable).Without(sampleVariable)
}

// RunEnv returns the environment of the runs that are to be recorded.
func (s *Session) RunEnv(base proc.Env) proc.Env {
	return s.BuildEnv(base).With(profileVariable, s.RunFolder()).With(sampleVariable, s.RunFolder())
}

// RunFolder holds one file for each process that was recorded.
func (s *Session) RunFolder() string { return s.path("runs") }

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
	if err := os.RemoveAll(s.path("runs")); err != nil {
		return err
	}
	return os.Mkdir(s.path("runs"), 0o700)
}

// Profile merges what the runs recorded.
func (s *Session) Profile() (*profile.Profile, error) {
	return profile.Load(s.root, s.path("units"), s.path("runs"))
}
