package html

import (
	"math"
	"slices"
	"strconv"

	"lathe/internal/frontend/terminal"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
)

// chart shows every timed run of a search. Positions are parts of the axis, which starts at 0 s.
type chart struct {
	*tune.Result
	// Stale is set for a search of an earlier analysis, whose ids may no longer fit.
	Stale bool
	Rows  []row
	Ticks []tick
	// Unpatched is the position of the unpatched program's median.
	Unpatched float64
	Diff      []span
	Set       []member
}

// member is a suggestion of the chosen set.
type member struct {
	Loop  *loop
	Offer *offer
}

type row struct {
	tune.Trial
	Label string
	// First holds the loops that no earlier row has.
	First           []*loop
	Chosen          bool
	Median, Speedup float64
	Runs            []float64
	Low, Mid, High  float64
}

type tick struct {
	Position float64
	Label    string
}

// newChart also marks the chosen loops, which it takes in the analysis's order.
func newChart(p *project.Project, a *pipeline.Analysis, search *tune.Result, loops []*loop) (*chart, error) {
	c := &chart{Result: search, Stale: !search.AnalysedAt.Equal(a.At)}
	longest := search.Baseline
	for _, trial := range search.Trials {
		longest = slices.Max(append([]float64{longest}, trial.Times...))
	}
	axis := c.setTicks(longest)
	seen, unpatched := map[int]bool{}, search.Baseline
	for _, trial := range search.Trials {
		r := row{Trial: trial, Label: terminal.Join(trial.IDs), Chosen: slices.Equal(trial.IDs, search.IDs) && trial.Variant == search.Variant}
		if len(trial.Times) > 0 {
			r.Median = slices.Sorted(slices.Values(trial.Times))[(len(trial.Times)-1)/2]
			r.Low, r.Mid, r.High = slices.Min(trial.Times)/axis, r.Median/axis, slices.Max(trial.Times)/axis
			if len(trial.IDs) == 0 {
				unpatched = r.Median
			}
			r.Speedup = unpatched / max(r.Median, 1e-9)
		}
		for _, seconds := range trial.Times {
			r.Runs = append(r.Runs, seconds/axis)
		}
		for _, id := range trial.IDs {
			if s, known := a.Suggestion(id); known && !seen[id] {
				seen[id], r.First = true, append(r.First, loops[s.Loop])
			}
		}
		c.Rows = append(c.Rows, r)
	}
	if c.Unpatched = unpatched / axis; c.Stale {
		return c, nil
	}
	var patches []patch.Patch
	for _, id := range search.IDs {
		if s, known := a.Suggestion(id); known {
			l := loops[s.Loop]
			chosen := l.Offers[slices.IndexFunc(l.Offers, func(o *offer) bool { return o.ID == strconv.Itoa(id) })]
			l.Chosen, chosen.Chosen, patches = true, true, append(patches, s.Patch)
			c.Set = append(c.Set, member{l, chosen})
		}
	}
	var err error
	c.Diff, err = highlightDiff(p, patches...)
	return c, err
}

// setTicks returns the length of an axis that holds a time and ends at a round one.
func (c *chart) setTicks(longest float64) (axis float64) {
	const most = 6
	longest = max(longest, 1e-3)
	step := math.Pow(10, math.Floor(math.Log10(longest/most)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if longest <= most*step*factor || factor == 10 {
			step *= factor
			break
		}
	}
	steps := math.Ceil(longest / step)
	for i := 0.0; i <= steps; i++ {
		c.Ticks = append(c.Ticks, tick{i / steps, strconv.FormatFloat(i*step, 'f', -1, 32)})
	}
	return steps * step
}
