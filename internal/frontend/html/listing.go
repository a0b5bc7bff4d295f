package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

const (
	// margin is how many lines stay in view around a loop or a cited line, and minFold the fewest that are folded away.
	margin, minFold = 4, 10
	// maxLines is how many lines a page has in all before it drops the folded ones, coldest file first.
	maxLines = 100_000
)

// shelf reads each source once.
type shelf struct {
	project  *project.Project
	analysis *pipeline.Analysis
	files    map[string]*file
	opened   []*file
}

// file is a source as it was analysed.
type file struct {
	Name, Anchor string
	Stretches    []stretch
	// Unplaced are the loops whose lines the page does not have.
	Unplaced []*loop

	lines [][]span
	// wanted marks the lines that are never folded.
	wanted []bool
	loops  map[int][]*loop
}

// stretch is consecutive lines. A folded one that was dropped has a Length but no Lines.
type stretch struct {
	Folded bool
	Length int
	Lines  []line
}

type line struct {
	Number int
	Anchor string
	Code   []span
	// Loops start on it, and Indent is its leading space.
	Loops  []*loop
	Indent string
}

func newShelf(p *project.Project, a *pipeline.Analysis) *shelf {
	return &shelf{project: p, analysis: a, files: map[string]*file{}}
}

func (s *shelf) open(name string) *file {
	if s.files[name] == nil {
		f := &file{Name: name, Anchor: fmt.Sprintf("file-%d", len(s.files)), loops: map[int][]*loop{}}
		if source := s.analysis.Source(s.project, name); source != nil {
			f.lines = highlight(source)
		}
		f.wanted = make([]bool, len(f.lines))
		s.files[name], s.opened = f, append(s.opened, f)
	}
	return s.files[name]
}

func (f *file) has(number int) bool { return number >= 1 && number <= len(f.lines) }

func (f *file) anchor(number int) string { return fmt.Sprintf("%s-%d", f.Anchor, number) }

func (f *file) want(first, last int) {
	for i := max(first-1-margin, 0); i < min(last+margin, len(f.wanted)); i++ {
		f.wanted[i] = true
	}
}

// cite keeps a line in view, and returns its anchor and its code without indentation.
func (f *file) cite(number int) (anchor string, code []span) {
	if !f.has(number) {
		return "", nil
	}
	f.want(number, number)
	if code = slices.Clone(f.lines[number-1]); len(code) > 0 {
		code[0].Text = strings.TrimLeft(code[0].Text, " \t")
	}
	return f.anchor(number), code
}

// list puts the loops, hottest first, into their files, and returns the files in that order.
func (s *shelf) list(loops []*loop) []*file {
	rank := map[*file]int{}
	for i, l := range loops {
		f := s.open(l.File)
		if rank[f] = max(rank[f], len(loops)-i); f.has(l.Line) {
			f.loops[l.Line] = append(f.loops[l.Line], l)
			f.want(l.Line, max(l.Line, l.EndLine))
		} else {
			f.Unplaced = append(f.Unplaced, l)
		}
	}
	files := slices.DeleteFunc(s.opened, func(f *file) bool { return len(f.lines)+len(f.Unplaced) == 0 })
	slices.SortStableFunc(files, func(x, y *file) int { return rank[y] - rank[x] })
	total := 0
	for _, f := range files {
		total += len(f.lines)
		f.fold(total <= maxLines)
	}
	return files
}

func (f *file) fold(keepFolded bool) {
	for start, end := 0, 0; start < len(f.lines); start = end {
		for end < len(f.lines) && f.wanted[end] == f.wanted[start] {
			end++
		}
		part := stretch{Folded: !f.wanted[start] && end-start >= minFold, Length: end - start}
		for i := start; i < end && (keepFolded || !part.Folded); i++ {
			part.Lines = append(part.Lines, f.line(i+1))
		}
		f.Stretches = append(f.Stretches, part)
	}
}

func (f *file) line(number int) line {
	l := line{Number: number, Anchor: f.anchor(number), Code: f.lines[number-1], Loops: f.loops[number]}
	slices.SortStableFunc(l.Loops, func(x, y *loop) int { return cmp.Compare(x.Column, y.Column) })
	if len(l.Code) > 0 {
		l.Indent = strings.TrimSuffix(l.Code[0].Text, strings.TrimLeft(l.Code[0].Text, " \t"))
	}
	return l
}
