package pipeline

import (
	"fmt"
	"slices"
)

// identity is what a loop is recognized by in a later analysis. Lines are no part of it.
type identity struct {
	File     string `json:"file"`
	Function string `json:"function"`
	// Header and Body are digests of the loop's first line and of all its lines.
	Header string `json:"header"`
	Body   string `json:"body"`
}

// knownLoop has id 0 until it is first suggested. Such loops are recorded too, so that an equal
// loop next to a suggested one cannot take its id.
type knownLoop struct {
	identity
	ID int `json:"id,omitempty"`
}

// idRegistry hands out suggestion ids. It never gives one loop's id to another.
type idRegistry struct {
	Last  int         `json:"last"`
	Loops []knownLoop `json:"loops"`
	// Named has the ids of the patches that change a directive, by what each does. Equal ones share a name.
	Named map[string][]int `json:"named,omitempty"`
}

// named returns the first of a name's ids that is not taken, or a new one.
func (r *idRegistry) named(name string, isTaken func(id int) bool) int {
	if at := slices.IndexFunc(r.Named[name], func(id int) bool { return !isTaken(id) }); at >= 0 {
		return r.Named[name][at]
	}
	if r.Last++; r.Named == nil {
		r.Named = map[string][]int{}
	}
	r.Named[name] = append(r.Named[name], r.Last)
	return r.Last
}

// resemblances go from the surest match to the loosest: the same loop, then one whose file or
// function was renamed, then one whose body was edited.
var resemblances = []func(identity) identity{
	func(i identity) identity { return i },
	func(i identity) identity { return identity{Function: i.Function, Body: i.Body} },
	func(i identity) identity { return identity{File: i.File, Body: i.Body} },
	func(i identity) identity { return identity{File: i.File, Function: i.Function, Header: i.Header} },
}

// assign returns the id of each loop, in source order. A suggested loop that has none gets a new one.
// exists says whether a file is still there: loops of one that is were not renamed away.
func (r *idRegistry) assign(loops []identity, suggested func(int) bool, exists func(file string) bool) []int {
	ids := make([]int, len(loops))
	matched, taken := make([]bool, len(loops)), make([]bool, len(r.Loops))
	for _, key := range resemblances {
		free := map[identity][]int{}
		for i, known := range r.Loops {
			if k := key(known.identity); !taken[i] && (k.File != "" || !exists(known.File)) {
				free[k] = append(free[k], i)
			}
		}
		for i, loop := range loops {
			if queue := free[key(loop)]; !matched[i] && len(queue) > 0 {
				ids[i], matched[i], taken[queue[0]] = r.Loops[queue[0]].ID, true, true
				free[key(loop)] = queue[1:]
			}
		}
	}
	var present, absent []knownLoop
	for i, loop := range loops {
		if ids[i] == 0 && suggested(i) {
			r.Last++
			ids[i] = r.Last
		}
		present = append(present, knownLoop{loop, ids[i]})
	}
	// A loop that is out of sight, say under another configuration, may come back.
	for i, known := range r.Loops {
		if !taken[i] && known.ID != 0 {
			absent = append(absent, known)
		}
	}
	r.Loops = slices.Concat(present, absent)
	return ids
}

// alternative returns the id of a loop's further rewrite.
func (r *idRegistry) alternative(loop int, variant string) int {
	return r.named(fmt.Sprint(loop, " ", variant), func(int) bool { return false })
}
