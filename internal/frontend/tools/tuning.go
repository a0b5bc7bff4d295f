package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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

func runTuning(ctx context.Context, r request, args tuningArguments) (object, error) {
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
	ids := pipeline.IDStrings(result.IDs)
	fields := object{
		"config_name": args.Config, "suggestion_ids": ids, "thread_count": result.Threads, "applied": false,
		"speedup": nil, "runtime": nil, "baseline_runtime": round(result.Baseline),
	}
	if result.Outcome == tune.Valid {
		fields["speedup"], fields["runtime"] = round(result.Speedup()), round(result.Runtime)
		fields["runtime_range"] = []float64{round(result.RuntimeRange[0]), round(result.RuntimeRange[1])}
		fields["baseline_range"] = []float64{round(result.BaselineRange[0]), round(result.BaselineRange[1])}
		fields["efficiency"] = round(result.Speedup() / float64(result.Threads))
		fields["message"] = fmt.Sprintf("The set [%s] gives %.2fx on %d threads.", strings.Join(ids, " "), result.Speedup(), result.Threads)
		fields.setIf(result.Variant != "", "added_clauses", result.Variant)
		fields.setIf(result.RaceCheck != "", "race_check", result.RaceCheck)
		fields.setIf(result.CompilerCheck != "", "compiler_check", result.CompilerCheck)
		fields["next_step"] = applyNext(result.IDs)
	}
	if args.IDs == nil {
		describeSearch(fields, result, args.Algorithm == "")
	} else {
		describeSelection(fields, result)
	}

	// A loop that was edited takes no patch, and a larger input does not help that.
	fields.setIf(result.Edited || result.Stale && (result.Outcome == tune.NotApplied || fields["next_step"] == nothingFaster), "next_step", gatherThenTune)

	warnings := result.Warnings
	switch {
	case result.ApplyError != nil:
		fields["status"], fields["not_applied"], fields["next_step"] = "partial", ids, gatherThenTune
		warnings = append(warnings, "Nothing was applied: "+result.ApplyError.Error())
	case len(result.Applied) > 0:
		fields["applied"], fields["next_step"] = ids, buildadvice.For(r.project, result.Applied)
	case len(result.Cleared) > 0:
		warnings = append(warnings, "The patches applied earlier are still in the sources: manage_patches with action clear removes them.")
	}
	fields.setIf(len(result.Cleared) > 0, "cleared_before_tuning", pipeline.IDStrings(result.Cleared))
	fields.setIf(len(warnings) > 0, "warnings", warnings)
	return fields, nil
}

func describeSearch(fields object, result *tune.Result, byDefault bool) {
	fields["algorithm"], fields["evaluated_configurations"] = result.Algorithm, len(result.Trials)
	fields.setIf(byDefault, "algorithm_selection", "the default is hotspot_guided when the loops are ranked, and otherwise greedy")
	counts := map[tune.Outcome]int{}
	for _, trial := range result.Trials {
		counts[trial.Outcome]++
	}
	rejections := describeRejections(result.Trials)
	for _, outcome := range []tune.Outcome{tune.Valid, tune.Invalid, tune.Failed, tune.NotApplied} {
		fields[string(outcome)+"_count"] = counts[outcome]
	}
	fields["optimization_time_s"] = round(result.Elapsed.Seconds())
	fields.setIf(len(rejections) > 0, "diagnosis_hint", "Rejected "+excerpt(rejections))
	if len(result.IDs) == 0 {
		fields["message"], fields["next_step"] = "No set of suggestions was measurably faster than the unpatched program.", afterFruitlessSearch(result)
	}
	if !result.Complete {
		fields["status"], fields["partial"] = "timeout", true
		fields["next_step"] = "This is the best set so far: raise timeout_seconds to finish the search."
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

const gatherThenTune = "Call gather_data, then tune again."

const differenceNext = "If what differs does not matter, such as a build date or a table of timings, filter it out in the command " +
	"that runs the program, or give the configuration a validate_script_body. Then tune again."

// afterFruitlessSearch names the next step. A larger input is no help where no set's results were accepted.
func afterFruitlessSearch(search *tune.Result) string {
	isValid := func(trial tune.Trial) bool { return len(trial.IDs) > 0 && trial.Outcome == tune.Valid }
	if slices.ContainsFunc(search.Trials, changedOutput) && !slices.ContainsFunc(search.Trials, isValid) {
		return "No set gave the same results. " + differenceNext
	}
	return nothingFaster
}

// changedOutput tells such a rejection from one for a race or by validate.sh, which nobody should filter out.
func changedOutput(trial tune.Trial) bool {
	return trial.Outcome == tune.Invalid && strings.HasPrefix(trial.Detail, "the output changed")
}

func describeSelection(fields object, result *tune.Result) {
	fields["mode"], fields["outcome"], fields["return_code"], fields["result_valid"] = "selection", result.Outcome, result.Code, nil
	fields.setIf(result.Outcome == tune.Invalid || result.Outcome == tune.Valid && result.Verified, "result_valid", result.Outcome == tune.Valid)
	fields.setIf(result.NoGain, "next_step", "This set does not pay. "+tuneNext)
	fields.setIf(changedOutput(result.Trial), "next_step", differenceNext)
	fields.setIf(result.Outcome == tune.NotApplied, "not_applied", pipeline.IDStrings(result.IDs))
	if result.Outcome != tune.Valid {
		fields["status"], fields["message"], fields["diagnosis_hint"] = "rejected", "This set must not be applied.", result.Detail
	}
}
