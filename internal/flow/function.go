package flow

import (
	"slices"
	"strings"

	"lathe/internal/ir"
	"lathe/internal/libmodel"
	"lathe/internal/probe"
)

// Function is the pointer flow of one function, regardless of the order of its instructions.
type Function struct {
	*ir.Function
	Summary
	program *Program
	values  []Origins
	memory
	// lifted remembers Lift's answers within one round of solving, and after the last.
	lifted  map[liftKey]Origins
	names   map[Origin]Name
	paths   *paths
	touched []*[2]Origins
	grew    bool
	// stackIndex and lowLink find recursion, as in Tarjan's algorithm; stackIndex is -1 once solved.
	stackIndex, lowLink int
}

// Of returns a function's flow.
func (p *Program) Of(function *ir.Function) *Function {
	if f := p.functions[function]; f != nil {
		return f
	}
	f := &Function{Function: function, program: p, values: make([]Origins, len(function.Body().Instrs)),
		names: map[Origin]Name{}, memory: memory{byRoot: map[Root][]*cell{}}, stackIndex: len(p.solving), lowLink: len(p.solving)}
	p.functions[function], p.solving = f, append(p.solving, f)
	for _, in := range function.Body().Instrs {
		if in.Op != ir.Call {
			continue
		}
		for _, target := range p.Target(in).Functions {
			if callee := p.Of(target); callee.stackIndex >= 0 {
				f.lowLink = min(f.lowLink, callee.lowLink)
			}
		}
	}
	if f.lowLink == f.stackIndex {
		group := slices.Clone(p.solving[f.stackIndex:])
		p.solving = p.solving[:f.stackIndex]
		solve(group)
	}
	return f
}

// solve iterates functions that call each other until nothing grows.
func solve(group []*Function) {
	for _, f := range group {
		f.stackIndex = -1
	}
	for _, f := range slices.Backward(group) {
		f.paths = findPaths(f)
	}
	for grew := true; grew; {
		grew = false
		for _, f := range slices.Backward(group) {
			f.grew, f.lifted = false, map[liftKey]Origins{}
			for _, in := range f.Body().Instrs {
				f.propagate(in)
			}
			f.summarize()
			grew = grew || f.grew
		}
	}
}

// Origins returns where a value may point.
func (f *Function) Origins(v ir.Value) Origins {
	switch {
	case v.Instr != nil:
		return f.values[v.Instr.Index]
	case v.Param != nil && v.Type.MayHoldPointer():
		return Origins{{Root: Root{Param: v.Param}}}
	case v.Global != nil && v.Global.Function == nil:
		return Origins{{Root: Root{Global: f.program.Definition(v.Global)}, Offset: v.Global.Type.MemberOffset(v.Int)}}
	default:
		return nil
	}
}

func (f *Function) grow(set *Origins, more Origins) { f.grew = set.add(more...) || f.grew }

func (f *Function) propagate(in *ir.Instr) {
	var result Origins
	switch in.Op {
	case ir.Alloca:
		result = Origins{{Root: Root{Instr: in}}}
	case ir.GEP:
		result = f.Origins(in.Args[0]).moved(f.memberOffset(in))
	case ir.Load:
		if in.Type.MayHoldPointer() {
			result = f.Load(f.accessed(in))
		}
	case ir.Store:
		f.store(f.accessed(in), f.Origins(in.Args[0]))
	case ir.Call:
		result = f.propagateCall(in)
	case ir.AtomicRMW, ir.CmpXchg, ir.InlineAsm, ir.Unknown:
		result = f.escape(in)
	case "inttoptr", ir.LandingPad:
		result = unknownOrigins
	case ir.Phi, ir.Select, "extractvalue", "insertvalue", "bitcast", "addrspacecast", "freeze",
		"extractelement", "insertelement", "shufflevector":
		for _, arg := range in.Args {
			result.add(f.Origins(arg)...)
		}
	default:
	}
	f.grow(&f.values[in.Index], result)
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

func (f *Function) escape(in *ir.Instr) Origins {
	for _, arg := range in.Args {
		if in.Op != ir.AtomicRMW && in.Op != ir.CmpXchg || arg != in.Address() {
			f.store(unknownOrigins, f.Origins(arg))
		}
	}
	return unknownOrigins
}

func (f *Function) propagateCall(call *ir.Instr) Origins {
	target := f.program.Target(call)
	var result Origins
	if target.Model != nil {
		return f.propagateModel(call, target.Model)
	}
	if target.Unknown {
		result.add(f.escape(call)...)
	}
	for _, function := range target.Functions {
		callee := f.program.Of(function)
		result.add(f.Lift(call, callee.Returns)...)
		for _, stored := range callee.stores {
			f.store(f.Lift(call, Origins{stored.at}), f.Lift(call, stored.pointers))
		}
		for _, extra := range call.Args[min(len(function.Params), len(call.Args)):] {
			f.store(unknownOrigins, f.Origins(extra))
		}
	}
	return result
}

func (f *Function) propagateModel(call *ir.Instr, model *libmodel.Model) Origins {
	var result Origins
	if model.Copies {
		f.copyPointers(call)
	}
	for _, access := range model.Accesses {
		for _, kept := range model.Keeps {
			if access.Write {
				f.store(f.Origins(call.Args[access.Arg]).moved(AnyOffset), f.Origins(call.Args[kept]))
			}
		}
	}
	if model.Returns != libmodel.None {
		result.add(f.Origins(call.Args[model.Returns])...)
	}
	switch name := call.CalleeName(); {
	case model.Allocates != nil:
		result.add(Origin{Root: Root{Instr: call}})
	case name == "__errno_location" || name == "__error":
		result = Origins{{Root: Root{Errno: true}}}
	case name == "posix_memalign":
		f.store(f.Origins(call.Args[0]), Origins{{Root: Root{Instr: call}}})
	case call.CallsIntrinsic("llvm.va_start"):
		arguments := Origins{{Root: Root{Instr: call}, Offset: AnyOffset}}
		f.store(f.Origins(call.Args[0]).moved(AnyOffset), arguments)
		f.store(arguments, unknownOrigins)
	case strings.HasPrefix(name, "__ctype_"): // constant tables
	case len(result) == 0 && call.Type.MayHoldPointer():
		result = unknownOrigins
	}
	return result
}

// Lift turns a callee's origins into this function's. The callee's locals vanish,
// and what it allocates gets the call as its root.
func (f *Function) Lift(call *ir.Instr, origins Origins) Origins {
	var all Origins
	for _, o := range origins {
		switch {
		case o.Instr != nil && o.Instr.Op == ir.Alloca:
		case o.Instr != nil:
			all = append(all, Origin{Root: Root{Instr: call}, Offset: AnyOffset})
		case o.Param == nil:
			all = append(all, o)
		default:
			key := liftKey{call, o}
			if _, known := f.lifted[key]; !known {
				f.lifted[key] = f.liftParam(call, o)
			}
			all = append(all, f.lifted[key]...)
		}
	}
	return all.distinct()
}

type liftKey struct {
	call *ir.Instr
	Origin
}

func (f *Function) liftParam(call *ir.Instr, o Origin) Origins {
	if o.Param.Index >= len(call.Args) || f.program.Target(call).Model != nil {
		return f.passedToCallback(call)
	}
	if o.Depth == 0 && o.Param.ByValue != nil {
		return nil
	}
	// Only the first member on the way is known.
	memory := f.Origins(call.Args[o.Param.Index]).moved(o.Offset)
	for range min(o.Depth, MaxDepth-1) {
		memory = f.Load(memory).moved(AnyOffset)
	}
	if o.Depth == MaxDepth {
		memory = f.Behind(memory).moved(AnyOffset)
	}
	return memory
}

func (f *Function) passedToCallback(call *ir.Instr) Origins {
	var result Origins
	for _, arg := range call.Args {
		result.add(f.Origins(arg).moved(AnyOffset)...)
	}
	result.add(f.Behind(result)...)
	return result
}

// Touches returns the memory that an instruction may read and write, with its callees.
// Callers must not change the results.
func (f *Function) Touches(in *ir.Instr) (reads, writes Origins) {
	if f.touched == nil {
		f.touched = make([]*[2]Origins, len(f.values))
	}
	if f.touched[in.Index] == nil {
		reads, writes = f.touches(in)
		f.touched[in.Index] = &[2]Origins{reads, writes}
	}
	return f.touched[in.Index][0], f.touched[in.Index][1]
}

func (f *Function) touches(in *ir.Instr) (reads, writes Origins) {
	for _, site := range probe.Accesses(in) {
		origins := f.Reach(site)
		if site.Writes() {
			writes.add(origins...)
		} else if site.Kind == probe.Read {
			reads.add(origins...)
		}
	}
	var target Target
	if in.Op == ir.Call {
		target = f.program.Target(in)
	}
	if target.Unknown || in.Op == ir.InlineAsm || in.Op == ir.Unknown || target.Model.Has(libmodel.IO) && !target.Model.TouchesMemory() {
		reads.add(f.passedToCallback(in)...)
		writes.add(reads...)
	}
	for _, function := range target.Functions {
		callee := f.program.Of(function)
		reads.add(f.Lift(in, callee.Reads)...)
		writes.add(f.Lift(in, callee.Writes)...)
	}
	return reads, writes
}

// Reach returns the origins of an access, widened where it may cover several members.
func (f *Function) Reach(site probe.Site) Origins {
	origins := f.Origins(site.Address)
	if site.Size.Measure == libmodel.String || site.Instr.Op != ir.Call && site.Instr.AccessType().IsScalar() {
		return origins
	}
	return origins.moved(AnyOffset)
}
