package instrument

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/ssa"
)

// pace is how a value moves from one iteration of a logged loop to the next. A regular one moves by a constant
// stride, which is 0 for an invariant. An integer of fewer than 64 bits does so without wrapping around.
type pace struct {
	isRegular bool
	stride    int64
}

var invariant = pace{isRegular: true}

// operand is a value in the loop's own function, which is frame 0, or in one of its steps' calls.
type operand struct {
	ir.Value
	frame int
}

type instance struct {
	*ir.Instr
	frame int
}

// pacer proves the strides of a loop's columns. The runtime then needs only their last addresses.
type pacer struct {
	*rewriter
	*steps
	loop  *ir.Loop
	known map[instance]pace
}

func (r *rewriter) findPaces(loop *ir.Loop, s *steps) []pace {
	paces := make([]pace, len(s.columns))
	// A pause skips iterations unseen.
	if r.MayPause {
		return paces
	}
	p := &pacer{r, s, loop, map[instance]pace{}}
	for i, column := range s.columns {
		// The runtime looks for a library call's mark in the log, should that call turn out to have hooks.
		if column.always && !slices.ContainsFunc(s.calls, func(call step) bool { return call.kind == libraryCall && call.witness == i }) {
			paces[i] = p.of(operand{column.address, column.frame})
		}
	}
	return paces
}

func (r *rewriter) registersOf(f *ir.Function) *ssa.Function {
	plan := r.planOf(f)
	if plan.registers == nil {
		plan.registers = ssa.Lift(f)
	}
	return plan.registers
}

func (p *pacer) isBeforeLoop(v operand) bool {
	return v.Instr == nil || v.frame == 0 && !p.loop.Contains(v.Instr.Block)
}

// source looks through what only passes a value on: a register, a parameter or a call's result.
func (p *pacer) source(v operand) operand {
	for {
		switch {
		case v.Param != nil && v.frame > 0 && v.Param.ByValue == nil:
			call := p.calls[v.frame-1]
			v = operand{call.at.Args[v.Param.Index], call.frame}
		case p.isBeforeLoop(v):
			return v
		case v.LoadedRegister() != nil:
			def := p.registersOf(v.Instr.Function()).Reaching(v.Instr)
			if def == nil || def.Store == nil || !def.Store.Dominates(v.Instr) || def.Store.Args[0].Type.Text != v.Instr.Type.Text {
				return v
			}
			v.Value = def.Store.Args[0]
		default:
			frame := 1 + slices.IndexFunc(p.calls, func(call step) bool { return call.kind == enter && call.at == v.Instr && call.frame == v.frame })
			if frame == 0 {
				return v
			}
			returns := returnsOf(p.calls[frame-1].callee)
			if len(returns) != 1 || len(returns[0].Terminator().Args) != 1 {
				return v
			}
			v = operand{returns[0].Terminator().Args[0], frame}
		}
	}
}

func (p *pacer) of(v operand) pace {
	if v = p.source(v); p.isBeforeLoop(v) {
		return invariant
	}
	in := instance{v.Instr, v.frame}
	if _, seen := p.known[in]; !seen {
		p.known[in] = pace{}
		p.known[in] = p.compute(in)
	}
	return p.known[in]
}

func (p *pacer) compute(in instance) pace {
	switch {
	case in.Op == ir.Alloca:
		return pace{isRegular: len(in.Args) == 0}
	case in.Value().LoadedRegister() != nil:
		return p.ofRegister(in)
	case in.Op == ir.Load:
		return pace{isRegular: p.of(operand{in.Address(), in.frame}) == invariant && p.staysUnchanged(in)}
	case in.Op != ir.GEP && !in.IsBinary() && !in.IsCast():
		return pace{}
	}
	var strides []int64
	for _, arg := range in.Args {
		moves := p.of(operand{arg, in.frame})
		if !moves.isRegular {
			return pace{}
		}
		strides = append(strides, moves.stride)
	}
	if !slices.ContainsFunc(strides, func(stride int64) bool { return stride != 0 }) {
		return invariant
	}
	return combine(in.Instr, strides)
}

// combine returns the pace of a result, given the strides of the operands.
func combine(in *ir.Instr, strides []int64) pace {
	switch {
	case in.Op == ir.GEP:
		steps := in.Steps()
		if in.Args[0].Type.Kind != ir.PointerType || len(steps) != len(strides)-1 {
			return pace{}
		}
		for i, step := range steps {
			strides[0] += strides[i+1] * step.Stride
		}
		return pace{true, strides[0]}
	case in.Op == "sext" && in.Type.Kind == ir.IntType && in.Type.Bits <= 64:
		return pace{true, strides[0]}
	case !in.IsBinary() || in.Type.Kind != ir.IntType || in.Type.Bits != 64 && !in.NoSignedWrap:
		return pace{}
	case in.Op == "add":
		return pace{true, strides[0] + strides[1]}
	case in.Op == "sub":
		return pace{true, strides[0] - strides[1]}
	case in.Op == "mul" && (in.Args[0].IsInt || in.Args[1].IsInt):
		return pace{true, strides[0]*in.Args[1].Int + strides[1]*in.Args[0].Int}
	default:
		return pace{}
	}
}

// ofRegister takes a load that no single store reaches. It is regular if the loop leaves the register alone, or counts with it.
func (p *pacer) ofRegister(load instance) pace {
	if load.frame > 0 {
		return pace{}
	}
	stores := slices.DeleteFunc(slices.Clone(load.Address().Instr.Stores()), func(store *ir.Instr) bool { return !p.loop.Contains(store.Block) })
	if len(stores) == 0 {
		return invariant
	}
	registers, next := p.registersOf(load.Function()), stores[0].Args[0].Instr
	def := registers.Reaching(load.Instr)
	if len(stores) > 1 || !runsInEachIteration(stores[0].Block, p.loop) || def == nil || def.Block != p.loop.Header || next == nil || len(next.Args) != 2 ||
		next.Args[0].LoadedRegister() != def.Register || registers.Reaching(next.Args[0].Instr) != def || !next.Args[1].IsInt ||
		next.Op == "mul" || stores[0].Args[0].Type.Text != load.Type.Text {
		return pace{}
	}
	return combine(next, []int64{0, next.Args[1].Int})
}

// staysUnchanged reports whether nothing in the loop can write what a load reads.
func (p *pacer) staysUnchanged(load instance) bool {
	if p.hidesWrites {
		return false
	}
	read := p.objectOf(operand{load.Address(), load.frame})
	// The locals of an iteration or a call are written without a column if nothing else can reach them.
	if p.isTransient(read) || read.Is(ir.Alloca) && !p.isObserved(read.Instr) {
		return false
	}
	return !slices.ContainsFunc(p.columns, func(column step) bool {
		if column.kind != writeScalar && column.kind != writeRange || column.at.Op == ir.Store && column.at.Tag().Excludes(load.Tag()) {
			return false
		}
		written := p.objectOf(operand{column.address, column.frame})
		isNamed := func(v operand) bool { return v.Is(ir.Alloca) || v.Global != nil }
		areApart := isNamed(read) && isNamed(written) && (read.Instr != written.Instr || read.Global != written.Global) || written.Is(ir.Alloca) && read.Param != nil
		return !areApart && !p.isTransient(written)
	})
}

func (p *pacer) objectOf(address operand) operand {
	for address = p.source(address); address.Is(ir.GEP); {
		address = p.source(operand{address.Instr.Args[0], address.frame})
	}
	return address
}

// isTransient reports whether an object lives only within one iteration.
func (p *pacer) isTransient(object operand) bool {
	if object.frame > 0 {
		return object.Is(ir.Alloca) || object.Param != nil
	}
	return object.Is(ir.Alloca) && slices.ContainsFunc(object.Instr.LifetimeStarts(), func(start *ir.Instr) bool { return p.loop.Contains(start.Block) })
}

func (p *pacer) isObserved(alloca *ir.Instr) bool {
	return slices.ContainsFunc(p.planOf(alloca.Function()).Sites, func(site probe.Site) bool { return site.Instr == alloca })
}
