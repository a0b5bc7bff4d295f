package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/profile"
)

// effect is a call that does I/O or uses a library's hidden state, under a scheme that may allow it.
type effect struct {
	located
	// from is the frame that has the hazard.
	from   *frame
	hazard *flow.Hazard
	part   Part
	use    libmodel.FileUse
}

func (e effect) isState() bool { return e.hazard.Kind == flow.HiddenState }

func (e effect) reads() bool { return !e.isState() && e.use.Direction&libmodel.Input != 0 }

func (e effect) prints() bool {
	return !e.isState() && e.use.Direction&(libmodel.Output|libmodel.Formats) != 0
}

var (
	draws = []string{"rand", "random", "drand48", "lrand48"}
	// These tell one thread from another.
	threadBound = []string{"pthread_self", "gettid", "sched_getcpu", "signal", "__cxa_thread_atexit"}
)

func isDraw(call *ir.Instr) bool { return slices.Contains(draws, call.CalleeName()) }

// placeEffect reports whether a hazard is left to checkEffects.
func (l *instance) placeEffect(f *frame, hazard *flow.Hazard) bool {
	if l.scheme.Body == (Range{}) || hazard.Kind != flow.DoesIO && hazard.Kind != flow.HiddenState {
		return false
	}
	e := effect{located: l.culpritOf(f, hazard), from: f, hazard: hazard}
	if e.part, e.use = l.partOf(e.located), libmodel.UseOfFile(e.in); len(hazard.Path) > 1 && !l.IsUser(hazard.Path[1].Function()) {
		e.use = libmodel.FileUse{Direction: libmodel.Input | libmodel.Output}
	}
	if l.Target(e.in).Model.Has(libmodel.Forks|libmodel.SkipsExit) || slices.Contains(threadBound, e.in.CalleeName()) ||
		e.part == Head && e.isState() && e.in.Type.Kind == ir.PointerType {
		return false
	}
	l.effects = append(l.effects, e)
	return true
}

// checkEffects requires that the scheme keeps all effects in their order.
func (l *instance) checkEffects() {
	var ordered []effect
	for _, e := range l.effects {
		switch {
		case l.scheme.OwnFiles && !e.isState() && l.isOnOwnFile(e):
			l.usesFiles = true
		case l.splitsOwnText(e):
			l.splits = append(l.splits, e.located)
		case e.part != Work:
			ordered = append(ordered, e)
		case l.scheme.Buffered != "" && l.bufferableStream(e.located) == l.scheme.Buffered:
			l.isBuffered, l.isStdio, e.part = true, !strings.HasPrefix(e.in.CalleeName(), "_Z"), Tail
			ordered = append(ordered, e)
		case l.scheme.Draws && isDraw(e.in) && l.IsUser(e.in.Function()):
			l.drawn = append(l.drawn, e.located)
		case l.scheme.Guards && l.guardAgainst(e.located):
		case l.scheme.OwnFiles && l.isFileError(e):
			l.assumeThat("the error at %s does not happen, or else its message may come out of order", l.describe(e.frame, e.in).text)
		default:
			l.reportHazard(e.from, e.hazard)
		}
	}
	for _, e := range ordered {
		if l.isBuffered && !l.isStdio && e.use.Direction&libmodel.Formats != 0 {
			l.refuse(SideEffect, "the call at %s changes how later iterations print", l.describe(e.frame, e.in).text)
		}
	}
	l.effects = ordered
	l.checkFileNames()
	for _, head := range ordered {
		for _, tail := range ordered {
			if l.Spend(1); head.part != Head || tail.part != Tail || head.isState() != tail.isState() {
				continue
			}
			if !head.isState() && !head.prints() && !tail.reads() && tail.use.Direction != 0 {
				l.assumeThat("nobody waits for the answer to one piece of input before sending the next")
				continue
			}
			l.refuse(SideEffect, "the calls at %s and %s must take turns", l.describe(head.frame, head.in).text, l.describe(tail.frame, tail.in).text).
				under(head.located, tail.located)
			return
		}
	}
}

// splitsOwnText reports whether a call of strtok goes on only with a split that the work of its own iteration starts.
func (l *instance) splitsOwnText(e effect) bool {
	calls := libmodel.TokenCalls(e.in)
	return calls != nil && l.IsUser(e.in.Function()) && !slices.ContainsFunc(calls, func(call *ir.Instr) bool {
		if e.frame != l.root {
			return e.part != Work
		}
		return l.contains(call) != l.contains(libmodel.SplitStart(call, calls)) || l.contains(call) && l.partOf(located{l.root, call}) != Work
	})
}

func (l *instance) handleOf(call located) flow.Origins {
	use := libmodel.UseOfFile(call.in)
	if use.Handle.Type == nil {
		return nil
	}
	return call.frame.fn.Origins(use.Handle)
}

// isOnOwnFile reports whether a call is on a file that its own iteration opens.
func (l *instance) isOnOwnFile(e effect) bool {
	handle := l.handleOf(e.located)
	if e.use.Handle.Type == nil || len(handle) == 0 || e.use.Direction&libmodel.ByName != 0 && e.use.Path.Type == nil {
		return false
	}
	return !slices.ContainsFunc(e.frame.lift(handle), func(o flow.Origin) bool { return !l.isIterationLocal(o) })
}

// isFileError reports whether a call prints to standard error, did not run, and lies in a function that opens a file or calls one that does.
func (l *instance) isFileError(e effect) bool {
	user, call := l.userView(e.frame, e.in)
	return l.printsError(e.located) && user != l.root && !user.ran(call) && slices.ContainsFunc(l.effects, func(open effect) bool {
		return open.use.Path.Type != nil && open.frame.isUnder(user.parent, user.call)
	})
}

// checkFileNames requires that the run showed no iteration to open a file that another one writes.
func (l *instance) checkFileNames() {
	if !l.usesFiles {
		return
	}
	for _, d := range l.FileDependencies {
		if l.carries(&d) {
			source, sink := l.placeOf(d.Source), l.placeOf(d.Sink)
			if !l.areInOrder(source, sink) {
				l.refuse(SideEffect, "the file that is opened at %s is also that of another iteration", l.describe(l.frameFor(d.Sink), d.Sink.Instr).text).under(source, sink)
				return
			}
		}
	}
	for _, e := range l.effects {
		if e.use.Direction&libmodel.ByName != 0 {
			l.refuse(SideEffect, "the call at %s may reach a file of another iteration", l.describe(e.frame, e.in).text)
			return
		}
	}
	l.assumeThat("no iteration opens a file that another one writes, and the files are not pipes or devices")
}

// bufferableStream returns the name by which the loop's own text gives a stream to a call that only prints to it, or "".
func (l *instance) bufferableStream(call located) string {
	use := libmodel.UseOfFile(call.in)
	if use.Direction != libmodel.Output {
		return ""
	}
	if use.Standard != "" {
		if call.frame == l.root && use.Standard == "stdout" {
			return use.Standard
		}
		return ""
	}
	f, in, streams := call.frame, call.in, l.handleOf(call)
	for ; f != l.root; f, in, streams = f.parent, f.call, f.parent.fn.Lift(f.call, streams) {
		if len(streams) == 0 || slices.ContainsFunc(streams, func(o flow.Origin) bool { return o.Param == nil || o.Depth > 0 || o.Offset > 0 }) {
			return ""
		}
	}
	for len(streams) > 0 {
		at := slices.IndexFunc(in.Args, func(arg ir.Value) bool {
			return slices.Equal(l.fn.Origins(arg), streams) || l.fn.Origins(arg).Overlaps(streams[:1])
		})
		if at < 0 {
			break
		}
		if stream := in.Args[at]; stream.Is(ir.Call) {
			in = stream.Instr
		} else if name, _ := spelledName(l.fn, stream); l.eval(l.root, stream).isInvariant() && name != "this" && !strings.Contains(name, ".") {
			return name
		} else {
			break
		}
	}
	return ""
}

func formatsStreams(module *profile.Module) bool {
	return slices.ContainsFunc(module.Functions, func(f *ir.Function) bool {
		name := f.Signature().Name
		return strings.HasPrefix(name, "std::set") && !strings.Contains(name[len("std::"):], ":") && name != "std::setw" ||
			slices.Contains([]string{"std::ios_base::precision", "std::ios_base::setf", "std::ios_base::flags", "std::basic_ios::fill", "std::basic_ios::imbue"}, name)
	})
}

// guardAgainst reports whether only an option that the run did not have leads to an instruction, and has the pragma test for it.
func (l *instance) guardAgainst(at located) bool {
	if at.frame.ran(at.in) {
		return false
	}
	for f, in := at.frame, at.in; f != nil; f, in = f.parent, f.call {
		for branch, way := range l.guards(f, in) {
			fact, ok := l.conditionOf(f, branch.Args[0], way == 0)
			if !ok || !fact.Expr.Invariant() || slices.ContainsFunc(branch.Targets[way].Instrs, f.ran) {
				continue
			}
			if _, isSpelled := l.spell(fact.Expr); isSpelled {
				l.required = appendNew(l.required, fact.Not())
				return len(l.required) <= maxGuards
			}
		}
	}
	return false
}

func (l *instance) conditionOf(f *frame, test ir.Value, holds bool) (affine.Fact, bool) {
	if test.Is(ir.ICmp) {
		return l.factOf(f, test.Instr, holds)
	}
	if !test.Is("trunc") {
		return affine.Fact{}, false
	}
	fact := affine.NotEqual(l.eval(f, test.Instr.Args[0]).whole(), l.table.Const(0))
	if !holds {
		fact = fact.Not()
	}
	return fact, true
}
