package patch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"

	"lathe/internal/base/remedy"
)

// Rewrite is a change that is more than one pragma.
type Rewrite struct {
	Steps []Step `json:"steps"`
	Hunks []Hunk `json:"hunks"`
	// IsRepair marks the mending of the user's own OpenMP. Once applied it counts as the user's code, though it can be rolled back.
	IsRepair bool `json:"is_repair,omitempty"`
}

// Step is one transform of a rewrite.
type Step struct {
	Name string `json:"name"`
	// Says is a sentence on what the step does, and why that is safe.
	Says string `json:"says"`
}

// Names returns those of the steps, each once. A nil Rewrite has none.
func (r *Rewrite) Names() (names []string) {
	if r == nil {
		return nil
	}
	for _, step := range r.Steps {
		if !slices.Contains(names, step.Name) {
			names = append(names, step.Name)
		}
	}
	return names
}

// Bases maps each file that a patch changes to the hash of the text that it was made for.
func (p Patch) Bases() map[string]string {
	bases := map[string]string{p.File: p.Base}
	if p.Rewrite != nil {
		for _, h := range p.Rewrite.Hunks {
			bases[h.File] = h.Base
		}
	}
	return bases
}

// Hash identifies the text.
func (s *Source) Hash() string { return s.hash }

// HunksTo returns the whole lines that turn the source into another text. The hunks that touch the
// bytes from start to end apply only where all of that code is unchanged.
func (s *Source) HunksTo(file, text string, start, end int) []Hunk {
	after := NewSource([]byte(text))
	var diffs []lcs.Diff
	changesCode := func(d lcs.Diff) bool {
		return s.Between(s.LineStart(d.Start+1), s.LineStart(d.End+1)).Bare() != after.Between(after.LineStart(d.ReplStart+1), after.LineStart(d.ReplEnd+1)).Bare()
	}
	for _, d := range lcs.DiffLines(s.wholeLines(), after.wholeLines()) {
		// A hunk must change a token, so new indentation goes with its neighbour. So do lines that only a brace or a blank line parts.
		if last := len(diffs) - 1; last >= 0 && (!changesCode(d) || !changesCode(diffs[last]) ||
			len(s.Between(s.LineStart(diffs[last].End+1), s.LineStart(d.Start+1))) <= 1) {
			diffs[last].End, diffs[last].ReplEnd = d.End, d.ReplEnd
		} else {
			diffs = append(diffs, d)
		}
	}
	hunks, hasSubject := make([]Hunk, len(diffs)), false
	for i, d := range diffs {
		// The first hunk after the code's start reaches back to it, so that all of the code must be unchanged.
		if back := d.Start + 1 - s.Line(start); !hasSubject && end > start && back > 0 && (i == 0 || diffs[i-1].End < s.Line(start)) {
			d.Start, d.ReplStart = d.Start-back, d.ReplStart-back
		}
		from, to := s.LineStart(d.Start+1), s.LineStart(d.End+1)
		hunks[i] = Hunk{File: file, Base: s.hash, Start: from, Before: s.Text[from:to],
			After: text[after.LineStart(d.ReplStart+1):after.LineStart(d.ReplEnd+1)]}
		if !hasSubject && to >= s.LineStart(s.Line(start)) && to < end {
			hunks[i].Subject, hasSubject = end-to, true
		}
	}
	return hunks
}

// lineEditsTo returns the fewest lines to change, where a hunk also holds unchanged ones.
func (s *Source) lineEditsTo(text string) (edits []udiff.Edit) {
	after := NewSource([]byte(text))
	for _, d := range lcs.DiffLines(s.wholeLines(), after.wholeLines()) {
		edits = append(edits, udiff.Edit{Start: s.LineStart(d.Start + 1), End: s.LineStart(d.End + 1), New: text[after.LineStart(d.ReplStart+1):after.LineStart(d.ReplEnd+1)]})
	}
	return edits
}

// AddedLines returns the numbers of the lines that another text has in place of the source's, or besides them.
func (s *Source) AddedLines(text string) (lines []int) {
	for _, d := range lcs.DiffLines(s.wholeLines(), NewSource([]byte(text)).wholeLines()) {
		for line := d.ReplStart; line < d.ReplEnd; line++ {
			lines = append(lines, line+1)
		}
	}
	return lines
}

func (s *Source) wholeLines() (lines []string) {
	for line := 1; s.LineStart(line) < len(s.Text); line++ {
		lines = append(lines, s.LineText(line))
	}
	return lines
}

// editsTo returns a rewrite's edits of this source, but for those that others have made already, such as an include.
func (s *Source) editsTo(file string, r *Rewrite, made []udiff.Edit) (edits []udiff.Edit) {
	for _, h := range r.Hunks {
		if edit := (udiff.Edit{Start: h.Start, End: h.end(), New: h.After}); h.File == file && !slices.Contains(made, edit) {
			edits = append(edits, edit)
		}
	}
	return edits
}

// ByFile groups patches under each file that they change.
func ByFile(patches []Patch) map[string][]Patch {
	byFile := map[string][]Patch{}
	for _, p := range patches {
		for file := range p.Bases() {
			byFile[file] = append(byFile[file], p)
		}
	}
	return byFile
}

// Diff returns patches as one unified diff for `patch -p1` in the project root. snapshot reads a text by its hash.
func Diff(snapshot func(hash string) ([]byte, error), patches ...Patch) (string, error) {
	var all strings.Builder
	byFile := ByFile(patches)
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		content, err := snapshot(byFile[file][0].Bases()[file])
		if err != nil {
			return "", err
		}
		text, err := NewSource(content).diffOf(file, byFile[file])
		if err != nil {
			return "", err
		}
		all.WriteString(text)
	}
	return all.String(), nil
}

func (s *Source) diffOf(file string, patches []Patch) (string, error) {
	edits, err := s.editsOf(file, patches)
	if err != nil || len(edits) == 0 {
		return "", err
	}
	if slices.ContainsFunc(patches, func(p Patch) bool { return p.Rewrite != nil }) {
		text, err := udiff.Apply(s.Text, edits)
		if err != nil {
			return "", err
		}
		edits = s.lineEditsTo(text)
	}
	if strings.Contains(file, " ") {
		file += "\t" // Tells patch where the name ends.
	}
	return udiff.ToUnified("a/"+file, "b/"+file, s.Text, edits, udiff.DefaultContextLines)
}

// RenderAs returns the source, which is that of a file, with patches that were made from it.
func (s *Source) RenderAs(file string, patches []Patch) ([]byte, error) {
	edits, err := s.editsOf(file, patches)
	if err != nil {
		return nil, err
	}
	text, err := udiff.Apply(s.Text, edits)
	return []byte(text), err
}

func (s *Source) editsOf(file string, patches []Patch) (edits []udiff.Edit, err error) {
	for _, p := range patches {
		index, found := s.TokenAt(p.Line, p.Column)
		switch {
		case p.Bases()[file] != s.hash, p.Rewrite == nil && !found:
			return nil, remedy.Error("suggestion ", p.ID, " does not fit the analysed ", file, ": ", remedy.Reanalyze)
		case p.Rewrite == nil:
			edits = append(edits, s.insertion(index, p))
		default:
			edits = append(edits, s.editsTo(file, p.Rewrite, edits)...)
		}
	}
	slices.SortStableFunc(edits, func(a, b udiff.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return edits, nil
}
