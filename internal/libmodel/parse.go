package libmodel

import (
	"regexp"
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
		"throws": Throws, "checks": Checks, "guards": Guards, "openmp": OpenMP,
	}
	// The mangled names of std::__throw_length_error and its kin differ in their length prefix.
	standardThrower   = regexp.MustCompile(`^_ZSt\d+__throw_`)
	standardException = regexp.MustCompile(`^(exception|(logic|runtime|domain|length|range|overflow|underflow)_error|invalid_argument|out_of_range)$`)
	failedCheck       = parseModel("checks")
)

var table = sync.OnceValue(func() index {
	t := index{exact: map[string]*Model{}}
	for _, row := range rows {
		model := parseModel(row.does)
		for _, name := range strings.Fields(row.names) {
			if prefix, ok := strings.CutSuffix(name, "*"); ok {
				t.families = append(t.families, family{prefix, model})
			} else if stem, ok := strings.CutSuffix(name, "~"); ok {
				t.exact[stem], t.exact[stem+"f"], t.exact[stem+"l"] = model, model, model
			} else {
				t.exact[name] = model
			}
		}
	}
	return t
})

// parseModel reads the notation of the table. A mistake in it is the programmer's, and panics.
func parseModel(does string) *Model {
	m := &Model{Frees: None, Returns: None, Callback: None, prints: None, scans: None}
	positions := map[string]*int{
		"free": &m.Frees, "returns": &m.Returns, "calls": &m.Callback, "prints": &m.prints, "scans": &m.scans,
	}
	for _, word := range strings.Fields(does) {
		switch key, value, _ := strings.Cut(word, "="); {
		case traitNames[key] != 0:
			m.Traits |= traitNames[key]
		case positions[key] != nil:
			*positions[key] = number(value)
		case key == "copies":
			m.Copies = true
		case key == "keeps":
			m.Keeps = append(m.Keeps, number(value))
		case key == "new":
			size := parseSize(value)
			m.Allocates = &size
		default:
			m.Accesses = append(m.Accesses, Access{number(key[1:]), key[0] == 'w', parseSize(value)})
		}
	}
	return m
}

func parseSize(text string) Size {
	size := Size{Arg: None, Times: None}
	text, times, multiplied := strings.Cut(text, "*")
	if multiplied {
		size.Times = number(times[1:])
	}
	measure, amount, _ := strings.Cut(text, "<")
	if named, ok := map[string]Measure{"s": String, "n": Returned, "found": UpToResult}[measure]; ok {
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
