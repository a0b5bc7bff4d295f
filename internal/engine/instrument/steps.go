package instrument

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
)

// stepKind and maxSteps mirror runtime/body.h.
type stepKind uint8

const (
	readScalar stepKind = iota
	writeScalar
	readRange
	writeRange
	beginLife
	mark
	libraryCall
	enter

	maxSteps = 240
)

// step is something that code would have told a hook, had it not been logged.
type step struct {
	kind stepKind
	// frame is 1 + the index of the call that enters the function which holds the step, or 0.
	frame, site int
	size, grain int64
	callee      *ir.Function
	// witness is a column that is filled whenever a call is made, and firstColumn the callee's first.
	witness, firstColumn int
	// A step happens at an instruction of its frame; a column logs an address there.
	at      *ir.Instr
	address ir.Value
	// always marks a column that no branch skips.
	always bool
}

// steps are those of code without a cycle and of its callees. Columns are in the order in which they run.
type steps struct {
	columns, calls []step
	// hidesWrites is set if memory may change without a column: in a library, or on a thread that the code keeps in step with.
	hidesWrites bool
}

// add appends what other code does, which the call of that frame number enters, or 0 if it is the same function's.
func (s *steps) add(other steps, frame int, always bool) {
	columns, calls := len(s.columns), len(s.calls)
	s.hidesWrites = s.hidesWrites || other.hidesWrites
	moved := func(inner step) step {
		if inner.frame == 0 {
			inner.frame = frame
		} else {
			inner.frame += calls
		}
		inner.witness, inner.firstColumn, inner.always = inner.witness+columns, inner.firstColumn+columns, always && inner.always
		return inner
	}
	for _, column := range other.columns {
		s.columns = append(s.columns, moved(column))
	}
	for _, call := range other.calls {
		s.calls = append(s.calls, moved(call))
	}
}

func (s *steps) fit() bool { return len(s.columns)+len(s.calls) < maxSteps }

func (s *steps) callsLibrary() bool {
	return slices.ContainsFunc(s.calls, func(call step) bool { return call.kind == libraryCall })
}

// blockOf returns the block of the outermost function in which a step, or the call that leads to it, happens.
func (s *steps) blockOf(inner step) *ir.Block {
	for inner.frame > 0 {
		inner = s.calls[inner.frame-1]
	}
	return inner.at.Block
}

// loopSteps returns what an innermost loop would log, or nil if it is better hooked.
func (r *rewriter) loopSteps(loop *ir.Loop) *steps {
	if !hasPlainEdges(loop) || !mayBeLong(loop) {
		return nil
	}
	body := r.stepsOf(loop.Blocks, loop.Latches)
	if body == nil {
		return nil
	}
	// A column costs a little even where its step does not run, and has no pattern then.
	if always := slices.DeleteFunc(slices.Clone(body.columns), func(s step) bool { return !s.always }); 2*len(always) < len(body.columns) {
		return nil
	}
	return body
}

// mayBeLong rules out while loops, which are mostly short or irregular, and small constant bounds.
func mayBeLong(loop *ir.Loop) bool {
	const fewestTrips = 9
	exit := probe.ConditionExit(loop)
	if exit == nil {
		return false
	}
	test := exit.Args[0].Instr
	isUpward := test != nil && test.Op == ir.ICmp && slices.Contains([]string{"slt", "ult", "sle", "ule"}, test.Predicate)
	return !isUpward || !test.Args[1].IsInt || test.Args[1].Int >= fewestTrips
}

// hasPlainEdges reports whether the hooks at the ends of blocks run only when they should: the ways
// into the loop and back to its header have no other goal in it, and no way out starts another loop's iteration.
func hasPlainEdges(loop *ir.Loop) bool {
	if slices.ContainsFunc(loop.Header.Preds, func(pred *ir.Block) bool { return !loop.Contains(pred) && len(pred.Succs) != 1 }) {
		return false
	}
	for _, block := range loop.Blocks {
		for _, succ := range block.Succs {
			isHeader := succ.Loop != nil && succ.Loop.Header == succ
			if succ != loop.Header && (isHeader || loop.Contains(succ) && slices.Contains(loop.Latches, block)) {
				return false
			}
		}
	}
	return true
}

// calleeSteps returns what a function would log into its caller's row, or nil if it cannot.
func (r *rewriter) calleeSteps(f *ir.Function) *steps {
	if known, seen := r.callees[f]; seen {
		return known
	}
	r.callees[f] = nil // also stops a recursion
	if f.Rest != nil || len(f.Body().Blocks) == 0 || len(f.Body().Loops) > 0 {
		return nil
	}
	if !slices.ContainsFunc(f.Body().Blocks, func(block *ir.Block) bool { return block.Instrs[0].Op == ir.LandingPad }) {
		r.callees[f] = r.stepsOf(f.Body().Blocks, returnsOf(f))
	}
	return r.callees[f]
}

func returnsOf(f *ir.Function) []*ir.Block {
	return slices.DeleteFunc(slices.Clone(f.Body().Blocks), func(block *ir.Block) bool { return block.Terminator().Op != ir.Ret })
}

func leadsToAll(block *ir.Block, ends []*ir.Block) bool {
	return !slices.ContainsFunc(ends, func(end *ir.Block) bool { return !block.Dominates(end) })
}

func runsInEachIteration(block *ir.Block, loop *ir.Loop) bool { return leadsToAll(block, loop.Latches) }

// stepsOf lists the steps of blocks through which control flows to one of the ends.
func (r *rewriter) stepsOf(blocks, ends []*ir.Block) *steps {
	ordered, isAcyclic := ir.InOrder(blocks)
	if !isAcyclic {
		return nil
	}
	all := &steps{}
	for _, block := range ordered {
		own, ok := r.blockSteps(block)
		all.add(own, 0, leadsToAll(block, ends))
		if !ok || !all.fit() {
			return nil
		}
	}
	return all
}

func (r *rewriter) blockSteps(block *ir.Block) (own steps, ok bool) {
	plan := r.planOf(block.Function)
	for _, in := range block.Instrs {
		if in.Op == ir.Unknown || in.Op == ir.InlineAsm || in.MustTail {
			return own, false
		}
		own.hidesWrites = own.hidesWrites || in.Atomic || in.Volatile || in.Op == ir.Call && r.knownCallee(in) == nil && !isPlainIntrinsic(in)
		for _, index := range plan.at[in] {
			if site := plan.Sites[index]; site.Kind == probe.Call {
				ok = r.addCall(&own, index, in)
			} else {
				ok = own.addAccess(index, site, in)
			}
			if !ok || !own.fit() {
				return own, false
			}
		}
	}
	return own.withWitnesses(), true
}

func isPlainIntrinsic(call *ir.Instr) bool {
	return call.IsMarker() || probe.IsIntrinsic(call) && probe.ModelOf(call) != nil && !hasUnseenAccess(call)
}

func hasUnseenAccess(call *ir.Instr) bool {
	return slices.ContainsFunc(probe.Accesses(call), func(s probe.Site) bool { return s.IsUnseen() })
}

// withWitnesses lets one column of a block count all the entries into functions from it.
func (s *steps) withWitnesses() steps {
	witness := slices.IndexFunc(s.columns, func(column step) bool { return column.always })
	var result steps
	if witness < 0 && len(s.calls) > 0 {
		witness, result.columns = 0, []step{markAt(s.calls[0].at)}
	}
	result.add(*s, 0, true)
	for i, call := range result.calls {
		if call.kind == enter && call.frame == 0 {
			result.calls[i].witness = witness
		}
	}
	return result
}

func markAt(in *ir.Instr) step {
	return step{kind: mark, at: in, address: ir.Value{Text: "inttoptr (i64 1 to ptr)"}, always: true}
}

func (s *steps) addAccess(index int, site probe.Site, at *ir.Instr) (ok bool) {
	in := site.Instr
	column := step{site: index, size: site.Size.Bytes, at: at, address: site.Address, always: true}
	switch site.Kind {
	case probe.Local:
		column.kind, column.grain, ok = beginLife, grainOf(site), in == nil || len(in.Args) == 0
	case probe.Read, probe.Write:
		column.kind, ok = readRange, site.Size.Measure == libmodel.Fixed && site.Size.Times == libmodel.None && !comesAfter(site)
		if site.IsScalar() {
			column.kind = readScalar
		} else if size := site.Size; probe.IsIntrinsic(in) && size.Measure == libmodel.Counted && size.Times == libmodel.None {
			column.size, ok = in.Args[size.Arg].Int, in.Args[size.Arg].IsInt
		}
		if site.Kind == probe.Write {
			column.kind++
		}
	default:
	}
	s.columns = append(s.columns, column)
	return ok && column.size > 0 && site.Address.Type.Kind == ir.PointerType
}

func (r *rewriter) addCall(s *steps, index int, call *ir.Instr) (ok bool) {
	callee := call.Direct()
	if callee == nil {
		return false
	}
	if !probe.HasHooks(callee, r.unit.Owns(callee.Location().File)) {
		s.calls = append(s.calls, step{kind: libraryCall, site: index, at: call, witness: len(s.columns)})
		s.columns = append(s.columns, markAt(call))
		model := probe.ModelOf(call)
		return model != nil && isArithmetic(model) && !hasUnseenAccess(call)
	}
	inner := r.calleeSteps(callee)
	if inner == nil || r.knownCallee(call) == nil {
		return false
	}
	s.calls = append(s.calls, step{kind: enter, site: index, at: call, callee: callee, firstColumn: len(s.columns)})
	s.add(*inner, len(s.calls), true)
	return true
}
