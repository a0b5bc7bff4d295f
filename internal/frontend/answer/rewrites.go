package answer

import (
	"strconv"

	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
)

// Rewriting is what a suggestion does beyond one pragma. It is empty for a plain one.
type Rewriting struct {
	Rewrites []string     `json:"rewrites,omitempty"`
	Steps    []patch.Step `json:"rewrite_steps,omitempty"`
	// Excludes has the ids that must not be applied with it, such as the loop's alternatives.
	Excludes      []string `json:"excludes,omitempty"`
	ChangesOutput bool     `json:"changes_output,omitempty"`
	Difference    string   `json:"output_difference,omitempty"`
}

// RewritingOf returns a suggestion's.
func RewritingOf(a *pipeline.Analysis, s pipeline.Suggestion) (r Rewriting) {
	if s.Rewrite != nil {
		r.Rewrites, r.Steps = s.Rewrite.Names(), s.Rewrite.Steps
	}
	if s.Offer != nil {
		r.ChangesOutput, r.Difference = s.Offer.ChangesOutput, s.Offer.Difference
	}
	for _, other := range a.Suggestions {
		if s.Excludes(other) {
			r.Excludes = append(r.Excludes, strconv.Itoa(other.ID))
		}
	}
	return r
}

// Withheld is a loop that a rewrite would free if the user allowed it.
type Withheld struct {
	File     string  `json:"file"`
	Line     int     `json:"line"`
	Function string  `json:"function"`
	Share    float64 `json:"share"`
	Allow    string  `json:"allow"`
}

// ConsentFor returns the rewrite that would free the loop with an index if it were allowed, or "".
func ConsentFor(a *pipeline.Analysis, loop int) string {
	for _, withheld := range a.Withheld {
		if withheld.Loop == loop {
			return withheld.Allow
		}
	}
	return ""
}

// Consequences says of each rewrite that needs consent what the user would consent to.
var Consequences = map[string]string{
	"random_streams": "the program then draws other random numbers, though the same on any number of threads",
}
