package ir

import (
	"regexp"
	"strconv"
)

// Tag is the source's type of an access, where the compiler may rely on it: not with -fno-strict-aliasing, in a union, or for char.
type Tag struct {
	// scalar is empty for a type that may alias any other.
	scalar string
	// record is the struct whose member at offset is accessed, or empty.
	record, offset string
}

var (
	tagNode  = regexp.MustCompile(`^!\{!(\d+), !(\d+), i64 (\d+)`)
	typeNode = regexp.MustCompile(`^!\{!"([^"]*)"`)
	// Clang 20 tells pointers apart by their targets, and real code does not.
	scalarTag = regexp.MustCompile(`^(?:(short|int|long|long long|float|double)|(?:p\d .*|any .*pointer|vtable pointer))$`)
)

// Tag returns that of a load or a store.
func (in *Instr) Tag() (tag Tag) {
	m := in.Function().Module
	parts := tagNode.FindStringSubmatch(m.metadataLines[in.typeTag])
	if parts == nil {
		return tag
	}
	name := func(id string) string {
		number, _ := strconv.Atoi(id) // It has only digits.
		if match := typeNode.FindStringSubmatch(m.metadataLines[number]); match != nil {
			return match[1]
		}
		return ""
	}
	if scalar := scalarTag.FindStringSubmatch(name(parts[2])); scalar != nil {
		tag.scalar = "the " + scalar[1]
	}
	if parts[1] != parts[2] {
		tag.record, tag.offset = name(parts[1]), parts[3]
	}
	return tag
}

// Excludes reports whether the language forbids two accesses to be to the same bytes.
func (t Tag) Excludes(other Tag) bool {
	return t.scalar != "" && other.scalar != "" &&
		(t.scalar != other.scalar || t.record != "" && t.record == other.record && t.offset != other.offset)
}
