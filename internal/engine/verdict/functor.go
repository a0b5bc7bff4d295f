package verdict

import (
	"fmt"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// Functor is a call of a standard algorithm whose function has no state, so that the elements can be shared out.
type Functor struct {
	*Code
	// Algorithm is the name without `std::`, and At the offset of the call, which lies in Statement.
	Algorithm string
	At        int
	Statement source.Statement
	// Result is empty for an algorithm that returns no number.
	Result Type
	// Grain is the work for one element. CutsFractions is set if a floating-point number becomes an integer on the way to the result.
	Grain         uint64
	CutsFractions bool
	// Assumes is empty if the function writes nothing but its element, and reads nothing that the algorithm writes.
	Assumes []string
}

// elementwise are the algorithms that call their function once for each element, whatever it returns.
var elementwise = []string{"for_each", "transform", "count_if", "copy_if", "accumulate", "transform_reduce"}

func (e *Engine) functorsIn(f *ir.Function) (found []*construct) {
	a := e.analyzer
	for _, call := range f.Body().Instrs {
		callee := call.Direct()
		if call.Op != ir.Call || callee == nil || !a.IsStandard(callee) || !slices.Contains(elementwise, callee.ShortName()) {
			continue
		}
		if work, _ := a.callWork(call); !a.isHot(work) || a.Line(call).File == "" {
			continue
		}
		l := a.scanCalls(f, []*ir.Instr{call}, false)
		functor := &Functor{Code: e.codeOf(l), Algorithm: callee.ShortName(), At: l.offsetOf(call)}
		at := slices.IndexFunc(l.frames[1:], func(frame *frame) bool { return l.IsUser(frame.fn.Function) })
		if at < 0 {
			continue
		}
		end, _ := functor.File.TokenFrom(functor.At)
		for end < len(functor.File.Tokens)-1 && !functor.File.Tokens[end].Is("(") {
			end++
		}
		c := a.startingAt(Algorithm, spanOf(l.start.File, functor.File, functor.At, max(functor.At, functor.File.Tokens.At(functor.File.Tokens.Closer(end)).Start)), []*ir.Instr{call})
		for _, context := range l.frames[1+at].contexts {
			c.Evidence.Iterations += context.Entries
		}
		if result := callee.ResultVariable(); result != nil && result.Type.IsArithmetic() {
			functor.Result = describeNumber(result.Type)
		}
		functor.Grain = c.Work / max(c.Evidence.Iterations, 1)
		functor.CutsFractions = slices.ContainsFunc(l.frames[1:], func(frame *frame) bool {
			return (l.functorFrame(frame) == nil || l.functorFrame(frame) == frame) &&
				slices.ContainsFunc(frame.fn.Body().Instrs, func(in *ir.Instr) bool { return in.Op == "fptosi" || in.Op == "fptoui" })
		})
		var ok bool
		if functor.Statement, ok = statementAt(functor.File, functor.At); !ok {
			l.refuse(NotPatchable, "the call does not stand in a statement of its own within braces, where a loop could take its place")
		}
		if !a.Within(a.Budget, functor.study) {
			l.refuse(TooComplex, "the function and its callees are too large to judge within the analysis's budget")
		}
		if c.settle(l, fmt.Sprintf("`std::%s` hides its loop, so there is no place for a pragma", functor.Algorithm)) {
			c.functor = functor
		}
		found = append(found, c)
	}
	return found
}

// functorFrame returns the frame of the project's function that the algorithm calls on the way to a frame, or nil.
func (l *instance) functorFrame(f *frame) (outermost *frame) {
	for ; f != l.root; f = f.parent {
		if l.IsUser(f.fn.Function) {
			outermost = f
		}
	}
	return outermost
}

// isToElement reports whether an access of the algorithm's function reaches nothing but what it is called with, and what that owns.
func (l *instance) isToElement(acc access) bool {
	if acc.address.Type == nil {
		return false
	}
	functor, origins := l.functorFrame(acc.frame), acc.frame.fn.Origins(acc.address)
	for f := acc.frame; f != functor; f = f.parent {
		origins = f.parent.fn.Lift(f.call, origins)
	}
	return !slices.ContainsFunc(origins, func(o flow.Origin) bool {
		if o.Param == nil {
			return o.Instr == nil
		}
		v, t := functor.fn.SourceVariable(o.Root)
		return !o.Param.Result && (v == nil || v.Name == "this" || v.Type.Kind == ir.Pointer || (o.Depth > 0 || acc.behind) && borrows(t, 0))
	})
}

func (f *Functor) study() {
	l := f.base
	var others []access
	for _, acc := range l.accesses {
		if l.functorFrame(acc.frame) != nil && !l.isToElement(acc) {
			others = append(others, acc)
		}
	}
	for _, frame := range l.frames[1:] {
		if l.functorFrame(frame) == frame && slices.ContainsFunc(frame.fn.Writes, func(o flow.Origin) bool { return o.Param != nil && o.Param.Name == "%this" && o.Depth == 0 }) {
			l.refuse(CarriedDependency, "the function at %s changes its own state, so that each call depends on those before it", l.where(l.PlaceOf(frame.fn.Function, frame.fn.Location())))
		}
	}
	for _, write := range l.writes {
		switch isOther := l.functorFrame(write.frame) != nil && !l.isToElement(write); {
		case isOther && (!write.ran || write.address.Type == nil || isHashed(write.address, 0) || l.isFixedInFunctor(write)):
			l.refuseOnce(CarriedDependency, l.nameOf(write), "%s is written at %s, and all elements share it", l.nameOf(write), l.describe(write.frame, write.in).text)
		case isOther:
			l.assumeThat("no call for one element uses a part of %s that another one writes", l.nameOf(write))
		case slices.ContainsFunc(others, func(read access) bool {
			return !read.tag.Excludes(write.tag) && l.aliasOf(read.shared, write.shared) != flow.NoAlias
		}):
			l.assumeThat("the function reads no element that is written for another")
		}
	}
	f.Assumes = l.assumes
}

// isFixedInFunctor reports whether an address is a global's or a captured variable's.
func (l *instance) isFixedInFunctor(acc access) bool {
	functor := l.functorFrame(acc.frame)
	inner := instance{analyzer: l.analyzer, fn: functor.fn}
	return inner.isOnePlace(acc.frame, acc.address, func(v ir.Value) bool { return v.Param != nil && v.Param.Name == "%this" })
}
