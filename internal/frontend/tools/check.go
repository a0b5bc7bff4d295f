package tools

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"lathe/internal/base/remedy"
	"lathe/internal/engine/team"
	"lathe/internal/frontend/answer"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/check"
	"lathe/internal/workflow/pipeline"
)

const maxConstructs = 100

type checkArguments struct {
	Config  string `json:"config_name"`
	File    string `json:"file_path"`
	Timeout int    `json:"timeout_seconds"`
}

func checkTool() Tool {
	return define("check_parallelization",
		"Check the OpenMP that the sources hold now, whoever wrote it: races under any schedule, wrong clauses, and hidden state such as rand. "+
			"A fault that other clauses mend has a pattern_id for manage_patches. Needs no gather_data. Use a small input.",
		Annotations{Idempotent: true}, []parameter{
			configName,
			{name: "file_path", kind: text, about: "Only the constructs that lie or run code in this source, absolute or relative to the project."},
			{name: "timeout_seconds", kind: integer, fallback: defaultTimeoutSeconds, about: "The limit for each build and each run."},
		}, checkParallelization)
}

func checkParallelization(ctx context.Context, r request, args checkArguments) (_ *answer.Check, err error) {
	if args.File != "" {
		if args.File, err = pipeline.ResolveSource(r.project, r.Dir, args.File); err != nil {
			return nil, err
		}
	}
	checked, err := pipeline.Check(ctx, r.project, check.Options{Config: args.Config, Timeout: time.Duration(args.Timeout) * time.Second, Progress: r.Progress})
	if err != nil {
		return nil, err
	}
	result := &answer.Check{Config: args.Config, Verdicts: map[team.Verdict]int{}, Constructs: []answer.Construct{}, Exit: checked.Run.Code}
	var repairs []string
	for _, c := range checked.Constructs {
		if args.File != "" && !concerns(c, args.File) {
			continue
		}
		if result.Verdicts[c.Verdict]++; len(result.Constructs) == maxConstructs {
			result.Truncated = true
			continue
		}
		described := answer.ConstructOf(r.project, c)
		if repair, ok := checked.Repairs[c.Place]; ok {
			described.ID = strconv.Itoa(repair.ID)
			described.Diff, err = patch.Diff(r.project.Store().Snapshot, repair)
			if repairs = append(repairs, described.ID); err != nil {
				return nil, fmt.Errorf("showing the repair of %s:%d: %w", c.File, c.Line, err)
			}
		}
		result.Constructs = append(result.Constructs, described)
	}
	if result.Warn(remedy.Plain(checked.Warnings...)...); checked.Run.Code != 0 {
		result.Status = answer.Partial
	}
	result.NextStep = afterCheck(result.Verdicts, repairs)
	return result, nil
}

func concerns(c team.Construct, file string) bool {
	return c.File == file || slices.ContainsFunc(c.Inner, func(at source.Place) bool { return at.File == file }) ||
		slices.ContainsFunc(c.Findings, func(f team.Finding) bool {
			return slices.ContainsFunc(f.Accesses, func(a team.Access) bool { return a.File == file })
		})
}

func afterCheck(verdicts map[team.Verdict]int, repairs []string) remedy.Text {
	switch faults := verdicts[team.Fault]; {
	case faults > 0 && len(repairs) == faults:
		return say(remedy.Apply.Of(repairs...), " to put the right clauses in.")
	case len(repairs) > 0:
		return say(remedy.Apply.Of(repairs...), " to put the right clauses in. Edit the code for the other faults, and ", remedy.Check, " again.")
	case faults > 0:
		return say("No other clauses mend this. Edit the code, and ", remedy.Check, " again.")
	case len(verdicts) == 0:
		return say("The build compiled no OpenMP there. To find loops that could have some, ", remedy.Analyze, ".")
	case verdicts[team.NotRun] > 0:
		return say("Nothing is known of what did not run: ", remedy.Check, " on an input that reaches it.")
	default:
		return nil
	}
}
