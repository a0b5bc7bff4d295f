package patch

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"lathe/internal/base/disk"
	"lathe/internal/workspace/store"
)

// pendingWrite lets the next call finish a Commit that was cut short.
type pendingWrite struct {
	File string `json:"file"`
	Old  string `json:"old"`
	New  string `json:"new"`
	// InPlace marks a file that may hold a part of each.
	InPlace bool `json:"in_place,omitempty"`
}

// isUnderWay reports whether content is the new text, or on its way there.
func (w pendingWrite) isUnderWay(content string) bool {
	if !w.InPlace || content == w.Old {
		return content == w.New
	}
	for i := range len(content) {
		if (i >= len(w.Old) || content[i] != w.Old[i]) && (i >= len(w.New) || content[i] != w.New[i]) {
			return false
		}
	}
	return len(content) >= min(len(w.Old), len(w.New))
}

// resume finishes in memory a Commit that has begun to write. A file that the user has edited since is left as it is.
func (t *Tree) resume() error {
	begun := false
	for _, w := range t.ledger.Pending {
		f, err := t.open(w.File)
		if err != nil {
			return err
		}
		begun = begun || w.isUnderWay(f.onDisk)
	}
	for _, w := range t.ledger.Pending {
		if f := t.files[w.File]; begun && !f.missing && (f.onDisk == w.Old || w.isUnderWay(f.onDisk)) {
			f.setText(w.New)
		}
	}
	return nil
}

// IsOutdated reports whether another call has changed the ledger since OpenTree.
func (t *Tree) IsOutdated() bool {
	now, err := loadLedger(t.project)
	return err == nil && now.Serial != t.ledger.Serial
}

// Commit writes all changes, or none. The caller holds the project's lock, and has done so since OpenTree.
func (t *Tree) Commit() error {
	if len(t.ledger.Patches) == 0 && !t.project.Store().Has(store.Ledger) {
		return nil
	}
	for name := range t.files {
		disk.RemoveStaged(t.project.Path(name))
	}
	for _, found := range t.present {
		for _, p := range found {
			p.followMoves()
		}
	}
	t.noteStrangers()
	if overlay := t.Overlay(); len(overlay) > 0 {
		if err := t.write(overlay); err != nil {
			return err
		}
		// The files are the truth, and the ledger as it stands already accounts for them.
		_ = t.storeLedger(nil, nil)
	} else if err := t.storeLedger(nil, nil); err != nil {
		return err
	}
	t.removed, t.newBases = nil, nil
	return nil
}

// write replaces files. Whatever may run out of room comes before the first of them changes.
func (t *Tree) write(overlay map[string][]byte) error {
	names := slices.Sorted(maps.Keys(overlay))
	var pending []pendingWrite
	var replacements []*disk.Replacement
	for _, name := range names {
		r, err := disk.NewReplacement(t.project.Path(name), overlay[name])
		if err != nil {
			return fmt.Errorf("%s cannot be patched: %w", name, err)
		}
		if replacements = append(replacements, r); r.Linked || len(names) > 1 {
			pending = append(pending, pendingWrite{name, t.files[name].onDisk, string(overlay[name]), r.Linked})
		}
	}
	// The ledger first expects the old and the new, so that after a crash no hunk is unaccounted for.
	if err := t.storeLedger(t.removed, pending); err != nil {
		return fmt.Errorf("recording the patches failed, so nothing was changed: %w", err)
	}
	if touched, err := t.install(names, replacements); err != nil {
		return errors.Join(err, t.restore(touched))
	}
	for i, name := range names {
		t.files[name].onDisk = string(overlay[name])
		if replacements[i].ReadOnly {
			t.Warnings = append(t.Warnings, name+" is read-only. It was changed all the same, and is still read-only.")
		}
		if replacements[i].Linked {
			t.Warnings = append(t.Warnings, name+" has other hard links. They were kept, so those names show the change too.")
		}
	}
	return nil
}

// install returns the files that may have changed before an error.
func (t *Tree) install(names []string, replacements []*disk.Replacement) (touched []string, err error) {
	for i, name := range names {
		defer disk.RemoveStaged(t.project.Path(name))
		if err := replacements[i].Stage(); err != nil {
			return nil, fmt.Errorf("writing %s failed, so nothing was changed: %w", name, err)
		}
	}
	for _, name := range names {
		if now, err := os.ReadFile(t.project.Path(name)); err != nil || string(now) != t.files[name].onDisk {
			return nil, fmt.Errorf("%s changed while it was being patched, so nothing was written: try again", name)
		}
	}
	for i, name := range names {
		if err := replacements[i].Install(); err != nil {
			return names[:i+1], fmt.Errorf("writing %s: %w", name, err)
		}
	}
	return nil, nil
}

// restore takes back a write that failed. If that fails too, the next call finishes the write instead.
func (t *Tree) restore(names []string) error {
	for _, name := range names {
		path, old := t.project.Path(name), t.files[name].onDisk
		if now, err := os.ReadFile(path); err == nil && string(now) == old {
			continue
		}
		r, err := disk.NewReplacement(path, []byte(old))
		if err == nil {
			err = r.Stage()
		}
		if err == nil {
			err = r.Install()
		}
		if disk.RemoveStaged(path); err != nil {
			return fmt.Errorf("restoring %s: %w", name, err)
		}
	}
	_ = t.storeLedger(t.removed, nil) // A pending write that has not begun is never resumed.
	return nil
}

// storeLedger expects the patches that are present and those in also.
func (t *Tree) storeLedger(also []*record, pending []pendingWrite) error {
	for _, r := range t.ledger.Patches {
		r.Expected = false
	}
	for _, r := range also {
		r.Expected = true
	}
	for _, found := range t.present {
		for _, p := range found {
			p.Expected = true
		}
	}
	t.ledger.Serial++
	t.ledger.Pending = pending
	stored := *t.ledger
	stored.trim()
	return t.project.Store().Save(store.Ledger, stored)
}

// followMoves records the files in which a patch's hunks were found.
func (p *presence) followMoves() {
	for _, f := range p.findings {
		f.hunk.File = f.file.name
	}
}

func (t *Tree) noteStrangers() {
	if len(t.newBases) == 0 {
		return
	}
	patched := map[string]bool{}
	for _, r := range t.ledger.Patches {
		for _, h := range r.Hunks {
			patched[h.File] = true
		}
	}
	strangers := slices.DeleteFunc(slices.Clone(t.withOpenMP()), func(name string) bool { return patched[name] })
	for _, hash := range t.newBases {
		t.ledger.Bases[hash] = base{t.ledger.Bases[hash].Text, strangers}
	}
}
