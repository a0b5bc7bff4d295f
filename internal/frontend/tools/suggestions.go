package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
)

type suggestionsArguments struct {
	File  string `json:"file_path"`
	Limit int    `json:"limit"`
}

func suggestionsTool() Tool {
	return define("get_parallelization_suggestions",
		"List the suggestions as text, a line each and hottest first, after the estimated speed-up.",
		reads, []parameter{
			onlyFile,
			{name: "limit", kind: integer, fallback: 10, about: "The most to show."},
		}, listSuggestions)
}

func listSuggestions(ctx context.Context, r request, args suggestionsArguments) (*answer.Listing, error) {
	a, head, err := r.openAnalysis(ctx)
	if err == nil && args.File != "" {
		args.File, err = r.resolveFile(a, args.File)
	}
	if err != nil {
		return nil, err
	}
	tree, err := patch.OpenTree(r.project)
	if err != nil {
		return nil, err
	}
	passing := slices.DeleteFunc(hottestFirst(a, a.Suggestions), func(s pipeline.Suggestion) bool { return args.File != "" && args.File != s.File })
	shown := answer.First(passing, args.Limit)
	result := &answer.Listing{Head: head, Lines: []string{answer.Forecast(answer.EstimateOf(a))}}
	for i, entry := range describeSuggestions(a, tree, shown) {
		result.Lines = append(result.Lines, suggestionLine(entry, shown[i], a.Weight(a.Loops[shown[i].Loop])))
	}
	if result.NextStep = afterListing(a, head, len(passing), args.Limit); len(shown) > 0 {
		result.Note = say(remedy.ListPatches.Name(), " has the diffs.")
	}
	return result, nil
}

func suggestionLine(entry answer.Suggestion, s pipeline.Suggestion, share float64) string {
	parts := []string{fmt.Sprintf("%s %s:%d in %s, %.1f%%: %s", entry.ID, s.File, s.Line, entry.Function, 100*share, s.Directive)}
	add := func(label string, items []string, separator string) {
		if len(items) > 0 {
			parts = append(parts, label+" "+strings.Join(items, separator))
		}
	}
	note := func(condition bool, words string) {
		if condition {
			parts = append(parts, words)
		}
	}
	add("rewrites", entry.Rewrites, ", ")
	note(entry.Evidence.Basis != "", string(entry.Evidence.Basis))
	add("assumes", entry.Evidence.Assumes, "; ")
	note(entry.Evidence.Rounds, "may change rounding")
	note(entry.ChangesOutput, "changes the output")
	add("inside", entry.NestedIn, ", ")
	add("excludes", entry.Excludes, ", ")
	note(entry.Applied, "applied")
	return oneLine.Replace(strings.Join(parts, " | "))
}

// oneLine keeps a file's name from starting a line of its own.
var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`)
