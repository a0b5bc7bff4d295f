package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/remedy"
	"lathe/internal/engine/team"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

const defaultTimeoutSeconds = 3600

type gatherArguments struct {
	Config   string   `json:"config_name"`
	Hotspots []string `json:"hotspot_config_names"`
	Extra    []string `json:"extra_config_names"`
	Allow    []string `json:"allow"`
	Rewrite  []string `json:"rewrite_loops"`
	Budget   int      `json:"profile_seconds"`
	Timeout  int      `json:"timeout_seconds"`
	Force    bool     `json:"force"`
}

var allowParameter = parameter{
	name: "allow", kind: list, about: "Rewrites that change the output, and that the user consents to: " + strings.Join(pipeline.Allowable, ", ") + ".",
}

func gatherTool() Tool {
	return define("gather_data",
		"Build an instrumented copy of the project, run it, and decide for every loop whether it can run in parallel. "+
			"The answer has the estimated gain, and the hot loops and recursive functions with their verdicts. "+
			"The run is many times slower than a plain one, so use a small input or profile_seconds. Does nothing if the results are current, "+
			"and is refused while patches are applied.",
		replaces, []parameter{
			configName,
			{name: "hotspot_config_names", kind: list, about: "Configurations to time on a plain build, so that loops are ranked as on a real input. Give the small and the realistic one."},
			{name: "extra_config_names", kind: list, about: "Further small configurations to profile. A dependency seen in any of them counts."},
			allowParameter,
			{name: "rewrite_loops", kind: list, about: "FILE:LINE of loops to rewrite although they hold under 5% of the run."},
			{name: "profile_seconds", kind: integer, about: "Record only samples of a long run, which then takes at most this plus twice its plain time. Default: record all."},
			{name: "timeout_seconds", kind: integer, fallback: defaultTimeoutSeconds, about: "The limit for each step."},
			{name: "force", kind: boolean, fallback: false, about: "Analyse even if no source, script or setting changed, as after changing an input file."},
		}, gather)
}

func gather(ctx context.Context, r request, args gatherArguments) (*answer.Gathered, error) {
	if err := checkChoices("allow", args.Allow, pipeline.Allowable...); err != nil {
		return nil, err
	}
	requested, err := r.requestedLoops(args.Rewrite)
	if err != nil {
		return nil, err
	}
	done, err := pipeline.Gather(ctx, r.project, pipeline.Options{
		Config: args.Config, ExtraConfigs: args.Extra, HotspotConfigs: args.Hotspots, Allow: args.Allow, Rewrite: requested,
		Budget:  time.Duration(args.Budget) * time.Second,
		Timeout: time.Duration(args.Timeout) * time.Second, Force: args.Force, Progress: r.Progress,
	})
	if err != nil && len(done.Steps) == 0 {
		return nil, err
	}
	result := &answer.Gathered{Timed: len(args.Hotspots) > 0, Steps: describeSteps(done.Steps)}
	if err != nil {
		result.NextStep = say("Fix the cause and ", remedy.Analyze, " again. Any earlier results are unchanged.")
		if script, ok := errors.AsType[*project.ScriptError](err); ok && script.Result.TimedOut && done.Steps[len(done.Steps)-1].Name == pipeline.Profiling {
			result.NextStep = say(remedy.Analyze, " with a smaller input, or with ", remedy.Argument("profile_seconds"), ".")
		}
		return result, err
	}
	a := done.Analysis
	r.addSkippedSteps(&result.Steps, a, result.Timed)
	const shownWarnings = 10
	warnings := slices.Concat(r.noteForeign(&result.Foreign), describeRequests(a, requested), done.Warnings())
	result.Warn(answer.First(warnings, shownWarnings)...)
	result.NumWarnings = answer.CountBeyond(warnings, shownWarnings)
	hot, blocked := r.describeHotLoops(a)
	result.Findings = &answer.Findings{
		Estimate: answer.EstimateOf(a), Loops: a.CountLoops(), Suggestions: len(a.Suggestions), HotLoops: hot, Withheld: r.describeWithheld(a),
	}
	switch {
	case len(done.Edited) > 0:
		result.Stale, result.NextStep = true, gatherAgain
	case len(a.Checks) > 0 && a.Checks[0].Verdict == team.Fault:
		result.NextStep = say("The program's own OpenMP has a fault: ", remedy.Check, " for all of them, and for clauses that mend them.")
	case len(result.Withheld) > 0:
		hottest := result.Withheld[0]
		if result.NextStep = consentNext(hottest.Allow, hottest.Share, remedy.Allow.Of(hottest.Allow)); len(a.Suggestions) > 0 {
			result.NextStep = say(result.NextStep, " Otherwise ", tuneNext)
		}
	case len(a.Suggestions) == 0:
		result.NextStep = noSuggestions
	case len(blocked) > 0:
		result.NextStep = adviseOn(blocked)
	default:
		result.NextStep = say(tuneNext, " ", remedy.ListPatches.Name(), " shows the suggestions, which tuning does not need.")
	}
	return result, nil
}

func describeSteps(taken []pipeline.Step) answer.Steps {
	steps := answer.Steps{BuildRestore: &answer.Step{Status: answer.Skipped, Reason: "built_in_scratch_copy"}}
	for _, step := range taken {
		switch described := describeStep(step); step.Name {
		case pipeline.HotspotInstrumentation:
			steps.HotspotInstrumentation = described
		case pipeline.HotspotProfiling:
			steps.HotspotProfiling = append(steps.HotspotProfiling, answer.TimedStep{Step: *described})
		case pipeline.HotspotAnalysis:
			steps.HotspotAnalysis = described
		case pipeline.Instrumentation:
			steps.Instrumentation, described.InPlace = described, new(false)
		case pipeline.Profiling:
			steps.Profiling = described
		case pipeline.PatternDetection:
			steps.PatternDetection = described
		}
	}
	return steps
}

// addSkippedSteps reports the steps that were not taken because their results are current.
func (r request) addSkippedSteps(steps *answer.Steps, a *pipeline.Analysis, timed bool) {
	skipped := func(at time.Time) *answer.Step {
		return &answer.Step{Status: answer.Skipped, Reason: "results_are_current", LastRun: r.timestamp(at)}
	}
	for _, step := range []**answer.Step{&steps.Instrumentation, &steps.Profiling, &steps.PatternDetection} {
		*step = cmp.Or(*step, skipped(a.At))
	}
	if !timed || steps.HotspotInstrumentation != nil {
		return
	}
	steps.HotspotInstrumentation, steps.HotspotAnalysis = skipped(a.Hotspots.At), skipped(a.Hotspots.At)
	steps.HotspotInstrumentation.RunsAccumulated = len(a.Hotspots.Configs)
	for _, config := range a.Hotspots.Configs {
		run := answer.TimedStep{Step: *steps.HotspotInstrumentation, LastRun: answer.Moment{At: r.timestamp(a.Hotspots.At)}}
		run.Config = config
		steps.HotspotProfiling = append(steps.HotspotProfiling, run)
	}
}

func describeStep(step pipeline.Step) *answer.Step {
	if step.NotRun != "" {
		return &answer.Step{Status: answer.NotRun, Reason: step.NotRun}
	}
	described := &answer.Step{Status: answer.Success, Config: step.Config, ScriptFailure: scriptFailure(step.Err)}
	if step.Script != nil {
		described.Elapsed = new(round(step.Script.Elapsed.Seconds()))
	}
	if step.Err != nil {
		described.Status, described.Message = answer.Error, say(step.Err).In(Wording)
	}
	if script, ok := errors.AsType[*project.ScriptError](step.Err); ok {
		described.Returncode = &script.Result.Code
	}
	return described
}
