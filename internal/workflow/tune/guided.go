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
	var coarse, medium, fine set
	for _, x := range s.outermost(s.candidates) {
		switch work := entryWork(s.loopOf(x)); {
		case work >= coarseWork:
			coarse = append(coarse, x)
		case work >= regionWork:
			medium = append(medium, x)
		default:
			fine = append(fine, x)
		}
	}
	for _, group := range []set{coarse, medium, fine} {
		s.tryGroup(group)
	}
	// Coarse loops can cost too, as when their threads fight over a cache line.
	for _, x := range slices.Concat(fine, medium, coarse) {
		if s.best.suggestions.has(x) && s.hasBudget() && (entryWork(s.loopOf(x)) < coarseWork || s.fallsShort()) {
			s.try(s.best.suggestions.without(x))
		}
	}
	s.refine()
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
		for _, other := range s.formsOf(x) {
			if s.best.suggestions.has(x) && s.hasBudget() {
				s.try(s.best.suggestions.with(other))
			}
		}
		inner := s.nextLevel(x)
		if s.best.suggestions.has(x) && len(inner) > 0 && s.hasBudget() && (isShort(s.loopOf(x), s.threads) || s.fallsShort()) {
			s.try(s.best.suggestions.without(x).with(inner...))
		}
	}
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
