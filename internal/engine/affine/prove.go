package affine

import "slices"

// Proves reports whether f follows from the scope.
func (s *Scope) Proves(f Fact) bool {
	s = s.About(f.Expr)
	switch p := s.simplify(f.Expr.p); f.Is {
	case NonNegative:
		return s.holds(p)
	case Zero:
		return len(s.reduce(p)) == 0 || s.holds(p) && s.holds(p.neg())
	default:
		return s.holds(p.offset(-1)) || s.holds(p.neg().offset(-1)) || s.Assume(f.Not()).impossible
	}
}

func (s *Scope) holds(p poly) bool {
	pr := proof{s, stepsPerProof}
	return s.impossible || pr.holds(p)
}

// A proof replaces the highest term of its goal by a bound until none is left, as in Blume and Eigenmann's
// "Symbolic range propagation" (1995).
type proof struct {
	*Scope
	left int
}

func (pr *proof) step() bool {
	pr.left--
	*pr.steps--
	return pr.left > 0 && !pr.Exhausted()
}

// holds proves p >= 0.
func (pr *proof) holds(p poly) bool {
	if r := p.span(pr.rangeOf); r.Lo >= 0 || r.Hi < 0 {
		return r.Lo >= 0
	}
	if p.failed() || !pr.step() {
		return false
	}
	p = p.tighten()
	slope := p.slope()
	sign := pr.sign(slope)
	for _, b := range pr.boundsOf(p.top()) {
		if rest, ok := pr.eliminate(p, slope, sign, b); ok && pr.holds(rest) {
			return true
		}
		if b.slope.top() != 0 && b.p[0] == p[0] && pr.holds(p.minus(b.p)) {
			return true
		}
	}
	// A minimum or maximum is one of its operands.
	x := pr.t.term(p.top())
	return x.Kind >= Min && pr.holds(p.replace(x.id, x.Args[0].p)) && pr.holds(p.replace(x.id, x.Args[1].p))
}

// sign returns 1 for p >= 0, -1 for p <= 0, and 0 if it proves neither.
func (pr *proof) sign(p poly) int {
	switch r := p.span(pr.rangeOf); {
	case r.Lo >= 0:
		return 1
	case r.Hi <= 0:
		return -1
	case pr.holds(p):
		return 1
	case pr.holds(p.neg()):
		return -1
	}
	return 0
}

// eliminate returns a goal that implies p >= 0, given b, and has a lower power of p's highest term.
// The slope is what multiplies that term in p, and has the given sign.
func (pr *proof) eliminate(p, slope poly, sign int, b bound) (poly, bool) {
	if b.slope.top() != 0 {
		if m, r := slope.divide(b.slope); len(r) == 0 && pr.holds(m) {
			return p.minus(b.p.times(m)), true
		}
	}
	if sign == 0 || pr.strictSign(b.slope) != sign {
		return nil, false
	}
	if !slices.Equal(b.slope, one) && !slices.Equal(b.slope, minusOne) {
		scale := b.slope.times(constant(int64(sign)))
		p = p.times(scale).plus(scale).offset(-1) // in integers, scale*p > -scale is enough
	}
	return p.plusProduct(b.p, slope, int64(-sign)), true
}

// Conditions returns alternative lists of invariant facts, each of which gives e >= 0 within the scope.
// An empty list needs nothing. The lists may contradict the scope or imply each other.
func (s *Scope) Conditions(e Expr) (alternatives [][]Fact) {
	if s = s.About(e); s.holds(s.simplify(e.p)) {
		return [][]Fact{nil}
	}
	pr := proof{s, stepsPerProof}
	var search func(p poly, given []Fact)
	search = func(p poly, given []Fact) {
		if p.failed() || !pr.step() || p.span(s.rangeOf).Hi < 0 {
			return
		}
		if p = p.tighten(); !p.varies() {
			if !s.holds(p) {
				given = append(slices.Clip(given), Fact{Expr: s.t.intern(p)})
			}
			if !slices.ContainsFunc(alternatives, func(a []Fact) bool { return slices.Equal(a, given) }) {
				alternatives = append(alternatives, given)
			}
			return
		}
		slope := p.slope()
		follow := func(sign int, given []Fact) {
			for _, b := range s.boundsOf(p.top()) {
				if rest, ok := pr.eliminate(p, slope, sign, b); ok {
					search(rest, given)
				}
			}
		}
		if sign := pr.sign(slope); sign != 0 || slope.varies() {
			follow(sign, given)
		} else {
			follow(1, append(slices.Clip(given), Fact{Expr: s.t.intern(slope.tighten())}))
			follow(-1, append(slices.Clip(given), Fact{Expr: s.t.intern(slope.neg().tighten())}))
		}
	}
	search(s.simplify(e.p), nil)
	return alternatives
}
