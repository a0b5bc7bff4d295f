package tools

import (
	"cmp"
	"context"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/workspace/project"
)

type runsArguments struct {
	Config     string `json:"config_name"`
	Script     string `json:"script"`
	FailedOnly bool   `json:"failed_only"`
	Output     bool   `json:"include_output"`
}

func executionResultsTool() Tool {
	return define("get_execution_results",
		"Show the recorded builds and runs with their exit codes and times. To see why one failed, set failed_only and include_output.",
		reads, []parameter{
			{name: "config_name", kind: text, about: "Only this configuration."},
			{name: "script", kind: text, about: "Only this script, such as execute.sh."},
			{name: "failed_only", kind: boolean, fallback: false, about: "Only runs that failed."},
			{name: "include_output", kind: boolean, fallback: false, about: "Add the last 2000 characters of stdout and stderr."},
		}, executionResults)
}

func executionResults(_ context.Context, r request, args runsArguments) (*answer.Runs, error) {
	recorded, err := r.project.Runs()
	if err != nil {
		return nil, err
	}
	// A deleted configuration keeps its runs.
	if args.Config != "" && recorded[args.Config] == nil {
		if err := r.project.CheckDefined(args.Config); err != nil {
			return nil, err
		}
	}
	shown := project.RunTable[answer.Run]{}
	total, failed := 0, 0
	for config, scripts := range recorded {
		for script, bySettings := range scripts {
			if config != cmp.Or(args.Config, config) || script != cmp.Or(args.Script, script) {
				continue
			}
			for settings, runs := range bySettings {
				for _, run := range runs {
					if total++; !run.Succeeded() {
						failed++
					} else if args.FailedOnly {
						continue
					}
					shown.Set(config, script, settings, append(shown[config][script][settings], describeRun(run, args.Output)))
				}
			}
		}
	}
	result := &answer.Runs{Total: total, Failed: failed, Runs: shown}
	if total == 0 {
		result.NextStep = say("No recorded run matches. ", remedy.Analyze.Name(), " and ", remedy.Tune.Name(), " record theirs.")
	} else if failed > 0 && !args.Output {
		result.NextStep = say("Set failed_only and include_output to see why runs failed.")
	}
	return result, nil
}

func describeRun(run project.Run, withOutput bool) answer.Run {
	described := answer.Run{
		Code: run.Code, Time: run.Time, TimeSource: cmp.Or(run.TimeSource, project.WallClock), Threads: run.Threads,
		Applied: append([]string{}, run.Applied...), Failed: run.Failed, TimedOut: run.TimedOut, Label: run.Label,
	}
	if described.TimeSource != project.WallClock {
		described.WallClock = &run.WallClockTime
	}
	if run.Repetitions > 1 {
		described.Repetitions = run.Repetitions
	}
	if withOutput {
		described.RunOutput = &answer.RunOutput{}
		described.Stdout, described.StdoutLength = endOf(run.Stdout)
		described.Stderr, described.StderrLength = endOf(run.Stderr)
	}
	return described
}

// endOf returns the end of a script's output, and its full length if that is more.
func endOf(output string) (end string, length int) {
	const shown = 2000
	if len(output) > shown {
		length = len(output)
	}
	return project.Tail(output, shown), length
}
