package instrument

import (
	"fmt"
	"strconv"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
)

func (h *hooker) hookAccess(index int, site probe.Site) {
	if site.Address.Type.Kind != ir.PointerType {
		return // another address space; the analysis refuses it
	}
	hook := "read"
	if site.Kind == probe.Write {
		hook = "write"
	}
	isText := 0
	if size := site.Size; size.Measure != libmodel.Fixed && (size.Measure != libmodel.Counted || !site.Instr.Args[size.Arg].IsInt) {
		isText = 1
	}
	address := site.Address.Text
	if site.Indirect {
		address = h.value("load ptr, ptr %s", address)
	}
	switch {
	case site.IsFile:
		h.emit("call void @__lathe_%s1(ptr %s, ptr %s)", hook, h.site(index), h.value("call ptr @__lathe_file_byte(ptr %s)", address))
	case site.Kind == probe.Free:
		h.emit("call void @__lathe_free(ptr %s, ptr %s)", h.site(index), site.Address.Text)
	case site.IsScalar():
		h.callHook(index, fmt.Sprint(hook, site.Size.Bytes), address)
	case site.Kind == probe.Allocate:
		h.emit("call void @__lathe_allocate(ptr %s, ptr %s, i64 %s)", h.site(index), address, h.measure(site, address))
	case site.Size.Measure == libmodel.Lanes:
		h.hookLanes(hook, index, site)
	case site.Size.Measure == libmodel.Terminator:
		h.emit("call void @__lathe_write(ptr %s, ptr %s, i64 1, i32 1)", h.site(index), h.value("call ptr @__lathe_string_end(ptr %s)", address))
	case site.Indirect && site.Kind == probe.Write:
		h.emit("call void @__lathe_refill(ptr %s, ptr %s, i64 %s, ptr %s)", h.site(index), address, h.measure(site, address), oldBlock(index))
	default:
		h.callHook(index, hook, address, "i64 "+h.measure(site, address), fmt.Sprint("i32 ", isText))
	}
}

// callHook passes a site and an address on. A range also has a size and a hint.
func (h *hooker) callHook(index int, hook, address string, extent ...string) {
	arguments := strings.Join(append([]string{h.site(index), "ptr " + address}, extent...), ", ")
	switch {
	case !h.plan.maySettle[index]:
		h.emit("call void @__lathe_%s(ptr %s)", hook, arguments)
	case extent == nil:
		h.emit("call void @__lathe_scalar_unless_settled(ptr @__lathe_%s, ptr %s)", hook, arguments)
	default:
		h.emit("call void @__lathe_range_unless_settled(ptr @__lathe_%s, ptr %s)", hook, arguments)
	}
}

// measure emits the computation of an access's size.
func (h *hooker) measure(site probe.Site, address string) string {
	size, call := site.Size, site.Instr
	amount := strconv.FormatInt(size.Bytes, 10)
	if size.Arg != libmodel.None && size.Measure != libmodel.UpToArg {
		amount = h.widen(call.Args[size.Arg])
	}
	switch size.Measure {
	case libmodel.String:
		if size.Arg == libmodel.None && size.Bytes == 0 {
			amount = "-1"
		}
		measurer := "string"
		if size.Unit > 1 {
			measurer = "wide"
		}
		amount = h.value("call i64 @__lathe_%s_size(ptr %s, i64 %s)", measurer, address, amount)
	case libmodel.Returned:
		amount = h.widen(call.Value())
	case libmodel.Line:
		amount = h.value("add i64 %s, 1", h.widen(call.Value()))
	case libmodel.Characters:
		amount = h.value("add i64 %s, 1", h.value("load i64, ptr %s", h.value("getelementptr i8, ptr %s, i64 8", site.Address.Text)))
	case libmodel.UpToArg:
		if amount = h.distance(address, call.Args[size.Arg].Text); size.Bytes > 0 {
			amount = h.value("select i1 %s, i64 %s, i64 %d", h.value("icmp slt i64 %s, %d", amount, size.Bytes), amount, size.Bytes)
		}
	case libmodel.UpToResult:
		distance := h.distance(address, call.Name)
		if size.Arg == libmodel.None {
			amount = "-1"
		}
		amount = h.value("select i1 %s, i64 %s, i64 %s",
			h.value("icmp eq ptr %s, null", call.Name), amount, h.value("add i64 %s, 1", distance))
		if size.Arg == libmodel.None {
			amount = h.value("call i64 @__lathe_string_size(ptr %s, i64 %s)", address, amount)
		}
	default:
	}
	if size.Unit > 1 {
		amount = h.value("mul i64 %s, %d", amount, size.Unit)
	}
	if size.Times != libmodel.None {
		amount = h.value("mul i64 %s, %s", amount, h.widen(call.Args[size.Times]))
	}
	if size.LeastResult > 0 {
		amount = h.value("select i1 %s, i64 %s, i64 0", h.value("icmp sge i64 %s, %d", h.widen(call.Value()), size.LeastResult), amount)
	}
	return amount
}

func (h *hooker) distance(from, to string) string {
	return h.value("sub i64 %s, %s", h.value("ptrtoint ptr %s to i64", to), h.value("ptrtoint ptr %s to i64", from))
}

func (h *hooker) widen(v ir.Value) string {
	if v.Type.Bits >= 64 {
		return v.Text
	}
	return h.value("sext %s %s to i64", v.Type.Text, v.Text)
}

func oldBlock(index int) string { return fmt.Sprint("%lathe.old.", index) }

// noteOldBlock keeps the pointer that a call may replace. A result that is yet to be made has none.
func (h *hooker) noteOldBlock(index int, site probe.Site) {
	if site.Size.Measure == libmodel.Line || site.Size.Measure == libmodel.Characters && !returnsThrough(site) {
		h.emit("%s = load ptr, ptr %s", oldBlock(index), site.Address.Text)
	} else {
		h.emit("%s = inttoptr i64 0 to ptr", oldBlock(index))
	}
}

func returnsThrough(site probe.Site) bool {
	return site.Instr.Direct().Params[0].Result && site.Instr.Args[0].Text == site.Address.Text
}

// hookLanes reports each element of a masked vector access, with a null address for those that are switched off.
func (h *hooker) hookLanes(hook string, index int, site probe.Site) {
	mask := site.Instr.Args[site.Size.Arg]
	bytes := site.Size.Bytes / mask.Type.Len
	for lane := range mask.Type.Len {
		selected := h.value("icmp slt %s %s, 0", mask.Type.Elem.Text, h.value("extractelement %s %s, i64 %d", mask.Type.Text, mask.Text, lane))
		address := h.value("select i1 %s, ptr %s, ptr null", selected, h.value("getelementptr i8, ptr %s, i64 %d", site.Address.Text, lane*bytes))
		h.emit("call void @__lathe_%s(ptr %s, ptr %s, i64 %d, i32 0)", hook, h.site(index), address, bytes)
	}
}
