package patch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/project"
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
			applied = append(applied, Patch{ID: r.ID, File: found[0].findings[0].file.name})
		}
	}
	return applied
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
		content, err := t.project.Snapshot(hash)
		if err != nil {
			return nil, err
		}
		t.bases[hash] = sourceOf(name, string(content))
	}
	return t.bases[hash], nil
}

// Apply adds a pragma, unless it is there already. After an error, usually a *Conflict, nothing has changed.
func (t *Tree) Apply(p Patch) error {
	base, err := t.Base(p)
	if err != nil {
		return err
	}
	h, err := base.hunk(p)
	if err != nil {
		return err
	}
	// The pragma takes the indentation that its loop has now.
	return t.add(p.ID, []Hunk{h}, func(h *Hunk, current *Source, index int) (udiff.Edit, string) {
		if reason := current.obstacle(index, p); reason != nil {
			return udiff.Edit{}, reason.Message
		}
		edit := current.insertion(index, p)
		h.After = edit.New
		return edit, ""
	})
}

// Rewrite is Apply for any hunks, in one file or several. Their bases must be among the project's snapshots.
func (t *Tree) Rewrite(id int, hunks []Hunk) error {
	return t.add(id, slices.Clone(hunks), func(h *Hunk, current *Source, index int) (udiff.Edit, string) {
		if edit, fits := current.splice(*h, t.bases[h.Base], index, h.Before, h.After); fits {
			return edit, ""
		}
		return udiff.Edit{}, editedSinceAnalysis
	})
}

const editedSinceAnalysis = "the code was edited or removed since it was analysed; call gather_data"

// placedEdit is an edit with its file.
type placedEdit struct {
	udiff.Edit
	file *file
}

// add applies all hunks or none. spell returns a hunk's edit at a token, or what stands in its way.
func (t *Tree) add(id int, hunks []Hunk, spell func(h *Hunk, current *Source, index int) (udiff.Edit, string)) error {
	if err := t.turn(true); err != nil || t.Has(id) {
		return err
	}
	if len(hunks) == 0 {
		return fmt.Errorf("suggestion %d changes nothing", id)
	}
	added := &presence{}
	var edits []placedEdit
	for i := range hunks {
		h := &hunks[i]
		f, err := t.locate(id, h)
		if err != nil {
			return err
		}
		edit, problem := spell(h, f.file.source(), f.at)
		if problem == "" && collides(edits, placedEdit{edit, f.file}) {
			problem = "another patch changes the same code; roll that back first"
		}
		if problem != "" {
			return &Conflict{id, h.File, f.file.lineOf(f.at), problem}
		}
		edits, added.findings = append(edits, placedEdit{edit, f.file}), append(added.findings, f)
	}
	for _, h := range hunks {
		if _, known := t.ledger.Bases[h.Base]; !known {
			t.ledger.Bases[h.Base] = base{Text: t.bases[h.Base].text}
			t.newBases = append(t.newBases, h.Base)
		}
	}
	queue(edits)
	added.record = newRecord(id, hunks, t.bases[hunks[0].Base])
	t.ledger.Patches, t.present[id] = append(t.ledger.Patches, added.record), []*presence{added}
	return nil
}

// locate finds the place of a hunk that is yet to be applied.
func (t *Tree) locate(id int, h *Hunk) (*finding, error) {
	base, err := t.snapshot(h.File, h.Base)
	if err != nil {
		return nil, err
	}
	f := &finding{hunk: h, remnant: -1}
	if h.fits(base.text) && base.isBetweenTokens(h.Start) && base.isBetweenTokens(h.end()) {
		f.change = newChange(*h, base)
	}
	if f.change == nil || slices.Equal(f.after, base.code().words[f.start:f.end]) {
		return nil, fmt.Errorf("suggestion %d does not change whole tokens of the analysed %s", id, h.File)
	}
	if f.file, err = t.open(h.File); err != nil {
		return nil, err
	}
	a, found := t.align(f.file, *h), false
	if f.sighting, found = a.place(f.change, h.Subject > 0); found {
		return f, nil
	}
	_, offset := base.gap(f.start)
	conflict := &Conflict{id, h.File, base.line(offset), editedSinceAnalysis}
	if near := a.sightings(f.change); len(near) > 0 {
		conflict.Line = f.file.lineOf(near[0].at)
	}
	return nil, conflict
}

// Rollback removes a patch, if it is there. After an error, usually a *Conflict, nothing has changed.
func (t *Tree) Rollback(id int) error {
	if err := t.turn(false); err != nil {
		return err
	}
	var edits []placedEdit
	for _, p := range t.present[id] {
		var err error
		if edits, err = t.reverse(p, edits); err != nil {
			return err
		}
	}
	queue(edits)
	for _, p := range t.present[id] {
		p.followMoves()
		p.Expected, p.Abandoned, t.removed = false, false, append(t.removed, p.record)
	}
	delete(t.present, id)
	return nil
}

// reverse appends the edits that take out what is there of a patch. A hunk that has gone without a trace needs none.
func (t *Tree) reverse(p *presence, edits []placedEdit) ([]placedEdit, error) {
	for _, f := range p.findings {
		base := t.base(f.hunk.File, f.hunk.Base)
		conflict := &Conflict{p.ID, f.file.name, base.line(f.hunk.Start), "the patch was edited here; undo the edit, or take the patch out by hand"}
		switch {
		case f.patched:
			edit, fits := f.file.source().splice(*f.hunk, base, f.at, f.hunk.After, f.hunk.Before)
			if fits && !collides(edits, placedEdit{edit, f.file}) {
				edits = append(edits, placedEdit{edit, f.file})
				continue
			}
			conflict.Line = f.file.lineOf(f.at)
		case f.remnant >= 0:
			conflict.Line = f.file.lineOf(f.remnant)
		case f.isClean() || !slices.ContainsFunc(p.findings, func(other *finding) bool { return other.file == f.file && other.patched }):
			continue
		case f.run != nil:
			conflict.Line = f.file.lineOf(f.at)
		}
		return nil, conflict
	}
	return edits, nil
}

// RollbackEach rolls back as many of patches as it can, newest first, and returns their ids.
func (t *Tree) RollbackEach(patches []Patch) (done []int, err error) {
	var faults []error
	for _, p := range slices.Backward(patches) {
		if fault := t.Rollback(p.ID); fault != nil {
			faults = append(faults, fault)
		} else {
			done = append(done, p.ID)
		}
	}
	return done, errors.Join(faults...)
}

func collides(edits []placedEdit, e placedEdit) bool {
	return e.file.overlaps(e.Edit) ||
		slices.ContainsFunc(edits, func(other placedEdit) bool { return other.file == e.file && other.Start < e.End && e.Start < other.End })
}

func queue(edits []placedEdit) {
	for _, e := range edits {
		e.file.edits = append(e.file.edits, e.Edit)
	}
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
