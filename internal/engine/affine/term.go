package affine

import (
	"fmt"
	"math/big"
	"math/bits"
	"slices"
)

// A Kind says what a Term stands for. The function that makes each kind defines it.
type Kind uint8

const (
	Symbol Kind = iota
	Counter
	Varying
	PerIteration
	Opaque
	Div
	Floor
	Rem
	Wrap
	And
	Min
	Max
)

// A Term is a factor of a polynomial. Its fields are read-only.
type Term struct {
	Kind    Kind
	Range   Range
	Payload any    // the caller's; the name of an Opaque operation
	Args    []Expr // operands; for a Counter k none, or step and span, with step*k < span
	Bits    int    // of a Wrap
	Signed  bool   // of a Wrap
	Expr    Expr   // the term alone

	id termID
}

type operation struct {
	kind   Kind
	x, y   Expr
	bits   int
	signed bool
	name   string
	within Range
}

func (t *Table) newTerm(x Term) Expr {
	x.id = termID(len(t.terms))
	if x.Kind != Symbol && x.Kind < Opaque || slices.ContainsFunc(x.Args, func(e Expr) bool { return e.p.varies() }) {
		x.id |= variantBit
	}
	x.Range = Range{min(max(x.Range.Lo, -Inf), Inf-1), max(x.Range.Hi, 1-Inf)}
	t.terms = append(t.terms, &x)
	x.Expr = t.intern(variable(x.id))
	return x.Expr
}

// Symbol returns a new value that is the same throughout one run of the judged loop, such as a parameter or the
// counter of a loop around it.
func (t *Table) Symbol(r Range, payload any) Expr {
	return t.newTerm(Term{Kind: Symbol, Range: r, Payload: payload})
}

// Varying returns a new unknown value that may differ at each evaluation. Within one access and its facts it is one value.
func (t *Table) Varying(r Range, payload any) Expr {
	return t.newTerm(Term{Kind: Varying, Range: r, Payload: payload})
}

// PerIteration returns a new unknown value that is fixed within an iteration of the judged loop.
func (t *Table) PerIteration(r Range, payload any) Expr {
	return t.newTerm(Term{Kind: PerIteration, Range: r, Payload: payload})
}

// Counter returns the number, from 0, of the iteration of a new loop that runs at most trips times.
// With the zero Expr for trips there is no limit.
func (t *Table) Counter(trips Expr, payload any) Expr {
	if trips == (Expr{}) {
		return t.newTerm(Term{Kind: Counter, Range: Range{0, Inf}, Payload: payload})
	}
	return t.While(t.Const(0), t.Const(1), trips, payload)
}

// While returns the Counter k of a new loop that runs while first + step*k < bound, which for a positive step is
// ceil((bound-first)/step) times. Negate all three for a loop that runs downward.
func (t *Table) While(first, step, bound Expr, payload any) Expr {
	span, r := bound.Sub(first), Range{0, Inf}
	if least, most := step.Range().Lo, span.Range().Hi; least > 0 && most < Inf {
		r.Hi = max(most-1, 0) / least
	}
	return t.newTerm(Term{Kind: Counter, Range: r, Payload: payload, Args: []Expr{step, span}})
}

// Opaque returns the result, within r, of a pure operation that is not modelled, such as "^".
func (e Expr) Opaque(name string, f Expr, r Range) Expr {
	return e.t.apply(operation{kind: Opaque, x: e, y: f, name: name, within: r})
}

// Div returns e / d, rounded toward zero as in C.
func (e Expr) Div(d Expr) Expr { return e.t.apply(operation{kind: Div, x: e, y: d}) }

// Floor returns e / d, rounded down.
func (e Expr) Floor(d Expr) Expr { return e.t.apply(operation{kind: Floor, x: e, y: d}) }

// Rem returns e % d, with the sign of e as in C.
func (e Expr) Rem(d Expr) Expr { return e.t.apply(operation{kind: Rem, x: e, y: d}) }

// Shr returns e >> n, rounded down, for n >= 0.
func (e Expr) Shr(n int) Expr {
	if n > 62 {
		return e.Shr(62).Shr(n - 62)
	}
	return e.Floor(e.t.Const(1 << n))
}

// Min returns the smaller of e and f.
func (e Expr) Min(f Expr) Expr { return e.t.apply(operation{kind: Min, x: e, y: f}) }

// Max returns the larger of e and f.
func (e Expr) Max(f Expr) Expr { return e.t.apply(operation{kind: Max, x: e, y: f}) }

// And returns e & mask, in two's complement.
func (e Expr) And(mask Expr) Expr {
	if _, ok := e.Const(); ok {
		e, mask = mask, e
	}
	switch m, ok := mask.Const(); {
	case ok && m == 0:
		return mask
	case ok && m > 0 && m&(m+1) == 0:
		return e.Wrap(bits.Len64(uint64(m)), false)
	case ok && m < 0 && -m&(-m-1) == 0:
		return e.Floor(mask.Neg()).Times(-m)
	}
	return e.t.apply(operation{kind: And, x: e, y: mask})
}

// Wrap returns the value of an integer type of n >= 1 bits that is congruent to e. That models a truncation, arithmetic
// that may overflow, and reading the same bits with the other signedness.
func (e Expr) Wrap(n int, signed bool) Expr {
	if e.t.Assume().fits(e, n, signed) {
		return e
	}
	// Congruent operands give a congruent result, so inner wraps and multiples of 2^n fall away.
	e = e.Map(func(x *Term) Expr {
		if x.Kind == Wrap && x.Bits >= n {
			return x.Args[0]
		}
		return x.Expr
	})
	var p poly
	for _, m := range e.p {
		if n < 63 && (m.by >= 1<<(n-1) || m.by < -1<<(n-1)) {
			m.by = m.by << (64 - n) >> (64 - n)
		}
		if m.by != 0 {
			p = append(p, m)
		}
	}
	return e.t.apply(operation{kind: Wrap, x: e.t.intern(p), bits: n, signed: signed})
}

func (t *Table) apply(op operation) Expr {
	e, ok := t.operations[op]
	if !ok {
		e = t.build(op)
		t.operations[op] = e
	}
	return e
}

func (t *Table) build(op operation) Expr {
	x := Term{Kind: op.kind, Range: op.within, Args: []Expr{op.x, op.y}, Bits: op.bits, Signed: op.signed}
	if op.kind == Opaque {
		x.Payload = op.name
		return t.newTerm(x)
	}
	if op.kind == Wrap {
		x.Args = x.Args[:1]
	}
	if !slices.ContainsFunc(x.Args, func(e Expr) bool { return e.p.top() != 0 }) {
		if v := x.eval(nil); v != nil && v.BitLen() < 64 {
			return t.Const(v.Int64())
		}
	}
	if same, ok := t.Assume().About(x.Args...).plain(&x); ok {
		return t.intern(same)
	}
	x.Range = x.resultRange()
	x.Quotient() // comes first in the order, so that the prover can explain x by it
	return t.newTerm(x)
}

func (x *Term) resultRange() Range {
	if x.Kind == Wrap {
		return Bits(x.Bits, x.Signed)
	}
	a, b := x.Args[0].Range(), x.Args[1].Range()
	switch {
	case x.Kind == Min:
		return Range{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}
	case x.Kind == Max:
		return Range{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}
	case x.Kind == Rem:
		most := max(b.Hi, -b.Lo, 1)
		if most < Inf {
			most--
		}
		return Range{max(min(a.Lo, 0), -most), min(max(a.Hi, 0), most)}
	case x.Kind == And && b.Lo >= 0:
		return Range{0, b.Hi}
	case x.Kind == And && a.Lo >= 0:
		return Range{0, a.Hi}
	case x.Kind == And:
		return All
	case b.Lo < 0:
		return Range{min(a.Lo, -a.Hi), max(a.Hi, -a.Lo)}
	}
	r := Range{min(a.Lo, 0), max(a.Hi, 0)}
	if r.Lo > -Inf {
		r.Lo = floorDiv(r.Lo, max(b.Lo, 1))
	}
	if r.Hi < Inf {
		r.Hi /= max(b.Lo, 1)
	}
	return r
}

// widestModulus is the most bits of a Wrap that Quotient uses, which leaves room for coefficients.
const widestModulus = 48

// Quotient returns, for a Rem or a Wrap, q and m with x = x.Args[0] - q*m.
func (x *Term) Quotient() (q, m Expr, ok bool) {
	switch x.Kind {
	case Rem:
		return x.Args[0].Div(x.Args[1]), x.Args[1], true
	case Wrap:
		e := x.Args[0]
		if x.Bits > widestModulus {
			m = e.t.Const(1 << widestModulus)
			return e.Opaque(fmt.Sprint("excess ", x.Bits, x.Signed), m, All), m, true
		}
		m = e.t.Const(1 << x.Bits)
		return e.Plus(-Bits(x.Bits, x.Signed).Lo).Floor(m), m, true
	}
	return q, m, false
}

// With returns the operation x on f of each argument. For the other kinds it returns a new term like x.
func (x *Term) With(f func(Expr) Expr) Expr {
	t, like := x.Expr.t, *x
	like.Args = nil
	for _, e := range x.Args {
		like.Args = append(like.Args, f(e))
	}
	switch x.Kind {
	case Symbol, Counter, Varying, PerIteration:
		return t.newTerm(like)
	case Wrap:
		return like.Args[0].Wrap(x.Bits, x.Signed)
	case Opaque:
		return like.Args[0].Opaque(x.Payload.(string), like.Args[1], x.Range)
	}
	return t.apply(operation{kind: x.Kind, x: like.Args[0], y: like.Args[1]})
}

func (x *Term) eval(value func(*Term) *big.Int) *big.Int {
	if x.Kind <= Opaque {
		return value(x)
	}
	a := x.Args[0].Eval(value)
	if a == nil {
		return nil
	}
	if x.Kind == Wrap {
		m := new(big.Int).Lsh(big.NewInt(1), uint(x.Bits))
		if a.Mod(a, m); x.Signed && a.Bit(x.Bits-1) == 1 {
			a.Sub(a, m)
		}
		return a
	}
	switch b := x.Args[1].Eval(value); {
	case b == nil || x.Kind <= Rem && b.Sign() == 0:
		return nil
	case x.Kind == Div:
		return a.Quo(a, b)
	case x.Kind == Rem:
		return a.Rem(a, b)
	case x.Kind == Floor:
		return a.Div(a.Mul(a, big.NewInt(int64(b.Sign()))), b.Abs(b))
	case x.Kind == And:
		return a.And(a, b)
	case (x.Kind == Min) == (b.Cmp(a) < 0):
		return b
	}
	return a
}

func (x *Term) String() string {
	switch {
	case x.Kind < Opaque:
		return fmt.Sprint(x.Payload)
	case x.Kind == Wrap && x.Signed:
		return fmt.Sprintf("int%d(%v)", x.Bits, x.Args[0])
	case x.Kind == Wrap:
		return fmt.Sprintf("uint%d(%v)", x.Bits, x.Args[0])
	}
	name := [...]any{Opaque: x.Payload, Div: "div", Floor: "floor", Rem: "rem", And: "and", Min: "min", Max: "max"}[x.Kind]
	return fmt.Sprintf("%v(%v, %v)", name, x.Args[0], x.Args[1])
}
