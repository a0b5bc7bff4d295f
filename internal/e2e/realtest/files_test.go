package realtest

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

// roundTrip applies all suggestions, checks what the patched program prints, and rolls them back.
func (r tree) roundTrip(a *pipeline.Analysis, script, want string) {
	r.Helper()
	r.untouched(func() {
		if applied := pt.Must(pipeline.Apply(r.Context(), r.Project, allIDs(a), nil)); len(applied.Done) != len(a.Suggestions) {
			r.Errorf("applying: %v", applied.Faults)
		}
		if got := pt.Shell(r.T, r.Env.With("OUT", r.TempDir()), r.Root, script); got != want {
			r.Errorf("the patched program printed %q, want %q", got, want)
		}
		pt.Must(pipeline.Clear(r.Context(), r.Project, nil))
	})
}

func TestOddNamesAndEncodings(t *testing.T) {
	const name = `Zoë's "new" (copy)`
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	r := newTree(t, name, map[string]string{
		"src/é t'é.c":   crlf(kernel("windows")),
		`src/"bom".c`:   "\xef\xbb\xbfint v[9]; int bom(void) { for (int i = 0; i < 9; i++) v[i] = i; /* parallel */ return v[8]; }",
		"src/latin.c":   strings.ReplaceAll(strings.TrimSpace(kernel("latin")), "  for", "\t/* caf\xe9 \xff */\tfor"),
		"src/mac.c":     strings.ReplaceAll(kernel("mac"), "\n", "\r"),
		"real/linked.c": kernel("linked"),
		"src/main.c":    caller("windows", "bom", "latin", "mac", "linked"),
	}, "true", "true")
	r.shell(`sed -i 's|/\* parallel[^*]*\*/||' src/mac.c; ln -s ../real/linked.c src/link.c; chmod 444 src/latin.c`)
	pt.Write(t, r.ScriptPath("", project.CompileScript), "\xef\xbb\xbf"+crlf("#!/bin/bash\nset -e\ncd "+proc.Quote(r.Root)+"\n$CC $CFLAGS \\\n  \"$PWD\"/src/*.c -o prog"))
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	pt.Write(t, r.ScriptPath("run", project.ExecuteScript), pt.Must(utf16.String("./prog\r\n")))
	pt.Write(t, r.ScriptPath("", string(project.Profiling)), pt.Must(utf16.String("{\r\n\"CFLAGS\": \"-O1\"\r\n}\r\n")))

	a := r.gather("45 8 45 45 45 ")
	if len(a.Suggestions) != 5 {
		t.Errorf("got %+v", a.Loops)
	}
	r.roundTrip(a, `gcc -fopenmp src/*.c -o "$OUT/prog"; "$OUT/prog"; cat src/* | grep -ao 'pragma omp' | wc -l`, "145 8 145 145 145 5\n")
	if got := r.shell("readlink src/link.c; stat -c %a src/latin.c"); got != "../real/linked.c\n444\n" {
		t.Errorf("the link and the mode are now %q", got)
	}
}

func TestLoopsInHeadersMacrosAndConditions(t *testing.T) {
	r := newTree(t, "p", map[string]string{
		"inc/loops.h": `static inline void fill(int *v) {
  for (int i = 0; i < 9; i++) v[i] = i; /* parallel */
}
static inline void shift(int *v) {
  for (int i = 1; i < 9; i++) v[i] += v[i - LAG]; /* refused v */
}
static inline int count(int *v) {
  int n = 0;
  for (int i = 0; i < 9; i++) STEP(n, v[i]); /* refused */
  return n;
}
`,
		"other.c": "#define LAG 1\n#define STEP(n, x) n ^= x\n#include \"alias/loops.h\"\nint other(int *v) { fill(v); shift(v); return count(v); }",
		"main.c": `#include <stdio.h>
#define LAG 0
#define STEP(n, x) n += x
#include "inc/../inc/loops.h"
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define CLEAR(v) do { for (int k = 0; k < 9; k++) v[k] = 0; } while (0)
#define BOTH(v) for (int k = 1; k < 9; k++) v[k] += v[k - 1]; for (int k = 0; k < 9; k++) v[k]++
#define NEST(v) for (int r = 0; r < 3; r++) for (int k = 0; k < 9; k++) v[k] += r
#define TIMED(code) ticks++; code
int other(int *), v[9], ticks;
int main(void) {
  fill(v);
  shift(v);
  int total = count(v);
  total += other(v);
  CLEAR(v); /* refused */
  EACH(i, 9) v[i] += i; /* parallel */
  BOTH(v); /* refused */
  NEST(v); /* parallel reduction(+:v) */
  TIMED(for (int i = 0; i < 9; i++) v[i]++;) /* refused */
#if LAG
  for (int i = 8; i > 0; i--)
#else
  for (int i = 0; i < 9; i++) /* parallel */
#endif
    total += v[i];
  for (int i = 0; i < 9; i++) { /* refused OpenMP */
    v[i] = i;
#ifdef _OPENMP
    ticks += i;
#endif
  }
  if (total) for (int i = 0; i < 9; i++) v[i] = 0; /* parallel */
  else v[0] = 1;
  printf("%d %d", total, v[0]);
}`,
	}, "$CC main.c other.c -o prog", "./prog")
	pt.Check(t, os.Symlink("inc", r.Path("alias")))
	const buildAndRun = `gcc -fopenmp main.c other.c -o "$OUT/prog"; "$OUT/prog"`
	want := pt.Shell(t, r.Env.With("OUT", t.TempDir()), r.Root, buildAndRun)
	r.roundTrip(r.gather(want), buildAndRun, want)
}

const victimCommand = "__victim"

// workUntilKilled analyses or patches a project over and over, and prints a line when it starts.
func workUntilKilled(root, work string) {
	ctx, p := context.Background(), pt.Must(project.Open(os.Environ(), "/", root))
	ids := allIDs(pt.Must(pipeline.Load(p)))
	fmt.Println()
	for {
		if work == "gather" {
			pt.Must(pipeline.Gather(ctx, p, pipeline.Options{Config: "run", Timeout: time.Minute, Force: true}))
		} else {
			pt.Must(pipeline.Apply(ctx, p, ids, nil))
			pt.Must(pipeline.Clear(ctx, p, nil))
		}
	}
}

func TestKilledAtAnyMoment(t *testing.T) {
	padding := "/*" + strings.Repeat("long enough to take a while to write ", 5000) + "*/\n"
	r := newTree(t, "p", map[string]string{"a.c": kernel("a") + padding, "b.c": padding + kernel("b") + caller("a", "b")}, "$CC a.c b.c -o prog", "./prog")
	a := r.gather("45 45 ")
	plain := pt.Files(t, r.Root)
	pt.Must(pipeline.Apply(t.Context(), r.Project, allIDs(a), nil))
	patched := pt.Files(t, r.Root)
	pt.Must(pipeline.Clear(t.Context(), r.Project, nil))

	for round := range 20 {
		work, delay := "patch", time.Duration(round)*7*time.Millisecond
		if round%5 == 4 {
			work, delay = "gather", 5*delay
		}
		victim := exec.Command(pt.Must(os.Executable()), victimCommand, r.Root, work)
		victim.Env, victim.Stderr = r.Env, os.Stderr
		started := bufio.NewReader(pt.Must(victim.StdoutPipe()))
		pt.Check(t, victim.Start())
		pt.Must(started.ReadString('\n'))
		time.Sleep(delay)
		pt.Check(t, victim.Process.Kill())
		if err := victim.Wait(); !strings.Contains(err.Error(), "killed") {
			t.Fatalf("round %d: %v", round, err)
		}
		for file := range plain {
			if text := pt.Read(t, r.Path(file)); text != plain[file] && text != patched[file] {
				t.Fatalf("round %d left %s half-written", round, file)
			}
		}
		pt.Must(pipeline.Clear(t.Context(), r.Project, nil))
		if files := pt.Files(t, r.Root); len(files) != len(plain) || files["a.c"] != plain["a.c"] || files["b.c"] != plain["b.c"] {
			t.Fatalf("round %d: clearing left %q", round, pt.Must(filepath.Glob(r.Path("*"))))
		}
	}
	r.gather("45 45 ")
}
