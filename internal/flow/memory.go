package flow

import (
	"slices"

	"lathe/internal/ir"
)

// memory holds the pointers that a function and its callees may store.
type memory struct {
	cells  []*cell
	byRoot map[Root][]*cell
	// holders is the inverse of cells, made once they are complete.
	holders map[Root]Origins
}

type cell struct {
	at       Origin
	pointers Origins
}

// accessed returns the memory of a load or store, which for a struct or a vector may be any member.
func (f *Function) accessed(in *ir.Instr) Origins {
	origins := f.Origins(in.Address())
	if !in.AccessType().IsScalar() {
		return origins.moved(AnyOffset)
	}
	return origins
}

// Load returns where the pointers stored in some memory may point.
func (f *Function) Load(memory Origins) Origins {
	var all Origins
	taken := map[*cell]bool{}
	for _, o := range memory {
		for _, c := range f.byRoot[o.Root] {
			if c.at.Overlaps(o) && !taken[c] {
				all, taken[c] = append(all, c.pointers...), true
			}
		}
		if o.Instr == nil { // memory older than the call holds pointers that the function did not store
			if !o.IsUnknown() {
				o.Depth = min(o.Depth+1, MaxDepth)
			}
			all = append(all, o)
		}
	}
	return all.distinct()
}

// Behind returns all that can be reached from some memory through one load or more.
func (f *Function) Behind(memory Origins) Origins {
	result := f.Load(memory.moved(AnyOffset))
	for followed := 0; followed < len(result); {
		fresh := result[followed:]
		followed = len(result)
		result.add(f.Load(fresh.moved(AnyOffset))...)
	}
	return result
}

func (f *Function) store(memory, pointers Origins) {
	if len(pointers) == 0 {
		return
	}
	for _, o := range memory {
		siblings := f.byRoot[o.Root]
		at := slices.IndexFunc(siblings, func(c *cell) bool { return c.at == o })
		if at < 0 && len(siblings) >= maxOffsets {
			o.Offset = AnyOffset
			at = slices.IndexFunc(siblings, func(c *cell) bool { return c.at == o })
		}
		if at < 0 {
			at, siblings = len(siblings), append(siblings, &cell{at: o})
			f.byRoot[o.Root], f.cells = siblings, append(f.cells, siblings[at])
		}
		f.grow(&siblings[at].pointers, pointers)
	}
}

// copyPointers follows a memcpy: member by member out of a local, and else as a whole.
func (f *Function) copyPointers(call *ir.Instr) {
	if f.isPlainData(call.Args[0]) || f.isPlainData(call.Args[1]) {
		return
	}
	to := f.Origins(call.Args[0])
	for _, from := range f.Origins(call.Args[1]) {
		var size int64
		if len(call.Args) > 2 {
			size = call.Args[2].Int
		}
		isLocal := from.Instr != nil && from.Instr.Op == ir.Alloca && from.Instr.Elem.Kind == ir.StructType
		if size == pointerBytes {
			f.store(to, f.Load(Origins{from}))
			continue
		}
		if !isLocal || from.Offset == AnyOffset || size == 0 {
			f.store(to.moved(AnyOffset), f.Load(Origins{from}.moved(AnyOffset)))
			continue
		}
		for _, c := range slices.Clone(f.byRoot[from.Root]) {
			if c.at.Offset == AnyOffset {
				f.store(to.moved(AnyOffset), c.pointers)
			} else if distance := c.at.Offset - from.Offset; distance >= 0 && distance < size {
				f.store(to.moved(distance), c.pointers)
			}
		}
	}
}

const pointerBytes = 8

// isPlainData reports whether an address is declared to be of numbers or text.
func (f *Function) isPlainData(address ir.Value) bool {
	register := address.Base().LoadedRegister()
	if register == nil {
		return false
	}
	v := f.Variable(register.Name)
	return v != nil && v.Type.Elem().Innermost().IsArithmetic()
}

// Holders returns the memory in which a pointer into a root may be stored.
func (f *Function) Holders(root Root) Origins {
	if f.holders == nil {
		f.holders = map[Root]Origins{}
		for _, c := range f.cells {
			for _, pointer := range c.pointers {
				if known := f.holders[pointer.Root]; pointer.Depth == 0 && (len(known) == 0 || known[len(known)-1] != c.at) {
					f.holders[pointer.Root] = append(known, c.at)
				}
			}
		}
	}
	return f.holders[root]
}
