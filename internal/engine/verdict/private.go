package verdict

import (
	"slices"
	"strconv"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// exposedRead returns a load by which an iteration may read a register before writing it, or nil.
func (l *instance) exposedRead(register *ir.Instr) *ir.Instr {
	return l.firstInIteration(
		func(in *ir.Instr) bool { return in.Value().LoadedRegister() == register },
		func(in *ir.Instr) bool { return in.Op == ir.Store && in.Args[1].Instr == register })
}

// isOverwrittenBy reports whether an instruction always replaces the whole variable.
func (v *variable) isOverwrittenBy(in *ir.Instr) bool {
	if in.Op == ir.Store {
		return v.isAt(in.Args[1]) && in.AccessType().Size == v.bytes
	}
	if in.CallsIntrinsic("llvm.memcpy") || in.CallsIntrinsic("llvm.memset") {
		return v.isAt(in.Args[0]) && in.Args[2].Int == v.bytes
	}
	for i, arg := range in.Args {
		if in.Op == ir.Call && v.isScalar() && v.isAt(arg) && v.loop.alwaysStores(in, i, 0) {
			return true
		}
	}
	return false
}

// alwaysStores reports whether a call stores through its argument on every path, as for an output parameter.
func (a *analyzer) alwaysStores(call *ir.Instr, arg, depth int) bool {
	target := a.Target(call)
	if target.Model != nil {
		return target.Model.AlwaysWrites(arg)
	}
	if target.Unknown || len(target.Functions) != 1 || depth > maxCallDepth {
		return false
	}
	isParam := func(address ir.Value) bool {
		if register := address.LoadedRegister(); register != nil && len(register.Stores()) == 1 {
			address = register.Stores()[0].Args[0]
		}
		return address.Param != nil && address.Param.Index == arg
	}
	returns := false
	searchFrom(target.Functions[0].Body().Blocks[:1], func(in *ir.Instr) bool {
		returns = returns || in.Op == ir.Ret
		if passed := slices.IndexFunc(in.Args, isParam); in.Op == ir.Call && passed >= 0 {
			return !a.alwaysStores(in, passed, depth+1)
		}
		return in.Op != ir.Store || !isParam(in.Args[1])
	})
	return !returns
}

// readBeforeWrite returns an instruction that may read a value older than its iteration, or nil.
// For an array or a struct it only asks that some write come first, and leaves the rest to the run.
func (v *variable) readBeforeWrite() *ir.Instr {
	l := v.loop
	if read := l.firstInIteration(func(in *ir.Instr) bool {
		return v.isReadBy(in) && (in.Op != ir.Call || !v.isWrittenBy(in) || !l.root.ran(in) || v.isUnseenIn(in))
	}, v.writeTest()); read != nil || v.isRegister() {
		return read
	}
	return v.memberReadBeforeWrite()
}

// memberReadBeforeWrite asks the same of each member, also within callees, if all writes are to fixed places.
func (v *variable) memberReadBeforeWrite() *ir.Instr {
	l := v.loop
	own := v.accesses()
	if slices.ContainsFunc(own, l.writesAnywhere) {
		return nil
	}
	for _, read := range own {
		if read.writes || !l.isFixed(read) {
			continue
		}
		at, isWritten, writers := read.frame.outermost(read.in), false, map[*ir.Instr]bool{}
		for _, write := range own {
			gap, isConstant := l.addressOf(read).distanceFrom(l.addressOf(write))
			if !write.writes || isConstant && (gap >= write.size || -gap >= read.size) {
				continue
			}
			// Within one call, the run vouches for a read that it made.
			writer := write.frame.outermost(write.in)
			isWritten = true
			writers[writer] = writers[writer] || writer != at || read.frame != l.root && (read.ran || write.frame == read.frame && write.in.Dominates(read.in))
		}
		if isWritten && !writers[at] && l.firstInIteration(func(in *ir.Instr) bool { return in == at }, func(in *ir.Instr) bool { return writers[in] }) != nil {
			return at
		}
	}
	return nil
}

// isFixed reports whether an access is to the same bytes in every iteration.
func (l *instance) isFixed(acc access) bool {
	return acc.size > 0 && l.addressOf(acc).isInvariant()
}

func (l *instance) writesAnywhere(acc access) bool { return acc.writes && !l.isFixed(acc) }

// writeTest returns a test for the instructions after which the variable counts as written.
func (v *variable) writeTest() func(*ir.Instr) bool {
	if v.isScalar() {
		return v.isOverwrittenBy
	}
	// An inner loop that fills the array counts from its start, as if it never ran zero times.
	fills := map[*ir.Instr]bool{}
	for _, in := range v.loop.fn.Body().Instrs {
		if v.isWrittenBy(in) {
			fills[in] = true
			for loop := in.Block.Loop; loop != nil && !loop.Contains(v.loop.loop.Header); loop = loop.Parent {
				if !slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool { return v.readsBefore(b, in) }) {
					fills[loop.Header.Instrs[0]] = true
				}
			}
		}
	}
	return func(in *ir.Instr) bool { return fills[in] }
}

func (v *variable) readsBefore(block *ir.Block, write *ir.Instr) bool {
	return slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return in.Index < write.Index && v.isReadBy(in) })
}

func (v *variable) decidePrivate() {
	l := v.loop
	switch read := v.readBeforeWrite(); {
	case v.kind == sectionVariable:
		v.object("it lies behind a pointer, and a clause can copy only the pointer")
		return
	case read != nil:
		v.object("an iteration may read it at %s before writing it%s", l.where(l.lineOf(read)), v.skippingPath())
		return
	case v.seenToFlow(func(d *profile.Dependency) bool { return l.carries(d) }):
		v.object("its value flows from one iteration to another")
		return
	case !v.isScalar() && !slices.ContainsFunc(l.instrs, v.isReadBy) && !v.isWrittenAlike():
		v.object("it holds the loop's results, and which iteration writes an element last depends on the data")
		return
	case v.mixesOldAndNew():
		v.object("some iterations read older elements that others overwrite")
		return
	case v.mayReadLeftovers():
		v.object("a line that did not run may read an element that only an earlier iteration wrote")
		return
	case v.typ.Innermost().Kind == ir.Record && !v.typ.Innermost().Plain:
		v.object("copying it for each thread would run its constructors")
		return
	}
	v.clause = &clause{first: !v.isScalar() && v.mayHoldOlderValues()}
	if !v.isRegister() && len(v.uncoveredReads()) > 0 {
		v.assumes = append(v.assumes, "no iteration reads a part of `"+v.name+"` that only an earlier one has written")
	}
	later := v.laterRead()
	switch {
	case later == "":
		if v.mayBeReadLater() {
			v.assumes = append(v.assumes, "what the loop leaves in `"+v.name+"` is not read after it")
		}
	case l.onEveryPath(v.isOverwrittenBy) || !v.isScalar() && v.isWrittenAlike():
		// After zero iterations lastprivate alone would leave garbage.
		v.clause.last = true
		v.clause.first = v.clause.first || (!l.form.runsAlways || l.scheme.Staged) && v.mayHoldOlderValues()
	default:
		v.object("it is read %s, and which iteration writes it last depends on the data%s", later, v.skippingPath())
	}
}

// skippingPath names the branch by which an iteration gets past all writes of a scalar, or returns "".
func (v *variable) skippingPath() string {
	l := v.loop
	for branch := range l.guards(l.root, v.firstWrite()) {
		if v.isScalar() && l.firstInIteration(func(in *ir.Instr) bool { return in == branch }, v.isOverwrittenBy) != nil {
			return ", since the test at " + l.where(l.lineOf(branch)) + " can skip the write"
		}
	}
	return ""
}

// mixesOldAndNew reports whether the loop reads values from before it, and writes different elements each time.
func (v *variable) mixesOldAndNew() bool {
	l := v.loop
	if v.isScalar() || !slices.ContainsFunc(l.accesses, func(acc access) bool {
		return acc.writes && v.overlaps(acc.shared) && !l.isAlike(l.addressOf(acc))
	}) {
		return false
	}
	return len(l.gather(l.bySink, func(d *profile.Dependency) bool {
		return d.Type == profile.RAW && v.isAccessedBy(d.Sink) && !l.staysInOneRun(d) && (d.Source.Site == nil || !d.Source.IsBirth())
	})) > 0
}

// mayReadLeftovers reports whether a read that did not run follows writes that may miss its element.
func (v *variable) mayReadLeftovers() bool {
	l := v.loop
	if v.isScalar() || v.isWrittenAlike() {
		return false
	}
	own := v.accesses()
	return slices.ContainsFunc(own, l.writesAnywhere) && slices.ContainsFunc(v.uncoveredReads(), func(read access) bool {
		return !read.ran && read.size > 0 && !slices.ContainsFunc(own, func(twin access) bool {
			return twin.ran && !twin.writes && l.addressOf(twin).equals(l.addressOf(read))
		})
	})
}

func (v *variable) decideCounter() {
	l := v.loop
	if source, _ := l.fn.SourceVariable(v.root); source.Artificial || v.kind == localVariable && l.loop.Covers(source.Declared) {
		return
	}
	later := v.laterRead()
	if later == "" {
		return
	}
	v.clause = &clause{last: true}
	// After zero iterations one compiler sets the counter and another leaves it.
	if !l.form.runsAlways {
		if l.prelude = l.repeatedInit(); l.prelude == "" || !v.isScalar() {
			v.object("it is read %s, and a parallel loop that runs zero times would not set it", later)
		}
	}
}

// mayHoldOlderValues reports whether anything may write the variable before the loop starts.
func (v *variable) mayHoldOlderValues() bool {
	if v.kind != localVariable || v.root.Param != nil {
		return true
	}
	written := false
	searchBack(v.loop.loop.Header.Instrs[0], func(in *ir.Instr) bool {
		written = written || !v.loop.contains(in) && v.isWrittenBy(in)
		return !written && !slices.Contains(v.root.Instr.LifetimeStarts(), in)
	})
	return written || v.loop.loop.Parent != nil && v.laterRead() != ""
}

// seenToFlow reports whether the run showed a value that the loop wrote to the variable being read as the test says.
func (v *variable) seenToFlow(test func(*profile.Dependency) bool) bool {
	if v.isRegister() {
		return false
	}
	return slices.ContainsFunc(v.loop.dependenciesFrom(), func(d *profile.Dependency) bool {
		return d.Type == profile.RAW && test(d) && v.isAccessedBy(d.Source) && !d.Source.IsBirth()
	})
}

// laterRead says where the variable may be read after the loop, or returns "".
func (v *variable) laterRead() string {
	l := v.loop
	if v.kind > globalVariable || v.seenToFlow(func(d *profile.Dependency) bool { return !l.staysInOneRun(d) }) {
		return "after the loop"
	}
	found := v.readAfterLoop(func(in *ir.Instr) bool {
		return in.Op != ir.Call || !v.isWrittenBy(in) || !l.Ran(in) || v.isUnseenIn(in)
	}, v.writeTest())
	if found == nil && !v.isScalar() {
		// After a partial write, only the run can vouch for a read.
		found = v.readAfterLoop(func(in *ir.Instr) bool { return !l.Ran(in) || v.isUnseenIn(in) }, v.isOverwrittenBy)
	}
	switch {
	case found != nil:
		return "at " + l.where(l.lineOf(found))
	case v.isRegister():
		return ""
	case slices.ContainsFunc(l.fn.Holders(v.root), func(o flow.Origin) bool { return o.Instr == nil }):
		return "perhaps later, through a pointer"
	case v.kind == globalVariable && v.hasOtherReaders():
		return "in other functions"
	default:
		return ""
	}
}

// mayBeReadLater is laterRead without the run's word for anything.
func (v *variable) mayBeReadLater() bool {
	if v.isRegister() {
		return false
	}
	return v.readAfterLoop(func(*ir.Instr) bool { return true }, v.isOverwrittenBy) != nil ||
		v.kind == globalVariable && (!v.isScalar() && len(v.loop.UsersOf(v.root.Global)) > 1 || len(v.loop.fn.Holders(v.root)) > 0)
}

// readAfterLoop returns a read that counts and that can be reached from the loop's end before a write, or nil.
func (v *variable) readAfterLoop(counts, writes func(*ir.Instr) bool) (found *ir.Instr) {
	l := v.loop
	searchFrom(l.after(), func(in *ir.Instr) bool {
		if found == nil && !l.contains(in) && v.isReadBy(in) && counts(in) {
			found = in
		}
		ends := in.CallsIntrinsic("llvm.lifetime.end") && slices.ContainsFunc(in.Args, v.isAt)
		return found == nil && !ends && (l.contains(in) || !writes(in))
	})
	return found
}

// after returns the blocks with which the function goes on when the loop ends.
func (l *instance) after() (blocks []*ir.Block) {
	if l.form.exit != nil && !l.scheme.Staged {
		return l.form.exit.Targets[1:]
	}
	for _, block := range l.loop.Blocks {
		for _, succ := range normalSuccs(block) {
			if !l.loop.Contains(succ) && !l.onlyEndsProgram(succ) {
				blocks = appendNew(blocks, succ)
			}
		}
	}
	return blocks
}

// hasOtherReaders reports whether some function may read a global without first writing it.
func (v *variable) hasOtherReaders() bool {
	l, global := v.loop, v.root.Global
	if !global.Internal && len(l.Uninstrumented) > 0 {
		return true
	}
	for _, function := range l.UsersOf(global) {
		f, exposed := l.Of(function), false
		if slices.ContainsFunc(f.Holders(v.root), func(o flow.Origin) bool { return o.Instr == nil }) || f.Returns.Includes(v.root) {
			return true
		}
		searchFrom(function.Body().Blocks[:1], func(in *ir.Instr) bool {
			if f == l.fn && l.contains(in) {
				return true
			}
			// What an array's reader got in the run is known, and a callee answers for itself.
			if reads(f, in, v.root) && slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return f.Origins(arg).Includes(v.root) }) {
				exposed = exposed || v.isScalar() || !l.Ran(in) || f.Unseen(in).Includes(v.root)
			}
			return !v.isScalar() || in.Op != ir.Store || !v.isAt(in.Args[1])
		})
		if exposed {
			return true
		}
	}
	return slices.ContainsFunc(global.Module.Globals, func(other *ir.Global) bool { return slices.Contains(other.Mentions(), global) })
}

// isWrittenAlike reports whether every iteration writes the same elements.
func (v *variable) isWrittenAlike() bool {
	l := v.loop
	for _, acc := range l.accesses {
		if !acc.writes || !v.overlaps(acc.shared) {
			continue
		}
		if acc.frame != l.root || acc.size == 0 || !l.isAlike(l.addressOf(acc)) || !l.runsAlike(acc.in.Block) {
			return false
		}
	}
	return true
}

// runsAlike reports whether a block runs unconditionally, within inner loops whose bounds are the same in every iteration.
func (l *instance) runsAlike(block *ir.Block) bool {
	for loop := block.Loop; ; block, loop = loop.Header, loop.Parent {
		if len(loop.Latches) != 1 || !block.Dominates(loop.Latches[0]) {
			return false
		}
		if loop == l.loop {
			return true
		}
		for _, b := range loop.Blocks {
			last := b.Terminator()
			leaves := slices.ContainsFunc(b.Succs, func(succ *ir.Block) bool { return !loop.Contains(succ) })
			if leaves && last.Op != ir.Call && (b != loop.Header || len(last.Args) == 0 || !l.isAlike(l.eval(l.root, last.Args[0]))) {
				return false
			}
		}
	}
}

// advancesSteadily reports whether a register only ever gains the same amount, once in each iteration.
func (l *instance) advancesSteadily(register *ir.Instr) bool {
	stores := slices.DeleteFunc(register.Stores(), func(store *ir.Instr) bool { return !l.contains(store) })
	return len(stores) > 0 && !slices.ContainsFunc(stores, func(store *ir.Instr) bool {
		return !isIncrement(store) || l.stepText(store.Args[0].Instr.Args[1]) == "" || !l.runsOnce(store)
	})
}

// stepText spells a constant, or a signed variable that the loop leaves alone; else it returns "".
func (l *instance) stepText(step ir.Value) string {
	if step.IsInt {
		return step.Text
	}
	if step.Is("sext") {
		step = step.Instr.Args[0]
	}
	register := step.LoadedRegister()
	if step.Is(ir.Load) && register == nil {
		return l.pointedStepText(step)
	}
	if register == nil || l.loop.Contains(register.Home()) || slices.ContainsFunc(register.Stores(), l.contains) {
		return ""
	}
	if source := l.fn.Variable(register.Name); source != nil && (source.Type.Kind == ir.Signed || source.Type.Size == 8) {
		return source.Name
	}
	return ""
}

// pointedStepText spells a step that a parameter points to, as Fortran's conventions have it, or returns "".
func (l *instance) pointedStepText(step ir.Value) string {
	pointer := step.Instr.Args[0].LoadedRegister()
	if pointer == nil || unstored(step.Instr.Args[0]).Param == nil || !l.eval(l.root, step).isInvariant() {
		return ""
	}
	if source := l.fn.Variable(pointer.Name); source != nil && source.Type.Elem().Kind == ir.Signed {
		return map[ir.DebugKind]string{ir.Pointer: "*"}[source.Type.Kind] + source.Name
	}
	return ""
}

// linearStep returns the step for a linear clause, or "".
func (v *variable) linearStep() string {
	l := v.loop
	if !v.isRegister() || !l.advancesSteadily(v.root.Instr) || v.typ.Kind != ir.Signed && v.typ.Kind != ir.Unsigned && v.typ.Kind != ir.Pointer {
		return ""
	}
	// Clang multiplies the step by the iteration's number in the counter's type, unless the step is wider.
	var widened, suffix string
	if v.typ.Size > 4 {
		widened, suffix = "1LL*", "LL"
	}
	var total int64
	stores := slices.DeleteFunc(slices.Clone(v.uses), func(in *ir.Instr) bool { return in.Op != ir.Store })
	for _, store := range stores {
		sum := store.Args[0].Instr
		switch amount := sum.Args[1]; {
		case sum.Op == ir.GEP && sum.Elem.Size != v.typ.Elem().Size:
			return ""
		case !amount.IsInt && len(stores) == 1 && sum.Op != "sub":
			return widened + l.stepText(amount)
		case !amount.IsInt:
			return ""
		case sum.Op == "sub":
			total -= amount.Int
		default:
			total += amount.Int
		}
	}
	if total == 0 {
		return ""
	}
	if total == 1 {
		return "1"
	}
	return strconv.FormatInt(total, 10) + suffix
}
