package verdict

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// indexOfInstances maps each instance to the index of its source loop.
func indexOfInstances(loops []*sourceLoop) map[*ir.Loop]int {
	index := map[*ir.Loop]int{}
	for i, loop := range loops {
		for _, instance := range loop.instances {
			index[instance] = i
		}
	}
	return index
}

// addWork fills in how much each loop does, and which loops are around it.
func (a *analyzer) addWork(result *Result, loops []*sourceLoop) {
	index := indexOfInstances(loops)
	// enclosing returns the source loops around a block and, through calls, around its context.
	around := map[*profile.Context][]int{}
	enclosing := func(c *profile.Context, innermost *ir.Loop) []int {
		found := slices.Clip(around[c])
		for loop := innermost; loop != nil; loop = loop.Parent {
			if i, ok := index[loop]; ok {
				found = appendNew(found, i)
			}
		}
		return found
	}
	for _, c := range a.Contexts {
		if c.Parent != nil {
			around[c] = enclosing(c.Parent, c.Call.Block.Loop)
		}
		for loop, run := range c.Loops {
			if i, ok := index[loop]; ok && !slices.Contains(around[c], i) {
				result.Loops[i].Work = min(result.Loops[i].Work+run.Work, a.Work)
			}
		}
	}
	result.Work = a.Work
	// A loop around a recursive call is around all of that recursion.
	recurring := map[*profile.Context][]int{}
	for _, c := range a.Contexts {
		for call, run := range c.Calls {
			if slices.ContainsFunc(run.Callees, func(callee *profile.Context) bool { return callee.Parent != c }) {
				for _, i := range enclosing(c, call.Block.Loop) {
					recurring[c.Cycle] = appendNew(recurring[c.Cycle], i)
				}
			}
		}
	}
	for _, c := range a.Contexts {
		if c.Parent != nil {
			around[c] = enclosing(c.Parent, c.Call.Block.Loop)
		}
		for _, i := range recurring[c] {
			around[c] = appendNew(slices.Clip(around[c]), i)
		}
		for _, i := range around[c] {
			loops[i].recurses = loops[i].recurses || c.Recursive
		}
		for loop := range c.Loops {
			i, ok := index[loop]
			for _, outer := range enclosing(c, loop.Parent) {
				if ok && outer != i {
					result.Loops[i].Inside = appendNew(result.Loops[i].Inside, outer)
				}
			}
		}
	}
	for i := range result.Loops {
		slices.Sort(result.Loops[i].Inside)
	}
}
