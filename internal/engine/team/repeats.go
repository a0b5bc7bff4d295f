package team

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// reuseRead reports whether a load's bytes were just read, with nothing between that could order or separate the two.
// It then races with exactly what the first does, and takes that one's value in place of a hook.
func (h *hooker) reuseRead(load *ir.Instr) bool {
	const farthest = 100
	if load.Op != ir.Load || load.Atomic || load.Volatile || load.Address().IsRegister() {
		return false
	}
	for in, steps := predecessor(load), 0; in != nil && steps < farthest; in, steps = predecessor(in), steps+1 {
		switch {
		case in.Atomic || in.Volatile || strings.HasPrefix(in.Block.Name, "omp") || !in.Block.Reachable():
			return false
		case in.Op == ir.Load:
			if in.Type.Text == load.Type.Text && h.holdSameValue(in.Address(), load.Address(), maxDepth) && h.traitsOf(load)&^h.traitsOf(in) == 0 {
				h.Replace(load, "  %s = select i1 true, %[2]s %[3]s, %[2]s %[3]s", load.Name, in.Type.Text, in.Name)
				return true
			}
		case !isArithmetic(in) && in.Op != ir.Br && in.Op != ir.ICmp && in.Op != ir.FCmp && (in.Op != ir.Store || !in.Address().IsRegister()):
			return false
		}
	}
	return false
}

// predecessor returns the only instruction that can run just before another, or nil.
func predecessor(in *ir.Instr) *ir.Instr {
	if first := in.Block.Instrs[0]; in != first {
		return in.Block.Instrs[in.Index-first.Index-1]
	} else if len(in.Block.Preds) == 1 {
		return in.Block.Preds[0].Terminator()
	}
	return nil
}

func isArithmetic(in *ir.Instr) bool { return in.Op == ir.GEP || in.IsBinary() || in.IsCast() }

// holdSameValue is a proof, unlike isSameValue, which goes by the spelling.
func (h *hooker) holdSameValue(a, b ir.Value, depth int) bool {
	x, y := a.Instr, b.Instr
	switch {
	case x == nil || y == nil || x == y:
		return a.Text == b.Text
	case a.LoadedRegister() != nil:
		return a.LoadedRegister() == b.LoadedRegister() && h.registers.Reaching(x) == h.registers.Reaching(y)
	default:
		return depth > 0 && isArithmetic(x) && x.Op == y.Op && a.Type.Text == b.Type.Text && (x.Op != ir.GEP || x.Elem.Text == y.Elem.Text) &&
			slices.EqualFunc(x.Args, y.Args, func(a, b ir.Value) bool { return h.holdSameValue(a, b, depth-1) })
	}
}
