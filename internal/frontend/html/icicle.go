package html

import (
	"cmp"
	"slices"
)

// thinnest is the share below which a block would not show.
const thinnest = 0.002

// icicle draws each loop as wide as its share, under the loop that it runs in.
type icicle struct {
	Blocks []*block
	Rows   int
	// Parallel is the share of the run that lies in a parallel loop.
	Parallel float64
	// Split is set when a loop has several blocks.
	Split bool
}

// block is a loop, or a part of one that is reached from several others.
type block struct {
	*loop
	Row         int
	Left, Width float64

	// room is the width that no child has taken.
	room     float64
	children []*block
}

// newIcicle takes the loops in the analysis's order.
func newIcicle(loops []*loop) icicle {
	order := slices.DeleteFunc(slices.Clone(loops), func(l *loop) bool { return l.Share < thinnest })
	slices.SortStableFunc(order, func(x, y *loop) int { return cmp.Or(len(x.Inside)-len(y.Inside), cmp.Compare(y.Share, x.Share)) })
	var picture icicle
	root, blocks := &block{Width: 1, room: 1}, map[*loop][]*block{}
	for _, l := range order {
		var parents []*block
		for _, outer := range innermost(l, loops) {
			parents = append(parents, blocks[outer]...)
		}
		placed, rest := pour(l, l.Share, parents)
		outside, _ := pour(l, rest, []*block{root})
		blocks[l] = append(placed, outside...)
		picture.Split = picture.Split || len(blocks[l]) > 1
	}
	picture.layOut(root, false)
	return picture
}

// innermost returns the loops around l that have none of the others inside them.
func innermost(l *loop, loops []*loop) (found []*loop) {
	for _, i := range l.Inside {
		between := func(j int) bool { return slices.Contains(loops[j].Inside, i) && !slices.Contains(loops[i].Inside, j) }
		if loops[i] != l && !slices.ContainsFunc(l.Inside, between) {
			found = append(found, loops[i])
		}
	}
	return found
}

// pour divides a share among parents by their room, since the profile has only its total. It returns what did not fit.
func pour(l *loop, share float64, parents []*block) (placed []*block, rest float64) {
	var room float64
	for _, parent := range parents {
		room += parent.room
	}
	for _, parent := range parents {
		if width := parent.room * min(1, share/room); width >= thinnest {
			child := &block{loop: l, Row: parent.Row + 1, Width: width, room: width}
			parent.room, parent.children, placed = parent.room-width, append(parent.children, child), append(placed, child)
		}
	}
	return placed, max(0, share-room)
}

func (picture *icicle) layOut(parent *block, inParallel bool) {
	slices.SortStableFunc(parent.children, func(x, y *block) int { return cmp.Compare(y.Width, x.Width) })
	left := parent.Left
	picture.Rows = max(picture.Rows, parent.Row+1)
	for _, child := range parent.children {
		child.Left, left = left, left+child.Width
		if child.Verdict == parallel && !inParallel {
			picture.Parallel += child.Width
		}
		picture.Blocks = append(picture.Blocks, child)
		picture.layOut(child, inParallel || child.Verdict == parallel)
	}
}
