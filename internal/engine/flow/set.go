package flow

import (
	"iter"
	"math/bits"
	"slices"
)

// set holds origins of one function by their numbers. Sets are shared, so only their owner may add to them.
type set []uint64

func (s set) has(id int) bool { return id/64 < len(s) && s[id/64]>>(id%64)&1 != 0 }

func (s *set) widen(words int) {
	if len(*s) < words {
		*s = append(*s, make(set, words-len(*s))...)
	}
}

func (s *set) put(id int) {
	s.widen(id/64 + 1)
	(*s)[id/64] |= 1 << (id % 64)
}

// merge reports whether the set grew.
func (s *set) merge(other set) (grew bool) {
	s.widen(len(other))
	for i, word := range other {
		grew = grew || word&^(*s)[i] != 0
		(*s)[i] |= word
	}
	return grew
}

func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func (s set) isEmpty() bool {
	return !slices.ContainsFunc(s, func(word uint64) bool { return word != 0 })
}

// maxOffsets is how many members of one root a function tells apart.
const maxOffsets = 128

// node is an origin that a function has met.
type node struct {
	Origin
	// whole is the number of the node for any member of the same memory, which lists the members.
	whole   int
	members []int
	// holds are the pointers that the function and its callees may store there.
	holds set
}

// graph numbers the origins of one function.
type graph struct {
	nodes   []*node
	numbers map[Origin]int
}

func (g *graph) number(o Origin) int {
	id, known := g.numbers[o]
	if known {
		return id
	}
	whole := len(g.nodes)
	if o.Offset != AnyOffset {
		if whole = g.number(Origin{o.Root, o.Depth, AnyOffset}); len(g.nodes[whole].members) >= maxOffsets {
			return whole
		}
		g.nodes[whole].members = append(g.nodes[whole].members, len(g.nodes))
	}
	g.numbers[o], g.nodes = len(g.nodes), append(g.nodes, &node{Origin: o, whole: whole})
	return len(g.nodes) - 1
}

func (g *graph) setOf(origins ...Origin) (s set) {
	for _, o := range origins {
		s.put(g.number(o))
	}
	return s
}

// likeliestMembers is how many members stay in a set that also has the whole. They serve only to name the memory.
const likeliestMembers = 2

// significant yields a set without most of the members that its wholes cover. Members come before their whole.
func (g *graph) significant(s set) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for id := range s.all() {
			n := g.nodes[id]
			if id != n.whole && s.has(n.whole) {
				continue
			}
			kept := 0
			for _, member := range n.members {
				if kept < likeliestMembers && s.has(member) {
					if kept++; !yield(g.nodes[member]) {
						return
					}
				}
			}
			if !yield(n) {
				return
			}
		}
	}
}

func (g *graph) list(s set) (origins Origins) {
	for n := range g.significant(s) {
		origins = append(origins, n.Origin)
	}
	return origins
}

// anyMember widens a set to whole objects. The starting members stay in it too, as the likeliest.
func (g *graph) anyMember(s set) set {
	widened := slices.Clone(s)
	for id := range s.all() {
		if g.nodes[id].Depth == 0 {
			widened.put(g.nodes[id].whole)
		}
	}
	return widened
}

// moved steps to another member.
func (g *graph) moved(s set, offset int64) (result set) {
	if offset == 0 {
		return s
	}
	if offset == AnyOffset {
		return g.anyMember(s)
	}
	for n := range g.significant(s) {
		o := n.Origin
		if o.Depth == 0 && o.Offset != AnyOffset {
			// A step out of the object comes from a pointer that stands for several, and would never end in a cycle.
			if o.Offset += offset; o.Offset > o.extent() || s.has(n.whole) && o.Offset > maxLikelyOffset {
				o.Offset = AnyOffset
			}
		}
		result.put(g.number(o))
	}
	return result
}

const maxLikelyOffset = 256
