package instrument

import (
	"fmt"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
)

// checkEditor is the team.Editor of a function, in a unit that is built for a check of its OpenMP.
type checkEditor struct{ *hooker }

func (e checkEditor) Before(in *ir.Instr)                     { e.line = in.Line }
func (e checkEditor) After(in *ir.Instr) bool                 { return e.moveAfter(in) }
func (e checkEditor) AtStart(block *ir.Block)                 { e.moveToStart(block) }
func (e checkEditor) Emit(format string, args ...any)         { e.emit(format, args...) }
func (e checkEditor) Value(format string, args ...any) string { return e.value(format, args...) }
func (e checkEditor) ComesAfter(site probe.Site) bool         { return comesAfter(site) }

func (e checkEditor) Replace(in *ir.Instr, format string, args ...any) {
	e.replaced[in.Line] = fmt.Sprintf(format, args...)
}

func (e checkEditor) BirthPlaces(local probe.Site) []*ir.Instr { return birthPlaces(e.body, local) }

func (e checkEditor) Extent(site probe.Site) (address, size string) {
	if address = site.Address.Text; site.Indirect {
		address = e.value("load ptr, ptr %s", address)
	}
	if site.Size.Measure == libmodel.Terminator {
		return e.value("call ptr @__lathe_string_end(ptr %s)", address), "1"
	}
	return address, e.measure(site, address)
}
