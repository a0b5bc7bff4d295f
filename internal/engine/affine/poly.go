package affine

import (
	"math"
	"math/bits"
	"slices"
)

// A result past these limits, or with a coefficient past int64, becomes a new Varying term without a payload.
const (
	MaxDegree    = 6
	MaxMonomials = 48
)

// A termID orders terms: each comes after its arguments, and all that vary come after all that do not.
type termID int32

const (
	variantBit termID = 1 << 30
	tooLargeID        = variantBit | 1
)

// A product lists its factors in descending order, padded with zeros.
type product [MaxDegree]termID

type monomial struct {
	of product
	by int64
}

// A poly lists its monomials in descending order, so its highest term comes first and its constant last.
type poly []monomial

// tooLarge is the result of any operation that passes a limit, or that is given tooLarge.
var tooLarge = variable(tooLargeID)

func variable(x termID) poly { return poly{{product{x}, 1}} }

func constant(c int64) poly {
	switch c {
	case 0:
		return nil
	case math.MinInt64:
		return tooLarge
	}
	return poly{{by: c}}
}

func (p poly) top() termID {
	if len(p) == 0 {
		return 0
	}
	return p[0].of[0]
}

func (p poly) failed() bool { return p.top() == tooLargeID }
func (p poly) varies() bool { return p.top()&variantBit != 0 }

// cut separates the constant from the rest.
func (p poly) cut() (poly, int64) {
	if n := len(p) - 1; n >= 0 && p[n].of[0] == 0 {
		return p[:n], p[n].by
	}
	return p, 0
}

func (p poly) plus(q poly) poly    { return p.plusTimes(q, monomial{by: 1}) }
func (p poly) minus(q poly) poly   { return p.plusTimes(q, monomial{by: -1}) }
func (p poly) offset(c int64) poly { return p.plus(constant(c)) }
func (p poly) neg() poly           { return poly(nil).minus(p) }

func (p poly) times(q poly) poly { return poly(nil).plusProduct(p, q, 1) }

// plusProduct returns p + sign*a*b.
func (p poly) plusProduct(a, b poly, sign int64) poly {
	if a.failed() || b.failed() {
		return tooLarge
	}
	for _, m := range b {
		p = p.plusTimes(a, monomial{m.of, sign * m.by})
	}
	return p
}

// plusTimes returns p + q*m.
func (p poly) plusTimes(q poly, m monomial) poly {
	if p.failed() || q.failed() {
		return tooLarge
	}
	if len(q) == 0 {
		return p
	}
	r := make(poly, 0, len(p)+len(q))
	for _, n := range q {
		var ok bool
		if n.by, ok = multiply(n.by, m.by); !ok || !n.of.include(m.of) {
			return tooLarge
		}
		for len(p) > 0 && slices.Compare(p[0].of[:], n.of[:]) > 0 {
			r, p = append(r, p[0]), p[1:]
		}
		if len(p) > 0 && p[0].of == n.of {
			if n.by, ok = add(n.by, p[0].by); !ok {
				return tooLarge
			}
			p = p[1:]
		}
		if n.by != 0 {
			r = append(r, n)
		}
	}
	if len(r)+len(p) > MaxMonomials {
		return tooLarge
	}
	return append(r, p...)
}

// include multiplies p by q, if the degree allows.
func (p *product) include(q product) bool {
	for _, x := range q {
		if x == 0 {
			break
		}
		if p[MaxDegree-1] != 0 {
			return false
		}
		i := MaxDegree - 1
		for ; i > 0 && p[i-1] < x; i-- {
			p[i] = p[i-1]
		}
		p[i] = x
	}
	return true
}

// exclude divides p by q, if q is a factor.
func (p *product) exclude(q product) bool {
	for _, x := range q {
		if x == 0 {
			break
		}
		i := slices.Index(p[:], x)
		if i < 0 {
			return false
		}
		copy(p[i:], p[i+1:])
		p[MaxDegree-1] = 0
	}
	return true
}

// split returns a and b with p = a*x + b, where b is free of x.
func (p poly) split(x termID) (a, b poly) {
	for _, m := range p {
		if m.of.exclude(product{x}) {
			a = append(a, m)
		} else {
			b = append(b, m)
		}
	}
	return a, b
}

// slope returns what multiplies the highest term of p.
func (p poly) slope() poly {
	n := 1
	for n < len(p) && p[n].of[0] == p.top() {
		n++
	}
	a := slices.Clone(p[:n])
	for i := range a {
		a[i].of.exclude(product{p.top()})
	}
	return a
}

func (p poly) has(x termID) bool {
	return slices.ContainsFunc(p, func(m monomial) bool { return slices.Contains(m.of[:], x) })
}

// replace returns p with the value v for x.
func (p poly) replace(x termID, v poly) poly {
	if !p.has(x) {
		return p
	}
	a, b := p.split(x)
	return a.replace(x, v).times(v).plus(b)
}

// divide returns q and r with p = q*d + r, moving whole monomials to q, and of a constant as much as fits.
func (p poly) divide(d poly) (q, r poly) {
	for steps := 0; len(p) > 0; steps++ {
		if p.failed() || d.failed() || len(d) == 0 || steps > 4*MaxMonomials {
			return tooLarge, tooLarge
		}
		m := p[0]
		if m.of.exclude(d[0].of) && (m.by%d[0].by == 0 || p.top() == 0 && m.by/d[0].by != 0) {
			m.by /= d[0].by
			q, p = q.plus(poly{m}), p.plusTimes(d, monomial{m.of, -m.by})
		} else {
			r, p = r.plus(p[:1]), p[1:]
		}
	}
	return q, r
}

// content returns the greatest common divisor of the coefficients, without the constant.
func (p poly) content() (g int64) {
	p, _ = p.cut()
	for _, m := range p {
		for b := max(m.by, -m.by); b != 0; {
			g, b = b, g%b
		}
	}
	return g
}

// tighten returns the polynomial with the smallest coefficients that is >= 0 for the same integers as p.
func (p poly) tighten() poly {
	g := p.content()
	if g <= 1 {
		return p
	}
	r := make(poly, 0, len(p))
	for _, m := range p {
		if m.by = floorDiv(m.by, g); m.by != 0 {
			r = append(r, m)
		}
	}
	return r
}

func floorDiv(a, b int64) int64 {
	if a%b != 0 && (a < 0) != (b < 0) {
		return a/b - 1
	}
	return a / b
}

// add and multiply count MinInt64 as an overflow, so that every result can be negated.
func add(a, b int64) (int64, bool) {
	c := a + b
	return c, (c > a) == (b > 0) && c != math.MinInt64
}

func multiply(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, hi == 0 && lo <= math.MaxInt64
}
