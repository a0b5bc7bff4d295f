package rewritetest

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
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/wrapper"
)

func TestMain(m *testing.M) {
	wrapper.RunIfCalled(instrument.Rewrite)
	os.Exit(m.Run())
}

// A label stands on the line of a loop, a call or a function. `rewrite:` names the transforms of one of its suggestions
// and perhaps the basis, and `refused:` is a pattern for its reasons.
var labelPattern = regexp.MustCompile(`// (\w+): (.*)`)

// Each program takes a size, and reads numbers from its standard input. It is profiled on one size, and compared on others.
const (
	profiled = "seq 1 300 | ./prog 1"
	compared = "for size in 0 2 3; do seq 1 $((size * 700)) | ./prog $size 2>&1; cat out-* 2>/dev/null; rm -f out-*; done"
)

type program struct {
	*testing.T
	name, text string
	project    *project.Project
	analysis   *pipeline.Analysis
}

func analysed(t *testing.T, name, text string) program {
	compiler := "$CC $CFLAGS"
	if strings.HasSuffix(name, ".cpp") {
		compiler = "$CXX $CXXFLAGS -std=c++17"
	}
	p := program{T: t, name: name, text: text, project: pt.New(t, map[string]string{name: text}, compiler+" "+name+" -o prog -lm", profiled)}
	options := pipeline.Options{Config: "run", Timeout: time.Hour}
	if strings.Contains(text, "random_streams") {
		options.Allow = pipeline.Allowable
	}
	for line := range p.labels() {
		options.Rewrite = append(options.Rewrite, source.Place{File: name, Line: line})
	}
	p.analysis = pt.Must(pipeline.Gather(t.Context(), p.project, options)).Analysis
	return p
}

func (p program) labels() map[int][]string {
	labels := map[int][]string{}
	for i, line := range source.NewFile(p.text).Lines() {
		if match := labelPattern.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			labels[i+1] = match[1:]
		}
	}
	return labels
}

// checkLabels returns the suggestions that the labels ask for.
func (p program) checkLabels() (chosen []pipeline.Suggestion) {
	a := p.analysis
	for line, label := range p.labels() {
		at := slices.IndexFunc(a.Loops, func(loop verdict.Loop) bool { return loop.Line == line })
		if at < 0 {
			p.Errorf("line %d has no verdict", line)
			continue
		}
		var offered []string
		for _, s := range a.Suggestions {
			if s.Loop != at {
				continue
			}
			names := strings.Join(slices.Compact(slices.Sorted(slices.Values(s.Rewrite.Names()))), " ")
			described := names + " " + string(a.LoopOf(s).Evidence.Basis)
			if offered = append(offered, described); (label[1] == names || label[1] == described) && !slices.ContainsFunc(chosen, s.Excludes) {
				chosen = append(chosen, s)
			}
		}
		isMet := label[0] == "rewrite" && slices.ContainsFunc(chosen, func(s pipeline.Suggestion) bool { return s.Loop == at }) ||
			label[0] == "refused" && offered == nil && regexp.MustCompile(label[1]).MatchString(fmt.Sprint(a.Loops[at].Reasons))
		if !isMet {
			p.Errorf("line %d should be %s: %s, but has %q, and the reasons %v", line, label[0], label[1], offered, a.Loops[at].Reasons)
		}
	}
	return chosen
}

func (p program) with(suggestions []pipeline.Suggestion) string {
	patches := patch.ByFile(pipeline.Patches(suggestions))[p.name]
	return string(pt.Must(patch.NewSource([]byte(p.text)).RenderAs(p.name, patches)))
}

// outputOf builds a text with gcc, which lathe's own checked run does not use, and allows no warning.
func (p program) outputOf(text, flags string, threads ...int) (outputs []string) {
	dir, compiler := pt.Dir(p, map[string]string{p.name: text}), "gcc"
	if strings.HasSuffix(p.name, ".cpp") {
		compiler = "g++ -std=c++17"
	}
	pt.Shell(p, p.project.Env, dir, fmt.Sprintf("%s -O1 -Wall -Wextra -Werror %s %s -o prog -lm", compiler, flags, p.name))
	for _, count := range threads {
		outputs = append(outputs, pt.Shell(p, p.project.Env, dir, fmt.Sprintf("set +e; export OMP_WAIT_POLICY=passive OMP_NUM_THREADS=%d; %s", count, compared)))
	}
	return outputs
}

// checkRollback applies some suggestions to the file, edits it as a user would, and takes them out again one by one.
func (p program) checkRollback(suggestions []pipeline.Suggestion) {
	const edit = "int added_by_the_user;"
	path, tree := filepath.Join(p.project.Root, p.name), pt.Must(patch.OpenTree(p.project))
	for _, each := range pipeline.Patches(suggestions) {
		pt.Check(p, tree.Apply(each))
	}
	pt.Check(p, tree.Commit())
	if got := pt.Read(p, path); got != p.with(suggestions) {
		p.Errorf("applying %v gave %s", patch.IDs(pipeline.Patches(suggestions)), got)
	}
	pt.Check(p, os.WriteFile(path, []byte(pt.Read(p, path)+edit), 0o600))
	for i, s := range suggestions {
		tree = pt.Must(patch.OpenTree(p.project))
		pt.Check(p, tree.Rollback(s.ID))
		pt.Check(p, tree.Commit())
		want := p.text
		if i+1 < len(suggestions) {
			want = p.with(suggestions[i+1:])
		}
		if got := pt.Read(p, path); got != want+edit {
			p.Errorf("rolling back %d gave %s", s.ID, got)
		}
	}
	pt.Check(p, os.WriteFile(path, []byte(p.text), 0o600))
}

func (p program) check() (rewritten string) {
	chosen := p.checkLabels()
	if len(chosen) == 0 {
		return p.text
	}
	for _, s := range p.analysis.Suggestions {
		p.checkRollback([]pipeline.Suggestion{s})
	}
	p.checkRollback(chosen)
	rewritten = p.with(chosen)
	defer func() {
		if p.Failed() || testing.Verbose() {
			p.Log(pt.Must(patch.Diff(p.project.Store().Snapshot, pipeline.Patches(chosen)...)))
		}
	}()
	outputs := append(p.outputOf(rewritten, "-Wno-unknown-pragmas", 1), p.outputOf(rewritten, "-fopenmp", 1, 3)...)
	if !slices.ContainsFunc(chosen, func(s pipeline.Suggestion) bool { return s.Offer.ChangesOutput }) {
		outputs = append(p.outputOf(p.text, "", 1), outputs...)
	}
	if distinct := slices.Compact(outputs); len(distinct) > 1 || distinct[0] == "" {
		p.Errorf("the outputs are %.2000q", distinct)
	}
	return rewritten
}

func TestLabelledPrograms(t *testing.T) {
	for _, path := range pt.Must(filepath.Glob("testdata/*.c*")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			analysed(t, filepath.Base(path), pt.Read(t, path)).check()
		})
	}
}

func TestOnlyAPointerThatOutlastsTheLoopIsBorrowed(t *testing.T) {
	t.Parallel()
	const text = `#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>
struct Pick { std::shared_ptr<int> owner; };
struct Made { std::shared_ptr<int> value; };
struct Kept { std::shared_ptr<int> held; };
static void choose(const std::vector<std::shared_ptr<int>> &all, int k, Pick &pick, Kept &kept) {
    pick.owner = all[k % 3];
    kept.held = all[k % 2];
}
static void put(const std::shared_ptr<int> &from, Made &made) { made.value = from; }
static void make(int k, Made &made) { put(std::make_shared<int>(k), made); }
int main(int, char **argv) {
    const std::vector<std::shared_ptr<int>> all{std::make_shared<int>(1), std::make_shared<int>(2), std::make_shared<int>(3)};
    const int count = 20 * std::atoi(argv[1]);
    for (int i = 0; i < count; i++) { // rewrite: ordered plain_pointer observed
        long sum = 0;
        for (int k = 0; k < 99; k++) {
            Pick pick;
            Made made;
            Kept kept;
            choose(all, i + k, pick, kept);
            make(k, made);
            sum += *pick.owner + *made.value + (kept.held == all[0]);
        }
        std::printf("%ld\n", sum);
    }
    std::puts("done");
}
`
	if got := analysed(t, "borrow.cpp", text).check(); !strings.Contains(got, "int *owner") ||
		!strings.Contains(got, "shared_ptr<int> value") || !strings.Contains(got, "shared_ptr<int> held") {
		t.Errorf("got %s", got)
	}
}

func TestRewritesKeepLineEndsAndIndentation(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"input.c", "searches.c"} {
		text := "\ufeff" + strings.NewReplacer("    ", "\t", "\n", "\r\n").Replace(pt.Read(t, "testdata/"+name))
		rewritten := analysed(t, name, text).check()
		if strings.Count(rewritten, "\n") != strings.Count(rewritten, "\r\n") || strings.Contains(rewritten, "\n ") || !strings.HasPrefix(rewritten, "\ufeff") {
			t.Errorf("got %q", rewritten)
		}
		if name == "searches.c" && !strings.Contains(rewritten, "malloc(sizeof *used * MOST)") {
			t.Errorf("the size of a copy must follow that of its array:\n%s", rewritten)
		}
	}
}
