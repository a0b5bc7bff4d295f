package verdict

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// safeUpdate is a change to shared memory that threads may make in any order. The zero value is none.
type safeUpdate struct {
	// operator is "+", "min" and so on, "=" with a value, or one of the two below.
	operator string
	// mutex is empty for an atomic operation.
	mutex string
}

const (
	// counts is a shared_ptr's reference counting.
	counts = "counts"
	// inserts adds a key to an ordered set or map.
	inserts = "inserts"
)

func (u safeUpdate) commutesWith(other safeUpdate) bool {
	return u.operator != "" && other.operator != "" && u.mutex == other.mutex &&
		(u.operator == other.operator || u.operator == inserts || other.operator == inserts)
}

// commute reports whether two accesses are safe in either order. checkSafeUpdates then makes sure that nothing looks on.
func (l *instance) commute(a, b located) bool {
	if !l.safeUpdateAt(a).commutesWith(l.safeUpdateAt(b)) {
		return false
	}
	l.reliedOn[a], l.reliedOn[b] = true, true
	return true
}

func (l *instance) placeOf(end profile.Access) located { return located{l.locate(end), end.Instr} }

// checkSafeUpdates refuses a loop that also uses the memory of such updates in another way, and so sees their order.
func (l *instance) checkSafeUpdates() {
	if len(l.reliedOn) == 0 {
		return
	}
	for _, d := range l.dependenciesFrom() {
		if d.Source.IsBirth() || !l.staysInOneRun(d) || l.isInitialization(d.Source) {
			continue
		}
		for _, ends := range [][2]profile.Access{{d.Source, d.Sink}, {d.Sink, d.Source}} {
			at, other := l.placeOf(ends[0]), l.placeOf(ends[1])
			// An iteration may also make and free objects of its own with a shared_ptr.
			if l.reliedOn[at] && !l.safeUpdateAt(at).commutesWith(l.safeUpdateAt(other)) && (l.safeUpdateAt(at).operator != counts || !ends[1].Writes()) &&
				!l.isOwnMemory(ends[0]) && !l.isOwnMemory(ends[1]) {
				l.reportObserved(d, nil)
			}
		}
	}
	for _, acc := range l.accesses {
		if !l.reliedOn[acc.place()] || !acc.writes || len(l.obstacles) > 0 {
			continue
		}
		l.rounds = l.rounds || acc.in.Op == ir.Store && acc.in.AccessType().Kind == ir.FloatType && strings.Contains("+*", l.safeUpdateAt(acc.place()).operator)
		if at := slices.IndexFunc(l.accesses, func(other access) bool { return l.looksOn(other, acc) }); at >= 0 {
			other := l.accesses[at]
			l.refuse(StaticDependency, "%s is updated at %s, and the order of the updates shows at %s",
				l.nameAccess(acc.frame, acc.in, acc.address), l.describe(acc.frame, acc.in).text, l.describe(other.frame, other.in).text).
				under(acc.place(), other.place())
		}
	}
}

func (l *instance) isOwnMemory(end profile.Access) bool {
	return len(l.sharedPart(l.memoryOf(end))) == 0
}

// looksOn reports whether an access may be to the memory of an update, without commuting with it.
func (l *instance) looksOn(acc, updating access) bool {
	update := l.safeUpdateAt(updating.place())
	if l.Spend(1); !acc.shared.Overlaps(updating.shared) || update.commutesWith(l.safeUpdateAt(acc.place())) {
		return false
	}
	f, call := l.outsideLibrary(acc.frame, acc.in)
	ownFrame, ownCall := l.outsideLibrary(updating.frame, updating.in)
	switch {
	case update.operator == counts:
		return call.Direct() != nil && slices.Contains([]string{"use_count", "unique"}, call.Direct().ShortName())
	case ownCall.Op == ir.Call: // only the methods of its class reach the object
		return call.Op == ir.Call && slices.ContainsFunc(call.Args, func(arg ir.Value) bool {
			object := l.eval(ownFrame, objectOf(ownCall))
			return l.eval(f, arg).equals(object) || !object.isInvariant() && l.eval(f, arg).base == object.base
		})
	default:
		gap, isConstant := l.addressOf(acc).distanceFrom(l.addressOf(updating))
		return !isConstant || acc.size == 0 || gap < updating.size && -gap < acc.size
	}
}

// objectOf returns the first argument of a call, apart from the hidden one for its result.
func objectOf(call *ir.Instr) ir.Value {
	if callee := call.Direct(); callee != nil && len(callee.Params) > 1 && callee.Params[0].Result {
		return call.Args[1]
	}
	return call.Args[0]
}

func (l *instance) safeUpdateOf(acc access) safeUpdate { return l.safeUpdateAt(acc.place()) }

func (l *instance) safeUpdateAt(at located) safeUpdate {
	if at.frame == nil || at.in == nil {
		return safeUpdate{}
	}
	update, known := l.safeUpdates[at]
	if !known {
		update = l.findSafeUpdate(at.frame, at.in)
		l.safeUpdates[at] = update
	}
	return update
}

func (l *instance) findSafeUpdate(f *frame, in *ir.Instr) safeUpdate {
	// The destructor that the last owner runs is reached through a virtual call.
	for inner := f; inner.parent != nil && l.IsStandard(inner.fn.Function) && inner.call.Direct() != nil; inner = inner.parent {
		if inner.fn.CountsReferences {
			return safeUpdate{operator: counts}
		}
	}
	f, in = l.outsideLibrary(f, in)
	if operator := l.atomicOperator(f, in); operator != "" {
		return safeUpdate{operator: operator}
	}
	if mutex := l.mutexAround(f, in); mutex != "" {
		return safeUpdate{l.lockedOperator(f, in), mutex}
	}
	return l.sumAt(f, in)
}

var (
	atomicOperators = map[string]string{"add": "+", "sub": "+", "and": "&", "or": "|", "xor": "^", "min": "min", "max": "max", "umin": "umin", "umax": "umax"}
	atomicMethods   = map[string]string{
		"operator++": "+", "operator--": "+", "operator+=": "+", "operator-=": "+", "fetch_add": "+", "fetch_sub": "+",
		"operator&=": "&", "fetch_and": "&", "operator|=": "|", "fetch_or": "|", "operator^=": "^", "fetch_xor": "^",
		"operator=": "=", "store": "=",
	}
	atomicClass = regexp.MustCompile(`^std::(__)?atomic(_base|_ref)?::`)
)

// atomicOperator returns the operator of an atomic update of an integer whose result nobody uses, or "".
func (l *instance) atomicOperator(f *frame, in *ir.Instr) (operator string) {
	switch callee := in.Direct(); {
	case in.Op == ir.AtomicRMW:
		operator = atomicOperators[in.Predicate]
	case in.Op == ir.Store && in.Atomic:
		return l.settingOperator(f, in.Args[0])
	case callee != nil && atomicClass.MatchString(callee.QualifiedName()) && in.Type.Kind != ir.FloatType:
		if operator = atomicMethods[callee.ShortName()]; operator == "=" && len(in.Args) > 1 {
			operator = l.settingOperator(f, in.Args[1])
		}
	}
	if operator == "" || l.isUsed(f, in, map[located]bool{}) {
		return ""
	}
	return operator
}

// settingOperator stands for storing a value that is the same in all iterations. For any other value it is "".
func (l *instance) settingOperator(f *frame, stored ir.Value) string {
	if v := l.eval(f, stored); v.isInvariant() {
		return fmt.Sprint("=", v.whole().Key())
	}
	return ""
}

// isUsed reports whether an instruction's result has any effect, also by way of temporaries and callers.
func (l *instance) isUsed(f *frame, in *ir.Instr, seen map[located]bool) bool {
	if seen[located{f, in}] {
		return false
	}
	seen[located{f, in}] = true
	if callee := in.Direct(); callee != nil && len(callee.Params) > 0 && callee.Params[0].Result && l.isRead(f, in.Args[0], in, seen) {
		return true
	}
	return slices.ContainsFunc(in.Users, func(user *ir.Instr) bool {
		switch {
		case user.IsBinary(), user.IsCast(), user.Op == "extractvalue", user.Op == ir.Phi, user.Op == ir.ICmp:
			return l.isUsed(f, user, seen)
		case user.Op == ir.Store && user.Args[0].Instr == in:
			return l.isRead(f, user.Args[1], user, seen)
		case user.Op == ir.Ret:
			return f.parent == nil || f.recursive || l.Target(f.call).Model != nil || l.isUsed(f.parent, f.call, seen)
		default:
			return true
		}
	})
}

// isRead is isUsed for what a writer puts into memory, which must be a temporary.
func (l *instance) isRead(f *frame, address ir.Value, writer *ir.Instr, seen map[located]bool) bool {
	base := address.Base()
	if !base.Is(ir.Alloca) || f.fn.Variable(base.Instr.Name) != nil {
		return true
	}
	var isReadBy func(user *ir.Instr) bool
	isReadBy = func(user *ir.Instr) bool {
		switch {
		case user == writer, user.IsMarker(), user.Op == ir.Store && user.Args[1].Base().Instr == base.Instr:
			return false
		case user.Op == ir.GEP:
			return slices.ContainsFunc(user.Users, isReadBy)
		case user.CallsIntrinsic("llvm.memcpy"):
			return user.Args[0].Base().Instr != base.Instr && l.isRead(f, user.Args[0], user, seen)
		default:
			return user.Op != ir.Load || l.isUsed(f, user, seen)
		}
	}
	return slices.ContainsFunc(base.Instr.Users, isReadBy)
}
