package team

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
)

// standInPrefix is that of STAND_IN in runtime/base.h.
const standInPrefix = "__lathe_for_"

// standIns holds the functions that the runtime replaces.
var standIns = sync.OnceValue(func() map[string]bool {
	names, definition := map[string]bool{}, regexp.MustCompile(`STAND_IN\((\w+_\w+)\)`)
	files, _ := fs.Glob(Runtime, "runtime/*") // The pattern is valid.
	for _, file := range files {
		text, _ := Runtime.ReadFile(file) // It is embedded.
		for _, match := range definition.FindAllSubmatch(text, -1) {
			names[string(match[1])] = true
		}
	}
	return names
})

// hiddenStates groups the C library's functions by the data that they keep between calls.
var hiddenStates = [][]string{
	{"rand", "srand", "random", "srandom"},
	{"drand48", "lrand48", "mrand48", "srand48", "seed48", "lcong48"},
	{"strtok"},
	{"localtime", "gmtime", "ctime", "asctime"},
	{"setenv", "putenv", "unsetenv"},
	{"ecvt", "fcvt"},
	{"hcreate", "hsearch", "hdestroy"},
	{"inet_ntoa"},
}

// hiddenState returns an index in hiddenStates, or -1.
func hiddenState(call *ir.Instr) int {
	if callee := call.Direct(); callee == nil || callee.Defined {
		return -1
	}
	return slices.IndexFunc(hiddenStates, func(names []string) bool { return slices.Contains(names, call.CalleeName()) })
}

// callKind is what a call of a library means to a team.
type callKind uint8

const (
	otherCall callKind = iota
	locks
	unlocks
	waits
	identifies
	yieldsErrno
	runsOnlyOnce
	beginsInit
	endsInit
	readsAtomically
	writesAtomically
	harmless
)

var callKinds = func() map[string]callKind {
	kinds := map[string]callKind{}
	for kind, names := range map[callKind]string{
		locks:            "pthread_spin_lock pthread_rwlock_rdlock pthread_rwlock_wrlock flockfile",
		unlocks:          "pthread_spin_unlock pthread_rwlock_unlock funlockfile",
		waits:            "sleep usleep nanosleep sched_yield thrd_yield thrd_sleep llvm.x86.sse2.pause",
		identifies:       "pthread_self gettid thrd_current pthread_getspecific",
		yieldsErrno:      "__errno_location __error",
		runsOnlyOnce:     "pthread_once call_once _ZNSt3__111__call_onceERVmPvPFvS2_E",
		beginsInit:       "__cxa_guard_acquire",
		endsInit:         "__cxa_guard_release __cxa_guard_abort",
		readsAtomically:  "__atomic_load",
		writesAtomically: "__atomic_store __atomic_exchange __atomic_compare_exchange",
		harmless:         "__kmpc_alloc __kmpc_aligned_alloc __kmpc_free __kmpc_error __clang_call_terminate pthread_setspecific",
	} {
		for _, name := range strings.Fields(names) {
			kinds[name] = kind
		}
	}
	return kinds
}()

func kindOf(call *ir.Instr) callKind {
	switch callee := call.Direct(); {
	case callee == nil || callee.Defined && !callee.AvailableExternally:
		return otherCall
	case probe.ModelOf(call).Has(libmodel.Locks):
		return locks
	case probe.ModelOf(call).Has(libmodel.Unlocks):
		return unlocks
	default:
		return callKinds[callee.Name]
	}
}

// isUnsupported reports whether a call is to a part of the OpenMP library that the runtime has no stand-in for.
func isUnsupported(call *ir.Instr) bool {
	name := call.CalleeName()
	return strings.HasPrefix(name, "__kmpc_") && !standIns()[name] && callKinds[name] != harmless
}

// isOpaque reports whether nothing in this unit says what an instruction touches. Another unit may define its callee.
func isOpaque(in *ir.Instr) bool {
	if in.Op == ir.InlineAsm {
		return slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return arg.Type.MayHoldPointer() })
	}
	callee := in.Direct()
	if callee == nil || probe.HasHooks(callee, false) || standIns()[callee.Name] || kindOf(in) != otherCall || hiddenState(in) >= 0 ||
		in.CallHas("noreturn") || in.CallHas("memory(none)") || in.CallHas("readnone") {
		return false
	}
	return isUnsupported(in) || probe.ModelOf(in) == nil
}

// standardStreamBytes returns the size of std::cout or one of its kin, or 0 for another global.
func standardStreamBytes(g *ir.Global) int64 {
	const libstdcxx, libcxx = 272, 160
	if g.Defined || g.Function != nil || !standardStream.MatchString(g.Name) {
		return 0
	} else if strings.HasPrefix(g.Name, "_ZSt") {
		return libstdcxx
	}
	return libcxx
}

var standardStream = regexp.MustCompile(`^_Z(St|NSt3__1)\dw?(cout|cerr|clog)E?$`)

// cachesSafely matches the library's functions that fill tables on first use, which threads may do at once.
var cachesSafely = regexp.MustCompile(`^std::(ctype|locale)::`)
