package verdict

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"lathe/internal/engine/ir"
)

// lockedOperator returns the operator of the commutative update that an instruction under a mutex is part of, or "".
func (l *instance) lockedOperator(f *frame, in *ir.Instr) string {
	if in.Op == ir.Call && l.insertsKey(f, in) {
		return inserts
	}
	for _, store := range f.fn.Body().Instrs {
		if store.Op != ir.Store || store.Args[1].IsRegister() || f == l.root && !l.contains(store) {
			continue
		}
		// All of the update must lie in one critical section.
		if operator, parts := l.matchUpdate(f, store); (store == in || slices.Contains(parts, in)) && l.inOneSection(f, store, parts) {
			return operator
		}
	}
	return ""
}

func (l *instance) inOneSection(f *frame, store *ir.Instr, parts []*ir.Instr) bool {
	own, _ := l.lastLocks(f, store)
	return !slices.ContainsFunc(parts, func(part *ir.Instr) bool {
		other, _ := l.lastLocks(f, part)
		return !slices.Equal(own, other) || l.mutexAround(f, part) == ""
	})
}

// matchUpdate returns the operator by which a store combines the old value with another, and the instructions that read the old one.
func (l *instance) matchUpdate(f *frame, store *ir.Instr) (operator string, parts []*ir.Instr) {
	address, value := store.Args[1], store.Args[0]
	isSame := func(other ir.Value) bool {
		return other.Text == address.Text || l.eval(f, other).equals(l.eval(f, address))
	}
	oldValue := func(v ir.Value) *ir.Instr {
		for isWidening(v) && len(v.Instr.Users) == 1 {
			v = v.Instr.Args[0]
		}
		if v.Is(ir.Load) && len(v.Instr.Users) == 1 && v.Type.Text == value.Type.Text && isSame(v.Instr.Args[0]) {
			return v.Instr
		}
		return nil
	}
	if test := guardOf(store); test != nil {
		if operator, old := l.matchExtremum(f, store, test, oldValue); old != nil {
			return operator, []*ir.Instr{old}
		}
	}
	if value.Is(ir.Load) && value.Instr.Args[0].Is(ir.Call) && len(value.Instr.Users) == 1 {
		if call := value.Instr.Args[0].Instr; len(call.Users) == 1 && slices.ContainsFunc(call.Args, isSame) {
			return l.selectorOf(call).operator, []*ir.Instr{call, value.Instr}
		}
	}
	sum := value.Instr
	if (value.Is("trunc") || value.Is("fptrunc")) && len(sum.Users) == 1 {
		sum = sum.Args[0].Instr
	}
	if sum == nil || len(sum.Users) != 1 {
		return l.settingOperator(f, value), nil
	}
	operation, operands := arithmetic[sum.Op], sum.Args
	if sum.CallsIntrinsic("llvm.fmuladd") {
		operation.operator, operands = "+", sum.Args[2:]
	} else if sum.Op == ir.Call {
		operation.operator, operation.commutes = l.selectorOf(sum).operator, true
	}
	for side, operand := range operands {
		if old := oldValue(operand); old != nil && operation.operator != "" && (side == 0 || operation.commutes) {
			return operation.operator, []*ir.Instr{old}
		}
	}
	return l.settingOperator(f, value), nil
}

// guardOf returns the comparison of `if (a > b) store;`, where the store is all that the branch decides, or nil.
func guardOf(store *ir.Instr) *ir.Instr {
	block := store.Block
	if len(block.Preds) != 1 || len(block.Succs) != 1 || slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool {
		return in != store && in.Op != ir.Load && in.Op != ir.GEP && in.Op != ir.Br && !in.IsCast()
	}) {
		return nil
	}
	branch := block.Preds[0].Terminator()
	if branch.Op != ir.Br || !slices.Equal(branch.Targets, []*ir.Block{block, block.Succs[0]}) || block.Succs[0].Instrs[0].Op == ir.Phi {
		return nil
	}
	return branch.Args[0].Instr
}

func (l *instance) matchExtremum(f *frame, store, test *ir.Instr, oldValue func(ir.Value) *ir.Instr) (operator string, old *ir.Instr) {
	firstGreater, _, isOrdering := ordering(test)
	if !isOrdering || len(test.Users) != 1 {
		return "", nil
	}
	for side, operand := range test.Args {
		candidate := test.Args[1-side]
		if old := oldValue(operand); old != nil && candidate.Type.Text == old.Type.Text && l.eval(f, candidate).equals(l.eval(f, store.Args[0])) {
			if firstGreater == (side == 1) {
				return "max", old
			}
			return "min", old
		}
	}
	return "", nil
}

var (
	keyInserters = []string{"std::set::insert", "std::multiset::insert", "std::map::operator[]"}
	// An exact key is made of integers and strings, so that two which compare alike cannot be told apart.
	exactKeyWords = regexp.MustCompile(`std::\w+|\b((un)?signed|long|short|int|char|bool|const|\d+\w*)\b|[<>&, ]`)
)

// insertsKey reports whether a call adds a key to a container that looks the same in whatever order its keys came.
func (l *instance) insertsKey(f *frame, call *ir.Instr) bool {
	callee := call.Direct()
	if callee == nil || !slices.Contains(keyInserters, callee.QualifiedName()) {
		return false
	}
	name := demangle.Filter(callee.Name)
	return exactKeyWords.ReplaceAllString(strings.Join(callee.Signature().Params, ""), "") == "" &&
		(strings.Contains(name, "::less<") || strings.Contains(name, "::greater<")) &&
		(callee.ShortName() != "insert" || !l.isUsed(f, call, map[located]bool{}))
}
