package answer

import "lathe/internal/engine/facts"

// Comparison is the answer of compare_side_effects. A list that was cut has its count.
type Comparison struct {
	Head
	Changed   bool   `json:"changed"`
	Previous  string `json:"previous_analysis"`
	Current   string `json:"current_analysis"`
	Truncated bool   `json:"truncated,omitempty"`

	Functions           []FunctionChange `json:"changed_functions"`
	NumFunctions        int              `json:"num_changed_functions,omitempty"`
	Added               []string         `json:"added_functions,omitempty"`
	NumAdded            int              `json:"num_added_functions,omitempty"`
	Removed             []string         `json:"removed_functions,omitempty"`
	NumRemoved          int              `json:"num_removed_functions,omitempty"`
	RanInOne            []string         `json:"ran_in_only_one_analysis,omitempty"`
	NumRanInOne         int              `json:"num_ran_in_only_one_analysis,omitempty"`
	NoLongerParallel    []LoopChange     `json:"loops_no_longer_parallel"`
	NumNoLongerParallel int              `json:"num_loops_no_longer_parallel,omitempty"`
	NowParallel         []LoopChange     `json:"loops_now_parallel,omitempty"`
	NumNowParallel      int              `json:"num_loops_now_parallel,omitempty"`
	Gone                []LoopChange     `json:"parallel_loops_gone,omitempty"`
	NumGone             int              `json:"num_parallel_loops_gone,omitempty"`

	Notes []string `json:"notes"`
}

// FunctionChange is a function whose effects differ.
type FunctionChange struct {
	Function string     `json:"function"`
	File     string     `json:"file"`
	Line     int        `json:"line"`
	Appeared Difference `json:"appeared,omitzero"`
	Vanished Difference `json:"vanished,omitzero"`
}

// Difference is the effects that only one of two analyses has.
type Difference struct {
	Writes     []Touch  `json:"writes,omitempty"`
	Reads      []Touch  `json:"reads,omitempty"`
	Unknown    []Touch  `json:"unknown_access,omitempty"`
	Total      int      `json:"num_effects,omitempty"`
	Unprofiled []string `json:"unprofiled_calls,omitempty"`
	IO         bool     `json:"io,omitempty"`
}

// Touch is one of them. Its File is empty if that is the function's.
type Touch struct {
	Name string     `json:"name"`
	Kind facts.Kind `json:"kind"`
	File string     `json:"file,omitempty"`
	Line int        `json:"line"`
}

// LoopChange is a loop whose verdict differs. One that is gone has only a PreviousLine.
type LoopChange struct {
	Function     string `json:"function"`
	File         string `json:"file"`
	Line         int    `json:"line,omitempty"`
	PreviousLine int    `json:"previous_line,omitempty"`
	Reason       string `json:"reason,omitempty"`
}
