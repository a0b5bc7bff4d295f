package verdict

import (
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
)

// form is a for loop's header, taken apart. Its fields are zero where the loop is not canonical.
type form struct {
	// counter is set as soon as it is known, so that it is not also reported as a dependency.
	counter flow.Root
	exit    *ir.Instr
	// The instructions of the three clauses.
	init, condition, increment []*ir.Instr
	// assignment gives a scalar counter its first value, and update advances any counter.
	assignment, update *ir.Instr
	// runsAlways is set when the bounds are constants that give at least one iteration.
	runsAlways  bool
	isCanonical bool
}

// test returns the comparison of a canonical loop's condition, or nil.
func (f form) test() *ir.Instr {
	if !f.isCanonical {
		return nil
	}
	return f.exit.Args[0].Instr
}

// randomAccessIterators are the library's iterators that OpenMP can share out.
var randomAccessIterators = regexp.MustCompile(`^(reverse_iterator<(std::|__gnu_cxx::|__1::)*)?(__normal_iterator<|__wrap_iter<|_Deque_iterator<|__deque_iterator<|_Bit_(const_)?iterator)|^reverse_iterator<[^<]*\*>`)

// readForm checks that the loop has the form that OpenMP requires. A staged one may have any.
func (l *instance) readForm() {
	problem := l.formProblem()
	switch l.form.isCanonical = problem == ""; {
	case l.form.isCanonical:
	case l.scheme.Staged:
		l.form.counter = flow.Root{}
	default:
		l.refuse(NotCanonical, "%s", problem).IsHeader = true
	}
}

func (l *instance) formProblem() string {
	if !l.loop.Header.Is("for.cond") {
		return "OpenMP can only share out a `for` loop, and this is a `while` or `do` loop" + l.namesIn(" that tests ", l.loop.Header.Instrs, ir.Load)
	}
	if l.form.exit = probe.ConditionExit(l.loop); l.form.exit == nil {
		return "the loop has no condition that fixes its number of iterations"
	}
	l.splitHeader()
	if problem := l.readCounter(); problem != "" {
		return "OpenMP cannot count the iterations in advance: " + problem
	}
	return ""
}

func (l *instance) splitHeader() {
	body := l.form.exit.Targets[0]
	var increment *ir.Block
	for _, block := range l.loop.Blocks {
		if block.Loop == l.loop && block.Is("for.inc") {
			increment = block
		}
		if !body.Dominates(block) {
			l.form.condition = append(l.form.condition, block.Instrs...)
		} else if increment != nil && increment.Dominates(block) {
			l.form.increment = append(l.form.increment, block.Instrs...)
		}
	}
	searchBack(l.loop.Header.Instrs[0], func(in *ir.Instr) bool {
		at := in.Location()
		if l.contains(in) || at.Line != 0 && !l.loop.Covers(at) || in.Op == ir.Alloca || in.Op == ir.Store && at.Line == 0 && in.Args[0].Param != nil {
			return false
		}
		if !slices.Contains(l.form.init, in) {
			l.form.init = append(l.form.init, in)
		}
		return true
	})
}

// readCounter returns what is wrong with the header, or "".
func (l *instance) readCounter() string {
	effects := slices.DeleteFunc(slices.Clone(l.form.increment), l.isPure)
	if len(effects) != 1 {
		return "its increment must advance one counter and do nothing else" + l.namesIn(", but changes ", effects, ir.Store)
	}
	l.form.update = effects[0]
	_, written := l.fn.Touches(l.form.update)
	root, ok := l.sharedPart(written).Only()
	source, _ := l.fn.SourceVariable(root)
	if !ok || source == nil || root.Param != nil {
		return "its counter is not a variable of its own"
	}
	l.form.counter = root
	if !l.allPure(l.form.condition) {
		return "its condition changes something"
	}
	for _, in := range l.instrs {
		if in != l.form.update && writes(l.fn, in, root) {
			return "the counter " + l.counterName() + " is also changed at " + l.where(l.lineOf(in))
		}
	}
	if source.Type.Kind == ir.Record {
		return l.readIterator(source)
	}
	return l.readScalarCounter(source.Type)
}

// namesIn lists the variables that some instructions load or store, after a prefix; or it returns "".
func (l *instance) namesIn(prefix string, instrs []*ir.Instr, op ir.Op) string {
	var names []string
	for _, in := range instrs {
		if in.Op != op {
			continue
		}
		if name, _ := spelledName(l.fn, in.Address()); name != "" {
			names = appendNew(names, "`"+name+"`")
		}
	}
	if len(names) == 0 {
		return ""
	}
	return prefix + strings.Join(names, ", ")
}

func (l *instance) counterName() string {
	if name := originName(l.fn, flow.Origin{Root: l.form.counter}); name != "" {
		return "`" + name + "`"
	}
	return "of the range"
}

func (l *instance) readIterator(source *ir.Variable) string {
	if !randomAccessIterators.MatchString(source.Type.Name) && !strings.HasPrefix(flow.CalleeName(l.form.update), "std::ranges::iota_view::") {
		name, _, _ := strings.Cut(source.Type.Name, "<")
		return "its iterator (" + name + ") is not one of the standard random-access iterators"
	}
	if l.form.update.Op != ir.Call || l.form.counter.Instr == nil {
		return "its iterator is not advanced by ++, --, += or -="
	}
	if !slices.ContainsFunc(l.form.init, func(in *ir.Instr) bool { return writes(l.fn, in, l.form.counter) }) {
		return "its header does not give the iterator a first value"
	}
	return ""
}

// counterLoad returns the load if a value is the counter, perhaps widened.
func (l *instance) counterLoad(v ir.Value) *ir.Instr {
	for v.Is("sext") || v.Is("zext") {
		v = v.Instr.Args[0]
	}
	if !v.Is(ir.Load) || !l.isCounterAddress(v.Instr.Args[0]) {
		return nil
	}
	return v.Instr
}

func (l *instance) isCounterAddress(address ir.Value) bool {
	root, ok := l.fn.Origins(address).Only()
	return ok && root == l.form.counter && (address.Is(ir.Alloca) || address.Global != nil)
}

// step returns what the increment adds to the counter, and its sign.
func (l *instance) step() (amount ir.Value, sign int64, ok bool) {
	if l.form.update.Op != ir.Store {
		return amount, 0, false
	}
	value := l.form.update.Args[0]
	if value.Is("trunc") {
		value = value.Instr.Args[0]
	}
	sum := value.Instr
	switch {
	case sum == nil || len(sum.Args) != 2:
	case sum.Op == "sub" && l.counterLoad(sum.Args[0]) != nil:
		return sum.Args[1], -1, true
	case (sum.Op == "add" || sum.Op == ir.GEP) && l.counterLoad(sum.Args[0]) != nil:
		return sum.Args[1], 1, true
	case sum.Op == "add" && l.counterLoad(sum.Args[1]) != nil:
		return sum.Args[0], 1, true
	}
	return amount, 0, false
}

func (l *instance) readScalarCounter(t *ir.DebugType) string {
	if t.Kind != ir.Signed && t.Kind != ir.Unsigned && t.Kind != ir.Pointer {
		return "the counter " + l.counterName() + " is not an integer or a pointer"
	}
	amount, sign, ok := l.step()
	if !ok || l.countReads(l.form.increment) != 1 {
		return "the counter " + l.counterName() + " does not advance by a fixed step"
	}
	test := l.form.exit.Args[0].Instr
	if test == nil || test.Op != ir.ICmp || test.Predicate == "eq" || l.countReads(l.form.condition) != 1 {
		return "its condition is not a single comparison of " + l.counterName() + " with an integer or pointer bound"
	}
	bound, upward := test.Args[1], strings.Contains(test.Predicate, "l")
	if l.counterLoad(test.Args[0]) == nil {
		if bound, upward = test.Args[0], !upward; l.counterLoad(test.Args[1]) == nil {
			return "its condition does not compare " + l.counterName() + " itself with a bound"
		}
	}
	stride := sign * amount.Int
	if test.Predicate == "ne" && (stride != 1 && stride != -1 || t.Size < 4) {
		return "with `!=` the counter " + l.counterName() + " must be an int or wider, and step by one"
	}
	if test.Predicate != "ne" && amount.IsInt && (stride > 0) != upward {
		return "the counter " + l.counterName() + " moves away from its bound, and relies on wrapping around"
	}
	for _, in := range l.form.init {
		if in.Op == ir.Store && l.isCounterAddress(in.Args[1]) {
			l.form.assignment = in
		}
	}
	if l.form.assignment == nil || l.countReads(l.form.init) > 0 {
		return "its header does not give " + l.counterName() + " a first value of its own"
	}
	first := l.form.assignment.Args[0]
	if problem := (counterRange{t, test, first, bound, stride}).problem(); problem != "" {
		return "the counter " + l.counterName() + " " + problem
	}
	l.form.runsAlways = first.IsInt && bound.IsInt && first.Int != bound.Int && (first.Int < bound.Int) == (stride > 0) && amount.IsInt
	return ""
}

func (l *instance) countReads(instrs []*ir.Instr) (count int) {
	for _, in := range instrs {
		if reads(l.fn, in, l.form.counter) {
			count++
		}
	}
	return count
}

// checkHeader refuses a header that depends on what the body does. Each thread evaluates it once, at any time.
func (l *instance) checkHeader() {
	if l.form.counter == (flow.Root{}) || l.hasEnoughReasons() || l.scheme.Staged {
		return
	}
	for _, in := range slices.Concat(l.form.init, l.form.condition, l.form.increment) {
		for _, v := range l.variables {
			if v.root != l.form.counter && v.isReadBy(in) {
				l.refuse(StaticDependency, "the loop's header reads `%s`, which its body changes at %s", v.name, l.where(l.lineOf(v.firstWrite())))
			}
		}
	}
	for _, in := range l.form.init {
		l.checkInit(in)
	}
}

func (l *instance) checkInit(in *ir.Instr) {
	read, written := l.fn.Touches(in)
	isOwn := func(o flow.Origin) bool {
		return o.Root == l.form.counter || o.Instr != nil && slices.Contains(l.form.init, o.Instr) ||
			o.Instr != nil && o.Instr.Op == ir.Alloca && (l.fn.Variable(o.Instr.Name) == nil || l.fn.Variable(o.Instr.Name).Artificial)
	}
	if l.HazardOf(in) != nil || slices.ContainsFunc(written, func(o flow.Origin) bool { return !isOwn(o) }) {
		l.refuse(NotCanonical, "the start of the loop's header does more than set the counter, and every thread would repeat it").IsHeader = true
	}
	for _, acc := range l.accesses {
		if in.Op == ir.Load && acc.writes && acc.address.Type != nil && !acc.shared.Includes(l.form.counter) &&
			read.Overlaps(acc.shared) &&
			l.eval(l.root, in.Args[0]).base == l.addressOf(acc).base {
			l.refuse(StaticDependency, "the counter's first value is read from %s, which the loop changes", l.nameAccess(l.root, in, in.Args[0]))
			return
		}
	}
}

// repeatedInit returns the header's first clause as a statement that can stand before the loop, or "".
func (l *instance) repeatedInit() string {
	header, _ := l.text().For()
	code, index := l.sources.around(l.start, l.loop.Start.Column)
	if !header.Init.Has(1, "=") || !code.At(index-1).Is(";", "{", "}") {
		return ""
	}
	return header.Init.String() + ";"
}
