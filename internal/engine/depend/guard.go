package depend

import (
	"slices"

	"lathe/internal/engine/affine"
)

const (
	maxGuards = 3
	// huge is a size that a guard may allow but not demand. Larger ones come from the limits of types.
	huge = 1 << 24
)

// judge looks for a proof that none of the collisions happens, and then for guards.
func (l *Loop) judge(orders []collision) Answer {
	orders = slices.DeleteFunc(orders, func(c collision) bool { return isProof(solver{}.nonZero(c.scope, c.gap, 0)) })
	if slices.ContainsFunc(orders, func(c collision) bool { return slices.ContainsFunc(operands(c.gap), rescales) }) {
		return Answer{Verdict: Dependent}
	}
	v := solver{useful: l.usefulness(orders)}
	guards := proved
	for _, c := range orders {
		if guards = v.both(guards, weakest(c.scope, v.nonZero(c.scope, c.gap, 0))); len(guards) == 0 {
			return Answer{Verdict: Dependent}
		}
	}
	if isProof(guards) {
		return Answer{Verdict: Independent}
	}
	for i, g := range guards {
		guards[i] = shorten(g, orders)
	}
	if isProof(guards) {
		return Answer{Verdict: Independent}
	}
	guards = weakest(orders[0].scope, guards)
	guards = joinSigns(guards)
	slices.SortStableFunc(guards, func(a, b Guard) int { return oddity(a) - oddity(b) })
	best := oddity(guards[0])
	guards = slices.DeleteFunc(guards, func(g Guard) bool { return oddity(g) > best+1 })
	return Answer{Verdict: IndependentIf, Guards: guards[:min(len(guards), maxGuards)]}
}

// rescales reports a division as in i*w/n, which is written to map several iterations to one place.
func rescales(x *affine.Term) bool {
	if x.Kind != affine.Div && x.Kind != affine.Floor || x.Expr.Invariant() {
		return false
	}
	_, fixed := x.Args[1].Const()
	return !fixed
}

// usefulness returns a test that a guard can be computed, and leaves the loop three iterations and inner loops two.
func (l *Loop) usefulness(orders []collision) func(Guard) bool {
	var busy []*affine.Scope
	seen := map[affine.Fact]bool{}
	possible := func(g Guard) bool {
		if busy == nil {
			for _, c := range orders {
				s := c.scope
				for _, k := range append([]*affine.Term{nil}, c.inner...) {
					runs := affine.AtMost(l.t.Const(2), l.later.expr(l.counter))
					if k != nil {
						runs = affine.AtMost(l.t.Const(1), k.Expr)
					}
					if more := s.Assume(runs); !more.Impossible() {
						s = more
					}
				}
				busy = append(busy, s)
			}
		}
		return !slices.ContainsFunc(busy, func(s *affine.Scope) bool {
			s = s.Assume(g...)
			return s.Impossible() || s.Exhausted() || slices.ContainsFunc(g, func(f affine.Fact) bool { return s.Proves(f.Not()) })
		})
	}
	return func(g Guard) bool {
		for _, f := range g {
			ok, known := seen[f]
			if !known {
				ok = computable(f.Expr) && !demandsHuge(f.Expr) && possible(Guard{f})
				seen[f] = ok
			}
			if !ok {
				return false
			}
		}
		return len(g) == 1 || possible(g)
	}
}

// computable reports whether e can be evaluated before the loop, even if no access runs.
func computable(e affine.Expr) bool {
	return e.Invariant() && !slices.ContainsFunc(affine.Closure(e), func(x *affine.Term) bool {
		if x.Kind != affine.Div && x.Kind != affine.Floor && x.Kind != affine.Rem {
			return false
		}
		r := x.Args[1].Range()
		return r.Lo <= 0 && r.Hi >= 0
	})
}

func demandsHuge(e affine.Expr) bool {
	return slices.ContainsFunc(e.Monomials(), func(m affine.Monomial) bool { return m.Coefficient < -huge })
}

// weakest drops the guards that imply another.
func weakest(s *affine.Scope, guards []Guard) (kept []Guard) {
	if isProof(guards) {
		return proved
	}
	for _, g := range guards {
		if !slices.ContainsFunc(kept, func(k Guard) bool { return implies(s, g, k) }) {
			kept = append(slices.DeleteFunc(kept, func(k Guard) bool { return implies(s, k, g) }), g)
		}
	}
	return kept
}

func implies(s *affine.Scope, a, b Guard) bool {
	s = s.Assume(a...)
	return !slices.ContainsFunc(b, func(f affine.Fact) bool { return !s.Proves(f) })
}

// shorten drops the facts of g that follow from the others wherever a collision could happen, and joins x >= 0 with x <= 0.
func shorten(g Guard, orders []collision) Guard {
	for i := 0; i < len(g); i++ {
		rest := slices.Concat(g[:i], g[i+1:])
		if !slices.ContainsFunc(orders, func(c collision) bool { return !implies(c.scope, rest, g[i:i+1]) }) {
			g = rest
			i--
		}
	}
	if len(g) == 2 && g[0].Expr == g[1].Expr.Neg() {
		return Guard{{Expr: upright(g[0].Expr), Is: affine.Zero}}
	}
	return g
}

// joinSigns turns the alternatives x > 0 and x < 0 into x != 0.
func joinSigns(guards []Guard) []Guard {
	for i, a := range guards {
		for j, b := range guards[:i] {
			if len(a) == 1 && len(b) == 1 && a[0].Is == affine.NonNegative && b[0] == (affine.Fact{Expr: a[0].Expr.Neg().Plus(-2)}) {
				guards[j] = Guard{{Expr: upright(a[0].Expr.Plus(1)), Is: affine.NonZero}}
				return slices.Delete(guards, i, i+1)
			}
		}
	}
	return guards
}

func upright(e affine.Expr) affine.Expr {
	if e.Monomials()[0].Coefficient < 0 {
		return e.Neg()
	}
	return e
}

// oddity ranks a guard: the more it asks, and the less of that positive sizes satisfy, the higher.
func oddity(g Guard) (n int) {
	for _, f := range g {
		n += 2
		if f.Is == affine.Zero {
			n++
		} else if !slices.ContainsFunc(f.Expr.Monomials(), func(m affine.Monomial) bool { return m.Coefficient > 0 }) {
			n += 2
		}
	}
	return n
}
