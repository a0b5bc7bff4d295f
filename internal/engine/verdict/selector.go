package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// extremum describes a function that returns the lesser or the greater of its two arguments.
type extremum struct {
	// operator is "min", "max", or empty for any other function.
	operator string
	// kind and size are those of the compared values.
	kind ir.DebugKind
	size int64
}

var librarySelectors = map[string]extremum{
	"fmax": {operator: "max", kind: ir.Floating}, "fmin": {operator: "min", kind: ir.Floating},
	"llvm.maxnum": {operator: "max", kind: ir.Floating}, "llvm.minnum": {operator: "min", kind: ir.Floating},
	"llvm.smax": {operator: "max", kind: ir.Signed}, "llvm.smin": {operator: "min", kind: ir.Signed},
	"llvm.umax": {operator: "max", kind: ir.Unsigned}, "llvm.umin": {operator: "min", kind: ir.Unsigned},
}

// selectorOf recognises min and max by what they do, not by their names.
func (a *analyzer) selectorOf(call *ir.Instr) extremum {
	if call.Direct() == nil || len(call.Args) != 2 {
		return extremum{}
	}
	target := a.Target(call)
	if target.Model != nil {
		for name, selector := range librarySelectors {
			if call.CallsIntrinsic(name) || strings.TrimRight(call.CalleeName(), "fl") == name {
				return selector
			}
		}
	}
	if target.Model != nil || len(target.Functions) != 1 {
		return extremum{}
	}
	f := target.Functions[0]
	if _, known := a.selectors[f]; !known {
		a.selectors[f] = extremum{} // in case it calls itself
		a.selectors[f] = a.trySelector(f)
	}
	return a.selectors[f]
}

// trySelector runs a function on both orders of its arguments. Since it may only move and
// compare them, the two runs show all that it can do.
func (a *analyzer) trySelector(f *ir.Function) extremum {
	var result extremum
	for greater := range 2 {
		run := selectorRun{analyzer: a, greater: greater, compared: &extremum{}}
		var args []token
		for i, param := range f.Params {
			if args = append(args, token{argumentToken, i}); param.Type.Kind == ir.PointerType {
				args[i].kind = referenceToken
			}
		}
		returned := run.execute(f, args)
		if returned.kind != argumentToken && returned.kind != referenceToken {
			return extremum{}
		}
		found := *run.compared
		if found.operator = "min"; returned.index == greater {
			found.operator = "max"
		}
		if greater == 1 && found != result {
			return extremum{}
		}
		result = found
	}
	return result
}

type tokenKind uint8

const (
	noToken tokenKind = iota
	argumentToken
	referenceToken
	truthToken
)

// token is an argument's value, a reference to it, or a truth value (index 1 for true).
type token struct {
	kind  tokenKind
	index int
}

type selectorRun struct {
	*analyzer
	greater int
	// values holds the results of instructions, and for a register its content.
	values   map[*ir.Instr]token
	args     []token
	depth    int
	compared *extremum
}

func (r *selectorRun) value(v ir.Value) token {
	switch {
	case v.Param != nil:
		return r.args[v.Param.Index]
	case v.IsRegister():
		return token{}
	default:
		return r.values[v.Instr]
	}
}

// execute returns the function's result, or the zero token if it does anything else than select.
func (r selectorRun) execute(f *ir.Function, args []token) token {
	if r.depth++; len(f.Body().Loops) > 0 || len(f.Params) != len(args) || r.depth > maxCallDepth {
		return token{}
	}
	r.args, r.values = args, map[*ir.Instr]token{}
	var previous *ir.Block
	for block, steps := f.Body().Blocks[0], 0; steps < len(f.Body().Blocks); steps++ {
		for _, in := range block.Instrs[:len(block.Instrs)-1] {
			if !r.step(in, previous) {
				return token{}
			}
		}
		last, taken := block.Terminator(), 0
		if last.Op == ir.Ret && len(last.Args) == 1 {
			return r.value(last.Args[0])
		}
		if last.Op != ir.Br || len(last.Args) == 1 && r.value(last.Args[0]).kind != truthToken {
			break
		}
		if len(last.Args) == 1 {
			taken = 1 - r.value(last.Args[0]).index
		}
		previous, block = block, last.Targets[taken]
	}
	return token{}
}

func (r *selectorRun) step(in *ir.Instr, previous *ir.Block) bool {
	var result token
	switch {
	case in.Op == ir.Alloca, in.IsMarker():
		return true
	case in.Op == ir.Store && in.Args[1].IsRegister():
		r.values[in.Args[1].Instr] = r.value(in.Args[0])
		return true
	case in.Op == ir.Load && in.Args[0].IsRegister():
		r.values[in] = r.values[in.Args[0].Instr]
		return true
	case in.Op == ir.GEP, (in.Op == ir.Load || in.Op == ir.Store) && in.Address().Base().Is(ir.Alloca):
		return true // these move a comparator without members, and yield no token
	case in.Op == ir.Call && in.Direct() != nil && r.Target(in).Model == nil && len(r.Target(in).Functions) == 1:
		var args []token
		for _, arg := range in.Args {
			args = append(args, r.value(arg))
		}
		result = r.execute(r.Target(in).Functions[0], args)
	case in.Op == ir.Load && r.value(in.Args[0]).kind == referenceToken:
		result = token{argumentToken, r.value(in.Args[0]).index}
	case in.Op == ir.Phi && slices.Contains(in.Targets, previous):
		result = r.value(in.Args[slices.Index(in.Targets, previous)])
	case in.Op == ir.Select && r.value(in.Args[0]).kind == truthToken:
		result = r.value(in.Args[2-r.value(in.Args[0]).index])
	case len(in.Args) == 2:
		result = r.compare(in)
	}
	r.values[in] = result
	return result.kind != noToken
}

// compare evaluates a comparison of the two arguments, or a call that selects between them.
func (r *selectorRun) compare(in *ir.Instr) token {
	first, second := r.value(in.Args[0]), r.value(in.Args[1])
	if first.kind != second.kind || first.index == second.index || first.kind == truthToken {
		return token{}
	}
	if inner := r.selectorOf(in); inner.operator != "" {
		*r.compared = inner
		if (first.index == r.greater) == (inner.operator == "max") {
			return first
		}
		return second
	}
	firstGreater, kind, ok := ordering(in)
	if !ok || first.kind != argumentToken {
		return token{}
	}
	*r.compared = extremum{kind: kind, size: in.Args[0].Type.Size}
	if firstGreater == (first.index == r.greater) {
		return token{truthToken, 1}
	}
	return token{truthToken, 0}
}
