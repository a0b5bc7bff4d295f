package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/contention"
	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/outcome"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/revision"
)

const (
	maxRepetitions  = 1000
	maxThreadCounts = 64
	// AgainstAnalysis stands for the sources as they were last analysed.
	AgainstAnalysis = "analysis"
)

// MeasureOptions says what Measure is to do.
type MeasureOptions struct {
	Config string
	// Threads are the counts to run with. Without any there is one for each CPU.
	Threads []int
	// Repetitions is the least number of runs for each count.
	Repetitions int
	// KeepBuild runs what the user's tree holds, without building.
	KeepBuild bool
	// Against is a git revision, AgainstAnalysis, or "" for no comparison.
	Against  string
	Timeout  time.Duration
	Progress progress.Func

	machine machine
}

// Measurement is what Measure found.
type Measurement struct {
	// Timings has one entry for each count of threads.
	Timings []Timing
	// BuildWarnings are the compilers'. Output is the last run's, with the ends of its streams.
	BuildWarnings buildlog.List
	Output        proc.Result
	// Doubt says why the times are no verdict on the code, or is empty if they are.
	Doubt    string
	Warnings []string
}

// Timing is the project's time on one count of threads.
type Timing struct {
	Threads int
	Times   Times
	// Validation is nil without a validate.sh.
	Validation *Validation
	// Comparison is with the earlier version or, without one, with the first count of threads. It is nil if there is neither.
	*Comparison
}

// Times are the seconds of some runs.
type Times []float64

// Median is a time that was measured.
func (t Times) Median() float64 { return median(t) }

// Range is the fastest and the slowest.
func (t Times) Range() [2]float64 { return [2]float64{slices.Min(t), slices.Max(t)} }

// Validation is the result of validate.sh. Fault is nil if it passed.
type Validation struct{ Fault error }

// Change is what a race shows.
type Change string

// The changes.
const (
	Faster    Change = "faster"
	Slower    Change = "slower"
	Unchanged Change = "no_measurable_difference"
)

// Comparison is a Timing beside a reference.
type Comparison struct {
	Reference Times
	// Change is empty between counts of threads, which do not race.
	Change Change
	// Difference is the first one in the output, or "". OnlyRounding is set if all are in the last digits of decimals.
	Difference   string
	OnlyRounding bool
	// Verified is false when the program has no steady output to compare.
	Verified bool
}

// Speedup returns the ratio of the medians, and its range from the slowest to the fastest pairing of runs.
func (t Timing) Speedup() (ratio float64, spread [2]float64) {
	over := func(reference, own float64) float64 { return reference / max(own, time.Microsecond.Seconds()) }
	reference, own := t.Reference.Range(), t.Times.Range()
	return over(t.Reference.Median(), t.Times.Median()), [2]float64{over(reference[0], own[1]), over(reference[1], own[0])}
}

func (o MeasureOptions) check() error {
	switch {
	case len(o.Threads) > maxThreadCounts:
		return fmt.Errorf("%d counts of threads are too many: the limit is %d", len(o.Threads), maxThreadCounts)
	case slices.ContainsFunc(o.Threads, func(count int) bool { return count < 1 || count > maxThreads }):
		return fmt.Errorf("a count of threads must be from 1 to %d", maxThreads)
	case o.Repetitions < 1 || o.Repetitions > maxRepetitions:
		return fmt.Errorf("the repetitions must be from 1 to %d", maxRepetitions)
	case o.KeepBuild && o.Against != "":
		return errors.New("a comparison builds both versions, so it cannot keep the existing build")
	default:
		return nil
	}
}

// Measure builds the project as it is in a scratch copy and times it, alone or in turns with an earlier version.
// A script that fails is a *project.ScriptError.
func Measure(parent context.Context, p *project.Project, o MeasureOptions) (*Measurement, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	config, err := p.Configuration(o.Config)
	if err != nil {
		return nil, err
	}
	unlock, err := p.Lock(parent, o.Progress)
	if err != nil {
		return nil, err
	}
	defer unlock()
	b, err := newBench(p, config, Options{Timeout: o.Timeout, Progress: o.Progress, machine: o.machine})
	if err != nil {
		return nil, err
	}
	m := &measuring{bench: b, options: o}
	b.analysis, b.inspect = &pipeline.Analysis{}, m.inspectRun
	if m.earlierFiles, err = earlierFiles(parent, p, o.Against); err != nil {
		return nil, err
	}
	unlockCPUs, err := p.LockCPUs(parent, o.Progress)
	if err != nil {
		return nil, err
	}
	defer unlockCPUs()
	defer b.discardAll()

	ctx, cancel := context.WithTimeout(parent, o.Timeout)
	defer cancel()
	result, err := m.run(ctx)
	if errors.Is(err, context.DeadlineExceeded) && parent.Err() == nil {
		return nil, fmt.Errorf("the measurement did not end within %v: use a longer timeout or a smaller input", o.Timeout)
	}
	return result, err
}

func earlierFiles(ctx context.Context, p *project.Project, against string) (revision.Files, error) {
	switch against {
	case "":
		return nil, nil
	case AgainstAnalysis:
		a, err := pipeline.Load(p)
		if err != nil {
			return nil, err
		}
		return a.EarlierFiles(ctx, p)
	default:
		return revision.Read(ctx, p, against)
	}
}

// measuring is the state of one Measure. Its bench's baseline gives the expected output: it is the
// earlier version, or else the current one on the first count of threads.
type measuring struct {
	*bench
	options      MeasureOptions
	earlierFiles revision.Files
	// timing is the one that is being taken, and current its variant.
	timing  *Timing
	current *variant
}

func (m *measuring) run(ctx context.Context) (*Measurement, error) {
	counts := m.options.Threads
	if len(counts) == 0 {
		counts = []int{m.cpus}
	}
	m.threads, m.compilers = counts[0], findCompilers(ctx, m.project.Env, m.settings)
	now, err := m.buildVersion(ctx, "", nil)
	if err != nil {
		return nil, err
	}
	var earlier *variant
	if m.options.Against != "" {
		if earlier, err = m.buildVersion(ctx, "at "+m.options.Against, m.earlierFiles); err != nil {
			return nil, err
		}
	}
	result := &Measurement{BuildWarnings: project.BuildReport(m.config.Compile, now.build).Warnings}
	for _, m.threads = range counts {
		m.timing, m.current = &Timing{Threads: m.threads}, now.on(m.threads)
		if earlier != nil {
			m.baseline, m.expected = earlier.on(m.threads), expected{}
		}
		if err := m.takeTiming(ctx); err != nil {
			return nil, err
		}
		result.Timings, result.Output = append(result.Timings, *m.timing), m.current.runs[len(m.current.runs)-1]
	}
	if m.doubt.Share > 0 {
		result.Doubt = m.describeDoubt()
	}
	result.Warnings = append(m.buildWarnings(), m.timingWarnings(slices.Max(counts), result.Doubt)...)
	return result, nil
}

func (m *measuring) buildVersion(ctx context.Context, label string, files revision.Files) (*variant, error) {
	m.report.Report(len(m.variants), 0, "building the project %s", cmp.Or(label, "as it is"))
	v := &variant{Trial: Trial{Outcome: Valid, Variant: label}, earlier: files}
	m.variants = append(m.variants, v)
	script := m.config.Compile
	if m.options.KeepBuild {
		script = ""
	}
	if err := m.compile(ctx, v, script); err != nil {
		return nil, err
	}
	return v, v.failure()
}

// on returns a built variant without runs, for a count of threads. The two share their scratch copy.
func (v *variant) on(threads int) *variant {
	fresh := *v
	fresh.env = v.env.With("OMP_NUM_THREADS", strconv.Itoa(threads))
	return &fresh
}

// failure names the version whose script failed, or is nil.
func (v *variant) failure() error {
	if v.fault == nil || v.Variant == "" {
		return v.fault
	}
	return fmt.Errorf("%s, %w", v.Variant, v.fault)
}

func (m *measuring) takeTiming(ctx context.Context) error {
	racing := []*variant{m.current}
	if m.baseline = cmp.Or(m.baseline, m.current); m.baseline != m.current {
		m.timing.Comparison = &Comparison{}
	}
	if m.options.Against != "" {
		racing = []*variant{m.baseline, m.current}
	}
	var err error
	for round := 1; err == nil && (round <= m.options.Repetitions || len(racing) > 1 && m.timing.Change == ""); round++ {
		m.report.Report(round, 0, "run %d on %d threads", round, m.threads)
		for _, v := range racing {
			if err == nil && len(v.Times) < round {
				err = cmp.Or(m.measure(ctx, v, 0), m.baseline.failure(), v.failure())
			}
		}
		if err == nil && len(racing) > 1 && m.timing.Change == "" {
			m.timing.Change = judgeBothWays(m.current.Times[:round], m.baseline.Times[:round])
		}
	}
	for _, v := range racing {
		err = cmp.Or(err, m.record(ctx, v))
		m.noteDoubt(v)
	}
	if m.timing.Times = m.current.Times; m.timing.Comparison != nil {
		m.timing.Reference, m.timing.Verified = m.baseline.Times, m.expected.Verifies() && !slices.Contains(m.expected.Unstable, outcome.Stdout)
	}
	return err
}

// noteDoubt is for a variant whose median is that of a disturbed run.
func (m *measuring) noteDoubt(v *variant) {
	disturbed := slices.DeleteFunc(slices.Clone(v.losses), func(loss contention.Loss) bool { return loss.Share == 0 })
	if 2*len(disturbed) > len(v.losses) {
		m.doubt = worst(append(disturbed, m.doubt)...)
	}
}

// judgeBothWays returns "" while more runs are needed.
func judgeBothWays(own, reference []float64) Change {
	switch ahead, behind := confirming.judge(own, reference), confirming.judge(reference, own); {
	case ahead == faster:
		return Faster
	case behind == faster:
		return Slower
	case ahead == notFaster && behind == notFaster:
		return Unchanged
	default:
		return ""
	}
}

// inspectRun notes what the tuner would reject a variant for.
func (m *measuring) inspectRun(ctx context.Context, v *variant, out outcome.Output) error {
	if v.Outcome != Valid {
		return nil
	}
	if v == m.current && m.config.Validate != "" && m.timing.Validation == nil {
		judged := *v
		if err := m.validate(ctx, &judged); err != nil {
			return err
		}
		m.timing.Validation = &Validation{judged.fault}
	}
	if v == m.baseline {
		_ = m.expected.learn(out) // An unsteady output leaves the comparison unverified.
		return nil
	}
	difference, err := m.difference(ctx, out, false)
	if c := m.timing.Comparison; difference != "" && (c.Difference == "" || c.OnlyRounding) {
		beyondRounding := m.expected.Difference(out, true)
		c.Difference, c.OnlyRounding = cmp.Or(beyondRounding, c.Difference, difference), beyondRounding == ""
	}
	return err
}
