package flow

import (
	"slices"

	"lathe/internal/ir"
)

// Root is where a function's view of some memory starts. The zero Root is memory of unknown origin.
type Root struct {
	// Instr is an alloca, or a call that returns or stores newly allocated memory.
	Instr *ir.Instr
	// Param stands for what the parameter points to.
	Param  *ir.Param
	Global *ir.Global
	// Errno is the C library's variable.
	Errno bool
}

// MaxDepth stands for that many loads or more.
const MaxDepth = 3

// AnyOffset stands for any part of a root.
const AnyOffset = -1

// maxOffsets is how many members of one root are told apart in a set.
const maxOffsets = 64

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

// Origins is a set, in the order of discovery.
type Origins []Origin

var unknownOrigins = Origins{{Offset: AnyOffset}}

// add reports whether the set grew.
func (s *Origins) add(more ...Origin) (grew bool) {
	const worthIndexing = 24
	if len(more) > worthIndexing {
		index := rootIndex{}
		for _, o := range *s {
			index[o.Root] = append(index[o.Root], o)
		}
		return index.add(s, more)
	}
	for _, o := range more {
		siblings, known, hasAny := 0, false, false
		for _, old := range *s {
			if old.Root == o.Root && old.Depth == o.Depth {
				siblings++
				known, hasAny = known || old.Offset == o.Offset, hasAny || old.Offset == AnyOffset
			}
		}
		if known || hasAny && siblings >= maxOffsets {
			continue
		}
		if siblings >= maxOffsets {
			o.Offset = AnyOffset
		}
		*s, grew = append(*s, o), true
	}
	return grew
}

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

// moved steps to another member. For AnyOffset the starting member stays in the set too, as the likeliest.
func (s Origins) moved(offset int64) Origins {
	if offset == 0 {
		return s
	}
	var all Origins
	for _, o := range s {
		if offset == AnyOffset {
			all = append(all, o)
		}
		if o.Depth == 0 && o.Offset != AnyOffset {
			if o.Offset += offset; offset == AnyOffset {
				o.Offset = AnyOffset
			}
		}
		all = append(all, o)
	}
	return all.distinct()
}

func (s Origins) distinct() (set Origins) {
	set.add(s...)
	return set
}

// rootIndex keeps adding to a set quick where it may hold all the globals of a program.
type rootIndex map[Root]Origins

func (x *rootIndex) add(set *Origins, more Origins) (grew bool) {
	for _, o := range more {
		if siblings := (*x)[o.Root]; siblings.add(o) {
			if *x == nil {
				*x = rootIndex{}
			}
			(*x)[o.Root], *set, grew = siblings, append(*set, siblings[len(siblings)-1]), true
		}
	}
	return grew
}
