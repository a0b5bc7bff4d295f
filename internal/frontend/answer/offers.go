package answer

import (
	"slices"
	"strconv"

	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
)

// Offer is a suggestion without its diff.
type Offer struct {
	ID     string `json:"pattern_id"`
	Type   string `json:"type"`
	Pragma string `json:"pragma"`
	Rewriting
	Evidence Evidence `json:"evidence"`
}

// OfferOf returns a suggestion's.
func OfferOf(a *pipeline.Analysis, s pipeline.Suggestion) Offer {
	loop := a.LoopOf(s)
	o := Offer{ID: strconv.Itoa(s.ID), Type: "doall", Pragma: s.Directive, Rewriting: RewritingOf(a, s), Evidence: EvidenceOf(a, loop)}
	if loop.Pragma != nil && loop.Pragma.Reduces {
		o.Type = "reduction"
	}
	return o
}

// SuggestionsFor returns the alternatives for the loop with an index, the likeliest to pay first.
func SuggestionsFor(a *pipeline.Analysis, loop int) (found []pipeline.Suggestion) {
	for _, s := range a.Suggestions {
		if s.Loop == loop {
			found = append(found, s)
		}
	}
	return found
}

// IsCovered reports whether the loop with an index lies in another that has a suggestion or a directive.
// Through recursion two loops may each lie in the other, and then a suggested one is not covered.
func IsCovered(a *pipeline.Analysis, byLoop map[int]pipeline.Suggestion, loop int) bool {
	_, isSuggested := byLoop[loop]
	return slices.ContainsFunc(a.Loops[loop].Inside, func(outer int) bool {
		_, covers := byLoop[outer]
		return (covers || a.Loops[outer].HasDirective()) && outer != loop && (!isSuggested || !slices.Contains(a.Loops[outer].Inside, loop))
	})
}

// Choice is a suggestion that the tuner measured, with the clauses that it added.
type Choice struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
	Offer
}

// Chosen describes the set that a search or a selection ended with.
func Chosen(p *project.Project, a *pipeline.Analysis, result *tune.Result) (set []Choice) {
	for _, id := range result.IDs {
		s, known := a.Suggestion(id)
		if !known {
			continue
		}
		if at := slices.IndexFunc(result.Patches, func(measured patch.Patch) bool { return measured.ID == id }); at >= 0 {
			s.Patch = result.Patches[at]
		}
		set = append(set, Choice{p.Path(s.File), s.Line, a.Loops[s.Loop].Function, OfferOf(a, s)})
	}
	return set
}
