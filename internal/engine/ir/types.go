package ir

import (
	"math/bits"
	"strconv"
	"strings"
)

// TypeKind tells the families of IR types apart.
type TypeKind uint8

// The families of types. OtherType covers labels, metadata, tokens and opaque structs.
const (
	OtherType TypeKind = iota
	VoidType
	IntType
	FloatType
	PointerType
	ArrayType
	VectorType
	StructType
)

// Type is an IR type, laid out as on the 64-bit targets.
type Type struct {
	Kind TypeKind
	Text string
	// Bits is the width of an integer or a float.
	Bits int
	// Size is the distance between two array elements, in bytes.
	Size    int64
	Align   int64
	Elem    *Type
	Len     int64
	Fields  []*Type
	Offsets []int64
}

// maxTypeNesting is far above what compilers write, and keeps bad input off the stack.
const maxTypeNesting = 512

var (
	otherType  = &Type{Text: "?", Align: 1}
	namedTypes = map[string]*Type{
		"void": {Kind: VoidType, Text: "void", Align: 1},
		"ptr":  {Kind: PointerType, Text: "ptr", Size: 8, Align: 8},
		"half": scalar(FloatType, "half", 16), "bfloat": scalar(FloatType, "bfloat", 16),
		"float": scalar(FloatType, "float", 32), "double": scalar(FloatType, "double", 64),
		"x86_fp80": scalar(FloatType, "x86_fp80", 80), "fp128": scalar(FloatType, "fp128", 128),
		"ppc_fp128": scalar(FloatType, "ppc_fp128", 128),
		"i1":        scalar(IntType, "i1", 1), "i8": scalar(IntType, "i8", 8),
		"i16": scalar(IntType, "i16", 16), "i32": scalar(IntType, "i32", 32),
		"i64":   scalar(IntType, "i64", 64),
		"label": otherType, "metadata": otherType, "token": otherType, "opaque": otherType,
		"x86_mmx": otherType, "x86_amx": otherType,
	}
)

func powerOfTwoAbove(n int64) int64 { return 1 << min(bits.Len64(uint64(max(n, 1)-1)), 62) }

func scalar(kind TypeKind, text string, width int) *Type {
	size := powerOfTwoAbove(int64(width+7) / 8)
	return &Type{Kind: kind, Text: text, Bits: width, Size: size, Align: min(size, 16)}
}

// StoreSize is the number of bytes that a load or store of the type touches.
func (t *Type) StoreSize() int64 {
	switch t.Kind {
	case IntType, FloatType:
		return int64(t.Bits+7) / 8
	case VectorType:
		return min(t.Size, t.Len*t.Elem.Size)
	default:
		return t.Size
	}
}

// IsScalar reports whether the type is an integer, a float or a pointer.
func (t *Type) IsScalar() bool {
	return t.Kind == IntType || t.Kind == FloatType || t.Kind == PointerType
}

// MayHoldPointer reports whether the type is a pointer or has one inside. The IR shows only one member of a union.
func (t *Type) MayHoldPointer() bool {
	for _, field := range t.Fields {
		if field.MayHoldPointer() {
			return true
		}
	}
	return t.Kind == PointerType || t.Elem != nil && t.Elem.MayHoldPointer() ||
		t.Align >= 8 && strings.HasPrefix(strings.TrimLeft(t.Text, `%"`), "union.")
}

func scalarNamed(word string) *Type {
	if t := namedTypes[word]; t != nil {
		return t
	}
	if width := numberAfterSigil(word); width > 0 && word[0] == 'i' {
		return scalar(IntType, word, width)
	}
	return nil
}

func startsType(t token) bool {
	return t.kind == tokenLocal || nesting(t) > 0 && t.text != "(" ||
		t.kind == tokenWord && scalarNamed(t.text) != nil
}

// skipToType passes linkage, flags and attributes.
func skipToType(c *cursor) {
	for !c.done() && !startsType(c.peek()) {
		if c.next(); c.peek().text == "(" {
			c.group()
		}
	}
}

func (m *Module) parseType(c *cursor, depth int) *Type {
	first := c.peek()
	switch {
	case depth > maxTypeNesting:
		c.tokens = nil
		return otherType
	case first.kind == tokenLocal:
		return m.structNamed(c.next().text, depth)
	case nesting(first) > 0:
		whole := *c
		inside := c.group()
		whole.tokens = whole.tokens[:len(whole.tokens)-len(c.tokens)]
		text := whole.source()
		if m.types[text] == nil {
			t := m.parseAggregate(first.text, inside, depth)
			t.Text = text
			m.types[text] = t
		}
		return m.types[text]
	}
	t := scalarNamed(c.next().text)
	if c.accept("addrspace") {
		c.group()
		return otherType
	}
	if t == nil {
		return otherType
	}
	return t
}

func (m *Module) structNamed(name string, depth int) *Type {
	if m.types[name] == nil {
		m.types[name] = otherType // a struct cannot contain itself
		definition := lex(m.typeDefinitions[name], nil)
		t := *m.parseType(&definition, depth+1)
		t.Text = name
		m.types[name] = &t
	}
	return m.types[name]
}

func (m *Module) parseAggregate(bracket string, c cursor, depth int) *Type {
	packed := bracket == "<" && c.peek().text == "{"
	if packed {
		c = c.group()
	}
	if packed || bracket == "{" {
		t := &Type{Kind: StructType, Align: 1}
		for !c.done() {
			item := c.item()
			field := m.parseType(&item, depth+1)
			if !packed {
				t.Size = roundUp(t.Size, field.Align)
				t.Align = max(t.Align, field.Align)
			}
			t.Fields, t.Offsets = append(t.Fields, field), append(t.Offsets, t.Size)
			t.Size += field.Size
		}
		t.Size = roundUp(t.Size, t.Align)
		return t
	}
	length, err := strconv.ParseInt(c.next().text, 10, 64)
	if err != nil || !c.accept("x") {
		return &Type{Align: 1}
	}
	elem := m.parseType(&c, depth+1)
	t := &Type{Kind: ArrayType, Elem: elem, Len: length, Size: length * elem.Size, Align: elem.Align}
	if bracket == "<" {
		t.Kind, t.Size = VectorType, powerOfTwoAbove(t.Size)
		t.Align = t.Size
	}
	return t
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// MemberOffset reduces a byte offset into the type to the same member of the first element of each array.
func (t *Type) MemberOffset(offset int64) int64 {
	if t.Elem != nil && t.Elem.Size > 0 {
		return t.Elem.MemberOffset(offset % t.Elem.Size)
	}
	for i := len(t.Fields) - 1; i >= 0; i-- {
		if t.Offsets[i] <= offset {
			return t.Offsets[i] + t.Fields[i].MemberOffset(offset-t.Offsets[i])
		}
	}
	return 0
}

// Around returns the structs that hold a member offset, outermost first.
func (t *Type) Around(offset int64) (structs []*Type) {
	for t.Elem != nil {
		t = t.Elem
	}
	for i := len(t.Fields) - 1; i >= 0; i-- {
		if t.Offsets[i] <= offset {
			return append([]*Type{t}, t.Fields[i].Around(offset-t.Offsets[i])...)
		}
	}
	return nil
}
