package analysis

import (
	"fmt"
	"slices"

	"lathe/internal/flow"
	"lathe/internal/ir"
)

// copiedArray is an array that a clause reads or writes whole, though the loop may use only a part.
type copiedArray struct {
	name string
	root flow.Root
	// home is the block in which a local comes to life, and nil for any other array.
	home *ir.Block
}

func (v *variable) asCopiedArray() copiedArray {
	array := copiedArray{name: v.name, root: v.root}
	if alloca := v.root.Instr; alloca != nil {
		array.home = alloca.Home()
	}
	return array
}

// refuseRacingCopies keeps any set of suggestions safe together. If the iterations of an outer
// loop each own a part of an array, an inner clause on the whole array would race with them.
func refuseRacingCopies(result *Result, loops []*sourceLoop) {
	for i, source := range loops {
		loop := &result.Loops[i]
		for _, outer := range loop.Inside {
			at := slices.IndexFunc(source.copiedArrays, func(array copiedArray) bool { return loops[outer].shares(array) })
			if loop.Pragma == nil || result.Loops[outer].Pragma == nil || at < 0 {
				continue
			}
			loop.Pragma, loop.Reasons = nil, []Reason{{Kind: StaticDependency,
				Message: fmt.Sprintf("the loop would need a copy of all of `%s` for each thread, which would race with the loop "+
					"around it at %s:%d", source.copiedArrays[at].name, result.Loops[outer].File, result.Loops[outer].Line),
				Hint: "run the outer loop in parallel instead"}}
		}
	}
}

// shares reports whether the threads of a parallel loop would all see the same array.
func (s *sourceLoop) shares(array copiedArray) bool {
	if array.root != (flow.Root{}) && slices.Contains(s.privateRoots, array.root) {
		return false
	}
	return array.home == nil || slices.ContainsFunc(s.instances, func(loop *ir.Loop) bool {
		return loop.Header.Function == array.home.Function && !loop.Contains(array.home)
	})
}
