package setup

import (
	"context"
	"errors"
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
// and the command that runs their program if that is known.
func guessBuild(ctx context.Context, p *project.Project, file string, r Request) (script, run string, err error) {
	if file != "" {
		return compileCommand([]string{file}), "./" + program, nil
	}
	entries, err := os.ReadDir(p.Root)
	if err != nil {
		return "", "", err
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
	named := programPaths(p, r.Run)
	isCMake, isMake := has("CMakeLists.txt"), has("GNUmakefile", "makefile", "Makefile")
	runsOwn := len(sources) > 0 && strings.HasPrefix(r.Run+" ", "./"+program+" ")
	if has("meson.build") && !runsOwn && r.Preset == "" && (!isCMake && !isMake || configuredMeson(p, named) != "") {
		if script, run, err = mesonBuild(ctx, p, named, r.Run); script != "" || err != nil {
			return script, run, err
		}
	}
	switch {
	case isCMake || r.Preset != "":
		script, err = cmakeBuild(p, r.Preset, named)
		return script, "", err
	case isMake:
		return "make", "", nil
	case len(sources) > 0:
		return compileCommand(sources), "./" + program, nil
	case has("meson.build"):
		return "", "", errors.New("lathe cannot tell which program Meson makes: add --run with its path in the build folder, such as --run build/prog")
	default:
		return "", "", fmt.Errorf("%s has no CMakeLists.txt, meson.build, Makefile or C or C++ source at its top: say how to build it with --build", p.Root)
	}
}

// compileCommand builds C alone in one step. Beside C++ it is compiled first, as C.
func compileCommand(sources []string) string {
	var c, cxx []string
	for _, source := range sources {
		if source = asPath(source); isC(source) {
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
