package verdict

import (
	"iter"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// search visits the instructions that may run after one, and goes past those for which visit is true.
func search(after *ir.Instr, visit func(*ir.Instr) bool) {
	rest := after.Block.Instrs[after.Index-after.Block.Instrs[0].Index+1:]
	if !slices.ContainsFunc(rest, func(in *ir.Instr) bool { return !visit(in) }) {
		searchFrom(after.Block.Succs, visit)
	}
}

// searchFrom is search, from the start of some blocks.
func searchFrom(blocks []*ir.Block, visit func(*ir.Instr) bool) {
	ir.Walk(blocks, func(block *ir.Block) []*ir.Block {
		if slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return !visit(in) }) {
			return nil
		}
		return block.Succs
	})
}

// searchBack visits the instructions that may run before one, and goes past those for which
// visit is true. It reports whether it reached the function's entry.
func searchBack(before *ir.Instr, visit func(*ir.Instr) bool) (reachedEntry bool) {
	scan := func(block *ir.Block, instrs []*ir.Instr) []*ir.Block {
		for _, in := range slices.Backward(instrs) {
			if !visit(in) {
				return nil
			}
		}
		reachedEntry = reachedEntry || block.Index == 0
		return block.Preds
	}
	preds := scan(before.Block, before.Block.Instrs[:before.Index-before.Block.Instrs[0].Index])
	ir.Walk(preds, func(block *ir.Block) []*ir.Block { return scan(block, block.Instrs) })
	return reachedEntry
}

func reads(f *flow.Function, in *ir.Instr, root flow.Root) bool {
	read, _ := f.Touches(in)
	return read.Includes(root)
}

func writes(f *flow.Function, in *ir.Instr, root flow.Root) bool {
	_, written := f.Touches(in)
	return written.Includes(root)
}

// firstInIteration returns an instruction that passes a test and that an iteration can reach
// without passing one that stops the search, or nil.
func (l *instance) firstInIteration(wanted, stops func(*ir.Instr) bool) (found *ir.Instr) {
	searchFrom([]*ir.Block{l.loop.Header}, func(in *ir.Instr) bool {
		if found == nil && l.contains(in) && wanted(in) {
			found = in
		}
		return found == nil && l.contains(in) && !stops(in)
	})
	return found
}

// onEveryPath reports whether each iteration runs an instruction that passes the test.
func (l *instance) onEveryPath(test func(*ir.Instr) bool) bool {
	endsIteration := func(in *ir.Instr) bool { return slices.Contains(in.Targets, l.loop.Header) && in.Op != ir.Phi }
	return l.firstInIteration(endsIteration, test) == nil
}

// runsOnce reports whether an instruction runs exactly once in each iteration.
func (l *instance) runsOnce(in *ir.Instr) bool {
	return l.onEveryPath(func(other *ir.Instr) bool { return other == in }) && !l.repeatsInIteration(in)
}

func (l *instance) repeatsInIteration(in *ir.Instr) (repeats bool) {
	search(in, func(next *ir.Instr) bool {
		repeats = repeats || next == in
		return !repeats && next.Block != l.loop.Header && l.contains(next)
	})
	return repeats
}

// guards yields the two-way branches, within an iteration and a frame, that decide whether an instruction runs, with the way to it.
func (l *instance) guards(f *frame, in *ir.Instr) iter.Seq2[*ir.Instr, int] {
	return func(yield func(*ir.Instr, int) bool) {
		for block := in.Block; block != nil && (f != l.root || l.loop.Contains(block) && block != l.loop.Header); block = block.Dominator() {
			if len(block.Preds) != 1 {
				continue
			}
			branch := block.Preds[0].Terminator()
			if branch.Op == ir.Br && len(branch.Args) > 0 && branch != l.form.exit && !yield(branch, slices.Index(branch.Targets, block)) {
				return
			}
		}
	}
}

// isPure reports whether an instruction of the loop's function changes nothing that a later statement could see.
func (l *instance) isPure(in *ir.Instr) bool {
	if in.IsMarker() {
		return true
	}
	_, written := l.fn.Touches(in)
	return l.HazardOf(in) == nil && !l.EndsProgram(in) && !slices.ContainsFunc(written, func(o flow.Origin) bool {
		isTemporary := o.Instr != nil && (o.Instr.Op != ir.Alloca && o.Instr == in ||
			o.Instr.Op == ir.Alloca && l.fn.Variable(o.Instr.Name) == nil)
		return !isTemporary
	})
}

func (l *instance) allPure(instrs []*ir.Instr, except ...*ir.Instr) bool {
	return !slices.ContainsFunc(instrs, func(in *ir.Instr) bool { return !slices.Contains(except, in) && !l.isPure(in) })
}
