package verdict

import (
	"slices"

	"lathe/internal/engine/ir"
)

// counterRange is the way of a scalar counter. OpenMP computes the number of iterations in the
// counter's own type, while the serial loop compares in C's common type and may wrap around.
type counterRange struct {
	typ          *ir.DebugType
	test         *ir.Instr
	first, bound ir.Value
	// stride is 0 for a step that is not constant.
	stride int64
}

// nearZero bounds the low end of a range that could wrap only by running billions of times.
const nearZero = 1 << 16

// problem says how the two may differ, or returns "".
func (r counterRange) problem() string {
	if r.typ.Kind == ir.Pointer {
		return ""
	}
	isUnsigned, comparesSigned := r.typ.Kind == ir.Unsigned, r.test.Predicate[0] == 's'
	lowest := r.first
	if r.stride < 0 {
		lowest = r.bound
	}
	switch {
	case r.test.Predicate == "ne" && isUnsigned && !r.isOrdered() && (!lowest.IsInt || lowest.Int < 0 || lowest.Int > nearZero):
		return "is unsigned and tested with `!=`, so it may rely on wrapping around"
	case !r.fits():
		return "is of too narrow a type for the distance that it covers"
	case isUnsigned && comparesSigned && !isNonNegative(r.bound, nil):
		return "is unsigned, and its bound is signed and may be negative"
	case !isUnsigned && r.test.Predicate[0] == 'u' && !isNonNegative(r.first, nil):
		return "is signed and may start below zero, and its bound is unsigned"
	default:
		return ""
	}
}

func (r counterRange) isOrdered() bool {
	return r.first.IsInt && r.bound.IsInt && min(r.first.Int, r.bound.Int) >= 0 && (r.first.Int < r.bound.Int) == (r.stride > 0)
}

// fits reports whether the distance plus one step stays in the counter's type. For an int or
// wider that is checked only between constants.
func (r counterRange) fits() bool {
	if r.typ.Size >= 8 {
		return true
	}
	bits := 8 * r.typ.Size
	largest, first := int64(1)<<(bits-1)-1, r.first.Int
	if r.typ.Kind == ir.Unsigned {
		largest, first = 2*largest+1, first&(1<<bits-1)
	}
	if !r.first.IsInt || !r.bound.IsInt || r.stride == 0 {
		// From zero, by one, up to a bound of its own type: a narrow counter cannot overshoot.
		return r.typ.Size >= 4 || r.first.IsInt && first == 0 && r.stride == 1 && r.test.Predicate[1:] != "le" &&
			r.test.Predicate[1:] != "ge" && narrowest(r.bound).Type.Size <= r.typ.Size
	}
	return max(r.bound.Int-first, first-r.bound.Int)+max(r.stride, -r.stride) <= largest
}

// isNonNegative reports whether a signed value is built from nothing that could be below zero.
// A register in assumed is one whose other values are being checked.
func isNonNegative(v ir.Value, assumed []*ir.Instr) bool {
	in := v.Instr
	switch register := v.LoadedRegister(); {
	case in == nil:
		return v.IsInt && v.Int >= 0
	case register != nil:
		if source := in.Function().Variable(register.Name); slices.Contains(assumed, register) || source != nil && source.Type.Kind == ir.Unsigned {
			return true
		}
		return len(assumed) < maxCallDepth && !slices.ContainsFunc(register.Stores(), func(store *ir.Instr) bool {
			return !isNonNegative(store.Args[0], append(slices.Clip(assumed), register))
		})
	case in.Op == "sext", in.Op == "trunc", in.Op == "add", in.Op == "mul", in.Op == "sdiv", in.Op == "srem":
		return !slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return !isNonNegative(arg, assumed) })
	default:
		return in.Op == "zext"
	}
}
