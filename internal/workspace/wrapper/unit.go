package wrapper

import (
	"fmt"
	"os"
	"path/filepath"

	"lathe/internal/base/bytejson"
)

// Unit is one compilation of one source file.
type Unit struct {
	// ID is 16 hexadecimal digits, by which the runtime names the unit.
	ID string `json:"id"`
	// Source is absolute, and Dir is where the compiler ran.
	Source string `json:"source"`
	Dir    string `json:"dir"`
	CXX    bool   `json:"cxx,omitempty"`
	// Checked marks a unit whose hooks check its OpenMP.
	Checked bool `json:"checked,omitempty"`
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

// Owns reports whether a file, as debug information names it, is the project's.
func (u *Unit) Owns(file string) bool { return u.Files[file] != "" }

// SetFiles keeps those files that lie under the root.
func (u *Unit) SetFiles(all []string, root string) {
	u.Files = map[string]string{}
	for _, file := range all {
		resolved := resolve(file)
		if _, err := os.Stat(resolved); err != nil {
			continue // named by a #line directive, or built in
		}
		if relative, err := filepath.Rel(root, resolved); err == nil && filepath.IsLocal(relative) {
			u.Files[file] = filepath.ToSlash(relative)
		}
	}
}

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
