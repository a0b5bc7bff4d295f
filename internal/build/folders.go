package build

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// usualFolders are where a project has its build folders, the likeliest first.
var usualFolders = []string{"build", ".", "*", "build/*", "out/build/*"}

// folders are a project's source folder and its build folder, which need not exist yet.
type folders struct {
	source, binary string
	// configured says that binary was found, and passedOver has the other configured folders.
	configured bool
	passedOver []string
}

// generatorFiles tell the build folders of CMake or of Meson.
type generatorFiles struct {
	// project is the file that describes a project, and marker the one that configuring writes into the build folder.
	project, marker string
	sourceOf        func(binary string) string
}

// find takes dir as a build folder or as a source folder. For the latter it prefers a build folder that
// is already configured, since that has the user's options. further may name more of them.
func (g generatorFiles) find(dir string, further []string) (folders, bool) {
	if !isFile(filepath.Join(dir, g.project)) {
		source := g.sourceOf(dir)
		return folders{source: source, binary: dir, configured: true}, source != ""
	}
	var found []string
	add := func(candidates []string) {
		slices.SortStableFunc(candidates, func(a, b string) int { return g.configuredAt(b).Compare(g.configuredAt(a)) })
		for _, binary := range candidates {
			if source, err := filepath.EvalSymlinks(g.sourceOf(binary)); err == nil && source == dir && !slices.Contains(found, binary) {
				found = append(found, binary)
			}
		}
	}
	for _, pattern := range usualFolders {
		markers, _ := fs.Glob(os.DirFS(dir), filepath.Join(pattern, g.marker)) // The patterns are valid.
		for i, marker := range markers {
			markers[i] = filepath.Join(dir, strings.TrimSuffix(marker, g.marker))
		}
		add(markers)
	}
	add(further)
	if len(found) > 0 {
		first := max(0, slices.IndexFunc(found, isGenerated)) // A failed configuration leaves its marker too.
		return folders{dir, found[first], true, slices.DeleteFunc(slices.Clone(found), func(f string) bool { return f == found[first] || !isGenerated(f) })}, true
	}
	binary := filepath.Join(dir, "build")
	entries, err := os.ReadDir(binary)
	if len(entries) > 0 && !isFile(filepath.Join(binary, "meson-logs", "meson-log.txt")) || err != nil && !os.IsNotExist(err) {
		binary += "-lathe" // The name is taken by something other than a setup that failed.
	}
	return folders{source: dir, binary: binary}, true
}

func (g generatorFiles) configuredAt(binary string) (latest time.Time) {
	for _, name := range []string{g.marker, "CMakeFiles/cmake.check_cache"} { // CMake leaves a cache alone that has not changed.
		if info, err := os.Stat(filepath.Join(binary, name)); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

func isGenerated(binary string) bool {
	return isFile(filepath.Join(binary, "build.ninja")) || isFile(filepath.Join(binary, "Makefile"))
}

// choice says which build folder was taken, if there are several.
func (f folders) choice() []string {
	if len(f.passedOver) == 0 {
		return nil
	}
	others := make([]string, len(f.passedOver))
	for i, other := range f.passedOver {
		others[i] = relative(f.source, other)
	}
	return []string{fmt.Sprintf("Of the configured folders, %s was taken. Set directory to build another: %s.", relative(f.source, f.binary), listed(others))}
}

// locate tells the steps where the files are that their output names.
func (f folders) locate(steps []step) []step {
	for i := range steps {
		steps[i].paths.Root, steps[i].paths.Bases = f.source, []string{f.source, f.binary}
	}
	return steps
}

// relative spells an absolute path as an argument of a command that runs in dir.
func relative(dir, path string) string {
	short, _ := filepath.Rel(dir, path) // Both are absolute.
	if strings.HasPrefix(short, "-") {
		return "./" + short
	}
	return cmp.Or(short, path)
}
