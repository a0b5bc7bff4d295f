// Package verdict turns a profile into a verdict on every loop of the project.
//
// A source loop has one instance for each function that holds it: several, in a template.
// Each instance is judged over all its calling contexts, from the dependencies that the run
// showed and, for local scalars and for code that did not run, from the code. The loop gets
// a pragma only if all instances agree on one.
package verdict

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
	"lathe/internal/source"
)

type analyzer struct {
	*flow.Program
	sources sources
	runs    map[*ir.Loop][]*profile.LoopRun
	// bySink and bySource index the dependencies by the context of one end.
	bySink, bySource map[*profile.Context][]*profile.Dependency
	// regions holds the offsets of each file's parallel regions, and callers the calls of each function.
	regions map[string][][2]int
	callers map[*ir.Function][]*ir.Instr
	// overlooksDirectives is set while a loop is judged as if it held none.
	overlooksDirectives bool
	byCarrier           map[*profile.LoopRun][]*profile.Dependency
	selectors           map[*ir.Function]extremum
	threadPrivate       map[string]bool
	errnoReads          []*ir.Instr
	setters             flow.Uses
	forked              forkedCode
	// forms holds the header of each instance that was judged.
	forms   map[*ir.Loop]form
	endings map[*ir.Function]endings
}

// sourceLoop is a loop statement with its instances.
type sourceLoop struct {
	key       loopKey
	instances []*ir.Loop
	// copiedArrays and privateRoots are what the clauses of all instances name.
	copiedArrays []copiedArray
	privateRoots []flow.Root
	clauses      []clause
	// longest is the most iterations of one entry, and recurses is set when the body calls a recursive function.
	longest  uint64
	recurses bool
	// isUneven is set when the loops within it vary from one iteration to the next.
	isUneven bool
}

func (s *sourceLoop) span() source.Span {
	return source.Span{Position: s.key.Position, EndLine: max(lastLine(s.instances[0]), s.key.Line)}
}

// loopKey tells source loops apart. The loops of one macro share a position, and differ in ordinal.
type loopKey struct {
	source.Position
	ordinal int
}

// Engine holds the verdicts, and can study a loop further. It is not safe for concurrent use.
type Engine struct {
	*Result
	analyzer *analyzer
	loops    []*sourceLoop
	// constructs follow the loops in the result.
	constructs []*construct
}

// Analyze judges every loop. It reads the project's sources under the profile's root.
func Analyze(ctx context.Context, p *flow.Program) (*Engine, error) {
	a := newAnalyzer(p)
	loops := a.sourceLoops()
	result := &Result{Loops: make([]Loop, len(loops)), Warnings: a.warnings(), HasGaps: p.HasGaps}
	for i, loop := range loops {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result.Loops[i] = a.judge(loop)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a.addWork(result, loops)
	refuseRacingCopies(result, loops)
	a.addLatitude(result, loops)
	a.addExisting(result, loops)
	for i := range result.Loops {
		result.Loops[i].Evidence.AssumeUnseenAlike()
	}
	e := &Engine{Result: result, analyzer: a, loops: loops}
	e.addConstructs()
	return e, ctx.Err()
}

func newAnalyzer(p *flow.Program) *analyzer {
	a := &analyzer{
		Program: p, sources: newSources(p.Root), regions: map[string][][2]int{},
		runs: map[*ir.Loop][]*profile.LoopRun{}, selectors: map[*ir.Function]extremum{},
		byCarrier: map[*profile.LoopRun][]*profile.Dependency{}, forms: map[*ir.Loop]form{}, endings: map[*ir.Function]endings{},
		bySink: map[*profile.Context][]*profile.Dependency{}, bySource: map[*profile.Context][]*profile.Dependency{},
	}
	for _, c := range p.Contexts {
		for loop, run := range c.Loops {
			a.runs[loop] = append(a.runs[loop], run)
		}
	}
	for i := range p.Dependencies {
		d := &p.Dependencies[i]
		a.byCarrier[d.Carrier] = append(a.byCarrier[d.Carrier], d)
		a.bySink[d.Sink.Context] = append(a.bySink[d.Sink.Context], d)
		a.bySource[d.Source.Context] = append(a.bySource[d.Source.Context], d)
	}
	a.errnoReads, a.threadPrivate = a.findErrnoReads(), a.findThreadPrivate()
	a.setters, a.forked = a.Setters(), a.findForkedCode()
	return a
}

func (a *analyzer) warnings() []string {
	var warnings []string
	for _, unit := range a.Uninstrumented {
		warnings = append(warnings, fmt.Sprintf(
			"%s was compiled without instrumentation, so its loops have no verdict and calls into it are unknown (%s)",
			a.sources.relative(unit.Source), unit.Failure))
	}
	if a.HasGaps {
		warnings = append(warnings, GapsWarning)
	}
	if len(a.OnOtherThreads) > 0 {
		warnings = append(warnings, "the program started threads, and only the first thread was profiled")
	}
	return warnings
}

func (a *analyzer) sourceLoops() []*sourceLoop {
	byKey := map[loopKey]*sourceLoop{}
	for _, module := range a.Modules {
		for _, f := range module.Functions {
			if !f.Defined || !module.IsUser(f) {
				continue
			}
			ordinals := map[ir.Location]int{}
			for _, loop := range slices.SortedFunc(slices.Values(f.Body().Loops), func(x, y *ir.Loop) int {
				return x.Header.Index - y.Header.Index
			}) {
				key := loopKey{source.Position{Place: a.PlaceOf(f, loop.Start), Column: loop.Start.Column}, ordinals[loop.Start]}
				if ordinals[loop.Start]++; isOpenMPLoop(loop) {
					key.Position = a.sources.afterDirective(key.Place)
				}
				if key.File == "" {
					continue
				}
				if byKey[key] == nil {
					byKey[key] = &sourceLoop{key: key}
				}
				byKey[key].instances = append(byKey[key].instances, loop)
			}
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(x, y *sourceLoop) int {
		return cmp.Or(x.key.Compare(y.key.Position), x.key.ordinal-y.key.ordinal)
	})
}

func (a *analyzer) judge(source *sourceLoop) Loop {
	first := source.instances[0]
	loop := Loop{Span: source.span(),
		Function: flow.DisplayName(first.Header.Function), Evidence: a.evidence(source.instances)}
	repeated := map[string]bool{}
	for _, instance := range source.instances {
		f := instance.Header.Function
		loop.Units = appendNew(loop.Units, a.ModuleOf(f).ID)
		for _, run := range a.runs[instance] {
			source.longest, repeated[f.Name] = max(source.longest, run.Longest), repeated[f.Name] || run.Witnessed() >= 2
		}
	}
	anyRepeated := slices.Contains(slices.Collect(maps.Values(repeated)), true)
	var verdicts []verdict
	isProved, judged := true, map[string]bool{}
	for _, instance := range source.instances {
		// Another unit's copy of a function adds nothing unless it ran. A template instance that
		// hardly ran gets the pragma too, so it must pass on its code alone.
		isWitnessed := repeated[instance.Header.Function.Name]
		if name := instance.Header.Function.Name; len(a.runs[instance]) > 0 || !isWitnessed && !judged[name] {
			v := a.judgeInstance(instance, Scheme{}, isWitnessed || !anyRepeated, !anyRepeated && len(a.runs[instance]) == 0).verdict
			if judged[name] = true; !anyRepeated && len(v.obstacles)+len(v.assumes)+len(v.guard) > 0 {
				isProved = false
			}
			if !anyRepeated && len(a.runs[instance]) == 0 {
				v.obstacles = nil // it was not checked to the end
			}
			verdicts = append(verdicts, v)
			source.copiedArrays = append(source.copiedArrays, v.copiedArrays...)
			source.privateRoots = append(source.privateRoots, v.privateRoots...)
			source.clauses = append(source.clauses, v.clauses...)
		}
	}
	if !anyRepeated && !isProved {
		loop.Reasons = append(loop.Reasons, tooFewIterations(loop.Evidence))
	}
	if source.key.ordinal > 0 {
		loop.Reasons = append(loop.Reasons, Reason{Kind: NotPatchable,
			Message: "the loop is not the first in its macro, so no pragma can be put before it",
			Hint:    "write the loop out, or give it a macro of its own"})
	}
	mergeVerdicts(&loop, verdicts)
	return loop
}

func tooFewIterations(e Evidence) Reason {
	if e.Seen != nil && (e.Entries == 0 || e.Iterations > e.Entries) {
		return tooLittleSeen(e)
	}
	message := "the loop never made more than one whole iteration, so the run shows nothing about it"
	if e.Entries == 0 {
		message = "the loop did not run on the profiled input"
	}
	return Reason{Kind: TooFewIterations, Message: message, Hint: "profile an input on which it runs at least twice"}
}

func (a *analyzer) evidence(instances []*ir.Loop) Evidence {
	var e Evidence
	if a.HasGaps {
		e.Seen = &Seen{}
	}
	ran := map[int]bool{}
	for _, loop := range instances {
		for _, run := range a.runs[loop] {
			e.count(run)
		}
		if len(a.runs[loop]) == 0 {
			continue
		}
		for _, block := range loop.Blocks {
			for _, in := range block.Instrs {
				if at := in.Location(); loop.Covers(at) && !in.IsMarker() && in.Op != ir.LandingPad {
					ran[at.Line] = ran[at.Line] || a.RanBlocks[block]
				}
			}
		}
	}
	for _, line := range slices.Sorted(maps.Keys(ran)) {
		if !ran[line] {
			e.UnrunLines = append(e.UnrunLines, line)
		}
	}
	return e
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
