package ir

import (
	"regexp"
	"slices"
)

// Loop is a natural loop: the blocks that a header dominates and that can return to it.
// A path that never returns, such as the way to a break, lies outside it.
type Loop struct {
	Header *Block
	// Latches are the blocks that jump back to the header.
	Latches []*Block
	// Blocks are in the order of the text, and include those of inner loops.
	Blocks []*Block
	Parent *Loop
	// Start and End are the statement's range. They are zero for a loop made by goto or by the compiler.
	Start, End Location
	// IsFunction marks a stand-in that holds a whole function, whose calls are judged as iterations are.
	IsFunction bool
}

// Contains reports whether the block lies in the loop, at any depth.
func (l *Loop) Contains(b *Block) bool {
	if l.IsFunction {
		return b.Function == l.Header.Function
	}
	for inner := b.Loop; inner != nil; inner = inner.Parent {
		if inner == l {
			return true
		}
	}
	return false
}

// Covers reports whether a location lies within the loop's statement.
func (l *Loop) Covers(at Location) bool {
	return at.File == l.Start.File && !at.Before(l.Start) && !l.End.Before(at)
}

var loopHint = regexp.MustCompile(`^!\{!"llvm\.loop\.([\w.]+)"(?:, i\d+ (\w+))?`)

// Hints returns what the loop's metadata tells the optimizer, such as "vectorize.width" with its number.
func (l *Loop) Hints() map[string]string {
	m, hints := l.Header.Function.Module, map[string]string{}
	for _, latch := range l.Latches {
		for _, item := range m.node(latch.Terminator().loopMetadata).items {
			if match := loopHint.FindStringSubmatch(m.metadataLines[item]); match != nil {
				hints[match[1]] = match[2]
			}
		}
	}
	return hints
}

// Reachable reports whether some path leads from the entry to the block.
func (b *Block) Reachable() bool { return b.order != 0 }

// Dominates reports whether every path from the entry to other passes through b.
func (b *Block) Dominates(other *Block) bool {
	for other != nil && other.order > b.order {
		other = other.dominator
	}
	return other == b
}

// Dominator returns the nearest block that dominates b, or nil for the entry.
func (b *Block) Dominator() *Block { return b.dominator }

// Dominates reports whether in runs before other on every path to other.
func (in *Instr) Dominates(other *Instr) bool {
	if in.Block == other.Block {
		return in.Index < other.Index
	}
	return in.Block.Dominates(other.Block)
}

func (b *Body) reversePostorder() []*Block {
	if len(b.Blocks) == 0 {
		return nil
	}
	var order []*Block
	visitedSuccs := map[*Block]int{b.Blocks[0]: 0}
	for stack := []*Block{b.Blocks[0]}; len(stack) > 0; {
		block := stack[len(stack)-1]
		next := visitedSuccs[block]
		if next == len(block.Succs) {
			order, stack = append(order, block), stack[:len(stack)-1]
			continue
		}
		visitedSuccs[block]++
		if _, seen := visitedSuccs[block.Succs[next]]; !seen {
			visitedSuccs[block.Succs[next]] = 0
			stack = append(stack, block.Succs[next])
		}
	}
	slices.Reverse(order)
	return order
}

// findDominators is the iterative algorithm of Cooper, Harvey and Kennedy.
func (b *Body) findDominators() {
	order := b.reversePostorder()
	for i, block := range order {
		block.order = i + 1
	}
	for changed := len(order) > 1; changed; {
		changed = false
		for _, block := range order[1:] {
			var common *Block
			for _, pred := range block.Preds {
				if pred.dominator != nil || pred == order[0] {
					common = commonDominator(common, pred)
				}
			}
			if common != block.dominator {
				block.dominator, changed = common, true
			}
		}
	}
}

func commonDominator(a, b *Block) *Block {
	for a != nil && a != b {
		if a.order > b.order {
			a = a.dominator
		} else {
			b = b.dominator
		}
	}
	return b
}

func (b *Body) findLoops() {
	headers := slices.DeleteFunc(slices.Clone(b.Blocks), func(block *Block) bool { return !block.Reachable() })
	slices.SortFunc(headers, func(x, y *Block) int { return x.order - y.order })
	for _, header := range headers {
		var latches []*Block
		for _, pred := range header.Preds {
			if pred.Reachable() && header.Dominates(pred) && !slices.Contains(latches, pred) {
				latches = append(latches, pred)
			}
		}
		if len(latches) > 0 {
			b.Loops = append(b.Loops, newLoop(header, latches))
		}
	}
}

func newLoop(header *Block, latches []*Block) *Loop {
	loop := &Loop{Header: header, Latches: latches, Parent: header.Loop, Blocks: []*Block{header}}
	header.Loop = loop
	for pending := slices.Clone(latches); len(pending) > 0; {
		block := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if block.Loop != loop && block.Reachable() {
			block.Loop = loop
			loop.Blocks = append(loop.Blocks, block)
			pending = append(pending, block.Preds...)
		}
	}
	slices.SortFunc(loop.Blocks, func(x, y *Block) int { return x.Index - y.Index })
	for _, latch := range latches {
		if id := latch.Terminator().loopMetadata; id >= 0 {
			loop.Start, loop.End = header.Function.Module.loopRange(id)
		}
	}
	return loop
}

// InOrder returns the blocks so that each follows those that lead to it, ignoring jumps to the first.
// It reports false if there is another cycle. One block must dominate the others; unreachable ones are left out.
func InOrder(blocks []*Block) ([]*Block, bool) {
	ordered := slices.DeleteFunc(slices.Clone(blocks), func(b *Block) bool { return !b.Reachable() })
	slices.SortFunc(ordered, func(x, y *Block) int { return x.order - y.order })
	for _, block := range ordered[1:] {
		if slices.ContainsFunc(block.Preds, func(pred *Block) bool { return pred.order >= block.order }) {
			return nil, false
		}
	}
	return ordered, true
}

// Walk visits each block once, starting from some, and goes on to those that visit returns.
func Walk(from []*Block, visit func(*Block) []*Block) {
	seen := map[*Block]bool{}
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		if block := pending[0]; !seen[block] {
			seen[block] = true
			pending = append(pending, visit(block)...)
		}
	}
}

// Reaches reports whether other may run after in, within one call of their function.
func (in *Instr) Reaches(other *Instr) bool {
	found := in.Block == other.Block && in.Index < other.Index
	Walk(in.Block.Succs, func(block *Block) []*Block {
		if found = found || block == other.Block; found {
			return nil
		}
		return block.Succs
	})
	return found
}
