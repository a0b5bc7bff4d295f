package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
)

// openAnalysis returns the stored analysis, and an answer that warns if it is stale.
func (r request) openAnalysis(ctx context.Context) (*pipeline.Analysis, object, error) {
	a, err := pipeline.Load(r.project)
	if err != nil {
		return nil, nil, err
	}
	freshness, err := a.Freshness(ctx, r.project)
	if err != nil {
		return nil, nil, err
	}
	fields := object{}
	fields.setIf(freshness.Stale(), "stale", true)
	fields.setText("warning", freshness.Warning())
	return a, fields, nil
}

func (r request) resolveFile(a *pipeline.Analysis, path string) (string, error) {
	return a.ResolveFile(r.project, r.Dir, path)
}

// first returns at most limit items, and never nil, which JSON would spell as null.
func first[T any](items []T, limit int) []T {
	return append([]T{}, items[:min(len(items), limit)]...)
}

func rankedBy(a *pipeline.Analysis) string {
	if a.Hotspots.Timed() {
		return "measured_time"
	}
	return "profiled_work"
}

// openFacts is openAnalysis for the queries that need the large index.
func (r request) openFacts(ctx context.Context) (*pipeline.Analysis, *pipeline.Facts, object, error) {
	a, fields, err := r.openAnalysis(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	found, err := a.Facts(r.project)
	return a, found, fields, err
}

func checkLines(start, end int) error {
	if end < start {
		return fmt.Errorf("end_line %d is before start_line %d: swap them", end, start)
	}
	return nil
}

// checkChoices refuses an item of a list that is none of the choices, and corrects the case of the others.
func checkChoices(name string, items []string, choices ...string) error {
	for i, item := range items {
		at := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, item) })
		if at < 0 {
			return fmt.Errorf("%s cannot hold %.60q: use %s", name, item, strings.Join(choices, ", "))
		}
		items[i] = choices[at]
	}
	return nil
}

// passes reports whether a value passes a filter, of which an empty one passes all.
func passes(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

var excerpt = pipeline.Excerpt

func suggestionType(pragma *verdict.Pragma) string {
	if pragma.Reduces {
		return "reduction"
	}
	return "doall"
}

// describeEvidence says what a verdict rests on.
func describeEvidence(a *pipeline.Analysis, loop verdict.Loop) object {
	const shownLines = 20
	e := loop.Evidence
	fields := object{"entries": e.Entries, "iterations": e.Iterations, "work_share": round(a.Share(loop))}
	fields.setIf(a.Hotspots.Timed(), "time_share", round(a.Weight(loop)))
	fields.setIf(len(e.UnrunLines) > 0, "unrun_lines", first(e.UnrunLines, shownLines))
	fields.setIf(len(e.UnrunLines) > shownLines, "num_unrun_lines", len(e.UnrunLines))
	fields.setIf(len(e.DataDependent) > 0, "rests_on_input_data", e.DataDependent)
	fields.setIf(loop.Pragma != nil && loop.Pragma.Rounds, "may_change_rounding", true)
	return fields
}
