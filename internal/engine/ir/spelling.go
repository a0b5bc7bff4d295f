package ir

import (
	"regexp"
	"strings"
)

// Spelling is a type as C and as C++ would declare a variable of it. It is empty where one word before the name cannot.
type Spelling struct{ C, CXX string }

// In picks the spelling for a language.
func (s Spelling) In(cxx bool) string {
	if cxx {
		return s.CXX
	}
	return s.C
}

func (s Spelling) with(before, after string) Spelling {
	wrap := func(text string) string {
		if text == "" {
			return ""
		}
		return strings.ReplaceAll(before+text+after, "* *", "**")
	}
	return Spelling{wrap(s.C), wrap(s.CXX)}
}

// Spelling returns the variable's type without its own const. For an array it is the element's, and for a reference a pointer's.
func (v *Variable) Spelling() Spelling {
	if v.Type.module == nil {
		return Spelling{}
	}
	return v.Type.module.spell(v.typeID, true, 0)
}

// ResultVariable returns the type that a function of the source returns, as a variable without a name, or nil.
func (f *Function) ResultVariable() *Variable {
	m := f.Module
	types := m.node(m.node(m.node(f.subprogram).ref("type")).ref("types")).items
	if len(types) == 0 || m.node(types[0]) == missingNode {
		return nil
	}
	return &Variable{Type: m.debugType(types[0], 0), typeID: types[0]}
}

var (
	longString      = regexp.MustCompile(`basic_string<char, std::char_traits<char>, std::allocator<char> ?>`)
	defaultArgument = regexp.MustCompile(`, std::(allocator|less|hash|equal_to|default_delete)<([^<>]|<([^<>]|<[^<>]*>)*>)*> ?`)
)

func (m *Module) spell(id int, isOuter bool, depth int) Spelling {
	n := m.node(id)
	if n == missingNode || depth > maxScopeNesting {
		return Spelling{"void", "void"}
	}
	base, name := n.ref("baseType"), n.text("name")
	switch tag := strings.TrimPrefix(n.fields["tag"], "DW_TAG_"); tag {
	case "const_type":
		if inner := m.spell(base, isOuter, depth+1); isOuter {
			return inner
		} else if strings.HasSuffix(inner.CXX, "*") {
			return inner.with("", "const")
		} else {
			return inner.with("const ", "")
		}
	case "volatile_type", "restrict_type":
		return m.spell(base, isOuter, depth+1)
	case "pointer_type", "reference_type", "rvalue_reference_type":
		return m.spell(base, false, depth+1).with("", " *")
	case "array_type":
		if isOuter && !n.flag("DIFlagVector") {
			return m.spell(base, true, depth+1)
		}
		return Spelling{}
	case "typedef":
		// A library's own names, such as a container's value_type, mean less than what they stand for.
		if scope := m.node(n.ref("scope")); strings.HasPrefix(name, "_") || strings.Contains(name, "<") ||
			scope.kind == "!DICompositeType" || m.debugType(id, 0).Kind == Array {
			return m.spell(base, isOuter, depth+1)
		}
		return Spelling{name, m.scopeOf(n) + name}
	case "structure_type", "class_type", "union_type", "enumeration_type":
		if name == "" {
			return Spelling{}
		}
		keyword := map[string]string{"union_type": "union ", "enumeration_type": "enum ", "structure_type": "struct "}[tag]
		name = longString.ReplaceAllString(abiNames.ReplaceAllString(m.scopeOf(n)+name, ""), "string")
		return Spelling{keyword + name, strings.ReplaceAll(defaultArgument.ReplaceAllString(name, ""), " >", ">")}
	default:
		return Spelling{name, name}
	}
}

// scopeOf returns the namespaces and classes around a type, as a prefix.
func (m *Module) scopeOf(n *node) (prefix string) {
	for range maxScopeNesting {
		if n = m.node(n.ref("scope")); n.kind != "!DINamespace" && n.kind != "!DICompositeType" {
			break
		}
		if n.text("name") != "" && n.fields["exportSymbols"] != "true" {
			prefix = n.text("name") + "::" + prefix
		}
	}
	return prefix
}

// QualifiedName returns a record's name with its scopes, and without template arguments.
func (t *DebugType) QualifiedName() string {
	if t.Kind != Record {
		return t.Name
	}
	return t.module.scopeOf(t.node) + withoutTemplateArguments(t.Name)
}

// Arguments returns the types that a record's template was given.
func (t *DebugType) Arguments() (types []*DebugType) {
	if t.Kind != Record {
		return nil
	}
	var add func(list int)
	add = func(list int) {
		for _, id := range t.module.node(list).items {
			if n := t.module.node(id); n.kind == "!DITemplateTypeParameter" {
				types = append(types, t.module.debugType(n.ref("type"), 0))
			} else if strings.Contains(n.fields["tag"], "pack") {
				add(n.ref("value"))
			}
		}
	}
	add(t.node.ref("templateParams"))
	return types
}

// IsComplete reports whether the debug information describes a record's members.
func (t *DebugType) IsComplete() bool { return t.Kind == Record && !t.node.flag("DIFlagFwdDecl") }
