package patch

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Hunk replaces some bytes of a file. It starts and ends between tokens, and changes at least one.
// Its anchor is the whole text that it was made for, by which it is found again after edits.
type Hunk struct {
	// File is relative to the project root.
	File string `json:"file"`
	// Base is the hash of that text, and Start is where Before stands in it.
	Base   string `json:"base"`
	Start  int    `json:"start"`
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
	// Subject counts the bytes behind Before that the hunk is about, such as a pragma's loop.
	// The hunk is applied only where their code is unchanged.
	Subject int `json:"subject,omitempty"`
}

// Conflict is a patch that no longer fits its file.
type Conflict struct {
	ID   int
	File string
	// Line is where the trouble is, or where the code was when it cannot be found.
	Line    int
	Problem string
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("suggestion %d: %s:%d: %s", c.ID, c.File, c.Line, c.Problem)
}

func (h Hunk) end() int { return h.Start + len(h.Before) }

func (h Hunk) fits(base string) bool {
	return h.Start >= 0 && h.Subject >= 0 && h.Start <= len(base) && h.Subject <= len(base)-h.end() && base[h.Start:h.end()] == h.Before
}

// hunk returns a pragma as a hunk of the source that it was made from.
func (s *Source) hunk(p Patch) (Hunk, error) {
	edits, err := s.edits(p)
	if err != nil {
		return Hunk{}, err
	}
	start := edits[0].Start
	return Hunk{File: p.File, Base: p.Base, Start: start, After: edits[0].New, Subject: max(0, s.lineStart(p.EndLine+1)-start)}, nil
}

const blanks = " \t\r\n\f\v"

// splice returns the edit that turns one side of a hunk, whose tokens start at an index, into the other side.
// Spacing may have changed, as by a formatter. It fails if a comment has, since that is the user's.
func (s *Source) splice(h Hunk, base *Source, index int, old, replacement string) (udiff.Edit, bool) {
	tokens := s.lex(old)
	newline := cmp.Or(lineBreak(s.text), "\n")
	if lineBreak(base.text) != newline {
		replacement = withLineBreak(replacement, newline)
	}
	if len(tokens) == 0 {
		start, found := s.spot(h, base, index, old, replacement)
		return udiff.Edit{Start: start, End: start + len(old), New: replacement}, found
	}
	first, last := s.tokens[index], s.tokens[index+len(tokens)-1]
	for _, spelling := range []string{old, withLineBreak(old, newline)} {
		start := first.start - s.lex(spelling)[0].start
		if start >= 0 && strings.HasPrefix(s.text[start:], spelling) && s.joinsAt(start, spelling) {
			return udiff.Edit{Start: start, End: start + len(spelling), New: replacement}, true
		}
	}
	start := s.skip(first.start, -len(squeeze(old[:tokens[0].start])))
	end := s.skip(last.start+len(strings.TrimRight(last.text, blanks)), len(squeeze(old[tokens[len(tokens)-1].end():])))
	if squeeze(s.text[start:end]) != squeeze(old) {
		return udiff.Edit{}, false
	}
	top, bottom := s.lineStart(s.line(start)), s.lineStart(s.line(end-1)+1)
	if squeeze(s.text[top:start]+s.text[end:bottom]) == "" && (replacement == "" || endsLine(replacement)) {
		return udiff.Edit{Start: top, End: bottom, New: replacement}, true
	}
	core := strings.Trim(replacement, blanks)
	// A directive or a // comment needs the line breaks around it.
	return udiff.Edit{Start: start, End: end, New: core}, !strings.Contains(core, "#") && !strings.Contains(core, "//")
}

// spot returns where a side without tokens stands in the gap before a token.
func (s *Source) spot(h Hunk, base *Source, index int, old, replacement string) (int, bool) {
	first, _ := base.tokenFrom(h.Start)
	next, _ := base.tokenFrom(h.end())
	leadStart, _ := base.gap(first)
	_, trailEnd := base.gap(next)
	lead, trail := base.text[min(leadStart, h.Start):h.Start], base.text[h.end():trailEnd]
	start, end := s.gap(index)
	switch gap := s.text[start:end]; {
	case strings.HasPrefix(gap, lead+old) && (gap == lead+old+trail || endsLine(lead)):
		return start + len(lead), true
	case strings.HasSuffix(gap, old+trail) && !endsLine(lead):
		return end - len(trail) - len(old), true
	default:
		top := s.lineStart(s.line(end))
		return top, old == "" && top >= start && endsLine(replacement) && squeeze(s.text[top:end]) == ""
	}
}

// joinsAt reports whether text can be cut out at an offset, without leaving indentation behind
// or pulling the next line into a comment.
func (s *Source) joinsAt(start int, text string) bool {
	lead := s.text[s.lineStart(s.line(start)):start]
	if !isLineEnd(text[0]) {
		return lead == "" || squeeze(lead) != "" || !endsLine(text)
	}
	next, _ := s.tokenFrom(start)
	gapStart, _ := s.gap(next)
	probe := s.lex(s.text[min(gapStart, start):start] + " x")
	return len(probe) > 0 && (next == 0 || !s.tokens[next-1].directive || gapStart < start)
}

// skip moves an offset over a number of bytes that are no spacing, backwards for a negative one.
func (s *Source) skip(offset, count int) int {
	for ; count < 0 && offset > 0; offset-- {
		if strings.IndexByte(blanks, s.text[offset-1]) < 0 {
			count++
		}
	}
	for ; count > 0 && offset < len(s.text); offset++ {
		if strings.IndexByte(blanks, s.text[offset]) < 0 {
			count--
		}
	}
	return offset
}

var spacing = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "\f", "", "\v", "")

func squeeze(text string) string { return spacing.Replace(text) }

func endsLine(text string) bool { return text != "" && isLineEnd(text[len(text)-1]) }

func withLineBreak(text, newline string) string {
	if own := lineBreak(text); own != "" {
		return strings.ReplaceAll(text, own, newline)
	}
	return text
}
