package asm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/home"
	"lathe/internal/base/proc"
)

const (
	databaseName = "compile_commands.json"
	maxDatabase  = 512 << 20
)

// buildFolders are where a folder of sources usually has its database.
var buildFolders = []string{".", "build*", "cmake-build-*", "out", "build/*", "out/build/*"}

// command is an entry of a compilation database.
type command struct {
	Directory, File, Command string
	Arguments                []string
}

// buildEntry is how a project compiles one file.
type buildEntry struct {
	// origin is a sentence on where the options come from, or on why there are none.
	origin string
	// driver is only a name: a database may come with a download, so no program is run on its word.
	driver           string
	language         language
	options, refused []option
}

// findBuildEntry searches upwards from a file. A file that no database lists, such as a header,
// takes the options of its nearest neighbour.
func findBuildEntry(env proc.Env, path string) buildEntry {
	none := "No " + databaseName + " was found, so only the given options apply. The build tool leaves one, and so do CMake with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON and `bear -- make`."
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		var neighbour buildEntry
		for _, database := range databasesOf(env, dir) {
			entry, exact, err := nearestCommand(database, dir, path)
			switch {
			case err != nil:
				none = fmt.Sprintf("%s is unusable (%v), so only the given options apply. Generate it again.", database, err)
			case exact:
				return entry.read("The project's options come from " + database + ".")
			case entry.File != "" && neighbour.origin == "":
				neighbour = entry.read(fmt.Sprintf("%s does not list the file, so it got the options of %s.", database, filepath.Base(entry.File)))
			}
		}
		if neighbour.origin != "" {
			if !hasPrefix(filepath.Ext(path), ".h") {
				neighbour.language = ""
			}
			return neighbour
		}
		if dir == filepath.Dir(dir) || exists(filepath.Join(dir, ".git")) {
			return buildEntry{origin: none}
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// databasesOf starts with that of the folder's last build by lathe, which may be anywhere.
func databasesOf(env proc.Env, dir string) (paths []string) {
	if last, err := home.CompileDatabase(env, resolved(dir)); err == nil && exists(last) {
		paths = append(paths, resolved(last))
	}
	for _, folder := range buildFolders {
		matches, _ := fs.Glob(os.DirFS(dir), filepath.Join(folder, databaseName)) // The patterns are well formed.
		for _, match := range matches {
			paths = append(paths, filepath.Join(dir, match))
		}
	}
	return paths
}

// nearestCommand returns the file's own entry, or else the one under root whose path starts most like it.
func nearestCommand(database, root, path string) (nearest command, exact bool, err error) {
	file, err := openFile(database, maxDatabase)
	if err != nil {
		return nearest, false, err
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	if token, _ := decoder.Token(); token != json.Delim('[') {
		return nearest, false, errors.New("it is no JSON array")
	}
	for longest := len(root); decoder.More(); {
		var entry command
		if err := decoder.Decode(&entry); err != nil {
			return command{}, false, err
		}
		entry.Directory = anchored(filepath.Dir(database), entry.Directory)
		entry.File = anchored(entry.Directory, entry.File)
		if filepath.Base(entry.File) == filepath.Base(path) && sameFile(entry.File, path) {
			return entry, true, nil
		}
		shared := 0
		for shared < min(len(path), len(entry.File)) && path[shared] == entry.File[shared] {
			shared++
		}
		if shared > longest {
			nearest, longest = entry, shared
		}
	}
	return nearest, false, nil
}

func anchored(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (c command) read(origin string) buildEntry {
	words := c.Arguments
	if len(words) == 0 {
		words, _ = shellquote.Split(c.Command) // The words before an open quote are still of use.
	}
	entry := buildEntry{origin: origin}
	// The driver follows any launcher, such as ccache.
	for len(words) > 0 && entry.driver == "" && !hasPrefix(words[0], "-", "@") {
		if name := filepath.Base(words[0]); driverName.MatchString(name) {
			entry.driver = name
		}
		words = words[1:]
	}
	if entry.language = cxx; filepath.Ext(c.File) == ".c" && !strings.Contains(entry.driver, "++") {
		entry.language = plainC
	}
	admitted, refused := gnuDialect.sift(c.expand(words), c.Directory)
	// A warning is no reason to withhold the assembly.
	entry.options = slices.DeleteFunc(admitted, func(o option) bool { return o[0] == "-c" || hasPrefix(o[0], "-Werror", "-g") })
	entry.refused = slices.DeleteFunc(refused, func(o option) bool { return !hasPrefix(o[0], "-", "@") || hasPrefix(o[0], "-o", "-M") })
	return entry
}

// expand replaces response files with their words, and drops the -Xclang by which CMake forces an include.
func (c command) expand(words []string) (expanded []string) {
	for i := 0; i < len(words); i++ {
		if rest := words[i:]; len(rest) >= 4 && rest[0] == "-Xclang" && rest[1] == "-include" && rest[2] == "-Xclang" {
			expanded, i = append(expanded, rest[1], rest[3]), i+3
			continue
		}
		if name, isFile := strings.CutPrefix(words[i], "@"); isFile {
			if content, err := readFile(anchored(c.Directory, name), maxCode); err == nil {
				inner, _ := shellquote.Split(string(content))
				expanded = append(expanded, inner...)
				continue
			}
		}
		expanded = append(expanded, words[i])
	}
	return expanded
}

// notes says how a compilation differs from the project's own.
func (b buildEntry) notes(env proc.Env, used installed) (notes []string) {
	if b.origin != "" {
		notes = append(notes, b.origin)
	}
	if b.driver != "" && !onPath(env, b.driver) {
		notes = append(notes, fmt.Sprintf("The project's %s is not on PATH, so %s stood in for it.", b.driver, used.name))
	}
	if len(b.refused) > 0 {
		notes = append(notes, "Left out of the project's options: "+buildlog.Clip(joinOptions(b.refused), maxLineLength))
	}
	return notes
}
