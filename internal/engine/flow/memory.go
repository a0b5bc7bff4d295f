package flow

import (
	"slices"

	"lathe/internal/engine/ir"
)

// accessed returns the memory of a load or store, which for a struct or a vector may be any member.
func (f *Function) accessed(in *ir.Instr) set {
	if !in.AccessType().IsScalar() {
		return f.anyMember(f.origins(in.Address()))
	}
	return f.origins(in.Address())
}

// Load returns where the pointers stored in some memory may point.
func (f *Function) Load(memory Origins) Origins { return f.list(f.load(f.setOf(memory...))) }

func (f *Function) load(memory set) (all set) {
	if f.Widened {
		return f.unknown()
	}
	for n := range f.significant(memory) {
		f.program.Spend(1 + len(n.members))
		all.merge(n.holds)
		all.merge(f.nodes[n.whole].holds)
		for _, member := range n.members {
			all.merge(f.nodes[member].holds)
		}
		switch o := n.Origin; {
		case o.IsConstant():
			all.merge(f.setOf(f.program.pointersIn(o.Global)...))
		case o.Instr == nil: // memory older than the call holds pointers that the function did not store
			if !o.IsUnknown() {
				o.Depth = min(o.Depth+1, MaxDepth)
			}
			all.put(f.number(o))
		}
	}
	return all
}

// pointersIn returns the variables to which a constant points. Those of virtual tables and type_info are of no concern.
func (p *Program) pointersIn(constant *ir.Global) Origins {
	origins, known := p.constants[constant]
	if known || isTypeData(constant) {
		return origins
	}
	if !constant.Defined {
		origins = Origins{{Root{Global: constant}, 1, AnyOffset}}
	}
	hasText := false
	for _, g := range constant.Mentions() {
		// One constant without pointers stands for all, or a table of strings would fill every set.
		isText := g.Constant && !g.Type.MayHoldPointer()
		if o := (Origin{Root: Root{Global: p.Definition(g)}, Offset: AnyOffset}); g.Function == nil && (!isText || !hasText) && !slices.Contains(origins, o) {
			origins, hasText = append(origins, o), hasText || isText
		}
	}
	p.constants[constant] = origins
	return origins
}

// Behind returns all that can be reached from some memory through one load or more.
func (f *Function) Behind(memory Origins) Origins { return f.list(f.behind(f.setOf(memory...))) }

func (f *Function) behind(memory set) (result set) {
	for fresh := memory; !fresh.isEmpty(); {
		fresh = f.load(f.anyMember(fresh))
		for i := range min(len(fresh), len(result)) {
			fresh[i] &^= result[i]
		}
		result.merge(fresh)
	}
	return result
}

func (f *Function) store(memory, pointers set) {
	if pointers.isEmpty() {
		return
	}
	if f.Widened {
		memory = f.unknown()
	}
	for n := range f.significant(memory) {
		f.program.Spend(1 + len(pointers)/8)
		if !n.IsConstant() {
			f.grow(&n.holds, pointers)
		}
	}
}

// copyPointers follows a memcpy: member by member out of a local, and else as a whole.
func (f *Function) copyPointers(call *ir.Instr) {
	if f.isPlainData(call.Args[0]) || f.isPlainData(call.Args[1]) {
		return
	}
	var size int64
	if len(call.Args) > 2 {
		size = call.Args[2].Int
	}
	to, whole := f.origins(call.Args[0]), set{}
	if size == pointerBytes {
		f.store(to, f.load(f.origins(call.Args[1])))
		return
	}
	for from := range f.significant(f.origins(call.Args[1])) {
		if !from.IsLocal() || from.Instr.Elem.Kind != ir.StructType || from.Offset == AnyOffset || size == 0 || f.Widened {
			whole.put(f.number(from.Origin))
			continue
		}
		f.store(f.anyMember(to), f.nodes[from.whole].holds)
		for _, id := range f.nodes[from.whole].members {
			if member := f.nodes[id]; member.Offset >= from.Offset && member.Offset < from.Offset+size && !member.holds.isEmpty() {
				f.store(f.moved(to, member.Offset-from.Offset), member.holds)
			}
		}
	}
	f.store(f.anyMember(to), f.load(f.anyMember(whole)))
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
		for _, n := range f.nodes {
			for id := range n.holds.all() {
				pointer := f.nodes[id]
				if known := f.holders[pointer.Root]; pointer.Depth == 0 && (len(known) == 0 || known[len(known)-1] != n.Origin) {
					f.holders[pointer.Root] = append(known, n.Origin)
				}
			}
		}
	}
	return f.holders[root]
}
