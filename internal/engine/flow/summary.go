package flow

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// Summary is what a function may do, with its callees, as its callers see it.
// Paths that only end the program are left out.
type Summary struct {
	Returns, Reads, Writes Origins
	// Hazard is the first thing found that no clause can make safe, or nil.
	Hazard *Hazard
	// Throws are the exceptions of the project's own code that may leave the function.
	Throws []Throw
	// Traits are those of all the library calls under the function.
	Traits libmodel.Trait
	// ReachesUser is set when the function or a callee is the project's own.
	ReachesUser bool

	// Streams are the parameters that are used as C++ streams. StreamUse is the hazard, should they be files.
	Streams   Origins
	StreamUse *Hazard

	stores []stored
	unseen Origins
	uses   Uses
	// These grow while the function is solved.
	returns, streams set
	effect           effect
}

type stored struct {
	at       Origin
	pointers Origins
}

// TraitsOf returns those of the library calls that an instruction may make, with its callees.
func (p *Program) TraitsOf(in *ir.Instr) (traits libmodel.Trait) {
	if in.Op != ir.Call {
		return 0
	}
	target := p.Target(in)
	if target.Model != nil {
		traits = target.Model.Traits
	}
	if p.leftHooks[in] {
		traits |= libmodel.Errno
	}
	for _, callee := range target.Functions {
		traits |= p.Of(callee).Traits
	}
	return traits
}

// SetsErrno reports whether a library call made by the instruction may.
func (p *Program) SetsErrno(in *ir.Instr) bool { return p.TraitsOf(in)&libmodel.Errno != 0 }

// summarize is one round over the function's effects. Only recursion needs another.
func (f *Function) summarize() {
	if f.Widened && f.Hazard == nil {
		f.Hazard, f.ReachesUser = &Hazard{TooComplex, f.Body().Instrs[:1]}, true
	}
	f.ReachesUser = f.ReachesUser || f.program.IsUser(f.Function)
	for _, in := range f.Body().Instrs {
		if !f.Ignorable(in.Block) && (in.Op != ir.Load && in.Op != ir.Store || !in.Address().IsRegister()) {
			f.summarizeInstr(in)
		}
	}
	outside := func(s set) Origins {
		return slices.DeleteFunc(f.list(s), func(o Origin) bool {
			// The count is safe to change, and the object goes only when nobody else has it.
			return o.Instr != nil || o.IsConstant() || f.CountsReferences && (o.Global == nil || !f.program.IsProjectGlobal(o.Global))
		})
	}
	f.Reads, f.Writes, f.unseen, f.Streams = outside(f.effect.reads), outside(f.effect.writes), outside(f.effect.unseen), outside(f.streams)
	f.grew = f.grew && f.recurs
}

func (f *Function) summarizeInstr(in *ir.Instr) {
	e := f.effectOf(in)
	f.grow(&f.effect.reads, e.reads)
	f.grow(&f.effect.writes, e.writes)
	f.grow(&f.effect.unseen, e.unseen)
	if f.Hazard == nil {
		f.Hazard = f.program.HazardOf(in)
		f.grew = f.grew || f.Hazard != nil
	}
	everywhere := func(*ir.Block) bool { return true }
	if f.grew = f.uses.add(f.program.ContextUsed(in, everywhere)) || f.grew; in.Op != ir.Call {
		return
	}
	f.summarizeStreams(in)
	reachesUser := slices.ContainsFunc(f.program.Target(in).Functions, func(callee *ir.Function) bool {
		return f.program.Of(callee).ReachesUser
	})
	if traits := f.program.TraitsOf(in); traits&^f.Traits != 0 || reachesUser && !f.ReachesUser {
		f.Traits, f.ReachesUser, f.grew = f.Traits|traits, f.ReachesUser || reachesUser, true
	}
	for _, thrown := range f.program.Escaping(in, everywhere) {
		if !slices.ContainsFunc(f.Throws, func(known Throw) bool { return known.Type == thrown.Type }) {
			f.Throws, f.grew = append(f.Throws, thrown), true
		}
	}
}

func (f *Function) summarizeStreams(call *ir.Instr) {
	note := func(streams Origins, path []*ir.Instr) {
		if streams = slices.DeleteFunc(slices.Clone(streams), func(o Origin) bool { return o.Param == nil }); len(streams) > 0 {
			if f.grow(&f.streams, f.setOf(streams...)); f.StreamUse == nil {
				f.StreamUse = &Hazard{DoesIO, slices.Concat([]*ir.Instr{call}, path)}
			}
		}
	}
	own, _ := f.Stream(call)
	note(own, nil)
	for _, function := range f.program.Target(call).Functions {
		if callee := f.program.Of(function); len(callee.Streams) > 0 {
			note(f.Lift(call, callee.Streams), callee.StreamUse.Path)
		}
	}
}
