package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"lathe/internal/base/remedy"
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
		"Say for each loop or hot recursive function that overlaps some lines, innermost first, whether it can run in parallel. A refusal names the "+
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
	result := &answer.Explanation{Head: head, Lines: lines, Total: len(overlapping), Regions: []answer.Region{}}
	for _, i := range answer.First(overlapping, maxRegions) {
		result.Regions = append(result.Regions, r.describeRegion(a, i))
		if result.NextStep == nil {
			result.NextStep = offerToRewrite(a, i)
		}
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

func (r request) describeRegion(a *pipeline.Analysis, index int) answer.Region {
	loop, suggestions := a.Loops[index], answer.SuggestionsFor(a, index)
	region := answer.Region{
		File: r.project.Path(loop.File), First: loop.Line, Last: loop.EndLine, Function: loop.Function,
		Kind: cmp.Or(string(loop.Construct), "loop"), ConsideredFor: []string{"doall", "reduction"}, Evidence: answer.EvidenceOf(a, loop),
	}
	if loop.Construct == verdict.Recursion || loop.Construct == verdict.Calls {
		region.ConsideredFor = []string{"tasks"}
	}
	for _, s := range suggestions {
		region.Suggestions = append(region.Suggestions, answer.OfferOf(a, s))
	}
	if loop.HasDirective() {
		region.Outcome, region.Check = "parallel", answer.CheckOf(r.project, a, loop)
		return region
	}
	reasons := []answer.Reason{}
	for _, reason := range answer.First(loop.Reasons, maxReasons) {
		reasons = append(reasons, answer.Reason{Kind: reason.Kind, Message: reason.Message, Hint: reason.Hint, Dependency: r.describeConflict(reason.Dependency)})
	}
	if len(suggestions) == 0 {
		region.Outcome, region.Reasons, region.NumReasons = "rejected", reasons, answer.CountBeyond(loop.Reasons, maxReasons)
		region.Allow = answer.ConsentFor(a, index)
		return region
	}
	for i := range reasons {
		reasons[i].Hint = "" // The rewrite has done that.
	}
	region.Outcome, region.Overcome, region.Evidence = "accepted", reasons, region.Suggestions[0].Evidence
	return region
}

// offerToRewrite says how to have a refused loop rewritten, if consent is missing or nobody has asked for it.
func offerToRewrite(a *pipeline.Analysis, index int) remedy.Text {
	loop := a.Loops[index]
	if len(answer.SuggestionsFor(a, index)) > 0 {
		return nil
	} else if allow := answer.ConsentFor(a, index); allow != "" {
		return consentNext(allow, a.Weight(loop), remedy.Allow.Of(allow))
	}
	if max(a.Weight(loop), a.Share(loop)) >= hotShare || loop.Evidence.Iterations < 2 || slices.Contains(a.Requested, loop.Place) {
		return nil
	}
	return say("The loop on line ", loop.Line, " holds too little of the run to be rewritten unasked. To try that, ",
		remedy.Rewrite.Of(loop.File+":"+strconv.Itoa(loop.Line)), ".")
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
