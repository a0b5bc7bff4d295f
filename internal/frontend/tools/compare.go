package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/facts"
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

func compareEffects(ctx context.Context, r request, args compareArguments) (object, error) {
	a, after, fields, err := r.openFacts(ctx)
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
	lists := map[string][]any{"changed_functions": {}, "loops_no_longer_parallel": {}}
	for _, c := range changes {
		key, entry := r.describeChange(c)
		lists[key] = append(lists[key], entry)
	}
	for _, c := range pipeline.CompareLoops(before, after) {
		if wanted[c.Before.Function] {
			key, entry := r.describeLoopChange(c)
			lists[key] = append(lists[key], entry)
		}
	}
	for key, list := range lists {
		fields[key] = first(list, maxChanges)
		fields.setIf(len(list) > maxChanges, "num_"+key, len(list))
		fields.setIf(len(list) > maxChanges, "truncated", true)
	}
	changed := len(lists["changed_functions"])+len(lists["loops_no_longer_parallel"]) > 0
	fields["changed"], fields["previous_analysis"], fields["current_analysis"] = changed, timestamp(before.At), timestamp(after.At)
	fields["notes"] = comparisonNotes(before, after)
	fields["next_step"] = "No function's effects changed, and no loop stopped being parallel."
	fields.setIf(changed, "next_step", "get_side_effects shows the lines behind an effect, and explain_parallelization what blocks a loop.")
	return fields, nil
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

// describeChange returns the list that a change belongs in, and its entry.
func (r request) describeChange(c facts.Change) (string, any) {
	f := c.Current()
	switch {
	case c.Before == nil:
		return "added_functions", f.Signatures[0]
	case c.After == nil:
		return "removed_functions", f.Signatures[0]
	case c.Before.Ran != c.After.Ran:
		return "ran_in_only_one_analysis", f.Signatures[0]
	}
	fields := object{"function": f.Signatures[0], "file": r.project.Path(f.File), "line": f.Line}
	for _, side := range []struct {
		verb    string
		touches []facts.Touch
		calls   []string
		io      bool
	}{{"appeared", c.Appeared, c.NewCalls, c.After.IO}, {"vanished", c.Vanished, c.GoneCalls, c.Before.IO}} {
		lists := map[string][]object{}
		for _, touch := range first(side.touches, maxChanges) {
			key := map[facts.Access]string{facts.Write: "writes", facts.Read: "reads", facts.Unknown: "unknown_access"}[touch.Access]
			entry := object{"name": touch.Name, "kind": touch.Kind, "line": touch.At.Line}
			entry.setIf(touch.At.File != f.File, "file", r.project.Path(touch.At.File))
			lists[key] = append(lists[key], entry)
		}
		part := object{}
		for key, list := range lists {
			part[key] = list
		}
		part.setIf(len(side.touches) > maxChanges, "num_effects", len(side.touches))
		part.setIf(len(side.calls) > 0, "unprofiled_calls", first(side.calls, maxChanges))
		part.setIf(side.io && c.Before.IO != c.After.IO, "io", true)
		fields.setIf(len(part) > 0, side.verb, part)
	}
	return "changed_functions", fields
}

func (r request) describeLoopChange(c pipeline.LoopChange) (string, any) {
	if c.After == nil {
		return "parallel_loops_gone", object{"function": c.Before.Function, "file": r.project.Path(c.Before.File), "previous_line": c.Before.Line}
	}
	fields := object{"function": c.After.Function, "file": r.project.Path(c.After.File), "line": c.After.Line}
	if c.After.Reason == nil {
		return "loops_now_parallel", fields
	}
	fields["reason"] = c.After.Reason.Message
	return "loops_no_longer_parallel", fields
}
