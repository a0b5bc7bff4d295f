package build

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
)

// testRule matches the rule of a Makefile or of build.ninja that runs the tests.
var testRule = regexp.MustCompile(`(?m)^(?:build )?(test|check)(?: [^:=\n]*)?:(?:[^=]|$)`)

var includeLine = regexp.MustCompile(`(?m)^(?:-?include|subninja) (.*)`)

// Native builds a C or C++ project, and runs its tests if asked to. Without a command, it
// chooses one from the files in the folder.
func Native(ctx context.Context, r Request) (Result, error) {
	if err := r.prepare(); err != nil {
		return Result{}, err
	}
	// LANGUAGE selects untranslated messages and, unlike LC_ALL, leaves the tests' locale alone.
	r.Env = r.Env.With("LANGUAGE", "en").With("CTEST_OUTPUT_ON_FAILURE", "1")
	steps, err := plan(r)
	if err != nil {
		return Result{}, err
	}
	r.runsTests = filepath.Base(steps[0].Path) == "ctest"
	result, err := run(ctx, r, steps)
	if !r.Tests || result.Passed+result.Failed > 0 {
		result.Printed = ""
	}
	return result, err
}

func plan(r Request) ([]step, error) {
	if strings.TrimSpace(r.Command) != "" {
		return planCommand(r)
	}
	if project, found := findCMake(r.Dir); found {
		return project.plan(r), nil
	}
	for _, file := range []string{"GNUmakefile", "makefile", "Makefile", "build.ninja"} {
		rules, err := os.ReadFile(filepath.Join(r.Dir, file))
		if err != nil {
			continue
		}
		tool := "make"
		if file == "build.ninja" {
			tool = "ninja"
		}
		build := keepGoing(tool)
		if !r.Tests {
			return []step{r.step(tool, append(build, r.Args...)...)}, nil
		}
		target := "test"
		if m := testRule.FindSubmatch(withIncludes(rules, r.Dir)); m != nil {
			target = string(m[1])
		}
		// Variables and options must be the same for both steps, or the second would build anew.
		return []step{r.step(tool, slices.Concat(build, r.Args)...), r.step(tool, slices.Concat(build, r.Args, []string{target})...)}, nil
	}
	return nil, fmt.Errorf("%s has no CMakeLists.txt, Makefile or build.ninja: set directory to the folder that has one, or give a command", r.Dir)
}

// withIncludes adds the files that a Makefile or build.ninja includes by a plain name or pattern.
func withIncludes(rules []byte, dir string) []byte {
	for _, m := range includeLine.FindAllSubmatch(rules, -1) {
		for _, pattern := range strings.Fields(string(m[1])) {
			files, _ := fs.Glob(os.DirFS(dir), filepath.Clean(pattern)) // A name with variables matches nothing.
			for _, file := range files {
				if path := filepath.Join(dir, file); isFile(path) {
					included, _ := os.ReadFile(path) // The build says what it cannot read.
					rules = append(append(rules, '\n'), included...)
				}
			}
		}
	}
	return rules
}

// keepGoing returns the options with which one build shows the errors of all files.
func keepGoing(tool string) []string {
	if tool == "ninja" {
		return []string{"-k", "0"}
	}
	return []string{"-k"}
}

// planCommand runs the user's own command.
func planCommand(r Request) ([]step, error) {
	all := []string{r.Command}
	if !strings.Contains(r.Command, "/") || !isFile(r.Command) && !isFile(filepath.Join(r.Dir, r.Command)) {
		var err error
		if all, err = words(r.Command); err != nil {
			return nil, err
		}
	}
	all = append(all, r.Args...)
	if len(all) == 0 {
		return nil, fmt.Errorf("command %q names no program: leave it out to have one chosen", r.Command)
	}
	s := r.step(all[0], all[1:]...)
	// File names may start from a build folder that the command names.
	for i, arg := range all[1:] {
		if slices.Contains([]string{"--build", "-B", "-S", "-C", "--test-dir"}, all[i]) {
			if !filepath.IsAbs(arg) {
				arg = filepath.Join(r.Dir, arg)
			}
			s.paths.Bases = append(s.paths.Bases, arg)
		}
	}
	if source := cacheValue(r.Dir, sourceKey); source != "" {
		s.paths.Root, s.paths.Bases = source, append(s.paths.Bases, source)
	}
	return []step{s}, nil
}

func (r Request) step(program string, args ...string) step {
	return step{
		proc.Command{Path: program, Args: args, Dir: r.Dir, Env: r.Env},
		buildlog.ReadNative, buildlog.Paths{Dir: r.Dir, Root: r.Dir, Bases: []string{r.Dir}},
	}
}

func jobs(env proc.Env) string {
	if level := env.Get("CMAKE_BUILD_PARALLEL_LEVEL"); level != "" {
		return level
	}
	return strconv.Itoa(runtime.NumCPU())
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
