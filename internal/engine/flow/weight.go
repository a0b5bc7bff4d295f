package flow

import "lathe/internal/engine/ir"

// Weight counts the instructions that an optimizer would leave of one iteration of a loop or,
// for nil, of one call of the function. Inner loops and callees are not included.
func Weight(f *ir.Function, loop *ir.Loop) uint64 {
	count, blocks := uint64(1), f.Body().Blocks
	if loop != nil {
		blocks = loop.Blocks
	}
	for _, block := range blocks {
		if block.Loop != loop {
			continue
		}
		for _, in := range block.Instrs {
			if in.IsBinary() || (in.Op == ir.Load || in.Op == ir.Store) && !in.Address().IsRegister() ||
				in.Op == ir.Call && !in.IsMarker() {
				count++
			}
		}
	}
	return count
}
