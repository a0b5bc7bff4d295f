package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// checkRegisters requires a clause for each local scalar that the loop changes. They have no hooks, so the code decides.
func (l *instance) checkRegisters() {
	if l.form.counter != (flow.Root{}) {
		if counter := l.namedVariable(l.form.counter); counter != nil && counter.objection != "" {
			l.refuse(StaticDependency, counter.hint, "the counter `%s` cannot be private: %s", counter.name, counter.objection)
			l.explained[counter.name] = true
		}
	}
	for _, in := range l.instrs {
		if in.Op != ir.Store || !in.Args[1].IsRegister() {
			continue
		}
		origin := flow.Origin{Root: flow.Root{Instr: in.Args[1].Instr}}
		if l.isIterationLocal(origin) {
			continue
		}
		if v := l.namedVariable(origin.Root); v != nil && v.objection != "" {
			l.reportRegister(v)
		}
	}
}

// checkUnobserved looks for the conflicts that another input could bring out: a write that
// every iteration would aim at the same place, and accesses that never ran.
func (l *instance) checkUnobserved() {
	if l.hasEnoughReasons() {
		return
	}
	addresses := make([]expr, len(l.accesses))
	byBase := map[string][]int{}
	for i, acc := range l.accesses {
		addresses[i] = l.addressOf(acc)
		base := addresses[i].base().String()
		byBase[base] = append(byBase[base], i)
	}
	for i, acc := range l.accesses {
		address, neighbours := addresses[i], byBase[addresses[i].base().String()]
		if acc.unseen || l.isPerThread(acc.shared) || l.isCovered(acc) {
			continue
		}
		isUntried := acc.ran && acc.frame == l.root && address.change() == irregular && l.restsOnUnrunStore(acc.address, map[*ir.Instr]bool{})
		if isUntried {
			acc.ran = false
		}
		if acc.ran {
			if acc.writes && (address.change() == invariant && !l.isForOneIteration(acc) || l.sharesByChance(acc, address)) {
				l.requireClause(acc, acc)
			}
			if address.fromData() && slices.ContainsFunc(neighbours, func(n int) bool { return l.accesses[n].writes }) {
				l.dataDependent = appendNew(l.dataDependent, l.nameAccess(acc.frame, acc.in, acc.address).name)
			}
			continue
		}
		// The run speaks for an access that only repeats one that ran.
		if !isUntried && slices.ContainsFunc(neighbours, func(n int) bool {
			twin := l.accesses[n]
			return twin.ran && (twin.writes || !acc.writes) && addresses[n].equals(address) && twin.size >= acc.size &&
				acc.size > 0 && (address.change() != invariant || !acc.writes)
		}) {
			continue
		}
		if acc.writes && (!address.isOwn() || l.overrunsRow(address, acc.size)) {
			l.requireClause(acc, acc)
			continue
		}
		for n, other := range l.accesses {
			if (acc.writes || other.writes) && !acc.behind && !other.behind && l.mayConflict(acc, address, other, addresses[n]) {
				l.requireClause(acc, other)
				break
			}
		}
	}
	l.dataDependent = slices.DeleteFunc(l.dataDependent, func(name string) bool { return name == "" })
}

// costOfComparing is in steps of the budget.
const costOfComparing = 10

// mayConflict reports whether an access that did not run may meet another in a different iteration.
func (l *instance) mayConflict(acc access, address expr, other access, otherAddress expr) bool {
	l.Spend(costOfComparing)
	if address.base().equals(otherAddress.base()) && (acc.isRun && stepsByElements(address, acc.element) || l.overrunsRow(address, acc.size)) {
		return true
	}
	return acc.shared.Overlaps(other.shared) && l.mayMeet(address, acc.size, otherAddress, other.size) ||
		l.meetsThroughAlias(acc, address, other, otherAddress)
}

// restsOnUnrunStore reports whether a value is computed from a local that a line of the loop which did not run assigns.
func (l *instance) restsOnUnrunStore(value ir.Value, seen map[*ir.Instr]bool) bool {
	in := value.Instr
	if in == nil || seen[in] || !l.contains(in) {
		return false
	}
	seen[in] = true
	if register := value.LoadedRegister(); register != nil {
		return slices.ContainsFunc(register.Stores(), func(store *ir.Instr) bool {
			return l.contains(store) && !l.fn.Ignorable(store.Block) && (!l.RanBlocks[store.Block] || l.restsOnUnrunStore(store.Args[0], seen))
		})
	}
	return slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return l.restsOnUnrunStore(arg, seen) })
}

// isCovered reports whether an access is to a variable that has been dealt with.
func (l *instance) isCovered(acc access) bool {
	root, named := acc.shared.Only()
	return slices.ContainsFunc(l.variables, func(v *variable) bool {
		return v.objection == "" && (named && root == v.root ||
			v.root == flow.Root{} && slices.Contains(v.uses, acc.frame.outermost(acc.in)) && v.overlaps(acc.shared))
	})
}

func (l *instance) requireClause(acc, other access) {
	v := l.variableOf(acc.frame, acc.address, acc.shared)
	if (v == nil || v.objection != "") && !l.commute(acc.place(), other.place()) {
		l.reportUnobserved(acc, other, v)
	}
}

// mayMeet reports whether two addresses into one structure may meet in different iterations.
func (l *instance) mayMeet(a expr, aSize int64, b expr, bSize int64) bool {
	const pointerBytes = 8
	if a.base().equals(b.base()) {
		return mayCollide(a, aSize, b, bSize)
	}
	aFrom, aIsOwned := l.loadedFrom[a.base().String()]
	bFrom, bIsOwned := l.loadedFrom[b.base().String()]
	if aIsOwned && bIsOwned {
		return l.mayMeet(aFrom, pointerBytes, bFrom, pointerBytes)
	}
	return a.base().change() == irregular || b.base().change() == irregular
}

// mayCollide reports whether two addresses with one base may meet in different iterations.
func mayCollide(a expr, aSize int64, b expr, bSize int64) bool {
	if len(a.base().part(owned).terms) > 0 {
		return false
	}
	steps := a.part(counting)
	if !a.isOwn() || !b.isOwn() || !steps.equals(b.part(counting)) || !a.part(invariant).equals(b.part(invariant)) {
		return true
	}
	distance := b.constant - a.constant
	for step, stride := range steps.terms {
		stride = max(stride, -stride)
		if step.product || len(steps.terms) > 1 {
			continue // rows of unknown length: a small constant stays in its row
		}
		// A copy or a fill may reach past its own element.
		if extent := max(aSize, distance+bSize) - min(0, distance); extent > stride && max(distance, -distance) < stride && aSize > 0 && bSize > 0 {
			return true
		}
		// With more indexes, a distance below the stride is within one row; without, it may be another field.
		if apart := (distance%stride + stride) % stride; max(distance, -distance) >= stride &&
			(a.change() != counting || len(a.part(inner).terms)+len(b.part(inner).terms) > 0 || aSize == 0 || bSize == 0 || apart < aSize || stride-apart < bSize) {
			return true
		}
	}
	return false
}

// stepsByElements reports whether an address moves so little that no iteration can own a run of elements there.
func stepsByElements(address expr, element int64) bool {
	steps := address.part(counting).terms
	for step, stride := range steps {
		if len(steps) == 1 && !step.product && max(stride, -stride) <= max(element, largestScalar) {
			return len(address.base().part(owned).terms) == 0
		}
	}
	return false
}

// isForOneIteration reports whether an access is guarded by a test such as `i == 0`.
func (l *instance) isForOneIteration(acc access) bool {
	for branch, way := range l.guards(l.root, acc.frame.outermost(acc.in)) {
		if !branch.Args[0].Is(ir.ICmp) {
			continue
		}
		test := branch.Args[0].Instr
		difference := l.eval(l.root, test.Args[0]).plus(-1, l.eval(l.root, test.Args[1]))
		if test.Predicate == [...]string{"eq", "ne"}[way] &&
			difference.change() == counting && len(difference.part(inner).terms) == 0 {
			return true
		}
	}
	return false
}
