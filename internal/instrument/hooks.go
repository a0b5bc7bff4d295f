package instrument

import (
	"fmt"
	"slices"
	"strconv"

	"lathe/internal/ir"
	"lathe/internal/libmodel"
	"lathe/internal/probe"
)

// Sizes from runtime/base.h.
const (
	siteBytes       = 32
	descriptorBytes = 40
)

// hooker places the hooks of one function. Hooks for one line run in the order they are placed.
type hooker struct {
	*rewriter
	body *ir.Body
	plan *probe.Plan
	// observed holds the loops that have a site.
	observed map[*ir.Loop]int
	// line is where emit inserts.
	line   int
	values int
}

func (r *rewriter) hookFunction(f *ir.Function, isUser bool) {
	h := &hooker{rewriter: r, body: f.Body(), plan: probe.New(f, isUser), observed: map[*ir.Loop]int{}}
	for i := 1; i <= h.plan.Loops; i++ {
		h.observed[h.plan.Sites[i].Loop] = i
	}
	descriptor := r.describe(f, h.plan, isUser)
	// Only the project's own functions have loops or count as recursive.
	tracksDepth := isUser && h.plan.Loops+h.plan.Calls > 0 || slices.ContainsFunc(h.body.Instrs, resumesAfterJump)

	h.line = h.body.Instrs[0].Line
	h.emit("%%lathe.caller = load ptr, ptr @__lathe_caller")
	if tracksDepth {
		h.emit("%%lathe.outer = load i32, ptr @__lathe_depth")
	}
	h.emit("%%lathe.sites = call ptr @__lathe_enter(ptr %s)", descriptor)
	if tracksDepth {
		h.emit("%%lathe.depth = load i32, ptr @__lathe_depth")
	}
	for _, block := range h.body.Blocks {
		h.hookBlockStart(block, descriptor)
	}
	h.hookSites()
	for _, block := range h.body.Blocks {
		h.hookBlockEnd(block, isUser && h.plan.Calls > 0)
	}
}

// resumesAfterJump reports whether control may arrive at or after the instruction from deep inside callees.
func resumesAfterJump(in *ir.Instr) bool {
	return in.Op == ir.LandingPad || in.Op == ir.Call && in.CallHas("returns_twice")
}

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
	if h.depthOf(block) > 0 {
		h.emit("store i8 1, ptr getelementptr (i8, ptr %s, i64 %d)", descriptor, descriptorBytes+block.Index)
	}
}

func (h *hooker) hookBlockEnd(block *ir.Block, mayRecur bool) {
	last := block.Terminator()
	h.line = last.Line
	for _, succ := range block.Succs {
		if loop := succ.Loop; h.observed[loop] != 0 && loop.Header == succ {
			hook := "start"
			if loop.Contains(block) {
				hook = "next"
			}
			h.emit("call void @__lathe_loop_%s(ptr %s)", hook, h.site(h.observed[loop]))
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

// hookSites goes through the instructions in order, so that what follows one
// instruction comes before what precedes the next.
func (h *hooker) hookSites() {
	at := map[*ir.Instr][]int{}
	for index, site := range h.plan.Sites {
		switch {
		case site.Kind == probe.Local:
			for _, in := range h.birthPlaces(site) {
				at[in] = append(at[in], index)
			}
		case site.Instr != nil:
			at[site.Instr] = append(at[site.Instr], index)
		}
	}
	// The results of invokes arrive at the start of blocks that may stand anywhere.
	for _, invokesFirst := range []bool{true, false} {
		for _, in := range h.body.Instrs {
			if !invokesFirst {
				h.hookBefore(in, at[in])
			}
			if invokesFirst == (len(in.Targets) > 0) && h.moveAfter(in) {
				h.hookAfter(in, at[in])
			}
		}
	}
}

// birthPlaces returns the instructions before which a local begins a new life.
func (h *hooker) birthPlaces(site probe.Site) []*ir.Instr {
	alloca := site.Instr
	if alloca == nil {
		return h.body.Instrs[:1]
	}
	if starts := alloca.LifetimeStarts(); len(starts) > 0 {
		var places []*ir.Instr
		for _, start := range starts {
			places = append(places, h.body.Instrs[start.Index+1])
		}
		return places
	}
	places := []*ir.Instr{h.body.Instrs[alloca.Index+1]}
	if loop := alloca.Home().Loop; loop != nil && !loop.Contains(alloca.Block) {
		first := slices.IndexFunc(loop.Header.Instrs, func(in *ir.Instr) bool { return in.Op != ir.Phi })
		places = append(places, loop.Header.Instrs[first])
	}
	return places
}

// comesAfter reports whether a site's size or effect is known only once its call returns.
func comesAfter(site probe.Site) bool {
	return site.Kind == probe.Allocate || site.Size.Measure == libmodel.UpToResult ||
		site.Kind == probe.Write && site.Instr.Op == ir.Call
}

func (h *hooker) hookBefore(in *ir.Instr, sites []int) {
	h.line = in.Line
	for _, index := range sites {
		if site := h.plan.Sites[index]; site.Kind == probe.Local {
			h.hookLocal(index, site)
		}
	}
	for _, index := range sites {
		if site := h.plan.Sites[index]; site.Kind == probe.Call {
			h.hookCall(index, in)
		} else if site.Kind != probe.Local && !comesAfter(site) {
			h.hookAccess(index, site)
		}
	}
	if in.Op == ir.Call && probe.ModelOf(in).Has(libmodel.SkipsExit) {
		h.emit("call void @__lathe_flush()")
	}
}

func (h *hooker) hookAfter(in *ir.Instr, sites []int) {
	if in.Op == ir.Call && in.CallHas("returns_twice") {
		h.unwindTo(in.Block)
	}
	for _, index := range sites {
		if site := h.plan.Sites[index]; site.Kind > probe.Call && site.Kind != probe.Local && comesAfter(site) {
			h.hookAccess(index, site)
		}
	}
}

func (h *hooker) hookCall(index int, call *ir.Instr) {
	site := h.site(index)
	h.emit("store ptr %s, ptr @__lathe_caller", site)
	if callee := call.Direct(); callee == nil || !probe.HasHooks(callee, h.unit.IsUser(callee)) {
		h.emit("store i64 %s, ptr %s", h.value("add i64 %s, 1", h.value("load i64, ptr %s", site)), site)
	}
}

func (h *hooker) hookLocal(index int, site probe.Site) {
	size, grain := strconv.FormatInt(site.Size.Bytes, 10), int64(0)
	if alloca := site.Instr; alloca != nil {
		grain = min(alloca.Elem.Align, 8)
		if len(alloca.Args) > 0 {
			size = h.value("mul i64 %s, %s", size, h.widen(alloca.Args[0]))
		}
	}
	h.emit("call void @__lathe_local(ptr %s, ptr %s, i64 %s, i32 %d)", h.site(index), site.Address.Text, size, grain)
}

func (h *hooker) hookAccess(index int, site probe.Site) {
	if site.Address.Type.Kind != ir.PointerType {
		return // another address space; the analysis refuses it
	}
	hook := [...]string{probe.Read: "read", probe.Write: "write", probe.Free: "free", probe.Allocate: "allocate"}[site.Kind]
	bytes, isScalar := site.Size.Bytes, site.Instr.Op != ir.Call
	switch {
	case site.Kind == probe.Free:
		h.emit("call void @__lathe_free(ptr %s, ptr %s)", h.site(index), site.Address.Text)
	case isScalar && (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8):
		h.emit("call void @__lathe_%s%d(ptr %s, ptr %s)", hook, bytes, h.site(index), site.Address.Text)
	default:
		size := h.measure(site)
		h.emit("call void @__lathe_%s(ptr %s, ptr %s, i64 %s)", hook, h.site(index), site.Address.Text, size)
	}
}

// measure emits the computation of an access's size.
func (h *hooker) measure(site probe.Site) string {
	size, call, address := site.Size, site.Instr, site.Address.Text
	amount := strconv.FormatInt(size.Bytes, 10)
	if size.Arg != libmodel.None {
		amount = h.widen(call.Args[size.Arg])
	}
	switch size.Measure {
	case libmodel.String:
		if size.Arg == libmodel.None && size.Bytes == 0 {
			amount = "-1"
		}
		amount = h.value("call i64 @__lathe_string_size(ptr %s, i64 %s)", address, amount)
	case libmodel.Returned:
		amount = h.widen(call.Value())
	case libmodel.UpToResult:
		distance := h.value("sub i64 %s, %s",
			h.value("ptrtoint ptr %s to i64", call.Name), h.value("ptrtoint ptr %s to i64", address))
		if size.Arg == libmodel.None {
			amount = "-1"
		}
		amount = h.value("select i1 %s, i64 %s, i64 %s",
			h.value("icmp eq ptr %s, null", call.Name), amount, h.value("add i64 %s, 1", distance))
		if size.Arg == libmodel.None {
			amount = h.value("call i64 @__lathe_string_size(ptr %s, i64 %s)", address, amount)
		}
	case libmodel.Fixed, libmodel.Counted:
	}
	if size.Times != libmodel.None {
		amount = h.value("mul i64 %s, %s", amount, h.widen(call.Args[size.Times]))
	}
	return amount
}

func (h *hooker) widen(v ir.Value) string {
	if v.Type.Bits >= 64 {
		return v.Text
	}
	return h.value("sext %s %s to i64", v.Type.Text, v.Text)
}
