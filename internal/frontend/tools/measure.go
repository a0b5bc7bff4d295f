package tools

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
)

type measureArguments struct {
	Config      string   `json:"config_name"`
	Threads     int      `json:"threads"`
	Counts      []string `json:"thread_counts"`
	Repetitions int      `json:"repetitions"`
	Rebuild     bool     `json:"rebuild"`
	Against     string   `json:"against"`
	Timeout     int      `json:"timeout_seconds"`
}

func measureTool() Tool {
	return define("run_configuration",
		"Build the project as it is, with OpenMP, in a scratch copy, and time it. With against, race it with an earlier version "+
			"and compare their outputs: the way to check any optimization.",
		Annotations{}, []parameter{
			configName,
			{name: "against", kind: text, about: "A git revision such as HEAD, or analysis for the sources as last analysed."},
			{name: "threads", kind: integer, about: "Default: one for each CPU."},
			{name: "thread_counts", kind: list, about: "Several counts, in place of threads."},
			{name: "repetitions", kind: integer, fallback: 1, about: "The least number of runs."},
			{name: "rebuild", kind: boolean, fallback: true, about: "false runs the program that the project's folder holds."},
			{name: "timeout_seconds", kind: integer, fallback: defaultTimeoutSeconds, about: "The limit for the whole call."},
		}, measure)
}

func (args measureArguments) threadCounts() (counts []int, _ error) {
	if args.Threads != 0 && len(args.Counts) > 0 {
		return nil, remedy.Error("give only one of ", remedy.Argument("threads"), " and ", remedy.Argument("thread_counts"))
	} else if args.Threads != 0 {
		return []int{args.Threads}, nil
	}
	for _, text := range args.Counts {
		count, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return nil, remedy.Error(remedy.Argument("thread_counts"), fmt.Sprintf(" cannot hold %.60q: give whole numbers", text))
		}
		counts = append(counts, count)
	}
	return counts, nil
}

func measure(ctx context.Context, r request, args measureArguments) (*answer.Measurement, error) {
	const shownWarnings = 5
	counts, err := args.threadCounts()
	if err != nil {
		return nil, err
	}
	found, err := tune.Measure(ctx, r.project, tune.MeasureOptions{
		Config: args.Config, Threads: counts, Repetitions: args.Repetitions, KeepBuild: !args.Rebuild, Against: args.Against,
		Timeout: time.Duration(args.Timeout) * time.Second, Progress: r.Progress,
	})
	if err != nil {
		return nil, err
	}
	m := &answer.Measurement{
		Config: args.Config, Against: args.Against, Conclusive: found.Doubt == "",
		BuildWarnings: answer.First(found.BuildWarnings.Entries, shownWarnings), NumBuildWarnings: found.BuildWarnings.Total,
		Stdout: lastLines(found.Output.Stdout), Stderr: lastLines(found.Output.Stderr),
	}
	var faults []string
	for _, timing := range found.Timings {
		m.Timing = describeTiming(timing)
		if len(found.Timings) > 1 {
			m.ByThreads = append(m.ByThreads, m.Timing)
		}
		if fault := faultOf(m.Timing); fault != "" {
			faults = append(faults, fault)
		}
	}
	m.Warnings, m.Message = remedy.Plain(found.Warnings...), say(summarize(m))
	if len(faults) > 0 {
		m.Status, m.Message = answer.Failed, say(faults[0])
	}
	return m, nil
}

func describeTiming(t tune.Timing) answer.Timing {
	rounded := func(span [2]float64) [2]float64 { return [2]float64{round(span[0]), round(span[1])} }
	described := answer.Timing{Threads: t.Threads, Repetitions: len(t.Times), Runtime: round(t.Times.Median()), RuntimeRange: rounded(t.Times.Range())}
	if t.Validation != nil {
		if described.Valid = new(t.Validation.Fault == nil); t.Validation.Fault != nil {
			described.ValidationError = t.Validation.Fault.Error()
		}
	}
	if t.Comparison != nil {
		speedup, spread := t.Speedup()
		described.Race = &answer.Race{
			Baseline: round(t.Reference.Median()), BaselineRange: rounded(t.Reference.Range()), Speedup: round(speedup), SpeedupRange: rounded(spread),
			Change: t.Change, Difference: t.Difference, OnlyRounding: t.OnlyRounding,
		}
		if t.Verified || t.Difference != "" {
			described.SameOutput = new(t.Difference == "")
		}
	}
	return described
}

// faultOf says why a result is wrong, or is "". As in tuning, a validate.sh decides if there is one.
func faultOf(t answer.Timing) string {
	switch {
	case t.ValidationError != "":
		return fmt.Sprintf("On %d threads %s.", t.Threads, t.ValidationError)
	case t.Valid == nil && t.Race != nil && t.Difference != "" && !t.OnlyRounding:
		return fmt.Sprintf("On %d threads the output differs: %s.", t.Threads, t.Difference)
	default:
		return ""
	}
}

func summarize(m *answer.Measurement) string {
	text := fmt.Sprintf("The program takes %.3f s on %d threads.", m.Runtime, m.Threads)
	switch {
	case m.Race == nil || m.Change == "":
		return text
	case m.Change == tune.Unchanged:
		return fmt.Sprintf("%s That is not measurably different from %s.", text, m.Against)
	default:
		return fmt.Sprintf("%s That is %s than %s, at %.2fx its speed.", text, m.Change, m.Against, m.Speedup)
	}
}

func lastLines(output string) string {
	const lines, bytes = 15, 2000
	all := slices.Collect(strings.Lines(project.Tail(output, bytes)))
	return strings.Join(all[max(0, len(all)-lines):], "")
}
