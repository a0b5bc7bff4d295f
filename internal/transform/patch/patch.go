// Package patch turns a loop's verdict into hunks of bytes, and puts them into the user's
// files and takes them out again. It never reprints code: every other byte stays as it was.
package patch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/engine/verdict"
)

const directiveStart = "#pragma omp parallel for"

// Patch is the pragma for one loop.
type Patch struct {
	// ID is the suggestion's.
	ID int `json:"id"`
	// File is relative to the project root.
	File string `json:"file"`
	// Base is the hash of the analysed source, to which the position refers.
	Base    string `json:"base"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	EndLine int    `json:"end_line"`
	// Directive is the whole #pragma line, and Prelude a statement that goes before it, or empty.
	Directive string `json:"directive"`
	Prelude   string `json:"prelude,omitempty"`
	// Guard is the condition under which the loop is parallel. The Directive ends with it.
	Guard string `json:"guard,omitempty"`
}

// Ending returns the end of the Directive with added clauses, of which an `if` is the last. A directive takes only one `if`.
func (p Patch) Ending(clauses string) string {
	if p.Guard == "" {
		return clauses
	}
	others, condition, _ := strings.Cut(clauses, "if(")
	return strings.TrimSpace(strings.TrimSpace(others) + " if(" + verdict.Conjunction(p.Guard, strings.TrimSuffix(condition, ")")) + ")")
}

// IDs returns the ids of patches, in their order.
func IDs(patches []Patch) []int {
	ids := make([]int, len(patches))
	for i, p := range patches {
		ids[i] = p.ID
	}
	return ids
}

// Patch returns the patch, without an id, for a loop of this source that has a pragma,
// or the reason why none can be placed.
func (s *Source) Patch(loop verdict.Loop) (Patch, *verdict.Reason) {
	p := Patch{
		File: loop.File, Base: s.hash, Line: loop.Line, Column: loop.Column, EndLine: max(loop.Line, loop.EndLine),
		Directive: strings.Join(append([]string{directiveStart}, loop.Pragma.Clauses...), " "),
		Prelude:   strings.TrimSpace(loop.Pragma.Prelude), Guard: loop.Pragma.Guard,
	}
	p.Directive = strings.TrimSpace(p.Directive + " " + p.Ending(""))
	index, found := s.tokenAt(p.Line, p.Column)
	// A line break after a stray backslash would be spliced away.
	if !found || !isWordByte(s.tokens[index].text[0]) || index > 0 && s.tokens[index-1].text == `\` {
		return Patch{}, Refusal(fmt.Sprintf("line %d does not spell the loop out, so a pragma has no place", p.Line),
			"write the loop outside the macro or #line directive")
	}
	return p, s.obstacle(index, p)
}

// Refusal returns the reason for a loop that is parallel but gets no patch.
func Refusal(message, hint string) *verdict.Reason {
	return &verdict.Reason{Kind: verdict.NotPatchable, Message: message, Hint: hint}
}

var (
	// loopPragma matches the pragmas that must stand directly before their loop.
	loopPragma = regexp.MustCompile(`^(?:#\s*pragma\s+|")(omp|acc|(no)?unroll\w*|ivdep|simd|(no)?vector|loop_count|GCC\s+(ivdep|unroll|novector)|clang\s+loop)\b`)
	// parallelFor matches the directives that lathe writes, also after the user has tuned them.
	parallelFor = regexp.MustCompile(`^#\s*pragma\s+omp\s+parallel\s+for\b`)
)

// obstacle says why p cannot go before the token at index, or returns nil.
func (s *Source) obstacle(index int, p Patch) *verdict.Reason {
	before := index - 1
	for ; before >= 0; before-- {
		t := s.tokens[before]
		if before >= 3 && s.tokens[before-3].text == "_Pragma" {
			t, before = s.tokens[before-1], before-3
		} else if !t.directive {
			break
		}
		if !loopPragma.MatchString(t.text) {
			continue
		}
		message := fmt.Sprintf("line %d already gives the loop `%s`", s.line(t.start), strings.TrimSpace(t.text))
		if parallelFor.MatchString(t.text) {
			return &verdict.Reason{Kind: verdict.AlreadyParallel, Message: message}
		}
		return Refusal(message+", and only one pragma can stand next to it", "remove that pragma")
	}
	// A statement before the sole body of an if or a loop would take the body's place.
	if p.Prelude != "" && (before < 0 || !slices.Contains([]string{";", "{", "}"}, s.tokens[before].text)) {
		return Refusal(fmt.Sprintf("the pragma needs `%s` before it, where no statement can be added", p.Prelude),
			"put braces around the loop")
	}
	return nil
}

// insertion returns the edit that puts p before the token at index. The new lines take the
// indentation and the line break of the loop's own line, which is split if the loop does not start it.
func (s *Source) insertion(index int, p Patch) udiff.Edit {
	offset := s.tokens[index].start
	line := s.line(offset)
	start := s.lineStart(line)
	lead := s.text[start:offset]
	indent := lead[:len(lead)-len(strings.TrimLeft(lead, " \t"))]
	newline := cmp.Or(lineBreak(s.text[offset:]), lineBreak(s.text), "\n")
	if strings.HasSuffix(s.text[:offset], "\r") {
		newline = "\r" // A "\n" would merge with that one.
	}

	text := indent + p.Directive + newline
	if p.Prelude != "" {
		text = indent + p.Prelude + newline + text
	}
	continued := line > 1 && strings.HasSuffix(strings.TrimRight(s.lineText(line-1), " \t\r\n"), `\`)
	if lead == indent && !continued {
		return udiff.Edit{Start: start, End: start, New: text}
	}
	return udiff.Edit{Start: offset, End: offset, New: newline + text + indent}
}

// edits returns the insertions of patches that were made from this source.
func (s *Source) edits(patches ...Patch) ([]udiff.Edit, error) {
	edits := make([]udiff.Edit, len(patches))
	for i, p := range patches {
		index, found := s.tokenAt(p.Line, p.Column)
		if !found || p.Base != s.hash {
			return nil, fmt.Errorf("suggestion %d does not fit the analysed %s: call gather_data with force", p.ID, p.File)
		}
		edits[i] = s.insertion(index, p)
	}
	return edits, nil
}

// Render returns the source with patches that were made from it.
func (s *Source) Render(patches ...Patch) ([]byte, error) {
	edits, err := s.edits(patches...)
	if err != nil {
		return nil, err
	}
	text, err := udiff.Apply(s.text, edits)
	return []byte(text), err
}

// Diff returns Render's change as a unified diff for `patch -p1` in the project root.
func (s *Source) Diff(patches ...Patch) (string, error) {
	edits, err := s.edits(patches...)
	if err != nil || len(edits) == 0 {
		return "", err
	}
	file := patches[0].File
	if strings.Contains(file, " ") {
		file += "\t" // Tells patch where the name ends.
	}
	return udiff.ToUnified("a/"+file, "b/"+file, s.text, edits, udiff.DefaultContextLines)
}
