package answer

import (
	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
)

// Evidence says what a loop's verdict rests on.
type Evidence struct {
	Entries    uint64  `json:"entries"`
	Iterations uint64  `json:"iterations"`
	WorkShare  float64 `json:"work_share"`
	// TimeShare is nil if nothing was timed.
	TimeShare     *float64 `json:"time_share,omitempty"`
	UnrunLines    []int    `json:"unrun_lines,omitempty"`
	NumUnrunLines int      `json:"num_unrun_lines,omitempty"`
	InputData     []string `json:"rests_on_input_data,omitempty"`
	Rounds        bool     `json:"may_change_rounding,omitempty"`
}

// EvidenceOf returns a loop's.
func EvidenceOf(a *pipeline.Analysis, loop verdict.Loop) Evidence {
	const shownLines = 20
	e := loop.Evidence
	evidence := Evidence{
		Entries: e.Entries, Iterations: e.Iterations, WorkShare: Round(a.Share(loop)),
		UnrunLines: First(e.UnrunLines, shownLines), NumUnrunLines: CountBeyond(e.UnrunLines, shownLines),
		InputData: e.DataDependent, Rounds: loop.Pragma != nil && loop.Pragma.Rounds,
	}
	if a.Hotspots.Timed() {
		evidence.TimeShare = new(Round(a.Weight(loop)))
	}
	return evidence
}
