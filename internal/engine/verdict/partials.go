package verdict

import (
	"slices"
	"strconv"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// A loop may build a result from parts without ever looking at it. Then each thread or iteration can make a part of its own.

var appenders = []string{
	"std::vector::push_back", "std::vector::emplace_back", "std::deque::push_back", "std::deque::emplace_back", "std::list::push_back",
	"std::list::emplace_back", "std::basic_string::push_back", "std::basic_string::append", "std::basic_string::operator+=",
}

// IsOnlyAppendedTo reports whether all that the loop does with a container is to add to its end.
func (s *Study) IsOnlyAppendedTo(d *Datum) bool {
	return d.typ.Kind == ir.Record && s.isOnlyUsedBy(d, func(_ *frame, call *ir.Instr) bool {
		return slices.Contains(appenders, call.Direct().QualifiedName()) && len(call.Users) == 0
	})
}

// isOnlyUsedBy reports whether each access to a datum lies under a call that is made on all of it and passes a test.
func (s *Study) isOnlyUsedBy(d *Datum, test func(f *frame, call *ir.Instr) bool) (ok bool) {
	l := s.base
	l.Within(l.Budget, func() {
		isOwn := func(f *frame, v ir.Value) bool { return slices.ContainsFunc(f.lift(f.fn.Origins(v)), d.owns) }
		ok = d.Kind == Named && l.isReachedOnlyByName(d) && !slices.ContainsFunc(l.accesses, func(acc access) bool {
			if !slices.ContainsFunc(acc.shared, d.owns) {
				return false
			}
			for f, in := acc.frame, acc.in; f != nil; f, in = f.parent, f.call {
				if in.Direct() != nil && len(in.Args) > 0 && l.IsUser(f.fn.Function) && isOwn(f, in.Args[0]) && test(f, in) &&
					!slices.ContainsFunc(in.Args[1:], func(arg ir.Value) bool { return isOwn(f, arg) }) && l.isWholeOf(d, f, in.Args[0]) {
					return false
				}
			}
			return true
		})
	})
	return ok
}

func (l *instance) isWholeOf(d *Datum, f *frame, address ir.Value) bool {
	v := l.eval(f, address)
	offset, isConstant := v.Const()
	root, isOne := f.lift(f.fn.Origins(address)).Only()
	return isOne && root == d.root && isConstant && offset == 0 && v.isInvariant()
}

// Sum describes an object that the loop only adds to, member by member.
type Sum struct {
	// Members spell its numbers, such as ".x" or ".e[2]". A std::complex and a matrix of Eigen's have none.
	Members          []string
	IsMatrix, Rounds bool
}

// maxSumMembers is the most numbers in an object whose sum is spelled out.
const maxSumMembers = 16

// Sum returns how the loop adds to an object, if that is all it does with it.
func (s *Study) Sum(d *Datum) (sum Sum, ok bool) {
	l := s.base
	if class := d.typ.QualifiedName(); class == "std::complex" || class == "Eigen::Matrix" || class == "Eigen::Array" {
		return Sum{IsMatrix: class != "std::complex", Rounds: true}, s.isOnlyUsedBy(d, func(_ *frame, call *ir.Instr) bool {
			name := call.Direct().ShortName()
			return (name == "operator+=" || name == "operator-=") && len(call.Users) == 0
		})
	}
	if d.Kind != Named || d.typ.Kind != ir.Record || !d.typ.Plain || !sum.addMembers(d.typ, "") {
		return sum, false
	}
	l.Within(l.Budget, func() {
		ok = l.isReachedOnlyByName(d) && !slices.ContainsFunc(l.accesses, func(acc access) bool {
			if root, isOne := acc.shared.Only(); !slices.ContainsFunc(acc.shared, d.owns) {
				return false
			} else if !isOne || root != d.root {
				return true
			}
			return l.updateOperator(acc.frame, acc.in) != "+"
		})
	})
	return sum, ok
}

func (s *Sum) addMembers(t *ir.DebugType, path string) bool {
	switch {
	case len(s.Members) > maxSumMembers:
		return false
	case t.Kind == ir.Record:
		members := t.Members()
		for i, m := range members {
			if m.Name == "" || strings.HasPrefix(m.Name, "_") || m.BitField || i > 0 && m.Offset == members[i-1].Offset || !s.addMembers(m.Type, path+"."+m.Name) {
				return false
			}
		}
		return len(members) > 0
	case t.Kind == ir.Array && len(t.Extents) == 1:
		for i := range t.Extents[0] {
			if !s.addMembers(t.Elem(), path+"["+strconv.FormatInt(i, 10)+"]") {
				return false
			}
		}
		return true
	default:
		s.Members, s.Rounds = append(s.Members, path), s.Rounds || t.Kind == ir.Floating
		return t.IsArithmetic() && t.Kind != ir.Bool
	}
}

// Best is a test such as `if (cost < least) { least = cost; at = i; }`, by which the loop keeps a best value and what goes with it.
type Best struct {
	// Key is compared, and Others are set with it. The loop does nothing else with any of them.
	Key    *Datum
	Others []*Datum
	// Relation holds between a better value and the key. At is the offset of the test.
	Relation string
	At       int
}

// Best returns the test by which the loop keeps a variable, if that is all it does with it.
func (s *Study) Best(d *Datum) (best Best, ok bool) {
	l := s.base
	uses := l.mentionsOf(d.root)
	at := slices.IndexFunc(uses, func(in *ir.Instr) bool { return in.Op == ir.Store })
	if at < 0 || !uses[at].Args[1].IsRegister() || len(uses[at].Block.Preds) != 1 {
		return best, false
	}
	block := uses[at].Block
	branch := block.Preds[0].Terminator()
	if branch.Op != ir.Br || len(branch.Args) == 0 || branch.Args[0].Instr == nil || len(block.Succs) != 1 || !slices.Equal(branch.Targets, []*ir.Block{block, block.Succs[0]}) {
		return best, false
	}
	test := branch.Args[0].Instr
	firstGreater, _, isOrdering := ordering(test)
	for _, store := range block.Instrs {
		if store.Op != ir.Store {
			if !l.isPure(store) {
				return best, false
			}
			continue
		}
		register := store.Args[1]
		kept := s.datumAt(flow.Origin{Root: flow.Root{Instr: register.Instr}})
		if !isOrdering || !register.IsRegister() || kept == nil || l.isIterationLocal(flow.Origin{Root: kept.root}) {
			return best, false
		}
		side := slices.IndexFunc(test.Args, func(arg ir.Value) bool { return arg.LoadedRegister() == register.Instr })
		switch count := len(l.mentionsOf(kept.root)); {
		case side >= 0 && count == 2 && best.Key == nil && l.sameValue(test.Args[1-side], store.Args[0]) && !l.changesBetween(test, store):
			best.Key, best.Relation = kept, map[bool]string{true: ">", false: "<"}[firstGreater == (side == 1)]
		case count == 1:
			best.Others = append(best.Others, kept)
		default:
			return best, false
		}
	}
	if best.At = l.offsetOf(test); strings.HasSuffix(test.Predicate, "e") {
		best.Relation += "="
	}
	return best, best.Key != nil
}

// changesBetween reports whether a store is preceded in its block by one to something that a test has read.
func (l *instance) changesBetween(test, store *ir.Instr) bool {
	return slices.ContainsFunc(store.Block.Instrs, func(in *ir.Instr) bool {
		return in.Op == ir.Store && in.Index < store.Index && slices.ContainsFunc(test.Block.Instrs, func(load *ir.Instr) bool {
			return load.Value().LoadedRegister() == in.Args[1].Instr
		})
	})
}
