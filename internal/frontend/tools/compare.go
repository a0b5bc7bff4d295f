package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/engine/facts"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/pipeline"
)

const maxChanges = 30

type compareArguments struct {
	Function string `json:"function"`
}

func compareTool() Tool {
	return define("compare_side_effects",
		"Check that a refactoring kept the data flow: gather_data, edit, gather_data, then call this. Lists the writes, reads and I/O "+
			"that appeared or vanished since the previous analysis, and loops that stopped being parallel. Moved lines and renamed locals are no change.",
		reads, []parameter{{name: "function", kind: text, about: "Only this function. Default: all."}}, compareEffects)
}

func compareEffects(ctx context.Context, r request, args compareArguments) (*answer.Comparison, error) {
	a, after, head, err := r.openFacts(ctx)
	if err != nil {
		return nil, err
	}
	before, err := a.PreviousFacts(r.project)
	if err != nil {
		return nil, err
	}
	earlier, later := before.Footprints(), after.Footprints()
	wanted := map[string]bool{}
	for _, f := range slices.Concat(earlier, later) {
		if args.Function == "" || f.IsCalled(args.Function) {
			wanted[f.Name] = true
		}
	}
	if len(wanted) == 0 && args.Function != "" {
		return nil, noSuchFunction(args.Function, after.Functions)
	}
	changes := slices.DeleteFunc(facts.Compare(earlier, later), func(c facts.Change) bool {
		return args.Function != "" && !c.Current().IsCalled(args.Function)
	})
	result := &answer.Comparison{Head: head, Previous: r.timestamp(before.At), Current: r.timestamp(after.At), Notes: comparisonNotes(before, after)}
	for _, c := range changes {
		r.addChange(result, c)
	}
	for _, c := range pipeline.CompareLoops(before, after) {
		if wanted[c.Before.Function] {
			r.addLoopChange(result, c)
		}
	}
	result.Truncated = slices.Contains([]bool{
		cut(&result.Functions, &result.NumFunctions), cut(&result.Added, &result.NumAdded), cut(&result.Removed, &result.NumRemoved),
		cut(&result.RanInOne, &result.NumRanInOne), cut(&result.NoLongerParallel, &result.NumNoLongerParallel),
		cut(&result.NowParallel, &result.NumNowParallel), cut(&result.Gone, &result.NumGone),
	}, true)
	result.NextStep = say("No function's effects changed, and no loop stopped being parallel.")
	if result.Changed = len(result.Functions)+len(result.NoLongerParallel) > 0; result.Changed {
		result.NextStep = say(remedy.ListEffects.Name(), " shows the lines behind an effect, and ", remedy.Explain.Name(), " what blocks a loop.")
	}
	return result, nil
}

// cut shortens a list to maxChanges, and reports whether it had to.
func cut[T any](list *[]T, count *int) bool {
	*list, *count = answer.First(*list, maxChanges), answer.CountBeyond(*list, maxChanges)
	return *count > 0
}

func comparisonNotes(before, after *pipeline.Facts) []string {
	notes := []string{profileCaveat + " Equal effects do not mean equal values: run the tests too."}
	if !slices.Equal(before.Configs, after.Configs) {
		notes = append(notes, fmt.Sprintf("The analyses profiled different configurations (%s, then %s), which may explain a change.",
			strings.Join(before.Configs, ", "), strings.Join(after.Configs, ", ")))
	}
	if before.Build != after.Build {
		notes = append(notes, "Different versions of lathe made the analyses, which may explain a change.")
	}
	return notes
}

func (r request) addChange(result *answer.Comparison, c facts.Change) {
	switch f := c.Current(); {
	case c.Before == nil:
		result.Added = append(result.Added, f.Signatures[0])
	case c.After == nil:
		result.Removed = append(result.Removed, f.Signatures[0])
	case c.Before.Ran != c.After.Ran:
		result.RanInOne = append(result.RanInOne, f.Signatures[0])
	default:
		result.Functions = append(result.Functions, answer.FunctionChange{
			Function: f.Signatures[0], File: r.project.Path(f.File), Line: f.Line,
			Appeared: r.describeDifference(f.File, c.Appeared, c.NewCalls, c.After.IO && !c.Before.IO),
			Vanished: r.describeDifference(f.File, c.Vanished, c.GoneCalls, c.Before.IO && !c.After.IO),
		})
	}
}

func (r request) describeDifference(file string, touches []facts.Touch, calls []string, io bool) answer.Difference {
	byAccess := map[facts.Access][]answer.Touch{}
	for _, touch := range answer.First(touches, maxChanges) {
		entry := answer.Touch{Name: touch.Name, Kind: touch.Kind, File: r.ifOther(touch.At.File, file), Line: touch.At.Line}
		byAccess[touch.Access] = append(byAccess[touch.Access], entry)
	}
	d := answer.Difference{
		Writes: byAccess[facts.Write], Reads: byAccess[facts.Read], Unknown: byAccess[facts.Unknown],
		Total: answer.CountBeyond(touches, maxChanges), IO: io,
	}
	if len(calls) > 0 {
		d.Unprofiled = answer.First(calls, maxChanges)
	}
	return d
}

func (r request) addLoopChange(result *answer.Comparison, c pipeline.LoopChange) {
	if c.After == nil {
		result.Gone = append(result.Gone, answer.LoopChange{Function: c.Before.Function, File: r.project.Path(c.Before.File), PreviousLine: c.Before.Line})
		return
	}
	entry := answer.LoopChange{Function: c.After.Function, File: r.project.Path(c.After.File), Line: c.After.Line}
	if c.After.Reason == nil {
		result.NowParallel = append(result.NowParallel, entry)
		return
	}
	entry.Reason = c.After.Reason.Message
	result.NoLongerParallel = append(result.NoLongerParallel, entry)
}
