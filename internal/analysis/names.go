package analysis

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"lathe/internal/flow"
	"lathe/internal/ir"
)

// label names the memory of an access.
type label struct {
	// name is the one that the loop's function knows, where it has one.
	name string
	// aliases are other names for it: at the access, or where it was allocated.
	aliases []string
	element bool
}

func (n label) String() string {
	if n.name == "" {
		return "memory without a name"
	}
	if len(n.aliases) == 0 {
		return "`" + n.name + "`"
	}
	return fmt.Sprintf("`%s` (also as `%s`)", n.name, strings.Join(n.aliases, "`, `"))
}

func (n *label) add(name string) {
	const maxAliases = 3
	if n.name = cmp.Or(n.name, name); name != "" && name != n.name && len(n.aliases) < maxAliases {
		n.aliases = appendNew(n.aliases, name)
	}
}

// nameAccess names an address of a frame.
func (l *instance) nameAccess(f *frame, in *ir.Instr, address ir.Value) label {
	var n label
	spelled, element := "", true
	if l.IsUser(f.fn.Function) {
		spelled, element = l.spelledName(f.fn, address)
	}
	if f == l.root {
		n.add(spelled)
	}
	origins := f.fn.Origins(address)
	if address.Type == nil { // a call's access to a global
		_, origins = f.fn.Touches(in)
	}
	var candidates []string
	for _, o := range l.sharedPart(f.lift(origins)) {
		if name := l.originName(l.fn, o); name != "" {
			candidates = appendNew(candidates, name)
		}
		element = element || o.Depth > 0
	}
	// Where the pointer may come from several variables, what the source spells is the better guide.
	if userFrame, call := l.userView(f, in); len(candidates) > 1 && spelled == "" && call.Op == ir.Call && len(call.Args) > 0 {
		spelled, _ = l.spelledName(userFrame.fn, call.Args[0])
	}
	if len(candidates) == 1 || len(candidates) > 1 && spelled == "" {
		n.add(candidates[0])
	}
	n.add(spelled)
	n.element = element
	return n
}

// spelledName follows an address back to the variable from which the source computes it.
func (a *analyzer) spelledName(f *flow.Function, address ir.Value) (name string, element bool) {
	var offset int64
	for v := address; ; {
		switch {
		case v.Is(ir.GEP):
			offset += fieldOffset(v.Instr)
			v, element = v.Instr.Args[0], true
		case v.LoadedRegister() != nil:
			variable := f.Variable(v.LoadedRegister().Name)
			if variable == nil || variable.Artificial && variable.Name != "this" {
				return "", true
			}
			return memberName(variable.Name, variable.Type.Elem(), offset), element || variable.Type.Kind == ir.Pointer
		case v.Is(ir.Load):
			v, element, offset = v.Instr.Args[0], true, 0
		case v.Is(ir.Call) && len(v.Instr.Args) > 0 && isAccessor(v.Instr):
			v, element, offset = v.Instr.Args[0], true, flow.AnyOffset<<32
		case v.Is(ir.Alloca):
			return a.originName(f, flow.Origin{Root: flow.Root{Instr: v.Instr}, Offset: offset}), element
		case v.Global != nil:
			root := flow.Root{Global: a.Definition(v.Global)}
			return a.originName(f, flow.Origin{Root: root, Offset: offset + v.Global.Type.MemberOffset(v.Int)}), element || v.Int != 0
		default:
			return "", true
		}
	}
}

// isAccessor reports whether a call picks an element of its first argument.
func isAccessor(call *ir.Instr) bool {
	name := calleeName(call)
	return call.CallsIntrinsic("llvm.threadlocal.address") || strings.HasSuffix(name, "::operator[]") || strings.HasSuffix(name, "::at")
}

func fieldOffset(gep *ir.Instr) (offset int64) {
	for _, step := range gep.Steps() {
		if step.Field {
			offset += step.Index.Int
		}
	}
	return offset
}

// memberName adds the member at an offset to a variable's name. The library's members mean nothing to users.
func memberName(variable string, t *ir.DebugType, offset int64) string {
	member, ok := t.Innermost().MemberAt(offset)
	switch {
	case !ok || strings.HasPrefix(member.Name, "_M_") || strings.HasPrefix(member.Name, "__"):
		return variable
	case variable == "this":
		return member.Name
	default:
		return variable + "." + member.Name
	}
}

// sourceVariable returns the variable at a root, and the type of the memory that the root stands for.
func sourceVariable(f *flow.Function, root flow.Root) (*ir.Variable, *ir.DebugType) {
	var v *ir.Variable
	isAddress := true
	switch {
	case root.Global != nil:
		v = root.Global.Variable()
	case root.Param != nil:
		v, isAddress = f.ParamVariable(root.Param)
	case root.Instr != nil:
		v = f.Variable(root.Instr.Name)
	}
	if v == nil {
		return nil, nil
	}
	if isAddress {
		return v, v.Type
	}
	return v, v.Type.Elem()
}

// originName names memory as a function would, or returns "".
func (a *analyzer) originName(f *flow.Function, o flow.Origin) string {
	if o.Errno {
		return "errno"
	}
	if v, t := sourceVariable(f, o.Root); v != nil && (!v.Artificial || v.Name == "this") {
		return memberName(v.Name, t, o.Offset)
	}
	if o.Global != nil && !strings.HasPrefix(o.Global.Name, ".") {
		return demangle.Filter(o.Global.Name, demangle.NoTemplateParams)
	}
	if o.Instr == nil {
		return ""
	}
	// Unnamed memory goes by the nearest variable that holds a pointer to it.
	seen := map[flow.Root]bool{o.Root: true}
	for pending := []flow.Root{o.Root}; len(pending) > 0; pending = pending[1:] {
		var best *ir.Variable
		for _, holder := range f.Holders(pending[0]) {
			v, _ := sourceVariable(f, holder.Root)
			if v != nil && !v.Artificial && (best == nil || v.Declared.Before(best.Declared)) {
				best = v
			}
			if !seen[holder.Root] {
				seen[holder.Root], pending = true, append(pending, holder.Root)
			}
		}
		if best != nil {
			return best.Name
		}
	}
	return ""
}
