package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/remedy"
	"lathe/internal/engine/verdict"
	"lathe/internal/frontend/answer"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/setup"
	"lathe/internal/workflow/tune"
)

// The answer stays under maxParallelizedBytes: its lists and sentences are cut first, and its diff gets the rest.
const (
	maxParallelizedBytes = 5900
	shownSentences       = 4
	sentenceBytes        = 220
)

type parallelizeArguments struct {
	Path     string   `json:"path"`
	Build    string   `json:"build"`
	Run      string   `json:"run"`
	Args     string   `json:"args"`
	TuneArgs string   `json:"tune_args"`
	Statuses []string `json:"exit_status"`
	Allow    []string `json:"allow"`
	Apply    bool     `json:"apply"`
	Timeout  int      `json:"timeout_seconds"`
}

func parallelizeTool() Tool {
	params := parameters{
		{name: "path", kind: text, required: true, about: "A source file, or the project's folder."},
		{name: "build", kind: text, about: "The build command. Default: worked out."},
		{name: "run", kind: text, about: "The command that runs the program, unless lathe compiles the sources."},
		{name: "args", kind: text, about: "Its arguments: the input that matters, or a small one."},
		{name: "tune_args", kind: text, about: "Arguments for measuring, if args is a small input."},
		{name: "exit_status", kind: list, about: "The statuses with which it ends normally. Default: 0."},
		allowParameter,
		{name: "apply", kind: boolean, fallback: false, about: "Write the patch into the sources."},
		{name: "timeout_seconds", kind: integer, fallback: defaultTimeoutSeconds, about: "The limit for each step."},
		backgroundParameter,
	}
	return newTool("parallelize",
		"Make a C or C++ program faster in one call: profile it, write OpenMP patches, and measure them.",
		Annotations{}, params, func(ctx context.Context, call Call, raw json.RawMessage) (answer.Any, error) {
			var args parallelizeArguments
			var given object
			if err := params.decode(raw, &args, &given); err != nil {
				return nil, fmt.Errorf("parallelize: %w", err)
			}
			if err := checkChoices("allow", args.Allow, pipeline.Allowable...); err != nil {
				return nil, err
			}
			job := setup.Job{Allow: args.Allow, Apply: args.Apply, Timeout: time.Duration(args.Timeout) * time.Second, Request: setup.Request{
				Env: call.Env, Dir: call.Dir, Target: args.Path, Build: args.Build, Run: args.Run, Args: args.Args, TuneArgs: args.TuneArgs, Statuses: args.Statuses,
			}}
			p, err := setup.Setup(ctx, job.Request)
			if err != nil {
				return nil, err
			}
			var result answer.Any
			if r := call.about(p, "parallelize"); given["background"] == true {
				result, err = startJob(r, parallelizeTool(), given)
			} else {
				result, err = parallelize(ctx, r, job)
			}
			if err != nil {
				return nil, err
			}
			result.Common().ProjectPath = p.Root
			return result, nil
		})
}

func parallelize(ctx context.Context, r request, job setup.Job) (*answer.Parallelized, error) {
	gathered, err := job.Analyze(ctx, r.project, r.Progress)
	if err != nil {
		return nil, err
	}
	a, warnings := gathered.Analysis, gathered.Warnings()
	result := &answer.Parallelized{Speedup: 1, Conclusive: true, Estimate: answer.EstimateOf(a), IDs: []string{}, Assumes: []string{}}
	result.ProjectPath, result.Message, result.NextStep = r.project.Root, say("Nothing can run in parallel."), noSuggestions
	if len(a.Suggestions) > 0 {
		tuned, err := job.Tune(ctx, r.project, r.Progress)
		if err != nil {
			return nil, err
		}
		if warnings, err = r.addTuning(result, tuned, warnings); err != nil {
			return nil, err
		}
	}
	_, blocked := r.describeHotLoops(a)
	for _, loop := range answer.First(blocked, shownSentences-1) {
		loop.File, _ = r.project.Relative(loop.File)
		loop.Refused, loop.Function, loop.Hints = shorten(loop.Refused), shorten(loop.Function), answer.First(loop.Hints, 1)
		result.Blocked = append(result.Blocked, loop)
	}
	result.Blocked, result.NumBlocked = answer.First(result.Blocked, shownSentences), answer.CountBeyond(blocked, shownSentences-1)
	if withheld := r.describeWithheld(a); len(withheld) > 0 {
		result.Note = consentNext(withheld[0].Allow, withheld[0].Share, say("call again with ", remedy.Argument("allow"), " ", withheld[0].Allow))
	}
	for _, warning := range answer.First(warnings, 2) {
		result.Warn(say(shorten(warning.In(Wording))))
	}
	result.NumWarnings = answer.CountBeyond(warnings, 2)
	cutDiff(result)
	return result, nil
}

func (r request) addTuning(result *answer.Parallelized, tuned *tune.Result, warnings []remedy.Text) (_ []remedy.Text, err error) {
	t := r.describeTuning(tuned)
	result.Status, result.Message, result.NextStep = t.Status, t.Message, t.NextStep
	result.Conclusive, result.Estimate, result.IDs, result.Applied = t.Conclusive, t.Estimate, t.IDs, t.Applied
	result.Baseline, result.Threads, result.Difference, result.Diagnosis = t.Baseline, t.Threads, shorten(t.Difference), shorten(t.Diagnosis)
	if len(t.IDs) > 0 && t.Speedup != nil {
		result.Speedup, result.Runtime = *t.Speedup, *t.Runtime
	}
	bases := []verdict.Basis{"", verdict.Proved, verdict.Guarded, verdict.Observed}
	var assumes, steps []string
	for _, s := range t.Suggestions {
		file, _ := r.project.Relative(s.File)
		for _, sentence := range s.Evidence.Assumes {
			assumes = append(assumes, shorten(fmt.Sprintf("%s:%d: %s", file, s.Line, sentence)))
		}
		for _, step := range s.Steps {
			steps = append(steps, shorten(fmt.Sprintf("%s:%d: %s: %s", file, s.Line, step.Name, step.Says)))
		}
		result.Basis = string(bases[max(slices.Index(bases, verdict.Basis(result.Basis)), slices.Index(bases, s.Evidence.Basis))])
		result.Rounds = result.Rounds || s.Evidence.Rounds
	}
	result.Assumes, result.NumAssumes = answer.First(assumes, shownSentences), answer.CountBeyond(assumes, shownSentences)
	result.Rewrites, result.NumRewrites = answer.First(steps, shownSentences-1), answer.CountBeyond(steps, shownSentences-1)
	result.Diff, err = patch.Diff(r.project.Store().Snapshot, tuned.Patches...)
	return append(warnings, t.Warnings...), err
}

func shorten(sentence string) string {
	return buildlog.Clip(sentence, sentenceBytes)
}

// cutDiff keeps as many of the diff's first lines as fit.
func cutDiff(result *answer.Parallelized) {
	excess := func() int {
		worded := *result
		worded.Remarks = result.In(Wording)
		return len(encode(worded)) + len(answer.Success) - maxParallelizedBytes
	}
	if excess() > 0 {
		result.DiffTruncated, result.Note = true, remedy.Join(" ", result.Note, say(remedy.ListPatches.Name(), " has the whole diff."))
	}
	for over := excess(); over > 0 && result.Diff != ""; over = excess() {
		// An escape takes up to six bytes for one.
		kept := result.Diff[:max(len(result.Diff)-1-over/6, 0)]
		result.Diff = kept[:strings.LastIndexByte(kept, '\n')+1]
	}
}
