package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// checkUnseen judges the accesses of library calls whose extent is not known. The run says nothing of them.
func (l *instance) checkUnseen() {
	for _, acc := range l.accesses {
		if !acc.unseen || l.hasEnoughReasons() || l.isSetAside(acc.shared) {
			continue
		}
		if l.partOfAccess(acc) != Work {
			l.checkUnseenInOrder(acc)
			continue
		}
		name, here := l.nameAccess(acc.frame, acc.in, acc.address), l.describe(acc.frame, acc.in)
		if acc.writes {
			l.reportDependency(StaticDependency, name, nil, name.String()+" may be changed at "+here.text+", and all iterations share it (WAW)",
				Dependency{Type: "WAW", Source: here.at, Sink: here.at}).under(acc.place()).about(acc.shared)
		} else if at := slices.IndexFunc(l.accesses, func(write access) bool { return l.mayFeed(write, acc) }); at >= 0 {
			write := l.accesses[at]
			name, there := l.nameAccess(write.frame, write.in, write.address), l.describe(write.frame, write.in)
			l.reportDependency(StaticDependency, name, nil,
				name.String()+" is written at "+there.text+", and lathe cannot tell how much of it is read at "+here.text+" (RAW)",
				Dependency{Type: "RAW", Source: there.at, Sink: here.at}).under(write.place(), acc.place()).about(write.shared)
		}
	}
}

// checkUnseenInOrder judges an unseen access of a serial part, which only the other parts can get in the way of.
func (l *instance) checkUnseenInOrder(acc access) {
	for _, other := range l.accesses {
		if l.Spend(1); l.areInOrder(acc.place(), other.place()) || !acc.writes && !other.writes || l.isSetAside(other.shared) {
			continue
		}
		write, read := other, acc
		if !other.writes {
			write, read = acc, other
		}
		if acc.writes && l.wasPassed(acc.shared, other.shared) || l.mayFeed(write, read) {
			l.reportConflict(write, read, nil)
			return
		}
	}
}

// mayFeed reports whether an unseen read may get what another iteration writes.
func (l *instance) mayFeed(write, read access) bool {
	if l.Spend(1); l.isSetAside(write.shared) {
		return false
	}
	if !write.writes || !l.wasPassed(write.shared, read.shared) {
		if write.writes && l.aliasOf(write.shared, read.shared) != flow.NoAlias {
			l.assume(l.assumeApart(write, read, false))
		}
		return false
	}
	if v := l.variableOf(write.frame, write.address, write.shared); v != nil && v.objection == "" {
		return !v.isScalar() && !l.isFilledBefore(read, v.accesses())
	}
	for _, acc := range []*access{&write, &read} {
		size, _ := l.sizeOf(*acc)
		acc.subscript = l.subscriptOf(*acc, l.addressOf(*acc).Expr, size)
	}
	m := l.meet(write, read)
	l.assume(m.assumption)
	return m.collides || m.needsRun || m.guard != nil
}

// usesFile reports whether some streams of a frame may be anything but string streams.
func (f *frame) usesFile(streams flow.Origins) bool {
	for ; !f.fn.MayBeFile(streams) && f.parent != nil; f = f.parent {
		streams = f.parent.fn.Lift(f.call, streams)
	}
	return f.fn.MayBeFile(streams) || slices.ContainsFunc(streams, func(o flow.Origin) bool { return o.Param != nil })
}

// isUnseenIn reports whether an instruction may touch the variable without the run showing it.
func (v *variable) isUnseenIn(in *ir.Instr) bool { return v.overlaps(v.loop.fn.Unseen(in)) }
