package verdict

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// Past these limits a value counts as irregular.
const (
	maxTerms     = 24
	maxCallDepth = 12
)

// symbols evaluates addresses and indexes in terms of the loop's counter.
type symbols struct {
	values map[frameValue]expr
	// keys shortens the keys of terms, which would otherwise nest.
	keys map[string]string
	// loadedFrom gives the address of each owned pointer, by its spelling.
	loadedFrom map[string]expr
	// spans gives how far each inner counter gets from its first value, where its header says so.
	spans map[string]expr
	// quotients holds the terms that several values of the loop's counter have in common, such as i / 8.
	quotients map[string]bool
}

type frameValue struct {
	frame *frame
	in    *ir.Instr
}

func newSymbols() symbols {
	return symbols{map[frameValue]expr{}, map[string]string{}, map[string]expr{}, map[string]expr{}, map[string]bool{}}
}

func (s symbols) leaf(c change, t *ir.Type, format string, args ...any) expr {
	key := fmt.Sprintf(format, args...)
	if s.keys[key] == "" {
		s.keys[key] = fmt.Sprint("t", len(s.keys))
	}
	return single(term{key: s.keys[key], change: c, pointer: t != nil && t.Kind == ir.PointerType})
}

// eval expresses a value of a frame.
func (l *instance) eval(f *frame, v ir.Value) expr {
	l.Spend(1)
	switch {
	case v.IsInt:
		return expr{constant: v.Int}
	case v.Global != nil:
		return l.leaf(invariant, v.Type, "global %p", l.Definition(v.Global)).plus(1, expr{constant: v.Int})
	case v.Param != nil && f == l.root:
		return l.leaf(invariant, v.Type, "parameter %d", v.Param.Index)
	case v.Param != nil && !f.recursive && v.Param.Index < len(f.call.Args) && l.Target(f.call).Model == nil:
		return l.eval(f.parent, f.call.Args[v.Param.Index])
	case v.Param != nil || v.Type == nil:
		return l.leaf(irregular, v.Type, "parameter %p %p", f, v.Param)
	case v.Instr == nil:
		return l.leaf(invariant, v.Type, "constant %s", v.Text)
	}
	key := frameValue{f, v.Instr}
	result, ok := l.values[key]
	if !ok {
		l.values[key] = l.opaque(f, v.Instr) // for a value that depends on itself
		if result = l.evalInstr(f, v.Instr); len(result.terms) > maxTerms {
			result = l.opaque(f, v.Instr)
		}
		l.values[key] = result
	}
	return result
}

func (l *instance) addressOf(acc access) expr { return l.eval(acc.frame, acc.address) }

// counterTerm stands for a register that advances steadily with the loop.
func (s symbols) counterTerm(register *ir.Instr, t *ir.Type) expr {
	return s.leaf(counting, t, "counter %d", register.Index)
}

func (l *instance) opaque(f *frame, in *ir.Instr) expr {
	return l.leaf(irregular, in.Type, "value %p %d", f, in.Index)
}

func (l *instance) evalInstr(f *frame, in *ir.Instr) expr {
	arg := func(i int) expr { return l.eval(f, in.Args[i]) }
	switch {
	case in.Op == ir.Alloca && f == l.root && !l.loop.Contains(in.Home()):
		return l.leaf(invariant, in.Type, "local %d", in.Index)
	case in.Op == ir.GEP:
		address := arg(0)
		for _, step := range in.Steps() {
			address = address.plus(step.Stride, l.eval(f, step.Index))
		}
		return address
	case in.Op == ir.Load && in.Args[0].IsRegister():
		return l.evalRegister(f, in)
	case in.Op == ir.Load:
		return l.evalLoad(f, in)
	case in.Op == "sext", in.Op == "zext", strings.HasPrefix(in.Name, "%coerce.val."), in.Op == "trunc" && in.Type.Bits >= 32:
		return arg(0)
	case in.Op == "add":
		return arg(0).plus(1, arg(1))
	case in.Op == "sub":
		return arg(0).plus(-1, arg(1))
	case in.Op == "mul":
		return arg(0).times(arg(1))
	case in.Op == "shl" && in.Args[1].IsInt && in.Args[1].Int < 32:
		return expr{}.plus(1<<max(in.Args[1].Int, 0), arg(0))
	case in.Op == ir.Call:
		return l.evalCall(f, in)
	case in.IsBinary(), in.IsCast(), in.Op == ir.ICmp, in.Op == ir.FCmp, in.Op == ir.Select:
		result := l.apply(f, in, string(in.Op)+in.Predicate)
		if l.mergesIterations(f, in) {
			l.quotients[result.key()] = true
		}
		return result
	default:
		return l.opaque(f, in)
	}
}

// apply makes a term of an operation that depends on its operands alone.
func (l *instance) apply(f *frame, in *ir.Instr, operation string) expr {
	worst, fromData := invariant, false
	for _, arg := range in.Args {
		operand := l.eval(f, arg)
		worst, fromData = max(worst, operand.change()), fromData || operand.fromData()
		operation += " " + operand.String()
	}
	if worst > inner {
		worst = irregular
	}
	return l.leaf(worst, in.Type, "%s", operation).marked(fromData)
}

func (e expr) marked(fromData bool) expr {
	for t := range e.terms {
		t.fromData = fromData
		return single(t)
	}
	return e
}

func (l *instance) evalRegister(f *frame, load *ir.Instr) expr {
	register := load.Args[0].Instr
	stores := register.Stores()
	if f == l.root && !l.loop.Contains(register.Home()) {
		if register == l.form.counter.Instr || l.advancesSteadily(register) {
			return l.counterTerm(register, load.Type)
		}
		inLoop := slices.DeleteFunc(slices.Clone(stores), func(s *ir.Instr) bool { return !l.contains(s) })
		if len(inLoop) == 0 {
			if len(stores) == 1 && stores[0].Args[0].Param != nil {
				return l.eval(f, stores[0].Args[0])
			}
			return l.leaf(invariant, load.Type, "register %d", register.Index)
		}
		stores = inLoop
	}
	// The value comes from the nearest plain assignment, unless another may intervene.
	var assigned *ir.Instr
	for _, store := range stores {
		if !isIncrement(store) && store.Dominates(load) && (assigned == nil || assigned.Dominates(store)) {
			assigned = store
		}
	}
	unknown := l.leaf(irregular, load.Type, "variable %p %d", f, register.Index)
	if assigned == nil {
		return unknown
	}
	value, steps := l.eval(f, assigned.Args[0]), invariant
	between := storesBetween(assigned, load, stores)
	for _, store := range between {
		switch {
		case !isIncrement(store):
			return unknown
		// After its loop, a counter says where that loop happened to stop.
		case store.Block.Is("for.inc") && store.Block.Loop != nil && store.Block.Loop.Contains(load.Block) &&
			l.eval(f, store.Args[0].Instr.Args[1]).change() <= inner:
			steps = max(steps, inner)
		default:
			steps = irregular
		}
	}
	if steps == invariant {
		return value
	}
	taken := l.leaf(steps, nil, "steps %p %d", f, assigned.Index)
	if steps == inner && len(between) == 1 {
		l.noteSpan(f, taken, value, between[0])
	}
	return value.plus(1, taken)
}

// storesBetween returns the stores that may run after first, which dominates last, and before last.
func storesBetween(first, last *ir.Instr, stores []*ir.Instr) []*ir.Instr {
	passed := map[*ir.Block]bool{}
	if first.Block != last.Block && len(stores) > 1 {
		ir.Walk(last.Block.Preds, func(block *ir.Block) []*ir.Block {
			if block == first.Block {
				return nil
			}
			passed[block] = true
			return block.Preds
		})
	}
	return slices.DeleteFunc(slices.Clone(stores), func(store *ir.Instr) bool {
		afterFirst, beforeLast := store.Block == first.Block && store.Index > first.Index, store.Block == last.Block && store.Index < last.Index
		if first.Block == last.Block {
			return !afterFirst || !beforeLast
		}
		return !afterFirst && !beforeLast && !passed[store.Block]
	})
}

// isIncrement reports whether a store adds to or subtracts from what its address held.
func isIncrement(store *ir.Instr) bool {
	value := store.Args[0].Instr
	if value == nil || value.Op != "add" && value.Op != "sub" && value.Op != ir.GEP || len(value.Args) != 2 {
		return false
	}
	old := value.Args[0]
	return old.Is(ir.Load) && old.Instr.Args[0].Text == store.Args[1].Text
}

func (l *instance) evalLoad(f *frame, load *ir.Instr) expr {
	address := l.eval(f, load.Args[0])
	origins := f.lift(f.fn.Origins(load.Args[0]))
	if root, ok := origins.Only(); ok && root == l.form.counter {
		return l.leaf(counting, load.Type, "counter at %s", address)
	}
	if forwarded, ok := l.onlyStoredValue(f, load); ok {
		return forwarded
	}
	c, isPointer := address.change(), load.Type.Kind == ir.PointerType
	isLocal := len(origins) == 0 || slices.ContainsFunc(origins, l.isIterationLocal)
	fromData := address.fromData() || c != invariant && !isPointer && !isLocal
	switch {
	case isLocal:
		c = irregular
	case c > inner && c != owned && isPointer && address.isOwn():
		c = owned
	case c > inner || l.isWrittenByName(origins):
		c = irregular
	}
	value := l.leaf(c, load.Type, "load %s", address).marked(fromData)
	if c == owned {
		l.loadedFrom[value.String()] = address
	}
	return value
}

// onlyStoredValue sees through a local that is stored once and then only read, such as an argument passed by reference.
func (l *instance) onlyStoredValue(f *frame, load *ir.Instr) (expr, bool) {
	address := load.Args[0]
	for f.parent != nil && !f.recursive && l.Target(f.call).Model == nil {
		register := address.LoadedRegister()
		if register == nil || len(register.Stores()) != 1 {
			break
		}
		param := register.Stores()[0].Args[0].Param
		if param == nil || param.Index >= len(f.call.Args) {
			break
		}
		f, address = f.parent, f.call.Args[param.Index]
	}
	if !address.Is(ir.Alloca) || address.Instr.Elem != load.Type || f == l.root && !l.loop.Contains(address.Instr.Home()) {
		return expr{}, false
	}
	stores, root := address.Instr.Stores(), flow.Root{Instr: address.Instr}
	if len(stores) != 1 || slices.ContainsFunc(f.fn.Body().Instrs, func(in *ir.Instr) bool {
		return in != stores[0] && writes(f.fn, in, root)
	}) {
		return expr{}, false
	}
	return l.eval(f, stores[0].Args[0]), true
}

// isWrittenByName reports whether the memory is a variable that the loop changes, and so may privatize.
func (l *instance) isWrittenByName(origins flow.Origins) bool {
	root, ok := origins.Only()
	return ok && root.Param == nil && (root.Instr == nil || root.Instr.Op == ir.Alloca) &&
		slices.ContainsFunc(l.written[root], origins[0].Overlaps)
}

func (l *instance) evalCall(f *frame, call *ir.Instr) expr {
	target := l.Target(call)
	if target.Model.IsPure() {
		return l.apply(f, call, call.CalleeName())
	}
	depth := 0
	for outer := f; outer != nil; outer = outer.parent {
		depth++
	}
	if call.Direct() == nil || target.Model != nil || len(target.Functions) != 1 || depth > maxCallDepth {
		return l.opaque(f, call)
	}
	var results []ir.Value
	for _, block := range target.Functions[0].Body().Blocks {
		if last := block.Terminator(); last.Op == ir.Ret {
			results = append(results, last.Args...)
		}
	}
	if len(results) != 1 {
		return l.opaque(f, call)
	}
	return l.eval(&frame{fn: l.Of(target.Functions[0]), call: call, parent: f}, results[0])
}
