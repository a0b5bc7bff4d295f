// Package project knows a project: its configurations and recorded runs, which have DiscoPoP's
// format, the files that belong to it, and its locks.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/cache"
	"lathe/internal/base/disk"
	"lathe/internal/base/proc"
	"lathe/internal/base/remedy"
	"lathe/internal/workspace/store"
)

// Folder is the name of the folder that makes a directory a project.
const Folder = ".discopop"

// ErrNotInitialized is for a directory that has no configurations folder yet.
var ErrNotInitialized = remedy.Error("the project is not initialized: ", remedy.Initialize, " first")

// Project is a directory as one caller sees it.
type Project struct {
	// Root is absolute, with symbolic links resolved.
	Root string
	// Env is the caller's environment, which the project's scripts inherit.
	Env proc.Env
	// Cache may be nil, which keeps nothing.
	Cache *cache.Cache
	// Purpose names the caller's work to those who wait for its locks. It may be empty.
	Purpose string
	// ScratchDir, if set, holds the scratch copies.
	ScratchDir string
	// Spelling is the absolute path by which the caller named Root.
	Spelling string
}

// Open finds the directory at path, which may be relative to dir or start with "~/".
func Open(env proc.Env, dir, path string) (*Project, error) {
	if strings.TrimSpace(path) == "" {
		return nil, errors.New("the project path is empty: give the folder that holds the sources")
	}
	spelling := Absolute(env, dir, path)
	root, err := filepath.EvalSymlinks(spelling)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist: give the folder that holds the sources", spelling)
	} else if err != nil {
		return nil, err
	}
	if !disk.IsDir(root) {
		return nil, fmt.Errorf("%s is not a directory: give the folder that holds it, %s", spelling, filepath.Dir(spelling))
	}
	if root == "/" {
		return nil, errors.New("the root directory cannot be a project: move the sources into a folder")
	}
	return &Project{Root: root, Env: env, Spelling: spelling}, nil
}

// Absolute resolves a path that a caller typed in dir.
func Absolute(env proc.Env, dir, path string) string {
	if home := env.Get("HOME"); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = filepath.Join(home, path[1:])
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return withLostBytes(filepath.Clean(path))
}

// AsInJSON returns a name as a tool's arguments and answers carry it: with U+FFFD for each byte that is not UTF-8.
func AsInJSON(name string) string { return string([]rune(name)) }

// withLostBytes undoes AsInJSON, where just one file fits.
func withLostBytes(path string) string {
	if !strings.Contains(path, "\ufffd") || disk.Exists(path) {
		return path
	}
	dir, name := withLostBytes(filepath.Dir(path)), filepath.Base(path)
	entries, _ := os.ReadDir(dir) // The caller reports a path that leads nowhere.
	if entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return AsInJSON(e.Name()) != name }); len(entries) == 1 {
		name = entries[0].Name()
	}
	return filepath.Join(dir, name)
}

// Path returns the absolute path of a file given relative to the root.
func (p *Project) Path(file string) string {
	return filepath.Join(p.Root, filepath.FromSlash(file))
}

// Relative is the inverse of Path. It reports false for a path outside the project.
func (p *Project) Relative(path string) (string, bool) {
	return disk.Within(p.Root, path)
}

// Initialized reports whether the project has a configurations folder.
func (p *Project) Initialized() bool {
	return disk.IsDir(p.ConfigsDir())
}

// ConfigsDir is the folder of the shared scripts and settings, and of each configuration's folder.
func (p *Project) ConfigsDir() string {
	return filepath.Join(p.Root, Folder, "project", "configs")
}

// Store returns lathe's own files of the project.
func (p *Project) Store() store.Store { return store.Store{Dir: p.dataDir(), Cache: p.Cache} }

func (p *Project) dataDir() string {
	return filepath.Join(p.Root, Folder, "lathe")
}

// Init creates the settings files and the placeholder build script that are missing.
// It returns the project-relative paths that it created and those that it left.
func (p *Project) Init(seq Settings) (created, skipped []string, err error) {
	if disk.Exists(p.settingsPath(Sequential)) {
		if seq, err = p.Settings(Sequential); err != nil {
			return nil, nil, err
		}
	}
	create := func(path string, write func() error) error {
		name, _ := p.Relative(path)
		if disk.Exists(path) {
			skipped = append(skipped, name)
			return nil
		}
		created = append(created, name)
		return write()
	}
	for _, kind := range []SettingsKind{Sequential, Profiling, Hotspot, Parallel} {
		path := p.settingsPath(kind)
		if err := create(path, func() error { return writeJSON(path, seq.derive(kind)) }); err != nil {
			return nil, nil, err
		}
	}
	path := filepath.Join(p.ConfigsDir(), CompileScript)
	err = create(path, func() error { return writeScript(path, placeholderScript) })
	return created, skipped, err
}
