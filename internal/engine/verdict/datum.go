package verdict

import (
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// Type is what a rewrite needs to know of a variable's type.
type Type struct {
	// Spelling declares a variable of it, an element for an array, and a pointer for a reference. It may be empty.
	Spelling string
	Kind     ir.DebugKind
	// Class is a record's qualified name, without template arguments.
	Class   string
	Bytes   int64
	Extents []int64
	// IsPlain is set when bytes can be copied, and IsValue when a copy shares nothing that can be written with the original.
	IsPlain, IsValue bool
	// HasNumbers is set for an array, a vector or a pointer whose elements are numbers.
	HasNumbers bool
}

func (l *instance) typeOf(v *ir.Variable) Type {
	t := describeType(v.Type)
	t.Spelling = v.Spelling().In(l.ModuleOf(l.fn.Function).CXX)
	return t
}

func describeType(t *ir.DebugType) Type {
	described := Type{Kind: t.Kind, Class: t.QualifiedName(), Bytes: t.Size, IsValue: isValue(t, 0),
		IsPlain: t.Innermost().Kind != ir.Record || t.Innermost().Plain}
	if element := t.Elem(); t.Kind == ir.Array || t.Kind == ir.Pointer || len(t.Arguments()) > 0 {
		if t.Kind == ir.Record {
			element = t.Arguments()[0]
		}
		described.HasNumbers = element.IsArithmetic() && element.Kind != ir.Bool
	}
	for ; t.Kind == ir.Array; t = t.Elem() {
		described.Extents = append(described.Extents, t.Extents...)
	}
	return described
}

var (
	// A copy of a container has its own elements, whatever those point to.
	containerClass = regexp.MustCompile(`^std::(vector|basic_string|deque|list|valarray|(unordered_)?(multi)?(map|set)|priority_queue|queue|stack)$|^Eigen::(Matrix|Array)$`)
	compoundClass  = regexp.MustCompile(`^std::(pair|tuple|array|optional|complex|bitset)$`)
)

// maxTypeDepth ends the walk through a recursive type.
const maxTypeDepth = 8

func isValue(t *ir.DebugType, depth int) bool {
	switch t = t.Innermost(); {
	case t.Kind == ir.Pointer, t.Kind == ir.Reference:
		return t.ToConst
	case t.Kind != ir.Record:
		return true
	case containerClass.MatchString(t.QualifiedName()):
		return true
	case depth > maxTypeDepth || !t.IsComplete():
		return false
	case compoundClass.MatchString(t.QualifiedName()):
		return !slices.ContainsFunc(t.Arguments(), func(part *ir.DebugType) bool { return !isValue(part, depth+1) })
	}
	return !slices.ContainsFunc(t.Members(), func(m ir.Member) bool { return strings.HasPrefix(m.Name, "_vptr") || !isValue(m.Type, depth+1) })
}

// borrows reports whether a value may hold pointers to memory that it does not own.
func borrows(t *ir.DebugType, depth int) bool {
	switch t = t.Innermost(); {
	case t.Kind != ir.Record:
		return t.Kind == ir.Pointer || t.Kind == ir.Reference
	case depth > maxTypeDepth:
		return true
	case containerClass.MatchString(t.QualifiedName()), compoundClass.MatchString(t.QualifiedName()):
		return strings.Contains(t.Name, "*") || slices.ContainsFunc(t.Arguments(), func(part *ir.DebugType) bool {
			return part.IsComplete() && borrows(part, depth+1)
		})
	}
	return !t.IsComplete() || slices.ContainsFunc(t.Members(), func(m ir.Member) bool { return borrows(m.Type, depth+1) })
}

// DatumKind says how a loop reaches some data.
type DatumKind uint8

// The kinds of datum.
const (
	// Named is a variable that the loop spells, or what a reference refers to. A clause can name it.
	Named DatumKind = iota
	// Pointee is what a pointer variable points to.
	Pointee
	// Member is one of the object whose method holds the loop.
	Member
	// Static is a global or a static that callees name too.
	Static
)

// Datum is some shared data, with all the memory that it owns.
type Datum struct {
	Name string
	Kind DatumKind
	// Type is the variable's. For a Pointee and a reference, Target is that of what it points to.
	Type, Target Type
	// Declared has no column for a global.
	Declared source.Position
	// IsLocal marks a variable of the loop's own function that is no parameter.
	IsLocal bool
	// IsInOneUnit marks a global that no other translation unit declares.
	IsInOneUnit bool

	datumKey
	typ *ir.DebugType
	// holder is the variable through which a Pointee or a reference is reached.
	holder flow.Root
	// blocks are the allocations that belong to it, and depths how many loads behind its root does.
	blocks []flow.Root
	depths [2]int
	// partners are the data with which the loop exchanges it, so that their memory is its own too.
	partners []*Datum
	// isDrained is set when it holds a container that each iteration empties.
	isDrained bool
}

type datumKey struct {
	root      flow.Root
	offset    int64
	isPointee bool
}

func (d *Datum) owns(o flow.Origin) bool {
	return d.ownsAlone(o) || slices.ContainsFunc(d.partners, func(partner *Datum) bool { return partner.ownsAlone(o) })
}

func (d *Datum) ownsAlone(o flow.Origin) bool {
	if o.Root != d.root {
		return slices.Contains(d.blocks, o.Root)
	}
	return o.Depth >= d.depths[0] && o.Depth <= d.depths[1] && (d.Kind != Member || o.Offset >= d.offset && o.Offset < d.offset+d.typ.Size)
}

// datumAt returns the datum to which some memory belongs, or nil.
func (s *Study) datumAt(o flow.Origin) *Datum {
	l := s.base
	if o.Instr != nil && !o.IsLocal() {
		if o = l.ownerOf(o.Root); o.IsUnknown() {
			return nil
		}
	}
	v, t := l.fn.SourceVariable(o.Root)
	if v == nil || v.Artificial && v.Name != "this" {
		return nil
	}
	d := &Datum{Name: v.Name, Type: l.typeOf(v), typ: t, datumKey: datumKey{root: o.Root}, depths: [2]int{0, flow.MaxDepth},
		Declared: source.Position{Place: l.PlaceOf(l.fn.Function, v.Declared), Column: v.Declared.Column}, IsLocal: o.Instr != nil && !l.isParameter(o.Instr)}
	switch {
	case v.Name == "this":
		member, ok := t.MemberAt(o.Offset)
		if !ok || o.Param == nil || l.fn.ShortName() == "operator()" && t.Name == "" {
			return nil
		}
		d.Name, d.Kind, d.offset, d.typ, d.Type, d.Target = member.Name, Member, member.Offset, member.Type, describeType(member.Type), describeType(t)
	case v.Type.Kind == ir.Reference && o.Param != nil:
		d.Target = describeType(t)
	case v.Type.Kind == ir.Reference:
		return nil
	case v.Type.Kind == ir.Pointer && (o.Param != nil || o.Depth > 0):
		if d.Kind, d.isPointee, d.typ, d.Target = Pointee, true, v.Type.Elem(), describeType(v.Type.Elem()); o.Param == nil {
			d.depths[0], d.holder = 1, o.Root
		}
	case o.Global != nil && l.isNamedByCallee(o.Root), o.Global != nil && l.loop.Covers(v.Declared):
		d.Kind = Static
	}
	if known := s.data[d.datumKey]; known != nil {
		return known
	}
	l.findBlocks(d)
	d.IsInOneUnit = o.Global != nil && !slices.ContainsFunc(l.UsersOf(o.Global), func(f *ir.Function) bool { return f.Module != o.Global.Module })
	s.data[d.datumKey] = d
	return d
}

func (l *instance) isParameter(alloca *ir.Instr) bool {
	return slices.ContainsFunc(alloca.Stores(), func(store *ir.Instr) bool {
		return store.Args[0].Param != nil && store.Block.Index == 0 && store.Location().Line == 0
	})
}

func (l *instance) isNamedByCallee(global flow.Root) bool {
	return slices.ContainsFunc(l.frames[1:], func(f *frame) bool { return slices.Contains(l.UsersOf(global.Global), f.fn.Function) })
}

// ownerOf returns the earliest declared variable from before the loop that leads to a block, at a depth above 0.
func (l *instance) ownerOf(block flow.Root) (owner flow.Origin) {
	seen := map[flow.Root]bool{block: true}
	for pending := []flow.Root{block}; len(pending) > 0 && owner.IsUnknown(); pending = pending[1:] {
		var first *ir.Variable
		for _, holder := range l.fn.Holders(pending[0]) {
			v, _ := l.fn.SourceVariable(holder.Root)
			if v != nil && !l.isIterationLocal(holder) && (!v.Artificial || v.Name == "this") && (first == nil || v.Declared.Before(first.Declared)) {
				first, owner = v, holder
				owner.Depth++
			} else if !seen[holder.Root] && !holder.IsLocal() {
				seen[holder.Root], pending = true, append(pending, holder.Root)
			}
		}
	}
	return owner
}

// findBlocks settles what a datum owns: what was allocated for it, but not what it only points to.
func (l *instance) findBlocks(d *Datum) {
	own := flow.Origins{{Root: d.root, Offset: flow.AnyOffset}}
	if d.typ.Kind == ir.Pointer && !d.isPointee {
		d.depths[1] = 0
		return
	}
	if d.Kind == Member {
		own[0].Offset = d.offset
	}
	if isContainer := d.typ.Innermost().Kind == ir.Record && !d.typ.Innermost().Plain; borrows(d.typ, 0) {
		d.depths[1] = d.depths[0]
		if isContainer && isValue(d.typ, 0) {
			d.depths[1]++
		}
	} else if !isContainer {
		d.depths[1] = d.depths[0]
		if !d.isPointee {
			return
		}
	}
	behind := l.fn.Behind(own)
	for grew := true; grew; {
		grew = false
		for _, o := range behind {
			if o.Instr != nil && !o.IsLocal() && !slices.Contains(d.blocks, o.Root) && l.allocatesFor(o.Instr, d) {
				d.blocks, grew = append(d.blocks, o.Root), true
			}
		}
	}
}

// allocatesFor reports whether a call is given a datum, or has its result stored right in it.
func (l *instance) allocatesFor(call *ir.Instr, d *Datum) bool {
	isIn := func(address ir.Value) bool {
		return slices.ContainsFunc(l.fn.Origins(address), func(o flow.Origin) bool { return d.owns(o) || o.Root == d.holder && !o.IsUnknown() })
	}
	var isStored func(result *ir.Instr) bool
	isStored = func(result *ir.Instr) bool {
		return slices.ContainsFunc(result.Users, func(user *ir.Instr) bool {
			return user.Op == ir.Store && user.Args[0].Instr == result && isIn(user.Args[1]) || (user.Op == "extractvalue" || user.IsCast()) && isStored(user)
		})
	}
	return !borrows(d.typ, 0) && !d.isPointee || slices.ContainsFunc(call.Args, isIn) || isStored(call)
}

func isDestructor(call *ir.Instr) bool {
	return call.Direct() != nil && strings.HasPrefix(call.Direct().ShortName(), "~")
}
