package patch

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/source"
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
	if c.ID == BuildID {
		return fmt.Sprintf("the edit of the build: %s:%d: %s", c.File, c.Line, c.Problem)
	}
	return fmt.Sprintf("suggestion %d: %s:%d: %s", c.ID, c.File, c.Line, c.Problem)
}

func (h Hunk) end() int { return h.Start + len(h.Before) }

func (h Hunk) isInclude() bool {
	return h.Before == "" && h.Subject == 0 && strings.HasPrefix(h.After, "#include")
}

func (h Hunk) fits(base string) bool {
	return h.Start >= 0 && h.Subject >= 0 && h.Start <= len(base) && h.Subject <= len(base)-h.end() && base[h.Start:h.end()] == h.Before
}

// hunk returns a pragma as a hunk of the source that it was made from.
func (s *Source) hunk(p Patch) (Hunk, error) {
	edits, err := s.editsOf(p.File, []Patch{p})
	if err != nil {
		return Hunk{}, err
	}
	start := edits[0].Start
	return Hunk{File: p.File, Base: p.Base, Start: start, After: edits[0].New, Subject: max(0, s.LineStart(p.EndLine+1)-start)}, nil
}

// splice returns the edit that turns one side of a hunk, whose tokens start at an index, into the other side.
// Spacing may have changed, as by a formatter. It fails if a comment has, since that is the user's.
func (s *Source) splice(h Hunk, base *Source, index int, old, replacement string) (udiff.Edit, bool) {
	tokens := s.lex(old)
	newline := cmp.Or(source.LineBreak(s.Text), "\n")
	if source.LineBreak(base.Text) != newline {
		replacement = withLineBreak(replacement, newline)
	}
	if len(tokens) == 0 {
		start, found := s.spot(h, base, index, old, replacement)
		return udiff.Edit{Start: start, End: start + len(old), New: replacement}, found
	}
	first, last := s.Tokens[index], s.Tokens[index+len(tokens)-1]
	for _, spelling := range []string{old, withLineBreak(old, newline)} {
		start := first.Start - s.lex(spelling)[0].Start
		if start >= 0 && strings.HasPrefix(s.Text[start:], spelling) && s.joinsAt(start, spelling) {
			return udiff.Edit{Start: start, End: start + len(spelling), New: replacement}, true
		}
	}
	start := s.skip(first.Start, -len(squeeze(old[:tokens[0].Start])))
	end := s.skip(last.Start+len(strings.TrimRight(last.Text, source.Blanks)), len(squeeze(old[tokens[len(tokens)-1].End():])))
	if squeeze(s.Text[start:end]) != squeeze(old) {
		return udiff.Edit{}, false
	}
	top, bottom := s.LineStart(s.Line(start)), s.LineStart(s.Line(end-1)+1)
	if squeeze(s.Text[top:start]+s.Text[end:bottom]) == "" && (replacement == "" || endsLine(replacement)) {
		return udiff.Edit{Start: top, End: bottom, New: replacement}, true
	}
	core := strings.Trim(replacement, source.Blanks)
	// A directive or a // comment needs the line breaks around it.
	return udiff.Edit{Start: start, End: end, New: core}, !strings.Contains(core, "#") && !strings.Contains(core, "//")
}

// spot returns where a side without tokens stands in the gap before a token.
func (s *Source) spot(h Hunk, base *Source, index int, old, replacement string) (int, bool) {
	first, _ := base.TokenFrom(h.Start)
	next, _ := base.TokenFrom(h.end())
	leadStart, _ := base.Gap(first)
	_, trailEnd := base.Gap(next)
	lead, trail := base.Text[min(leadStart, h.Start):h.Start], base.Text[h.end():trailEnd]
	start, end := s.Gap(index)
	switch gap := s.Text[start:end]; {
	case strings.HasPrefix(gap, lead+old) && (gap == lead+old+trail || endsLine(lead)):
		return start + len(lead), true
	case strings.HasSuffix(gap, old+trail) && !endsLine(lead):
		return end - len(trail) - len(old), true
	default:
		top := s.LineStart(s.Line(end))
		return top, old == "" && top >= start && endsLine(replacement) && squeeze(s.Text[top:end]) == ""
	}
}

// joinsAt reports whether text can be cut out at an offset, without leaving indentation behind
// or pulling the next line into a comment.
func (s *Source) joinsAt(start int, text string) bool {
	lead := s.Text[s.LineStart(s.Line(start)):start]
	if !source.IsLineEnd(text[0]) {
		return lead == "" || squeeze(lead) != "" || !endsLine(text)
	}
	next, _ := s.TokenFrom(start)
	gapStart, _ := s.Gap(next)
	probe := s.lex(s.Text[min(gapStart, start):start] + " x")
	return len(probe) > 0 && (next == 0 || s.Tokens[next-1].Kind != source.Directive || gapStart < start)
}

// skip moves an offset over a number of bytes that are no spacing, backwards for a negative one.
func (s *Source) skip(offset, count int) int {
	for ; count < 0 && offset > 0; offset-- {
		if strings.IndexByte(source.Blanks, s.Text[offset-1]) < 0 {
			count++
		}
	}
	for ; count > 0 && offset < len(s.Text); offset++ {
		if strings.IndexByte(source.Blanks, s.Text[offset]) < 0 {
			count--
		}
	}
	return offset
}

var spacing = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "\f", "", "\v", "")

func squeeze(text string) string { return spacing.Replace(text) }

func endsLine(text string) bool { return text != "" && source.IsLineEnd(text[len(text)-1]) }

func withLineBreak(text, newline string) string {
	if own := source.LineBreak(text); own != "" {
		return strings.ReplaceAll(text, own, newline)
	}
	return text
}
