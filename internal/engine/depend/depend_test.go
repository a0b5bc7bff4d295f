package depend

import (
	"fmt"
	"testing"

	"lathe/internal/engine/affine"
)

type expr = affine.Expr

// A sketch has the symbols of the examples, and the judged loop: for (i = 0; i < n; i++), unless an example replaces i.
type sketch struct {
	*affine.Table
	i, n, m, w, s expr
}

func newSketch() *sketch {
	t := affine.NewTable()
	symbol := func(name string) expr { return t.Symbol(affine.Bits(32, true), name) }
	k := &sketch{Table: t, n: symbol("n"), m: symbol("m"), w: symbol("w"), s: symbol("s")}
	k.i = t.Counter(k.n, "i")
	return k
}

// loop returns the variable of an inner loop from first to below bound.
func (k *sketch) loop(first, bound expr) expr { return first.Add(k.Counter(bound.Sub(first), "j")) }
func (k *sketch) upTo(bound expr) expr        { return k.Counter(bound, "j") }

// at returns the access to an element of 8 bytes.
func at(index expr, facts ...affine.Fact) Access {
	return Access{Offset: index.Times(8), Size: index.Table().Const(8), Facts: facts}
}

func self(index expr, facts ...affine.Fact) []Access { return []Access{at(index, facts...)} }
func pair(a, b expr) []Access                        { return []Access{at(a), at(b)} }

var shapes = []struct {
	name, want string
	make       func(k *sketch) []Access
}{
	{"a[i]", "independent", func(k *sketch) []Access { return self(k.i) }},
	{"a[n-1-i]", "independent", func(k *sketch) []Access { return self(k.n.Sub(k.i).Plus(-1)) }},
	{"a[0]", "dependent", func(k *sketch) []Access { return self(k.Const(0)) }},
	{"a[0], a[1]", "independent", func(k *sketch) []Access { return pair(k.Const(0), k.Const(1)) }},
	{"a[j]", "dependent", func(k *sketch) []Access { return self(k.upTo(k.m)) }},
	{"a[i], a[i-1]", "dependent", func(k *sketch) []Access { return pair(k.i, k.i.Plus(-1)) }},
	{"a[i], a[i+2]", "dependent", func(k *sketch) []Access { return pair(k.i, k.i.Plus(2)) }},
	{"a[i], a[0]", "dependent", func(k *sketch) []Access { return pair(k.i, k.Const(0)) }},
	{"a[i], a[i+n]", "independent", func(k *sketch) []Access { return pair(k.i, k.i.Add(k.n)) }},
	{"a[2i], a[2i+1]", "independent", func(k *sketch) []Access { return pair(k.i.Times(2), k.i.Times(2).Plus(1)) }},
	{"a[i], a[i+500]", "independent if 500 - n >= 0", func(k *sketch) []Access { return pair(k.i, k.i.Plus(500)) }},
	{"echo", "independent if 2*s - n >= 0 || s == 0", func(k *sketch) []Access {
		k.i = k.While(k.s, k.Const(1), k.n, "i")
		return pair(k.i.Add(k.s), k.i)
	}},
	{"a[i], a[s]", "independent if s - n >= 0", func(k *sketch) []Access { return pair(k.i, k.s) }},
	{"a[i] if i != s, a[s]", "independent", func(k *sketch) []Access { return []Access{at(k.i, affine.NotEqual(k.i, k.s)), at(k.s)} }},
	{"a[0] if i == 0", "independent", func(k *sketch) []Access { return self(k.Const(0), affine.Equal(k.i, k.Const(0))) }},
	{"a[i], a[i+1] if i%2 == 0", "independent", func(k *sketch) []Access {
		even := affine.Equal(k.i.Rem(k.Const(2)), k.Const(0))
		return []Access{at(k.i, even), at(k.i.Plus(1), even)}
	}},
	{"reversal", "independent", func(k *sketch) []Access {
		k.i = k.Counter(k.n.Div(k.Const(2)), "i")
		return pair(k.i, k.n.Sub(k.i).Plus(-1))
	}},
	{"a[i*s]", "independent if s != 0", func(k *sketch) []Access { return self(k.i.Mul(k.s)) }},
	{"a[i*i]", "independent", func(k *sketch) []Access { return self(k.i.Mul(k.i)) }},
	{"a[i/2]", "dependent", func(k *sketch) []Access { return self(k.i.Div(k.Const(2))) }},
	{"a[i>>3]", "dependent", func(k *sketch) []Access { return self(k.i.Shr(3)) }},
	{"a[i*w/n]", "dependent", func(k *sketch) []Access { return self(k.i.Mul(k.w).Div(k.n)) }},
	{"h[i%1024]", "independent if 1024 - n >= 0", func(k *sketch) []Access { return self(k.i.Rem(k.Const(1024))) }},
	{"h[i&255]", "independent if 256 - n >= 0", func(k *sketch) []Access { return self(k.i.And(k.Const(255))) }},
	{"h[i%m]", "independent if m - n >= 0", func(k *sketch) []Access { return self(k.i.Rem(k.m)) }},
	{"a[(i+s)%n]", "independent", func(k *sketch) []Access { return self(k.i.Add(k.s).Rem(k.n)) }},
	{"a[(uint16_t)i]", "independent if 65536 - n >= 0", func(k *sketch) []Access { return self(k.i.Wrap(16, false)) }},
	{"hashed", "dependent", func(k *sketch) []Access { return self(k.i.Times(2654435761).Wrap(32, false).Shr(22)) }},
	{"a[i^i>>4]", "dependent", func(k *sketch) []Access { return self(k.i.Opaque("^", k.i.Shr(4), affine.Bits(32, true))) }},
	{"a[idx[i]]", "unknown [idx]", func(k *sketch) []Access { return self(k.PerIteration(affine.Bits(32, true), "idx")) }},
	{"a[i*256+byte]", "independent", func(k *sketch) []Access { return self(k.i.Times(256).Add(k.Varying(affine.Bits(8, false), "c"))) }},
	{"a[i*m+idx]", "unknown [idx]", func(k *sketch) []Access { return self(k.i.Mul(k.m).Add(k.Varying(affine.Bits(32, true), "idx"))) }},
	{"a[i][idx] of 100", "independent", func(k *sketch) []Access {
		v := k.Varying(affine.All, "idx")
		return self(k.i.Times(100).Add(v), affine.Fact{Expr: v}, affine.Less(v, k.Const(100)))
	}},
	{"sparse rows", "unknown [from to]", func(k *sketch) []Access {
		return self(k.loop(k.PerIteration(affine.All, "from"), k.PerIteration(affine.All, "to")))
	}},
	{"rows", "independent", func(k *sketch) []Access { return self(k.i.Mul(k.m).Add(k.upTo(k.m))) }},
	{"columns", "independent", func(k *sketch) []Access { return self(k.upTo(k.m).Mul(k.n).Add(k.i)) }},
	{"a[i+j]", "dependent", func(k *sketch) []Access { return self(k.i.Add(k.upTo(k.m))) }},
	{"rows with a stride", "independent if s - w >= 0", func(k *sketch) []Access { return self(k.i.Mul(k.s).Add(k.upTo(k.w))) }},
	{"columns with a stride", "independent if s - n >= 0", func(k *sketch) []Access { return self(k.upTo(k.m).Mul(k.s).Add(k.i)) }},
	{"pulses", "independent if 8 - m >= 0", func(k *sketch) []Access { return self(k.i.Times(8).Add(k.upTo(k.m))) }},
	{"rows with a halo", "independent", func(k *sketch) []Access {
		row, j := k.i.Plus(1).Mul(k.m.Plus(2)), k.upTo(k.m)
		return pair(row.Add(j).Plus(1), row.Add(j).Plus(2))
	}},
	{"stencil along columns", "independent", func(k *sketch) []Access {
		j := k.loop(k.Const(1), k.m)
		return pair(j.Mul(k.n).Add(k.i), j.Plus(-1).Mul(k.n).Add(k.i))
	}},
	{"stencil across rows", "dependent", func(k *sketch) []Access {
		j := k.upTo(k.m)
		return pair(k.i.Mul(k.m).Add(j), k.i.Plus(1).Mul(k.m).Add(j))
	}},
	{"3D, first", "independent", func(k *sketch) []Access { return self(k.i.Mul(k.m).Add(k.upTo(k.m)).Mul(k.w).Add(k.upTo(k.w))) }},
	{"3D, middle", "independent", func(k *sketch) []Access { return self(k.upTo(k.m).Mul(k.n).Add(k.i).Mul(k.w).Add(k.upTo(k.w))) }},
	{"3D, last", "independent", func(k *sketch) []Access { return self(k.upTo(k.m).Mul(k.w).Add(k.upTo(k.w)).Mul(k.n).Add(k.i)) }},
	{"3D sweep, middle", "independent", func(k *sketch) []Access {
		p := k.loop(k.Const(1), k.m).Mul(k.n).Add(k.i).Mul(k.w).Add(k.upTo(k.w))
		return pair(p, p.Sub(k.n.Mul(k.w)))
	}},
	{"4D of declared extents", "independent", func(k *sketch) []Access {
		x, in := k.upTo(k.w), func(e expr) affine.Fact { return affine.Less(e, k.Const(65)) }
		p := k.upTo(k.m).Times(65).Add(k.i).Times(65).Add(x).Times(5).Add(k.upTo(k.Const(5)))
		return []Access{at(p, in(x), in(k.i)), at(p.Plus(65*65*5+5), in(x.Plus(1)), in(k.i))}
	}},
	{"transpose in place", "independent", func(k *sketch) []Access {
		j := k.upTo(k.i)
		return pair(k.i.Mul(k.n).Add(j), j.Mul(k.n).Add(k.i))
	}},
	{"symmetric fill", "independent", func(k *sketch) []Access {
		j := k.loop(k.i, k.n)
		return pair(k.i.Mul(k.n).Add(j), j.Mul(k.n).Add(k.i))
	}},
	{"elimination below a pivot", "independent", func(k *sketch) []Access {
		k.i = k.Counter(k.n.Sub(k.s).Plus(-1), "i")
		j, pivot := k.loop(k.s, k.n), affine.Fact{Expr: k.s}
		return []Access{at(k.i.Add(k.s).Plus(1).Mul(k.n).Add(j), pivot), at(k.s.Mul(k.n).Add(j), pivot)}
	}},
	{"packed triangle", "independent", func(k *sketch) []Access {
		return self(k.i.Mul(k.i.Plus(1)).Div(k.Const(2)).Add(k.upTo(k.i.Plus(1))))
	}},
	{"blocks of rows", "independent", func(k *sketch) []Access {
		k.i = k.While(k.Const(0), k.s, k.n, "ii")
		ii := k.i.Mul(k.s)
		return self(k.loop(ii, ii.Add(k.s).Min(k.n)).Mul(k.m).Add(k.upTo(k.m)))
	}},
	{"blocks of columns", "independent", func(k *sketch) []Access {
		k.i = k.While(k.Const(0), k.s, k.n, "jj")
		jj := k.i.Mul(k.s)
		return self(k.upTo(k.m).Mul(k.n).Add(k.loop(jj, jj.Add(k.s).Min(k.n))))
	}},
	{"tiles of 32", "independent", func(k *sketch) []Access {
		k.i = k.While(k.Const(0), k.Const(32), k.n, "ii")
		ii, jj := k.i.Times(32), k.While(k.Const(0), k.Const(32), k.m, "jj").Times(32)
		return self(k.loop(ii, ii.Plus(32).Min(k.n)).Mul(k.m).Add(k.loop(jj, jj.Plus(32).Min(k.m))))
	}},
	{"butterflies", "independent", func(k *sketch) []Access {
		k.i = k.While(k.Const(0), k.s.Times(2), k.n, "i")
		p := k.i.Mul(k.s).Times(2).Add(k.upTo(k.s))
		return pair(p, p.Add(k.s))
	}},
	{"channels by rows", "independent", func(k *sketch) []Access { return self(k.i.Mul(k.w).Add(k.upTo(k.w)).Times(3).Add(k.upTo(k.Const(3)))) }},
	{"channels by columns", "independent", func(k *sketch) []Access {
		p := k.upTo(k.m).Mul(k.n).Add(k.i).Times(3)
		return pair(p.Add(k.upTo(k.Const(3))), p.Plus(2))
	}},
	{"clamped column", "independent", func(k *sketch) []Access {
		x := k.upTo(k.w)
		return pair(k.i.Mul(k.w).Add(x), k.i.Mul(k.w).Add(x.Add(k.s).Max(k.Const(0)).Min(k.w.Plus(-1))))
	}},
	{"p[i].x, p[j].y", "independent", func(k *sketch) []Access { return pair(k.i.Times(3), k.Varying(affine.All, "j").Times(3).Plus(1)) }},
	{"p[i], p[i].y", "independent", func(k *sketch) []Access {
		return []Access{{Offset: k.i.Times(24), Size: k.Const(24)}, at(k.i.Times(3).Plus(1))}
	}},
	{"memcpy of a row", "independent", func(k *sketch) []Access { return []Access{{Offset: k.i.Mul(k.m).Times(8), Size: k.m.Times(8)}} }},
	{"unaligned", "dependent", func(k *sketch) []Access { return []Access{{Offset: k.i.Times(3), Size: k.Const(4)}} }},
	{"unsigned a[i+1]", "independent", func(k *sketch) []Access { return self(k.i.Plus(1).Wrap(32, false)) }},
	{"unsigned rows", "independent if 4294967296 - n*w >= 0", func(k *sketch) []Access {
		return self(k.i.Mul(k.w).Wrap(32, false).Add(k.upTo(k.w)).Wrap(32, false))
	}},
}

func TestShapes(t *testing.T) {
	for _, shape := range shapes {
		k := newSketch()
		list := shape.make(k)
		if got := NewLoop(k.i).Test(list[0], list[len(list)-1]).String(); got != shape.want {
			t.Errorf("%s: %s, want %s", shape.name, got, shape.want)
		}
	}
}

func BenchmarkShapes(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			for b.Loop() {
				k := newSketch()
				list := shape.make(k)
				NewLoop(k.i).Test(list[0], list[len(list)-1])
			}
		})
	}
}

func BenchmarkRemembered(b *testing.B) {
	k := newSketch()
	l, a := NewLoop(k.i), at(k.i.Mul(k.m).Add(k.upTo(k.m)))
	for b.Loop() {
		l.Test(a, a)
	}
}

func TestExtent(t *testing.T) {
	k := newSketch()
	block := k.While(k.Const(0), k.Const(32), k.m, "jj").Times(32)
	for _, c := range []struct {
		index expr
		want  string
	}{
		{k.i.Plus(1), "8 to 8*n + 8"},
		{k.n.Sub(k.i).Plus(-1), "0 to 8*n"},
		{k.i.Mul(k.m).Add(k.upTo(k.m)), "0 to 8*n*m"},
		{k.i.Mul(k.s), "0 - max(8*s - 8*n*s, 0) to max(8*n*s + 8 - 8*s, 8)"},
		{k.loop(block, block.Plus(32).Min(k.m)), "0 to 8*m"},
		{k.Varying(affine.Bits(8, false), "c"), "0 to 2048"},
		{k.Varying(affine.Bits(32, true), "idx"), "none"},
	} {
		got := "none"
		if lo, hi, ok := NewLoop(k.i).Extent(at(c.index)); ok {
			got = fmt.Sprint(lo, " to ", hi)
		}
		if got != c.want {
			t.Errorf("%v: %s, want %s", c.index, got, c.want)
		}
	}
}

func TestCovers(t *testing.T) {
	k := newSketch()
	j, idx, own := k.upTo(k.m), k.Varying(affine.All, "idx"), k.PerIteration(affine.All, "own")
	grid := func() expr { return k.upTo(k.m).Mul(k.w).Add(k.upTo(k.w)) }
	padded := func() expr { return k.upTo(k.m).Times(100).Add(k.upTo(k.w)) }
	triangle := func() expr { r := k.upTo(k.m); return r.Mul(k.m).Add(k.upTo(r)) }
	inLoop := at(k.Const(0))
	inLoop.Inner = []expr{j}
	for name, c := range map[string]struct {
		write, read Access
		want        bool
	}{
		"same range":             {at(j), at(k.upTo(k.m)), true},
		"backward":               {at(k.m.Sub(j).Plus(-1)), at(k.upTo(k.m)), true},
		"shifted within":         {at(j), at(k.upTo(k.m.Plus(-1)).Plus(1)), true},
		"one too far":            {at(j), at(k.upTo(k.m).Plus(1)), false},
		"other bound":            {at(j), at(k.upTo(k.w)), false},
		"memset":                 {Access{Offset: k.Const(0), Size: k.m.Times(8)}, at(j), true},
		"memcpy after a fill":    {at(k.upTo(k.Const(9))), Access{Offset: k.Const(0), Size: k.Const(72)}, true},
		"grid, read flat":        {at(grid()), at(k.upTo(k.m.Mul(k.w)), affine.Less(k.Const(0), k.m), affine.Less(k.Const(0), k.w)), true},
		"grid":                   {at(grid()), at(grid()), true},
		"padded grid":            {at(padded()), at(padded()), true},
		"triangle":               {at(triangle()), at(triangle()), true},
		"even elements":          {at(j.Times(2)), at(k.upTo(k.m)), false},
		"conditional":            {at(j, affine.NotEqual(j, k.s)), at(k.upTo(k.m)), false},
		"checked index":          {at(j), at(idx, affine.Fact{Expr: idx}, affine.Less(idx, k.m)), true},
		"varying":                {at(idx), at(idx), false},
		"fixed in the iteration": {at(own), at(own), true},
		"loop that may not run":  {inLoop, at(k.Const(0)), false},
	} {
		if got := NewLoop(k.i).Covers(c.write, c.read); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
