package facts

import (
	"cmp"
	"slices"
	"strings"
)

// Access is what an effect does.
type Access string

// The accesses, in the order of their rank. Unknown is for data handed to code that lathe cannot see.
const (
	Write   Access = "write"
	Read    Access = "read"
	Unknown Access = "unknown"
)

// Kind is how a function reaches the data.
type Kind string

// The kinds, in the order of their rank.
const (
	// Global includes static locals and static members.
	Global Kind = "global"
	// Parameter is memory reached through one, or through this.
	Parameter Kind = "parameter"
	Other     Kind = "other"
)

// MaxSites is how many sites are kept for one effect.
const MaxSites = 50

// Effect is a function's access, with its callees, to data that outlives the call.
type Effect struct {
	Access Access `json:"access"`
	Kind   Kind   `json:"kind"`
	// Name is as spelled at the access, and MemberOf holds the variables of which it is a member there.
	Name     string   `json:"name"`
	MemberOf []string `json:"member_of,omitempty"`
	// Data is what the function itself calls the memory.
	Data           []Datum `json:"data"`
	ThroughPointer bool    `json:"through_pointer,omitempty"`
	// Static marks a global that the code names on a path that did not run, or that is Constant.
	Static   bool `json:"static,omitempty"`
	Constant bool `json:"constant,omitempty"`
	// Sites has the shortest chains first. NumSites counts those that were dropped too.
	Sites    []Site `json:"sites"`
	NumSites int    `json:"num_sites"`
	// Callees are the functions on the chains of all sites.
	Callees []string `json:"callees,omitempty"`

	file string
}

// Datum is data in the terms of the function that has the effect.
type Datum struct {
	// Name is a global, a parameter or a member of this.
	Name string `json:"name"`
	// Key stays the same when a parameter or a local is renamed.
	Key string `json:"key"`
}

// Site is a line that makes an access.
type Site struct {
	Place
	// Via holds the signatures of the project's functions on the way there, and is empty for the function's own line.
	Via []string `json:"via,omitempty"`
}

type effectKey struct {
	access Access
	kind   Kind
	name   string
}

// OutsideNames returns the function's own names for the data, where they differ from Name.
func (e *Effect) OutsideNames() (names []string) {
	for _, datum := range e.Data {
		if datum.Name != e.Name && datum.Name != "" && (len(e.MemberOf) != 1 || e.MemberOf[0] != datum.Name || len(e.Callees) > 0) {
			names = appendNew(names, datum.Name)
		}
	}
	return names
}

// IsNamed reports whether any of the effect's names is the given one.
func (e *Effect) IsNamed(name string) bool {
	return name == e.Name || slices.Contains(e.MemberOf, name) || slices.Contains(e.OutsideNames(), name)
}

func (e *Effect) addSite(site Site) {
	if last := len(e.Sites) - 1; last >= 0 && e.Sites[last].Place == site.Place && slices.Equal(e.Sites[last].Via, site.Via) {
		return
	}
	for _, callee := range site.Via {
		e.Callees = appendNew(e.Callees, callee)
	}
	e.Sites = append(e.Sites, site)
}

func (e *Effect) finish() {
	foreign := func(s Site) int { return min(len(strings.TrimPrefix(s.File, e.file)), 1) }
	slices.SortFunc(e.Sites, func(a, b Site) int {
		return cmp.Or(len(a.Via)-len(b.Via), foreign(a)-foreign(b), a.Compare(b.Place), slices.Compare(a.Via, b.Via))
	})
	e.Sites = slices.CompactFunc(e.Sites, func(a, b Site) bool { return a.Place == b.Place && slices.Equal(a.Via, b.Via) })
	e.NumSites, e.Sites = len(e.Sites), e.Sites[:min(len(e.Sites), MaxSites)]
	slices.Sort(e.Callees)
	slices.Sort(e.MemberOf)
	slices.SortFunc(e.Data, func(a, b Datum) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key)) })
}

func compareEffects(a, b Effect) int {
	rank := func(e Effect) []int {
		static := 0
		if e.Static {
			static = 1
		}
		return []int{
			slices.Index([]Access{Write, Read, Unknown}, e.Access), slices.Index([]Kind{Global, Parameter, Other}, e.Kind),
			len(e.Sites[0].Via), static,
		}
	}
	return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name))
}
