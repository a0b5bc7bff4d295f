package patch

import (
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

// HunksTo returns the whole lines that turn the source into another text. The hunks that touch the
// bytes from start to end apply only where all of that code is unchanged.
func (s *Source) HunksTo(file, text string, start, end int) []Hunk {
	after := NewSource([]byte(text))
	var diffs []lcs.Diff
	changesCode := func(d lcs.Diff) bool {
		return s.Between(s.LineStart(d.Start+1), s.LineStart(d.End+1)).Bare() != after.Between(after.LineStart(d.ReplStart+1), after.LineStart(d.ReplEnd+1)).Bare()
	}
	for _, d := range s.diffLines(after) {
		// A hunk must change a token, so new indentation goes with its neighbour. So do lines that only a brace or a blank line parts.
		if last := len(diffs) - 1; last >= 0 && (!changesCode(d) || !changesCode(diffs[last]) ||
			len(s.Between(s.LineStart(diffs[last].End+1), s.LineStart(d.Start+1))) <= 1) {
			diffs[last].End, diffs[last].ReplEnd = d.End, d.ReplEnd
		} else {
			diffs = append(diffs, d)
		}
	}
	for {
		hunks := s.hunksOf(file, after, diffs, start, end)
		lost := s.firstLost(hunks, after)
		if lost < 0 || len(diffs) == 1 {
			return hunks
		}
		i := min(lost, len(diffs)-2)
		diffs[i].End, diffs[i].ReplEnd = diffs[i+1].End, diffs[i+1].ReplEnd
		diffs = slices.Delete(diffs, i+1, i+2)
	}
}

// firstLost returns the first hunk that would not be found at its place in the patched text, or -1.
// That happens where its text repeats the code beside it, and another hunk follows closely.
func (s *Source) firstLost(hunks []Hunk, after *Source) int {
	changes := make([]*change, len(hunks))
	for i, h := range hunks {
		changes[i] = newChange(h, s)
	}
	a, shift := align(s, after, changes), 0
	for i, c := range changes {
		if found := a.sightings(c); len(found) == 0 || !found[0].patched || found[0].at != c.start+shift {
			return i
		}
		shift += len(c.after) - (c.end - c.start)
	}
	return -1
}

func (s *Source) hunksOf(file string, after *Source, diffs []lcs.Diff, start, end int) []Hunk {
	hunks, hasSubject := make([]Hunk, len(diffs)), false
	for i, d := range diffs {
		// The first hunk after the code's start reaches back to it, so that all of the code must be unchanged.
		if back := d.Start + 1 - s.Line(start); !hasSubject && end > start && back > 0 && (i == 0 || diffs[i-1].End < s.Line(start)) {
			d.Start, d.ReplStart = d.Start-back, d.ReplStart-back
		}
		from, to := s.LineStart(d.Start+1), s.LineStart(d.End+1)
		hunks[i] = Hunk{File: file, Base: s.hash, Start: from, Before: s.Text[from:to],
			After: after.Text[after.LineStart(d.ReplStart+1):after.LineStart(d.ReplEnd+1)]}
		if !hasSubject && to >= s.LineStart(s.Line(start)) && to < end {
			hunks[i].Subject, hasSubject = end-to, true
		}
	}
	return hunks
}

// lineEditsTo returns the fewest lines to change, where a hunk also holds unchanged ones.
func (s *Source) lineEditsTo(text string) (edits []udiff.Edit) {
	after := NewSource([]byte(text))
	for _, d := range s.diffLines(after) {
		edits = append(edits, udiff.Edit{Start: s.LineStart(d.Start + 1), End: s.LineStart(d.End + 1), New: text[after.LineStart(d.ReplStart+1):after.LineStart(d.ReplEnd+1)]})
	}
	return edits
}

// AddedLines returns the numbers of the lines that another text has in place of the source's, or besides them.
func (s *Source) AddedLines(text string) (lines []int) {
	for _, d := range s.diffLines(NewSource([]byte(text))) {
		for line := d.ReplStart; line < d.ReplEnd; line++ {
			lines = append(lines, line+1)
		}
	}
	return lines
}

func (s *Source) wholeLines() (lines []string) {
	for line := 1; s.LineStart(line) < len(s.Text); line++ {
		lines = append(lines, s.LineText(line))
	}
	return lines
}

// diffLines returns the fewest lines to change, in few pieces: a new function that resembles its neighbour is one insertion.
func (s *Source) diffLines(after *Source) (diffs []lcs.Diff) {
	was, is := s.wholeLines(), after.wholeLines()
	for _, d := range lcs.DiffLines(was, is) {
		for len(diffs) > 0 {
			last := diffs[len(diffs)-1]
			both := lcs.Diff{Start: last.Start, End: d.End, ReplStart: last.ReplStart, ReplEnd: d.ReplEnd}
			for both.Start < both.End && both.ReplStart < both.ReplEnd && was[both.Start] == is[both.ReplStart] {
				both.Start, both.ReplStart = both.Start+1, both.ReplStart+1
			}
			for both.Start < both.End && both.ReplStart < both.ReplEnd && was[both.End-1] == is[both.ReplEnd-1] {
				both.End, both.ReplEnd = both.End-1, both.ReplEnd-1
			}
			if both.End-both.Start > last.End-last.Start+d.End-d.Start {
				break
			}
			d, diffs = both, diffs[:len(diffs)-1]
		}
		diffs = append(diffs, d)
	}
	return diffs
}
