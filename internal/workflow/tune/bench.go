package tune

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"lathe/internal/base/contention"
	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/outcome"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/revision"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/wrapper"
)

const (
	// A candidate is stopped after this many times the time of the set to beat, but no sooner than minRunLimit.
	slowdownLimit = 2
	minRunLimit   = 2 * time.Second
	// Any other run of a patched program gets this many times as long.
	checkSlowdown = 10
)

var errStopped = errors.New("stopped for being slower")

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
	// own is the bench of the project's own compiler, where that is another.
	own     *bench
	machine machine
	// inspect, if set, takes the place of checkRun.
	inspect func(context.Context, *variant, outcome.Output) error
	report  progress.Func
	// waited is the part of the timeout that a busy machine has cost.
	timeout, waited time.Duration
	// doubt is the worst interference that may have decided the result.
	doubt contention.Loss
	// isDrowned is set when the last set seemed faster than the unpatched program, but by less than the noise.
	isDrowned bool

	// tooFine counts the candidates that the estimate ruled out.
	tooFine int

	// base is the baseline's set, which is nil but in the benches of rewritten.
	base     set
	baseline *variant
	expected expected
	// rewritten has the references of sets that change the output. See serialFor.
	rewritten map[string]*bench
	// ownRaces is what ThreadSanitizer says of the unpatched program, once that was needed.
	ownRaces *sanitized
	// serial has the unpatched program's results under another compiler, once those were needed.
	serial map[string]serialResults
	// swaps has clang's complaint about each unpatched source that gcc compiled in its place.
	swaps map[string]string
	// objects is the folder through which the copies share compiled sources.
	objects string
	// ahead has the builds that no variant has taken yet, by their recipes.
	ahead map[string]*builtCopy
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
	// losses has, like Times, an entry for each run. It is zero for one that was not disturbed.
	runs   []proc.Result
	losses []contention.Loss
	// lead is the race in which it met the unpatched program during a search, if it did.
	lead race
	// earlier are the files in which it goes back to another version of the project.
	earlier revision.Files
	// build is how its build script ended, and compiled what that did.
	build    proc.Result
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

func (v *variant) wasStopped() bool { return errors.Is(v.fault, errStopped) }

// limit is how long a challenger of this variant may run.
func (v *variant) limit() time.Duration {
	limit := minRunLimit
	for _, run := range v.runs {
		limit = max(limit, slowdownLimit*run.Elapsed)
	}
	return limit
}

// execute times one run of a variant and returns its output.
func (b *bench) execute(ctx context.Context, v *variant, limit time.Duration) (outcome.Output, error) {
	before, digest := outcome.StampFiles(v.scratch.Root), sha256.New()
	result, loss, err := b.watched(ctx, v, proc.Command{Env: v.env, StdoutCopy: digest, Timeout: limit})
	if err != nil {
		return nil, err
	}
	seconds, _ := b.timing.Seconds(result)
	out := outcome.Of(result, digest.Sum(nil), b.timing)
	// Copies of the ends, so that a talkative program's runs do not pile up in memory.
	result.Stdout = strings.Clone(project.Tail(result.Stdout, project.MaxRecordedOutput))
	result.Stderr = strings.Clone(project.Tail(result.Stderr, project.MaxRecordedOutput))
	v.runs, v.Times, v.losses = append(v.runs, result), append(v.Times, seconds), append(v.losses, loss)
	if result.TimedOut && v != b.baseline {
		v.reject(Failed, result.Code, fmt.Errorf("%w: it had not finished after %.1f s, and the unpatched program takes %.1f s",
			errStopped, limit.Seconds(), cmp.Or(b.own, b).baseline.runs[0].Elapsed.Seconds()))
		return nil, nil
	} else if result.Code != 0 {
		v.reject(Failed, result.Code, &project.ScriptError{Script: b.config.Execute, Result: result})
		return nil, nil
	}
	// A run script may compile too.
	return out, errors.Join(out.AddFiles(v.scratch, before), b.checkSwaps(v))
}

// measure is execute with a check of the result. It repeats a run that was disturbed, once the machine is idle.
func (b *bench) measure(ctx context.Context, v *variant, limit time.Duration) error {
	for {
		if err := b.runAndCheck(ctx, v, limit); err != nil || v.Outcome != Valid && !v.wasStopped() {
			return err
		}
		last := len(v.Times) - 1
		if v.losses[last].Share == 0 || !b.awaitQuiet(ctx, v.runs[last], v.losses[last]) {
			return nil
		}
		v.runs, v.Times, v.losses = v.runs[:last], v.Times[:last], v.losses[:last]
		v.Outcome, v.Code, v.Detail, v.fault = Valid, 0, "", nil
	}
}

func (b *bench) runAndCheck(ctx context.Context, v *variant, limit time.Duration) error {
	out, err := b.execute(ctx, v, limit)
	if err != nil {
		return err
	} else if b.inspect != nil {
		return b.inspect(ctx, v, out)
	}
	return b.checkRun(ctx, v, out)
}

// checkRun judges a variant's last run: by validate.sh after the first run if there is one,
// and otherwise by comparing every run's output.
func (b *bench) checkRun(ctx context.Context, v *variant, out outcome.Output) error {
	switch {
	case v.Outcome != Valid:
	case b.config.Validate != "" && len(v.runs) == 1:
		return b.validate(ctx, v)
	case b.config.Validate != "":
	case v == b.baseline:
		return b.expected.learn(out)
	default:
		return b.compareOutput(ctx, v, out)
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

// measureBaseline builds the unpatched program and runs it so many times.
func (b *bench) measureBaseline(ctx context.Context, runs int, run func(context.Context, *variant, time.Duration) error, limit time.Duration) (err error) {
	b.baseline, err = b.build(ctx, b.base)
	for ; err == nil && runs > 0 && b.baseline.Outcome == Valid; runs-- {
		err = run(ctx, b.baseline, limit)
	}
	if err == nil && b.baseline.Outcome != Valid {
		return fmt.Errorf("there is nothing to compare with, because the unpatched program fails: %w", b.baseline.fault)
	}
	return err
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
	for _, built := range b.ahead {
		if built.scratch != nil {
			built.scratch.Remove()
		}
	}
	for _, serial := range b.rewritten {
		serial.discardAll()
	}
	var faults []error
	for _, v := range b.variants {
		v.discard()
		faults = append(faults, b.record(ctx, v))
	}
	return errors.Join(faults...)
}

func (b *bench) record(ctx context.Context, v *variant) error {
	if len(v.runs) == 0 {
		return nil
	}
	return b.project.Record(ctx, b.config.Name, project.ExecuteScript, project.Parallel, project.NewRun(v.Variant, b.threads, v.IDs, b.timing, v.runs...))
}
