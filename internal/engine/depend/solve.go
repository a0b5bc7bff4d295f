package depend

import (
	"slices"

	"lathe/internal/engine/affine"
)

// maxDepth limits how often an equation is taken apart.
const maxDepth = 5

// A collision is one access meeting another in a later iteration: it happens only if gap is zero within the scope.
type collision struct {
	scope *affine.Scope
	gap   affine.Expr
	inner []*affine.Term // the inner counters in gap
}

func (l *Loop) collision(root *affine.Scope, a, b Access) collision {
	next := l.later.expr(l.counter)
	b = l.later.access(b)
	order := []affine.Fact{affine.Less(l.counter, next)}
	s := root.About(slices.Concat(a.exprs(), b.exprs())...).Assume(slices.Concat(order, a.Facts, b.Facts)...)
	gap := s.Simplify(b.Offset.Sub(a.Offset))
	inner := slices.DeleteFunc(operands(gap), func(x *affine.Term) bool {
		return x.Kind != affine.Counter || x.Expr == l.counter || x.Expr == next
	})
	gap = l.overlap(gap, a.Size, b.Size)
	return collision{s.About(gap), gap, inner}
}

// overlap returns an expression that can be zero if a range of sizeA bytes meets one of sizeB that starts gap after it.
func (l *Loop) overlap(gap, sizeA, sizeB affine.Expr) affine.Expr {
	const large = 1 << 60
	a, fixedA := sizeA.Const()
	b, fixedB := sizeB.Const()
	c, _ := gap.Const()
	unit := max(gap.Content(), 1)
	if !fixedA || !fixedB || min(a, b) < 1 || max(a, b, c, -c, unit) > large {
		return gap.Add(l.t.Counter(sizeB, nil)).Sub(l.t.Counter(sizeA, nil))
	}
	// The GCD test (Banerjee, 1976), for ranges: -b < unit*elements + c < a.
	elements, _ := gap.Plus(-c).Factor(l.t.Const(unit))
	lo, _ := l.t.Const(unit - b - c).Floor(l.t.Const(unit)).Const()
	hi, _ := l.t.Const(a - 1 - c).Floor(l.t.Const(unit)).Const()
	switch {
	case lo > hi:
		return l.t.Const(1)
	case lo == hi:
		return elements.Plus(-lo)
	}
	return elements.Sub(l.t.Varying(affine.Range{Lo: lo, Hi: hi}, nil))
}

// A solver looks for guards under which an expression is never zero. One empty guard is a proof.
type solver struct {
	useful func(Guard) bool // nil to look for a proof only
}

var proved = []Guard{nil}

func isProof(guards []Guard) bool {
	return slices.ContainsFunc(guards, func(g Guard) bool { return len(g) == 0 })
}

func (v solver) nonZero(s *affine.Scope, e affine.Expr, depth int) []Guard {
	if s.Impossible() {
		return proved
	}
	e = s.Simplify(e)
	if c, ok := e.Const(); ok && c != 0 { // the ZIV test
		return proved
	} else if ok || s.Exhausted() {
		return nil
	}
	guards := v.rangeTest(s, e)
	if isProof(guards) || sivTest(s, e) {
		return proved
	}
	if depth == maxDepth {
		return guards
	}
	for _, stride := range strides(e) {
		more, exact := v.delinearize(s, e, stride, depth)
		if guards = append(guards, more...); exact || isProof(more) {
			return guards
		}
	}
	if plain := withQuotients(e); plain != e {
		guards = append(guards, v.nonZero(s.About(plain), plain, depth+1)...)
	}
	return guards
}

// rangeTest shows that e keeps one sign. This is Banerjee's test with the symbolic bounds of Blume and Eigenmann,
// "The range test" (1994).
func (v solver) rangeTest(s *affine.Scope, e affine.Expr) []Guard {
	above := v.positive(s, e)
	if isProof(above) {
		return proved
	}
	return slices.Concat(above, v.positive(s, e.Neg()))
}

// sivTest eliminates the counters from e == 0. That subsumes the strong, weak-zero and weak-crossing SIV tests of Goff,
// Kennedy and Tseng, "Practical dependence testing" (1991), and uses facts such as i != k and i % 2 == 0.
func sivTest(s *affine.Scope, e affine.Expr) bool {
	return s.Assume(affine.Fact{Expr: e, Is: affine.Zero}).Impossible()
}

// delinearize splits e = stride*row + column, as in Maslov, "Delinearization" (1992). If the column is smaller than the
// stride, e is zero only when both are. The split is exact if that needs no guard.
func (v solver) delinearize(s *affine.Scope, e, stride affine.Expr, depth int) (guards []Guard, exact bool) {
	row, column := e.Factor(stride)
	if row.Invariant() {
		return nil, false
	}
	for _, shift := range []int64{0, 1, -1} { // a constant offset may belong to either
		row, column := row.Plus(-shift), column.Add(stride.Times(shift))
		within := v.positive(s, stride.Sub(column))
		if len(within) > 0 {
			within = v.both(within, v.positive(s, stride.Add(column)))
		}
		for _, given := range within[:min(len(within), 2)] {
			split := s.Assume(append(slices.Clip(given), affine.Fact{Expr: row, Is: affine.Zero}, affine.Fact{Expr: column, Is: affine.Zero})...)
			rest := v.nonZero(split, column, depth+1)
			if !isProof(rest) {
				rest = slices.Concat(rest, v.nonZero(split, row, depth+1))
			}
			guards = append(guards, v.both([]Guard{given}, rest)...)
		}
		if len(within) > 0 {
			return guards, isProof(within)
		}
	}
	return nil, false
}

// strides returns what multiplies the varying terms of e, with a positive first coefficient.
func strides(e affine.Expr) (list []affine.Expr) {
	for _, x := range e.Terms() {
		stride, _ := e.Split(x)
		if x.Expr.Invariant() || !stride.Invariant() {
			continue
		}
		if stride.Monomials()[0].Coefficient < 0 {
			stride = stride.Neg()
		}
		candidates := []affine.Expr{stride}
		if unit := stride.Content(); unit > 1 { // rows taken in steps, or bytes
			if row, rest := stride.Factor(e.Table().Const(unit)); rest == e.Table().Const(0) {
				candidates = append(candidates, row)
			}
		}
		for _, c := range candidates {
			if c != e.Table().Const(1) && !slices.Contains(list, c) {
				list = append(list, c)
			}
		}
	}
	return list
}

// withQuotients writes each varying x % m or wrapped x as x - q*m, so that m becomes a stride.
func withQuotients(e affine.Expr) affine.Expr {
	return e.Map(func(x *affine.Term) affine.Expr {
		if q, m, ok := x.Quotient(); ok && !x.Expr.Invariant() {
			return x.Args[0].Sub(q.Mul(m))
		}
		return x.Expr
	})
}

// positive returns guards under which e > 0.
func (v solver) positive(s *affine.Scope, e affine.Expr) (guards []Guard) {
	if v.useful == nil {
		if s.Proves(affine.Fact{Expr: e.Plus(-1)}) {
			return proved
		}
		return nil
	}
	for _, g := range s.Conditions(e.Plus(-1)) {
		if len(g) == 0 {
			return proved
		}
		if v.useful(g) {
			guards = append(guards, g)
		}
	}
	return weakest(s, guards)
}

// both returns the guards that join one of as with one of bs.
func (v solver) both(as, bs []Guard) (guards []Guard) {
	if isProof(as) {
		as = proved
	}
	if isProof(bs) {
		bs = proved
	}
	for _, a := range as[:min(len(as), maxGuards+1)] {
		for _, b := range bs[:min(len(bs), maxGuards+1)] {
			g := slices.Clone(a)
			for _, f := range b {
				if !slices.Contains(g, f) {
					g = append(g, f)
				}
			}
			if len(g) == len(a) || len(a) == 0 || v.useful(g) {
				guards = append(guards, g)
			}
		}
	}
	return guards
}
