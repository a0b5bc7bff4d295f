package buildedit

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxSubdirectories bounds the files that are read below the top one.
const maxSubdirectories = 500

var (
	// cmakeToken matches blanks, a line comment, a quoted argument, a parenthesis or a word. Brackets are cut out before.
	cmakeToken   = regexp.MustCompile(`^(?s:\s+|#[^\n]*|[()]|(?:"(?:\\.|[^"\\])*"|\\.|[^\s()#"\\])+)`)
	bracketStart = regexp.MustCompile(`^#?\[(=*)\[`)

	cmakeBlocks = []string{"if", "foreach", "while", "function", "macro", "block"}
	// cmakeOwn matches the commands that name a target and cannot link it behind a name of the project's own.
	cmakeOwn = regexp.MustCompile(`^(?:target_\w+|add_(?:executable|library|test|dependencies|custom_\w+)|[sg]et(?:_\w*propert(?:y|ies))?|install|project|message|(?:else|end)?if)$`)
)

// command is a call in a CMake file.
type command struct {
	// name is in lower case.
	name string
	args []string
	// start is that of the name, and next that of the following line, or -1 if another command shares this one's.
	start, next int
	depth       int
}

func (c command) arg(i int) string {
	if i < len(c.args) {
		return c.args[i]
	}
	return ""
}

func (c command) has(words ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return slices.Contains(words, arg) })
}

func cmakeTokenAt(text string) string {
	if m := bracketStart.FindStringSubmatch(text); m != nil {
		if end := strings.Index(text, "]"+m[1]+"]"); end >= 0 {
			return text[:end+len(m[1])+len("]]")]
		}
		return ""
	}
	return cmakeToken.FindString(text)
}

func parseCMake(text string) (commands []command, err error) {
	parentheses, depth := 0, 0
	// named says that the last command awaits its arguments, and ended that it awaits the end of its line.
	named, ended := false, false
	for at := len(text) - len(strings.TrimPrefix(text, "\ufeff")); at < len(text); {
		token := cmakeTokenAt(text[at:])
		last := len(commands) - 1
		switch {
		case token == "", token == "(" && !named && parentheses == 0, token == ")" && parentheses == 0:
			return nil, fmt.Errorf("line %d cannot be read", 1+strings.Count(text[:at], "\n"))
		case token[0] == '#':
		case strings.TrimSpace(token) == "":
			if end := strings.IndexByte(token, '\n'); ended && end >= 0 {
				commands[last].next, ended = at+end+1, false
			}
		case token == "(":
			parentheses, named = parentheses+1, false
		case token == ")":
			parentheses--
			ended = parentheses == 0
		case parentheses > 0:
			commands[last].args = append(commands[last].args, strings.Trim(token, `"`))
		default:
			c := command{name: strings.ToLower(token), start: at, next: -1, depth: depth}
			if slices.Contains(cmakeBlocks, c.name) {
				depth++
			} else if opener, closes := strings.CutPrefix(c.name, "end"); closes && slices.Contains(cmakeBlocks, opener) {
				depth--
			}
			commands, named, ended = append(commands, c), true, false
		}
		at += len(token)
	}
	if parentheses > 0 || named {
		return nil, errors.New("its last command is not closed")
	} else if ended {
		commands[len(commands)-1].next = len(text)
	}
	return commands, nil
}

// cmakeProject is the commands of the top file, and of the folders that it adds.
type cmakeProject struct {
	text     string
	top, all []command
}

// planCMake links OpenMP to the targets that list the patched files or, if those are not certain, to every target.
func planCMake(text string, n need) ([]insertion, error) {
	top, err := parseCMake(text)
	if err != nil {
		return nil, err
	}
	p := cmakeProject{text, top, slices.Concat(top, subdirectories(top, n))}
	for _, c := range p.all {
		if slices.ContainsFunc(c.args, func(arg string) bool { return strings.Contains(strings.ToLower(arg), "openmp") }) {
			return nil, errNamesOpenMP
		} else if c.name == "export" || c.name == "install" && c.has("EXPORT") {
			return nil, errors.New("it exports targets, whose users would have to find OpenMP too")
		}
	}
	enabler, libraries, err := p.languages(n)
	if err != nil {
		return nil, err
	}
	const find = "find_package(OpenMP REQUIRED)"
	targets := p.targetsOf(n.files)
	if len(targets) == 0 || targets[0].start < enabler.start {
		if slices.ContainsFunc(top, func(c command) bool { return c.start < enabler.start && (c.isTarget() || c.name == "add_subdirectory") }) {
			return nil, errors.New("it enables a language after its first target")
		}
		return []insertion{p.after(enabler, find, "link_libraries("+libraries+")")}, nil
	}
	var insertions []insertion
	for i, target := range targets {
		lines := []string{"target_link_libraries(" + target.arg(0) + p.keyword(target) + libraries + ")"}
		if i == 0 {
			lines = slices.Insert(lines, 0, find)
		}
		insertions = append(insertions, p.after(target, lines...))
	}
	return insertions, nil
}

// subdirectories returns the commands of the files that add_subdirectory names outright.
func subdirectories(top []command, n need) (below []command) {
	var pending []string
	note := func(dir string, commands []command) {
		for _, c := range commands {
			if c.name == "add_subdirectory" && filepath.IsLocal(c.arg(0)) {
				pending = append(pending, filepath.Join(dir, c.arg(0)))
			}
		}
	}
	note(".", top)
	for i := 0; i < min(len(pending), maxSubdirectories); i++ {
		// A library of others that names OpenMP or exports itself does not speak for the patched files.
		if slices.ContainsFunc(n.files, func(file string) bool { return strings.HasPrefix(file, pending[i]+"/") }) {
			text, _ := n.read(filepath.Join(pending[i], "CMakeLists.txt")) // CMake reports one that is missing.
			commands, _ := parseCMake(text)
			below = append(below, commands...)
			note(pending[i], commands)
		}
	}
	return below
}

// languages returns the command after which the needed languages are enabled, and their imported targets.
func (p cmakeProject) languages(n need) (enabler command, libraries string, err error) {
	var names []string
	for _, language := range map[[2]bool][]string{{true, false}: {"C"}, {false, true}: {"CXX"}, {true, true}: {"C", "CXX"}}[[2]bool{n.c, n.cxx}] {
		i := slices.IndexFunc(p.top, func(c command) bool { return c.depth == 0 && c.next >= 0 && c.enables(language) })
		if i >= 0 {
			if names = append(names, "OpenMP::OpenMP_"+language); p.top[i].start >= enabler.start {
				enabler = p.top[i]
			}
		} else if slices.ContainsFunc(n.files, func(file string) bool {
			return !strings.HasPrefix(filepath.Ext(file), ".h") && (filepath.Ext(file) == ".c") == (language == "C")
		}) {
			return enabler, "", fmt.Errorf("no unconditional project() of its own line enables %s", language)
		}
	}
	if len(names) == 0 {
		return enabler, "", errors.New("no unconditional project() enables the language of the patched files")
	}
	return enabler, strings.Join(names, " "), nil
}

func (c command) enables(language string) bool {
	if c.name != "project" && c.name != "enable_language" {
		return false
	}
	languages := c.args
	if c.name == "project" {
		languages = nil
		for i := 1; i < len(c.args); i++ {
			if slices.Contains([]string{"VERSION", "COMPAT_VERSION", "DESCRIPTION", "HOMEPAGE_URL"}, c.args[i]) {
				i++
			} else {
				languages = append(languages, c.args[i])
			}
		}
	}
	return slices.Contains(languages, language) || c.name == "project" && len(languages) == 0
}

func (c command) isTarget() bool {
	return (c.name == "add_executable" || c.name == "add_library") && !c.has("IMPORTED", "ALIAS", "INTERFACE")
}

// targetsOf returns the commands that make the targets which compile some files, or nil if that is in any doubt.
func (p cmakeProject) targetsOf(files []string) (found []command) {
	var targets []command
	for _, c := range p.top {
		// An included file or a folder may hold further targets.
		if c.name == "add_subdirectory" || c.name == "include" && strings.ContainsAny(c.arg(0), "./$") || c.name == "function" || c.name == "macro" {
			return nil
		} else if c.isTarget() {
			if targets = append(targets, c); c.depth > 0 || c.next < 0 || c.has("OBJECT") {
				return nil
			}
		}
	}
	if found = targets; len(targets) > 1 {
		lists := func(c command, file string) bool {
			return slices.ContainsFunc(c.args, func(arg string) bool { return filepath.Clean(arg) == file })
		}
		for _, file := range files {
			if strings.HasPrefix(filepath.Ext(file), ".h") || !slices.ContainsFunc(targets, func(c command) bool { return lists(c, file) }) {
				return nil
			}
		}
		if slices.ContainsFunc(p.top, func(c command) bool {
			return c.name == "target_sources" || c.isTarget() && strings.Contains(strings.Join(c.args, " "), "$")
		}) {
			return nil
		}
		found = slices.DeleteFunc(targets, func(c command) bool {
			return !slices.ContainsFunc(files, func(file string) bool { return lists(c, file) })
		})
	}
	for _, target := range found {
		for _, c := range p.top {
			// CMake refuses a target that is linked both with a keyword and without, so every such call must be in sight.
			if c.has(target.arg(0)) && !cmakeOwn.MatchString(c.name) ||
				c.name == "target_link_libraries" && !slices.ContainsFunc(p.top, func(made command) bool { return made.isTarget() && made.arg(0) == c.arg(0) }) {
				return nil
			}
		}
	}
	return found
}

// keyword follows the form in which the target is linked already.
func (p cmakeProject) keyword(target command) string {
	for _, c := range p.top {
		if c.name == "target_link_libraries" && c.arg(0) == target.arg(0) && !slices.Contains([]string{"PRIVATE", "PUBLIC", "INTERFACE", "LINK_PRIVATE", "LINK_PUBLIC"}, c.arg(1)) {
			return " "
		}
	}
	return " PRIVATE "
}

// after puts commands below another, in its indentation and its case.
func (p cmakeProject) after(c command, lines ...string) insertion {
	lead := p.text[strings.LastIndexByte(p.text[:c.start], '\n')+1 : c.start]
	for i, line := range lines {
		if name, rest, _ := strings.Cut(line, "("); strings.HasPrefix(p.text[c.start:], strings.ToUpper(c.name)) {
			line = strings.ToUpper(name) + "(" + rest
		}
		lines[i] = lead[:len(lead)-len(strings.TrimLeft(lead, " \t"))] + line
	}
	return linesAt(p.text, c.next, lines...)
}
