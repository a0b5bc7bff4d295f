package answer

import (
	"encoding/json"

	"lathe/internal/frontend/jobs"
	"lathe/internal/workspace/project"
)

// Project is the answer of get_project_status.
type Project struct {
	Head
	Initialized    bool     `json:"initialized"`
	CanCompile     *bool    `json:"compile_script_configured,omitempty"`
	Configurations []string `json:"configurations,omitzero"`
	Foreign
	*Results
	Job       *Job       `json:"job,omitempty"`
	OtherJobs []JobState `json:"other_jobs,omitempty"`
}

// Results is how far a project has come once it is set up.
type Results struct {
	Pipeline        map[string]Stage `json:"pipeline"`
	Timed           bool             `json:"hotspot_results"`
	Suggestions     *int             `json:"suggestions,omitempty"`
	SourcesModified string           `json:"sources_modified_at,omitempty"`
	Applied         []string         `json:"applied_suggestions"`
	AppliedError    string           `json:"applied_suggestions_error,omitempty"`
	LastSearch      *LastSearch      `json:"auto_tuning,omitempty"`
}

// Stage is a step of the analysis. It has either Done, which is then false, or the other two.
type Stage struct {
	Done  *bool  `json:"done,omitempty"`
	At    string `json:"at,omitempty"`
	Stale *bool  `json:"stale,omitempty"`
}

// LastSearch is what the tuner last found.
type LastSearch struct {
	At         string   `json:"at"`
	Config     string   `json:"config"`
	Complete   bool     `json:"complete"`
	Conclusive bool     `json:"conclusive"`
	IDs        []string `json:"suggestion_ids"`
	Speedup    float64  `json:"speedup"`
	Threads    int      `json:"thread_count"`
	Stale      bool     `json:"stale,omitempty"`
}

// JobStart is the answer of a tool that runs in the background.
type JobStart struct {
	Head
	ID int `json:"job_id"`
}

// JobState is a background job in brief.
type JobState struct {
	ID    int        `json:"job_id"`
	Tool  string     `json:"tool"`
	State jobs.State `json:"state"`
}

// Job is the background job that was asked about.
type Job struct {
	JobState
	Started  string       `json:"started_at"`
	Elapsed  float64      `json:"elapsed_time"`
	Progress *JobProgress `json:"progress,omitempty"`
	// Result is the tool's answer.
	Result  json.RawMessage `json:"result,omitempty"`
	Message string          `json:"message,omitempty"`
}

// JobProgress is a running job's last update.
type JobProgress struct {
	Message string `json:"message"`
	Done    int    `json:"done"`
	Total   int    `json:"total,omitempty"`
}

// Runs is the answer of get_execution_results.
type Runs struct {
	Head
	Total  int                   `json:"num_runs"`
	Failed int                   `json:"num_failed"`
	Runs   project.RunTable[Run] `json:"execution_results"`
}

// Run is one recorded build or run.
type Run struct {
	Code       int      `json:"code"`
	Time       float64  `json:"time"`
	TimeSource string   `json:"time_source"`
	WallClock  *float64 `json:"wall_clock_time,omitempty"`
	Threads    int      `json:"thread_count"`
	Applied    []string `json:"applied_suggestions"`
	Failed     []int    `json:"failed_suggestions,omitempty"`
	TimedOut   bool     `json:"timeout_expired,omitempty"`
	// Repetitions is left out for one.
	Repetitions int    `json:"repetitions,omitempty"`
	Label       string `json:"label,omitempty"`
	*RunOutput
}

// RunOutput is the end of each stream, with its full length if that is more.
type RunOutput struct {
	Stdout       string `json:"stdout"`
	StdoutLength int    `json:"stdout_length,omitempty"`
	Stderr       string `json:"stderr"`
	StderrLength int    `json:"stderr_length,omitempty"`
}
