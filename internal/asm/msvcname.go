package asm

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxNameDepth  = 40
	maxNameLength = 4 << 10
	// backReferences is how many names, and how many parameter types, a digit can stand for.
	backReferences = 10
)

var (
	msvcBuiltins = map[string]string{
		"C": "signed char", "D": "char", "E": "unsigned char", "F": "short", "G": "unsigned short", "H": "int", "I": "unsigned int",
		"J": "long", "K": "unsigned long", "M": "float", "N": "double", "O": "long double", "X": "void", "_J": "long long",
		"_K": "unsigned long long", "_L": "__int128", "_M": "unsigned __int128", "_N": "bool", "_Q": "char8_t", "_S": "char16_t",
		"_U": "char32_t", "_W": "wchar_t", "$$T": "decltype(nullptr)", "_P": "auto", "_T": "decltype(auto)",
	}
	msvcOperators = map[string]string{
		"2": " new", "3": " delete", "4": "=", "5": ">>", "6": "<<", "7": "!", "8": "==", "9": "!=", "A": "[]", "C": "->", "D": "*",
		"E": "++", "F": "--", "G": "-", "H": "+", "I": "&", "J": "->*", "K": "/", "L": "%", "M": "<", "N": "<=", "O": ">", "P": ">=",
		"Q": ",", "R": "()", "S": "~", "T": "^", "U": "|", "V": "&&", "W": "||", "X": "*=", "Y": "+=", "Z": "-=", "_0": "/=", "_1": "%=",
		"_2": ">>=", "_3": "<<=", "_4": "&=", "_5": "|=", "_6": "^=", "_U": " new[]", "_V": " delete[]", "__M": "<=>",
	}
	// msvcSpecials use # for the name of the class, and @ for the return type.
	msvcSpecials   = map[string]string{"0": "#", "1": "~#", "B": "operator @", "_7": "`vftable'", "_G": "`scalar deleting dtor'", "_E": "`vector deleting dtor'"}
	msvcQualifiers = map[string]string{"A": "", "B": " const", "C": " volatile", "D": " const volatile"}
)

// demangleMSVC spells a decorated name of Microsoft's C++ ABI as the Itanium demangler would.
// It reports false for a form that it does not know, such as a pointer to a member.
func demangleMSVC(symbol string) (string, bool) {
	if !strings.HasPrefix(symbol, "?") || len(symbol) > maxNameLength {
		return "", false
	}
	d := &undecorator{rest: symbol}
	name := d.symbol()
	return name, !d.failed
}

// undecorator is a recursive-descent parser. After a failure no input is left, which ends every loop.
type undecorator struct {
	rest         string
	failed       bool
	depth        int
	names, types []string
}

func (d *undecorator) fail() string {
	d.failed, d.rest = true, ""
	return ""
}

func (d *undecorator) accept(prefix string) (found bool) {
	d.rest, found = strings.CutPrefix(d.rest, prefix)
	return found
}

// acceptAny takes one byte if it is among those given.
func (d *undecorator) acceptAny(letters string) bool {
	return d.rest != "" && strings.Contains(letters, d.rest[:1]) && d.accept(d.rest[:1])
}

// lookUp takes a code of a table, in which no code starts another.
func (d *undecorator) lookUp(table map[string]string) (string, bool) {
	for length := 1; length <= min(3, len(d.rest)); length++ {
		if value, found := table[d.rest[:length]]; found {
			d.rest = d.rest[length:]
			return value, true
		}
	}
	return "", false
}

// until repeats a step up to a closing "@".
func (d *undecorator) until(step func() string) (items []string) {
	for !d.failed && !d.accept("@") {
		if item := d.nested(step); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// nested bounds recursion, and the growth that references to references allow.
func (d *undecorator) nested(step func() string) string {
	if d.depth++; d.depth > maxNameDepth || d.rest == "" {
		return d.fail()
	}
	text := step()
	if d.depth--; len(text) > maxNameLength {
		return d.fail()
	}
	return text
}

func (d *undecorator) reference(table []string) (string, bool) {
	before := d.rest
	if !d.acceptAny("0123456789") {
		return "", false
	}
	if index := int(before[0] - '0'); index < len(table) {
		return table[index], true
	}
	return d.fail(), true
}

func (d *undecorator) remember(name string) string {
	if len(d.names) < backReferences && !slices.Contains(d.names, name) {
		d.names = append(d.names, name)
	}
	return name
}

func (d *undecorator) symbol() string {
	if !d.accept("?") {
		return d.fail()
	}
	var own string
	if d.accept("?$") {
		own = d.template()
	} else {
		own = d.identifier()
	}
	scopes := d.until(d.scope)
	if len(scopes) > 0 {
		class, _, _ := strings.Cut(scopes[0], "<")
		own = strings.Replace(own, "#", class, 1)
	}
	if d.acceptAny("0123467") { // Data, whose type is not shown.
		return qualify(own, scopes)
	}
	var qualifiers string
	switch {
	case d.acceptAny("YZCDKLST"):
	case d.acceptAny("ABEFIJMNQRUV"):
		qualifiers = d.qualifiers()
	default:
		return d.fail()
	}
	result, parameters := d.signature()
	return qualify(strings.Replace(own, "@", result, 1), scopes) + parameters + qualifiers
}

func qualify(name string, scopes []string) string {
	slices.Reverse(scopes)
	return strings.Join(append(scopes, name), "::")
}

func (d *undecorator) identifier() string {
	if name, found := d.reference(d.names); found {
		return name
	}
	if d.accept("?") {
		if operator, found := d.lookUp(msvcOperators); found {
			return "operator" + operator
		} else if special, found := d.lookUp(msvcSpecials); found {
			return special
		}
		return d.fail()
	}
	name, rest, closed := strings.Cut(d.rest, "@")
	if d.rest = rest; !closed || name == "" {
		return d.fail()
	}
	return d.remember(name)
}

func (d *undecorator) scope() string {
	switch {
	case d.accept("?$"):
		return d.remember(d.template())
	case d.accept("?A0x"):
		_, d.rest, _ = strings.Cut(d.rest, "@")
		return "(anonymous namespace)"
	case d.accept("?"): // A block of a function.
		if d.number(); !d.accept("?") {
			return d.fail()
		}
		return d.symbol()
	default:
		return d.identifier()
	}
}

// template has back references of its own.
func (d *undecorator) template() string {
	names, types := d.names, d.types
	d.names, d.types = nil, nil
	name := d.identifier()
	arguments := strings.Join(d.until(d.templateArgument), ", ")
	if d.names, d.types = names, types; strings.HasSuffix(arguments, ">") {
		arguments += " "
	}
	return name + "<" + arguments + ">"
}

func (d *undecorator) templateArgument() string {
	switch {
	case d.accept("$$V") || d.accept("$$Z") || d.accept("$S"): // An empty pack, or the end of one.
		return ""
	case d.accept("$0"):
		return strconv.FormatInt(d.number(), 10)
	case d.accept("$$C"):
		return d.qualifiedType()
	default:
		return d.dataType()
	}
}

// number is a digit for 1 to 10, or hexadecimal with the digits A to P.
func (d *undecorator) number() (value int64) {
	sign := int64(1)
	if d.accept("?") {
		sign = -1
	}
	if before := d.rest; d.acceptAny("0123456789") {
		return sign * int64(before[0]-'0'+1)
	}
	for before := d.rest; d.acceptAny("ABCDEFGHIJKLMNOP"); before = d.rest {
		value = value<<4 | int64(before[0]-'A')
	}
	if !d.accept("@") {
		d.fail()
	}
	return sign * value
}

// qualifiers passes over __ptr64, __restrict and __unaligned.
func (d *undecorator) qualifiers() string {
	for d.acceptAny("EIF") {
		continue
	}
	reference := ""
	if d.accept("G") {
		reference = " &"
	} else if d.accept("H") {
		reference = " &&"
	}
	if qualifiers, found := d.lookUp(msvcQualifiers); found {
		return qualifiers + reference
	}
	return d.fail()
}

func (d *undecorator) qualifiedType() string {
	qualifiers := d.qualifiers()
	return d.nested(d.dataType) + qualifiers
}

func (d *undecorator) dataType() string {
	if builtin, found := d.lookUp(msvcBuiltins); found {
		return builtin
	}
	switch {
	case d.acceptAny("TUV") || d.accept("W4") || d.accept("?"):
		own := d.nested(d.scope)
		return qualify(own, d.until(d.scope))
	case d.acceptAny("PQRS"):
		return d.pointee("*")
	case d.accept("A"):
		return d.pointee("&")
	case d.accept("$$Q"):
		return d.pointee("&&")
	default:
		return d.fail()
	}
}

func (d *undecorator) pointee(sigil string) string {
	if d.accept("6") {
		result, parameters := d.signature()
		return result + " (" + sigil + ")" + parameters
	}
	qualifiers := d.qualifiers()
	if !d.accept("Y") {
		return d.nested(d.dataType) + qualifiers + sigil
	}
	bounds := ""
	for rank := d.number(); rank > 0 && !d.failed; rank-- {
		bounds += "[" + strconv.FormatInt(d.number(), 10) + "]"
	}
	return d.nested(d.templateArgument) + qualifiers + " (" + sigil + ") " + bounds
}

func (d *undecorator) signature() (result, parameters string) {
	switch {
	case !d.acceptAny("ABCDEFGHIJQ"): // The calling convention.
		return d.fail(), ""
	case d.accept("@"):
	case d.accept("?"):
		result = d.qualifiedType()
	default:
		result = d.nested(d.dataType)
	}
	var list []string
	for none := d.accept("X"); !none && !d.failed && !d.accept("@"); {
		if d.accept("Z") {
			list = append(list, "...")
			break
		}
		list = append(list, d.nested(d.parameter))
	}
	if !d.accept("Z") && !d.accept("_E") {
		d.fail()
	}
	return result, "(" + strings.Join(list, ", ") + ")"
}

func (d *undecorator) parameter() string {
	if known, found := d.reference(d.types); found {
		return known
	}
	before := len(d.rest)
	text := d.dataType()
	if before-len(d.rest) > 1 && len(d.types) < backReferences {
		d.types = append(d.types, text)
	}
	return text
}
