package tune

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/proc"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/wrapper"
)

const (
	// baselineRuns is how often the unpatched program runs to show what varies in its output.
	baselineRuns = 3
	// A candidate is stopped after this many times the time of the set to beat, but no sooner than minRunLimit.
	slowdownLimit = 2
	minRunLimit   = 2 * time.Second
	// Any other run of a patched program gets this many times as long.
	checkSlowdown = 10
)

var errUnsteady = errors.New("the unpatched program's output differs too much from run to run to be compared: " +
	"make it repeatable, or give the configuration a validate.sh")

// bench builds, runs and compares variants of one project under one configuration.
type bench struct {
	project   *project.Project
	analysis  *pipeline.Analysis
	config    project.Configuration
	settings  project.Settings
	compilers compilers
	timing    project.Timing
	// cpus are those of the timed runs. Threads is 0 until they are counted, unless the caller chose.
	cpus, threads int
	launcher      launcher
	algorithm     Algorithm
	// cleared are the patches in the user's sources that every variant goes without.
	cleared []patch.Patch
	// instead is the compiler that replaces the project's own. Runs are recorded only if it is empty.
	instead family

	baseline  *variant
	reference reference
	// ownRaces is what ThreadSanitizer says of the unpatched program, once that was needed.
	ownRaces *sanitized
	// serial has the unpatched program's results under another compiler, once those were needed.
	serial map[family]serialResults
	// swaps has clang's complaint about each unpatched source that gcc compiled in its place.
	swaps map[string]string
	// objects is the folder through which the copies share compiled sources.
	objects string
	// variants holds all that were built, the baseline first.
	variants []*variant
}

// variant is the project with one set of suggestions, built in a scratch copy of its own.
type variant struct {
	Trial
	suggestions set
	// rounds is set when a patch may change last digits.
	rounds  bool
	scratch *scratch.Copy
	env     proc.Env
	runs    []proc.Result
	// compiled is what its build did.
	compiled []wrapper.Compilation
	// checked is set once verify is through. The next two are what it says of ThreadSanitizer and of the other compiler.
	checked                  bool
	raceCheck, compilerCheck string
	// fault is the failed script behind the outcome, if that was the cause.
	fault error
}

func (v *variant) reject(outcome Outcome, code int, fault error) {
	v.Outcome, v.Code, v.Detail, v.fault = outcome, code, fault.Error(), fault
}

// limit is how long a challenger of this variant may run.
func (v *variant) limit() time.Duration {
	limit := minRunLimit
	for _, run := range v.runs {
		limit = max(limit, slowdownLimit*run.Elapsed)
	}
	return limit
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
func (b *bench) build(ctx context.Context, suggestions set) (*variant, error) {
	v := &variant{Trial: suggestions.trial(), suggestions: suggestions}
	b.variants = append(b.variants, v)
	for _, s := range suggestions {
		v.rounds = v.rounds || b.analysis.Loops[s.Loop].Pragma.Rounds
	}
	return v, b.compile(ctx, v, b.config.Compile)
}

// compile is buildCopy for the timed configuration, and rejects the variant if the script fails.
func (b *bench) compile(ctx context.Context, v *variant, script string) error {
	result, err := b.buildCopy(ctx, v, b.config.Name, script, b.compilers.standIns(b.instead))
	if err != nil || v.Outcome != Valid {
		return err
	}
	if err := b.settle(ctx, v, script, result, Failed); err != nil {
		return err
	}
	return b.checkSwaps(v)
}

// buildCopy runs a build script in a fresh copy, so that only objects of equal text come from another variant.
// The caller discards the variant, also after an error.
func (b *bench) buildCopy(ctx context.Context, v *variant, config, script string, build wrapper.OpenMP) (proc.Result, error) {
	tree, err := b.patched(v.suggestions)
	if conflict := (*patch.Conflict)(nil); errors.As(err, &conflict) {
		v.reject(NotApplied, -1, err)
		return proc.Result{}, nil
	} else if err != nil {
		return proc.Result{}, err
	}
	if v.scratch, err = scratch.New(ctx, b.project, config, tree.Overlay()); err != nil {
		return proc.Result{}, err
	}
	if b.objects == "" {
		if err := b.prepare(ctx, v.scratch); err != nil {
			return proc.Result{}, err
		}
	}
	build.Cache = b.objects
	if v.env, err = build.Env(v.scratch.Env(b.settings, b.threads), v.scratch.Spare); err != nil {
		return proc.Result{}, err
	}
	return v.scratch.Build(ctx, script, v.env, 0)
}

// prepare does what needs the first copy, which is the baseline's and lasts to the end.
func (b *bench) prepare(ctx context.Context, first *scratch.Copy) (err error) {
	if len(b.launcher) > 0 {
		if b.cpus, err = b.launcher.countCPUs(ctx, first, b.project.Env); err != nil {
			return err
		}
	}
	b.threads, b.objects = cmp.Or(b.threads, b.cpus), filepath.Join(first.Spare, "objects")
	return os.Mkdir(b.objects, 0o700)
}

// settle records a run of an untimed script, and rejects the variant if it failed.
func (b *bench) settle(ctx context.Context, v *variant, script string, result proc.Result, outcome Outcome) error {
	if result.Code != 0 {
		v.reject(outcome, result.Code, &project.ScriptError{Script: script, Result: result})
	}
	if b.instead != "" {
		return nil
	}
	return b.project.Record(ctx, b.config.Name, script, project.Parallel, project.NewRun(v.Variant, b.threads, v.IDs, project.Timing{}, result))
}

// execute times one run of a variant and returns its output.
func (b *bench) execute(ctx context.Context, v *variant, limit time.Duration) (output, error) {
	before, digest := stampFiles(v.scratch.Root), sha256.New()
	result, err := b.launcher.run(ctx, v.scratch, b.config.Execute, proc.Command{Env: v.env, StdoutCopy: digest, Timeout: limit}, b.project.Env)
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
	v.runs, v.Times = append(v.runs, result), append(v.Times, seconds)
	if result.Code != 0 {
		v.reject(Failed, result.Code, &project.ScriptError{Script: b.config.Execute, Result: result})
		return nil, nil
	}
	// A run script may compile too.
	return out, errors.Join(out.addFiles(v.scratch, before), b.checkSwaps(v))
}

// measure is execute with a check of the result.
func (b *bench) measure(ctx context.Context, v *variant, limit time.Duration) error {
	out, err := b.execute(ctx, v, limit)
	if err != nil {
		return err
	}
	return b.checkRun(ctx, v, out)
}

// checkRun judges a variant's last run: by validate.sh after the first run if there is one,
// and otherwise by comparing every run's output.
func (b *bench) checkRun(ctx context.Context, v *variant, out output) error {
	switch {
	case v.Outcome != Valid || v == b.baseline:
	case b.config.Validate == "":
		if difference := b.reference.difference(out, v.rounds); difference != "" {
			v.reject(Invalid, 0, errors.New("the output changed: "+difference))
		}
	case len(v.runs) == 1:
		return b.validate(ctx, v)
	}
	return nil
}

func (b *bench) validate(ctx context.Context, v *variant) error {
	built := *v
	defer func() { v.Trial, v.fault = built.Trial, built.fault }()
	if b.config.CompileValidate != b.config.Compile {
		built.scratch = nil
		defer built.discard()
		if err := b.compile(ctx, &built, b.config.CompileValidate); err != nil || built.Outcome != Valid {
			return err
		}
		for _, name := range []string{"OMP_NUM_THREADS", "OMP_WAIT_POLICY"} {
			if value := v.env.Get(name); value != "" {
				built.env = built.env.With(name, value)
			}
		}
	}
	result, err := b.launcher.run(ctx, built.scratch, b.config.Validate, proc.Command{Env: built.env}, b.project.Env)
	if err != nil {
		return err
	}
	return b.settle(ctx, &built, b.config.Validate, result, Invalid)
}

// measureBaseline builds and runs the unpatched program, and learns what its output is.
func (b *bench) measureBaseline(ctx context.Context, limit time.Duration) (err error) {
	if b.baseline, err = b.build(ctx, nil); err != nil {
		return err
	}
	var outputs []output
	for len(outputs) < baselineRuns && b.baseline.Outcome == Valid {
		out, err := b.execute(ctx, b.baseline, limit)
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
	if b.reference = newReference(outputs); slices.Contains(b.reference.unstable, stdoutName) {
		return errUnsteady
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
			var limit time.Duration
			if v == challenger && s.hasty && len(r.challenger) == 0 {
				limit = incumbent.limit()
			} else if v != b.baseline {
				limit = checkSlowdown * b.baseline.limit()
			}
			if v.Outcome == Valid {
				if err := b.measure(ctx, v, limit); err != nil {
					return r, err
				}
			}
			if v.Outcome != Valid {
				return r, nil
			}
		}
		r.challenger = append(r.challenger, challenger.Times[len(challenger.Times)-1])
		r.incumbent = append(r.incumbent, incumbent.Times[len(incumbent.Times)-1])
		if ruling := s.judge(r.challenger, r.incumbent); ruling != undecided {
			r.won = ruling == faster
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
			run := project.NewRun(v.Variant, b.threads, v.IDs, b.timing, v.runs...)
			faults = append(faults, b.project.Record(ctx, b.config.Name, project.ExecuteScript, project.Parallel, run))
		}
	}
	return errors.Join(faults...)
}
