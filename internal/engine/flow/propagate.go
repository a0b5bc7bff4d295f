package flow

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// propagateAll is one round over the function's pointers.
func (f *Function) propagateAll() {
	f.lifted = map[liftKey]set{}
	for _, in := range f.Body().Instrs {
		f.program.Spend(1)
		f.grow(&f.values[in.Index], f.propagate(in))
		if in.Op == ir.Ret && len(in.Args) > 0 {
			f.grow(&f.returns, f.origins(in.Args[0]))
		}
	}
	f.Returns, f.stores = f.outward(f.returns), nil
	for _, n := range f.nodes {
		if !n.IsLocal() && !n.holds.isEmpty() {
			f.stores = append(f.stores, stored{n.Origin, f.outward(n.holds)})
		}
	}
}

// outward lists a set without the locals.
func (f *Function) outward(s set) Origins {
	origins := slices.DeleteFunc(f.list(s), Origin.IsLocal)
	f.program.Spend(len(origins))
	return origins
}

func (f *Function) propagate(in *ir.Instr) (result set) {
	switch in.Op {
	case ir.Alloca:
		return f.setOf(Origin{Root: Root{Instr: in}})
	case ir.GEP:
		return f.moved(f.origins(in.Args[0]), f.memberOffset(in))
	case ir.Load:
		if yieldsPointers(in) && isPackedArgument(in) {
			return f.origins(in.Args[0])
		} else if yieldsPointers(in) {
			return f.load(f.accessed(in))
		}
	case ir.Store:
		if in.Args[0].Param != nil && in.Args[0].Type.Kind == ir.ArrayType {
			f.unpack(in)
		} else {
			f.store(f.accessed(in), f.origins(in.Args[0]))
		}
	case ir.Call:
		return f.propagateCall(in)
	case ir.AtomicRMW, ir.CmpXchg:
		return f.propagateAtomic(in)
	case ir.InlineAsm, ir.Unknown:
		return f.escape(in.Args)
	case "ptrtoint":
		if isPacking(in) {
			return f.origins(in.Args[0])
		} else if keepsAddress(in) {
			f.escape(in.Args)
		}
	case "inttoptr":
		if isPacking(in) {
			return f.origins(in.Args[0])
		} else if pointer, ok := alignedPointer(in.Args[0]); ok {
			return f.origins(pointer)
		}
		return f.unknown()
	case ir.LandingPad:
		return f.unknown()
	case ir.Phi, ir.Select, "extractvalue", "insertvalue", "bitcast", "addrspacecast", "freeze",
		"extractelement", "insertelement", "shufflevector":
		for _, arg := range in.Args {
			result.merge(f.origins(arg))
		}
	default:
	}
	return result
}

// propagateAtomic follows no pointer through arithmetic on a narrow integer, such as a reference count.
func (f *Function) propagateAtomic(in *ir.Instr) set {
	if !in.Type.MayHoldPointer() && !canPack(in.Type) {
		return nil
	}
	return f.escape(in.Args[1:])
}

// memberOffset returns how far a GEP moves among the members of an object, leaving out array indexes.
func (f *Function) memberOffset(gep *ir.Instr) (offset int64) {
	for _, step := range gep.Steps() {
		if step.Field {
			offset += step.Index.Int
		}
	}
	if gep.Elem.Text != "i8" || len(gep.Args) != 2 {
		return offset
	}
	// Clang steps to a base class by bytes.
	base := gep.Args[0]
	isObject := base.Is(ir.Alloca) && base.Instr.Elem.Kind == ir.StructType
	if register := base.LoadedRegister(); register != nil {
		v := f.Variable(register.Name)
		isObject = v != nil && v.Type.Elem().Kind == ir.Record
	}
	if isObject && !gep.Args[1].IsInt {
		return AnyOffset
	}
	if isObject {
		return max(gep.Args[1].Int, 0)
	}
	return 0
}

// escape hands pointers to code that may keep them.
func (f *Function) escape(values []ir.Value) set {
	for _, v := range values {
		f.store(f.unknown(), f.origins(v))
	}
	return f.unknown()
}

func (f *Function) propagateCall(call *ir.Instr) (result set) {
	target := f.program.Target(call)
	if target.Model != nil {
		return f.propagateModel(call, target.Model)
	}
	if f.Widened || f.isOpaque(call) {
		result = f.escape(call.Args)
	}
	for _, function := range target.Functions {
		callee := f.program.Of(function)
		result.merge(f.lift(call, callee.Returns))
		for _, stored := range callee.stores {
			f.store(f.lift(call, Origins{stored.at}), f.lift(call, stored.pointers))
		}
	}
	return result
}

// isOpaque reports whether a call may reach code whose flow is not known.
func (f *Function) isOpaque(call *ir.Instr) bool {
	target := f.program.Target(call)
	return target.Unknown || slices.ContainsFunc(target.Functions, func(callee *ir.Function) bool { return f.program.Of(callee).Widened })
}

func (f *Function) propagateModel(call *ir.Instr, model *libmodel.Model) (result set) {
	arg := func(i int) set { return f.origins(call.Args[i]) }
	if calls := libmodel.TokenCalls(call); calls != nil {
		for _, other := range calls {
			result.merge(f.origins(other.Args[0]))
		}
		return f.anyMember(result)
	}
	allocated := Origin{Root: Root{Instr: call}}
	if model.Copies {
		f.copyPointers(call)
	}
	for _, access := range model.Accesses {
		for _, kept := range model.Keeps {
			if access.Write && access.Arg != libmodel.Result {
				f.store(f.anyMember(arg(access.Arg)), arg(kept))
			}
		}
	}
	for _, retained := range model.Retains {
		f.store(f.unknown(), arg(retained))
	}
	if model.Fills != libmodel.None {
		f.store(f.anyMember(arg(model.Fills)), f.setOf(allocated))
	}
	if model.Returns != libmodel.None {
		result.merge(arg(model.Returns))
	}
	if model.Resumes != libmodel.None {
		result.merge(f.load(arg(model.Resumes)))
	}
	switch name := call.CalleeName(); {
	case model.Allocates != nil, model.Has(libmodel.IO) && libmodel.UseOfFile(call).Is(call.Value()):
		result.merge(f.setOf(allocated))
	case name == "__errno_location" || name == "__error":
		return f.setOf(Origin{Root: Root{Errno: true}})
	case call.CallsIntrinsic("llvm.va_start") && f.Rest != nil:
		saved := f.setOf(Origin{Root: allocated.Root, Offset: AnyOffset})
		f.store(f.anyMember(arg(0)), saved)
		f.store(saved, f.setOf(Origin{Root: Root{Param: f.Rest}}))
	case model.Has(libmodel.Constant):
	case (result.isEmpty() && model.Returns == libmodel.None && model.Resumes == libmodel.None || len(model.Retains) > 0) && yieldsPointers(call):
		result.merge(f.unknown())
	}
	return result
}
