// Package buildedit writes the edit that adds OpenMP to a plain CMakeLists.txt or Makefile.
// It only inserts text, and declines a build that it cannot read with certainty.
package buildedit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/base/disk"
	"lathe/internal/source"
	"lathe/internal/transform/patch"
	"lathe/internal/workspace/project"
)

// maxBuildFile is far above any file that a person wrote.
const maxBuildFile = 1 << 20

// Edit is the change of a project's build files.
type Edit struct {
	hunks []patch.Hunk
	bases [][]byte
}

// insertion is text with "\n" for the file's line break.
type insertion struct {
	at   int
	text string
}

// need is what must be compiled with OpenMP.
type need struct {
	// files are the patched ones, relative to the root.
	files  []string
	c, cxx bool
	// read returns another file of the project.
	read func(name string) (string, error)
}

var errNamesOpenMP = errors.New("it names OpenMP already")

// For returns the edit that gives OpenMP to the files of some patches. The error says why there is none.
func For(p *project.Project, patches []patch.Patch) (*Edit, error) {
	n, edit := needOf(p, patches), &Edit{}
	names := []string{"CMakeLists.txt"}
	makefiles := []string{"GNUmakefile", "makefile", "Makefile"}
	entries, _ := os.ReadDir(p.Root) // Exact names, since a file system may ignore case.
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == name })
	}
	if i := slices.IndexFunc(makefiles, has); i >= 0 && !has("Makefile.in") && !has("Makefile.am") && !has(project.CMakeCacheFile) {
		names = append(names, makefiles[i])
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !has(name) }) {
		// A Makefile beside a CMakeLists.txt often only calls CMake.
		if err := edit.add(name, n); err != nil && len(edit.hunks) == 0 {
			return nil, fmt.Errorf("%s is not edited, because %w", name, err)
		}
	}
	if len(edit.hunks) == 0 {
		return nil, errors.New("the project's root has no CMakeLists.txt or Makefile that a person wrote")
	}
	return edit, nil
}

func needOf(p *project.Project, patches []patch.Patch) need {
	n := need{read: func(name string) (string, error) {
		if info, err := os.Lstat(p.Path(name)); err != nil || !info.Mode().IsRegular() || info.Size() > maxBuildFile {
			return "", fmt.Errorf("%s is no plain file of up to %d MiB", name, maxBuildFile>>20)
		}
		text, err := os.ReadFile(p.Path(name))
		return string(text), err
	}}
	note := func(file string) (isUnit bool) {
		isC, isCXX := filepath.Ext(file) == ".c", slices.Contains(strings.Fields(".cc .cp .cpp .cxx .c++ .C .CPP"), filepath.Ext(file))
		n.c, n.cxx = n.c || isC, n.cxx || isCXX
		return isC || isCXX
	}
	hasHeader := false
	for _, one := range patches {
		if one.ID != patch.BuildID && !slices.Contains(n.files, one.File) {
			n.files, hasHeader = append(n.files, one.File), !note(one.File) || hasHeader
		}
	}
	if hasHeader { // Any unit may include it.
		for _, file := range p.Sources() {
			note(file)
		}
	}
	return n
}

func (e *Edit) add(name string, n need) error {
	text, err := n.read(name)
	if err != nil {
		return err
	}
	plan := planMake
	if name == "CMakeLists.txt" {
		plan = planCMake
	}
	insertions, err := plan(text, n)
	if err != nil {
		return err
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return a.at - b.at })
	first := len(e.hunks)
	for _, one := range insertions {
		added := strings.ReplaceAll(one.text, "\n", cmp.Or(source.LineBreak(text), "\n"))
		if last := len(e.hunks) - 1; last >= first && e.hunks[last].Start == one.at {
			e.hunks[last].After += added
		} else {
			e.hunks = append(e.hunks, patch.Hunk{File: name, Base: disk.Hash([]byte(text)), Start: one.at, After: added})
		}
	}
	e.bases = append(e.bases, []byte(text))
	return nil
}

// linesAt inserts whole lines at the start of a line, or at the end of a text, whose last line may lack its break.
func linesAt(text string, at int, lines ...string) insertion {
	if at > 0 && text[at-1] != '\n' {
		return insertion{at, "\n" + strings.Join(lines, "\n")}
	}
	return insertion{at, strings.Join(lines, "\n") + "\n"}
}

// String lists what the edit adds, as in "`CFLAGS += -fopenmp` to Makefile".
func (e *Edit) String() string {
	var files []string
	added := map[string][]string{}
	for _, h := range e.hunks {
		if added[h.File] == nil {
			files = append(files, h.File)
		}
		for line := range strings.Lines(strings.TrimSpace(h.After)) {
			if line = "`" + strings.TrimSpace(line) + "`"; h.After == " "+flag {
				line += " in recipes"
			}
			if !slices.Contains(added[h.File], line) {
				added[h.File] = append(added[h.File], line)
			}
		}
	}
	for i, file := range files {
		files[i] = strings.Join(added[file], " and ") + " to " + file
	}
	return strings.Join(files, ", and ")
}

// Apply puts the edit into a tree, as the patch with patch.BuildID.
func (e *Edit) Apply(p *project.Project, tree *patch.Tree) error {
	for _, base := range e.bases {
		if err := p.Store().SaveSnapshot(base); err != nil {
			return err
		}
	}
	return tree.Rewrite(patch.BuildID, e.hunks)
}
