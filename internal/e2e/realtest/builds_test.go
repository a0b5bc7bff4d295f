package realtest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/toolchain"
)

// kernel returns a function with one parallel loop, which sums to 45 and adds 100 under OpenMP.
func kernel(name string) string {
	return "int " + name + `(void);
int ` + name + `(void) {
  int sum = 0;
  for (int i = 0; i < 10; i++) sum += i; /* parallel reduction(+:sum) */
#ifdef _OPENMP
  sum += 100;
#endif
  return sum;
}
`
}

// caller returns a program that prints what each function returns.
func caller(names ...string) string {
	var declarations, calls string
	for _, name := range names {
		declarations += "int " + name + "(void);\n"
		calls += `printf("%d ", ` + name + "());\n"
	}
	return "#include <stdio.h>\n" + declarations + "int main(void) {\n" + calls + "return 0;\n}\n"
}

func TestMakefileWrittenForGCC(t *testing.T) {
	r := newTree(t, "p", map[string]string{
		"Makefile": `CC = gcc
CFLAGS = -O3 -Wall -Werror -Wlogical-op -fipa-pta -fno-tree-loop-distribute-patterns -fvect-cost-model=cheap \
  --param max-unroll-times=4 -flto=2 -fno-fat-lto-objects -MMD -MP
prog: main.o cached.o versioned.o absolute.o default.o old.o busy.o
	$(CC) $(CFLAGS) -static -s $^ -o $@
%.o: %.c all.h.gch
	$(CC) $(CFLAGS) -include all.h @flags.rsp -c $<
all.h.gch: all.h
	$(CC) $(CFLAGS) -x c-header $< -o $@
cached.o: CC = ccache gcc
versioned.o: CC = gcc-$(shell ls /usr/bin | sed -n 's/^gcc-\([0-9]*\)$$/\1/p' | head -1)
absolute.o: CC = /usr/bin/cc
default.o: CC = $(if $(DP_PROJECT_ROOT_DIR),clang,gcc)
old.o: CFLAGS += -Wno-implicit-function-declaration
-include *.d
`,
		"flags.rsp": "'-DWORDS=\"two words\"'\r\n@more.rsp\r\n", "more.rsp": "-DMORE=1",
		"all.h":  "struct once { int x; };\n" + strings.Replace(kernel("shared"), "int shared(void);\n", "static inline ", 1),
		"main.c": caller("cached", "versioned", "absolute", "fallback", "old", "busy"),
		// Only clang warns about the assignment.
		"cached.c": kernel("cached") + "int same(int x) { x = x; return x; }", "versioned.c": kernel("versioned"),
		"absolute.c": kernel("absolute"), "default.c": kernel("fallback"),
		"old.c":  "int old(void) { return cached() - shared() + sizeof WORDS + MORE; }",
		"busy.c": "#include <time.h>\nint busy(void) { while (clock() < CLOCKS_PER_SEC / 20) for (volatile int i = 0; i < 99999; i++) {} return 0; }",
	}, "rm *.d; make -j4; grep -q main.c main.d", "./prog")
	r.shell("make -j2")
	r.gather("45 45 45 45 11 0 ")
	// The second build would be served by ccache.
	a := r.gather("45 45 45 45 11 0 ", "run")
	if !a.Hotspots.Timed() || len(a.Warnings) > 0 {
		t.Errorf("timed: %v, warnings: %q", a.Hotspots.Timed(), a.Warnings)
	}
	// clang cannot join gcc's intermediate code, nor link its OpenMP statically.
	r.shell(`sed -i 's/-flto=2 -fno-fat-lto-objects//; s/\$(CC) \$(CFLAGS) -static/clang/' Makefile`)
	if got := r.measure(a); got != "145 145 145 145 11 0 " {
		t.Errorf("not every compiler had OpenMP: %q", got)
	}
}

func TestLibrariesPluginsAndOtherLinkers(t *testing.T) {
	r := newTree(t, "p", map[string]string{
		"archived.c": kernel("archived"), "shared.c": kernel("shared"), "plugin.c": kernel("plugin"), "partial.c": kernel("partial"),
		"loader.c": `#include <dlfcn.h>
int loaded(void) {
  void *library = dlopen("./plugin.so", RTLD_NOW);
  int result = ((int (*)(void))dlsym(library, "plugin"))();
  return dlclose(library) + result;
}`,
		"main.c": caller("archived", "shared", "loaded", "partial"),
	}, `hidden=$(echo /usr/bin/g)cc
$CC -flto -c archived.c main.c loader.c; ar rc liba.a archived.o
$CC -r partial.c -o partial.o
$CC -fPIC -shared -Wl,--no-undefined shared.c -o libs.so
$CC -fPIC -c plugin.c; $hidden -shared -Wl,--no-undefined plugin.o -o plugin.so
$hidden main.o loader.o partial.o -L. -la -ls -ldl -Wl,-rpath,"$PWD" -o prog`, "./prog")
	r.gather("45 45 45 45 ")
}

func TestWhatClangCannotInstrumentIsUnknown(t *testing.T) {
	code := map[string]string{"amd64": "movl $7, %eax", "arm64": "mov w0, #7"}[runtime.GOARCH]
	r := newTree(t, "p", map[string]string{
		"seven.S": ".text\n.globl seven\nseven:\n" + code + "\nret\n.section .note.GNU-stack,\"\",%progbits\n",
		"shift.h": `static inline void shift(int *v, int lag) {
  for (int i = 1; i < 9; i++) v[i] += v[i - lag]; /* refused nested.c */
}`,
		"nested.c": "#include \"shift.h\"\nint nested(int *v) { int inner(void) { return v[8]; } shift(v, 1); return inner(); }",
		"main.c": `#include <stdio.h>
#include "shift.h"
int seven(void), nested(int *), v[9], w[9];
int main(void) {
  for (int i = 0; i < 9; i++) v[i] = 1; /* parallel */
  shift(v, 0);
  for (int i = 0; i < 9; i++) w[i] = seven(); /* refused seven */
  for (int i = 0; i < 2; i++) w[i] = nested(v); /* refused nested */
  printf("%d %d", w[0], w[8]);
}`,
	}, "gcc main.c nested.c seven.S -o prog", "./prog")
	warnings := strings.Join(r.gather("17 7").Warnings, "\n")
	if !strings.Contains(warnings, "nested.c") || !strings.Contains(warnings, "seven.S") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestCMakeFolderBesideTheProject(t *testing.T) {
	r := newTree(t, "p", map[string]string{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.16)
project(p C)
include(CheckSymbolExists)
check_symbol_exists(puts stdio.h HAS_PUTS)
check_symbol_exists(absent stdio.h HAS_ABSENT)
if(NOT HAS_PUTS OR HAS_ABSENT)
  message(FATAL_ERROR "a probe went wrong")
endif()
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_library(beside STATIC ../common/beside.c)
add_executable(prog main.c own.c)
target_link_libraries(prog beside)
target_precompile_headers(prog PRIVATE all.h)
`,
		"all.h": "struct once { int x; };\n", "own.c": kernel("own") + "struct once o;",
		"main.c": caller("own", "beside"), "../common/beside.c": kernel("beside"),
	}, "cmake --build ../build", "../build/prog")
	r.shell("CC=gcc cmake -G Ninja -B ../build -DCMAKE_C_FLAGS='-Werror -Wlogical-op -fipa-pta' -DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON; cmake --build ../build")
	a := r.gather("45 45 ")
	r.shell("echo >> ../common/beside.c")
	if changed := pt.Must(a.Freshness(t.Context(), r.Project)).Changed; !slices.Equal(changed, []string{"../common/beside.c"}) {
		t.Errorf("after an edit beside the project, %q changed", changed)
	}
}

func TestAutoconf(t *testing.T) {
	r := newTree(t, "p", map[string]string{
		"configure.ac": "AC_INIT([p], [1])\nAC_PROG_CC\nAC_CHECK_FUNCS([puts absent])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
		"Makefile.in":  "prog: main.c\n\t@CC@ @CFLAGS@ @DEFS@ main.c -o prog\n",
		"main.c":       "#if !HAVE_PUTS || HAVE_ABSENT\n#error\n#endif\n" + kernel("own") + caller("own"),
	}, "./configure CC=/usr/bin/gcc CFLAGS=-fipa-pta; make", "./prog")
	r.shell("autoconf")
	if a := r.gather("45 "); len(a.Warnings) > 0 {
		t.Errorf("the probes count as the project's: %q", a.Warnings)
	}
}

func TestSiblingsAreBuiltInTheCopy(t *testing.T) {
	const library = "all:\n\t$(CC) -c *.c\n"
	r := newTree(t, "p", map[string]string{
		"main.c": "#include \"headers/k.h\"\n#include \"../near/n.h\"\n" + kernel("own") + caller("own", "a", "b", "c") +
			"#line 1 \"@PARENT@/p/grammar.y\"\nint generated;\n",
		"grammar.y":      "",
		"../headers/k.h": "", "../near/n.h": "", "../my data/in": "input", "../unrelated/secret": "",
		"../one/Makefile": library, "../one/a.c": kernel("a"),
		"../two/Makefile": library, "../two/b.c": kernel("b"),
		"../far/Makefile": library, "../far/c.c": kernel("c"),
	}, "make -C ../one; make -C @PARENT@/two; make -C linked; $CC -I.. main.c ../one/a.o @PARENT@/two/b.o linked/c.o -o prog",
		`./prog; cat "../my data/in"; echo changed > "../my data/in"; ls .. | grep -c unrel; true`)
	pt.Check(t, os.Symlink("../far", r.Path("linked")))
	r.gather("45 45 45 45 input0\n")
}

func TestReachingIntoTheProjectIsExplained(t *testing.T) {
	const hide = `own=$(echo @PARENT@/)p; `
	for name, c := range map[string]struct{ build, want string }{
		"source":  {`cd $own; $CC main.c -o prog || true`, "tried to read"},
		"header":  {`$CC -include $own/x.h main.c -o prog`, "x.h in the project itself"},
		"output":  {`$CC main.c -o $own/prog`, "tried to write"},
		"install": {`$CC main.c -o prog; mkdir $own/bin; cp prog $own/bin`, "bin/prog into the project itself"},
		"linker":  {`$CC -c main.c; ld main.o -o prog`, "link them with $CC"},
		"typo":    {`gcc -fipa-pta -fno-such-flag main.c`, "-fno-such-flag"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTree(t, "p", map[string]string{"main.c": "int main(void) {}", "x.h": ""}, hide+c.build, "./prog")
			if name == "install" {
				r.parent = t.TempDir() // Here the damage can only be reported.
			}
			if _, err := r.try(); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestOnlyEditedUnitsAreInstrumentedAgain(t *testing.T) {
	r := newTree(t, "p", map[string]string{
		"a.c": kernel("a"), "lag.h": "#define LAG 0\n", "main.c": caller("a", "b"),
		"b.c": `#include <stdio.h>
#include <lag.h>
int v[9];
int b(void) {
  for (int i = 1; i < 9; i++) v[i] = v[i - LAG] + STEP;
  return v[8] + !fopen(__FILE__, "r");
}`,
	}, `$CC -MMD -c "$PWD/a.c" main.c; test -s a.d; $CC -Ifirst -I. -DSTEP=$(cat step) -c "$PWD/b.c"; $CC a.o b.o main.o -o prog`, "./prog")
	r.Env = r.Env.With("LATHE_HOME", t.TempDir())
	spy, clang := t.TempDir(), pt.Must(toolchain.FindClang(t.Context(), r.Env, ""))
	log := filepath.Join(spy, "log")
	for name, path := range map[string]string{"clang": clang.CC, "clang++": clang.CXX} {
		pt.Check(t, toolchain.WriteScript(filepath.Join(spy, name),
			fmt.Sprintf(`case "$*" in *-emit-llvm*) echo "$*" | grep -o '[a-z]*\.c ' >> %s ;; esac; exec %s "$@"`, log, path)))
	}
	pt.Write(t, r.ScriptPath("", string(project.Sequential)), fmt.Sprintf(`{"CC": "%s/clang"}`, spy))
	if clang := pt.Must(toolchain.FindClang(t.Context(), r.Env, spy+"/clang")); clang.CC != spy+"/clang" {
		t.Fatalf("lathe prefers %s", clang.CC)
	}
	for _, c := range []struct{ edit, compiled, output, verdict string }{
		{"echo 1 > step", "a.c b.c main.c", "45 1 ", "parallel"},
		{"touch *.c", "", "45 1 ", "parallel"},
		{"sed -i 's/  for/ \t   for/' b.c", "b.c", "45 1 ", "parallel"},
		{"echo 2 > step", "b.c", "45 2 ", "parallel"},
		{"mkdir first; echo '#define LAG 1' > first/lag.h", "b.c", "45 16 ", "refused"},
		{`for f in "$LATHE_HOME"/runtime/units/*; do printf damage | dd of="$f" bs=1 seek=900 conv=notrunc; done`, "a.c b.c main.c", "45 16 ", "refused"},
	} {
		pt.Write(t, log, "")
		r.shell(c.edit)
		got := verdict(r.gather(c.output), "b.c", 5)
		if compiled := slices.Sorted(strings.FieldsSeq(pt.Read(t, log))); strings.Join(compiled, " ") != c.compiled || !strings.HasPrefix(got, c.verdict) {
			t.Errorf("after %s, %q were instrumented and the loop is %s; want %q and %s", c.edit, compiled, got, c.compiled, c.verdict)
		}
	}
}

func TestLessCommonCompilerCalls(t *testing.T) {
	r := newTree(t, "p", map[string]string{"all.h": "#define FROM_HEADER 1\n", "main.c": "int x = FROM_HEADER + LONG_NAME_9000;\n" + kernel("own") + caller("own")},
		`mkdir out; gcc -MMD all.h -o out/moved.h.gch
seq -f -DLONG_NAME_%g=1 9000 > many
gcc -Wp,-MMD,deps -Iout -include moved.h @many -c main.c; grep -q ^main.o deps
echo 'int piped;' | gcc -Werror -xc -c - -o piped.o
gcc -dM -E - < /dev/null | grep -q __STDC__; gcc --version
gcc main.o piped.o -o prog`, "./prog")
	r.gather("45 ")
}
