package enginetest

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"lathe/internal/analysis"
	"lathe/internal/profile"
)

// checkProject builds and runs labelled files with a script.
func checkProject(t *testing.T, files map[string]string, script, wantOutput string) *analysis.Result {
	t.Helper()
	t.Parallel()
	p := newProject(t, files)
	if output := p.instrumented(script); output != wantOutput {
		t.Errorf("the program printed %q, want %q", output, wantOutput)
	}
	result := p.analyze()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		checkLabels(t, name, files[name], result)
	}
	return result
}

func TestUnitsInArchivesAndSharedLibraries(t *testing.T) {
	checkProject(t, map[string]string{
		"inc/fill.h": `static inline void shift(int *v, int n, int lag) {
			for (int i = lag; i < n; i++) v[i] += v[i - lag]; // expect: sequential v
		}
		inline int twice(int *x) { return *x *= 2; }`,
		"archived.c": `#include "fill.h"
		extern int twice(int *x);
		long total;
		int square(int x) { return x * x; }
		void harmless(int *v) { shift(v, 9, 0); }`,
		"shared lib.c": `int remember(int x) { static int last; int old = last; last = x; return old; }`,
		"main.c": `#include <stdio.h>
		#include "fill.h"
		extern long total;
		int square(int), remember(int);
		void harmless(int *);
		int main(void) {
			int v[9], one = 1;
			for (int i = 0; i < 9; i++) v[i] = square(i); // expect: parallel
			for (int i = 0; i < 9; i++) total += v[i]; // expect: parallel reduction(+:total)
			for (int i = 0; i < 9; i++) v[i] = remember(i); // expect: sequential last
			for (int i = 0; i < 9; i++) v[i] += twice(&one); // expect: sequential one
			harmless(v);
			shift(v, 9, 1);
			printf("%ld %d\n", total, v[8]);
		}`,
	}, `$CC -Iinc -MMD -c archived.c; grep -q '^archived.o: archived.c inc/fill.h' archived.d; ar rc liba.a archived.o
		gcc -fPIC -shared 'shared lib.c' -o libs.so
		$CC -Iinc -Wall -Werror main.c -L. -la -ls -o prog; LD_LIBRARY_PATH=. ./prog`, "204 2100\n")
}

func TestSeveralRunsAndForkedChildrenAllCount(t *testing.T) {
	checkProject(t, map[string]string{"main.c": `#include <stdlib.h>
		#include <sys/wait.h>
		#include <unistd.h>
		static int v[20];
		static void by_run(int lag) {
			for (int i = 1; i < 20; i++) v[i] = v[i - lag] + 1; // expect: sequential v
		}
		static void by_child(int lag) {
			for (int i = 1; i < 20; i++) v[i] = v[i - lag] + 1; // expect: sequential v
		}
		int main(int argc, char **argv) {
			by_run(argc - 1);
			pid_t child = fork();
			by_child(child == 0);
			if (child == 0) _exit(0);
			wait(NULL);
		}`}, `$CC main.c -o prog; ./prog; ./prog lag; ./prog`, "")
}

func TestOtherThreadsAreNotProfiled(t *testing.T) {
	result := checkProject(t, map[string]string{"main.c": `#include <pthread.h>
		#include <stdio.h>
		static int rows[5][5000];
		static void *work(void *row) {
			for (int i = 0; i < 5000; i++) ((int *)row)[i] = i; // expect: sequential thread
			return NULL;
		}
		int main(void) {
			pthread_t threads[4];
			for (int t = 0; t < 4; t++) pthread_create(&threads[t], NULL, work, rows[t]); // expect: sequential pthread_create
			work(rows[4]);
			for (int t = 0; t < 4; t++) pthread_join(threads[t], NULL);
			printf("%d\n", rows[2][77]);
		}`}, `$CC -pthread main.c -o prog; ./prog`, "77\n")
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "threads") {
		t.Errorf("the warnings are %q", result.Warnings)
	}
}

func TestWorkAndNestingFollowCalls(t *testing.T) {
	result := checkProject(t, map[string]string{"main.c": `static int grid[50][200], order[50];
		static void row(int *cells) {
			for (int c = 0; c < 200; c++) cells[c] = c;
		}
		int main(void) {
			for (int r = 0; r < 50; r++) order[r] = 49 - r;
			for (int r = 0; r < 50; r++) {
				row(grid[order[r]]);
				if (r > 99)
					order[r] = 0;
			}
		}`}, `$CC main.c -o prog; ./prog`, "")
	inner, cold, outer := result.Loops[0], result.Loops[1], result.Loops[2]
	if !slices.Equal(inner.Inside, []int{2}) || len(outer.Inside) != 0 ||
		result.Work <= outer.Work || outer.Work <= inner.Work || inner.Work < 100*cold.Work {
		t.Errorf("got %+v", result)
	}
	if e := outer.Evidence; inner.Evidence.Entries != 50 || inner.Evidence.Iterations != 10000 ||
		!slices.Equal(e.UnrunLines, []int{10}) || !slices.Equal(e.DataDependent, []string{"grid"}) {
		t.Errorf("the evidence is %+v and %+v", inner.Evidence, e)
	}
}

func TestIncompleteRunsAreErrors(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"main.c": "#include <signal.h>\nint main(int argc, char **argv) { return argc > 1 && raise(SIGKILL); }"})
	p.instrumented("$CC main.c -o prog")
	if _, err := p.session.Profile(); !errors.Is(err, profile.ErrNoRun) {
		t.Errorf("before any run: %v", err)
	}
	p.instrumented("./prog; ./prog die || true")
	if _, err := p.session.Profile(); !errors.Is(err, profile.ErrCutShort) {
		t.Errorf("after a killed run: %v", err)
	}
}

func TestCompileErrorsAreClangsOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"bad.c": "int main(void) {\n  return missing;\n}\n"})
	result := p.try(p.session.BuildEnv(p.env), "$CC bad.c -o prog")
	if result.Code != 1 || strings.Count(result.Stderr, "bad.c:2:10: error") != 1 || len(must(p.session.Units())(t)) != 0 {
		t.Errorf("got %+v", result)
	}
}
