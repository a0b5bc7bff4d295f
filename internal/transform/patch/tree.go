package patch

import (
	"slices"

	"lathe/internal/source"
	"lathe/internal/workspace/project"
)

// Tree is the user's sources with the patches that are applied to them. Changes are made in
// memory, and reach the disk only through Commit.
type Tree struct {
	// Warnings says what Commit did that the user may not expect.
	Warnings []string

	project *project.Project
	ledger  *ledger
	files   map[string]*file
	bases   map[string]*Source
	// present has the patches that the sources hold, by id, and changes has all that they may hold, by base.
	present map[int][]*presence
	changes map[string][]*change
	// applying says whether the waiting edits apply patches or roll them back.
	applying bool
	// removed were rolled back since the last Commit.
	removed []*record
	// newBases came into the ledger since then.
	newBases      []string
	parallelFiles []string
}

// OpenTree reads which patches are applied. One that has gone from the sources, by hand or
// through version control, does not count until it is back.
func OpenTree(p *project.Project) (*Tree, error) {
	l, err := loadLedger(p)
	if err != nil {
		return nil, err
	}
	t := &Tree{project: p, ledger: l, files: map[string]*file{}, bases: map[string]*Source{}}
	if err := t.resume(); err != nil {
		return nil, err
	}
	return t, t.survey()
}

// Applied returns the applied patches, oldest first. Each has its ID, and the File that its first hunk is now in.
func (t *Tree) Applied() []Patch {
	var applied []Patch
	for _, r := range t.ledger.Patches {
		if found := t.present[r.ID]; len(found) > 0 && found[0].record == r {
			applied = append(applied, Patch{ID: r.ID, Span: source.Span{Position: source.At(found[0].findings[0].file.name, 0, 0)}})
		}
	}
	return applied
}

// Suggested is Applied without the repairs, which count as the user's code.
func (t *Tree) Suggested() []Patch {
	return slices.DeleteFunc(t.Applied(), func(p Patch) bool { return t.present[p.ID][0].IsRepair })
}

// Has reports whether a suggestion is applied.
func (t *Tree) Has(id int) bool {
	return len(t.present[id]) > 0
}

// LastID returns the highest id that the ledger remembers.
func (t *Tree) LastID() (last int) {
	for _, r := range t.ledger.Patches {
		last = max(last, r.ID)
	}
	return last
}

// Saved returns the ids last given to Save.
func (t *Tree) Saved() []int {
	return t.ledger.Saved
}

// Save remembers a list of suggestions for later.
func (t *Tree) Save(ids []int) {
	t.ledger.Saved = ids
}

// Abandon notes that a patch could not be rolled back, and is to count as the user's code for as long as that is so.
func (t *Tree) Abandon(id int) {
	for _, p := range t.present[id] {
		p.Abandoned = true
	}
}

// IsAbandoned reports whether an applied patch counts as the user's code.
func (t *Tree) IsAbandoned(id int) bool {
	return !slices.ContainsFunc(t.present[id], func(p *presence) bool {
		if !p.Abandoned {
			return true
		}
		_, err := t.reverse(p, nil)
		return err == nil
	})
}

// Base returns the analysed source that a patch was made from.
func (t *Tree) Base(p Patch) (*Source, error) {
	return t.snapshot(p.File, p.Base)
}

func (t *Tree) snapshot(name, hash string) (*Source, error) {
	if t.bases[hash] == nil {
		content, err := t.project.Store().Snapshot(hash)
		if err != nil {
			return nil, err
		}
		t.bases[hash] = sourceOf(name, string(content))
	}
	return t.bases[hash], nil
}

// turn looks at the sources afresh between applying and rolling back, since each needs the other's result.
func (t *Tree) turn(applying bool) error {
	if t.applying == applying {
		return nil
	}
	t.applying = applying
	return t.settle()
}

// settle puts the waiting edits into their files' texts.
func (t *Tree) settle() error {
	edited := false
	for _, f := range t.files {
		if len(f.edits) > 0 {
			f.setText(f.result())
			edited = true
		}
	}
	if !edited {
		return nil
	}
	return t.survey()
}

// Overlay returns the content of the files that differ from the disk.
func (t *Tree) Overlay() map[string][]byte {
	overlay := t.Contents()
	for name, content := range overlay {
		if string(content) == t.files[name].onDisk {
			delete(overlay, name)
		}
	}
	return overlay
}

// Contents returns all files that the ledger knows. Unlike those on disk, they cannot change under the caller.
func (t *Tree) Contents() map[string][]byte {
	contents := map[string][]byte{}
	for name, f := range t.files {
		if !f.missing {
			contents[name] = []byte(f.result())
		}
	}
	return contents
}
