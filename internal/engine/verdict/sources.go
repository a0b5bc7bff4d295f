package verdict

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// sources reads the project's files, for the few facts that the IR does not keep.
type sources struct {
	root   string
	files  map[string][]string
	macros map[string]map[string][]string
}

var comments = regexp.MustCompile(`(?s)"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/`)

func (s sources) relative(path string) string {
	if relative, err := filepath.Rel(s.root, path); err == nil {
		return filepath.ToSlash(relative)
	}
	return path
}

// lines returns a file with its comments blanked. An unreadable file is empty.
func (s sources) lines(file string) []string {
	if lines, ok := s.files[file]; ok {
		return lines
	}
	text, _ := os.ReadFile(filepath.Join(s.root, filepath.FromSlash(file)))
	for _, span := range comments.FindAllIndex(text, -1) {
		for i, isComment := span[0], text[span[0]] == '/'; isComment && i < span[1]; i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
	}
	s.files[file] = strings.Split(string(text), "\n")
	return s.files[file]
}

var macroDefinition = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)((?:\\\r?\n|.)*)`)

// macrosOf returns the words in each macro that a file defines.
func (s sources) macrosOf(file string) map[string][]string {
	if s.macros[file] == nil {
		s.macros[file] = map[string][]string{}
		for _, match := range macroDefinition.FindAllStringSubmatch(strings.Join(s.lines(file), "\n"), -1) {
			s.macros[file][match[1]] = append(s.macros[file][match[1]], word.FindAllString(match[2], -1)...)
		}
	}
	return s.macros[file]
}

// between returns whole lines, counted from 1.
func (s sources) between(file string, first, last int) string {
	lines := s.lines(file)
	first, last = max(first, 1), min(last, len(lines))
	if first > last {
		return ""
	}
	return strings.Join(lines[first-1:last], "\n")
}

// from returns the text from a position to the end of a line.
func (s sources) from(at Place, column, lastLine int) string {
	text := s.between(at.File, at.Line, lastLine)
	return text[min(max(column-1, 0), len(text)):]
}

// before returns the code before a position, from the nearest line that has any.
func (s sources) before(at Place, column int) string {
	line := s.between(at.File, at.Line, at.Line)
	text := strings.TrimSpace(line[:min(max(column-1, 0), len(line))])
	for number := at.Line - 1; text == "" && number > 0; number-- {
		text = strings.TrimSpace(s.between(at.File, number, number))
	}
	for number := at.Line - 2; number > 0 && strings.HasSuffix(strings.TrimSpace(s.between(at.File, number, number)), `\`); number-- {
		text = s.between(at.File, number, number) + text
	}
	return text
}

// afterDirective returns where the code after a preprocessor directive starts.
func (s sources) afterDirective(at Place) (Place, int) {
	lines, continued := s.lines(at.File), false
	for i := max(at.Line, 1); i <= len(lines); i++ {
		code := strings.TrimSpace(lines[i-1])
		if !continued && code != "" && code[0] != '#' {
			return Place{File: at.File, Line: i}, strings.Index(lines[i-1], code) + 1
		}
		continued = strings.HasSuffix(code, `\`)
	}
	return at, 1
}
