package verdict

import (
	"slices"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/ir"
)

// value is what an instruction computes, in terms of the judged loop: a number, or an offset in bytes from a base.
type value struct {
	base *base
	affine.Expr
	// The expression is always congruent to the machine's bits. exact says under which readings it equals them.
	exact reading
	// room, if not 0, is how many bytes are left of the declared array that an address points into.
	room int64
}

type reading uint8

const (
	asSigned reading = 1 << iota
	asUnsigned
)

// base is a pointer that is not taken apart further.
type base struct {
	// term is its address. It is a Symbol if the pointer is the same in all iterations.
	term affine.Expr
	// local is the alloca or the allocating call that the pointer comes from, if any.
	local located
	// isFresh marks memory that comes to life within an iteration, and isVariable that of a named variable.
	isFresh, isVariable bool
	// holder is the address from which it was loaded by load, or nil.
	holder *value
	load   located
	// isEarlier marks a pointer that was loaded before the loop, so that its holder may have changed since.
	isEarlier bool
	// isOwned marks the buffer of a container, which no other container has.
	isOwned bool
	handle  *handle
}

// handle is how the loop's function spells a pointer at some offset from a base.
type handle struct {
	text    string
	offset  affine.Expr
	element *ir.DebugType
}

// meaning is the payload of a symbol or of an unknown value.
type meaning struct {
	// text spells a symbol where the loop starts, or is empty.
	text       string
	isUnsigned bool
	// load is where an unknown value was read from memory, if it was.
	load located
}

func meaningOf(t *affine.Term) *meaning {
	if m, ok := t.Payload.(*meaning); ok {
		return m
	}
	return &meaning{}
}

func (v value) whole() affine.Expr {
	if v.base == nil {
		return v.Expr
	}
	return v.base.term.Add(v.Expr)
}

func (v value) equals(other value) bool { return v.base == other.base && v.Expr == other.Expr }

// isInvariant reports whether the value is the same throughout one run of the loop.
func (v value) isInvariant() bool { return v.Invariant() && (v.base == nil || v.base.term.Invariant()) }

// distanceFrom returns how many bytes an address lies after another, if that is a constant.
func (v value) distanceFrom(other value) (int64, bool) {
	distance, isConstant := v.Sub(other.Expr).Const()
	return distance, isConstant && v.base == other.base
}

// as returns the number that some bits stand for.
func (v value) as(r reading, t *ir.Type) affine.Expr {
	if v.exact&r != 0 || v.base != nil || t.Kind != ir.IntType {
		return v.whole()
	}
	return v.Wrap(t.Bits, r == asSigned)
}

// eachTerm visits the terms of an expression and of its operations, but not those of trip counts.
func eachTerm(e affine.Expr, visit func(*affine.Term)) {
	for _, t := range e.Terms() {
		if visit(t); t.Kind != affine.Counter {
			for _, arg := range t.Args {
				eachTerm(arg, visit)
			}
		}
	}
}

func hasTerm(e affine.Expr, test func(*affine.Term) bool) (found bool) {
	eachTerm(e, func(t *affine.Term) { found = found || test(t) })
	return found
}

func isUnknown(t *affine.Term) bool { return t.Kind == affine.Varying || t.Kind == affine.PerIteration }

// loadsIn returns the loads of input data on which a value depends.
func loadsIn(e affine.Expr) (loads []located) {
	for _, t := range affine.Closure(e) {
		if load := meaningOf(t).load; load.in != nil && isUnknown(t) {
			loads = appendNew(loads, load)
		}
	}
	return loads
}

// isAlike reports whether a value goes through the same numbers in every iteration.
func (l *instance) isAlike(v value) bool {
	return !slices.ContainsFunc(affine.Closure(v.whole()), func(t *affine.Term) bool { return isUnknown(t) || t.Expr == l.iteration })
}

// isLossy reports whether an expression maps what tells iterations apart onto fewer numbers, as a remainder or a hash does.
func (l *instance) isLossy(e affine.Expr) bool {
	return hasTerm(e, func(t *affine.Term) bool {
		loses := slices.Contains([]affine.Kind{affine.Rem, affine.And, affine.Div, affine.Floor}, t.Kind) ||
			t.Kind == affine.Wrap && t.Bits < 32 || t.Kind == affine.Opaque && t.Payload != "xor"
		return loses && hasTerm(t.Expr, func(part *affine.Term) bool { return isUnknown(part) || part.Expr == l.iteration })
	})
}
