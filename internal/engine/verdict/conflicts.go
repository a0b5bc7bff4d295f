package verdict

import (
	"fmt"
	"slices"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/depend"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// checkRegisters requires a clause for each local scalar that the loop changes. They have no hooks, so the code decides.
func (l *instance) checkRegisters() {
	if l.form.counter != (flow.Root{}) && !l.scheme.Staged {
		if counter := l.namedVariable(l.form.counter); counter != nil && counter.objection != "" {
			l.refuse(StaticDependency, "the counter `%s` cannot be private: %s", counter.name, counter.objection)
			l.explained[counter.name] = true
		}
	}
	for _, in := range l.instrs {
		if in.Op != ir.Store || !in.Args[1].IsRegister() {
			continue
		}
		origin := flow.Origin{Root: flow.Root{Instr: in.Args[1].Instr}}
		if l.isIterationLocal(origin) || l.needsNoClause(origin.Root) {
			continue
		}
		if v := l.namedVariable(origin.Root); v != nil && v.objection != "" {
			l.reportRegister(v)
		}
	}
}

// meeting says whether two accesses of different iterations can be to the same bytes. The zero value says that they cannot.
type meeting struct {
	// guard is a condition under which they cannot, and assumption what the data must keep to.
	guard      *guard
	assumption *assumption
	// needsRun is set when only a run in which both took place speaks for the assumption.
	needsRun bool
	// collides is set when the code shows that they can.
	collides bool
	isLossy  bool
}

// costOfComparing is in steps of the budget.
const costOfComparing = 20

// checkConflicts puts every write through the dependence test, against every access, whether they ran or not.
func (l *instance) checkConflicts() {
	accesses := l.distinctAccesses()
	for i, write := range accesses {
		if !write.writes || l.isExplained(write) {
			continue
		}
		// A write against itself is the most telling, and may get a clause that covers the rest.
		for n := range accesses {
			other := accesses[(i+n)%len(accesses)]
			if l.isSettled() || (!other.writes || i+n < len(accesses)) && !l.checkPair(write, other) {
				break
			}
		}
	}
}

// distinctAccesses leaves out those that have checks of their own, and those that only repeat another.
func (l *instance) distinctAccesses() (distinct []access) {
	seen := map[string]int{}
	for _, acc := range l.accesses {
		if l.isSettled() {
			return nil
		}
		address := l.addressOf(acc)
		if acc.unseen || l.isPerThread(acc.shared) || l.isSetAside(acc.shared) || address.base != nil && address.base.isFresh || l.isCounter(address) {
			continue
		}
		acc.ran = acc.ran && (acc.frame != l.root || !hasTerm(address.whole(), isUnknown) || !l.restsOnUnrunStore(acc.address, map[*ir.Instr]bool{}))
		size, _ := l.sizeOf(acc)
		acc.subscript = l.subscriptOf(acc, address.Expr, size)
		key := fmt.Sprintf("%p %d %d %d %v %v %v %v", address.base, l.partOfAccess(acc), address.Key(), size.Key(), acc.writes, acc.tag, acc.idle, l.safeUpdateOf(acc))
		for _, fact := range acc.subscript.Facts {
			key += fmt.Sprint(" ", fact.Expr.Key(), fact.Is)
		}
		if at, repeats := seen[key]; !repeats {
			seen[key], distinct = len(distinct), append(distinct, acc)
		} else if acc.ran && !distinct[at].ran {
			distinct[at] = acc
		}
	}
	// The run speaks for an access at the address of one that ran.
	for i, acc := range distinct {
		distinct[i].isVouchedFor = acc.ran || acc.size > 0 && slices.ContainsFunc(distinct, func(twin access) bool {
			return twin.ran && (twin.writes || !acc.writes) && twin.size >= acc.size && l.addressOf(twin).equals(l.addressOf(acc))
		})
	}
	return distinct
}

func (l *instance) isExplained(acc access) bool {
	return len(l.explained) > 0 && acc.address.Type != nil && l.explained[l.nameAccess(acc.frame, acc.in, acc.address).name]
}

// checkPair reports whether the loop can live with a pair of accesses.
func (l *instance) checkPair(write, other access) bool {
	l.Spend(costOfComparing)
	if l.areInOrder(write.place(), other.place()) || l.addressOf(write).base != l.addressOf(other).base && write.tag.Excludes(other.tag) {
		return true
	}
	isCovered := l.isCovered(write)
	if isCovered && l.isCovered(other) {
		return true
	}
	m := l.meet(write, other)
	m.collides = m.collides || m.needsRun && (!write.isVouchedFor || !other.isVouchedFor)
	switch {
	case m == meeting{}:
		return true
	case l.commute(write.place(), other.place()):
		return true
	case l.safeUpdateOf(write).operator == counts && !other.writes:
		// Only the shared_ptr's own methods read its count, and checkSafeUpdates looks for those.
		l.reliedOn[write.place()] = true
	case (m.collides || m.isLossy) && !isCovered && !write.idle && !other.idle && l.getsClause(write):
		return l.checkPair(write, other)
	case m.collides && (write.idle || other.idle):
		l.assumeIdle(write, other)
	case m.collides || m.guard != nil && l.scheme.reorders():
		l.reportConflict(write, other, l.variableOf(write.frame, write.address, write.shared))
		return false
	default:
		l.guardBy(m.guard, write, other)
		l.assume(m.assumption)
	}
	return true
}

func (l *instance) getsClause(write access) bool {
	v := l.variableOf(write.frame, write.address, write.shared)
	return v != nil && v.objection == "" && l.isCovered(write)
}

// isCovered reports whether an access is to a variable that a clause deals with.
func (l *instance) isCovered(acc access) bool {
	root, named := acc.shared.Only()
	return slices.ContainsFunc(l.variables, func(v *variable) bool {
		return v.objection == "" && (named && root == v.root ||
			v.root == flow.Root{} && slices.Contains(v.uses, acc.frame.outermost(acc.in)) && v.overlaps(acc.shared))
	})
}

// restsOnUnrunStore reports whether a value is computed from a local that a line of the loop which did not run assigns.
func (l *instance) restsOnUnrunStore(v ir.Value, seen map[*ir.Instr]bool) bool {
	in := v.Instr
	if in == nil || seen[in] || !l.contains(in) {
		return false
	}
	if seen[in] = true; v.LoadedRegister() != nil {
		stores, _ := l.fn.SSA().Stores(l.fn.SSA().Reaching(in))
		return slices.ContainsFunc(stores, func(store *ir.Instr) bool {
			return l.contains(store) && (!l.RanBlocks[store.Block] || l.restsOnUnrunStore(store.Args[0], seen))
		})
	}
	return slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return l.restsOnUnrunStore(arg, seen) })
}

// pathOf returns the addresses that lead to one by loads, such as &a[i] and then &a[i][j].
func pathOf(address value) []value {
	if b := address.base; b != nil && b.holder != nil && !b.isEarlier {
		return append(pathOf(*b.holder), address)
	}
	return []value{address}
}

func (l *instance) meet(a, b access) meeting {
	from, to := pathOf(l.addressOf(a)), pathOf(l.addressOf(b))
	for len(from) > 1 && len(to) > 1 && from[1].base == to[1].base && from[0].isInvariant() {
		from, to = from[1:], to[1:]
	}
	hasOneStart := from[0].base == to[0].base && from[0].base != nil && from[0].base.term.Invariant()
	if hasOneStart && len(from) == 1 && len(to) == 1 {
		return l.meetInObject(a, b)
	}
	aliasing := l.aliasOf(a.shared, b.shared)
	isOwned := func(path []value) bool {
		return !slices.ContainsFunc(path[1:], func(v value) bool { return !v.base.isOwned })
	}
	areOwned := isOwned(from) && isOwned(to)
	switch {
	case aliasing == flow.NoAlias:
		return meeting{}
	case hasOneStart && len(from) == len(to) && (areOwned || !from[len(from)-1].base.term.Invariant() || !to[len(to)-1].base.term.Invariant()):
		return l.meetInRows(a, b, from, to, areOwned)
	case areOwned && (hasOneStart || l.startApart(a, b, from, to)):
		return meeting{}
	default:
		return l.meetThroughAlias(a, b, aliasing)
	}
}

// startApart reports whether two paths through containers start at different objects, or one ends in a variable.
func (l *instance) startApart(a, b access, from, to []value) bool {
	if len(from) == 1 || len(to) == 1 {
		return len(from) > 1 && to[0].base != nil && to[0].base.isVariable || len(to) > 1 && from[0].base != nil && from[0].base.isVariable
	}
	return l.aliasOf(l.memoryAt(from[1].base.load), l.memoryAt(to[1].base.load)) == flow.NoAlias
}

// meetInObject tests two accesses from one base.
func (l *instance) meetInObject(a, b access) meeting {
	m := l.interpret(l.tester.Test(a.subscript, b.subscript), a, b, a.subscript.Offset, b.subscript.Offset)
	if m.collides && !m.isLossy && (a.measure.Measure == libmodel.Lanes || b.measure.Measure == libmodel.Lanes) {
		// Which lanes a mask selects is for the run to show.
		return meeting{assumption: l.assumeOwnElements(a, b), needsRun: true}
	}
	_, aIsKnown := l.sizeOf(a)
	if _, bIsKnown := l.sizeOf(b); aIsKnown && bIsKnown || m.collides || m.assumption != nil {
		return m
	}
	// Each starts at a place of its own, and may run on into the next.
	m.assumption, m.needsRun = l.assumeOwnElements(a, b), !l.ownsRow(a) || !l.ownsRow(b)
	return m
}

// interpret turns the answer for two offsets into a meeting.
func (l *instance) interpret(answer depend.Answer, a, b access, x, y affine.Expr) meeting {
	m := meeting{isLossy: l.isLossy(x) || l.isLossy(y)}
	isPermuted := hasTerm(x, func(t *affine.Term) bool { return t.Payload == "xor" }) || hasTerm(y, func(t *affine.Term) bool { return t.Payload == "xor" })
	switch {
	case answer.Verdict == depend.Independent:
		return meeting{}
	case answer.Verdict == depend.IndependentIf:
		if m.guard = l.spellGuard(answer.Guards); m.guard == nil {
			// That a row is as long as it is used is the one condition which a run speaks for.
			m.assumption, m.collides = l.assumeOwnElements(a, b), m.isLossy || x != y
		}
	case m.isLossy || answer.Verdict == depend.Dependent && !isPermuted || x.Invariant() && x == y:
		m.collides = true
	default:
		m.assumption, m.needsRun = l.assumeOwnElements(a, b), !l.stayInRows(a, b, x, y) && !l.stayInSegments(a, b)
	}
	return m
}

// largestScalar is in bytes. An array with no larger elements has no rows for an iteration to own.
const largestScalar = 8

// ownsRow reports whether an access moves on by more than an element in each iteration.
func (l *instance) ownsRow(acc access) bool {
	stride, _ := acc.subscript.Offset.Split(l.iteration.Terms()[0])
	bytes, isConstant := stride.Const()
	return stride.Invariant() && (!isConstant || max(bytes, -bytes) > max(largestScalar, acc.element))
}

// stayInRows reports whether two offsets differ only in unknown indexes within a row that belongs to the iteration.
func (l *instance) stayInRows(a, b access, x, y affine.Expr) bool {
	stride, _ := x.Split(l.iteration.Terms()[0])
	known := func(e affine.Expr) (depend.Access, bool) {
		isInner := true
		e = e.Map(func(t *affine.Term) affine.Expr {
			if t.Expr == l.iteration || t.Expr.Invariant() {
				return t.Expr
			}
			factor, _ := e.Split(t)
			step, isConstant := factor.Const()
			row, hasLength := stride.Const()
			isInner = isInner && isConstant && (!hasLength || max(step, -step) < max(row, -row))
			return l.table.Const(0)
		})
		return depend.Access{Offset: e, Size: l.table.Const(1)}, isInner
	}
	first, ok := known(x)
	second, alsoOK := known(y)
	return ok && alsoOK && l.ownsRow(a) && l.ownsRow(b) && first.Offset == second.Offset
}

// stayInSegments reports whether two accesses sweep the iteration's part of an array, from start[i] up to start[i + 1], as in a sparse matrix.
func (l *instance) stayInSegments(a, b access) bool {
	first, ok := l.segmentOf(a)
	second, alsoOK := l.segmentOf(b)
	return ok && alsoOK && first.equals(second)
}

// segmentOf returns the address of the bound from which an access's index counts.
func (l *instance) segmentOf(acc access) (start value, ok bool) {
	sweep := acc.in.Block.Loop
	if acc.frame != l.root || sweep == l.loop || !acc.address.Is(ir.GEP) || len(acc.address.Instr.Args) != 2 || topTest(sweep) == nil {
		return start, false
	}
	test, index := topTest(sweep).Args[0].Instr, narrowest(acc.address.Instr.Args[1]).LoadedRegister()
	if index == nil || test.Args[0].LoadedRegister() != index || test.Predicate != "slt" && test.Predicate != "ult" || !test.Args[1].Is(ir.Load) ||
		!l.eval(l.root, acc.address.Instr.Args[0]).isInvariant() {
		return start, false
	}
	for _, store := range index.Stores() {
		switch first := store.Args[0]; {
		case sweep.Contains(store.Block) && (!isIncrement(store) || !first.Is("add") || first.Instr.Args[1].Int != 1):
			return start, false
		case store.Block == sweep.Header.Dominator() && first.Is(ir.Load):
			start = l.eval(l.root, first.Instr.Args[0])
			gap, isConstant := l.eval(l.root, test.Args[1].Instr.Args[0]).distanceFrom(start)
			ok = isConstant && gap == first.Type.Size && start.base != nil && start.base.term.Invariant() && l.isOwn(start)
		}
	}
	return start, ok
}

// meetInRows tests two paths of one length from one base. They are apart if any step is, as long as different pointers lead to different memory.
func (l *instance) meetInRows(a, b access, from, to []value, areOwned bool) meeting {
	best, last := l.meetInObject(a, b), len(from)-1
	rank := func(m meeting) int {
		return slices.Index([]bool{m == meeting{}, m.assumption == nil && !m.collides, !m.needsRun && !m.collides, !m.collides, true}, true)
	}
	pointer := l.table.Const(pointerType.Size)
	for i := range last {
		x, y := l.subscriptOf(a, from[i].Expr, pointer), l.subscriptOf(b, to[i].Expr, pointer)
		if m := l.interpret(l.tester.Test(x, y), a, b, x.Offset, y.Offset); rank(m) < rank(best) {
			best = m
		}
	}
	if !areOwned && best.assumption == nil {
		best.assumption = l.assumeOwnRows(a, from)
		best.needsRun = !from[last-1].equals(to[last-1]) && !a.behind && !b.behind
	}
	return best
}

// isOwn reports whether an address differs from one iteration to the next, at some step of its path.
func (l *instance) isOwn(address value) bool {
	return slices.ContainsFunc(pathOf(address), func(step value) bool {
		place := depend.Access{Offset: step.Expr, Size: l.table.Const(1)}
		return step.base != nil && step.base.isFresh || !l.isLossy(step.Expr) && l.tester.Test(place, place).Verdict >= depend.IndependentIf
	})
}

// isForOneIteration reports whether an instruction is guarded by a test such as `i == 0`.
func (l *instance) isForOneIteration(acc access) bool {
	place := l.subscriptOf(acc, l.table.Const(0), l.table.Const(1))
	return l.tester.Test(place, place).Verdict == depend.Independent
}
