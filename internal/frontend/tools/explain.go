package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"lathe/internal/engine/verdict"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

const (
	maxRegions = 20
	maxReasons = 10
)

type explainArguments struct {
	File  string `json:"file_path"`
	Start int    `json:"start_line"`
	End   int    `json:"end_line"`
}

func explainTool() Tool {
	return define("explain_parallelization",
		"Say for each loop that overlaps some lines, innermost first, whether it can run in parallel. A refusal names the "+
			"variable or call and the two lines, and where a small edit would free the loop, says which.",
		reads, []parameter{
			{name: "file_path", kind: text, required: true, about: "A source, absolute or relative to the project."},
			{name: "start_line", kind: integer, required: true, about: "The first line, counted in the source as analysed, without patches."},
			{name: "end_line", kind: integer, about: "The last line. Defaults to start_line."},
		}, explain)
}

func explain(ctx context.Context, r request, args explainArguments) (*answer.Explanation, error) {
	args.End = cmp.Or(args.End, args.Start)
	if err := checkLines(args.Start, args.End); err != nil {
		return nil, err
	}
	a, head, err := r.openAnalysis(ctx)
	if err != nil {
		return nil, err
	}
	file, err := r.resolveFile(a, args.File)
	if err != nil {
		return nil, err
	}
	var overlapping []int
	var elsewhere []string
	for i, loop := range a.Loops {
		if loop.File == file && loop.Line <= args.End && max(loop.EndLine, loop.Line) >= args.Start {
			overlapping = append(overlapping, i)
		} else if loop.File == file {
			elsewhere = append(elsewhere, strconv.Itoa(loop.Line))
		}
	}
	slices.SortStableFunc(overlapping, func(i, j int) int {
		x, y := a.Loops[i], a.Loops[j]
		return cmp.Or(cmp.Compare(x.EndLine-x.Line, y.EndLine-y.Line), cmp.Compare(y.Line, x.Line))
	})
	lines := answer.Lines{File: r.project.Path(file), First: args.Start, Last: args.End}
	result, byLoop := &answer.Explanation{Head: head, Lines: lines, Total: len(overlapping), Regions: []answer.Region{}}, a.SuggestionsByLoop()
	for _, i := range answer.First(overlapping, maxRegions) {
		result.Regions = append(result.Regions, r.describeRegion(a, a.Loops[i], byLoop[i]))
	}
	switch {
	case len(overlapping) > maxRegions:
		result.Truncated, result.NextStep = true, say("Only the shortest loops are shown: ask for fewer lines.")
	case len(overlapping) == 0 && len(elsewhere) == 0:
		result.NextStep = say("The analysed program has no loop in this file.")
	case len(overlapping) == 0:
		result.NextStep = say("No loop overlaps these lines. This file's loops start on lines ", excerpt(elsewhere), ".")
	}
	return result, nil
}

func (r request) describeRegion(a *pipeline.Analysis, loop verdict.Loop, s pipeline.Suggestion) answer.Region {
	region := answer.Region{
		File: r.project.Path(loop.File), First: loop.Line, Last: loop.EndLine, Function: loop.Function,
		Kind: "loop", ConsideredFor: []string{"doall", "reduction"}, Evidence: answer.EvidenceOf(a, loop),
	}
	if loop.Pragma != nil {
		region.Outcome = "accepted"
		region.Suggestions = []answer.Offer{{Type: suggestionType(loop.Pragma), ID: strconv.Itoa(s.ID), Pragma: s.Directive}}
		return region
	}
	region.Outcome, region.Reasons, region.NumReasons = "rejected", []answer.Reason{}, answer.CountBeyond(loop.Reasons, maxReasons)
	for _, reason := range answer.First(loop.Reasons, maxReasons) {
		region.Reasons = append(region.Reasons, answer.Reason{Kind: reason.Kind, Message: reason.Message, Hint: reason.Hint, Dependency: r.describeConflict(reason.Dependency)})
	}
	return region
}

func (r request) describeConflict(d *verdict.Dependency) *answer.Conflict {
	if d == nil {
		return nil
	}
	conflict := &answer.Conflict{Type: d.Type, Variable: d.Variable, Source: r.describePlace(d.Source), Sink: r.describePlace(d.Sink), Origin: "static", Element: d.Element}
	if d.Observed {
		conflict.Origin = "dynamic"
	}
	return conflict
}

func (r request) describePlace(place verdict.Place) answer.Place {
	if place.File == "" {
		return answer.Place{}
	}
	return answer.Place{File: project.Absolute(nil, r.project.Root, place.File), Line: place.Line}
}
