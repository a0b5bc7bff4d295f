package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/depend"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/ssa"
)

// maxCallDepth is how many calls deep a value is followed. Past it, the value is unknown.
const maxCallDepth = 12

// evaluator holds the values of one loop.
type evaluator struct {
	table *affine.Table
	// iteration numbers the judged loop's iterations from 0.
	iteration affine.Expr
	tester    *depend.Loop

	values   map[located]value
	defs     map[frameDef]value
	counters map[frameLoop]*counter
	callees  map[calleeKey]*frame
	// named holds the values that stand for a global, a parameter, a constant or some memory, by what identifies that.
	named map[any]value
}

type frameDef struct {
	frame *frame
	def   *ssa.Def
}

type calleeKey struct {
	located
	function *ir.Function
}

func newEvaluator() evaluator {
	return evaluator{table: affine.NewTable(), values: map[located]value{}, defs: map[frameDef]value{},
		counters: map[frameLoop]*counter{}, callees: map[calleeKey]*frame{}, named: map[any]value{}}
}

func (l *instance) addressOf(acc access) value {
	if acc.address.Type == nil {
		return l.once(acc.place(), func() value { return l.unknown(acc.frame, acc.in.Block, pointerType, &meaning{}) })
	}
	address := l.eval(acc.frame, acc.address)
	if acc.behind {
		return l.once([2]any{"behind", address}, func() value {
			v := l.unknown(acc.frame, acc.in.Block, pointerType, &meaning{})
			v.base.holder, v.base.load, v.Expr = &address, acc.place(), l.table.Varying(affine.All, &meaning{})
			return v
		})
	}
	return address
}

var pointerType = &ir.Type{Kind: ir.PointerType, Size: 8}

func (l *instance) once(key any, make func() value) value {
	v, known := l.named[key]
	if !known {
		v = make()
		l.named[key] = v
	}
	return v
}

// eval expresses a value of a frame.
func (l *instance) eval(f *frame, v ir.Value) value {
	l.Spend(1)
	switch {
	case v.IsInt && v.Int >= 0:
		return value{Expr: l.table.Const(v.Int), exact: asSigned | asUnsigned}
	case v.IsInt:
		return value{Expr: l.table.Const(v.Int), exact: asSigned}
	case v.Global != nil:
		start := l.once(l.Definition(v.Global), func() value { return l.variable(l.globalName(v.Global), l.Definition(v.Global).Variable()) })
		return value{base: start.base, Expr: l.table.Const(v.Int)}
	case v.Param != nil && f != l.root && !f.recursive && v.Param.ByValue == nil && v.Param.Index < len(f.call.Args) && l.Target(f.call).Model == nil:
		return l.eval(f.parent, f.call.Args[v.Param.Index])
	case v.Param != nil && f != l.root:
		return l.once([2]any{f, v.Param}, func() value { return l.unknown(f, nil, v.Type, &meaning{}) })
	case v.Param != nil:
		return l.once(v.Param, func() value { return l.symbol(v.Type, &meaning{}) })
	case v.Instr == nil:
		return l.once([2]string{v.Type.Text, v.Text}, func() value { return l.symbol(v.Type, &meaning{}) })
	}
	at := located{f, v.Instr}
	result, known := l.values[at]
	if !known {
		l.values[at] = l.unknown(f, nil, v.Instr.Type, &meaning{}) // for a value that depends on itself
		result = l.evalInstr(f, v.Instr)
		l.values[at] = result
	}
	return result
}

func (l *instance) typed(t *ir.Type, m *meaning, make func(affine.Range, any) affine.Expr) value {
	switch {
	case t.Kind == ir.PointerType:
		return value{base: &base{term: make(affine.All, m)}, Expr: l.table.Const(0)}
	case t.Kind != ir.IntType:
		return value{Expr: make(affine.All, m)}
	case m.isUnsigned || t.Bits == 1:
		return value{Expr: make(affine.Bits(t.Bits, false), m), exact: asUnsigned}
	default:
		return value{Expr: make(affine.Bits(t.Bits, true), m), exact: asSigned}
	}
}

// symbol returns a new value that is the same in all iterations.
func (l *instance) symbol(t *ir.Type, m *meaning) value { return l.typed(t, m, l.table.Symbol) }

// unknown returns a new value for what is computed in a block: before the loop, once in an iteration, or, also for nil, many times.
func (l *instance) unknown(f *frame, block *ir.Block, t *ir.Type, m *meaning) value {
	if block != nil && l.isBefore(f, block) {
		return l.symbol(t, m)
	}
	for ; block != nil && f != l.root && block.Loop == nil && !f.recursive && !l.isCallback(f); f = f.parent {
		block = f.call.Block
	}
	if block != nil && f == l.root && block.Loop == l.loop {
		return l.typed(t, m, l.table.PerIteration)
	}
	return l.typed(t, m, l.table.Varying)
}

func (l *instance) isCallback(f *frame) bool { return l.Target(f.call).Model != nil }

// isBefore reports whether a block of a frame lies outside the loop.
func (l *instance) isBefore(f *frame, block *ir.Block) bool {
	for ; f != l.root; f = f.parent {
		block = f.call.Block
	}
	return !l.loop.Contains(block)
}

// variable returns the address of a variable that outlives the loop.
func (l *instance) variable(name string, source *ir.Variable) value {
	v := l.symbol(pointerType, &meaning{})
	if v.base.isVariable = true; name != "" && source != nil && source.Type.Kind == ir.Array && len(source.Type.Extents) == 1 {
		v.base.handle = &handle{name, v.Expr, source.Type.Elem()}
	}
	return v
}

func (l *instance) evalInstr(f *frame, in *ir.Instr) value {
	switch {
	case in.Op == ir.Alloca && f == l.root && !l.loop.Contains(in.Home()):
		v := l.variable(l.localName(in), f.fn.Variable(in.Name))
		v.base.local = located{f, in}
		return v
	case in.Op == ir.Alloca, in.Op == ir.Call && !l.isBefore(f, in.Block) && l.ReturnsNewBlock(in):
		v := l.unknown(f, nil, pointerType, &meaning{})
		v.base.local, v.base.isFresh = located{f, in}, true
		return v
	case in.Op == ir.GEP:
		return l.evalAddress(f, in)
	case in.Op == ir.Load && in.Args[0].IsRegister():
		return l.evalRegister(f, in)
	case in.Op == ir.Load:
		return l.evalLoad(f, in)
	case in.Op == ir.Call:
		return l.evalCall(f, in)
	case in.Op == ir.Phi || in.Op == ir.Select:
		if c, ok := choiceOf(in); ok {
			return l.choose(f, in.Block, in.Type, c.condition, l.eval(f, c.whenTrue), l.eval(f, c.whenFalse))
		}
	case strings.HasPrefix(in.Name, "%coerce.val."):
		return l.eval(f, in.Args[0])
	case in.IsCast():
		return l.evalCast(f, in)
	case in.IsBinary() && in.Type.Kind == ir.IntType:
		return l.evalArithmetic(f, in)
	case in.IsBinary(), in.Op == ir.ICmp, in.Op == ir.FCmp, in.Op == "fneg":
		return l.apply(f, in, string(in.Op)+in.Predicate)
	}
	return l.unknown(f, in.Block, in.Type, &meaning{isUnsigned: isUsedUnsigned(in)})
}

func (l *instance) evalAddress(f *frame, gep *ir.Instr) value {
	address := l.eval(f, gep.Args[0])
	if address.base == nil {
		return l.unknown(f, gep.Block, pointerType, &meaning{})
	}
	address.room = 0
	for _, step := range gep.Steps() {
		index := l.eval(f, step.Index)
		// Addresses wrap around at 64 bits as their indexes do.
		if step.Index.Type.Bits < 64 {
			index.Expr = index.as(asSigned, step.Index.Type)
		}
		address.Expr = address.Add(index.whole().Times(step.Stride))
		if address.room = 0; step.Len > 0 && step.Index.IsInt {
			address.room = (step.Len - step.Index.Int) * step.Stride
		}
	}
	return address
}

func (l *instance) evalCast(f *frame, in *ir.Instr) value {
	operand, from := l.eval(f, in.Args[0]), in.Args[0].Type
	switch {
	case in.Op == "sext" && from.Kind == ir.IntType:
		return value{Expr: operand.as(asSigned, from), exact: asSigned}
	case in.Op == "zext" && from.Kind == ir.IntType:
		return value{Expr: operand.as(asUnsigned, from), exact: asSigned | asUnsigned}
	case in.Op == "trunc" && from.Kind == ir.IntType, in.Op == "ptrtoint":
		return value{Expr: operand.whole()}
	default:
		return l.apply(f, in, string(in.Op)+in.Type.Text)
	}
}

func (l *instance) evalArithmetic(f *frame, in *ir.Instr) value {
	x, y := l.eval(f, in.Args[0]), l.eval(f, in.Args[1])
	a, b, r := x.whole(), y.whole(), reading(0)
	switch {
	case in.NoSignedWrap, in.Op == "sdiv", in.Op == "srem", in.Op == "ashr":
		r = asSigned
	case in.NoUnsignedWrap, in.Op == "udiv", in.Op == "urem", in.Op == "lshr":
		r = asUnsigned
	}
	if r != 0 {
		a, b = x.as(r, in.Type), y.as(r, in.Type)
	}
	shift, isConstant := b.Const()
	isShift := isConstant && shift >= 0 && shift < min(int64(in.Type.Bits), 63)
	switch {
	case in.Op == "add":
		return value{Expr: a.Add(b), exact: r}
	case in.Op == "sub":
		return value{Expr: a.Sub(b), exact: r}
	case in.Op == "mul":
		return value{Expr: a.Mul(b), exact: r}
	case in.Op == "shl" && isShift:
		return value{Expr: a.Times(1 << shift), exact: r}
	case in.Op == "shl": // by a power of two that is not known
		return value{Expr: a.Mul(b.Opaque("power", b, affine.Range{Lo: 1, Hi: affine.Inf})), exact: r}
	case in.Op == "sdiv", in.Op == "udiv":
		return value{Expr: a.Div(b), exact: r}
	case in.Op == "srem", in.Op == "urem":
		return value{Expr: a.Rem(b), exact: r}
	case (in.Op == "ashr" || in.Op == "lshr") && isShift:
		return value{Expr: a.Shr(int(shift)), exact: r}
	case in.Op == "and" && isConstant && shift >= 0:
		return value{Expr: a.And(b), exact: asSigned | asUnsigned}
	case in.Op == "and":
		return value{Expr: x.as(asSigned, in.Type).And(y.as(asSigned, in.Type)), exact: asSigned}
	default:
		return l.apply(f, in, string(in.Op))
	}
}

// apply returns the result of an operation that depends on its operands alone.
func (l *instance) apply(f *frame, in *ir.Instr, operation string) value {
	if in.Type.Kind == ir.PointerType {
		return l.unknown(f, in.Block, in.Type, &meaning{})
	}
	return l.typed(in.Type, &meaning{isUnsigned: isUsedUnsigned(in)}, func(within affine.Range, _ any) affine.Expr {
		operands := []affine.Expr{l.table.Const(0)}
		for _, arg := range in.Args {
			operands = append(operands, l.eval(f, arg).as(asSigned, arg.Type))
		}
		result := operands[min(1, len(in.Args))]
		for _, operand := range operands[min(2, len(in.Args)):] {
			result = result.Opaque(operation, operand, within)
		}
		return result
	})
}

// isUsedUnsigned guesses how the source reads a result. A wrong guess costs precision only.
func isUsedUnsigned(in *ir.Instr) bool {
	return slices.ContainsFunc(in.Users, func(user *ir.Instr) bool {
		wraps := (user.Op == "add" || user.Op == "sub" || user.Op == "mul") && !user.NoSignedWrap
		return wraps || user.Op == "zext" || user.Op == "udiv" || user.Op == "urem" || user.Op == "lshr" || user.Op == ir.ICmp && user.Predicate[0] == 'u'
	})
}

// choose returns one of two values, as a condition decides.
func (l *instance) choose(f *frame, block *ir.Block, t *ir.Type, condition ir.Value, whenTrue, whenFalse value) value {
	if whenTrue.equals(whenFalse) {
		return whenTrue
	}
	if firstGreater, kind, ok := ordering(condition.Instr); ok && kind != ir.Floating && whenTrue.base == nil && whenFalse.base == nil {
		r, compared := readingOf(kind), condition.Instr.Args
		x, y := l.eval(f, compared[0]).as(r, compared[0].Type), l.eval(f, compared[1]).as(r, compared[1].Type)
		taken, left := whenTrue.as(r, t), whenFalse.as(r, t)
		if taken == x && left == y || taken == y && left == x {
			return extreme(x, y, firstGreater == (taken == x), r)
		}
	}
	if l.eval(f, condition).isInvariant() && whenTrue.isInvariant() && whenFalse.isInvariant() {
		return l.symbol(t, &meaning{})
	}
	return l.eitherOf(f, block, t, whenTrue, whenFalse)
}

// eitherOf returns an unknown value, with the base of some addresses if they have only one.
func (l *instance) eitherOf(f *frame, block *ir.Block, t *ir.Type, values ...value) value {
	if len(values) > 0 && values[0].base != nil && !slices.ContainsFunc(values, func(v value) bool { return v.base != values[0].base }) {
		return value{base: values[0].base, Expr: l.unknown(f, block, &ir.Type{}, &meaning{}).Expr}
	}
	return l.unknown(f, block, t, &meaning{})
}

func readingOf(kind ir.DebugKind) reading {
	if kind == ir.Unsigned {
		return asUnsigned
	}
	return asSigned
}

func extreme(x, y affine.Expr, isMax bool, r reading) value {
	if isMax {
		return value{Expr: x.Max(y), exact: r}
	}
	return value{Expr: x.Min(y), exact: r}
}

// calleeFrame returns the frame of a direct call's function, or nil.
func (l *instance) calleeFrame(f *frame, call *ir.Instr) *frame {
	target, depth := l.Target(call), 0
	if call.Direct() == nil || target.Model != nil || len(target.Functions) != 1 {
		return nil
	}
	callee := l.Of(target.Functions[0])
	for outer := f; outer != nil; outer = outer.parent {
		if depth++; depth > maxCallDepth || outer.fn == callee {
			return nil
		}
	}
	key := calleeKey{located{f, call}, callee.Function}
	if l.callees[key] == nil {
		l.callees[key] = &frame{fn: callee, call: call, parent: f}
	}
	return l.callees[key]
}

func (l *instance) evalCall(f *frame, call *ir.Instr) value {
	if model := l.Target(call).Model; model.IsPure() {
		return l.apply(f, call, call.CalleeName())
	}
	result := l.unknown(f, call.Block, call.Type, &meaning{isUnsigned: isUsedUnsigned(call)})
	callee := l.calleeFrame(f, call)
	if callee == nil {
		return result
	}
	returns := slices.DeleteFunc(slices.Clone(callee.fn.Body().Blocks), func(b *ir.Block) bool { return b.Terminator().Op != ir.Ret })
	if len(returns) == 1 && len(returns[0].Terminator().Args) == 1 {
		result = l.eval(callee, returns[0].Terminator().Args[0])
	}
	switch {
	case call.Type.Kind != ir.IntType || result.base != nil:
	case result.Invariant():
		return l.nameResult(f, call, result)
	case isPureFunction(callee.fn) && hasTerm(result.Expr, isUnknown) && len(loadsIn(result.Expr)) == 0:
		return l.apply(f, call, callee.fn.Name)
	}
	return result
}

func isPureFunction(f *flow.Function) bool {
	return f.Hazard == nil && len(f.Reads) == 0 && len(f.Writes) == 0
}
