package instrument

import (
	"fmt"
	"regexp"
	"strings"

	"lathe/internal/ir"
	"lathe/internal/probe"
	"lathe/internal/profile"
)

// hookDeclarations mirrors runtime/hooks.h.
const hookDeclarations = `
@__lathe_caller = external thread_local(initialexec) global ptr
@__lathe_depth = external thread_local(initialexec) global i32
declare ptr @__lathe_enter(ptr) nounwind
declare void @__lathe_unwind(i32) nounwind
declare void @__lathe_loop_start(ptr) nounwind
declare void @__lathe_loop_next(ptr) nounwind
declare void @__lathe_loop_finish(ptr) nounwind
declare void @__lathe_read1(ptr, ptr) nounwind
declare void @__lathe_read2(ptr, ptr) nounwind
declare void @__lathe_read4(ptr, ptr) nounwind
declare void @__lathe_read8(ptr, ptr) nounwind
declare void @__lathe_write1(ptr, ptr) nounwind
declare void @__lathe_write2(ptr, ptr) nounwind
declare void @__lathe_write4(ptr, ptr) nounwind
declare void @__lathe_write8(ptr, ptr) nounwind
declare void @__lathe_read(ptr, ptr, i64) nounwind
declare void @__lathe_write(ptr, ptr, i64) nounwind
declare i64 @__lathe_string_size(ptr, i64) nounwind
declare void @__lathe_local(ptr, ptr, i64, i32) nounwind
declare void @__lathe_allocate(ptr, ptr, i64) nounwind
declare void @__lathe_free(ptr, ptr) nounwind
declare void @__lathe_flush() nounwind
`

// memoryPromises are untrue of a function once it has hooks.
var memoryPromises = regexp.MustCompile(` (memory\([^)]*\)|readnone|readonly|writeonly|argmemonly|speculatable)`)

// rewriter adds lines to a module, and passes the others through.
type rewriter struct {
	module *ir.Module
	unit   *profile.Unit
	// before holds the text to insert above each line.
	before      map[int][]string
	descriptors strings.Builder
}

// rewrite returns the module's text with hooks.
func rewrite(module *ir.Module, unit *profile.Unit) string {
	r := &rewriter{module: module, unit: unit, before: map[int][]string{}}
	ownCopies := map[int]bool{}
	for _, f := range module.Functions {
		if isUser := unit.IsUser(f); probe.HasHooks(f, isUser) && len(f.Body().Blocks) > 0 {
			r.hookFunction(f, isUser)
			ownCopies[f.Line] = f.AvailableExternally
		}
	}
	var out strings.Builder
	for i, line := range module.Lines {
		for _, inserted := range r.before[i] {
			out.WriteString("  " + inserted + "\n")
		}
		switch {
		case ownCopies[i]:
			line = strings.Replace(line, "available_externally", "linkonce_odr", 1)
		case strings.HasPrefix(line, "attributes #"):
			if line = memoryPromises.ReplaceAllString(line, ""); strings.HasSuffix(line, "{ }") {
				line = strings.TrimSuffix(line, "}") + `"lathe" }` // a group must not be empty
			}
		case strings.HasPrefix(line, "!") && strings.Contains(line, `!"Debug Info Version"`):
			// LLVM drops debug information of another version, which shortens the build.
			line = strings.Replace(line, "i32 3}", "i32 0}", 1)
		}
		out.WriteString(line)
		out.WriteByte('\n')
	}
	return out.String() + r.descriptors.String() + hookDeclarations
}

// describe emits the Function of runtime/base.h, and returns its name.
func (r *rewriter) describe(f *ir.Function, plan *probe.Plan, isUser bool) string {
	name := fmt.Sprintf("@__lathe_function.%d", f.Line)
	blocks, userFlag := 0, 0
	if plan.Loops > 0 {
		blocks = len(f.Body().Blocks)
	}
	if isUser {
		userFlag = 1
	}
	fmt.Fprintf(&r.descriptors, "%s = internal global { i64, [5 x i32], [4 x i8], ptr, [%[2]d x i8] } "+
		"{ i64 u0x%s, [5 x i32] [i32 %d, i32 %d, i32 %d, i32 %d, i32 %[2]d], "+
		"[4 x i8] [i8 %[8]d, i8 0, i8 0, i8 0], ptr null, [%[2]d x i8] zeroinitializer }\n",
		name, blocks, r.unit.ID, f.Line, plan.Loops, plan.Calls, len(plan.Sites), userFlag)
	return name
}
