package buildedit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// assignmentLine has groups for the targets that it is limited to, its modifiers, the name, the operator and the value.
	assignmentLine = regexp.MustCompile(`^\s*(?:([^=#]*?):\s*)??((?:(?:override|export|private)\s+)*)([\w.-]+)\s*(=|:{1,3}=|[?+!]=)\s*(.*)$`)
	reference      = regexp.MustCompile(`\$[({]([\w.-]+)[)}]`)
	// commandStart matches what separates the commands of a recipe, and what may precede a program's name.
	commandStart = regexp.MustCompile(`(?:^|&&|\|\||;)[\s@+-]*(?:(?:then|else|do|time|ccache|distcc)\s+)*`)
	continuation = regexp.MustCompile(`\\\r?\n`)
)

// builtIn has those of make's own variables that lead to a compiler.
var builtIn = map[string]string{
	"CC": "cc", "CXX": "g++", "LD": "ld", "MAKE": "make",
	"COMPILE.c": "$(CC) $(CFLAGS) $(CPPFLAGS) -c", "COMPILE.cc": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) -c", "COMPILE.cpp": "$(COMPILE.cc)",
	"LINK.c": "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS)", "LINK.cc": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS)", "LINK.cpp": "$(LINK.cc)",
	"LINK.o": "$(CC) $(LDFLAGS)",
}

// makefile is as much of one as says which flags reach the compilers.
type makefile struct {
	text        string
	assignments map[string][]assignment
	commands    []recipeCommand
	// bare has the prerequisites of each rule that has no recipe and makes no object, so that make's own rules may link it.
	bare []string
}

type assignment struct {
	operator, value string
	// next is the start of the following line.
	next                            int
	forTarget, conditional, forcing bool
}

// recipeCommand is one program's call in a recipe.
type recipeCommand struct {
	// targets are those of its rule.
	targets string
	text    string
	// at is where the text starts in the file.
	at int
}

func (c recipeCommand) program() string {
	return c.text[:strings.IndexAny(c.text+" ", " \t\r\n")]
}

// logicalLines calls visit with each line, continuations as blanks of the same length, and where it and the next one start.
func logicalLines(text string, visit func(line string, at, next int) error) error {
	at := 0
	for line := range strings.Lines(continuation.ReplaceAllStringFunc(text, func(joint string) string { return strings.Repeat(" ", len(joint)) })) {
		if err := visit(strings.TrimRight(line, "\r\n"), at, at+len(line)); err != nil {
			return err
		}
		at += len(line)
	}
	return nil
}

func parseMakefile(text string) (*makefile, error) {
	if strings.HasSuffix(strings.TrimRight(text, "\r\n"), `\`) {
		return nil, errors.New("its last line is continued")
	}
	m := &makefile{text: text, assignments: map[string][]assignment{}}
	depth, targets := 0, ""
	addRecipe := func(line string, at int) {
		m.bare[len(m.bare)-1] = ""
		m.addRecipe(targets, line, at)
	}
	err := logicalLines(text, func(line string, at, next int) error {
		if strings.HasPrefix(line, "\t") && targets != "" {
			addRecipe(line, at)
			return nil
		}
		line, _, _ = strings.Cut(line, "#")
		words := append(strings.Fields(strings.Replace(line, "(", " (", 1)), "")
		switch parts := assignmentLine.FindStringSubmatch(line); {
		case words[0] == "":
		case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef"}, words[0]):
			depth++
		case words[0] == "endif":
			depth--
		case words[0] == "else":
		case slices.Contains(words[:min(2, len(words))], "define") || strings.Contains(line, "$(eval") || strings.Contains(line, ".RECIPEPREFIX"):
			return errors.New("it makes rules or commands of its own with define or eval")
		case strings.TrimLeft(words[0], "-s") == "include":
			if !strings.Contains(line, ".d") && !strings.Contains(strings.ToLower(line), "dep") {
				return fmt.Errorf("it has `%.60s`", strings.TrimSpace(line))
			}
		case parts != nil:
			m.assignments[parts[3]] = append(m.assignments[parts[3]], assignment{parts[4], parts[5], next, parts[1] != "", depth > 0, strings.Contains(parts[2], "override")})
			targets = ""
		case strings.Contains(line, ":"):
			var rest string
			targets, rest, _ = strings.Cut(line, ":")
			if m.bare = append(m.bare, rest); strings.HasPrefix(targets, ".") || strings.HasSuffix(strings.TrimSpace(targets), ".o") {
				m.bare[len(m.bare)-1] = ""
			}
			if _, recipe, inline := strings.Cut(rest, ";"); inline {
				addRecipe(recipe, at+len(line)-len(recipe))
			}
		}
		return nil
	})
	return m, err
}

func (m *makefile) addRecipe(targets, line string, at int) {
	starts := commandStart.FindAllStringIndex(withoutQuoted(line), -1)
	for i, start := range starts {
		end := len(line)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		if text := line[start[1]:end]; text != "" && text[0] != '#' {
			m.commands = append(m.commands, recipeCommand{targets, text, at + start[1]})
		}
	}
}

var quoted = regexp.MustCompile(`"[^"]*"|'[^']*'`)

func withoutQuoted(line string) string {
	return quoted.ReplaceAllStringFunc(line, func(text string) string { return strings.Repeat("_", len(text)) })
}

// values returns all that a variable may hold. With late, only what is expanded when a recipe runs, whichever assignment counts.
func (m *makefile) values(name string, late bool) (values []string) {
	if len(m.assignments[name]) == 0 {
		return []string{builtIn[name]}
	}
	for _, a := range m.assignments[name] {
		if late && (len(m.assignments[name]) > 1 || a.conditional || a.forTarget || a.operator != "=") {
			return nil
		}
		values = append(values, a.value)
	}
	return values
}

// reach returns the variables that a text expands, each once, and the text with their values.
func (m *makefile) reach(text string, late bool) (names []string, all string) {
	for pending := []string{text}; len(pending) > 0; pending = pending[1:] {
		all += pending[0] + " "
		for _, match := range reference.FindAllStringSubmatch(pending[0], -1) {
			if !slices.Contains(names, match[1]) {
				names, pending = append(names, match[1]), append(pending, m.values(match[1], late)...)
			}
		}
	}
	return names, all
}
