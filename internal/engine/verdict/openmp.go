package verdict

import (
	"regexp"
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

// The profiled build may have ignored the OpenMP that a program already has, so it is looked for in the source.
var (
	openMPDirective = regexp.MustCompile(`#\s*pragma\s+omp\b|_Pragma\s*\(\s*"omp\b`)
	openMPCode      = regexp.MustCompile(`\b_OPENMP\b|\bomp_\w+\s*\(`)
	threadPrivate   = regexp.MustCompile(`#\s*pragma\s+omp\s+threadprivate\s*\(([^)]*)\)`)
	identifier      = regexp.MustCompile(`\w+`)
)

// findThreadPrivate returns the names of the variables that OpenMP makes thread-local.
func (a *analyzer) findThreadPrivate() map[string]bool {
	names, seen := map[string]bool{}, map[string]bool{}
	for _, module := range a.Modules {
		for _, file := range module.Unit.Files {
			if seen[file] {
				continue
			}
			seen[file] = true
			for _, list := range threadPrivate.FindAllStringSubmatch(strings.Join(a.sources.lines(file), "\n"), -1) {
				for _, name := range identifier.FindAllString(list[1], -1) {
					names[name] = true
				}
			}
		}
	}
	return names
}

func (a *analyzer) isThreadLocal(g *ir.Global) bool {
	return g != nil && (g.ThreadLocal || len(a.threadPrivate) > 0 && g.Variable() != nil && a.threadPrivate[g.Variable().Name])
}

// isOpenMPLoop reports whether clang made the loop out of a directive, whose position it then has.
func isOpenMPLoop(loop *ir.Loop) bool { return strings.HasPrefix(loop.Header.Name, "omp.") }

func lastLine(loop *ir.Loop) int {
	last := loop.End.Line
	for _, block := range loop.Blocks {
		if at := block.Terminator().Location(); isOpenMPLoop(loop) && at.File == loop.Start.File {
			last = max(last, at.Line)
		}
	}
	return last
}

func (l *instance) hasDirective(loop *ir.Loop) bool {
	at := l.PlaceOf(l.fn.Function, loop.Start)
	return isOpenMPLoop(loop) || at.Line != 0 && openMPDirective.MatchString(l.sources.before(at, loop.Start.Column))
}

func (l *instance) isAlreadyParallel() bool {
	isNested := strings.Contains(l.fn.Name, "omp_outlined")
	for outer := l.loop.Parent; outer != nil; outer = outer.Parent {
		isNested = isNested || l.hasDirective(outer)
	}
	switch {
	case l.hasDirective(l.loop):
		l.refuse(AlreadyParallel, "", "the loop already has an OpenMP directive")
	case isNested:
		l.refuse(AlreadyParallel, "", "the loop lies inside an OpenMP parallel region")
	case openMPDirective.MatchString(l.text()):
		l.refuse(AlreadyParallel, "", "the loop contains an OpenMP directive")
	default:
		l.checkOpenMPCode(l.fn.Function, l.text(), "the loop")
	}
	return len(l.reasons) > 0
}

// checkDirectives refuses a loop whose callee has OpenMP of its own.
func (l *instance) checkDirectives(f *frame) {
	if !l.IsUser(f.fn.Function) {
		return
	}
	first, last := l.Extent(f.fn.Function)
	text, name := l.sources.between(first.File, first.Line, last), flow.DisplayName(f.fn.Function)
	if strings.Contains(text, "omp") && openMPDirective.MatchString(text) {
		l.refuse(AlreadyParallel, "", "the loop calls `%s`, which has OpenMP directives", name)
	} else {
		l.checkOpenMPCode(f.fn.Function, text, "its callee `"+name+"`")
	}
}

// checkOpenMPCode refuses code that the patched build would compile differently from the profiled one.
func (l *instance) checkOpenMPCode(f *ir.Function, text, owner string) {
	if (strings.Contains(text, "_OPENMP") || strings.Contains(text, "omp_")) && openMPCode.MatchString(text) &&
		!slices.ContainsFunc(l.ModuleOf(f).Flags, enablesOpenMP) {
		l.refuse(NotProfiled, "add -fopenmp to the compiler's flags in the build command", "%s has code that depends on OpenMP, which the profiled build left out", owner)
	}
}

func enablesOpenMP(flag string) bool {
	return flag == "-fopenmp" || strings.HasPrefix(flag, "-fopenmp=")
}
