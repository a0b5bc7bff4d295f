package verdict

import (
	"slices"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/depend"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/ssa"
)

type frameLoop struct {
	frame *frame
	loop  *ir.Loop
}

// counter numbers the iterations of a loop within the judged one, or of the judged one.
type counter struct {
	// inBody holds where the loop's test has passed, and knows how often it does. anywhere also holds in the test.
	inBody, anywhere affine.Expr
	// test is the branch from which inBody has its trip count, and stepped the definition that it compares. They may be nil.
	test    *ir.Instr
	stepped *ssa.Def
}

func (l *instance) evalRegister(f *frame, load *ir.Instr) value {
	def := f.fn.SSA().Reaching(load)
	v := l.evalDef(f, def, load.Block, load.Type)
	if source := f.fn.Variable(load.Args[0].Instr.Name); f == l.root && v.base != nil && v.base.handle == nil && v.isInvariant() && l.holdsAtEntry(def) &&
		source.Type.Kind == ir.Pointer {
		v.base.handle = &handle{source.Name, v.Expr, source.Type.Elem()}
	}
	return v
}

// evalDef returns a definition's value as seen from a block.
func (l *instance) evalDef(f *frame, def *ssa.Def, from *ir.Block, t *ir.Type) value {
	if def == nil {
		return l.unknown(f, from, t, &meaning{})
	}
	if loop := def.Block.Loop; def.Store == nil && loop != nil && loop.Header == def.Block && loop.Contains(from) && !l.isBefore(f, def.Block) {
		if v, ok := l.evalRecurrence(f, def, from, t); ok {
			return v
		}
	}
	key := frameDef{f, def}
	v, known := l.defs[key]
	if !known {
		l.defs[key] = l.unknownDef(f, def, nil, t)
		if v = l.computeDef(f, def, t); f == l.root && !l.loop.Contains(def.Block) {
			v = l.nameDef(def, v, t)
		}
		l.defs[key] = v
	}
	return v
}

func (l *instance) unknownDef(f *frame, def *ssa.Def, block *ir.Block, t *ir.Type) value {
	source := f.fn.Variable(def.Register.Name)
	return l.unknown(f, block, t, &meaning{isUnsigned: source != nil && source.Type.Kind == ir.Unsigned})
}

func (l *instance) computeDef(f *frame, def *ssa.Def, t *ir.Type) value {
	if def.Store != nil {
		return l.eval(f, def.Store.Args[0])
	}
	if loop := def.Block.Loop; loop != nil && loop.Header == def.Block {
		return l.evalCarried(f, def, t)
	}
	preds, branch := def.Block.Preds, def.Block.Dominator().Terminator()
	var values []value
	for _, pred := range preds {
		values = append(values, l.evalDef(f, f.fn.SSA().AtExit(def.Register, pred), pred, t))
	}
	if len(preds) == 2 && branch.Op == ir.Br && len(branch.Targets) == 2 {
		comesBy := func(pred *ir.Block, way int) bool {
			arm := branch.Targets[way]
			return arm == def.Block && pred == branch.Block || len(arm.Preds) == 1 && arm.Dominates(pred)
		}
		for first := range 2 {
			if comesBy(preds[first], 0) && comesBy(preds[1-first], 1) {
				return l.choose(f, def.Block, t, branch.Args[0], values[first], values[1-first])
			}
		}
	}
	if !slices.ContainsFunc(values, func(v value) bool { return !v.equals(values[0]) }) {
		return values[0]
	}
	return l.eitherOf(f, def.Block, t, values...)
}

// evalCarried returns what can be said of a register that a loop changes, outside that loop or without a fixed step.
func (l *instance) evalCarried(f *frame, def *ssa.Def, t *ir.Type) value {
	v, loop := l.unknownDef(f, def, def.Block, t), def.Block.Loop
	entry, steps, ok := l.stepsOf(f, def)
	switch {
	case t.Kind == ir.PointerType && entry != nil && movesOnly(def.Register, loop):
		return l.eitherOf(f, def.Block, t, l.evalDef(f, f.fn.SSA().AtExit(def.Register, entry), entry, t))
	case ok && l.isBefore(f, def.Block) && len(steps) == 1 && steps[0].Op == "add" && steps[0].NoSignedWrap && steps[0].Args[1].Int > 0 && v.exact == asSigned:
		// The counter of a loop around the judged one never falls below its first value.
		first := l.evalDef(f, f.fn.SSA().AtExit(def.Register, entry), entry, t).as(asSigned, t)
		v.Expr = l.table.Symbol(affine.Range{Lo: first.Range().Lo, Hi: v.Range().Hi}, &meaning{})
	}
	return v
}

// movesOnly reports whether a loop does nothing to a pointer but step it.
func movesOnly(register *ir.Instr, loop *ir.Loop) bool {
	return !slices.ContainsFunc(register.Stores(), func(store *ir.Instr) bool { return loop.Contains(store.Block) && !isIncrement(store) })
}

// isIncrement reports whether a store adds to or subtracts from what its address held.
func isIncrement(store *ir.Instr) bool {
	sum := store.Args[0].Instr
	if sum == nil || sum.Op != "add" && sum.Op != "sub" && sum.Op != ir.GEP || len(sum.Args) != 2 {
		return false
	}
	old := sum.Args[0]
	return old.Is(ir.Load) && old.Instr.Args[0].Text == store.Args[1].Text
}

// stepsOf returns the block from which a phi's loop is entered, and the additions that lead from the phi to its next value.
func (l *instance) stepsOf(f *frame, phi *ssa.Def) (entry *ir.Block, steps []*ir.Instr, ok bool) {
	loop, lifted := phi.Block.Loop, f.fn.SSA()
	entries := slices.DeleteFunc(slices.Clone(phi.Block.Preds), loop.Contains)
	if len(entries) != 1 {
		return nil, nil, false
	}
	def := lifted.AtExit(phi.Register, loop.Latches[0])
	if slices.ContainsFunc(loop.Latches, func(latch *ir.Block) bool { return lifted.AtExit(phi.Register, latch) != def }) {
		return entries[0], nil, false
	}
	for def != phi {
		if def == nil || def.Store == nil || !isIncrement(def.Store) || def.Block.Loop != loop {
			return entries[0], nil, false
		}
		step := def.Store.Args[0].Instr
		steps, def = append(steps, step), lifted.Reaching(step.Args[0].Instr)
	}
	return entries[0], steps, true
}

// recurrence is a value that starts at first, and gains step in each iteration.
type recurrence struct {
	first value
	step  affine.Expr
}

func (l *instance) recurrenceOf(f *frame, phi *ssa.Def, t *ir.Type) (r recurrence, ok bool) {
	entry, steps, ok := l.stepsOf(f, phi)
	if !ok || slices.ContainsFunc(steps, func(step *ir.Instr) bool { return !l.isFixedIn(f, step.Args[1], phi.Block.Loop) }) {
		return r, false
	}
	r = recurrence{l.evalDef(f, f.fn.SSA().AtExit(phi.Register, entry), entry, t), l.table.Const(0)}
	isExact := true
	for _, step := range steps {
		r.step, isExact = r.step.Add(l.amountOf(f, step)), isExact && step.NoSignedWrap
	}
	if r.first.room = 0; isExact && t.Kind == ir.IntType {
		r.first = value{Expr: r.first.as(asSigned, t), exact: asSigned}
	} else {
		r.first.exact = 0
	}
	return r, true
}

// amountOf returns what an addition, a subtraction or a GEP adds to its first operand.
func (l *instance) amountOf(f *frame, step *ir.Instr) affine.Expr {
	operand := l.eval(f, step.Args[1])
	amount := operand.whole()
	if step.NoSignedWrap || step.Op == ir.GEP && step.Args[1].Type.Bits < 64 {
		amount = operand.as(asSigned, step.Args[1].Type)
	}
	switch step.Op {
	case "sub":
		return amount.Neg()
	case ir.GEP:
		return amount.Times(step.Elem.Size)
	default:
		return amount
	}
}

// isFixedIn reports whether a value is the same in all iterations of a loop of its frame.
func (l *instance) isFixedIn(f *frame, v ir.Value, loop *ir.Loop) bool {
	in := v.Instr
	switch {
	case in == nil || !loop.Contains(in.Block):
		return true
	case v.LoadedRegister() != nil:
		def := f.fn.SSA().Reaching(in)
		return def != nil && (!loop.Contains(def.Block) || def.Store != nil && l.isFixedIn(f, def.Store.Args[0], loop))
	case in.Op == ir.Phi:
		c, ok := choiceOf(in)
		return ok && l.isFixedIn(f, c.condition, loop) && l.isFixedIn(f, c.whenTrue, loop) && l.isFixedIn(f, c.whenFalse, loop)
	case in.Op == ir.Alloca:
		return !loop.Contains(in.Home())
	case in.Op == ir.Load || in.Op == ir.Call:
		return l.isUntouchedIn(f, in, loop)
	default:
		return (in.IsBinary() || in.IsCast() || in.Op == ir.GEP || in.Op == ir.ICmp || in.Op == ir.Select) &&
			!slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return !l.isFixedIn(f, arg, loop) })
	}
}

// isUntouchedIn is isFixedIn for what reads memory. It goes by the value: all in it must be older than the loop.
func (l *instance) isUntouchedIn(f *frame, in *ir.Instr, loop *ir.Loop) bool {
	own := l.counters[frameLoop{f, loop}]
	operandsAreFixed := !slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return !l.isFixedIn(f, arg, loop) })
	return !hasTerm(l.eval(f, in.Value()).whole(), func(t *affine.Term) bool {
		if t.Kind == affine.Counter {
			return own == nil || t.Expr == own.anywhere || t.Expr == own.inBody
		}
		// Input that the judged loop leaves alone is the same wherever its address is.
		return isUnknown(t) && (!operandsAreFixed || !l.isReadOnly(meaningOf(t).load))
	})
}

func (l *instance) evalRecurrence(f *frame, phi *ssa.Def, from *ir.Block, t *ir.Type) (value, bool) {
	c := l.counterOf(f, phi.Block.Loop)
	r, ok := l.recurrenceOf(f, phi, t)
	if !ok {
		return value{}, false
	}
	v, number := r.first, c.anywhere
	if c.test != nil && c.test.Targets[0].Dominates(from) || c.inBody == l.iteration {
		if number = c.inBody; phi == c.stepped && v.base == nil && v.exact == 0 {
			// It has passed the test, and so has not wrapped around.
			v.exact = comparedAs(c.test.Args[0].Instr, r.first.exact)
			v.Expr = r.first.Expr
			if t.Bits < 64 {
				v.Expr = r.first.as(v.exact, t)
			}
		}
	}
	v.Expr = v.Add(r.step.Mul(number))
	return v, true
}

func comparedAs(test *ir.Instr, otherwise reading) reading {
	if test.Predicate[0] == 's' && !test.Args[0].Is("zext") || test.Args[0].Is("sext") || test.Predicate == "ne" && otherwise == asSigned {
		return asSigned
	}
	return asUnsigned
}

// counterOf finds a loop's trip count in the test at its top.
func (l *instance) counterOf(f *frame, loop *ir.Loop) *counter {
	key := frameLoop{f, loop}
	if c := l.counters[key]; c != nil {
		return c
	}
	c := &counter{anywhere: l.table.Counter(affine.Expr{}, nil)}
	c.inBody, l.counters[key] = c.anywhere, c
	test := topTest(loop)
	if test == nil {
		return c
	}
	for side, operand := range test.Args[0].Instr.Args {
		bound := test.Args[0].Instr.Args[1-side]
		if r, phi, ok := l.steppedBy(f, narrowest(operand), loop); ok && l.isFixedIn(f, bound, loop) {
			if number, ok := l.countUpTo(f, r, test.Args[0].Instr, side); ok {
				c.inBody, c.test, c.stepped = number, test, phi
				break
			}
		}
	}
	return c
}

// topTest returns the branch on a comparison that every iteration of a loop passes first, or nil. Its first target is the body.
func topTest(loop *ir.Loop) *ir.Instr {
	for _, block := range loop.Blocks {
		last := block.Terminator()
		if last.Op == ir.Br && len(last.Targets) == 2 && !loop.Contains(last.Targets[1]) {
			dominatesLatches := !slices.ContainsFunc(loop.Latches, func(latch *ir.Block) bool { return !last.Targets[0].Dominates(latch) })
			if block.Loop == loop && len(last.Targets[0].Preds) == 1 && last.Args[0].Is(ir.ICmp) && dominatesLatches {
				return last
			}
			break
		}
	}
	return nil
}

// steppedBy returns the recurrence of an operand that is a loop's register or, for the judged loop, its counter in memory.
func (l *instance) steppedBy(f *frame, operand ir.Value, loop *ir.Loop) (r recurrence, phi *ssa.Def, ok bool) {
	if operand.LoadedRegister() != nil {
		if phi = f.fn.SSA().Reaching(operand.Instr); phi != nil && phi.Store == nil && phi.Block == loop.Header {
			r, ok = l.recurrenceOf(f, phi, operand.Type)
		}
		return r, phi, ok
	}
	if f == l.root && loop == l.loop && l.counterLoad(operand) != nil {
		r, ok = l.counterInMemory(operand.Type)
	}
	return r, nil, ok
}

// countUpTo returns the counter of a loop that runs while a recurrence, on one side of a comparison, has not reached the other.
func (l *instance) countUpTo(f *frame, r recurrence, test *ir.Instr, side int) (affine.Expr, bool) {
	stepped, bound := test.Args[side], test.Args[1-side]
	reading, t := comparedAs(test, r.first.exact), narrowest(stepped).Type
	first, limit := r.first.whole(), l.eval(f, bound).whole()
	// A bound that has wrapped around at 64 bits is never reached.
	if t.Bits < 64 {
		first = r.first.as(reading, t)
	}
	if bound.Type.Bits < 64 || reading == asSigned {
		limit = l.eval(f, bound).as(reading, bound.Type)
	}
	step, isConstant := r.step.Const()
	firstGreater, _, isOrdering := ordering(test)
	isUpward, isInclusive := firstGreater == (side == 1), isOrdering && test.Predicate[2] == 'e'
	if !isOrdering {
		if isUpward = step > 0; test.Predicate != "ne" || !isConstant || step == 0 || t.Kind == ir.IntType && max(step, -step) != 1 {
			return affine.Expr{}, false
		}
	}
	// Only a step of one is sure to meet the bound before it wraps around. OpenMP's form rules that out for the judged loop.
	mayWrap := t.Kind == ir.IntType && t.Bits < 64 && r.first.exact == 0 && (!isConstant || max(step, -step) != 1 || isInclusive || isWidening(stepped))
	isNegative := test.Predicate[0] == 'u' && r.first.exact == asSigned && (!isUpward || first.Range().Lo < 0)
	if mayWrap && (f != l.root || test != l.form.test()) || isNegative || isConstant && (step > 0) != isUpward {
		return affine.Expr{}, false
	}
	if !isUpward {
		first, limit, r.step = first.Neg(), limit.Neg(), r.step.Neg()
	}
	if isInclusive {
		limit = limit.Plus(1)
	}
	return l.table.While(first, r.step, limit, nil), true
}

// startCounting numbers the judged loop's iterations. Nothing in the loop may be evaluated before.
func (l *instance) startCounting() {
	c := l.counterOf(l.root, l.loop)
	c.anywhere = c.inBody
	l.iteration, l.tester = c.inBody, depend.NewLoop(c.inBody)
}
