package terminal

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/frontend/answer"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

const (
	// maxExcerpt is the most lines of a region that are shown in a row, and maxLineLength the most characters of one.
	maxExcerpt    = 12
	maxLineLength = 200
)

// View writes the tools' answers about one project, with the source lines that they name.
type View struct {
	*Printer
	project  *project.Project
	analysis *pipeline.Analysis
	dir      string
	lines    map[string][]string
	// isCurrent is set for an answer about the sources as they are, and not as they were analysed.
	isCurrent bool
}

// About returns a View for a person who stands in dir.
func (p *Printer) About(of *project.Project, dir string) *View {
	a, _ := pipeline.Load(of) // Without one there are no excerpts, and the tool has said why.
	dir, _ = filepath.EvalSymlinks(dir)
	return &View{Printer: p, project: of, analysis: a, dir: dir, lines: map[string][]string{}}
}

func (v *View) close(r answer.Remarks) {
	if tree, err := patch.OpenTree(v.project); err == nil && slices.ContainsFunc(tree.Applied(), func(p patch.Patch) bool { return v.lines[p.File] != nil }) {
		v.printf("%s\n", faint.of("Lines are numbered without lathe's pragmas."))
	}
	v.Warn(r.Warning)
	v.Warn(r.Warnings...)
	v.Note(r.Note)
	v.Note(r.NextStep)
}

// name spells a file so that it can be opened from where the person stands.
func (v *View) name(file string) string {
	path := project.Absolute(nil, v.project.Root, file)
	relative, inside := v.project.Relative(path)
	if !inside {
		return path
	}
	if _, standsInside := v.project.Relative(v.dir); standsInside {
		relative, _ = filepath.Rel(v.dir, path) // Both are absolute.
	}
	return relative
}

func (v *View) locate(at place) string {
	return fmt.Sprintf("%s:%d", v.name(at.File), at.Line)
}

// text returns a line as it was analysed, and whether that is known.
func (v *View) text(at place) (string, bool) {
	file, _ := v.project.Relative(project.Absolute(nil, v.project.Root, at.File))
	if _, read := v.lines[file]; !read && v.isCurrent {
		content, _ := os.ReadFile(v.project.Path(file)) // A file that is gone has no lines.
		v.lines[file] = patch.NewSource(content).Lines()
	} else if !read && v.analysis != nil {
		if v.lines[file] = nil; file != "" {
			if source := v.analysis.Source(v.project, file); source != nil {
				v.lines[file] = source.Lines()
			}
		}
	}
	if at.Line < 1 || at.Line > len(v.lines[file]) {
		return "", false
	}
	line := []rune(strings.TrimRight(strings.ReplaceAll(v.lines[file][at.Line-1], "\t", "    "), " "))
	if len(line) > maxLineLength {
		line = append(line[:maxLineLength], '…')
	}
	return string(line), true
}

// quote returns a line's code for a table.
func (v *View) quote(at place) styled {
	text, _ := v.text(at)
	return styled{faint, strings.TrimSpace(text)}
}

// excerpt writes the start and the end of a region, and each line of the file that has labels.
func (v *View) excerpt(file string, first, last int, labels map[int][]string) {
	shown := []int{last}
	for line := first; line < min(last, first+maxExcerpt-1); line++ {
		shown = append(shown, line)
	}
	for line := range labels {
		shown = append(shown, line)
	}
	shown = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(shown))), func(line int) bool {
		_, known := v.text(place{file, line})
		return !known
	})
	for i, line := range shown {
		width := len(strconv.Itoa(shown[len(shown)-1])) + 2
		if i > 0 && line > shown[i-1]+1 {
			v.printf("%s\n", faint.of("%*s ┊", width, ""))
		}
		text, _ := v.text(place{file, line})
		if v.printf("%s", faint.of("%*d │", width, line)); text != "" {
			v.printf(" %s", text)
		}
		if len(labels[line]) > 0 {
			v.printf("  %s", yellow.of("◀ %s", strings.Join(labels[line], "; ")))
		}
		v.printf("\n")
	}
}

// place is a line of a file, whose path is absolute or relative to the project.
type place answer.Place

// in gives a bare line its file.
func (at place) in(file string) place {
	return place{cmp.Or(at.File, file), at.Line}
}
