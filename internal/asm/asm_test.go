package asm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lathe/cache"
	pt "lathe/internal/testutil/projecttest"
)

const (
	square = "int square(int n) {\n    return n * n;\n}\n"
	loops  = `int outside(int);
void scale(int *__restrict a, int n) {
    for (int i = 0; i < n; i++) a[i] *= 3;
}
int calls(int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += outside(i);
    return s;
}
const char *greet(void) { return "a#b;_Z1fv"; }
int pick(int k) {
    switch (k) {
    case 0: return outside(5); case 1: return outside(9) + 1; case 2: return 3;
    case 3: return outside(1) * 3; case 4: return outside(k) - 2; case 5: return outside(8) / 7;
    }
    return 0;
}
`
)

func newCaller(t testing.TB, service string, files map[string]string) Caller {
	rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
	env := pt.Env(t).With(URLVariable, service).With("TMPDIR", t.TempDir()).With("RUSTUP_HOME", rustup).With("RUSTUP_AUTO_INSTALL", "0").With("CARGO_NET_OFFLINE", "true")
	t.Cleanup(func() {
		if left := pt.Must(os.ReadDir(env.Get("TMPDIR"))); len(left) > 0 {
			t.Errorf("%v was left behind", left)
		}
	})
	return Caller{Env: env, Dir: pt.Dir(t, files), Cache: cache.InMemory()}
}

// expect checks the answer, or "error: " and the error, against patterns. One that starts with "!" must not match.
func expect(t *testing.T, c Caller, r Request, patterns ...string) string {
	t.Helper()
	return expectOf(t, Get, c, r, patterns...)
}

func expectOf(t *testing.T, tool func(context.Context, Caller, Request) (string, error), c Caller, r Request, patterns ...string) string {
	t.Helper()
	text, err := tool(t.Context(), c, r)
	if err != nil {
		text = "error: " + err.Error()
	}
	for _, pattern := range patterns {
		pattern, absent := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile(pattern).MatchString(text) == absent {
			t.Errorf("%.300s: matching %q should be %v in\n%.3000s", fmt.Sprintf("%+v", r), pattern, !absent, text)
		}
	}
	return text
}

func TestEachLocalCompilerGivesTheSameKindOfListing(t *testing.T) {
	t.Parallel()
	c := newCaller(t, off, nil)
	clang := newestClang(c.Env)
	for _, r := range []Request{{Compiler: "gcc", Options: "-O3"}, {Compiler: clang, Options: "-O3"}, {Compiler: clang, Options: "/O2"}} {
		r.Code, r.Remarks = loops, true
		expect(t, c, r, `^Compiler: local `+r.Compiler+` \d[^\n]* with `+r.Options+`\n`, `(?m)^scale\(int\*( __restrict)?, int\):$`, `outside\(int\)`,
			`example.cpp:3: (loop vectorized|vectorized loop)`, `example.cpp:7: loop not vectorized: \w`, `"a#b;_Z1fv"`,
			`!\.cfi|\.loc|\.section|\.Lfunc|\.LFB|\.Ltmp|debug|%[re][a-d]x|warning`)
		r.Function, r.SourceLines = "calls", true
		expect(t, c, r, `(?m)^; 7: for \(int i.*outside\(i\);\n        \w`, `example.cpp:7`, `!scale|example.cpp:3|a#b|pick`)
		r.Function = "greet()"
		expect(t, c, r, `"a#b;_Z1fv"`, `reported on no loop`, `!outside`)

		// A jump table comes along, and so does every label that it or a branch names.
		r.Function = "pick"
		text := expect(t, c, r, `\.(long|byte|word|quad) +\(?\.L`, `!calls|a#b`)
		for _, label := range regexp.MustCompile(`\.L\w+`).FindAllString(text, -1) {
			if !strings.Contains(text, "\n"+label+":") {
				t.Errorf("%s is not defined in\n%s", label, text)
			}
		}
		r.Code = "int f() {\n  return missing;\n}"
		expect(t, c, r, `^error: Compiler: local .*\nCompilation failed.\nexample.cpp:2:10: error: .*missing`, `!\x1b|lathe-asm`)
	}
}

func TestLanguagesAndTargets(t *testing.T) {
	t.Parallel()
	c := newCaller(t, off, nil)
	expect(t, c, Request{Code: "int class(int new) { int idle; return new; }", Language: "C", Options: "-O1 -Wall"}, `^Compiler: local gcc`, `(?m)^class:`, `example.c:1:26: warning: unused`)
	expect(t, c, Request{Code: square, Compiler: newestClang(c.Env), Options: "-O2 --target=arm64-apple-macos", Function: "square"}, `square\(int\):\n        mul     w0, w0, w0\n        ret$`)
	expect(t, c, Request{Code: "static int idle() { return 1; }", Options: "-O2"}, `No code was emitted`)

	const code = "pub fn triple(a: &mut [f32]) {\n    for x in a { *x *= 3.0 }\n}\npub fn twice(x: i32) -> i32 { x + x }\n"
	expect(t, c, Request{Code: code, Language: "rust", Options: "-C opt-level=3", Function: "triple", Remarks: true, SourceLines: true},
		`^Compiler: local rustc`, `(?m)^example::triple:`, `; 2: for x in a`, `vectorized loop`, `!twice`)
	expect(t, c, Request{Code: code, Compiler: "rustc", Options: "-O"}, `(?m)^example::twice:`)
	expect(t, c, Request{Code: "pub fn f() -> i32 { x }", Language: "rust"}, `\nexample.rs:1:21: error\[E0425\]: cannot find`, `!aborting|--explain`)
}

func TestMSVCStyleWithoutTheService(t *testing.T) {
	t.Parallel()
	c := newCaller(t, "http://127.0.0.1:1", nil)
	expect(t, c, Request{Code: square}, `^Compiler: local clang\S* \S+ in cl mode with no options \(Compiler Explorer at 127.0.0.1:1 could not be reached`, `ecx`)
	for _, id := range []string{"cl19_2015_u3_64", "cl_new_64_exwine", "ccl19_32"} {
		expect(t, c, Request{Code: square, Compiler: id}, `^Compiler: local clang.* in cl mode.*in place of `+id)
	}
	expect(t, c, Request{Code: square, Compiler: "clang1910", Options: "-O2"}, `^Compiler: local clang.*in place of clang1910`, `!cl mode`)
	expect(t, c, Request{Code: "#include <vector>\nint f(std::vector<int> &v) { return v[N]; }", Options: "/O2 /DN=2 /std:c++17 /GL"},
		`^Compiler: local clang\S* \S+ with -O2 -DN=2 -std=c\+\+17 `, `not Windows code`, `equivalent: /GL`, `f\(std::`)
	c.Env = c.Env.With("PATH", c.Dir)
	expect(t, c, Request{Code: square}, `^error: .*could not be reached.*neither gcc nor clang is on PATH. Install`)
}

func TestAPlainClangMeansANumberedOne(t *testing.T) {
	t.Parallel()
	c := newCaller(t, off, nil)
	pt.Check(t, os.Symlink(pt.Must(c.Env.LookPath(newestClang(c.Env))), filepath.Join(c.Dir, "clang-99")))
	c.Env = c.Env.With("PATH", c.Dir)
	expect(t, c, Request{Code: square, Compiler: "clang++", Options: "-O2"}, `^Compiler: local clang-99 `, `square\(int\):`)
}

func TestChoosingFunctions(t *testing.T) {
	t.Parallel()
	c := newCaller(t, off, nil)
	r := Request{Options: "-O1", Code: `namespace geo { struct Box { int area() const; int operator[](int); }; int Box::area() const { return 1; } int Box::operator[](int i) { return i; } }
int area(int a) { return a; } int area(long a) { return 2; } int subarea() { return 3; }
template <class T> struct Sum { T operator+(T t) { return t; } void operator+=(T) {} }; template struct Sum<int>;
template <class T> T *first(T *p) { return p; } template char *first<char>(char *);`}
	for wanted, want := range map[string][]string{
		"area": {"area(int):", "area(long):"}, "area( long )": {"area(long):"}, "Box::area": {"geo::Box::area() const:"},
		"first": {"char* first<char>(char*):"}, "first<char>": {"char* first<char>(char*):"}, "operator[]": {"geo::Box::operator[](int):"},
		"Box::operator[]": {"geo::Box::operator[](int):"}, "Sum::operator+=": {"Sum<int>::operator+=(int):"}, "operator+": {"Sum<int>::operator+(int):"},
	} {
		r.Function = wanted
		if got := regexp.MustCompile(`(?m)^\w.*:$`).FindAllString(expect(t, c, r), -1); !slices.Equal(got, want) {
			t.Errorf("%s gave %q", wanted, got)
		}
	}
	r.Function = "volume"
	expect(t, c, r, `^error: Compiler: `, `no function "volume"`, `\n  subarea\(\): \d`)
}

func TestComparingOptions(t *testing.T) {
	t.Parallel()
	c := newCaller(t, off, nil)
	expect(t, c, Request{Code: loops, Options: "-O1", CompareOptions: "-O3", Remarks: true},
		`^Compiler: .* with -O1.*\nCompared with: .* with -O3`, `(?s)Vectorization:.*no loop.*with compare_options:.*loop vectorized`, `scale\(int\*, int\): \d+ -> \d+`, `(?m)^@@ `, `(?m)^\+ +\w`)
	// Vectorizing the first function renumbers the labels of the second.
	expect(t, c, Request{Code: loops, Options: "-O3 -fno-tree-vectorize", CompareOptions: "-O3", Function: "calls"}, `The assembly is the same`)
	expect(t, c, Request{Code: square, CompareOptions: "-O2"}, `^Compiler: local g\+\+.*\nCompared with: local g\+\+`)
}

func TestPagesOfALongListingAddUp(t *testing.T) {
	t.Parallel()
	c, r := newCaller(t, off, nil), Request{Options: "-O0"}
	for i := range 120 {
		r.Code += fmt.Sprintf("int f%d(int x) { return x + %d; }\n", i, i)
	}
	expect(t, c, r, `Cut: \d+ of \d+ lines are left`, `\n  f0\(int\): \d+\n`, `and 90 more`)
	var labels []string
	for more := true; more; {
		text := expect(t, c, r, `!^error`)
		labels = append(labels, regexp.MustCompile(`(?m)^f\d+\(int\):$`).FindAllString(text, -1)...)
		_, next, found := strings.Cut(text, "Pass offset ")
		if more = found; more {
			pt.Must(fmt.Sscan(next, &r.Offset))
		}
	}
	if len(labels) != 120 || len(slices.Compact(labels)) != 120 {
		t.Errorf("the pages have %d functions", len(labels))
	}
	r.Offset = 1 << 20
	expect(t, c, r, `past the end`)
}

func TestProjectFilesGetTheirOwnOptions(t *testing.T) {
	t.Parallel()
	c := newCaller(t, off, map[string]string{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(p \"my src/scale.c\")\n" +
			"target_include_directories(p PRIVATE include)\ntarget_compile_definitions(p PRIVATE \"NAME=\\\"two words\\\"\" STEP=1234)\ntarget_compile_options(p PRIVATE -O2)\n",
		"include/step.h": "static inline int step(int x) { return x + STEP; }\n",
		"my src/scale.c": "#include <step.h>\nint next(int x) { return step(x); }\nconst char *name(void) { return NAME; }\n",
		"my src/new.c":   "int other(void) { return STEP; }\n",
		"my src/bad.c":   "\nint bad(void) { return missing; }\n",
		".git/HEAD":      "",
	})
	r := Request{FilePath: "my src/scale.c", SourceLines: true}
	expect(t, c, r, `^error: `, `step.h`, `No compile_commands.json`)
	pt.Shell(t, c.Env, c.Dir, "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_C_COMPILER=gcc")
	before := pt.Files(t, c.Dir)
	expect(t, c, r, `^Compiler: local gcc \S+ with -O2\n`, `build/compile_commands.json`, `(?m)^next:`, `1234`, `"two words"`, `; 3: const char`, `!Left out|; 1: `)
	r.Options = "-O0 -fstack-usage -fdump-tree-all"
	expect(t, c, r, `with -O2 -O0`, `(?m)^step:`)
	expect(t, c, Request{FilePath: "my src/new.c"}, `got the options of scale.c`, `1234`)
	expect(t, c, Request{FilePath: "my src/bad.c"}, `\nmy src/bad.c:2:24: error`)
	if !maps.Equal(before, pt.Files(t, c.Dir)) {
		t.Error("the project was changed")
	}

	database := filepath.Join(c.Dir, "build", databaseName)
	pt.Write(t, filepath.Join(c.Dir, "build/flags"), "-I../include -DSTEP=77")
	pt.Write(t, database, string(pt.Must(json.Marshal([]command{{Directory: filepath.Dir(database), File: "../my src/scale.c", Arguments: []string{
		"ccache", "/opt/none-gcc-99", "@flags", "-DNAME=0", "-fplugin=x.so", "-MD", "-MF", "deps", "-o", "a.o", "-c", "../my src/scale.c",
	}}}))))
	r.Options = ""
	expect(t, c, r, `\b77\b`, `none-gcc-99 is not on PATH, so gcc`, `options: -fplugin=x.so\n`)
	pt.Write(t, database, "[{")
	expect(t, c, r, `is unusable`)
}

func TestBadRequestsSayWhatToDo(t *testing.T) {
	t.Parallel()
	c := newCaller(t, off, map[string]string{"a.c": square})
	for want, r := range map[string]Request{
		"nothing to compile":      {Code: " \n"},
		"not both":                {Code: square, FilePath: "a.c"},
		"limit of 2 MiB":          {Code: strings.Repeat("x", maxCode+1)},
		"limit of 8 KiB":          {Code: square, CompareOptions: strings.Repeat("x", maxOptions+1)},
		`c\+\+, c or rust`:        {Code: square, Language: "go"},
		"no such file.*relative":  {FilePath: "b.c"},
		"not a regular file":      {FilePath: "."},
		"no compiler id":          {FilePath: "a.c", Compiler: "/usr/bin/gcc"},
		"gcc-1 is not on PATH":    {Code: square, Compiler: "gcc-1"},
		"does not compile rust":   {Code: square, Compiler: "gcc", Language: "rust"},
		"cannot be split":         {Code: square, Options: "-DX='"},
		"leave out -o a.c$":       {Code: square, Options: "-O2 -o a.c"},
		"unrecognized.*-fnope":    {Code: square, Options: "-fnope"},
		"no assembly|syntax-only": {Code: square, Options: "-fsyntax-only", Compiler: newestClang(c.Env)},
	} {
		expect(t, c, r, "(?s)^error: .*(?:"+want+")")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Get(ctx, c, Request{FilePath: "a.c"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}

func TestOnlyOptionsThatShapeCodeAreAdmitted(t *testing.T) {
	for _, test := range []struct {
		dialect           dialect
		admitted, refused string
	}{
		{
			gnuDialect,
			"-O2|-march=native|-std=c++20|-DDIR=/a/b|-D X|-I /usr/include|-Iinc|-include a.h|--param max-unroll-times=2|-mllvm -force-vector-width=8|-target aarch64|-Wall|-ffast-math|-x c|-O2 -L/opt/lib -lm",
			"-o x|-ox|-MF x|-MD|-B.|-wrapper x|-specs=x|@x|-D @x|-D -fplugin=x|-fplugin=x|-fpass-plugin=x|-Xclang -load|-mllvm -load=x|-Wp,-MD,x|-fopt-info=/x|-fdump-tree-all=../x|-fmodule-mapper=x|--config=x|-save-temps|x.c|-I|-E",
		},
		{msvcDialect, "/O2|-O2|/std:c++20|/arch:AVX2|/DX=1|/I inc|/EHsc|/W4|/Zc:inline|/GS-|/O2 /FAs", "/Fax|/Fo/x|/clang:-fplugin=x|-Xclang|/link|@x|-mllvm|/Tpx.cpp|--config=x|-o"},
		{rustDialect, "-O|-C opt-level=3|-Ctarget-cpu=native|--edition 2024|--cfg x|--target=aarch64-apple-darwin", "-o|--out-dir=x|--emit=link|-C incremental=x|-Clinker=x|-Zx|--extern=x|@x|--target=/x.json|-Cllvm-args=-load=x"},
	} {
		for want, list := range map[bool]string{true: test.admitted, false: test.refused} {
			for text := range strings.SplitSeq(list, "|") {
				if _, err := parseOptions(text, test.dialect, "/dir"); (err == nil) != want {
					t.Errorf("%s: %v", text, err)
				}
			}
		}
	}
}
