package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// sumsIn returns, by offset, the numbers in an object that nothing under the function uses but to update them, by one operator.
func (r *Recursive) sumsIn(root flow.Root, object *ir.DebugType) map[int64]*Tally {
	l, sums, operators := r.base, map[int64]*Tally{}, map[*ir.Instr]string{}
	for _, write := range l.writes {
		only, ok := write.shared.Only()
		operator, parts := tallyAt(write.in)
		if operator == "" && write.in.Op == ir.Store {
			operator, parts = l.selectionAt(write)
		}
		if !ok || only != root || object == nil || operator == "" || !l.isOnePlace(write.frame, write.address, r.isKept) {
			continue
		}
		for _, in := range append(parts, write.in) {
			operators[in] = operator
		}
		offset := write.shared[0].Offset
		if member, ok := object.MemberAt(offset); object.IsArithmetic() {
			sums[offset] = &Tally{Type: describeNumber(object), Operator: operator}
		} else if ok && member.Offset == offset && member.Type.IsArithmetic() && !member.BitField {
			sums[offset] = &Tally{member.Name, describeNumber(member.Type), operator}
		}
	}
	for offset, sum := range sums {
		place := flow.Origins{{Root: root, Offset: offset}}
		if sum.Type.Kind == ir.Bool || slices.ContainsFunc(l.accesses, func(acc access) bool {
			// What selects by reference reads through pointers that may lead to either of its arguments.
			isSelected := operators[acc.frame.call] == sum.Operator || acc.address.Is(ir.Call) && operators[acc.address.Instr] == sum.Operator
			return acc.shared.Overlaps(place) && !isSelected && (operators[acc.in] != sum.Operator || !l.isOnePlace(acc.frame, acc.address, r.isKept))
		}) {
			delete(sums, offset)
		}
	}
	return sums
}

// selectionAt is tallyAt for `x = std::min(x, y)` and its kin.
func (l *instance) selectionAt(write access) (operator string, parts []*ir.Instr) {
	if operator, parts = l.matchUpdate(write.frame, write.in); operator != "min" && operator != "max" {
		return "", nil
	}
	return operator, parts
}

func describeNumber(t *ir.DebugType) Type {
	described := describeType(t)
	described.Spelling = t.Name
	return described
}

// tallyAt returns the operator of a store such as `x += y` or `if (y < x) x = y`, with the load of the old value, which nothing else may use.
func tallyAt(store *ir.Instr) (operator string, loads []*ir.Instr) {
	if store.Op != ir.Store || store.Volatile || store.Args[0].Instr == nil {
		return "", nil
	}
	isOld := func(v ir.Value) bool {
		return v.Is(ir.Load) && len(v.Instr.Users) == 1 && isSameAddress(v.Instr.Args[0], store.Args[1])
	}
	value := store.Args[0].Instr
	if operation := arithmetic[value.Op]; operation.operator == "+" && len(value.Users) == 1 {
		if at := slices.IndexFunc(value.Args, isOld); at == 0 || at == 1 && operation.commutes {
			return "+", []*ir.Instr{value.Args[at].Instr}
		}
	}
	block, variable := store.Block, store.Args[0].LoadedRegister()
	if variable == nil || len(block.Preds) != 1 || len(block.Succs) != 1 || slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool {
		return in != store && (in.Op == ir.Store || in.Op == ir.Call)
	}) {
		return "", nil
	}
	branch := block.Preds[0].Terminator()
	if branch.Op != ir.Br || len(branch.Args) == 0 || branch.Args[0].Instr == nil || !slices.Equal(branch.Targets, []*ir.Block{block, block.Succs[0]}) {
		return "", nil
	}
	test := branch.Args[0].Instr
	firstGreater, _, isOrdering := ordering(test)
	old := slices.IndexFunc(test.Args, isOld)
	if !isOrdering || old < 0 || test.Args[1-old].LoadedRegister() != variable {
		return "", nil
	}
	return map[bool]string{true: "min", false: "max"}[firstGreater == (old == 0)], []*ir.Instr{test.Args[old].Instr}
}

func isSameAddress(a, b ir.Value) bool {
	if a, b = unstored(a), unstored(b); a.Text == b.Text {
		return true
	}
	return a.Is(ir.GEP) && b.Is(ir.GEP) && a.Instr.Elem == b.Instr.Elem && slices.EqualFunc(a.Instr.Args, b.Instr.Args, isSameAddress)
}
