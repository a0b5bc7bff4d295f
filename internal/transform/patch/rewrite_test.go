package patch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lathe/internal/base/disk"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
)

// rewritable has one patch of five hunks in three files, each written «before¦after».
var rewritable = map[string]string{
	"a.c": "#include <stdio.h>\n«¦#include <omp.h>\n»#include \"a.h\"\nvoid f(int n) {\n«¦  #pragma omp parallel for\n»  for (int i = 0; i < n; i++) {\n" +
		"    a[i] = g(i);\n«    seed++; // drawn\n¦»    b[i] = h(i);\n  }\n}\n",
	"a.h":            "int g(int);\n«static¦static _Thread_local» int scratch[9];\nint h(int);\n",
	"CMakeLists.txt": "file(GLOB all src/*.c) # it's all\nadd_executable(p ${all})\n«¦find_package(OpenMP REQUIRED)\n»",
}

// rewrite returns a project of marked files, their hunks, and the files without and with them.
func rewrite(t *testing.T, marked map[string]string) (p *project.Project, hunks []Hunk, plain, patched map[string]string) {
	plain, patched = map[string]string{}, map[string]string{}
	for _, file := range []string{"a.c", "a.h", "CMakeLists.txt"} {
		for i, part := range strings.Split(strings.ReplaceAll(marked[file], "»", "«"), "«") {
			before, after := part, part
			if i%2 == 1 {
				before, after, _ = strings.Cut(part, "¦")
				hunks = append(hunks, Hunk{File: file, Start: len(plain[file]), Before: before, After: after})
			}
			plain[file], patched[file] = plain[file]+before, patched[file]+after
		}
	}
	p = pt.New(t, plain, "true", "true")
	for i, h := range hunks {
		hunks[i].Base = disk.Hash([]byte(plain[h.File]))
		if pt.Check(t, p.Store().SaveSnapshot([]byte(plain[h.File]))); strings.Contains(h.After, openMP) {
			hunks[i].Subject = strings.Index(plain[h.File][h.Start:], "}") + 1
		}
	}
	return p, hunks, plain, patched
}

func wantFiles(t *testing.T, p *project.Project, want map[string]string, applied ...int) {
	t.Helper()
	if diff := cmp.Diff(want, pt.Files(t, p.Root)); diff != "" {
		t.Error(diff)
	}
	if got := IDs(pt.Must(OpenTree(p)).Applied()); !slices.Equal(got, applied) {
		t.Errorf("%v are listed, want %v", got, applied)
	}
}

func edited(files map[string]string, pairs ...string) map[string]string {
	result := map[string]string{}
	for name, text := range files {
		result[name] = strings.NewReplacer(pairs...).Replace(text)
	}
	return result
}

func save(t *testing.T, p *project.Project, files map[string]string) {
	for name, text := range files {
		pt.Write(t, p.Path(name), text)
	}
}

func rollBack(t *testing.T, p *project.Project) error {
	return commit(t, p, func(tree *Tree) error { return tree.Rollback(1) })
}

func TestARewriteComesOffAroundEdits(t *testing.T) {
	for name, edits := range map[string][]string{
		"none":               nil,
		"between and about":  {"#include <stdio.h>", "// Mine.\n#include <stdio.h>", "g(i)", "2 * g(i)", "int h(", "long h(", "(p $", "(q $"},
		"line ends":          {"\n", "\r\n"},
		"a renamed function": {"void f(", "void fill("},
	} {
		t.Run(name, func(t *testing.T) {
			p, hunks, plain, patched := rewrite(t, rewritable)
			pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Rewrite(1, hunks) }))
			wantFiles(t, p, patched, 1)
			p.Store().PruneSnapshots(nil)
			save(t, p, edited(patched, edits...))
			pt.Check(t, rollBack(t, p))
			wantFiles(t, p, edited(plain, edits...))
		})
	}
}

func TestAnEditedRewriteStaysWhole(t *testing.T) {
	for want, edits := range map[string][]string{
		"a.c:5:": {"parallel for", "parallel for if(n > 9)"},
		"a.h:2:": {"static _Thread_local", "static /* mine */ _Thread_local"},
	} {
		p, hunks, _, patched := rewrite(t, rewritable)
		pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Rewrite(1, hunks) }))
		save(t, p, edited(patched, edits...))
		if err := rollBack(t, p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a conflict at %s", err, want)
		}
		wantFiles(t, p, edited(patched, edits...), 1)
	}
}

func TestARewriteIsAppliedWholeOrNotAtAll(t *testing.T) {
	for _, edits := range [][]string{{"h(i)", "h(i - 1)"}, {"static int", "extern int"}, {"// drawn", "// mine"}} {
		p, hunks, plain, _ := rewrite(t, rewritable)
		save(t, p, edited(plain, edits...))
		if _, is := errors.AsType[*Conflict](commit(t, p, func(tree *Tree) error { return tree.Rewrite(1, hunks) })); !is {
			t.Errorf("%q is no conflict", edits)
		}
		wantFiles(t, p, edited(plain, edits...))
	}
}

func TestRewritesOfTheSameCodeExcludeEachOther(t *testing.T) {
	p, hunks, _, patched := rewrite(t, rewritable)
	other := slices.DeleteFunc(slices.Clone(hunks), func(h Hunk) bool { return h.File != "a.h" })
	other[0].After = "extern"
	for range 2 { // In one commit, and in a later one.
		err := commit(t, p, func(tree *Tree) error { return errors.Join(tree.Rewrite(1, hunks), tree.Rewrite(2, other)) })
		if conflict, is := errors.AsType[*Conflict](err); !is || conflict.ID != 2 {
			t.Errorf("got %v", err)
		}
		wantFiles(t, p, patched, 1)
	}
}

func TestTheRestOfARewriteComesOffAfterOneFileWasRestored(t *testing.T) {
	for file := range rewritable {
		p, hunks, plain, _ := rewrite(t, rewritable)
		pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Rewrite(1, hunks) }))
		pt.Write(t, p.Path(file), plain[file])
		pt.Check(t, rollBack(t, p))
		wantFiles(t, p, plain)
	}
}

func TestACommitThatWasCutShortIsFinished(t *testing.T) {
	p, hunks, plain, patched := rewrite(t, rewritable)
	tree := pt.Must(OpenTree(p))
	pt.Check(t, tree.Rewrite(1, hunks))
	var pending []pendingWrite
	for file := range plain {
		pending = append(pending, pendingWrite{file, plain[file], patched[file], true})
	}
	pt.Check(t, tree.storeLedger(nil, pending))
	wantFiles(t, p, plain)

	pt.Write(t, p.Path("a.c"), patched["a.c"][:60]+plain["a.c"][60:])
	pt.Check(t, commit(t, p, func(*Tree) error { return nil }))
	wantFiles(t, p, patched, 1)
}

func TestLinksAndModesStayAndAreMentioned(t *testing.T) {
	p, hunks, plain, patched := rewrite(t, rewritable)
	link := t.TempDir() + "/link"
	pt.Check(t, errors.Join(os.Link(p.Path("a.c"), link), os.Chmod(p.Path("a.c"), 0o444), os.Chmod(p.Path("a.h"), 0o440)))
	tree := pt.Must(OpenTree(p))
	pt.Check(t, errors.Join(tree.Rewrite(1, hunks), tree.Commit()))
	for _, want := range []string{"a.c has other hard links", "a.c is read-only", "a.h is read-only"} {
		if !strings.Contains(fmt.Sprint(tree.Warnings), want) {
			t.Errorf("%q lacks %q", tree.Warnings, want)
		}
	}
	if got := pt.Read(t, link); got != patched["a.c"] {
		t.Errorf("the link holds %q", got)
	}
	pt.Check(t, rollBack(t, p))
	if got := pt.Shell(t, p.Env, p.Root, "ls -l a.c a.h | cut -c1-10"); got != "-r--r--r--\n-r--r-----\n" || pt.Read(t, link) != plain["a.c"] {
		t.Errorf("the modes are %q, and the link holds %q", got, pt.Read(t, link))
	}
}

func TestARewriteGoesIntoItsOwnLoopAndNotItsTwin(t *testing.T) {
	const loop = "for (i = 0; i < n; i++) {\n  t = work(i, n, a, b);\n  %s(t, i, n, a, b);\n}\n"
	own, twin := "void f(void) {\n«¦"+directiveStart+"\n»"+fmt.Sprintf(loop, "«use¦share»")+"}\n", "void g(void) {\n"+fmt.Sprintf(loop, "use")+"}\n"
	p, hunks, _, _ := rewrite(t, map[string]string{"a.c": own + twin})
	_, _, plain, patched := rewrite(t, map[string]string{"a.c": twin + strings.Replace(own, "{\n", "{\nstep();\n", 1)})
	save(t, p, plain)
	pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Rewrite(1, hunks) }))
	wantFiles(t, p, patched, 1)
}
