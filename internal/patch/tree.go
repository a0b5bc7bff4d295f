package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"lathe/internal/project"
)

const ledgerFile = "applied.json"

// ledger records what is applied. It holds whole patches, so that they can be rolled back
// whatever has become of the analysis.
type ledger struct {
	Applied []Patch `json:"applied"`
	Saved   []int   `json:"saved,omitempty"`
}

// Tree is the user's sources with the patches that are applied to them. Changes are made in
// memory, and reach the disk only through Commit.
type Tree struct {
	project *project.Project
	ledger  ledger
	// committed is what was applied when the tree was opened.
	committed []Patch
	bases     map[string]*Source
	// onDisk and edited are by file. A missing file is empty.
	onDisk, edited map[string]*Source
}

// OpenTree reads which patches are applied. One whose pragma has gone from its file, by hand or
// through version control, no longer counts.
func OpenTree(p *project.Project) (*Tree, error) {
	t := &Tree{project: p, bases: map[string]*Source{}, onDisk: map[string]*Source{}, edited: map[string]*Source{}}
	if _, err := p.Load(ledgerFile, &t.ledger); err != nil {
		return nil, err
	}
	type spelling struct{ file, directive string }
	inPlace := map[spelling]int{}
	var missing []merge
	for _, patch := range t.ledger.Applied {
		m, err := t.merge(patch)
		if err != nil {
			return nil, err
		}
		if _, found := m.directive(); found {
			inPlace[spelling{patch.File, patch.Directive}]++
		} else {
			missing = append(missing, m)
		}
	}
	for _, m := range missing {
		// A pragma that nothing else accounts for is this one, on a loop that was edited.
		directive := m.patch.Directive
		if len(m.current.linesWith(directive)) <= len(m.base.linesWith(directive))+inPlace[spelling{m.patch.File, directive}] {
			t.forget(m.patch.ID)
		}
	}
	t.committed = t.Applied()
	return t, nil
}

// Applied returns the applied patches, oldest first.
func (t *Tree) Applied() []Patch {
	return slices.Clone(t.ledger.Applied)
}

// Has reports whether a suggestion is applied.
func (t *Tree) Has(id int) bool {
	return slices.Contains(IDs(t.ledger.Applied), id)
}

// Saved returns the ids last given to Save.
func (t *Tree) Saved() []int {
	return t.ledger.Saved
}

// Save remembers a list of suggestions for later.
func (t *Tree) Save(ids []int) {
	t.ledger.Saved = ids
}

// Apply adds a patch, unless it is there already. After an error, usually a *Conflict, nothing has changed.
func (t *Tree) Apply(p Patch) error {
	if t.Has(p.ID) {
		return nil
	}
	if err := t.edit(p, merge.apply); err != nil {
		return err
	}
	t.ledger.Applied = append(t.ledger.Applied, p)
	return nil
}

// Rollback removes a patch, if it is there. After an error, usually a *Conflict, nothing has changed.
func (t *Tree) Rollback(id int) error {
	i := slices.Index(IDs(t.ledger.Applied), id)
	if i < 0 {
		return nil
	}
	if err := t.edit(t.ledger.Applied[i], merge.rollback); err != nil {
		return err
	}
	t.forget(id)
	return nil
}

// RollbackEach rolls back as many of patches as it can, newest first, and returns their ids.
func (t *Tree) RollbackEach(patches []Patch) (done []int, err error) {
	for _, p := range slices.Backward(patches) {
		if fault := t.Rollback(p.ID); fault != nil {
			err = errors.Join(err, fault)
		} else {
			done = append(done, p.ID)
		}
	}
	return done, err
}

// Overlay returns the content of the files that differ from the disk.
func (t *Tree) Overlay() map[string][]byte {
	overlay := map[string][]byte{}
	for file, source := range t.edited {
		if source.hash != t.onDisk[file].hash {
			overlay[file] = source.Bytes()
		}
	}
	return overlay
}

// Commit writes all changes, or none. The caller holds the project's lock, and has done so since OpenTree.
func (t *Tree) Commit() error {
	overlay := t.Overlay()
	files := slices.Sorted(maps.Keys(overlay))
	for _, file := range files {
		if now, err := os.ReadFile(t.project.Path(file)); err != nil || !bytes.Equal(now, t.onDisk[file].Bytes()) {
			return fmt.Errorf("%s changed while it was being patched, so nothing was written: try again", file)
		}
	}
	for file := range t.onDisk {
		project.RemoveStaged(t.project.Path(file))
	}
	// The ledger first lists the old and the new, so that after a crash no pragma is unaccounted for.
	both := ledger{Applied: t.Applied(), Saved: t.ledger.Saved}
	for _, p := range t.committed {
		if !t.Has(p.ID) {
			both.Applied = append(both.Applied, p)
		}
	}
	if err := t.project.Store(ledgerFile, both); err != nil {
		return err
	}
	for i, file := range files {
		if err := project.ReplaceSource(t.project.Path(file), overlay[file]); err != nil {
			for _, written := range files[:i] {
				err = errors.Join(err, project.ReplaceSource(t.project.Path(written), t.onDisk[written].Bytes()))
			}
			return fmt.Errorf("writing %s: %w", file, err)
		}
	}
	maps.Copy(t.onDisk, t.edited)
	t.committed = t.Applied()
	return t.project.Store(ledgerFile, t.ledger)
}

// Base returns the analysed source that a patch was made from.
func (t *Tree) Base(p Patch) (*Source, error) {
	if t.bases[p.Base] == nil {
		content, err := t.project.Snapshot(p.Base)
		if err != nil {
			return nil, err
		}
		t.bases[p.Base] = NewSource(content)
	}
	return t.bases[p.Base], nil
}

func (t *Tree) forget(id int) {
	t.ledger.Applied = slices.DeleteFunc(t.ledger.Applied, func(p Patch) bool { return p.ID == id })
}

func (t *Tree) edit(p Patch, change func(merge) (*Source, error)) error {
	m, err := t.merge(p)
	if err != nil {
		return err
	}
	changed, err := change(m)
	if err == nil {
		t.edited[p.File] = changed
	}
	return err
}

func (t *Tree) merge(p Patch) (merge, error) {
	base, err := t.Base(p)
	if err != nil {
		return merge{}, err
	}
	if t.edited[p.File] == nil {
		content, err := os.ReadFile(t.project.Path(p.File))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return merge{}, err
		}
		t.onDisk[p.File] = NewSource(content)
		t.edited[p.File] = t.onDisk[p.File]
	}
	m := merge{patch: p, base: base, current: t.edited[p.File]}
	for _, other := range append(t.Applied(), p) {
		if other.File == p.File && other.Prelude != "" {
			m.preludes = append(m.preludes, other.Prelude)
		}
	}
	return m, nil
}
