package flow

import (
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
)

// Uses holds, for each part of a thread's context, an instruction whose result depends on it, or nil.
type Uses [libmodel.Contexts]*ir.Instr

// ContextUsed returns what an instruction takes from its thread's context, with its callees.
// An exception is left out if a handler in an accepted block has caught it.
func (p *Program) ContextUsed(in *ir.Instr, accepts func(handler *ir.Block) bool) (uses Uses) {
	if computesFloat(in) {
		uses[libmodel.FloatMode] = in
	}
	if in.Op != ir.Call {
		return uses
	}
	target := p.Target(in)
	if target.Model != nil && target.Model.Uses != libmodel.NoContext {
		uses[target.Model.Uses] = in
	}
	for _, callee := range target.Functions {
		uses.add(p.Of(callee).uses)
	}
	for block := in.Block; block != nil && uses[libmodel.Exception] != nil; block = block.Dominator() {
		// A handler's own block may be the last to end it, and the code after the handler follows that.
		if beginsCatch(block) && accepts(block) && !endsCatchBefore(in, block) {
			uses[libmodel.Exception] = nil
		}
	}
	return uses
}

func (u *Uses) add(more Uses) (grew bool) {
	for part, witness := range more {
		if u[part] == nil && witness != nil {
			u[part], grew = witness, true
		}
	}
	return grew
}

func computesFloat(in *ir.Instr) bool {
	isFloat := func(t *ir.Type) bool {
		return t != nil && (t.Kind == ir.FloatType || t.Kind == ir.VectorType && t.Elem.Kind == ir.FloatType)
	}
	return (in.IsBinary() || in.IsCast() || in.Op == ir.FCmp || in.Op == ir.Call) &&
		(isFloat(in.Type) || slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return isFloat(arg.Type) }))
}

func endsCatchBefore(in *ir.Instr, handler *ir.Block) bool {
	for block := in.Block; ; block = block.Dominator() {
		if slices.ContainsFunc(block.Instrs, func(other *ir.Instr) bool { return other.CalleeName() == "__cxa_end_catch" && other.Dominates(in) }) {
			return true
		}
		if block == handler {
			return false
		}
	}
}

// setsFloatMode matches inline assembly that loads a floating-point control register.
var setsFloatMode = regexp.MustCompile(`(?i) asm [^"]*"[^"]*(ldmxcsr|fldcw|fldenv|msr\s+fpcr)`)

// Setters returns, for each part of a thread's context, an instruction by which the program changes it, or nil.
func (p *Program) Setters() (setters Uses) {
	for _, call := range p.CallsWhere(func(m *libmodel.Model) bool { return m.Sets != libmodel.NoContext }) {
		// Reading the mode is the first half of changing it, and the less telling one.
		if part := p.Target(call).Model.Sets; setters[part] == nil || strings.Contains(setters[part].CalleeName(), "stmxcsr") {
			setters[part] = call
		}
	}
	for _, module := range p.Modules {
		for _, f := range p.mentioningIn(module.Module, " asm ") {
			for _, in := range f.Body().Instrs {
				if in.Op == ir.InlineAsm && setters[libmodel.FloatMode] == nil && setsFloatMode.MatchString(module.Lines[in.Line]) {
					setters[libmodel.FloatMode] = in
				}
			}
		}
	}
	return setters
}

// CallsWhere returns the calls, anywhere in the program, of the library functions whose model passes a test.
func (p *Program) CallsWhere(test func(*libmodel.Model) bool) (calls []*ir.Instr) {
	for _, module := range p.Modules {
		for _, declared := range module.Functions {
			if declared.Defined {
				continue
			}
			if model := libmodel.Named(declared.Name); model == nil || !test(model) {
				continue
			}
			for _, f := range p.mentioningIn(module.Module, declared.Name) {
				for _, in := range f.Body().Instrs {
					if in.Direct() == declared && p.Target(in).Model != nil {
						calls = append(calls, in)
					}
				}
			}
		}
	}
	return calls
}
