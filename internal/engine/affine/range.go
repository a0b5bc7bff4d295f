package affine

import "math"

// Inf as the upper end of a Range, and -Inf or less as the lower, mean that there is no limit.
const Inf = math.MaxInt64

// A Range holds the integers from Lo to Hi, both included.
type Range struct{ Lo, Hi int64 }

// All is the Range of all integers.
var All = Range{-Inf, Inf}

// Bits returns the Range of an integer type.
func Bits(n int, signed bool) Range {
	switch {
	case signed && n >= 64:
		return All
	case signed:
		return Range{-1 << (n - 1), 1<<(n-1) - 1}
	case n >= 63:
		return Range{0, Inf}
	}
	return Range{0, 1<<n - 1}
}

func (r Range) plus(s Range) Range {
	sum := All
	if c, ok := add(r.Lo, s.Lo); ok && r.Lo != -Inf && s.Lo != -Inf {
		sum.Lo = min(c, Inf-1)
	}
	if c, ok := add(r.Hi, s.Hi); ok && r.Hi != Inf && s.Hi != Inf {
		sum.Hi = max(c, 1-Inf)
	}
	return sum
}

func (r Range) times(s Range) Range {
	a, b, c, d := saturate(r.Lo, s.Lo), saturate(r.Lo, s.Hi), saturate(r.Hi, s.Lo), saturate(r.Hi, s.Hi)
	return Range{min(a, b, c, d, Inf-1), max(a, b, c, d, 1-Inf)}
}

func saturate(a, b int64) int64 {
	if c, ok := multiply(a, b); ok {
		return c
	}
	if (a < 0) != (b < 0) {
		return -Inf
	}
	return Inf
}

// span evaluates p over intervals.
func (p poly) span(of func(termID) Range) (sum Range) {
	for _, m := range p {
		r := Range{m.by, m.by}
		for _, x := range m.of {
			if x == 0 {
				break
			}
			r = r.times(of(x))
		}
		sum = sum.plus(r)
	}
	return sum
}
