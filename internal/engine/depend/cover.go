package depend

import (
	"slices"

	"lathe/internal/engine/affine"
)

// Covers reports whether, in each iteration, every byte that read touches is also touched by write.
//
// The caller vouches for the order, and that the write is certain: write.Inner lists all inner loops around it, each
// runs its full trip count, and the write runs whenever write.Facts hold.
func (l *Loop) Covers(write, read Access) bool {
	exprs := write.exprs()
	for _, f := range write.Facts {
		exprs = append(exprs, f.Expr)
	}
	area := region{start: write.Offset, size: write.Size, needs: write.Facts}
	for _, x := range affine.Closure(exprs...) {
		inner := x.Kind == affine.Counter && x.Expr != l.counter
		if inner && len(x.Args) > 0 {
			area.loops = append(area.loops, sweep{x, x.Args[0], x.Args[1]})
		} else if inner || x.Kind == affine.Varying && !slices.Contains(affine.Closure(l.counter), x) {
			return false
		}
	}
	if slices.ContainsFunc(slices.Concat(area.operands(), operands(write.Offset)), func(x *affine.Term) bool { return x.Kind == affine.Varying }) {
		return false
	}
	read = newRenaming(func(x *affine.Term) bool { return x.Expr != l.counter && x.Kind != affine.PerIteration }).access(read)
	c := coverer{l.t.Assume().About(append(read.exprs(), l.counter)...).Assume(read.Facts...), read, maxCases}
	return c.covers(area)
}

// A region is size bytes from start, written in each iteration of some loops, outermost first, if the needs hold.
type region struct {
	start, size affine.Expr
	loops       []sweep
	needs       []affine.Fact
}

// A sweep is a loop that runs while step*counter < span.
type sweep struct {
	counter    *affine.Term
	step, span affine.Expr
}

// operands returns the terms of all but the start.
func (r region) operands() []*affine.Term {
	terms := operands(r.size)
	for _, f := range r.needs {
		terms = append(terms, operands(f.Expr)...)
	}
	for _, k := range r.loops {
		terms = slices.Concat(terms, operands(k.step), operands(k.span))
	}
	return terms
}

// at returns the part of r in which the counter of loop i has the given value.
func (r region) at(i int, value affine.Expr) region {
	k := r.loops[i]
	put := newRenaming(func(*affine.Term) bool { return false })
	put.copies[k.counter] = value
	part := region{start: put.expr(r.start), size: put.expr(r.size)}
	part.needs = []affine.Fact{{Expr: value}, {Expr: k.span.Plus(-1)}, affine.Less(k.step.Mul(value), k.span)}
	for _, f := range r.needs {
		part.needs = append(part.needs, affine.Fact{Expr: put.expr(f.Expr), Is: f.Is})
	}
	for _, o := range slices.Concat(r.loops[:i], r.loops[i+1:]) {
		part.loops = append(part.loops, sweep{o.counter, put.expr(o.step), put.expr(o.span)})
	}
	return part
}

type coverer struct {
	scope *affine.Scope
	read  Access
	left  int
}

// covers removes the loops of r one by one: it merges adjacent writes, or picks the iteration that meets the read.
func (c *coverer) covers(r region) bool {
	if c.left--; c.left < 0 {
		return false
	}
	if len(r.loops) == 0 {
		inside := Guard{affine.AtMost(r.start, c.read.Offset), affine.AtMost(c.read.Offset.Add(c.read.Size), r.start.Add(r.size))}
		// Proves takes for granted that a divisor is not zero, which only the read's own expressions show.
		goals := slices.Concat(r.needs, inside)
		return !slices.ContainsFunc(goals, func(f affine.Fact) bool { return !c.defined(f.Expr) || !c.scope.Proves(f) })
	}
	t := r.start.Table()
	for i, k := range slices.Backward(r.loops) {
		stride, rest := r.start.Split(k.counter)
		if k.step != t.Const(1) || stride != r.size && stride != r.size.Neg() ||
			slices.Contains(slices.Concat(r.operands(), operands(rest)), k.counter) {
			continue
		}
		first := t.Const(0)
		if stride != r.size {
			first = k.span.Plus(-1)
		}
		merged := r.at(i, first)
		merged.size = r.size.Mul(k.span)
		if c.covers(merged) {
			return true
		}
	}
	stride, _ := r.start.Split(r.loops[0].counter)
	if stride == t.Const(0) {
		return c.covers(r.at(0, stride))
	}
	origin := r
	for range r.loops {
		origin = origin.at(0, t.Const(0))
	}
	pick, _ := c.read.Offset.Sub(origin.start).Factor(stride)
	if slices.ContainsFunc(r.loops, func(k sweep) bool { return slices.Contains(affine.Closure(pick), k.counter) }) {
		return false
	}
	return c.covers(r.at(0, pick)) || c.covers(r.at(0, pick.Plus(-1))) || c.covers(r.at(0, pick.Plus(1)))
}

func (c *coverer) defined(e affine.Expr) bool {
	return !slices.ContainsFunc(operands(e), func(x *affine.Term) bool {
		divides := x.Kind == affine.Div || x.Kind == affine.Floor || x.Kind == affine.Rem
		return divides && !c.scope.Proves(affine.Fact{Expr: x.Args[1], Is: affine.NonZero})
	})
}
