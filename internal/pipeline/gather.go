package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"lathe/internal/analysis"
	"lathe/internal/instrument"
	"lathe/internal/patch"
	"lathe/internal/proc"
	"lathe/internal/profile"
	"lathe/internal/progress"
	"lathe/internal/project"
	"lathe/internal/toolchain"
)

// Options says what Gather is to do.
type Options struct {
	Config string
	// Timeout limits each step.
	Timeout time.Duration
	// Force repeats an analysis that is current.
	Force    bool
	Progress progress.Func
}

// The names of Gather's steps, in order.
const (
	Instrumentation  = "instrumentation"
	Profiling        = "profiling"
	PatternDetection = "pattern_detection"
)

// Step is one step that Gather took.
type Step struct {
	Name string
	// Script is how the step's script ended, if it has one and it ran.
	Script *proc.Result
	Err    error
}

// Gathered is what Gather did. After an error it holds the steps so far, the failed one last.
type Gathered struct {
	// Steps is empty when the stored analysis was current.
	Steps    []Step
	Analysis *Analysis
}

// AppliedError refuses to analyse sources that hold lathe's own pragmas.
type AppliedError struct {
	IDs []int
}

func (e *AppliedError) Error() string {
	return fmt.Sprintf("suggestions %v are applied, and analysis needs the sequential program: "+
		"call manage_patches with action clear first, and with action load afterwards", e.IDs)
}

// Gather analyses the project under one configuration and stores the result.
// If it fails, earlier results stay as they were.
func Gather(ctx context.Context, p *project.Project, o Options) (Gathered, error) {
	g := &gathering{Options: o, project: p}
	var err error
	if g.config, err = p.Configuration(o.Config); err != nil {
		return Gathered{}, err
	}
	unlock, err := p.Lock(ctx, o.Progress)
	if err != nil {
		return Gathered{}, err
	}
	defer unlock()

	tree, err := patch.OpenTree(p)
	if err != nil {
		return Gathered{}, err
	}
	if applied, err := AppliedIn(p, tree, o.Config); err != nil {
		return Gathered{}, err
	} else if len(applied) > 0 {
		return Gathered{}, &AppliedError{patch.IDs(applied)}
	}
	seq, err := p.Settings(project.Sequential)
	if err != nil {
		return Gathered{}, err
	}
	if g.clang, err = toolchain.FindClang(ctx, p.Env, seq["CC"]); err != nil {
		return Gathered{}, err
	}
	if a := g.current(ctx); a != nil {
		return Gathered{Analysis: a}, nil
	}

	a, err := g.analyse(ctx)
	if err != nil {
		return Gathered{Steps: g.steps}, err
	}
	if err := p.Store(analysisFile, a); err != nil {
		return Gathered{Steps: g.steps}, err
	}
	needed := map[string]bool{}
	for _, s := range a.Suggestions {
		needed[s.Base] = true
	}
	for _, applied := range tree.Applied() {
		needed[applied.Base] = true
	}
	p.PruneSnapshots(needed)
	return Gathered{Steps: g.steps, Analysis: a}, nil
}

// gathering is the state of one Gather.
type gathering struct {
	Options
	project *project.Project
	config  project.Configuration
	clang   toolchain.Clang
	scratch *project.Scratch
	session *instrument.Session
	env     proc.Env
	steps   []Step
}

// current returns the stored analysis if repeating it would change nothing.
func (g *gathering) current(ctx context.Context) *Analysis {
	a, err := Load(g.project)
	if g.Force || err != nil || a.Config != g.Config || a.Compiler != g.clang.CC {
		return nil
	}
	if freshness, err := a.Freshness(ctx, g.project); err != nil || freshness.Stale() {
		return nil
	}
	return a
}

func (g *gathering) analyse(ctx context.Context) (*Analysis, error) {
	// Taken before copying, so that an edit made during the analysis leaves it stale.
	inputs, err := g.project.Inputs(ctx, g.Config, nil, nil)
	if err != nil {
		return nil, err
	}
	if g.scratch, err = g.project.NewScratch(ctx, g.Config, nil); err != nil {
		return nil, err
	}
	defer g.scratch.Remove()

	a := &Analysis{Config: g.Config, Compiler: g.clang.CC, Inputs: inputs.Files}
	var units []profile.Unit
	var recorded *profile.Profile
	steps := []struct {
		name, doing string
		run         func(*Step) error
	}{
		{Instrumentation, "building an instrumented copy", func(step *Step) (err error) {
			units, err = g.build(ctx, step)
			return err
		}},
		{Profiling, "running it", func(step *Step) (err error) {
			recorded, err = g.run(ctx, step)
			return err
		}},
		{PatternDetection, "analysing loops and compiling patches", func(*Step) error {
			return g.detect(ctx, a, recorded, units)
		}},
	}
	for i, s := range steps {
		g.Progress.Report(i, len(steps), "%s", s.doing)
		step := Step{Name: s.name}
		step.Err = s.run(&step)
		if g.steps = append(g.steps, step); step.Err != nil {
			return nil, step.Err
		}
	}
	a.At = time.Now()
	return a, nil
}

func (g *gathering) build(ctx context.Context, step *Step) ([]profile.Unit, error) {
	settings, err := g.project.Settings(project.Profiling)
	if err != nil {
		return nil, err
	}
	home, err := project.Home(g.project.Env)
	if err != nil {
		return nil, err
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	g.session, err = instrument.NewSession(ctx, instrument.Options{
		Clang: g.clang, Executable: executable, Root: g.scratch.Root, Dir: g.scratch.Spare,
		CacheDir: filepath.Join(home, "runtime"), Env: g.project.Env,
	})
	if err != nil {
		return nil, err
	}
	g.env = g.session.Env(g.scratch.Env(settings, 1))
	result, err := g.scratch.Build(ctx, g.config.Compile, g.env, g.Timeout)
	if err != nil {
		return nil, err
	}
	if err := g.finish(ctx, step, g.config.Compile, result); err != nil {
		return nil, err
	}
	units, err := g.session.Units()
	if err == nil && len(units) == 0 {
		err = errors.New("the build succeeded but instrumented nothing: it must compile the project's C or C++ sources " +
			"with $CC or $CXX, also when they look up to date")
	}
	return units, err
}

func (g *gathering) run(ctx context.Context, step *Step) (*profile.Profile, error) {
	if err := g.session.DiscardRuns(); err != nil {
		return nil, err
	}
	result, err := g.scratch.Run(ctx, g.config.Execute, proc.Command{Env: g.env, Timeout: g.Timeout})
	if err != nil {
		return nil, err
	}
	if err := g.finish(ctx, step, g.config.Execute, result); err != nil {
		return nil, err
	}
	return g.session.Profile()
}

// finish records a script's run, and explains one that failed.
func (g *gathering) finish(ctx context.Context, step *Step, script string, result proc.Result) error {
	step.Script = &result
	run := project.NewRun("mcp", 1, nil, project.Timing{}, result)
	if err := g.project.Record(ctx, g.Config, script, project.Profiling, run); err != nil || result.Code == 0 {
		return err
	}
	remedy := "fix the build script or the sources"
	switch {
	case step.Name == Profiling && result.TimedOut:
		remedy = "profiling is many times slower than a plain run, so use a smaller input or a longer timeout"
	case step.Name == Profiling:
		remedy = "the program must exit with 0, so fix it or the way it is run"
	case result.TimedOut:
		remedy = "use a longer timeout"
	}
	return &project.ScriptError{Script: script, Result: result, Remedy: remedy}
}

func (g *gathering) detect(ctx context.Context, a *Analysis, recorded *profile.Profile, units []profile.Unit) error {
	limited, cancel := context.WithTimeoutCause(ctx, g.Timeout, fmt.Errorf("the analysis timed out after %v: use a longer timeout", g.Timeout))
	defer cancel()
	result, err := analysis.Analyze(limited, recorded)
	if err == nil {
		a.Result = *result
		err = g.suggest(limited, a, units)
	}
	if err != nil && limited.Err() != nil {
		return context.Cause(limited)
	}
	return err
}
