package instrument

import (
	"fmt"
	"maps"
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
)

// plainCopies are the functions without hooks that run while recording is paused.
type plainCopies struct {
	has   map[*ir.Function]bool
	edits map[*ir.Function]edits
	// otherMentions counts a function's mentions but for its definition and the calls from functions with a copy.
	otherMentions map[*ir.Function]int
}

func plainName(f *ir.Function) string { return fmt.Sprintf("@__lathe_plain.%d", f.Line) }

func (r *rewriter) findPlainCopies() {
	r.plain = plainCopies{map[*ir.Function]bool{}, map[*ir.Function]edits{}, maps.Clone(r.mentions)}
	for _, f := range r.module.Functions {
		if r.hasHooks(f) && f.Rest == nil && canCopy(f.Body().Blocks) {
			r.plain.has[f] = true
			r.plain.otherMentions[f]--
			for _, in := range f.Body().Instrs {
				if callee := in.Direct(); callee != nil && !in.CalleeIsReplaceable() {
					r.plain.otherMentions[callee]--
				}
			}
		}
	}
}

func (r *rewriter) hasPlainCopy(f *ir.Function) bool { return r.plain.has[f] }

func (r *rewriter) isNamedElsewhere(f *ir.Function) bool { return r.plain.otherMentions[f] > 0 }

func canCopy(blocks []*ir.Block) bool {
	return !slices.ContainsFunc(blocks, func(block *ir.Block) bool {
		return !block.HasPlainName() || slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return in.MustTail || in.IsTiedToItsPlace() })
	})
}

func (r *rewriter) addPlainCopy(f *ir.Function) {
	r.additions.WriteString(f.HeaderOfCopy(plainName(f), "") + "\n")
	r.plainEdits(f).apply(&r.additions, r.module.Lines, f.Line+1, f.EndLine+1)
}

// plainEdits turn a function's text into plain code: it calls plain copies, and reports only allocations and exits.
func (r *rewriter) plainEdits(f *ir.Function) edits {
	if known, made := r.plain.edits[f]; made {
		return known
	}
	h := &hooker{rewriter: r, edits: newEdits()}
	r.plain.edits[f] = h.edits
	for _, site := range r.planOf(f).Sites {
		if site.Kind == probe.Allocate && site.Address.Type.Kind == ir.PointerType && h.moveAfter(site.Instr) {
			address := site.Address.Text
			if site.Indirect {
				address = h.value("load ptr, ptr %s", address)
			}
			h.emit("call void @__lathe_allocate_unseen(ptr %s, i64 %s)", address, h.measure(site, address))
		}
	}
	for _, in := range f.Body().Instrs {
		if callee := in.Direct(); r.hasPlainCopy(callee) && !in.CalleeIsReplaceable() {
			h.replaced[in.Line] = in.Redirected(plainName(callee), "")
		}
		if h.line = in.Line; in.Op == ir.Call && probe.ModelOf(in).Has(libmodel.SkipsExit) {
			h.emit("call void @__lathe_flush()")
		}
	}
	return h.edits
}
