package patch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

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
