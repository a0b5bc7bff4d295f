package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// locate returns the frame of an access that lies within the loop, or nil.
func (l *instance) locate(end profile.Access) *frame {
	l.Spend(1)
	f := l.frameOf[end.Context]
	if f != l.root || end.Instr != nil && l.contains(end.Instr) {
		return f
	}
	// Outside the loop, the loop's function is still within it when it recurs.
	at := slices.IndexFunc(l.frames[1:], func(other *frame) bool { return slices.Contains(other.contexts, end.Context) })
	if at < 0 {
		return nil
	}
	return l.frames[1+at]
}

func (l *instance) carries(d *profile.Dependency) bool {
	return d.Carrier != nil && d.Carrier.Loop == l.loop
}

// runOf returns the context in which the loop was running when it made an access.
func (l *instance) runOf(end profile.Access) *profile.Context {
	c := end.Context
	for c != nil && l.frameOf[c] != l.root {
		c = c.Parent
	}
	return c
}

// staysInOneRun reports whether both ends of a dependency lie in the same run of the loop.
func (l *instance) staysInOneRun(d *profile.Dependency) bool {
	if l.locate(d.Source) == nil || l.locate(d.Sink) == nil || l.runOf(d.Source) != l.runOf(d.Sink) {
		return false
	}
	if d.Carrier == nil {
		return true
	}
	f := l.frameOf[d.Carrier.Context]
	return f != nil && (f != l.root || l.loop.Contains(d.Carrier.Loop.Header))
}

// dependenciesFrom returns those whose source lies within the loop.
func (l *instance) dependenciesFrom() []*profile.Dependency {
	if l.outgoing == nil {
		l.outgoing = l.gather(l.bySource, func(d *profile.Dependency) bool { return l.locate(d.Source) != nil })
	}
	return l.outgoing
}

func (l *instance) gather(index map[*profile.Context][]*profile.Dependency, keep func(*profile.Dependency) bool) []*profile.Dependency {
	found := []*profile.Dependency{}
	for _, f := range l.frames {
		for _, c := range f.contexts {
			for _, d := range index[c] {
				if l.frameOf[c] == f && keep(d) {
					found = append(found, d)
				}
			}
		}
	}
	return found
}

// memoryOf returns what an access within the loop may touch, as the loop's function sees it.
func (l *instance) memoryOf(end profile.Access) flow.Origins {
	f := l.locate(end)
	if f == nil {
		return nil
	}
	key := locatedSite{f, end.Site}
	if _, ok := l.memory[key]; !ok {
		l.memory[key] = f.lift(f.fn.Place(end.Site))
	}
	return l.memory[key]
}

// isAccessedBy reports whether an access within the loop may reach the variable by way of its name.
func (v *variable) isAccessedBy(end profile.Access) bool {
	f := v.loop.locate(end)
	if f == nil {
		return false
	}
	if v.root != (flow.Root{}) {
		return v.loop.memoryOf(end).Includes(v.root)
	}
	return slices.Contains(v.uses, f.outermost(end.Instr)) && v.overlaps(v.loop.memoryOf(end))
}

// isSurelyAccessedBy reports whether an access can reach nothing but the variable.
func (v *variable) isSurelyAccessedBy(end profile.Access) bool {
	f := v.loop.locate(end)
	if f == nil || end.IsBirth() {
		return false
	}
	if v.root == (flow.Root{}) {
		return f == v.loop.root && v.isAt(end.Address)
	}
	root, ok := v.loop.memoryOf(end).Only()
	for outer := f; outer != nil; outer = outer.parent {
		ok = ok && !outer.recursive
	}
	return ok && root == v.root
}

// variableOf returns the variable that an access is sure to reach, or nil.
func (l *instance) variableOf(f *frame, address ir.Value, memory flow.Origins) *variable {
	if root, ok := memory.Only(); ok {
		if v := l.namedVariable(root); v != nil {
			return v
		}
	}
	if f == l.root && address.Type != nil {
		return l.variableAt(address)
	}
	return nil
}

// checkObserved requires a clause for every dependency that the loop was seen to carry.
func (l *instance) checkObserved() {
	var carried []*profile.Dependency
	for _, c := range l.root.contexts {
		carried = append(carried, l.byCarrier[c.Loops[l.loop]]...)
	}
	// A flow of values explains more than a reuse of memory.
	slices.SortStableFunc(carried, func(a, b *profile.Dependency) int { return int(a.Type) - int(b.Type) })
	for _, d := range carried {
		if l.hasEnoughReasons() {
			return
		}
		if l.isPerThread(l.memoryOf(d.Sink)) && l.isPerThread(l.memoryOf(d.Source)) || l.isInitialization(d.Source) ||
			l.isModelled(d.Source) || l.isModelled(d.Sink) || l.areInOrder(l.placeOf(d.Source), l.placeOf(d.Sink)) || l.staysAside(d) || l.isLeftToTails(d) {
			continue
		}
		var v *variable
		for _, end := range []profile.Access{d.Source, d.Sink} {
			if f := l.locate(end); f != nil && v == nil && !end.IsBirth() {
				v = l.variableOf(f, end.Address, l.memoryOf(end))
			}
		}
		hasClause := v != nil && v.objection == "" && v.isAccessedBy(d.Source) && v.isAccessedBy(d.Sink) &&
			(v.isSurelyAccessedBy(d.Source) || v.isSurelyAccessedBy(d.Sink))
		if !hasClause && !l.commute(l.placeOf(d.Source), l.placeOf(d.Sink)) {
			l.reportObserved(d, v)
		}
	}
}

// isModelled reports whether a model speaks for an access. The run's record of it may be stale, as on a library's stack.
func (l *instance) isModelled(end profile.Access) bool {
	f := l.locate(end)
	return f != nil && f.covered
}

// checkAliases refuses a clause whose variable was also reached by another way within the loop.
func (l *instance) checkAliases() {
	for _, v := range l.variables {
		if l.hasEnoughReasons() || v.objection != "" || v.isRegister() {
			continue
		}
		for _, d := range l.dependenciesFrom() {
			if d.Source.IsBirth() || !l.staysInOneRun(d) {
				continue
			}
			if v.isSurelyAccessedBy(d.Source) && !v.isAccessedBy(d.Sink) || v.isSurelyAccessedBy(d.Sink) && !v.isAccessedBy(d.Source) {
				v.object("the loop also reaches it by another way, which a clause does not redirect")
				l.reportObserved(d, v)
				break
			}
		}
		if v.clause != nil {
			v.checkEarlyReads()
		}
	}
}

// checkEarlyReads looks for an alias that is read only before the first update. The shadow keeps just
// the last read, which is the update's own, so all that shows is that both got their value from one write.
func (v *variable) checkEarlyReads() {
	l := v.loop
	incoming := l.gather(l.bySink, func(d *profile.Dependency) bool {
		return d.Type == profile.RAW && l.locate(d.Sink) != nil && !l.staysInOneRun(d)
	})
	sources := map[profile.Access]int64{}
	for _, d := range incoming {
		if v.isSurelyAccessedBy(d.Sink) {
			sources[d.Source] = d.Sink.Size.Bytes
		}
	}
	for _, d := range incoming {
		if size, shared := sources[d.Source]; !shared || size != d.Sink.Size.Bytes || v.isAccessedBy(d.Sink) || !v.mayAlias(l.memoryOf(d.Sink)) ||
			l.isAnotherMember(v, d.Sink) {
			continue
		}
		f := l.locate(d.Sink)
		v.object("it may be part of %s", l.nameAccess(f, d.Sink.Instr, d.Sink.Address))
		l.refuse(StaticDependency, "`%s` is updated at %s, and %s, which is read at %s (WAR)",
			v.name, l.where(l.lineOf(v.firstWrite())), v.objection, l.describe(f, d.Sink.Instr).text).underAll(l.root, v.uses).under(l.placeOf(d.Sink))
		return
	}
}

// mayAlias reports whether some memory may be the variable's. Two named variables never are.
func (v *variable) mayAlias(memory flow.Origins) bool {
	isNamed := func(o flow.Origin) bool { return o.Depth == 0 && (o.Global != nil || o.Instr != nil) }
	return slices.ContainsFunc(memory, func(o flow.Origin) bool {
		return slices.ContainsFunc(v.memory, func(own flow.Origin) bool {
			if isNamed(o) && isNamed(own) {
				return o.Root == own.Root
			}
			// What the function itself declares or allocates is younger than what its parameters point to.
			return o.Instr == nil && own.Instr == nil
		})
	})
}

// isAnotherMember reports whether an access is to a member beside the variable, as after both were zeroed at once.
func (l *instance) isAnotherMember(v *variable, end profile.Access) bool {
	root, ok := l.memoryOf(end).Only()
	return v.kind == memberVariable && ok && root == v.memory[0].Root && !v.overlaps(l.memoryOf(end))
}

// isPerThread reports whether the memory is errno or a thread-local variable, which have checks of their own.
func (l *instance) isPerThread(memory flow.Origins) bool {
	root, ok := memory.Only()
	return ok && (root.Errno || l.isThreadLocal(root.Global))
}

// checkThreadLocals allows a thread-local variable only as scratch space that each iteration fills and nobody else reads.
func (l *instance) checkThreadLocals() {
	for _, acc := range l.accesses {
		at := slices.IndexFunc(acc.shared, func(o flow.Origin) bool { return l.isThreadLocal(o.Global) })
		if at < 0 || l.isSetAside(acc.shared) {
			continue
		}
		o := acc.shared[at]
		name := originName(l.fn, o)
		if l.explained[name] || acc.ran && o.Depth == 0 && l.isThreadScratch(o.Root) {
			l.assumeThat("each iteration writes `%s` before it reads it, and nothing reads it afterwards", name)
			continue
		}
		l.explained[name] = true
		f, in := l.userView(acc.frame, acc.in)
		l.refuse(SideEffect, "`%s` at %s%s is thread-local, so each thread would see its own", name, l.where(l.lineOf(in)), l.through(f, in))
	}
}

func (l *instance) isThreadScratch(root flow.Root) bool {
	if known, ok := l.threadScratch[root]; ok {
		return known
	}
	flowsAcross := func(d *profile.Dependency) bool {
		return d.Type == profile.RAW && (l.memoryOf(d.Source).Includes(root) || l.memoryOf(d.Sink).Includes(root)) &&
			(l.carries(d) || !l.staysInOneRun(d))
	}
	usedElsewhere := slices.ContainsFunc(l.UsersOf(root.Global), func(f *ir.Function) bool {
		if f == l.fn.Function {
			return slices.ContainsFunc(f.Body().Instrs, func(in *ir.Instr) bool { return !l.contains(in) && reads(l.fn, in, root) })
		}
		return !slices.ContainsFunc(l.frames, func(other *frame) bool { return other.fn.Name == f.Name })
	})
	keepsValue := root.Global.Type.IsScalar() && l.firstInIteration(
		func(in *ir.Instr) bool { return in.Op == ir.Load && reads(l.fn, in, root) },
		func(in *ir.Instr) bool { return writes(l.fn, in, root) }) != nil
	l.threadScratch[root] = !usedElsewhere && !keepsValue && len(l.gather(l.bySink, flowsAcross)) == 0 && len(l.gather(l.bySource, flowsAcross)) == 0
	return l.threadScratch[root]
}
