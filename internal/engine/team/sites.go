package team

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/source"
	"lathe/internal/workspace/wrapper"
)

// A site's key has 32 bits of its unit's id, the line of its instruction, and which of that instruction's accesses it is.
// The instruction itself is 0, and its accesses count from 1.
const (
	accessBits = 4
	lastAccess = 1<<accessBits - 1
)

func unitKey(unit *wrapper.Unit) uint64 {
	id, _ := strconv.ParseUint(unit.ID, 16, 64) // It has 16 hexadecimal digits.
	return id >> 32
}

func siteKey(unit *wrapper.Unit, in *ir.Instr, access int) uint64 {
	return unitKey(unit)<<32 | uint64(in.Line)<<accessBits | uint64(min(access, lastAccess))
}

// directiveKey is the same in every unit that holds the directive.
func directiveKey(at source.Place) uint64 {
	hash := fnv.New64a()
	_, _ = fmt.Fprintf(hash, "%s:%d", at.File, at.Line) // a hash cannot fail
	return hash.Sum64()
}

// role is what a directive does at one place of the code. A combined directive has several.
type role uint8

const (
	forks role = 1 << iota
	sharesLoop
	runsOnce
	startsTask
	vectorizes
)

var rolesByPrefix = map[string]role{
	"__kmpc_fork_": forks, "__kmpc_for_static_init": sharesLoop, "__kmpc_dispatch_init": sharesLoop,
	"__kmpc_single": runsOnce, "__kmpc_omp_task_alloc": startsTask, "__kmpc_omp_target_task_alloc": startsTask,
}

func roleOf(call *ir.Instr) role {
	if name := call.CalleeName(); strings.HasPrefix(name, "__kmpc_") && len(call.Args) > 2 || name == "__kmpc_single" {
		for prefix, role := range rolesByPrefix {
			if strings.HasPrefix(name, prefix) {
				return role
			}
		}
	}
	return 0
}

// placeOf returns the zero Place for a location outside the project.
func placeOf(unit *wrapper.Unit, at ir.Location) source.Place {
	if file := unit.Files[at.File]; file != "" && at.Line != 0 {
		return source.Place{File: file, Line: at.Line}
	}
	return source.Place{}
}

// directivePlace reads the line from the call's ";file;function;line;column;;", since its own may be the loop's.
func directivePlace(unit *wrapper.Unit, call *ir.Instr) source.Place {
	at := call.Location()
	if ident := call.Args[0].Global; ident != nil && len(ident.Mentions()) > 0 {
		text, _ := ident.Mentions()[0].StringValue()
		if fields := strings.Split(text, ";"); len(fields) >= 7 {
			if line, _ := strconv.Atoi(fields[len(fields)-4]); line > 0 {
				at.Line = line
			}
		}
	}
	return placeOf(unit, at)
}

// bodyOf returns the function that holds the code of a region or a task, past those that only pass its variables on.
func bodyOf(call *ir.Instr) *ir.Function {
	entry, inner := call.Args[2].Global, "_debug__"
	if roleOf(call) == startsTask {
		at := slices.IndexFunc(call.Args, func(arg ir.Value) bool { return arg.Global != nil && arg.Global.Function != nil })
		entry, inner = call.Args[max(at, 0)].Global, "omp_outlined"
	}
	if entry == nil || entry.Function == nil {
		return nil
	}
	for _, in := range entry.Function.Body().Instrs {
		if strings.Contains(in.CalleeName(), inner) {
			return in.Direct()
		}
	}
	return entry.Function
}

func isOutlined(f *ir.Function) bool { return strings.Contains(f.Name, "omp_outlined") }

// isDirectiveLoop reports whether clang made the loop for the iterations or sections of a directive.
func isDirectiveLoop(loop *ir.Loop) bool {
	branch := loop.Header.Terminator()
	return loop.Header.Is("omp.inner.for.cond") && branch.Op == ir.Br && len(branch.Targets) == 2
}

func firstBlock(loop *ir.Loop) *ir.Block { return loop.Header.Terminator().Targets[0] }

// isSharedOut reports whether the runtime says where a directive's loop starts. A plain simd loop starts at 0.
func isSharedOut(loop *ir.Loop) bool {
	counter := loop.Header.Instrs[0].Value().LoadedRegister()
	return counter == nil || !slices.ContainsFunc(counter.Stores(), func(store *ir.Instr) bool { return store.Args[0].IsInt })
}

func callsIn(loop *ir.Loop, prefix string) bool {
	return slices.ContainsFunc(loop.Blocks, func(block *ir.Block) bool {
		return slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return strings.HasPrefix(in.CalleeName(), prefix) })
	})
}

// simdLength reports whether a loop is a simd loop, and returns its safelen, or 0 if it has none.
func simdLength(loop *ir.Loop) (length int, isSimd bool) {
	hints := loop.Hints()
	if hints["vectorize.enable"] != "true" || callsIn(loop, "__kmpc_fork_") {
		return 0, false
	}
	// `ordered simd` and `scan` order the lanes themselves.
	if _, isParallel := hints["parallel_accesses"]; isParallel && !callsIn(loop, "__captured_stmt") {
		return 0, true
	}
	if length, _ = strconv.Atoi(hints["vectorize.width"]); callsIn(loop, "__captured_stmt") {
		return 1, true
	}
	return max(length, 1), true
}
