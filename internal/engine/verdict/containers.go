package verdict

import (
	"iter"
	"regexp"
	"slices"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// containerChanges may leave a container alone on the profiled input, and change it on another.
var containerChanges = []string{"erase", "erase_if", "extract", "remove", "remove_if", "clear", "insert", "emplace", "try_emplace",
	"back_inserter", "front_inserter", "inserter"}

var (
	mapSubscripts = []string{"std::map::operator[]", "std::unordered_map::operator[]"}
	// packedBits matches the symbols of the methods of vector<bool> and bitset.
	packedBits = regexp.MustCompile(`^_ZNK?St(3__1)?(6vectorIb|6bitsetI)`)
)

// standardCalls yields the calls that the project's code makes into the standard library within an iteration.
func (l *instance) standardCalls() iter.Seq2[*frame, *ir.Instr] {
	return func(yield func(*frame, *ir.Instr) bool) {
		for _, f := range l.frames {
			if !l.IsUser(f.fn.Function) {
				continue
			}
			for _, in := range f.fn.Body().Instrs {
				callee := in.Direct()
				if callee != nil && (f != l.root || l.contains(in)) && !f.fn.Ignorable(in.Block) && l.IsStandard(callee) && !yield(f, in) {
					return
				}
			}
		}
	}
}

// checkContainers refuses a loop that may change a container which its iterations share, though the run showed no conflict.
func (l *instance) checkContainers() {
	for f, call := range l.standardCalls() {
		if owner, _ := f.initializerOf(call); owner != nil || l.commute(located{f, call}, located{f, call}) {
			continue
		}
		if len(l.obstacles) == 0 {
			l.checkContainerCall(f, call)
		}
		if len(l.obstacles) == 0 && l.partOf(located{f, call}) == Work {
			l.checkIdleWrites(f, call)
		}
	}
}

func (l *instance) checkContainerCall(f *frame, call *ir.Instr) {
	callee := call.Direct()
	inserts, packs := slices.Contains(mapSubscripts, callee.QualifiedName()), packedBits.MatchString(callee.Name)
	first := slices.IndexFunc(callee.Params, func(p *ir.Param) bool { return !p.Result })
	if !inserts && !packs && !slices.Contains(containerChanges, callee.ShortName()) || first < 0 || first >= len(call.Args) {
		return
	}
	container := call.Args[first]
	if !l.isSharedContainer(f, call, container) {
		return
	}
	name, at := l.nameAccess(f, call, container), l.where(l.lineOf(call))
	switch {
	case inserts:
		l.refuse(StaticDependency, "`[]` at %s inserts into %s, which all iterations share, when the key is missing", at, name).
			under(located{f, call}).about(f.lift(f.fn.Origins(container)))
	case !packs:
		l.refuseChange(f, call, container)
	case l.changesContents(f, container):
		l.refuse(StaticDependency, "the loop changes %s, used at %s, whose neighbouring elements share a word", name, at).under(located{f, call})
	}
}

const unpackedBitsHint = "use `std::vector<char>`: the elements of a `std::vector<bool>` share words"

// hasOwnBits reports whether the iterations give different indexes to each `[]` on a vector<bool>.
func (l *instance) hasOwnBits() bool {
	indexes := map[affine.Expr]bool{}
	for f, call := range l.standardCalls() {
		if callee := call.Direct(); packedBits.MatchString(callee.Name) && callee.ShortName() != "size" {
			index := l.eval(f, call.Args[len(call.Args)-1])
			if callee.QualifiedName() != "std::vector::operator[]" || hasTerm(index.Expr, isUnknown) || !l.isOwn(index) {
				return false
			}
			indexes[index.Expr] = true
		}
	}
	return len(indexes) == 1
}

// checkIdleWrites refuses a call that may write to the same shared data in every iteration, and had nothing to write in the run.
func (l *instance) checkIdleWrites(f *frame, call *ir.Instr) {
	functions := l.Target(call).Functions
	if len(functions) != 1 || functions[0].ShortName() == "operator()" {
		return
	}
	for _, o := range l.Of(functions[0]).Writes {
		if o.Param == nil || o.Param.Index >= len(call.Args) {
			continue
		}
		acc := access{frame: f, in: call, shared: l.sharedPart(f.lift(f.fn.Lift(call, flow.Origins{o})))}
		if len(acc.shared) == 0 || l.isSetAside(acc.shared) {
			continue
		}
		target := l.containerOf(f, call.Args[o.Param.Index])
		if l.eval(f, target).isInvariant() && !l.wroteInRun(f, call) &&
			!l.isPerThread(acc.shared) && !l.isCovered(acc) && !l.isForOneIteration(acc) {
			l.refuseChange(f, call, target)
			return
		}
	}
}

func (l *instance) refuseChange(f *frame, call *ir.Instr, container ir.Value) {
	l.refuse(StaticDependency, "`%s` at %s may change %s, which all iterations share",
		call.Direct().ShortName(), l.where(l.lineOf(call)), l.nameAccess(f, call, container)).
		under(located{f, call}).about(f.lift(f.fn.Origins(container)))
}

var rangeEnds = []string{"begin", "end", "rbegin", "rend"}

// containerOf returns the container if a value is its begin() or end(), and else the value itself.
func (l *instance) containerOf(f *frame, value ir.Value) ir.Value {
	unpacked := func(v ir.Value) ir.Value {
		if v.Is("ptrtoint") || v.Is("inttoptr") {
			return v.Instr.Args[0]
		}
		return v
	}
	if value = unpacked(value); !value.Is(ir.Load) || !value.Instr.Args[0].Base().Is(ir.Alloca) {
		return value
	}
	temporary := value.Instr.Args[0].Base().Instr
	for _, in := range f.fn.Body().Instrs {
		if in.Op == ir.Store && in.Args[1].Base().Instr == temporary && unpacked(in.Args[0]).Is(ir.Call) && f.fn.Variable(temporary.Name) == nil {
			if call := unpacked(in.Args[0]).Instr; call.Direct() != nil && len(call.Args) == 1 && slices.Contains(rangeEnds, call.Direct().ShortName()) {
				return call.Args[0]
			}
		}
	}
	return value
}

// wroteInRun reports whether a call was seen to write to shared memory.
func (l *instance) wroteInRun(f *frame, call *ir.Instr) bool {
	return slices.ContainsFunc(l.accesses, func(acc access) bool { return acc.ran && acc.writes && acc.frame.isUnder(f, call) })
}

// isSharedContainer trusts the run for a container that an index picks, if the call was seen to write.
func (l *instance) isSharedContainer(f *frame, call *ir.Instr, container ir.Value) bool {
	memory, address := l.sharedPart(f.lift(f.fn.Origins(container))), l.eval(f, container)
	if len(memory) == 0 || l.isPerThread(memory) || l.isSetAside(memory) || l.isOwn(address) {
		return false
	}
	if at := (located{f, call}); l.partOf(at) != Work {
		return slices.ContainsFunc(l.accesses, func(acc access) bool { return acc.shared.Overlaps(memory) && !l.areInOrder(at, acc.place()) })
	}
	return l.isAlike(address) || !l.wroteInRun(f, call)
}

func (l *instance) changesContents(f *frame, container ir.Value) bool {
	own := f.fn.Origins(container)
	contents := f.lift(slices.Concat(own, f.fn.Behind(own)))
	return slices.ContainsFunc(l.accesses, func(acc access) bool {
		return acc.writes && l.IsStandard(acc.frame.fn.Function) && acc.shared.Overlaps(contents)
	})
}
