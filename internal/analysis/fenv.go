package analysis

import (
	"slices"

	"lathe/internal/ir"
)

// findFloatEnvironmentCall returns a function by which the program sets the rounding mode or tests the exception flags, or "".
func (a *analyzer) findFloatEnvironmentCall() string {
	for _, name := range []string{"fesetround", "fesetenv", "fetestexcept", "fegetexceptflag"} {
		if slices.ContainsFunc(a.Mentioning(name), a.IsUser) {
			return name
		}
	}
	return ""
}

// checkFloatEnvironment refuses floating-point work in such a program. Each thread has its own mode and flags.
func (l *instance) checkFloatEnvironment() {
	if l.floatEnvironmentCall != "" && (slices.ContainsFunc(l.instrs, takesFloat) ||
		slices.ContainsFunc(l.frames[1:], func(f *frame) bool { return slices.ContainsFunc(f.fn.Body().Instrs, takesFloat) })) {
		l.refuse(SideEffect, "", "the program calls `%s`, and each thread has its own rounding mode and exception flags", l.floatEnvironmentCall)
	}
}

func takesFloat(in *ir.Instr) bool {
	return slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return arg.Type != nil && arg.Type.Kind == ir.FloatType })
}
