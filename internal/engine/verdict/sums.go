package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// Update is a statement such as `h[k] += x` that may run in any order, once no two threads make it at the same time.
type Update struct {
	// Position is that of its operator.
	source.Position
	Operator string
	// Datum is what it updates, or nil. IsInLoop is false for one in a callee.
	Datum    *Datum
	IsInLoop bool
}

// sums stands in the place of a mutex for the updates that a scheme makes safe.
const sums = "sums"

// sumAt returns the update that an instruction is part of, if the scheme allows it.
func (l *instance) sumAt(f *frame, in *ir.Instr) safeUpdate {
	if !l.scheme.Sums || !l.IsUser(f.fn.Function) || l.partOf(located{f, in}) != Work || l.updateOperator(f, in) == "" {
		return safeUpdate{}
	}
	return safeUpdate{l.updateOperator(f, in), sums}
}

// updateOperator returns the operator if an instruction is the load or the store of an update whose result is unused, and else "".
func (l *instance) updateOperator(f *frame, in *ir.Instr) string {
	for _, store := range in.Block.Instrs {
		if store.Op != ir.Store || store.Args[1].IsRegister() || store.AccessType().Size > largestScalar || store.Index < in.Index {
			continue
		}
		operator, parts := l.matchUpdate(f, store)
		if (store == in || slices.Contains(parts, in)) && slices.Contains([]string{"+", "*", "&", "|", "^"}, operator) {
			return operator
		}
	}
	return ""
}

func (s *Study) updates(l *instance) (updates []Update) {
	for _, acc := range l.writes {
		if update := l.safeUpdateOf(acc); update.mutex == sums && l.reliedOn[acc.place()] && !l.isCovered(acc) {
			updates = appendNew(updates, Update{l.positionOf(acc.in), update.operator, s.onlyDatumAt(acc.shared), acc.frame == l.root})
		}
	}
	return updates
}

// SummedMembers spells the numbers in an element of an array of structs, if the loop and its callees do nothing with any element but add to it.
func (s *Study) SummedMembers(d *Datum) (members []string) {
	l, element := s.base, d.typ
	if d.Kind != Pointee && d.typ.Kind == ir.Array && len(d.typ.Extents) == 1 {
		element = d.typ.Elem()
	} else if d.Kind != Pointee && d.typ.QualifiedName() == "std::vector" && len(d.typ.Arguments()) > 0 {
		element = d.typ.Arguments()[0]
	} else if d.Kind != Pointee {
		return nil
	}
	var sum Sum
	if d.Kind > Pointee || element.Kind != ir.Record || !element.Plain || !sum.addMembers(element, "") {
		return nil
	}
	l.Within(l.Budget, func() {
		if l.isReachedOnlyByName(d) && !slices.ContainsFunc(l.accesses, func(acc access) bool {
			return slices.ContainsFunc(acc.shared, d.owns) && (l.IsUser(acc.frame.fn.Function) || acc.writes) && l.updateOperator(acc.frame, acc.in) != "+"
		}) {
			members = sum.Members
		}
	})
	return members
}

func (s *Study) onlyDatumAt(memory flow.Origins) *Datum {
	d := s.datumAt(memory[0])
	if d == nil || slices.ContainsFunc(memory, func(o flow.Origin) bool { return !d.owns(o) }) {
		return nil
	}
	return d
}
