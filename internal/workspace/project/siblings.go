package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/base/disk"
)

// maxClimb is how many folders above the project a sibling may lie.
const maxClimb = 3

var (
	includeLine = regexp.MustCompile(`include[ \t]*["<][^">\n]*/[^">\n]*`)
	climb       = regexp.MustCompile(`\.\.(/\.\.)*`)
	// bareClimb matches a parent that is named for later use, as in -I.. or TOP = ../..
	bareClimb = regexp.MustCompile(`(?m)(-I ?|= *|[)}]/|\( *)\.\.(/\.\.)*/?([\s")]|$)`)
)

// siblingSearch finds what a project's build names outside the project. Those files and folders are
// copied too, since a link would let the build write into them.
type siblingSearch struct {
	project *Project
	found   []string
	// parents holds the folders above the project that some path climbs to, and whether one ends there.
	parents map[string]bool
	text    strings.Builder
}

func newSiblingSearch(p *Project) *siblingSearch {
	s := &siblingSearch{project: p, found: []string{p.Root}, parents: map[string]bool{filepath.Dir(p.Root): false}}
	for _, config := range append(p.ConfigurationNames(), "") {
		files, _ := os.ReadDir(filepath.Join(p.ConfigsDir(), config)) // Copying them reports a fault.
		for _, file := range files {
			if text, err := disk.ReadText(filepath.Join(p.ConfigsDir(), config, file.Name())); err == nil && len(text) <= MaxTextSize {
				s.read(p.Root, string(text))
			}
		}
	}
	return s
}

// read notes the paths in a text, which are relative to dir or to a folder below it.
func (s *siblingSearch) read(dir, text string) {
	s.text.WriteString(text + "\n")
	// Every query comes through here, and the patterns are slow on a long text.
	text = strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !strings.Contains(line, "..") }), "\n")
	for pattern, bare := range map[*regexp.Regexp]bool{climb: false, bareClimb: true} {
		for _, path := range pattern.FindAllString(text, -1) {
			parent := dir
			for range strings.Count(path, "..") {
				parent = filepath.Dir(parent)
				if below, ok := disk.Within(parent, s.project.Root); ok && below != "." && strings.Count(below, "/") < maxClimb {
					s.parents[parent] = s.parents[parent] || bare
				}
			}
		}
	}
}

// next reads more entries, and returns the siblings that it has not returned before.
func (s *siblingSearch) next(entries []Entry) []string {
	known := len(s.found)
	for _, e := range entries {
		isScript := IsBuildFile(e.Path)
		if e.Info.Mode()&fs.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(e.Path); err == nil && isBuildFolder(target) {
				s.add(target)
			}
		} else if e.Info.Mode().IsRegular() && e.Info.Size() <= MaxTextSize && (isScript || IsSource(e.Path)) {
			content, _ := os.ReadFile(e.Path) // The build cannot read it either.
			text := string(content)
			if !isScript {
				text = strings.Join(includeLine.FindAllString(text, -1), "\n")
			}
			s.read(filepath.Dir(e.Path), text)
		}
	}
	text := s.text.String()
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && !IsNameByte(byte(r)) }) {
		words[word] = true
	}
	for parent, bare := range s.parents {
		if parent == "/" {
			continue
		}
		neighbours, _ := os.ReadDir(parent) // One that cannot be listed offers nothing.
		for _, neighbour := range neighbours {
			name, path := neighbour.Name(), filepath.Join(parent, neighbour.Name())
			// A crowded parent must not cost a search of the text for each of its names.
			if !words[name] && !strings.ContainsFunc(name, func(r rune) bool { return r < 0x80 && !IsNameByte(byte(r)) }) {
				continue
			}
			usedBelow := bare && (mentions(text, ")/"+name) || mentions(text, "}/"+name) ||
				strings.Contains(text, `"`+name+"/") || strings.Contains(text, "<"+name+"/"))
			if usedBelow || mentions(text, "../"+name) || mentions(text, path) && isBuildFolder(path) {
				s.add(path)
			}
		}
	}
	slices.Sort(s.found[known:])
	return s.found[known:]
}

func (s *siblingSearch) add(path string) {
	if _, holdsProject := disk.Within(path, s.project.Root); !holdsProject && !disk.WithinAny(s.found, path) {
		s.found = append(s.found, path)
	}
}

// mentions reports whether a path occurs in text as more than the start of a longer name.
func mentions(text, path string) bool {
	for _, spelling := range []string{path, strings.ReplaceAll(path, " ", `\ `)} {
		for _, rest := range strings.Split(text, spelling)[1:] {
			if rest == "" || !IsNameByte(rest[0]) {
				return true
			}
		}
	}
	return false
}

// isBuildFolder reports whether a build may run in a folder, and so write there.
func isBuildFolder(dir string) bool {
	return disk.IsDir(dir) && slices.ContainsFunc([]string{"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", CMakeCacheFile},
		func(name string) bool { return disk.Exists(filepath.Join(dir, name)) })
}

// IsNameByte reports whether a byte may continue a file's name in a script.
func IsNameByte(b byte) bool {
	return b >= 0x80 || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || strings.IndexByte("_-.+", b) >= 0
}
