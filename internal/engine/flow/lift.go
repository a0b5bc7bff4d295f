package flow

import "lathe/internal/engine/ir"

// Lift turns a callee's origins into this function's. The callee's locals vanish,
// and what it allocates gets the call as its root.
func (f *Function) Lift(call *ir.Instr, origins Origins) Origins {
	return f.list(f.lift(call, origins))
}

type liftKey struct {
	call *ir.Instr
	Origin
}

func (f *Function) lift(call *ir.Instr, origins Origins) (all set) {
	f.program.Spend(len(origins))
	allocates := false
	for _, o := range origins {
		switch {
		case o.Instr != nil:
			allocates = allocates || !o.IsLocal()
		case o.Param == nil:
			all.put(f.number(o))
		default:
			key := liftKey{call, o}
			lifted, known := f.lifted[key]
			if !known {
				lifted = f.liftParam(call, o)
				f.lifted[key] = lifted
			}
			all.merge(lifted)
		}
	}
	if allocates {
		all.put(f.number(Origin{Root: Root{Instr: call}, Offset: AnyOffset}))
	}
	return all
}

func (f *Function) liftParam(call *ir.Instr, o Origin) set {
	if f.program.Target(call).Model != nil || o.Param.Index >= len(call.Args) && !o.Param.IsRest {
		return f.reachableFrom(call.Args)
	}
	if o.Param.IsRest {
		return f.reachableFrom(call.Args[min(o.Param.Index, len(call.Args)):])
	}
	if o.Depth == 0 && o.Param.ByValue != nil {
		return nil
	}
	// Only the first member on the way is known.
	memory := f.moved(f.origins(call.Args[o.Param.Index]), o.Offset)
	for range min(o.Depth, MaxDepth-1) {
		memory = f.anyMember(f.load(memory))
	}
	if o.Depth == MaxDepth {
		memory = f.anyMember(f.behind(memory))
	}
	return memory
}

// reachableFrom returns all that code which is given some values may get at.
func (f *Function) reachableFrom(values []ir.Value) (result set) {
	for _, v := range values {
		result.merge(f.anyMember(f.origins(v)))
	}
	result.merge(f.behind(result))
	return result
}
