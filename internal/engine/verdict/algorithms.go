package verdict

import (
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// scanSkippedCallback checks the project's code behind a path of the library that did not run.
func (l *instance) scanSkippedCallback(f *frame, call *ir.Instr) {
	if call.Op != ir.Call {
		return
	}
	for _, function := range l.Target(call).Functions {
		callee := l.Of(function)
		if !callee.ReachesUser {
			continue
		}
		l.enterSkippedFunctors(&frame{fn: callee, call: call, parent: f}, map[*flow.Function]bool{})
		if hazard := l.HazardOf(call); hazard != nil && slices.ContainsFunc(hazard.Path, func(in *ir.Instr) bool { return l.IsUser(in.Function()) }) {
			l.reportHazard(f, hazard)
		}
		for _, o := range callee.Writes {
			if o.Global != nil && l.IsProjectGlobal(o.Global) {
				l.addAccess(access{frame: f, in: call, writes: true}, flow.Origins{o})
			}
		}
	}
}

// enterSkippedFunctors adds a frame for each lambda or function object behind a skipped call that never ran in this loop.
func (l *instance) enterSkippedFunctors(f *frame, seen map[*flow.Function]bool) {
	if seen[f.fn] || !f.fn.ReachesUser {
		return
	}
	seen[f.fn] = true
	if !l.IsStandard(f.fn.Function) {
		if f.fn.ShortName() == "operator()" && !l.ranInLoop(f.fn) && !slices.ContainsFunc(l.frames, func(known *frame) bool {
			return known.fn == f.fn && known.outermost(known.call) == f.outermost(f.call)
		}) {
			l.enter(f)
		}
		return
	}
	for _, in := range f.fn.Body().Instrs {
		if in.Op == ir.Call {
			for _, callee := range l.Target(in).Functions {
				l.enterSkippedFunctors(&frame{fn: l.Of(callee), call: in, parent: f}, seen)
			}
		}
	}
}

// ranInLoop looks at the run itself, since the scan may not have come to the function yet.
func (l *instance) ranInLoop(function *flow.Function) bool {
	if l.called == nil {
		l.called = map[string]bool{}
		pending := slices.Clone(l.root.contexts)
		seen := map[*profile.Context]bool{}
		for i := 0; i < len(pending); i++ {
			for call, run := range pending[i].Calls {
				for _, callee := range run.Callees {
					if !seen[callee] && (i >= len(l.root.contexts) || l.contains(call)) {
						seen[callee], l.called[callee.Function.Name], pending = true, true, append(pending, callee)
					}
				}
			}
		}
	}
	return l.called[function.Name]
}

// measureRange widens the access of a standard algorithm that did not run to the range that it is given.
func (l *instance) measureRange(acc *access, callee *flow.Function, first *ir.Param) {
	v, _ := callee.ParamVariable(first)
	if acc.behind || !l.IsStandard(callee.Function) || v == nil {
		return
	}
	// A stream or an exception may be part of a larger object.
	if referred := v.Type.Elem(); v.Type.Kind == ir.Reference && (referred.Kind != ir.Record || referred.Plain) {
		acc.object = referred.Size
	}
	if v.Artificial || v.Type.Kind != ir.Pointer {
		return
	}
	acc.element = v.Type.Elem().Size
	if next := first.Index + 1; next < len(acc.in.Args) && acc.in.Args[next].Type.Kind == ir.PointerType &&
		acc.frame.fn.Origins(acc.in.Args[next]).Overlaps(acc.frame.fn.Origins(acc.address)) && first.Index == 0 {
		acc.end = acc.in.Args[next]
	}
}
