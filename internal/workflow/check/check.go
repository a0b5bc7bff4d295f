// Package check builds and runs a project so that its OpenMP is checked, and tries the clauses that would mend a fault.
// It works in scratch copies, takes no lock and stores nothing.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"lathe/internal/base/home"
	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
	"lathe/internal/engine/instrument"
	"lathe/internal/engine/team"
	"lathe/internal/source"
	"lathe/internal/workspace/outcome"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/toolchain"
)

// Options says what Run is to check.
type Options struct {
	// Config gives the build and the input.
	Config string
	// Overlay replaces the content of files, which are named from the project's root.
	Overlay map[string][]byte
	// Only picks directives by their places in the overlaid text. Other regions run on one thread, and are not listed. Nil picks all.
	Only func(source.Place) bool
	// Mend asks for clauses that end a fault. Trying them takes further builds.
	Mend bool
	// Timeout limits each build and each run.
	Timeout time.Duration
	// Sample, if not zero, stops the run after so long. The verdicts are then on what ran until then.
	Sample   time.Duration
	Progress progress.Func
}

// Result is what a check found.
type Result struct {
	// Constructs has the faults first. A construct's Mend has passed a check of its own.
	Constructs []team.Construct
	// Run is how the program ended, with its output. Its threads took turns, in the same order on every run.
	Run    proc.Result
	Output outcome.Output
	// Sources holds the checked text of each file that has a construct or a Mend.
	Sources  map[string][]byte
	Warnings []string
}

// Count returns how many constructs have a verdict.
func (r Result) Count(verdict team.Verdict) (n int) {
	for _, c := range r.Constructs {
		if c.Verdict == verdict {
			n++
		}
	}
	return n
}

// Run checks the project. A build that fails is a *project.ScriptError. A program that fails is no error: see Result.Run.
func Run(ctx context.Context, p *project.Project, o Options) (Result, error) {
	c := checker{Options: o, project: p}
	if c.Only == nil {
		c.Only = func(source.Place) bool { return true }
	}
	var err error
	if c.config, err = p.Configuration(o.Config); err != nil {
		return Result{}, err
	}
	if c.settings, err = p.Settings(project.Parallel); err != nil {
		return Result{}, err
	}
	if c.clang, err = toolchain.FindClang(ctx, p.Env, c.settings["CC"]); err != nil {
		return Result{}, err
	}
	if !toolchain.HasOpenMP(ctx, p.Env, c.clang) {
		return Result{}, errors.Join(ctx.Err(), fmt.Errorf("%s cannot link OpenMP, which the check needs. %s", c.clang.CC, toolchain.InstallAdvice))
	}
	result, err := c.once(ctx)
	if err == nil {
		err = c.askArcher(ctx, &result)
	}
	if err == nil {
		err = c.tryMends(ctx, &result)
	}
	slices.SortFunc(result.Constructs, team.Compare)
	return result, err
}

type checker struct {
	Options
	project  *project.Project
	config   project.Configuration
	settings project.Settings
	clang    toolchain.Clang
}

// once builds and runs the project in a scratch copy.
func (c checker) once(ctx context.Context) (result Result, err error) {
	copied, err := scratch.New(ctx, c.project, c.Config, c.Overlay)
	if err != nil {
		return result, err
	}
	defer copied.Remove()
	c.Progress.Report(0, 0, "building a copy for the check")
	session, err := c.build(ctx, copied)
	if err != nil {
		return result, err
	}
	program, err := team.Load(copied.Root, session.UnitFolder())
	if err != nil {
		return result, err
	}
	// A script that compiles as it runs has no directives yet, so all of them run checked.
	var only []source.Place
	if all := program.Places(); slices.ContainsFunc(all, func(at source.Place) bool { return !c.Only(at) }) {
		only = slices.DeleteFunc(all, func(at source.Place) bool { return !c.Only(at) })
	}
	c.Progress.Report(0, 0, "running it")
	logFile := filepath.Join(session.RunFolder(), "check.log")
	env := team.Env(session.BuildEnv(copied.Env(c.settings, team.Threads)), logFile, only)
	if result.Run, result.Output, err = outcome.Run(ctx, copied, c.config.Execute, proc.Command{Env: env, Timeout: cmp.Or(c.Sample, c.Timeout)}); err != nil {
		return result, err
	}
	if err := session.EndBuild(); err != nil {
		return result, err
	}
	if program, err = program.Reload(); err != nil {
		return result, err
	} else if program.IsEmpty() {
		return result, errors.New("the build succeeded but compiled nothing for the check: it must compile the project's C or C++ sources " +
			"with $CC, $CXX or a compiler found on PATH, also when they look up to date")
	}
	log, err := os.ReadFile(logFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	ending := endingOf(result.Run)
	if result.Run.TimedOut && c.Sample > 0 {
		ending = team.Ending{}
	}
	result.Constructs = program.Judge(string(log), c.Only, ending)
	result.Sources = program.Sources(result.Constructs)
	if result.Run.Code != 0 {
		result.Warnings = append(result.Warnings, c.describeFailure(result.Run))
	}
	return result, nil
}

func (c checker) build(ctx context.Context, copied *scratch.Copy) (*instrument.Session, error) {
	state, err := home.Dir(c.project.Env)
	if err != nil {
		return nil, err
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	session, err := instrument.NewSession(ctx, instrument.Options{
		Clang: c.clang, Executable: executable, Root: copied.Root, Dir: copied.Spare,
		CacheDir: filepath.Join(state, "runtime"), Env: c.project.Env, Checked: true,
	})
	if err != nil {
		return nil, err
	}
	built, err := copied.Build(ctx, c.config.Compile, session.BuildEnv(copied.Env(c.settings, team.Threads)), c.Timeout)
	if err == nil {
		err = session.EndBuild()
	}
	if file := copied.Leaked(); err == nil && file != "" {
		err = fmt.Errorf("a script put the instrumented %s into the project itself instead of its scratch copy: "+
			"delete that file, and use relative paths or $DP_PROJECT_ROOT_DIR in the scripts", file)
	}
	if err == nil && built.Code != 0 {
		err = &project.ScriptError{Script: c.config.Compile, Result: built, Remedy: "the check builds with clang and -fopenmp, so fix the build script or the sources"}
	}
	return session, err
}

var runtimeFailure = regexp.MustCompile(`(?m)^lathe runtime: (.*)$`)

func endingOf(run proc.Result) team.Ending {
	const firstSignal = 129
	switch failure := runtimeFailure.FindStringSubmatch(run.Stderr); {
	case failure != nil:
		return team.Ending{How: "was stopped (" + failure[1] + ")", ByRuntime: true}
	case run.TimedOut, run.Code >= firstSignal && run.Code < firstSignal+32:
		return team.Ending{How: run.Ending()}
	default:
		return team.Ending{}
	}
}

func (c checker) describeFailure(run proc.Result) string {
	failure := project.ScriptError{Script: c.config.Execute, Result: run}
	if run.TimedOut {
		failure.Remedy = "a checked run is many times slower than a plain one, so use a smaller input or a longer timeout"
	}
	return "The verdicts cover only what ran before this: " + failure.Error()
}
