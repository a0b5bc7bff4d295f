// Package buildadvice reads a project's Makefile or CMakeLists.txt, to say what it lacks for OpenMP.
package buildadvice

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/transform/buildedit"
	"lathe/internal/transform/patch"
	"lathe/internal/workspace/project"
)

var (
	cmakeTarget = regexp.MustCompile(`(?im)^\s*add_(?:executable|library)\s*\(\s*([^\s)]+)`)
	usualFlags  = regexp.MustCompile(`(?:C|CXX|LD)FLAGS`)
)

const why = " Without it the pragmas do nothing, and fail a build with -Wall -Werror."

// For says what the user's own build needs now that patches are applied, and offers the edit where lathe can make it.
func For(p *project.Project, patches []patch.Patch) remedy.Text {
	if i := slices.IndexFunc(patches, func(applied patch.Patch) bool { return applied.ID == patch.BuildID }); i >= 0 {
		return remedy.Say("lathe has added OpenMP to ", patches[i].File, ". Rebuild from clean if you have built since the sources were patched.")
	}
	if edit, err := buildedit.For(p, patches); err == nil {
		return remedy.Say("Your own build needs OpenMP.", why, " To add ", edit.String(), ", ", remedy.Apply.Of(patch.BuildName), ".")
	}
	return remedy.Say(byHand(p, patches))
}

func byHand(p *project.Project, patches []patch.Patch) string {
	const alreadyNamed = "%s names OpenMP already: check that your own build passes -fopenmp to compile and to link the patched files."
	language, flags := "C", "CFLAGS"
	if slices.ContainsFunc(patches, func(applied patch.Patch) bool { return filepath.Ext(applied.File) != ".c" }) {
		language, flags = "CXX", "CXXFLAGS"
	}
	if text, err := os.ReadFile(p.Path("CMakeLists.txt")); err == nil {
		if bytes.Contains(bytes.ToLower(text), []byte("openmp")) {
			return fmt.Sprintf(alreadyNamed, "CMakeLists.txt") + why
		}
		target := "<target>"
		if targets := cmakeTarget.FindAllSubmatch(text, 2); len(targets) == 1 {
			target = string(targets[0][1])
		}
		return fmt.Sprintf("Your own build needs OpenMP: in CMakeLists.txt, `find_package(OpenMP REQUIRED)` and "+
			"`target_link_libraries(%s PRIVATE OpenMP::OpenMP_%s)`.", target, language) + why
	}
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if text, err := os.ReadFile(p.Path(name)); err == nil {
			if bytes.Contains(text, []byte("-fopenmp")) {
				return fmt.Sprintf(alreadyNamed, name) + why
			}
			if strings.Contains(string(text), "CFLAGS") && !strings.Contains(string(text), "CXXFLAGS") {
				flags = "CFLAGS"
			}
			return fmt.Sprintf("Your own build needs -fopenmp to compile and to link: in %s, `%s += -fopenmp` and `LDFLAGS += -fopenmp`.", name, flags) +
				flaglessCommands(string(text)) + why
		}
	}
	return "Your own build needs -fopenmp to compile and to link." + why
}

// compilerCommand matches a recipe that starts with a compiler.
var compilerCommand = regexp.MustCompile(`^\t[@\s-]*(?:\$[({](?:CC|CXX)[)}]|\S*\b(?:g?cc|[cg]\+\+|clang(?:\+\+)?)(?:-\d+)?)\s`)

// flaglessCommands names the compiler commands of a Makefile that no variable of flags reaches.
func flaglessCommands(makefile string) string {
	const shown = 5
	var numbers []string
	lines := strings.Split(strings.ReplaceAll(makefile, "\r", ""), "\n")
	for i := 0; i < len(lines) && len(numbers) < shown; i++ {
		first, command := i+1, lines[i]
		for strings.HasSuffix(command, `\`) && i+1 < len(lines) {
			i++
			command += lines[i]
		}
		if compilerCommand.MatchString(command) && !usualFlags.MatchString(command) {
			numbers = append(numbers, strconv.Itoa(first))
		}
	}
	if len(numbers) == 0 {
		return ""
	}
	return " Not every command there names those variables, so see that the flag also reaches line " + strings.Join(numbers, ", ") + "."
}
