package flow

import (
	"slices"

	"lathe/internal/ir"
	"lathe/internal/libmodel"
)

// paths classifies a function's blocks by where they lead.
type paths struct{ ends, ignorable []bool }

// Ends reports whether every path from the block ends the program, or fails one of the
// standard library's own checks.
func (f *Function) Ends(block *ir.Block) bool { return f.paths != nil && f.paths.ends[block.Index] }

// Ignorable reports whether a block only ends the program, cleans up after an exception
// that goes on, or initializes a static local, which the language makes thread-safe.
func (f *Function) Ignorable(block *ir.Block) bool { return f.paths.ignorable[block.Index] }

// EndsProgram reports whether a call never returns, throws or jumps, but for a failed check.
func (p *Program) EndsProgram(call *ir.Instr) bool {
	if call.Op != ir.Call {
		return false
	}
	target := p.Target(call)
	if target.Model != nil {
		return target.Model.Has(libmodel.Ends|libmodel.Checks) || target.Model.Has(libmodel.Throws) && p.IsStandard(call.Function())
	}
	return !target.Unknown && !slices.ContainsFunc(target.Functions, func(function *ir.Function) bool {
		return !p.Of(function).Ends(function.Body().Blocks[0])
	})
}

func findPaths(f *Function) *paths {
	blocks := f.Body().Blocks
	p := &paths{ends: make([]bool, len(blocks)), ignorable: make([]bool, len(blocks))}
	returns := make([]bool, len(blocks))
	for changed := true; changed; {
		changed = false
		for _, block := range slices.Backward(blocks) {
			ends := p.ends[block.Index] || f.blockEnds(block, p.ends)
			mayReturn := block.Terminator().Op == ir.Ret ||
				slices.ContainsFunc(block.Succs, func(succ *ir.Block) bool { return returns[succ.Index] })
			changed = changed || ends != p.ends[block.Index] || mayReturn != returns[block.Index]
			p.ends[block.Index], returns[block.Index] = ends, mayReturn
		}
	}
	for _, block := range blocks {
		p.ignorable[block.Index] = !block.Reachable() || p.ends[block.Index] && block.Index > 0
		for outer := block; outer != nil && !p.ignorable[block.Index]; outer = outer.Dominator() {
			if outer.Instrs[0].Op == ir.LandingPad {
				p.ignorable[block.Index] = !returns[block.Index] && !reachesHandler(outer)
			} else if outer.Is("init") && len(outer.Preds) == 1 && outer.Preds[0].Is("init.check") && !slices.ContainsFunc(outer.Instrs, loadsLocal) {
				p.ignorable[block.Index] = true
			}
		}
	}
	return p
}

// loadsLocal marks an initializer whose result depends on which call comes first.
func loadsLocal(in *ir.Instr) bool { return in.Op == ir.Load && in.Args[0].Base().Is(ir.Alloca) }

func reachesHandler(pad *ir.Block) bool {
	found := false
	ir.Walk([]*ir.Block{pad}, func(block *ir.Block) []*ir.Block {
		found = found || beginsCatch(block)
		return block.Succs
	})
	return found
}

func (f *Function) blockEnds(block *ir.Block, ends []bool) bool {
	if slices.ContainsFunc(block.Instrs, f.program.EndsProgram) {
		return true
	}
	last := block.Terminator()
	if last.Op == ir.Unreachable {
		// Alone it marks an impossible case; after a call, that call leaves some other way.
		return len(block.Instrs) == 1 || block.Instrs[len(block.Instrs)-2].Op != ir.Call
	}
	if last.Op == ir.Call && len(block.Succs) > 0 {
		return !last.CallHas("noreturn") && ends[block.Succs[0].Index]
	}
	return len(block.Succs) > 0 && !slices.ContainsFunc(block.Succs, func(succ *ir.Block) bool { return !ends[succ.Index] })
}
