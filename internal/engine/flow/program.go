// Package flow reads a whole program statically: where pointers may point, and what a call
// may read, write, throw or otherwise do. Everything is computed on first use, so a Program
// is not safe for concurrent use.
package flow

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/profile"
)

// Program links the modules of a profile. The profile supplies the targets of indirect calls.
type Program struct {
	*profile.Profile
	meter
	aliases           map[aliasQuestion]Aliasing
	uses              map[*ir.Global]uses
	owners, unaliased map[*ir.Global]bool
	inInitializers    map[string]bool
	standard          map[*ir.Function]bool
	constants         map[*ir.Global]Origins
	modules           map[*ir.Module]*profile.Module
	exports           map[string]*ir.Global
	declaring         map[string][]*ir.Module
	// observed holds the functions that each call was seen to enter.
	observed map[*ir.Instr][]*ir.Function
	// leftHooks holds the indirect calls that were seen to reach code without hooks.
	leftHooks map[*ir.Instr]bool
	ran       map[*ir.Instr]bool
	targets   map[*ir.Instr]Target
	virtuals  map[string][]*ir.Function
	pointees  []*ir.Function
	functions map[*ir.Function]*Function
	solving   []*Function
	disposing []*ir.Function
}

// NewProgram indexes a profile's code. Once the context is done, all further answers are widened.
func NewProgram(ctx context.Context, p *profile.Profile) *Program {
	program := &Program{
		meter: meter{ctx: ctx, Budget: budget}, standard: map[*ir.Function]bool{}, constants: map[*ir.Global]Origins{},
		aliases: map[aliasQuestion]Aliasing{}, uses: map[*ir.Global]uses{}, owners: map[*ir.Global]bool{}, unaliased: map[*ir.Global]bool{},
		Profile: p, modules: map[*ir.Module]*profile.Module{}, exports: map[string]*ir.Global{},
		observed: map[*ir.Instr][]*ir.Function{}, leftHooks: map[*ir.Instr]bool{}, ran: map[*ir.Instr]bool{},
		targets: map[*ir.Instr]Target{}, functions: map[*ir.Function]*Function{},
	}
	// Several programs may define one name; the definitions in units that ran win.
	for _, ran := range []bool{false, true} {
		for _, module := range p.Modules {
			if module.Ran == ran {
				program.addModule(module)
			}
		}
	}
	for _, c := range p.Contexts {
		program.addContext(c)
	}
	return program
}

func (p *Program) addModule(module *profile.Module) {
	p.modules[module.Module] = module
	module.Exports(func(name string, target *ir.Global) {
		if f := target.Function; f == nil || probe.HasHooks(f, f.AvailableExternally && module.IsUser(f)) {
			p.exports[name] = target
		}
	})
}

func (p *Program) addContext(context *profile.Context) {
	for in := range context.Accessed {
		p.ran[in] = true
	}
	for call, run := range context.Calls {
		p.ran[call] = true
		p.leftHooks[call] = p.leftHooks[call] || call.Direct() == nil && run.Made != run.Entered
		for _, callee := range run.Callees {
			if !slices.Contains(p.observed[call], callee.Function) {
				p.observed[call] = append(p.observed[call], callee.Function)
			}
		}
	}
}

// Ran reports whether a call or an observed access ran in any context.
func (p *Program) Ran(in *ir.Instr) bool { return p.ran[in] }

// ModuleOf returns the unit that holds a function.
func (p *Program) ModuleOf(f *ir.Function) *profile.Module { return p.modules[f.Module] }

// IsUser reports whether a function is the project's own.
func (p *Program) IsUser(f *ir.Function) bool { return p.ModuleOf(f).IsUser(f) }

// IsStandard reports whether a function belongs to the C++ standard library or to the compiler.
func (p *Program) IsStandard(f *ir.Function) bool {
	is, known := p.standard[f]
	if !known {
		is = !p.IsUser(f) && (standardHeader.MatchString(f.Location().File) || f.Name == "__clang_call_terminate" ||
			!f.Defined && strings.HasPrefix(f.Signature().Name, "std::"))
		p.standard[f] = is
	}
	return is
}

// standardHeader also matches the folder of the headers that depend on the target.
var standardHeader = regexp.MustCompile(`/include/([^/]+/)?c\+\+/`)

// Definition returns the one symbol that stands for a name in the whole program.
func (p *Program) Definition(g *ir.Global) *ir.Global {
	if defined := p.exports[g.Name]; defined != nil && !g.Internal {
		return defined
	}
	return g
}

// Target is what a call may run.
type Target struct {
	// Functions have hooks. With a Model they are its callbacks.
	Functions []*ir.Function
	Model     *libmodel.Model
	// Unknown is set when the call may reach code that is neither.
	Unknown bool
}

// Target resolves a call.
func (p *Program) Target(call *ir.Instr) Target {
	target, ok := p.targets[call]
	if !ok {
		target = p.resolve(call)
		p.targets[call] = target
	}
	return target
}

func (p *Program) hooked(g *ir.Global) *ir.Function {
	if g == nil || g.Function == nil {
		return nil
	}
	for _, f := range []*ir.Function{g.Function, p.Definition(g).Function} {
		if f != nil && probe.HasHooks(f, p.IsUser(f)) {
			return f
		}
	}
	return nil
}

func (p *Program) resolve(call *ir.Instr) Target {
	if call.Direct() == nil && probe.ModelOf(call) == nil {
		return p.resolveIndirect(call)
	}
	if f := p.hooked(call.Callee.Global); f != nil && libmodel.Covering(call) == nil {
		return Target{Functions: []*ir.Function{f}}
	}
	target := Target{Model: probe.ModelOf(call)}
	target.Unknown = target.Model == nil
	if target.Model != nil && target.Model.Callback != libmodel.None {
		target.Functions = p.observed[call]
		if f := p.hooked(call.Args[target.Model.Callback].Global); f != nil {
			target.Functions = []*ir.Function{f}
		}
		target.Unknown = len(target.Functions) == 0
	}
	return target
}

// resolveIndirect trusts the run for which function pointers arrive, but adds every
// override of a virtual method and every entry of a table that the call indexes.
func (p *Program) resolveIndirect(call *ir.Instr) Target {
	// A call that did not run reaches what another one through the same unchanged variable did.
	if variable := call.Callee.LoadedRegister(); !p.ran[call] && variable != nil && len(variable.Stores()) == 1 && variable.Stores()[0].Args[0].Param != nil {
		for _, twin := range call.Function().Body().Instrs {
			if twin.Op == ir.Call && p.ran[twin] && twin.Callee.LoadedRegister() == variable {
				return p.Target(twin)
			}
		}
	}
	target := Target{Functions: slices.Clone(p.observed[call])}
	add := func(f *ir.Function) {
		if f != nil && !slices.ContainsFunc(target.Functions, func(known *ir.Function) bool { return known.Name == f.Name }) {
			target.Functions = append(target.Functions, f)
		}
	}
	for _, f := range p.observed[call] {
		if f.IsVirtual() {
			for _, override := range p.overrides(f) {
				add(override)
			}
		}
	}
	if countsReferences(call.Function()) {
		for _, f := range p.disposers() {
			add(f)
		}
		return target
	}
	if call.Callee.Is(ir.Load) {
		if table := call.Callee.Instr.Args[0].Base().Global; table != nil {
			for _, entry := range p.Definition(table).Mentions() {
				if entry.Function != nil && accepts(entry.Function, call) {
					add(p.hooked(entry))
				}
			}
		}
	}
	target.Unknown = !p.ran[call] || p.leftHooks[call] && !p.onlyPureLibraryTargets(call)
	return target
}

func accepts(f *ir.Function, call *ir.Instr) bool {
	return f.Result.Text == call.Type.Text &&
		slices.EqualFunc(f.Params, call.Args, func(p *ir.Param, arg ir.Value) bool { return p.Type.Text == arg.Type.Text })
}

func methodSignature(f *ir.Function) string {
	if strings.HasPrefix(f.ShortName(), "~") {
		return "~"
	}
	name := demangle.Filter(f.Name, demangle.NoClones)
	if at := strings.LastIndex(name, "::"+f.ShortName()+"("); at >= 0 {
		return name[at:]
	}
	return name
}

// overrides returns the project's virtual methods with the name and parameters of f.
func (p *Program) overrides(f *ir.Function) []*ir.Function {
	if p.virtuals == nil {
		p.virtuals = map[string][]*ir.Function{}
		for _, module := range p.Modules {
			for _, method := range module.Functions {
				if module.Ran && method.Defined && module.IsUser(method) && method.IsVirtual() {
					p.virtuals[methodSignature(method)] = append(p.virtuals[methodSignature(method)], method)
				}
			}
		}
	}
	return p.virtuals[methodSignature(f)]
}

// onlyPureLibraryTargets reports whether the library functions that the program passes around
// as pointers, and that fit the call, are all like sin.
func (p *Program) onlyPureLibraryTargets(call *ir.Instr) bool {
	if p.pointees == nil {
		p.pointees = p.libraryPointees()
	}
	found := false
	for _, f := range p.pointees {
		if !accepts(f, call) {
			continue
		}
		if !libmodel.Named(f.Name).IsPure() || slices.ContainsFunc(call.Args, func(arg ir.Value) bool { return arg.Type.MayHoldPointer() }) {
			return false
		}
		found = true
	}
	// A pointer from dlsym could be anything.
	return found && !slices.ContainsFunc(p.Modules, func(m *profile.Module) bool { return m.Symbol("dlsym") != nil }) &&
		len(p.Uninstrumented) == 0
}

func (p *Program) libraryPointees() []*ir.Function {
	pointees := []*ir.Function{}
	add := func(g *ir.Global) {
		if g != nil && g.Function != nil && p.hooked(g) == nil {
			pointees = append(pointees, g.Function)
		}
	}
	for _, module := range p.Modules {
		for _, g := range module.Globals {
			for _, mentioned := range g.Mentions() {
				add(mentioned)
			}
		}
		for _, f := range module.Functions {
			for _, in := range f.Body().Instrs {
				for _, arg := range in.Args {
					add(arg.Global)
				}
			}
		}
	}
	return pointees
}

// Mentioning returns the functions with hooks whose text names a symbol that all units share.
func (p *Program) Mentioning(name string) (found []*ir.Function) {
	if p.declaring == nil {
		p.declaring = map[string][]*ir.Module{}
		for _, module := range p.Modules {
			for _, g := range module.Globals {
				if !g.Internal {
					p.declaring[g.Name] = append(p.declaring[g.Name], module.Module)
				}
			}
		}
	}
	for _, module := range p.declaring[name] {
		found = append(found, p.mentioningIn(module, name)...)
	}
	return found
}

// UsersOf is Mentioning for any global.
func (p *Program) UsersOf(g *ir.Global) []*ir.Function {
	if g.Internal {
		return p.mentioningIn(g.Module, g.Name)
	}
	return p.Mentioning(g.Name)
}

func (p *Program) mentioningIn(module *ir.Module, name string) (found []*ir.Function) {
	mentions := func(line string) bool { return strings.Contains(line, name) }
	for _, f := range module.Functions {
		if f.Defined && slices.ContainsFunc(module.Lines[f.Line+1:f.EndLine], mentions) && p.hooked(f.Global) == f {
			found = append(found, f)
		}
	}
	return found
}

// IsProjectGlobal reports whether a variable is defined in the project's own files.
func (p *Program) IsProjectGlobal(g *ir.Global) bool {
	v := g.Variable()
	return v != nil && p.modules[g.Module].Unit.Files[v.Declared.File] != ""
}
