package tune

import (
	"slices"

	"lathe/internal/workflow/pipeline"
)

// rivals reports whether at most one of two suggestions can be applied. That holds for two forms of one, too.
func rivals(x, y pipeline.Suggestion) bool { return x.ID == y.ID || x.Excludes(y) }

// firstOfEachLoop leaves the other suggestions for a loop to chooseAlternatives.
func firstOfEachLoop(suggestions set) (first set) {
	for _, x := range suggestions {
		if !first.hasLoop(x) {
			first = append(first, x)
		}
	}
	return first
}

// chooseAlternatives measures each suggestion that a rival has kept out so far, in place of whatever stands in its way.
func (s *search) chooseAlternatives() {
	for _, x := range s.analysis.Suggestions {
		chosen := s.best.suggestions
		isKeptOut := !s.candidates.has(x) || chosen.hasRival(x) && !s.covers(chosen, x)
		if !isKeptOut || chosen.has(x) || !s.candidates.hasLoop(x) {
			continue
		}
		if s.covers(slices.DeleteFunc(slices.Clone(chosen), set{x}.hasLoop), x) || len(chosen) > 0 && s.meetsEstimate() {
			continue
		}
		if likeliest := s.formsOf(x)[0]; s.try(s.toggled(chosen, likeliest)) {
			s.tryForms(likeliest)
		}
	}
}
