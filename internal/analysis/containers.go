package analysis

import (
	"iter"
	"regexp"
	"slices"

	"lathe/internal/flow"
	"lathe/internal/ir"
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
		if len(l.reasons) > 0 {
			return
		}
		callee := call.Direct()
		inserts, packs := slices.Contains(mapSubscripts, callee.QualifiedName()), packedBits.MatchString(callee.Name)
		first := slices.IndexFunc(callee.Params, func(p *ir.Param) bool { return !p.Result })
		if !inserts && !packs && !slices.Contains(containerChanges, callee.ShortName()) || first < 0 || first >= len(call.Args) {
			continue
		}
		container := call.Args[first]
		if !l.isSharedContainer(f, call, container) {
			continue
		}
		name, at := l.nameAccess(f, call, container), l.where(l.lineOf(call))
		switch {
		case inserts:
			l.refuse(StaticDependency, "if the key is always there, use `at`; else use `find`",
				"`[]` at %s inserts into %s, which all iterations share, when the key is missing", at, name)
		case !packs:
			l.refuse(StaticDependency, "", "`%s` at %s may change %s, which all iterations share", callee.ShortName(), at, name)
		case l.changesContents(f, container):
			l.refuse(StaticDependency, "use `std::vector<char>`",
				"the loop changes %s, used at %s, whose neighbouring elements share a word", name, at)
		}
	}
}

// isSharedContainer trusts the run for a container that an index picks, if the call was seen to write.
func (l *instance) isSharedContainer(f *frame, call *ir.Instr, container ir.Value) bool {
	memory, address := l.sharedPart(f.lift(f.fn.Origins(container))), l.eval(f, container)
	if len(memory) == 0 || l.isPerThread(memory) || address.isOwn() {
		return false
	}
	return address.change() <= inner || address.fromData() && !slices.ContainsFunc(l.accesses, func(acc access) bool {
		return acc.ran && acc.writes && acc.frame.isUnder(f, call)
	})
}

func (l *instance) changesContents(f *frame, container ir.Value) bool {
	own := f.fn.Origins(container)
	contents := f.lift(slices.Concat(own, f.fn.Behind(own)))
	return slices.ContainsFunc(l.accesses, func(acc access) bool {
		return acc.writes && l.IsStandard(acc.frame.fn.Function) && overlap(acc.shared, contents)
	})
}

func overlap(a, b flow.Origins) bool {
	return slices.ContainsFunc(a, func(o flow.Origin) bool { return slices.ContainsFunc(b, o.Overlaps) })
}
