package build

import (
	"bufio"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/disk"
	"lathe/internal/base/home"
	"lathe/internal/workspace/project"
)

const (
	databaseName = "compile_commands.json"
	// maxEchoed is the longest line of make's output that is taken for a command.
	maxEchoed = 1 << 20
)

var (
	compilerName = regexp.MustCompile(`(?:^|[/-])(?:gcc|g\+\+|cc|c\+\+|clang\+\+|clang)(?:-[\d.]+)?$`)
	makeFolder   = regexp.MustCompile("^\\S*make(?:\\[\\d+\\])?: (Entering|Leaving) directory [`'](.*)'$")
)

// compileCommand is an entry of compile_commands.json.
type compileCommand struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"`
}

// exportDatabase tells get_assembly how the project was last compiled: by a link to the database that CMake or
// Meson wrote, or else by the commands that the build echoed. The build's result does not depend on it.
func exportDatabase(r Request, p plan, result Result) {
	path, err := home.CompileDatabase(r.Env, cmp.Or(p.source, r.Dir))
	if err != nil || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	if p.binary != "" {
		if written := filepath.Join(p.binary, databaseName); isFile(written) {
			_ = os.Remove(path)
			_ = os.Symlink(written, path)
		}
		return
	}
	echoed := echoedCommands(filepath.Join(result.OutputDir, "stdout"), r.Dir)
	if len(echoed) == 0 {
		return
	}
	// A later build compiles only what has changed.
	var earlier []compileCommand
	readJSON(path, &earlier)
	again := map[string]bool{}
	for _, c := range echoed {
		again[c.File] = true
	}
	text, _ := json.Marshal(append(echoed, slices.DeleteFunc(earlier, func(c compileCommand) bool { return again[c.File] })...)) // Strings always encode.
	_ = os.Remove(path)                                                                                                          // It may be a link.
	_ = disk.WriteFile(path, text)
}

// echoedCommands finds the compilers' command lines in make's output.
func echoedCommands(output, dir string) (commands []compileCommand) {
	file, err := os.Open(output)
	if err != nil {
		return nil
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxEchoed)
	entered, seen := []string{dir}, map[string]bool{}
	for line := ""; lines.Scan(); {
		if line += lines.Text(); strings.HasSuffix(line, `\`) && len(line) < maxEchoed {
			line = strings.TrimSuffix(line, `\`)
			continue
		}
		if m := makeFolder.FindStringSubmatch(line); m != nil && m[1] == "Entering" {
			entered = append(entered, m[2])
		} else if m != nil {
			if at := slices.Index(entered[1:], m[2]); at >= 0 {
				entered = slices.Delete(entered, at+1, at+2)
			}
		}
		for _, c := range compilations(line, entered) {
			if !seen[c.File] {
				seen[c.File], commands = true, append(commands, c)
			}
		}
		line = ""
	}
	return commands
}

// compilations returns an entry for each source that a line gives to a compiler, in the innermost folder that has it.
func compilations(line string, folders []string) (found []compileCommand) {
	if !strings.Contains(line, "cc") && !strings.Contains(line, "++") && !strings.Contains(line, "clang") {
		return nil
	}
	words, _ := shellquote.Split(line) // The words before an open quote are still of use.
	const launcherWords = 3            // As in "libtool: compile: gcc" and "ccache gcc".
	at := slices.IndexFunc(words[:min(len(words), launcherWords)], compilerName.MatchString)
	if at < 0 || slices.ContainsFunc(words, func(word string) bool { return word == "-E" || word == "-M" || word == "-MM" }) {
		return nil
	}
	words = words[at:]
	if end := slices.IndexFunc(words, func(word string) bool { return word == "&&" || word == "||" || word == ";" || word == "|" }); end >= 0 {
		words = words[:end]
	}
	for _, word := range words {
		if !project.IsSource(word) || strings.HasPrefix(filepath.Ext(word), ".h") {
			continue
		}
		for _, dir := range slices.Backward(folders) {
			if path := anchored(dir, word); isFile(path) {
				found = append(found, compileCommand{dir, path, words})
				break
			}
		}
	}
	return found
}
