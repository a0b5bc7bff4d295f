package flow

import (
	"slices"

	"lathe/internal/ir"
	"lathe/internal/libmodel"
)

// Summary is what a function may do, with its callees, as its callers see it.
// Paths that only end the program are left out.
type Summary struct {
	Returns, Reads, Writes Origins
	// Hazard is the first thing found that no clause can make safe, or nil.
	Hazard *Hazard
	// Throws are the exceptions of the project's own code that may leave the function.
	Throws []Throw
	// SetsErrno is set when a library call may.
	SetsErrno bool
	// ReachesUser is set when the function or a callee is the project's own.
	ReachesUser bool

	stores                    []cell
	readsByRoot, writesByRoot rootIndex
}

// HazardKind tells hazards apart.
type HazardKind uint8

// The kinds of hazard.
const (
	UnknownCall HazardKind = iota
	UnknownInstruction
	DoesIO
	HiddenState
	LongJump
	UsesOpenMP
	Volatile
	Assembly
)

// Hazard is an instruction whose effect is not that of plain reads and writes.
type Hazard struct {
	Kind HazardKind
	// Path leads from an instruction of the summarized function, through calls, to the culprit.
	Path []*ir.Instr
}

// OwnHazard returns the hazard of an instruction itself, apart from its callees, or nil.
func (p *Program) OwnHazard(in *ir.Instr) *Hazard {
	var target Target
	if in.Op == ir.Call {
		target = p.Target(in)
	}
	var kind HazardKind
	switch {
	case target.Unknown:
		kind = UnknownCall
	case target.Model.Has(libmodel.IO):
		kind = DoesIO
	case target.Model.Has(libmodel.State):
		kind = HiddenState
	case target.Model.Has(libmodel.Jumps):
		kind = LongJump
	case target.Model.Has(libmodel.OpenMP):
		kind = UsesOpenMP
	case in.Op == ir.InlineAsm:
		kind = Assembly
	case in.Op == ir.Unknown, (in.Op == ir.Load || in.Op == ir.Store) && in.Address().Type.Kind != ir.PointerType:
		kind = UnknownInstruction
	case (in.Volatile || isVolatileCopy(in)) && !p.IsStandard(in.Function()):
		kind = Volatile
	default:
		return nil
	}
	return &Hazard{kind, []*ir.Instr{in}}
}

func isVolatileCopy(in *ir.Instr) bool {
	return (in.CallsIntrinsic("llvm.memcpy") || in.CallsIntrinsic("llvm.memset")) && len(in.Args) == 4 && in.Args[3].Int != 0
}

// HazardOf returns a hazard of an instruction or of its callees, or nil.
func (p *Program) HazardOf(in *ir.Instr) *Hazard {
	if hazard := p.OwnHazard(in); hazard != nil || in.Op != ir.Call {
		return hazard
	}
	for _, callee := range p.Target(in).Functions {
		if inner := p.Of(callee).Hazard; inner != nil {
			return &Hazard{inner.Kind, append([]*ir.Instr{in}, inner.Path...)}
		}
	}
	return nil
}

// SetsErrno reports whether a library call made by the instruction may.
func (p *Program) SetsErrno(in *ir.Instr) bool {
	if in.Op != ir.Call {
		return false
	}
	target := p.Target(in)
	return target.Model.Has(libmodel.Errno) || p.leftHooks[in] ||
		slices.ContainsFunc(target.Functions, func(f *ir.Function) bool { return p.Of(f).SetsErrno })
}

func (f *Function) summarize() {
	f.ReachesUser = f.ReachesUser || f.program.IsUser(f.Function)
	for _, block := range f.Body().Blocks {
		for _, in := range block.Instrs {
			if in.Op == ir.Ret && len(in.Args) > 0 {
				f.grow(&f.Returns, f.outward(f.Origins(in.Args[0])))
			}
			if !f.Ignorable(block) {
				f.summarizeInstr(in)
			}
		}
	}
	f.stores = f.stores[:0]
	for _, c := range f.cells {
		if len(f.outward(Origins{c.at})) > 0 {
			f.stores = append(f.stores, cell{c.at, f.outward(c.pointers)})
		}
	}
}

// outward drops the locals from a set.
func (f *Function) outward(origins Origins) Origins {
	return slices.DeleteFunc(slices.Clone(origins), func(o Origin) bool { return o.Instr != nil && o.Instr.Op == ir.Alloca })
}

func (f *Function) summarizeInstr(in *ir.Instr) {
	isOwn := func(o Origin) bool { return o.Instr != nil || o.Global != nil && o.Global.Constant && o.Depth == 0 }
	if (in.Op == ir.Load || in.Op == ir.Store) && in.Address().IsRegister() {
		return
	}
	reads, writes := f.touches(in)
	f.grew = f.readsByRoot.add(&f.Reads, slices.DeleteFunc(reads, isOwn)) || f.grew
	f.grew = f.writesByRoot.add(&f.Writes, slices.DeleteFunc(writes, isOwn)) || f.grew
	if f.Hazard == nil {
		f.Hazard = f.program.HazardOf(in)
		f.grew = f.grew || f.Hazard != nil
	}
	if in.Op != ir.Call {
		return
	}
	reachesUser := slices.ContainsFunc(f.program.Target(in).Functions, func(callee *ir.Function) bool {
		return f.program.Of(callee).ReachesUser
	})
	if setsErrno := f.program.SetsErrno(in); setsErrno && !f.SetsErrno || reachesUser && !f.ReachesUser {
		f.SetsErrno, f.ReachesUser, f.grew = f.SetsErrno || setsErrno, f.ReachesUser || reachesUser, true
	}
	for _, thrown := range f.program.Escaping(in, func(*ir.Block) bool { return true }) {
		if !slices.ContainsFunc(f.Throws, func(known Throw) bool { return known.Type == thrown.Type }) {
			f.Throws, f.grew = append(f.Throws, thrown), true
		}
	}
}
