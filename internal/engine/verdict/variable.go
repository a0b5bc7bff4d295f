package verdict

import (
	"fmt"
	"slices"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// maxPrivateBytes bounds all the private copies of one thread, which live on its stack.
// The smallest default stack among OpenMP's platforms is 512 KiB.
const maxPrivateBytes = 256 << 10

// maxVariables bounds the variables that one loop may need clauses for.
const maxVariables = 500

type variableKind uint8

const (
	localVariable variableKind = iota
	globalVariable
	// A referenced variable is reached through a reference or a lambda's capture.
	referencedVariable
	memberVariable
	// A section is the memory behind a pointer, which only a reduction can name.
	sectionVariable
)

// variable is data that the loop changes and that a clause can name.
type variable struct {
	loop *instance
	kind variableKind
	name string
	// section follows the name in a clause, as "[:16]" does.
	section string
	typ     *ir.DebugType
	bytes   int64
	// root is set for a local or a global. The other kinds are behind a register, at an offset.
	root     flow.Root
	register *ir.Instr
	offset   int64
	// memory is where the variable lies.
	memory flow.Origins
	// uses are the loop's own instructions that take its address, apart from GEPs.
	uses []*ir.Instr

	// A decided variable has a clause, or needs none, or has an objection.
	clause    *clause
	objection string
	// isNearlyReduction is set when only a compiler's quirk stands in the way of one.
	isNearlyReduction bool
	// assumes is what the clause rests on, where only the run showed it.
	assumes []string
}

func (v *variable) isScalar() bool {
	return v.kind != sectionVariable && v.typ.Kind != ir.Array && v.typ.Kind != ir.Record
}

func (v *variable) isRegister() bool { return v.root.Instr != nil && v.root.Instr.Register }

// isAt reports whether an address is spelled with the variable's name.
func (v *variable) isAt(address ir.Value) bool {
	base := address.Base()
	switch v.kind {
	case localVariable:
		return base.Instr != nil && base.Instr == v.root.Instr || base.Param != nil && base.Param == v.root.Param
	case globalVariable:
		return base.Global != nil && v.loop.Definition(base.Global) == v.root.Global
	case sectionVariable:
		return base.LoadedRegister() == v.register
	case referencedVariable:
		if v.offset == flow.AnyOffset {
			return address.LoadedRegister() == v.register
		}
		if !address.Is(ir.Load) {
			return false
		}
		address = address.Instr.Args[0]
	case memberVariable:
	}
	register, offset := memberAddress(address)
	return register == v.register && offset == v.offset
}

// memberAddress takes apart an address that is a register's value plus members.
func memberAddress(address ir.Value) (register *ir.Instr, offset int64) {
	if !address.Is(ir.GEP) {
		return nil, 0
	}
	for address.Is(ir.GEP) {
		for _, step := range address.Instr.Steps() {
			if !step.Index.IsInt {
				return nil, 0
			}
			offset += step.Index.Int * step.Stride
		}
		address = address.Instr.Args[0]
	}
	return address.LoadedRegister(), offset
}

func (v *variable) overlaps(origins flow.Origins) bool {
	if v.root != (flow.Root{}) {
		return origins.Includes(v.root)
	}
	return origins.Overlaps(v.memory)
}

// accesses returns those of the loop and its callees that may be to the variable.
func (v *variable) accesses() []access {
	return slices.DeleteFunc(slices.Clone(v.loop.accesses), func(acc access) bool { return !v.overlaps(acc.shared) })
}

func (v *variable) isReadBy(in *ir.Instr) bool {
	read, _ := v.loop.fn.Touches(in)
	return v.overlaps(read)
}

func (v *variable) isWrittenBy(in *ir.Instr) bool {
	_, written := v.loop.fn.Touches(in)
	return v.overlaps(written)
}

func (v *variable) firstWrite() *ir.Instr {
	return v.loop.instrs[max(slices.IndexFunc(v.loop.instrs, v.isWrittenBy), 0)]
}

// carriers returns the uses of a register that make its value pass from one iteration to another.
func (v *variable) carriers() []*ir.Instr {
	return slices.DeleteFunc(slices.Clone(v.loop.instrs), func(in *ir.Instr) bool {
		if in.Op != ir.Load {
			return in.Op != ir.Store || !v.isAt(in.Args[1])
		}
		return !v.isAt(in.Args[0]) || v.loop.firstInIteration(func(other *ir.Instr) bool { return other == in }, v.isOverwrittenBy) == nil
	})
}

// namedVariable returns the variable at a root, decided, or nil if no clause could name it.
func (l *instance) namedVariable(root flow.Root) *variable {
	if at := slices.IndexFunc(l.variables, func(v *variable) bool { return v.root == root }); at >= 0 {
		return l.variables[at]
	}
	source, t := l.fn.SourceVariable(root)
	if source == nil || t != source.Type || l.isThreadLocal(root.Global) {
		return nil
	}
	v := &variable{kind: localVariable, name: source.Name, typ: t, bytes: t.Size, root: root,
		memory: flow.Origins{{Root: root, Offset: flow.AnyOffset}}}
	if root.Global != nil {
		v.kind = globalVariable
		if declared := source.Declared; declared.File == l.loop.Start.File && declared.Line > l.start.Line && declared.Line <= l.loop.End.Line {
			v.objection = "it is static, so all iterations share it"
		}
	}
	if root.Param != nil && root.Param.ByValue == nil {
		return nil
	}
	return l.adopt(v)
}

// variableAt returns the variable that an address of the loop's function is spelled with, decided, or nil.
func (l *instance) variableAt(address ir.Value) *variable {
	if at := slices.IndexFunc(l.variables, func(v *variable) bool { return v.isAt(address) }); at >= 0 {
		return l.variables[at]
	}
	v := l.memberAt(address)
	if v == nil {
		v = l.pointeeAt(address)
	}
	if v == nil || slices.ContainsFunc(v.register.Stores(), l.contains) || l.loop.Contains(v.register.Home()) {
		return nil
	}
	v.memory = l.fn.Origins(address)
	return l.adopt(v)
}

func (l *instance) memberAt(address ir.Value) *variable {
	kind, inLambda := memberVariable, l.fn.ShortName() == "operator()"
	if address.Is(ir.Load) && inLambda {
		kind, address = referencedVariable, address.Instr.Args[0]
	}
	register, offset := memberAddress(address)
	if register == nil {
		return nil
	}
	this := l.fn.Variable(register.Name)
	if this == nil || this.Name != "this" {
		return nil
	}
	member, ok := this.Type.Elem().MemberAt(offset)
	if !ok || member.BitField || member.Offset != offset || (member.Type.Kind == ir.Reference) != (kind == referencedVariable) {
		return nil
	}
	t := member.Type
	if kind == referencedVariable {
		t = t.Elem()
	}
	if !t.IsArithmetic() {
		return nil
	}
	return &variable{kind: kind, name: member.Name, typ: t, bytes: t.Size, register: register, offset: offset}
}

func (l *instance) pointeeAt(address ir.Value) *variable {
	register := address.Base().LoadedRegister()
	if register == nil {
		return nil
	}
	source := l.fn.Variable(register.Name)
	if source == nil || source.Artificial || !source.Type.Elem().IsArithmetic() {
		return nil
	}
	t := source.Type.Elem()
	v := &variable{kind: referencedVariable, name: source.Name, typ: t, bytes: t.Size, register: register, offset: flow.AnyOffset}
	if source.Type.Kind == ir.Pointer {
		v.kind = sectionVariable
	}
	return v
}

func (l *instance) adopt(v *variable) *variable {
	v.loop = l
	for _, in := range l.instrs {
		if in.Op != ir.GEP && !in.IsMarker() && slices.ContainsFunc(in.Args, v.isAt) {
			v.uses = append(v.uses, in)
		}
	}
	l.variables = append(l.variables, v)
	if v.objection == "" {
		v.decide()
	}
	if v.clause != nil {
		v.checkSpelling()
	}
	if v.clause != nil && (v.bytes > maxPrivateBytes || v.bytes == 0) {
		v.object("each thread would need its own copy on its stack, and it is larger than %d KiB or of unknown size", maxPrivateBytes>>10)
	}
	return v
}

func (v *variable) object(format string, args ...any) {
	v.clause, v.objection = nil, fmt.Sprintf(format, args...)
}

// decide finds the clause that frees the loop from the variable.
func (v *variable) decide() {
	switch {
	case !v.isOnlyReachedByName():
	case v.root == v.loop.form.counter && v.root != flow.Root{} && !v.loop.scheme.Staged:
		v.decideCounter()
	default:
		if v.decidePrivate(); v.objection == "" {
			return
		}
		v.assumes = nil
		if c := v.reduction(); c != nil {
			v.clause, v.objection = c, ""
		} else if step := v.linearStep(); step != "" {
			v.clause, v.objection = &clause{step: step}, ""
		}
	}
}

// isOnlyReachedByName objects if the loop may also reach the variable in a way that a clause does not redirect.
func (v *variable) isOnlyReachedByName() bool {
	l := v.loop
	if v.isRegister() {
		return true
	}
	for _, call := range l.instrs {
		if call.Op != ir.Call {
			continue
		}
		namesGlobal := v.kind == globalVariable && slices.ContainsFunc(l.Target(call).Functions, func(f *ir.Function) bool {
			return l.Of(f).Reads.Includes(v.root) || l.Of(f).Writes.Includes(v.root)
		})
		if namesGlobal || v.kind > globalVariable && !slices.Contains(v.uses, call) && (v.isReadBy(call) || v.isWrittenBy(call)) && !v.isSelectedBy(call) {
			v.object("the callee `%s` uses it without going through the loop's copy", flow.CalleeName(call))
			return false
		}
	}
	if holder := v.outsideHolder(); holder != "" {
		v.object("the loop may reach it through %s, which a clause does not redirect", holder)
		return false
	}
	return true
}

// isSelectedBy reports whether a call is a min or max of references, one of which may be the variable.
func (v *variable) isSelectedBy(call *ir.Instr) bool { return v.loop.selectorOf(call).operator != "" }

// outsideHolder names something older than the iteration that may point to the variable and that the loop uses.
func (v *variable) outsideHolder() string {
	l := v.loop
	if v.root == (flow.Root{}) {
		return ""
	}
	for _, holder := range l.fn.Holders(v.root) {
		if holder.Root == v.root && !v.isScalar() {
			return "a pointer that it holds itself"
		}
		if l.isIterationLocal(holder) || holder.Root == v.root {
			continue
		}
		used := holder.IsUnknown() && v.kind == localVariable ||
			slices.ContainsFunc(l.instrs, func(in *ir.Instr) bool { return reads(l.fn, in, holder.Root) })
		// A pointer that each iteration sets before use points to the private copy.
		if used && holder.Instr != nil && holder.Instr.Register {
			used = l.exposedRead(holder.Instr) != nil
		}
		// Nor may the address of a private copy outlive its iteration.
		if !used && slices.ContainsFunc(l.instrs, func(in *ir.Instr) bool {
			_, written := l.fn.Touches(in)
			return slices.ContainsFunc(written, holder.Overlaps)
		}) {
			pointer := l.namedVariable(holder.Root)
			used = pointer == nil || !pointer.isRegister() || pointer.clause == nil || pointer.clause.last
		}
		if name := originName(l.fn, flow.Origin{Root: holder.Root, Offset: flow.AnyOffset}); used && name != "" {
			return "`" + name + "`"
		} else if used {
			return "a pointer taken earlier"
		}
	}
	return ""
}

// collectClauses lists the clauses in the order in which the loop first uses their variables.
func (l *instance) collectClauses() {
	if len(l.variables) > maxVariables {
		l.refuse(StaticDependency, "the loop changes more than %d variables that outlive an iteration", maxVariables)
		return
	}
	var total int64
	variables := slices.DeleteFunc(slices.Clone(l.variables), func(v *variable) bool { return v.clause == nil })
	slices.SortStableFunc(variables, func(a, b *variable) int { return a.firstWrite().Index - b.firstWrite().Index })
	for _, v := range variables {
		c := *v.clause
		c.item, total = v.name+v.section, total+v.bytes
		if slices.ContainsFunc(l.clauses, func(other clause) bool { return other.item == c.item }) {
			l.refuse(NotPatchable, "two variables named `%s` would each need a clause", v.name)
		}
		for _, sentence := range v.assumes {
			l.assumeThat("%s", sentence)
		}
		l.clauses, l.privateRoots = append(l.clauses, c), append(l.privateRoots, v.root)
		if !v.isScalar() && v.bytes > v.typ.Innermost().Size && (c.operator != "" || c.first || c.last) {
			l.copiedArrays = append(l.copiedArrays, v.asCopiedArray())
		}
	}
	if total > maxPrivateBytes {
		l.refuse(StaticDependency, "the private copies would take more than %d KiB of each thread's stack", maxPrivateBytes>>10)
	}
}
