package profile

import (
	"fmt"
	"os"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/workspace/wrapper"
)

// Module is a unit with its code.
type Module struct {
	wrapper.Unit
	*ir.Module
	// Ran is set when some function of the unit did.
	Ran bool

	plans map[*ir.Function]*probe.Plan
}

// IsUser reports whether a function of this module is the project's own.
func (m *Module) IsUser(f *ir.Function) bool { return m.Owns(f.Location().File) }

// Plan returns the sites of one of the module's functions.
func (m *Module) Plan(f *ir.Function) *probe.Plan {
	if m.plans[f] == nil {
		m.plans[f] = probe.New(f, m.IsUser(f))
	}
	return m.plans[f]
}

func loadModule(folder string, unit wrapper.Unit) (*Module, error) {
	text, err := os.ReadFile(unit.IRPath(folder))
	if err != nil {
		return nil, err
	}
	module, err := ir.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("reading the IR of %s: %w", unit.Source, err)
	}
	return &Module{Unit: unit, Module: module, plans: map[*ir.Function]*probe.Plan{}}, nil
}
