package instrument

import (
	"fmt"
	"slices"
	"strconv"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
)

// Sizes from runtime/base.h.
const (
	siteBytes       = 64
	descriptorBytes = 48
)

// A function that is named more often is not inlined: that would multiply its hooks in the build, and save little beside
// their cost. One that is not closed may need it, for the constants in its assembly.
const mostInlined = 8

// hooker places the hooks of one function. Hooks for one line run in the order they are placed.
type hooker struct {
	*rewriter
	edits
	body *ir.Body
	plan *placedPlan
	// observed holds the loops that have a site.
	observed map[*ir.Loop]int
	logged   map[*ir.Loop]*loggedLoop
	// line is where emit inserts.
	line   int
	values int
}

func (r *rewriter) hookFunction(f *ir.Function, isUser bool, into edits) {
	h := &hooker{rewriter: r, edits: into, body: f.Body(), plan: r.planOf(f),
		observed: map[*ir.Loop]int{}, logged: map[*ir.Loop]*loggedLoop{}}
	for i := 1; i <= h.plan.Loops; i++ {
		h.observed[h.plan.Sites[i].Loop] = i
	}
	h.chooseLoggedLoops()
	descriptor := r.describe(f, h.plan.Plan, isUser)
	// Only the project's own functions have loops or count as recursive.
	tracksDepth := isUser && h.plan.Loops+h.plan.Calls > 0 || slices.ContainsFunc(h.body.Instrs, resumesAfterJump)

	h.line = pastAllocas(h.body, 0).Line
	h.startLogging()
	if h.MayPause {
		h.emit("%%lathe.left.at = alloca i64")
		h.emit("store i64 -1, ptr %%lathe.left.at")
		h.enterOrPause(f)
	}
	h.emit("%%lathe.caller = load ptr, ptr @__lathe_caller")
	if tracksDepth {
		h.emit("%%lathe.outer = load i32, ptr @__lathe_depth")
	}
	h.emit("%%lathe.sites = call ptr @__lathe_enter_again(ptr %%lathe.caller, ptr %s)", descriptor)
	if tracksDepth {
		h.emit("%%lathe.depth = load i32, ptr @__lathe_depth")
	}
	if h.MayPause {
		h.pauseRecursion(f)
		h.pauseLoops(f)
	}
	for _, block := range h.body.Blocks {
		h.hookBlockStart(block, descriptor)
	}
	h.hookSites()
	h.logLoops()
	for _, block := range h.body.Blocks {
		h.hookBlockEnd(block, isUser && h.plan.Calls > 0)
	}
}

// resumesAfterJump reports whether control may arrive at or after the instruction from deep inside callees.
func resumesAfterJump(in *ir.Instr) bool {
	return in.Op == ir.LandingPad || isSetjmp(in)
}

func isSetjmp(in *ir.Instr) bool { return in.Op == ir.Call && in.CallHas("returns_twice") }

func (h *hooker) emit(format string, args ...any) {
	h.before[h.line] = append(h.before[h.line], fmt.Sprintf(format, args...))
}

// value emits an instruction and returns the name of its result.
func (h *hooker) value(format string, args ...any) string {
	h.values++
	name := "%lathe." + strconv.Itoa(h.values)
	h.emit("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (h *hooker) site(index int) string {
	return h.value("getelementptr i8, ptr %%lathe.sites, i64 %d", index*siteBytes)
}

func (h *hooker) moveToStart(block *ir.Block) {
	first := slices.IndexFunc(block.Instrs, func(in *ir.Instr) bool { return in.Op != ir.Phi && in.Op != ir.LandingPad })
	h.line = block.Instrs[max(first, 0)].Line
}

// moveAfter reports false where nothing can follow the instruction.
func (h *hooker) moveAfter(in *ir.Instr) bool {
	if len(in.Targets) == 0 {
		h.line = in.EndLine + 1
		return !in.MustTail
	}
	h.moveToStart(in.Targets[0])
	return len(in.Targets[0].Preds) == 1
}

func (h *hooker) depthOf(block *ir.Block) int {
	depth := 0
	for loop := block.Loop; loop != nil; loop = loop.Parent {
		if h.observed[loop] != 0 {
			depth++
		}
	}
	return depth
}

func (h *hooker) unwindTo(block *ir.Block) {
	h.emit("call void @__lathe_unwind(i32 %s)", h.value("add i32 %%lathe.depth, %d", 2*h.depthOf(block)))
}

func (h *hooker) hookBlockStart(block *ir.Block, descriptor string) {
	h.moveToStart(block)
	for i, pred := range block.Preds {
		if l := h.logged[pred.Loop]; l != nil && pred.Loop != block.Loop && !slices.ContainsFunc(block.Preds[:i], l.Contains) {
			h.closeLog(l, descriptor)
		}
	}
	unwinds := block.Instrs[0].Op == ir.LandingPad
	for _, pred := range block.Preds {
		for loop := pred.Loop; loop != nil && !loop.Contains(block); loop = loop.Parent {
			if h.observed[loop] == 0 {
				continue
			}
			exit := probe.ConditionExit(loop)
			if exit == nil || exit.Block != pred {
				unwinds = true
				continue
			}
			h.emit("call void @__lathe_loop_finish(ptr %s)", h.site(h.observed[loop]))
			unwinds = unwinds || loop.Parent != block.Loop
		}
	}
	if unwinds {
		h.unwindTo(block)
	}
	switch ran, logged := markOf(descriptor, block), h.logged[block.Loop]; {
	case h.depthOf(block) == 0:
	case logged.defersMark(block):
		h.emit("store i1 true, ptr %s", logged.markOf(block))
	case h.MayPause && !h.hasPlainCopy(block.Function):
		h.emit("call void @__lathe_mark_block(%s)", ran)
	default:
		h.emit("store i8 1, %s", ran)
	}
}

// markOf returns the operand at which a function's descriptor notes that a block ran.
func markOf(descriptor string, block *ir.Block) string {
	return fmt.Sprintf("ptr getelementptr (i8, ptr %s, i64 %d)", descriptor, descriptorBytes+block.Index)
}

func (h *hooker) hookBlockEnd(block *ir.Block, mayRecur bool) {
	last := block.Terminator()
	h.line = last.Line
	if l := h.logged[block.Loop]; l != nil && slices.ContainsFunc(block.Succs, func(succ *ir.Block) bool { return !l.Contains(succ) }) {
		h.noteTail(l, block)
	}
	for _, succ := range block.Succs {
		if loop := succ.Loop; h.observed[loop] != 0 && loop.Header == succ {
			h.hookJumpToHeader(loop, loop.Contains(block))
		}
	}
	endsInTailCall := len(block.Instrs) > 1 && block.Instrs[len(block.Instrs)-2].MustTail
	if last.Op != ir.Ret || endsInTailCall {
		return
	}
	if mayRecur {
		h.emit("call void @__lathe_unwind(i32 %%lathe.outer)")
	}
	if h.plan.Calls > 0 {
		// Code without hooks may call this function again, as qsort does.
		h.emit("store ptr %%lathe.caller, ptr @__lathe_caller")
	}
}

func (h *hooker) hookJumpToHeader(loop *ir.Loop, repeats bool) {
	switch logged := h.logged[loop]; {
	case logged != nil && repeats:
		h.nextRow(logged)
	case logged != nil:
		h.openLog(logged)
	case repeats:
		h.emit("call void @__lathe_loop_next(ptr %s)", h.site(h.observed[loop]))
	default:
		h.emit("call void @__lathe_loop_start(ptr %s)", h.site(h.observed[loop]))
	}
}

// hookSites goes through the instructions in order, so that what follows one
// instruction comes before what precedes the next.
func (h *hooker) hookSites() {
	// The results of invokes arrive at the start of blocks that may stand anywhere.
	for _, invokesFirst := range []bool{true, false} {
		for _, in := range h.body.Instrs {
			if h.logged[in.Block.Loop] != nil {
				continue
			}
			if !invokesFirst {
				h.hookBefore(in)
			}
			if invokesFirst == (len(in.Targets) > 0) && h.moveAfter(in) {
				h.hookAfter(in)
			}
		}
	}
}

func (h *hooker) hookBefore(in *ir.Instr) {
	h.line = in.Line
	for _, index := range h.plan.at[in] {
		switch site := h.plan.Sites[index]; {
		case site.Kind == probe.Local:
			h.hookLocal(index, site)
		case site.Kind == probe.Call:
			h.hookCall(index, in)
		case !comesAfter(site):
			h.hookAccess(index, site)
		case site.Indirect:
			h.noteOldBlock(index, site)
		}
	}
	if in.Op == ir.Call && probe.ModelOf(in).Has(libmodel.SkipsExit) {
		h.emit("call void @__lathe_flush()")
	}
}

func (h *hooker) hookAfter(in *ir.Instr) {
	if isSetjmp(in) {
		if h.MayPause {
			h.resume()
		}
		h.unwindTo(in.Block)
	}
	for _, index := range h.plan.at[in] {
		if site := h.plan.Sites[index]; comesAfter(site) {
			h.hookAccess(index, site)
		}
	}
}

func (h *hooker) hookCall(index int, call *ir.Instr) {
	site := h.site(index)
	h.emit("store ptr %s, ptr @__lathe_caller", site)
	if callee := call.Direct(); callee == nil || !probe.HasHooks(callee, h.unit.Owns(callee.Location().File)) {
		h.emit("store i64 %s, ptr %s", h.value("add i64 %s, 1", h.value("load i64, ptr %s", site)), site)
	} else if h.mentions[callee] > mostInlined && h.knownCallee(call) != nil && h.shapeOf(callee).isClosed {
		h.replaced[call.Line] = call.NotInlined()
	}
}

func (h *hooker) hookLocal(index int, site probe.Site) {
	size := strconv.FormatInt(site.Size.Bytes, 10)
	if alloca := site.Instr; alloca != nil && len(alloca.Args) > 0 {
		size = h.value("mul i64 %s, %s", size, h.widen(alloca.Args[0]))
	}
	h.callHook(index, "local", site.Address.Text, "i64 "+size, fmt.Sprint("i32 ", grainOf(site)))
}
