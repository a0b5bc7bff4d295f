package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/workspace/project"
)

var compilable = strings.Fields(".c .cc .cpp .cxx .c++ .C")

// cxxStandard is the default of current compilers. Older clangs would otherwise take C++14.
const cxxStandard = "-std=gnu++17"

func isCompilable(name string) bool {
	return slices.Contains(compilable, filepath.Ext(name))
}

func isC(name string) bool {
	return filepath.Ext(name) == ".c"
}

// guessBuild returns the commands that build a lone file or, for "", the whole folder,
// and whether they produce the known program.
func guessBuild(p *project.Project, file string) (script string, ownProgram bool, err error) {
	if file != "" {
		return compileCommand([]string{file}), true, nil
	}
	entries, err := os.ReadDir(p.Root)
	if err != nil {
		return "", false, err
	}
	var names, sources []string
	for _, entry := range entries {
		if names = append(names, entry.Name()); isCompilable(entry.Name()) && !entry.IsDir() {
			sources = append(sources, entry.Name())
		}
	}
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(names, name) })
	}
	switch {
	case has("CMakeLists.txt"):
		return "cmake -S . -B build\ncmake --build build", false, nil
	case has("GNUmakefile", "makefile", "Makefile"):
		return "make", false, nil
	case len(sources) > 0:
		return compileCommand(sources), true, nil
	default:
		return "", false, fmt.Errorf("%s has no CMakeLists.txt, Makefile or C or C++ source at its top: say how to build it with --build", p.Root)
	}
}

// compileCommand builds C alone in one step. Beside C++ it is compiled first, as C.
func compileCommand(sources []string) string {
	var c, cxx []string
	for _, source := range sources {
		if strings.ContainsAny(source[:1], "-@") {
			source = "./" + source
		}
		if isC(source) {
			c = append(c, source)
		} else {
			cxx = append(cxx, source)
		}
	}
	if len(cxx) == 0 {
		return fmt.Sprintf("$CC $CFLAGS %s -o %s -lm", quoteAll(c), program)
	}
	var script strings.Builder
	for _, source := range c {
		fmt.Fprintf(&script, "$CC $CFLAGS -c %s\n", quoteAll([]string{source, "-o", source + ".o"}))
		cxx = append(cxx, source+".o")
	}
	fmt.Fprintf(&script, "$CXX %s $CXXFLAGS %s -o %s", cxxStandard, quoteAll(cxx), program)
	return script.String()
}
