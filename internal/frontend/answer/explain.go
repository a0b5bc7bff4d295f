package answer

import "lathe/internal/engine/verdict"

// Lines are those that a query was about.
type Lines struct {
	File  string `json:"file_path"`
	First int    `json:"start_line"`
	Last  int    `json:"end_line"`
}

// Explanation is the answer of explain_parallelization.
type Explanation struct {
	Head
	Lines
	Total     int      `json:"num_regions"`
	Truncated bool     `json:"truncated,omitempty"`
	Regions   []Region `json:"regions"`
}

// Region is the verdict on one loop. It has Suggestions or Reasons.
type Region struct {
	File          string   `json:"file"`
	First         int      `json:"start_line"`
	Last          int      `json:"end_line"`
	Function      string   `json:"function"`
	Kind          string   `json:"kind"`
	ConsideredFor []string `json:"considered_for"`
	Outcome       string   `json:"outcome"`
	Suggestions   []Offer  `json:"suggestions,omitempty"`
	Reasons       []Reason `json:"reasons,omitzero"`
	NumReasons    int      `json:"num_reasons,omitempty"`
	// Allow is the rewrite that would free a refused loop if the user consented.
	Allow string `json:"allow,omitempty"`
	// Overcome has the obstacles that kept a rewritten loop from taking one pragma.
	Overcome []Reason `json:"rewritten_because,omitempty"`
	Evidence Evidence `json:"evidence"`
	// Check is the verdict on the loop's own directive, whose Outcome is "parallel".
	Check *Construct `json:"check,omitempty"`
}

// Reason is one obstacle to running a Region in parallel.
type Reason struct {
	Kind       verdict.ReasonKind `json:"kind"`
	Message    string             `json:"message"`
	Hint       string             `json:"hint,omitempty"`
	Dependency *Conflict          `json:"dependency,omitempty"`
}

// Conflict is the dependency behind a Reason.
type Conflict struct {
	Type     string `json:"type"`
	Variable string `json:"variable"`
	Source   Place  `json:"source"`
	Sink     Place  `json:"sink"`
	// Origin is dynamic if the run showed it, and otherwise static.
	Origin  string `json:"origin"`
	Element bool   `json:"element_access,omitempty"`
}
