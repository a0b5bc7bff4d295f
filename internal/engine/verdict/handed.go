package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/source"
)

// Handed is a variable whose value passes from one part of an iteration to a later one, which runs in another loop.
type Handed struct {
	Name     string
	Type     Type
	Declared source.Position
	// From is the first part that sets it. IsOuter marks one that is declared before the loop, or in its header.
	From    Part
	IsOuter bool
	// IsWoundBack marks one that must have its iteration's value again if a tail ends the loop.
	IsWoundBack bool
	// IsLine marks a pointer to the block that getline fills, and Capacity then names the variable with its size.
	IsLine   bool
	Capacity string
	// Uses are the offsets of the code that mentions it, and Writes of the code that may change it.
	Uses, Writes []int
}

// findHanded lists what the parts pass on. Locals of the body and registers need no asking.
func (l *instance) findHanded() {
	for _, alloca := range l.fn.Body().Instrs {
		root := flow.Root{Instr: alloca}
		if v := l.fn.Variable(alloca.Name); alloca.Op == ir.Alloca && v != nil && !v.Artificial && (alloca.Register || l.isIterationLocal(flow.Origin{Root: root}) || root == l.form.counter) &&
			!l.isAside(flow.Origin{Root: root}) {
			d := &Datum{Name: v.Name, Type: l.typeOf(v), typ: v.Type, datumKey: datumKey{root: root},
				Declared: source.Position{Place: l.PlaceOf(l.fn.Function, v.Declared), Column: v.Declared.Column}}
			l.hand(d, l.isIterationLocal(flow.Origin{Root: root}))
		}
	}
	for _, d := range l.scheme.Handed {
		if !slices.ContainsFunc(l.handed, func(h *Handed) bool { return h.Name == d.Name }) && !l.hand(d, false) {
			l.refuse(StaticDependency, "`%s` is shared by the iterations", d.Name)
		}
	}
	// The iterator of a range-based loop is handed on with every item.
	for _, in := range l.form.increment {
		for _, arg := range in.Args {
			if v := l.fn.Variable(arg.Text); arg.Is(ir.Alloca) && v != nil && v.Artificial {
				l.aside = append(l.aside, &Datum{datumKey: datumKey{root: flow.Root{Instr: arg.Instr}}})
			}
		}
	}
}

// hand reports whether a variable passes between parts, and if so checks that a copy of it will do.
func (l *instance) hand(d *Datum, isFresh bool) bool {
	uses := l.mentionsOf(d.root)
	changes := slices.DeleteFunc(slices.Clone(l.statement), func(in *ir.Instr) bool {
		_, written := l.fn.Touches(in)
		return in.IsMarker() || isDestructor(in) || !slices.ContainsFunc(written, d.owns) && (!d.isPointee || !written.Includes(d.holder))
	})
	h := &Handed{Name: d.Name, Type: d.Type, Declared: d.Declared, From: Tail, IsOuter: !isFresh, Uses: l.offsetsOf(uses), Writes: l.offsetsOf(changes)}
	for _, in := range changes {
		h.From = min(h.From, l.partOf(located{l.root, in}))
	}
	if isFresh && l.bornAt(d.root.Instr) >= l.scheme.Body.Start {
		h.From = min(h.From, l.partAt(l.bornAt(d.root.Instr)))
	}
	if !slices.ContainsFunc(uses, func(in *ir.Instr) bool {
		part := l.partOf(located{l.root, in})
		return part > h.From && l.scheme.separates(h.From, part) && !isDestructor(in) && (isFresh || l.mayGetValueAcross(d, in, part))
	}) {
		return false
	}
	if problem := l.problemOfHanding(d, h, changes); problem != "" {
		o := l.refuse(StaticDependency, "`%s` cannot be handed from one part of the loop to the next: %s", d.Name, problem)
		o.underAll(l.root, changes)
	}
	if l.handed = append(l.handed, h); !isFresh {
		if l.aside = append(l.aside, d); d.isPointee {
			l.aside = append(l.aside, &Datum{datumKey: datumKey{root: d.holder}})
		}
	}
	return true
}

// mayGetValueAcross reports whether a use of a variable may see what another part stored.
func (l *instance) mayGetValueAcross(d *Datum, use *ir.Instr, part Part) bool {
	if d.root.Instr == nil || !d.root.Instr.Register {
		return true
	}
	if use.Op != ir.Load {
		return false
	}
	stores, _ := l.fn.SSA().Stores(l.fn.SSA().Reaching(use))
	return slices.ContainsFunc(stores, func(store *ir.Instr) bool { return l.contains(store) && l.partOf(located{l.root, store}) != part })
}

func (l *instance) problemOfHanding(d *Datum, h *Handed, changes []*ir.Instr) string {
	isChangedLater := slices.ContainsFunc(changes, func(in *ir.Instr) bool { return l.partOf(located{l.root, in}) != Head })
	switch {
	case d.isPointee:
		if h.IsLine, h.Capacity = true, l.capacityOfLine(d); h.Capacity == "" {
			return "it points to memory that all iterations use"
		}
	case d.Kind != Named || d.root.Param != nil || d.Type.Kind == ir.Array && (!d.Type.IsPlain || d.Type.Bytes == 0):
		return "it cannot be copied"
	case !d.Type.IsPlain && !d.Type.IsValue:
		return "a copy of it would share its memory"
	case borrows(d.typ, 0) && l.pointsIntoIteration(d, h.From):
		return "it may point to something that is gone by then"
	}
	switch isRegister := d.root.Instr != nil && d.root.Instr.Register; {
	case !h.IsOuter:
	case !isRegister && !l.isReachedOnlyByName(d):
		return "the loop also reaches it by another way"
	case slices.ContainsFunc(l.mentionsOf(d.root), func(in *ir.Instr) bool { return l.partOf(located{l.root, in}) < h.From }):
		return "an earlier part needs its value"
	case !isChangedLater:
	case isRegister:
		if l.exposedRead(d.root.Instr) != nil || l.isReadLater(d.root, d.typ) {
			return "its value outlives the iteration"
		}
	case !l.keepsToIteration(d, Work) || l.isReadUnseenLater(d) || h.From != Head && l.readsOlderValues(d):
		return "its value outlives the iteration"
	default:
		l.assumeThat("what an iteration leaves in `%s` is not read after it", d.Name)
	}
	return ""
}

// isReadLater reports whether code after the loop may read what the loop leaves in a register.
func (l *instance) isReadLater(register flow.Root, t *ir.DebugType) bool {
	return (&variable{loop: l, root: register, typ: t, bytes: t.Size}).laterRead() != ""
}

// pointsIntoIteration reports whether a variable may lead to a local of the body, to what such a local owns, or to an open file.
func (l *instance) pointsIntoIteration(d *Datum, from Part) bool {
	return slices.ContainsFunc(l.fn.Behind(flow.Origins{{Root: d.root, Offset: flow.AnyOffset}}), func(o flow.Origin) bool {
		switch {
		case o.Root == d.root || o.Instr == nil:
			return false
		case from == Work && slices.ContainsFunc(l.scheme.Handed, func(other *Datum) bool { return other.Type.Kind == ir.Array && other.owns(o) }):
			return false // The work uses such an array where it lies in the batch.
		case o.IsLocal():
			return l.isIterationLocal(o) || !l.isOwnElementOf(o, from)
		case !l.isIterationLocal(o):
			return false
		default:
			return l.TraitsOf(o.Instr)&libmodel.IO != 0 && d.typ.Elem().Name == "_IO_FILE" || l.ModuleOf(l.fn.Function).CXX && (d.Type.IsPlain || !slices.ContainsFunc(o.Instr.Args, func(arg ir.Value) bool {
				return l.fn.Origins(arg).Includes(d.root)
			}))
		}
	})
}

// isOwnElementOf reports whether one part of the iterations writes a local only at places of their own, so that pointers into it stay good.
func (l *instance) isOwnElementOf(o flow.Origin, part Part) bool {
	return !slices.ContainsFunc(l.writes, func(write access) bool {
		return write.shared.Includes(o.Root) && (l.partOfAccess(write) == part || l.isAside(o)) && !l.isOwn(l.addressOf(write))
	})
}

func readsLine(in *ir.Instr) bool {
	return in != nil && in.Op == ir.Call && slices.Contains([]string{"getline", "getdelim", "__getdelim"}, in.CalleeName())
}

// capacityOfLine returns the name of getline's second argument, if only that call in the head sets a pointer and its size.
func (l *instance) capacityOfLine(d *Datum) (name string) {
	for _, in := range l.instrs {
		if _, written := l.fn.Touches(in); !written.Includes(d.holder) {
			continue
		}
		if !readsLine(in) || name != "" || l.partOf(located{l.root, in}) != Head ||
			!in.Args[1].Is(ir.Alloca) || len(l.mentionsOf(flow.Root{Instr: in.Args[1].Instr})) != 1 {
			return ""
		}
		name = l.localName(in.Args[1].Instr)
	}
	return name
}

// checkMoves refuses a scheme that runs some code of an iteration before other code on which it depends.
func (l *instance) checkMoves() {
	if l.scheme.Body == (Range{}) || len(l.obstacles) > 0 {
		return
	}
	// A header that is not staged runs between the iterations, as before.
	under, start := map[*ir.Instr][]access{}, l.scheme.Body.Start
	if l.scheme.Staged {
		start = 0
	}
	for _, acc := range l.accesses {
		under[acc.frame.outermost(acc.in)] = append(under[acc.frame.outermost(acc.in)], acc)
	}
	for _, first := range l.instrs {
		part := l.partOf(located{l.root, first})
		if part == Head || first.IsMarker() || isDestructor(first) || first.Op != ir.Call && first.Op != ir.Load && first.Op != ir.Store {
			continue
		}
		search(first, func(second *ir.Instr) bool {
			if !l.contains(second) || second == l.loop.Header.Instrs[0] || len(l.obstacles) > 0 {
				return false
			}
			// What the work declares is destroyed after an ordered tail, as before.
			if l.partOf(located{l.root, second}) < part && !second.IsMarker() && l.offsetOf(second) >= start && !l.closesBody(second.Location()) &&
				(l.shareLocal(first, second) || l.shareMemory(under[first], under[second])) {
				l.refuse(StaticDependency, "the code at %s must run before that at %s", l.where(l.lineOf(first)), l.where(l.lineOf(second)))
			}
			return true
		})
	}
}

// shareLocal reports whether one instruction writes a variable of the iteration's or the thread's own that another uses.
func (l *instance) shareLocal(first, second *ir.Instr) bool {
	firstReads, firstWrites := l.fn.Touches(first)
	secondReads, secondWrites := l.fn.Touches(second)
	isAdvance := l.partOf(located{l.root, second}) == Head
	conflicts := func(written, used flow.Origins) bool {
		return slices.ContainsFunc(written, func(o flow.Origin) bool {
			isTemporary := o.IsLocal() && l.fn.Variable(o.Instr.Name) == nil
			isOwn := l.isIterationLocal(o) || l.isAside(o) || o.IsLocal() && o.Instr.Register
			return isOwn && !isTemporary && slices.ContainsFunc(used, o.Overlaps)
		})
	}
	// The later parts have their copies of what the step changes.
	return conflicts(firstWrites, slices.Concat(secondReads, secondWrites)) || !isAdvance && conflicts(secondWrites, firstReads)
}

func (l *instance) shareMemory(first, second []access) bool {
	for _, a := range first {
		for _, b := range second {
			if l.Spend(1); !a.writes && !b.writes || a.tag.Excludes(b.tag) || l.isSetAside(a.shared) || l.isSetAside(b.shared) ||
				l.isCounter(l.addressOf(b)) || l.aliasOf(a.shared, b.shared) == flow.NoAlias {
				continue
			}
			if gap, isConstant := l.addressOf(a).distanceFrom(l.addressOf(b)); isConstant && a.size > 0 && b.size > 0 {
				if gap < b.size && -gap < a.size {
					return true
				}
			} else if l.metWithinIteration(a.place(), b.place()) {
				return true
			} else if l.partOfAccess(b) == Head {
				l.assumeThat("the loop's body does not change what its header steps through")
			} else {
				l.assume(l.assumeApart(a, b, false))
			}
		}
	}
	return false
}

func (l *instance) metWithinIteration(a, b located) bool {
	for _, c := range a.frame.contexts {
		for _, d := range l.bySource[c] {
			if d.Source.Instr == a.in && d.Sink.Instr == b.in && l.staysInOneRun(d) && !l.carries(d) {
				return true
			}
		}
	}
	return false
}
