package team

import (
	"slices"
	"strconv"
	"strings"

	"lathe/internal/engine/ir"
)

// copyName returns the variable of which a clause made this local a copy, or "".
func copyName(local *ir.Instr) string {
	if local.Op != ir.Alloca || strings.HasSuffix(local.Name, ".addr") {
		return ""
	}
	v := local.Function().Variable(local.Name)
	if v == nil || !v.Artificial || v.Name == "this" || strings.HasPrefix(v.Name, ".") || strings.HasPrefix(v.Name, "__") {
		return ""
	}
	return v.Name
}

// mayBeReadUnset reports whether an instruction makes a private copy that the code may read before it gives it a value.
func mayBeReadUnset(local *ir.Instr) bool {
	if copyName(local) == "" {
		return false
	}
	if kind := local.Function().Variable(local.Name).Type.Innermost(); kind.Kind == ir.Record && !kind.Plain {
		return false
	}
	u := usageOf(local.Function(), local.Name)
	return !local.Register || reaches(local, u.loads, u.stores)
}

// assignedCopy is a copy of a scalar that a region or a task assigns to.
type assignedCopy struct {
	name  string
	store *ir.Instr
	usage
	// start is what a firstprivate copy begins as, or nil.
	start *ir.Param
}

// assignedCopies returns those in the body of a region or a task. A task's count only if it makes no use of what it assigns.
func assignedCopies(body *ir.Function) (copies []assignedCopy) {
	for _, local := range body.Body().Instrs {
		declared := body.Variable(local.Name)
		if local.Op != ir.Alloca || declared == nil || !(variable{kind: declared.Type}).isScalar() {
			continue
		}
		isOfTask, start := strings.HasPrefix(local.Name, "%.firstpriv."), variable{slot: local}.parameter()
		if copyName(local) == "" && !isOfTask && (start == nil || declared.Artificial) {
			continue
		}
		u := usageOf(body, local.Name)
		if start != nil && len(u.stores) > 0 {
			u.stores = u.stores[1:]
		}
		if len(u.stores) > 0 && (!isOfTask || len(u.others) == 0 && !slices.ContainsFunc(u.loads, func(load *ir.Instr) bool {
			return observes(load) && slices.ContainsFunc(u.stores, func(store *ir.Instr) bool { return store.Reaches(load) || load.Reaches(store) })
		})) {
			copies = append(copies, assignedCopy{declared.Name, u.stores[len(u.stores)-1], u, start})
		}
	}
	return copies
}

// noteChangedCopies tells a firstprivate copy that ends with another value from one that was put back.
func (h *hooker) noteChangedCopies() {
	if !isOutlined(h.f) {
		return
	}
	for _, c := range assignedCopies(h.f) {
		if c.start == nil || c.store.AccessType().Text != c.start.Type.Text {
			continue
		}
		kind, differs := c.start.Type.Text, "icmp ne"
		if c.start.Type.Kind == ir.FloatType {
			differs = "fcmp une"
		}
		changed := h.Value("%s %s %s, %s", differs, kind, h.Value("load %s, ptr %s", kind, c.store.Address().Text), c.start.Name)
		h.Emit("call void @__lathe_check_changed(ptr %s)", h.Value("select i1 %s, ptr %s, ptr null", changed, h.site(c.store, 0, 0)))
	}
}

// original is a variable that its function may read after regions or tasks have assigned only to copies of it.
type original struct {
	variable
	usage
	starts []*ir.Instr
}

func findOriginals(f *ir.Function) (originals []original) {
	for _, start := range f.Body().Instrs {
		if roleOf(start)&(forks|startsTask) == 0 || bodyOf(start) == nil {
			continue
		}
		for _, c := range assignedCopies(bodyOf(start)) {
			v := visibleAt(start, c.name)
			if v.id == "" {
				continue
			}
			// A region that has the address copies its value out, or shares it in another part.
			u := usageOf(f, v.id)
			u.loads = slices.DeleteFunc(u.loads, isCapture)
			if slices.Contains(u.others, start) || !reaches(start, u.loads, u.stores) {
				continue
			}
			if at := slices.IndexFunc(originals, func(o original) bool { return o.id == v.id }); at >= 0 {
				originals[at].starts = append(originals[at].starts, start)
			} else {
				originals = append(originals, original{v, u, []*ir.Instr{start}})
			}
		}
	}
	return originals
}

// isCapture reports whether a load only hands a firstprivate value to a region or a task.
func isCapture(load *ir.Instr) bool {
	return slices.ContainsFunc(load.Users, func(user *ir.Instr) bool {
		if user.Op != ir.Store {
			return user.IsCast() && isCapture(user)
		}
		into := user.Address().Base()
		return strings.Contains(into.Text, ".casted") || into.Is(ir.Call) && roleOf(into.Instr) == startsTask
	})
}

// visibleAt returns the variable that a name means at an instruction, among those that its function reads.
func visibleAt(at *ir.Instr, name string) (found variable) {
	f := at.Function()
	for _, in := range f.Body().Instrs {
		if in.Op != ir.Load {
			continue
		}
		v := trace(f, in.Args[0], 0)
		if v.name != name || !v.isDirect || !v.isScalar() {
			continue
		}
		isInScope := v.slot == nil || len(v.slot.LifetimeStarts()) == 0 || v.slot.LifetimeStarts()[0].Dominates(at) &&
			!slices.ContainsFunc(v.slot.Users, func(end *ir.Instr) bool { return end.CallsIntrinsic("llvm.lifetime.end") && end.Dominates(at) })
		if isInScope && (found.slot == nil || v.slot != nil && v.slot.Index > found.slot.Index) {
			found = v
		}
	}
	return found
}

// Each original has a flag, which holds the directive that last assigned to a copy while the original has not been assigned since.
func flagOf(index int) string { return "%lathe.stale." + strconv.Itoa(index) }

func (h *hooker) declareFlags(originals []original) {
	for i := range originals {
		h.Emit("%s = alloca ptr", flagOf(i))
		h.Emit("store ptr null, ptr %s", flagOf(i))
	}
}

func (h *hooker) watchOriginals(originals []original, in *ir.Instr) {
	for i, o := range originals {
		isLoad := slices.Contains(o.loads, in)
		if isLoad {
			h.Emit("call void @__lathe_check_stale(ptr %s, ptr %s)", h.site(in, 1, 0), h.Value("load ptr, ptr %s", flagOf(i)))
		}
		if slices.Contains(o.starts, in) {
			h.Emit("store ptr %s, ptr %s", h.directiveSite(directivePlace(h.unit, in)), flagOf(i))
		} else if isLoad || o.mayBeAssignedBy(in) {
			h.Emit("store ptr null, ptr %s", flagOf(i))
		}
	}
}

func (o original) mayBeAssignedBy(in *ir.Instr) bool {
	if slices.Contains(o.stores, in) || slices.Contains(o.others, in) {
		return true
	}
	isStartOfRegion := func(other *ir.Instr) bool { return roleOf(other) == forks }
	isReachable := o.global != nil || o.slot == nil || o.slot.Elem.Kind == ir.PointerType && o.kind.Kind != ir.Pointer ||
		slices.ContainsFunc(o.others, func(other *ir.Instr) bool { return !isStartOfRegion(other) })
	if !isReachable || in.IsMarker() {
		return false
	}
	if in.Op == ir.Store {
		return !trace(in.Function(), in.Address(), 0).isDirect
	}
	callee := in.Direct()
	return in.Op == ir.Call && (callee == nil || callee.Defined || isOpaque(in) || isStartOfRegion(in))
}
