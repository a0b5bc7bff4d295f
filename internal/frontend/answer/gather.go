package answer

import (
	"lathe/internal/engine/team"
	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/estimate"
)

// Gathered is the answer of gather_data. After an error it has no Findings.
type Gathered struct {
	Head
	*Findings
	Timed       bool  `json:"hotspot_detection_enabled"`
	Steps       Steps `json:"steps"`
	NumWarnings int   `json:"num_warnings,omitempty"`
	Foreign
}

// Findings is an analysis in brief.
type Findings struct {
	Estimate    estimate.Estimate `json:"estimate"`
	Loops       int               `json:"loops_found"`
	Suggestions int               `json:"suggestions_found"`
	HotLoops    []HotLoop         `json:"hot_loops"`
	Withheld    []Withheld        `json:"withheld,omitempty"`
}

// HotLoop is a loop, or another Construct, that decides the speed-up. It has an ID, or else is Refused.
type HotLoop struct {
	File      string            `json:"file"`
	Line      int               `json:"line"`
	Function  string            `json:"function"`
	Construct verdict.Construct `json:"construct,omitempty"`
	Share     float64           `json:"share"`
	ID        string            `json:"pattern_id,omitempty"`
	Basis     verdict.Basis     `json:"basis,omitempty"`
	Rewrites  []string          `json:"rewrites,omitempty"`
	Refused   string            `json:"refused,omitempty"`
	// Check is the verdict on the directive of a loop that has one.
	Check team.Verdict `json:"check,omitempty"`
	// Hints are given only if they cover every reason.
	Hints      []string `json:"hints,omitempty"`
	NumReasons int      `json:"num_reasons,omitempty"`
	// Allow is the rewrite that would free it if the user consented.
	Allow string `json:"allow,omitempty"`
}

// Steps are those of an analysis, in their order.
type Steps struct {
	HotspotInstrumentation *Step       `json:"hotspot_instrumentation,omitempty"`
	HotspotProfiling       []TimedStep `json:"hotspot_profiling,omitempty"`
	Instrumentation        *Step       `json:"instrumentation,omitempty"`
	Profiling              *Step       `json:"profiling,omitempty"`
	PatternDetection       *Step       `json:"pattern_detection,omitempty"`
	HotspotAnalysis        *Step       `json:"hotspot_analysis,omitempty"`
	// BuildRestore is DiscoPoP's, and always skipped.
	BuildRestore *Step `json:"build_restore,omitempty"`
}

// TimedStep is the run of one configuration. The first release made its last_run an object, so it stays one.
type TimedStep struct {
	Step
	LastRun Moment `json:"last_run,omitzero"`
}

// Moment is a time in the caller's zone.
type Moment struct {
	At string `json:"at"`
}

// Step says how one of them went.
type Step struct {
	Elapsed *float64 `json:"elapsed_time,omitempty"`
	Status  Status   `json:"status"`
	// Reason is for one that was Skipped or NotRun.
	Reason          string `json:"reason,omitempty"`
	LastRun         string `json:"last_run,omitempty"`
	RunsAccumulated int    `json:"num_runs_accumulated,omitempty"`
	Config          string `json:"config,omitempty"`
	InPlace         *bool  `json:"compiled_in_place,omitempty"`
	Message         string `json:"message,omitempty"`
	Returncode      *int   `json:"returncode,omitempty"`
	*ScriptFailure
}
