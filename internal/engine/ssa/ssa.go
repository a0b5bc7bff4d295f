// Package ssa says which assignment a local variable's value comes from.
//
// It is an overlay on the IR: every instruction stays, and so does the variable that it belongs to, which a
// clause must name. It covers the registers, which are the scalars whose address is never taken.
// A definition is a store to a register, or a phi: the start of a block at which several definitions meet.
// Phis are placed as by Cytron and others, for each register when it is first asked about.
package ssa

import "lathe/internal/engine/ir"

// Def is a definition of a register. A nil Def stands for no value yet.
type Def struct {
	Register *ir.Instr
	// Store is nil for a phi.
	Store *ir.Instr
	Block *ir.Block
}

// Function is the overlay of one function. It is not safe for concurrent use.
type Function struct {
	frontiers [][]*ir.Block
	registers map[*ir.Instr]*definitions
}

type definitions struct {
	stores  map[*ir.Block][]*Def
	atEntry map[*ir.Block]*Def
}

// Lift makes the overlay.
func Lift(f *ir.Function) *Function {
	blocks := f.Body().Blocks
	lifted := &Function{make([][]*ir.Block, len(blocks)), map[*ir.Instr]*definitions{}}
	for _, join := range blocks {
		for _, pred := range join.Preds {
			for block := pred; len(join.Preds) > 1 && pred.Reachable() && block != join.Dominator(); block = block.Dominator() {
				lifted.frontiers[block.Index] = append(lifted.frontiers[block.Index], join)
			}
		}
	}
	return lifted
}

func (f *Function) definitionsOf(register *ir.Instr) *definitions {
	if known := f.registers[register]; known != nil {
		return known
	}
	defs := &definitions{map[*ir.Block][]*Def{}, map[*ir.Block]*Def{}}
	f.registers[register] = defs
	var defining []*ir.Block
	for _, store := range register.Stores() {
		defs.stores[store.Block], defining = append(defs.stores[store.Block], &Def{register, store, store.Block}), append(defining, store.Block)
	}
	ir.Walk(defining, func(block *ir.Block) []*ir.Block {
		for _, join := range f.frontiers[block.Index] {
			if defs.atEntry[join] == nil {
				defs.atEntry[join] = &Def{Register: register, Block: join}
			}
		}
		return f.frontiers[block.Index]
	})
	return defs
}

// AtEntry returns the definition that holds where a block starts.
func (f *Function) AtEntry(register *ir.Instr, block *ir.Block) *Def {
	defs := f.definitionsOf(register)
	def, known := defs.atEntry[block]
	if !known && block.Dominator() != nil {
		def = f.AtExit(register, block.Dominator())
		defs.atEntry[block] = def
	}
	return def
}

// AtExit returns the definition that holds where a block ends.
func (f *Function) AtExit(register *ir.Instr, block *ir.Block) *Def {
	return f.Before(register, block.Terminator())
}

// Before returns the definition that holds just before an instruction.
func (f *Function) Before(register, in *ir.Instr) (def *Def) {
	for _, stored := range f.definitionsOf(register).stores[in.Block] {
		if stored.Store.Index < in.Index {
			def = stored
		}
	}
	if def == nil {
		return f.AtEntry(register, in.Block)
	}
	return def
}

// Reaching returns the definition whose value a load of a register gets.
func (f *Function) Reaching(load *ir.Instr) *Def { return f.Before(load.Args[0].Instr, load) }

// Stores returns the stores whose values a definition may have, and whether it may have none.
func (f *Function) Stores(def *Def) (stores []*ir.Instr, mayBeUnset bool) {
	seen := map[*Def]bool{}
	for pending := []*Def{def}; len(pending) > 0; pending = pending[1:] {
		switch def := pending[0]; {
		case def == nil:
			mayBeUnset = true
		case seen[def]:
		case def.Store != nil:
			stores = append(stores, def.Store)
		default:
			for _, pred := range def.Block.Preds {
				if pred.Reachable() {
					pending = append(pending, f.AtExit(def.Register, pred))
				}
			}
		}
		seen[pending[0]] = true
	}
	return stores, mayBeUnset
}
