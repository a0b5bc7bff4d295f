package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/transform/buildadvice"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
)

type tuningArguments struct {
	Config    string   `json:"config_name"`
	Algorithm string   `json:"algorithm"`
	IDs       []string `json:"suggestion_ids"`
	Threads   int      `json:"threads"`
	Launcher  string   `json:"launcher"`
	Scratch   string   `json:"scratch_dir"`
	Apply     bool     `json:"apply"`
	Timeout   int      `json:"timeout_seconds"`
}

func tuningTool() Tool {
	return define("run_auto_tuning",
		"Measure the suggestions in scratch copies, and find the set that makes the program faster with the same output. "+
			"Runs the program several times per hot loop, so use an input that takes about a second or more.",
		Annotations{}, []parameter{
			configName,
			{name: "algorithm", kind: text, about: "hotspot_guided (the default), greedy, independent, linear, coordinate_descent or evolutionary."},
			{name: "threads", kind: integer, about: "Default: one for each CPU."},
			{name: "launcher", kind: text, about: "A command through which the timed runs go, such as: srun -c 64"},
			{name: "scratch_dir", kind: text, about: "Where the copies go. With a launcher, a shared file system."},
			{name: "suggestion_ids", kind: list, about: "Measure exactly this set instead of searching."},
			{name: "apply", kind: boolean, fallback: false, about: "Apply the resulting set to the sources, in place of any applied before."},
			{name: "timeout_seconds", kind: integer, fallback: defaultTimeoutSeconds, about: "The limit for the whole run, after which the best set so far is the answer."},
		}, runTuning)
}

func runTuning(ctx context.Context, r request, args tuningArguments) (*answer.Tuning, error) {
	if args.Algorithm != "" && args.IDs != nil {
		return nil, errors.New("algorithm searches and suggestion_ids measures one set: give only one of them")
	}
	if args.Scratch != "" {
		args.Scratch = project.Absolute(r.project.Env, r.project.Root, args.Scratch)
	}
	result, err := tune.Run(ctx, r.project, tune.Options{
		Launcher: args.Launcher, ScratchDir: args.Scratch,
		Config: args.Config, Selection: args.IDs, Algorithm: args.Algorithm, Threads: args.Threads,
		Apply: args.Apply, Timeout: time.Duration(args.Timeout) * time.Second, Progress: r.Progress,
	})
	if err != nil {
		return nil, err
	}
	tuning := r.describeTuning(result)
	if args.IDs == nil && args.Algorithm == "" {
		tuning.WhyAlgorithm = "the default is hotspot_guided when the loops are ranked, and otherwise greedy"
	}
	return tuning, nil
}

func (r request) describeTuning(result *tune.Result) *answer.Tuning {
	ids := pipeline.IDStrings(result.IDs)
	t := &answer.Tuning{Config: result.Config, IDs: ids, Threads: result.Threads, Baseline: round(result.Baseline), Cleared: pipeline.IDStrings(result.Cleared)}
	t.Conclusive, t.Estimate, t.Difference = result.Conclusive(), result.Estimate, result.Differs
	if a, err := pipeline.Load(r.project); err == nil { // The tuner has just read it.
		t.Suggestions = answer.Chosen(r.project, a, result)
	}
	if result.Outcome == tune.Valid {
		t.Speedup, t.Runtime = new(round(result.Speedup())), new(round(result.Runtime))
		t.Measured = &answer.Measured{
			RuntimeRange:  [2]float64{round(result.RuntimeRange[0]), round(result.RuntimeRange[1])},
			BaselineRange: [2]float64{round(result.BaselineRange[0]), round(result.BaselineRange[1])},
			Efficiency:    round(result.Speedup() / float64(result.Threads)),
			AddedClauses:  result.Variant, RaceCheck: result.RaceCheck, CompilerCheck: result.CompilerCheck,
		}
		t.Message = say(fmt.Sprintf("The set [%s] gives %.2fx on %d threads.", strings.Join(ids, " "), result.Speedup(), result.Threads))
		t.NextStep = applyNext(result.IDs)
	}
	if result.Algorithm != "" {
		describeSearch(t, result)
	} else {
		describeSelection(t, result)
	}

	// A loop that was edited takes no patch, and a larger input does not help that.
	fruitless := t.Search != nil && result.Complete && len(ids) == 0 && !onlyOutputChanged(result)
	if result.Edited || result.Stale && (result.Outcome == tune.NotApplied || fruitless) {
		t.NextStep = gatherThenTune
	}

	if t.Warnings = remedy.Plain(result.Warnings...); result.Staleness != nil {
		t.Warnings = append(t.Warnings, result.Staleness)
	}
	switch {
	case result.ApplyError != nil:
		t.Status, t.NotApplied, t.NextStep = answer.Partial, ids, gatherThenTune
		t.Warnings = append(t.Warnings, say("Nothing was applied: ", result.ApplyError))
	case len(result.Applied) > 0:
		t.Applied, t.NextStep = ids, say(buildadvice.For(r.project, result.Applied))
	case len(result.Cleared) > 0:
		t.Warnings = append(t.Warnings, say("The patches applied earlier are still in the sources: ", remedy.Rollback.Name(), " removes them."))
	}
	return t
}

func describeSearch(t *answer.Tuning, result *tune.Result) {
	counts := map[tune.Outcome]int{}
	for _, trial := range result.Trials {
		counts[trial.Outcome]++
	}
	t.Search = &answer.Search{
		Algorithm: result.Algorithm, Evaluated: len(result.Trials), Elapsed: round(result.Elapsed.Seconds()), Unfinished: !result.Complete,
		ValidCount: counts[tune.Valid], InvalidCount: counts[tune.Invalid], FailedCount: counts[tune.Failed], NotAppliedCount: counts[tune.NotApplied],
		TooFine: result.TooFine,
	}
	if rejections := describeRejections(result.Trials); len(rejections) > 0 {
		t.Diagnosis = "Rejected " + excerpt(rejections)
	}
	if len(result.IDs) == 0 {
		t.Message, t.NextStep = say(result.WhyNothing()), afterFruitlessSearch(result)
	}
	if !result.Complete {
		t.Status, t.NextStep = answer.Timeout, say("This is the best set so far: raise ", remedy.Argument("timeout_seconds"), " to finish the search.")
	}
}

// describeRejections gives each cause once, with the sets that met it.
func describeRejections(trials []tune.Trial) (causes []string) {
	sets := map[string][]string{}
	for _, trial := range trials {
		if trial.Outcome != tune.Valid {
			if sets[trial.Detail] == nil {
				causes = append(causes, trial.Detail)
			}
			sets[trial.Detail] = append(sets[trial.Detail], trial.Name())
		}
	}
	for i, cause := range causes {
		causes[i] = excerpt(sets[cause]) + ": " + cause
	}
	return causes
}

var (
	whenIdle       = say(remedy.Tune, " again on a machine with several idle CPUs.")
	gatherThenTune = say(remedy.Analyze, ", then tune again.")
	differenceNext = say("If what differs does not matter, such as a build date or a table of timings, filter it out in the command "+
		"that runs the program, or give the configuration ", remedy.AddValidation.Name(), ". Then tune again.")
)

// afterFruitlessSearch names the next step. A larger input is no help where no set's results were accepted.
func afterFruitlessSearch(search *tune.Result) remedy.Text {
	if onlyOutputChanged(search) {
		return say("No set gave the same results. ", differenceNext)
	} else if search.Doubt != "" {
		return whenIdle
	}
	return nothingFaster
}

func onlyOutputChanged(search *tune.Result) bool {
	isValid := func(trial tune.Trial) bool { return len(trial.IDs) > 0 && trial.Outcome == tune.Valid }
	return slices.ContainsFunc(search.Trials, changedOutput) && !slices.ContainsFunc(search.Trials, isValid)
}

// changedOutput tells such a rejection from one for a race or by validate.sh, which nobody should filter out.
func changedOutput(trial tune.Trial) bool {
	return trial.Outcome == tune.Invalid && strings.HasPrefix(trial.Detail, "the output changed")
}

func describeSelection(t *answer.Tuning, result *tune.Result) {
	t.Selection = &answer.Selection{Mode: "selection", Outcome: result.Outcome, Code: result.Code}
	if result.Outcome == tune.Invalid || result.Outcome == tune.Valid && result.Verified {
		t.ResultValid = new(result.Outcome == tune.Valid)
	}
	switch {
	case result.Doubt != "" && (result.NoGain || result.Outcome == tune.Failed):
		t.NextStep = whenIdle
	case result.NoGain:
		t.NextStep = say("This set does not pay. ", tuneNext)
	case changedOutput(result.Trial):
		t.NextStep = differenceNext
	case result.Outcome == tune.NotApplied:
		t.NotApplied = t.IDs
	}
	if result.Outcome != tune.Valid {
		t.Status, t.Message, t.Diagnosis = answer.Rejected, say("This set must not be applied."), result.Detail
	}
}
