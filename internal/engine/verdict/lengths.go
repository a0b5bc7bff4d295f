package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/depend"
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// Length spells how many elements of a Pointee the loop can use, or returns "".
func (s *Study) Length(d *Datum) (text string) {
	l := s.base
	if d.Kind != Pointee || d.Target.Bytes == 0 {
		return ""
	}
	l.Within(l.Budget, func() {
		bytes, ok := l.allocatedBytes(d)
		if !ok {
			bytes, ok = l.usedBytes(d)
		}
		if !ok {
			return
		}
		elements, rest := bytes.Factor(l.table.Const(d.Target.Bytes))
		if spelled, isSpelled := l.spell(elements); isSpelled && rest == l.table.Const(0) {
			text = strings.TrimPrefix(spelled, "(long long)")
		}
	})
	return text
}

// Allocation is the one call that gives a global pointer its block.
type Allocation struct {
	// At is the offset of the call, in the loop's file. IsInitializer is set if it stands in the pointer's declaration.
	At            int
	IsInitializer bool
	// IsNew is set for `new[]`, and else it is malloc or calloc.
	IsNew bool
}

// AllocationOf returns that of a global pointer, if the same call at the loop would give a block of the same size.
func (s *Study) AllocationOf(d *Datum) (found Allocation, ok bool) {
	l := s.base
	stores, isPlain := l.storesTo(d.holder.Global)
	if !isPlain || !d.IsInOneUnit || len(stores) != 1 {
		return found, false
	}
	call := stores[0].Args[0].Instr
	if call == nil || call.Op != ir.Call || !slices.Contains([]string{"malloc", "calloc", "_Znam"}, call.CalleeName()) ||
		slices.ContainsFunc(call.Args, func(size ir.Value) bool { return !l.keepsValue(size, call) }) {
		return found, false
	}
	found = Allocation{l.offsetAt(call.Location()), strings.HasPrefix(call.Block.Function.Name, "__cxx_global_var_init"), call.CalleeName() == "_Znam"}
	return found, found.At >= 0
}

// storesTo returns those to a global, and reports whether the program does nothing else with it but load it.
func (l *instance) storesTo(global *ir.Global) (stores []*ir.Instr, isPlain bool) {
	if global == nil || slices.ContainsFunc(global.Module.Globals, func(other *ir.Global) bool { return slices.Contains(other.Mentions(), global) }) {
		return nil, false
	}
	isIt := func(v ir.Value) bool { return v.Global != nil && l.Definition(v.Global) == l.Definition(global) }
	for _, user := range l.UsersOf(global) {
		for _, in := range user.Body().Instrs {
			if in.Op == ir.Load || !slices.ContainsFunc(in.Args, isIt) {
				continue
			}
			if in.Op != ir.Store || isIt(in.Args[0]) {
				return nil, false
			}
			stores = append(stores, in)
		}
	}
	return stores, true
}

// keepsValue reports whether some arithmetic gives at the loop what it gave at a call.
func (l *instance) keepsValue(v ir.Value, call *ir.Instr) bool {
	in, own := v.Instr, call.Block.Function
	isLater := func(store *ir.Instr) bool { return store.Block.Function != own || call.Reaches(store) }
	switch {
	case v.IsInt:
		return true
	case in == nil:
		return false
	case v.LoadedRegister() != nil:
		return own == l.fn.Function && !slices.ContainsFunc(v.LoadedRegister().Stores(), isLater)
	case in.Op == ir.Load:
		stores, isPlain := l.storesTo(in.Args[0].Global)
		return isPlain && !slices.ContainsFunc(stores, isLater)
	default:
		return (in.IsBinary() || in.IsCast() || v.Is("extractvalue") || v.Is(ir.Select) || v.Is(ir.ICmp) || in.CallsIntrinsic("llvm.umul.with.overflow")) &&
			!slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return !l.keepsValue(arg, call) })
	}
}

// MayHide reports whether a name at an offset may mean something else at the loop.
func (s *Study) MayHide(name string, offset int) bool {
	l := s.base
	first, last := l.Extent(l.fn.Function)
	if line := s.File.Line(offset); first.Line <= line && line <= last {
		return slices.ContainsFunc(localsOf(l.fn.Function), func(v *ir.Variable) bool { return v.Name == name && l.offsetAt(v.Declared) > offset })
	}
	return mayHide(l.fn.Function, name)
}

func mayHide(f *ir.Function, name string) bool {
	return slices.ContainsFunc(localsOf(f), func(v *ir.Variable) bool { return v.Name == name || v.Name == "this" })
}

func localsOf(f *ir.Function) (locals []*ir.Variable) {
	for _, in := range f.Body().Instrs {
		if in.Op == ir.Alloca && f.Variable(in.Name) != nil {
			locals = append(locals, f.Variable(in.Name))
		}
	}
	return locals
}

func (l *instance) allocatedBytes(d *Datum) (bytes affine.Expr, ok bool) {
	if d.holder.Instr == nil || !d.holder.Instr.Register || len(d.holder.Instr.Stores()) != 1 {
		return bytes, false
	}
	call := d.holder.Instr.Stores()[0].Args[0].Instr
	if call == nil || call.Op != ir.Call || l.Target(call).Model == nil || l.Target(call).Model.Allocates == nil {
		return bytes, false
	}
	bytes, ok = l.sizeOf(access{frame: l.root, in: call, address: call.Value(), measure: *l.Target(call).Model.Allocates})
	_, isSpelled := l.spell(bytes)
	return bytes, ok && isSpelled
}

func (l *instance) usedBytes(d *Datum) (bytes affine.Expr, ok bool) {
	for _, acc := range l.accesses {
		if !slices.ContainsFunc(acc.shared, d.owns) {
			continue
		}
		address := l.addressOf(acc)
		size, isKnown := l.sizeOf(acc)
		if address.base == nil || address.base.handle == nil || address.base.handle.text != d.Name || !isKnown {
			return bytes, false
		}
		low, high, isBounded := l.tester.Extent(depend.Access{Offset: address.Sub(address.base.handle.offset), Size: size})
		if !isBounded || low.Range().Lo < 0 {
			return bytes, false
		}
		if ok {
			high = high.Max(bytes)
		}
		bytes, ok = high, true
	}
	return bytes, ok
}

// bytesBehind spells, in the function's own terms, the size of the array that every outer call passes. It returns "" if that is not known.
func (r *Recursive) bytesBehind(p *ir.Param, s *Shared) (bytes string) {
	for _, c := range r.base.root.contexts {
		if c.Parent == nil || c.Call.Direct() == nil {
			return ""
		}
		array, size := unstored(c.Call.Args[p.Index]), ""
		for array.Is(ir.GEP) && !slices.ContainsFunc(array.Instr.Args[1:], func(index ir.Value) bool { return !index.IsInt || index.Int != 0 }) {
			array = unstored(array.Instr.Args[0])
		}
		switch in, caller := array.Instr, c.Parent.Function; {
		case array.Global != nil && array.Int == 0 && array.Global.Defined:
			size = cmp.Or(r.declaredSize(caller, flow.Root{Global: array.Global}, s), r.spellProduct(c.Call, s, array.Global.Type.Size))
		case array.Is(ir.Alloca):
			size = cmp.Or(r.declaredSize(caller, flow.Root{Instr: in}, s), r.spellProduct(c.Call, s, in.Elem.Size, in.Args...))
		case array.Is(ir.Call) && slices.Contains([]string{"malloc", "calloc", "_Znam"}, in.CalleeName()):
			size = cmp.Or(r.allocatedSize(in), r.spellProduct(c.Call, s, 1, in.Args...))
		}
		if size == "" || bytes != "" && size != bytes {
			return ""
		}
		bytes = size
	}
	s.HasBareSize = bytes != "" && strings.Trim(strings.TrimPrefix(bytes, "sizeof *"+s.Name), " *0123456789") == ""
	return bytes
}

// declaredSize spells the size of an array by the named constant in its declaration, or returns "".
func (r *Recursive) declaredSize(caller *ir.Function, array flow.Root, s *Shared) string {
	v, _ := r.base.Of(caller).SourceVariable(array)
	if v == nil || v.Type.Kind != ir.Array || len(v.Type.Extents) == 0 || v.Type.Extents[0]*s.Object.Bytes != v.Type.Size {
		return ""
	}
	at := source.Position{Place: r.base.PlaceOf(caller, v.Declared), Column: max(v.Declared.Column, 1)}
	if count := r.constantAfter(at, caller, v.Name, "["); count != nil {
		return "sizeof *" + s.Name + " * " + asOperand(count)
	}
	return ""
}

// allocatedSize repeats the argument of a malloc if that is a named constant, or returns "".
func (r *Recursive) allocatedSize(call *ir.Instr) string {
	if !call.Args[0].IsInt {
		return ""
	}
	return r.constantAfter(r.base.positionOf(call), call.Block.Function, "malloc", "(").String()
}

// constantAfter returns what stands in the brackets after a word, if it has names that all mean in the function what they mean in its caller.
func (r *Recursive) constantAfter(at source.Position, caller *ir.Function, word, bracket string) source.Tokens {
	line := r.File.From(at.Line, at.Column, at.Line)
	open := line.Index(word) + 1
	if at.File != r.base.start.File || open == 0 || !line.Has(open, bracket) || line.Closer(open) <= open {
		return nil
	}
	code := line[open+1 : line.Closer(open)]
	first, _ := r.base.Extent(r.base.fn.Function)
	above := r.File.Between(0, r.File.LineStart(first.Line))
	names := slices.DeleteFunc(slices.Clone(code), func(t source.Token) bool {
		return t.Kind != source.Word || t.Is("sizeof", "char", "short", "int", "long", "unsigned", "float", "double", "bool")
	})
	if len(names) == 0 || slices.ContainsFunc(names, func(name source.Token) bool {
		return !above.Mentions(name.Text) || mayHide(caller, name.Text) || mayHide(r.base.fn.Function, name.Text)
	}) {
		return nil
	}
	return code
}

// spellProduct starts with a sizeof, so that all of the product is taken in size_t.
func (r *Recursive) spellProduct(call *ir.Instr, s *Shared, bytes int64, factors ...ir.Value) string {
	terms := []string{"sizeof *" + s.Name}
	for len(factors) > 0 {
		v := peel(factors[0])
		switch factors = factors[1:]; {
		case v.IsInt:
			bytes *= v.Int
		case v.Is("mul"), v.Is(ir.Call) && v.Instr.CallsIntrinsic("llvm.umul.with.overflow"):
			factors = slices.Concat(v.Instr.Args, factors)
		case v.Is("add") && v.Instr.Args[1].IsInt && r.parameterFor(call, v.Instr.Args[0]) != "":
			terms = append(terms, fmt.Sprintf("(%s + %d)", r.parameterFor(call, v.Instr.Args[0]), v.Instr.Args[1].Int))
		case r.parameterFor(call, v) != "":
			terms = append(terms, r.parameterFor(call, v))
		default:
			return ""
		}
	}
	if s.Object.Bytes == 0 || bytes%s.Object.Bytes != 0 {
		return ""
	} else if bytes > s.Object.Bytes {
		terms = append(terms, strconv.FormatInt(bytes/s.Object.Bytes, 10))
	}
	return strings.Join(terms, " * ")
}

// peel takes off conversions, and the test by which `new` catches an overflow.
func peel(v ir.Value) ir.Value {
	for v = unstored(v); v.Instr != nil; v = unstored(v) {
		switch {
		case v.Is("sext"), v.Is("zext"), v.Is("extractvalue"):
			v = v.Instr.Args[0]
		case v.Is(ir.Select) && v.Instr.Args[1].IsInt && v.Instr.Args[1].Int == -1:
			v = v.Instr.Args[2]
		default:
			return v
		}
	}
	return v
}

// parameterFor names the kept parameter to which a call passes a value, or returns "".
func (r *Recursive) parameterFor(call *ir.Instr, v ir.Value) string {
	for _, p := range r.base.fn.Params {
		if variable, _ := r.base.fn.ParamVariable(p); variable != nil && r.isKept(ir.Value{Param: p}) && peel(call.Args[p.Index]).Text == peel(v).Text {
			return variable.Name
		}
	}
	return ""
}
