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
	// RandomObject is of a class of the program's that holds nothing but a generator, and is constructed from a seed.
	RandomObject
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
		case d.typ.Kind != ir.Record:
		case l.takesSeed(d.typ) && (holdsOnlyEngine(d.typ) || l.isOnlyScrambled(d)):
			kind = RandomObject
		case d.typ.Plain && s.WordsOf(d) != nil && l.isOnlyScrambled(d):
			kind = RandomState
		}
	})
	return kind
}

// WordsOf spells the integers of a RandomState after its name, such as ".s[1]". One that is an integer itself has "".
func (s *Study) WordsOf(d *Datum) []string {
	var words Sum
	if !words.addMembers(d.typ, "") || words.Rounds {
		return nil
	}
	return words.Members
}

var integerName = regexp.MustCompile(`^(unsigned )?(int|long|long long)$`)

func (l *instance) takesSeed(class *ir.DebugType) bool {
	return slices.ContainsFunc(l.fn.Module.Functions, func(f *ir.Function) bool {
		return f.Defined && f.QualifiedName() == class.QualifiedName()+"::"+class.Name && len(f.Signature().Params) == 1 && integerName.MatchString(f.Signature().Params[0])
	})
}

func holdsOnlyEngine(class *ir.DebugType) bool {
	isEngine := func(m ir.Member) bool { return engineClass.MatchString(m.Type.QualifiedName()) }
	return slices.ContainsFunc(class.Members(), isEngine) && !slices.ContainsFunc(class.Members(), func(m ir.Member) bool {
		return !isEngine(m) && !distributionClass.MatchString(m.Type.QualifiedName())
	})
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
		isArithmetic := in.IsBinary() || in.IsCast() || in.Op == ir.Call && in.Type.Kind == ir.IntType && f.fn.Hazard == nil &&
			!slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return arg.Type.Kind != ir.IntType }) && touchesNothing(f.fn, in)
		return isArithmetic && !slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return !isClosed(f, arg) })
	}
	return !slices.ContainsFunc(steps, func(step located) bool {
		scrambles = scrambles || step.in.CalleeName() == "rand_r"
		return step.in.CalleeName() != "rand_r" && (step.in.Op != ir.Store || !isClosed(step.frame, step.in.Args[0]))
	}) && scrambles && (slices.ContainsFunc(steps, func(step located) bool { return step.frame != l.root || step.in.Op == ir.Call }) || l.drawsFrom(d))
}

// drawsFrom reports whether the loop uses an integer for more than its next value. If not, that is a result, such as a stretched key.
func (l *instance) drawsFrom(d *Datum) bool {
	seen := map[*ir.Instr]bool{}
	var isUsed func(value *ir.Instr) bool
	isUsed = func(value *ir.Instr) bool {
		if seen[value] || !l.contains(value) {
			return false
		}
		seen[value] = true
		return slices.ContainsFunc(value.Users, func(user *ir.Instr) bool {
			switch {
			case user.Op != ir.Store:
				return len(user.Users) == 0 || !touchesNothing(l.fn, user) || isUsed(user)
			case l.fn.Origins(user.Args[1]).Includes(d.root):
				return false
			default:
				return !user.Args[1].IsRegister() || !l.isIterationLocal(flow.Origin{Root: flow.Root{Instr: user.Args[1].Instr}}) ||
					slices.ContainsFunc(user.Args[1].Instr.Users, func(load *ir.Instr) bool { return load.Op == ir.Load && isUsed(load) })
			}
		})
	}
	return slices.ContainsFunc(l.instrs, func(in *ir.Instr) bool {
		return in.Op == ir.Load && l.fn.Origins(in.Args[0]).Includes(d.root) && isUsed(in) || in.Op == ir.Store && l.fn.Origins(in.Args[1]).Includes(d.root) && in.Args[0].Instr != nil && isUsed(in.Args[0].Instr)
	})
}

func touchesNothing(f *flow.Function, in *ir.Instr) bool {
	read, written := f.Touches(in)
	return len(read)+len(written) == 0
}
