package analysis

import (
	"slices"

	"lathe/internal/flow"
	"lathe/internal/ir"
	"lathe/internal/profile"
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
		alike := overlap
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
	return slices.ContainsFunc(l.accesses, func(acc access) bool { return acc.ran && l.eval(acc.frame, acc.address).base().equals(base) })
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
	return ok && overlap(a, b) && root.Param == nil && (root.Instr == nil || root.Instr.Op == ir.Alloca || l.Target(root.Instr).Model != nil)
}

// wasPassed follows two pointers up through the calls that led to the loop, until their origins are alike.
func (l *instance) wasPassed(alike func(a, b flow.Origins) bool, a, b flow.Origins) bool {
	return slices.ContainsFunc(l.runs[l.loop], func(run *profile.LoopRun) bool {
		a, b := a, b
		for c := run.Context; !alike(a, b); c = c.Parent {
			if c.Parent == nil || c.Call == nil || !slices.ContainsFunc(slices.Concat(a, b), isParameter) {
				return false
			}
			caller := l.Of(c.Parent.Function)
			a, b = caller.Lift(c.Call, olderThanCall(a)), caller.Lift(c.Call, olderThanCall(b))
		}
		return true
	})
}

func isParameter(o flow.Origin) bool { return o.Param != nil && o.Depth == 0 }

func olderThanCall(origins flow.Origins) flow.Origins {
	return slices.DeleteFunc(slices.Clone(origins), func(o flow.Origin) bool { return o.Instr != nil })
}
