package verdict

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// change says how a value depends on the iteration. Later ones are less regular.
type change uint8

const (
	// invariant values are the same throughout a run of the loop.
	invariant change = iota
	// inner values are the counters of inner loops: they go through the same range in every iteration.
	inner
	// counting values are the loop's counter, times something invariant.
	counting
	// owned values are pointers loaded from the iteration's own element, such as a row.
	owned
	irregular
)

// largestScalar is in bytes. An array with no larger elements has no rows for an iteration to own.
const largestScalar = 8

// term is a value that is not taken apart further. Equal keys mean equal values.
type term struct {
	key    string
	change change
	// product marks a term with several factors, pointer one that can be a base.
	product, pointer bool
	// fromData marks an index that was loaded from an array.
	fromData bool
}

// expr is a sum of terms with constant coefficients. It is never changed once built.
type expr struct {
	constant int64
	terms    map[term]int64
}

func single(t term) expr { return expr{terms: map[term]int64{t: 1}} }

// plus returns e + factor * other.
func (e expr) plus(factor int64, other expr) expr {
	sum := expr{e.constant + factor*other.constant, map[term]int64{}}
	maps.Copy(sum.terms, e.terms)
	for t, coefficient := range other.terms {
		if sum.terms[t] += factor * coefficient; sum.terms[t] == 0 {
			delete(sum.terms, t)
		}
	}
	return sum
}

func (e expr) times(other expr) expr {
	product := expr{}.plus(e.constant, other).plus(other.constant, expr{terms: e.terms})
	for a, x := range e.terms {
		for b, y := range other.terms {
			factors := strings.Split(a.key+"*"+b.key, "*")
			slices.Sort(factors)
			t := term{key: strings.Join(factors, "*"), change: max(a.change, b.change), product: true, fromData: a.fromData || b.fromData}
			if min(a.change, b.change) != invariant && t.change != inner {
				t.change = irregular
			}
			product = product.plus(x*y, single(t))
		}
	}
	return product
}

// only returns the terms that pass a test.
func (e expr) only(keep func(term) bool) expr {
	part := expr{terms: maps.Clone(e.terms)}
	maps.DeleteFunc(part.terms, func(t term, _ int64) bool { return !keep(t) })
	return part
}

func (e expr) part(c change) expr { return e.only(func(t term) bool { return t.change == c }) }
func (e expr) base() expr         { return e.only(func(t term) bool { return t.pointer }) }

// key returns that of an expression with one term.
func (e expr) key() string {
	for t := range e.terms {
		return t.key
	}
	return ""
}

func (e expr) change() (worst change) {
	for t := range e.terms {
		worst = max(worst, t.change)
	}
	return worst
}

func (e expr) fromData() bool { return len(e.only(func(t term) bool { return t.fromData }).terms) > 0 }

func (e expr) equals(other expr) bool {
	return e.constant == other.constant && maps.Equal(e.terms, other.terms)
}

func (e expr) String() string {
	parts := []string{fmt.Sprint(e.constant)}
	for t, coefficient := range e.terms {
		parts = append(parts, fmt.Sprint(coefficient, "*", t.key))
	}
	slices.Sort(parts)
	return strings.Join(parts, "+")
}

// isOwn reports whether an address plainly differs from one iteration to the next.
func (e expr) isOwn() bool {
	if len(e.base().part(owned).terms) > 0 {
		return true
	}
	steps := e.part(counting)
	if len(steps.terms) == 0 {
		return false
	}
	// The other indexes must be of another dimension: a[i][j] or a[j][i], not a[i + j] or a[i + k[j]].
	for t, coefficient := range e.terms {
		for step, stride := range steps.terms {
			sameDimension := t.product == step.product && (coefficient == stride || coefficient == -stride)
			// A pointer that wanders has a coefficient of one byte, whatever its steps are.
			sameDimension = sameDimension || t.change == irregular && !t.product && !step.product && coefficient == 1 && max(stride, -stride) <= largestScalar
			if t.change > counting && t.pointer || t.change != invariant && t.change != counting && sameDimension {
				return false
			}
		}
	}
	return true
}
