package buildlog

import (
	"fmt"
	"strings"
)

// maxExcerpt is how much of each end of a text is kept.
const maxExcerpt = 8 << 10

// Excerpt holds the beginning and the end of a text of any length. Its zero value is empty.
type Excerpt struct {
	first, last []byte
	// skipped counts the bytes between the two.
	skipped int
}

func (e *Excerpt) add(line string) {
	if len(e.first) == 0 && strings.TrimSpace(line) == "" {
		return
	}
	e.write(line)
	e.write("\n")
}

func (e *Excerpt) write(text string) {
	taken := min(len(text), maxExcerpt-len(e.first))
	e.first, e.last = append(e.first, text[:taken]...), append(e.last, text[taken:]...)
	if excess := len(e.last) - maxExcerpt; excess > 4*maxExcerpt { // Trimming seldom keeps the copying cheap.
		e.last, e.skipped = e.last[:copy(e.last, e.last[excess:])], e.skipped+excess
	}
}

// Write adds to the text, and never fails.
func (e *Excerpt) Write(text []byte) (int, error) {
	e.write(string(text))
	return len(text), nil
}

// Within returns the text if it has at most limit bytes. Of a longer one it returns the beginning,
// a line that counts what was cut, and the end.
func (e *Excerpt) Within(limit int) string {
	const markRoom = 40
	text := string(e.first) + string(e.last)
	if e.skipped == 0 && len(text) <= limit {
		return strings.TrimRight(printable(text), " \n")
	}
	room := max(0, min(limit, maxExcerpt)-markRoom)
	beginning, end := text[:room-room/4], text[len(text)-room/4:]
	if at := strings.LastIndexByte(beginning, '\n'); at > len(beginning)/2 {
		beginning = beginning[:at]
	}
	if at := strings.IndexByte(end, '\n'); at >= 0 && at < len(end)/2 {
		end = end[at+1:]
	}
	cut := e.skipped + len(text) - len(beginning) - len(end)
	return strings.TrimRight(fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", printable(beginning), cut, printable(end)), " \n")
}
