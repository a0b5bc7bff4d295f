package libmodel

import (
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// standardFamilies are the parts of the C++ library that touch only what they are given, or only that and files.
// What they do with each argument follows from its type. does is in the table's notation.
var standardFamilies = []struct {
	names *regexp.Regexp
	does  string
}{
	{regexp.MustCompile(`^std::(basic_[io]?fstream|basic_filebuf|ios_base::(Init|sync_with_stdio))\b`), "io"},
	{regexp.MustCompile(`^std::filesystem::(path|__(?:basic_)?path)\b`), ""},
	{regexp.MustCompile(`^std::filesystem::`), "io"},
	{regexp.MustCompile(`^std::(ios_base::(xalloc|register_callback)|locale::global)$`), "state"},
	{regexp.MustCompile(`^std::(exception|bad_\w+|\w+_error|invalid_argument|out_of_range)::`), ""},
	{regexp.MustCompile(`^std::(to_w?string|sto(i|l|ll|ul|ull|f|d|ld))$`), "errno uses=locale"},
	{regexp.MustCompile(`^std::(operator\+|to_chars|from_chars|__sort|__get_classname|__get_collation_name)$`), "fails"},
	// Locales count their references safely, and their facets are constant.
	{regexp.MustCompile(`^std::(locale::|use_facet$|has_facet$|(ctype|collate|numpunct)::|regex_traits::)`), "facets"},
}

var (
	streamMethod = regexp.MustCompile(`^std::(ios_base|basic_(ios|[io]+stream|[io]?stringstream|streambuf|stringbuf))::[^:]+$`)
	streamParam  = regexp.MustCompile(`^std::(ios_base|basic_(ios|[io]+stream)(<[^()]*>)?)&$`)
	arithmetic   = regexp.MustCompile(`^((un)?signed |long |short )*(bool|char|short|int|long|float|double|wchar_t|__int128)$`)
	plainValue   = regexp.MustCompile(`^(std::complex<(float|double|long double)>|void\*|void const\*)$`)
	// These manipulators and enumerations travel in one register.
	smallValue = regexp.MustCompile(`^std::(_Ios_\w+|_Set\w+(<char>)?|_Resetiosflags|chars_format|ios_base::seekdir)$`)
	ownString  = regexp.MustCompile(`^std::basic_string<char, std::char_traits<char>, std::allocator<char> ?>$`)
)

// IsManipulator reports whether a function is one such as std::endl, which does nothing but to the stream that it is given.
func IsManipulator(f *ir.Function) bool {
	s := f.Signature()
	return strings.HasPrefix(s.Name, "std::") && len(s.Params) == 1 && streamParam.MatchString(s.Params[0])
}

func standardModel(call *ir.Instr) *Model {
	f := call.Direct()
	if f == nil || !strings.HasPrefix(strings.TrimLeft(f.Name, "_ZNKRO"), "S") {
		return nil
	}
	s := f.Signature()
	if !strings.HasPrefix(s.Name, "std::") {
		return nil
	}
	for _, family := range standardFamilies {
		if family.names.MatchString(s.Name) {
			does, isFacet := strings.CutSuffix(family.does, "facets")
			r := signatureReader{Model: parseModel(does), call: call, isFacet: isFacet}
			r.Covers = r.Has(IO) && !strings.HasPrefix(s.Name, "std::filesystem")
			return r.read()
		}
	}
	isFree := strings.Count(s.Name, "::") == 1
	if !streamMethod.MatchString(s.Name) && (!isFree || len(s.Params) == 0 || !streamParam.MatchString(s.Params[0])) {
		return nil
	}
	r := signatureReader{Model: parseModel(""), call: call}
	r.Covers, r.Stream = true, r.firstArg()
	return r.read()
}

// signatureReader describes the arguments of one call by the types of its parameters.
type signatureReader struct {
	*Model
	call    *ir.Instr
	isFacet bool
}

func (r signatureReader) firstArg() int {
	if params := r.call.Direct().Params; len(params) > 0 && params[0].Result {
		return 1
	}
	return 0
}

func (r signatureReader) add(arg int, write bool, size Size) {
	r.Accesses = append(r.Accesses, Access{Arg: arg, Write: write, Size: size})
}

func (r signatureReader) read() *Model {
	f, arg := r.call.Direct(), r.firstArg()
	s := f.Signature()
	if len(f.Params) != len(r.call.Args) {
		return nil
	}
	if arg == 1 {
		r.readResult()
	}
	if r.isFacet && r.call.Type.Kind == ir.PointerType {
		r.Traits |= Constant
	} else if arg < len(f.Params) && f.Params[arg].Type.Kind == ir.PointerType {
		r.Returns = arg
	}
	// The object comes before the parameters. A class that is passed by value may take any number of arguments.
	if strings.Count(s.Name, "::") > 1 && len(f.Params)-arg == len(s.Params)+1 {
		r.readObject(arg, s.Const)
		arg++
	}
	if len(f.Params)-arg != len(s.Params) {
		return r.Model
	}
	for i := 0; i < len(s.Params); i++ {
		r.readParam(arg+i, s.Params[i:])
	}
	return r.Model
}

func (r signatureReader) readResult() {
	f := r.call.Direct()
	r.add(0, true, fixed(f.Params[0].Bytes))
	if r.Fills = 0; strings.HasSuffix(f.Signature().Name, "::str") && isLibstdcxx(f) {
		r.Accesses = append(r.Accesses, Access{Arg: 0, Write: true, Indirect: true, Size: characters})
	}
}

var characters = Size{Measure: Characters, Arg: None, Times: None}

func isLibstdcxx(f *ir.Function) bool { return strings.Contains(f.Name, "7__cxx11") }

func (r signatureReader) readObject(arg int, isConst bool) {
	switch bytes := r.call.Direct().Params[arg].Bytes; {
	case r.isFacet && isConst:
		r.ignores = append(r.ignores, arg)
	case r.Stream == None && !r.Has(IO) && bytes > 0 && !strings.HasPrefix(r.call.Direct().Signature().Name, "std::filesystem"):
		r.add(arg, !isConst, fixed(bytes))
	case isConst:
		r.add(arg, false, unmeasured)
	default:
		r.add(arg, false, unmeasured)
		r.add(arg, true, unmeasured)
	}
}

// readParam describes the first of some parameters, or leaves it undescribed.
func (r signatureReader) readParam(arg int, params []string) {
	kind, next := params[0], strings.Join(params[1:min(2, len(params))], "")
	if strings.HasSuffix(kind, "&") {
		r.readReference(arg, strings.TrimRight(kind, "&"))
		return
	}
	name := r.call.Direct().Signature().Name
	pointee, isConst := strings.CutSuffix(strings.TrimSuffix(kind, "*"), " const")
	isCounted := next == "long" || next == "unsigned long"
	switch {
	case !holdsPointer(r.call.Args[arg]):
		r.Covers = r.Covers && (arithmetic.MatchString(kind) || smallValue.MatchString(kind))
	case strings.Contains(kind, "(*)"):
		r.readManipulator(arg)
	case plainValue.MatchString(kind):
		r.ignores = append(r.ignores, arg)
	case !arithmetic.MatchString(pointee) || strings.HasSuffix(name, "setbuf") || strings.HasSuffix(name, "::setg") || strings.HasSuffix(name, "::setp"):
	case next == kind:
		r.readRange(arg, isConst, name)
	case slices.Contains(r.ignores, arg): // the end of a range
	case strings.HasPrefix(name, "std::sto"):
		r.add(arg, true, fixed(8))
	case !strings.HasSuffix(pointee, "char"):
	case isCounted && !isConst && !strings.Contains(name, "::read") && !strings.HasSuffix(name, "getn"):
		r.add(arg, true, Size{Measure: String, Arg: arg + 1, Times: None})
	case isCounted:
		r.add(arg, !isConst, Size{Measure: Counted, Arg: arg + 1, Times: None})
	default:
		r.add(arg, !isConst, Size{Measure: String, Arg: None, Times: None})
	}
}

func (r signatureReader) readRange(arg int, isConst bool, name string) {
	size := Size{Measure: UpToArg, Arg: arg + 1, Times: None}
	if name == "std::from_chars" {
		size.Bytes = 512 // as for strtod
	}
	if name != "std::to_chars" {
		r.add(arg, false, size)
	}
	if !isConst {
		r.add(arg, true, size)
	}
	r.ignores = append(r.ignores, arg+1)
}

func (r signatureReader) readManipulator(arg int) {
	if g := r.call.Args[arg].Global; g == nil || g.Function == nil || !IsManipulator(g.Function) {
		r.Callback = arg
	}
}

func (r signatureReader) readReference(arg int, referred string) {
	f := r.call.Direct()
	referred, isConst := strings.CutSuffix(referred, " const")
	switch bytes := f.Params[arg].Bytes; {
	case arg == r.Stream:
		r.readObject(arg, isConst)
	case referred == "std::locale" && isConst, strings.HasPrefix(referred, "std::allocator<"), strings.HasPrefix(referred, "std::__less<"), referred == "std::locale::id":
		r.ignores = append(r.ignores, arg)
	case bytes > 0 && (arithmetic.MatchString(referred) || plainValue.MatchString(referred)):
		r.add(arg, !isConst, fixed(bytes))
	case bytes > 0 && ownString.MatchString(referred):
		contents := Access{Arg: arg, Indirect: true, Size: characters}
		if !isLibstdcxx(f) {
			contents.Size = unmeasured
		}
		if r.add(arg, false, fixed(bytes)); !isConst {
			r.add(arg, true, fixed(bytes))
			contents.Write, r.Fills = true, arg
		}
		r.Accesses = append(r.Accesses, contents)
	case r.Stream != None:
		// The wrappers of a stream's operators, such as std::quoted, write through a constant reference.
	default:
		r.readObject(arg, isConst)
	}
}
