package patch

import (
	"bytes"
	"iter"
	"os"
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

// take settles on the first sighting that no other hunk has taken. Of equally good ones it prefers the expected.
func (f *finding) take(p *presence, in *file, sightings []sighting) {
	sightings = slices.DeleteFunc(sightings, func(s sighting) bool {
		isTelling := s.pinned && (s.followed || p.Expected) || s.followed && (s.led || f.hasPragma())
		return s.patched && (!isTelling || len(f.after) > 0 && in.claimed[s.at])
	})
	if len(sightings) == 0 {
		return
	}
	f.file, f.sighting = in, sightings[0]
	if i := slices.IndexFunc(sightings, func(s sighting) bool { return s.whole && s.patched == p.Expected }); i >= 0 && !f.isClean() {
		f.sighting = sightings[i]
	}
	f.settle(f.sighting)
}

func (f *finding) settle(s sighting) {
	f.sighting = s
	for i := range f.after {
		f.file.claimed[s.at+i] = f.file.claimed[s.at+i] || s.patched
	}
}

// isPlaced reports whether the hunk's place is beyond doubt, so that it need not be looked for elsewhere.
func (f *finding) isPlaced() bool { return f.run != nil && (f.whole || f.led && f.followed) }

// atHome returns the test for a free word in the hunk's own function.
func (t *Tree) atHome(f *finding, in *file) func(word int) bool {
	a := t.align(in, *f.hunk)
	return func(word int) bool { return in.isFree(word) && a.isHome(f.change, word) }
}

// withWholeSubject returns the places of a hunk whose subject is unchanged.
func (t *Tree) withWholeSubject(f *finding, in *file) []sighting {
	a := t.align(in, *f.hunk)
	found := slices.DeleteFunc(a.sightings(f.change), isEdited)
	if !slices.ContainsFunc(found, func(s sighting) bool { return s.patched || s.led }) {
		patched, _ := a.search(f.change, true, f.subjectEnd-f.end, t.atHome(f, in))
		found = append(found, slices.DeleteFunc(patched, isEdited)...)
	}
	return found
}

// withEditedSubject returns the places of a hunk by what is left of its surroundings.
func (t *Tree) withEditedSubject(f *finding, in *file) []sighting {
	a := t.align(in, *f.hunk)
	found := a.sightings(f.change)
	if !slices.ContainsFunc(found, func(s sighting) bool { return s.patched || s.led && s.followed }) {
		patched, _ := a.search(f.change, true, contextWords, t.atHome(f, in))
		unpatched, _ := a.search(f.change, false, contextWords, t.atHome(f, in))
		// A loop that merely starts alike must not pass for the hunk's own.
		alike := append(patched, unpatched...)
		slices.SortStableFunc(alike, func(x, y sighting) int { return y.length() - x.length() })
		found = append(alike, found...)
	}
	return found
}

func isEdited(s sighting) bool { return !s.whole }

func (t *Tree) findWhole(p *presence, f *finding) {
	f.take(p, f.file, t.withWholeSubject(f, f.file))
}

func (t *Tree) findEdited(p *presence, f *finding) {
	if f.run == nil {
		f.take(p, f.file, t.withEditedSubject(f, f.file))
	}
}

// findRenamed follows a hunk whose function is now in another file.
func (t *Tree) findRenamed(p *presence, f *finding) {
	if f.isPlaced() || !p.Expected && !p.hasLeft(f.file) {
		return
	}
	var best []sighting
	var bestFile *file
	function := t.base(f.hunk.File, f.hunk.Base).code().function(f.start)
	for other := range t.heirs(f) {
		if function != "" && !strings.Contains(other.text, function) {
			continue
		}
		found := t.withWholeSubject(f, other)
		if len(found) == 0 {
			found = t.withEditedSubject(f, other)
		}
		// A place without the hunk matters only in a renamed file, where an edited hunk may be.
		found = slices.DeleteFunc(found, func(s sighting) bool {
			return !s.patched && !f.file.missing || !s.whole && !s.led && !s.followed || !other.isFree(s.at) || other.source().code().function(s.at) != function
		})
		if len(found) > 0 && (best == nil || found[0].length() > best[0].length()) {
			best, bestFile = found, other
		}
	}
	f.take(p, bestFile, best)
}

// findMoved follows a hunk whose subject went to another function unchanged.
func (t *Tree) findMoved(p *presence, f *finding) {
	if f.isPlaced() || !p.Expected {
		return
	}
	for _, in := range slices.AppendSeq([]*file{f.file}, t.heirs(f)) {
		a := t.align(in, *f.hunk)
		found, _ := a.search(f.change, true, f.subjectEnd-f.end, in.isFree)
		found = slices.DeleteFunc(append(a.sightings(f.change), found...), func(s sighting) bool { return !s.whole || !s.patched })
		if f.take(p, in, found); f.patched {
			return
		}
	}
}

// heirs yields the other files that a hunk may have gone to.
func (t *Tree) heirs(f *finding) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		for _, name := range t.withOpenMP() {
			if name == f.hunk.File || slices.Contains(t.ledger.Bases[f.hunk.Base].Strangers, name) {
				continue
			}
			if other, err := t.open(name); err == nil && !yield(other) {
				return
			}
		}
	}
}

// findInner finds the hunks within a subject. One may be a mere brace, so it is looked for only where the subject is.
func (t *Tree) findInner(p *presence, outerPatched bool) {
	after := map[*finding]int{}
	for _, f := range p.findings {
		outer := p.around(f)
		if outer == nil || outer.patched != outerPatched {
			continue
		}
		if f.file = outer.file; outer.run == nil {
			if t.findEdited(p, f); f.run == nil && f.hasPragma() {
				t.findRenamed(p, f)
			}
			continue
		}
		if s, seen := outer.sight(f.change); seen && (s.patched && f.file.isFree(s.at) || !s.patched && s.whole) {
			f.settle(s)
		} else if s, seen := t.align(f.file, *f.hunk).searchBetween(f.change, max(outer.at, after[outer]), f.file.source().code().blockEnd(outer.at), f.file.isFree); seen {
			f.settle(s)
		}
		after[outer] = max(after[outer], f.at)
	}
}

// findRemnants notes what an edit has left of an expected hunk: a changed pragma at its place, or its own words elsewhere in its function.
func (t *Tree) findRemnants(p *presence) {
	for _, f := range p.findings {
		if !p.Expected || f.patched || f.isClean() {
			continue
		}
		was, is := t.base(f.hunk.File, f.hunk.Base).code(), f.file.source().code()
		isSurplus := func(at int) bool {
			isHome := t.atHome(f, f.file)
			now := slices.DeleteFunc(slices.Clone(is.index[is.words[at]]), func(j int) bool { return !isHome(j) })
			then := slices.DeleteFunc(slices.Clone(was.index[is.words[at]]), func(i int) bool { return was.function(i) != was.function(f.start) })
			return isHome(at) && len(now) > len(then)
		}
		hasPragma := f.hasPragma()
		var suspects []int
		for at := max(0, f.at-len(f.after)); hasPragma && f.run != nil && at < min(f.at+len(f.after), len(is.words)); at++ {
			if isOpenMP(is.words[at]) {
				suspects = append(suspects, at)
			}
		}
		for _, word := range f.after {
			if isOpenMP(word) || !hasPragma && len(was.index[word]) == 0 && len(word) > 1 {
				suspects = append(suspects, is.index[word]...)
			}
		}
		if i := slices.IndexFunc(suspects, isSurplus); i >= 0 {
			f.remnant = suspects[i]
		}
	}
}

// withOpenMP returns the project's sources that hold a directive.
func (t *Tree) withOpenMP() []string {
	if t.parallelFiles == nil {
		t.parallelFiles = slices.DeleteFunc(append([]string{}, t.project.Sources()...), func(name string) bool {
			content, _ := os.ReadFile(t.project.Path(name)) // What cannot be read holds none.
			return !bytes.Contains(content, []byte("pragma omp"))
		})
	}
	return t.parallelFiles
}
