package buildedit

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const flag = "-fopenmp"

var (
	compilerName = regexp.MustCompile(`(?:^|[\s/-])(?:gcc|g\+\+|cc|c\+\+|clang\+\+|clang|mpicc|mpicxx|mpic\+\+)(?:-[\d.]+)?\s`)
	// otherBuilder matches the programs that compile or link out of a Makefile's sight, or would not take the flag.
	otherBuilder = regexp.MustCompile(`(?:^|[\s/])(?:g?make|cmake|meson|ninja|libtool|ld|nvcc|hipcc|gfortran|emcc)\s`)
	harmless     = regexp.MustCompile(`^(?:echo|printf|rm|mkdir|makedepend|clang-tidy|clang-format|cppcheck)$`)
	onlyReads    = regexp.MustCompile(`\s(?:-M|-MM|-E|--version|-v|-fsyntax-only)\s`)
	onlyCompiles = regexp.MustCompile(`\s-[cS]\s`)
	objectFile   = regexp.MustCompile(`\.o\b`)
	linkable     = regexp.MustCompile(`\.(?:o|c|cc|cpp)\b`)
	holdsFlags   = regexp.MustCompile(`(?i)flag|opts?$|options$`)
)

// makePlan gathers the variables that get the flag.
type makePlan struct {
	*makefile
	// foreign are the variables that also reach a program other than a compiler.
	foreign, chosen []string
}

// planMake adds the flag to a variable of each compiler command, or to the command itself if it names none.
func planMake(text string, n need) (insertions []insertion, err error) {
	m, err := parseMakefile(text)
	if err != nil {
		return nil, err
	}
	p := makePlan{makefile: m}
	compilers, err := p.compilerCommands()
	if err != nil {
		return nil, err
	}
	for _, name := range p.builtInNeeds(compilers, n) {
		if !p.takesFlag(name) {
			return nil, fmt.Errorf("a flag in %s would not reach make's own rules, and those alone", name)
		}
		p.chosen = append(p.chosen, name)
	}
	for _, c := range compilers {
		if !p.cover(c) {
			insertions = append(insertions, insertion{c.at + len(c.program()), " " + flag})
		}
	}
	for _, name := range p.chosen {
		insertions = append(insertions, linesAt(text, p.place(name), p.modifier(name)+name+" += "+flag))
	}
	return insertions, nil
}

// compilerCommands returns those that compile or link, and notes what the others use.
func (p *makePlan) compilerCommands() (compilers []recipeCommand, err error) {
	for _, assignments := range p.assignments {
		if slices.ContainsFunc(assignments, func(a assignment) bool { return strings.Contains(a.value, "openmp") }) {
			return nil, errNamesOpenMP
		}
	}
	for _, c := range p.commands {
		names, program := p.reach(c.program(), false)
		used, whole := p.reach(c.text, false)
		switch {
		case harmless.MatchString(c.program()):
		case strings.Contains(c.text, "openmp"):
			return nil, errNamesOpenMP
		case otherBuilder.MatchString(program):
			if !strings.Contains(c.text, "clean") {
				return nil, fmt.Errorf("it runs %.40s", c.program())
			}
		case compilerName.MatchString(program) || slices.Contains(names, "CC") || slices.Contains(names, "CXX"):
			if !onlyReads.MatchString(whole) {
				compilers = append(compilers, c)
			}
		case slices.Contains(used, "CC") || slices.Contains(used, "CXX") || compilerName.MatchString(c.text+" "):
			return nil, fmt.Errorf("it runs a compiler through %.40s", c.program())
		default:
			p.foreign = append(p.foreign, used...)
		}
	}
	return compilers, nil
}

// builtInNeeds returns the variables of those of make's own rules that may build the patched files.
func (p *makePlan) builtInNeeds(compilers []recipeCommand, n need) (names []string) {
	compiled := func(file string) bool {
		stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		return slices.ContainsFunc(compilers, func(c recipeCommand) bool {
			_, whole := p.reach(c.text, false)
			_, targets := p.reach(c.targets, false)
			return onlyCompiles.MatchString(whole) &&
				(strings.Contains(targets, "%") || strings.Contains(targets, filepath.Ext(file)+".o") || slices.Contains(strings.Fields(targets), stem+".o"))
		})
	}
	_, prerequisites := p.reach(strings.Join(p.bare, " "), false)
	linksByItself := linkable.MatchString(prerequisites)
	// Without any object, a command that links also compiles.
	inOneStep := len(compilers) > 0 && !objectFile.MatchString(p.text) && !linksByItself
	if !inOneStep && slices.ContainsFunc(n.files, func(file string) bool { return !compiled(file) }) {
		if n.c {
			names = append(names, "CFLAGS")
		}
		if n.cxx {
			names = append(names, "CXXFLAGS")
		}
	}
	if linksByItself || !slices.ContainsFunc(compilers, p.links) {
		names = append(names, "LDFLAGS")
	}
	return names
}

func (p *makePlan) links(c recipeCommand) bool {
	_, whole := p.reach(c.text, false)
	return !onlyCompiles.MatchString(whole)
}

// cover reports whether a chosen variable reaches a command, and chooses one if it can.
func (p *makePlan) cover(c recipeCommand) bool {
	names, _ := p.reach(c.text, true)
	if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(p.chosen, name) }) {
		return true
	}
	for _, name := range slices.Concat([]string{"CXXFLAGS", "CFLAGS", "LDFLAGS"}, names) {
		if slices.Contains(names, name) && holdsFlags.MatchString(name) && p.takesFlag(name) {
			p.chosen = append(p.chosen, name)
			return true
		}
	}
	return false
}

// takesFlag reports whether an addition to a variable holds for all targets, and goes to compilers alone.
func (p *makePlan) takesFlag(name string) bool {
	return !slices.Contains(p.foreign, name) &&
		!slices.ContainsFunc(p.assignments[name], func(a assignment) bool {
			return a.forTarget && (a.operator != "+=" || p.modifier(name) != "") || a.forcing && a.conditional
		})
}

// modifier is for a variable that is overridden, to which make ignores an ordinary addition.
func (p *makePlan) modifier(name string) string {
	if slices.ContainsFunc(p.assignments[name], func(a assignment) bool { return a.forcing }) {
		return "override "
	}
	return ""
}

// place is below a variable's last assignment if that always counts, and else at the end. Recipes are expanded after both.
// A variable without any goes beside one that has some.
func (p *makePlan) place(name string) int {
	if i := slices.IndexFunc(p.chosen, func(other string) bool { return p.assignments[other] != nil }); i >= 0 && p.assignments[name] == nil {
		name = p.chosen[i]
	}
	for _, a := range slices.Backward(p.assignments[name]) {
		if a.conditional {
			break
		} else if !a.forTarget {
			return a.next
		}
	}
	return len(p.text)
}
