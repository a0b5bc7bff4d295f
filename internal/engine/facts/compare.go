package facts

import (
	"cmp"
	"slices"
)

// Touch is one thing that a function does to the world, in its own terms.
type Touch struct {
	Access Access `json:"access"`
	Kind   Kind   `json:"kind"`
	Datum
	// At is a line that does it.
	At Place `json:"at"`
}

// Footprint is what must stay the same when a function is refactored.
type Footprint struct {
	Place
	Name       string   `json:"name"`
	Symbols    []string `json:"symbols"`
	Signatures []string `json:"signatures"`
	Ran        bool     `json:"ran,omitempty"`
	IO         bool     `json:"io,omitempty"`
	Opaque     []string `json:"opaque,omitempty"`
	Touches    []Touch  `json:"touches,omitempty"`
}

// IsCalled reports whether a name given by a user denotes the function.
func (f *Footprint) IsCalled(name string) bool {
	return (&Function{Name: f.Name, Symbols: f.Symbols, Signatures: f.Signatures}).IsCalled(name)
}

// Footprints reduces each function to what the run showed of it.
func (x *Index) Footprints() []Footprint {
	prints := make([]Footprint, len(x.Functions))
	for i, f := range x.Functions {
		prints[i] = Footprint{f.Place, f.Name, f.Symbols, f.Signatures, f.Calls > 0, f.IO != "", f.Opaque, nil}
		for _, effect := range f.Effects {
			for _, datum := range effect.Data {
				touch := Touch{effect.Access, effect.Kind, datum, effect.Sites[0].Place}
				if !effect.Static && !slices.ContainsFunc(prints[i].Touches, func(known Touch) bool {
					return known.Access == touch.Access && known.Key == touch.Key
				}) {
					prints[i].Touches = append(prints[i].Touches, touch)
				}
			}
		}
	}
	return prints
}

// Change is how one function differs between two analyses. Before or After is nil if it is only in the other.
type Change struct {
	Before, After      *Footprint
	Appeared, Vanished []Touch
	// NewCalls and GoneCalls are calls whose effects lathe cannot see.
	NewCalls, GoneCalls []string
}

// Current returns the later footprint, or else the only one.
func (c Change) Current() *Footprint { return cmp.Or(c.After, c.Before) }

// Compare pairs the functions of two analyses, and returns the pairs that differ and those without a partner.
func Compare(before, after []Footprint) []Change {
	partner, taken := make([]*Footprint, len(after)), make([]bool, len(before))
	// From the surest match to the loosest: then a function may move, and then change its parameters.
	for _, key := range []func(*Footprint) [2]string{
		func(f *Footprint) [2]string { return [2]string{f.File, f.Signatures[0]} },
		func(f *Footprint) [2]string { return [2]string{"", f.Signatures[0]} },
		func(f *Footprint) [2]string { return [2]string{f.File, f.Name} },
		func(f *Footprint) [2]string { return [2]string{"", f.Name} },
	} {
		free := map[[2]string][]int{}
		for i := range before {
			if !taken[i] {
				free[key(&before[i])] = append(free[key(&before[i])], i)
			}
		}
		for i := range after {
			if queue := free[key(&after[i])]; partner[i] == nil && len(queue) > 0 {
				partner[i], taken[queue[0]], free[key(&after[i])] = &before[queue[0]], true, queue[1:]
			}
		}
	}
	var changes []Change
	for i := range after {
		if change, differs := difference(partner[i], &after[i]); differs {
			changes = append(changes, change)
		}
	}
	for i := range before {
		if !taken[i] {
			changes = append(changes, Change{Before: &before[i]})
		}
	}
	return changes
}

func difference(before, after *Footprint) (c Change, differs bool) {
	c = Change{Before: before, After: after}
	if before == nil || before.Ran != after.Ran {
		return c, true
	}
	c.Appeared, c.Vanished = missingFrom(before, after), missingFrom(after, before)
	c.NewCalls = slices.DeleteFunc(slices.Clone(after.Opaque), func(name string) bool { return slices.Contains(before.Opaque, name) })
	c.GoneCalls = slices.DeleteFunc(slices.Clone(before.Opaque), func(name string) bool { return slices.Contains(after.Opaque, name) })
	return c, before.IO != after.IO || len(c.Appeared)+len(c.Vanished)+len(c.NewCalls)+len(c.GoneCalls) > 0
}

// missingFrom returns what only the second footprint has. A parameter is the same under its
// name if both know that name, and else at its position.
func missingFrom(first, second *Footprint) []Touch {
	knows := func(f *Footprint, t Touch) bool {
		return slices.ContainsFunc(f.Touches, func(other Touch) bool { return other.Kind == t.Kind && other.Name == t.Name })
	}
	return slices.DeleteFunc(slices.Clone(second.Touches), func(t Touch) bool {
		return slices.ContainsFunc(first.Touches, func(other Touch) bool {
			if other.Access != t.Access || other.Kind != t.Kind {
				return false
			}
			if t.Kind == Parameter && (knows(first, t) || knows(second, other)) {
				return other.Name == t.Name
			}
			return other.Key == t.Key
		})
	})
}
