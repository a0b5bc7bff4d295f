package answer

import (
	"encoding/json"

	"lathe/internal/workflow/estimate"
	"lathe/internal/workflow/tune"
)

// Tuning is the answer of run_auto_tuning. It has a Search or a Selection. Times are medians, in seconds.
type Tuning struct {
	Head
	Config   string   `json:"config_name"`
	IDs      []string `json:"suggestion_ids"`
	Threads  int      `json:"thread_count"`
	Baseline float64  `json:"baseline_runtime"`
	// Speedup and Runtime are nil, as Measured is, for a set that was rejected.
	Speedup *float64 `json:"speedup"`
	Runtime *float64 `json:"runtime"`
	// Conclusive is false if time ran out, or if the machine and not the code may have decided.
	Conclusive bool              `json:"conclusive"`
	Estimate   estimate.Estimate `json:"estimate,omitzero"`
	// Suggestions are those of IDs, each with what it rests on.
	Suggestions []Choice `json:"suggestions,omitempty"`
	// Difference is where an allowed rewrite makes the output depart from the original's.
	Difference string `json:"output_difference,omitempty"`
	*Measured
	*Search
	*Selection
	Diagnosis  string     `json:"diagnosis_hint,omitempty"`
	Applied    AppliedIDs `json:"applied"`
	NotApplied []string   `json:"not_applied,omitempty"`
	Cleared    []string   `json:"cleared_before_tuning,omitempty"`
}

// Measured is what is known of a valid set.
type Measured struct {
	RuntimeRange  [2]float64 `json:"runtime_range"`
	BaselineRange [2]float64 `json:"baseline_range"`
	Efficiency    float64    `json:"efficiency"`
	AddedClauses  string     `json:"added_clauses,omitempty"`
	RaceCheck     string     `json:"race_check,omitempty"`
	CompilerCheck string     `json:"compiler_check,omitempty"`
}

// Search counts the sets that were tried.
type Search struct {
	Algorithm       string  `json:"algorithm"`
	WhyAlgorithm    string  `json:"algorithm_selection,omitempty"`
	Evaluated       int     `json:"evaluated_configurations"`
	ValidCount      int     `json:"valid_count"`
	InvalidCount    int     `json:"invalid_count"`
	FailedCount     int     `json:"failed_count"`
	NotAppliedCount int     `json:"not_applied_count"`
	TooFine         int     `json:"too_fine_count,omitempty"`
	Elapsed         float64 `json:"optimization_time_s"`
	Unfinished      bool    `json:"partial,omitempty"`
}

// Selection is the outcome of the one set that was asked for.
type Selection struct {
	Mode    string       `json:"mode"`
	Outcome tune.Outcome `json:"outcome"`
	Code    int          `json:"return_code"`
	// ResultValid is nil if there was nothing to compare.
	ResultValid *bool `json:"result_valid"`
}

// AppliedIDs is false in JSON if there are none.
type AppliedIDs []string

// MarshalJSON writes false or a list.
func (ids AppliedIDs) MarshalJSON() ([]byte, error) {
	if len(ids) == 0 {
		return []byte("false"), nil
	}
	return json.Marshal([]string(ids))
}

// UnmarshalJSON reads both.
func (ids *AppliedIDs) UnmarshalJSON(text []byte) error {
	if string(text) == "false" {
		return nil
	}
	return json.Unmarshal(text, (*[]string)(ids))
}
