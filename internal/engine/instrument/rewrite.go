package instrument

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/team"
	"lathe/internal/workspace/wrapper"
)

//go:embed runtime/hooks.ll
var hookDeclarations string

// memoryPromises are untrue of a function once it has hooks.
var memoryPromises = regexp.MustCompile(` (memory\([^)]*\)|readnone|readonly|writeonly|argmemonly|speculatable)`)

// edits change a module's text, and are keyed by line.
type edits struct {
	before   map[int][]string
	replaced map[int]string
}

func newEdits() edits { return edits{map[int][]string{}, map[int]string{}} }

func (e edits) apply(out *strings.Builder, lines []string, from, to int) {
	for i := from; i < to; i++ {
		for _, inserted := range e.before[i] {
			out.WriteString("  " + inserted + "\n")
		}
		out.WriteString(e.current(lines, i))
		out.WriteByte('\n')
	}
}

func (e edits) current(lines []string, i int) string { return cmp.Or(e.replaced[i], lines[i]) }

// rewriter adds lines to a module, and passes the others through.
type rewriter struct {
	module *ir.Module
	unit   *wrapper.Unit
	wrapper.Hooks
	plain    plainCopies
	mentions map[*ir.Function]int
	plans    map[*ir.Function]*placedPlan
	// callees holds nil for a function that cannot log its steps.
	callees map[*ir.Function]*steps
	copied  map[string]bool
	shapes  map[*ir.Function]shape
	// additions follow the module's own text.
	additions strings.Builder
}

// Rewrite is the wrapper.Rewriter.
func Rewrite(text string, unit *wrapper.Unit, root string, hooks wrapper.Hooks) (string, error) {
	module, err := ir.Parse(text)
	if err != nil {
		return "", err
	}
	unit.SetFiles(module.Files(), root)
	r := &rewriter{module: module, unit: unit, Hooks: hooks, mentions: module.CountMentions(),
		plans: map[*ir.Function]*placedPlan{}, callees: map[*ir.Function]*steps{}, copied: map[string]bool{}, shapes: map[*ir.Function]shape{}}
	if hooks.MayPause {
		r.findPlainCopies()
	}
	for _, f := range module.Functions {
		if r.hasHooks(f) && !unit.Checked && !hooks.HooksOnly {
			r.findSettlingSites(f)
		}
	}
	changes, checker := newEdits(), team.NewRewriter(module, unit)
	for _, f := range module.Functions {
		if r.hasPlainCopy(f) {
			r.addPlainCopy(f)
		}
		if r.hasHooks(f) {
			if unit.Checked {
				checker.Hook(f, checkEditor{&hooker{rewriter: r, edits: changes, body: f.Body()}})
			} else {
				r.hookFunction(f, unit.Owns(f.Location().File), changes)
			}
			if f.AvailableExternally {
				changes.replaced[f.Line] = strings.Replace(module.Lines[f.Line], "available_externally", "linkonce_odr", 1)
			} else if unit.Checked && strings.HasPrefix(f.Signature().Name, "std::") && !unit.Owns(f.Location().File) {
				// The shared library must not call this copy, since the check does not see its stack come to life.
				changes.replaced[f.Line] = exported.ReplaceAllString(module.Lines[f.Line], "define linkonce_odr hidden ")
			}
		}
	}
	for i, line := range module.Lines {
		switch {
		case strings.HasPrefix(line, "attributes #"):
			if line = memoryPromises.ReplaceAllString(line, ""); strings.HasSuffix(line, "{ }") {
				line = strings.TrimSuffix(line, "}") + `"lathe" }` // a group must not be empty
			}
			changes.replaced[i] = line
		case strings.HasPrefix(line, "!") && strings.Contains(line, `!"Debug Info Version"`):
			// LLVM drops debug information of another version, which shortens the build.
			changes.replaced[i] = strings.Replace(line, "i32 3}", "i32 0}", 1)
		}
	}
	var out strings.Builder
	changes.apply(&out, module.Lines, 0, len(module.Lines))
	if unit.Checked {
		return checker.Finish(out.String()), nil
	}
	if module.Symbol("llvm.memcpy.p0.p0.i64") == nil {
		r.additions.WriteString("declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)\n")
	}
	return out.String() + r.additions.String() + hookDeclarations, nil
}

var exported = regexp.MustCompile(`^define linkonce_odr (dso_local )?(hidden |protected )?`)

func (r *rewriter) hasHooks(f *ir.Function) bool {
	return probe.HasHooks(f, r.unit.Owns(f.Location().File)) && len(f.Body().Blocks) > 0
}

func descriptorOf(f *ir.Function) string { return fmt.Sprintf("@__lathe_function.%d", f.Line) }

// describe emits the Function of runtime/base.h, and returns its name.
func (r *rewriter) describe(f *ir.Function, plan *probe.Plan, isUser bool) string {
	name := descriptorOf(f)
	blocks, userFlag := 0, 0
	if plan.Loops > 0 {
		blocks = len(f.Body().Blocks)
	}
	if isUser {
		userFlag = 1
	}
	settled := "null"
	if table := r.planOf(f).settling; table != nil {
		settled = name + ".settled"
		fmt.Fprintf(&r.additions, "%s = private constant [%d x i32] [", settled, len(table)+3)
		for _, number := range table {
			fmt.Fprintf(&r.additions, "i32 %d, ", number)
		}
		r.additions.WriteString("i32 0, i32 0, i32 0]\n")
	}
	fmt.Fprintf(&r.additions, "%s = internal global { i64, [5 x i32], [4 x i8], ptr, ptr, [%[2]d x i8] } "+
		"{ i64 u0x%s, [5 x i32] [i32 %d, i32 %d, i32 %d, i32 %d, i32 %[2]d], "+
		"[4 x i8] [i8 %[8]d, i8 0, i8 0, i8 0], ptr null, ptr %[9]s, [%[2]d x i8] zeroinitializer }\n",
		name, blocks, r.unit.ID, f.Line, plan.Loops, plan.Calls, len(plan.Sites), userFlag, settled)
	return name
}
