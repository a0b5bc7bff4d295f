package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
	"lathe/internal/source"
)

// Existing is the OpenMP that a loop has already.
type Existing struct {
	// Line is that of the loop's own directive, or 0.
	Line int `json:"line,omitempty"`
	// Inner lists the lines of the plain `parallel for` directives in a loop without one. Pragma could take their place, on that Evidence.
	Inner    []int    `json:"inner,omitempty"`
	Pragma   *Pragma  `json:"pragma,omitempty"`
	Evidence Evidence `json:"evidence,omitzero"`
}

// HasDirective reports whether the loop is parallel as it stands.
func (l Loop) HasDirective() bool { return l.Existing != nil && l.Existing.Line != 0 }

// IsParallel reports whether the loop has a directive, or can have one.
func (l Loop) IsParallel() bool { return l.Pragma != nil || l.HasDirective() }

// ignorableClauses only say how a loop is to be made parallel, so that its code means the same without the directive.
var ignorableClauses = strings.Fields("private shared default firstprivate lastprivate reduction schedule collapse if")

func isPlainParallelFor(p source.Pragma) bool {
	if p.Token.Kind != source.Directive || !p.Words.Has(0, "omp", "parallel", "for") {
		return false
	}
	for rest := p.Words[3:]; len(rest) > 0; rest = rest[1:] {
		if slices.Contains(ignorableClauses, rest[0].Text) && rest.Has(1, "(") && rest.Closer(1) > 0 {
			rest = rest[rest.Closer(1):]
		} else if !rest[0].Is(",") {
			return false
		}
	}
	return true
}

// addExisting notes the loops that have a directive, and judges those around plain ones as if these were gone.
func (a *analyzer) addExisting(result *Result, loops []*sourceLoop) {
	for i := range result.Loops {
		loop := &result.Loops[i]
		file := a.sources.file(loop.File)
		code, index := a.sources.around(loop.Place, loop.Column)
		if _, before := code.Before(index); slices.ContainsFunc(before, source.Pragma.IsOpenMP) {
			if own := before[0]; own.IsOpenMP() && own.Words.Index("for", "taskloop", "distribute", "loop") >= 0 {
				loop.Existing = &Existing{Line: file.Line(own.Token.Start)}
			}
			continue
		}
		var lines []int
		inner := slices.DeleteFunc(a.sources.from(loop.Place, loop.Column, loop.EndLine).Pragmas(), func(p source.Pragma) bool { return !p.IsOpenMP() })
		for _, p := range inner {
			if isPlainParallelFor(p) {
				lines = append(lines, file.Line(p.Token.Start))
			}
		}
		if len(lines) == 0 || len(lines) < len(inner) || slices.ContainsFunc(loops[i].instances, hasOutlinedCode) {
			continue
		}
		a.overlooksDirectives = true
		without := a.judge(&sourceLoop{key: loops[i].key, instances: loops[i].instances})
		if a.overlooksDirectives = false; without.Pragma != nil {
			loop.Existing = &Existing{Inner: lines, Pragma: without.Pragma, Evidence: without.Evidence}
		}
	}
}

func hasOutlinedCode(loop *ir.Loop) bool {
	return slices.ContainsFunc(loop.Blocks, func(block *ir.Block) bool {
		return slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return strings.HasPrefix(in.CalleeName(), "__kmpc_") })
	})
}

// isInRegion reports whether a location lies in the statement of a directive that starts a team.
func (a *analyzer) isInRegion(f *ir.Function, at ir.Location) bool {
	place := a.PlaceOf(f, at)
	if strings.Contains(f.Name, "omp_outlined") || place.File == "" {
		return place.File != ""
	}
	file := a.sources.file(place.File)
	if _, known := a.regions[place.File]; !known {
		a.regions[place.File] = regionsIn(file.Tokens)
	}
	offset := file.Offset(at.Line, at.Column)
	return slices.ContainsFunc(a.regions[place.File], func(r [2]int) bool { return r[0] <= offset && offset < r[1] })
}

// regionsIn returns the offsets at which each parallel region starts and ends.
func regionsIn(code source.Tokens) (regions [][2]int) {
	for i, t := range code {
		if inner := t.Inner(); t.Kind == source.Directive && inner.Has(0, "pragma", "omp") && inner.Index("parallel", "teams") >= 0 && inner.Index("cancel", "cancellation") < 0 {
			regions = append(regions, [2]int{t.End(), code.At(code.StatementEnd(i + 1)).End()})
		}
	}
	return regions
}

// runsOnlyInRegions reports whether every call of a function comes from inside a parallel region: by the run or, if it did not run, by the code.
func (a *analyzer) runsOnlyInRegions(f *ir.Function) bool {
	var isInside func(c *profile.Context) bool
	isInside = func(c *profile.Context) bool {
		return c.Parent != nil && (a.isInRegion(c.Parent.Function, c.Call.Location()) || isInside(c.Parent))
	}
	if contexts := a.ContextsOf(f); len(contexts) > 0 {
		return !slices.ContainsFunc(contexts, func(c *profile.Context) bool { return !isInside(c) })
	}
	if a.callers == nil {
		a.findCallers()
	}
	isCalledInside, seen := false, map[*ir.Function]bool{f: true}
	for pending := []*ir.Function{f}; len(pending) > 0; pending = pending[1:] {
		if len(a.callers[pending[0]]) == 0 {
			return false
		}
		for _, call := range a.callers[pending[0]] {
			if caller := call.Function(); a.isInRegion(caller, call.Location()) {
				isCalledInside = true
			} else if !seen[caller] {
				seen[caller], pending = true, append(pending, caller)
			}
		}
	}
	return isCalledInside
}

func (a *analyzer) findCallers() {
	a.callers = map[*ir.Function][]*ir.Instr{}
	for _, module := range a.Modules {
		for _, f := range module.Functions {
			if !f.Defined || !module.IsUser(f) {
				continue
			}
			for _, in := range f.Body().Instrs {
				if in.Direct() != nil {
					callee := a.Definition(in.Callee.Global).Function
					a.callers[callee] = append(a.callers[callee], in)
				}
			}
		}
	}
}
