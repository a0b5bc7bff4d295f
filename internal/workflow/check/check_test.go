package check

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"lathe/internal/engine/instrument"
	"lathe/internal/engine/team"
	"lathe/internal/source"
	"lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/wrapper"
)

func TestMain(m *testing.M) {
	wrapper.RunIfCalled(instrument.Rewrite)
	os.Exit(m.Run())
}

func newProject(t *testing.T, name, text string) *project.Project {
	driver := "$CC $CFLAGS"
	if filepath.Ext(name) == ".cpp" {
		driver = "$CXX -std=c++17 $CXXFLAGS"
	}
	return projecttest.New(t, map[string]string{name: text}, driver+" "+name+" -o prog -lm", "./prog")
}

// A label is `// VERDICT`, or `// fault KIND VARIABLE`. `=> TEXT` after it is the end of the one directive that mends it.
var label = regexp.MustCompile(`// (clean|not_run|unknown|fault \w+ ?\w*)(?: => (.*))?$`)

// testLabels checks one program of testdata, in which every construct has a label.
func testLabels(t *testing.T, name string) {
	text := projecttest.Read(t, filepath.Join("testdata", name))
	p := newProject(t, name, text)
	result, err := Run(t.Context(), p, Options{Config: "run", Mend: true, Timeout: 5 * time.Minute})
	projecttest.Check(t, err)
	found := map[int]team.Construct{}
	for _, c := range result.Constructs {
		found[c.Line] = c
	}
	for i, line := range strings.Split(text, "\n") {
		c, want := found[i+1], label.FindStringSubmatch(line)
		got, mend := string(c.Verdict), ""
		for _, f := range c.Findings {
			got = strings.TrimSpace(fmt.Sprint(got, " ", f.Kind, " ", f.Variable))
		}
		for _, edit := range c.Mend {
			mend += strings.TrimPrefix(team.ParseDirective(edit.Text).String(), "#pragma omp ")
		}
		if want == nil {
			want = make([]string, 3)
		}
		if got != want[1] || mend != want[2] {
			t.Errorf("line %d: got %q => %q, want %q => %q\n%+v", i+1, got, mend, want[1], want[2], c)
		}
	}
	if !slices.IsSortedFunc(result.Constructs, team.Compare) {
		t.Error("the faults do not come first")
	}
	projecttest.NoScratchLeft(t, p.Env)
}

func TestLabelledPrograms(t *testing.T) {
	for _, path := range projecttest.Must(filepath.Glob("testdata/*.c*")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			testLabels(t, filepath.Base(path))
		})
	}
}

func TestAProgramWithoutOpenMPHasNoConstructs(t *testing.T) {
	t.Parallel()
	if result, err := Run(t.Context(), newProject(t, "a.c", "int main(void) {}"), Options{Config: "run"}); err != nil || len(result.Constructs) > 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestOverlayIsCheckedAndItsOutputReturned(t *testing.T) {
	t.Parallel()
	const serial = `#include <stdio.h>
int main(void) {
    int racy = 0, sum = 0;
    #pragma omp parallel for
    for (int i = 0; i < 9; i++) racy++;
    /* here */
    for (int i = 0; i < 9; i++) sum += i;
    FILE *out = fopen("out.txt", "w");
    fprintf(out, "%d", sum), printf("%d\n", racy), fputs("done\n", stderr);
    return 3;
}`
	p := newProject(t, "a.c", serial)
	result, err := Run(t.Context(), p, Options{
		Config: "run", Only: func(at source.Place) bool { return at.Line == 6 },
		Overlay: map[string][]byte{"a.c": []byte(strings.Replace(serial, "/* here */", "#pragma omp parallel for reduction(+:sum)", 1))},
	})
	projecttest.Check(t, err)
	if len(result.Constructs) != 1 || result.Constructs[0].Verdict != team.Clean || result.Constructs[0].Line != 6 {
		t.Errorf("constructs: %+v", result.Constructs)
	}
	written := result.Output.Text("file out.txt")
	if run := result.Run; run.Stdout != "9\n" || run.Stderr != "done\n" || run.Code != 3 || written != "36" {
		t.Errorf("the run gave %+v and wrote %q", run, written)
	}
	if files := projecttest.Files(t, p.Root); len(files) != 1 || files["a.c"] != serial {
		t.Errorf("the project changed: %v", files)
	}
}
