package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

const defaultTimeoutSeconds = 3600

// round keeps three decimals.
func round(value float64) float64 {
	return math.Round(value*1000) / 1000
}

type gatherArguments struct {
	Config   string   `json:"config_name"`
	Hotspots []string `json:"hotspot_config_names"`
	Extra    []string `json:"extra_config_names"`
	Timeout  int      `json:"timeout_seconds"`
	Force    bool     `json:"force"`
}

func gatherTool() Tool {
	return define("gather_data",
		"Build an instrumented copy of the project, run it, and decide for every loop whether it can run in parallel. "+
			"The answer lists the hot loops with their verdicts. "+
			"The run is many times slower than a plain one, so use a small input. Does nothing if the results are current, "+
			"and is refused while patches are applied.",
		replaces, []parameter{
			configName,
			{name: "hotspot_config_names", kind: list, about: "Configurations to time on a plain build, so that loops are ranked as on a real input. Give the small and the realistic one."},
			{name: "extra_config_names", kind: list, about: "Further small configurations to profile. A dependency seen in any of them counts."},
			{name: "timeout_seconds", kind: integer, fallback: defaultTimeoutSeconds, about: "The limit for each step."},
			{name: "force", kind: boolean, fallback: false, about: "Analyse even if no source, script or setting changed, as after changing an input file."},
		}, gather)
}

func gather(ctx context.Context, r request, args gatherArguments) (object, error) {
	done, err := pipeline.Gather(ctx, r.project, pipeline.Options{
		Config: args.Config, ExtraConfigs: args.Extra, HotspotConfigs: args.Hotspots,
		Timeout: time.Duration(args.Timeout) * time.Second, Force: args.Force, Progress: r.Progress,
	})
	if err != nil && len(done.Steps) == 0 {
		return nil, err
	}
	steps := object{"build_restore": object{"status": "skipped", "reason": "built_in_scratch_copy"}}
	fields := object{"hotspot_detection_enabled": len(args.Hotspots) > 0, "steps": steps}
	var timedRuns []object
	var warnings []string
	for _, step := range done.Steps {
		if steps[step.Name] = describeStep(step); step.Name == pipeline.HotspotProfiling {
			timedRuns = append(timedRuns, describeStep(step))
			steps[step.Name] = timedRuns
		}
		if step.Err != nil && err == nil {
			warnings = append(warnings, fmt.Sprintf("%s failed, so there are no new timings: %v", step.Name, step.Err))
		}
	}
	if err != nil {
		fields["next_step"] = "Fix the cause and call gather_data again. Any earlier results are unchanged."
		if script, ok := errors.AsType[*project.ScriptError](err); ok && script.Result.TimedOut && done.Steps[len(done.Steps)-1].Name == pipeline.Profiling {
			fields["next_step"] = "Call gather_data with a smaller input. If the sources fix the size, first make it an argument whose default is that size."
		}
		return fields, err
	}
	a := done.Analysis
	addSkippedSteps(steps, a, len(args.Hotspots) > 0)
	const shownWarnings = 10
	warnings = slices.Concat(warnings, r.describeDiscoPoPPatches(fields), done.Warnings())
	fields.setText("warning", strings.Join(first(warnings, shownWarnings), "\n"))
	fields.setIf(len(warnings) > shownWarnings, "num_warnings", len(warnings))
	fields["loops_found"], fields["suggestions_found"] = len(a.Loops), len(a.Suggestions)
	fields["next_step"] = tuneNext + " get_parallelization_patches shows the suggestions, which tuning does not need."
	hot, advice := r.describeHotLoops(a)
	fields["hot_loops"] = hot
	fields.setText("next_step", advice)
	fields.setIf(len(a.Suggestions) == 0, "next_step", noSuggestions)
	if len(done.Edited) > 0 {
		fields["stale"], fields["next_step"] = true, gatherAgain
	}
	return fields, nil
}

// addSkippedSteps reports the steps that were not taken because their results are current.
func addSkippedSteps(steps object, a *pipeline.Analysis, timed bool) {
	skipped := func(at time.Time) object {
		return object{"status": "skipped", "reason": "results_are_current", "last_run": timestamp(at)}
	}
	for _, name := range []string{pipeline.Instrumentation, pipeline.Profiling, pipeline.PatternDetection} {
		steps.setIf(steps[name] == nil, name, skipped(a.At))
	}
	if !timed || steps[pipeline.HotspotInstrumentation] != nil {
		return
	}
	build, runs := skipped(a.Hotspots.At), []object{}
	build["num_runs_accumulated"] = len(a.Hotspots.Configs)
	for _, config := range a.Hotspots.Configs {
		run := maps.Clone(build)
		run["config"], runs = config, append(runs, run)
	}
	steps[pipeline.HotspotInstrumentation], steps[pipeline.HotspotProfiling] = build, runs
	steps[pipeline.HotspotAnalysis] = skipped(a.Hotspots.At)
}

func describeStep(step pipeline.Step) object {
	if step.NotRun != "" {
		return object{"status": "not_run", "reason": step.NotRun}
	}
	fields := object{"status": "success"}
	fields.setText("config", step.Config)
	fields.setIf(step.Name == pipeline.Instrumentation, "compiled_in_place", false)
	if step.Script != nil {
		fields["elapsed_time"] = round(step.Script.Elapsed.Seconds())
	}
	if step.Err != nil {
		fields["status"], fields["message"] = "error", step.Err.Error()
	}
	if script := (*project.ScriptError)(nil); errors.As(step.Err, &script) {
		fields["returncode"] = script.Result.Code
		fields.setScriptFailure(script)
	}
	return fields
}
