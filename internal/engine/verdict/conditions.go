package verdict

import (
	"slices"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/depend"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// maxOuterFacts is how many of the conditions around the loop are used, nearest first.
const maxOuterFacts = 6

// subscriptOf describes an access to the dependence test, at an offset and with a size.
func (l *instance) subscriptOf(acc access, offset, size affine.Expr) depend.Access {
	subscript := depend.Access{Offset: offset, Size: size}
	terms := affine.Closure(offset, size, l.iteration)
	// With a step of zero the loop would never end.
	if count := l.iteration.Terms()[0]; len(count.Args) > 0 && count.Args[0].Range().Lo <= 0 {
		subscript.Facts = append(subscript.Facts, affine.Fact{Expr: count.Args[0].Plus(-1)})
	}
	for _, fact := range l.factsAt(acc) {
		// A test of other data says nothing of the address, and would only slow the proof.
		if !hasTerm(fact.Expr, func(t *affine.Term) bool {
			return t.Kind != affine.Symbol && len(t.Args) == 0 && !slices.Contains(terms, t)
		}) &&
			hasTerm(fact.Expr, func(t *affine.Term) bool { return slices.Contains(terms, t) }) {
			subscript.Facts = appendNew(subscript.Facts, fact)
		}
	}
	return subscript
}

// sizeOf returns the most bytes that an access touches. isKnown is false where that rests on the data.
func (l *instance) sizeOf(acc access) (size affine.Expr, isKnown bool) {
	argument := func(i int) affine.Expr { return l.eval(acc.frame, acc.in.Args[i]).as(asSigned, acc.in.Args[i].Type) }
	switch measure := acc.measure; {
	case acc.size > 0:
		return l.table.Const(acc.size), true
	case acc.behind:
	case acc.object > 0:
		return l.table.Const(acc.object), true
	case acc.end.Type != nil:
		size = l.eval(acc.frame, acc.end).whole().Sub(l.addressOf(acc).whole())
		return size, !hasTerm(size, isUnknown)
	case measure.Measure != libmodel.Fixed && measure.Measure != libmodel.Returned && measure.Arg != libmodel.None:
		if size = l.eval(acc.frame, acc.in.Args[measure.Arg]).whole().Times(max(measure.Unit, 1)); measure.Times != libmodel.None {
			size = size.Mul(argument(measure.Times))
		}
		return size, true
	case l.addressOf(acc).room > 0:
		return l.table.Const(l.addressOf(acc).room), true
	}
	return l.table.Const(1), false
}

// factsAt returns what holds whenever an access runs: the conditions that lead to it, and that its indexes are in their arrays.
func (l *instance) factsAt(acc access) (facts []affine.Fact) {
	for address := acc.address; address.Is(ir.GEP) && acc.in.Op != ir.Call; address = address.Instr.Args[0] {
		for _, step := range address.Instr.Steps() {
			if index := l.eval(acc.frame, step.Index); step.Len > 0 && !step.Index.IsInt && step.Index.Type.Bits == 64 {
				facts = append(facts, affine.Fact{Expr: index.whole()}, affine.Less(index.whole(), l.table.Const(step.Len)))
			}
		}
		// Pointer arithmetic may step from one row into the next.
		if !address.Instr.Args[1].IsInt && address.Instr.Elem.Kind != ir.ArrayType && address.Instr.Elem.Kind != ir.StructType || address.Instr.Args[1].Int != 0 {
			break
		}
	}
	for f, in := acc.frame, acc.in; f != nil; f, in = f.parent, f.call {
		facts = append(facts, l.conditionsOf(f, in.Block)...)
	}
	return facts
}

func (l *instance) conditionsOf(f *frame, start *ir.Block) []affine.Fact {
	key := located{f, start.Instrs[0]}
	facts, known := l.conditions[key]
	if known {
		return facts
	}
	outer := 0
	for block := start; block != nil && outer < maxOuterFacts; block = block.Dominator() {
		if len(block.Preds) != 1 {
			continue
		}
		branch := block.Preds[0].Terminator()
		if branch.Op != ir.Br || len(branch.Args) == 0 || !branch.Args[0].Is(ir.ICmp) || l.isCounted(f, branch) {
			continue
		}
		if fact, ok := l.factOf(f, branch.Args[0].Instr, block == branch.Targets[0]); ok {
			if facts = append(facts, fact); l.isBefore(f, branch.Block) {
				outer++
			}
		}
	}
	l.conditions[key] = facts
	return facts
}

// isCounted reports whether a branch is the test from which a loop has its trip count, or leaves an inner loop.
func (l *instance) isCounted(f *frame, branch *ir.Instr) bool {
	loop := branch.Block.Loop
	return loop != nil && !l.isBefore(f, branch.Block) && l.counterOf(f, loop).test == branch
}

// factOf returns what a comparison's outcome says.
func (l *instance) factOf(f *frame, test *ir.Instr, holds bool) (fact affine.Fact, ok bool) {
	t := test.Args[0].Type
	x, y := l.eval(f, test.Args[0]), l.eval(f, test.Args[1])
	r := asSigned
	if test.Predicate[0] == 'u' || test.Predicate[0] != 's' && x.exact&y.exact&asSigned == 0 && (x.exact|y.exact)&asUnsigned != 0 && x.exact != asSigned {
		r = asUnsigned
	}
	a, b := x.as(r, t), y.as(r, t)
	switch test.Predicate[len(test.Predicate)-2:] {
	case "eq":
		fact = affine.Equal(a, b)
	case "ne":
		fact = affine.NotEqual(a, b)
	case "lt":
		fact = affine.Less(a, b)
	case "le":
		fact = affine.AtMost(a, b)
	case "gt":
		fact = affine.Less(b, a)
	default:
		fact = affine.AtMost(b, a)
	}
	if !holds {
		fact = fact.Not()
	}
	return fact, t.Kind == ir.IntType || x.base != nil && x.base == y.base
}
