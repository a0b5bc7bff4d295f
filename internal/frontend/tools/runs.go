package tools

import (
	"cmp"
	"context"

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

func executionResults(_ context.Context, r request, args runsArguments) (object, error) {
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
	shown := project.RunTable[object]{}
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
	fields := object{"num_runs": total, "num_failed": failed, "execution_results": shown}
	fields.setIf(total == 0, "next_step", "No recorded run matches. gather_data and run_auto_tuning record theirs.")
	fields.setIf(failed > 0 && !args.Output, "next_step", "Set failed_only and include_output to see why runs failed.")
	return fields, nil
}

func describeRun(run project.Run, withOutput bool) object {
	source := cmp.Or(run.TimeSource, project.WallClock)
	fields := object{
		"code": run.Code, "time": run.Time, "time_source": source, "thread_count": run.Threads,
		"applied_suggestions": append([]string{}, run.Applied...),
	}
	fields.setIf(source != project.WallClock, "wall_clock_time", run.WallClockTime)
	fields.setIf(len(run.Failed) > 0, "failed_suggestions", run.Failed)
	fields.setIf(run.TimedOut, "timeout_expired", true)
	fields.setIf(run.Repetitions > 1, "repetitions", run.Repetitions)
	fields.setText("label", run.Label)
	if withOutput {
		fields.setOutput("stdout", run.Stdout)
		fields.setOutput("stderr", run.Stderr)
	}
	return fields
}
