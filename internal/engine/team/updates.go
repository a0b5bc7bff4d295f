package team

import (
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// operator is a reduction's, as a clause spells it, or one of the constants below.
type operator string

const (
	// itself is the old value, unchanged.
	itself operator = "="
	// overwrites has nothing to do with the old value, and sets is a constant.
	overwrites operator = "overwrites"
	sets       operator = "sets"
	// mixed applies two operators to the old value, and unclear something that is not understood.
	mixed   operator = "mixed"
	unclear operator = "unclear"
)

func (op operator) isReduction() bool {
	return slices.Contains([]operator{"+", "*", "&", "|", "^", "&&", "||", "min", "max"}, op)
}

var (
	binaryOperators = map[ir.Op]operator{
		"add": "+", "fadd": "+", "sub": "+", "fsub": "+", "mul": "*", "fmul": "*", "and": "&", "or": "|", "xor": "^",
	}
	extremumCall = regexp.MustCompile(`^(?:llvm\.[su]?|f|std::)(min|max)(?:num|[fl])?(?:\.|$)`)
)

// updates is how some code changes a variable.
type updates struct {
	usage
	// of has each store's operator, and explained the loads and calls that only serve those.
	of        map[*ir.Instr]operator
	explained map[*ir.Instr]bool
	store     *ir.Instr
}

func readUpdates(u usage) *updates {
	r := &updates{usage: u, of: map[*ir.Instr]operator{}, explained: map[*ir.Instr]bool{}}
	for _, r.store = range u.stores {
		if value := r.store.Args[0]; r.involves(value, maxDepth) {
			r.of[r.store] = r.classify(value)
		} else {
			r.of[r.store] = r.classifyGuarded(value)
		}
	}
	return r
}

// single returns the operator of all updates, if the code does nothing else with the variable.
func (r *updates) single() (op operator, ok bool) {
	for _, store := range r.stores {
		if op != "" && r.of[store] != op {
			return "", false
		}
		op = r.of[store]
	}
	return op, op.isReduction() && !slices.ContainsFunc(slices.Concat(r.loads, r.others), func(in *ir.Instr) bool { return !r.explained[in] })
}

func (r *updates) isOld(v ir.Value) bool {
	return slices.Contains(r.loads, v.Instr) && isSameValue(v.Instr.Args[0], r.store.Address())
}

func (r *updates) involves(v ir.Value, depth int) bool {
	in := v.Instr
	if in == nil || depth == 0 {
		return false
	}
	inner := func(arg ir.Value) bool { return r.involves(arg, depth-1) }
	if in.Op == ir.Phi && in.Block.Dominator() != nil && slices.ContainsFunc(in.Block.Dominator().Terminator().Args, inner) {
		return true
	}
	return slices.Contains(r.loads, in) || slices.Contains(r.others, in) || slices.ContainsFunc(in.Args, inner)
}

func uncast(v ir.Value) ir.Value {
	for depth := 0; depth < maxDepth && v.Instr != nil && v.Instr.IsCast() && !strings.HasPrefix(string(v.Instr.Op), "fpto"); depth++ {
		v = v.Instr.Args[0]
	}
	return v
}

// classify is for a value that involves the variable.
func (r *updates) classify(v ir.Value) operator {
	v = uncast(v)
	in := v.Instr
	switch {
	case in == nil:
		return unclear
	case r.isOld(v):
		r.explained[in] = true
		return itself
	case in.Op == ir.ICmp && in.Predicate == "ne" && in.Args[1].Text == "0":
		return r.classifyTruth(in.Args[0])
	case binaryOperators[in.Op] != "":
		return r.combine(binaryOperators[in.Op], in.Args, strings.HasSuffix(string(in.Op), "sub"))
	case in.CallsIntrinsic("llvm.fmuladd"):
		return r.combine("+", []ir.Value{in.Args[2], in.Args[0], in.Args[1]}, true)
	case in.Op == ir.Call && extremumCall.MatchString(in.CalleeName()):
		return r.combine(operator(extremumCall.FindStringSubmatch(in.CalleeName())[1]), in.Args, false)
	case in.Op == ir.Load && slices.Contains(r.others, in.Args[0].Instr) && pickedBy(in.Args[0].Instr) != "":
		r.explained[in.Args[0].Instr] = true
		return pickedBy(in.Args[0].Instr)
	case in.Op == ir.Phi && len(in.Args) == 2:
		return r.classifyChoice(in)
	}
	return unclear
}

// pickedBy returns the operator of a call of std::min or std::max, or "".
func pickedBy(call *ir.Instr) operator {
	if call.Direct() != nil && len(call.Args) == 2 {
		if match := extremumCall.FindStringSubmatch(call.Direct().Signature().Name); match != nil {
			return operator(match[1])
		}
	}
	return ""
}

// classifyTruth is for a value that is only tested against zero, which leaves a logical operator what it is.
func (r *updates) classifyTruth(v ir.Value) operator {
	if op := r.classify(v); slices.Contains([]operator{itself, "&&", "||", "&", "|"}, op) {
		return op
	}
	return unclear
}

// combine is for an operation of which one operand may hold the old value. With onlyFirst that must be the first.
func (r *updates) combine(op operator, operands []ir.Value, onlyFirst bool) operator {
	involves := func(v ir.Value) bool { return r.involves(v, maxDepth) }
	at := slices.IndexFunc(operands, involves)
	if at < 0 || slices.ContainsFunc(operands[at+1:], involves) {
		return unclear
	}
	switch inner := r.classify(operands[at]); {
	case inner == unclear:
		return unclear
	case onlyFirst && at > 0, inner != itself && inner != op:
		return mixed
	default:
		return op
	}
}

func (r *updates) classifyChoice(phi *ir.Instr) operator {
	branch := phi.Block.Dominator().Terminator()
	if branch.Op != ir.Br || len(branch.Args) == 0 {
		return unclear
	}
	if phi.Block.Is("land.end") || phi.Block.Is("lor.end") {
		// A later operand runs only for some old values, so it must do nothing.
		if r.involves(branch.Args[0], maxDepth) && hasOtherEffects(phi.Targets[1], nil) {
			return unclear
		}
		return r.combine(map[bool]operator{true: "&&", false: "||"}[phi.Block.Is("land.end")], []ir.Value{branch.Args[0], phi.Args[1]}, false)
	}
	for taken := range 2 {
		if kept := uncast(phi.Args[1-taken]); r.isOld(kept) {
			r.explained[kept.Instr] = true
			return r.extremum(branch.Args[0], phi.Args[taken], branch.Targets[0].Dominates(phi.Targets[taken]))
		}
	}
	return unclear
}

// classifyGuarded is for a value that does not involve the variable, which the condition above its store may.
func (r *updates) classifyGuarded(value ir.Value) operator {
	block := r.store.Block
	if len(block.Preds) == 1 {
		if branch := block.Preds[0].Terminator(); branch.Op == ir.Br && len(branch.Args) > 0 && r.involves(branch.Args[0], maxDepth) {
			op := r.extremum(branch.Args[0], value, branch.Targets[0] == block)
			// What else happens at a new record depends on the thread's share, so the test is more than an update.
			if compared := branch.Args[0].Instr; hasOtherEffects(block, r.store) || !block.Terminator().Targets[0].Is("if.end") {
				for _, operand := range compared.Args {
					delete(r.explained, uncast(operand).Instr)
				}
			}
			return op
		}
	}
	if value.Instr == nil && value.Param == nil {
		return sets
	}
	return overwrites
}

func hasOtherEffects(block *ir.Block, except *ir.Instr) bool {
	return len(block.Succs) != 1 || slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool {
		return in != except && (in.Op == ir.Store || in.Op == ir.Call && !dependsOnlyOnArguments(in))
	})
}

// extremum is for a candidate that replaces the old value when a comparison of the two has some outcome.
func (r *updates) extremum(condition, candidate ir.Value, outcome bool) operator {
	if !condition.Is(ir.ICmp) && !condition.Is(ir.FCmp) {
		return unclear
	}
	compare := condition.Instr
	isGreater := strings.HasSuffix(compare.Predicate, "gt") || strings.HasSuffix(compare.Predicate, "ge")
	if !isGreater && !strings.HasSuffix(compare.Predicate, "lt") && !strings.HasSuffix(compare.Predicate, "le") {
		return unclear
	}
	for side := range 2 {
		if old := uncast(compare.Args[1-side]); r.isOld(old) && isSameValue(uncast(compare.Args[side]), uncast(candidate)) {
			r.explained[old.Instr] = true
			return map[bool]operator{true: "max", false: "min"}[isGreater == (side == 0) == outcome]
		}
	}
	return unclear
}

// fits reports whether copies that are updated with one operator can be combined with another.
func fits(update, clause operator, isBool bool) bool {
	anyOf, allOf := []operator{"||", "|", "max", "+"}, []operator{"&&", "&", "min", "*"}
	switch {
	case update == clause, update == itself, update == unclear, update == sets, update == overwrites:
		return true
	case isBool, clause == "||", clause == "&&", (update == "||" || update == "&&") && clause != "+":
		// Only the truth of the result counts.
		return slices.Contains(anyOf, update) && slices.Contains(anyOf, clause) || slices.Contains(allOf, update) && slices.Contains(allOf, clause)
	default:
		return false
	}
}

// partialUse returns a load of the running value that decides what the loop stores elsewhere, or where.
func (r *updates) partialUse() *ir.Instr {
	var isKept func(in *ir.Instr, depth int) bool
	isKept = func(in *ir.Instr, depth int) bool {
		return depth > 0 && slices.ContainsFunc(in.Users, func(user *ir.Instr) bool {
			if user.Op == ir.Store {
				return !user.Address().Base().Is(ir.Alloca)
			}
			return (user.IsBinary() || user.IsCast() || user.Op == ir.GEP) && isKept(user, depth-1)
		})
	}
	for _, load := range r.loads {
		if isKept(load, maxDepth) {
			return load
		}
	}
	return nil
}
