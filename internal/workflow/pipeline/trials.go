package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/proc"
	"lathe/internal/engine/team"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/check"
	"lathe/internal/workspace/outcome"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/wrapper"
)

// trials compile rewrites, put them through the OpenMP check, and compare their output with the serial one.
type trials struct {
	*build
	texts    *texts
	analysis *Analysis
	// serial is learnt when the profiled run's output does not settle a comparison.
	serial *outcome.Reference
}

// try returns what is wrong with each rewrite that fails. Those that can be in place together are tried together.
func (t *trials) try(ctx context.Context, candidates []*candidate) (map[*candidate]string, error) {
	var groups [][]*candidate
	for _, c := range candidates {
		at := slices.IndexFunc(groups, func(group []*candidate) bool {
			return !slices.ContainsFunc(group, func(other *candidate) bool {
				return c.Offer.ChangesOutput || other.Offer.ChangesOutput || c.clashes(other, t.texts)
			})
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], c)
	}
	faults := map[*candidate]string{}
	for _, group := range groups {
		refusals, err := t.compileAll(ctx, t.analysis, t.texts, suggestionsOf(group))
		if err != nil {
			return nil, err
		}
		group = slices.DeleteFunc(group, func(c *candidate) bool {
			if reason := refusals[c.Patch]; reason != nil {
				faults[c] = reason.Message
			}
			return faults[c] != ""
		})
		failed, err := patch.Sift(group, func(group []*candidate) (string, error) { return t.run(ctx, group) })
		if err != nil {
			return nil, err
		}
		maps.Copy(faults, failed)
	}
	return faults, nil
}

func suggestionsOf(candidates []*candidate) (suggestions []Suggestion) {
	for _, c := range candidates {
		suggestions = append(suggestions, c.Suggestion)
	}
	return suggestions
}

// run returns what goes wrong with some rewrites in place, or "".
func (t *trials) run(ctx context.Context, group []*candidate) (fault string, err error) {
	files, err := t.texts.with(Patches(suggestionsOf(group)))
	if err != nil {
		return "", err
	}
	t.Progress.Report(t.started-1, t.planned, "checking the rewrite of %s:%d", group[0].File, group[0].Line)
	checked, err := check.Run(ctx, t.project, check.Options{Config: t.Config, Overlay: files, Only: t.newDirectives(files), Timeout: t.Timeout, Sample: t.sample(t.analysis)})
	if err != nil {
		return describeFailure(ctx, err)
	}
	for _, construct := range checked.Constructs {
		switch construct.Verdict {
		case team.Fault:
			return "the OpenMP check found that " + construct.Findings[0].Message, nil
		case team.Unknown:
			return "the OpenMP check could not decide it: " + construct.Reason, nil
		}
	}
	output := checked.Output
	switch {
	case checked.Run.TimedOut:
		if fault := t.notePartialCheck(group, checked); fault != "" {
			return fault, nil
		}
		runs, err := t.runPlainly(ctx, files, team.Threads)
		if err != nil {
			return describeFailure(ctx, err)
		}
		output = runs[0]
	case checked.Run.Code != t.profiled.code:
		return "the rewritten program " + checked.Run.Ending(), nil
	case checked.Count(team.Clean) == 0:
		return "it did not run in the build with OpenMP", nil
	}
	difference, err := t.compare(ctx, group, files, output)
	if err != nil {
		return describeFailure(ctx, err)
	} else if difference != "" {
		return "the output changed: " + difference, nil
	}
	return "", nil
}

// patience is how long a trial may run, beyond some multiple of the profiled run.
const patience = 20 * time.Second

// sample is how long the check may run. Under a budget it sees only the start of a long run, as the profile saw only parts.
func (b *build) sample(a *Analysis) time.Duration {
	if a.HasGaps {
		return min(b.Budget, b.Timeout)
	}
	return min(patience+10*b.profiled.elapsed, b.Timeout)
}

// notePartialCheck returns a fault if a check that was stopped did not reach a rewrite for which nothing else speaks.
func (t *trials) notePartialCheck(group []*candidate, checked check.Result) string {
	for _, c := range group {
		evidence := &c.Offer.Evidence
		if t.analysis.Loops[c.Loop].Construct == "" || evidence.Basis != verdict.Observed {
			continue
		}
		if checked.Count(team.NotRun) > 0 {
			return fmt.Sprintf("the OpenMP check did not get to it in %v: profile a smaller input, or with a larger budget", t.sample(t.analysis))
		}
		if sentence := "the calls that the OpenMP check did not get to in its time are like the others"; !slices.Contains(evidence.Assumes, sentence) {
			evidence.Assumes = append(evidence.Assumes, sentence)
		}
	}
	return ""
}

// describeFailure keeps a trial that cannot be made from failing the whole analysis.
func describeFailure(ctx context.Context, err error) (string, error) {
	if ctx.Err() != nil {
		return "", err
	}
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	return "it could not be checked: " + firstLine, nil
}

// newDirectives picks the lines of some patched files that the user's own text does not have.
func (t *trials) newDirectives(files map[string][]byte) func(source.Place) bool {
	added := map[source.Place]bool{}
	for file, content := range files {
		for _, line := range t.texts.sources[file].AddedLines(string(content)) {
			added[source.Place{File: file, Line: line}] = true
		}
	}
	return func(at source.Place) bool { return added[at] }
}

// compare returns how the checked run of some rewrites departs from the serial program, or "".
func (t *trials) compare(ctx context.Context, group []*candidate, files map[string][]byte, checked outcome.Output) (string, error) {
	rounds := slices.ContainsFunc(group, func(c *candidate) bool { return c.Offer.Pragma.Rounds })
	difference := outcome.NewReference([]outcome.Output{t.profiled.output}).Difference(checked, rounds)
	if difference == "" {
		return "", nil
	}
	if offer := group[0].Offer; offer.ChangesOutput {
		offer.Difference = difference
		alone, err := t.runPlainly(ctx, files, 1)
		if err != nil || outcome.NewReference(alone).Difference(checked, rounds) == "" {
			return "", err
		}
		runs, err := t.runPlainly(ctx, files, 1, team.Threads)
		if err != nil {
			return "", err
		}
		return judge(outcome.NewReference(append(alone, runs[0])), runs[1], rounds), nil
	}
	serial, err := t.serialReference(ctx)
	if err != nil {
		return "", err
	}
	if difference = judge(*serial, checked, rounds); difference == "" || serial.Difference(t.profiled.output, false) == "" {
		return difference, nil
	}
	// Instrumenting alone changes this program's output.
	runs, err := t.runPlainly(ctx, files, team.Threads)
	if err != nil {
		return "", err
	}
	return judge(*serial, runs[0], rounds), nil
}

func judge(reference outcome.Reference, run outcome.Output, rounds bool) string {
	if slices.Contains(reference.Unstable, outcome.Stdout) {
		return "it differs too much between serial runs to be compared"
	}
	return reference.Difference(run, rounds)
}

func (t *trials) serialReference(ctx context.Context) (*outcome.Reference, error) {
	if t.serial == nil {
		runs, err := t.runPlainly(ctx, nil, team.Threads, team.Threads)
		if err != nil {
			return nil, err
		}
		t.serial = new(outcome.NewReference(runs))
	}
	return t.serial, nil
}

// runPlainly builds the project with OpenMP and some files replaced, and runs it once for each number of threads.
func (t *trials) runPlainly(ctx context.Context, files map[string][]byte, threads ...int) (runs []outcome.Output, err error) {
	settings, err := t.project.Settings(project.Parallel)
	if err != nil {
		return nil, err
	}
	copied, err := scratch.New(ctx, t.project, t.Config, files)
	if err != nil {
		return nil, err
	}
	defer copied.Remove()
	env, err := wrapper.ClangOpenMP(t.project.Env, t.clang).Env(copied.Env(settings, 1).With("CC", "clang").With("CXX", "clang++"), copied.Spare)
	if err != nil {
		return nil, err
	}
	if built, err := copied.Build(ctx, t.config.Compile, env, t.Timeout); err != nil || built.Code != 0 {
		return nil, errors.Join(err, &project.ScriptError{Script: t.config.Compile, Result: built})
	}
	for _, count := range threads {
		env := env.With("OMP_NUM_THREADS", fmt.Sprint(count)).With("OMP_WAIT_POLICY", "passive")
		run, out, err := outcome.Run(ctx, copied, t.config.Execute, proc.Command{Env: env, Timeout: min(patience+3*t.profiled.elapsed, t.Timeout)})
		if err != nil || run.Code != t.profiled.code {
			return nil, errors.Join(err, &project.ScriptError{Script: t.config.Execute, Result: run})
		}
		runs = append(runs, out)
	}
	return runs, nil
}
