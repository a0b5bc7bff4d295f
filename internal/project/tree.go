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
	maxTreeEntries    = 200_000
	maxTreeBytes      = 4 << 30
	maxSiblingEntries = 20_000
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
// The second result names the files and folders outside the project that are among it.
func (p *Project) list(ctx context.Context, config string) (entries []entry, siblings []string, err error) {
	scope, err := p.Scope(config)
	if err != nil {
		return nil, nil, err
	}
	if scope == nil {
		scope = []string{"."}
	}
	l := lister{root: p.Root}
	l.home, _ = Home(p.Env) // Without a home there is none to leave out.
	if resolved, err := filepath.EvalSymlinks(l.home); err == nil {
		l.home = resolved
	}
	for _, file := range scope {
		if err := l.add(ctx, p.Path(file), maxTreeEntries); errors.Is(err, errTooLarge) {
			return nil, nil, fmt.Errorf("%s holds more than %d files or %d GiB, too much to copy: "+
				"use a smaller folder as the project, or move data out and link to it", p.Root, maxTreeEntries, maxTreeBytes>>30)
		} else if err != nil {
			return nil, nil, err
		}
	}
	// A sibling's own build files may name further ones.
	search := newSiblingSearch(p)
	for read := 0; read < len(l.entries); {
		found := search.next(l.entries[read:])
		read = len(l.entries)
		for _, sibling := range found {
			before := l
			if err := l.add(ctx, sibling, min(maxTreeEntries, len(l.entries)+maxSiblingEntries)); errors.Is(err, errTooLarge) {
				// The name may be a coincidence, so this is no error. A build that needs it says what is missing.
				l = before
			} else if err != nil {
				return nil, nil, err
			} else {
				siblings = append(siblings, sibling)
			}
		}
	}
	return l.entries, siblings, nil
}

var errTooLarge = errors.New("too large to copy")

// lister collects entries within the limits.
type lister struct {
	root, home string
	entries    []entry
	size       int64
}

func (l *lister) add(ctx context.Context, top string, maxEntries int) error {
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
		case d.IsDir() && path != l.root && (path == l.home || slices.Contains(uncopiedFolders, d.Name())):
			return fs.SkipDir
		}
		l.entries = append(l.entries, entry{path, info})
		if l.size += info.Size(); len(l.entries) > maxEntries || l.size > maxTreeBytes {
			return errTooLarge
		}
		return ctx.Err()
	}
	// A file that was asked for by name is wanted for its content, even behind a link.
	if info, err := os.Stat(top); err == nil && info.Mode().IsRegular() {
		return visit(top, fs.FileInfoToDirEntry(info), nil)
	}
	return filepath.WalkDir(top, visit)
}
