package libmodel

import (
	"slices"

	"lathe/internal/engine/ir"
)

// TokenCalls returns all calls of strtok in the function of one, if that function starts each split itself and no callee
// starts another. The results then point into those calls' own arguments. Otherwise it returns nil.
func TokenCalls(call *ir.Instr) []*ir.Instr {
	if !isStrtok(call) {
		return nil
	}
	own := call.Function()
	calls := slices.DeleteFunc(slices.Clone(own.Body().Instrs), func(in *ir.Instr) bool { return !isStrtok(in) })
	if slices.ContainsFunc(calls, func(next *ir.Instr) bool { return SplitStart(next, calls) == nil }) {
		return nil
	}
	for reached, i := []*ir.Function{own}, 0; i < len(reached); i++ {
		for _, in := range reached[i].Body().Instrs {
			callee := in.Direct()
			if i > 0 && isStrtok(in) || callee == own {
				return nil
			}
			if callee != nil && callee.Defined && !slices.Contains(reached, callee) {
				reached = append(reached, callee)
			}
		}
	}
	return calls
}

// SplitStart returns the last of some calls of strtok that is given a text on every way to one of them, or nil.
func SplitStart(call *ir.Instr, calls []*ir.Instr) *ir.Instr {
	for _, start := range slices.Backward(calls) {
		if start.Args[0].Text != "null" && (start == call || start.Dominates(call)) {
			return start
		}
	}
	return nil
}

func isStrtok(in *ir.Instr) bool {
	return in.Op == ir.Call && in.CalleeName() == "strtok" && len(in.Args) == 2
}
