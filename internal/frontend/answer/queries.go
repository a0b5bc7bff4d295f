package answer

import (
	"lathe/internal/engine/hotspot"
	"lathe/internal/engine/verdict"
)

// Hotspots is the answer of get_hotspots.
type Hotspots struct {
	Head
	Total     int                     `json:"num_regions"`
	ByHotness map[hotspot.Hotness]int `json:"num_regions_by_hotness,omitempty"`
	RankedBy  string                  `json:"ranked_by,omitempty"`
	Configs   []string                `json:"configs,omitempty"`
	Truncated bool                    `json:"truncated,omitempty"`
	Regions   []Hotspot               `json:"regions"`
}

// Hotspot is a loop or, with a Name, a function.
type Hotspot struct {
	File      string            `json:"file"`
	Line      int               `json:"line"`
	EndLine   int               `json:"end_line"`
	Type      string            `json:"type"`
	Name      string            `json:"name,omitempty"`
	Construct verdict.Construct `json:"construct,omitempty"`
	Hotness   hotspot.Hotness   `json:"hotness"`
	Share     float64           `json:"share"`
	// Runtimes has the seconds in each of the Configs.
	Runtimes   []float64 `json:"runtimes,omitempty"`
	MaxRuntime *float64  `json:"max_runtime,omitempty"`
	ID         string    `json:"pattern_id,omitempty"`
}

// Direction says which ends of a Dependency lie in the lines that were asked about.
type Direction string

// The directions.
const (
	Incoming Direction = "incoming"
	Outgoing Direction = "outgoing"
	Within   Direction = "intra_region"
)

// Dependencies is the answer of get_data_dependencies.
type Dependencies struct {
	Head
	Lines
	Total            int                        `json:"num_dependencies"`
	Truncated        bool                       `json:"truncated,omitempty"`
	ByDirection      map[Direction]int          `json:"num_dependencies_by_direction,omitempty"`
	IncomingExcluded bool                       `json:"incoming_excluded_due_to_var_name_filter,omitempty"`
	Dependencies     map[Direction][]Dependency `json:"dependencies"`
}

// Dependency orders two accesses to one location. Source is the earlier.
type Dependency struct {
	Type    string   `json:"dep_type"`
	Name    string   `json:"var_name"`
	Member  string   `json:"member,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	Source  Place    `json:"source"`
	Sink    Place    `json:"sink"`
	// Origin is static, or empty for one that the run showed.
	Origin      string  `json:"origin,omitempty"`
	UnknownCall string  `json:"may_be_written_by,omitempty"`
	CarriedBy   []Place `json:"carried_by,omitempty"`
	AlsoWithin  bool    `json:"also_within_iteration,omitempty"`
}
