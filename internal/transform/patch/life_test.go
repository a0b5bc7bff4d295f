package patch

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lathe/internal/base/disk"
	"lathe/internal/engine/verdict"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
)

var seeds = flag.Uint64("seeds", 12, "how many lives TestRandomLives plays")

const victimCommand = "__victim"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == victimCommand {
		toggleUntilKilled(os.Args[2], os.Args[3])
	}
	os.Exit(m.Run())
}

// offer is a suggestion: a pragma, or else hunks.
type offer struct {
	Patch
	Hunks []Hunk
}

func (o offer) apply(tree *Tree) error {
	if o.Hunks != nil {
		return tree.Rewrite(o.ID, o.Hunks)
	}
	return tree.Apply(o.Patch)
}

// toggleUntilKilled applies and rolls back one suggestion over and over, and prints a line when it starts.
func toggleUntilKilled(root, encoded string) {
	var o offer
	if err := json.Unmarshal([]byte(encoded), &o); err != nil {
		panic(err)
	}
	p := pt.Must(project.Open(nil, "/", root))
	pt.Must(p.Lock(context.Background(), nil))
	for fmt.Println(); ; {
		tree, change := pt.Must(OpenTree(p)), o.apply
		if tree.Has(o.ID) {
			change = func(tree *Tree) error { return tree.Rollback(o.ID) }
		}
		pt.Must(0, change(tree))
		pt.Must(0, tree.Commit())
	}
}

// In a template, «before¦after» is a hunk, and @ stands for the function's id. The marks ① to ③ take the user's edits.
// The first three get one and the same pragma, so that they are twins, and the last is a rewrite.
var templates = []string{
	"void f@(int n) {\n①«¦  " + directiveStart + "\n»  §for (i = 0; i < n③; i++) {\n    a[i] = 0;\n②  }\n}\n",
	"void f@(int n) {\n①\t//\xe9\n«¦\t" + directiveStart + "\n»\t§for (i = 0; i < n③; i++) {\n\t\ta[i] = b[i];\n②\t}\n}\n",
	"void f@(int n) {\n①  x = 1; «¦\n  " + directiveStart + "\n  »§for (i = 0; i < n③; i++) {\n    a[i] = 0;\n②  }\n}\n",
	"void f@(int n) {\n①«¦  " + directiveStart + " ordered\n»  for (i = 0; i < n③; i++) {\n    «static int t;¦int t = 0;»\n" +
		"    t = work(i, n, a, b);\n②    use(t, i, n, a, b);\n«¦    // In order.\n    #pragma omp ordered\n    {\n»    print(t);\n«¦    }\n»  }\n}\n",
}

const (
	rewriteTemplate = 3
	makefile        = "SRC = src/*.c # it's all\nFLAGS@ = -O2«¦ -fopenmp»\nLIBS@ = -lm\n"
)

// function is a part of a file, and its id is that of its suggestion. One without a template is the user's line.
type function struct {
	id, template      int
	file, line        string
	above, body, head string
	patched           bool
	// analysed says that an offer for it fits, since neither its loop nor its file's name has changed.
	analysed bool
}

// life is a project under git, with a model that says what each byte of it should be.
type life struct {
	*testing.T
	*project.Project
	random    *rand.Rand
	newline   string
	functions []function
	// commits has the model for each commit of git.
	commits map[string][]function
	offers  map[int]offer
	serial  int
	history []string
}

// render returns the files, and notes the offers that an analysis of them would make.
func (l *life) render(offers map[int]offer) map[string]string {
	files, hunks, loops := map[string]string{"Makefile": ""}, map[int][]Hunk{}, map[int]int{}
	write := func(f function, file, template string) {
		text := strings.NewReplacer("@", fmt.Sprint(f.id), "①", f.above, "②", f.body, "③", f.head).Replace(template)
		for i, part := range strings.Split(strings.NewReplacer("»", "«", "\n", l.newline).Replace(text), "«") {
			if before, after, _ := strings.Cut(part, "¦"); i%2 == 1 {
				hunks[f.id] = append(hunks[f.id], Hunk{File: file, Start: len(files[file]), Before: before, After: after})
				part = map[bool]string{false: before, true: after}[f.patched]
			} else if at := strings.Index(part, mark); at >= 0 {
				loops[f.id] = len(files[file]) + at
			}
			files[file] += strings.Replace(part, mark, "", 1)
		}
	}
	for _, f := range l.functions {
		if f.line != "" {
			write(f, f.file, f.line)
		} else {
			write(f, f.file, templates[f.template])
		}
	}
	for _, f := range slices.SortedFunc(slices.Values(l.functions), func(x, y function) int { return x.id - y.id }) {
		if f.template == rewriteTemplate {
			write(f, "Makefile", makefile)
		}
	}
	for id, all := range hunks {
		if offers == nil {
			break
		}
		for i, h := range all {
			all[i].Base = disk.Hash([]byte(files[h.File]))
		}
		text := files[all[0].File]
		if offset, isPragma := loops[id]; isPragma {
			s := NewSource([]byte(text))
			p, _ := s.Patch(verdict.Loop{
				Span: spanAt(s, all[0].File, offset), Pragma: &verdict.Pragma{},
			})
			p.ID = id
			offers[id] = offer{Patch: p}
		} else {
			all[0].Subject = strings.Index(text[all[0].Start:], "}") + 1
			offers[id] = offer{Patch{ID: id}, all}
		}
	}
	return files
}

func (l *life) git(command string) string {
	return pt.Shell(l.T, l.Env, l.Root, "git -c user.name=test -c user.email=test@localhost "+command)
}

func (l *life) files() map[string]string {
	files := pt.Files(l.T, l.Root)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, ".git") })
	return files
}

// save is the user's editor.
func (l *life) save() {
	want := l.render(nil)
	for name := range l.files() {
		if _, kept := want[name]; !kept {
			pt.Check(l.T, os.Remove(l.Path(name)))
		}
	}
	for name, text := range want {
		pt.Write(l.T, l.Path(name), text)
	}
}

func (l *life) change(change func(*Tree) error) {
	if err := commit(l.T, l.Project, change); err != nil {
		l.fail(err)
	}
}

func (l *life) fail(cause any) {
	l.Fatalf("%v\nafter %s\nin %q", cause, strings.Join(l.history, ", "), l.files())
}

func (l *life) check() {
	var want []int
	for _, f := range l.functions {
		if f.patched {
			want = append(want, f.id)
		}
	}
	got := IDs(pt.Must(OpenTree(l.Project)).Applied())
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		l.fail(fmt.Sprintf("%v are listed, and %v applied", got, want))
	}
	if diff := cmp.Diff(l.render(nil), l.files()); diff != "" {
		l.fail(diff)
	}
}

func (l *life) clear() {
	l.change(func(tree *Tree) error {
		_, err := tree.RollbackEach(tree.Applied())
		return err
	})
	for i := range l.functions {
		l.functions[i].patched = false
	}
}

// analyse keeps only the newest snapshots, as an analysis does.
func (l *life) analyse() {
	l.clear()
	l.Store().PruneSnapshots(nil)
	for _, text := range l.render(l.offers) {
		pt.Check(l.T, l.Store().SaveSnapshot([]byte(text)))
	}
	for i := range l.functions {
		l.functions[i].analysed = l.functions[i].line == ""
	}
}

func (l *life) kill(f *function) {
	victim := exec.Command(pt.Must(os.Executable()), victimCommand, l.Root, string(pt.Must(json.Marshal(l.offers[f.id]))))
	victim.Env, victim.Stderr = l.Env, os.Stderr
	started := bufio.NewReader(pt.Must(victim.StdoutPipe()))
	pt.Check(l.T, victim.Start())
	pt.Must(started.ReadString('\n'))
	time.Sleep(time.Duration(l.random.IntN(30_000)) * time.Microsecond)
	pt.Check(l.T, victim.Process.Kill())
	if err := victim.Wait(); !strings.Contains(err.Error(), "killed") {
		l.fail(err)
	}
	l.change(func(tree *Tree) error {
		f.patched = tree.Has(f.id)
		return nil
	})
	l.check()
	// The rest of the life must not depend on when the kill came.
	l.change(l.offers[f.id].apply)
	f.patched = true
}

// step does one thing at random, and returns its name.
func (l *life) step() string {
	at := l.random.IntN(len(l.functions))
	f := &l.functions[at]
	l.serial++
	choice, id := l.random.IntN(20), f.id
	switch {
	case choice < 7 && f.analysed && !f.patched:
		l.change(l.offers[f.id].apply)
		f.patched = true
		return fmt.Sprint("apply ", f.id)
	case choice < 3 && f.patched:
		l.change(func(tree *Tree) error { return tree.Rollback(f.id) })
		f.patched = false
		return fmt.Sprint("rollback ", f.id)
	case choice < 9 && f.analysed:
		l.kill(f)
		return fmt.Sprint("kill ", f.id)
	case choice == 9:
		lines := []string{"int extra;\n", "// for (i = 0; i < n; i++) {\n", "\n", "void own(int k) {\n" + directiveStart + "\nfor (k = 0; k < 2; k++) g();\n}\n"}
		l.functions = slices.Insert(l.functions, at, function{file: f.file, line: lines[l.random.IntN(len(lines))]})
	case choice == 10:
		f.above += fmt.Sprintf("  step%d();\n", l.serial)
	case choice == 11:
		f.body, f.analysed = f.body+fmt.Sprintf("    b[i] += %d;\n", l.serial), false
	case choice == 12:
		f.head, f.analysed = f.head+" - 1", false
	case choice == 13:
		other := l.random.IntN(len(l.functions))
		l.functions[at], l.functions[other] = l.functions[other], l.functions[at]
	case choice == 14:
		from, to := f.file, fmt.Sprintf("%sfile%d.c", []string{"", "src/"}[l.random.IntN(2)], l.serial)
		for i := range l.functions {
			if l.functions[i].file == from {
				l.functions[i].file, l.functions[i].analysed = to, false
			}
		}
	case choice == 15:
		l.git("add -A")
		l.git("commit -q --allow-empty -m work")
		l.commits[l.git("rev-parse HEAD")] = slices.Clone(l.functions)
		return "commit"
	case choice == 16:
		hash := slices.SortedFunc(maps.Keys(l.commits), func(x, y string) int { return strings.Compare(fmt.Sprint(l.commits[x]), fmt.Sprint(l.commits[y])) })[at%len(l.commits)]
		l.git("add -A")
		l.git("checkout -qf " + hash)
		l.functions = slices.Clone(l.commits[hash])
		for i := range l.functions {
			l.functions[i].analysed = false
		}
		return "checkout"
	case choice == 17 && l.git("status --porcelain") != "":
		l.git("stash -qu")
		l.change(func(*Tree) error { return nil })
		l.git("stash pop -q")
		return "stash"
	default:
		if !slices.ContainsFunc(l.functions, func(f function) bool { return f.analysed }) || choice == 19 {
			l.analyse()
			return "analyse"
		}
		return "nothing"
	}
	l.save()
	return fmt.Sprintf("edit %d at %d", choice, id)
}

// Whatever happens, the files hold exactly the user's edits and the patches that lathe lists.
func TestRandomLives(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			l := &life{T: t, Project: pt.New(t, nil, "true", "true"), random: rand.New(rand.NewPCG(seed, 2)), offers: map[int]offer{}}
			l.newline = []string{"\n", "\r\n"}[l.random.IntN(2)]
			for id := 1; id <= 6; id++ {
				l.functions = append(l.functions, function{id: id, template: l.random.IntN(len(templates)), file: []string{"a.c", "b.c"}[l.random.IntN(2)]})
			}
			l.save()
			pt.Shell(t, l.Env, l.Root, "git init -q; echo .discopop >.git/info/exclude")
			l.git("add -A")
			l.git("commit -qm start")
			l.commits = map[string][]function{l.git("rev-parse HEAD"): slices.Clone(l.functions)}
			pt.Check(t, os.Link(l.Path(l.functions[0].file), t.TempDir()+"/link"))
			for range 60 {
				l.history = append(l.history, l.step())
				l.check()
			}
			l.clear()
			l.check()
		})
	}
}
