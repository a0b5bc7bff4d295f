package flow

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
)

// Touches returns the memory that an instruction may read and write, with its callees.
// Callers must not change the results.
func (f *Function) Touches(in *ir.Instr) (reads, writes Origins) {
	f.program.Spend(1)
	if f.touched == nil {
		f.touched = make([]*[2]Origins, len(f.values))
	}
	if f.touched[in.Index] == nil {
		e := f.effectOf(in)
		f.touched[in.Index] = &[2]Origins{f.list(e.reads), slices.DeleteFunc(f.list(e.writes), Origin.IsConstant)}
	}
	return f.touched[in.Index][0], f.touched[in.Index][1]
}

// Unseen returns the part of what an instruction touches of which a run shows nothing, since code without hooks does it.
func (f *Function) Unseen(in *ir.Instr) Origins {
	if in.Op == ir.Load || in.Op == ir.Store {
		return nil
	}
	return f.list(f.effectOf(in).unseen)
}

type effect struct{ reads, writes, unseen set }

func (f *Function) effectOf(in *ir.Instr) effect {
	e := f.ownEffectOf(in)
	if in.Op != ir.Call {
		return e
	}
	for _, function := range f.program.Target(in).Functions {
		callee := f.program.Of(function)
		e.reads.merge(f.lift(in, callee.Reads))
		e.writes.merge(f.lift(in, callee.Writes))
		e.unseen.merge(f.lift(in, callee.unseen))
	}
	return e
}

func (f *Function) ownEffectOf(in *ir.Instr) (e effect) {
	for _, site := range probe.Accesses(in) {
		memory := f.reach(site)
		if site.Writes() {
			e.writes.merge(memory)
		} else if site.Kind == probe.Read {
			e.reads.merge(memory)
		}
		if site.IsUnseen() {
			e.unseen.merge(memory)
		}
	}
	if blind := f.blindSpot(in); blind != nil {
		e.reads.merge(blind)
		e.writes.merge(blind)
		e.unseen.merge(blind)
	}
	return e
}

// blindSpot returns what an instruction may read and write although it has no site for that.
func (f *Function) blindSpot(in *ir.Instr) set {
	switch {
	case in.Op == ir.InlineAsm, in.Op == ir.Unknown, in.Op == ir.Call && f.isOpaque(in):
		return f.reachableFrom(in.Args)
	case in.Op == ir.Call:
		return f.countTargets(in)
	default:
		return nil
	}
}

// countTargets returns what %n may write, when a function of the project hands its further arguments to vprintf or its kin.
func (f *Function) countTargets(call *ir.Instr) set {
	for _, function := range f.program.Target(call).Functions {
		if rest := function.Rest; rest != nil && rest.Index > 0 && rest.Index < len(call.Args) &&
			f.program.Of(function).unseen.Includes(Root{Param: rest}) && libmodel.MayStoreCount(call.Args[rest.Index-1]) {
			return f.reachableFrom(call.Args[rest.Index:])
		}
	}
	return nil
}

// UnseenWrites returns what an instruction itself may write without the run showing it, apart from its stream.
func (f *Function) UnseenWrites(in *ir.Instr) Origins {
	written := f.blindSpot(in)
	for _, site := range probe.Accesses(in) {
		if site.IsUnseen() && site.Writes() && !f.IsStreamArgument(site) {
			written.merge(f.reach(site))
		}
	}
	return slices.DeleteFunc(f.list(written), Origin.IsConstant)
}

// Place returns where an access starts.
func (f *Function) Place(site *probe.Site) Origins {
	if site.Indirect {
		return f.list(f.load(f.anyMember(f.origins(site.Address))))
	}
	return f.Origins(site.Address)
}

// Reach returns the origins of an access, widened where it may cover several members.
func (f *Function) Reach(site probe.Site) Origins { return f.list(f.reach(site)) }

func (f *Function) reach(site probe.Site) set {
	origins := f.origins(site.Address)
	switch measure := site.Size.Measure; {
	case site.Indirect:
		return f.load(f.anyMember(origins))
	case site.IsUnseen() && f.IsStreamArgument(site):
		return origins
	case site.IsUnseen():
		return f.reachableFrom([]ir.Value{site.Address})
	case measure == libmodel.String, measure == libmodel.Terminator, site.Instr.Op != ir.Call && site.Instr.AccessType().IsScalar():
		return origins
	default:
		return f.anyMember(origins)
	}
}
