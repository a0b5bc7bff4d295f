package libmodel

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

type family struct {
	prefix string
	model  *Model
}

type index struct {
	exact    map[string]*Model
	families []family
}

var (
	pure       = parseModel("")
	traitNames = map[string]Trait{
		"io": IO, "state": State, "errno": Errno, "ends": Ends, "skipsexit": SkipsExit, "jumps": Jumps,
		"throws": Throws, "checks": Checks, "guards": Guards, "openmp": OpenMP, "environment": Environment,
		"locks": Locks, "unlocks": Unlocks, "forks": Forks, "registers": Registers, "constant": Constant,
	}
	contextNames = map[string]Context{"float": FloatMode, "locale": Locale, "exception": Exception}
	measureNames = map[string]Measure{
		"s": String, "n": Returned, "found": UpToResult, "to": UpToArg, "end": Terminator, "line": Line, "lanes": Lanes, "?": Unmeasured,
	}
	unmeasured = Size{Measure: Unmeasured, Arg: None, Times: None}
	// internetAddress has 4 or 16 bytes, as the first argument says.
	internetAddress = fixed(-1)
	// The mangled names of std::__throw_length_error and its kin differ in their length prefix.
	standardThrower   = regexp.MustCompile(`^_Z(St|NSt3__1)\d+__throw_`)
	standardException = regexp.MustCompile(`^(exception|(logic|runtime|domain|length|range|overflow|underflow)_error|invalid_argument|out_of_range)$`)
	failedCheck       = parseModel("addresses checks")
)

var table = sync.OnceValue(func() index {
	t := index{exact: map[string]*Model{}}
	for _, group := range groups {
		for _, row := range group.rows {
			t.add(row.names, parseModel(group.all+" "+row.does))
		}
	}
	return t
})

func (t *index) add(names string, model *Model) {
	for _, name := range strings.Fields(names) {
		if prefix, ok := strings.CutSuffix(name, "*"); ok {
			t.families = append(t.families, family{prefix, model})
		} else if stem, ok := strings.CutSuffix(name, "~"); ok {
			t.exact[stem], t.exact[stem+"f"], t.exact[stem+"l"] = model, model, model
		} else {
			t.exact[name] = model
		}
	}
}

// parseModel reads the notation of the table. A mistake in it is the programmer's, and panics.
func parseModel(does string) *Model {
	m := &Model{Frees: None, Returns: None, Callback: None, Fills: None, Resumes: None, Stream: None, prints: None, scans: None}
	positions := map[string]*int{
		"free": &m.Frees, "returns": &m.Returns, "calls": &m.Callback, "prints": &m.prints, "scans": &m.scans, "resumes": &m.Resumes,
	}
	lists := map[string]*[]int{"keeps": &m.Keeps, "retains": &m.Retains, "ignores": &m.ignores}
	flags := map[string]*bool{"copies": &m.Copies, "addresses": &m.ignoresAll, "fails": &m.mayFail}
	contexts := map[string]*Context{"sets": &m.Sets, "uses": &m.Uses}
	for _, word := range strings.Fields(does) {
		switch key, value, _ := strings.Cut(word, "="); {
		case traitNames[key] != 0:
			m.Traits |= traitNames[key]
		case positions[key] != nil:
			*positions[key] = number(value)
		case lists[key] != nil:
			*lists[key] = append(*lists[key], number(value))
		case flags[key] != nil:
			*flags[key] = true
		case contexts[key] != nil:
			*contexts[key] = contextNames[value]
		case key == "new":
			m.Allocates = new(parseSize(value))
		default:
			m.addAccess(key, parseSize(value))
		}
	}
	return m
}

func (m *Model) addAccess(key string, size Size) {
	access := Access{Arg: Result, Write: key[0] == 'w', Size: size}
	target, isIndirect := strings.CutPrefix(key[1:], "*")
	if access.Indirect = isIndirect; target != "R" {
		access.Arg = number(target)
	}
	if access.Indirect && access.Write {
		m.Fills = access.Arg
	}
	m.Accesses = append(m.Accesses, access)
}

func fixed(bytes int64) Size { return Size{Bytes: bytes, Arg: None, Times: None} }

func parseSize(text string) Size {
	if text == "address" {
		return internetAddress
	}
	size := fixed(0)
	text, times, multiplied := strings.Cut(text, "*")
	if arg, isArg := strings.CutPrefix(times, "a"); isArg {
		size.Times = number(arg)
	} else if multiplied {
		size.Unit = int64(number(times))
	}
	measure, amount, _ := strings.Cut(text, "<")
	if named, ok := measureNames[measure]; ok {
		size.Measure = named
	} else if amount = text; text[0] == 'a' {
		size.Measure = Counted
	}
	if arg, ok := strings.CutPrefix(amount, "a"); ok {
		size.Arg = number(arg)
	} else if amount != "" {
		size.Bytes = int64(number(amount))
	}
	return size
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic("libmodel: bad table entry: " + err.Error())
	}
	return n
}

// MeasuredFunctions lists the C functions whose models say how much memory they touch.
func MeasuredFunctions() (names []string) {
	for name, model := range table().exact {
		isC := !strings.ContainsAny(name, ".:") && !strings.HasPrefix(name, "_Z") && name != "__dynamic_cast"
		if isC && slices.ContainsFunc(model.Accesses, func(a Access) bool { return a.Size != unmeasured }) {
			names = append(names, name)
		}
	}
	return names
}
