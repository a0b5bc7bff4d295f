package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"lathe/internal/engine/verdict"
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

func explain(ctx context.Context, r request, args explainArguments) (object, error) {
	args.End = cmp.Or(args.End, args.Start)
	if err := checkLines(args.Start, args.End); err != nil {
		return nil, err
	}
	a, fields, err := r.openAnalysis(ctx)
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
	regions, byLoop := []object{}, a.SuggestionsByLoop()
	for _, i := range overlapping[:min(len(overlapping), maxRegions)] {
		regions = append(regions, r.describeRegion(a, a.Loops[i], byLoop[i]))
	}
	fields["file_path"], fields["start_line"], fields["end_line"] = r.project.Path(file), args.Start, args.End
	fields["num_regions"], fields["regions"] = len(overlapping), regions
	switch {
	case len(overlapping) > maxRegions:
		fields["truncated"], fields["next_step"] = true, "Only the shortest loops are shown: ask for fewer lines."
	case len(overlapping) == 0 && len(elsewhere) == 0:
		fields["next_step"] = "The analysed program has no loop in this file."
	case len(overlapping) == 0:
		fields["next_step"] = "No loop overlaps these lines. This file's loops start on lines " + excerpt(elsewhere) + "."
	}
	return fields, nil
}

func (r request) describeRegion(a *pipeline.Analysis, loop verdict.Loop, s pipeline.Suggestion) object {
	region := object{
		"file": r.project.Path(loop.File), "start_line": loop.Line, "end_line": loop.EndLine, "function": loop.Function,
		"kind": "loop", "considered_for": []string{"doall", "reduction"}, "evidence": describeEvidence(a, loop),
	}
	if loop.Pragma != nil {
		region["outcome"] = "accepted"
		region["suggestions"] = []object{{"type": suggestionType(loop.Pragma), "pattern_id": strconv.Itoa(s.ID), "pragma": s.Directive}}
		return region
	}
	reasons := []object{}
	for _, reason := range loop.Reasons[:min(len(loop.Reasons), maxReasons)] {
		fields := object{"kind": reason.Kind, "message": reason.Message}
		fields.setText("hint", reason.Hint)
		if d := reason.Dependency; d != nil {
			dependency := object{"type": d.Type, "variable": d.Variable, "source": r.describePlace(d.Source), "sink": r.describePlace(d.Sink), "origin": "static"}
			dependency.setIf(d.Observed, "origin", "dynamic")
			dependency.setIf(d.Element, "element_access", true)
			fields["dependency"] = dependency
		}
		reasons = append(reasons, fields)
	}
	region["outcome"], region["reasons"] = "rejected", reasons
	region.setIf(len(loop.Reasons) > maxReasons, "num_reasons", len(loop.Reasons))
	return region
}

// describePlace returns nil, which is JSON's null, for an unknown place.
func (r request) describePlace(place verdict.Place) object {
	if place.File == "" {
		return nil
	}
	return object{"file": project.Absolute(nil, r.project.Root, place.File), "line": place.Line}
}
