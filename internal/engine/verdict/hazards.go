package verdict

import (
	"fmt"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// userView returns the innermost instruction of the project's own code on the way to an instruction.
func (l *instance) userView(f *frame, in *ir.Instr) (*frame, *ir.Instr) {
	for f.parent != nil && l.PlaceOf(f.fn.Function, in.Location()).Line == 0 {
		f, in = f.parent, f.call
	}
	return f, in
}

// through says by which call of the loop an instruction is reached, if by any.
func (l *instance) through(f *frame, in *ir.Instr) string {
	outer := f.outermost(in)
	if name := flow.CalleeName(outer); name != "" && outer != in {
		return fmt.Sprintf(" (reached through `%s` at %s)", name, l.where(l.lineOf(outer)))
	}
	return ""
}

// culpritOf follows a hazard of a frame to the instruction that has it.
func (l *instance) culpritOf(f *frame, hazard *flow.Hazard) located {
	in := hazard.Path[0]
	for _, next := range hazard.Path[1:] {
		f, in = &frame{fn: l.Of(next.Function()), call: in, parent: f}, next
	}
	return located{f, in}
}

func (l *instance) reportHazard(from *frame, hazard *flow.Hazard) {
	place := l.culpritOf(from, hazard)
	f, in := place.frame, place.in
	userFrame, shown := l.userView(f, in)
	name, at := flow.CalleeName(in), l.where(l.lineOf(shown))+l.through(userFrame, shown)
	if shown != in && flow.CalleeName(shown) != "" {
		at = fmt.Sprintf("%s (inside `%s`)", at, flow.CalleeName(shown))
	}
	switch hazard.Kind {
	case flow.UnknownCall:
		if name == "" {
			l.refuseOnce(UnknownCall, at, "the call through a pointer at %s may reach code that lathe cannot see", at)
		} else {
			l.refuseOnce(UnknownCall, name, "`%s` is called at %s, and lathe cannot see what it does", name, at).Hint =
				"build its source as part of the project"
		}
	case flow.DoesIO:
		stream := l.streamOf(userFrame, shown)
		l.refuseOnce(SideEffect, "io"+stream, "`%s` at %s reads or writes a file or stream%s, so the order of the iterations matters", name, at, stream).causedBy(place)
	case flow.HiddenState:
		l.refuseOnce(SideEffect, name, "`%s` at %s uses state hidden in the library, which all iterations share", name, at).causedBy(place)
	case flow.LongJump:
		l.refuse(EarlyExit, "`%s` at %s jumps out of the loop", name, at)
	case flow.UsesOpenMP:
		l.refuse(AlreadyParallel, "the loop already uses OpenMP at %s", at)
	case flow.Volatile:
		address := in.Args[0]
		if in.Op == ir.Store {
			address = in.Address()
		}
		l.refuse(SideEffect, "%s is accessed as volatile at %s", l.nameAccess(f, in, address), at)
	case flow.Assembly:
		l.refuse(SideEffect, "the inline assembly (asm) at %s may do anything", at)
	case flow.Locking:
		l.refuse(SideEffect, "lathe cannot follow the locking at %s", at)
	case flow.TooComplex:
		l.refuseWidened(in.Function())
	case flow.UnknownInstruction:
		l.refuse(UnknownCall, "lathe does not understand the instruction at %s", at)
	}
}

// streamOf names the stream of an output call, as " (`cout`)", or returns "".
func (l *instance) streamOf(f *frame, call *ir.Instr) string {
	for _, arg := range call.Args {
		for _, o := range f.fn.Origins(arg) {
			if (o.Global == nil || !o.Global.Constant) && o.Param == nil {
				if name := originName(f.fn, o); name != "" && (o.Global == nil || !o.Global.Defined) && arg.Type.Kind == ir.PointerType && o.Depth <= 1 {
					return fmt.Sprintf(" (with `%s`)", name)
				}
			}
		}
	}
	return ""
}

func (l *instance) refuseWidened(f *ir.Function) {
	l.refuse(TooComplex, "the pointers in `%s` are too tangled to follow within the analysis's budget", flow.DisplayName(f))
}
