package ir

import "strings"

// DebugKind tells the families of source types apart.
type DebugKind uint8

// The families of source types.
const (
	OtherDebug DebugKind = iota
	Bool
	Signed
	Unsigned
	Floating
	Enum
	Pointer
	Reference
	Array
	Record
)

// DebugType is a type as the source has it, with typedefs and qualifiers removed.
type DebugType struct {
	Kind DebugKind
	Name string
	// Size is in bytes, and 0 when unknown.
	Size int64
	// Extents are an array's; a variable or unknown one is 0.
	Extents []int64
	// Plain marks a record that is copied byte by byte.
	Plain bool
	// ToConst marks a pointer or reference to something const.
	ToConst bool

	module   *Module
	node     *node
	base     int
	elements int
}

// Member is a data member or a base class of a record.
type Member struct {
	// Name is empty for a base class and for an anonymous struct or union.
	Name     string
	Type     *DebugType
	Offset   int64
	BitField bool
}

var (
	unknownDebugType = &DebugType{}
	encodings        = map[string]DebugKind{
		"DW_ATE_boolean": Bool, "DW_ATE_signed": Signed, "DW_ATE_signed_char": Signed, "DW_ATE_float": Floating,
		"DW_ATE_unsigned": Unsigned, "DW_ATE_unsigned_char": Unsigned, "DW_ATE_UTF": Unsigned,
	}
)

func (m *Module) debugType(id, depth int) *DebugType {
	if t := m.debugTypes[id]; t != nil {
		return t
	}
	n := m.node(id)
	if n == missingNode || depth > maxScopeNesting {
		return unknownDebugType
	}
	t := &DebugType{Name: n.text("name"), Size: int64(n.number("size")) / 8, module: m, node: n,
		base: n.ref("baseType"), elements: n.ref("elements"), Kind: encodings[n.fields["encoding"]]}
	switch strings.TrimPrefix(n.fields["tag"], "DW_TAG_") {
	case "typedef", "const_type", "volatile_type", "restrict_type":
		t = m.debugType(t.base, depth+1)
	case "pointer_type":
		t.Kind, t.ToConst = Pointer, m.isConst(t.base)
	case "reference_type", "rvalue_reference_type":
		t.Kind, t.ToConst = Reference, m.isConst(t.base)
	case "enumeration_type":
		t.Kind = Enum
	case "structure_type", "class_type", "union_type":
		t.Kind, t.Plain = Record, !n.flag("DIFlagTypePassByReference") && !n.flag("DIFlagFwdDecl")
	case "array_type":
		if !n.flag("DIFlagVector") {
			t.Kind = Array
			for _, dimension := range m.node(t.elements).items {
				t.Extents = append(t.Extents, int64(max(m.node(dimension).number("count"), 0)))
			}
		}
	}
	m.debugTypes[id] = t
	return t
}

func (m *Module) isConst(id int) bool { return m.node(id).fields["tag"] == "DW_TAG_const_type" }

// Elem returns what a pointer or reference refers to, or an array's element.
func (t *DebugType) Elem() *DebugType {
	if t.module == nil {
		return unknownDebugType
	}
	return t.module.debugType(t.base, 0)
}

// Innermost returns the element type below all array dimensions.
func (t *DebugType) Innermost() *DebugType {
	for depth := 0; t.Kind == Array && depth < maxScopeNesting; depth++ {
		t = t.Elem()
	}
	return t
}

// IsArithmetic reports whether the type is bool, an integer or a real floating type.
func (t *DebugType) IsArithmetic() bool { return t.Kind >= Bool && t.Kind <= Floating }

// Members lists a record's base classes and non-static data members.
func (t *DebugType) Members() []Member {
	if t.Kind != Record {
		return nil
	}
	var members []Member
	for _, id := range t.module.node(t.elements).items {
		n := t.module.node(id)
		tag := n.fields["tag"]
		if (tag == "DW_TAG_member" || tag == "DW_TAG_inheritance") &&
			!n.flag("DIFlagStaticMember") && !n.flag("DIFlagVirtual") {
			members = append(members, Member{n.text("name"), t.module.debugType(n.ref("baseType"), 0),
				int64(n.number("offset")) / 8, n.flag("DIFlagBitField")})
		}
	}
	return members
}

// MemberAt returns the named member that holds a byte offset, looking into base classes.
// The result's Offset counts from the start of t.
func (t *DebugType) MemberAt(offset int64) (Member, bool) { return t.memberAt(offset, 0) }

func (t *DebugType) memberAt(offset int64, depth int) (Member, bool) {
	for _, member := range t.Members() {
		if offset < member.Offset || offset >= member.Offset+member.Type.Size {
			continue
		}
		if member.Name != "" {
			return member, true
		}
		if depth < maxScopeNesting {
			if inner, ok := member.Type.memberAt(offset-member.Offset, depth+1); ok {
				inner.Offset += member.Offset
				return inner, true
			}
		}
	}
	return Member{}, false
}
