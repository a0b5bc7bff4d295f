package team

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/source"
	"lathe/internal/workspace/wrapper"
)

// Program is the code that a build compiled for a check.
type Program struct {
	root, folder string
	// listed counts the units that were read, with hooks or without.
	listed     int
	units      map[uint64]*unit
	directives map[uint64]*directive
	files      map[string]*source.File
	// defined holds the symbols that units with hooks export.
	defined map[string]bool
}

type unit struct {
	wrapper.Unit
	*ir.Module
	// callers holds the calls in the project's own functions.
	callers map[*ir.Function][]*ir.Instr
}

// directive is one of the source, with what clang made of it.
type directive struct {
	source.Place
	Directive
	roles role
	// starts are the calls that start its region or task, and loops those of its iterations.
	starts []*ir.Instr
	loops  []*ir.Loop
	// unhooked says why its file was compiled without hooks, if it was.
	unhooked string
}

// Load reads the units in a folder, and the sources under root.
func Load(root, folder string) (*Program, error) {
	p := &Program{root: root, folder: folder, units: map[uint64]*unit{}, directives: map[uint64]*directive{}, files: map[string]*source.File{}, defined: map[string]bool{}}
	units, err := wrapper.ReadUnits(folder)
	if err != nil {
		return nil, err
	}
	p.listed = len(units)
	for _, described := range units {
		for _, file := range described.Read {
			p.readDirectives(file, described.Failure)
		}
		if described.Failure != "" {
			continue
		}
		text, err := os.ReadFile(described.IRPath(folder))
		if err != nil {
			return nil, err
		}
		u := &unit{Unit: described, callers: map[*ir.Function][]*ir.Instr{}}
		if u.Module, err = ir.Parse(string(text)); err != nil {
			return nil, fmt.Errorf("reading the IR of %s: %w", described.Source, err)
		}
		p.units[unitKey(&u.Unit)] = u
		u.Exports(func(name string, _ *ir.Global) { p.defined[name] = true })
		for _, f := range u.Functions {
			if f.Defined && u.Owns(f.Location().File) {
				p.index(u, f)
			}
		}
	}
	return p, nil
}

// Reload returns the program with what has been compiled since Load.
func (p *Program) Reload() (*Program, error) {
	if units, err := wrapper.ReadUnits(p.folder); err != nil || len(units) == p.listed {
		return p, err
	}
	return Load(p.root, p.folder)
}

// IsEmpty reports whether the build compiled nothing.
func (p *Program) IsEmpty() bool { return p.listed == 0 }

// Sources returns the text of each file that has one of the constructs, or a directive inside one.
func (p *Program) Sources(constructs []Construct) map[string][]byte {
	sources := map[string][]byte{}
	for _, c := range constructs {
		for _, at := range append([]source.Place{c.Place}, c.Inner...) {
			if sources[at.File] == nil {
				sources[at.File] = []byte(p.file(at.File).Text)
			}
		}
	}
	return sources
}

// Places returns those of the directives that may be constructs, in order.
func (p *Program) Places() (places []source.Place) {
	for _, d := range p.sorted() {
		places = append(places, d.Place)
	}
	return places
}

func (p *Program) sorted() []*directive {
	return slices.SortedFunc(maps.Values(p.directives), func(a, b *directive) int { return a.Compare(b.Place) })
}

// file returns an empty text for a file that cannot be read.
func (p *Program) file(name string) *source.File {
	if p.files[name] == nil {
		text, _ := os.ReadFile(filepath.Join(p.root, name))
		p.files[name] = source.NewFile(string(text))
	}
	return p.files[name]
}

// readDirectives finds the regions of a file in its text, since clang leaves out those that nothing can reach.
func (p *Program) readDirectives(name, failure string) {
	if !filepath.IsLocal(name) || p.files[name] != nil && failure == "" {
		return
	}
	file := p.file(name)
	for _, t := range file.Tokens {
		if t.Kind == source.Directive && t.Inner().Has(0, "pragma", "omp") && ParseDirective(t.Text).is("parallel", "teams", "simd") {
			p.directiveAt(source.Place{File: name, Line: file.Line(t.Start)}).unhooked = failure
		}
	}
}

func (p *Program) directiveAt(at source.Place) *directive {
	key := directiveKey(at)
	if p.directives[key] == nil {
		parsed, _ := DirectiveAt(p.file(at.File), at.Line)
		p.directives[key] = &directive{Place: at, Directive: parsed}
	}
	return p.directives[key]
}

func (p *Program) index(u *unit, f *ir.Function) {
	for _, in := range f.Body().Instrs {
		if callee := in.Direct(); callee != nil && callee.Defined {
			u.callers[callee] = append(u.callers[callee], in)
		}
		if role := roleOf(in); role != 0 && directivePlace(&u.Unit, in).Line != 0 {
			d := p.directiveAt(directivePlace(&u.Unit, in))
			if d.roles |= role; role&(forks|startsTask) != 0 && bodyOf(in) != nil {
				d.starts = append(d.starts, in)
			}
		}
	}
	for _, loop := range f.Body().Loops {
		at := placeOf(&u.Unit, loop.Start)
		if !isDirectiveLoop(loop) || at.Line == 0 {
			continue
		}
		parsed, _ := DirectiveAt(p.file(at.File), at.Line)
		if _, isSimd := simdLength(loop); isSimd && (parsed.Text == "" || parsed.is("simd")) {
			p.directiveAt(at).roles |= vectorizes
		}
		if parsed.hasLoop() {
			p.directiveAt(at).loops = append(p.directiveAt(at).loops, loop)
		}
	}
}

func (p *Program) spelling(d *directive) string {
	if d.Text == "" {
		return strings.TrimSpace(p.file(d.File).LineText(d.Line))
	}
	return d.String()
}

// end returns the last line of the code that a directive's region holds, as far as it has instructions.
func (d *directive) end() int {
	last := d.Line
	for _, start := range d.starts {
		for _, in := range bodyOf(start).Body().Instrs {
			if at := in.Location(); at.File == start.Location().File {
				last = max(last, at.Line)
			}
		}
	}
	return last
}

func (p *Program) unitOf(f *ir.Function) *unit {
	for _, u := range p.units {
		if u.Module == f.Module {
			return u
		}
	}
	return nil
}

// site is an instruction, with the address that it was seen to touch.
type site struct {
	*ir.Instr
	address ir.Value
}

// siteAt returns a site without an instruction for a key that names none.
func (p *Program) siteAt(key uint64) site {
	u, line, access := p.units[key>>32], int(uint32(key)>>accessBits), int(key&lastAccess)
	if u == nil {
		return site{}
	}
	after, _ := slices.BinarySearchFunc(u.Functions, line, func(f *ir.Function, line int) int { return f.Line - line })
	if after == 0 {
		return site{}
	}
	instrs := u.Functions[after-1].Body().Instrs
	at, found := slices.BinarySearchFunc(instrs, line, func(in *ir.Instr, line int) int { return in.Line - line })
	if !found {
		return site{}
	}
	s := site{Instr: instrs[at]}
	if accesses := probe.Accesses(s.Instr); access > 0 && access <= len(accesses) {
		s.address = accesses[access-1].Address
	} else {
		s.address = likeliestArgument(s.Instr)
	}
	return s
}

// likeliestArgument guesses what a library touched: the first thing with a name that it was given, past the place for its result.
func likeliestArgument(call *ir.Instr) ir.Value {
	for i, arg := range call.Args {
		isResult := i == 0 && call.Direct() != nil && len(call.Direct().Params) > 0 && call.Direct().Params[0].Result
		if arg.Type.Kind == ir.PointerType && !isResult && variableAt(call.Function(), arg).name != "" {
			return arg
		}
	}
	return ir.Value{}
}

// outermost follows a variable that is a parameter to what all callers in its unit pass. It returns the function where that ends.
func (p *Program) outermost(f *ir.Function, v variable) (*ir.Function, variable) {
	for range maxDepth {
		param := v.parameter()
		if param == nil || isOutlined(f) || len(v.slot.Stores()) > 1 {
			break
		}
		var passed variable
		var caller *ir.Function
		for _, call := range p.unitOf(f).callers[f] {
			if param.Index >= len(call.Args) || call.Function() == f {
				continue
			}
			given := variableAt(call.Function(), call.Args[param.Index])
			if given.name == "" || caller != nil && given.name != passed.name {
				return f, v
			}
			if caller == nil || isOutlined(call.Function()) {
				passed, caller = given, call.Function()
			}
		}
		// A member's own name says more than that of its object.
		if caller == nil || f.Variable(v.slot.Name).Name == "this" {
			break
		}
		f, v = caller, passed
	}
	return f, v
}

func (p *Program) accessAt(in *ir.Instr, writes bool) Access {
	a := Access{Kind: map[bool]string{true: "write", false: "read"}[writes]}
	if in == nil {
		return a
	}
	at := in.Location()
	for i := 0; at.Line == 0 && i < len(in.Users); i++ {
		at = in.Users[i].Location()
	}
	if a.Place = placeOf(&p.unitOf(in.Function()).Unit, at); a.Line != 0 {
		a.Column = at.Column
	}
	if callee := in.Direct(); callee != nil {
		if a.Call = callee.ShortName(); a.Call == "" {
			a.Call, _, _ = strings.Cut(strings.TrimPrefix(callee.Name, "llvm."), ".")
		}
	}
	return a
}
