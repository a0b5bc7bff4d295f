package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// Scratch describes data that each iteration fills for itself, so that each thread can have a copy.
type Scratch struct {
	// IsPreset is set when the loop reads what the program put there before it.
	IsPreset bool
	// Routes are the offsets of the names by which the loop reaches a Member: its own, and those of methods.
	Routes []int
	// IsInCallee is set when a callee reaches it other than through an argument.
	IsInCallee bool
	// With are the other members that those methods change, which must be scratch space too.
	With []*Datum
	// Partners are those with which the loop exchanges it. They are scratch space together or not at all.
	Partners []*Datum
}

// Scratch returns how a datum is scratch space, if it is.
func (s *Study) Scratch(d *Datum) (scratch Scratch, ok bool) {
	l := s.base
	l.Within(l.Budget, func() {
		s.findPartners(d)
		scratch.Partners = d.partners
		if ok = !s.IsRecursive && l.isFilledAndRead(d) && l.isReachedOnlyByName(d) && !l.showsHistory(d) && l.keepsToIteration(d, Work) && !l.isReadUnseenLater(d); !ok {
			return
		}
		scratch.IsPreset = l.readsOlderValues(d)
		for test, isDrained := range l.drained {
			d.isDrained = d.isDrained || isDrained && slices.ContainsFunc(test.frame.lift(test.frame.fn.Origins(test.in.Args[0])), d.owns)
		}
		scratch.IsInCallee = d.root.Global != nil && l.isNamedByCallee(d.root)
		if d.Kind == Member {
			ok = s.findRoutes(d, &scratch)
		}
	})
	return scratch, ok
}

func (l *instance) touchesDatum(d *Datum, end profile.Access) bool {
	return slices.ContainsFunc(l.memoryOf(end), d.owns)
}

// isFilledAndRead reports whether iterations were seen to read what they wrote to a datum, and no write to a fixed place in it went unseen.
func (l *instance) isFilledAndRead(d *Datum) bool {
	writes := slices.DeleteFunc(slices.Clone(l.writes), func(write access) bool { return !slices.ContainsFunc(write.shared, d.owns) })
	return slices.ContainsFunc(l.dependenciesFrom(), func(dep *profile.Dependency) bool {
		return dep.Type == profile.RAW && !dep.Source.IsBirth() && l.touchesDatum(d, dep.Source) && l.staysInOneRun(dep)
	}) && !slices.ContainsFunc(writes, func(write access) bool {
		return !write.frame.ran(write.in) && (write.frame != l.root || !l.onlyFrees(write.in)) && l.addressOf(write).isInvariant() && !slices.ContainsFunc(writes, func(twin access) bool {
			return twin.ran && l.addressOf(twin).equals(l.addressOf(write))
		})
	})
}

// isReachedOnlyByName reports whether the loop has no other pointer into a datum, and keeps none.
func (l *instance) isReachedOnlyByName(d *Datum) bool {
	for _, in := range l.instrs {
		read, written := l.fn.Touches(in)
		if d.isPointee && (written.Includes(d.holder) && d.holder != flow.Root{} && len(d.partners) == 0 && !readsLine(in) || l.holdsParameter(written, d)) {
			return false
		}
		for _, o := range l.sharedPart(slices.Concat(read, written)) {
			isName := d.owns(o) || d.isHeldBy(o.Root) && o.Depth == 0 || l.holdsParameter(flow.Origins{o}, d)
			// A pointer that each iteration sets before it uses it points into the copy.
			if !isName && slices.ContainsFunc(l.fn.Load(flow.Origins{o}), d.owns) && (o.Instr == nil || !o.Instr.Register || l.exposedRead(o.Instr) != nil) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(l.dependenciesFrom(), func(dep *profile.Dependency) bool {
		isOutside := func(end profile.Access) bool { return !l.touchesDatum(d, end) && !l.isOwnMemory(end) }
		return !dep.Source.IsBirth() && l.staysInOneRun(dep) &&
			(l.touchesDatum(d, dep.Source) && isOutside(dep.Sink) || l.touchesDatum(d, dep.Sink) && isOutside(dep.Source))
	})
}

// holdsParameter reports whether some memory has the local in which the function keeps the parameter that leads to a datum.
func (l *instance) holdsParameter(memory flow.Origins, d *Datum) bool {
	return d.root.Param != nil && slices.ContainsFunc(memory, func(o flow.Origin) bool {
		return o.IsLocal() && l.isParameter(o.Instr) && o.Instr.Stores()[0].Args[0].Param == d.root.Param
	})
}

// showsHistory reports whether the loop asks a container something that depends on what it held before.
func (l *instance) showsHistory(d *Datum) bool {
	for f, call := range l.standardCalls() {
		name := call.Direct().QualifiedName()
		if (strings.HasSuffix(name, "::capacity") || strings.HasPrefix(name, "std::unordered_") && (strings.HasSuffix(name, "begin") || strings.Contains(name, "bucket"))) &&
			slices.ContainsFunc(f.lift(f.fn.Origins(objectOf(call))), d.owns) {
			return true
		}
	}
	return false
}

// resetters leave a container in a state that does not depend on the one before, but for the elements that resize keeps.
var resetters = []string{"clear", "assign", "operator=", "resize", "getline", "operator>>", "setZero", "fill"}

// keepsToIteration reports whether what the parts from one on wrote to a datum was read in that iteration only.
func (l *instance) keepsToIteration(d *Datum, from Part) bool {
	return !slices.ContainsFunc(l.dependenciesFrom(), func(dep *profile.Dependency) bool {
		if dep.Type != profile.RAW || dep.Source.IsBirth() || !l.touchesDatum(d, dep.Source) || l.partOf(l.placeOf(dep.Source)) < from ||
			l.staysInOneRun(dep) && !l.carries(dep) {
			return false
		}
		return !l.isHousekeeping(dep.Sink) && !l.isOfExchange(d, dep)
	})
}

// userInstr returns the project's own instruction under which an access was made.
func (l *instance) userInstr(end profile.Access) *ir.Instr {
	in := end.Instr
	for c := end.Context; c.Parent != nil && !l.IsUser(c.Function); c = c.Parent {
		in = c.Call
	}
	return in
}

// userFrame returns the innermost frame of the project's own around one.
func (l *instance) userFrame(f *frame) *frame {
	for f.parent != nil && !l.IsUser(f.fn.Function) {
		f = f.parent
	}
	return f
}

// isHousekeeping reports whether a read is a container's, of where its elements are, and can only see what a reset has left.
func (l *instance) isHousekeeping(read profile.Access) bool {
	outermost := read.Context
	for outermost.Parent != nil && outermost.Parent.Function != nil && !l.IsUser(outermost.Function) {
		outermost = outermost.Parent
	}
	if !l.IsUser(outermost.Function) && strings.HasPrefix(outermost.Function.ShortName(), "~") {
		return true // a static's, as the program ends
	}
	call := l.userInstr(read)
	if call == nil || call.Direct() == nil || l.IsUser(call.Direct()) {
		return call != nil && call.Op == ir.Load && len(call.Users) == 1 && call.Users[0].Op == ir.Call && l.Target(call.Users[0]).Model.FreesOnly()
	}
	if name := call.Direct().ShortName(); isDestructor(call) || name == "reserve" {
		return true
	}
	f := l.locate(read)
	if f == nil {
		return call.Direct().ShortName() == "clear"
	}
	outer := l.userFrame(f)
	if l.isDrained(outer, containerArgument(call)) {
		return true
	}
	object := l.eval(outer, containerArgument(call))
	memory := outer.lift(outer.fn.Origins(containerArgument(call)))
	if slices.Contains(resetters, call.Direct().ShortName()) {
		// The right side of an assignment is read like any other data.
		return len(call.Args) < 2 || !outer.lift(outer.fn.Origins(call.Args[len(call.Args)-1])).Overlaps(l.memoryOf(read)) || isInput(call)
	}
	if isPointer := read.Instr.Op == ir.Load && read.Instr.Type.Kind == ir.PointerType; !isPointer && !l.liesWithin(l.memoryOf(read), memory) {
		return false
	}
	for resetFrame, reset := range l.standardCalls() {
		if slices.Contains(resetters, reset.Direct().ShortName()) && len(reset.Args) > 0 &&
			(l.eval(resetFrame, containerArgument(reset)).equals(object) || !containerClass.MatchString(classOf(call))) &&
			l.liesWithin(l.memoryOf(read), resetFrame.lift(resetFrame.fn.Origins(containerArgument(reset)))) == l.liesWithin(l.memoryOf(read), memory) &&
			l.isCertainBefore(access{frame: resetFrame, in: reset}, access{frame: outer, in: call}) {
			return true
		}
	}
	return false
}

func classOf(call *ir.Instr) string {
	name := call.Direct().QualifiedName()
	return name[:max(strings.LastIndex(name, "::"), 0)]
}

func isInput(call *ir.Instr) bool {
	return len(call.Args) > 1 && slices.Contains([]string{"getline", "operator>>"}, call.Direct().ShortName())
}

// containerArgument returns the container that a call of the library is about.
func containerArgument(call *ir.Instr) ir.Value {
	if isInput(call) {
		return call.Args[1]
	}
	return objectOf(call)
}

// liesWithin reports whether some memory may be an object itself, and not only what it points to.
func (l *instance) liesWithin(memory, object flow.Origins) bool {
	return slices.ContainsFunc(memory, func(o flow.Origin) bool {
		return slices.ContainsFunc(object, func(start flow.Origin) bool { return start.Root == o.Root && start.Depth == o.Depth })
	})
}

// isReadUnseenLater reports whether code after the loop may read a datum without the run having shown what it gets.
func (l *instance) isReadUnseenLater(d *Datum) (found bool) {
	searchFrom(l.after(), func(in *ir.Instr) bool {
		if read, _ := l.fn.Touches(in); !l.contains(in) && !l.fn.Ignorable(in.Block) && !isDestructor(in) && slices.ContainsFunc(read, d.owns) {
			found = found || !l.Ran(in) || slices.ContainsFunc(l.fn.Unseen(in), d.owns)
		}
		return !found
	})
	return found
}

// readsOlderValues reports whether the loop was seen to read what the program had stored in a datum before.
func (l *instance) readsOlderValues(d *Datum) bool {
	return len(l.gather(l.bySink, func(dep *profile.Dependency) bool {
		return dep.Type == profile.RAW && l.touchesDatum(d, dep.Sink) && dep.Source.Site != nil && l.locate(dep.Source) == nil &&
			(!dep.Source.IsBirth() || dep.Source.Instr != nil && dep.Source.Instr.CalleeName() == "calloc") && !l.isHousekeeping(dep.Sink)
	})) > 0
}

// findRoutes finds where the loop reaches a member through this, and reports whether a copy of the object can stand in there.
func (s *Study) findRoutes(d *Datum, scratch *Scratch) bool {
	l := s.base
	for _, in := range l.statement {
		if !slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return l.isThis(arg, d) }) {
			continue
		}
		read, written := l.fn.Touches(in)
		switch {
		case in.Op == ir.GEP && slices.ContainsFunc(l.fn.Origins(in.Value()), d.owns):
			scratch.Routes = appendNew(scratch.Routes, l.offsetOf(in))
		case in.Op == ir.Store:
			return false
		case in.Op == ir.Call && slices.ContainsFunc(slices.Concat(read, written), d.owns):
			scratch.Routes, scratch.IsInCallee = appendNew(scratch.Routes, l.offsetOf(in)), true
			for _, write := range l.writes {
				for _, o := range write.shared {
					if o.Root == d.root && !d.owns(o) && (write.frame.outermost(write.in) == in || slices.ContainsFunc(read, o.Overlaps)) {
						scratch.With = appendNew(scratch.With, s.datumAt(o))
					}
				}
			}
		}
	}
	return len(scratch.Routes) > 0 && !slices.Contains(scratch.With, nil)
}

func (l *instance) isThis(v ir.Value, d *Datum) bool {
	return v.LoadedRegister() != nil && l.holdsParameter(flow.Origins{{Root: flow.Root{Instr: v.LoadedRegister()}}}, d)
}

// Changes reports whether some code of the loop's function may write to a datum, or to the variable that leads to it.
func (s *Study) Changes(d *Datum, code Range) bool {
	l := s.base
	return slices.ContainsFunc(l.fn.Body().Instrs, func(in *ir.Instr) bool {
		_, written := l.fn.Touches(in)
		return code.Holds(l.offsetOf(in)) && (written.Includes(d.root) || slices.ContainsFunc(written, d.owns))
	})
}

// IsRepeatable reports whether each thread can make its own datum by running some statements from before the loop again,
// and get rid of it by some from after it. Nothing else outside the loop may write to it in between.
func (s *Study) IsRepeatable(d *Datum, setUp, tearDown []Range) (ok bool) {
	l := s.base
	l.Within(l.Budget, func() {
		start, instrs := l.loop.Header.Instrs[0], l.fn.Body().Instrs
		isOwn := func(o flow.Origin) bool {
			return d.owns(o) || o.Root == d.root || o.Errno || o.Instr != nil && anyHolds(setUp, l.bornAt(o.Instr))
		}
		var inputs flow.Origins
		var first *ir.Instr
		for _, in := range instrs {
			read, written := l.fn.Touches(in)
			isSetUp, isTearDown := anyHolds(setUp, l.offsetOf(in)), anyHolds(tearDown, l.offsetOf(in))
			if in.IsMarker() || in.Op == ir.Alloca || !isSetUp && !isTearDown {
				continue
			}
			if l.HazardOf(in) != nil || slices.ContainsFunc(written, func(o flow.Origin) bool {
				return !isOwn(o) && (isSetUp || o.Instr == nil || !anyHolds(tearDown, l.bornAt(o.Instr)))
			}) {
				return
			}
			if inputs = append(inputs, slices.DeleteFunc(slices.Clone(read), isOwn)...); first == nil {
				first = in
			}
		}
		if first == nil || slices.ContainsFunc(d.blocks, func(block flow.Root) bool {
			return !l.contains(block.Instr) && !anyHolds(setUp, l.offsetOf(block.Instr))
		}) {
			return
		}
		changes := false
		search(first, func(in *ir.Instr) bool {
			_, written := l.fn.Touches(in)
			if !anyHolds(setUp, l.offsetOf(in)) && !anyHolds(tearDown, l.offsetOf(in)) && !in.IsMarker() && !isDestructor(in) && in.Reaches(start) {
				changes = changes || written.Overlaps(inputs) && !l.startsAnew(in, first, start) || !l.contains(in) && slices.ContainsFunc(written, d.owns)
			}
			return !changes
		})
		ok = !changes
	})
	return ok
}

// startsAnew reports whether every way from an instruction to the loop passes another one first.
func (l *instance) startsAnew(in, first, loop *ir.Instr) bool {
	reaches := false
	search(in, func(next *ir.Instr) bool {
		reaches = reaches || next == loop
		return next != first && !reaches
	})
	return !reaches
}

// bornAt returns the offset of the code that declares a local or allocates a block.
func (l *instance) bornAt(in *ir.Instr) int {
	if v := l.fn.Variable(in.Name); v != nil {
		return l.offsetAt(v.Declared)
	}
	return l.offsetOf(in)
}
