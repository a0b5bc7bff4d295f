package ir

import "slices"

func (b *Body) findRegisters() {
	for _, in := range b.Instrs {
		if in.Op == Alloca && len(in.Args) == 0 && (in.Elem.IsScalar() || in.Elem.Kind == VectorType) {
			in.Register = !slices.ContainsFunc(in.Users, func(user *Instr) bool {
				return !user.IsMarker() && !user.accessesWhole(in)
			})
		}
	}
}

func (in *Instr) accessesWhole(alloca *Instr) bool {
	return (in.Op == Load || in.Op == Store && in.Args[0].Instr != alloca) &&
		!in.Volatile && in.AccessType().Text == alloca.Elem.Text
}

// AccessType returns the type that a load, a store or an atomic operation moves.
func (in *Instr) AccessType() *Type {
	if in.Op == Store {
		return in.Args[0].Type
	}
	return in.Type
}

// LoadedRegister returns the register that the value was just loaded from, or nil.
func (v Value) LoadedRegister() *Instr {
	if v.Instr != nil && v.Instr.Op == Load && v.Instr.Args[0].IsRegister() {
		return v.Instr.Args[0].Instr
	}
	return nil
}

// IsRegister reports whether the value is the address of a register.
func (v Value) IsRegister() bool { return v.Instr != nil && v.Instr.Register }

// Is reports whether the value is the result of an instruction with that opcode.
func (v Value) Is(op Op) bool { return v.Instr != nil && v.Instr.Op == op }

// Base strips the GEPs from an address.
func (v Value) Base() Value {
	// Unreachable code may define a value by itself.
	for v.Is(GEP) && v.Instr.Block.Reachable() && (v.Instr.Args[0].Instr == nil || v.Instr.Args[0].Instr.Dominates(v.Instr)) {
		v = v.Instr.Args[0]
	}
	return v
}

// Stores returns the stores to an alloca's own address.
func (in *Instr) Stores() []*Instr {
	var stores []*Instr
	for _, user := range in.Users {
		if user.Op == Store && user.Args[1].Instr == in {
			stores = append(stores, user)
		}
	}
	return stores
}

// LifetimeStarts returns the markers at which an alloca's life begins. Clang omits them for
// parameters, some temporaries, and variables whose declaration a jump may bypass.
func (in *Instr) LifetimeStarts() []*Instr {
	var starts []*Instr
	for _, user := range in.Users {
		if user.CallsIntrinsic("llvm.lifetime.start") {
			starts = append(starts, user)
		}
	}
	return starts
}

// Home returns the block in which an alloca's variable or temporary comes to life.
func (in *Instr) Home() *Block {
	if starts := in.LifetimeStarts(); len(starts) > 0 {
		return starts[0].Block
	}
	if declared, ok := in.Function().Body().declarations[in.Name]; ok {
		return declared.block
	}
	if in.Block.Index == 0 && len(in.Args) == 0 && len(in.Users) > 0 {
		return in.Users[0].Block
	}
	return in.Block
}

// ParamVariable returns the source variable of a parameter, or nil.
// The second result tells a parameter that points to its variable from one that holds its value.
func (f *Function) ParamVariable(p *Param) (v *Variable, isAddress bool) {
	if v := f.Variable(p.Name); v != nil {
		return v, true
	}
	if body := f.Body(); len(body.Blocks) > 0 {
		for _, in := range body.Blocks[0].Instrs {
			if in.Op == Store && in.Args[0].Param == p && in.Args[1].Base().Is(Alloca) {
				slot := in.Args[1].Base().Instr
				v := f.Variable(slot.Name)
				return v, v != nil && slot.Elem.Kind == PointerType && v.Type.Kind == Record
			}
		}
	}
	return nil, false
}
