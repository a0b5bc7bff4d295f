package verdict

import (
	"fmt"
	"slices"

	"lathe/internal/engine/depend"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/profile"
)

func (l *instance) aliasOf(a, b flow.Origins) flow.Aliasing {
	key := fmt.Sprint(l.numberOrigins(a), l.numberOrigins(b))
	answer, known := l.aliases[key]
	if !known {
		answer = l.fn.Alias(a, b)
		l.aliases[key] = answer
	}
	return answer
}

func (l *instance) numberOrigins(origins flow.Origins) (numbers []int) {
	for _, o := range origins {
		if l.originNumbers[o] == 0 {
			l.originNumbers[o] = len(l.originNumbers) + 1
		}
		numbers = append(numbers, l.originNumbers[o])
	}
	return numbers
}

// meetThroughAlias judges two accesses through different pointers, which may lead into one object.
func (l *instance) meetThroughAlias(a, b access, aliasing flow.Aliasing) meeting {
	from, to := l.addressOf(a).base, l.addressOf(b).base
	if from == nil || to == nil || !from.term.Invariant() || !to.term.Invariant() {
		m := meeting{assumption: l.assumeApart(a, b, false), needsRun: l.wasPassed(a.shared, b.shared) && !a.behind && !b.behind}
		if from == to {
			m.assumption, m.needsRun = l.assumeOwnElements(a, b), true
		}
		return m
	}
	mayBeEqual := l.tester.Test(a.subscript, b.subscript).Verdict == depend.Independent
	m := meeting{assumption: l.assumeApart(a, b, mayBeEqual)}
	// Two pointers that the run used both, and never for one place, may be buffers that take turns.
	m.needsRun = aliasing == flow.MustAlias || l.metInRun(from, to) || (!l.ranThrough(from) || !l.ranThrough(to)) && l.wasPassed(a.shared, b.shared)
	// Views into one container have one origin, although the call that allocated it may have made other blocks too.
	_, areViews := slices.Concat(a.shared, b.shared).Only()
	if aliasing == flow.MustAlias || areViews || m.needsRun && (!a.isVouchedFor || !b.isVouchedFor) {
		if guard := l.guardRanges(a, b, mayBeEqual); guard != nil {
			return meeting{guard: guard}
		}
	}
	m.needsRun = m.needsRun && !mayBeEqual
	return m
}

func (l *instance) ranThrough(pointer *base) bool {
	return slices.ContainsFunc(l.accesses, func(acc access) bool { return acc.ran && l.addressOf(acc).base == pointer })
}

// metInRun reports whether one iteration was seen to reach a place through both of two pointers.
func (l *instance) metInRun(a, b *base) bool {
	if l.met == nil {
		l.met = map[[2]*base]bool{}
		for _, d := range l.dependenciesFrom() {
			if d.Carrier == nil && !d.Source.IsBirth() && l.staysInOneRun(d) {
				source, sink := l.eval(l.locate(d.Source), d.Source.Address).base, l.eval(l.locate(d.Sink), d.Sink.Address).base
				l.met[[2]*base{source, sink}], l.met[[2]*base{sink, source}] = true, true
			}
		}
	}
	return l.met[[2]*base{a, b}]
}

// wasPassed follows two pointers up through the calls that led to the loop, until they have an origin in common.
func (l *instance) wasPassed(a, b flow.Origins) bool {
	return a.Overlaps(b) || slices.ContainsFunc(l.contextsAround(), func(c *profile.Context) bool {
		a, b := a, b
		for ; !a.Overlaps(b); c = c.Parent {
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
			isMadeByCallee := outer.Instr != nil && !outer.IsLocal() && l.Target(outer.Instr).Model == nil
			if o.Depth == 0 || !isMadeByCallee && (outer.Depth == 0 || outer.Offset != flow.AnyOffset) {
				all = appendNew(all, outer)
			}
		}
	}
	return all
}
