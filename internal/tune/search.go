package tune

import (
	"context"
	"fmt"
	"slices"

	"lathe/internal/patch"
	"lathe/internal/pipeline"
	"lathe/internal/progress"
)

// set is some suggestions, in the order in which they were chosen.
type set []pipeline.Suggestion

func (s set) with(added pipeline.Suggestion) set { return append(slices.Clip(s), added) }

func (s set) without(removed pipeline.Suggestion) set {
	return slices.DeleteFunc(slices.Clone(s), func(other pipeline.Suggestion) bool { return other == removed })
}

func (s set) ids() []int { return slices.Sorted(slices.Values(patch.IDs(pipeline.Patches(s)))) }

// search is what all algorithms share: it races sets against the best so far, each set once.
type search struct {
	*bench
	ctx    context.Context
	report progress.Func
	best   *variant
	tried  map[string]bool
	// err ends the search: once it is set, nothing more is tried.
	err error
}

// try makes a set the best if it is valid and clearly faster, and reports whether it did.
func (s *search) try(candidate set) bool {
	return s.challenge(candidate, func(v *variant) (bool, error) {
		r, err := s.compare(s.ctx, v, s.best, searching)
		return r.won, err
	})
}

// accept is try without regard to speed.
func (s *search) accept(candidate set) bool {
	return s.challenge(candidate, func(v *variant) (bool, error) {
		err := s.measure(s.ctx, v)
		return v.Outcome == Valid, err
	})
}

func (s *search) challenge(candidate set, wins func(*variant) (bool, error)) (won bool) {
	key := fmt.Sprint(candidate.ids())
	if s.err != nil || s.baseline.Outcome != Valid || len(candidate) == 0 || s.tried[key] {
		return false
	}
	s.tried[key] = true
	s.report.Report(len(s.variants), 0, "measuring suggestions %s", key)
	var challenger *variant
	if challenger, s.err = s.build(s.ctx, candidate); s.err == nil && challenger.Outcome == Valid {
		won, s.err = wins(challenger)
	}
	loser := challenger
	switch won = won && s.err == nil; {
	case s.best.Outcome != Valid && s.best != s.baseline: // It passed before, so it races.
		s.best.discard()
		s.best = s.baseline
	case won:
		loser, s.best = s.best, challenger
	}
	if loser != s.baseline {
		loser.discard()
	}
	return won
}

// search runs an algorithm. It returns the best variant with its times against the baseline's, also along with an error.
func (b *bench) search(ctx context.Context, algorithm Algorithm, report progress.Func) (*variant, race, error) {
	s := &search{bench: b, ctx: ctx, report: report, best: b.baseline, tried: map[string]bool{}}
	if algorithm.explore(s); s.err == nil && s.best != b.baseline && b.baseline.Outcome == Valid {
		// Fresh runs, since the ones that picked the winner are biased in its favour.
		report.Report(len(b.variants), 0, "confirming suggestions %v against the unpatched program", s.best.IDs)
		var r race
		if r, s.err = b.compare(ctx, s.best, b.baseline, confirming); r.won {
			s.err = b.checkOnMoreThreads(ctx, s.best)
		}
		if s.err == nil && r.won && s.best.Outcome == Valid {
			return s.best, r, nil
		}
		if s.err == nil {
			s.best = b.baseline
		}
	}
	if s.best.Outcome != Valid || median(s.best.times) >= median(b.baseline.times) {
		s.best = b.baseline
	}
	return s.best, race{challenger: s.best.times, incumbent: b.baseline.times}, s.err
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
