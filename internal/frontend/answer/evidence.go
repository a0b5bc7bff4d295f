package answer

import (
	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
)

// Evidence says what a loop's verdict rests on.
type Evidence struct {
	// Basis is empty for a refusal. A guarded patch tests Guard, and an observed one is right if Assumes holds.
	Basis   verdict.Basis `json:"basis,omitempty"`
	Guard   string        `json:"guard,omitempty"`
	Assumes []string      `json:"assumes,omitempty"`
	// Construct is empty for a loop statement.
	Construct  verdict.Construct `json:"construct,omitempty"`
	Entries    uint64            `json:"entries"`
	Iterations uint64            `json:"iterations"`
	WorkShare  float64           `json:"work_share"`
	// Seen is set if recording was paused. The counts above are then estimates, and UnrunLines those not seen to run.
	Seen *verdict.Seen `json:"iterations_seen,omitempty"`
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
		Construct: loop.Construct,
		Entries:   e.Entries, Iterations: e.Iterations, Seen: e.Seen, WorkShare: Round(a.Share(loop)),
		UnrunLines: First(e.UnrunLines, shownLines), NumUnrunLines: CountBeyond(e.UnrunLines, shownLines),
		InputData: e.DataDependent,
	}
	if loop.Pragma != nil { // A loop that lost its patch keeps the basis of the verdict before.
		evidence.Basis, evidence.Guard, evidence.Assumes, evidence.Rounds = e.Basis, loop.Pragma.Guard, e.Assumes, loop.Pragma.Rounds
	}
	if a.Hotspots.Timed() {
		evidence.TimeShare = new(Round(a.Weight(loop)))
	}
	return evidence
}
