package answer

import "lathe/internal/workflow/estimate"

// Parallelized is the answer of parallelize. A list that was cut has its count.
type Parallelized struct {
	Head
	// Speedup is measured, and 1 if nothing is proposed. The times are left out if there was nothing to measure.
	Speedup    float64           `json:"speedup"`
	Conclusive bool              `json:"conclusive"`
	Baseline   float64           `json:"baseline_runtime,omitempty"`
	Runtime    float64           `json:"runtime,omitempty"`
	Threads    int               `json:"thread_count,omitempty"`
	Estimate   estimate.Estimate `json:"estimate"`
	IDs        []string          `json:"suggestion_ids"`
	Applied    AppliedIDs        `json:"applied"`

	// Basis is the weakest among the suggestions'. Each of Assumes and Rewrites starts with its FILE:LINE.
	Basis       string   `json:"basis,omitempty"`
	Assumes     []string `json:"assumes"`
	NumAssumes  int      `json:"num_assumes,omitempty"`
	Rewrites    []string `json:"rewrite_steps,omitempty"`
	NumRewrites int      `json:"num_rewrite_steps,omitempty"`
	Rounds      bool     `json:"may_change_rounding,omitempty"`
	Difference  string   `json:"output_difference,omitempty"`
	Diagnosis   string   `json:"diagnosis_hint,omitempty"`

	// Blocked is the hottest code that stays sequential. Its files are relative to the project.
	Blocked    []HotLoop `json:"blocked"`
	NumBlocked int       `json:"num_blocked,omitempty"`

	Diff          string `json:"diff"`
	DiffTruncated bool   `json:"diff_truncated,omitempty"`
	NumWarnings   int    `json:"num_warnings,omitempty"`
}
