// Package ir reads the LLVM IR text that clang 15 and newer write before optimizing.
//
// It understands what lathe needs: globals, functions, control flow, loops and debug
// information. It keeps the lines, so that a rewriter can pass the rest through.
// Function bodies and metadata are parsed on first use, so a Module is not safe for
// concurrent use. Text that is not understood never panics; it yields an instruction
// whose Op is Unknown.
package ir

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Module is one translation unit.
type Module struct {
	Lines []string
	// Functions holds definitions and declarations, in the order of the text.
	Functions []*Function
	Globals   []*Global

	symbols         map[string]*Global
	aliases         map[string]*Global // by their names as spelled
	typeDefinitions map[string]string
	types           map[string]*Type
	attributes      map[int]string
	metadataLines   map[int]string
	metadata        map[int]*node
	debugTypes      map[int]*DebugType
	files           map[int]string
	tokenBuffer     []token
}

// Global is a named symbol: a variable, a function or an alias.
type Global struct {
	Module *Module
	Name   string
	// Function is set when the symbol is one.
	Function *Function
	// Type is a variable's.
	Type                                     *Type
	Internal, Defined, Constant, ThreadLocal bool

	line    int
	isAlias bool
}

// Parse indexes a module. It fails only on text that has no sound outline.
func Parse(text string) (*Module, error) {
	m := &Module{
		Lines: strings.Split(text, "\n"), symbols: map[string]*Global{}, aliases: map[string]*Global{},
		typeDefinitions: map[string]string{}, types: map[string]*Type{}, attributes: map[int]string{},
		metadataLines: map[int]string{}, metadata: map[int]*node{}, debugTypes: map[int]*DebugType{},
		files: map[int]string{},
	}
	for i := 0; i < len(m.Lines); i++ {
		line := m.Lines[i]
		switch {
		case strings.HasPrefix(line, "!"):
			if name, body, ok := strings.Cut(line, " = "); ok && numberAfterSigil(name) >= 0 {
				m.metadataLines[numberAfterSigil(name)] = body
			}
		case strings.HasPrefix(line, "%"):
			end := skipName(line, 1)
			m.typeDefinitions[line[:end]] = strings.TrimPrefix(line[end:], " = type ")
		case strings.HasPrefix(line, "@"):
			m.addVariable(i)
		case strings.HasPrefix(line, "attributes #"):
			name, body, _ := strings.Cut(strings.TrimPrefix(line, "attributes "), " = ")
			m.attributes[numberAfterSigil(name)] = body
		case strings.HasPrefix(line, "declare "), strings.HasPrefix(line, "define "):
			f, err := m.addFunction(i)
			if err != nil {
				return nil, fmt.Errorf("line %d of the IR: %w", i+1, err)
			}
			i = f.EndLine
		}
	}
	m.resolveAliases()
	return m, nil
}

// Symbol returns the global of that name, or nil. An alias yields its target.
func (m *Module) Symbol(name string) *Global { return m.symbols[name] }

// Exports calls visit for each definition that other units can name, aliases included.
func (m *Module) Exports(visit func(name string, target *Global)) {
	for _, g := range m.Globals {
		if target := m.symbols[g.Name]; target.Defined && !g.Internal {
			visit(g.Name, target)
		}
	}
}

func (m *Module) add(g *Global) {
	m.Globals = append(m.Globals, g)
	m.symbols[g.Name] = g
}

func (m *Module) addVariable(line int) {
	text := m.Lines[line]
	// The initializer may be megabytes long; all that matters here comes before the type's end.
	const longestHead = 1 << 16
	c := lex(text[:min(len(text), longestHead)], nil)
	g := &Global{Module: m, Name: unquote(c.next().text[1:]), Defined: true, line: line, Type: otherType}
	m.add(g)
	for !c.done() {
		switch word := c.next().text; word {
		case "internal", "private":
			g.Internal = true
		case "external", "extern_weak", "available_externally":
			g.Defined = false
		case "thread_local":
			g.ThreadLocal = true
		case "alias":
			m.aliases[text[:skipName(text, 1)]], g.isAlias = g, true
			return
		case "ifunc":
			g.Defined = false
			return
		case "global", "constant":
			g.Constant = word == "constant"
			g.Type = m.parseType(&c, 0)
			return
		}
	}
}

func (m *Module) resolveAliases() {
	for _, g := range m.Globals {
		if g.isAlias {
			if targets := g.Mentions(); len(targets) > 0 {
				m.symbols[g.Name] = targets[0]
			}
		}
	}
}

// Mentions returns the symbols in a variable's initializer, in order.
func (g *Global) Mentions() []*Global {
	line := g.Module.Lines[g.line]
	if g.Function != nil || strings.Count(line, "@") < 2 {
		return nil
	}
	c := lex(line, nil)
	c.next()
	return g.Module.globalsIn(c)
}

func (m *Module) globalsIn(c cursor) []*Global {
	var found []*Global
	for _, t := range c.tokens {
		if t.kind == tokenGlobal {
			if g := m.symbols[unquote(t.text[1:])]; g != nil {
				found = append(found, g)
			}
		}
	}
	return found
}

// StringValue returns a constant C string without its terminator.
func (g *Global) StringValue() (string, bool) {
	if !g.Constant {
		return "", false
	}
	c := lex(g.Module.Lines[g.line], nil)
	for !c.done() {
		if c.next().text == "c" && c.peek().kind == tokenString {
			text, _, _ := strings.Cut(unquote(c.next().text), "\x00")
			return text, true
		}
	}
	return "", false
}

// Function is a definition or a declaration.
type Function struct {
	*Global
	Result *Type
	Params []*Param
	// Rest stands for all the further arguments of a variadic function, and is nil for any other.
	Rest *Param
	// Line and EndLine index Module.Lines.
	Line, EndLine int
	// AvailableExternally marks a body that is only a copy of a library's, for inlining.
	AvailableExternally bool

	attributeGroup int
	subprogram     int
	body           *Body
	signature      *Signature
}

// Param is a parameter of a function.
type Param struct {
	Index int
	Name  string
	Type  *Type
	// ByValue is the type of a struct that the caller copies onto the stack.
	ByValue *Type
	// Result marks the hidden pointer through which a struct is returned.
	Result bool
	IsRest bool
	// Restrict marks a pointer through which alone its memory is used.
	Restrict bool
	// Bytes is the size of what a reference or the hidden pointer refers to, or 0.
	Bytes int64
}

func (m *Module) addFunction(line int) (*Function, error) {
	c := lex(m.Lines[line], m.tokenBuffer)
	m.tokenBuffer = c.tokens
	f := &Function{Line: line, EndLine: line, attributeGroup: -1, subprogram: -1}
	f.Global = &Global{Module: m, Function: f, Defined: c.next().text == "define", line: line, Type: otherType}
	f.Internal = c.peek().text == "internal" || c.peek().text == "private"
	f.AvailableExternally = c.peek().text == "available_externally"
	skipToType(&c)
	f.Result = m.parseType(&c, 0)
	if c.peek().kind != tokenGlobal {
		return nil, errors.New("a function has no name")
	}
	f.Name = unquote(c.next().text[1:])
	for params := c.group(); !params.done(); {
		m.addParam(f, params.item())
	}
	for !c.done() {
		if t := c.next(); t.kind == tokenAttribute {
			f.attributeGroup = numberAfterSigil(t.text)
		} else if t.text == "!dbg" {
			f.subprogram = numberAfterSigil(c.next().text)
		}
	}
	if f.Defined {
		length := slices.Index(m.Lines[line:], "}")
		if length < 0 {
			return nil, fmt.Errorf("function %s does not end", f.Name)
		}
		f.EndLine += length
	}
	m.add(f.Global)
	m.Functions = append(m.Functions, f)
	return f, nil
}

func (m *Module) addParam(f *Function, c cursor) {
	if c.accept("...") {
		f.Rest = &Param{Index: len(f.Params), Type: namedTypes["ptr"], IsRest: true}
		return
	}
	p := &Param{Index: len(f.Params), Type: m.parseType(&c, 0)}
	for !c.done() {
		t := c.next()
		p.Restrict = p.Restrict || t.text == "noalias"
		if t.kind == tokenLocal {
			p.Name = t.text
		}
		if c.peek().text == "(" {
			inside := c.group()
			switch t.text {
			case "byval":
				p.ByValue = m.parseType(&inside, 0)
			case "sret":
				p.Result, p.Bytes = true, m.parseType(&inside, 0).Size
			case "dereferenceable":
				p.Bytes, _ = strconv.ParseInt(inside.next().text, 10, 64) // 0 is for unknown
			}
		}
	}
	f.Params = append(f.Params, p)
}

// Has reports whether the function carries an attribute such as "noreturn".
func (f *Function) Has(attribute string) bool {
	return f.Module.groupHas(f.attributeGroup, attribute)
}

func (m *Module) groupHas(group int, attribute string) bool {
	return strings.Contains(m.attributes[group], " "+attribute+" ")
}

// FunctionAt returns the function whose header is on that line, or nil.
func (m *Module) FunctionAt(line int) *Function {
	i, found := slices.BinarySearchFunc(m.Functions, line, func(f *Function, line int) int { return f.Line - line })
	if !found {
		return nil
	}
	return m.Functions[i]
}
