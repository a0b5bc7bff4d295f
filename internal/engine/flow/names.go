package flow

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// Place is a line of a source file. File is relative to the project root, with slashes.
type Place = source.Place

// PlaceOf returns the project's file and line for a location in a function, or the zero Place.
func (p *Program) PlaceOf(f *ir.Function, at ir.Location) Place {
	if file := p.ModuleOf(f).Unit.Files[at.File]; file != "" && at.Line != 0 {
		return Place{File: file, Line: at.Line}
	}
	return Place{}
}

// Line returns the place of an instruction or, if it has none, of a user. It is zero outside the project.
func (p *Program) Line(in *ir.Instr) Place {
	at := in.Location()
	for i := 0; at.Line == 0 && i < len(in.Users); i++ {
		at = in.Users[i].Location()
	}
	return p.PlaceOf(in.Function(), at)
}

// Extent returns the first place and the last line of one of the project's functions.
func (p *Program) Extent(f *ir.Function) (first Place, lastLine int) {
	start := f.Location()
	lastLine = start.Line
	for _, block := range f.Body().Blocks {
		if at := block.Terminator().Location(); at.File == start.File {
			lastLine = max(lastLine, at.Line)
		}
	}
	return p.PlaceOf(f, start), lastLine
}

// Name is how the source refers to some memory. The zero Name is none.
type Name struct {
	Variable string `json:"variable"`
	// Member is the variable's own member in which the memory lies, or through which it is reached.
	Member string `json:"member,omitempty"`
}

// String spells the name as within its function, where the members of this need no prefix.
func (n Name) String() string {
	switch {
	case n.Member == "":
		return n.Variable
	case n.Variable == "this":
		return n.Member
	default:
		return n.Variable + "." + n.Member
	}
}

// Head is the first word of the name.
func (n Name) Head() string {
	if n.Variable == "this" {
		return n.String()
	}
	return n.Variable
}

// nameWithin adds the member at an offset to a variable's name. The library's members mean nothing to users.
func nameWithin(variable string, t *ir.DebugType, offset int64) Name {
	member, ok := t.Innermost().MemberAt(offset)
	if !ok || strings.HasPrefix(member.Name, "_M_") || strings.HasPrefix(member.Name, "__") || strings.HasPrefix(member.Name, "_vptr") {
		return Name{Variable: variable}
	}
	return Name{variable, member.Name}
}

// Spelled follows an address back to the variable from which the source computes it.
// element says that the address is not that of the whole variable.
func (f *Function) Spelled(address ir.Value) (name Name, element bool) {
	// offset is within the object at hand, and behind within the one that it points to.
	var offset, behind int64
	for v := address; ; {
		switch {
		case v.Is(ir.GEP):
			offset += f.memberOffset(v.Instr)
			v, element = v.Instr.Args[0], true
		case v.LoadedRegister() != nil:
			variable := f.Variable(v.LoadedRegister().Name)
			if variable == nil || variable.Artificial && variable.Name != "this" {
				return Name{}, true
			}
			if member, ok := variable.Type.Elem().MemberAt(offset); ok && strings.TrimLeft(member.Name, "_") == "this" {
				return nameWithin("this", member.Type.Elem(), behind), true // captured by a lambda
			}
			return nameWithin(variable.Name, variable.Type.Elem(), offset), element || variable.Type.Kind == ir.Pointer
		case v.Is(ir.Load):
			v, element, offset, behind = v.Instr.Args[0], true, 0, offset
		case v.Is(ir.Call) && len(v.Instr.Args) > 0 && isAccessor(v.Instr):
			v, element, offset = v.Instr.Args[0], true, 0
		case v.Is(ir.Alloca):
			return f.NameOf(Origin{Root: Root{Instr: v.Instr}, Offset: offset}), element
		case v.Param != nil:
			return f.NameOf(Origin{Root: Root{Param: v.Param}, Offset: offset}), element
		case v.Global != nil:
			root := Root{Global: f.program.Definition(v.Global)}
			return f.NameOf(Origin{Root: root, Offset: offset + v.Global.Type.MemberOffset(v.Int)}), element || v.Int != 0
		default:
			return Name{}, true
		}
	}
}

// isAccessor reports whether a call picks an element of its first argument.
func isAccessor(call *ir.Instr) bool {
	name := CalleeName(call)
	return call.CallsIntrinsic("llvm.threadlocal.address") || strings.HasPrefix(name, "std::") &&
		(strings.HasSuffix(name, "::operator[]") || strings.HasSuffix(name, "::at"))
}

// SourceVariable returns the variable at a root, and the type of the memory that the root stands for.
func (f *Function) SourceVariable(root Root) (*ir.Variable, *ir.DebugType) {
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
	if isAddress || v.Type.Kind == ir.Record {
		return v, v.Type
	}
	return v, v.Type.Elem()
}

// NameOf names memory as the function would.
func (f *Function) NameOf(o Origin) Name {
	if _, known := f.names[o]; !known {
		f.names[o] = f.findName(o)
	}
	return f.names[o]
}

func (f *Function) findName(o Origin) Name {
	if o.Errno {
		return Name{Variable: "errno"}
	}
	if o.Environment {
		return Name{Variable: "environ"}
	}
	if o.Global != nil && f.program.IsPrivateData(o.Global) {
		return Name{}
	}
	if v, t := f.SourceVariable(o.Root); v != nil && (!v.Artificial || v.Name == "this") {
		return nameWithin(v.Name, t, o.Offset)
	}
	if o.Global != nil {
		return Name{Variable: abiNamespaces.Replace(demangle.Filter(o.Global.Name, demangle.NoTemplateParams))}
	}
	if o.Instr == nil {
		return Name{}
	}
	// Unnamed memory goes by the nearest variable that holds a pointer to it.
	seen := map[Root]bool{o.Root: true}
	for pending := []Root{o.Root}; len(pending) > 0; pending = pending[1:] {
		var best *ir.Variable
		for _, holder := range f.Holders(pending[0]) {
			v, _ := f.SourceVariable(holder.Root)
			if v != nil && !v.Artificial && (best == nil || v.Declared.Before(best.Declared)) {
				best = v
			}
			if !seen[holder.Root] {
				seen[holder.Root], pending = true, append(pending, holder.Root)
			}
		}
		if best != nil {
			return Name{Variable: best.Name}
		}
	}
	return Name{}
}

// DisplayName returns a function's name as the source spells it, without parameters.
func DisplayName(f *ir.Function) string {
	if name := f.QualifiedName(); name != "" {
		return name
	}
	if family, ok := strings.CutPrefix(f.Name, "llvm.mem"); ok {
		operation, _, _ := strings.Cut(family, ".")
		return "mem" + operation
	}
	if intrinsic := intrinsicNames[f.Name]; intrinsic != "" {
		return intrinsic
	}
	name := strings.TrimPrefix(strings.TrimPrefix(f.Name, "__isoc99_"), "__isoc23_")
	return abiNamespaces.Replace(demangle.Filter(name, demangle.NoParams, demangle.NoTemplateParams))
}

var intrinsicNames = map[string]string{"llvm.x86.sse.ldmxcsr": "_mm_setcsr", "llvm.x86.sse.stmxcsr": "_mm_getcsr"}

var abiNamespaces = strings.NewReplacer("__cxx11::", "", "__1::", "")

// isTypeData reports whether a symbol is a virtual table or a type_info.
func isTypeData(g *ir.Global) bool { return strings.HasPrefix(g.Name, "_ZT") }

// IsPrivateData reports whether a global is one that the compiler made up, or that a library keeps to itself.
func (p *Program) IsPrivateData(g *ir.Global) bool {
	if g.Variable() != nil {
		return !p.IsProjectGlobal(g)
	}
	name := demangle.Filter(g.Name, demangle.NoTemplateParams)
	return g.Defined || isTypeData(g) || strings.HasPrefix(name[strings.LastIndex(name, ":")+1:], "_") || strings.HasSuffix(name, "::id")
}

// CalleeName returns the DisplayName of the function that a call names, or "".
func CalleeName(call *ir.Instr) string {
	if callee := call.Direct(); callee != nil {
		return DisplayName(callee)
	}
	return ""
}
