package flow

import (
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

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
	// TooComplex is a function that was widened.
	TooComplex
	// Locking is harmless only where the loop's own analysis can follow it.
	Locking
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
	case target.Model.Has(libmodel.IO), p.usesFile(in):
		kind = DoesIO
	case target.Model.Has(libmodel.State):
		kind = HiddenState
	case target.Model.Has(libmodel.Jumps):
		kind = LongJump
	case target.Model.Has(libmodel.OpenMP):
		kind = UsesOpenMP
	case target.Model.Has(libmodel.Locks | libmodel.Unlocks):
		kind = Locking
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

func (p *Program) usesFile(in *ir.Instr) bool {
	f := p.Of(in.Function())
	stream, _ := f.Stream(in)
	return f.MayBeFile(stream)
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
		inner := p.Of(callee).Hazard
		if f, streams := p.Of(in.Function()), p.Of(callee).Streams; inner == nil && len(streams) > 0 && f.MayBeFile(f.Lift(in, streams)) {
			inner = p.Of(callee).StreamUse
		}
		if inner != nil {
			return &Hazard{inner.Kind, append([]*ir.Instr{in}, inner.Path...)}
		}
	}
	return nil
}
