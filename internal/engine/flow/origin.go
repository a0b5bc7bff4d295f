package flow

import (
	"math"
	"slices"

	"lathe/internal/engine/ir"
)

// Root is where a function's view of some memory starts. The zero Root is memory of unknown origin.
type Root struct {
	// Instr is an alloca, or a call that returns or stores newly allocated memory.
	Instr *ir.Instr
	// Param stands for what the parameter points to.
	Param  *ir.Param
	Global *ir.Global
	// Errno and Environment are the C library's variables.
	Errno, Environment bool
}

// MaxDepth stands for that many loads or more.
const MaxDepth = 3

// AnyOffset stands for any part of a root.
const AnyOffset = -1

// Origin is memory that a pointer may point to: the root itself, or what is reached from it
// through Depth loads. The elements of an array are not told apart.
type Origin struct {
	Root
	Depth int
	// Offset is that of the root's member in which the memory lies, or through which it is reached.
	Offset int64
}

// IsUnknown reports whether nothing is known about the memory.
func (o Origin) IsUnknown() bool { return o.Root == Root{} }

// Overlaps reports whether two origins may be the same memory, aliases aside.
func (o Origin) Overlaps(other Origin) bool {
	return o.Root == other.Root && o.Depth == other.Depth &&
		(o.Offset == other.Offset || o.Offset == AnyOffset || other.Offset == AnyOffset)
}

// Origins is a set. Where it has any member of some memory, the likeliest members come first.
type Origins []Origin

var unknownOrigin = Origin{Offset: AnyOffset}

// extent returns the size of a variable, and else no limit.
func (r Root) extent() int64 {
	switch {
	case r.Instr != nil && r.Instr.Op == ir.Alloca && len(r.Instr.Args) == 0:
		return r.Instr.Elem.Size
	case r.Global != nil && r.Global.Defined && r.Global.Type.Size > 0:
		return r.Global.Type.Size
	default:
		return math.MaxInt64
	}
}

// IsConstant reports whether nothing can write the memory.
func (o Origin) IsConstant() bool { return o.Global != nil && o.Global.Constant && o.Depth == 0 }

// IsLocal reports whether the memory is on the function's stack.
func (o Origin) IsLocal() bool { return o.Instr != nil && o.Instr.Op == ir.Alloca }

// Includes reports whether the set has a part of the root itself.
func (s Origins) Includes(root Root) bool {
	return slices.ContainsFunc(s, func(o Origin) bool { return o.Root == root && o.Depth == 0 })
}

// Overlaps reports whether two sets may have memory in common, aliases aside.
func (s Origins) Overlaps(other Origins) bool {
	return slices.ContainsFunc(s, func(o Origin) bool { return slices.ContainsFunc(other, o.Overlaps) })
}

// Only returns the root, if the set has nothing but parts of that one.
func (s Origins) Only() (Root, bool) {
	if len(s) == 0 || slices.ContainsFunc(s, func(o Origin) bool { return o.Root != s[0].Root || o.Depth != 0 }) {
		return Root{}, false
	}
	return s[0].Root, !s[0].IsUnknown()
}
