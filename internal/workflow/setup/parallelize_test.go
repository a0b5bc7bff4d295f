package setup

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
)

func TestALoneFileTakesOnlyWhatItNeeds(t *testing.T) {
	dir := pt.Dir(t, map[string]string{
		"home/a.c":       "#include \"inc/b.h\"\n#include \"../shared.h\"\nchar *input = \"table.txt\", *word = \"photos\";",
		"home/inc/b.h":   `#include "c.h"`,
		"home/inc/c.h":   `#include "b.h"`,
		"shared.h":       "",
		"home/table.txt": "", "home/small.dat": "", "home/large dat": "", "home/other.c": "", "home/photos/x": "",
	})
	p := pt.Must(Setup(t.Context(), Request{Env: pt.Env(t), Dir: dir, Target: "home/a.c", Args: "--in=small.dat /", TuneArgs: "'large dat' ."}))
	want := []string{"../shared.h", "a.c", "inc/b.h", "inc/c.h", "large dat", "small.dat", "table.txt"}
	if diff := cmp.Diff(want, pt.Must(p.Scope(TuneConfig))); diff != "" {
		t.Error(diff)
	}
}

func TestNamesAndArgumentsStayText(t *testing.T) {
	const echo = "#include <stdio.h>\nvoid nothing(void);\nint main(int n, char **v) { nothing(); while (*++v) printf(\"[%s]\", *v); }\n"
	dir := pt.Dir(t, map[string]string{"-it's $(a).c": echo, "b c.cpp": `extern "C" void nothing() {}`})
	env := pt.Env(t)
	p := pt.Must(Setup(t.Context(), Request{Env: env, Dir: dir, Target: ".", Args: `$HOME "a b" *; >x`}))
	script := *p.Script(TuneConfig, project.CompileScript) + *p.Script(TuneConfig, project.ExecuteScript)
	if got := pt.Shell(t, env.With("CC", "gcc").With("CXX", "g++"), dir, script); got != "[$HOME][a b][*;][>x]" {
		t.Errorf("the program got %s", got)
	}
}

func TestIncompleteRequestsWriteNothing(t *testing.T) {
	dir := pt.Dir(t, map[string]string{"Makefile": "", "a.c": "", "a.py": "", "empty/notes": ""})
	for want, r := range map[string]Request{
		"add --run": {Target: "."}, "--build": {Target: "empty"}, "not a C or C++": {Target: "a.py"},
		"no presets": {Target: ".", Preset: "dev"}, "leave out --build": {Target: ".", Preset: "dev", Build: "make"},
		"does not exist": {Target: "b.c"}, "close the quote": {Target: "a.c", Args: "it's"},
	} {
		r.Env, r.Dir = pt.Env(t), dir
		if _, err := Setup(t.Context(), r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", r.Target, err, want)
		}
	}
	if _, err := os.Stat(dir + "/" + project.Folder); err == nil {
		t.Error("a project was set up")
	}
}
