package flow

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// paths classifies a function's blocks by where they lead.
type paths struct {
	ends, ignorable []bool
	initializer     []*ir.Block
}

// Ends reports whether every path from the block ends the program, or fails one of the
// standard library's own checks.
func (f *Function) Ends(block *ir.Block) bool { return f.paths != nil && f.paths.ends[block.Index] }

// Ignorable reports whether a block only ends the program, cleans up after an exception
// that goes on, or initializes a static local, which the language makes thread-safe.
func (f *Function) Ignorable(block *ir.Block) bool { return f.paths.ignorable[block.Index] }

// Initializer returns the first block of the initializer of a static local that holds a block, or nil.
// It leaves out an initializer whose result depends on which call comes first.
func (f *Function) Initializer(block *ir.Block) *ir.Block { return f.paths.initializer[block.Index] }

// HasInitializer reports whether any block has one.
func (f *Function) HasInitializer() bool {
	return slices.ContainsFunc(f.paths.initializer, func(first *ir.Block) bool { return first != nil })
}

// Initialized returns the symbol of the static local whose initializer starts at a block.
func Initialized(initializer *ir.Block) string {
	for _, in := range initializer.Preds[0].Instrs {
		if in.Op == ir.Call && len(in.Args) == 1 && in.Args[0].Global != nil {
			return strings.Replace(in.Args[0].Global.Name, "_ZGV", "_Z", 1)
		}
	}
	return ""
}

// EndsProgram reports whether a call never returns, throws or jumps, but for a failed check.
func (p *Program) EndsProgram(call *ir.Instr) bool {
	if call.Op != ir.Call {
		return false
	}
	target := p.Target(call)
	if target.Model != nil {
		return target.Model.Has(libmodel.Ends|libmodel.Checks) || target.Model.Has(libmodel.Throws) && p.isLibraryCheck(call)
	}
	return !target.Unknown && !slices.ContainsFunc(target.Functions, func(function *ir.Function) bool {
		return !p.Of(function).Ends(function.Body().Blocks[0])
	})
}

// isLibraryCheck reports whether a throw is the standard library's, or that of any library that has run out of memory.
func (p *Program) isLibraryCheck(throw *ir.Instr) bool {
	isOutOfMemory := len(throw.Args) == 3 && throw.Args[1].Global != nil && throw.Args[1].Global.Name == "_ZTISt9bad_alloc"
	return p.IsStandard(throw.Function()) || isOutOfMemory && !p.IsUser(throw.Function())
}

func findPaths(f *Function) *paths {
	blocks := f.Body().Blocks
	p := &paths{ends: make([]bool, len(blocks)), ignorable: make([]bool, len(blocks)), initializer: make([]*ir.Block, len(blocks))}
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
		if block.Is("init") && len(block.Preds) == 1 && block.Preds[0].Is("init.check") {
			p.addInitializer(block)
		}
	}
	for _, block := range blocks {
		p.ignorable[block.Index] = !block.Reachable() || p.ends[block.Index] && block.Index > 0 || p.initializer[block.Index] != nil
		for outer := block; outer != nil && !p.ignorable[block.Index]; outer = outer.Dominator() {
			if outer.Instrs[0].Op == ir.LandingPad {
				p.ignorable[block.Index] = !returns[block.Index] && !reachesHandler(outer)
			}
		}
	}
	return p
}

// addInitializer marks the blocks of an initializer, unless it uses a parameter or a local from outside itself.
func (p *paths) addInitializer(first *ir.Block) {
	blocks := slices.DeleteFunc(slices.Clone(first.Function.Body().Blocks), func(b *ir.Block) bool { return !first.Dominates(b) })
	isOutside := func(in *ir.Instr) bool { return !first.Dominates(in.Block) }
	isForeign := func(v ir.Value) bool {
		if v.Is(ir.Alloca) {
			return !strings.HasSuffix(v.Text, ".slot") && slices.ContainsFunc(v.Instr.Users, isOutside)
		}
		return v.Param != nil || v.Instr != nil && isOutside(v.Instr)
	}
	// If it throws, the function's locals are cleaned up, which is no part of its result.
	blocks = slices.DeleteFunc(blocks, func(block *ir.Block) bool {
		return slices.ContainsFunc(first.Function.Body().Blocks, func(pad *ir.Block) bool {
			return pad.Instrs[0].Op == ir.LandingPad && pad.Dominates(block) && !reachesHandler(pad)
		})
	})
	for _, block := range blocks {
		if slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return slices.ContainsFunc(in.Args, isForeign) }) {
			return
		}
	}
	for _, block := range blocks {
		p.initializer[block.Index] = first
	}
}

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
