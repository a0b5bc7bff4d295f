package buildlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// maxJSONLine bounds one of cargo's messages, which can hold a whole linker command.
	maxJSONLine = 4 << 20
	// maxLine is how much of any other line is read.
	maxLine = 4 << 10
	// maxName bounds a test's name, and other text that shares an entry with more.
	maxName = 200
	escape  = 0x1b
)

// eachLine passes on every line, without colour codes and cut to limit bytes.
func eachLine(r io.Reader, limit int, read func(line string)) error {
	buffered := bufio.NewReaderSize(r, 64<<10)
	var long []byte
	for {
		line, err := buffered.ReadSlice('\n')
		if full := errors.Is(err, bufio.ErrBufferFull); full || len(long) > 0 {
			if long = append(long, line[:min(len(line), limit-len(long))]...); full {
				continue
			}
			line, long = long, long[:0]
		}
		if len(line) > 0 {
			read(Plain(line[:min(len(line), limit)]))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// markCut says so if a line has all the bytes that are read of one.
func markCut(line string) string {
	if len(line) == maxLine {
		return line + "[… rest of the line cut …]"
	}
	return line
}

// Plain returns a line as a terminal would leave it: without its end, its escape sequences,
// and whatever a carriage return overwrote.
func Plain(line []byte) string {
	for len(line) > 0 && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	if bytes.IndexByte(line, '\r') >= 0 {
		line = line[bytes.LastIndexByte(line, '\r')+1:]
	}
	if bytes.IndexByte(line, escape) < 0 {
		return string(line)
	}
	var plain strings.Builder
	for len(line) > 0 {
		before, after, _ := bytes.Cut(line, []byte{escape})
		plain.Write(before)
		line = after[sequenceLength(after):]
	}
	return plain.String()
}

// sequenceLength measures an escape sequence from after its first byte.
func sequenceLength(text []byte) int {
	end := 0
	switch {
	case len(text) == 0 || text[0] == escape:
		return 0
	case text[0] == '[': // Colours: parameters, then a letter.
		for end = 1; end < len(text) && text[end] >= ' ' && text[end] < '@'; {
			end++
		}
	case text[0] == ']': // Hyperlinks: up to a bell, or to the sequence that closes them.
		if end = bytes.IndexAny(text, "\a\x1b"); end < 0 || text[end] == escape {
			return max(end, 1)
		}
	case text[0] == '(': // A character set.
		end = 1
	}
	return min(end+1, len(text))
}

// Clip returns text as valid UTF-8 without control codes, in at most limit bytes.
func Clip(text string, limit int) string {
	const more = "…"
	text = strings.TrimSpace(printable(text))
	if len(text) <= limit {
		return strings.Clone(text) // It may be a sliver of a huge line.
	}
	return strings.ToValidUTF8(text[:max(0, limit-len(more))], "") + more
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, strings.ToValidUTF8(text, "?"))
}

// lines joins the parts that are not empty.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func indented(line string) bool {
	return line != "" && (line[0] == ' ' || line[0] == '\t')
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func contains(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// countBefore returns the 3 of "3 passed" for the word "passed", or 0.
func countBefore(text, word string) int {
	before, _, found := strings.Cut(text, " "+word)
	count, err := strconv.ParseUint(before[strings.LastIndexAny(before, " (")+1:], 10, 31)
	if !found || err != nil {
		return 0
	}
	return int(count)
}

// head keeps the first lines that are not blank.
type head struct{ text []byte }

func (h *head) add(line string) {
	if !h.full() && strings.TrimSpace(line) != "" {
		h.text = append(append(h.text, line[:min(len(line), maxEntry)]...), '\n')
	}
}

func (h *head) full() bool     { return len(h.text) > maxEntry }
func (h *head) empty() bool    { return len(h.text) == 0 }
func (h *head) String() string { return strings.TrimSpace(string(h.text)) }

// tail keeps the last lines that are not empty.
type tail struct {
	text []byte
	// complaint is what a program said before its usage text, if that opens the stream.
	complaint string
	count     int
}

func (t *tail) add(line string) {
	if line == "" {
		return
	}
	const maxComplaintLines = 4
	if t.count++; t.count <= maxComplaintLines+1 && t.complaint == "" && hasPrefix(line, "Usage:", "usage:") {
		t.complaint = t.last(maxEntry / 2)
	}
	t.text = append(append(t.text, line[max(0, len(line)-maxEntry):]...), '\n')
	if len(t.text) > 8*maxEntry { // Trimming seldom keeps the copying cheap.
		t.text = t.text[:copy(t.text, t.text[len(t.text)-2*maxEntry:])]
	}
}

// last returns at most limit bytes, from the start of a line if one starts in them.
func (t *tail) last(limit int) string {
	text := strings.TrimSpace(printable(string(t.text)))
	if len(text) <= limit {
		return text
	}
	text = text[len(text)-limit:]
	return strings.ToValidUTF8(text[strings.IndexByte(text, '\n')+1:], "")
}
