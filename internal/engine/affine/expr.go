// Package affine does arithmetic on the integers that a loop computes, and proves inequalities between them.
//
// An Expr is a polynomial over terms, in mathematical integers: nothing wraps unless Wrap says so. A Term is an
// integer that the package cannot take apart further: a Symbol, a loop's Counter, an unknown value, or an operation
// such as a division. A Table holds the terms for one judged loop. A Fact is a condition on an Expr, and a Scope
// proves what follows from some facts. A proof may fail for a true claim, but never succeeds for a false one.
//
//	t := affine.NewTable()
//	n, m := t.Symbol(affine.Bits(32, true), "n"), t.Symbol(affine.Bits(32, true), "m")
//	i, j := t.Counter(m, "i"), t.Counter(n, "j")
//	index := i.Mul(n).Add(j)
//	t.Assume().Proves(affine.Less(index, n.Mul(m))) // true
//
// To use a term is to say that it has a value: the loop of a Counter is in one of its iterations, and a divisor is not
// zero. So the value of a counter after its loop needs a term of its own.
//
// A Table and all that comes from it belong to one goroutine.
package affine

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// A Table interns expressions and terms.
type Table struct {
	terms      []*Term
	exprs      map[string]Expr
	operations map[operation]Expr
	key        []byte
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{
		terms:      []*Term{nil, {Kind: Varying, Range: All, id: tooLargeID}},
		exprs:      map[string]Expr{},
		operations: map[operation]Expr{},
	}
}

// An Expr is an immutable polynomial. Equal polynomials of one Table are ==, so an Expr can be a map's key.
// The zero Expr stands for no expression, and has no methods to call.
type Expr struct{ *node }

type node struct {
	t  *Table
	p  poly
	id int
}

func (t *Table) intern(p poly) Expr {
	if p.failed() {
		return t.Varying(All, nil)
	}
	t.key = t.key[:0]
	for _, m := range p {
		t.key = binary.AppendVarint(t.key, m.by)
		for _, x := range m.of {
			t.key = binary.AppendUvarint(t.key, uint64(x))
		}
	}
	e, ok := t.exprs[string(t.key)]
	if !ok {
		e = Expr{&node{t, p, len(t.exprs)}}
		t.exprs[string(t.key)] = e
	}
	return e
}

func (t *Table) term(x termID) *Term { return t.terms[x&^variantBit] }

// Const returns the constant c.
func (t *Table) Const(c int64) Expr { return t.intern(constant(c)) }

// Table returns the table of e.
func (e Expr) Table() *Table { return e.t }

// Key returns a number that no other Expr of the table has.
func (e Expr) Key() int { return e.id }

func (e Expr) Add(f Expr) Expr    { return e.t.intern(e.p.plus(f.p)) }
func (e Expr) Sub(f Expr) Expr    { return e.t.intern(e.p.minus(f.p)) }
func (e Expr) Mul(f Expr) Expr    { return e.t.intern(e.p.times(f.p)) }
func (e Expr) Neg() Expr          { return e.t.intern(e.p.neg()) }
func (e Expr) Plus(c int64) Expr  { return e.t.intern(e.p.offset(c)) }
func (e Expr) Times(c int64) Expr { return e.t.intern(e.p.times(constant(c))) }

// Const returns the constant part of e, and whether that is all of e.
func (e Expr) Const() (int64, bool) {
	rest, c := e.p.cut()
	return c, len(rest) == 0
}

// Invariant reports whether e is made of Symbols and operations on them alone.
func (e Expr) Invariant() bool { return !e.p.varies() }

// Range returns limits of e that follow from the ranges of its terms.
func (e Expr) Range() Range { return e.p.span(func(x termID) Range { return e.t.term(x).Range }) }

// Content returns the greatest common divisor of the coefficients of e's terms, or 0 for a constant.
func (e Expr) Content() int64 { return e.p.content() }

// Split returns a and b with e = a*x + b, where x is no factor in b.
func (e Expr) Split(x *Term) (a, b Expr) {
	p, q := e.p.split(x.id)
	return e.t.intern(p), e.t.intern(q)
}

// Factor returns q and r with e = q*d + r, where q takes the monomials that are multiples of d.
func (e Expr) Factor(d Expr) (q, r Expr) {
	a, b := e.p.divide(d.p)
	return e.t.intern(a), e.t.intern(b)
}

// A Monomial is a coefficient times some terms.
type Monomial struct {
	Coefficient int64
	Factors     []*Term
}

// Monomials returns the summands of e, with the constant last.
func (e Expr) Monomials() []Monomial {
	list := make([]Monomial, len(e.p))
	for i, m := range e.p {
		list[i] = Monomial{m.by, Expr{&node{t: e.t, p: poly{m}}}.factors()}
	}
	return list
}

func (e Expr) factors() (list []*Term) {
	for _, m := range e.p {
		for _, x := range slices.Backward(m.of[:]) {
			if x != 0 {
				list = append(list, e.t.term(x))
			}
		}
	}
	return list
}

// Terms returns the terms that are factors in e. Those that vary come last, and inner counters after outer ones.
func (e Expr) Terms() []*Term { return ordered(e.factors()) }

// Closure returns the terms of the expressions, with those in their arguments and trip counts, in the order of Terms.
func Closure(exprs ...Expr) (list []*Term) {
	for work := slices.Clone(exprs); len(work) > 0; work = work[1:] {
		for _, x := range work[0].factors() {
			if !slices.Contains(list, x) {
				list, work = append(list, x), append(work, x.Args...)
			}
		}
	}
	return ordered(list)
}

func ordered(list []*Term) []*Term {
	slices.SortFunc(list, func(a, b *Term) int { return int(a.id - b.id) })
	return slices.Compact(list)
}

// Map returns e with f(x) for each x of e.Terms(), all at once.
func (e Expr) Map(f func(*Term) Expr) Expr {
	var sum poly
	for _, m := range e.Monomials() {
		p := constant(m.Coefficient)
		for _, x := range m.Factors {
			p = p.times(f(x).p)
		}
		sum = sum.plus(p)
	}
	return e.t.intern(sum)
}

// Eval computes e. It asks value for the terms that are no arithmetic, such as Symbols, Counters and Opaque ones,
// and returns nil after a division by zero.
func (e Expr) Eval(value func(*Term) *big.Int) *big.Int {
	sum := new(big.Int)
	for _, m := range e.Monomials() {
		p := big.NewInt(m.Coefficient)
		for _, x := range m.Factors {
			v := x.eval(value)
			if v == nil {
				return nil
			}
			p.Mul(p, v)
		}
		sum.Add(sum, p)
	}
	return sum
}

// String spells e for tests and debugging, with payloads as names.
func (e Expr) String() string {
	var added, subtracted []string
	for _, m := range e.Monomials() {
		var parts []string
		if c := max(m.Coefficient, -m.Coefficient); c != 1 || len(m.Factors) == 0 {
			parts = append(parts, fmt.Sprint(c))
		}
		for _, x := range m.Factors {
			parts = append(parts, x.String())
		}
		if m.Coefficient > 0 {
			added = append(added, strings.Join(parts, "*"))
		} else {
			subtracted = append(subtracted, strings.Join(parts, "*"))
		}
	}
	if len(added) == 0 {
		added = []string{"0"}
	}
	return strings.Join(append([]string{strings.Join(added, " + ")}, subtracted...), " - ")
}
