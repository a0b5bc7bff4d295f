package team

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"lathe/internal/engine/ir"
)

// maxDepth ends walks along values, which unreachable code may define by themselves.
const maxDepth = 24

// variable is the one from which the source computes an address.
type variable struct {
	name string
	// id tells the variables of one function apart. slot is the alloca that holds the variable or its address, if any.
	id     string
	slot   *ir.Instr
	global *ir.Global
	// kind is nil where the unit does not have it.
	kind *ir.DebugType
	// isDirect says that the address lies in the variable itself, and not behind a pointer in it.
	isDirect, isInMember bool
	// offset is that of the member which the address lies in or was reached through, and member its name once a pointer was followed.
	offset int64
	member string
}

func (v variable) isScalar() bool {
	return v.kind != nil && (v.kind.IsArithmetic() || v.kind.Kind == ir.Pointer || v.kind.Kind == ir.Enum)
}

func (v variable) behind() variable {
	if v.member == "" {
		v.member = v.memberName()
	}
	if v.name == "this" && v.member != "" {
		v.name, v.member, v.kind = strings.TrimPrefix(v.member, "->"), "", nil
	}
	v.isDirect = false
	return v
}

// memberName returns ".name" or "->name", or "" if there is no member that the user would know.
func (v variable) memberName() string {
	if v.kind == nil {
		return ""
	}
	record, access := v.kind.Innermost(), "."
	if !v.isDirect && v.kind.Kind == ir.Pointer {
		record, access = v.kind.Elem(), "->"
	} else if !v.isDirect {
		return ""
	}
	if member, ok := record.MemberAt(v.offset); ok && v.isInMember && !strings.HasPrefix(member.Name, "_") {
		return access + member.Name
	}
	return ""
}

func (v variable) String() string { return v.name + cmp.Or(v.member, v.memberName()) }

// variableAt names the members of this as the source does, without it.
func variableAt(f *ir.Function, address ir.Value) variable {
	v := trace(f, address, 0)
	if v.name == "this" {
		return v.behind()
	}
	return v
}

func trace(f *ir.Function, address ir.Value, depth int) variable {
	in := address.Instr
	switch {
	case depth > maxDepth:
		return variable{}
	case address.Global != nil:
		g := address.Global
		v := variable{name: demangle.Filter(g.Name, demangle.NoTemplateParams), id: "@" + g.Name, global: g, isDirect: true}
		if declared := g.Variable(); declared != nil {
			v.name, v.kind = declared.Name, declared.Type
		}
		return v
	case address.Is(ir.Alloca), address.Param != nil:
		if declared := f.Variable(address.Text); declared != nil {
			return variable{name: declared.Name, id: address.Text, slot: in, kind: declared.Type, isDirect: !holdsAddress(declared, address.Text)}
		}
		return variable{}
	case address.Is(ir.GEP):
		v := trace(f, in.Args[0], depth+1)
		for _, step := range in.Steps() {
			if step.Field {
				v.offset, v.isInMember = v.offset+step.Index.Int, true
			}
		}
		return v
	case address.Is(ir.Load):
		return traceLoaded(f, in, depth)
	case address.Is(ir.Call) && len(in.Args) > 0 && in.CallsIntrinsic("llvm"):
		return trace(f, in.Args[0], depth+1)
	case in != nil && len(in.Args) > 0:
		return trace(f, in.Args[bit(in.Op == ir.Select, 1)], depth+1).behind()
	default:
		return variable{}
	}
}

// holdsAddress reports whether a slot only points to its variable, as that of a reference or of a task's copy does.
func holdsAddress(declared *ir.Variable, slot string) bool {
	return declared.Type.Kind == ir.Reference || strings.Contains(slot, "priv.ptr.addr")
}

func traceLoaded(f *ir.Function, load *ir.Instr, depth int) variable {
	from := load.Args[0]
	if context := from.Base(); context.LoadedRegister() != nil && context.LoadedRegister().Name == "%__context.addr" && from.Is(ir.GEP) {
		offset := from.Instr.Steps()[len(from.Instr.Steps())-1].Index.Int
		if declared := f.VariableAt(context.Text, offset); declared != nil {
			return variable{name: declared.Name, id: "captured " + declared.Name, kind: declared.Type, isDirect: true}
		}
		return variable{}
	}
	if !from.Is(ir.Alloca) {
		return trace(f, from, depth+1).behind()
	}
	declared, stores := f.Variable(from.Text), from.Instr.Stores()
	switch {
	case (declared == nil || strings.HasPrefix(declared.Name, "__") || strings.HasPrefix(declared.Name, ".")) && len(stores) > 0:
		return trace(f, stores[0].Args[0], depth+1)
	case declared == nil:
		return variable{}
	}
	v := variable{name: declared.Name, id: from.Text, slot: from.Instr, kind: declared.Type, isDirect: holdsAddress(declared, from.Text)}
	if v.kind.Kind == ir.Reference {
		v.kind = v.kind.Elem()
	}
	return v
}

// parameter returns the one that the variable's slot starts with, or nil.
func (v variable) parameter() *ir.Param {
	if v.slot == nil || len(v.slot.Stores()) == 0 {
		return nil
	}
	return v.slot.Stores()[0].Args[0].Param
}

// usage is what one function does with a variable itself. Its others hand the address on.
type usage struct{ loads, stores, others []*ir.Instr }

func usageOf(f *ir.Function, id string) (u usage) {
	is := func(address ir.Value) bool {
		if address.Type.Kind != ir.PointerType {
			return false
		}
		v := trace(f, address, 0)
		return v.isDirect && v.id == id
	}
	for _, in := range f.Body().Instrs {
		switch {
		case in.Op == ir.GEP || in.IsMarker() || !slices.ContainsFunc(in.Args, is):
		case in.Op == ir.Load && !in.Atomic:
			u.loads = append(u.loads, in)
		case in.Op == ir.Store && !in.Atomic && !is(in.Args[0]):
			u.stores = append(u.stores, in)
		default:
			u.others = append(u.others, in)
		}
	}
	return u
}

func (u usage) within(loop *ir.Loop) usage {
	inside := func(all []*ir.Instr) []*ir.Instr {
		return slices.DeleteFunc(slices.Clone(all), func(in *ir.Instr) bool { return !loop.Contains(in.Block) })
	}
	return usage{inside(u.loads), inside(u.stores), inside(u.others)}
}

func (u usage) count() int { return len(u.loads) + len(u.stores) + len(u.others) }

// reaches reports whether some path from an instruction on comes to one of the targets before any of the stops.
func reaches(from *ir.Instr, targets, stops []*ir.Instr) (found bool) {
	follow := func(instrs []*ir.Instr) []*ir.Block {
		for _, in := range instrs {
			if found = found || slices.Contains(targets, in); found || slices.Contains(stops, in) {
				return nil
			}
		}
		return instrs[0].Block.Succs
	}
	ir.Walk(follow(from.Block.Instrs[from.Index-from.Block.Instrs[0].Index:]), func(block *ir.Block) []*ir.Block { return follow(block.Instrs) })
	return found
}

// isSameValue reports whether two operands are spelled alike in the source.
func isSameValue(a, b ir.Value) bool { return isSameWithin(a, b, maxDepth) }

func isSameWithin(a, b ir.Value, depth int) bool {
	x, y := a.Instr, b.Instr
	if x == nil || y == nil || x == y {
		return a.Text == b.Text
	}
	return depth > 0 && x.Op == y.Op && x.Op != ir.Alloca && x.Op != ir.Phi && x.Predicate == y.Predicate && x.Callee.Text == y.Callee.Text &&
		slices.EqualFunc(x.Args, y.Args, func(a, b ir.Value) bool { return isSameWithin(a, b, depth-1) })
}
