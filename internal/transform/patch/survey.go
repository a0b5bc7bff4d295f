package patch

import (
	"slices"
	"strings"
)

// finding is what the sources hold of one hunk.
type finding struct {
	*change
	hunk *Hunk
	// file is where it is now, which need not be where it was written.
	file *file
	// sighting has no run if the hunk's place was not found.
	sighting
	// remnant is a word that seems to be what an edit left of the hunk, or -1.
	remnant int
}

// isClean reports whether the hunk's place is as it was before the patch.
func (f *finding) isClean() bool { return f.run != nil && !f.patched && f.whole && f.led }

func (f *finding) hasPragma() bool { return slices.ContainsFunc(f.after, isOpenMP) }

// survey finds the ledger's patches in the sources. The expected ones have the first pick.
func (t *Tree) survey() error {
	t.present, t.changes = map[int][]*presence{}, map[string][]*change{}
	for _, f := range t.files {
		f.alignments, f.claimed = map[string]*alignment{}, map[int]bool{}
	}
	var expected, others []*presence
	for _, r := range slices.Backward(t.ledger.Patches) {
		p := &presence{record: r}
		for i, h := range r.Hunks {
			home, err := t.open(h.File)
			if err != nil {
				return err
			}
			p.findings = append(p.findings, &finding{hunk: &r.Hunks[i], file: home, remnant: -1})
		}
		if r.Expected {
			expected = append(expected, p)
		} else if p.mayHaveReturned() {
			others = append(others, p)
		}
	}
	all := slices.Concat(expected, others)
	for _, p := range all {
		for _, f := range p.findings {
			f.change = newChange(*f.hunk, t.base(f.hunk.File, f.hunk.Base))
			t.changes[f.hunk.Base] = append(t.changes[f.hunk.Base], f.change)
		}
	}
	// A patch is known by its pragma, so that comes first. An include or a flag may be the user's, or another patch's.
	t.find(all, func(_ *presence, f *finding) bool { return f.hasPragma() })
	t.find(all, func(p *presence, f *finding) bool { return !f.hasPragma() && p.showsPragma() })
	t.find(all, func(p *presence, f *finding) bool {
		return !f.hasPragma() && !p.showsPragma() && (p.Expected || !slices.ContainsFunc(p.findings, (*finding).hasPragma))
	})
	for _, outerPatched := range []bool{true, false} {
		for _, p := range all {
			t.findInner(p, outerPatched)
		}
	}
	for _, p := range expected {
		p.shareIncludes(all)
	}
	for _, p := range all {
		if t.findRemnants(p); p.isPresent() {
			t.present[p.ID] = append(t.present[p.ID], p)
		}
	}
	return nil
}

// find looks for the chosen hunks, by the surest evidence first, so that none takes the place of its twin.
func (t *Tree) find(all []*presence, chosen func(*presence, *finding) bool) {
	for _, step := range []func(*presence, *finding){t.findWhole, t.findEdited, t.findRenamed, t.findMoved} {
		for _, p := range all {
			for _, f := range p.findings {
				if !f.patched && !f.isClean() && p.around(f) == nil && chosen(p, f) {
					step(p, f)
				}
			}
		}
	}
}

// presence is what the sources hold of one patch.
type presence struct {
	*record
	findings []*finding
}

// around returns the hunk in whose subject another one lies, as the pragma of a loop that is rewritten, or nil.
func (p *presence) around(f *finding) *finding {
	for _, outer := range p.findings {
		if outer != f && outer.hunk.Base == f.hunk.Base && outer.hunk.Subject > 0 && outer.hunk.Start < f.hunk.Start && f.start <= outer.subjectEnd {
			return outer
		}
	}
	return nil
}

// made returns where the patch has made a hunk, or nil.
func (p *presence) made(h Hunk) *finding {
	for _, f := range p.findings {
		if f.patched && *f.hunk == h {
			return f
		}
	}
	return nil
}

// shareIncludes gives a patch the includes that another one has claimed, since they are written once for all.
func (p *presence) shareIncludes(others []*presence) {
	for _, f := range p.findings {
		for i := 0; i < len(others) && !f.patched && f.hunk.isInclude() && p.showsPragma(); i++ {
			if shared := others[i].made(*f.hunk); shared != nil {
				f.file, f.sighting = shared.file, shared.sighting
			}
		}
	}
}

// mayHaveReturned spares most queries the search for patches that were rolled back.
func (p *presence) mayHaveReturned() bool {
	return !slices.ContainsFunc(p.findings, func(f *finding) bool { return strings.Contains(f.hunk.After, openMP) }) ||
		slices.ContainsFunc(p.findings, func(f *finding) bool { return f.file.hasPragmas || p.hasLeft(f.file) })
}

// hasLeft reports whether a file is gone, or has lost the patch's function.
func (p *presence) hasLeft(f *file) bool {
	return f.missing || f.name == p.Hunks[0].File && !strings.Contains(f.text, p.Function)
}

func (p *presence) showsPragma() bool {
	return slices.ContainsFunc(p.findings, func(f *finding) bool { return f.patched && f.hasPragma() })
}

func (p *presence) isPresent() bool {
	all := true
	for _, f := range p.findings {
		if f.remnant >= 0 || f.patched && (p.Expected || f.hasPragma()) {
			return true
		}
		all = all && f.patched
	}
	return all
}
