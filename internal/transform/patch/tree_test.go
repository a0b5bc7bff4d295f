package patch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"lathe/internal/engine/verdict"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
)

const twins = `void f(void) {
  §for (i = 0; i < n; i++) {
    a[i] = b[i];
  }
}
void g(void) {
  §for (i = 0; i < n; i++) {
    a[i] = b[i];
  }
}
`

func analysed(t *testing.T, marked string) (*project.Project, []Patch) {
	source, loops := parse(marked, verdict.Pragma{})
	p := pt.New(t, map[string]string{"a.c": source.Text}, "true", "true")
	pt.Check(t, p.Store().SaveSnapshot(source.Bytes()))
	return p, patchesOf(t, source, loops)
}

func commit(t *testing.T, p *project.Project, change func(*Tree) error) error {
	tree := pt.Must(OpenTree(p))
	err := change(tree)
	pt.Check(t, tree.Commit())
	return err
}

// editFile replaces the first old in a.c, and returns the new text.
func editFile(t *testing.T, p *project.Project, old, replacement string) string {
	text := strings.Replace(pt.Read(t, p.Path("a.c")), old, replacement, 1)
	pt.Write(t, p.Path("a.c"), text)
	return text
}

func wantConflict(t *testing.T, p *project.Project, err error, text string, line int) {
	t.Helper()
	if conflict := (*Conflict)(nil); !errors.As(err, &conflict) || conflict.Line != line || pt.Read(t, p.Path("a.c")) != text {
		t.Errorf("got %v, want a conflict on line %d and an unchanged file", err, line)
	}
}

func TestAnEditedLoopIsNotPatchedNorIsItsTwin(t *testing.T) {
	p, patches := analysed(t, twins)
	editFile(t, p, "void f", "int x;\nvoid f")
	text := editFile(t, p, "b[i]", "a[i - 1]")
	wantConflict(t, p, commit(t, p, func(tree *Tree) error { return tree.Apply(patches[0]) }), text, 3)

	pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Apply(patches[1]) }))
	if got := pt.Read(t, p.Path("a.c")); !strings.Contains(got, "g(void) {\n  "+directiveStart+"\n  for") {
		t.Errorf("got %q", got)
	}
}

func TestALoopThatGrewAnElseIsNotPatched(t *testing.T) {
	p, patches := analysed(t, "§for (;;) if (c) a[i] = 1;\nf();\n")
	text := editFile(t, p, "f();", "else sum++;\nf();")
	err := commit(t, p, func(tree *Tree) error { return tree.Apply(patches[0]) })
	wantConflict(t, p, err, text, 1)
}

func TestRollbackAfterEdits(t *testing.T) {
	for name, c := range map[string]struct {
		old, replacement string
		conflictLine     int
	}{
		"body":                    {"b[i]", "2 * b[i]", 0},
		"pragma":                  {"parallel for", "parallel for schedule(dynamic)", 2},
		"header":                  {"i < n", "i < m", 0},
		"the line above":          {"f(void)", "h(int n)", 0},
		"a comment below":         {"  for (i", "  // hot\n  for (i", 0},
		"a comment on the pragma": {"parallel for", "parallel for // hot", 2},
		"code below":              {"  for (i", "#endif\n  for (i", 2},
		"a loop above":            {"{\n", "{\n  for (i = 0; i < n; i++) {\n    b[i] = 0;\n  }\n", 0},
		"a parallel loop above":   {"{\n", "{\n  " + directiveStart + "\n  for (i = 0; i < n; i++) {\n    b[i] = 0;\n  }\n", 0},
	} {
		t.Run(name, func(t *testing.T) {
			p, patches := analysed(t, twins)
			want := strings.Replace(pt.Read(t, p.Path("a.c")), c.old, c.replacement, 1)
			pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Apply(patches[0]) }))
			text := editFile(t, p, c.old, c.replacement)
			err := commit(t, p, func(tree *Tree) error { return tree.Rollback(1) })
			if c.conflictLine > 0 {
				wantConflict(t, p, err, text, c.conflictLine)
			} else if got := pt.Read(t, p.Path("a.c")); err != nil || got != want {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestRollbackDoesNotJoinALoopOntoAComment(t *testing.T) {
	p, patches := analysed(t, "a = 1; §for (;;) f();\n")
	pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Apply(patches[0]) }))
	editFile(t, p, "1; ", "1; // note ")
	pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Rollback(1) }))
	if got := pt.Read(t, p.Path("a.c")); got != "a = 1; // note \nfor (;;) f();\n" {
		t.Errorf("got %q", got)
	}
}

func TestAPragmaRemovedByHandIsNoLongerApplied(t *testing.T) {
	p, patches := analysed(t, twins)
	pt.Check(t, os.Chmod(p.Path("a.c"), 0o640))
	pt.Check(t, commit(t, p, func(tree *Tree) error { return errors.Join(tree.Apply(patches[0]), tree.Apply(patches[1])) }))
	editFile(t, p, "  "+directiveStart+"\n", "")
	if ids := IDs(pt.Must(OpenTree(p)).Applied()); !slices.Equal(ids, []int{2}) {
		t.Errorf("applied: %v", ids)
	}
	if mode := pt.Must(os.Stat(p.Path("a.c"))).Mode(); mode != 0o640 {
		t.Errorf("the file's mode became %v", mode)
	}
}

func TestCommitLeavesAFileThatChangedMeanwhile(t *testing.T) {
	p, patches := analysed(t, twins)
	tree := pt.Must(OpenTree(p))
	pt.Check(t, tree.Apply(patches[0]))
	text := editFile(t, p, "void f", "static void f")
	if err := tree.Commit(); err == nil || pt.Read(t, p.Path("a.c")) != text {
		t.Errorf("got %v", err)
	}
}

// Whatever the order of applying, rolling back and editing elsewhere, the file is what patching
// the edited text afresh would give.
func TestPatchesCommuteWithUnrelatedEdits(t *testing.T) {
	shapes := []string{
		"  §for (i = 0; i < n; i++) {\n    a[i] = 0;\n  }\n",
		"\t§for (i = 0; i < n; i++) {\n\t\t§for (j = 0; j < n; j++) { a[j] = 0; }\n",
		"  x = 1; §for (i = 0; i < n; i++) { a[i] = 0; } §for (i = 0; i < n; i++) { a[i] = 0; }\n",
	}
	extras := []string{"int extra;\n", "// for (i = 0; i < n; i++) {\n", "\n", "for (k = 0; k < 2; k++) g();\n"}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		newline := []string{"\n", "\r\n"}[random.IntN(2)]
		pragma := verdict.Pragma{Prelude: []string{"", "i = 0;"}[random.IntN(2)]}
		var blocks []string
		for i := range 1 + random.IntN(4) {
			blocks = append(blocks, fmt.Sprintf("void f%d(void) {\n%s}\n", i, shapes[random.IntN(len(shapes))]))
		}
		render := func(applied []int) (*Source, []Patch, string) {
			source, loops := parse(strings.ReplaceAll(strings.Join(blocks, ""), "\n", newline), pragma)
			all := patchesOf(t, source, loops)
			chosen := slices.DeleteFunc(slices.Clone(all), func(p Patch) bool { return !slices.Contains(applied, p.ID) })
			return source, all, string(pt.Must(source.Render(chosen...)))
		}
		base, patches, text := render(nil)
		p := pt.New(t, map[string]string{"a.c": text}, "true", "true")
		pt.Check(t, p.Store().SaveSnapshot(base.Bytes()))

		var applied []int
		for range 8 {
			blocks = slices.Insert(blocks, random.IntN(len(blocks)+1), extras[random.IntN(len(extras))])
			_, _, text = render(applied)
			pt.Write(t, p.Path("a.c"), text)
			tree, patch := pt.Must(OpenTree(p)), patches[random.IntN(len(patches))]
			if i := slices.Index(applied, patch.ID); i >= 0 {
				applied = slices.Delete(applied, i, i+1)
				pt.Check(t, tree.Rollback(patch.ID))
			} else {
				applied = append(applied, patch.ID)
				pt.Check(t, tree.Apply(patch))
			}
			pt.Check(t, tree.Commit())
			if _, _, want := render(applied); pt.Read(t, p.Path("a.c")) != want {
				t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, pt.Read(t, p.Path("a.c")), want)
			}
		}
	}
}

func TestAPragmaIsFollowedButNotToTheUsersOwn(t *testing.T) {
	const pragma = "  " + directiveStart + "\n"
	for name, c := range map[string]struct {
		script string
		// left has the files in which a pragma remains after rolling back.
		left string
	}{
		"renamed":                  {"mkdir src; mv a.c src/b.c", "own.c"},
		"renamed and edited":       {"sed 's/b.i./0/; s/void f/static &/' a.c >b.c; rm a.c", "own.c"},
		"renamed with a function":  {"sed 's/void f/void h/' a.c >b.c; rm a.c", "own.c"},
		"split":                    {"head -6 a.c >b.c; sed -i 1,6d a.c", "own.c"},
		"extracted":                {"sed -i '1s/.*/static void part(void) {/; 6s/$/ void f(void) { part(); }/' a.c", "own.c"},
		"reindented":               {"sed -i 's/^  /\\t/' a.c", "own.c"},
		"deleted":                  {"rm a.c", "own.c"},
		"copied and then restored": {"cp a.c b.c; sed -i 2d a.c", "b.c own.c"},
		"the user's on the twin":   {"sed -i '2d; /void g/a " + directiveStart + "' a.c", "a.c own.c"},
	} {
		t.Run(name, func(t *testing.T) {
			p, patches := analysed(t, twins)
			pt.Write(t, p.Path("own.c"), strings.Replace(pt.Read(t, p.Path("a.c")), "\n", "\n"+pragma, 1))
			pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Apply(patches[0]) }))
			pt.Shell(t, p.Env, p.Root, c.script)
			pt.Check(t, rollBack(t, p))
			if got := pt.Shell(t, p.Env, p.Root, "echo $(grep -rl pragma * | sort)"); got != c.left+"\n" {
				t.Errorf("pragmas are left in %q, want %q", got, c.left)
			}
		})
	}
}

func TestTheUsersOwnPragmaAfterARollbackIsTheirs(t *testing.T) {
	p, patches := analysed(t, twins)
	pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Apply(patches[0]) }))
	pt.Check(t, rollBack(t, p))
	wantFiles(t, p, map[string]string{"a.c": editFile(t, p, "  for", "  "+directiveStart+" schedule(static)\n  for")})
}

func TestTheLedgerStaysSmall(t *testing.T) {
	p, _ := analysed(t, twins)
	for version := range 2 * keptVersions {
		source, loops := parse(fmt.Sprintf("int v%d;\n", version)+twins, verdict.Pragma{Clauses: []string{fmt.Sprintf("if(v%d)", version)}})
		pt.Write(t, p.Path("a.c"), source.Text)
		pt.Check(t, p.Store().SaveSnapshot(source.Bytes()))
		for range 2 {
			pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Apply(patchesOf(t, source, loops)[0]) }))
			pt.Check(t, rollBack(t, p))
		}
	}
	if l := pt.Must(loadLedger(p)); len(l.Patches) != keptVersions || len(l.Bases) != keptVersions {
		t.Errorf("it has %d patches and %d texts", len(l.Patches), len(l.Bases))
	}
}

func TestEditedPragmasOnEqualLoopsStayListed(t *testing.T) {
	p, patches := analysed(t, "void f(void) {\n"+strings.Repeat("  §for (i = 0; i < n; i++) { a[i] = 0; }\n", 4)+"}\n")
	for _, patch := range patches {
		pt.Check(t, commit(t, p, func(tree *Tree) error { return tree.Apply(patch) }))
	}
	pt.Shell(t, p.Env, p.Root, "sed -i 's/parallel for/& simd/' a.c")
	wantFiles(t, p, pt.Files(t, p.Root), 1, 2, 3, 4)
}
