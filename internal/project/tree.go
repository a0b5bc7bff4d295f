package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on what a scratch copy holds.
const (
	maxTreeEntries = 200_000
	maxTreeBytes   = 4 << 30
)

const scopesFile = "scopes.json"

var (
	sourceExtensions = strings.Fields(".c .cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++ .inc .inl .ipp .tpp .tcc")
	// CMakeFiles is tied to the path and the compiler that it was configured with.
	uncopiedFolders = []string{Folder, ".git", ".hg", ".svn", "CMakeFiles"}
)

// IsSource reports whether a file's name is that of C or C++ code.
func IsSource(name string) bool {
	return slices.Contains(sourceExtensions, strings.ToLower(filepath.Ext(name)))
}

// SetScope limits a configuration to the given files and folders, relative to the root, so that
// a lone source in a large folder does not have that folder copied. Nil lifts the limit.
func (p *Project) SetScope(config string, files []string) error {
	scopes := map[string][]string{}
	if _, err := p.Load(scopesFile, &scopes); err != nil {
		return err
	}
	if files == nil && scopes[config] == nil {
		return nil
	}
	scopes[config] = files
	return p.Store(scopesFile, scopes)
}

// Scope returns the files that a configuration is limited to, or nil for the whole tree.
func (p *Project) Scope(config string) ([]string, error) {
	var scopes map[string][]string
	_, err := p.Load(scopesFile, &scopes)
	return scopes[config], err
}

// entry is a file, folder or symbolic link, by absolute path.
type entry struct {
	path string
	info fs.FileInfo
}

// list returns what a configuration's scratch copy holds, each folder before its content.
func (p *Project) list(ctx context.Context, config string) ([]entry, error) {
	scope, err := p.Scope(config)
	if err != nil {
		return nil, err
	}
	if scope == nil {
		scope = []string{"."}
	}
	home, _ := Home(p.Env) // Without a home there is none to leave out.
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	var entries []entry
	var size int64
	visit := func(path string, d fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = d.Info()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
			return nil // The build, which runs as the same user, cannot read it either.
		case err != nil:
			return err
		case d.IsDir() && path != p.Root && (path == home || slices.Contains(uncopiedFolders, d.Name())):
			return fs.SkipDir
		}
		entries = append(entries, entry{path, info})
		if size += info.Size(); len(entries) > maxTreeEntries || size > maxTreeBytes {
			return fmt.Errorf("%s holds more than %d files or %d GiB, too much to copy for each build: "+
				"use a smaller folder as the project, or move data out and link to it", p.Root, maxTreeEntries, maxTreeBytes>>30)
		}
		return ctx.Err()
	}
	for _, file := range scope {
		// A file that was asked for by name is wanted for its content, even behind a link.
		if info, err := os.Stat(p.Path(file)); err == nil && info.Mode().IsRegular() {
			if err := visit(p.Path(file), fs.FileInfoToDirEntry(info), nil); err != nil {
				return nil, err
			}
		} else if err := filepath.WalkDir(p.Path(file), visit); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
