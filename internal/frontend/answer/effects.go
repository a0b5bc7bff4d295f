package answer

import "lathe/internal/engine/facts"

// Effects is the answer of get_side_effects. It has Candidates if the name is Ambiguous, and otherwise a Footprint.
type Effects struct {
	Head
	NumCandidates int        `json:"num_candidates,omitempty"`
	Candidates    []Function `json:"candidates,omitempty"`
	*Footprint
}

// Function is one definition.
type Function struct {
	Name      string `json:"name"`
	File      string `json:"file"`
	First     int    `json:"start_line"`
	Last      int    `json:"end_line"`
	Instances int    `json:"num_instances,omitempty"`
}

// Footprint is what a function touched outside its calls.
type Footprint struct {
	Function Function `json:"function"`
	Coverage string   `json:"coverage"`
	Calls    uint64   `json:"num_calls,omitempty"`
	// Pure is nil if that is not known.
	Pure          *bool    `json:"pure_on_observed_inputs"`
	IO            bool     `json:"performs_file_io"`
	NumUnprofiled int      `json:"num_unprofiled_calls"`
	Unprofiled    []string `json:"unprofiled_calls"`
	// Unmapped is DiscoPoP's, and always 0.
	Unmapped  int           `json:"unmapped_records"`
	Summary   EffectSummary `json:"summary"`
	Truncated bool          `json:"truncated"`
	Writes    []Effect      `json:"writes"`
	Reads     []Effect      `json:"reads"`
	Unknown   []Effect      `json:"unknown_access,omitempty"`
	Notes     []string      `json:"notes"`
}

// EffectSummary also counts the effects that are left out.
type EffectSummary struct {
	Total      int                  `json:"num_effects"`
	ByAccess   map[facts.Access]int `json:"by_access"`
	ByKind     map[facts.Kind]int   `json:"by_kind"`
	NumCallees int                  `json:"num_contributing_callees"`
	Callees    []string             `json:"contributing_callees"`
}

// Effect is the reading or the writing of one piece of data.
type Effect struct {
	Name           string     `json:"name"`
	Kind           facts.Kind `json:"kind"`
	MemberOf       []string   `json:"member_of,omitempty"`
	OutsideNames   []string   `json:"outside_names,omitempty"`
	ThroughPointer bool       `json:"through_pointer"`
	// Source is observed or static.
	Source   string `json:"source"`
	NumSites int    `json:"num_sites"`
	Sites    []Site `json:"sites"`
}

// Site is a line with an Effect. Its File is empty if that is the function's.
type Site struct {
	File string   `json:"file,omitempty"`
	Line int      `json:"line"`
	Via  []string `json:"via"`
}
