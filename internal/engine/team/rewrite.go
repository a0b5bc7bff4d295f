package team

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/ssa"
	"lathe/internal/source"
	"lathe/internal/workspace/wrapper"
)

// Editor adds instructions to one function.
type Editor interface {
	// Before, After and AtStart say where the next ones go. After reports false where nothing can follow.
	Before(in *ir.Instr)
	After(in *ir.Instr) bool
	AtStart(block *ir.Block)
	Emit(format string, args ...any)
	// Replace puts other text in the place of an instruction.
	Replace(in *ir.Instr, format string, args ...any)
	// Value emits an instruction, and returns the name of its result.
	Value(format string, args ...any) string
	// Extent emits the computation of what a site touches.
	Extent(site probe.Site) (address, size string)
	// ComesAfter reports whether that is known only once the site's instruction has run.
	ComesAfter(site probe.Site) bool
	// BirthPlaces returns the instructions before which a local begins a new life.
	BirthPlaces(local probe.Site) []*ir.Instr
}

// These numbers are those of runtime/base.h, races.h and shadow.h.
const (
	siteIsDirective, siteIsImpersonal = 1, 2

	accessObserves, accessIsAtomic, accessReleases, accessIsVolatile, accessInRegister, accessInBulk = 2, 4, 8, 16, 32, 64

	markOnStack, markUnsetCopy = 1, 2
)

const hookDeclarations = `
@__lathe_check_caller = external thread_local(initialexec) global ptr
declare void @__lathe_check_read(ptr, ptr, i64, i32) nounwind
declare void @__lathe_check_write(ptr, ptr, i64, i32) nounwind
declare void @__lathe_check_read1(ptr, ptr, i32) nounwind
declare void @__lathe_check_read2(ptr, ptr, i32) nounwind
declare void @__lathe_check_read4(ptr, ptr, i32) nounwind
declare void @__lathe_check_read8(ptr, ptr, i32) nounwind
declare void @__lathe_check_write1(ptr, ptr, i32) nounwind
declare void @__lathe_check_write2(ptr, ptr, i32) nounwind
declare void @__lathe_check_write4(ptr, ptr, i32) nounwind
declare void @__lathe_check_write8(ptr, ptr, i32) nounwind
declare void @__lathe_check_state(ptr, i32) nounwind
declare void @__lathe_check_birth(ptr, i64, i32) nounwind
declare void @__lathe_check_free(ptr, ptr, i32) nounwind
declare void @__lathe_check_thread_local(ptr, i64, i32) nounwind
declare void @__lathe_check_foreign(ptr) nounwind
declare void @__lathe_check_errno(ptr) nounwind
declare void @__lathe_check_exempt(ptr, i64) nounwind
declare void @__lathe_check_mute(i32) nounwind
declare void @__lathe_check_poll() nounwind
declare void @__lathe_check_identify() nounwind
declare void @__lathe_check_lock(ptr) nounwind
declare void @__lathe_check_unlock(ptr) nounwind
declare void @__lathe_check_opaque(ptr) nounwind
declare void @__lathe_check_changed(ptr) nounwind
declare void @__lathe_check_stale(ptr, ptr) nounwind
declare void @__lathe_check_iteration() nounwind
declare void @__lathe_check_simd_begin(ptr, i64) nounwind
declare void @__lathe_check_simd_iteration(ptr) nounwind
declare void @__lathe_check_simd_end(ptr) nounwind
declare i64 @__lathe_string_size(ptr, i64) nounwind
declare i64 @__lathe_wide_size(ptr, i64) nounwind
declare ptr @__lathe_string_end(ptr) nounwind
`

// Rewriter places the hooks of one unit.
type Rewriter struct {
	module  *ir.Module
	unit    *wrapper.Unit
	sites   strings.Builder
	defined map[uint64]bool
}

// NewRewriter is for a unit whose Files are set.
func NewRewriter(module *ir.Module, unit *wrapper.Unit) *Rewriter {
	return &Rewriter{module: module, unit: unit, defined: map[uint64]bool{}}
}

var replaceable = regexp.MustCompile(`@(__kmpc_|omp_|pthread_)[\w.]+`)

// Finish completes the unit's text once all functions have their hooks.
func (r *Rewriter) Finish(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "@") && !strings.Contains(line, ` c"`) {
			line = replaceable.ReplaceAllStringFunc(line, func(symbol string) string {
				if g := r.module.Symbol(symbol[1:]); g != nil && !g.Defined && standIns()[g.Name] {
					return "@" + standInPrefix + g.Name
				}
				return symbol
			})
		}
		out.WriteString(line)
	}
	if g := r.module.Symbol("_Znwm"); g != nil && g.Defined {
		out.WriteString("@__lathe_check_has_own_new = global i8 1\n")
	}
	return out.String() + r.sites.String() + hookDeclarations
}

// define emits the Site of runtime/base.h, and returns its name.
func (r *Rewriter) define(key uint64, order, traits int) string {
	name := fmt.Sprintf("@__lathe_site.%x", key)
	if !r.defined[key] {
		r.defined[key] = true
		fmt.Fprintf(&r.sites, "%s = internal global { i64, [6 x i32] } { i64 %d, [6 x i32] [i32 %d, i32 %d, i32 0, i32 0, i32 0, i32 0] }\n",
			name, int64(key), order, traits)
	}
	return name
}

func (r *Rewriter) directiveSite(at source.Place) string {
	if at.Line == 0 {
		return "null"
	}
	return r.define(directiveKey(at), 0, siteIsDirective)
}

// hooker places the hooks of one function.
type hooker struct {
	*Rewriter
	Editor
	f      *ir.Function
	isUser bool
	// observed holds the accesses that get hooks, and laneRegisters those that only simd lanes share.
	observed      map[touch]bool
	laneRegisters map[*ir.Instr]bool
	personal      *personality
	registers     *ssa.Function
}

// touch is an instruction with one of its addresses.
type touch struct {
	in      *ir.Instr
	address string
}

// Hook adds the hooks of a function that has a body.
func (r *Rewriter) Hook(f *ir.Function, editor Editor) {
	h := &hooker{Rewriter: r, Editor: editor, f: f, isUser: r.unit.Owns(f.Location().File),
		observed: map[touch]bool{}, laneRegisters: map[*ir.Instr]bool{}, personal: newPersonality(f), registers: ssa.Lift(f)}
	body := f.Body()
	h.Before(body.Instrs[slices.IndexFunc(body.Instrs, func(in *ir.Instr) bool { return in.Op != ir.Alloca })])
	var watched []original
	if h.isUser {
		watched = findOriginals(f)
		h.declareFlags(watched)
		h.Emit("%%lathe.caller = load ptr, ptr @__lathe_check_caller")
	}
	h.exemptStreams()
	h.hookLoops()
	h.hookLocals()
	for _, in := range body.Instrs {
		h.Before(in)
		h.hookBefore(in)
		h.watchOriginals(watched, in)
		if in.Op == ir.Call && h.After(in) {
			h.hookAfter(in)
		}
	}
}

// site returns an instruction's. A library's has none, and counts for the call that led to it.
func (h *hooker) site(in *ir.Instr, access, traits int) string {
	if !h.isUser {
		return "null"
	}
	return h.define(siteKey(h.unit, in, access), in.Line, traits)
}

func (h *hooker) exemptStreams() {
	seen := map[*ir.Global]bool{}
	for _, in := range h.f.Body().Instrs {
		for _, arg := range in.Args {
			if g := arg.Global; g != nil && !seen[g] {
				if seen[g] = true; standardStreamBytes(g) > 0 {
					h.Emit("call void @__lathe_check_exempt(ptr @%s, i64 %d)", g.Name, standardStreamBytes(g))
				}
			}
		}
	}
}

func (h *hooker) hookLoops() {
	for _, loop := range h.f.Body().Loops {
		if !isDirectiveLoop(loop) {
			continue
		}
		if h.AtStart(firstBlock(loop)); isSharedOut(loop) {
			h.Emit("call void @__lathe_check_iteration()")
		}
		length, isSimd := simdLength(loop)
		if !isSimd || !h.isUser {
			continue
		}
		directive := h.directiveSite(placeOf(h.unit, loop.Start))
		h.Emit("call void @__lathe_check_simd_iteration(ptr %s)", directive)
		h.AtStart(loop.Header.Terminator().Targets[1])
		h.Emit("call void @__lathe_check_simd_end(ptr %s)", directive)
		for _, pred := range loop.Header.Preds {
			if !loop.Contains(pred) {
				h.Before(pred.Terminator())
				h.Emit("call void @__lathe_check_simd_begin(ptr %s, i64 %d)", directive, length)
			}
		}
		h.observeLaneRegisters(loop)
	}
}

// observeLaneRegisters picks the scalars that are declared outside a simd loop and assigned in it.
func (h *hooker) observeLaneRegisters(loop *ir.Loop) {
	isInside := func(in *ir.Instr) bool { return loop.Contains(in.Block) }
	for _, local := range h.f.Body().Instrs {
		if !local.Register || loop.Contains(local.Home()) || !slices.ContainsFunc(local.Stores(), isInside) {
			continue
		}
		if v := h.f.Variable(local.Name); v != nil && !v.Artificial {
			for _, user := range local.Users {
				if isInside(user) {
					h.observed[touch{user, local.Name}], h.laneRegisters[user] = true, true
				}
			}
		}
	}
}

// hookLocals gives each local that is observed a new life where it is declared, and notes which accesses are.
func (h *hooker) hookLocals() {
	var locals []probe.Site
	unset := map[*ir.Instr]bool{}
	for _, in := range h.f.Body().Instrs {
		if h.isUser && mayBeReadUnset(in) {
			unset[in] = true
			locals = append(locals, probe.Site{Kind: probe.Local, Instr: in, Address: in.Value(), Size: libmodel.Size{Bytes: in.Elem.Size}})
			u := usageOf(h.f, in.Name)
			for _, user := range slices.Concat(u.loads, u.stores, u.others) {
				for _, site := range probe.Accesses(user) {
					if site.Address.Base().Instr == in {
						h.observed[touch{user, site.Address.Text}] = true
					}
				}
			}
		}
	}
	isExempt := !h.isUser && cachesSafely.MatchString(h.f.Signature().Name)
	for _, site := range probe.New(h.f, h.isUser).Sites {
		if site.Kind == probe.Local && !unset[site.Instr] {
			locals = append(locals, site)
		} else if site.Kind > probe.Call && site.Kind != probe.Local && !isExempt {
			h.observed[touch{site.Instr, site.Address.Text}] = true
		}
	}
	for _, local := range locals {
		marks := markOnStack
		if unset[local.Instr] {
			marks |= markUnsetCopy
		}
		for _, in := range h.BirthPlaces(local) {
			h.Before(in)
			size := strconv.FormatInt(local.Size.Bytes, 10)
			if local.Instr != nil && len(local.Instr.Args) > 0 {
				count := local.Instr.Args[0]
				if count.Type.Bits < 64 {
					count.Text = h.Value("zext %s %s to i64", count.Type.Text, count.Text)
				}
				size = h.Value("mul i64 %s, %s", size, count.Text)
			}
			h.Emit("call void @__lathe_check_birth(ptr %s, i64 %s, i32 %d)", local.Address.Text, size, marks)
		}
	}
}

func (h *hooker) hookBefore(in *ir.Instr) {
	for _, arg := range in.Args {
		if g := arg.Global; g != nil && g.ThreadLocal {
			h.Emit("call void @__lathe_check_thread_local(ptr @%q, i64 %d, i32 %d)", g.Name, g.Type.Size, bit(g.Type.MayHoldPointer(), 1))
		}
	}
	h.hookAccesses(in, false)
	if isOpaque(in) {
		h.Emit("call void @__lathe_check_opaque(ptr %s)", h.define(siteKey(h.unit, in, 0), in.Line, 0))
	}
	isAfterTailCall := in.Index > 0 && h.f.Body().Instrs[in.Index-1].MustTail
	switch {
	case in.Op == ir.Call:
		h.hookCall(in)
	case in.Op == "fence":
		h.Emit("call void @__lathe_check_poll()")
	case in.Op == ir.Ret && h.isUser && !isAfterTailCall:
		h.noteChangedCopies()
		// A library that called this function goes on under its own caller.
		h.Emit("store ptr %%lathe.caller, ptr @__lathe_check_caller")
	}
}

func (h *hooker) hookCall(call *ir.Instr) {
	if roleOf(call) != 0 && h.isUser {
		h.Emit("store ptr %s, ptr @__lathe_check_caller", h.directiveSite(directivePlace(h.unit, call)))
	} else if h.isUser && !probe.IsIntrinsic(call) {
		h.Emit("store ptr %s, ptr @__lathe_check_caller", h.site(call, 0, 0))
	}
	if state := hiddenState(call); state >= 0 {
		h.Emit("call void @__lathe_check_state(ptr %s, i32 %d)", h.define(siteKey(h.unit, call, 0), call.Line, siteIsImpersonal), state)
	}
	if model := probe.ModelOf(call); model != nil && model.Stream != libmodel.None {
		h.hookStream(call, model)
	}
	switch kind := kindOf(call); {
	case kind == waits:
		h.Emit("call void @__lathe_check_poll()")
	case kind == identifies:
		h.Emit("call void @__lathe_check_identify()")
	case kind == runsOnlyOnce:
		h.Emit("call void @__lathe_check_mute(i32 1)")
	case kind == locks && len(call.Args) > 0:
		h.Emit("call void @__lathe_check_lock(ptr %s)", call.Args[0].Text)
	case kind == readsAtomically:
		h.Emit("call void @__lathe_check_read(ptr %s, ptr %s, i64 %s, i32 %d)", h.site(call, 0, 0), call.Args[1].Text, call.Args[0].Text, accessIsAtomic)
	case kind == writesAtomically:
		h.Emit("call void @__lathe_check_write(ptr %s, ptr %s, i64 %s, i32 %d)", h.site(call, 0, 0), call.Args[1].Text, call.Args[0].Text, accessIsAtomic)
	}
}

// hookStream lets a stream's first word stand for all that the library keeps in it.
func (h *hooker) hookStream(call *ir.Instr, model *libmodel.Model) {
	hook := "read"
	if slices.ContainsFunc(model.Accesses, func(a libmodel.Access) bool { return a.Arg == model.Stream && a.Write }) {
		hook = "write"
	}
	h.Emit("call void @__lathe_check_%s(ptr %s, ptr %s, i64 8, i32 %d)", hook, h.site(call, 0, 0), call.Args[model.Stream].Text, accessInBulk)
}

func (h *hooker) hookAfter(call *ir.Instr) {
	h.hookAccesses(call, true)
	switch kind := kindOf(call); {
	case kind == unlocks && len(call.Args) > 0:
		h.Emit("call void @__lathe_check_unlock(ptr %s)", call.Args[0].Text)
	case kind == yieldsErrno:
		h.Emit("call void @__lathe_check_errno(ptr %s)", call.Name)
	case kind == beginsInit:
		h.Emit("call void @__lathe_check_mute(i32 %s)", call.Name)
	case kind == endsInit, kind == runsOnlyOnce:
		h.Emit("call void @__lathe_check_mute(i32 -1)")
	case call.Type.Kind == ir.PointerType && (isOpaque(call) || kind == harmless || strings.HasPrefix(call.CalleeName(), "omp_")):
		h.Emit("call void @__lathe_check_foreign(ptr %s)", call.Name)
	}
}

func (h *hooker) hookAccesses(in *ir.Instr, after bool) {
	for i, site := range probe.Accesses(in) {
		isHalfOfUpdate := site.Kind == probe.Read && (in.Op == ir.AtomicRMW || in.Op == ir.CmpXchg)
		if !h.observed[touch{in, site.Address.Text}] || h.ComesAfter(site) != after || site.IsUnseen() || site.Size.Measure == libmodel.Lanes || isHalfOfUpdate ||
			site.Address.Type.Kind != ir.PointerType || isThreadID(site.Address) || h.reuseRead(in) {
			continue
		}
		if site.Kind == probe.Free {
			h.Emit("call void @__lathe_check_free(ptr %s, ptr %s, i32 %d)", h.site(in, i+1, 0), site.Address.Text, bit(strings.HasPrefix(in.CalleeName(), "_Zd"), 1))
			continue
		}
		address, size := h.Extent(site)
		if site.Kind == probe.Allocate {
			h.Emit("call void @__lathe_check_birth(ptr %s, i64 %s, i32 0)", address, size)
			continue
		}
		hook := "read"
		if site.Writes() {
			if hook = "write"; site.Indirect {
				h.Emit("call void @__lathe_check_foreign(ptr %s)", address)
			}
		}
		name := h.site(in, i+1, bit(h.isUser && h.personal.isImpersonal(in, site.Address), siteIsImpersonal))
		if site.IsScalar() && !in.Atomic && !in.Volatile {
			h.Emit("call void @__lathe_check_%s%s(ptr %s, ptr %s, i32 %d)", hook, size, name, address, h.traitsOf(in))
		} else {
			h.Emit("call void @__lathe_check_%s(ptr %s, ptr %s, i64 %s, i32 %d)", hook, name, address, size, h.traitsOf(in))
		}
	}
}

// isThreadID reports whether an address is one that the runtime passed to a region.
func isThreadID(address ir.Value) bool {
	slot := address.LoadedRegister()
	return slot != nil && strings.HasSuffix(slot.Name, "_tid..addr")
}

var releasing = regexp.MustCompile(` (release|acq_rel|seq_cst)\b`)

func (h *hooker) traitsOf(in *ir.Instr) int {
	// A bit-field is assigned by reading its neighbours.
	isPartial := in.Op == ir.Call || strings.HasPrefix(in.Name, "%bf.load")
	return bit(observes(in), accessObserves) | bit(in.Atomic, accessIsAtomic) | bit(in.Volatile, accessIsVolatile) |
		bit(in.Atomic && releasing.MatchString(h.module.Lines[in.Line]), accessReleases) |
		bit(h.laneRegisters[in], accessInRegister) | bit(isPartial, accessInBulk)
}

// observes reports whether what an instruction reads may go anywhere but into an update of the same place.
func observes(in *ir.Instr) bool {
	if in.Op == ir.Store || in.Op == ir.Call || in.Block.Is("atomic_cont") {
		return false
	}
	var escapes func(value *ir.Instr) bool
	escapes = func(value *ir.Instr) bool {
		return slices.ContainsFunc(value.Users, func(user *ir.Instr) bool {
			switch {
			case user.Op == ir.Store:
				return !isSameValue(user.Address(), in.Address())
			case user.IsBinary() || user.IsCast() || user.CallsIntrinsic("llvm.fmuladd"):
				return !value.Dominates(user) || escapes(user)
			default:
				return !user.Block.Is("atomic_cont")
			}
		})
	}
	return escapes(in)
}

func bit(isSet bool, value int) int {
	if isSet {
		return value
	}
	return 0
}
