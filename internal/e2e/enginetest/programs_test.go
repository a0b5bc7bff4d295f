package enginetest

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"lathe/internal/engine/profile"
	"lathe/internal/engine/verdict"
)

// checkProject builds and runs labelled files with a script.
func checkProject(t *testing.T, files map[string]string, script, wantOutput string) *verdict.Result {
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

func TestOwnAllocatorsAndStaticConstructors(t *testing.T) {
	checkProject(t, map[string]string{
		"new.cpp": `#include <cstdlib>
		#include <new>
		long allocations;
		bool counting;
		void *operator new(std::size_t size) { if (counting) allocations++; return std::malloc(size); }
		void operator delete(void *block) noexcept { std::free(block); }
		void operator delete(void *block, std::size_t) noexcept { std::free(block); }`,
		"main.cpp": `#include <cstdio>
		#include <vector>
		extern long allocations;
		extern bool counting;
		static int out[50];
		static struct Table {
			int squares[50];
			Table() {
				for (int i = 0; i < 50; i++) squares[i] = i * i; // expect: parallel
			}
			~Table() {
				for (int i = 1; i < 50; i++) squares[i] += squares[i - 1]; // expect: sequential squares
				std::printf("%d\n", squares[49]);
			}
		} table;
		struct Pool {
			int slots[4], *unused = slots;
			int *take() { return unused++; }
			void give() { unused--; }
		};
		int main() {
			Pool pool;
			for (int i = 0; i < 50; i++) { int *p = pool.take(); *p = i; out[i] = *p; pool.give(); } // expect: sequential pool
			for (int i = 0; i < 50; i++) { std::vector<int> own(3, i); out[i] += own[1]; } // expect: sequential allocations
			counting = true;
			for (int i = 0; i < 50; i++) { int *p = new int(i); out[i] += *p; delete p; } // expect: sequential allocations
			std::printf("%d %ld\n", out[9], allocations);
		}`}, `$CXX new.cpp main.cpp -o prog; ./prog`, "27 50\n40425\n")
}

func TestAnAccessorNamesMemoryOfSeveralOrigins(t *testing.T) {
	checkProject(t, map[string]string{"main.cpp": `#include <cstdio>
		#include <vector>
		struct Mesh {
			std::vector<int> x, weights;
			int &mass(int node) { return node < 0 ? x[0] : weights[node]; }
			void allocate() { x.resize(9); weights.resize(9); }
			Mesh() {
				allocate();
				for (int i = 0; i < 18; i++) mass(i / 2) += i; // expect: sequential mass
			}
		};
		int main() { std::printf("%d\n", Mesh().mass(8)); }`}, `$CXX main.cpp -o prog; ./prog`, "33\n")
}

func TestDeepRecursionAndLongJumps(t *testing.T) {
	checkProject(t, map[string]string{"main.c": `#include <setjmp.h>
		#include <stdio.h>
		static jmp_buf back;
		static int seen[400000], v[9];
		static long descend(int n, long sum) { return n == 0 ? sum : descend(n - 1, sum + ++seen[n]); }
		static void search(int depth) {
			for (int i = 0; i < 3; i++) { // expect: sequential longjmp
				if (depth == 4 && i == 2) longjmp(back, 1);
				if (depth < 4) search(depth + 1);
			}
		}
		int main(void) {
			for (volatile int round = 0; round < 3; round++) // expect: sequential _setjmp|setjmp
				if (!setjmp(back)) search(0);
			for (int i = 0; i < 9; i++) v[i] = i; // expect: parallel
			for (int i = 1; i < 9; i++) v[i] += v[i - 1]; // expect: sequential v
			printf("%ld %d\n", descend(399999, 0), v[8]);
		}`}, `$CC main.c -o prog; ulimit -Ss 8192; ./prog`, "399999 36\n")
}

func TestExistingOpenMPGetsNoSecondPragma(t *testing.T) {
	for _, flags := range []string{"", "-fopenmp"} {
		t.Run("flags="+flags, func(t *testing.T) {
			checkProject(t, map[string]string{"main.c": `#include <stdio.h>
			static int grid[9][9], gain;
			#pragma omp threadprivate(gain)
			static void fill(int *row) {
				#pragma omp parallel for \
					num_threads(2)
				for (int c = 0; c < 9; c++) row[c] = c; // expect: sequential OpenMP
			}
			int main(void) {
				gain = 3;
				for (int r = 0; r < 9; r++) fill(grid[r]); // expect: sequential OpenMP
				#pragma omp parallel for
				for (int r = 0; r < 9; r++) // expect: sequential OpenMP
					for (int c = 0; c < 9; c++) grid[r][c]++; // expect: sequential OpenMP
				for (int r = 0; r < 9; r++) grid[r][0] = gain; // expect: sequential gain
				for (int r = 0; r < 9; r++) grid[r][1] += r; // expect: parallel
				printf("%d\n", grid[8][0] + grid[8][1]);
			}`}, "$CC "+flags+" main.c -o prog; OMP_NUM_THREADS=1 ./prog", "13\n")
		})
	}
}

func TestTheMemoryLimitStopsTheRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"main.c": "static char big[1 << 24];\nint main(void) { for (int i = 0; i < 1 << 24; i += 4096) big[i] = 1; }"})
	p.instrumented("$CC main.c -o prog")
	for limit, want := range map[string]string{"64": "needs more than 64 MiB", "1G": "whole number"} {
		if result := p.try(p.session.RunEnv(p.env).With("LATHE_MEMORY_LIMIT_MIB", limit), "./prog"); result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("with %s: %+v", limit, result)
		}
	}
}

// The array's cells would take 128 MiB.
func TestALargeArrayNeedsLittleShadow(t *testing.T) {
	t.Parallel()
	var recorded [][]string
	for _, limit := range []string{"100", "100000"} {
		p := newProject(t, map[string]string{"main.c": `enum { N = 1 << 23 };
			static int a[N];
			int main(void) {
				for (int i = 0; i < N; i++) a[i] = i;
				for (int i = 0; i < N; i++) a[i] = a[i == N - 1 ? 77777 : i] / 2;
				for (int i = 0; i < N; i++) a[N - 1 - i] += a[i % 2];
			}`})
		p.instrumented("$CC main.c -o prog")
		if result := p.try(p.session.RunEnv(p.env).With("LATHE_MEMORY_LIMIT_MIB", limit), "./prog"); result.Code != 0 {
			t.Fatalf("with %s MiB: %+v", limit, result)
		}
		recorded = append(recorded, describeProfile(p.profile()))
	}
	if !slices.Equal(recorded[0], recorded[1]) {
		t.Errorf("recorded %q in little memory, and else %q", recorded[0], recorded[1])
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
