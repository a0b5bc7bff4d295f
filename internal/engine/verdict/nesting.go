package verdict

import (
	"fmt"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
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
			if loop.Pragma == nil || result.Loops[outer].Pragma == nil {
				continue
			}
			if array := source.racingArray(loops[outer]); array != "" {
				loop.Pragma, loop.Reasons = nil, []Reason{{Kind: StaticDependency,
					Message: fmt.Sprintf("a pragma here and one on the loop around it at %s:%d would race on `%s`, since this loop's clause would copy the whole array",
						result.Loops[outer].File, result.Loops[outer].Line, array),
					Hint: "run the outer loop in parallel instead"}}
			}
		}
	}
}

func (s *sourceLoop) racingArray(outer *sourceLoop) string {
	for _, array := range s.copiedArrays {
		if outer.shares(array) {
			return array.name
		}
	}
	return ""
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
