package verdict

import (
	"fmt"
	"slices"
	"strconv"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// findSection works out which elements a reduction must name.
func (v *variable) findSection() bool {
	v.section = ""
	// Clang ignores a section of a global array, and lets the threads race. The bare name works.
	for t := v.typ; t.Kind == ir.Array && v.kind != globalVariable; t = t.Elem() {
		for _, extent := range t.Extents {
			v.section += fmt.Sprintf("[:%d]", extent)
		}
	}
	if v.kind != sectionVariable {
		return true
	}
	if slices.ContainsFunc(v.uses, v.loop.isOptional) {
		return false // the pointer may be null whenever the update is switched off
	}
	if index, ok := v.onlyIndex(); ok && index == "0" {
		v.section = "[:1]"
	} else if ok {
		v.section = "[" + index + ":1]"
	} else if v.bytes = v.extent(); v.bytes > 0 && v.typ.Size > 0 {
		v.section = fmt.Sprintf("[:%d]", v.bytes/v.typ.Size)
	}
	return v.section != ""
}

// isOptional reports whether an instruction depends on a condition that is the same in all iterations.
func (l *instance) isOptional(in *ir.Instr) bool {
	for block := in.Block; l.loop.Contains(block) && block != l.loop.Header; block = block.Dominator() {
		branch := block.Preds[0].Terminator()
		if len(block.Preds) == 1 && branch.Op != ir.Call && len(branch.Args) > 0 && l.eval(l.root, branch.Args[0]).isInvariant() {
			return true
		}
	}
	return false
}

// onlyIndex spells the one element through which the loop uses a pointer.
func (v *variable) onlyIndex() (index string, ok bool) {
	for _, use := range v.uses {
		for _, address := range use.Args {
			if !v.isAt(address) {
				continue
			}
			spelled := "0"
			if gep := address.Instr; address.Is(ir.GEP) {
				if len(gep.Args) != 2 || gep.Args[0].Is(ir.GEP) || gep.Elem.Size != v.typ.Size || gep.Args[1].Int < 0 {
					return "", false
				}
				spelled = v.loop.stepText(gep.Args[1])
			}
			if spelled == "" || index != "" && index != spelled {
				return "", false
			}
			index = spelled
		}
	}
	// Compilers disagree on sections that start elsewhere than at a constant.
	_, err := strconv.Atoi(index)
	return index, err == nil
}

// extent returns how many bytes behind the pointer are sure to exist and to cover every update, or 0.
func (v *variable) extent() int64 {
	if stores := v.register.Stores(); len(stores) == 1 {
		if size := v.loop.sizeBehind(v.loop.fn, stores[0].Args[0], 0); size > 0 {
			return size
		}
	}
	var count int64
	for _, use := range v.uses {
		elements := v.loop.sweptElements(use)
		if elements == 0 || use.AccessType().Size != v.typ.Size {
			return 0
		}
		count = max(count, elements)
	}
	return count * v.typ.Size
}

// sizeBehind returns the constant size of the array or block at whose start a pointer always points, or 0.
func (a *analyzer) sizeBehind(f *flow.Function, pointer ir.Value, depth int) int64 {
	for pointer.Is(ir.GEP) && !slices.ContainsFunc(pointer.Instr.Args[1:], func(index ir.Value) bool { return !index.IsInt || index.Int != 0 }) &&
		pointer.Instr.Elem.Kind == ir.ArrayType {
		pointer = pointer.Instr.Args[0]
	}
	switch register := pointer.LoadedRegister(); {
	case depth > maxCallDepth:
	case register != nil && len(register.Stores()) == 1:
		return a.sizeBehind(f, register.Stores()[0].Args[0], depth+1)
	case pointer.Is(ir.Alloca) && len(pointer.Instr.Args) == 0 && pointer.Instr.Elem.Kind == ir.ArrayType:
		return pointer.Instr.Elem.Size
	case pointer.Global != nil && pointer.Int == 0 && a.Definition(pointer.Global).Type.Kind == ir.ArrayType:
		return a.Definition(pointer.Global).Type.Size
	case pointer.Is(ir.Call):
		return allocatedSize(pointer.Instr, a.Target(pointer.Instr).Model)
	case pointer.Param != nil && f.Internal:
		return a.sizeInAllCallers(f.Function, pointer.Param, depth)
	}
	return 0
}

func allocatedSize(call *ir.Instr, model *libmodel.Model) int64 {
	if model == nil || model.Allocates == nil || model.Allocates.Arg == libmodel.None {
		return 0
	}
	size := call.Args[model.Allocates.Arg].Int
	if model.Allocates.Times != libmodel.None {
		size *= call.Args[model.Allocates.Times].Int
	}
	return size
}

func (a *analyzer) sizeInAllCallers(callee *ir.Function, param *ir.Param, depth int) (size int64) {
	if slices.ContainsFunc(callee.Module.Globals, func(g *ir.Global) bool { return slices.Contains(g.Mentions(), callee.Global) }) {
		return 0
	}
	for _, caller := range a.UsersOf(callee.Global) {
		for _, in := range caller.Body().Instrs {
			if slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return arg.Global == callee.Global }) {
				return 0 // it may be called through a pointer
			}
			if in.Direct() != callee || param.Index >= len(in.Args) {
				continue
			}
			passed := a.sizeBehind(a.Of(caller), in.Args[param.Index], depth+1)
			if passed == 0 || size != 0 && size != passed {
				return 0
			}
			size = passed
		}
	}
	return size
}

// sweptElements returns N for an access to p[k] that `for (k = 0; k < N; k++)` makes in each of its iterations, or 0.
func (l *instance) sweptElements(access *ir.Instr) int64 {
	sweep := access.Block.Loop
	if access.Op != ir.Load && access.Op != ir.Store || sweep == l.loop || !access.Address().Is(ir.GEP) || !l.runsWhole(l.root, sweep, access.Block) {
		return 0
	}
	gep, number := access.Address().Instr, l.counterOf(l.root, sweep).inBody
	if len(gep.Args) != 2 || gep.Args[0].Is(ir.GEP) || l.eval(l.root, gep.Args[1]).Expr != number || number.Range().Hi >= affine.Inf {
		return 0
	}
	if _, isConstant := number.Terms()[0].Args[1].Const(); !isConstant {
		return 0
	}
	return number.Range().Hi + 1
}
