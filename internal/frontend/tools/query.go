package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/engine/verdict"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/pipeline"
)

// openAnalysis returns the stored analysis, and the head of an answer that warns if it is stale or saw only part of the run.
func (r request) openAnalysis(ctx context.Context) (*pipeline.Analysis, answer.Head, error) {
	a, err := pipeline.Load(r.project)
	if err != nil {
		return nil, answer.Head{}, err
	}
	freshness, err := a.Freshness(ctx, r.project)
	if err != nil {
		return nil, answer.Head{}, err
	}
	head := answer.Head{Stale: freshness.Stale(), Remarks: answer.Remarks{Warning: freshness.Warning()}}
	if a.HasGaps {
		head.Warn(say(verdict.GapsWarning))
	}
	return a, head, nil
}

func (r request) resolveFile(a *pipeline.Analysis, path string) (string, error) {
	return a.ResolveFile(r.project, r.Dir, path)
}

func rankedBy(a *pipeline.Analysis) string {
	if a.Hotspots.Timed() {
		return "measured_time"
	}
	return "profiled_work"
}

// openFacts is openAnalysis for the queries that need the large index.
func (r request) openFacts(ctx context.Context) (*pipeline.Analysis, *pipeline.Facts, answer.Head, error) {
	a, head, err := r.openAnalysis(ctx)
	if err != nil {
		return nil, nil, head, err
	}
	found, err := a.Facts(r.project)
	return a, found, head, err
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
			return remedy.Error(remedy.Argument(name), fmt.Sprintf(" cannot hold %.60q: use %s", item, strings.Join(choices, ", ")))
		}
		items[i] = choices[at]
	}
	return nil
}

// passes reports whether a value passes a filter, of which an empty one passes all.
func passes(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

var excerpt, round = pipeline.Excerpt, answer.Round

var onlyFile = parameter{name: "file_path", kind: text, about: "Only this source."}

// ifOther returns a file's path for an answer, or "" if it is the one that goes without saying.
func (r request) ifOther(file, understood string) string {
	if file == understood {
		return ""
	}
	return r.project.Path(file)
}
