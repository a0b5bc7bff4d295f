package flow

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// Some calling conventions, such as arm64's, pack a small struct into integers, and its pointers with it.
// An argument of several integers stands for the struct's address, which keeps its members apart.

// canPack reports whether a type is one into which a calling convention packs pointers.
func canPack(t *ir.Type) bool {
	if t.Kind == ir.ArrayType {
		t = t.Elem
	}
	return t.Kind == ir.IntType && t.Bits >= 64
}

// unpacks reports whether an instruction turns its first operand into a pointer, or into a struct with one.
func unpacks(in *ir.Instr) bool {
	if in.Op == ir.Store {
		target := in.Args[1].Pointee()
		return target != nil && holdsPointers(in.Args[1], target)
	}
	return in.Op == "inttoptr" && isPacking(in)
}

// holdsPointers also looks at the struct around the first member, through which clang moves a whole struct.
func holdsPointers(address ir.Value, pointee *ir.Type) bool {
	return pointee.MayHoldPointer() || address.Is(ir.GEP) && isPacking(address.Instr) && address.Instr.Elem.MayHoldPointer()
}

// isPacking goes by the names that clang gives these steps.
func isPacking(in *ir.Instr) bool { return strings.HasPrefix(in.Name, "%coerce.") }

func (f *Function) packsPointers(p *ir.Param) bool {
	return canPack(p.Type) && slices.ContainsFunc(f.Body().Blocks[0].Instrs, func(in *ir.Instr) bool {
		return len(in.Args) > 0 && in.Args[0].Param == p && unpacks(in)
	})
}

// isPackedArgument reports whether a load reads a struct only to pass it on.
func isPackedArgument(load *ir.Instr) bool {
	return load.Type.Kind == ir.ArrayType && len(load.Users) == 1 && load.Users[0].Op == ir.Call
}

// unpack follows the store by which a function puts a packed parameter into its variable.
func (f *Function) unpack(store *ir.Instr) {
	for slot := range store.Args[0].Type.Len {
		f.store(f.moved(f.origins(store.Args[1]), slot*pointerBytes), f.load(f.moved(f.origins(store.Args[0]), slot*pointerBytes)))
	}
}

// yieldsPointers reports whether the result of a load or a call may be or hold a pointer.
func yieldsPointers(in *ir.Instr) bool {
	if !canPack(in.Type) {
		return in.Type.MayHoldPointer()
	}
	if in.Op == ir.Load {
		if source := in.Args[0].Pointee(); source != nil && holdsPointers(in.Args[0], source) || source == nil && in.Type.Kind == ir.ArrayType {
			return true
		}
	}
	return slices.ContainsFunc(in.Users, func(user *ir.Instr) bool { return len(user.Args) > 0 && user.Args[0].Instr == in && unpacks(user) })
}

// alignedPointer returns the pointer from which an integer is computed with constants alone, as when it is aligned.
func alignedPointer(v ir.Value) (pointer ir.Value, ok bool) {
	for v.Is("add") || v.Is("sub") || v.Is("and") || v.Is("or") {
		if !v.Instr.Args[1].IsInt || !v.Instr.Block.Reachable() {
			return v, false
		}
		v = v.Instr.Args[0]
	}
	if !v.Is("ptrtoint") {
		return v, false
	}
	return v.Instr.Args[0], true
}

// keepsAddress reports whether the integer that a pointer became may be turned back elsewhere.
func keepsAddress(conversion *ir.Instr) bool {
	return slices.ContainsFunc(conversion.Users, func(user *ir.Instr) bool { return user.Op == ir.Store || user.Op == ir.Call || user.Op == ir.Ret })
}
