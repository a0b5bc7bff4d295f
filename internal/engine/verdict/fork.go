package verdict

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// forkedCode maps the blocks that a child process may run to the call that makes the child.
type forkedCode map[forkedBlock]*ir.Instr

// forkedBlock goes by name, since each unit has its own copy of an inline function.
type forkedBlock struct {
	function string
	index    int
}

func (c forkedCode) reaching(block *ir.Block) *ir.Instr {
	return c[forkedBlock{block.Function.Name, block.Index}]
}

type forkWalk struct {
	*analyzer
	found             forkedCode
	fork              *ir.Instr
	entered, returned map[*ir.Function]bool
}

func (a *analyzer) findForkedCode() forkedCode {
	w := forkWalk{a, forkedCode{}, nil, map[*ir.Function]bool{}, map[*ir.Function]bool{}}
	for _, w.fork = range a.CallsWhere(func(m *libmodel.Model) bool { return m.Has(libmodel.Forks) }) {
		w.resume(w.fork)
	}
	return w.found
}

// resume follows the child from a call on, and out into the callers.
func (w forkWalk) resume(call *ir.Instr) {
	f, block := call.Function(), call.Block
	next, returns := w.pass(block, block.Instrs[call.Index-block.Instrs[0].Index+1:])
	if returns = w.walk(next) || returns; !returns || w.returned[f] {
		return
	}
	w.returned[f] = true
	callers := w.UsersOf(f.Global)
	for _, c := range w.Contexts {
		if c.Function == f && c.Parent != nil {
			callers = appendNew(callers, c.Parent.Function)
		}
	}
	for _, caller := range callers {
		for _, in := range caller.Body().Instrs {
			if in.Op == ir.Call && slices.Contains(w.Target(in).Functions, f) {
				w.resume(in)
			}
		}
	}
}

func (w forkWalk) walk(from []*ir.Block) (returns bool) {
	ir.Walk(from, func(block *ir.Block) []*ir.Block {
		w.found[forkedBlock{block.Function.Name, block.Index}] = w.fork
		next, ends := w.pass(block, block.Instrs)
		returns = returns || ends
		return next
	})
	return returns
}

// pass goes through the rest of a block, and returns where the child goes on.
func (w forkWalk) pass(block *ir.Block, instrs []*ir.Instr) (next []*ir.Block, returns bool) {
	for _, in := range instrs {
		if in.Op != ir.Call {
			continue
		}
		for _, callee := range w.Target(in).Functions {
			if !w.entered[callee] {
				w.entered[callee] = true
				w.walk(callee.Body().Blocks[:1])
			}
		}
		if w.EndsProgram(in) {
			return nil, false
		}
	}
	return w.childsWay(block.Terminator()), block.Terminator().Op == ir.Ret
}

// childsWay returns where a branch leads when fork has returned 0.
func (w forkWalk) childsWay(branch *ir.Instr) []*ir.Block {
	isResult := func(v ir.Value) bool {
		if register := v.LoadedRegister(); register != nil && len(register.Stores()) == 1 {
			v = register.Stores()[0].Args[0]
		}
		return v.Instr == w.fork
	}
	if branch.Op == ir.Switch && isResult(branch.Args[0]) {
		at := 1 + slices.IndexFunc(branch.Args[1:], func(label ir.Value) bool { return label.Int == 0 })
		return branch.Targets[at : at+1]
	}
	if branch.Op != ir.Br || len(branch.Args) == 0 || !branch.Args[0].Is(ir.ICmp) {
		return branch.Block.Succs
	}
	test := branch.Args[0].Instr
	bound := test.Args[1].Int
	holds, isKnown := map[string]bool{"eq": bound == 0, "ne": bound != 0, "slt": bound > 0, "sle": bound >= 0, "sgt": bound < 0, "sge": bound <= 0}[test.Predicate]
	switch {
	case !isKnown || !test.Args[1].IsInt || !isResult(test.Args[0]):
		return branch.Targets
	case holds:
		return branch.Targets[:1]
	default:
		return branch.Targets[1:]
	}
}
