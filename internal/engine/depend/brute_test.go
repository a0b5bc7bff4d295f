package depend

import (
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"lathe/internal/engine/affine"
)

var (
	nests     = flag.Int("nests", 400, "how many random nests to compare with enumeration")
	firstSeed = flag.Int("seed", 0, "the seed of the first nest")
)

// A value is an expression with its meaning in plain Go, which shares no code with the simplifier.
type value struct {
	expr
	run func() int64
}

// A nest is a random loop with two accesses. Its variables live in cells while it is enumerated.
type nest struct {
	*rand.Rand
	t         *affine.Table
	cells     map[expr]*int64
	symbols   []value
	loop      level
	sides     [2]side
	undefined bool // the enumeration divided by zero
}

// A level is a loop, or an unknown value that takes each number of its range.
type level struct {
	value
	first int64
	runs  func(k int64) bool
}

type side struct {
	Access
	levels       []level
	offset, size value
	conditions   []func() bool
}

// maxTrips cuts off the enumeration of a loop that has a step of zero or less.
const maxTrips = 24

func (n *nest) cell(e expr) value {
	p := new(int64)
	n.cells[e] = p
	return value{e, func() int64 { return *p }}
}

func (n *nest) constant(c int) value {
	return value{n.t.Const(int64(c)), func() int64 { return int64(c) }}
}

func (n *nest) pick(list []value) value { return list[n.IntN(len(list))] }

func plus(a, b value) value  { return value{a.Add(b.expr), func() int64 { return a.run() + b.run() }} }
func minus(a, b value) value { return value{a.Sub(b.expr), func() int64 { return a.run() - b.run() }} }
func times(a, b value) value { return value{a.Mul(b.expr), func() int64 { return a.run() * b.run() }} }
func least(a, b value) value {
	return value{a.Min(b.expr), func() int64 { return min(a.run(), b.run()) }}
}

func (n *nest) factor() value {
	if n.IntN(2) == 0 {
		return n.pick(n.symbols)
	}
	return n.constant([]int{1, 1, 2, 3, 4, 8, 16, -1, -2}[n.IntN(9)])
}

// distort applies an operation that is not polynomial.
func (n *nest) distort(a value) value {
	b := n.factor()
	divisor := func() int64 {
		if b.run() == 0 {
			n.undefined = true
			return 1
		}
		return b.run()
	}
	switch bits := []int{2, 3, 4, 5, 8, 32}[n.IntN(6)]; n.IntN(9) {
	case 0:
		return value{a.Div(b.expr), func() int64 { return a.run() / divisor() }}
	case 1, 2:
		return value{a.Rem(b.expr), func() int64 { return a.run() % divisor() }}
	case 3:
		return value{a.Shr(1), func() int64 { return a.run() >> 1 }}
	case 4:
		return value{a.And(b.expr), func() int64 { return a.run() & b.run() }}
	case 5:
		return least(a, b)
	case 6:
		return value{a.Max(b.expr), func() int64 { return max(a.run(), b.run()) }}
	case 7:
		return value{a.Wrap(bits, true), func() int64 { return a.run() << (64 - bits) >> (64 - bits) }}
	default:
		return value{a.Wrap(bits, false), func() int64 { return a.run() & (1<<bits - 1) }}
	}
}

func (n *nest) newLevel(outer []value) level {
	step, bound := n.constant(1), n.pick(n.symbols)
	switch n.IntN(10) {
	case 0:
		step = n.factor()
	case 1, 2:
		bound = n.constant(2 + n.IntN(7))
	case 3:
		bound = plus(n.pick(outer), n.constant(n.IntN(3)-1))
	case 4:
		bound = minus(bound, n.pick(outer))
	case 5:
		bound = least(n.factor(), minus(bound, times(n.pick(outer), n.factor())))
	case 6:
		bound = n.distort(plus(bound, n.pick(outer)))
	}
	k := n.cell(n.t.While(n.t.Const(0), step.expr, bound.expr, fmt.Sprint("k", len(n.cells))))
	return level{k, 0, func(k int64) bool { return k*step.run() < bound.run() }}
}

func (n *nest) index(vars []value) value {
	sum, horner := n.constant(0), n.IntN(2) == 0
	for _, i := range n.Perm(len(vars)) {
		v := vars[i]
		switch n.IntN(14) {
		case 0:
			continue
		case 1:
			v = n.distort(v)
		case 2, 3:
			v = plus(v, n.constant(n.IntN(5)-2))
		case 4:
			v = times(v, n.pick(vars))
		}
		if horner {
			sum = plus(times(sum, n.factor()), v)
		} else {
			sum = plus(sum, times(v, n.factor()))
		}
	}
	for n.IntN(4) == 0 {
		sum = n.distort(plus(sum, n.constant(n.IntN(3))))
	}
	return sum
}

func newNest(seed int) *nest {
	n := &nest{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), t: affine.NewTable(), cells: map[expr]*int64{}}
	for _, name := range []string{"n", "m", "s"}[:1+n.IntN(3)] {
		r := []affine.Range{affine.Bits(32, true), affine.Bits(32, false), affine.All, affine.Bits(4, true)}[n.IntN(4)]
		n.symbols = append(n.symbols, n.cell(n.t.Symbol(r, name)))
	}
	n.loop = n.newLevel(n.symbols)
	var vars []value
	var index value
	unit := 1 << n.IntN(3)
	for i := range n.sides {
		s := &n.sides[i]
		if i == 1 && n.IntN(3) > 0 {
			s.levels = n.sides[0].levels
			if n.IntN(2) == 0 {
				index = plus(index, n.factor())
			} else if n.IntN(3) == 0 {
				index = n.index(vars)
			}
		} else {
			vars = []value{n.loop.value}
			for range n.IntN(3) {
				l := n.newLevel(vars)
				if n.IntN(8) == 0 {
					l = level{n.cell(n.t.Varying(affine.Range{Lo: -1, Hi: 2}, "v")), -1, func(k int64) bool { return k <= 2 }}
				}
				s.levels, vars = append(s.levels, l), append(vars, l.value)
			}
			index = n.index(vars)
		}
		s.offset, s.size = times(index, n.constant(unit)), n.constant(unit)
		if n.IntN(8) == 0 {
			s.offset, s.size = plus(s.offset, n.constant(n.IntN(3))), n.factor()
		}
		s.Offset, s.Size = s.offset.expr, s.size.expr
		for _, l := range s.levels {
			s.Inner = append(s.Inner, l.expr)
		}
		for n.IntN(4) == 0 {
			a, is := n.pick(vars), affine.Relation(n.IntN(3))
			if n.IntN(3) == 0 {
				a = n.distort(a)
			}
			e := minus(n.pick(slices.Concat(vars, n.symbols, []value{n.constant(0), n.constant(3)})), a)
			s.Facts = append(s.Facts, affine.Fact{Expr: e.expr, Is: is})
			s.conditions = append(s.conditions, func() bool { return satisfies(e.run(), is) })
		}
	}
	return n
}

func satisfies(v int64, is affine.Relation) bool { return [...]bool{v >= 0, v == 0, v != 0}[is] }

func (n *nest) each(levels []level, visit func()) {
	if len(levels) == 0 {
		visit()
		return
	}
	l := levels[0]
	for k := l.first; k < maxTrips && l.runs(k); k++ {
		*n.cells[l.expr] = k
		n.each(levels[1:], visit)
	}
}

// A touch is a byte in an iteration.
type touch struct{ at, iteration int64 }

func (n *nest) touches(s side) (list []touch, complete bool) {
	complete = true
	n.each(append([]level{n.loop}, s.levels...), func() {
		complete = complete && !slices.ContainsFunc(s.levels, func(l level) bool { return l.run() == maxTrips-1 })
		if !slices.ContainsFunc(s.conditions, func(holds func() bool) bool { return !holds() }) {
			for b, from := int64(0), s.offset.run(); b < s.size.run(); b++ {
				list = append(list, touch{from + b, n.loop.run()})
			}
		}
	})
	return list, complete
}

func collide(as, bs []touch) bool {
	const several = -1
	owner := map[int64]int64{}
	for _, a := range as {
		if i, ok := owner[a.at]; ok && i != a.iteration {
			a.iteration = several
		}
		owner[a.at] = a.iteration
	}
	return slices.ContainsFunc(bs, func(b touch) bool { i, ok := owner[b.at]; return ok && i != b.iteration })
}

// eval computes a guard or a limit, and saturates what int64 cannot hold.
func (n *nest) eval(e expr) int64 {
	v := e.Eval(func(x *affine.Term) *big.Int { return big.NewInt(*n.cells[x.Expr]) })
	if !v.IsInt64() {
		return int64(v.Sign()) * affine.Inf
	}
	return v.Int64()
}

func (n *nest) String() string {
	text := fmt.Sprint(n.sides[0].Access, n.sides[1].Access)
	for e, v := range n.cells {
		text += fmt.Sprintf("\n%v = %d %v", e, *v, e.Terms()[0].Args)
	}
	return text
}

func TestAgainstEnumeration(t *testing.T) {
	var verdicts [4]int
	var runs, guardedRuns, safe, safeFound, extents, covers int
	for seed := *firstSeed; seed < *firstSeed+*nests; seed++ {
		n := newNest(seed)
		l, a, b := NewLoop(n.loop.expr), n.sides[0].Access, n.sides[1].Access
		answer, covered := l.Test(a, b), l.Covers(a, b)
		lo, hi, bounded := l.Extent(a)
		collided := false
		for range 12 {
			for _, s := range n.symbols {
				r := s.Range()
				*n.cells[s.expr] = min(max([]int64{n.Int64N(8) + 1, n.Int64N(17) - 5}[n.IntN(2)], r.Lo), r.Hi)
			}
			n.undefined = false
			as, complete := n.touches(n.sides[0])
			bs, _ := n.touches(n.sides[1])
			guarded := slices.ContainsFunc(answer.Guards, func(g Guard) bool {
				return !slices.ContainsFunc(g, func(f affine.Fact) bool { return !satisfies(n.eval(f.Expr), f.Is) })
			})
			if n.undefined {
				continue
			}
			if runs++; guarded {
				guardedRuns++
			}
			if collide(as, bs) {
				if collided = true; guarded || answer.Verdict == Independent {
					t.Fatalf("seed %d: %v, but they collide: %v", seed, answer, n)
				}
			}
			if bounded {
				from, to := n.eval(lo), n.eval(hi)
				if slices.ContainsFunc(as, func(a touch) bool { return a.at < from || a.at >= to }) {
					t.Fatalf("seed %d: a byte lies outside %v to %v: %v", seed, lo, hi, n)
				}
			}
			if covered && complete {
				written := map[touch]bool{}
				for _, a := range as {
					written[a] = true
				}
				if slices.ContainsFunc(bs, func(b touch) bool { return !written[b] }) {
					t.Fatalf("seed %d: a byte is not covered: %v", seed, n)
				}
			}
		}
		verdicts[answer.Verdict]++
		count := func(total *int, when bool) {
			if when {
				*total++
			}
		}
		count(&safe, !collided)
		count(&safeFound, !collided && answer.Verdict >= IndependentIf)
		count(&extents, bounded)
		count(&covers, covered)
	}
	t.Logf("%d nests in %d runs: %d independent, %d guarded (the guard held in %d runs), %d unknown, %d dependent; %d extents, %d covered",
		*nests, runs, verdicts[Independent], verdicts[IndependentIf], guardedRuns, verdicts[Unknown], verdicts[Dependent], extents, covers)
	t.Logf("%d of the %d nests that never collided are proved or guarded", safeFound, safe)
	if safeFound*100 < safe*80 || guardedRuns < *nests/4 || extents*100 < *nests*80 || covers*100 < *nests*10 {
		t.Error("too few proofs")
	}
}
