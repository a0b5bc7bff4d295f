package tune

import (
	"cmp"
	"context"
	"slices"

	"lathe/internal/pipeline"
	"lathe/internal/progress"
)

// coldShare is the part of the profiled work below which a loop cannot repay a measurement.
const coldShare = 0.005

// candidates returns the suggestions worth measuring: the most work first, and so outer loops
// before those inside them.
func candidates(a *pipeline.Analysis) []pipeline.Suggestion {
	worthwhile := slices.DeleteFunc(slices.Clone(a.Suggestions), func(s pipeline.Suggestion) bool {
		return a.Share(a.Loops[s.Loop]) < coldShare
	})
	slices.SortStableFunc(worthwhile, func(x, y pipeline.Suggestion) int {
		first, second := a.Loops[x.Loop], a.Loops[y.Loop]
		return cmp.Or(cmp.Compare(second.Work, first.Work), cmp.Compare(len(first.Inside), len(second.Inside)))
	})
	return worthwhile
}

// covered reports whether a suggestion's loop already runs inside one of the chosen loops,
// where a second pragma would only add overhead.
func covered(a *pipeline.Analysis, s pipeline.Suggestion, chosen []pipeline.Suggestion) bool {
	return slices.ContainsFunc(chosen, func(outer pipeline.Suggestion) bool {
		return slices.Contains(a.Loops[s.Loop].Inside, outer.Loop)
	})
}

// greedy keeps each candidate that makes the best variant so far clearly faster. It returns the
// best variant with its times against the baseline's, also along with an error.
func (b *bench) greedy(ctx context.Context, report progress.Func) (*variant, race, error) {
	best := b.baseline
	soFar := func(err error) (*variant, race, error) {
		if best.Outcome != Valid || median(best.times) >= median(b.baseline.times) {
			best = b.baseline
		}
		return best, race{challenger: best.times, incumbent: b.baseline.times}, err
	}
	for _, s := range candidates(b.analysis) {
		if covered(b.analysis, s, best.suggestions) {
			continue
		}
		report.Report(len(b.variants), 0, "measuring suggestion %d (%s:%d)", s.ID, s.File, s.Line)
		challenger, err := b.build(ctx, append(slices.Clone(best.suggestions), s))
		if err != nil {
			return soFar(err)
		}
		r, err := b.compare(ctx, challenger, best, searching)
		if err != nil {
			return soFar(err)
		}
		loser := challenger
		switch {
		case b.baseline.Outcome != Valid:
			return soFar(nil)
		case best.Outcome != Valid: // It passed before, so it races; and the challenger contains it.
			best.discard()
			best = b.baseline
		case r.won:
			loser, best = best, challenger
		}
		if loser != b.baseline {
			loser.discard()
		}
	}
	if best == b.baseline {
		return soFar(nil)
	}
	// Fresh runs, since the ones that picked the winner are biased in its favour.
	report.Report(len(b.variants), 0, "confirming suggestions %v against the unpatched program", best.IDs)
	r, err := b.compare(ctx, best, b.baseline, confirming)
	if err != nil {
		return soFar(err)
	}
	if !r.won {
		best = b.baseline
		return soFar(nil)
	}
	return best, r, nil
}

// measureSelection compares exactly one set with the baseline.
func (b *bench) measureSelection(ctx context.Context, suggestions []pipeline.Suggestion, report progress.Func) (*variant, race, error) {
	report.Report(len(b.variants), 0, "measuring the given suggestions")
	v, err := b.build(ctx, suggestions)
	if err != nil {
		return v, race{}, err
	}
	r, err := b.compare(ctx, v, b.baseline, confirming)
	return v, r, err
}
