package instrument

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// A build that can pause its recording asks the runtime at each loop's header, and at each recursive call,
// whether to run a plain copy instead. See runtime/budget.h.

// enterOrPause goes first in a function. The entry's label moves down to the code after it, which phis may name.
func (h *hooker) enterOrPause(f *ir.Function) {
	entry := h.body.Blocks[0]
	if !h.mayBeCalledInAPause(f) && !h.mayRecur(f) {
		return
	}
	h.replaced[entry.LabelLine()] = "lathe.entry:"
	if h.mayBeCalledInAPause(f) {
		h.emit("br i1 %s, label %%lathe.plain, label %%lathe.hooked, %s", h.value("call i1 @__lathe_is_paused()"), unlikely)
		h.emit("lathe.plain:")
		h.emit("%s", h.callPlainCopy(f))
		h.emit("lathe.hooked:")
	}
}

const unlikely = `!prof !{!"branch_weights", i32 1, i32 100}`

// pauseRecursion follows the hook of the function's entry.
func (h *hooker) pauseRecursion(f *ir.Function) {
	entry := h.body.Blocks[0]
	if h.mayRecur(f) {
		h.emit("br i1 %s, label %%lathe.skipped, label %%%s, %s",
			h.value("call i1 @__lathe_skips_call(ptr %%lathe.sites, i32 %%lathe.outer)"), entry.Name, unlikely)
		h.emit("lathe.skipped:")
		ret := h.callPlainCopy(f)
		h.emit("call void @__lathe_resume(ptr %%lathe.sites, i64 0)")
		h.emit("call void @__lathe_unwind(i32 %%lathe.outer)")
		h.emit("store ptr %%lathe.caller, ptr @__lathe_caller")
		h.emit("%s", ret)
	} else if h.mayBeCalledInAPause(f) {
		h.emit("br label %%%s", entry.Name)
	} else {
		return
	}
	h.emit("%s:", entry.Name)
}

// callPlainCopy passes the parameters on, and returns the instruction that returns the result.
func (h *hooker) callPlainCopy(f *ir.Function) string {
	call := f.CallOfCopy(plainName(f)) + " noinline"
	if f.Result.Text == "void" {
		h.emit("%s", call)
		return "ret void"
	}
	return fmt.Sprintf("ret %s %s", f.Result.Text, h.value("%s", call))
}

// pauseLoops must come before the other hooks of the blocks.
func (h *hooker) pauseLoops(f *ir.Function) {
	resumes := map[*ir.Block]bool{}
	for i, loop := range h.body.Loops {
		if !canSkip(loop) {
			continue
		}
		h.askAtHeader(f, loop, fmt.Sprintf("lathe.copy%d.", i))
		for _, block := range loop.Blocks {
			for _, succ := range block.Succs {
				resumes[succ] = resumes[succ] || !loop.Contains(succ)
			}
		}
	}
	for _, block := range h.body.Blocks {
		if resumes[block] || block.Instrs[0].Op == ir.LandingPad {
			h.moveToStart(block)
			h.resume()
		}
	}
}

func (h *hooker) resume() {
	h.emit("call void @__lathe_resume_if_paused(ptr %%lathe.sites, ptr %%lathe.left.at)")
}

// askAtHeader puts the question, and the plain copy of the loop, between the header's label and its code.
func (h *hooker) askAtHeader(f *ir.Function, loop *ir.Loop, prefix string) {
	header, site := loop.Header, h.observed[loop]
	var text strings.Builder
	fmt.Fprintf(&text, `%[1]s:
  %%%[2]slathe.site = getelementptr i8, ptr %%lathe.sites, i64 %[3]d
  %%%[2]slathe.skips = call i1 @__lathe_skips(ptr %%%[2]slathe.site, ptr %%lathe.sites, ptr %%lathe.left.at, i1 %[4]t)
  br i1 %%%[2]slathe.skips, label %%%[2]s%[1]s, label %%%[2]slathe.hooked, %[5]s
%[2]slathe.latch:
  %%%[2]slathe.more = call i1 @__lathe_counts_down(ptr %%lathe.left.at)
  br i1 %%%[2]slathe.more, label %%%[2]s%[1]s, label %%%[2]slathe.back
%[2]slathe.back:
  call void @__lathe_resume(ptr %%lathe.sites, i64 0)
  br label %%%[1]s
`, header.Name, prefix, site*siteBytes, site != 0, unlikely)
	h.copyLoop(&text, f, loop, prefix)
	h.replaced[header.LabelLine()] = text.String() + prefix + "lathe.hooked:"

	for _, succ := range header.Succs {
		for _, phi := range succ.Instrs {
			if phi.Op == ir.Phi {
				h.replaced[phi.Line] = ir.RenameLocals(h.current(h.module.Lines, phi.Line), func(name string, _ bool) string {
					if name == header.Name {
						return prefix + "lathe.hooked"
					}
					return name
				})
			}
		}
	}
}

func (h *hooker) copyLoop(out *strings.Builder, f *ir.Function, loop *ir.Loop, prefix string) {
	defined := map[string]bool{}
	var text strings.Builder
	for _, block := range loop.Blocks {
		defined[block.Name] = true
		for _, in := range block.Instrs {
			defined[strings.TrimPrefix(in.Name, "%")] = true
		}
		text.WriteString(prefix + block.Name + ":\n")
		h.plainEdits(f).apply(&text, h.module.Lines, block.Instrs[0].Line, block.Terminator().EndLine+1)
	}
	out.WriteString(ir.RenameLocals(text.String(), func(name string, isTarget bool) string {
		switch {
		case isTarget && name == loop.Header.Name:
			return prefix + "lathe.latch"
		case defined[name] || strings.HasPrefix(name, "lathe."):
			return prefix + name
		default:
			return name
		}
	}))
}

// canSkip reports whether a copy of a loop can share its ways in and out: all that passes them is in memory.
func canSkip(loop *ir.Loop) bool {
	if loop.Header.Instrs[0].Op == ir.Phi || loop.Header.Instrs[0].Op == ir.LandingPad || !canCopy(loop.Blocks) {
		return false
	}
	for _, block := range loop.Blocks {
		if last := block.Terminator(); last.Op == ir.Call && !loop.Contains(last.Targets[0]) {
			return false
		}
		for _, succ := range block.Succs {
			if !loop.Contains(succ) && (succ.Instrs[0].Op == ir.Phi || succ.Loop != nil && succ.Loop.Header == succ) {
				return false
			}
		}
		for _, in := range block.Instrs {
			if isSetjmp(in) || slices.ContainsFunc(in.Users, func(user *ir.Instr) bool { return !loop.Contains(user.Block) }) {
				return false
			}
		}
	}
	return true
}

// mayRecur reports whether a call of the function may be a recursive one that can be skipped.
func (h *hooker) mayRecur(f *ir.Function) bool {
	return h.plan.Calls > 0 && h.unit.Owns(f.Location().File) && h.hasPlainCopy(f)
}

// mayBeCalledInAPause is false where plain code calls the plain copy directly. Should such a function be
// reached anyway, its hooks record nothing.
func (h *hooker) mayBeCalledInAPause(f *ir.Function) bool {
	return h.hasPlainCopy(f) && (h.plan.Loops > 0 || !f.IsCopiedWhereUsed() || h.isNamedElsewhere(f))
}
