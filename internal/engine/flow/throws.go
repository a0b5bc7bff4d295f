package flow

import (
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// Throw is an exception that the project's own code may throw.
type Throw struct {
	// Type is the symbol of its type_info, or "" for a rethrown one.
	Type string
	At   *ir.Instr
}

// standardBases gives the base classes whose type_info lives in the C++ library.
var standardBases = map[string]string{
	"_ZTISt11logic_error": "_ZTISt9exception", "_ZTISt13runtime_error": "_ZTISt9exception",
	"_ZTISt9bad_alloc": "_ZTISt9exception", "_ZTISt8bad_cast": "_ZTISt9exception", "_ZTISt12bad_any_cast": "_ZTISt8bad_cast",
	"_ZTISt19bad_optional_access": "_ZTISt9exception", "_ZTISt18bad_variant_access": "_ZTISt9exception",
	"_ZTISt12domain_error": "_ZTISt11logic_error", "_ZTISt16invalid_argument": "_ZTISt11logic_error",
	"_ZTISt12length_error": "_ZTISt11logic_error", "_ZTISt12out_of_range": "_ZTISt11logic_error",
	"_ZTISt11range_error": "_ZTISt13runtime_error", "_ZTISt14overflow_error": "_ZTISt13runtime_error",
	"_ZTISt15underflow_error": "_ZTISt13runtime_error",
}

func (p *Program) derivesFrom(thrown, caught string) bool {
	if thrown == caught || thrown == "" {
		return thrown == caught
	}
	if info := p.exports[thrown]; info != nil {
		return slices.ContainsFunc(info.Mentions(), func(base *ir.Global) bool { return p.derivesFrom(base.Name, caught) })
	}
	return p.derivesFrom(standardBases[thrown], caught)
}

// Escaping returns what a call may throw, less what is caught by a handler in an accepted block.
func (p *Program) Escaping(call *ir.Instr, accepts func(handler *ir.Block) bool) []Throw {
	if call.Op != ir.Call || call.CallHas("nounwind") {
		return nil
	}
	var throws []Throw
	target, isStandard := p.Target(call), p.IsStandard(call.Function())
	if target.Model.Has(libmodel.Throws) && !p.isLibraryCheck(call) {
		thrown := Throw{At: call}
		if len(call.Args) == 3 && call.Args[1].Global != nil {
			thrown.Type = call.Args[1].Global.Name
		}
		throws = append(throws, thrown)
	}
	for _, callee := range target.Functions {
		throws = append(throws, p.Of(callee).Throws...)
	}
	if len(call.Targets) != 2 || isStandard { // the library catches only to clean up and rethrow
		return throws
	}
	return slices.DeleteFunc(throws, func(thrown Throw) bool { return p.isCaught(thrown, call.Targets[1], accepts) })
}

// Handler returns the catch clause of a call's own function that takes an exception, or nil.
func (p *Program) Handler(thrown Throw, call *ir.Instr) (handler *ir.Block) {
	if len(call.Targets) == 2 && !p.IsStandard(call.Function()) {
		p.isCaught(thrown, call.Targets[1], func(block *ir.Block) bool {
			handler = block
			return true
		})
	}
	return handler
}

func beginsCatch(block *ir.Block) bool {
	return slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return in.CalleeName() == "__cxa_begin_catch" })
}

// isCaught follows an exception from its landing pad, through cleanups and type tests.
func (p *Program) isCaught(thrown Throw, pad *ir.Block, accepts func(*ir.Block) bool) bool {
	caught := true
	ir.Walk([]*ir.Block{pad}, func(block *ir.Block) []*ir.Block {
		last := block.Terminator()
		switch tested := testedType(last); {
		case beginsCatch(block):
			caught = caught && accepts(block)
			return nil
		case last.Op == ir.Resume:
			caught = false
		case tested != "" && p.derivesFrom(thrown.Type, tested), last.Op == ir.Call && len(block.Succs) > 0:
			return block.Succs[:1]
		case tested != "" && thrown.Type != "":
			return block.Succs[1:]
		}
		return block.Succs
	})
	return caught
}

// testedType returns the type_info that a catch clause's branch compares with, or "".
func testedType(branch *ir.Instr) string {
	if branch.Op != ir.Br || len(branch.Targets) != 2 || len(branch.Args) != 1 || !branch.Args[0].Is(ir.ICmp) {
		return ""
	}
	id := branch.Args[0].Instr.Args[1].Instr
	if id == nil || !id.CallsIntrinsic("llvm.eh.typeid.for") || len(id.Args) != 1 || id.Args[0].Global == nil {
		return ""
	}
	return id.Args[0].Global.Name
}
