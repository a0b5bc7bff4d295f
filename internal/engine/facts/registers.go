package facts

import (
	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/profile"
)

// addRegisters adds the dependencies on a function's local scalars. They have no hooks, so these hold on some path.
func (s dependencySet) addRegisters(f *ir.Function) {
	for _, alloca := range f.Body().Instrs {
		if !alloca.Register {
			continue
		}
		variable := f.Variable(alloca.Name)
		if variable == nil || variable.Artificial {
			continue
		}
		uses := registerUses{map[*ir.Block][]*ir.Instr{}, map[*ir.Block][]reached{}}
		lines := map[*ir.Instr]Place{}
		for _, use := range alloca.Users {
			if !use.CallsIntrinsic("llvm.dbg") {
				uses.inBlock[use.Block], lines[use] = append(uses.inBlock[use.Block], use), lineOf(s.Program, use)
			}
		}
		for _, first := range alloca.Users {
			if first.IsMarker() {
				continue
			}
			for _, next := range uses.following(first) {
				if kind, ok := dependencyTypes[[2]ir.Op{first.Op, next.use.Op}]; ok {
					s.add(dependencyKey{kind, flow.Name{Variable: variable.Name}, lines[first], lines[next.use]}, next.carrier)
				}
			}
		}
	}
}

var dependencyTypes = map[[2]ir.Op]profile.DependencyType{
	{ir.Store, ir.Load}: profile.RAW, {ir.Load, ir.Store}: profile.WAR, {ir.Store, ir.Store}: profile.WAW,
}

// reached is a later use, with the outermost loop whose iteration ends on the way to it.
type reached struct {
	use     *ir.Instr
	carrier *ir.Loop
}

type registerUses struct {
	inBlock map[*ir.Block][]*ir.Instr
	// after remembers what can be reached from the end of a block.
	after map[*ir.Block][]reached
}

// upToStore adds a block's uses from a position on, and reports whether the value survives them.
func (u registerUses) upToStore(found *[]reached, block *ir.Block, from int, carrier *ir.Loop) bool {
	for _, use := range u.inBlock[block] {
		if use.Index >= from {
			if *found = append(*found, reached{use, carrier}); use.Op != ir.Load {
				return false
			}
		}
	}
	return true
}

// following returns the uses that can come after one, up to the next store or the end of the variable's life.
func (u registerUses) following(first *ir.Instr) (found []reached) {
	if !u.upToStore(&found, first.Block, first.Index+1, nil) {
		return found
	}
	if _, known := u.after[first.Block]; !known {
		u.after[first.Block] = u.search(first.Block)
	}
	return append(found, u.after[first.Block]...)
}

func (u registerUses) search(start *ir.Block) (found []reached) {
	type state struct {
		block   *ir.Block
		carrier *ir.Loop
	}
	seen := map[state]bool{}
	for pending := []state{{start, nil}}; len(pending) > 0; pending = pending[1:] {
		from := pending[0]
		for _, succ := range from.block.Succs {
			next := state{succ, from.carrier}
			if next.carrier != nil && !next.carrier.Contains(succ) {
				next.carrier = nil
			}
			if loop := succ.Loop; next.carrier == nil && loop != nil && loop.Header == succ && loop.Contains(from.block) && loop.Contains(start) {
				next.carrier = loop
			}
			if !seen[next] {
				if seen[next] = true; u.upToStore(&found, succ, 0, next.carrier) {
					pending = append(pending, next)
				}
			}
		}
	}
	return found
}
