package agents

import (
	"bytes"
	"slices"
)

const blanks = " \t\r\n"

// splice returns a copy of content with text in place of the bytes from start to end.
func splice(content []byte, start, end int, text string) []byte {
	return slices.Concat(content[:start], []byte(text), content[end:])
}

// lineBreak returns the one that content uses.
func lineBreak(content []byte) string {
	if bytes.Contains(content, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// endLine makes sure that what is appended to content starts a line.
func endLine(content []byte) []byte {
	if len(content) == 0 || bytes.HasSuffix(content, []byte("\n")) {
		return content
	}
	return splice(content, len(content), len(content), lineBreak(content))
}

func lineNumber(content []byte, offset int) int {
	return 1 + bytes.Count(content[:offset], []byte("\n"))
}

// lineEnd returns where the break of offset's line starts.
func lineEnd(content []byte, offset int) int {
	line, _, _ := bytes.Cut(content[offset:], []byte("\n"))
	return offset + len(bytes.TrimSuffix(line, []byte("\r")))
}

// indentation returns the blanks that start offset's line.
func indentation(content []byte, offset int) string {
	line := content[bytes.LastIndexByte(content[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}
