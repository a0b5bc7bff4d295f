package project

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"lathe/internal/base/disk"
)

// Fingerprint maps each file that an analysis depends on, relative to the root, to its Hash.
type Fingerprint map[string]string

// Inputs is the state of the files that a configuration's analysis depends on.
type Inputs struct {
	Files Fingerprint
	// SourcesModified is the newest source's time. It is for display: staleness goes by content.
	SourcesModified time.Time
}

// Inputs hashes the sources, build files, scripts and settings behind a configuration's analysis,
// and the files in also. Content in overlay is used in place of what is on disk.
func (p *Project) Inputs(ctx context.Context, config string, also []string, overlay map[string][]byte) (Inputs, error) {
	entries, _, err := p.List(ctx, config)
	if err != nil {
		return Inputs{}, err
	}
	inputs := Inputs{Files: Fingerprint{}}
	scripts := []string{p.ScriptPath(config, ExecuteScript), p.ScriptPath(config, CompileScript)}
	if !p.HasScript(config, CompileScript) {
		scripts = append(scripts, p.ScriptPath("", CompileScript))
	}
	paths := slices.Concat(scripts, []string{p.settingsPath(Sequential), p.settingsPath(Profiling)})
	for _, file := range also {
		paths = append(paths, p.Path(file))
	}
	named := wordsOf(scripts)
	generated := cmakeBuildFolders(entries)
	for _, e := range entries {
		inBuildFolder := slices.ContainsFunc(generated, func(dir string) bool { return strings.HasPrefix(e.Path, dir+"/") })
		if e.Info.IsDir() || inBuildFolder || !IsSource(e.Path) && !IsBuildFile(e.Path) && !generatesSource(e.Path) && !isHelper(e, named) {
			continue
		}
		paths = append(paths, e.Path)
		if IsSource(e.Path) && e.Info.ModTime().After(inputs.SourcesModified) {
			inputs.SourcesModified = e.Info.ModTime()
		}
	}
	for _, path := range paths {
		file, _ := filepath.Rel(p.Root, path) // Both are absolute.
		content, found := overlay[file]
		if !found {
			// A file that is missing or unreadable is absent, which is a change too.
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				continue
			}
			if content, err = os.ReadFile(path); err != nil {
				continue
			}
		}
		inputs.Files[file] = disk.Hash(content)
	}
	return inputs, nil
}

// wordsOf returns the words of some scripts, paths cut to their last part. The name of a response file keeps its @.
func wordsOf(scripts []string) map[string]bool {
	words := map[string]bool{}
	for _, script := range scripts {
		text, _ := os.ReadFile(script) // A missing one shows as a change.
		for word := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`;&|()<>", r) }) {
			name := filepath.Base(word)
			if word[0] == '@' && name[0] != '@' {
				name = "@" + name
			}
			words[name] = true
		}
	}
	return words
}

// isHelper reports whether a file is a script or a response file that is among those words.
// Other files that a script names are data or its output, and the program itself.
func isHelper(e Entry, named map[string]bool) bool {
	name := filepath.Base(e.Path)
	switch {
	case named["@"+name]:
		return true
	case !named[name] || !e.Info.Mode().IsRegular():
		return false
	case slices.Contains([]string{".py", ".pl", ".rb", ".awk"}, filepath.Ext(name)):
		return true
	}
	file, err := os.Open(e.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, _ = file.Read(start[:]) // What cannot be read is no script.
	return string(start[:]) == "#!"
}

// generatesSource reports whether a build makes code from a file: a template such as config.h.in, or a grammar.
func generatesSource(path string) bool {
	switch extension := filepath.Ext(path); extension {
	case ".in", ".cmakein":
		return IsSource(strings.TrimSuffix(path, extension))
	default:
		return slices.Contains([]string{".y", ".yy", ".l"}, extension)
	}
}

// Changes lists the files that differ between two fingerprints, sorted.
func (f Fingerprint) Changes(other Fingerprint) []string {
	all := Fingerprint{}
	maps.Copy(all, f)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(file string) bool { return f[file] == other[file] })
}

var buildFileName = regexp.MustCompile(`^((GNUm|M|m)akefile([._-].*)?|[Mm]ake\.\w+|CMakeLists\.txt|CMake(User)?Presets\.json|` +
	`meson\.build|build\.ninja|configure(\.ac)?|.*\.(mk|mak|make|cmake|sh|bash|rsp))$`)

// IsBuildFile reports whether a file is named like a Makefile, a CMake file or a script.
func IsBuildFile(path string) bool {
	name := filepath.Base(path)
	// make.c is a source, make.o its object and make.log a build's output, but make.inc holds settings.
	isOther := IsSource(name) && filepath.Ext(name) != ".inc" || slices.Contains([]string{".o", ".d", ".log", ".out"}, filepath.Ext(name))
	return !isOther && buildFileName.MatchString(name)
}

// cmakeBuildFolders returns the folders that hold only what CMake generated.
func cmakeBuildFolders(entries []Entry) []string {
	var dirs []string
	for _, e := range entries {
		if dir, name := filepath.Split(e.Path); name == CMakeCacheFile && !disk.Exists(dir+"CMakeLists.txt") {
			dirs = append(dirs, filepath.Clean(dir))
		}
	}
	return dirs
}
