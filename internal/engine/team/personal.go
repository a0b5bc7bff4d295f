package team

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// personality tells which values of a region's function may depend on the thread that computes them. Two iterations of one
// thread that meet at such an address may have met in that thread's own share.
type personality struct {
	f        *ir.Function
	personal map[*ir.Instr]bool
}

func newPersonality(f *ir.Function) *personality { return &personality{f: f} }

// isImpersonal reports whether every thread would make an access, and at the same address. A callee's may always be personal.
func (p *personality) isImpersonal(in *ir.Instr, address ir.Value) bool {
	if !isOutlined(p.f) {
		return false
	}
	if p.personal == nil {
		p.solve()
	}
	return !p.isPersonal(address) && !p.isSteered(in.Block)
}

func (p *personality) solve() {
	p.personal = map[*ir.Instr]bool{}
	for grew := true; grew; {
		grew = false
		for _, in := range p.f.Body().Instrs {
			if !p.personal[in] && p.becomesPersonal(in) {
				p.personal[in], grew = true, true
			}
		}
	}
}

func (p *personality) isPersonal(v ir.Value) bool {
	return p.personal[v.Instr] || v.Global != nil && v.Global.ThreadLocal
}

func (p *personality) becomesPersonal(in *ir.Instr) bool {
	switch {
	case in.Op == ir.Alloca && strings.HasPrefix(in.Name, "%.omp."):
		// An iteration's number is the same on any thread.
		return false
	case in.Register:
		return slices.ContainsFunc(in.Stores(), func(store *ir.Instr) bool { return p.isPersonal(store.Args[0]) || p.isSteered(store.Block) })
	case in.Op == ir.Alloca, in.Atomic, in.Op == ir.Call && !dependsOnlyOnArguments(in):
		return true
	case in.Op == ir.Phi && slices.ContainsFunc(in.Targets, p.isSteered):
		return true
	default:
		return slices.ContainsFunc(in.Args, p.isPersonal)
	}
}

func dependsOnlyOnArguments(call *ir.Instr) bool {
	callee := call.Direct()
	return callee != nil && (call.CallsIntrinsic("llvm") || strings.HasPrefix(callee.Name, "__kmpc_dispatch_next") ||
		strings.HasPrefix(callee.Signature().Name, "std::") && slices.Contains([]string{"operator[]", "at", "data", "size"}, callee.ShortName()))
}

// isSteered reports whether a personal condition may decide that a block runs.
func (p *personality) isSteered(block *ir.Block) bool {
	for ; block != nil; block = block.Dominator() {
		// A block where both ways of a branch meet again runs in either case.
		meets := block.Is("if.end") || block.Is("cond.end") || block.Is("omp_if.end") || block.Is("omp.precond.end")
		if above := block.Dominator(); above != nil && (!meets || len(block.Preds) == 1) {
			if branch := above.Terminator(); branch.Op != ir.Call && len(branch.Args) > 0 && p.isPersonal(branch.Args[0]) {
				return true
			}
		}
	}
	return false
}
