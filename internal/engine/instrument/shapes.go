package instrument

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
)

// shape is what holds for a function with all its callees.
type shape struct {
	// A closed function calls only code that is known, and not itself. A straight one has no branch either.
	isClosed, isStraight bool
}

func (r *rewriter) shapeOf(f *ir.Function) shape {
	if known, seen := r.shapes[f]; seen {
		return known
	}
	r.shapes[f] = shape{} // also stops a recursion
	isClosed := !slices.ContainsFunc(f.Body().Instrs, func(in *ir.Instr) bool { return !r.shapeOfInstr(in).isClosed })
	if isClosed {
		last := r.straightFrom(f.Body().Instrs[0]).last
		r.shapes[f] = shape{true, last != nil && last.Op == ir.Ret}
	}
	return r.shapes[f]
}

func (r *rewriter) shapeOfInstr(in *ir.Instr) shape {
	if in.Op != ir.Call {
		isKnown := in.Op != ir.Unknown && in.Op != ir.InlineAsm
		return shape{isKnown, isKnown}
	} else if callee := r.knownCallee(in); callee != nil {
		return r.shapeOf(callee)
	}
	model := probe.ModelOf(in)
	isPlain := in.IsMarker() || model != nil && isArithmetic(model)
	return shape{isPlain, isPlain}
}

// isArithmetic reports whether a library's function does no more than compute, in the memory that it is given.
func isArithmetic(model *libmodel.Model) bool {
	return model.Traits&^(libmodel.Errno|libmodel.Constant) == 0 && model.Callback == libmodel.None
}

// knownCallee returns the function with hooks that a call surely runs, with an argument for each parameter, or nil.
func (r *rewriter) knownCallee(call *ir.Instr) *ir.Function {
	callee := call.Direct()
	// C may call a function that it has no prototype of.
	if callee == nil || !r.hasHooks(callee) || call.CalleeIsReplaceable() || callee.Rest != nil || call.MustTail ||
		len(call.Args) != len(callee.Params) || strings.Contains(r.module.Lines[call.Line], "...)") {
		return nil
	}
	return callee
}

// stretch is code that always runs in a row. It is empty if last is nil.
type stretch struct {
	holds map[*ir.Instr]bool
	last  *ir.Instr
}

func (r *rewriter) straightFrom(first *ir.Instr) stretch {
	const longest = 2000
	s, instrs := stretch{holds: map[*ir.Instr]bool{}}, first.Function().Body().Instrs
	for in := first; len(s.holds) < longest && !s.holds[in] && r.shapeOfInstr(in).isStraight; {
		s.holds[in], s.last = true, in
		switch {
		case in != in.Block.Terminator():
			in = instrs[in.Index+1]
		case (in.Op == ir.Call || len(in.Targets) == 1) && len(in.Targets[0].Preds) == 1:
			in = in.Targets[0].Instrs[0]
		default:
			return s
		}
	}
	return s
}
