package flow

import (
	"fmt"
	"slices"

	"lathe/internal/engine/ir"
)

// Aliasing says, from the code alone, whether two pointers lead into the same object.
type Aliasing uint8

// The answers, from the best to the worst.
const (
	NoAlias Aliasing = iota
	MayAlias
	// MustAlias means that they do, at least when the function is called from one place.
	MustAlias
)

// maxAliasDepth is how many callers up a question is followed.
const maxAliasDepth = 8

// Alias compares two sets of the function's origins. What the function was given is compared in all its callers.
func (f *Function) Alias(a, b Origins) Aliasing { return f.alias(a, b, 0) }

func (f *Function) alias(a, b Origins, depth int) Aliasing {
	if root, ok := slices.Concat(a, b).Only(); ok && a.Overlaps(b) && f.isOneObject(root) {
		return MustAlias
	}
	answer := NoAlias
	var left, right set
	for _, x := range f.withOtherNames(a, b) {
		for _, y := range f.withOtherNames(b, a) {
			if f.program.Spend(1); f.areApart(x, y) {
				continue
			}
			if x.Param == nil && y.Param == nil || x.Instr != nil || y.Instr != nil || x.IsUnknown() || y.IsUnknown() {
				answer = MayAlias
			}
			left.put(f.number(x))
			right.put(f.number(y))
		}
	}
	if answer == MayAlias || left.isEmpty() {
		return answer
	}
	return f.aliasInCallers(f.list(left), f.list(right), depth)
}

func (f *Function) isOneObject(root Root) bool {
	return root.Instr == nil || root.Instr.Op == ir.Alloca || f.program.Target(root.Instr).Model != nil
}

// withOtherNames adds the ways by which the function's own objects can be reached, if the other pointer was loaded from somewhere.
func (f *Function) withOtherNames(origins, others Origins) Origins {
	if !slices.ContainsFunc(others, func(o Origin) bool { return o.Depth > 0 }) {
		return origins
	}
	all := slices.Clone(origins)
	for _, o := range origins {
		if o.Instr == nil {
			continue
		}
		for _, holder := range f.Holders(o.Root) {
			if holder.Instr == nil {
				holder.Depth = min(holder.Depth+1, MaxDepth)
				all = append(all, holder)
			}
		}
	}
	return all
}

// areApart reports whether two origins are different memory whatever the callers pass.
func (f *Function) areApart(x, y Origin) bool {
	isOwn := func(o Origin) bool {
		return o.Instr != nil || o.IsConstant() || o.Errno || o.Depth == 0 && o.Param != nil && (o.Param.Restrict || o.Param.ByValue != nil)
	}
	isGlobal := func(o Origin) bool {
		return o.Global != nil && (o.Depth == 0 || o.Depth == 1 && f.program.ownsBlock(o.Global))
	}
	switch {
	case x.IsUnknown() || y.IsUnknown():
		return false
	case x.Root == y.Root && x.Depth == y.Depth:
		return x.Depth == 0 && !x.Overlaps(y)
	default:
		return isOwn(x) || isOwn(y) || isGlobal(x) && isGlobal(y) || f.program.hasNoOtherName(x) || f.program.hasNoOtherName(y)
	}
}

// hasNoOtherName reports whether some memory is a global to which the program never makes a pointer, other than to use it at once.
func (p *Program) hasNoOtherName(o Origin) bool {
	if o.Global == nil || o.Depth > 0 {
		return false
	}
	has, known := p.unaliased[o.Global]
	if !known {
		found := p.usesOf(o.Global)
		has = found.areAll && p.IsProjectGlobal(o.Global) && !slices.ContainsFunc(found.instrs, func(in *ir.Instr) bool {
			return p.passesOn(in, func(v ir.Value) bool { return v.Global != nil && v.Global.Name == o.Global.Name })
		})
		p.unaliased[o.Global] = has
	}
	return has
}

// passesOn reports whether an instruction may do more with some of its operands than read and write the memory behind them.
func (p *Program) passesOn(in *ir.Instr, isAddress func(ir.Value) bool) bool {
	switch in.Op {
	case ir.Load, ir.ICmp:
		return false
	case ir.Store:
		return isAddress(in.Args[0])
	case ir.GEP:
		return slices.ContainsFunc(in.Args[1:], isAddress) || slices.ContainsFunc(in.Users, func(user *ir.Instr) bool {
			return p.passesOn(user, func(v ir.Value) bool { return v.Instr == in })
		})
	default:
		return !in.CallsIntrinsic("llvm.memcpy") && !in.CallsIntrinsic("llvm.memset") && !in.CallsIntrinsic("llvm.memmove")
	}
}

func (f *Function) aliasInCallers(a, b Origins, depth int) Aliasing {
	calls, areAll := f.program.callsOf(f.Function)
	if !areAll || len(calls) == 0 || depth > maxAliasDepth {
		return MayAlias
	}
	question := aliasQuestion{f, fmt.Sprint(f.setOf(a...), f.setOf(b...))}
	answer, known := f.program.aliases[question]
	if known {
		return answer
	}
	f.program.aliases[question] = MayAlias // for recursion, and in case the budget ends here
	for _, call := range calls {
		caller := f.program.Of(call.Function())
		if x, y := caller.Lift(call, a), caller.Lift(call, b); caller != f || !slices.Equal(x, a) || !slices.Equal(y, b) {
			answer = max(answer, caller.alias(x, y, depth+1))
		}
	}
	f.program.aliases[question] = answer
	return answer
}

type aliasQuestion struct {
	function *Function
	sets     string
}

// uses are all the instructions that name a global, and whether nothing else does.
type uses struct {
	instrs []*ir.Instr
	areAll bool
}

func (p *Program) usesOf(g *ir.Global) uses {
	found, known := p.uses[g]
	if known {
		return found
	}
	isIt := func(other *ir.Global) bool {
		return other != nil && other.Name == g.Name && (other == g || !other.Internal && !g.Internal)
	}
	found.areAll = g.Internal || len(p.Uninstrumented) == 0
	for _, f := range p.UsersOf(g) {
		for _, in := range f.Body().Instrs {
			if isIt(in.Callee.Global) || slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return isIt(arg.Global) }) {
				found.instrs = append(found.instrs, in)
			}
		}
	}
	if p.inInitializers == nil {
		p.inInitializers = map[string]bool{}
		for _, module := range p.Modules {
			for _, holder := range module.Globals {
				for _, mentioned := range holder.Mentions() {
					p.inInitializers[mentioned.Name] = true
				}
			}
		}
	}
	found.areAll = found.areAll && !p.inInitializers[g.Name]
	p.uses[g] = found
	return found
}

// callsOf returns the calls of a function, and whether there is no other way to it, as through a pointer.
func (p *Program) callsOf(f *ir.Function) (calls []*ir.Instr, areAll bool) {
	found := p.usesOf(f.Global)
	return found.instrs, found.areAll && !slices.ContainsFunc(found.instrs, func(in *ir.Instr) bool {
		return slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return arg.Global != nil && arg.Global.Name == f.Name })
	})
}

// ownsBlock reports whether a global pointer is only ever given memory that was just allocated for it.
func (p *Program) ownsBlock(g *ir.Global) bool {
	owns, known := p.owners[g]
	if !known {
		found := p.usesOf(g)
		owns = g.Defined && g.Type.Kind == ir.PointerType && len(g.Mentions()) == 0 && found.areAll &&
			!slices.ContainsFunc(found.instrs, func(in *ir.Instr) bool { return in.Op != ir.Load && !p.storesNewBlock(in) })
		p.owners[g] = owns
	}
	return owns
}

func (p *Program) storesNewBlock(store *ir.Instr) bool {
	if store.Op != ir.Store || store.Args[0].Text == "null" {
		return store.Op == ir.Store
	}
	call := store.Args[0].Instr
	return call != nil && len(call.Users) == 1 && p.ReturnsNewBlock(call)
}

// ReturnsNewBlock reports whether a call returns memory that it has allocated, and has kept no pointer to.
func (p *Program) ReturnsNewBlock(call *ir.Instr) bool {
	if call.Op != ir.Call {
		return false
	}
	target := p.Target(call)
	if target.Model != nil || target.Unknown {
		return target.Model != nil && target.Model.Allocates != nil && target.Model.Returns < 0
	}
	return !slices.ContainsFunc(target.Functions, func(function *ir.Function) bool {
		f := p.Of(function)
		return len(f.Returns) == 0 || slices.ContainsFunc(f.Returns, func(o Origin) bool {
			return o.Instr == nil || slices.ContainsFunc(f.Holders(o.Root), func(holder Origin) bool { return holder.Instr == nil })
		})
	})
}
