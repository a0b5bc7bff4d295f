// Package patch turns a loop's verdict into hunks of bytes, and puts them into the user's
// files and takes them out again. It never reprints code: every other byte stays as it was.
package patch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

const directiveStart = "#pragma omp parallel for"

// BuildID is the id of the edit that adds OpenMP to the project's build, and BuildName how callers spell it.
const (
	BuildID   = -1
	BuildName = "build"
)

// Patch is the pragma for one loop, or a rewrite of it.
type Patch struct {
	// ID is the suggestion's.
	ID int `json:"id"`
	// Span is the loop, in the analysed source whose hash is Base.
	source.Span
	Base string `json:"base"`
	// Directive is the whole #pragma line, and Prelude a statement that goes before it, or empty.
	Directive string `json:"directive"`
	Prelude   string `json:"prelude,omitempty"`
	// Guard is the condition under which the loop is parallel. The Directive ends with it.
	Guard string `json:"guard,omitempty"`
	// Rewrite, if set, is the whole change. The Directive is then only shown.
	Rewrite *Rewrite `json:"rewrite,omitempty"`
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
		Span: source.Span{Position: loop.Position, EndLine: max(loop.Line, loop.EndLine)}, Base: s.hash,
		Directive: strings.Join(append([]string{directiveStart}, loop.Pragma.Clauses...), " "),
		Prelude:   strings.TrimSpace(loop.Pragma.Prelude), Guard: loop.Pragma.Guard,
	}
	p.Directive = strings.TrimSpace(p.Directive + " " + p.Ending(""))
	index, found := s.TokenAt(p.Line, p.Column)
	// A line break after a stray backslash would be spliced away.
	if !found || s.Tokens[index].Kind != source.Word || index > 0 && s.Tokens[index-1].Text == `\` {
		return Patch{}, Refusal(fmt.Sprintf("line %d does not spell the loop out, so a pragma has no place", p.Line),
			"write the loop outside the macro or #line directive")
	}
	return p, s.obstacle(index, p)
}

// Refusal returns the reason for a loop that is parallel but gets no patch.
func Refusal(message, hint string) *verdict.Reason {
	return &verdict.Reason{Kind: verdict.NotPatchable, Message: message, Hint: hint}
}

// bindsToLoop reports whether a pragma must stand directly before its loop.
func bindsToLoop(p source.Pragma) bool {
	name := p.Words.At(0)
	return name.Is("omp", "acc", "ivdep", "simd", "vector", "novector", "loop_count") || strings.HasPrefix(strings.TrimPrefix(name.Text, "no"), "unroll") ||
		name.Is("GCC") && p.Words.At(1).Is("ivdep", "unroll", "novector") || p.Words.Has(0, "clang", "loop")
}

// obstacle says why p cannot go before the token at index, or returns nil.
func (s *Source) obstacle(index int, p Patch) *verdict.Reason {
	_, pragmas := s.Tokens.Before(index)
	if at := slices.IndexFunc(pragmas, bindsToLoop); at >= 0 {
		t := pragmas[at].Token
		message := fmt.Sprintf("line %d already gives the loop `%s`", s.Line(t.Start), strings.TrimSpace(t.Text))
		// lathe writes these, and the user may have tuned them.
		if t.Kind == source.Directive && pragmas[at].Words.Has(0, "omp", "parallel", "for") {
			return &verdict.Reason{Kind: verdict.AlreadyParallel, Message: message}
		}
		return Refusal(message+", and only one pragma can stand next to it", "remove that pragma")
	}
	if p.Prelude != "" && !s.Tokens.StartsStatement(index) {
		return Refusal(fmt.Sprintf("the pragma needs `%s` before it, where no statement can be added", p.Prelude),
			"put braces around the loop")
	}
	return nil
}

// insertion returns the edit that puts p before the token at index. The new lines take the
// indentation and the line break of the loop's own line, which is split if the loop does not start it.
func (s *Source) insertion(index int, p Patch) udiff.Edit {
	offset := s.Tokens[index].Start
	line := s.Line(offset)
	start := s.LineStart(line)
	lead := s.Text[start:offset]
	indent, newline := s.Indent(line), s.Newline(offset)

	text := indent + p.Directive + newline
	if p.Prelude != "" {
		text = indent + p.Prelude + newline + text
	}
	continued := line > 1 && strings.HasSuffix(strings.TrimRight(s.LineText(line-1), " \t\r\n"), `\`)
	if lead == indent && !continued {
		return udiff.Edit{Start: start, End: start, New: text}
	}
	return udiff.Edit{Start: offset, End: offset, New: newline + text + indent}
}

// Render returns the source with patches of its own loops.
func (s *Source) Render(patches ...Patch) ([]byte, error) {
	if len(patches) == 0 {
		return s.Bytes(), nil
	}
	return s.RenderAs(patches[0].File, patches)
}

// Diff returns Render's change as a unified diff. It leaves out what a rewrite does to other files.
func (s *Source) Diff(patches ...Patch) (string, error) {
	if len(patches) == 0 {
		return "", nil
	}
	return s.diffOf(patches[0].File, patches)
}
