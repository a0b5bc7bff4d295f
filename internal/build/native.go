package build

import (
	"cmp"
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
	p, err := choosePlan(r)
	if err != nil {
		return Result{}, err
	}
	first := p.steps[0]
	r.runsTests = filepath.Base(first.Path) == "ctest" || filepath.Base(first.Path) == "meson" && slices.Index(first.Args, "test") == 0
	result, err := run(ctx, r, p.steps)
	result.Notes = append(p.notes, result.Notes...)
	// What a build prints is chatter, and so is that of tests whose results were understood.
	if !r.Tests || result.Passed+result.Failed > 0 || !result.Success() {
		result.Printed = buildlog.Excerpt{}
	}
	if err == nil {
		exportDatabase(r, p, result)
	}
	return result, err
}

// plan is how one call builds.
type plan struct {
	steps []step
	notes []string
	// folders are those of CMake or Meson.
	folders
}

func choosePlan(r Request) (plan, error) {
	if strings.TrimSpace(r.Command) != "" {
		steps, err := planCommand(r)
		return plan{steps: steps}, err
	}
	// Of a project that offers several builds, the one that its user has configured wins.
	cmake, isCMake := findCMake(r)
	meson, isMeson := mesonFiles.find(r.Dir, nil)
	switch {
	case isMeson && meson.configured && (!isCMake || !cmake.configured):
		return planMeson(r, meson)
	case isCMake:
		return planCMake(r, cmake)
	}
	for _, file := range []string{"GNUmakefile", "makefile", "Makefile", "build.ninja"} {
		if rules, err := os.ReadFile(filepath.Join(r.Dir, file)); err == nil {
			return plan{steps: planRules(r, file, rules)}, nil
		}
	}
	if isMeson {
		return planMeson(r, meson)
	}
	return plan{}, fmt.Errorf("%s has no CMakeLists.txt, meson.build, Makefile or build.ninja: set directory to the folder that has one, or give a command", r.Dir)
}

// planRules runs make or Ninja on a file of their own.
func planRules(r Request, file string, rules []byte) []step {
	tool := "make"
	if file == "build.ninja" {
		tool = "ninja"
	}
	targets, args := splitTargets(r.Args)
	// Variables and options must be the same for both steps, or the second would build anew.
	args = append(keepGoing(tool), args...)
	steps := []step{r.step(tool, slices.Concat(args, targets)...)}
	if !r.Tests {
		return steps
	}
	target := "test"
	if m := testRule.FindSubmatch(withIncludes(rules, r.Dir)); m != nil {
		target = string(m[1])
	}
	return append(steps, r.step(tool, append(args, target)...))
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
	if source := cmp.Or(cmakeFiles.sourceOf(r.Dir), mesonFiles.sourceOf(r.Dir)); source != "" {
		s.paths.Root, s.paths.Bases = source, append(s.paths.Bases, source)
	}
	return []step{s}, nil
}

func (r Request) step(program string, args ...string) step {
	return step{
		Command: proc.Command{Path: program, Args: args, Dir: r.Dir, Env: r.Env},
		read:    buildlog.ReadNative, paths: buildlog.Paths{Dir: r.Dir, Root: r.Dir, Bases: []string{r.Dir}},
	}
}

// in returns the request as if it had been made in another folder.
func (r Request) in(dir string) Request {
	r.Dir, r.Env = dir, r.Env.With("PWD", dir)
	return r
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
