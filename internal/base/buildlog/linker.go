package buildlog

import (
	"regexp"
	"strings"
)

var (
	linkerName = regexp.MustCompile(`^(?:\S*[/-])?(?:ld|lld|mold)(?:\.\w+)?: `)
	// GNU ld puts an object before the source, and a section after it or in place of its line.
	gnuSource = regexp.MustCompile(`([^:]+):(\d+)(?::\(.*\))?$`)
	lldSource = regexp.MustCompile(`^>>> (?:referenced by|defined at) (?:.*\()?([^()]+):(\d+)\)?$`)
)

// linker reads GNU ld, gold and lld. A symbol is reported once, however many places use it.
type linker struct {
	*locator
	report *Report
	errors int
	// function is where GNU ld found what its next lines are about.
	function string
	// open is lld's error, which has its places on the lines below.
	open  string
	where place
}

// read reports whether the line was a linker's.
func (l *linker) read(line string) bool {
	if l.open != "" && strings.HasPrefix(line, ">>>") {
		if m := lldSource.FindStringSubmatch(line); m != nil && !l.own(l.where) {
			l.where = place{m[1], m[2]}
		}
		return true
	}
	l.flush()
	if !strings.Contains(line, ": ") || indented(line) {
		return false
	}
	name := ""
	if contains(line, "ld: ", "ld.") {
		name = linkerName.FindString(line)
	}
	text := line[len(name):]
	for _, problem := range []string{"undefined reference to ", "multiple definition of "} {
		if before, after, found := strings.Cut(text, ": "+problem); found {
			l.symbol(strings.TrimSuffix(before, ": error"), problem+after)
			return true
		}
	}
	switch _, function, found := strings.Cut(text, ": in function "); {
	case name == "":
		return strings.Contains(line, ": more undefined references to ")
	case found:
		l.function = strings.TrimSuffix(function, ":")
	case contains(text, "more undefined references", "previous definition here", "NOTE: ", "DWARF error", "skipping incompatible"):
	case strings.Contains(text, "warning: "):
		l.report.Warnings.Add("warning: linker: " + strings.Replace(text, "warning: ", "", 1))
	default:
		l.errors++
		l.open, l.where = strings.TrimPrefix(text, "error: "), place{}
	}
	return true
}

func (l *linker) symbol(origin, problem string) {
	l.errors++
	problem, first, _ := strings.Cut(problem, "; ")
	message, where := "error: linker: "+problem, place{}
	if m := gnuSource.FindStringSubmatch(origin); m != nil {
		where = place{m[1], m[2]}
	} else {
		message += " in " + origin
	}
	if l.function != "" {
		message += ", function " + Clip(l.function, maxName)
	}
	if first, found := strings.CutSuffix(first, ": first defined here"); found {
		if m := gnuSource.FindStringSubmatch(first); m != nil {
			first = l.show(place{m[1], m[2]})
		}
		message += "\nfirst defined in " + first
	}
	l.report.Errors.addOnce(problem, l.at(where, message))
}

func (l *linker) flush() {
	if l.open != "" {
		l.report.Errors.addOnce(l.open, l.at(l.where, "error: linker: "+l.open))
		l.open = ""
	}
}
