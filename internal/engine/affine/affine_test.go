package affine

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

var rounds = flag.Int("rounds", 1000, "how many random expressions to compare with their values")

func TestSimplifies(t *testing.T) {
	tb := NewTable()
	n, c := tb.Symbol(Bits(32, true), "n"), tb.Const
	i := tb.Counter(n, "i")
	for _, test := range []struct{ got, want Expr }{
		{n.Plus(1).Mul(n.Plus(-1)), n.Mul(n).Plus(-1)},
		{i.Plus(1).Wrap(32, true), i.Plus(1)},
		{i.Plus(math.MaxUint32).Wrap(32, false), i.Plus(-1).Wrap(32, false)},
		{i.Mul(n).Wrap(32, false).Add(i).Wrap(16, false), i.Mul(n).Add(i).And(c(65535))},
		{i.Rem(n), i},
		{i.Min(n), i},
		{i.Times(4).Plus(3).Shr(2), i},
		{n.Times(8).Div(c(4)), n.Times(2)},
		{c(-7).Div(c(2)), c(-3)},
		{c(-7).Floor(c(2)), c(-4)},
		{c(-7).Rem(c(2)), c(-1)},
		{c(200).Wrap(8, true), c(-56)},
		{tb.Assume(AtMost(n, c(256))).Simplify(i.Wrap(8, false)), i},
	} {
		if test.got != test.want {
			t.Errorf("got %v, want %v", test.got, test.want)
		}
	}
}

func TestProves(t *testing.T) {
	tb := NewTable()
	n, m := tb.Symbol(All, "n"), tb.Symbol(All, "m")
	i, j := tb.Counter(m, "i"), tb.Counter(n, "j")
	index, s := i.Mul(n).Add(j), tb.Assume()
	if !s.Proves(Less(index, n.Mul(m))) || s.Proves(Less(index.Plus(1), n.Mul(m))) {
		t.Error("the last index is n*m - 1")
	}
	if positive := Less(tb.Const(0), n); s.Proves(positive) || !s.About(j).Proves(positive) {
		t.Error("n is positive within its loop only")
	}
}

func TestPastTheLimitsIsUnknown(t *testing.T) {
	tb := NewTable()
	n, sum := tb.Symbol(All, "n"), tb.Const(0)
	power := n
	for range MaxDegree {
		power = power.Mul(n)
	}
	for range MaxMonomials + 1 {
		sum = sum.Add(tb.Symbol(All, "s"))
	}
	for _, e := range []Expr{power, sum, n.Times(1 << 62).Times(2), tb.Const(Inf).Plus(1), tb.Const(math.MinInt64)} {
		if terms := e.Terms(); len(terms) != 1 || terms[0].Kind != Varying || e.Range() != All {
			t.Errorf("%v is not unknown", e)
		}
	}
}

// A sample is an expression with its true value at each of some points, or nil after a division by zero.
type sample struct {
	Expr
	values []*big.Int
}

var edges = []int64{0, 1, -1, 2, 3, 7, -8, 255, 256, 1<<31 - 1, -1 << 31, 1 << 32, 1 << 48, 1 << 62, Inf, -Inf}

func combine(r *rand.Rand, a, b sample) sample {
	n, signed := []int{1, 3, 8, 32, 63, 64}[r.IntN(6)], r.IntN(2) == 0
	shift := uint(n)
	operations := []struct {
		build   func(a, b Expr) Expr
		compute func(z, a, b *big.Int) *big.Int
	}{
		{Expr.Div, (*big.Int).Quo}, {Expr.Rem, (*big.Int).Rem},
		{Expr.Floor, func(z, a, b *big.Int) *big.Int {
			if _, rest := z.QuoRem(a, b, new(big.Int)); rest.Sign()*b.Sign() < 0 {
				z.Sub(z, big.NewInt(1))
			}
			return z
		}},
		{Expr.Add, (*big.Int).Add}, {Expr.Add, (*big.Int).Add}, {Expr.Sub, (*big.Int).Sub}, {Expr.Mul, (*big.Int).Mul}, {Expr.And, (*big.Int).And},
		{Expr.Min, func(_, a, b *big.Int) *big.Int { return slices.MinFunc([]*big.Int{a, b}, (*big.Int).Cmp) }},
		{Expr.Max, func(_, a, b *big.Int) *big.Int { return slices.MaxFunc([]*big.Int{a, b}, (*big.Int).Cmp) }},
		{func(a, _ Expr) Expr { return a.Shr(n) }, func(z, a, _ *big.Int) *big.Int { return z.Rsh(a, shift) }},
		{func(a, _ Expr) Expr { return a.Wrap(n, signed) }, func(z, a, _ *big.Int) *big.Int {
			if z.Rsh(a, shift); signed {
				z.Add(z, big.NewInt(int64(a.Bit(n-1))))
			}
			return z.Sub(a, z.Lsh(z, shift))
		}},
	}
	op := r.IntN(len(operations))
	c := sample{operations[op].build(a.Expr, b.Expr), make([]*big.Int, len(a.values))}
	for i, x := range a.values {
		if y := b.values[i]; x != nil && y != nil && (op > 2 || y.Sign() != 0) {
			c.values[i] = operations[op].compute(new(big.Int), x, y)
		}
	}
	return c
}

func TestAgainstEvaluation(t *testing.T) {
	const points = 16
	proofs := 0
	for seed := range *rounds {
		r, tb := rand.New(rand.NewPCG(uint64(seed), 2)), NewTable()
		number := func() int64 {
			if r.IntN(4) == 0 {
				return edges[r.IntN(len(edges))]
			}
			return r.Int64N(13) - 4
		}
		var pool []sample
		for i := range 6 {
			c := number()
			within := []Range{All, Bits(32, true), Bits(64, false), Bits(8, false), {1, 9}}[r.IntN(5)]
			s := sample{Expr: tb.Symbol(within, string(rune('a'+i)))}
			if i >= 3 {
				s.Expr, within = tb.Const(c), Range{c, c}
			}
			for range points {
				s.values = append(s.values, big.NewInt(min(max(number(), within.Lo), within.Hi)))
			}
			pool = append(pool, s)
		}
		pick := func() sample { return pool[r.IntN(len(pool))] }
		for range 7 {
			pool = append(pool, combine(r, pick(), pick()))
		}
		claim := func() (Fact, func(point int) bool) {
			a, b, is := pick(), pick(), []Relation{NonNegative, NonNegative, NonNegative, Zero, NonZero}[r.IntN(5)]
			return Fact{a.Sub(b.Expr), is}, func(point int) bool {
				order := a.values[point].Cmp(b.values[point])
				return [...]bool{order >= 0, order == 0, order != 0}[is]
			}
		}
		first, firstHolds := claim()
		second, secondHolds := claim()
		scope := tb.Assume(first, second)
		var proven []func(int) bool
		for range 8 {
			if goal, holds := claim(); scope.Proves(goal) {
				proven = append(proven, holds)
			}
		}
		for point := range points {
			if slices.ContainsFunc(pool, func(s sample) bool { return s.values[point] == nil }) {
				continue
			}
			inScope := firstHolds(point) && secondHolds(point)
			for _, s := range pool {
				e, want := s.Expr, s.values[point]
				if inScope {
					e = scope.Simplify(e)
				}
				if !e.Invariant() {
					continue // past the limits
				}
				got := e.Eval(func(x *Term) *big.Int { return pool[x.Payload.(string)[0]-'a'].values[point] })
				within := s.Range()
				if got.Cmp(want) != 0 || within.Lo > -Inf && want.Cmp(big.NewInt(within.Lo)) < 0 || within.Hi < Inf && want.Cmp(big.NewInt(within.Hi)) > 0 {
					t.Fatalf("seed %d: %v is %v within %v, want %v", seed, e, got, within, want)
				}
			}
			if inScope {
				if scope.Impossible() || slices.ContainsFunc(proven, func(holds func(int) bool) bool { return !holds(point) }) {
					t.Fatalf("seed %d: a false conclusion from %v and %v", seed, first, second)
				}
				proofs += len(proven)
			}
		}
	}
	if t.Logf("%d proofs checked at a point", proofs); proofs < 5**rounds {
		t.Error("too few proofs")
	}
}
