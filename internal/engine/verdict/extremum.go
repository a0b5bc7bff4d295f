package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// choice picks one of two values.
type choice struct {
	condition, whenTrue, whenFalse ir.Value
	// branch is nil for a select.
	branch *ir.Instr
}

// choiceOf reads a select, or a phi at the end of a ?: with a simple condition.
func choiceOf(in *ir.Instr) (choice, bool) {
	if in.Op == ir.Select {
		return choice{condition: in.Args[0], whenTrue: in.Args[1], whenFalse: in.Args[2]}, true
	}
	if in.Op != ir.Phi || len(in.Args) != 2 || len(in.Targets) != 2 || in.Block.Dominator() == nil {
		return choice{}, false
	}
	branch := in.Block.Dominator().Terminator()
	if branch.Op != ir.Br || len(branch.Targets) != 2 {
		return choice{}, false
	}
	for i, arm := range branch.Targets {
		if len(arm.Preds) != 1 || !arm.Dominates(in.Targets[i]) {
			return choice{}, false
		}
	}
	return choice{branch.Args[0], in.Args[0], in.Args[1], branch}, true
}

// sameValue reports whether two values are computed alike. The caller makes sure that nothing is written in between.
func (l *instance) sameValue(a, b ir.Value) bool {
	x, y := a.Instr, b.Instr
	if x == nil || y == nil || x == y {
		return a.Text == b.Text
	}
	if x.Op == ir.Phi || y.Op == ir.Phi {
		first, ok := choiceOf(x)
		second, alsoOK := choiceOf(y)
		return ok && alsoOK && l.sameValue(first.condition, second.condition) &&
			l.sameValue(first.whenTrue, second.whenTrue) && l.sameValue(first.whenFalse, second.whenFalse)
	}
	return x.Op == y.Op && x.Op != ir.Alloca && x.Predicate == y.Predicate && x.Type == y.Type && x.Elem == y.Elem &&
		l.sameValue(x.Callee, y.Callee) && slices.EqualFunc(x.Args, y.Args, l.sameValue) && l.isPure(x)
}

// firstOperand returns the index of the earliest instruction of the loop that a value is computed from.
func (l *instance) firstOperand(in *ir.Instr) int {
	first := in.Index
	for _, arg := range in.Args {
		if arg.Instr != nil && arg.Instr.Index < in.Index && l.contains(arg.Instr) {
			first = min(first, l.firstOperand(arg.Instr))
		}
	}
	return first
}

func isWidening(v ir.Value) bool { return v.Is("sext") || v.Is("zext") || v.Is("fpext") }

func narrowest(v ir.Value) ir.Value {
	for isWidening(v) {
		v = v.Instr.Args[0]
	}
	return v
}

// ordering returns whether a comparison is true when its first operand is greater, and how it reads the operands.
func ordering(test *ir.Instr) (firstGreater bool, kind ir.DebugKind, ok bool) {
	if test == nil || test.Op != ir.ICmp && test.Op != ir.FCmp || len(test.Predicate) != 3 ||
		!strings.Contains("gt ge lt le", test.Predicate[1:]) {
		return false, 0, false
	}
	kind = ir.Floating
	if test.Op == ir.ICmp {
		kind = map[byte]ir.DebugKind{'s': ir.Signed, 'u': ir.Unsigned}[test.Predicate[0]]
	}
	return test.Predicate[1] == 'g', kind, true
}

// comparesFaithfully reports whether ordering a candidate against the variable, in some wider
// type, orders them as the variable's own type would.
func (a accumulation) comparesFaithfully(kind ir.DebugKind, candidate ir.Value) bool {
	element := a.typ.Innermost()
	if kind == ir.Floating || element.Kind == ir.Floating {
		return kind == element.Kind // rounding to a narrower float keeps the order
	}
	if candidate.Type.Size == element.Size {
		return kind == element.Kind
	}
	narrow := narrowest(candidate)
	if narrow.IsInt {
		return narrow.Int >= 0 && narrow.Int <= 127 && (kind == ir.Signed || element.Kind == ir.Unsigned)
	}
	unsigned := candidate.Is("zext")
	return (kind == ir.Signed || element.Kind == ir.Unsigned) &&
		(narrow.Type.Size <= element.Size && unsigned == (element.Kind == ir.Unsigned) || narrow.Type.Size < element.Size && unsigned)
}

// extremumTest matches a comparison of the variable with a candidate. It returns the update
// that results from taking the candidate when the comparison is true.
func (a accumulation) extremumTest(test *ir.Instr, takenWhenTrue bool) (u *update, old, candidate ir.Value) {
	firstGreater, kind, ok := ordering(test)
	if !ok {
		return nil, old, candidate
	}
	for side, operand := range test.Args {
		old, candidate = operand, test.Args[1-side]
		if u = a.derive(old); u != nil && a.comparesFaithfully(kind, candidate) {
			operator := "min"
			if candidateGreater := firstGreater == (side == 1); candidateGreater == takenWhenTrue {
				operator = "max"
			}
			return u.then(operator, test), old, candidate
		}
	}
	return nil, old, candidate
}

// isCandidate reports whether a value is the compared candidate again, perhaps converted.
func (a accumulation) isCandidate(v, candidate ir.Value) bool {
	l := a.loop
	isNarrowed := (v.Is("trunc") || v.Is("fptrunc")) && v.Type.Size >= a.typ.Innermost().Size
	return l.sameValue(v, candidate) || l.sameValue(v, narrowest(candidate)) || isNarrowed && a.isCandidate(v.Instr.Args[0], candidate)
}

func (a accumulation) extremumChoice(c choice) *update {
	for _, takenWhenTrue := range []bool{true, false} {
		taken, kept := c.whenTrue, c.whenFalse
		if !takenWhenTrue {
			taken, kept = kept, taken
		}
		u, old, candidate := a.extremumTest(c.condition.Instr, takenWhenTrue)
		if u == nil || !a.isCandidate(taken, candidate) || !a.loop.sameValue(narrowest(kept), narrowest(old)) || !a.isQuietSince(c.condition.Instr) {
			continue
		}
		if u = u.and(a.derive(kept)); c.branch != nil {
			return u.then("", c.branch)
		}
		return u
	}
	return nil
}

// isQuietSince reports whether nothing changes from the evaluation of a comparison's operands up to the store.
func (a accumulation) isQuietSince(test *ir.Instr) bool {
	first := a.loop.firstOperand(test)
	return first < a.store.Index && a.loop.allPure(a.loop.fn.Body().Instrs[first:a.store.Index])
}

// guardedExtremum matches `if (x > m) m = x;`, also with more conditions or as an early continue.
func (a accumulation) guardedExtremum() *update {
	for block := a.store.Block; block != nil && a.loop.loop.Contains(block); block = block.Dominator() {
		if len(block.Preds) != 1 {
			continue
		}
		branch := block.Preds[0].Terminator()
		if branch.Op != ir.Br || len(branch.Targets) != 2 {
			continue
		}
		side, test := slices.Index(branch.Targets, block), branch.Args[0].Instr
		u, _, candidate := a.extremumTest(test, side == 0)
		if u != nil && a.storesCandidate(candidate, test) && a.onlyStores(block, branch.Targets[1-side]) {
			return u.then("", branch)
		}
	}
	return nil
}

func (a accumulation) storesCandidate(candidate ir.Value, test *ir.Instr) bool {
	value, instrs := a.store.Args[0], a.loop.fn.Body().Instrs
	// In `if ((d = f(i)) > m) m = d;` the candidate is stored on its way to the comparison.
	if register := value.LoadedRegister(); register != nil && candidate.Instr != nil && test.Index < a.store.Index {
		for _, user := range candidate.Instr.Users {
			if user.Op == ir.Store && user.Args[1].Instr == register && user.Block == test.Block {
				return a.loop.allPure(instrs[user.Index+1 : a.store.Index])
			}
		}
	}
	return a.isCandidate(value, candidate) && a.loop.allPure(instrs[a.loop.firstOperand(test):test.Index])
}

// onlyStores reports whether the store is all that tells one way out of a branch from the other.
func (a accumulation) onlyStores(taken, skipped *ir.Block) bool {
	l := a.loop
	// Both ways must meet at a block to which the second leads without doing anything.
	meetings := []*ir.Block{skipped}
	for last := skipped; len(last.Succs) == 1 && last != l.loop.Header && l.allPure(last.Instrs) && len(meetings) <= len(l.loop.Blocks); {
		last = destination(last.Terminator())
		meetings = append(meetings, last)
	}
	only := !slices.ContainsFunc(meetings, func(block *ir.Block) bool { return block.Instrs[0].Op == ir.Phi })
	ir.Walk([]*ir.Block{taken}, func(block *ir.Block) []*ir.Block {
		if slices.Contains(meetings, block) || block.Instrs[0].Op == ir.LandingPad && !l.loop.Contains(block) {
			return nil
		}
		if only = only && (taken.Dominates(block) || block.Instrs[0].Op != ir.Phi) && l.loop.Contains(block) && l.allPure(block.Instrs, a.store); !only {
			return nil
		}
		if len(block.Succs) == 1 {
			return []*ir.Block{destination(block.Terminator())}
		}
		return block.Succs
	})
	return only
}

// deriveSelection matches a call of a function that returns the lesser or greater of two values.
func (a accumulation) deriveSelection(call *ir.Instr) *update {
	if operator, ok := listSelectors[flow.CalleeName(call)]; ok && !takesComparator(call) && (len(call.Args) == 1 || call.Args[0].Type != call.Args[1].Type) {
		elements := a.loop.fn.Origins(call.Args[0])
		if len(call.Args) == 1 { // the list is packed into one argument
			elements = a.loop.fn.Load(elements)
		}
		return a.deriveFromList(elements).then(operator, call)
	}
	selector := a.loop.selectorOf(call)
	if selector.operator == "" || call.Type.Kind == ir.PointerType {
		return nil
	}
	for side, arg := range call.Args {
		if u := a.derive(arg); u != nil && a.comparesFaithfully(selector.kind, call.Args[1-side]) {
			return u.then(selector.operator, call)
		}
	}
	return nil
}

// takesComparator goes by the mangled name, since a comparator without members is no argument in the IR.
func takesComparator(call *ir.Instr) bool { return strings.HasSuffix(call.CalleeName(), "T0_") }

var listSelectors = map[string]string{"std::max": "max", "std::min": "min"}

// deriveFromList matches an initializer list of the variable's own type that has it as an element.
func (a accumulation) deriveFromList(elements flow.Origins) *update {
	list, ok := elements.Only()
	if !ok || list.Instr == nil || a.loop.fn.Variable(list.Instr.Name) != nil || len(a.loop.fn.Holders(list)) > 1 {
		return nil
	}
	for _, in := range a.loop.instrs {
		if in.Op == ir.Store && writes(a.loop.fn, in, list) && in.Args[0].Is(ir.Load) {
			if u := a.derive(in.Args[0]); u != nil {
				return u.then("", in)
			}
		}
	}
	return nil
}

// deriveReference is derive for the value behind a reference, as std::max takes and returns them.
func (a accumulation) deriveReference(address ir.Value) *update {
	in := address.Instr
	switch {
	case a.isOldAddress(address):
		return &update{}
	case address.Is(ir.Alloca) && a.loop.fn.Variable(in.Name) == nil && len(in.Stores()) == 1:
		return a.derive(in.Stores()[0].Args[0]).then("", in.Stores()[0])
	case !address.Is(ir.Call):
		return nil
	}
	selector, element := a.loop.selectorOf(in), a.typ.Innermost()
	if selector.operator == "" || selector.kind != element.Kind || selector.size != element.Size {
		return nil
	}
	for _, arg := range in.Args {
		if u := a.deriveReference(arg); u != nil {
			return u.then(selector.operator, in)
		}
	}
	return nil
}
