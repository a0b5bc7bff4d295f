package depend

import "lathe/internal/engine/affine"

// maxCases limits the cases that one call of Extent or Covers follows.
const maxCases = 256

// Extent returns lo and hi such that every byte that a touches in the whole loop is at lo or above, and below hi.
// They can be computed like a Guard, and mean nothing if a never runs. There are none for most unknown indexes.
func (l *Loop) Extent(a Access) (lo, hi affine.Expr, ok bool) {
	b := bounder{l.t.Assume().About(a.exprs()...).Assume(a.Facts...), maxCases}
	lo, okLo := b.upper(a.Offset.Neg())
	hi, okHi := b.upper(a.Offset.Add(a.Size))
	if !okLo || !okHi || !computable(lo) || !computable(hi) {
		return affine.Expr{}, affine.Expr{}, false
	}
	return lo.Neg(), hi, true
}

type bounder struct {
	scope *affine.Scope
	left  int
}

// upper returns an invariant that is at least e.
func (b *bounder) upper(e affine.Expr) (affine.Expr, bool) {
	e = b.scope.Simplify(e)
	if b.left--; e.Invariant() || b.left < 0 {
		return e, e.Invariant()
	}
	terms := e.Terms()
	x := terms[len(terms)-1]
	slope, rest := e.Split(x)
	rises := b.scope.Proves(affine.Fact{Expr: slope})
	falls := !rises && b.scope.Proves(affine.Fact{Expr: slope.Neg()})
	at := func(v affine.Expr, ok bool) (affine.Expr, bool) {
		if !ok {
			return v, false
		}
		return b.upper(slope.Mul(v).Add(rest))
	}
	var p, q affine.Expr
	var okP, okQ bool
	switch {
	case x.Kind == affine.Min || x.Kind == affine.Max:
		p, okP = at(x.Args[0], true)
		q, okQ = at(x.Args[1], true)
		if x.Kind == affine.Min && rises || x.Kind == affine.Max && falls { // either operand is a limit
			if okP && okQ {
				return p.Min(q), true
			} else if okP {
				return p, true
			}
			return q, okQ
		}
	case rises || falls:
		return at(b.end(x, rises))
	default:
		p, okP = at(b.end(x, true))
		q, okQ = at(b.end(x, false))
	}
	if !okP || !okQ {
		return e, false
	}
	return p.Max(q), true
}

// end returns an upper or lower limit of x in lower terms.
func (b *bounder) end(x *affine.Term, upper bool) (affine.Expr, bool) {
	t := x.Expr.Table()
	positive := func(e affine.Expr) bool { return b.scope.Proves(affine.Less(t.Const(0), e)) }
	switch {
	case x.Kind == affine.Counter && upper && len(x.Args) > 0 && positive(x.Args[0]):
		return x.Args[1].Plus(-1).Floor(x.Args[0].Max(t.Const(1))), true
	case (x.Kind == affine.Div || x.Kind == affine.Floor) && x.Args[1].Invariant() && positive(x.Args[1]):
		sign := int64(1)
		if !upper {
			sign = -1
		}
		limit, ok := b.upper(x.Args[0].Times(sign))
		if divisor := x.Args[1].Max(t.Const(1)); x.Kind == affine.Div {
			return limit.Times(sign).Div(divisor), ok
		} else {
			return limit.Times(sign).Floor(divisor), ok
		}
	case x.Kind == affine.Rem && upper && positive(x.Args[1]):
		return x.Args[1].Plus(-1), true
	case x.Kind == affine.Wrap && upper && x.Range.Hi > huge && positive(x.Args[0].Plus(1)):
		return x.Args[0], true
	case upper:
		return t.Const(x.Range.Hi), x.Range.Hi <= huge
	case x.Range.Lo < 0 && positive(x.Expr.Plus(1)):
		return t.Const(0), true
	}
	return t.Const(x.Range.Lo), x.Range.Lo >= -huge
}
