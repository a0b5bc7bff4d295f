package facts

import (
	"cmp"
	"maps"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// Dependency orders the accesses of two lines to one location. Source is the earlier.
type Dependency struct {
	Type string `json:"type"`
	// Name is as the sink spells it.
	flow.Name
	// Aliases are other names of the same data: the source's, and the variables behind a pointer.
	Aliases []string `json:"aliases,omitempty"`
	Source  Place    `json:"source"`
	Sink    Place    `json:"sink"`
	// Carriers are the loops across whose iterations it holds.
	Carriers []Place `json:"carriers,omitempty"`
	// Uncarried is set when it also holds with no loop's iteration between the two.
	Uncarried bool `json:"uncarried,omitempty"`
	// Observed tells what the run showed from what was read from the code.
	Observed bool `json:"observed,omitempty"`
	// UnknownCall names a call at Source that may have written the location, which the run cannot show.
	UnknownCall string `json:"unknown_call,omitempty"`
}

// IsNamed reports whether any of the dependency's names is the given one.
func (d *Dependency) IsNamed(name string) bool {
	return name == d.Variable || name == d.Member || name == d.String() || slices.Contains(d.Aliases, name)
}

type dependencyKey struct {
	kind         profile.DependencyType
	name         flow.Name
	source, sink Place
}

type dependencySet struct {
	*flow.Program
	found map[dependencyKey]*Dependency
}

func findDependencies(p *flow.Program) []Dependency {
	set := dependencySet{p, map[dependencyKey]*Dependency{}}
	set.addObserved()
	set.addUnseenWrites()
	set.addEarlierReads()
	for _, module := range p.Modules {
		for _, f := range module.Functions {
			if f.Defined && module.IsUser(f) {
				p.Spend(len(f.Body().Instrs))
				set.addRegisters(f)
			}
		}
	}
	list := make([]Dependency, 0, len(set.found))
	for _, d := range slices.SortedFunc(maps.Values(set.found), func(a, b *Dependency) int {
		return cmp.Or(a.Sink.Compare(b.Sink), a.Source.Compare(b.Source),
			cmp.Compare(a.Variable, b.Variable), cmp.Compare(a.Member, b.Member), cmp.Compare(a.Type, b.Type))
	}) {
		slices.SortFunc(d.Carriers, Place.Compare)
		list = append(list, *d)
	}
	return list
}

func (s dependencySet) add(key dependencyKey, carrier *ir.Loop) *Dependency {
	d := s.found[key]
	if d == nil {
		d = &Dependency{Type: key.kind.String(), Name: key.name, Source: key.source, Sink: key.sink}
		s.found[key] = d
	}
	if carrier == nil {
		d.Uncarried = true
	} else if at := s.PlaceOf(carrier.Header.Function, carrier.Start); at.Line != 0 {
		d.Carriers = appendNew(d.Carriers, at)
	}
	return d
}

func (s dependencySet) addObserved() {
	known := map[profile.Access]located{}
	find := func(access profile.Access) located {
		if _, ok := known[access]; !ok {
			known[access] = locate(s.Program, access)
		}
		return known[access]
	}
	for _, d := range s.Dependencies {
		s.Spend(1)
		if d.Source.Site == nil || d.Source.IsBirth() {
			continue
		}
		source, sink := find(d.Source), find(d.Sink)
		if source.context == nil || sink.context == nil {
			continue
		}
		key := dependencyKey{d.Type, cmp.Or(sink.name, source.name), lineOf(s.Program, source.in), lineOf(s.Program, sink.in)}
		var carrier *ir.Loop
		if d.Carrier != nil {
			carrier = d.Carrier.Loop
		}
		// Temporaries, and the steps within one library call, are not the user's data flow.
		isInternal := source.in == sink.in && sink.context != d.Sink.Context && carrier == nil
		if key.name == (flow.Name{}) && !sink.origins.Includes(flow.Root{}) || isInternal {
			continue
		}
		key.name = cmp.Or(key.name, flow.Name{Variable: unnamed})
		found := s.add(key, carrier)
		found.Observed = true
		for _, alias := range slices.Concat(s.namesOf(source), s.namesOf(sink)) {
			if alias != "" && !found.IsNamed(alias) {
				found.Aliases = append(found.Aliases, alias)
			}
		}
	}
}

// unnamed stands for memory that no variable leads to.
const unnamed = "(unnamed)"

// namesOf returns an access's own name and, where its pointer has one origin, the names that callers have for it.
func (s dependencySet) namesOf(l located) []string {
	names := []string{l.name.Head()}
	origins := l.origins
	for c := l.context; c != nil && len(origins) == 1; c = c.Parent {
		if s.IsUser(c.Function) {
			names = append(names, s.Of(c.Function).NameOf(origins[0]).Head())
		}
		if origins[0].Param == nil || c.Parent == nil || c.Recursive {
			break
		}
		origins = s.Of(c.Parent.Function).Lift(c.Call, origins)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "this" })
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
