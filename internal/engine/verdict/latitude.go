package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// Latitude says which further clauses leave a pragma correct, and what speaks for them.
type Latitude struct {
	// AnyOrder is set when a thread may take its iterations in any order, as under a dynamic schedule.
	AnyOrder bool `json:"any_order,omitempty"`
	// Collapse is how many levels of a perfect, rectangular nest the pragma may cover, or 0 for just one.
	Collapse int `json:"collapse,omitempty"`
	// Length is an expression for the number of iterations, give or take one, or empty.
	Length string `json:"length,omitempty"`
	// Longest is the most iterations of one entry.
	Longest uint64 `json:"longest,omitempty"`
	// Uneven is set when the iterations seem to differ in their work.
	Uneven bool `json:"uneven,omitempty"`
}

// addLatitude needs the final verdicts, and the work.
func (a *analyzer) addLatitude(result *Result, loops []*sourceLoop) {
	index := indexOfInstances(loops)
	a.markUneven(result, loops)
	// Backwards, so that an inner loop comes before the one around it.
	for i, source := range slices.Backward(loops) {
		loop := &result.Loops[i]
		if loop.Pragma == nil {
			continue
		}
		latitude := &loop.Pragma.Latitude
		latitude.AnyOrder = !slices.ContainsFunc(source.clauses, func(c clause) bool { return c.first || c.step != "" })
		latitude.Length = a.length(loop, source)
		latitude.Longest, latitude.Uneven = source.longest, source.isUneven || source.recurses
		if inner, ok := a.onlyInnerLoop(source, index); ok && result.Loops[inner].Pragma != nil && source.canAbsorb(loops[inner]) &&
			addsNoCondition(result.Loops[inner], *loop) && a.spellsOnly(source.instances[0]) {
			latitude.Collapse = 2
			if deeper := result.Loops[inner].Pragma.Latitude.Collapse; deeper > 0 && a.nestIgnoresCounter(source, deeper) {
				latitude.Collapse = 1 + deeper
			}
		}
	}
}

// addsNoCondition reports whether an inner loop is parallel whenever the outer one is.
func addsNoCondition(inner, outer Loop) bool {
	return (inner.Pragma.Guard == "" || inner.Pragma.Guard == outer.Pragma.Guard) &&
		!slices.ContainsFunc(inner.Evidence.Assumes, func(sentence string) bool { return !slices.Contains(outer.Evidence.Assumes, sentence) })
}

// markUneven looks for inner loops that vary in length, or that only some iterations enter.
func (a *analyzer) markUneven(result *Result, loops []*sourceLoop) {
	const minorShare, usualLength = 0.1, 0.8
	for i, inner := range result.Loops {
		for _, at := range inner.Inside {
			outer := &result.Loops[at]
			if float64(inner.Work) < minorShare*float64(outer.Work) {
				continue
			}
			varies := float64(inner.Evidence.Iterations) < usualLength*float64(inner.Evidence.Entries)*float64(loops[i].longest)
			if varies || !a.HasGaps && inner.Evidence.Entries%max(outer.Evidence.Iterations, 1) != 0 {
				loops[at].isUneven = true
			}
		}
	}
}

// onlyInnerLoop returns the source loop that is, in every instance, the whole body and has the same bounds each time.
func (a *analyzer) onlyInnerLoop(source *sourceLoop, index map[*ir.Loop]int) (int, bool) {
	found := -1
	for _, outer := range source.instances {
		header, judged := a.forms[outer]
		if !judged {
			continue
		}
		inner := soleChild(outer)
		at, known := index[inner]
		if !known || found >= 0 && at != found || !a.isRectangular(header, inner) {
			return 0, false
		}
		found = at
		for _, block := range outer.Blocks {
			for _, in := range block.Instrs {
				inHeader := slices.Contains(header.condition, in) || slices.Contains(header.increment, in) || slices.Contains(a.forms[inner].init, in)
				if block.Loop == outer && !inHeader && !a.isBookkeeping(in) {
					return 0, false
				}
			}
		}
	}
	return found, found >= 0
}

func soleChild(outer *ir.Loop) (child *ir.Loop) {
	for _, block := range outer.Blocks {
		if block.Loop.Parent == outer {
			if child != nil && child != block.Loop {
				return nil
			}
			child = block.Loop
		}
	}
	return child
}

// nestIgnoresCounter reports whether the bounds of the loops so many levels below are free of the outer counter.
func (a *analyzer) nestIgnoresCounter(source *sourceLoop, levels int) bool {
	for _, outer := range source.instances {
		header, judged := a.forms[outer]
		for inner, level := outer, 0; judged && level < levels; level++ {
			if inner = soleChild(inner); inner == nil || !a.isRectangular(header, inner) {
				return false
			}
		}
	}
	return true
}

// isRectangular allows an inner header only plain variables and arithmetic that cannot trap, since
// a collapsed nest evaluates it once, and even when the outer loop makes no iteration.
func (a *analyzer) isRectangular(outer form, inner *ir.Loop) bool {
	header := a.forms[inner]
	if header.assignment == nil || outer.assignment == nil || header.counter == outer.counter {
		return false
	}
	f := a.Of(inner.Header.Function)
	return !slices.ContainsFunc(slices.Concat(header.init, header.condition, header.increment), func(in *ir.Instr) bool {
		switch in.Op {
		case ir.Load:
			return !in.Args[0].Is(ir.Alloca) && in.Args[0].Global == nil || reads(f, in, outer.counter)
		case "add", "sub", "mul", "sext", "zext", "trunc", ir.ICmp:
			return false
		default:
			return in != header.assignment && in != header.update && in != header.exit && !a.isBookkeeping(in)
		}
	})
}

// isBookkeeping reports whether an instruction only marks a lifetime or steers to the end of a scope.
func (a *analyzer) isBookkeeping(in *ir.Instr) bool {
	if in.Op == ir.Store {
		return in.Args[1].IsRegister() && a.Of(in.Block.Function).Variable(in.Args[1].Instr.Name) == nil
	}
	return in.IsMarker() || in.Op == "br" && len(in.Targets) == 1
}

// canAbsorb reports whether this loop's clauses also serve the inner loop's iterations.
func (s *sourceLoop) canAbsorb(inner *sourceLoop) bool {
	ordered := func(c clause) bool { return c.first || c.last || c.step != "" }
	return !slices.ContainsFunc(s.clauses, ordered) && !slices.ContainsFunc(inner.clauses, func(c clause) bool {
		return ordered(c) || !slices.ContainsFunc(s.clauses, func(own clause) bool { return own.item == c.item && own.operator == c.operator })
	})
}

// spellsOnly reports whether the source has nothing around the inner loop, not even what compiles to nothing.
func (a *analyzer) spellsOnly(outer *ir.Loop) bool {
	inner := soleChild(outer)
	if inner == nil {
		return false
	}
	f := a.sources.file(a.PlaceOf(outer.Header.Function, outer.Start).File)
	offset := func(at ir.Location) int { return f.Offset(at.Line, at.Column) }
	header, ok := f.Between(offset(outer.Start), offset(inner.Start)+1).For()
	if opening := strings.ReplaceAll(header.Rest.String(), " ", ""); !ok || inner.Start.File != outer.Start.File || opening != "for" && opening != "{for" {
		return false
	}
	// A loop ends where its last token starts.
	closing := strings.ReplaceAll(f.Between(offset(inner.End)+1, offset(outer.End)+1).String(), " ", "")
	return slices.Contains([]string{"", ";", "}", ";}"}, closing)
}

// length spells the iteration count of a loop that steps by one. The verdict has shown that its header may be evaluated again.
func (a *analyzer) length(loop *Loop, of *sourceLoop) string {
	header, _ := a.sources.from(loop.Place, loop.Column, loop.EndLine).For()
	equals := header.Init.Index("=")
	counter := header.Init.At(equals - 1).Text
	isCounted := equals > 0 && len(header.Init.Split(",")) == 1 && header.Condition.Has(0, counter) && header.Condition.At(1).Is("<", "<=", ">", ">=", "!=") &&
		len(header.Step) == 2 && header.Step.Index("++", "--") >= 0
	if !isCounted || slices.ContainsFunc(of.instances, func(instance *ir.Loop) bool {
		header, judged := a.forms[instance]
		// A pointer and its bound may differ in type, so that they compare but do not subtract.
		return judged && (header.assignment == nil || header.assignment.Args[0].Type.Kind == ir.PointerType)
	}) {
		return ""
	}
	low, high := asOperand(header.Init[equals+1:]), asOperand(header.Condition[2:])
	if header.Step.Index("--") >= 0 {
		low, high = high, low
	}
	if low == "0" {
		return high
	}
	return high + " - " + low
}

// asOperand puts an expression in parentheses, unless it is a name, a number or a call without arguments.
func asOperand(code source.Tokens) string {
	for i, t := range code {
		if t.Kind == source.Punctuation && !t.Is(".", "::", "->") && !code.Has(i, "(", ")") && !code.Has(i-1, "(", ")") {
			return "(" + code.String() + ")"
		}
	}
	return code.String()
}
