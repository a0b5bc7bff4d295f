package ir

import (
	"path/filepath"
	"strconv"
	"strings"

	"lathe/internal/source"
)

// maxScopeNesting ends the walk along a cyclic chain of scopes or types.
const maxScopeNesting = 256

// node is a metadata node: a record such as !DILocation(...), or a tuple.
type node struct {
	kind   string
	fields map[string]string
	items  []int
}

var missingNode = &node{}

func (m *Module) node(id int) *node {
	if n := m.metadata[id]; n != nil {
		return n
	}
	text, ok := m.metadataLines[id]
	if !ok {
		return missingNode
	}
	c := lex(text, nil)
	c.accept("distinct")
	n := &node{kind: c.next().text, fields: map[string]string{}}
	for inside := c.group(); !inside.done(); {
		item := inside.item()
		if key := item.next().text; item.accept(":") {
			n.fields[key] = item.source()
		} else {
			n.items = append(n.items, numberAfterSigil(key))
		}
	}
	if n.kind != "!DILocation" { // the most numerous kind, and each is needed once or twice
		m.metadata[id] = n
	}
	return n
}

func (n *node) ref(field string) int     { return numberAfterSigil(n.fields[field]) }
func (n *node) text(field string) string { return unquote(n.fields[field]) }
func (n *node) flag(name string) bool    { return strings.Contains(n.fields["flags"], name) }

func (n *node) number(field string) int {
	value, _ := strconv.Atoi(n.fields[field]) // an absent field means 0
	return value
}

// Location is a position whose file is absolute and clean, but may hold symbolic links.
type Location = source.Position

func (m *Module) fileOf(scope *node) string { return m.file(scope.ref("file")) }

func (m *Module) file(id int) string {
	if path, ok := m.files[id]; ok || id < 0 {
		return path
	}
	file := m.node(id)
	path := filepath.Clean(file.text("filename"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(file.text("directory"), path)
	}
	m.files[id] = path
	return path
}

func (m *Module) location(id int) Location {
	n := m.node(id)
	if n.kind != "!DILocation" {
		return Location{}
	}
	return source.At(m.fileOf(m.node(n.ref("scope"))), n.number("line"), n.number("column"))
}

func (m *Module) loopRange(id int) (start, end Location) {
	for _, item := range m.node(id).items {
		if at := m.location(item); at.Line != 0 {
			if end = at; start.Line == 0 {
				start = at
			}
		}
	}
	return start, end
}

// Location returns where the instruction comes from.
func (in *Instr) Location() Location {
	if in.at == nil {
		at := in.Function().Module.location(in.location)
		in.at = &at
	}
	return *in.at
}

// Location returns the line of the function's name.
func (f *Function) Location() Location {
	n := f.Module.node(f.subprogram)
	return source.At(f.Module.fileOf(n), n.number("line"), 0)
}

// ShortName returns the unqualified name in the source, without template arguments, or "".
func (f *Function) ShortName() string {
	name := f.Module.node(f.subprogram).text("name")
	if name == "" && !f.Defined {
		name = f.Signature().Name[strings.LastIndex(f.Signature().Name, ":")+1:]
	}
	return withoutTemplateArguments(name)
}

// QualifiedName returns the name with its namespaces and classes, without template arguments, or "".
func (f *Function) QualifiedName() string {
	if f.subprogram < 0 {
		return ""
	}
	name := f.ShortName()
	scope := f.Module.node(f.Module.node(f.subprogram).ref("scope"))
	for range maxScopeNesting {
		if name == "" || scope == missingNode || scope.kind == "!DIFile" {
			break
		}
		part := withoutTemplateArguments(scope.text("name"))
		if part != "" && scope.fields["exportSymbols"] != "true" {
			name = part + "::" + name
		}
		scope = f.Module.node(scope.ref("scope"))
	}
	return name
}

// IsVirtual reports whether the function is a virtual method.
func (f *Function) IsVirtual() bool {
	declared := f.Module.node(f.Module.node(f.subprogram).ref("declaration"))
	return strings.Contains(declared.fields["spFlags"], "Virtual")
}

func withoutTemplateArguments(name string) string {
	from := 0
	if rest, ok := strings.CutPrefix(name, "operator"); ok {
		for _, symbol := range []string{"<=>", "<<=", "<<", "<=", "<"} {
			// In operator<<int> the second bracket opens the arguments.
			after, found := strings.CutPrefix(rest, symbol)
			if found && (after == "" || after[0] == '<' || after[0] == ' ') {
				from = len("operator") + len(symbol)
				break
			}
		}
	}
	if at := strings.IndexByte(name[from:], '<'); at >= 0 {
		return strings.TrimSpace(name[:from+at])
	}
	return name
}

// Variable is a variable of the source.
type Variable struct {
	Name string
	Type *DebugType
	// Declared has no column for a global or static variable.
	Declared Location
	// Artificial marks what the compiler made up: this, and the parts of a range-for.
	Artificial   bool
	StaticMember bool

	typeID int
}

// Variable returns the source variable that lives at an alloca or behind a parameter, or nil.
func (f *Function) Variable(valueName string) *Variable {
	declared := f.Body().declarations[valueName]
	if declared == nil {
		return nil
	}
	n := f.Module.node(declared.variable)
	if declared.source != nil || n.text("name") == "" {
		return declared.source
	}
	declared.source = &Variable{Name: n.text("name"), Type: f.Module.debugType(n.ref("type"), 0),
		Declared: f.Module.location(declared.location), Artificial: n.flag("DIFlagArtificial"), typeID: n.ref("type")}
	return declared.source
}

// VariableAt returns the source variable whose address is stored at an offset behind a pointer, as a task's shared ones are, or nil.
func (f *Function) VariableAt(valueName string, offset int64) *Variable {
	return f.Variable(valueName + "+" + strconv.FormatInt(offset, 10))
}

// Variable returns the source variable of a global that this unit defines, or nil.
func (g *Global) Variable() *Variable {
	m := g.Module
	line := m.Lines[g.line]
	at := strings.LastIndex(line, ", !dbg ")
	if at < 0 {
		return nil
	}
	id, _, _ := strings.Cut(line[at+len(", !dbg "):], ",")
	n := m.node(m.node(numberAfterSigil(id)).ref("var"))
	if n.text("name") == "" {
		return nil
	}
	return &Variable{Name: n.text("name"), Type: m.debugType(n.ref("type"), 0),
		Declared: source.At(m.fileOf(n), n.number("line"), 0), StaticMember: n.ref("declaration") >= 0, typeID: n.ref("type")}
}

// Files lists the source files that the debug information names.
func (m *Module) Files() []string {
	var files []string
	for id, text := range m.metadataLines {
		if strings.HasPrefix(text, "!DIFile(") {
			files = append(files, m.file(id))
		}
	}
	return files
}
