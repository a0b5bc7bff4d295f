package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/source"
)

// findThreadPrivate returns the names of the variables that OpenMP makes thread-local.
// The profiled build may have ignored the OpenMP that a program already has, so it is looked for in the source.
func (a *analyzer) findThreadPrivate() map[string]bool {
	names, seen := map[string]bool{}, map[string]bool{}
	for _, module := range a.Modules {
		for _, file := range module.Unit.Files {
			if seen[file] {
				continue
			}
			seen[file] = true
			for _, pragma := range a.sources.file(file).Tokens.Pragmas() {
				if pragma.Words.Has(0, "omp", "threadprivate") {
					for _, t := range pragma.Words[2:] {
						names[t.Text] = true
					}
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
	code, index := l.sources.around(l.PlaceOf(l.fn.Function, loop.Start), loop.Start.Column)
	_, pragmas := code.Before(index)
	return isOpenMPLoop(loop) || slices.ContainsFunc(pragmas, source.Pragma.IsOpenMP)
}

func (l *instance) isAlreadyParallel() bool {
	isNested := l.isInRegion(l.fn.Function, l.loop.Start)
	for outer := l.loop.Parent; outer != nil; outer = outer.Parent {
		isNested = isNested || l.hasDirective(outer)
	}
	switch {
	case l.hasDirective(l.loop):
		l.refuse(AlreadyParallel, "the loop already has an OpenMP directive")
	case isNested:
		l.refuse(AlreadyParallel, "the loop lies inside an OpenMP parallel region")
	case l.runsOnlyInRegions(l.fn.Function):
		l.refuse(AlreadyParallel, "the loop's function runs only inside OpenMP parallel regions")
	case l.text().HasOpenMP() && !l.overlooksDirectives:
		l.refuse(AlreadyParallel, "the loop contains an OpenMP directive")
	default:
		l.checkOpenMPCode(l.fn.Function, l.text(), "the loop")
	}
	return len(l.obstacles) > 0
}

// checkDirectives refuses a loop whose callee has OpenMP of its own.
func (l *instance) checkDirectives(f *frame) {
	if !l.IsUser(f.fn.Function) {
		return
	}
	first, last := l.Extent(f.fn.Function)
	text, name := l.sources.from(first, 1, last), flow.DisplayName(f.fn.Function)
	if text.HasOpenMP() {
		l.refuse(AlreadyParallel, "the loop calls `%s`, which has OpenMP directives", name)
	} else {
		l.checkOpenMPCode(f.fn.Function, text, "its callee `"+name+"`")
	}
}

// checkOpenMPCode refuses code that the patched build would compile differently from the profiled one.
func (l *instance) checkOpenMPCode(f *ir.Function, text source.Tokens, owner string) {
	if dependsOnOpenMP(text) && !slices.ContainsFunc(l.ModuleOf(f).Flags, EnablesOpenMP) {
		l.refuse(NotProfiled, "%s has code that depends on OpenMP, which the profiled build left out", owner).Hint =
			"add -fopenmp to the compiler's flags in the build command"
	}
}

func dependsOnOpenMP(code source.Tokens) bool {
	for i, t := range code {
		if t.Is("_OPENMP") || strings.HasPrefix(t.Text, "omp_") && code.Has(i+1, "(") || t.Kind == source.Directive && dependsOnOpenMP(t.Inner()) {
			return true
		}
	}
	return false
}

// EnablesOpenMP reports whether a compiler's flag does.
func EnablesOpenMP(flag string) bool {
	return flag == "-fopenmp" || strings.HasPrefix(flag, "-fopenmp=")
}
