package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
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
		"List the suggested OpenMP patches, each with its diff, its rewrites and its evidence. Filters intersect.",
		reads, []parameter{
			{name: "pattern_id", kind: text, about: "Only this suggestion."},
			{name: "pattern_ids", kind: list, about: "Only these suggestions."},
			onlyFile,
			{name: "detail", kind: text, fallback: "full", choices: []string{"full", "summary"}, about: "full gives diffs; summary gives only the pragmas, by file."},
			{name: "limit", kind: integer, fallback: 50, about: "The most suggestions to show. The hottest are kept."},
		}, listPatches)
}

func listPatches(ctx context.Context, r request, args patchesArguments) (*answer.Patches, error) {
	a, head, err := r.openAnalysis(ctx)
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
	result := &answer.Patches{Head: head, Total: len(shown), RankedBy: rankedBy(a), Truncated: len(shown) > args.Limit}
	if result.NextStep = afterListing(a, head, len(shown), args.Limit); result.Truncated {
		shown = hottestFirst(a, shown)[:args.Limit]
		slices.SortFunc(shown, func(x, y pipeline.Suggestion) int { return x.ID - y.ID })
	}

	tree, err := patch.OpenTree(r.project)
	if err != nil {
		return nil, err
	}
	entries := describeSuggestions(a, tree, shown)
	if args.Detail == "summary" {
		result.Files = r.groupByFile(shown, entries)
		return result, nil
	}
	for i, s := range shown {
		entries[i].File = r.project.Path(s.File)
		if entries[i].Diff, err = r.diffOf(tree, s.Patch); err != nil {
			return nil, err
		}
	}
	result.Patches = entries
	return result, nil
}

// diffOf has the tree read a file once for all its patches, unless one reaches into further files.
func (r request) diffOf(tree *patch.Tree, p patch.Patch) (string, error) {
	base, err := tree.Base(p)
	if err != nil {
		return "", err
	} else if len(p.Bases()) > 1 {
		return patch.Diff(r.project.Store().Snapshot, p)
	}
	return base.Diff(p)
}

func hottestFirst(a *pipeline.Analysis, suggestions []pipeline.Suggestion) []pipeline.Suggestion {
	weights := make(map[int]float64, len(suggestions))
	for _, s := range suggestions {
		weights[s.ID] = a.Weight(a.Loops[s.Loop])
	}
	return slices.SortedStableFunc(slices.Values(suggestions), func(x, y pipeline.Suggestion) int { return cmp.Compare(weights[y.ID], weights[x.ID]) })
}

// afterListing names the next step after a list of the suggestions that pass some filters.
func afterListing(a *pipeline.Analysis, head answer.Head, passing, limit int) remedy.Text {
	next := tuneNext
	if head.Stale {
		next = gatherAgain
	}
	switch {
	case len(a.Suggestions) == 0:
		return noSuggestions
	case passing == 0:
		return say("None of the ", len(a.Suggestions), " suggestions passes these filters.")
	case passing > limit:
		return say(coldestLeftOut(passing-limit), " ", next)
	}
	return next
}

// describeSuggestions returns the fields that both levels of detail have.
func describeSuggestions(a *pipeline.Analysis, tree *patch.Tree, shown []pipeline.Suggestion) []answer.Suggestion {
	byLoop := a.SuggestionsByLoop()
	entries := make([]answer.Suggestion, len(shown))
	for i, s := range shown {
		loop, offer := a.Loops[s.Loop], answer.OfferOf(a, s)
		var around, alongside []int
		for _, index := range loop.Inside {
			if outer, suggested := byLoop[index]; suggested && index != s.Loop {
				around = append(around, outer.ID)
			}
		}
		for _, other := range a.Suggestions {
			if other.ID != s.ID && other.Line == s.Line && other.EndLine == s.EndLine && other.File == s.File {
				alongside = append(alongside, other.ID)
			}
		}
		slices.Sort(around)
		entries[i] = answer.Suggestion{
			ID: offer.ID, Type: offer.Type, Line: s.Line, EndLine: s.EndLine,
			Function: loop.Function, Evidence: offer.Evidence, Rewriting: offer.Rewriting,
			NestedIn: pipeline.IDStrings(around), SameRegion: pipeline.IDStrings(alongside), Applied: tree.Has(s.ID),
		}
		if region := a.Hotspots.Of(loop); region != nil && a.Hotspots.Timed() {
			entries[i].Hotness = string(region.Hotness)
		} else if a.Hotspots.Timed() {
			entries[i].Hotness = "unclassified"
		}
	}
	return entries
}

func (r request) groupByFile(shown []pipeline.Suggestion, entries []answer.Suggestion) []answer.File {
	var order []string
	byFile := map[string][]answer.Suggestion{}
	for i, s := range shown {
		if byFile[s.File] == nil {
			order = append(order, s.File)
		}
		entries[i].Pragma = s.Directive
		byFile[s.File] = append(byFile[s.File], entries[i])
	}
	files := []answer.File{}
	for _, file := range order {
		files = append(files, answer.File{File: r.project.Path(file), Suggestions: byFile[file]})
	}
	return files
}

func coldestLeftOut(count int) remedy.Text {
	return say("The ", count, " coldest are left out: filter, or raise ", remedy.Argument("limit"), ".")
}
