// Package depend decides from subscripts alone whether two iterations of a loop can touch the same byte.
//
// The judged loop is the one whose iterations would run in parallel. An Access is a range of bytes, as expressions of
// package affine. Two accesses collide if they overlap in different iterations of one run of the judged loop.
// Every other Counter counts as an inner loop's, so the counters of loops around the judged one should be Symbols.
//
//	// for (i = 0; i < n; i++) a[i] = a[i+500];
//	t := affine.NewTable()
//	i := t.Counter(t.Symbol(affine.Bits(32, true), "n"), "i")
//	write := depend.Access{Offset: i.Times(4), Size: t.Const(4)}
//	read := depend.Access{Offset: i.Plus(500).Times(4), Size: t.Const(4)}
//	depend.NewLoop(i).Test(write, read) // independent if 500 - n >= 0
//
// Only Independent and IndependentIf are proofs. The work of a call is bounded by the limits of an affine.Scope.
package depend

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/affine"
)

// An Access reads or writes Size bytes at Offset from a base that it shares with the accesses it is compared to.
type Access struct {
	Offset, Size affine.Expr
	Facts        []affine.Fact // hold whenever it runs
	Inner        []affine.Expr // the counters of the inner loops around it; only Covers needs them all
}

// A Verdict is the kind of an Answer.
type Verdict uint8

const (
	// Dependent means that no proof or useful guard was found, and no unknown value is to blame.
	Dependent Verdict = iota
	// Unknown means that a collision rests on the values of Answer.Terms.
	Unknown
	// IndependentIf means that there is no collision when one of Answer.Guards holds.
	IndependentIf
	// Independent means that there is no collision.
	Independent
)

// A Guard holds if all its facts do. They are invariant, divide by nothing that can be zero, and are meant in
// mathematical integers: a test at run time must not overflow.
type Guard []affine.Fact

// An Answer is the result of Test. Its slices are read-only.
type Answer struct {
	Verdict Verdict
	Guards  []Guard        // alternatives, the likeliest first
	Terms   []*affine.Term // Varying and PerIteration terms, and inner Counters without a trip count
}

func (a Answer) String() string {
	switch a.Verdict {
	case Independent:
		return "independent"
	case Unknown:
		return fmt.Sprint("unknown ", a.Terms)
	case IndependentIf:
		var guards []string
		for _, g := range a.Guards {
			var facts []string
			for _, f := range g {
				facts = append(facts, f.String())
			}
			guards = append(guards, strings.Join(facts, " && "))
		}
		return "independent if " + strings.Join(guards, " || ")
	}
	return "dependent"
}

// A Loop judges the accesses of one loop, and remembers its answers. It belongs to the goroutine of its table.
type Loop struct {
	t       *affine.Table
	counter affine.Expr
	later   *renaming // to the values of a later iteration
	answers map[[2]string]Answer
}

// NewLoop returns the judge of the loop with this Counter.
func NewLoop(counter affine.Expr) *Loop {
	later := newRenaming(func(*affine.Term) bool { return true })
	return &Loop{counter.Table(), counter, later, map[[2]string]Answer{}}
}

// Test reports whether a in one iteration can overlap b in another. They may be the same access.
func (l *Loop) Test(a, b Access) Answer {
	key := [2]string{a.key(), b.key()}
	if key[0] > key[1] {
		a, b, key = b, a, [2]string{key[1], key[0]}
	}
	answer, ok := l.answers[key]
	if !ok {
		root := l.t.Assume()
		orders := []collision{l.collision(root, a, b)}
		if key[0] != key[1] {
			orders = append(orders, l.collision(root, b, a))
		}
		if answer = l.judge(orders); answer.Verdict == Dependent {
			if answer.Terms = l.unknowns(a, b); len(answer.Terms) > 0 {
				answer.Verdict = Unknown
			}
		}
		l.answers[key] = answer
	}
	return answer
}

func (a Access) key() string {
	key := binary.AppendUvarint(nil, uint64(len(a.Inner)))
	for _, e := range a.exprs() {
		key = binary.AppendUvarint(key, uint64(e.Key()))
	}
	for _, f := range a.Facts {
		key = append(binary.AppendUvarint(key, uint64(f.Expr.Key())), byte(f.Is))
	}
	return string(key)
}

func (a Access) exprs() []affine.Expr { return append([]affine.Expr{a.Offset, a.Size}, a.Inner...) }

// unknowns returns the terms that a collision of a and b rests on.
func (l *Loop) unknowns(a, b Access) (terms []*affine.Term) {
	if a.Offset == b.Offset && !l.moves(a.Offset) {
		return nil // every iteration starts at the same place
	}
	own := affine.Closure(l.counter)
	direct := slices.Concat(operands(a.Offset), operands(b.Offset))
	for _, x := range affine.Closure(a.Offset, a.Size, b.Offset, b.Size) {
		endless := x.Kind == affine.Counter && len(x.Args) == 0
		if (isUnknown(x) || endless) && x.Expr != l.counter && (!slices.Contains(own, x) || slices.Contains(direct, x)) {
			terms = append(terms, x)
		}
	}
	return terms
}

func isUnknown(x *affine.Term) bool { return x.Kind == affine.Varying || x.Kind == affine.PerIteration }

func (l *Loop) moves(e affine.Expr) bool {
	return slices.ContainsFunc(operands(e), func(x *affine.Term) bool { return x.Expr == l.counter || isUnknown(x) })
}

// operands returns the terms that e is computed from, without those of trip counts.
func operands(e affine.Expr) []*affine.Term {
	terms := e.Terms()
	for i := 0; i < len(terms); i++ {
		for _, arg := range terms[i].Args {
			for _, x := range arg.Terms() {
				if terms[i].Kind != affine.Counter && !slices.Contains(terms, x) {
					terms = append(terms, x)
				}
			}
		}
	}
	return terms
}

// A renaming gives the second access of a pair its own copies of some counters and unknown values.
type renaming struct {
	fresh  func(*affine.Term) bool
	copies map[*affine.Term]affine.Expr
}

func newRenaming(fresh func(*affine.Term) bool) *renaming {
	return &renaming{fresh, map[*affine.Term]affine.Expr{}}
}

func (r *renaming) expr(e affine.Expr) affine.Expr {
	for _, x := range e.Terms() { // in order, so that the copies have that order too
		if _, ok := r.copies[x]; !ok {
			r.copies[x] = x.Expr
			if !x.Expr.Invariant() && (x.Kind >= affine.Opaque || r.fresh(x)) {
				r.copies[x] = x.With(r.expr)
			}
		}
	}
	return e.Map(func(x *affine.Term) affine.Expr { return r.copies[x] })
}

func (r *renaming) access(a Access) Access {
	b := Access{Offset: r.expr(a.Offset), Size: r.expr(a.Size)}
	for _, f := range a.Facts {
		b.Facts = append(b.Facts, affine.Fact{Expr: r.expr(f.Expr), Is: f.Is})
	}
	for _, k := range a.Inner {
		b.Inner = append(b.Inner, r.expr(k))
	}
	return b
}
