// Package answer declares what the tools answer, once for the tools, the terminal and the page.
// The keys are a promise to programs: add some, but rename and drop none. A key that is left out for want of a
// value stays out, so a group of keys that come and go together is an embedded pointer.
package answer

import (
	"encoding/json"
	"math"

	"lathe/internal/base/remedy"
)

// Any is a pointer to a struct that embeds Head.
type Any interface{ Common() *Head }

// Status says how a call went.
type Status string

// The statuses. Only Error marks the call as failed in MCP.
const (
	Success Status = "success"
	Error   Status = "error"
	// Failed is a build or a test that ran and did not pass.
	Failed    Status = "failed"
	Partial   Status = "partial"
	Timeout   Status = "timeout"
	Rejected  Status = "rejected"
	Ambiguous Status = "ambiguous"
	Started   Status = "started"
	// Skipped and NotRun are for a Step.
	Skipped Status = "skipped"
	NotRun  Status = "not_run"
)

// Head is what any answer may have.
type Head struct {
	Status      Status `json:"status"`
	ProjectPath string `json:"project_path,omitempty"`
	// Stale says that the project has changed since its analysis.
	Stale bool `json:"stale,omitempty"`
	Remarks
	*ScriptFailure
	// Stack is for a fault in lathe.
	Stack string `json:"stack,omitempty"`
}

// Common returns the Head of the answer that embeds it.
func (h *Head) Common() *Head { return h }

// Remarks are the sentences of an answer that may name a remedy.
type Remarks struct {
	Message remedy.Text `json:"message,omitempty"`
	// Warning has a line for each. The tuner lists its own in Warnings instead.
	Warning  remedy.Text   `json:"warning,omitempty"`
	Warnings []remedy.Text `json:"warnings,omitempty"`
	Note     remedy.Text   `json:"note,omitempty"`
	NextStep remedy.Text   `json:"next_step,omitempty"`
}

// Warn adds lines to Warning.
func (r *Remarks) Warn(lines ...remedy.Text) {
	r.Warning = remedy.Join("\n", append([]remedy.Text{r.Warning}, lines...)...)
}

// In returns the remarks with every remedy spelled out.
func (r Remarks) In(w remedy.Wording) Remarks {
	spell := func(text remedy.Text) remedy.Text { return remedy.Say(text.In(w)) }
	spelled := Remarks{Message: spell(r.Message), Warning: spell(r.Warning), Note: spell(r.Note), NextStep: spell(r.NextStep)}
	for _, warning := range r.Warnings {
		spelled.Warnings = append(spelled.Warnings, spell(warning))
	}
	return spelled
}

// ScriptFailure is the end of a failed script's output, and the build errors in all of it.
type ScriptFailure struct {
	Stderr string `json:"stderr"`
	// StderrLength is set if Stderr is not all of it.
	StderrLength  int      `json:"stderr_length,omitempty"`
	Errors        []string `json:"errors,omitzero"`
	ErrorsOmitted int      `json:"errors_omitted,omitempty"`
}

// Listing is an answer that goes out as plain text, unless it is an error.
type Listing struct {
	Head
	Lines []string `json:"-"`
}

// String returns the lines, and the remarks after them.
func (l *Listing) String() string {
	return remedy.Join("\n", append(remedy.Plain(l.Lines...), l.Warning, l.Note, l.NextStep)...).String()
}

// Place is a line of a file. Without a File, which is then the one that was asked about, it is a bare number in JSON.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

type fullPlace Place

// MarshalJSON writes a number, an object, or null for a place that is not known.
func (at Place) MarshalJSON() ([]byte, error) {
	switch {
	case at == Place{}:
		return []byte("null"), nil
	case at.File == "":
		return json.Marshal(at.Line)
	}
	return json.Marshal(fullPlace(at))
}

// UnmarshalJSON reads each of those.
func (at *Place) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &at.Line) == nil {
		return nil
	}
	return json.Unmarshal(text, (*fullPlace)(at))
}

// Round keeps three decimals.
func Round(value float64) float64 {
	return math.Round(value*1000) / 1000
}

// First returns at most limit items, and never nil, which JSON would spell as null.
func First[T any](items []T, limit int) []T {
	return append([]T{}, items[:min(len(items), limit)]...)
}

// CountBeyond is the value of a key such as num_reasons, which counts a list only if that was cut at a limit.
func CountBeyond[T any](items []T, limit int) int {
	if len(items) > limit {
		return len(items)
	}
	return 0
}
