package verdict

import (
	"cmp"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/source"
)

// Study judges one loop under the schemes that a transform proposes.
type Study struct {
	// File is the loop's, and Offset that of its keyword.
	File   *source.File
	Offset int
	CXX    bool
	// Flags are the compiler's, for the unit that holds the loop.
	Flags []string
	// Iterations adds up all entries, and Longest is the most of one.
	Iterations, Longest uint64
	// IsRecursive is set when the loop's function may call itself, and IsUneven when its iterations seem to differ in their work.
	IsRecursive, IsUneven bool

	engine *Engine
	index  int
	// base is the loop as it is written.
	base *instance
	data map[datumKey]*Datum
}

// Judgement is the verdict under one scheme. Without obstacles, it also says what the rewrite must do.
type Judgement struct {
	Obstacles []*Obstacle
	Pragma    Pragma
	Evidence  Evidence
	// Handed are the variables that pass between parts which run in different loops.
	Handed []*Handed
	// ErrnoFrom is the first part that has to hand its errno on to a deferred tail, or else Tail.
	ErrnoFrom Part
	// Updates are those that Scheme.Sums let through, and Draws the calls that Scheme.Draws did.
	Updates []Update
	Draws   []source.Position
	// Splits holds, for each function, the calls of strtok that are to keep their state in a variable.
	Splits [][]source.Position
	// These say what the scheme was needed for.
	UsesFiles, IsBuffered, ReadsAhead bool
	// IsStdio says that the buffered stream is a FILE.
	IsStdio bool
}

// Study returns that of a loop, or nil if the run shows too little of it, or if a template has it in several forms.
func (e *Engine) Study(index int) *Study {
	a, loop := e.analyzer, e.loops[index]
	ran := slices.DeleteFunc(slices.Clone(loop.instances), func(instance *ir.Loop) bool { return len(a.runs[instance]) == 0 })
	if len(ran) != 1 || loop.longest < 2 || loop.key.ordinal > 0 || slices.ContainsFunc(loop.instances, func(other *ir.Loop) bool {
		return other.Header.Function.Name != ran[0].Header.Function.Name
	}) {
		return nil
	}
	base := a.judgeInstance(ran[0], Scheme{}, true, false)
	if slices.ContainsFunc(base.obstacles, func(o *Obstacle) bool {
		return o.Kind == AlreadyParallel || o.Kind == TooComplex || o.Kind == NotProfiled
	}) {
		return nil
	}
	module := a.ModuleOf(base.fn.Function)
	return &Study{File: a.sources.file(base.start.File), Offset: base.offsetAt(base.loop.Start), CXX: module.CXX, Flags: module.Flags,
		Iterations: e.Loops[index].Evidence.Iterations, Longest: loop.longest, IsRecursive: base.fn.Recurs(), IsUneven: loop.isUneven || loop.recurses,
		engine: e, index: index, base: base, data: map[datumKey]*Datum{}}
}

// Judge checks the loop as a scheme would run it.
func (s *Study) Judge(scheme Scheme) Judgement {
	l := s.base.judgeInstance(s.base.loop, scheme, true, false)
	j := Judgement{Obstacles: l.obstacles, Handed: l.handed, UsesFiles: l.usesFiles, IsBuffered: l.isBuffered, IsStdio: l.isStdio}
	if !l.Within(l.Budget, func() { s.complete(l, &j) }) {
		return Judgement{Obstacles: []*Obstacle{{Reason: Reason{Kind: TooComplex}}}}
	}
	return j
}

func (s *Study) complete(l *instance, j *Judgement) {
	for _, o := range l.obstacles {
		s.describe(l, o)
	}
	if len(l.obstacles) > 0 {
		return
	}
	loop := Loop{Evidence: l.evidence([]*ir.Loop{l.loop})}
	mergeVerdicts(&loop, []verdict{l.verdict})
	j.Pragma, j.Evidence, j.Updates = *loop.Pragma, loop.Evidence, s.updates(l)
	j.Pragma.Latitude = Latitude{Longest: s.Longest, AnyOrder: !slices.ContainsFunc(l.clauses, func(c clause) bool { return c.step != "" })}
	j.ErrnoFrom = l.errnoSource()
	j.ReadsAhead = slices.ContainsFunc(l.effects, func(e effect) bool { return e.part == Head && e.reads() })
	for _, call := range l.drawn {
		j.Draws = appendNew(j.Draws, l.positionOf(call.in))
	}
	for _, split := range l.splits {
		var calls []source.Position
		for _, call := range libmodel.TokenCalls(split.in) {
			if split.frame != l.root || l.contains(call) {
				calls = append(calls, l.positionOf(call))
			}
		}
		if !slices.ContainsFunc(j.Splits, func(known []source.Position) bool { return slices.Equal(known, calls) }) {
			j.Splits = append(j.Splits, calls)
		}
	}
}

func (s *Study) describe(l *instance, o *Obstacle) {
	for _, place := range o.places {
		if place.frame != nil && place.frame.outermost(place.in) != nil {
			o.At = appendNew(o.At, l.offsetOf(place.frame.outermost(place.in)))
		}
	}
	o.At = slices.DeleteFunc(o.At, func(offset int) bool { return offset < 0 })
	// The block of a getline is the loop's own, but outlives an iteration.
	for _, origin := range slices.Concat(l.sharedPart(o.memory), slices.DeleteFunc(slices.Clone(o.memory), func(o flow.Origin) bool { return !readsLine(o.Instr) })) {
		if d := s.datumAt(origin); d != nil {
			o.Data = appendNew(o.Data, cmp.Or(s.exchangedBuffer(d), d))
		}
	}
	for _, call := range o.effects {
		if name := l.bufferableStream(call); name != "" {
			o.Streams = appendNew(o.Streams, name)
		}
		o.Draws = o.Draws || isDraw(call.in)
	}
	o.Prints = len(o.effects) > 0 && !slices.ContainsFunc(o.effects, func(call located) bool {
		return libmodel.UseOfFile(call.in).Direction&(libmodel.Input|libmodel.ByName) != 0
	})
}

func (a *analyzer) positionOf(in *ir.Instr) source.Position {
	return source.Position{Place: a.Line(in), Column: in.Location().Column}
}

// WorkIn estimates the instructions that some of the loop's code ran, with its callees.
func (s *Study) WorkIn(r Range) (work uint64) {
	l := s.base
	for _, run := range l.runs[l.loop] {
		isWhole := func(inner *ir.Loop) bool { return inner != l.loop && r.Holds(l.offsetAt(inner.Start)) }
		for inner, innerRun := range run.Context.Loops {
			if inner.Parent == l.loop && isWhole(inner) {
				work += innerRun.Work
			}
		}
		for _, in := range l.instrs {
			outer := in.Block.Loop
			for outer != l.loop && outer.Parent != l.loop {
				outer = outer.Parent
			}
			if isWhole(outer) || in.IsMarker() || in.Op != ir.Call && !in.IsBinary() || !r.Holds(l.offsetOf(in)) || !l.RanBlocks[in.Block] {
				continue
			}
			if work += run.Iterations; run.Context.Calls[in] != nil {
				for _, callee := range run.Context.Calls[in].Callees {
					work += callee.Work
				}
			}
		}
	}
	return work
}

// MaySkip reports whether an iteration may end without getting to some code.
func (s *Study) MaySkip(r Range) bool {
	l := s.base
	return !l.onEveryPath(func(in *ir.Instr) bool {
		return r.Holds(l.offsetOf(in)) && in.Location() != l.loop.End && !in.IsMarker() && !isDestructor(in) || in.Op == ir.LandingPad
	})
}

// UsesOwn reports whether some code of the loop's statement names a variable that the loop declares or changes.
func (s *Study) UsesOwn(r Range) bool {
	l := s.base
	return slices.ContainsFunc(l.statement, func(in *ir.Instr) bool {
		if in.Op != ir.Load || !r.Holds(l.offsetOf(in)) {
			return false
		}
		read, _ := l.fn.Touches(in)
		return slices.ContainsFunc(read, l.isIterationLocal) || slices.ContainsFunc(l.instrs, func(other *ir.Instr) bool {
			_, written := l.fn.Touches(other)
			return written.Overlaps(read) && !r.Holds(l.offsetOf(other))
		})
	})
}

// Feeds reports whether some of the loop's code writes what some other reads.
func (s *Study) Feeds(writer, reader Range) bool {
	l := s.base
	var read, written flow.Origins
	for _, in := range l.instrs {
		if reads, writes := l.fn.Touches(in); writer.Holds(l.offsetOf(in)) {
			written = append(written, writes...)
		} else if reader.Holds(l.offsetOf(in)) {
			read = append(read, reads...)
		}
	}
	return written.Overlaps(read)
}

// NeverGoesOn reports whether no iteration follows once some code has run.
func (s *Study) NeverGoesOn(r Range) bool {
	return !slices.ContainsFunc(s.base.instrs, func(in *ir.Instr) bool { return in.Op == ir.Call && r.Holds(s.base.offsetOf(in)) })
}

// Call is a call in the loop's own code of a function that returns a value.
type Call struct {
	// At is the offset of the callee's name.
	At   int
	Type Type
}

// CallsIn returns those of some of the loop's code.
func (s *Study) CallsIn(r Range) (calls []Call) {
	l := s.base
	for _, in := range l.instrs {
		if in.Op != ir.Call || in.Block.Loop != l.loop || !r.Holds(l.offsetOf(in)) || len(l.Target(in).Functions) == 0 {
			continue
		}
		if result := l.Target(in).Functions[0].ResultVariable(); result != nil && result.Type.Kind != ir.Reference {
			calls = append(calls, Call{l.offsetOf(in), l.typeOf(result)})
		}
	}
	return calls
}

// offsetsOf leaves out what ends a local's life.
func (l *instance) offsetsOf(instrs []*ir.Instr) (offsets []int) {
	for _, in := range instrs {
		if !isDestructor(in) {
			offsets = appendNew(offsets, l.offsetOf(in))
		}
	}
	return offsets
}

// FormatsStreams reports whether the program changes how any C++ stream prints.
func (s *Study) FormatsStreams() bool {
	return slices.ContainsFunc(s.base.Modules, formatsStreams)
}

// LoopsUsing returns the indexes of the other loops that use some static data, also through calls.
func (s *Study) LoopsUsing(d *Datum) (indexes []int) {
	for i, loop := range s.engine.loops {
		if slices.ContainsFunc(loop.instances, func(instance *ir.Loop) bool {
			return instance != s.base.loop && slices.ContainsFunc(instance.Blocks, func(block *ir.Block) bool {
				return slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool {
					read, written := s.base.Of(block.Function).Touches(in)
					return slices.ContainsFunc(slices.Concat(read, written), func(o flow.Origin) bool { return o.Root == d.root })
				})
			})
		}) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
