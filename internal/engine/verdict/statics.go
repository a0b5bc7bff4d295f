package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/profile"
)

// The language runs the initializer of a function's static once, and makes other threads wait for it.
// So it does not matter which iteration comes first, as long as the initializer keeps to its own memory.

// initializerOf returns the initializer in which an instruction runs, with its frame, or nil.
func (f *frame) initializerOf(in *ir.Instr) (*frame, *ir.Block) {
	for ; f != nil; f, in = f.parent, f.call {
		if in.Function() == f.fn.Function && f.fn.Initializer(in.Block) != nil {
			return f, f.fn.Initializer(in.Block)
		}
	}
	return nil, nil
}

// initializes reports whether an access is an initializer's, to its static or to memory that it made.
func (f *frame) initializes(in *ir.Instr, memory flow.Origins) bool {
	owner, initializer := f.initializerOf(in)
	if owner == nil {
		return false
	}
	for ; f != owner; f = f.parent {
		memory = f.parent.fn.Lift(f.call, memory)
	}
	static := flow.Initialized(initializer)
	return !slices.ContainsFunc(memory, func(o flow.Origin) bool {
		return o.Instr == nil && !o.IsConstant() && (o.Global == nil || o.Global.Name != static && !strings.HasPrefix(o.Global.Name, "_ZGR"))
	})
}

func (l *instance) isInitialization(end profile.Access) bool {
	f := l.locate(end)
	if f == nil || end.Instr == nil && f == l.root {
		return false
	}
	if end.Instr == nil {
		return f.parent.initializes(f.call, nil)
	}
	return f.initializes(end.Instr, f.fn.Place(end.Site))
}

// happensOnce reports whether a hazard is that of an initializer, and the only one whose place among the others could change.
func (l *instance) happensOnce(f *frame, in *ir.Instr, hazard *flow.Hazard) bool {
	_, initializer := f.initializerOf(in)
	if initializer == nil || hazard.Kind != flow.DoesIO && hazard.Kind != flow.HiddenState {
		return false
	}
	if l.Target(in).Model.Has(libmodel.Registers) {
		return true
	}
	if l.noisyInitializer == nil {
		l.noisyInitializer = initializer
	}
	return l.noisyInitializer == initializer
}

// checkInitializers refuses an initializer that reads what the loop writes, since another iteration may then be the first.
func (l *instance) checkInitializers() {
	inInitializer := func(end profile.Access) bool {
		owner, _ := l.locate(end).initializerOf(end.Instr)
		return owner != nil
	}
	if !slices.ContainsFunc(l.frames, func(f *frame) bool { return f.fn.HasInitializer() }) {
		return
	}
	for _, d := range l.dependenciesFrom() {
		if !d.Source.IsBirth() && l.staysInOneRun(d) && inInitializer(d.Source) != inInitializer(d.Sink) && !l.isInitialization(d.Source) {
			l.reportObserved(d, nil)
		}
	}
}
