package patch

import (
	"cmp"
	"slices"
)

const (
	// contextWords is how many equal words beside a hunk count as its context.
	contextWords = 8
	// lookahead is how many words decide between a hunk's two sides, where both would fit.
	lookahead = 64
	// A search tries at most maxProbes places, and compares probeWords words on either side of each.
	maxProbes  = 32
	probeWords = 256
)

// change is a hunk in the words of its base.
type change struct {
	// The words from start to end give way to after, and those from end to subjectEnd are what that is about.
	start, end, subjectEnd int
	after                  []string
	// leadStart is where its context begins, which is not before its function's name.
	leadStart int
	// equals do the same for other patches, so that a run cannot tell whose it has met.
	equals []*change
}

func newChange(h Hunk, base *Source) *change {
	c := &change{after: wordsOf(base.lex(h.After))}
	c.start, _ = base.TokenFrom(h.Start)
	c.end, _ = base.TokenFrom(h.end())
	if c.subjectEnd, _ = base.TokenFrom(h.end() + h.Subject); h.Subject == 0 {
		c.subjectEnd = min(c.end+contextWords, len(base.Tokens))
	}
	c.leadStart = max(0, c.start-contextWords)
	c.leadStart += max(0, slices.Index(base.code().words[c.leadStart:c.start], base.code().function(c.start)))
	return c
}

// run is a stretch of the base that a file still has word for word, but for changes that are made in it.
type run struct {
	// from and to are words of the base, and start and end words of the file.
	from, to, start, end int
	// places has the file's word for each of the base's, or -1 where a change took its place.
	places []int
	// made has the word at which each change's text starts.
	made map[*change]int
	// pinned marks a run that holds an end of the file, or a word that both texts have only once.
	pinned bool
}

func (r *run) length() int { return r.to - r.from }

// alignment relates a file to an earlier text of it, in which any of some changes may have been made since.
// Its pinned runs take one pass over the file, and only what they leave open is searched for.
type alignment struct {
	base, file *Source
	// starting and ending have the changes by their start and end.
	starting, ending map[int][]*change
	runs             []*run
}

func align(base, file *Source, changes []*change) *alignment {
	a := &alignment{base: base, file: file, starting: map[int][]*change{}, ending: map[int][]*change{}}
	for _, c := range changes {
		a.starting[c.start], a.ending[c.end] = append(a.starting[c.start], c), append(a.ending[c.end], c)
	}
	for _, c := range changes {
		c.equals = slices.DeleteFunc(slices.Clone(a.starting[c.start]), func(other *change) bool { return other.end != c.end || !slices.Equal(other.after, c.after) })
	}
	was, is := base.code(), file.code()
	reached := make([]bool, len(was.words)+1)
	pin := func(i, j int) {
		if reached[i] {
			return
		}
		r := a.extend(i, j, nil, len(was.words))
		r.pinned, a.runs = true, append(a.runs, r)
		for k := r.from; k < r.to; k++ {
			reached[k] = reached[k] || r.places[k-r.from] >= 0
		}
		reached[len(was.words)] = reached[len(was.words)] || r.to == len(was.words) && r.end == len(is.words)
	}
	pin(0, 0)
	pin(len(was.words), len(is.words))
	for i, word := range was.words {
		if !reached[i] && len(was.index[word]) == 1 && len(is.index[word]) == 1 && !a.areApart(i, is.index[word][0]) {
			pin(i, is.index[word][0])
		}
	}
	return a
}

// extend returns the run through the base's word i and the file's word j, at which made, if not nil, is made.
func (a *alignment) extend(i, j int, made *change, limit int) *run {
	r := &run{made: map[*change]int{}}
	nextI, nextJ := i, j
	if made != nil {
		r.made[made], nextI, nextJ = j, made.end, j+len(made.after)
	}
	r.from, r.start = a.walk(r, i, j, -1, limit)
	slices.Reverse(r.places)
	r.places = append(r.places, slices.Repeat([]int{-1}, nextI-i)...)
	r.to, r.end = a.walk(r, nextI, nextJ, +1, limit)
	return r
}

// walk adds to a run in one direction, and returns where the texts part.
func (a *alignment) walk(r *run, i, j, step, limit int) (int, int) {
	for ; limit >= 0; limit-- {
		for c := a.madeAt(r, i, j, step); c != nil; c = a.madeAt(r, i, j, step) {
			r.made[c] = min(j, j+step*len(c.after))
			r.places = append(r.places, slices.Repeat([]int{-1}, c.end-c.start)...)
			i, j = i+step*(c.end-c.start), j+step*len(c.after)
		}
		// Going backwards, a run would enter a function that merely ends like the base's.
		if a.agreement(i, j, step, 1) == 0 || step < 0 && a.areApart(i-1, j-1) {
			break
		}
		r.places = append(r.places, min(j, j+step))
		i, j = i+step, j+step
	}
	return i, j
}

// areApart reports whether two words lie in functions that are not the same one, not even renamed.
func (a *alignment) areApart(i, j int) bool {
	was, is := a.base.code(), a.file.code()
	old, now := was.function(i), is.function(j)
	return old != now && old != "" && now != "" && (was.index[now] != nil || is.index[old] != nil)
}

// madeAt returns the change that explains the file's next words better than the base does, or nil.
func (a *alignment) madeAt(r *run, i, j, step int) (best *change) {
	changes, words := a.starting[i], a.file.code().words
	if step < 0 {
		changes = a.ending[i]
	}
	explained := 0
	for _, c := range changes {
		first, replaced := min(j, j+step*len(c.after)), c.end-c.start
		if _, done := r.made[c]; done || first < 0 || first+len(c.after) > len(words) || !slices.Equal(words[first:first+len(c.after)], c.after) {
			continue
		}
		with := a.agreement(i+step*replaced, j+step*len(c.after), step, lookahead)
		without := a.agreement(i, j, step, replaced+lookahead)
		isBetter := len(c.after)+with > without
		if without >= replaced { // Both sides fit, so what follows them decides.
			isBetter = with > without-replaced || with == without-replaced && with < lookahead && len(c.after) > replaced
		} else if len(c.after) > 0 {
			isBetter = true
		}
		if isBetter && len(c.after)+with > explained {
			best, explained = c, len(c.after)+with
		}
	}
	return best
}

// agreement counts equal words in one direction. Reaching the ends of both texts together counts as the limit.
func (a *alignment) agreement(i, j, step, limit int) int {
	was, is := a.base.code().words, a.file.code().words
	if step < 0 {
		i, j = i-1, j-1
	}
	for n := range limit {
		baseEnds, fileEnds := i < 0 || i >= len(was), j < 0 || j >= len(is)
		if baseEnds && fileEnds && limit > 1 {
			return limit
		} else if baseEnds || fileEnds || was[i] != is[j] {
			return n
		}
		i, j = i+step, j+step
	}
	return limit
}

// sighting is the place of a change in the file, as one run has it.
type sighting struct {
	*run
	// patched is set if the change is made there.
	patched bool
	// at is the first word of its text, and reach is where the unchanged part of its subject ends.
	at, reach int
	// whole is set if all of the subject is unchanged. led and followed are set if it has its context on that side.
	whole, led, followed bool
}

// sight returns what a run says about a change.
func (r *run) sight(c *change) (sighting, bool) {
	if c.start < r.from || c.end > r.to {
		return sighting{}, false
	}
	s := sighting{run: r, at: r.end, reach: r.end, whole: r.to >= c.subjectEnd}
	s.led, s.followed = r.from <= c.leadStart, s.whole || r.to-c.end >= contextWords
	at, made := r.made[c]
	for _, equal := range c.equals {
		if !made {
			at, made = r.made[equal]
		}
	}
	if made {
		s.patched, s.at = true, at
	} else if c.start < r.to {
		own := r.places[c.start-r.from : max(c.end, c.start+1)-r.from]
		if s.at = own[0]; slices.Contains(own, -1) || own[len(own)-1]-own[0] != len(own)-1 {
			return sighting{}, false // Another change is made within it.
		}
	}
	if last := c.subjectEnd - 1; s.whole && last >= r.from && r.places[last-r.from] >= 0 {
		s.reach = max(s.at, r.places[last-r.from]+1)
	}
	return s, true
}

// isOtherCode reports whether another run explains the same words of the file better.
func (a *alignment) isOtherCode(s sighting, orAsWell bool) bool {
	return slices.ContainsFunc(a.runs, func(r *run) bool {
		return r != s.run && r.start <= s.at && r.end >= s.reach && s.reach > s.at &&
			(orAsWell || !s.pinned || r.length() > s.length() || !s.whole && r.end > s.reach)
	})
}

// sightings returns the places that the pinned runs give a change, the likeliest first.
func (a *alignment) sightings(c *change) (found []sighting) {
	for _, r := range a.runs {
		if s, seen := r.sight(c); seen && !a.isOtherCode(s, false) {
			found = append(found, s)
		}
	}
	return ranked(found)
}

// search looks for one side of a change, followed by up to the given number of its subject's words, at the
// wanted places. It reports false if there were too many to try them all.
func (a *alignment) search(c *change, patched bool, subjectWords int, wanted func(word int) bool) (found []sighting, complete bool) {
	was, is := a.base.code(), a.file.code()
	end := min(c.subjectEnd, c.end+1)
	for end < c.subjectEnd && end-c.end < subjectWords && len(a.starting[end]) == 0 {
		end++
	}
	needle, made := was.words[c.start:end], (*change)(nil)
	if patched {
		needle, made = slices.Concat(c.after, was.words[c.end:end]), c
	}
	places, home := is.occurrences(needle, wanted), was.function(c.start)
	complete = len(places) < maxProbes
	for _, j := range places {
		s, seen := a.extend(c.start, j, made, max(probeWords, c.subjectEnd-c.start)).sight(c)
		twins := was.occurrences(needle, func(i int) bool { return i != c.start && (is.function(j) != home || was.function(i) == home) })
		isCloser := func(twin int) bool { return a.extend(twin, j, nil, probeWords).length() >= s.length() }
		if complete = complete && len(twins) < maxProbes; seen && !a.isOtherCode(s, false) && !slices.ContainsFunc(twins, isCloser) {
			found = append(found, s)
		}
	}
	return ranked(found), complete
}

// isHome reports whether a word of the file is in the function of a change, under its old name or a new one.
func (a *alignment) isHome(c *change, word int) bool {
	was, is := a.base.code(), a.file.code()
	old, now := was.function(c.start), is.function(word)
	return old == now || is.index[old] == nil && was.index[now] == nil
}

// searchBetween returns the first place among some words where a change is made, with its context on one side.
// Failing that, it returns one where the change is not made, with its context on both.
func (a *alignment) searchBetween(c *change, start, end int, isFree func(word int) bool) (unpatched sighting, found bool) {
	for j := start; j <= end; j++ {
		s, seen := a.extend(c.start, j, nil, lookahead).sight(c)
		switch {
		case !seen || s.at != j:
		case s.patched && isFree(j) && (s.led || s.followed || slices.ContainsFunc(c.after, isOpenMP)):
			return s, true
		case !s.patched && s.led && s.followed && !found:
			unpatched, found = s, true
		}
	}
	return unpatched, found
}

func ranked(sightings []sighting) []sighting {
	rank := func(s sighting) int {
		if s.whole {
			return 2
		} else if s.patched {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(sightings, func(x, y sighting) int {
		return cmp.Or(cmp.Compare(rank(y), rank(x)), cmp.Compare(y.length(), x.length()))
	})
	return sightings
}

// place returns where a change can be made. Its subject must be unchanged. Equal code is told apart by its
// surroundings, and where that fails there is no answer: a loop's twin may not be parallel.
func (a *alignment) place(c *change, hasSubject bool) (sighting, bool) {
	found := a.sightings(c)
	if !hasSubject && len(found) > 0 {
		return found[0], true
	}
	found = slices.DeleteFunc(found, func(s sighting) bool { return !s.whole })
	certain := len(found) == 1 && !a.isOtherCode(found[0], true)
	if len(found) == 0 {
		found, certain = a.search(c, false, c.subjectEnd-c.end, func(word int) bool { return a.isHome(c, word) })
		certain = certain && len(found) > 0 && found[0].whole && (len(found) == 1 || found[1].length() < found[0].length())
	}
	if !certain {
		return sighting{}, false
	}
	// A body without braces can grow past its old end.
	grown := a.file.code().isElse(found[0].reach) && !a.base.code().isElse(c.subjectEnd)
	return found[0], !grown
}
