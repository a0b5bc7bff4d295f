package verdict

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/affine"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/ssa"
)

// A guard is spelled in the source's names, so a symbol gets one where it can be evaluated at the loop's entry.

// localName returns the name of a local that is in scope where the loop starts, or "".
func (l *instance) localName(alloca *ir.Instr) string {
	source := l.fn.Variable(alloca.Name)
	if source == nil || source.Artificial || l.loop.Covers(source.Declared) || !alloca.Home().Dominates(l.loop.Header) {
		return ""
	}
	if slices.ContainsFunc(alloca.Users, l.contains) {
		return source.Name
	}
	isShadowed := slices.ContainsFunc(l.fn.Body().Blocks[0].Instrs, func(other *ir.Instr) bool {
		return other != alloca && l.fn.Variable(other.Name) != nil && l.fn.Variable(other.Name).Name == source.Name && !l.hasEnded(other)
	})
	if isShadowed || l.hasEnded(alloca) {
		return ""
	}
	return source.Name
}

// hasEnded reports whether a local is not alive where the loop starts.
func (l *instance) hasEnded(alloca *ir.Instr) bool {
	return !alloca.Home().Dominates(l.loop.Header) || slices.ContainsFunc(alloca.Users, func(user *ir.Instr) bool {
		return user.CallsIntrinsic("llvm.lifetime.end") && user.Block.Dominates(l.loop.Header)
	})
}

// globalName returns the name of a global that the loop spells plainly, or "".
func (l *instance) globalName(g *ir.Global) string {
	source := l.Definition(g).Variable()
	if source == nil || !l.spellsPlainly(source.Name) && !l.seesGlobal(g) {
		return ""
	}
	return source.Name
}

// seesGlobal reports whether a rewrite's guard can name a global that only callees use, since the file declares it above, outside any named scope.
func (l *instance) seesGlobal(g *ir.Global) bool {
	if !l.scheme.Guards || g == nil || g.Variable() == nil || mayHide(l.fn.Function, g.Variable().Name) {
		return false
	}
	name, declared := g.Variable().Name, l.PlaceOf(l.fn.Function, g.Variable().Declared)
	first, _ := l.Extent(l.fn.Function)
	mangled := fmt.Sprint(len(name), name)
	return g.Module == l.fn.Module && declared.File == first.File && declared.Line < first.Line &&
		slices.Contains([]string{name, "_ZL" + mangled, "_ZN12_GLOBAL__N_1" + mangled + "E"}, g.Name)
}

func (l *instance) holdsAtEntry(def *ssa.Def) bool {
	return def != nil && !l.loop.Contains(def.Block) && l.localName(def.Register) != "" && l.fn.SSA().AtEntry(def.Register, l.loop.Header) == def
}

// nameDef returns the value of a variable from before the loop. It is what was computed, if all in that has a name, and else a symbol.
func (l *instance) nameDef(def *ssa.Def, computed value, t *ir.Type) value {
	if t.Kind != ir.IntType || !l.holdsAtEntry(def) {
		return computed
	}
	source := l.fn.Variable(def.Register.Name)
	r := readingOf(source.Type.Kind)
	number := computed.as(r, t)
	if _, ok := l.spell(number); ok && !hasTerm(number, func(t *affine.Term) bool {
		return t.Kind == affine.Wrap || t.Kind == affine.Min || t.Kind == affine.Max
	}) {
		return value{Expr: number, exact: r | computed.exact}
	}
	within, limits := number.Range(), affine.Bits(t.Bits, r == asSigned)
	within.Lo, within.Hi = max(within.Lo, limits.Lo), min(within.Hi, limits.Hi)
	named := value{Expr: l.table.Symbol(within, &meaning{text: source.Name, isUnsigned: r == asUnsigned}), exact: r}
	// What it was computed from may be in other values too, as a parameter is.
	if terms := computed.Terms(); len(terms) == 1 && terms[0].Expr == computed.Expr && terms[0].Kind == affine.Symbol && computed.exact == r {
		*meaningOf(terms[0]) = *meaningOf(named.Terms()[0])
		return computed
	}
	if within.Lo >= 0 && t.Bits < 64 && within.Hi <= affine.Bits(t.Bits, true).Hi {
		named.exact = asSigned | asUnsigned
	}
	return named
}

// name gives a text to a value that is a symbol without one.
func name(v value, text string) {
	if terms := v.Terms(); v.base == nil && len(terms) == 1 && terms[0].Expr == v.Expr && terms[0].Kind == affine.Symbol && meaningOf(terms[0]).text == "" {
		meaningOf(terms[0]).text = text
	}
}

func (l *instance) nameLoaded(f *frame, load *ir.Instr, v value) {
	text, t := l.spellIn(f, load.Args[0])
	if text == "" {
		return
	}
	if t.Kind == ir.Signed || t.Kind == ir.Unsigned || t.Kind == ir.Bool {
		if v.exact == readingOf(t.Kind) || t.Kind == ir.Bool {
			name(v, text)
		}
	} else if t.Kind == ir.Pointer && v.base != nil && v.base.handle == nil {
		v.base.handle = &handle{text, v.Expr, t.Elem()}
	}
}

// nameResult makes one symbol of what the standard library computes, such as a size, and names it after a method without arguments.
func (l *instance) nameResult(f *frame, call *ir.Instr, result value) value {
	if _, isConstant := result.Const(); !isConstant && l.IsStandard(call.Direct()) && len(call.Args) == 1 && call.Args[0].Type.Kind == ir.PointerType {
		result = l.once([2]any{"result", result.Expr}, func() value { return l.symbol(call.Type, &meaning{isUnsigned: call.Type.Bits == 64}) })
	}
	if f == l.root && l.contains(call) && len(call.Args) == 1 && call.Direct().Signature().Const && !strings.HasPrefix(call.Direct().ShortName(), "operator") {
		if object, t := l.spellObject(call.Args[0]); object != "" && t.Kind == ir.Record {
			name(result, memberOf(object, call.Direct().ShortName())+"()")
		}
	}
	return result
}

func memberOf(object, member string) string {
	if object == "*this" {
		return member
	}
	if pointer, ok := strings.CutPrefix(object, "*"); ok {
		return pointer + "->" + member
	}
	return object + "." + member
}

// spellIn is spellObject for an address of a callee, which must lie in a global or in what the callee is given.
func (l *instance) spellIn(f *frame, address ir.Value) (string, *ir.DebugType) {
	switch parameter := unstored(address).Param; {
	case f == l.root, l.seesGlobal(address.Global):
		return l.spellObject(address)
	case parameter != nil && !f.recursive && f.call.Direct() != nil && parameter.Index < len(f.call.Args) && parameter.ByValue == nil:
		return l.spellIn(f.parent, f.call.Args[parameter.Index])
	case isMember(address):
		object, t := l.spellIn(f, address.Instr.Args[0])
		return spellMember(address, object, t)
	default:
		return "", nil
	}
}

func isMember(address ir.Value) bool {
	return address.Is(ir.GEP) && len(address.Instr.Args) == 3 && address.Instr.Steps()[1].Field && address.Instr.Args[1].Text == "0"
}

func spellMember(address ir.Value, object string, t *ir.DebugType) (string, *ir.DebugType) {
	if object == "" {
		return "", nil
	}
	offset := address.Instr.Steps()[1].Index.Int
	member, ok := t.MemberAt(offset)
	if !ok || member.BitField || member.Offset != offset || strings.HasPrefix(member.Name, "_") || member.Type.Size != address.Pointee().Size {
		return "", nil
	}
	return memberOf(object, member.Name), member.Type
}

// spellObject returns the text and the type of the variable or member at an address of the loop's function, or "".
func (l *instance) spellObject(address ir.Value) (string, *ir.DebugType) {
	switch {
	case address.Global != nil && address.Int == 0 && l.globalName(address.Global) != "":
		return l.globalName(address.Global), l.Definition(address.Global).Variable().Type
	case address.Is(ir.Alloca) && l.fn.Variable(address.Instr.Name) != nil:
		source := l.fn.Variable(address.Instr.Name)
		if source.Name == "this" {
			return source.Name, source.Type
		}
		return l.localName(address.Instr), source.Type
	case isMember(address):
		object, t := l.spellObject(address.Instr.Args[0])
		return spellMember(address, object, t)
	case address.Is(ir.Load) && l.eval(l.root, address).isInvariant():
		holder, t := l.spellObject(address.Instr.Args[0])
		if holder != "" && t.Kind == ir.Reference {
			return holder, t.Elem()
		}
		if holder != "" && t.Kind == ir.Pointer && holder[0] != '*' && (holder == "this" || l.headerFollows(address)) {
			return "*" + holder, t.Elem()
		}
	}
	return "", nil
}

// headerFollows reports whether the loop's header reads through a pointer, which is then not null even if the body never runs.
func (l *instance) headerFollows(pointer ir.Value) bool {
	return slices.ContainsFunc(slices.Concat(l.form.init, l.form.condition), func(in *ir.Instr) bool {
		return in.Op == ir.Load && !in.Args[0].IsRegister() && l.eval(l.root, in.Args[0]).base == l.eval(l.root, pointer).base
	})
}
