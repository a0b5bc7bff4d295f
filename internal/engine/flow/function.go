package flow

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/ssa"
)

// Function is the pointer flow of one function, regardless of the order of its instructions.
type Function struct {
	*ir.Function
	Summary
	// Widened is set when the function's budget ran out. Whatever it loads from memory is then of unknown origin.
	Widened bool
	// CountsReferences marks the methods that a shared_ptr keeps its count with.
	CountsReferences bool

	program *Program
	graph
	values []set
	// lifted remembers the answers of lift within one round of solving, and after the last.
	lifted map[liftKey]set
	// holders is the inverse of what the nodes hold, made once that is complete.
	holders map[Root]Origins
	names   map[Origin]Name
	paths   *paths
	ssa     *ssa.Function
	// listed and touched remember answers by instruction.
	listed  []Origins
	touched []*[2]Origins
	// recurs is set when the function may call itself, and grew when a round found something new.
	recurs, grew bool
	// stackIndex and lowLink find recursion, as in Tarjan's algorithm; stackIndex is -1 once solved.
	stackIndex, lowLink int
}

// Of returns a function's flow.
func (p *Program) Of(function *ir.Function) *Function {
	if f := p.functions[function]; f != nil {
		return f
	}
	f := &Function{Function: function, CountsReferences: countsReferences(function), program: p,
		names: map[Origin]Name{}, stackIndex: len(p.solving), lowLink: len(p.solving)}
	p.functions[function], p.solving = f, append(p.solving, f)
	for _, in := range function.Body().Instrs {
		if in.Op != ir.Call {
			continue
		}
		for _, target := range p.Target(in).Functions {
			if callee := p.Of(target); callee.stackIndex >= 0 {
				f.lowLink, f.recurs = min(f.lowLink, callee.lowLink), true
			}
		}
	}
	if f.lowLink == f.stackIndex {
		group := slices.Clone(p.solving[f.stackIndex:])
		p.solving = p.solving[:f.stackIndex]
		p.solve(group)
	}
	return f
}

// solve iterates functions that call each other until nothing grows.
func (p *Program) solve(group []*Function) {
	for _, f := range group {
		f.stackIndex = -1
	}
	for _, f := range slices.Backward(group) {
		f.paths = findPaths(f)
	}
	if !p.Within(p.Budget, func() { iterate(group, false) }) {
		p.unmetered(func() { iterate(group, true) })
	}
}

func iterate(group []*Function, widened bool) {
	for _, f := range group {
		f.Summary, f.graph, f.Widened = Summary{}, graph{numbers: map[Origin]int{}}, widened
		f.values, f.listed = make([]set, len(f.Body().Instrs)), nil
	}
	// The pointers come first, since they do not depend on the rest of the summaries.
	for _, round := range []func(*Function){(*Function).propagateAll, (*Function).summarize} {
		for grew := true; grew; {
			grew = false
			for _, f := range slices.Backward(group) {
				f.grew = false
				round(f)
				grew = grew || f.grew
			}
		}
	}
	for _, f := range group {
		f.lifted = map[liftKey]set{} // most functions are never asked about again
	}
}

// Recurs reports whether the function may call itself, also through others.
func (f *Function) Recurs() bool { return f.recurs }

// SSA returns the definitions of the function's registers.
func (f *Function) SSA() *ssa.Function {
	if f.ssa == nil {
		f.ssa = ssa.Lift(f.Function)
	}
	return f.ssa
}

// Origins returns where a value may point. Callers must not change the result.
func (f *Function) Origins(v ir.Value) Origins {
	if v.Instr == nil {
		return f.list(f.origins(v))
	}
	if f.listed == nil {
		f.listed = make([]Origins, len(f.values))
	}
	if f.listed[v.Instr.Index] == nil {
		f.listed[v.Instr.Index] = slices.Clip(f.list(f.values[v.Instr.Index]))
	}
	return f.listed[v.Instr.Index]
}

func (f *Function) origins(v ir.Value) set {
	switch {
	case v.Instr != nil:
		return f.values[v.Instr.Index]
	case v.Param != nil && (v.Type.MayHoldPointer() || f.packsPointers(v.Param)):
		return f.setOf(Origin{Root: Root{Param: v.Param}})
	case v.Global != nil && v.Global.Function == nil:
		return f.setOf(Origin{Root: Root{Global: f.program.Definition(v.Global)}, Offset: v.Global.Type.MemberOffset(v.Int)})
	default:
		return nil
	}
}

func (f *Function) grow(s *set, more set) { f.grew = s.merge(more) || f.grew }

func (f *Function) unknown() set { return f.setOf(unknownOrigin) }
