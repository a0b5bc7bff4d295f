package verdict

import (
	"regexp"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// Randomness is the part that some data plays in drawing random numbers.
type Randomness uint8

// The parts.
const (
	NotRandom Randomness = iota
	// RandomEngine is one of the C++ library's, and Distribution one that keeps a number between calls.
	RandomEngine
	Distribution
	// RandomState is an integer that the program scrambles itself, or with rand_r.
	RandomState
)

var (
	engineClass       = regexp.MustCompile(`^std::\w+_engine$`)
	distributionClass = regexp.MustCompile(`^std::\w+_distribution$`)
)

// Randomness says whether a datum is a generator that each iteration could have its own of.
func (s *Study) Randomness(d *Datum) (kind Randomness) {
	l := s.base
	l.Within(l.Budget, func() {
		switch {
		case d.isPointee || !l.isReachedOnlyByName(d):
		case engineClass.MatchString(d.typ.QualifiedName()):
			kind = RandomEngine
		case distributionClass.MatchString(d.typ.QualifiedName()):
			kind = Distribution
		case (d.typ.Kind == ir.Unsigned || d.typ.Kind == ir.Signed) && d.typ.Size >= 4 && l.isOnlyScrambled(d):
			kind = RandomState
		}
	})
	return kind
}

// isOnlyScrambled reports whether the loop changes an integer with constants alone, as congruential and xorshift generators do.
func (l *instance) isOnlyScrambled(d *Datum) bool {
	var steps []located
	for _, write := range l.writes {
		if slices.ContainsFunc(write.shared, d.owns) {
			steps = append(steps, write.place())
		}
	}
	for _, in := range l.mentionsOf(d.root) {
		if in.Op == ir.Store && in.Args[1].IsRegister() && in.Args[1].Instr == d.root.Instr {
			steps = append(steps, located{l.root, in})
		}
	}
	scrambles := false
	seen := map[*ir.Instr]bool{}
	var isClosed func(f *frame, v ir.Value) bool
	isClosed = func(f *frame, v ir.Value) bool {
		in := v.Instr
		switch {
		case in == nil:
			return v.IsInt
		case in.Op == ir.Load && slices.ContainsFunc(f.lift(f.fn.Origins(in.Args[0])), func(o flow.Origin) bool { return o.Root == d.root }), seen[in]:
			return true
		case v.LoadedRegister() != nil:
			seen[in] = true
			return !slices.ContainsFunc(v.LoadedRegister().Stores(), func(store *ir.Instr) bool { return !isClosed(f, store.Args[0]) })
		}
		const smallest = 1000
		isLarge := func(arg ir.Value) bool {
			return max(arg.Int, -arg.Int) > smallest<<20 || in.Op == "mul" && max(arg.Int, -arg.Int) > smallest
		}
		scrambles = scrambles || in.Op == "xor" || (in.Op == "mul" || in.Op == "add") && slices.ContainsFunc(in.Args, isLarge)
		return (in.IsBinary() || in.IsCast()) && !slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return !isClosed(f, arg) })
	}
	return !slices.ContainsFunc(steps, func(step located) bool {
		scrambles = scrambles || step.in.CalleeName() == "rand_r"
		return step.in.CalleeName() != "rand_r" && (step.in.Op != ir.Store || !isClosed(step.frame, step.in.Args[0]))
	}) && scrambles
}
