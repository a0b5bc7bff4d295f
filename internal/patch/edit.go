package patch

import (
	"fmt"
	"strings"
)

// Conflict is a patch that no longer fits its file.
type Conflict struct {
	Patch Patch
	// Line is where the trouble is, or where the loop was when it cannot be found.
	Line    int
	Problem string
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("suggestion %d: %s:%d: %s", c.Patch.ID, c.Patch.File, c.Line, c.Problem)
}

// merge carries one patch over from the source that it was made from to the file as it is now.
type merge struct {
	patch         Patch
	base, current *Source
	// preludes are those of all the file's patches.
	preludes []string
}

// header finds the loop by its first line alone.
func (m merge) header() (index, line int, found bool) {
	if index, found = locate(m.base, m.current, m.patch, m.patch.Line, m.preludes); !found {
		return 0, m.patch.Line, false
	}
	return index, m.current.line(m.current.tokens[index].start), true
}

// apply needs the whole loop unchanged, since the verdict was for that code.
func (m merge) apply() (*Source, error) {
	index, found := locate(m.base, m.current, m.patch, m.patch.EndLine, m.preludes)
	if !found {
		_, line, _ := m.header()
		return nil, &Conflict{m.patch, line, "the loop was edited or removed since it was analysed; call gather_data"}
	}
	if reason := m.current.obstacle(index, m.patch); reason != nil {
		return nil, &Conflict{m.patch, m.current.line(m.current.tokens[index].start), reason.Message}
	}
	edit := m.current.insertion(index, m.patch)
	return m.current.replace(edit.Start, edit.End, edit.New), nil
}

// directive returns the index of the `parallel for` that stands before the loop, if one does.
func (m merge) directive() (int, bool) {
	index, _, found := m.header()
	return index - 1, found && index > 0 && parallelFor.MatchString(m.current.tokens[index-1].text)
}

// rollback needs only the pragma and the loop's first line: taking a pragma away is always safe.
func (m merge) rollback() (*Source, error) {
	const remedy = "remove the pragma by hand, or undo the edit"
	index, found := m.directive()
	if !found {
		line := m.patch.Line
		if lines := m.current.linesWith(m.patch.Directive); len(lines) == 1 {
			line = lines[0]
		}
		return nil, &Conflict{m.patch, line, "the first line of the patched loop was edited; " + remedy}
	}
	s, directive := m.current, m.current.tokens[index]
	line := s.line(directive.start)
	if strings.TrimSpace(s.lineText(line)) != m.patch.Directive {
		return nil, &Conflict{m.patch, line, "the pragma was edited; " + remedy}
	}
	first := line
	if m.patch.Prelude != "" && line > 1 && strings.TrimSpace(s.lineText(line-1)) == m.patch.Prelude {
		first--
	}
	restored := s.replace(s.lineStart(first), s.lineStart(line+1), "")

	// Join a line that the patch split, unless something, such as a comment, now stands at the seam.
	baseIndex, _ := m.base.tokenAt(m.patch.Line, m.patch.Column)
	edit := m.base.insertion(baseIndex, m.patch)
	loop, gap := s.tokens[index+1].start, m.base.gapBefore(baseIndex)
	if wasSplit := isLineEnd(edit.New[0]); wasSplit && strings.HasSuffix(s.text[:loop], gap+edit.New) {
		joined := s.replace(loop-len(edit.New), loop, "")
		if at, intact := joined.tokenFrom(loop - len(edit.New)); intact && joined.gapBefore(at) == gap {
			return joined, nil
		}
	}
	return restored, nil
}

func (s *Source) replace(start, end int, text string) *Source {
	return NewSource([]byte(s.text[:start] + text + s.text[end:]))
}

// linesWith returns the lines that hold exactly this directive.
func (s *Source) linesWith(directive string) []int {
	var lines []int
	for _, t := range s.tokens {
		if t.directive && strings.TrimSpace(t.text) == directive {
			lines = append(lines, s.line(t.start))
		}
	}
	return lines
}
