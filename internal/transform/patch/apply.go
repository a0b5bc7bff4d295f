package patch

import (
	"errors"
	"fmt"
	"slices"

	"lathe/internal/base/remedy"

	"github.com/aymanbagabas/go-udiff"
)

// Apply adds a patch, unless it is there already. After an error, usually a *Conflict, nothing has changed.
func (t *Tree) Apply(p Patch) error {
	if p.Rewrite != nil {
		err := t.Rewrite(p.ID, p.Rewrite.Hunks)
		if err == nil {
			t.present[p.ID][0].IsRepair = p.Rewrite.IsRepair
		}
		return err
	}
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

// Rewrite is Apply for any hunks, in one file or several. Their bases must be among the project's snapshots,
// and a hunk with a subject comes before those that lie in it.
func (t *Tree) Rewrite(id int, hunks []Hunk) error {
	return t.add(id, slices.Clone(hunks), func(h *Hunk, current *Source, index int) (udiff.Edit, string) {
		if edit, fits := current.splice(*h, t.bases[h.Base], index, h.Before, h.After); fits {
			return edit, ""
		}
		return udiff.Edit{}, editedSinceAnalysis
	})
}

var (
	errEdited           = remedy.Error("the code was edited or removed since it was analysed; ", remedy.Analyze)
	editedSinceAnalysis = errEdited.Error()
)

// Unwrap keeps the remedy of a conflict that has one.
func (c *Conflict) Unwrap() error {
	if c.Problem == editedSinceAnalysis {
		return errEdited
	}
	return nil
}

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
		f, err := t.locate(id, h, added)
		if err != nil {
			return err
		}
		edit, problem := spell(h, f.file.source(), f.at)
		if h.isInclude() && (slices.Contains(f.file.edits, edit) || t.isShared(id, *h)) {
			added.findings = append(added.findings, f)
			continue
		}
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
			t.ledger.Bases[h.Base] = base{Text: t.bases[h.Base].Text}
			t.newBases = append(t.newBases, h.Base)
		}
	}
	queue(edits)
	added.record = newRecord(id, hunks, t.bases[hunks[0].Base])
	t.ledger.Patches, t.present[id] = append(t.ledger.Patches, added.record), []*presence{added}
	return nil
}

// locate finds the place of a hunk that is yet to be applied, after those of its patch that are placed.
func (t *Tree) locate(id int, h *Hunk, placed *presence) (*finding, error) {
	base, err := t.snapshot(h.File, h.Base)
	if err != nil {
		return nil, err
	}
	f := &finding{hunk: h, remnant: -1}
	if h.fits(base.Text) && base.IsBetweenTokens(h.Start) && base.IsBetweenTokens(h.end()) {
		f.change = newChange(*h, base)
	}
	if f.change == nil || slices.Equal(f.after, base.code().words[f.start:f.end]) {
		return nil, fmt.Errorf("suggestion %d does not change whole tokens of the analysed %s", id, h.File)
	}
	if f.file, err = t.open(h.File); err != nil {
		return nil, err
	}
	a, found := t.align(f.file, *h), false
	if outer := placed.around(f); outer != nil { // By itself it could land in a twin of the subject.
		f.sighting, found = outer.sight(f.change)
	} else {
		f.sighting, found = a.place(f.change, h.Subject > 0)
	}
	if found {
		return f, nil
	}
	_, offset := base.Gap(f.start)
	conflict := &Conflict{id, h.File, base.Line(offset), editedSinceAnalysis}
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
		conflict := &Conflict{p.ID, f.file.name, base.Line(f.hunk.Start), "the patch was edited here; undo the edit, or take the patch out by hand"}
		switch {
		case f.hunk.isInclude() && t.isShared(p.ID, *f.hunk):
			continue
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

// isShared reports whether another patch has made the same hunk. It stays until the last of them goes.
func (t *Tree) isShared(id int, h Hunk) bool {
	for other, presences := range t.present {
		for _, p := range presences {
			if other != id && p.made(h) != nil {
				return true
			}
		}
	}
	return false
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
