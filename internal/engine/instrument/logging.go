package instrument

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// From runtime/log.h.
const (
	logSlots  = 4096
	slotBytes = 8
)

// loggedLoop is an innermost loop that tells the runtime its steps in bulk. A regular column keeps only
// its last address, at the head of the log. Any other has a slot in each row.
type loggedLoop struct {
	*ir.Loop
	*steps
	paces []pace
	// body names the Body of runtime/body.h, and prefix begins the names of the loop's variables.
	body, prefix string
}

func countSlots(paces []pace) (slots int) {
	for _, p := range paces {
		if !p.isRegular {
			slots++
		}
	}
	return slots
}

// width is even, which keeps the rows aligned to 16 bytes.
func (l *loggedLoop) width() int { return (countSlots(l.paces) + 1) &^ 1 }

// rows keeps a log within the first-level cache, unless its rows would be few. One spare row follows them.
func (l *loggedLoop) rows() int { return max(16, logSlots/4/l.width()) }

// keepsHeadLocal reports whether the last addresses stay in variables until the loop ends. The optimizer
// can then take them out of the loop, which runs as fast as a plain one.
func (l *loggedLoop) keepsHeadLocal() bool { return l.width() == 0 && len(l.columns) <= 64 }

// defersMark reports whether a block is noted as run only once the loop ends.
func (l *loggedLoop) defersMark(block *ir.Block) bool {
	return l != nil && countSlots(l.paces) < len(l.paces) && !l.callsLibrary() && runsInEachIteration(block, l.Loop)
}

func (l *loggedLoop) markOf(block *ir.Block) string { return fmt.Sprint(l.prefix, "ran.", block.Index) }

func (h *hooker) chooseLoggedLoops() {
	for loop, site := range h.observed {
		if steps := h.loopSteps(loop); steps != nil && !h.HooksOnly {
			h.logged[loop] = &loggedLoop{loop, steps, h.findPaces(loop, steps),
				fmt.Sprintf("@__lathe_body.%d.%d", loop.Header.Function.Line, site), fmt.Sprintf("%%lathe.loop%d.", site)}
		}
	}
}

// startLogging belongs at the function's entry. A loop's log is null while it is not running.
func (h *hooker) startLogging() {
	for _, loop := range h.body.Loops {
		l := h.logged[loop]
		if l == nil {
			continue
		}
		h.emit("%[1]slog = alloca ptr\n  store ptr null, ptr %[1]slog\n  %[1]srows = alloca i64\n  %[1]stail = alloca i32", l.prefix)
		if l.keepsHeadLocal() {
			h.emit("%shead = alloca [%d x ptr]", l.prefix, len(l.columns))
		}
		for _, block := range loop.Blocks {
			if l.defersMark(block) {
				h.emit("%[1]s = alloca i1\n  store i1 false, ptr %[1]s", l.markOf(block))
			}
		}
	}
}

func (h *hooker) openLog(l *loggedLoop) {
	log := h.value("call ptr @__lathe_log_start(ptr %s, ptr %s, ptr %%lathe.sites)", h.site(h.observed[l.Loop]), l.body)
	h.emit("store ptr %s, ptr %slog", log, l.prefix)
	h.emit("store i64 0, ptr %srows", l.prefix)
}

func (h *hooker) logOf(l *loggedLoop) string { return h.value("load ptr, ptr %slog", l.prefix) }

func (h *hooker) nextRow(l *loggedLoop) {
	rows := h.value("add i64 %s, 1", h.value("load i64, ptr %srows", l.prefix))
	if l.width() > 0 {
		rows = h.value("call i64 @__lathe_make_room(ptr %s, i64 %s, i64 %d)", h.logOf(l), rows, l.rows())
	}
	h.emit("store i64 %s, ptr %srows", rows, l.prefix)
}

// noteTail comes before a block's way out, and says how many columns the last iteration has then passed.
func (h *hooker) noteTail(l *loggedLoop, block *ir.Block) {
	tail := 0
	for i, column := range l.columns {
		if column.always && l.blockOf(column).Dominates(block) && !slices.Contains(l.Latches, block) {
			tail = i + 1
		}
	}
	h.emit("store i32 %d, ptr %stail", tail, l.prefix)
}

// closeLog comes first in a block that the loop leads to. There may be other ways into it.
func (h *hooker) closeLog(l *loggedLoop, descriptor string) {
	head, bytes := "null", 0
	if l.keepsHeadLocal() {
		head, bytes = l.prefix+"head", len(l.columns)*slotBytes
	}
	h.emit("call void @__lathe_leave_log(ptr %[1]slog, ptr %[1]srows, ptr %[1]stail, ptr %s, i64 %d)", l.prefix, head, bytes)
	for _, block := range l.Blocks {
		if l.defersMark(block) {
			h.emit("call void @__lathe_pass_mark(ptr %s, %s)", l.markOf(block), markOf(descriptor, block))
		}
	}
}

func (h *hooker) logLoops() {
	for _, loop := range h.body.Loops {
		l := h.logged[loop]
		if l == nil {
			continue
		}
		h.describeBody(l)
		h.logSteps(l.steps, l.paces, func() (head, row string) {
			if head = h.logOf(l); l.keepsHeadLocal() {
				return l.prefix + "head", head
			}
			offset := h.value("mul i64 %s, %d", h.value("load i64, ptr %srows", l.prefix), l.width()*slotBytes)
			return head, h.value("getelementptr i8, ptr %s, i64 %s", h.slot(head, maxSteps), offset)
		})
	}
}

func (h *hooker) slot(base string, index int) string {
	return h.value("getelementptr i8, ptr %s, i64 %d", base, index*slotBytes)
}

// logSteps emits the stores of a function's own columns, and has its calls make theirs.
func (h *hooker) logSteps(s *steps, paces []pace, places func() (head, row string)) {
	for i, column := range s.columns {
		if column.frame != 0 || column.kind == mark && paces[i].isRegular {
			continue
		}
		h.line = column.at.Line
		base, index := "", i
		if head, row := places(); paces[i].isRegular {
			base = head
		} else {
			base, index = row, countSlots(paces[:i])
		}
		h.emit("store ptr %s, ptr %s", column.address.Text, h.slot(base, index))
	}
	for _, call := range s.calls {
		if call.frame != 0 || call.kind != enter {
			continue
		}
		h.line = call.at.Line
		head, row := places()
		first := call.firstColumn
		name := h.loggingCopy(call.callee, paces[first:first+len(h.callees[call.callee].columns)])
		h.replaced[call.at.Line] = call.at.Redirected(name, fmt.Sprintf("ptr %s, ptr %s", h.slot(head, first), h.slot(row, countSlots(paces[:first]))))
	}
}

// loggingCopy returns the name of a copy of the function that logs its columns. Its last parameters are its parts of the head and of a row.
func (r *rewriter) loggingCopy(f *ir.Function, paces []pace) string {
	name := fmt.Sprint("@__lathe_logging.", f.Line)
	for i, p := range paces {
		if p.isRegular {
			name += fmt.Sprint(".", i)
		}
	}
	if !r.copied[name] {
		r.copied[name] = true
		h := &hooker{rewriter: r, edits: newEdits()}
		h.replaced[f.Line] = f.HeaderOfCopy(name, "ptr %lathe.head, ptr %lathe.row")
		h.logSteps(r.callees[f], paces, func() (head, row string) { return "%lathe.head", "%lathe.row" })
		h.apply(&r.additions, r.module.Lines, f.Line, f.EndLine+1)
	}
	return name
}

// describeBody emits the Body of runtime/body.h.
func (r *rewriter) describeBody(l *loggedLoop) {
	const stepType, scattered = "{ [4 x i8], i32, ptr, ptr, i64, i64 }", math.MinInt64
	var steps []string
	for i, s := range slices.Concat(l.columns, l.calls) {
		detail, operand, stride, slot := s.grain, "null", int64(scattered), 0
		switch s.kind {
		case enter:
			detail, operand = int64(s.witness), descriptorOf(s.callee)
		case libraryCall:
			detail = int64(s.witness)
		default:
			operand, slot = fmt.Sprintf("inttoptr (i64 %d to ptr)", s.size), countSlots(l.paces[:i])
			if l.paces[i].isRegular {
				stride = l.paces[i].stride
			}
		}
		steps = append(steps, fmt.Sprintf(`%s { [4 x i8] c"\%02X\%02X\%02X\%02X", i32 %d, ptr %s, ptr null, i64 %d, i64 %d }`,
			stepType, s.kind, detail, s.frame, i, s.site, operand, stride, slot))
	}
	array := fmt.Sprintf("[%d x %s]", len(steps), stepType)
	fmt.Fprintf(&r.additions, "%s = internal global { [4 x i16], ptr, %s } { [4 x i16] [i16 %d, i16 %d, i16 %d, i16 0], ptr null, %[2]s [%[6]s] }\n",
		l.body, array, len(l.columns), len(l.calls), l.width(), strings.Join(steps, ", "))
}
