package affine

import "slices"

// A Relation compares an Expr with zero.
type Relation uint8

const (
	NonNegative Relation = iota
	Zero
	NonZero
)

// A Fact says that Expr is NonNegative, Zero or NonZero.
type Fact struct {
	Expr Expr
	Is   Relation
}

func AtMost(a, b Expr) Fact   { return Fact{b.Sub(a), NonNegative} }
func Less(a, b Expr) Fact     { return Fact{b.Sub(a).Plus(-1), NonNegative} }
func Equal(a, b Expr) Fact    { return Fact{a.Sub(b), Zero} }
func NotEqual(a, b Expr) Fact { return Fact{a.Sub(b), NonZero} }

// Not returns the opposite of f.
func (f Fact) Not() Fact {
	if f.Is == NonNegative {
		return Fact{f.Expr.Neg().Plus(-1), NonNegative}
	}
	return Fact{f.Expr, Zero + NonZero - f.Is}
}

func (f Fact) String() string { return f.Expr.String() + [...]string{" >= 0", " == 0", " != 0"}[f.Is] }

// Limits of work, past which facts are left out and proofs fail.
const (
	boundsPerTerm = 12
	stepsPerProof = 400
	stepsPerScope = 40000 // shared with the scopes that are made from it
)

// A Scope holds what is known at one place. Its methods leave that unchanged.
type Scope struct {
	t          *Table
	known      []known
	solved     []solution
	nonZero    []poly
	impossible bool
	steps      *int
}

// known is what a scope knows about a term.
type known struct {
	id     termID
	within Range
	bounds []bound
	all    []bound // what boundsOf returned, or nil after a change
	same   poly    // a plainer form, if isSame
	isSame bool
}

// A bound says that p >= 0. It is kept with the highest term of p, which it multiplies by slope.
type bound struct{ p, slope poly }

// A solution is an equation, solved for a term.
type solution struct {
	id    termID
	value poly
}

// Assume returns a scope in which the facts hold.
func (t *Table) Assume(facts ...Fact) *Scope {
	steps := stepsPerScope
	return (&Scope{t: t, steps: &steps}).Assume(facts...)
}

// Assume returns a scope in which these facts hold as well.
func (s *Scope) Assume(facts ...Fact) *Scope {
	if len(facts) == 0 {
		return s
	}
	s = s.clone()
	for _, f := range facts {
		s.meet(f.Expr.p)
		switch p := s.simplify(f.Expr.p); f.Is {
		case NonNegative:
			s.learn(p)
		case Zero:
			// Of i % 2 == 0, the inequalities need to hear as i == 2*(i/2).
			reduced := s.reduce(p)
			if s.learnZero(p); !slices.Equal(reduced, p) {
				s.learn(reduced)
				s.learn(reduced.neg())
			}
		case NonZero:
			s.nonZero = append(s.nonZero, p)
		}
	}
	s.review()
	return s
}

// About returns a scope in which the expressions have values, so that the loops of their counters run.
func (s *Scope) About(exprs ...Expr) *Scope {
	wider := s
	for _, e := range exprs {
		if slices.ContainsFunc(e.factors(), func(x *Term) bool { return wider.find(x.id) == nil }) {
			if wider == s {
				wider = s.clone()
			}
			wider.meet(e.p)
		}
	}
	if wider != s {
		wider.review()
	}
	return wider
}

// Impossible reports that the facts contradict each other.
func (s *Scope) Impossible() bool { return s.impossible }

// Exhausted reports that the limit of work is spent, so that a failed proof means little.
func (s *Scope) Exhausted() bool { return *s.steps <= 0 }

// Simplify returns e without the operations that the scope shows to do nothing.
func (s *Scope) Simplify(e Expr) Expr { return s.t.intern(s.About(e).simplify(e.p)) }

func (s *Scope) simplify(p poly) poly {
	for i := len(s.known) - 1; i >= 0; i-- {
		if k := &s.known[i]; k.isSame {
			p = p.replace(k.id, k.same)
		}
	}
	return p
}

func (s *Scope) clone() *Scope {
	c := *s
	c.known, c.solved, c.nonZero = slices.Clone(s.known), slices.Clip(s.solved), slices.Clip(s.nonZero)
	return &c
}

func (s *Scope) find(x termID) *known {
	for i := range s.known {
		if s.known[i].id == x {
			return &s.known[i]
		}
	}
	return nil
}

func (s *Scope) rangeOf(x termID) Range {
	if k := s.find(x); k != nil {
		return k.within
	}
	return s.t.term(x).Range
}

// meet learns the definitions of the terms of p that are new to the scope.
func (s *Scope) meet(p poly) {
	for _, m := range p {
		for _, id := range m.of {
			if id == 0 || id == tooLargeID || s.find(id) != nil {
				continue
			}
			x := s.t.term(id)
			for _, e := range x.Args {
				s.meet(e.p)
			}
			q, modulus, hasQuotient := x.Quotient()
			if hasQuotient {
				s.meet(q.p)
			}
			s.known = append(s.known, known{id: id, within: x.Range})
			switch {
			case x.Kind == Counter && len(x.Args) > 0:
				last := s.simplify(x.Args[1].p).offset(-1)
				s.learn(last)
				s.learn(last.minus(x.Args[0].p.times(x.Expr.p)))
			case x.Kind == Div || x.Kind == Floor || x.Kind == Rem:
				if r := x.Args[1].Range(); r.Lo <= 0 && r.Hi >= 0 {
					s.nonZero = append(s.nonZero, x.Args[1].p)
				}
			}
			if hasQuotient {
				s.solve(x.Expr.p.minus(x.Args[0].p).plus(q.p.times(modulus.p)))
			}
			s.define(x)
		}
	}
}

// review draws the conclusions that depend on signs, which new facts may have settled.
func (s *Scope) review() {
	s.reviewNonZero()
	for i := range s.known {
		s.define(s.t.term(s.known[i].id))
	}
	s.reviewNonZero()
}

func (s *Scope) reviewNonZero() {
	var open []poly
	for _, p := range s.nonZero {
		switch {
		case len(s.reduce(p)) == 0:
			s.impossible = true
		case s.holds(p):
			s.learn(p.offset(-1))
		case s.holds(p.neg()):
			s.learn(p.neg().offset(-1))
		default:
			open = append(open, p)
		}
	}
	s.nonZero = open
}

// define learns the inequalities that tie an operation to its operands.
func (s *Scope) define(x *Term) {
	if x.Kind <= Opaque || s.find(x.id).isSame || s.impossible {
		return
	}
	v, a := x.Expr.p, x.Args[0].p
	if same, ok := s.plain(x); ok {
		s.learnZero(v.minus(same))
		k := s.find(x.id)
		k.same, k.isSame = same, true
		return
	}
	b := x.Args[len(x.Args)-1].p
	switch x.Kind {
	case Min:
		s.learn(a.minus(v))
		s.learn(b.minus(v))
	case Max:
		s.learn(v.minus(a))
		s.learn(v.minus(b))
	case Wrap, And:
		for _, e := range x.Args {
			if s.holds(e.p) {
				s.learn(e.p.minus(v))
				if !x.Signed {
					s.learn(v)
				}
			}
		}
	case Div, Floor, Rem:
		if !s.holds(b.offset(-1)) {
			return
		}
		rest, least, most := a.minus(b.times(v)), b.neg().offset(1), b.offset(-1)
		if x.Kind == Rem {
			rest = v
		}
		if s.holds(a) {
			least = nil
			s.learn(v)
			s.learn(a.minus(v))
		} else if x.Kind == Floor {
			least = nil
		} else if s.holds(a.neg()) {
			most = nil
		}
		s.learn(rest.minus(least))
		s.learn(most.minus(rest))
	}
}

// plain returns a form of the operation x that does without it.
func (s *Scope) plain(x *Term) (poly, bool) {
	a, b := x.Args[0].p, x.Args[len(x.Args)-1].p
	switch x.Kind {
	case Wrap:
		return a, s.fits(x.Args[0], x.Bits, x.Signed)
	case Min, Max:
		lesser, greater := a, b
		if !s.holds(b.minus(a)) {
			if lesser, greater = b, a; !s.holds(a.minus(b)) {
				return nil, false
			}
		}
		if x.Kind == Min {
			return lesser, true
		}
		return greater, true
	case Div, Floor, Rem:
		q, r := a.divide(b)
		if q.failed() || r.failed() {
			return nil, false
		}
		ok := len(r) == 0 || s.holds(b.minus(r).offset(-1)) && s.holds(r) && (x.Kind == Floor || s.holds(a))
		if x.Kind == Rem {
			return r, ok
		}
		return q, ok
	}
	return nil, false
}

func (s *Scope) fits(e Expr, bits int, signed bool) bool {
	r, is := Bits(bits, signed), e.Range()
	r = Range{max(r.Lo, 1-Inf), min(r.Hi, Inf-1)}
	if is.Lo >= r.Lo && is.Hi <= r.Hi {
		return true
	}
	s = s.About(e)
	return s.holds(constant(min(r.Hi, 1<<62)).minus(e.p)) && s.holds(e.p.offset(-max(r.Lo, -1<<62)))
}

// learn records p >= 0, and what follows for lower terms by Fourier-Motzkin elimination, with the rounding to integers
// of Pugh's Omega test.
func (s *Scope) learn(p poly) {
	if *s.steps--; p.failed() || s.impossible || s.Exhausted() {
		return
	}
	p = p.tighten()
	if r := p.span(s.rangeOf); r.Lo >= 0 || r.Hi < 0 {
		s.impossible = r.Hi < 0
		return
	}
	k := s.find(p.top())
	slope := p.slope()
	rest, c := p.cut()
	others := s.boundsOf(k.id)
	switch {
	case slope.has(k.id):
		return
	case len(rest) == 1 && slope.top() == 0 && slope[0].by > 0:
		k.within.Lo = min(-c, Inf-1)
	case len(rest) == 1 && slope.top() == 0:
		k.within.Hi = max(c, 1-Inf)
	default:
		kept := []bound{}
		for _, b := range k.bounds {
			if like, d := b.p.cut(); !slices.Equal(like, rest) {
				kept = append(kept, b)
			} else if d <= c {
				return
			}
		}
		if len(kept) >= boundsPerTerm {
			return
		}
		k.bounds = append(kept, bound{p, slope})
	}
	k.all = nil
	sign := s.strictSign(slope)
	for _, b := range others {
		if sign == 0 || s.strictSign(b.slope) != -sign {
			continue
		}
		if sum := p.times(b.slope).plusProduct(b.p, slope, -1); sign < 0 {
			s.learn(sum)
		} else {
			s.learn(sum.neg())
		}
	}
}

func (s *Scope) strictSign(p poly) int {
	switch r := p.span(s.rangeOf); {
	case r.Lo > 0:
		return 1
	case r.Hi < 0:
		return -1
	}
	return 0
}

// boundsOf returns the bounds of x, with the ends of its range last.
func (s *Scope) boundsOf(x termID) []bound {
	k := s.find(x)
	if k.all == nil {
		k.all = append(make([]bound, 0, len(k.bounds)+2), k.bounds...)
		if k.within.Lo > -Inf {
			k.all = append(k.all, bound{variable(x).offset(-k.within.Lo), one})
		}
		if k.within.Hi < Inf {
			k.all = append(k.all, bound{constant(k.within.Hi).minus(variable(x)), minusOne})
		}
	}
	return k.all
}

var one, minusOne = constant(1), constant(-1)

func (s *Scope) learnZero(p poly) {
	s.solve(p)
	s.learn(p)
	s.learn(p.neg())
}

// solve records p == 0 by Gaussian elimination. It applies the GCD test (Banerjee, 1976) to what remains.
func (s *Scope) solve(p poly) {
	p = s.reduce(p)
	if _, c := p.cut(); c != 0 && (p.top() == 0 || c%p.content() != 0) {
		s.impossible = true
		return
	}
	p = p.tighten()
	for _, m := range p {
		if x := m.of[0]; x != 0 && x != tooLargeID && m.of[1] == 0 && max(m.by, -m.by) == 1 {
			if slope, rest := p.split(x); slope.top() == 0 {
				s.solved = append(s.solved, solution{x, rest.times(slope).neg()})
				return
			}
		}
	}
}

func (s *Scope) reduce(p poly) poly {
	for _, e := range s.solved {
		p = p.replace(e.id, e.value)
	}
	return p
}
