package team

import (
	"fmt"
	"maps"
	"slices"

	"lathe/internal/engine/ir"
)

// maxCopiedBytes bounds a variable of which a new clause puts a copy on each thread's stack.
const maxCopiedBytes = 256 << 10

// mender looks for the clauses with which a construct does what its code does on one thread.
type mender struct {
	*Program
	*record
	changed map[*directive]Directive
}

// mend returns nil unless clauses answer every fault. Only another check can say that they end them.
func (p *Program) mend(r *record) (edits []Edit) {
	m := &mender{p, r, map[*directive]Directive{}}
	for _, f := range r.faults {
		if !m.mendFault(f) {
			return nil
		}
	}
	for _, d := range slices.SortedFunc(maps.Keys(m.changed), func(a, b *directive) int { return a.Compare(b.Place) }) {
		edits = append(edits, Edit{d.Place, m.changed[d].Text})
	}
	return edits
}

// edit reports false for a directive that a macro makes.
func (m *mender) edit(d *directive, change func(Directive) Directive) bool {
	if d.Text == "" {
		return false
	}
	if _, isChanged := m.changed[d]; !isChanged {
		m.changed[d] = d.Directive
	}
	m.changed[d] = change(m.changed[d])
	return true
}

func (m *mender) share(d *directive, name, clause string, op operator) bool {
	return m.edit(d, func(text Directive) Directive { return text.share(name, clause, op) })
}

func (m *mender) mendFault(f *fault) bool {
	switch {
	case f.owner != nil:
		return f.copy.isDirect && m.mendClause(f)
	case f.Kind == Lanes || f.Kind == Race:
		return m.restoreBarrier(f) || m.mendShared(f) || m.shortenVectors(f)
	default:
		return false
	}
}

// loopIn returns a directive's loop in a function, or nil.
func loopIn(d *directive, f *ir.Function) *ir.Loop {
	if d != nil {
		for _, loop := range d.loops {
			if loop.Header.Function == f {
				return loop
			}
		}
	}
	return nil
}

func reducedBy(u usage, v variable) (operator, bool) {
	op, ok := readUpdates(u).single()
	return op, ok && v.kind != nil && v.kind.Innermost().IsArithmetic()
}

// isSetInEveryIteration reports whether each iteration assigns to a scalar before it reads it.
func isSetInEveryIteration(u usage, loop *ir.Loop) bool {
	return !reaches(firstBlock(loop).Instrs[0], slices.Concat(u.loads, u.others, loop.Header.Instrs[:1]), u.stores)
}

func (m *mender) mendClause(f *fault) bool {
	v, d := f.copy, f.owner
	all, loop := usageOf(f.function, v.id), loopIn(d, f.function)
	switch {
	case d.is("task") && f.Kind == LostValue:
		return m.share(d, v.name, "shared", "")
	case f.Kind == UnsetCopy && d.sharing(v.name).name == "private" && m.isOnlyRead(all):
		return m.share(d, v.name, "firstprivate", "")
	case loop == nil && f.Kind != WrongOperator:
		op, ok := reducedBy(all, v)
		return ok && d.is("parallel") && m.share(d, v.name, "reduction", op)
	case loop == nil:
		loops := loopsOf(d)
		if len(loops) != 1 || len(all.stores) != len(all.within(loops[0]).stores)+1 {
			return false
		}
		loop = loops[0]
	}
	u := all.within(loop)
	if op, ok := reducedBy(u, v); ok {
		return m.share(d, v.name, "reduction", op)
	}
	isCounter := m.loopHeader(d).Init.Has(0, v.name, "=")
	return f.Kind != UnsetCopy && d.hasLoop() && v.isScalar() && (isCounter || isSetInEveryIteration(u, loop)) && m.share(d, v.name, "lastprivate", "")
}

// isOnlyRead reports whether nothing assigns to a copy, or to the elements of a container.
func (m *mender) isOnlyRead(u usage) bool {
	var isRead func(address *ir.Instr) bool
	isRead = func(address *ir.Instr) bool {
		return !slices.ContainsFunc(address.Users, func(user *ir.Instr) bool { return user.Op != ir.Load && (user.Op != ir.GEP || !isRead(user)) })
	}
	return len(u.stores) == 0 && !slices.ContainsFunc(u.others, func(call *ir.Instr) bool {
		callee := call.Direct()
		if callee == nil || callee.Signature().Name == "" {
			return true
		}
		isOfLifetime := len(call.Args) == 1 && call.Type.Kind == ir.VoidType && slices.Contains([]string{"vector", "~vector", "basic_string", "~basic_string"}, callee.ShortName())
		return !isOfLifetime && (!slices.Contains(fillsNothing, callee.ShortName()) || call.Type.Kind == ir.PointerType && !isRead(call))
	})
}

// restoreBarrier is for accesses on either side of the end of a directive with nowait.
func (m *mender) restoreBarrier(f *fault) bool {
	var open []*directive
	for _, c := range f.conflicts {
		first, second := c.sides[0].under, c.sides[1].under
		if first == second {
			return false
		}
		// Within a loop either may come first, so both get their barrier unless the code has no way back.
		before := len(open)
		for i, s := range c.sides {
			other := c.sides[1-i]
			if s.under != nil && s.under.has("nowait") && s.Instr != nil && other.Instr != nil && (s.Function() != other.Function() || s.Reaches(other.Instr)) {
				open = append(open, s.under)
			}
		}
		if len(open) == before {
			return false
		}
	}
	return !slices.ContainsFunc(open, func(d *directive) bool {
		return !m.edit(d, func(text Directive) Directive { return text.Without("nowait") })
	})
}

func (m *mender) shortenVectors(f *fault) bool {
	shortest := ^uint64(0)
	for _, c := range f.conflicts {
		if c.between != betweenLanes {
			return false
		}
		shortest = min(shortest, c.distance)
	}
	return shortest > 1 && m.edit(m.directive, func(text Directive) Directive {
		var known uint64
		if _, err := fmt.Sscan(text.Arguments("safelen"), &known); err == nil && known < shortest {
			return text
		}
		return text.Without("safelen").Without("simdlen").With(fmt.Sprintf("safelen(%d)", shortest))
	})
}

// mendShared is for a variable that the threads should not share.
func (m *mender) mendShared(f *fault) bool {
	first := f.conflicts[0].sides[bit(!f.conflicts[0].sides[0].writes, 1)]
	v, holder, under, isCarried := first.outer, first.holder, first.under, false
	if m.capturesInTask(f) {
		return true
	}
	for _, c := range f.conflicts {
		isCarried = isCarried || c.between != betweenThreads && c.carriesValue()
		for _, s := range c.sides {
			if s.address.Is(ir.Call) && pickedBy(s.address.Instr) != "" {
				continue
			} else if s.holder != holder || s.outer.id != v.id || !s.outer.isDirect {
				return false
			} else if s.under != under {
				under = nil
			}
		}
	}
	if v.kind == nil || v.kind.Size > maxCopiedBytes || v.kind.Kind == ir.Record && !v.kind.Plain {
		return false
	}
	if m.roles&forks == 0 {
		under = m.directive
	}
	all, loop := usageOf(holder, v.id), loopIn(under, holder)
	if loop != nil {
		if op, ok := reducedBy(all.within(loop), v); ok {
			return m.share(under, v.name, "reduction", op)
		}
	}
	at := slices.IndexFunc(m.starts, func(start *ir.Instr) bool { return bodyOf(start) == holder })
	if at < 0 || v.global != nil && m.isUsedByCallees(holder, v.global) {
		return false
	}
	if op, ok := reducedBy(all, v); ok {
		return m.share(m.directive, v.name, "reduction", op)
	}
	isInLoop := loop != nil && all.within(loop).count() == all.count()
	isScratch := !isCarried && isInLoop && !v.isScalar() && v.kind.Kind != ir.OtherDebug
	if v.isScalar() {
		isScratch = !reaches(holder.Body().Instrs[0], slices.Concat(all.loads, all.others), all.stores)
	}
	if isScratch && !m.isUsedAfter(m.starts[at], holder, v) {
		return m.share(m.directive, v.name, "private", "")
	}
	return isInLoop && v.isScalar() && isSetInEveryIteration(all, loop) && m.share(under, v.name, "lastprivate", "")
}

// capturesInTask is for a scalar that a task only reads, while the code that made the task goes on to change it.
func (m *mender) capturesInTask(f *fault) bool {
	var tasks []*directive
	for _, c := range f.conflicts {
		read, write := c.sides[0], c.sides[1]
		if c.between != betweenTasks || read.writes || read.under == nil || write.Instr == nil || !read.local.isDirect || !read.local.isScalar() ||
			!write.local.isDirect || write.local.name != read.local.name {
			return false
		}
		u := usageOf(read.Function(), read.local.id)
		if len(u.loads) != u.count() || !slices.ContainsFunc(read.under.starts, func(start *ir.Instr) bool {
			return bodyOf(start) == read.Function() && start.Function() == write.Function()
		}) || read.under.has("depend") {
			return false
		}
		tasks = append(tasks, read.under)
	}
	return !slices.ContainsFunc(tasks, func(d *directive) bool { return !m.share(d, f.conflicts[0].sides[0].local.name, "firstprivate", "") })
}

// isUsedByCallees reports whether a function that a region calls names a global, which no clause would reach.
func (m *mender) isUsedByCallees(body *ir.Function, g *ir.Global) bool {
	seen := map[*ir.Function]bool{body: true}
	for pending := []*ir.Function{body}; len(pending) > 0; pending = pending[1:] {
		for _, in := range pending[0].Body().Instrs {
			for _, operand := range append([]ir.Value{in.Callee}, in.Args...) {
				if named := operand.Global; named == g && pending[0] != body {
					return true
				} else if named != nil && named.Function != nil && !seen[named.Function] {
					seen[named.Function], pending = true, append(pending, named.Function)
				}
			}
		}
	}
	return false
}

// isUsedAfter reports whether anything may read what a region leaves in a variable.
func (m *mender) isUsedAfter(start *ir.Instr, body *ir.Function, v variable) bool {
	isRead := func(f *ir.Function, id string, from *ir.Instr) bool {
		u := usageOf(f, id)
		others := slices.DeleteFunc(u.others, func(in *ir.Instr) bool { return in == start || bodyOfSerialized(in) == body })
		if !v.isScalar() {
			u.stores = nil
		}
		return slices.ContainsFunc(others, func(in *ir.Instr) bool { return in.Op != ir.Call }) || reaches(from, slices.Concat(u.loads, others), u.stores)
	}
	parent := start.Function()
	if v.global == nil {
		// The region's function has two parameters of the runtime's, and the call three arguments.
		if v.parameter() == nil || v.parameter().Index+1 >= len(start.Args) {
			return true
		}
		passed := start.Args[v.parameter().Index+1].Base()
		return !passed.Is(ir.Alloca) || isRead(parent, passed.Text, start)
	}
	for _, u := range m.units {
		if u.Module != body.Module && !v.global.Internal && u.Symbol(v.global.Name) != nil {
			return true
		}
	}
	own := m.unitOf(body)
	// A caller goes on after the region too, so any read that its function can reach after a call counts.
	return isRead(parent, v.id, start) || slices.ContainsFunc(own.Functions, func(f *ir.Function) bool {
		return f != body && f.Defined && own.Owns(f.Location().File) && (f != parent && isRead(f, v.id, f.Body().Instrs[0]) ||
			f == parent && len(own.callers[f]) > 0 && isRead(f, v.id, f.Body().Instrs[0]) ||
			slices.ContainsFunc(own.callers[parent], func(call *ir.Instr) bool { return call.Function() == f && isRead(f, v.id, call) }))
	})
}

// bodyOfSerialized returns the body of a region that a call runs on one thread, as when its `if` is false, or nil.
func bodyOfSerialized(call *ir.Instr) *ir.Function {
	if callee := call.Direct(); callee != nil && isOutlined(callee) {
		for _, in := range callee.Body().Instrs {
			if in.Direct() != nil && isOutlined(in.Direct()) {
				return in.Direct()
			}
		}
	}
	return nil
}
