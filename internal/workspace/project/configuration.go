package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"lathe/internal/base/disk"
	"lathe/internal/base/remedy"
)

// The file names of a project's scripts.
const (
	CompileScript         = "compile.sh"
	CompileValidateScript = "compile_validate.sh"
	ExecuteScript         = "execute.sh"
	ValidateScript        = "validate.sh"
)

const (
	placeholderMark   = "compile.sh has not been configured yet"
	placeholderScript = "echo '" + placeholderMark + ": call set_compile_script' >&2\nexit 1\n"
	maxNameLength     = 200
)

// Configuration is one way to build and run the project. Its fields are the absolute paths of
// the scripts in effect, which for the builds may be the shared ones.
type Configuration struct {
	Name             string
	Compile, Execute string
	// Validate is empty when there is no such script.
	Validate, CompileValidate string
}

// ConfigurationNames lists the folders of all configurations, sorted.
func (p *Project) ConfigurationNames() []string {
	names := []string{}
	entries, _ := os.ReadDir(p.ConfigsDir()) // An uninitialized project has none.
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && disk.IsDir(filepath.Join(p.ConfigsDir(), name)) {
			names = append(names, name)
		}
	}
	return names
}

// RunnableNames lists the configurations that have an execute.sh.
func (p *Project) RunnableNames() []string {
	return slices.DeleteFunc(p.ConfigurationNames(), func(name string) bool { return !p.HasScript(name, ExecuteScript) })
}

// ScriptPath returns where a configuration's script belongs, or the shared one for config "".
func (p *Project) ScriptPath(config, script string) string {
	return filepath.Join(p.ConfigsDir(), config, script)
}

// HasScript reports whether the script at ScriptPath exists.
func (p *Project) HasScript(config, script string) bool {
	return disk.Exists(p.ScriptPath(config, script))
}

// Script returns the text at ScriptPath, or nil if it cannot be read.
func (p *Project) Script(config, script string) *string {
	content, err := disk.ReadText(p.ScriptPath(config, script))
	if err != nil {
		return nil
	}
	return new(string(content))
}

// CanCompile reports whether the shared build script is a real one, or no configuration needs it.
func (p *Project) CanCompile() bool {
	names := p.RunnableNames()
	needsShared := len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !p.HasScript(name, CompileScript) })
	return !needsShared || isRealScript(p.ScriptPath("", CompileScript))
}

func isRealScript(path string) bool {
	content, err := disk.ReadText(path)
	return err == nil && !strings.Contains(string(content), placeholderMark)
}

// Configuration returns a configuration that is ready to build and run.
func (p *Project) Configuration(name string) (Configuration, error) {
	if err := p.CheckDefined(name); err != nil {
		return Configuration{}, err
	}
	first := func(paths ...string) string {
		if i := slices.IndexFunc(paths, disk.Exists); i >= 0 {
			return paths[i]
		}
		return ""
	}
	c := Configuration{
		Name:     name,
		Compile:  first(p.ScriptPath(name, CompileScript), p.ScriptPath("", CompileScript)),
		Execute:  first(p.ScriptPath(name, ExecuteScript)),
		Validate: first(p.ScriptPath(name, ValidateScript)),
	}
	if !isRealScript(c.Compile) {
		return c, remedy.Error("the project has no build script yet: ", remedy.SetBuild)
	}
	if c.Execute == "" {
		return c, remedy.Error(fmt.Sprintf("configuration %q has no %s: ", name, ExecuteScript), remedy.AddConfiguration)
	}
	c.CompileValidate = first(p.ScriptPath(name, CompileValidateScript), p.ScriptPath("", CompileValidateScript), c.Compile)
	return c, nil
}

// CheckDefined returns an error that lists the configurations, unless name is one of them.
func (p *Project) CheckDefined(name string) error {
	if err := p.checkName(name); err != nil {
		return err
	}
	names := p.ConfigurationNames()
	switch {
	case slices.Contains(names, name):
		return nil
	case len(names) == 0:
		return remedy.Error(fmt.Sprintf("there is no configuration %q, nor any other: ", name), remedy.AddConfiguration)
	default:
		return fmt.Errorf("there is no configuration %q: the defined ones are %s", name, strings.Join(names, ", "))
	}
}

func (p *Project) checkName(name string) error {
	if !p.Initialized() {
		return ErrNotInitialized
	}
	taken := []string{CompileScript, CompileValidateScript, string(Sequential), string(Profiling), string(Hotspot), string(Parallel)}
	if slices.Contains(taken, name) {
		return fmt.Errorf("%q cannot name a configuration, since a shared script or settings file has that name: use one such as \"small\"", name)
	}
	if strings.TrimSpace(name) == "" || name[0] == '.' || len(name) > maxNameLength ||
		strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsControl(r) }) {
		return fmt.Errorf("%q cannot name a configuration: use 1 to %d characters without a slash or a leading dot, such as \"small\"", name, maxNameLength)
	}
	return nil
}

// SetScript writes a configuration's script, creating the configuration if need be, or a shared
// script for config "". It returns the script's path.
func (p *Project) SetScript(config, script, body string) (string, error) {
	if !p.Initialized() {
		return "", ErrNotInitialized
	}
	if config != "" || script == ExecuteScript || script == ValidateScript {
		if err := p.checkName(config); err != nil {
			return "", err
		}
	}
	if strings.TrimSpace(body) == "" {
		return "", fmt.Errorf("the body of %s is empty: give the shell commands to run from the project's root", script)
	}
	// The new script may need files that the old one did not.
	if err := p.SetScope(config, nil); err != nil {
		return "", err
	}
	path := p.ScriptPath(config, script)
	return path, writeScript(path, body)
}

func writeScript(path, body string) error {
	if !strings.HasPrefix(body, "#!") {
		body = "#!/bin/bash\n" + body
	}
	if !strings.HasSuffix(body, "\n") {
		body += "\n"
	}
	if err := disk.WriteFile(path, []byte(body)); err != nil {
		return err
	}
	return os.Chmod(path, 0o755)
}

// DeleteConfiguration removes a configuration's folder and returns its path.
func (p *Project) DeleteConfiguration(name string) (string, error) {
	if err := p.CheckDefined(name); err != nil {
		return "", err
	}
	dir := filepath.Join(p.ConfigsDir(), name)
	if target, err := os.Readlink(dir); err == nil {
		return "", fmt.Errorf("configuration %q is a symbolic link to %s: remove the link by hand", name, target)
	}
	return dir, errors.Join(os.RemoveAll(dir), p.SetScope(name, nil))
}
