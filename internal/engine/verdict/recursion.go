package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
	"lathe/internal/source"
)

// Recursive is a function that calls itself, and whose calls have no effect but on memory.
type Recursive struct {
	*Code
	Name string
	// Calls are the offsets of its own calls of itself, and Callers the hot calls from outside.
	Calls   []int
	Callers []source.Position
	// Branches is about how many calls one call makes.
	Branches uint64
	// Headers are the project's files that its unit reads, where it may be declared.
	// CallersRead are those that its callers' units read.
	Headers, CallersRead   []string
	IsMethod, ReturnsPlain bool
	// Shared is what every call reaches in the same way, and some call writes. Parted names the rest that is written.
	Shared []*Shared
	Parted []string
	// Assumes holds what the scan itself took for granted.
	Assumes []string
}

// Shared is a global, or what a parameter points to that the recursion passes on unchanged.
type Shared struct {
	*Datum
	IsGlobal bool
	// Object is the type of the whole. Bytes spells the size of an array behind a pointer.
	Object Type
	Bytes  string
	// HasBareSize is set when Bytes has a number where the caller may later have another.
	HasBareSize bool
	// Sums are the parts that are only added to. The whole has no name.
	Sums []Tally
	// Moves are the offsets at which the function changes the other parts, apart from calling itself.
	Moves []int
	// IsState is set if there are such parts, and IsDeep if all of them lie behind the object's pointers.
	IsState, IsDeep bool
	// Collision says why the calls cannot work on it side by side, and CanCopy whether each can have its own.
	Collision string
	CanCopy   bool
}

// Tally is a number to which the calls only add, or in which they only keep the least or the greatest of some values.
type Tally struct {
	Member string
	Type   Type
	// Operator is "+", "min" or "max".
	Operator string
}

// maxFrameBytes keeps 64 levels of recursion within a worker thread's stack.
const maxFrameBytes = maxBodyStackBytes / 64

func (e *Engine) recursionIn(f *ir.Function) []*construct {
	a := e.analyzer
	run := a.Function(f)
	contexts := slices.DeleteFunc(slices.Clone(a.ContextsOf(f)), func(c *profile.Context) bool { return !c.Recursive })
	if len(contexts) == 0 || !a.isHot(run.Work) {
		return nil
	}
	first, last := a.Extent(f)
	c := &construct{Loop: Loop{Span: source.Span{Position: source.Position{Place: first}, EndLine: last}, Construct: Recursion,
		Function: flow.DisplayName(f), Units: []string{a.ModuleOf(f).ID}, Work: run.Work, Evidence: Evidence{Iterations: run.Calls}}}
	c.holds = func(context *profile.Context) bool { return context.Function == f }
	l := a.scanCalls(f, f.Body().Instrs, true)
	r := &Recursive{Code: e.codeOf(l), Name: f.ShortName(), Headers: a.ModuleOf(f).Read}
	r.ReturnsPlain = f.ResultVariable() == nil || describeType(f.ResultVariable().Type).IsPlain
	for _, context := range contexts {
		if context.Parent == nil {
			continue
		}
		c.entries = append(c.entries, entry{context.Parent, context.Call})
		c.Evidence.Entries += context.Parent.Calls[context.Call].Entered
		if caller := context.Parent.Function; context.Call.Direct() != nil && a.IsUser(caller) && 20*context.Work >= run.Work {
			r.Callers, c.Units = appendNew(r.Callers, a.positionOf(context.Call)), appendNew(c.Units, a.ModuleOf(caller).ID)
			r.CallersRead = append(r.CallersRead, a.ModuleOf(caller).Read...)
		}
	}
	if !a.Within(a.Budget, r.study) {
		l.refuse(TooComplex, "the function and its callees are too large to judge within the analysis's budget")
	}
	if c.settle(l, "the function calls itself, which takes tasks and not a loop's pragma") {
		c.recursive = r
	}
	return []*construct{c}
}

func (r *Recursive) ownCalls() []*ir.Instr {
	return slices.DeleteFunc(slices.Clone(r.base.instrs), func(in *ir.Instr) bool { return in.Op != ir.Call || in.Direct() != r.base.fn.Function })
}

// isKept reports whether a value is a parameter that each call passes on as it got it.
func (r *Recursive) isKept(v ir.Value) bool {
	return v.Param != nil && !slices.ContainsFunc(r.ownCalls(), func(call *ir.Instr) bool { return unstored(call.Args[v.Param.Index]).Param != v.Param })
}

func (r *Recursive) study() {
	l := r.base
	var frameBytes int64
	for _, in := range l.instrs {
		if in.Op == ir.Alloca {
			frameBytes += in.Elem.Size
		}
	}
	for _, call := range r.ownCalls() {
		r.Calls = appendNew(r.Calls, l.offsetOf(call))
		var longest uint64 = 1
		for loop := call.Block.Loop; loop != nil; loop = loop.Parent {
			var most uint64
			for _, run := range l.runs[loop] {
				most = max(most, run.Longest)
			}
			longest *= max(most, 2)
		}
		r.Branches += longest
	}
	slices.Sort(r.Calls)
	r.IsMethod = slices.ContainsFunc(l.fn.Params, func(p *ir.Param) bool { return p.Name == "%this" })
	switch {
	case len(r.Calls) == 0:
		l.refuse(NotPatchable, "it recurses only through other functions, a pointer or a virtual call, and lathe writes tasks for a function that names itself")
	case r.Branches < 2:
		l.refuse(CarriedDependency, "each call makes one further call at most, so no two can run side by side")
	case len(r.Callers) == 0:
		l.refuse(NotPatchable, "it is called through a pointer or by a library, so there is no call at which to start the threads")
	case frameBytes > maxFrameBytes:
		l.refuse(SideEffect, "each call takes more than %d KiB of stack, and a worker thread has little", maxFrameBytes>>10)
	default:
		r.sortWrites()
	}
	r.Assumes = l.assumes
}

// sortWrites finds what the calls share, and refuses what they can neither share out nor copy.
func (r *Recursive) sortWrites() {
	l := r.base
	var roots []flow.Root
	for _, write := range l.writes {
		for _, o := range write.shared {
			switch {
			case o.Global != nil, r.isKept(ir.Value{Param: o.Param}):
				roots = appendNew(roots, o.Root)
			case o.Param != nil && (o.Param.Result || o.Param.ByValue != nil && o.Depth == 0):
			case originName(l.fn, flow.Origin{Root: o.Root, Offset: flow.AnyOffset}) == "":
				r.Parted = appendNew(r.Parted, "the memory behind computed pointers")
			default:
				r.Parted = appendNew(r.Parted, "`"+originName(l.fn, flow.Origin{Root: o.Root, Offset: flow.AnyOffset})+"`")
			}
		}
	}
	for _, root := range roots {
		s := r.share(root)
		if s.Datum == nil || s.Collision != "" && (!s.CanCopy || len(s.Moves) < 2 && !r.hasSlot(s)) {
			l.refuse(CarriedDependency, "%s", s.Collision)
		}
		r.Shared = append(r.Shared, s)
	}
	if len(l.obstacles) == 0 {
		slices.SortStableFunc(r.Shared, func(x, y *Shared) int { return cmp.Or(x.Declared.Compare(y.Declared), strings.Compare(x.Name, y.Name)) })
	}
}

// hasSlot reports whether the function's one move may be to note its choice in an array, which needs no undoing.
func (r *Recursive) hasSlot(s *Shared) bool {
	return len(s.Moves) == 1 && s.Object.Kind != ir.Signed && s.Object.Kind != ir.Unsigned && s.Object.Kind != ir.Floating && s.Moves[0] < r.Calls[0]
}

func (r *Recursive) share(root flow.Root) *Shared {
	l := r.base
	s := &Shared{Datum: r.datumAt(flow.Origin{Root: root}), IsGlobal: root.Global != nil, IsDeep: true}
	v, object := l.fn.SourceVariable(root)
	isInRoot := func(o flow.Origin) bool { return o.Root == root }
	sums, isShallow := r.sumsIn(root, object), true
	for _, write := range l.writes {
		at := slices.IndexFunc(write.shared, isInRoot)
		if at < 0 || write.shared[at].Depth == 0 && sums[write.shared[at].Offset] != nil {
			continue
		}
		s.IsState, s.IsDeep, isShallow = true, s.IsDeep && write.shared[at].Depth > 0, isShallow && write.shared[at].Depth == 0
		if in := write.frame.outermost(write.in); in.Op != ir.Call || in.Direct() != l.fn.Function {
			s.Moves = appendNew(s.Moves, l.offsetOf(in))
		}
		if s.Collision == "" {
			s.Collision = r.collisionAt(write, isInRoot)
		}
	}
	if v == nil || s.Datum == nil {
		s.Datum, s.Collision = nil, fmt.Sprintf("%s is written, and all calls share it", r.firstWriteOf(isInRoot))
		return s
	}
	for _, offset := range slices.Sorted(maps.Keys(sums)) {
		s.Sums = append(s.Sums, *sums[offset])
	}
	copied := *s.Datum
	if s.Datum, s.Object = &copied, describeType(object); v.Name == "this" {
		s.Name = v.Name
	}
	if s.IsGlobal {
		s.Object = s.Type
	}
	s.CanCopy = s.Object.Bytes > 0 && (s.Object.IsValue && !borrows(object, 0) || isShallow && s.Object.IsPlain)
	if s.Kind == Pointee && !s.IsGlobal && r.isIndexed(root) {
		s.Bytes = r.bytesBehind(root.Param, s)
		s.CanCopy = s.Bytes != "" && isShallow && s.Object.IsPlain
	}
	if s.Kind == Pointee && s.IsGlobal {
		s.CanCopy = false
	}
	if len(s.Sums) > 0 && s.Collision == "" && (s.Bytes != "" || s.IsState && (!s.IsDeep || !s.Object.IsPlain || s.IsGlobal)) {
		s.Collision = fmt.Sprintf("all calls add to a part of `%s`, and write other parts", s.Name)
	}
	return s
}

func (r *Recursive) firstWriteOf(isIn func(flow.Origin) bool) string {
	l := r.base
	return l.nameOf(l.writes[slices.IndexFunc(l.writes, func(write access) bool { return slices.ContainsFunc(write.shared, isIn) })])
}

// collisionAt says why the code shows that two calls may make a write to the same place, or returns "".
func (r *Recursive) collisionAt(write access, isInRoot func(flow.Origin) bool) string {
	l := r.base
	name, where := l.nameOf(write), l.describe(write.frame, write.in).text
	hasRun := slices.ContainsFunc(l.writes, func(other access) bool {
		return other.ran && other.frame.fn == write.frame.fn && slices.ContainsFunc(other.shared, isInRoot)
	})
	switch {
	case write.address.Type == nil || write.unseen:
		return fmt.Sprintf("%s may be changed at %s, and all calls share it", name, where)
	case write.in.Op != ir.Call && l.isOnePlace(write.frame, write.address, r.isKept):
		return fmt.Sprintf("%s is written at %s, and all calls share it, so that each depends on those before it", name, where)
	case isHashed(write.address, 0):
		return fmt.Sprintf("%s is written at %s, at an index that different calls can have in common", name, where)
	case !hasRun && l.IsUser(write.frame.fn.Function):
		return fmt.Sprintf("%s is written at %s, which did not run, and all calls share it", name, where)
	default:
		return ""
	}
}

// isIndexed reports whether a pointer may lead to more than one object, since some code under the function steps from it.
func (r *Recursive) isIndexed(root flow.Root) bool {
	_, object := r.base.fn.SourceVariable(root)
	return slices.ContainsFunc(r.base.accesses, func(acc access) bool {
		if !acc.shared.Includes(root) {
			return false
		}
		v := unstored(acc.address)
		for ; v.Is(ir.GEP); v = unstored(v.Instr.Args[0]) {
			first := v.Instr.Args[1]
			if (!first.IsInt || first.Int != 0) && v.Instr.Elem.Size == object.Size {
				return true
			}
		}
		return object.Kind != ir.Record && acc.in.Op == ir.Call
	})
}
