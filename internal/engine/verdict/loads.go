package verdict

import (
	"regexp"
	"slices"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// loadKey identifies what is loaded from memory that keeps its value.
type loadKey struct {
	base   *base
	offset affine.Expr
	t      string
}

func (l *instance) evalLoad(f *frame, load *ir.Instr) value {
	if v, ok := l.evalSelection(f, load); ok {
		return v
	}
	address := l.eval(f, load.Args[0])
	v := l.loadFrom(f, load, address, 0)
	if v.base != nil && v.base.holder != nil && v.base.holder.equals(address) && l.loadsBuffer(f, address) {
		v.base.isOwned = true
	}
	// Only a rewrite's guard looks into the callees, for an option that turns on their output.
	if v.isInvariant() && (f == l.root && l.contains(load) || f != l.root && l.scheme.Guards && l.IsUser(f.fn.Function)) {
		l.nameLoaded(f, load, v)
	}
	return v
}

// evalSelection reads through the reference that std::min or std::max returns.
func (l *instance) evalSelection(f *frame, load *ir.Instr) (v value, ok bool) {
	call := load.Args[0].Instr
	if call == nil || call.Op != ir.Call || load.Type.Kind != ir.IntType {
		return v, false
	}
	selector := l.selectorOf(call)
	if selector.operator == "" {
		return v, false
	}
	r := readingOf(selector.kind)
	operand := func(i int) affine.Expr { return l.loadFrom(f, load, l.eval(f, call.Args[i]), 0).as(r, load.Type) }
	return extreme(operand(0), operand(1), selector.operator == "max", r), true
}

// loadFrom returns what a load would get from an address.
func (l *instance) loadFrom(f *frame, load *ir.Instr, address value, copies int) value {
	m := &meaning{isUnsigned: isUsedUnsigned(load)}
	if address.base == nil {
		return l.unknown(f, load.Block, load.Type, m)
	}
	if l.isCounter(address) && !l.isBefore(f, load.Block) {
		return l.evalCounter(f, load)
	}
	if local := address.base.local; local.in != nil && local.in.Op == ir.Alloca && copies < maxCallDepth {
		if v, ok := l.forward(f, load, address, copies); ok {
			return v
		}
	}
	if address.base.isFresh {
		return l.unknown(f, load.Block, load.Type, m)
	}
	make := func(v value) value {
		if m.load = (located{f, load}); v.base != nil {
			v.base.holder, v.base.load, v.base.isEarlier = &address, m.load, l.isBefore(f, load.Block)
		}
		return v
	}
	key := loadKey{address.base, address.Expr, load.Type.Text}
	switch memory := l.memoryAt(located{f, load}); {
	case l.isBefore(f, load.Block):
		return make(l.symbol(load.Type, m))
	case address.isInvariant() && !l.isWrittenByName(memory):
		// A write through another name is one more pair of accesses to test.
		return l.once(key, func() value { return make(l.symbol(load.Type, m)) })
	case address.isInvariant():
		m.load = located{f, load}
		return l.unknown(f, load.Block, load.Type, m)
	case l.isReadOnly(located{f, load}):
		return l.once(key, func() value {
			if hasTerm(address.whole(), func(t *affine.Term) bool {
				return t.Kind == affine.Varying || t.Kind == affine.Counter && t.Expr != l.iteration
			}) {
				return make(l.typed(load.Type, m, l.table.Varying))
			}
			return make(l.typed(load.Type, m, l.table.PerIteration))
		})
	}
	if store := l.storeBefore(f, load, address); store != nil {
		return l.eval(f, store.Args[0])
	}
	return make(l.unknown(f, load.Block, load.Type, m))
}

func (l *instance) memoryAt(load located) flow.Origins {
	return load.frame.lift(load.frame.fn.Origins(load.in.Args[0]))
}

// writesTo yields the loop's writes that may be to what a load reads.
func (l *instance) writesTo(load located) (writes []access) {
	memory, tag := l.memoryAt(load), load.in.Tag()
	for _, write := range l.writes {
		if l.Spend(1); write.shared.Overlaps(memory) && !write.tag.Excludes(tag) {
			writes = append(writes, write)
		}
	}
	return writes
}

func (l *instance) isReadOnly(load located) bool { return load.in != nil && len(l.writesTo(load)) == 0 }

// isWrittenByName reports whether the loop writes the very variable or member, which it may then privatize.
func (l *instance) isWrittenByName(memory flow.Origins) bool {
	root, ok := memory.Only()
	return ok && slices.ContainsFunc(l.written[root], func(o flow.Origin) bool {
		isVariable := root.Global != nil || o.IsLocal()
		return o.Overlaps(memory[0]) && (isVariable || o.Offset != flow.AnyOffset && memory[0].Offset != flow.AnyOffset)
	})
}

// storeBefore returns the store from which a load gets its value, if that is the only write to the memory.
func (l *instance) storeBefore(f *frame, load *ir.Instr, address value) *ir.Instr {
	writes := l.writesTo(located{f, load})
	if len(writes) != 1 {
		return nil
	}
	if store := writes[0].in; writes[0].frame == f && store.Op == ir.Store && store.Dominates(load) && store.AccessType().Text == load.Type.Text &&
		(store.Block.Loop == nil || store.Block.Loop.Contains(load.Block)) && l.addressOf(writes[0]).equals(address) {
		return store
	}
	return nil
}

var (
	bufferOwner    = regexp.MustCompile(`^std::(vector|basic_string|unique_ptr)::`)
	bufferAccessor = []string{"operator[]", "at", "data", "c_str", "front", "begin", "cbegin", "get", "operator*", "operator->"}
)

// loadsBuffer reports whether a container reads the start of its buffer, which is its first member.
func (l *instance) loadsBuffer(f *frame, address value) bool {
	outer, call := l.outsideLibrary(f, nil)
	if call == nil || call.Direct() == nil || !slices.Contains(bufferAccessor, call.Direct().ShortName()) {
		return false
	}
	return bufferOwner.MatchString(call.Direct().QualifiedName()) && l.eval(outer, objectOf(call)).equals(address)
}

// localWrite is a store to a local, or a copy into it, at a constant offset.
type localWrite struct {
	located
	offset, size int64
}

// forward returns the value of a part of a local that is written only once.
func (l *instance) forward(f *frame, load *ir.Instr, address value, copies int) (v value, ok bool) {
	local := address.base.local
	offset, isConstant := address.Const()
	writes, areAll := l.writesOf(local)
	writes = slices.DeleteFunc(slices.Clone(writes), func(w localWrite) bool { return w.offset >= offset+load.Type.Size || offset >= w.offset+w.size })
	if !isConstant || !areAll || len(writes) != 1 {
		return v, false
	}
	w := writes[0]
	// The write must happen once in the local's life, and for a local from before the loop, before the loop.
	block := w.in.Block
	for inner := w.frame; inner != local.frame; inner = inner.parent {
		if block.Loop != nil {
			return v, false
		}
		block = inner.call.Block
	}
	switch {
	case block.Loop != nil && !block.Loop.Contains(local.in.Home()):
		return v, false
	case w.in.Op == ir.Store:
		return l.eval(w.frame, w.in.Args[0]), w.offset == offset && w.in.AccessType().Text == load.Type.Text
	case !w.in.CallsIntrinsic("llvm.memcpy") || w.offset > offset:
		return v, false
	}
	source := l.eval(w.frame, w.in.Args[1])
	source.Expr = source.Plus(offset - w.offset)
	if source.base == nil || source.base.local.in == nil || l.isBefore(w.frame, w.in.Block) != l.isBefore(f, load.Block) && l.isCounter(source) {
		return v, false
	}
	if l.isCounter(source) {
		return l.evalCounter(f, load), true
	}
	return l.forward(f, load, source, copies+1)
}

// writesOf lists the writes to a local, within its frame and the calls that are given its address.
func (l *instance) writesOf(local located) ([]localWrite, bool) {
	if known, seen := l.localWrites[local]; seen {
		return known, known != nil
	}
	l.localWrites[local] = nil // also while they are being listed
	root := flow.Root{Instr: local.in}
	if local.in.Op != ir.Alloca || slices.ContainsFunc(local.frame.fn.Holders(root), func(o flow.Origin) bool { return !o.IsLocal() }) {
		return nil, false
	}
	writes := []localWrite{}
	if !l.listWrites(local, local.frame, local.frame.fn.Body().Instrs, &writes) {
		return nil, false
	}
	l.localWrites[local] = writes
	return writes, true
}

// maxLocalWrites is past what a local that is worth following has.
const maxLocalWrites = 32

func (l *instance) listWrites(local located, f *frame, instrs []*ir.Instr, writes *[]localWrite) bool {
	for _, in := range instrs {
		if in.Op == ir.Load || in.Op == ir.Store && in.Args[1].IsRegister() || in.IsMarker() {
			continue
		}
		_, written := f.fn.Touches(in)
		for inner := f; inner != local.frame && len(written) > 0; inner = inner.parent {
			written = inner.parent.fn.Lift(inner.call, written)
		}
		if !written.Includes(flow.Root{Instr: local.in}) {
			continue
		}
		target, size := ir.Value{}, int64(0)
		switch {
		case in.Op == ir.Store:
			target, size = in.Args[1], in.AccessType().Size
		case in.CallsIntrinsic("llvm.memcpy"), in.CallsIntrinsic("llvm.memset"):
			target, size = in.Args[0], in.Args[2].Int
		case in.Op == ir.Call && l.calleeFrame(f, in) != nil:
			if callee := l.calleeFrame(f, in); l.listWrites(local, callee, callee.fn.Body().Instrs, writes) {
				continue
			}
		}
		if size == 0 || len(*writes) > maxLocalWrites {
			return false
		}
		address := l.eval(f, target)
		offset, isConstant := address.Const()
		if !isConstant || address.base == nil || address.base.local != local {
			return false
		}
		*writes = append(*writes, localWrite{located{f, in}, offset, size})
	}
	return true
}

// isCounter reports whether an address is that of the judged loop's counter, where that is no register.
func (l *instance) isCounter(address value) bool {
	counter := l.form.counter
	return address.base != nil && address.Expr == l.table.Const(0) && (counter.Instr != nil && address.base.local == located{l.root, counter.Instr} ||
		counter.Global != nil && address.base == l.named[counter.Global].base)
}

func (l *instance) evalCounter(f *frame, load *ir.Instr) value {
	r, ok := l.counterInMemory(load.Type)
	if !ok || l.tester == nil {
		return l.unknown(f, load.Block, load.Type, &meaning{})
	}
	r.first.Expr = r.first.Add(r.step.Mul(l.iteration))
	return r.first
}

// counterInMemory reads the recurrence of an iterator, a global, or a local whose address is taken, from the loop's header.
func (l *instance) counterInMemory(t *ir.Type) (r recurrence, ok bool) {
	update := located{l.root, l.form.update}
	if update.in.Op == ir.Call {
		var writes []localWrite
		if !l.listWrites(located{l.root, l.form.counter.Instr}, l.root, []*ir.Instr{update.in}, &writes) || len(writes) != 1 || writes[0].offset != 0 {
			return r, false
		}
		update = writes[0].located
	}
	if update.in.Op != ir.Store || !isIncrement(update.in) || update.in.AccessType().Text != t.Text || !l.form.isCanonical {
		return r, false
	}
	r.step = l.amountOf(update.frame, update.in.Args[0].Instr)
	r.first = l.once("first value of the counter", func() value {
		if l.form.assignment != nil {
			return l.eval(l.root, l.form.assignment.Args[0])
		}
		return l.symbol(t, &meaning{isUnsigned: !update.in.Args[0].Instr.NoSignedWrap})
	})
	return r, r.step.Invariant()
}
