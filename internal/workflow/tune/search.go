package tune

import (
	"context"
	"errors"
	"slices"

	"lathe/internal/workflow/estimate"
	"lathe/internal/workflow/pipeline"
)

// A search may spend this many times the unpatched program's time on runs, and that once more
// for each suggestion that it considers. After that it refines nothing, and gives up on close races.
const baseBudget = 6

// search is what all algorithms share: it races sets against the best so far, each set once.
type search struct {
	*bench
	ctx context.Context
	// candidates are the suggestions worth measuring, each in its likeliest form.
	candidates set
	model      estimate.Model
	best       *variant
	tried      map[string]bool
	// fallen is a best set that went wrong in a later run.
	fallen set
	// strict is set once a winner has failed its checks. From then on every winner is checked at once.
	strict bool
	// err ends the search: once it is set, nothing more is tried.
	err error
}

func (s *search) hasBudget() bool {
	var spent float64
	for _, v := range s.variants {
		for _, seconds := range v.Times {
			spent += seconds
		}
	}
	return spent < float64(baseBudget+len(s.candidates))*median(s.baseline.Times)
}

// try makes a set the best if it is valid and clearly faster, and reports whether it did.
func (s *search) try(candidate set) bool {
	return s.challenge(candidate, func(v *variant) (bool, error) {
		standard := searching
		addsLoop := slices.ContainsFunc(candidate, func(x pipeline.Suggestion) bool { return !s.best.suggestions.hasLoop(x) })
		if !addsLoop {
			standard = refining
		} else if !s.hasBudget() {
			standard = hurrying
		}
		// The parts of a set that noise hides would be hidden all the more, so the runs go to confirming the whole.
		standard.hopeful = s.best == s.baseline
		r, err := s.compare(s.ctx, v, s.best, standard, race{})
		if s.best == s.baseline {
			v.lead = r
		}
		// A wrong win is caught when the winner is measured again, and a missed refinement costs little.
		if addsLoop && !r.won {
			s.doubt = worst(s.doubt, r.doubt)
		}
		return r.won, err
	})
}

// accept is try without regard to speed.
func (s *search) accept(candidate set) bool {
	return s.challenge(candidate, func(v *variant) (bool, error) {
		err := s.measure(s.ctx, v, s.baseline.limit())
		return v.Outcome == Valid, err
	})
}

func (s *search) challenge(candidate set, wins func(*variant) (bool, error)) (won bool) {
	name := candidate.trial().Name()
	if s.err != nil || s.baseline.Outcome != Valid || len(candidate) == 0 || s.tried[name] {
		return false
	}
	s.tried[name] = true
	s.report.Report(len(s.variants), 0, "measuring suggestions %s", name)
	var challenger *variant
	if challenger, s.err = s.build(s.ctx, candidate); s.err == nil && challenger.Outcome == Valid {
		won, s.err = wins(challenger)
	}
	if won && s.strict && s.err == nil {
		s.err = s.verify(s.ctx, challenger)
	}
	loser := challenger
	switch won = won && s.err == nil && challenger.Outcome == Valid; {
	case s.best.Outcome != Valid && s.best != s.baseline: // It passed before, so it races.
		s.best.discard()
		s.best, s.fallen = s.baseline, s.best.suggestions
	case won:
		loser, s.best = s.best, challenger
	}
	if loser != s.baseline {
		loser.discard()
	}
	return won
}

// wasOnlySlow reports whether a set that lost did nothing worse than take too long.
func (s *search) wasOnlySlow(lost set) bool {
	name := lost.trial().Name()
	return !slices.ContainsFunc(s.variants, func(v *variant) bool {
		return v.Name() == name && v.Outcome != Valid && !v.wasStopped()
	})
}

// model predicts for the timed input, once the unpatched program has run.
func (b *bench) model() estimate.Model {
	return estimate.For(b.analysis, slices.Min(b.baseline.undisturbedTimes()))
}

// cannotPay reports whether a loop's entries are too small to gain, even if the estimate is low several times over.
func (s *search) cannotPay(x pipeline.Suggestion) bool {
	const benefitOfDoubt = 4
	// The outermost entry of a recursion holds nearly all its work, so a typical one says nothing.
	return !slices.Contains(x.Rewrite.Names(), "tasks") && benefitOfDoubt*s.model.EntryWork(s.loopOf(x)) < 2*regionWork
}

// buildFirst builds the default search's first set along with the unpatched program. With several
// sources that would be a loss, since the set could have taken most objects from that build.
func (b *bench) buildFirst(ctx context.Context) {
	var units []string
	for _, loop := range b.analysis.Loops {
		units = append(units, loop.Units...)
	}
	if slices.Sort(units); len(slices.Compact(units)) > 1 || b.threads == 0 || b.algorithm.Name != hotspotGuided.Name {
		return
	}
	s := &search{bench: b}
	s.candidates = s.byHotness()
	if coarse := s.groups()[0]; len(coarse) > 0 {
		b.buildAhead(ctx, b.timedRecipe(nil), b.timedRecipe(coarse))
	}
}

// search runs an algorithm until exploring is done, and then checks the winner until ctx is.
// It returns the best variant with its times against the baseline's, also along with an error.
func (b *bench) search(ctx, exploring context.Context) (*variant, race, error) {
	s := &search{bench: b, ctx: exploring, model: b.model(), best: b.baseline, tried: map[string]bool{}}
	hot := b.algorithm.order(s)
	s.candidates = slices.DeleteFunc(slices.Clone(hot), s.cannotPay)
	b.tooFine = len(hot) - len(s.candidates)
	b.algorithm.explore(s)
	if s.chooseAlternatives(); s.fallen != nil {
		s.salvage(s.fallen)
	}
	for {
		unfinished := s.err
		if ctx.Err() == nil && errors.Is(s.err, context.DeadlineExceeded) {
			s.err = nil
		}
		if s.err != nil || s.best == b.baseline || b.baseline.Outcome != Valid {
			return s.bestSoFar(unfinished)
		}
		b.report.Report(len(b.variants), 0, "checking suggestions %s against the unpatched program", s.best.Name())
		r, err := b.confirm(ctx, s.best)
		switch {
		case err != nil:
			return s.bestSoFar(err)
		case s.best.Outcome == Valid && r.won:
			return s.best, r, unfinished
		case s.best.Outcome == Valid || s.strict || unfinished != nil:
			s.best = b.baseline
			return s.bestSoFar(unfinished)
		}
		failed := s.best
		failed.discard()
		s.best = b.baseline
		s.salvage(failed.suggestions)
	}
}

// confirm races a variant against the baseline, and verifies it if it wins.
func (b *bench) confirm(ctx context.Context, v *variant) (race, error) {
	r, err := b.raceBaseline(ctx, v)
	if b.doubt = worst(b.doubt, r.doubt); err == nil && r.won {
		err = b.verify(ctx, v)
	} else if err == nil && v.Outcome == Valid {
		b.isDrowned = seemsFaster(r.challenger, r.incumbent)
	}
	return r, err
}

// salvage looks for the sound part of a winner that went wrong.
func (s *search) salvage(failed set) {
	s.strict = true
	// The sets that it beat were never checked, and may be the answer now.
	for _, v := range s.variants {
		if v.Outcome == Valid && v != s.best {
			delete(s.tried, v.Name())
		}
	}
	s.tryParts(failed, false)
	// Others may have been rejected only for being tried together with it.
	s.tryGroup(slices.DeleteFunc(s.outermost(s.candidates), func(x pipeline.Suggestion) bool {
		return failed.has(x) || slices.ContainsFunc(s.variants, func(v *variant) bool { return v.Outcome == Valid && v.suggestions.has(x) })
	}))
}

func (s *search) bestSoFar(err error) (*variant, race, error) {
	if s.best.Outcome != Valid || median(s.best.Times) >= median(s.baseline.Times) {
		s.best = s.baseline
	}
	return s.best, race{challenger: s.best.Times, incumbent: s.baseline.Times}, err
}

// measureSelection compares exactly one set with the baseline.
func (b *bench) measureSelection(ctx context.Context, suggestions []pipeline.Suggestion) (*variant, race, error) {
	b.report.Report(len(b.variants), 0, "measuring the given suggestions")
	v, err := b.build(ctx, suggestions)
	if err != nil {
		return v, race{}, err
	}
	r, err := b.compare(ctx, v, b.baseline, confirming, race{})
	if b.doubt = r.doubt; err == nil {
		b.isDrowned = v.Outcome == Valid && !r.won && seemsFaster(r.challenger, r.incumbent)
		err = b.verify(ctx, v)
	}
	return v, r, err
}
