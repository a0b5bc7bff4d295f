package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// update is a value that is the variable's old one combined with others by one operator.
type update struct {
	// operator is empty while the value is still the old one.
	operator string
	// parts are the instructions that carry the old value. Nothing else may use their results.
	parts []*ir.Instr
}

// then returns the update with one more operation, or nil if the two do not go together.
func (u *update) then(operator string, parts ...*ir.Instr) *update {
	if u == nil || u.operator != "" && operator != "" && u.operator != operator {
		return nil
	}
	if operator == "" {
		operator = u.operator
	}
	return &update{operator, slices.Concat(u.parts, parts)}
}

func (u *update) and(other *update) *update {
	if other == nil {
		return nil
	}
	return u.then(other.operator, other.parts...)
}

// accumulation matches one store to a variable.
type accumulation struct {
	*variable
	store *ir.Instr
}

// reduction returns the clause if the loop only ever combines the variable with other values, by one operator.
func (v *variable) reduction() *clause {
	element := v.typ.Innermost()
	// In C an enumeration is an integer like any other.
	isNumber := element.IsArithmetic() || element.Kind == ir.Enum && !v.loop.ModuleOf(v.loop.fn.Function).CXX
	if !isNumber || !v.findSection() {
		return nil
	}
	if operator := v.flagOperator(); operator != "" {
		return &clause{operator: operator}
	}
	all := &update{}
	for _, store := range v.uses {
		if store.Op != ir.Store {
			continue
		}
		if !v.isAt(store.Args[1]) || !isOfType(store.AccessType(), element) {
			return nil
		}
		a := accumulation{v, store}
		u := a.derive(store.Args[0])
		if u == nil {
			u = a.guardedExtremum()
		}
		if all = all.and(u.then("", store)); all == nil || a.isInterrupted(u) {
			return nil
		}
	}
	isPart := func(in *ir.Instr) bool { return slices.Contains(all.parts, in) }
	leaks := func(in *ir.Instr) bool {
		return slices.ContainsFunc(in.Users, func(user *ir.Instr) bool { return !isPart(user) && (user.Op != ir.Phi || len(user.Users) > 0) })
	}
	if all.operator == "" || slices.ContainsFunc(all.parts, leaks) || slices.ContainsFunc(v.uses, func(in *ir.Instr) bool { return !isPart(in) }) {
		return nil
	}
	if (all.operator == "&&" || all.operator == "||") && element.Kind != ir.Bool && !v.startsAsTruthValue() &&
		!v.loop.onEveryPath(v.isOverwrittenBy) {
		return nil // the clause would turn a 5 that no iteration touched into a 1
	}
	if v.isNearlyReduction = true; element.Size > 8 {
		v.object("clang's reduction of so wide a type does not link without libatomic")
		return nil
	}
	if element.Kind == ir.Floating && (all.operator == "min" || all.operator == "max") && v.mayStayInfinite(all) {
		v.object("it starts at infinity, which clang's reduction turns into a finite number when no iteration qualifies")
		return nil
	}
	v.uses = all.parts
	return &clause{operator: all.operator, rounds: element.Kind == ir.Floating && (all.operator == "+" || all.operator == "*")}
}

// mayStayInfinite reports whether a minimum or maximum starts at infinity and takes only some of the iterations' values.
func (v *variable) mayStayInfinite(all *update) bool {
	l := v.loop
	startsInfinite := slices.ContainsFunc(l.fn.Body().Instrs, func(in *ir.Instr) bool {
		if in.Op != ir.Store || !v.isAt(in.Args[1]) {
			return false
		}
		value := in.Args[0]
		for value.Is("fneg") || value.Instr != nil && value.Instr.IsCast() {
			value = value.Instr.Args[0]
		}
		return strings.HasSuffix(value.Text, "FF0000000000000") && strings.ContainsAny(value.Text[2:3], "7F") ||
			strings.HasSuffix(value.Text, "inf") || value.Is(ir.Call) && strings.HasSuffix(flow.CalleeName(value.Instr), "::infinity")
	})
	return startsInfinite && slices.ContainsFunc(all.parts, func(in *ir.Instr) bool {
		if in.Op == ir.Store && len(in.Block.Preds) == 1 && slices.Contains(all.parts, in.Block.Preds[0].Terminator()) {
			in = in.Block.Preds[0].Terminator()
		}
		// Up to the loop around it, which may be an inner one.
		return (in.Op == ir.Store || in.Op == ir.Br) && !in.Block.Dominates(in.Block.Loop.Latches[0])
	})
}

func isOfType(t *ir.Type, source *ir.DebugType) bool {
	return t.Size == source.Size && (t.Kind == ir.FloatType) == (source.Kind == ir.Floating) && t.IsScalar()
}

// isInterrupted reports whether another store to the variable lies between an update's load and its store.
func (a accumulation) isInterrupted(u *update) bool {
	return slices.ContainsFunc(u.parts, func(part *ir.Instr) bool {
		return part.Block.Loop != a.store.Block.Loop || slices.ContainsFunc(a.uses, func(other *ir.Instr) bool {
			return other.Op == ir.Store && other.Index > part.Index && other.Index < a.store.Index
		})
	})
}

// isOldAddress reports whether an address is the one being stored to.
func (a accumulation) isOldAddress(address ir.Value) bool {
	return a.isAt(address) && (a.isScalar() || a.loop.sameValue(address, a.store.Args[1]))
}

var arithmetic = map[ir.Op]struct {
	operator string
	commutes bool
}{
	"add": {"+", true}, "fadd": {"+", true}, "sub": {"+", false}, "fsub": {"+", false},
	"mul": {"*", true}, "fmul": {"*", true}, "and": {"&", true}, "or": {"|", true}, "xor": {"^", true},
}

// derive returns how a value is made from the variable's old one, or nil.
func (a accumulation) derive(v ir.Value) *update {
	in := v.Instr
	if in == nil || !a.loop.contains(in) {
		return nil
	}
	element := a.typ.Innermost()
	switch operation, isArithmetic := arithmetic[in.Op]; {
	case in.Op == ir.Load:
		return a.deriveLoad(in)
	case in.Op == "sext", in.Op == "zext", in.Op == "fpext",
		(in.Op == "trunc" || in.Op == "fptrunc") && (in.Type.Size >= element.Size),
		element.Kind == ir.Bool && isTruthTest(in):
		return a.derive(in.Args[0]).then("", in)
	case isArithmetic:
		operator, operand := operation.operator, in.Args[1]
		u := a.derive(in.Args[0])
		if u == nil && operation.commutes {
			u, operand = a.derive(in.Args[1]), in.Args[0]
		}
		if element.Kind == ir.Bool {
			if operator = map[string]string{"&": "&&", "|": "||", "^": "^"}[operator]; operator == "" ||
				operator == "^" && (!operand.Is("zext") || operand.Instr.Args[0].Type.Bits != 1) {
				return nil
			}
		}
		return u.then(operator, in)
	case in.CallsIntrinsic("llvm.fmuladd"), in.CallsIntrinsic("llvm.fma"):
		return a.derive(in.Args[2]).then("+", in)
	case in.Op == ir.Call:
		return a.deriveSelection(in)
	case in.Op == ir.Phi && in.Type.Bits == 1 && slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return arg.IsInt }):
		return a.deriveLogical(in)
	case in.Op == ir.Phi || in.Op == ir.Select:
		return a.deriveChoice(in)
	default:
		return nil
	}
}

func isTruthTest(in *ir.Instr) bool {
	return in.Op == ir.ICmp && in.Predicate == "ne" && in.Args[1].IsInt && in.Args[1].Int == 0
}

func (a accumulation) deriveLoad(load *ir.Instr) *update {
	address := load.Args[0]
	if a.isOldAddress(address) {
		if !isOfType(load.Type, a.typ.Innermost()) {
			return nil
		}
		return &update{parts: []*ir.Instr{load}}
	}
	if address.Is(ir.Call) {
		return a.deriveReference(address).then("", load)
	}
	// A temporary of the body that is set once and read once: t = s + x; s = t.
	if register := load.Value().LoadedRegister(); register != nil && a.isScalar() && a.loop.loop.Contains(register.Home()) {
		stores := register.Stores()
		loads := slices.DeleteFunc(slices.Clone(register.Users), func(in *ir.Instr) bool { return in.Op != ir.Load })
		if len(stores) == 1 && len(loads) == 1 && stores[0].Dominates(load) {
			return a.derive(stores[0].Args[0]).then("", stores[0], load)
		}
	}
	return nil
}

// deriveChoice matches a ?: that is a min or max, or whose arms are both updates.
func (a accumulation) deriveChoice(in *ir.Instr) *update {
	if c, ok := choiceOf(in); ok {
		if u := a.extremumChoice(c); u != nil {
			return u.then("", in)
		}
	}
	arms := in.Args
	if in.Op == ir.Select {
		arms = arms[1:]
	}
	u := &update{parts: []*ir.Instr{in}}
	for _, arm := range arms {
		u = u.and(a.derive(arm))
	}
	return u
}

// truthOf matches the old value, taken as a condition.
func (a accumulation) truthOf(v ir.Value) *update {
	var u *update
	if v.Instr != nil && isTruthTest(v.Instr) {
		u = a.derive(v.Instr.Args[0]).then("", v.Instr)
	} else {
		u = a.derive(v)
	}
	if u != nil && u.operator != "" && u.operator != "&&" && u.operator != "||" {
		return nil
	}
	return u
}

// deriveLogical matches && and ||, which clang spells as a phi with constants for the shortcuts.
func (a accumulation) deriveLogical(phi *ir.Instr) *update {
	last := len(phi.Args) - 1
	shortcut := phi.Args[0].Int
	if len(phi.Targets) != len(phi.Args) || slices.ContainsFunc(phi.Args[:last], func(v ir.Value) bool { return !v.IsInt || v.Int != shortcut }) {
		return nil
	}
	operator := [...]string{"&&", "||"}[shortcut&1]
	if u := a.truthOf(phi.Args[last]); u != nil {
		return u.then(operator, phi)
	}
	for _, from := range phi.Targets[:last] {
		branch := from.Terminator()
		if branch.Op != ir.Br || len(branch.Targets) != 2 || branch.Targets[1-shortcut&1] != phi.Block || !from.Dominates(phi.Targets[last]) {
			continue
		}
		// With a private accumulator the rest is evaluated more often than it was.
		u := a.truthOf(branch.Args[0])
		rest := a.loop.fn.Body().Instrs[branch.Index:max(phi.Index, branch.Index)]
		if u != nil && a.loop.allPure(rest) && (!slices.ContainsFunc(rest, mayTrap) || a.startsAs(1-shortcut&1)) {
			if slices.ContainsFunc(rest, func(in *ir.Instr) bool {
				return mayTrap(in) && (in.Op != ir.Load || !a.loop.isOwn(a.loop.eval(a.loop.root, in.Args[0])))
			}) {
				a.assumes = appendNew(a.assumes, "the test for `"+a.name+"` is safe to make in iterations after the one that decides it")
			}
			return u.then(operator, branch, phi)
		}
	}
	return nil
}

// mayTrap reports whether an instruction may rely on a test before it.
func mayTrap(in *ir.Instr) bool {
	switch in.Op {
	case ir.Load:
		base := in.Args[0].Base()
		return base.Global == nil && !base.Is(ir.Alloca)
	case "sdiv", "udiv", "srem", "urem":
		return !in.Args[1].IsInt
	default:
		return in.Op == ir.Call && !in.IsMarker()
	}
}

// startsAs reports whether the variable always has one of those values when the loop starts.
func (v *variable) startsAs(allowed ...int64) bool {
	values, ok := v.startValues()
	return ok && !slices.ContainsFunc(values, func(n int64) bool { return !slices.Contains(allowed, n) })
}

// startValues returns the constants that a register may hold when the loop starts; ok is false if it may hold others.
func (v *variable) startValues() (values []int64, ok bool) {
	if !v.isRegister() {
		return nil, false
	}
	lifted := v.loop.fn.SSA()
	for _, entry := range slices.DeleteFunc(slices.Clone(v.loop.loop.Header.Preds), v.loop.loop.Contains) {
		stores, mayBeUnset := lifted.Stores(lifted.AtExit(v.root.Instr, entry))
		for _, store := range slices.DeleteFunc(stores, v.loop.contains) {
			if values = append(values, store.Args[0].Int); mayBeUnset || !store.Args[0].IsInt {
				return nil, false
			}
		}
	}
	return values, len(values) > 0
}

func (v *variable) startsAsTruthValue() bool { return v.startsAs(0, 1) }

// flagOperator matches a flag that the loop only ever sets, always to the same constant.
func (v *variable) flagOperator() string {
	if len(v.uses) == 0 || v.uses[0].Op != ir.Store || !v.isScalar() {
		return ""
	}
	value := v.uses[0].Args[0]
	if !value.IsInt || slices.ContainsFunc(v.uses, func(in *ir.Instr) bool { return in.Op != ir.Store || in.Args[0].Text != value.Text }) {
		return ""
	}
	starts, isKnown := v.startValues()
	switch {
	case (value.Int == 0 || value.Int == 1) && (v.typ.Kind == ir.Bool || v.startsAsTruthValue()):
		return [...]string{"&&", "||"}[value.Int]
	case !isKnown || v.typ.Kind != ir.Signed || v.typ.Size > largestScalar:
		return ""
	case value.Int <= slices.Min(starts):
		return "min"
	case value.Int >= slices.Max(starts):
		return "max"
	default:
		return ""
	}
}
