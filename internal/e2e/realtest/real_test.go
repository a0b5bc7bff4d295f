package realtest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lathe/internal/engine/instrument"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/wrapper"
)

// state is shared by the tests, so that the runtime is compiled once.
var state string

func TestMain(m *testing.M) {
	wrapper.RunIfCalled(instrument.Rewrite)
	if len(os.Args) > 1 && os.Args[1] == victimCommand {
		workUntilKilled(os.Args[2], os.Args[3])
	}
	state = pt.Must(os.MkdirTemp("", "lathe-real-"))
	code := m.Run()
	if err := os.RemoveAll(state); err != nil {
		panic(err)
	}
	os.Exit(code)
}

// tree is a project with the folder around it.
type tree struct {
	*testing.T
	*project.Project
	parent string
}

// newTree writes files, which may climb out of the project.
func newTree(t *testing.T, name string, files map[string]string, build, run string) tree {
	t.Helper()
	t.Parallel()
	parent := pt.Dir(t, nil)
	root := filepath.Join(parent, name)
	for file, text := range files {
		pt.Write(t, filepath.Join(root, file), strings.ReplaceAll(text, "@PARENT@", parent))
	}
	p := pt.Must(project.Open(pt.Env(t).With("LATHE_HOME", state), "/", root))
	_, _, err := p.Init(project.NewSettings("", "", "", ""))
	pt.Check(t, err)
	pt.Must(p.SetScript("", project.CompileScript, "set -e\n"+strings.ReplaceAll(build, "@PARENT@", parent)))
	pt.Must(p.SetScript("run", project.ExecuteScript, run))
	return tree{t, p, parent}
}

func (r tree) shell(script string) string {
	r.Helper()
	return pt.Shell(r.T, r.Env, r.Root, script)
}

// untouched fails the test if work changes any file in or beside the project.
func (r tree) untouched(work func()) {
	r.Helper()
	before := pt.Files(r.T, r.parent)
	work()
	if after := pt.Files(r.T, r.parent); !cmp.Equal(before, after) {
		r.Errorf("the user's files changed: %.2000s", cmp.Diff(before, after))
	}
}

func (r tree) try(timed ...string) (done pipeline.Gathered, err error) {
	r.Helper()
	r.untouched(func() {
		done, err = pipeline.Gather(r.Context(), r.Project, pipeline.Options{Config: "run", HotspotConfigs: timed, Timeout: 5 * time.Minute, Force: true})
	})
	return done, err
}

// A label is a comment on a loop's line: "parallel", or "refused" and a word of the reason.
var label = regexp.MustCompile(`/\* (parallel|refused)(.*?) \*/`)

// gather analyses the project, and checks the program's output and the labels in its sources.
func (r tree) gather(wantOutput string, timed ...string) *pipeline.Analysis {
	r.Helper()
	done, err := r.try(timed...)
	for _, step := range done.Steps {
		if step.Err != nil && step.Script != nil {
			r.Fatalf("%s: %v\n%s%s", step.Name, step.Err, step.Script.Stdout, step.Script.Stderr)
		}
		pt.Check(r.T, step.Err)
		if (step.Name == pipeline.Profiling || step.Name == pipeline.HotspotProfiling) && step.Script.Stdout != wantOutput {
			r.Errorf("in %s the program printed %q, want %q", step.Name, step.Script.Stdout, wantOutput)
		}
	}
	pt.Check(r.T, err)
	a := done.Analysis
	for file, text := range pt.Files(r.T, r.Root) {
		for n, line := range strings.Split(text, "\n") {
			if want := label.FindStringSubmatch(line); want != nil && project.IsSource(file) {
				if got := verdict(a, file, n+1); !strings.HasPrefix(got, want[1]) || !strings.Contains(got, strings.TrimSpace(want[2])) {
					r.Errorf("%s:%d is %s, want %s; the warnings are %q", file, n+1, got, want[0], a.Warnings)
				}
			}
		}
	}
	return a
}

func verdict(a *pipeline.Analysis, file string, line int) string {
	for _, s := range a.Suggestions {
		if s.File == file && s.Line == line {
			return "parallel: " + s.Directive
		}
	}
	for _, loop := range a.Loops {
		if loop.File == file && loop.Line == line {
			return "refused: " + loop.Reasons[0].Message
		}
	}
	return "no loop"
}

func allIDs(a *pipeline.Analysis) []string {
	return pipeline.IDStrings(patch.IDs(pipeline.Patches(a.Suggestions)))
}

// measure builds and runs the project with all suggestions, and returns what it printed.
func (r tree) measure(a *pipeline.Analysis) string {
	r.Helper()
	r.untouched(func() {
		result, err := tune.Run(r.Context(), r.Project, tune.Options{Config: "run", Selection: allIDs(a), Timeout: 5 * time.Minute})
		if pt.Check(r.T, err); result.Outcome != tune.Valid {
			r.Fatalf("with all suggestions: %+v", result.Trial)
		}
	})
	runs := pt.Must(r.Runs())["run"][project.ExecuteScript][string(project.Parallel)]
	return runs[len(runs)-1].Stdout
}
