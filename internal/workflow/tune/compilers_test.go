package tune

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
)

// withExtra is a program with one suggestion, and a last line that a test's script can rewrite in each copy.
const withExtra = `#include <stdio.h>
#include <stdlib.h>
int a[9000];
int main(void) {
  for (int i = 0; i < 9000; i++) a[i] = i;
  printf("%d\n", a[77]);
#include "extra.h"
}
`

// byCompiler returns an analysed project whose timed build gives one compiler more code: always, or only beside a pragma.
func byCompiler(t *testing.T, cc, condition, always, patched string) *project.Project {
	p := analysed(t, map[string]string{"main.c": withExtra, "extra.h": ""}, "$CC $CFLAGS main.c -o prog", "grep -q pragma main.c && t=50; true")
	pt.Must(p.SetScript("timed", project.CompileScript, `extra='`+always+`'; grep -q pragma main.c && extra="$extra"'`+patched+`'
printf '#if `+condition+`\n%s\n#endif\n' "$extra" >extra.h; `+cc+` $CFLAGS -c main.c && `+cc+` main.o -o prog`))
	return p
}

func TestTheWinnerAlsoRunsWithTheOtherCompiler(t *testing.T) {
	t.Parallel()
	const inGCC, inClang = "!__clang__", "__clang__"
	for name, c := range map[string]struct {
		cc, condition, always, patched string
		outcome                        Outcome
		want                           string
	}{
		"the same":                {"$CC", "0", "", "", Valid, "the same results with gcc"},
		"a build that calls gcc":  {"gcc", inClang, "", `puts("wrong");`, Invalid, "with clang, the output changed"},
		"a crash":                 {"$CC", inGCC, "", "abort();", Failed, "with gcc, execute.sh crashed"},
		"no build":                {"gcc", inClang, "", "missing;", Failed, "with clang, clang cannot compile main.c with these patches"},
		"its own serial output":   {"$CC", inGCC, `puts("gcc");`, "", Valid, "with gcc, the results of the unpatched program"},
		"neither serial output":   {"$CC", inGCC, `puts("gcc");`, `puts("wrong");`, Invalid, "with gcc, the output changed: standard output has 4 lines instead of 3"},
		"no serial build":         {"$CC", inGCC, "missing;", "", Valid, "not checked with a second compiler: gcc cannot build the unpatched program"},
		"no swap for a patch":     {"$CC", inClang, "", "missing;", Failed, "clang cannot compile main.c with these patches: ./extra.h:2:1: error"},
		"a swap that is reported": {"$CC", inClang, "missing;", "", Valid, "gcc compiled main.c, which clang rejects even unpatched"},
	} {
		t.Run(name, func(t *testing.T) {
			p := byCompiler(t, c.cc, c.condition, c.always, c.patched)
			r := tuned(t, p, Options{Selection: []string{"1"}, Threads: 2, Apply: true})
			said := strings.Join(append(r.Warnings, r.Detail, r.CompilerCheck), "\n")
			if r.Outcome != c.outcome || !strings.Contains(said, c.want) || (len(r.Applied) > 0) != (c.outcome == Valid) {
				t.Errorf("the set is %s, with %d applied:\n%s", r.Outcome, len(r.Applied), said)
			}
			if swapped := c.condition == inClang && c.always != ""; swapped && !strings.Contains(r.RaceCheck, "with gcc for what clang rejects (main.c)") {
				t.Errorf("the race check says %q", r.RaceCheck)
			}
		})
	}
}

func TestAMissingSecondCompilerIsPointedOut(t *testing.T) {
	p := byCompiler(t, "$CC", "0", "", "")
	bin := t.TempDir()
	for _, dir := range p.Env.PathDirs() {
		for _, program := range pt.Must(filepath.Glob(dir + "/*")) {
			if name := filepath.Base(program); name != "gcc" {
				_ = os.Symlink(program, filepath.Join(bin, name)) // The first of a name wins.
			}
		}
	}
	p.Env = p.Env.With("PATH", bin)
	r := tuned(t, p, Options{Threads: 2})
	if len(r.IDs) != 1 || r.CompilerCheck != "skipped: gcc is not on PATH" || !strings.Contains(strings.Join(r.Warnings, " "), "second compiler: gcc is not on PATH") {
		t.Errorf("got %+v", r)
	}
}

func TestAnUnoptimizedBuildIsPointedOut(t *testing.T) {
	// Every set fails at once, since only the unpatched build matters.
	p := analysed(t, map[string]string{"main.c": withExtra, "extra.h": ""}, "$CC $CFLAGS main.c -o prog", "! grep -q pragma main.c || exit 1")
	settings := p.ScriptPath("", string(project.Parallel))
	for _, c := range []struct{ flags, build, file string }{
		{"-fopenmp", "$CC $CFLAGS main.c -o prog", settings},
		{"-fopenmp", "gcc -O3 main.c -o prog", ""},
		{"-O2", "$CC main.c -o prog", p.ScriptPath("", project.CompileScript)},
	} {
		pt.Write(t, settings, `{"CC": "clang", "CXX": "clang++", "CFLAGS": "`+c.flags+`", "CXXFLAGS": "`+c.flags+`"}`)
		pt.Must(p.SetScript("", project.CompileScript, c.build))
		said := strings.Join(tuned(t, p, Options{Selection: []string{"1"}}).Warnings, " ")
		if strings.Contains(said, "without optimization") != (c.file != "") || !strings.Contains(said, c.file) {
			t.Errorf("%s with %s: %s", c.build, c.flags, said)
		}
	}
}
