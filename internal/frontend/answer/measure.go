package answer

import "lathe/internal/workflow/tune"

// Measurement is the answer of run_configuration. Its own Timing is that of the last count of threads.
type Measurement struct {
	Head
	Config  string `json:"config_name"`
	Against string `json:"against,omitempty"`
	Timing
	// ByThreads is there for several counts.
	ByThreads        []Timing `json:"by_thread_count,omitempty"`
	Conclusive       bool     `json:"conclusive"`
	BuildWarnings    []string `json:"build_warnings,omitempty"`
	NumBuildWarnings int      `json:"num_build_warnings,omitempty"`
	// Stdout and Stderr are the last lines of the last run.
	Stdout string `json:"stdout_tail"`
	Stderr string `json:"stderr_tail,omitempty"`
}

// Timing is the program's time on one count of threads, in seconds.
type Timing struct {
	Threads      int        `json:"thread_count"`
	Repetitions  int        `json:"repetitions"`
	Runtime      float64    `json:"runtime"`
	RuntimeRange [2]float64 `json:"runtime_range"`
	// Valid is nil without a validate.sh.
	Valid           *bool  `json:"result_valid"`
	ValidationError string `json:"validation_error,omitempty"`
	*Race
}

// Race compares a Timing with the earlier version or, without one, with the first count of threads.
type Race struct {
	Baseline      float64     `json:"baseline_runtime"`
	BaselineRange [2]float64  `json:"baseline_range"`
	Speedup       float64     `json:"speedup"`
	SpeedupRange  [2]float64  `json:"speedup_range"`
	Change        tune.Change `json:"change,omitempty"`
	// SameOutput is nil if there was nothing steady to compare.
	SameOutput   *bool  `json:"same_output"`
	Difference   string `json:"first_difference,omitempty"`
	OnlyRounding bool   `json:"only_rounding_differs,omitempty"`
}
