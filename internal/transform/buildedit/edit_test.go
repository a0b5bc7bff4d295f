package buildedit

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"lathe/internal/source"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/transform/patch"
)

// The program links only with OpenMP's library, and compiles only with the flag.
const (
	kernel = "#ifndef _OPENMP\n#error no OpenMP\n#endif\n#include <omp.h>\nint kernel(void) { return omp_get_max_threads() < 1; }\n"
	caller = "int kernel(void);\nint main(void) { return kernel(); }\n"
	head   = "cmake_minimum_required(VERSION 3.16)\n"
)

func patchOf(file string) []patch.Patch {
	return []patch.Patch{{ID: 1, Span: source.Span{Position: source.At(file, 1, 1)}}}
}

type build struct{ file, text, adds string }

// check applies the edit, builds for real if there is a command, and rolls the edit back.
func (b build) check(t *testing.T, command string, more map[string]string) {
	t.Helper()
	files := map[string]string{b.file: b.text, "k.c": kernel, "prog.c": caller}
	maps.Copy(files, more)
	p := pt.New(t, files, "true", "true")
	edit, err := For(p, patchOf("k.c"))
	if err != nil {
		t.Errorf("%v:\n%s", err, b.text)
		return
	}
	if want := b.adds + " to " + b.file; edit.String() != want {
		t.Errorf("the edit adds %s, want %s:\n%s", edit, want, b.text)
	}
	tree := pt.Must(patch.OpenTree(p))
	pt.Check(t, edit.Apply(p, tree))
	pt.Check(t, tree.Commit())
	pt.Shell(t, p.Env, p.Root, command)
	tree = pt.Must(patch.OpenTree(p))
	pt.Check(t, tree.Rollback(patch.BuildID))
	pt.Check(t, tree.Commit())
	if got := pt.Read(t, p.Path(b.file)); got != b.text {
		t.Errorf("rolling back gave %q, want %q", got, b.text)
	}
}

func TestMakefilesGetOpenMP(t *testing.T) {
	t.Parallel()
	const both = "`CFLAGS += -fopenmp` and `LDFLAGS += -fopenmp`"
	for _, b := range []struct{ text, adds string }{
		{"prog: prog.o k.o", both},
		{"CFLAGS := -O1 \\\n  -g\nprog: prog.c k.c\n\t$(CC) $(CFLAGS) $^ -o $@\n", "`CFLAGS += -fopenmp`"},
		{"CC=gcc\nprog: prog.o k.o\n\t@echo gcc; $(CC) -o $@ $^ $(LDFLAGS)\n%.o: %.c\n\t${CC} ${CFLAGS} -c $<\n-include *.d\n", "`LDFLAGS += -fopenmp` and `CFLAGS += -fopenmp`"},
		{"prog: prog.o k.o\n\tgcc prog.o k.o -o prog\nk.o: k.c ; gcc -c k.c\n", "`-fopenmp` in recipes"},
		{"OPTS = -O1\nifdef DEBUG\nOPTS = -g\nelse\nOPTS = -O2\nendif\nprog:\n\tcc $(OPTS) *.c -o prog\n", "`OPTS += -fopenmp`"},
		{"CFLAGS = -g\nALL := $(CFLAGS)\nprog:\n\tcc $(ALL) prog.c k.c -o prog\n", "`-fopenmp` in recipes"},
		{"prog: CFLAGS = -g\nprog:\n\t$(CC) $(CFLAGS) prog.c k.c -o prog\n", "`-fopenmp` in recipes"},
		{"LD = $(CC)\nprog: prog.o k.o\n\t$(LD) $^ -o $@\n", "`-fopenmp` in recipes and `CFLAGS += -fopenmp`"},
		{"override CFLAGS := -O1 $(CFLAGS)\nall: $(P)\nprog:\n\t$(CC) $(CFLAGS) prog.c k.c -o prog\n", "`override CFLAGS += -fopenmp`"},
		{"CFLAGS = -g\r\nprog: prog.o k.o\r\n", both},
	} {
		build{"Makefile", b.text, b.adds}.check(t, "make prog && ./prog", nil)
	}
}

func TestCMakeProjectsGetOpenMP(t *testing.T) {
	t.Parallel()
	const (
		find    = "`find_package(OpenMP REQUIRED)` and "
		global  = find + "`link_libraries(OpenMP::OpenMP_C)`"
		command = "cmake -B build -G Ninja && cmake --build build && build/prog"
	)
	cmake := func(text, adds string) build { return build{"CMakeLists.txt", head + text, adds} }
	cmake("project(p C)\nadd_library(k STATIC ./k.c) # (\nadd_executable(prog\n  prog.c)\ntarget_link_libraries(k m)\ntarget_link_libraries(prog PRIVATE k)",
		find+"`target_link_libraries(k OpenMP::OpenMP_C)`").check(t, command, nil)
	cmake("project(p VERSION 1.0 LANGUAGES C)\nadd_subdirectory(lib)\nadd_executable(prog prog.c $<TARGET_OBJECTS:k>)\n", global).
		check(t, command, map[string]string{"lib/CMakeLists.txt": "add_library(k OBJECT ../k.c)"})
	for _, b := range []build{
		cmake("#[[ project(no) ]]\nPROJECT(p)\nfile(GLOB all *.c)\nADD_EXECUTABLE(${PROJECT_NAME} ${all})",
			"`FIND_PACKAGE(OpenMP REQUIRED)` and `TARGET_LINK_LIBRARIES(${PROJECT_NAME} PRIVATE OpenMP::OpenMP_C)`"),
		cmake("project(p C)\nadd_executable(prog prog.c k.c)\nlink_extras(prog)\n", global),
		cmake("project(p C)\nset(S k.c)\nadd_executable(a k.c)\nadd_executable(b ${S})\n", global),
		cmake("project(p C)\nforeach(n a b)\n  add_executable(${n} k.c)\nendforeach()\n", global),
	} {
		b.check(t, "true", nil)
	}
}

func TestOtherBuildsAreLeftAlone(t *testing.T) {
	for _, b := range []build{
		{"Makefile", "CFLAGS = -fopenmp\n", "names OpenMP"},
		{"Makefile", "include config.mk\n", "config.mk"},
		{"Makefile", "all:\n\t$(MAKE) -C src\n", "runs $(MAKE)"},
		{"Makefile", "prog: k.o\n\t$(LD) k.o\n", "runs $(LD)"},
		{"Makefile", "prog:\n\tenv A=1 gcc k.c\n", "through env"},
		{"Makefile", "prog: CFLAGS = -g\nprog: k.o\n", "CFLAGS would not reach"},
		{"Makefile", "define R\nendef\n", "define"},
		{"meson.build", "", "no CMakeLists.txt or Makefile"},
		{"CMakeLists.txt", "project(p C)\nfind_package(OpenMP)\n", "names OpenMP"},
		{"CMakeLists.txt", "project(p CXX)\nadd_executable(p k.c)\n", "enables C"},
		{"CMakeLists.txt", "project(p C)\nadd_library(p k.c)\ninstall(TARGETS p EXPORT e)\n", "exports"},
		{"CMakeLists.txt", "project(p C\n", "not closed"},
	} {
		if _, err := For(pt.New(t, map[string]string{b.file: b.text}, "true", "true"), patchOf("k.c")); err == nil || !strings.Contains(err.Error(), b.adds) {
			t.Errorf("%q gave %v, want %q", b.text, err, b.adds)
		}
	}
}

func TestTheEditComesOffAfterOtherEdits(t *testing.T) {
	const makefile = "CFLAGS = -g\nprog: prog.o k.o\n"
	p := pt.New(t, map[string]string{"Makefile": makefile}, "true", "true")
	tree := pt.Must(patch.OpenTree(p))
	pt.Check(t, pt.Must(For(p, patchOf("k.c"))).Apply(p, tree))
	pt.Check(t, tree.Commit())
	const before, after = "# Mine\nCC = gcc\n", "clean:\n\trm prog\n"
	pt.Write(t, p.Path("Makefile"), before+pt.Read(t, p.Path("Makefile"))+after)
	tree = pt.Must(patch.OpenTree(p))
	pt.Check(t, tree.Rollback(patch.BuildID))
	pt.Check(t, tree.Commit())
	if got := pt.Read(t, p.Path("Makefile")); got != before+makefile+after {
		t.Errorf("rolling back gave %q", got)
	}
}

func FuzzPlansInsertWithinTheText(f *testing.F) {
	f.Add("project(p C)\nadd_executable(p k.c [=[x]=] \"a\\\"\") # c\n")
	f.Add("A = $(A) $(CC)\nk.o: k.c ; $(A) -c $<\np: k.o\n\t@x && gcc \\\n k.o")
	f.Fuzz(func(t *testing.T, text string) {
		n := need{files: []string{"k.c"}, c: true, read: func(string) (string, error) { return text, nil }}
		for _, plan := range []func(string, need) ([]insertion, error){planCMake, planMake} {
			if insertions, err := plan(text, n); err == nil && (len(insertions) == 0 || slices.ContainsFunc(insertions, func(i insertion) bool { return i.at < 0 || i.at > len(text) })) {
				t.Errorf("the plan is %+v", insertions)
			}
		}
	})
}
