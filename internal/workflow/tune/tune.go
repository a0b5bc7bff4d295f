// Package tune measures suggestions and picks the set that pays. It selects nothing that is
// slower than the unpatched program or changes its output, and counts noise as no gain.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lathe/internal/base/contention"
	"lathe/internal/base/progress"
	"lathe/internal/base/remedy"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/estimate"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/store"
)

const (
	maxThreads = 4096
	// exploringShare of the timeout is for the search, and the rest for checking its winner.
	exploringShare = 0.8
)

// Options says what Run is to do.
type Options struct {
	Config string
	// Selection, if not nil, is the one set to measure instead of searching.
	Selection []string
	// Algorithm is a name or a number, or "" for the default.
	Algorithm string
	// Threads is 0 for one on each CPU.
	Threads int
	// Launcher is a command through which the timed runs go, split into words as by a shell. It may be empty.
	Launcher string
	// ScratchDir is an absolute folder for the copies, or "" for the default.
	ScratchDir string
	// Apply leaves the resulting set, and no other patch, in the user's sources.
	Apply bool
	// Timeout limits the whole run.
	Timeout  time.Duration
	Progress progress.Func

	// machine is nil for this one.
	machine machine
}

// Outcome says whether a set of suggestions works.
type Outcome string

// The outcomes.
const (
	Valid Outcome = "valid"
	// Invalid is for a changed output or a failed validate.sh.
	Invalid Outcome = "invalid"
	// Failed is for a build or a run that failed or ran out of time.
	Failed Outcome = "failed"
	// NotApplied is for a patch that no longer fits its file.
	NotApplied Outcome = "not_applied"
)

// Trial is one set of suggestions that was tried.
type Trial struct {
	IDs     []int   `json:"ids"`
	Outcome Outcome `json:"outcome"`
	// Code and Detail explain an outcome other than Valid.
	Code   int    `json:"code,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Variant gives the clauses that were added to each suggestion, such as "3: schedule(dynamic)".
	Variant string `json:"variant,omitempty"`
	// Times holds the seconds of every timed run.
	Times []float64 `json:"times,omitempty"`
}

// Name spells the set, such as "[1 3] (3: schedule(dynamic))".
func (t Trial) Name() string {
	if t.Variant == "" {
		return fmt.Sprint(t.IDs)
	}
	return fmt.Sprintf("%v (%s)", t.IDs, t.Variant)
}

// Result is what Run found. Times are medians, in seconds.
type Result struct {
	// Trial is the best set of a search, which may be empty, or else the selection.
	Trial
	Config string    `json:"config"`
	At     time.Time `json:"at"`
	// AnalysedAt identifies the analysis that the suggestions came from.
	AnalysedAt time.Time `json:"analysed_at"`
	// Complete is false when the search ran out of time or was cancelled.
	Complete bool `json:"complete"`
	// Doubt says why the measurements are no verdict on the code, or is empty if they are.
	Doubt string `json:"doubt,omitempty"`
	// Estimate is the prediction for the timed input, on Threads cores.
	Estimate estimate.Estimate `json:"estimate,omitzero"`
	// TooFine counts the suggestions that were not measured, since their loops' entries are too small to gain.
	TooFine int `json:"too_fine,omitempty"`
	// Runtime is zero for a set that is not Valid.
	Runtime  float64 `json:"runtime"`
	Baseline float64 `json:"baseline"`
	Threads  int     `json:"threads"`
	// RuntimeRange and BaselineRange are the fastest and slowest of the runs behind those medians.
	RuntimeRange  []float64 `json:"runtime_range,omitempty"`
	BaselineRange []float64 `json:"baseline_range,omitempty"`
	// Algorithm is empty for a selection.
	Algorithm string `json:"algorithm,omitempty"`
	// Verified is false when the program has no steady output and no validate.sh.
	Verified bool `json:"verified"`
	// Differs is where the output first departs from the original's, after a rewrite that the user allowed to change it.
	Differs string `json:"differs,omitempty"`
	// RaceCheck says what ThreadSanitizer ran, or why it did not. It is empty if the set did not get that far.
	RaceCheck string `json:"race_check,omitempty"`
	// CompilerCheck says the same of the run with the other of gcc and clang.
	CompilerCheck string `json:"compiler_check,omitempty"`
	// Trials starts with the unpatched program.
	Trials  []Trial       `json:"trials"`
	Elapsed time.Duration `json:"elapsed"`
	// Cleared were applied before, and were left out of the measurements.
	Cleared []int `json:"-"`
	// NoGain marks a selection that is valid, but not measurably faster.
	NoGain bool `json:"-"`
	// Stale says that the project has changed since the analysis, and Edited that it did so during the run.
	Stale  bool `json:"-"`
	Edited bool `json:"-"`
	// Staleness is the warning about a Stale analysis.
	Staleness remedy.Text `json:"-"`
	// Patches are the set's, as they were measured.
	Patches []patch.Patch `json:"-"`
	// Applied is the set's patches once they are in the user's sources, and ApplyError why they are not.
	Applied    []patch.Patch `json:"-"`
	ApplyError error         `json:"-"`
	Warnings   []string      `json:"-"`
}

// Conclusive reports whether the search was finished, and decided by the code and not by the machine.
func (r *Result) Conclusive() bool { return r.Complete && r.Doubt == "" }

// WhyNothing is the sentence for a search that selected nothing.
func (r *Result) WhyNothing() string {
	switch {
	case r.Doubt != "":
		return fmt.Sprintf("No gain could be measured, which says nothing about the code: %s. The estimate is %.1fx on %d threads.", r.Doubt, r.Estimate.Speedup, r.Threads)
	case r.TooFine > 0 && len(r.Trials) == 1:
		return "The parallel loops do too little work at a time to repay waking the threads, so none was measured."
	default:
		return "No set of suggestions was measurably faster than the unpatched program."
	}
}

// Speedup is the baseline's time over the set's, and zero for a set that is not Valid.
func (r *Result) Speedup() float64 {
	if r.Runtime == 0 {
		return 0
	}
	return r.Baseline / r.Runtime
}

// LastSearch returns the stored result of the last search, or nil.
func LastSearch(p *project.Project) (*Result, error) {
	var result Result
	if found, err := p.Store().Load(store.Search, &result); !found {
		return nil, err
	}
	return &result, nil
}

// Run tunes the project in scratch copies.
func Run(ctx context.Context, p *project.Project, o Options) (*Result, error) {
	if o.Threads > maxThreads {
		return nil, fmt.Errorf("%d threads are too many: the limit is %d", o.Threads, maxThreads)
	}
	config, err := p.Configuration(o.Config)
	if err != nil {
		return nil, err
	}
	if o.ScratchDir != "" {
		if p, err = scratch.Relocate(p, o.ScratchDir); err != nil {
			return nil, err
		}
	}
	unlock, err := p.Lock(ctx, o.Progress)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := p.Store().RefuseNewer(store.Search); err != nil {
		return nil, err
	}
	b, err := newBench(p, config, o)
	if err != nil {
		return nil, err
	}
	if err := b.loadAnalysis(); err != nil {
		return nil, err
	} else if o.Apply && b.analysis.IsByOtherBuild() {
		return nil, pipeline.ErrOtherBuild
	}
	if b.launcher, err = parseLauncher(o.Launcher, p.Env); err != nil {
		return nil, err
	} else if len(b.launcher) == 0 {
		b.threads = cmp.Or(b.threads, b.cpus)
	}
	if b.algorithm, err = findAlgorithm(o.Algorithm, b.analysis); err != nil {
		return nil, err
	}
	selection, err := lookUp(b.analysis, o.Selection)
	if err != nil {
		return nil, err
	}
	freshness, err := b.analysis.Freshness(ctx, p)
	if err != nil {
		return nil, err
	}

	unlockCPUs, err := p.LockCPUs(ctx, o.Progress)
	if err != nil {
		return nil, err
	}
	defer unlockCPUs()
	result, chosen, err := b.run(ctx, o, selection)
	if err = errors.Join(err, b.close(ctx)); err != nil {
		return nil, err
	}
	result.Patches = pipeline.Patches(chosen)
	if selection == nil {
		if err := errors.Join(b.analysis.StoreTuned(p, chosen), p.Store().Save(store.Search, result)); err != nil {
			return nil, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := b.conclude(ctx, result, chosen, freshness, o.Apply && result.Outcome == Valid && len(chosen) > 0); err != nil {
		return nil, err
	}
	return result, nil
}

func newBench(p *project.Project, config project.Configuration, o Options) (*bench, error) {
	b := &bench{project: p, config: config, timing: p.Timing(config.Name), threads: o.Threads, timeout: o.Timeout, report: o.Progress}
	b.machine = cmp.Or[machine](o.machine, contention.This())
	b.cpus, b.serial, b.swaps, b.ahead = b.machine.CPUs(), map[string]serialResults{}, map[string]string{}, map[string]*builtCopy{}
	b.rewritten = map[string]*bench{}
	var err error
	b.settings, err = p.Settings(project.Parallel)
	return b, err
}

// loadAnalysis also notes the patches that are applied now.
func (b *bench) loadAnalysis() (err error) {
	if b.analysis, err = pipeline.Load(b.project); err != nil {
		return err
	}
	tree, err := patch.OpenTree(b.project)
	if err != nil {
		return err
	}
	b.cleared, err = pipeline.AppliedIn(b.project, tree, b.config.Name)
	return err
}

func lookUp(a *pipeline.Analysis, ids []string) ([]pipeline.Suggestion, error) {
	if ids != nil && len(ids) == 0 {
		return nil, remedy.Error(remedy.Argument("suggestion_ids"), " is empty: give at least one id, or leave it out to search")
	}
	var suggestions set
	for _, id := range ids {
		s, err := a.Lookup(id)
		if err != nil {
			return nil, err
		}
		if suggestions.hasRival(s) && !suggestions.has(s) {
			return nil, fmt.Errorf("suggestion %d and another of these exclude each other: give only one of the two", s.ID)
		}
		suggestions = suggestions.with(s)
	}
	return suggestions, nil
}

// run does the measuring, and returns the result with its set.
func (b *bench) run(parent context.Context, o Options, selection []pipeline.Suggestion) (*Result, []pipeline.Suggestion, error) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(parent, o.Timeout)
	defer cancel()
	exploring, stopExploring := context.WithTimeout(ctx, time.Duration(exploringShare*float64(o.Timeout)))
	defer stopExploring()
	timedOut := func(err error) bool { return errors.Is(err, context.DeadlineExceeded) && parent.Err() == nil }

	o.Progress.Report(0, 0, "measuring the unpatched program")
	b.compilers = findCompilers(ctx, b.project.Env, b.settings)
	if selection == nil {
		b.buildFirst(ctx)
	}
	switch err := b.measureBaseline(ctx, 1, b.measure, 0); {
	case timedOut(err):
		return nil, nil, fmt.Errorf("the unpatched program was not measured within %v: use a longer timeout or a smaller input", o.Timeout)
	case err != nil && b.compilers.advice != "":
		return nil, nil, fmt.Errorf("%w; %s", err, b.compilers.advice)
	case err != nil:
		return nil, nil, err
	}

	var best *variant
	var r race
	var err error
	if selection == nil {
		best, r, err = b.search(ctx, exploring)
	} else if best, r, err = b.measureSelection(ctx, selection); timedOut(err) {
		return nil, nil, fmt.Errorf("the suggestions were not measured within %v: use a longer timeout or a smaller input", o.Timeout)
	}
	// A cancelled search still stores what it has found.
	if keepsBest := timedOut(err) || parent.Err() != nil && selection == nil && best != b.baseline; err != nil && !keepsBest {
		return nil, nil, err
	}
	if b.baseline.Outcome != Valid {
		return nil, nil, fmt.Errorf("the unpatched program fails on some runs, so nothing can be compared: %w", b.baseline.fault)
	}
	result := &Result{
		Trial: best.Trial, Config: b.config.Name, At: time.Now(), AnalysedAt: b.analysis.At, Complete: err == nil,
		Baseline: median(b.baseline.Times), Threads: b.threads, Verified: b.config.Validate != "" || b.expected.Verifies(),
		Elapsed: time.Since(start), Cleared: patch.IDs(b.cleared), RaceCheck: best.raceCheck, CompilerCheck: best.compilerCheck,
	}
	if best.Outcome == Valid {
		result.Runtime, result.Baseline = median(r.challenger), median(r.incumbent)
		result.RuntimeRange = []float64{slices.Min(r.challenger), slices.Max(r.challenger)}
		result.BaselineRange = []float64{slices.Min(r.incumbent), slices.Max(r.incumbent)}
	}
	if selection == nil {
		result.Algorithm = b.algorithm.Name
	}
	for _, v := range b.variants {
		if v.Outcome != Valid || len(v.runs) > 0 {
			result.Trials = append(result.Trials, v.Trial)
		}
	}
	result.Estimate, result.TooFine, result.Doubt = b.model().Estimate(b.threads), b.tooFine, b.describeDoubt()
	result.Differs = b.describeChange(best)
	result.NoGain = selection != nil && !r.won && best.Outcome == Valid
	result.Warnings = b.warnings(result, best)
	return result, best.suggestions, nil
}
