package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
)

type patchesArguments struct {
	ID     string   `json:"pattern_id"`
	IDs    []string `json:"pattern_ids"`
	File   string   `json:"file_path"`
	Detail string   `json:"detail"`
	Limit  int      `json:"limit"`
}

func patchesTool() Tool {
	return define("get_parallelization_patches",
		"List the suggested OpenMP patches, each with its evidence and its share of the profiled work. Filters intersect.",
		reads, []parameter{
			{name: "pattern_id", kind: text, about: "Only this suggestion."},
			{name: "pattern_ids", kind: list, about: "Only these suggestions."},
			{name: "file_path", kind: text, about: "Only this source, absolute or relative to the project."},
			{name: "detail", kind: text, fallback: "full", choices: []string{"full", "summary"}, about: "full gives diffs; summary gives only the pragmas, by file."},
			{name: "limit", kind: integer, fallback: 50, about: "The most suggestions to show. The hottest are kept."},
		}, listPatches)
}

func listPatches(ctx context.Context, r request, args patchesArguments) (object, error) {
	a, fields, err := r.openAnalysis(ctx)
	if err != nil {
		return nil, err
	}
	if args.File != "" {
		if args.File, err = r.resolveFile(a, args.File); err != nil {
			return nil, err
		}
	}
	shown := slices.DeleteFunc(slices.Clone(a.Suggestions), func(s pipeline.Suggestion) bool {
		id := strconv.Itoa(s.ID)
		return args.ID != "" && args.ID != id || len(args.IDs) > 0 && !slices.Contains(args.IDs, id) || args.File != "" && args.File != s.File
	})
	next := tuneNext
	if fields["stale"] != nil {
		next = gatherAgain
	}
	fields["num_suggestions"], fields["ranked_by"], fields["next_step"] = len(shown), rankedBy(a), next
	switch {
	case len(a.Suggestions) == 0:
		fields["next_step"] = noSuggestions
	case len(shown) == 0:
		fields["next_step"] = fmt.Sprintf("None of the %d suggestions passes these filters.", len(a.Suggestions))
	case len(shown) > args.Limit:
		fields["truncated"] = true
		fields["next_step"] = fmt.Sprintf("The %d coldest are left out: filter, or raise limit. %s", len(shown)-args.Limit, next)
		slices.SortStableFunc(shown, func(x, y pipeline.Suggestion) int {
			return cmp.Compare(a.Weight(a.Loops[y.Loop]), a.Weight(a.Loops[x.Loop]))
		})
		shown = shown[:args.Limit]
		slices.SortFunc(shown, func(x, y pipeline.Suggestion) int { return x.ID - y.ID })
	}

	tree, err := patch.OpenTree(r.project)
	if err != nil {
		return nil, err
	}
	entries := describeSuggestions(a, tree, shown)
	if args.Detail == "summary" {
		fields["files"] = r.groupByFile(shown, entries)
		return fields, nil
	}
	for i, s := range shown {
		base, err := tree.Base(s.Patch)
		if err != nil {
			return nil, err
		}
		entries[i]["source_file"] = r.project.Path(s.File)
		if entries[i]["patch_content"], err = base.Diff(s.Patch); err != nil {
			return nil, err
		}
	}
	fields["patches"] = entries
	return fields, nil
}

// describeSuggestions returns the fields that both levels of detail have.
func describeSuggestions(a *pipeline.Analysis, tree *patch.Tree, shown []pipeline.Suggestion) []object {
	byLoop := a.SuggestionsByLoop()
	entries := make([]object, len(shown))
	for i, s := range shown {
		loop := a.Loops[s.Loop]
		var around, alongside []int
		for _, index := range loop.Inside {
			if outer, suggested := byLoop[index]; suggested && outer.ID != s.ID {
				around = append(around, outer.ID)
			}
		}
		for _, other := range a.Suggestions {
			if other.ID != s.ID && other.Line == s.Line && other.EndLine == s.EndLine && other.File == s.File {
				alongside = append(alongside, other.ID)
			}
		}
		slices.Sort(around)
		entries[i] = object{
			"pattern_id": strconv.Itoa(s.ID), "type": suggestionType(loop.Pragma), "line": s.Line, "end_line": s.EndLine,
			"function": loop.Function, "evidence": describeEvidence(a, loop),
		}
		entries[i].setIf(a.Hotspots.Timed(), "hotness", "unclassified")
		if region := a.Hotspots.Of(loop); region != nil && a.Hotspots.Timed() {
			entries[i]["hotness"] = region.Hotness
		}
		entries[i].setIf(len(around) > 0, "nested_in", pipeline.IDStrings(around))
		entries[i].setIf(len(alongside) > 0, "same_region", pipeline.IDStrings(alongside))
		entries[i].setIf(tree.Has(s.ID), "applied", true)
	}
	return entries
}

func (r request) groupByFile(shown []pipeline.Suggestion, entries []object) []object {
	var order []string
	byFile := map[string][]object{}
	for i, s := range shown {
		if byFile[s.File] == nil {
			order = append(order, s.File)
		}
		entries[i]["pragma"] = s.Directive
		byFile[s.File] = append(byFile[s.File], entries[i])
	}
	files := []object{}
	for _, file := range order {
		files = append(files, object{"file": r.project.Path(file), "suggestions": byFile[file]})
	}
	return files
}
