package tune

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/engine/hotspot"
	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
)

// Algorithm is a way to choose which sets to measure. Names and numbers are DiscoPoP's.
type Algorithm struct {
	Name   string
	number int
	// order returns the suggestions worth measuring, the most promising first.
	order   func(*search) set
	explore func(*search)
}

var (
	greedy        = Algorithm{"greedy", 4, (*search).byWork, func(s *search) { s.accumulate(s.try); s.refine() }}
	hotspotGuided = Algorithm{"hotspot_guided", 6, (*search).byHotness, (*search).followHotspots}
	algorithms    = []Algorithm{
		{"independent", 0, (*search).byWork, (*search).tryEachAlone},
		{"linear", 1, (*search).byWork, func(s *search) { s.accumulate(s.accept) }},
		{"evolutionary", 3, (*search).byWork, (*search).evolve},
		greedy,
		{"coordinate_descent", 5, (*search).byWork, (*search).descend},
		hotspotGuided,
	}
)

// findAlgorithm takes a name or a number. For "" it picks by whether the loops are ranked.
func findAlgorithm(name string, a *pipeline.Analysis) (Algorithm, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "" && len(a.Hotspots.Regions) > 0 {
		return hotspotGuided, nil
	} else if name == "" {
		return greedy, nil
	}
	var known []string
	for _, algorithm := range algorithms {
		if name == algorithm.Name || name == strconv.Itoa(algorithm.number) {
			return algorithm, nil
		}
		known = append(known, fmt.Sprintf("%s (%d)", algorithm.Name, algorithm.number))
	}
	return Algorithm{}, fmt.Errorf("there is no algorithm %.60q: use %s, or leave it out", name, strings.Join(known, ", "))
}

// AlgorithmNames lists the choices for Options.Algorithm.
func AlgorithmNames() (names []string) {
	for _, algorithm := range algorithms {
		names = append(names, algorithm.Name)
	}
	return names
}

const (
	// coldShare is the part of the profiled work below which a loop cannot repay a measurement.
	coldShare = 0.005
	// coldOfHottest is the same for hotspot_guided, as a part of the hottest suggestion's amount.
	coldOfHottest = 0.01
)

// byWork returns the suggestions worth measuring: the most work first, and so outer loops before those inside them.
func (s *search) byWork() set {
	a := s.analysis
	worthwhile := slices.DeleteFunc(slices.Clone(a.Suggestions), func(x pipeline.Suggestion) bool {
		return a.Share(a.Loops[x.Loop]) < coldShare
	})
	slices.SortStableFunc(worthwhile, func(x, y pipeline.Suggestion) int {
		first, second := a.Loops[x.Loop], a.Loops[y.Loop]
		return cmp.Or(cmp.Compare(second.Work, first.Work), cmp.Compare(len(first.Inside), len(second.Inside)))
	})
	return s.inLikeliestForms(worthwhile)
}

func (s *search) inLikeliestForms(suggestions set) (formed set) {
	for _, x := range firstOfEachLoop(suggestions) {
		formed = append(formed, s.formsOf(x)[0])
	}
	return formed
}

func (s *search) loopOf(x pipeline.Suggestion) verdict.Loop { return s.analysis.LoopOf(x) }

func (s *search) regionOf(x pipeline.Suggestion) *hotspot.Region {
	return s.analysis.Hotspots.Of(s.analysis.Loops[x.Loop])
}

// encloses reports whether the second suggestion's loop runs inside the first's, where another pragma only adds overhead.
func (s *search) encloses(outer, inner pipeline.Suggestion) bool {
	return slices.Contains(s.analysis.Loops[inner.Loop].Inside, outer.Loop)
}

func (s *search) covers(chosen set, x pipeline.Suggestion) bool {
	return slices.ContainsFunc(chosen, func(outer pipeline.Suggestion) bool { return s.encloses(outer, x) })
}

// outermost drops the suggestions that an earlier one of the set encloses or excludes.
func (s *search) outermost(candidates set) (kept set) {
	for _, x := range candidates {
		if !s.covers(kept, x) && !kept.hasRival(x) {
			kept = kept.with(x)
		}
	}
	return kept
}

// accumulate offers the best set each candidate in turn. It goes into a nest only if the outer loop was not kept.
func (s *search) accumulate(offer func(set) bool) {
	for _, x := range s.candidates {
		if chosen := s.best.suggestions; !s.covers(chosen, x) {
			offer(chosen.with(x))
		}
	}
}

func (s *search) tryEachAlone() {
	for _, x := range s.candidates {
		s.try(set{x})
	}
	s.refine()
}

// byHotness is byWork by the hotspot ranking.
func (s *search) byHotness() set {
	regions, hottest := map[int]*hotspot.Region{}, 0.0
	for _, x := range s.analysis.Suggestions {
		if regions[x.ID] = s.regionOf(x); regions[x.ID] != nil {
			hottest = max(hottest, regions[x.ID].Most())
		}
	}
	ranked := slices.DeleteFunc(slices.Clone(s.analysis.Suggestions), func(x pipeline.Suggestion) bool {
		return regions[x.ID] == nil || regions[x.ID].Most() < coldOfHottest*hottest
	})
	slices.SortStableFunc(ranked, func(x, y pipeline.Suggestion) int {
		return cmp.Or(slices.Index(hotspot.Classes, regions[x.ID].Hotness)-slices.Index(hotspot.Classes, regions[y.ID].Hotness),
			cmp.Compare(regions[y.ID].Most(), regions[x.ID].Most()))
	})
	// Sampling may rank a loop above the one around it, which is still to be tried first.
	var ordered set
	for _, x := range ranked {
		nest := slices.DeleteFunc(slices.Clone(ranked), func(outer pipeline.Suggestion) bool {
			return ordered.has(outer) || outer.ID != x.ID && !s.encloses(outer, x)
		})
		slices.SortStableFunc(nest, func(a, b pipeline.Suggestion) int {
			return len(s.analysis.Loops[a.Loop].Inside) - len(s.analysis.Loops[b.Loop].Inside)
		})
		ordered = append(ordered, nest...)
	}
	return s.inLikeliestForms(ordered)
}

// toggled removes a suggestion from a set, or adds it in place of those that it nests with.
func (s *search) toggled(chosen set, x pipeline.Suggestion) set {
	if chosen.has(x) {
		return chosen.without(x)
	}
	return slices.DeleteFunc(slices.Clone(chosen), func(other pipeline.Suggestion) bool {
		return s.encloses(other, x) || s.encloses(x, other)
	}).with(x)
}

func (s *search) hot() set {
	return s.outermost(slices.DeleteFunc(slices.Clone(s.candidates), func(x pipeline.Suggestion) bool {
		return s.regionOf(x) == nil || s.regionOf(x).Hotness != hotspot.Yes
	}))
}

// descend starts from the hot loops, and toggles one suggestion at a time until a whole pass gains nothing.
func (s *search) descend() {
	s.try(s.hot())
	for gained := true; gained; {
		gained = false
		for _, x := range s.candidates {
			gained = s.try(s.toggled(s.best.suggestions, x)) || gained
		}
	}
	s.refine()
}

// evolve crosses the best set with earlier winners and mutates the result, until that stops paying.
// Its seed is fixed, so that equal measurements give equal answers.
func (s *search) evolve() {
	// For each suggestion: how many new sets, and how many draws in all, may bring no gain.
	const patience, draws = 3, 30
	genes, random := s.candidates, rand.New(rand.NewPCG(1, 1))
	parents := []set{s.hot(), s.outermost(genes)}
	s.try(parents[0])
	for barren, lastGain := 0, len(s.tried); barren < draws*len(genes) && len(s.tried)-lastGain < patience*len(genes); barren++ {
		child, mate := s.best.suggestions, parents[random.IntN(len(parents))]
		for _, x := range genes {
			if child.has(x) != mate.has(x) && random.IntN(2) == 0 {
				child = s.toggled(child, x)
			}
		}
		if s.try(s.toggled(child, genes[random.IntN(len(genes))])) {
			parents, barren, lastGain = append(parents, s.best.suggestions), 0, len(s.tried)
		}
	}
	s.refine()
}
