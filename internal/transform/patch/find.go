package patch

import (
	"bytes"
	"iter"
	"os"
	"slices"
	"strings"
)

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

// findRemnants notes what an edit has left of an expected hunk: a directive, or else a new word of the hunk's,
// of which its function has more than it had.
func (t *Tree) findRemnants(p *presence) {
	for _, f := range p.findings {
		if !p.Expected || f.patched || f.isClean() {
			continue
		}
		was, is, isHome := t.base(f.hunk.File, f.hunk.Base).code(), f.file.source().code(), t.atHome(f, f.file)
		then, now := slices.Clone(was.directives), slices.Clone(is.directives)
		if !f.hasPragma() {
			then, now = nil, nil
			for _, word := range f.after {
				if len(word) > 1 && was.index[word] == nil {
					now = append(now, is.index[word]...)
				}
			}
		}
		then = slices.DeleteFunc(then, func(i int) bool { return was.function(i) != was.function(f.start) })
		if now = slices.DeleteFunc(now, func(j int) bool { return !isHome(j) }); len(now) <= len(then) {
			continue
		}
		distance := func(j int) int { return max(j-f.at, f.at-j) }
		nearest := slices.MinFunc(now, func(x, y int) int { return distance(x) - distance(y) })
		if !f.led || !f.followed || distance(nearest) <= len(f.after) {
			f.remnant = nearest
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
