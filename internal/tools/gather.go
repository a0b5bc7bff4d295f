package tools

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"lathe/internal/pipeline"
	"lathe/internal/project"
)

const defaultTimeoutSeconds = 3600

// round keeps three decimals.
func round(value float64) float64 {
	return math.Round(value*1000) / 1000
}

type gatherArguments struct {
	Config   string   `json:"config_name"`
	Hotspots []string `json:"hotspot_config_names"`
	Timeout  int      `json:"timeout_seconds"`
	Force    bool     `json:"force"`
}

func gatherTool() Tool {
	return define("gather_data",
		"Build an instrumented copy of the project, run it, and decide for every loop whether it can run in parallel. "+
			"The run is many times slower than a plain one, so use a small input. Does nothing if the results are current, "+
			"and is refused while patches are applied.",
		replaces, []parameter{
			configName,
			{name: "hotspot_config_names", kind: list, about: "Accepted for compatibility. Loops are ranked by the work counted in the profile."},
			{name: "timeout_seconds", kind: integer, fallback: defaultTimeoutSeconds, about: "The limit for each step."},
			{name: "force", kind: boolean, fallback: false, about: "Analyse even if no source, script or setting changed, as after changing an input file."},
		}, gather)
}

func gather(ctx context.Context, r request, args gatherArguments) (object, error) {
	for _, name := range args.Hotspots {
		if err := r.project.CheckDefined(name); err != nil {
			return nil, err
		}
	}
	done, err := pipeline.Gather(ctx, r.project, pipeline.Options{
		Config: args.Config, Timeout: time.Duration(args.Timeout) * time.Second, Force: args.Force, Progress: r.Progress,
	})
	if err != nil && len(done.Steps) == 0 {
		return nil, err
	}
	steps := object{"build_restore": object{"status": "skipped", "reason": "built_in_scratch_copy"}}
	fields := object{"hotspot_detection_enabled": false, "steps": steps}
	for _, step := range done.Steps {
		steps[step.Name] = describeStep(step)
	}
	if err != nil {
		fields["next_step"] = "Fix the cause and call gather_data again. Any earlier results are unchanged."
		return fields, err
	}
	a := done.Analysis
	if len(done.Steps) == 0 {
		for _, name := range []string{pipeline.Instrumentation, pipeline.Profiling, pipeline.PatternDetection} {
			steps[name] = object{"status": "skipped", "reason": "results_are_current", "last_run": timestamp(a.At)}
		}
	}
	const shownWarnings = 10
	warnings := a.Warnings[:min(len(a.Warnings), shownWarnings)]
	fields.setText("warning", strings.Join(warnings, "\n"))
	fields.setIf(len(a.Warnings) > shownWarnings, "num_warnings", len(a.Warnings))
	fields.setIf(len(args.Hotspots) > 0, "note", "No separate hotspot runs were made: loops are ranked by the work counted in the profile.")
	fields["loops_found"], fields["suggestions_found"] = len(a.Loops), len(a.Suggestions)
	fields["next_step"] = "get_parallelization_patches shows the suggestions. " + tuneNext
	fields.setIf(len(a.Suggestions) == 0, "next_step", noSuggestions)
	return fields, nil
}

func describeStep(step pipeline.Step) object {
	fields := object{"status": "success"}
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
