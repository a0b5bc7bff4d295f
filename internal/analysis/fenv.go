package analysis

import (
	"slices"

	"lathe/internal/ir"
)

// checkFloatEnvironment refuses floating-point work in a program that sets the rounding mode
// or tests the exception flags. Each thread has its own.
func (l *instance) checkFloatEnvironment() {
	for _, name := range []string{"fesetround", "fesetenv", "fetestexcept", "fegetexceptflag"} {
		if !slices.ContainsFunc(l.Mentioning(name), l.IsUser) {
			continue
		}
		if slices.ContainsFunc(l.instrs, takesFloat) ||
			slices.ContainsFunc(l.frames[1:], func(f *frame) bool { return slices.ContainsFunc(f.fn.Body().Instrs, takesFloat) }) {
			l.refuse(SideEffect, "", "the program calls `%s`, and each thread has its own rounding mode and exception flags", name)
		}
		return
	}
}

func takesFloat(in *ir.Instr) bool {
	return slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return arg.Type != nil && arg.Type.Kind == ir.FloatType })
}
