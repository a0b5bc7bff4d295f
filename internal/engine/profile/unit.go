package profile

import (
	"fmt"
	"os"
	"path/filepath"

	"lathe/internal/base/bytejson"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
)

// Unit is one compilation of one source file.
type Unit struct {
	// ID is 16 hexadecimal digits, by which the runtime names the unit.
	ID string `json:"id"`
	// Source is absolute, and Dir is where the compiler ran.
	Source string `json:"source"`
	Dir    string `json:"dir"`
	CXX    bool   `json:"cxx,omitempty"`
	// Flags are the user's, without inputs, outputs, dependency files, linker flags and what only gcc knows.
	Flags []string `json:"flags,omitempty"`
	// Files maps the project's files, as debug information names them, to paths from the root.
	// For a unit without hooks it holds those that the preprocessor read.
	Files map[string]string `json:"files,omitempty"`
	// Read lists the files of the scratch copy that the preprocessor read, from the root.
	Read []string `json:"read,omitempty"`
	// Failure says why the unit was compiled without hooks. It is empty if it has them.
	Failure string `json:"failure,omitempty"`
}

// IsUser reports whether a function of this unit is the project's own.
func (u *Unit) IsUser(f *ir.Function) bool { return u.Files[f.Location().File] != "" }

// IRPath returns where the unit's IR, without hooks, is kept in a folder of units.
func (u *Unit) IRPath(folder string) string { return filepath.Join(folder, u.ID+".ll") }

// Save writes the unit into a folder of units. Compilers may do so side by side.
func (u *Unit) Save(folder, irText string) error {
	description, err := bytejson.Marshal(u)
	if err != nil {
		return err
	}
	if err := os.WriteFile(u.IRPath(folder), []byte(irText), 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, u.ID+".json"), description, 0o600)
}

// ReadUnits returns the units of a folder, by id.
func ReadUnits(folder string) ([]Unit, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var units []Unit
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		var unit Unit
		description, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err == nil {
			err = bytejson.Unmarshal(description, &unit)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the compiled unit %s: %w", entry.Name(), err)
		}
		units = append(units, unit)
	}
	return units, nil
}

// Module is a unit with its code.
type Module struct {
	Unit
	*ir.Module
	// Ran is set when some function of the unit did.
	Ran bool

	plans map[*ir.Function]*probe.Plan
}

// Plan returns the sites of one of the module's functions.
func (m *Module) Plan(f *ir.Function) *probe.Plan {
	if m.plans[f] == nil {
		m.plans[f] = probe.New(f, m.IsUser(f))
	}
	return m.plans[f]
}

func loadModule(folder string, unit Unit) (*Module, error) {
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
