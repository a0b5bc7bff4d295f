package tune

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/internal/patch"
	"lathe/internal/pipeline"
	"lathe/internal/proc"
	"lathe/internal/project"
)

const (
	// baselineRuns is how often the unpatched program runs to show what varies in its output.
	baselineRuns = 3
	// A candidate is stopped after this many times the baseline's time, but no sooner than minRunLimit.
	slowdownLimit = 2
	minRunLimit   = 3 * time.Second
	// A run on more threads than CPUs gets this many times as long.
	checkSlowdown = 10
)

// bench builds, runs and compares variants of one project under one configuration.
type bench struct {
	project   *project.Project
	analysis  *pipeline.Analysis
	config    project.Configuration
	settings  project.Settings
	compilers compilers
	timing    project.Timing
	threads   int
	algorithm Algorithm
	// cleared are the patches in the user's sources that every variant goes without.
	cleared []patch.Patch

	baseline  *variant
	reference reference
	runLimit  time.Duration
	// variants holds all that were built, the baseline first.
	variants []*variant
}

// variant is the project with one set of suggestions, built in a scratch copy of its own.
type variant struct {
	Trial
	suggestions []pipeline.Suggestion
	// rounds is set when a patch may change last digits.
	rounds  bool
	scratch *project.Scratch
	env     proc.Env
	runs    []proc.Result
	times   []float64
	// unhurried marks a run that only checks the result.
	unhurried bool
	// fault is the failed script behind the outcome, if that was the cause.
	fault error
}

func (v *variant) reject(outcome Outcome, code int, fault error) {
	v.Outcome, v.Code, v.Detail, v.fault = outcome, code, fault.Error(), fault
}

// patched returns the user's tree with the bench's cleared patches replaced by suggestions.
func (b *bench) patched(suggestions []pipeline.Suggestion) (*patch.Tree, error) {
	tree, err := patch.OpenTree(b.project)
	if err != nil {
		return nil, err
	}
	if _, err := tree.RollbackEach(b.cleared); err != nil {
		return nil, err
	}
	for _, s := range suggestions {
		if err := tree.Apply(s.Patch); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

// build returns a variant that is ready to run, or rejected. Errors are lathe's own, or ctx's.
func (b *bench) build(ctx context.Context, suggestions []pipeline.Suggestion) (*variant, error) {
	v := &variant{Trial: Trial{IDs: []int{}, Outcome: Valid}, suggestions: suggestions}
	b.variants = append(b.variants, v)
	for _, s := range suggestions {
		v.IDs = append(v.IDs, s.ID)
		v.rounds = v.rounds || b.analysis.Loops[s.Loop].Pragma.Rounds
	}
	slices.Sort(v.IDs)
	var err error
	v.scratch, v.env, err = b.compile(ctx, v, b.config.Compile)
	return v, err
}

// compile runs a build script in a fresh copy, so that nothing of another variant can be reused.
// The caller removes the copy, if there is one, also after an error.
func (b *bench) compile(ctx context.Context, v *variant, script string) (*project.Scratch, proc.Env, error) {
	tree, err := b.patched(v.suggestions)
	if conflict := (*patch.Conflict)(nil); errors.As(err, &conflict) {
		v.reject(NotApplied, -1, err)
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	scratch, err := b.project.NewScratch(ctx, b.config.Name, tree.Overlay())
	if err != nil {
		return nil, nil, err
	}
	env, err := b.compilers.withOpenMP(scratch.Env(b.settings, b.threads), scratch.Spare)
	if err != nil {
		return scratch, nil, err
	}
	result, err := scratch.Build(ctx, script, env, 0)
	if err != nil {
		return scratch, nil, err
	}
	return scratch, env, b.settle(ctx, v, script, result, Failed)
}

// settle records a run of an untimed script, and rejects the variant if it failed.
func (b *bench) settle(ctx context.Context, v *variant, script string, result proc.Result, outcome Outcome) error {
	if result.Code != 0 {
		v.reject(outcome, result.Code, &project.ScriptError{Script: script, Result: result})
	}
	return b.project.Record(ctx, b.config.Name, script, project.Parallel, project.NewRun("", b.threads, v.IDs, project.Timing{}, result))
}

// execute times one run of a variant and returns its output.
func (b *bench) execute(ctx context.Context, v *variant) (output, error) {
	before, digest := stampFiles(v.scratch.Root), sha256.New()
	command := proc.Command{Env: v.env, StdoutCopy: digest}
	if v.unhurried {
		command.Timeout = checkSlowdown * b.runLimit
	} else if v != b.baseline {
		command.Timeout = b.runLimit
	}
	result, err := v.scratch.Run(ctx, b.config.Execute, command)
	if err != nil {
		return nil, err
	}
	seconds, _ := b.timing.Seconds(result)
	out := output{
		stdoutName: newStream(b.timing.Strip(result.Stdout), digest.Sum(nil), result.StdoutLength <= proc.DefaultOutputLimit),
		stderrName: {text: b.timing.Strip(result.Stderr)},
	}
	// Copies of the ends, so that a talkative program's runs do not pile up in memory.
	result.Stdout = strings.Clone(project.Tail(result.Stdout, project.MaxRecordedOutput))
	result.Stderr = strings.Clone(project.Tail(result.Stderr, project.MaxRecordedOutput))
	v.runs, v.times = append(v.runs, result), append(v.times, seconds)
	if result.Code != 0 {
		v.reject(Failed, result.Code, &project.ScriptError{Script: b.config.Execute, Result: result})
		return nil, nil
	}
	return out, out.addFiles(v.scratch, before)
}

// measure is execute with a check of the result: by validate.sh after the first run if there is
// one, and otherwise by comparing every run's output.
func (b *bench) measure(ctx context.Context, v *variant) error {
	out, err := b.execute(ctx, v)
	switch {
	case err != nil || v.Outcome != Valid || v == b.baseline:
		return err
	case b.config.Validate == "":
		if difference := b.reference.difference(out, v.rounds); difference != "" {
			v.reject(Invalid, 0, errors.New("the output changed: "+difference))
		}
	case len(v.runs) == 1:
		return b.validate(ctx, v)
	}
	return nil
}

// checkOnMoreThreads runs a variant once, untimed, with its iterations shared out differently.
func (b *bench) checkOnMoreThreads(ctx context.Context, v *variant) error {
	// Threads that wait by spinning would crawl where they outnumber the CPUs.
	other := *v
	other.env = v.env.With("OMP_NUM_THREADS", strconv.Itoa(b.threads+1)).With("OMP_WAIT_POLICY", "passive")
	other.runs, other.times, other.unhurried = nil, nil, true
	err := b.measure(ctx, &other)
	if other.Outcome != Valid {
		v.reject(other.Outcome, other.Code, fmt.Errorf("on %d threads, %w", b.threads+1, other.fault))
	}
	return err
}

func (b *bench) validate(ctx context.Context, v *variant) error {
	scratch, env := v.scratch, v.env
	if b.config.CompileValidate != b.config.Compile {
		var err error
		if scratch, env, err = b.compile(ctx, v, b.config.CompileValidate); scratch != nil {
			defer scratch.Remove()
		}
		if err != nil || v.Outcome != Valid {
			return err
		}
	}
	result, err := scratch.Run(ctx, b.config.Validate, proc.Command{Env: env})
	if err != nil {
		return err
	}
	return b.settle(ctx, v, b.config.Validate, result, Invalid)
}

// measureBaseline builds and runs the unpatched program, and learns what its output is.
func (b *bench) measureBaseline(ctx context.Context) (err error) {
	if b.baseline, err = b.build(ctx, nil); err != nil {
		return err
	}
	var outputs []output
	for len(outputs) < baselineRuns && b.baseline.Outcome == Valid {
		out, err := b.execute(ctx, b.baseline)
		if err != nil {
			return err
		}
		outputs = append(outputs, out)
		if b.config.Validate != "" {
			break
		}
	}
	if b.baseline.Outcome == Valid && b.config.Validate != "" {
		if err := b.validate(ctx, b.baseline); err != nil {
			return err
		}
	}
	if b.baseline.Outcome != Valid {
		return fmt.Errorf("there is nothing to compare with, because the unpatched program fails: %w", b.baseline.fault)
	}
	b.runLimit = minRunLimit
	for _, run := range b.baseline.runs {
		b.runLimit = max(b.runLimit, slowdownLimit*run.Elapsed)
	}
	if b.reference = newReference(outputs); slices.Contains(b.reference.unstable, stdoutName) {
		return errors.New("the unpatched program's output differs too much from run to run to be compared: " +
			"make it repeatable, or give the configuration a validate.sh")
	}
	return nil
}

// race is a comparison of two variants' interleaved runs.
type race struct {
	challenger, incumbent []float64
	won                   bool
}

// compare runs two variants in turns, so that both meet the same noise, until it is clear whether
// the challenger is faster or one of them is rejected.
func (b *bench) compare(ctx context.Context, challenger, incumbent *variant, s standard) (race, error) {
	var r race
	for {
		for _, v := range []*variant{challenger, incumbent} {
			if v.Outcome == Valid {
				if err := b.measure(ctx, v); err != nil {
					return r, err
				}
			}
			if v.Outcome != Valid {
				return r, nil
			}
		}
		r.challenger = append(r.challenger, challenger.times[len(challenger.times)-1])
		r.incumbent = append(r.incumbent, incumbent.times[len(incumbent.times)-1])
		if verdict := s.judge(r.challenger, r.incumbent); verdict != undecided {
			r.won = verdict == faster
			return r, nil
		}
	}
}

// discard removes a variant's copy.
func (v *variant) discard() {
	if v.scratch != nil {
		v.scratch.Remove()
		v.scratch = nil
	}
}

// close removes all copies and records the timed runs, also when ctx is done.
func (b *bench) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	var faults []error
	for _, v := range b.variants {
		v.discard()
		if len(v.runs) > 0 {
			run := project.NewRun("", b.threads, v.IDs, b.timing, v.runs...)
			faults = append(faults, b.project.Record(ctx, b.config.Name, project.ExecuteScript, project.Parallel, run))
		}
	}
	return errors.Join(faults...)
}
