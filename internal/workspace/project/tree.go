package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"lathe/internal/base/home"
	"lathe/internal/workspace/store"
)

// The limits on what a scratch copy holds.
const (
	maxTreeEntries    = 200_000
	maxTreeBytes      = 4 << 30
	maxSiblingEntries = 20_000
)

// MaxTextSize bounds the text files in which paths are looked for and rewritten.
const MaxTextSize = 1 << 20

// CMakeCacheFile marks a folder that CMake has configured.
const CMakeCacheFile = "CMakeCache.txt"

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
	if _, err := p.Store().Load(store.Scopes, &scopes); err != nil {
		return err
	}
	if files == nil && scopes[config] == nil {
		return nil
	}
	scopes[config] = files
	return p.Store().Save(store.Scopes, scopes)
}

// Scope returns the files that a configuration is limited to, or nil for the whole tree.
func (p *Project) Scope(config string) ([]string, error) {
	var scopes map[string][]string
	_, err := p.Store().Load(store.Scopes, &scopes)
	return scopes[config], err
}

// Entry is a file, folder or symbolic link, by absolute path.
type Entry struct {
	Path string
	Info fs.FileInfo
}

// List returns what a configuration's scratch copy holds, each folder before its content.
// The second result names the files and folders outside the project that are among it.
func (p *Project) List(ctx context.Context, config string) (entries []Entry, siblings []string, err error) {
	scope, err := p.Scope(config)
	if err != nil {
		return nil, nil, err
	}
	if scope == nil {
		scope = []string{"."}
	}
	l := lister{root: p.Root}
	l.home, _ = home.Dir(p.Env) // Without a home there is none to leave out.
	if resolved, err := filepath.EvalSymlinks(l.home); err == nil {
		l.home = resolved
	}
	for _, file := range scope {
		if err := l.add(ctx, p.Path(file), maxTreeEntries, math.MaxInt64); errors.Is(err, errTooLarge) {
			return nil, nil, fmt.Errorf("%s holds more than %d files, too much to copy: %s", p.Root, maxTreeEntries, shrinkAdvice)
		} else if err != nil {
			return nil, nil, err
		}
	}
	// A sibling's own build files may name further ones.
	search, maxBytes := newSiblingSearch(p), l.size+maxTreeBytes
	for read := 0; read < len(l.entries); {
		found := search.next(l.entries[read:])
		read = len(l.entries)
		for _, sibling := range found {
			before := l
			if err := l.add(ctx, sibling, min(maxTreeEntries, len(l.entries)+maxSiblingEntries), maxBytes); errors.Is(err, errTooLarge) {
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

const shrinkAdvice = "use a smaller folder as the project, or move data out and link to it"

// Sources returns the C and C++ files of the project, those nearest to the root first. It leaves out other
// projects and CMake's build folders, and looks less far where the root is only the folder around a lone file.
func (p *Project) Sources() (files []string) {
	budget := maxTreeEntries
	if p.Store().Has(store.Scopes) {
		budget = maxSiblingEntries
	}
	state, _ := home.Dir(p.Env) // Without a home there is none to leave out.
	state, _ = filepath.EvalSymlinks(state)
	for queue := []string{"."}; len(queue) > 0 && budget > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(p.Path(queue[0])) // One that cannot be listed offers nothing.
		budget -= len(entries)
		if queue[0] != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == Folder || e.Name() == CMakeCacheFile }) {
			continue
		}
		for _, e := range entries {
			if file := filepath.Join(queue[0], e.Name()); e.Type().IsRegular() && IsSource(file) {
				files = append(files, file)
			} else if e.IsDir() && !strings.HasPrefix(e.Name(), ".") && !slices.Contains(uncopiedFolders, e.Name()) && p.Path(file) != state {
				queue = append(queue, file)
			}
		}
	}
	return files
}

// lister collects entries within the limits.
type lister struct {
	root, home string
	entries    []Entry
	size       int64
}

func (l *lister) add(ctx context.Context, top string, maxEntries int, maxBytes int64) error {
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
		l.entries = append(l.entries, Entry{Path: path, Info: info})
		if l.size += info.Size(); len(l.entries) > maxEntries || l.size > maxBytes {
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

// CheckSize refuses to copy too many of the project's own bytes, and names the files that hold most of them.
func (p *Project) CheckSize(entries []Entry) error {
	const named = 3
	var own []Entry
	var size int64
	for _, e := range entries {
		if _, inside := p.Relative(e.Path); inside && e.Info.Mode().IsRegular() {
			own, size = append(own, e), size+e.Info.Size()
		}
	}
	if size <= maxTreeBytes {
		return nil
	}
	slices.SortStableFunc(own, func(a, b Entry) int { return cmp.Compare(b.Info.Size(), a.Info.Size()) })
	var largest []string
	for _, e := range own[:min(named, len(own))] {
		if file, _ := p.Relative(e.Path); largest == nil || e.Info.Size() > size/100 {
			largest = append(largest, fmt.Sprintf("%s (%s)", file, humanize.IBytes(uint64(e.Info.Size()))))
		}
	}
	return fmt.Errorf("%s holds more than %d GiB, too much to copy, above all %s: %s", p.Root, maxTreeBytes>>30, strings.Join(largest, ", "), shrinkAdvice)
}
