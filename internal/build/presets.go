package build

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
)

// maxPresetDepth ends a cycle of presets or macros, which CMake then reports.
const maxPresetDepth = 32

var presetMacro = regexp.MustCompile(`\$(\w*)\{([^}]*)\}`)

// Preset is what one name stands for in a project's CMake presets. Build and Test may be empty.
type Preset struct {
	Configure, Build, Test string
	// Folder is the absolute build folder. It is empty if the preset leaves that to its user.
	Folder    string
	generator string
	// configuration is the one to build and test with a generator of several.
	configuration string
}

// Presets are those of CMakePresets.json, CMakeUserPresets.json and the files that they include.
type Presets struct {
	env    proc.Env
	source string
	presetFile
}

type presetFile struct {
	Include                                                      []string
	ConfigurePresets, BuildPresets, TestPresets, WorkflowPresets presetList
}

type presetList []*presetEntry

// presetEntry has the fields that lathe needs of any kind of preset. CMake reads the others.
type presetEntry struct {
	Name, ConfigurePreset, BinaryDir, Generator, Configuration string
	Hidden                                                     bool
	Inherits                                                   oneOrMore
	Environment                                                map[string]*string
	Steps                                                      []struct{ Type, Name string }
	fileDir                                                    string
}

type oneOrMore []string

func (names *oneOrMore) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte(`"`)) {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]string)(names))
}

// ReadPresets returns no presets, and no error, for a project that has none.
func ReadPresets(env proc.Env, source string) (*Presets, error) {
	p := &Presets{env: env, source: source}
	var read []string
	pending := slices.DeleteFunc([]string{filepath.Join(source, "CMakePresets.json"), filepath.Join(source, "CMakeUserPresets.json")},
		func(path string) bool { return !isFile(path) })
	for ; len(pending) > 0; pending = pending[1:] {
		path := pending[0]
		if slices.Contains(read, path) {
			continue
		}
		read = append(read, path)
		file, err := readPresetFile(path)
		if err != nil {
			return &Presets{}, fmt.Errorf("the presets in %s cannot be read: %w", path, err)
		}
		for _, name := range file.Include {
			pending = append(pending, anchored(filepath.Dir(path), p.expand(name, &presetEntry{fileDir: filepath.Dir(path)}, 0)))
		}
		p.ConfigurePresets, p.BuildPresets = append(p.ConfigurePresets, file.ConfigurePresets...), append(p.BuildPresets, file.BuildPresets...)
		p.TestPresets, p.WorkflowPresets = append(p.TestPresets, file.TestPresets...), append(p.WorkflowPresets, file.WorkflowPresets...)
	}
	return p, nil
}

func readPresetFile(path string) (file presetFile, err error) {
	if !isFile(path) {
		return file, errors.New("there is no such file")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return file, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &file); err != nil {
		return file, err
	}
	for _, entry := range slices.Concat(file.ConfigurePresets, file.BuildPresets, file.TestPresets, file.WorkflowPresets) {
		if entry == nil {
			return file, errors.New("a preset is null")
		}
		entry.fileDir = filepath.Dir(path)
	}
	return file, nil
}

func (list presetList) named(name string) *presetEntry {
	if i := slices.IndexFunc(list, func(e *presetEntry) bool { return e.Name == name }); i >= 0 {
		return list[i]
	}
	return nil
}

func (list presetList) names() (names []string) {
	for _, entry := range list {
		if !entry.Hidden {
			names = append(names, entry.Name)
		}
	}
	return names
}

// lineage returns a preset and those that it inherits from, in the order in which their fields win.
func (list presetList) lineage(name string) (found presetList) {
	var visit func(name string)
	visit = func(name string) {
		if entry := list.named(name); entry != nil && !slices.Contains(found, entry) {
			found = append(found, entry)
			for _, parent := range entry.Inherits {
				visit(parent)
			}
		}
	}
	visit(name)
	return found
}

// resolved returns a preset with what it inherits, or an empty one if none is offered under that name.
func (list presetList) resolved(name string) presetEntry {
	lineage := list.lineage(name)
	if len(lineage) == 0 || lineage[0].Hidden {
		return presetEntry{}
	}
	whole := presetEntry{Name: name, fileDir: lineage[0].fileDir, Steps: lineage[0].Steps, Environment: map[string]*string{}}
	for _, e := range lineage {
		whole.ConfigurePreset, whole.Configuration = cmp.Or(whole.ConfigurePreset, e.ConfigurePreset), cmp.Or(whole.Configuration, e.Configuration)
		whole.BinaryDir, whole.Generator = cmp.Or(whole.BinaryDir, e.BinaryDir), cmp.Or(whole.Generator, e.Generator)
		for key, value := range e.Environment {
			if _, set := whole.Environment[key]; !set {
				whole.Environment[key] = value
			}
		}
	}
	return whole
}

func (p *Presets) expand(text string, preset *presetEntry, depth int) string {
	return presetMacro.ReplaceAllStringFunc(text, func(macro string) string {
		m := presetMacro.FindStringSubmatch(macro)
		if own := preset.Environment[m[2]]; m[1] == "env" && own != nil && depth < maxPresetDepth {
			// Without its own entry, a variable that names itself comes to an end.
			delete(preset.Environment, m[2])
			defer func() { preset.Environment[m[2]] = own }()
			return p.expand(*own, preset, depth+1)
		} else if m[1] == "env" || m[1] == "penv" {
			return p.env.Get(m[2])
		}
		return map[string]string{
			"sourceDir": p.source, "sourceParentDir": filepath.Dir(p.source), "sourceDirName": filepath.Base(p.source),
			"presetName": preset.Name, "generator": preset.Generator, "fileDir": preset.fileDir, "dollar": "$", "pathListSep": ":",
			"hostSystemName": strings.ToUpper(runtime.GOOS[:1]) + runtime.GOOS[1:],
		}[m[2]]
	})
}

// Names lists the configure presets.
func (p *Presets) Names() []string { return p.ConfigurePresets.names() }

// Find takes the name of a configure, build, test or workflow preset. Where a build and a test preset of
// one name differ in their configure preset, tests says which of them counts.
func (p *Presets) Find(name string, tests bool) (Preset, error) {
	steps := map[string]string{}
	for _, s := range p.WorkflowPresets.resolved(name).Steps {
		steps[s.Type] = cmp.Or(steps[s.Type], s.Name)
	}
	build, test := p.BuildPresets.resolved(cmp.Or(steps["build"], name)), p.TestPresets.resolved(cmp.Or(steps["test"], name))
	wanted := cmp.Or(build.ConfigurePreset, p.ConfigurePresets.resolved(cmp.Or(steps["configure"], name)).Name, test.ConfigurePreset)
	if tests {
		wanted = cmp.Or(test.ConfigurePreset, wanted)
	}
	configure := p.ConfigurePresets.resolved(wanted)
	if configure.Name == "" {
		all := slices.Concat(p.Names(), p.BuildPresets.names(), p.TestPresets.names(), p.WorkflowPresets.names())
		if slices.Sort(all); len(all) == 0 {
			return Preset{}, fmt.Errorf("%s has no presets in a CMakePresets.json: leave out --preset", p.source)
		}
		return Preset{}, fmt.Errorf("there is no preset %.60q: choose one of %s", name, listed(slices.Compact(all)))
	}
	found := Preset{Configure: configure.Name, generator: configure.Generator}
	if configure.BinaryDir == "" { // Build and test presets would look in the wrong folder.
		return found, nil
	}
	found.Folder = anchored(p.source, p.expand(configure.BinaryDir, &configure, 0))
	if build.ConfigurePreset == configure.Name {
		found.Build, found.configuration = build.Name, build.Configuration
	}
	if test.ConfigurePreset == configure.Name && tests {
		found.Test, found.configuration = test.Name, cmp.Or(test.Configuration, found.configuration)
	}
	return found, nil
}

// folders returns the build folders of all configure presets.
func (p *Presets) folders() (folders []string) {
	for _, name := range p.Names() {
		if configure := p.ConfigurePresets.resolved(name); configure.BinaryDir != "" {
			folders = append(folders, anchored(p.source, p.expand(configure.BinaryDir, &configure, 0)))
		}
	}
	return folders
}

func anchored(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// listed joins names for a message.
func listed(names []string) string {
	const room = 400
	return buildlog.Clip(strings.Join(names, ", "), room)
}
