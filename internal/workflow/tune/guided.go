package tune

import (
	"slices"

	"lathe/internal/workflow/pipeline"
)

const (
	// measurableShare is the part of the run below which one loop's gain or loss drowns in noise.
	measurableShare = 0.04
	// poorEfficiency is the part of a loop's possible gain below which another level of its nest is tried.
	poorEfficiency = 0.6
	// coarseWork, in one entry of a loop, makes the cost of waking threads negligible.
	coarseWork = 16 * regionWork
)

// followHotspots offers the outermost loops in a few groups, because a large program has many
// loops whose gains show only together. Then it refines the winner and tries removals.
func (s *search) followHotspots() {
	groups := s.groups()
	for _, group := range groups {
		s.tryGroup(group)
	}
	// Coarse loops can cost too, as when their threads fight over a cache line.
	for _, x := range slices.Concat(groups[2], groups[1], groups[0]) {
		if s.best.suggestions.has(x) && s.hasBudget() && !s.meetsEstimate() && (entryWork(s.loopOf(x)) < coarseWork || s.fallsShort()) {
			s.try(s.best.suggestions.without(x))
		}
	}
	s.refine()
}

// groups sorts the outermost candidates into coarse, medium and fine ones.
func (s *search) groups() (groups [3]set) {
	for _, x := range s.outermost(s.candidates) {
		switch work := entryWork(s.loopOf(x)); {
		case work >= coarseWork:
			groups[0] = append(groups[0], x)
		case work >= regionWork:
			groups[1] = append(groups[1], x)
		default:
			groups[2] = append(groups[2], x)
		}
	}
	return groups
}

// tryGroup adds suggestions to the best set, or else parts of them.
func (s *search) tryGroup(group set) {
	group = slices.DeleteFunc(slices.Clone(group), func(x pipeline.Suggestion) bool { return s.covers(s.best.suggestions, x) })
	if candidate := s.best.suggestions.with(group...); len(group) > 0 && !s.try(candidate) {
		s.tryParts(group, s.wasOnlySlow(candidate))
	}
}

// tryParts tries each half of a group that lost and, for a lone loop, its other forms and then the loops inside it.
func (s *search) tryParts(group set, wasOnlySlow bool) {
	switch half := len(group) / 2; {
	case wasOnlySlow && s.shareOf(group) < measurableShare:
	case half > 0:
		s.tryGroup(group[:half])
		s.tryGroup(group[half:])
	case wasOnlySlow && slices.ContainsFunc(s.formsOf(group[0]), func(x pipeline.Suggestion) bool { return s.try(s.best.suggestions.with(x)) }):
	default:
		s.tryGroup(s.nextLevel(group[0]))
	}
}

// refine tries the other forms of each chosen loop that matters, and the next level of a nest that pays too little.
func (s *search) refine() {
	for _, x := range s.candidates {
		if s.shareOf(set{x}) < measurableShare {
			continue
		}
		s.tryForms(x)
		inner := s.nextLevel(x)
		if s.best.suggestions.has(x) && len(inner) > 0 && s.hasBudget() && !s.meetsEstimate() && (isShort(s.loopOf(x), s.threads) || s.fallsShort()) {
			s.try(s.best.suggestions.without(x).with(inner...))
		}
	}
}

func (s *search) tryForms(x pipeline.Suggestion) {
	for _, other := range s.formsOf(x) {
		if s.best.suggestions.has(x) && s.hasBudget() && !s.meetsEstimate() {
			s.try(s.best.suggestions.with(other))
		}
	}
}

// meetsEstimate reports whether the best set gains about all that the candidates are predicted to, as far as its runs
// can tell, which leaves nothing to refine.
// A gain far above the prediction shows that the model does not hold.
func (s *search) meetsEstimate() bool {
	const least, most = 0.93, 1.3
	serial, predicted := s.baseline.undisturbedTimes(), s.model.Speedup(s.candidates, s.threads)
	return s.best != s.baseline && mean(serial)/slices.Min(s.best.Times) >= least*predicted && slices.Min(serial)/mean(s.best.Times) <= most*predicted
}

// fallsShort reports whether the best set saves much less than its loops' share of the run would allow.
func (s *search) fallsShort() bool {
	saved := 1 - median(s.best.Times)/median(s.baseline.Times)
	return saved < poorEfficiency*s.shareOf(s.best.suggestions)*(1-1/float64(s.threads))
}

func (s *search) formsOf(x pipeline.Suggestion) set { return forms(x, s.loopOf(x), s.threads) }

// nextLevel returns the outermost candidates inside a loop.
func (s *search) nextLevel(outer pipeline.Suggestion) set {
	return s.outermost(slices.DeleteFunc(slices.Clone(s.candidates), func(x pipeline.Suggestion) bool {
		// Through recursion two loops may each be inside the other.
		return !s.encloses(outer, x) || s.encloses(x, outer)
	}))
}

func (s *search) shareOf(loops set) (share float64) {
	for _, x := range loops {
		if region := s.regionOf(x); region != nil {
			share += region.Share
		}
	}
	return min(share, 1)
}
