package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// meetsThroughAlias reports whether an access that did not run may meet one that goes through another pointer to the same memory.
func (l *instance) meetsThroughAlias(acc access, address expr, other access, otherAddress expr) bool {
	from, to := address.base(), otherAddress.base()
	if len(from.terms) != 1 || len(to.terms) != 1 || from.equals(to) || from.change() != invariant || to.change() != invariant {
		return false
	}
	key := [2]string{from.key(), to.key()}
	shift, known := l.aliases[key]
	if !known {
		shift = l.observedShift(from, to)
		// The run says nothing of a pointer that it never used. Two that it did use may be buffers that take turns.
		alike := flow.Origins.Overlaps
		if l.ranThrough(from) && l.ranThrough(to) {
			alike = l.isOneArray
		}
		if shift == nil && l.wasPassed(alike, acc.shared, other.shared) {
			shift = new(to.plus(-1, from))
		}
		l.aliases[key] = shift
	}
	return shift != nil && mayCollide(address.plus(1, *shift), acc.size, otherAddress, other.size)
}

func (l *instance) ranThrough(base expr) bool {
	return slices.ContainsFunc(l.accesses, func(acc access) bool { return acc.ran && l.addressOf(acc).base().equals(base) })
}

// observedShift returns what restates an address in terms of another base, if one iteration reached a place by both.
func (l *instance) observedShift(from, to expr) *expr {
	if l.shifts == nil {
		l.shifts = map[[2]string]*expr{}
		for _, d := range l.dependenciesFrom() {
			if d.Carrier != nil || d.Source.IsBirth() || d.Sink.IsBirth() || !l.staysInOneRun(d) {
				continue
			}
			source, sink := l.eval(l.locate(d.Source), d.Source.Address), l.eval(l.locate(d.Sink), d.Sink.Address)
			if shift := sink.plus(-1, source); shift.change() == invariant {
				l.shifts[[2]string{source.base().key(), sink.base().key()}] = &shift
				l.shifts[[2]string{sink.base().key(), source.base().key()}] = new(expr{}.plus(-1, shift))
			}
		}
	}
	return l.shifts[[2]string{from.key(), to.key()}]
}

// isOneArray reports whether two pointers can only be into one and the same variable or allocation.
func (l *instance) isOneArray(a, b flow.Origins) bool {
	root, ok := slices.Concat(a, b).Only()
	return ok && a.Overlaps(b) && root.Param == nil && !l.isMadeByCallee(a[0])
}

// isMadeByCallee reports whether an origin stands for all that one of the project's functions allocates.
func (l *instance) isMadeByCallee(o flow.Origin) bool {
	return o.Instr != nil && o.Instr.Op == ir.Call && l.Target(o.Instr).Model == nil
}

// wasPassed follows two pointers up through the calls that led to the loop, until their origins are alike.
func (l *instance) wasPassed(alike func(a, b flow.Origins) bool, a, b flow.Origins) bool {
	return slices.ContainsFunc(l.runs[l.loop], func(run *profile.LoopRun) bool {
		a, b := a, b
		for c := run.Context; !alike(a, b); c = c.Parent {
			if c.Parent == nil || c.Call == nil {
				return false
			}
			a, b = l.inCaller(c, a), l.inCaller(c, b)
		}
		return true
	})
}

// inCaller restates origins in the terms of a context's caller, with what that stores in members and globals.
func (l *instance) inCaller(c *profile.Context, origins flow.Origins) (all flow.Origins) {
	caller := l.Of(c.Call.Function())
	for _, o := range origins {
		var lifted flow.Origins
		switch {
		case o.Global != nil && o.Depth == 1:
			lifted = caller.Load(flow.Origins{{Root: o.Root, Offset: o.Offset}})
		case o.Instr == nil:
			lifted = caller.Lift(c.Call, flow.Origins{o})
		}
		for _, outer := range lifted {
			// The arrays that one constructor allocates would all seem the same.
			if o.Depth == 0 || !l.isMadeByCallee(outer) && (outer.Depth == 0 || outer.Offset != flow.AnyOffset) {
				all = appendNew(all, outer)
			}
		}
	}
	return all
}
