package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
	"lathe/internal/base/remedy"
	"lathe/internal/base/version"
	"lathe/internal/engine/facts"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/hotspot"
	"lathe/internal/engine/profile"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/store"
	"lathe/internal/workspace/toolchain"
)

// Options says what Gather is to do.
type Options struct {
	Config string
	// ExtraConfigs are profiled too, and HotspotConfigs are timed.
	ExtraConfigs, HotspotConfigs []string
	// Allow names the rewrites that change the output and that the user consents to. See Allowable.
	Allow []string
	// Rewrite lists loops, by their first lines, that are to be rewritten even if they hold little of the work.
	Rewrite []source.Place
	// Budget, if not zero, is how much longer than twice its plain time each profiled run may take.
	Budget time.Duration
	// Timeout limits each step.
	Timeout time.Duration
	// Force repeats an analysis that is current.
	Force    bool
	Progress progress.Func
}

// Allowable lists what Options.Allow may name.
var Allowable = []string{"random_streams"}

// The names of Gather's steps.
const (
	HotspotInstrumentation = "hotspot_instrumentation"
	HotspotProfiling       = "hotspot_profiling"
	HotspotAnalysis        = "hotspot_analysis"
	Instrumentation        = "instrumentation"
	Profiling              = "profiling"
	PatternDetection       = "pattern_detection"
)

// Step is one step that Gather took.
type Step struct {
	Name string
	// Config is set for HotspotProfiling, which is taken once for each.
	Config string
	// NotRun is why an earlier failure left the step out, or "".
	NotRun string
	// Script is how the step's script ended, if it has one and it ran.
	Script *proc.Result
	Err    error
}

// Gathered is what Gather did. After an error it holds the steps so far, the failed one last.
type Gathered struct {
	// Steps leaves out those whose results were current. A failed hotspot step is no error.
	Steps    []Step
	Analysis *Analysis
	// Edited lists the files that changed while the steps were taken.
	Edited []string
}

// Warnings returns those of the analysis, after any about failed timings and edited files.
func (g Gathered) Warnings() (warnings []remedy.Text) {
	for _, step := range g.Steps {
		if step.Err != nil {
			warnings = append(warnings, remedy.Say(step.Name, " failed, so there are no new timings: ", step.Err))
		}
	}
	if len(g.Edited) > 0 {
		warnings = append(warnings, remedy.Say("These results are stale already: ", Excerpt(g.Edited), " changed during the analysis. ", remedy.Analyze, " again."))
	}
	return append(warnings, remedy.Plain(g.Analysis.Warnings...)...)
}

// AppliedError refuses to analyse sources that hold lathe's own pragmas.
type AppliedError struct {
	IDs []int
}

func (e *AppliedError) Error() string {
	return fmt.Sprintf("suggestions %v are applied, and analysis needs the sequential program", e.IDs)
}

// Gather analyses the project under one configuration and stores the result.
// If it fails, earlier results stay as they were.
func Gather(ctx context.Context, p *project.Project, o Options) (Gathered, error) {
	g, err := newGathering(p, o)
	if err != nil {
		return Gathered{}, err
	}
	unlock, err := p.Lock(ctx, o.Progress)
	if err != nil {
		return Gathered{}, err
	}
	defer unlock()

	if err := p.Store().RefuseNewer(store.Analysis, store.IDs); err != nil {
		return Gathered{}, err
	}
	tree, err := patch.OpenTree(p)
	if err != nil {
		return Gathered{}, err
	}
	if applied, err := AppliedIn(p, tree, o.Config); err != nil {
		return Gathered{}, err
	} else if len(applied) > 0 {
		return Gathered{}, remedy.Error(&AppliedError{patch.IDs(applied)}, ": ", remedy.Rollback, " first")
	}
	// This finishes a write that was cut short, and makes an older ledger independent of the snapshots.
	if err := tree.Commit(); err != nil {
		return Gathered{}, err
	}
	g.lastPatched = tree.LastID()
	seq, err := p.Settings(project.Sequential)
	if err != nil {
		return Gathered{}, err
	}
	if g.clang, err = toolchain.FindClang(ctx, p.Env, seq["CC"]); err != nil {
		return Gathered{}, err
	}
	a, err := g.update(ctx)
	if err != nil || len(g.steps) == 0 {
		return Gathered{Steps: g.steps, Analysis: a}, err
	}
	if err := p.Store().Save(store.Analysis, a); err != nil {
		return Gathered{Steps: g.steps}, err
	}
	needed := repairBases(p)
	for _, hash := range a.Inputs {
		needed[hash] = true
	}
	p.Store().PruneSnapshots(needed)
	p.Store().PruneIndexes(a.Index, a.PreviousIndex)
	freshness, err := a.Freshness(ctx, p)
	return Gathered{Steps: g.steps, Analysis: a, Edited: freshness.Changed}, err
}

// gathering is the state of one Gather.
type gathering struct {
	Options
	project *project.Project
	config  project.Configuration
	// extra are profiled after config, and timed are the hotspot runs.
	extra, timed []project.Configuration
	clang        toolchain.Clang
	steps        []Step
	timings      []hotspot.Run
	// lastPatched is the highest id in the ledger, which no other loop may get.
	lastPatched int
	// started and planned count the steps, for progress.
	started, planned int
}

func newGathering(p *project.Project, o Options) (*gathering, error) {
	o.ExtraConfigs = slices.DeleteFunc(distinct(o.ExtraConfigs), func(name string) bool { return name == o.Config })
	o.Allow = distinct(o.Allow)
	if at := slices.IndexFunc(o.Allow, func(name string) bool { return !slices.Contains(Allowable, name) }); at >= 0 {
		return nil, fmt.Errorf("%q cannot be allowed: only %s needs consent", o.Allow[at], strings.Join(Allowable, ", "))
	}
	g := &gathering{Options: o, project: p}
	var all []project.Configuration
	for _, name := range slices.Concat([]string{o.Config}, o.ExtraConfigs, distinct(o.HotspotConfigs)) {
		config, err := p.Configuration(name)
		if err != nil {
			return nil, err
		}
		all = append(all, config)
	}
	g.config, g.extra, g.timed = all[0], all[1:1+len(o.ExtraConfigs)], all[1+len(o.ExtraConfigs):]
	return g, nil
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (g *gathering) report(doing string) {
	g.Progress.Report(g.started, g.planned, "%s", doing)
	g.started++
}

// step takes one step and records it.
func (g *gathering) step(step Step, doing string, take func(*Step) error) error {
	g.report(doing)
	step.Err = take(&step)
	g.steps = append(g.steps, step)
	return step.Err
}

// isCurrent reports whether repeating a stored analysis would change nothing.
func (g *gathering) isCurrent(ctx context.Context, a *Analysis) bool {
	if g.Force || a == nil || a.Config != g.Config || !slices.Equal(a.ExtraConfigs, g.ExtraConfigs) || a.Compiler != g.clang.CC ||
		a.HasGaps && a.Budget != g.Budget || !slices.Equal(a.Allowed, g.Allow) || slices.ContainsFunc(g.Rewrite, func(at source.Place) bool { return !slices.Contains(a.Requested, at) }) {
		return false
	}
	freshness, err := a.Freshness(ctx, g.project)
	return err == nil && !freshness.Stale()
}

// update takes the steps whose results are missing or stale.
func (g *gathering) update(ctx context.Context) (a *Analysis, err error) {
	const stepsEach = 3
	stored, _ := Load(g.project) // One that cannot be read is replaced.
	needsAnalysis := !g.isCurrent(ctx, stored)
	needsTiming := len(g.timed) > 0 && (needsAnalysis || stored.Hotspots.Scripts != g.hotspotScripts())
	var inputs project.Inputs
	if needsAnalysis {
		g.planned += stepsEach
		// Taken before any copy, so that an edit made during any step leaves the analysis stale.
		if inputs, err = g.inputs(ctx); err != nil {
			return nil, err
		}
	}
	if needsTiming {
		g.planned += stepsEach
		if g.timings, err = g.measure(ctx); err != nil {
			return nil, err
		}
	}
	if !needsAnalysis {
		copied := *stored
		a = &copied
	} else if a, err = g.analyse(ctx, inputs); err != nil {
		return nil, err
	} else if stored != nil {
		a.PreviousIndex = stored.Index
	}
	if g.timings != nil {
		// Like the other hotspot steps, this one only warns.
		_ = g.step(Step{Name: HotspotAnalysis}, "ranking loops and functions", func(*Step) error {
			f, err := a.Facts(g.project)
			if err != nil {
				return err
			}
			return g.rank(a, &f.Index, g.timings)
		})
	}
	return a, nil
}

// inputs hashes what the analysis will depend on.
func (g *gathering) inputs(ctx context.Context) (project.Inputs, error) {
	var scripts []string
	for _, config := range g.extra {
		for _, script := range []string{config.Compile, config.Execute} {
			file, _ := g.project.Relative(script) // A configuration lies in the project.
			scripts = append(scripts, file)
		}
	}
	return g.project.Inputs(ctx, g.Config, scripts, nil)
}

func (g *gathering) analyse(ctx context.Context, inputs project.Inputs) (*Analysis, error) {
	b, err := g.newBuild(ctx, project.Profiling)
	if err != nil {
		return nil, err
	}
	defer b.scratch.Remove()

	a := &Analysis{Build: version.Checksum(), Config: g.Config, ExtraConfigs: g.ExtraConfigs, Compiler: g.clang.CC, Inputs: inputs.Files,
		Budget: g.Budget, Allowed: g.Allow, Requested: g.Rewrite}
	var recorded *profile.Profile
	err = g.step(Step{Name: Instrumentation}, "building an instrumented copy", func(step *Step) error { return b.explain(b.instrument(ctx, step)) })
	if err == nil {
		err = g.step(Step{Name: Profiling}, "running it", func(step *Step) (err error) {
			recorded, err = b.profile(ctx, step)
			return b.explain(err)
		})
	}
	if err == nil {
		err = g.step(Step{Name: PatternDetection}, "analysing loops and compiling patches", func(*Step) error {
			return b.detectInTime(ctx, a, recorded)
		})
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (b *build) instrument(ctx context.Context, step *Step) error {
	if err := b.compile(ctx, step, b.config); err != nil {
		return err
	}
	units, err := b.session.Units()
	if err == nil && len(units) == 0 {
		err = errors.New("the build succeeded but instrumented nothing: it must compile the project's C or C++ sources " +
			"with $CC, $CXX or a compiler found on PATH, also when they look up to date")
	}
	return err
}

// profile runs each configuration, after its own build script if it has another.
func (b *build) profile(ctx context.Context, step *Step) (*profile.Profile, error) {
	var elapsed time.Duration
	for _, config := range append([]project.Configuration{b.config}, b.extra...) {
		before := b.session.Runs()
		if err := b.compile(ctx, step, config); err != nil {
			return nil, err
		}
		if err := b.session.Refill(); err != nil {
			return nil, err
		}
		if err := b.run(ctx, step, config); err != nil {
			return nil, err
		}
		if b.session.Runs() == before {
			return nil, fmt.Errorf("configuration %s: %w", config.Name, profile.ErrNoRun)
		}
		elapsed += step.Script.Elapsed
	}
	step.Script.Elapsed = elapsed
	return b.session.Profile()
}

func (b *build) detectInTime(ctx context.Context, a *Analysis, recorded *profile.Profile) error {
	limited, cancel := context.WithTimeoutCause(ctx, b.Timeout, fmt.Errorf("the analysis timed out after %v: use a longer timeout", b.Timeout))
	defer cancel()
	err := b.detect(limited, a, flow.NewProgram(limited, recorded))
	if err != nil && limited.Err() != nil {
		return context.Cause(limited)
	}
	return err
}

func (b *build) detect(ctx context.Context, a *Analysis, program *flow.Program) error {
	engine, err := verdict.Analyze(ctx, program)
	if err != nil {
		return err
	}
	index, err := facts.Build(ctx, program)
	if err != nil {
		return err
	}
	a.Result = *engine.Result
	b.watchIncluded(a, program.Profile)
	if err := b.keepInputs(a, program.Profile); err != nil {
		return err
	}
	b.units = program.Modules
	if a.Hotspots = rankByWork(a, index); b.timings != nil {
		_ = b.rank(a, index, b.timings) // Its own step reports a failure.
	}
	ids, err := b.suggest(ctx, a, engine)
	if err != nil {
		return err
	}
	if err := b.retune(ctx, a, program.Modules); err != nil {
		return err
	}
	a.At = time.Now()
	a.Index, err = b.project.Store().SaveIndex(newFacts(a, index, ids))
	return err
}
