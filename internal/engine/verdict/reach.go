package verdict

import (
	"maps"
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
)

// noteSpan records how far an inner counter gets, if it steps up by one to a bound.
func (l *instance) noteSpan(f *frame, taken, first expr, increment *ir.Instr) {
	sum, exit := increment.Args[0].Instr, probe.ConditionExit(increment.Block.Loop)
	if _, known := l.spans[taken.key()]; known || sum.Op != "add" || sum.Args[1].Int != 1 || exit == nil || !exit.Args[0].Is(ir.ICmp) {
		return
	}
	test := exit.Args[0].Instr
	counter := test.Args[0]
	if counter.Is("sext") || counter.Is("zext") {
		counter = counter.Instr.Args[0]
	}
	short, isUpward := map[string]int64{"slt": 1, "ult": 1, "ne": 1, "sle": 0, "ule": 0}[test.Predicate]
	if isUpward && counter.LoadedRegister() == increment.Args[1].Instr {
		l.spans[taken.key()] = l.eval(f, test.Args[1]).plus(-1, first).plus(-short, expr{constant: 1})
	}
}

// counterStep is how far the loop's counter moves in one iteration, or 1 when that is not a constant.
func (l *instance) counterStep() int64 {
	if l.form.update == nil {
		return 1
	}
	amount, _, _ := l.step()
	return max(amount.Int, -amount.Int, 1)
}

// overrunsRow reports whether an inner loop takes an address past the row that an iteration owns, as in a[4 * i + k] for k < 6.
func (l *instance) overrunsRow(address expr, size int64) bool {
	if l.form.counter.Instr == nil {
		return false
	}
	// Both lengths are kept as multiples of the counter, since a row's may be a product.
	counter := l.counterTerm(l.form.counter.Instr, nil)
	row := expr{}.plus(l.counterStep(), address.part(counting))
	exceedsRow := func(length expr) bool {
		excess := slices.Collect(maps.Values(counter.times(length).plus(-1, row).terms))
		return len(excess) > 0 && slices.Min(excess) > 0
	}
	for t, stride := range address.part(inner).terms {
		span, known := l.spans[t.key]
		// A counter whose steps are longer than the row is that of an outer dimension.
		if known && span.change() == invariant && !exceedsRow(expr{constant: stride + 1}) && exceedsRow(expr{constant: size}.plus(stride, span)) {
			return true
		}
	}
	return false
}

// mergesIterations reports whether an instruction divides the counter by more than one iteration adds to it.
func (l *instance) mergesIterations(f *frame, in *ir.Instr) bool {
	var divisor int64
	switch in.Op {
	case "sdiv", "udiv":
		divisor = in.Args[1].Int
	case "lshr", "ashr":
		divisor = 1 << min(max(in.Args[1].Int, 0), 62)
	default:
		return false
	}
	dividend := l.eval(f, in.Args[0])
	for step, stride := range dividend.part(counting).terms {
		return dividend.change() == counting && !step.product && max(stride, -stride)*l.counterStep() < divisor
	}
	return false
}

// sharesByChance reports whether neighbouring iterations aim a write at one place, and only the data kept them apart.
func (l *instance) sharesByChance(acc access, address expr) bool {
	varying := address.only(func(t term) bool { return t.change > inner })
	if len(varying.terms) != 1 || !l.quotients[varying.key()] {
		return false
	}
	byData := false
	for f, in := acc.frame, acc.in; f != nil; f, in = f.parent, f.call {
		for branch := range l.guards(f, in) {
			test := l.eval(f, branch.Args[0])
			if test.change() > inner && !test.fromData() && !dependsOnCall(branch.Args[0]) {
				return false // a test of the counter, such as i % 2 == 0
			}
			byData = byData || test.change() > inner
		}
	}
	return byData
}

func dependsOnCall(v ir.Value) bool {
	return v.Instr != nil && (v.Is(ir.Call) || !v.Is(ir.Phi) && slices.ContainsFunc(v.Instr.Args, dependsOnCall))
}
