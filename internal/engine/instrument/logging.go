package instrument

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// From runtime/log.h.
const (
	logSlots  = 4096
	slotBytes = 8
)

// loggedLoop is an innermost loop that writes its steps into a log, for the runtime to replay in bulk.
type loggedLoop struct {
	*steps
	// body names the Body of runtime/body.h.
	body string
}

// width is even, which keeps the rows aligned to 16 bytes.
func (l *loggedLoop) width() int { return max(2, (len(l.columns)+1)&^1) }

// rows keeps a log within the first-level cache, unless its rows would be few. One spare row follows them.
func (l *loggedLoop) rows() int { return max(16, logSlots/4/l.width()) }

func (h *hooker) chooseLoggedLoops() {
	for loop, site := range h.observed {
		if steps := h.loopSteps(loop); steps != nil && !h.HooksOnly {
			h.logged[loop] = &loggedLoop{steps, fmt.Sprintf("@__lathe_body.%d.%d", loop.Header.Function.Line, site)}
		}
	}
}

// startLogging belongs at the function's entry. The row is null while no loop is logging.
func (h *hooker) startLogging() {
	if len(h.logged) > 0 {
		h.emit("%%lathe.log.at = alloca ptr")
		h.emit("%%lathe.row.at = alloca ptr")
		h.emit("store ptr null, ptr %%lathe.row.at")
	}
}

func (h *hooker) openLog(loop *ir.Loop) {
	log := h.value("call ptr @__lathe_log_start(ptr %s, ptr %s, ptr %%lathe.sites)", h.site(h.observed[loop]), h.logged[loop].body)
	h.emit("store ptr %s, ptr %%lathe.log.at", log)
	h.emit("store ptr %s, ptr %%lathe.row.at", log)
}

func (h *hooker) nextRow(l *loggedLoop) {
	rowBytes := l.width() * slotBytes
	next := h.value("call ptr @__lathe_next_row(ptr %s, ptr %s, i64 %d, i64 %d)",
		h.value("load ptr, ptr %%lathe.log.at"), h.currentRow(), rowBytes, rowBytes*l.rows())
	h.emit("store ptr %s, ptr %%lathe.row.at", next)
}

func (h *hooker) currentRow() string { return h.value("load ptr, ptr %%lathe.row.at") }

func (h *hooker) logLoops() {
	for _, loop := range h.body.Loops {
		if l := h.logged[loop]; l != nil {
			h.describeBody(l)
			h.logSteps(l.steps, h.currentRow)
		}
	}
}

func (h *hooker) logSteps(s *steps, row func() string) {
	slot := func(at *ir.Instr, column int) string {
		h.line = at.Line
		return h.value("getelementptr i8, ptr %s, i64 %d", row(), column*slotBytes)
	}
	for i, column := range s.columns {
		if column.frame == 0 {
			h.emit("store ptr %s, ptr %s", column.address, slot(column.at, i))
		}
	}
	for _, call := range s.calls {
		if call.frame == 0 && call.kind == enter {
			h.replaced[call.at.Line] = call.at.Redirected(h.loggingCopy(call.callee), "ptr "+slot(call.at, call.firstColumn))
		}
	}
}

// loggingCopy returns the name of a copy of the function that logs into a row, which is its last parameter.
func (r *rewriter) loggingCopy(f *ir.Function) string {
	name := fmt.Sprintf("@__lathe_logging.%d", f.Line)
	if r.copied[f] {
		return name
	}
	r.copied[f] = true
	h := &hooker{rewriter: r, edits: newEdits()}
	h.replaced[f.Line] = f.HeaderOfCopy(name, "ptr %lathe.row")
	h.logSteps(r.callees[f], func() string { return "%lathe.row" })
	h.apply(&r.additions, r.module.Lines, f.Line, f.EndLine+1)
	return name
}

// describeBody emits the Body of runtime/body.h.
func (r *rewriter) describeBody(l *loggedLoop) {
	const stepType = "{ [4 x i8], i32, ptr, ptr }"
	var steps []string
	for i, s := range slices.Concat(l.columns, l.calls) {
		detail, operand := s.grain, fmt.Sprintf("inttoptr (i64 %d to ptr)", s.size)
		if s.kind >= libraryCall {
			detail = int64(s.witness)
		}
		if s.kind == enter {
			operand = descriptorOf(s.callee)
		}
		steps = append(steps, fmt.Sprintf(`%s { [4 x i8] c"\%02X\%02X\%02X\%02X", i32 %d, ptr %s, ptr null }`,
			stepType, s.kind, detail, s.frame, i, s.site, operand))
	}
	array := fmt.Sprintf("[%d x %s]", len(steps), stepType)
	fmt.Fprintf(&r.additions, "%s = internal global { [4 x i16], ptr, %s } { [4 x i16] [i16 %d, i16 %d, i16 %d, i16 0], ptr null, %[2]s [%[6]s] }\n",
		l.body, array, len(l.columns), len(l.calls), l.width(), strings.Join(steps, ", "))
}
