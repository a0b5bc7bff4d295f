package verdict

import (
	"slices"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/depend"
	"lathe/internal/engine/ir"
)

// uncoveredReads returns the reads of a variable that may get bytes which their own iteration has not written.
func (v *variable) uncoveredReads() []access {
	own := v.accesses()
	return slices.DeleteFunc(slices.Clone(own), func(read access) bool { return read.writes || v.loop.isFilledBefore(read, own) })
}

func (l *instance) isFilledBefore(read access, own []access) bool {
	from := l.addressOf(read)
	size, isKnown := l.sizeOf(read)
	// covered is how far writes to fixed places have filled a read at a fixed place.
	covered := int64(0)
	for again := true; again; {
		again = false
		for _, write := range own {
			if l.Spend(1); !write.writes || write.behind || from.base == nil || l.addressOf(write).base != from.base || !l.isCertainBefore(write, read) {
				continue
			}
			if l.leavesString(write) && l.addressOf(write).equals(from) && read.measure.IsText() {
				return true
			}
			length, isExact := l.sizeOf(write)
			if !isExact || !write.isWhole() || l.restsOnFinishedLoop(write) {
				continue
			}
			if distance, ok := l.addressOf(write).distanceFrom(from); ok && write.size > 0 && distance <= covered && distance+write.size > covered {
				covered, again = distance+write.size, true
			}
			if covered >= read.size && read.size > 0 || isKnown && !l.sharesInnerLoop(write, read) &&
				l.tester.Covers(depend.Access{Offset: l.addressOf(write).Expr, Size: length, Inner: l.countersAround(write)}, l.subscriptOf(read, from.Expr, size)) {
				return true
			}
		}
	}
	return false
}

// leavesString reports whether a write always ends in a terminator, as snprintf's does.
func (l *instance) leavesString(write access) bool {
	return write.in.Op == ir.Call && write.measure.IsText() && l.Target(write.in).Model.AlwaysWritesText()
}

// inCommonFrame returns the frame that two accesses are both under, and the instructions of it that lead to them.
func inCommonFrame(a, b located) (*frame, *ir.Instr, *ir.Instr) {
	for ; a.frame != nil; a = (located{a.frame.parent, a.frame.call}) {
		for other := b; other.frame != nil; other = (located{other.frame.parent, other.frame.call}) {
			if other.frame == a.frame {
				return a.frame, a.in, other.in
			}
		}
	}
	return nil, nil, nil
}

// isCertainBefore reports whether a write has run, in all iterations of the loops that are only around it, whenever a read runs.
func (l *instance) isCertainBefore(write, read access) bool {
	common, _, reader := inCommonFrame(write.place(), read.place())
	for f, in := write.frame, write.in; ; f, in = f.parent, f.call {
		start := in
		for loop := in.Block.Loop; loop != nil && (f != common || !loop.Contains(reader.Block)); loop = loop.Parent {
			if !l.runsWhole(f, loop, start.Block) {
				return false
			}
			start = loop.Header.Instrs[0]
		}
		if f == common {
			return in != reader && start.Dominates(reader)
		}
		if f.recursive || f.call.Direct() == nil || l.isCallback(f) || slices.ContainsFunc(f.fn.Body().Blocks, func(b *ir.Block) bool {
			return b.Terminator().Op == ir.Ret && !start.Block.Dominates(b)
		}) {
			return false
		}
	}
}

// runsWhole reports whether a block runs in each iteration of a loop that only its count ends.
func (l *instance) runsWhole(f *frame, loop *ir.Loop, block *ir.Block) bool {
	test := l.counterOf(f, loop).test
	return test != nil && !slices.ContainsFunc(loop.Latches, func(latch *ir.Block) bool { return !block.Dominates(latch) }) &&
		!slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool {
			return b != test.Block && slices.ContainsFunc(normalSuccs(b), func(succ *ir.Block) bool { return !loop.Contains(succ) && !f.fn.Ends(succ) })
		})
}

// sharesInnerLoop reports whether a write's address moves with an inner loop that the read is in too, so that it may come later.
func (l *instance) sharesInnerLoop(write, read access) bool {
	return slices.ContainsFunc(l.countersAround(read), func(number affine.Expr) bool {
		return slices.ContainsFunc(affine.Closure(l.addressOf(write).Expr), func(t *affine.Term) bool { return t.Expr == number })
	})
}

// restsOnFinishedLoop reports whether an address holds the counter of a loop that was left earlier, and so only one of its values.
func (l *instance) restsOnFinishedLoop(acc access) bool {
	around := l.countersAround(acc)
	return hasTerm(l.addressOf(acc).Expr, func(t *affine.Term) bool {
		return t.Kind == affine.Counter && t.Expr != l.iteration && !slices.Contains(around, t.Expr)
	})
}

func (l *instance) countersAround(acc access) (numbers []affine.Expr) {
	for f, in := acc.frame, acc.in; f != nil; f, in = f.parent, f.call {
		for loop := in.Block.Loop; loop != nil && (f != l.root || loop != l.loop); loop = loop.Parent {
			numbers = append(numbers, l.counterOf(f, loop).inBody)
		}
	}
	slices.Reverse(numbers)
	return numbers
}
