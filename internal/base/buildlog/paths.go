package buildlog

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Paths says how to understand the file names in a log. All its folders are absolute.
type Paths struct {
	// Dir is the folder that reported files are relative to. Files outside it get absolute paths.
	Dir string
	// Root holds the user's own code, as opposed to that of libraries.
	Root string
	// Bases are the folders that relative names may start from, the likeliest first.
	Bases []string
}

// place is a position as a tool wrote it. The zero value stands for an unknown one.
type place struct {
	file string
	// position is "line" or "line:column".
	position string
}

// placePattern has a group for each field of a place.
const placePattern = `(\S.*?):(\d+(?::\d+)?)`

// parsePlace reads "file:line" or "file:line:column".
func parsePlace(text string) place {
	file := text
	for range 2 {
		if rest := strings.TrimRightFunc(file, unicode.IsDigit); len(rest) < len(file) && strings.HasSuffix(rest, ":") {
			file = rest[:len(rest)-1]
		}
	}
	if file == "" || file == text {
		return place{}
	}
	return place{file, text[len(file)+1:]}
}

func (p place) known() bool { return p.file != "" }

func (p place) line() string {
	line, _, _ := strings.Cut(p.position, ":")
	return line
}

// locator finds the files that places name.
type locator struct {
	Paths
	// found spares a flood of diagnostics its look-ups.
	found map[string][]string
}

// enter adds a folder in which a part of the build ran.
func (l *locator) enter(dir string) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(l.Dir, dir)
	}
	if len(l.Bases) < 10*maxKept && !slices.Contains(l.Bases, dir) {
		l.Bases, l.found = append(slices.Clip(l.Bases), dir), nil
	}
}

// candidates returns the files that a name can mean.
func (l *locator) candidates(name string) []string {
	if filepath.IsAbs(name) {
		return []string{filepath.Clean(name)}
	}
	files, known := l.found[name]
	if known {
		return files
	}
	for _, base := range l.Bases {
		path := filepath.Join(base, name)
		if isFile(path) && !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	if l.found == nil || len(l.found) > maxKept {
		l.found = map[string][]string{}
	}
	l.found[strings.Clone(name)] = files
	return files
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// pin chooses among files of one name, as recursive makes have, by the source line that the compiler quoted.
func (l *locator) pin(p place, quoted string) place {
	if files := l.candidates(p.file); len(files) > 1 && quoted != "" {
		number, _ := strconv.Atoi(p.line())
		for _, file := range files {
			if slices.Equal(strings.Fields(sourceLine(file, number)), strings.Fields(quoted)) {
				return place{file, p.position}
			}
		}
	}
	return p
}

func sourceLine(path string, number int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	for scanner := bufio.NewScanner(file); scanner.Scan(); {
		if number--; number == 0 {
			return scanner.Text()
		}
	}
	return ""
}

// show spells a place for the reader. A name that matches no file stays as it is.
func (l *locator) show(p place) string {
	file := p.file
	if files := l.candidates(file); len(files) > 0 {
		file = files[0]
		if relative, inside := within(l.Dir, file); inside {
			file = relative
		}
	}
	return file + ":" + p.position
}

// at puts a place, if it is known, before a message.
func (l *locator) at(p place, message string) string {
	if !p.known() {
		return message
	}
	return l.show(p) + ": " + message
}

// own reports whether a place is in the user's code. A relative name that matches no file counts
// as such, unless it climbs, as those in the debug information of system libraries do.
func (l *locator) own(p place) bool {
	files := l.candidates(p.file)
	if len(files) == 0 {
		return p.known() && !hasPrefix(p.file, "../", "<", "library/")
	}
	relative, inside := within(l.Root, files[0])
	return inside && !contains("/"+relative, "/_deps/", "/third_party/", "/third-party/", "/vendor/", "/vcpkg_installed/", "/.cargo/")
}

// firstOwn returns the first of the places that is in the user's code, or an unknown one.
func (l *locator) firstOwn(places ...place) place {
	if i := slices.IndexFunc(places, l.own); i >= 0 {
		return places[i]
	}
	return place{}
}

func within(dir, path string) (string, bool) {
	return strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
