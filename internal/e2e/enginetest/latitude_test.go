package enginetest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Each label gives the levels that collapse may cover, whether a dynamic schedule is allowed, and the length.
const latitudes = `#include <stdio.h>
#define UP_TO (i + 1)
#define TWO_STATEMENTS a[i][j] += j; sums[i] += 1
enum { N = 12 };
int a[N][N], cube[N][N][N], sums[N], n = N, *count = &n;
int main(int argc, char **argv) {
  int i, j, t = 0, last = 0, step = 0;
  long total = 0;
  for (int x = 0; x < n; x++) // 2 any n
    for (int y = 1; y <= n - 1; y++) a[x][y] = x + y; // 0 any (n - 1) - 1
  for (i = 0; i < N; i++) { // 2 any N
    for (j = 0; j < N; j++) { t = a[i][j]; total += t * t; }
  }
  for (int x = N - 1; x >= 0; --x) // 3 any (N - 1)
    for (int y = 0; y < N; y += 2) // 2 any
      for (int z = 0; z < N; z++) cube[x][y][z] = x * y + z;
  for (int x = 0; x < N; x++) // 2 any N
    for (int y = 0; y < N; y++) // 2 any N
      for (int z = 0; z < x; z++) cube[x][y][z] += 2;
  for (int x = 0; x < N; x++) // 0 any N
    for (int y = 0; y < x; y++) a[x][y] += 1;
  for (int i = 0; i < N; i++) // 0 any N
    for (int j = 0; j < UP_TO; j++) a[i][j] += 1;
  for (int x = 0; x < N; x++) // 0 any N
    for (int y = 0; y < *count; y++) a[x][y] += 1;
  for (int x = 0; x < N; x++) // 0 any N
    for (int y = 0; y < N / argc; y++) a[x][y] += 1;
  for (int x = 0; x < N; x++) // 0 any N
    for (int y = 0; y < N; y++) sums[x] += a[x][y];
  for (int x = 0; x < N; x++) // 0 any N
    for (int y = 1; y < N; y++) a[x][y] += a[x][y - 1];
  for (int x = 0; x < N; x++) { // 0 any N
    for (int y = 0; y < N; y++) a[x][y] *= 2;
    sums[x]++;
  }
  for (int x = 0; x < N; x++) { // 0 any N
    typedef int cell;
    for (int y = 0; y < N; y++) a[x][y] += (cell)1;
  }
  for (int i = 0; i < N; i++) { // 0 any N
    for (int j = 0; j < N; j++) TWO_STATEMENTS;
  }
  for (int x = 0; x < n; x++) last = a[x][1]; // 0 static n
  for (int x = 0; x < N; x++) { sums[step] += x; step++; } // 0 static N
  for (int *p = sums; p < sums + N; p++) *p += 1; // 0 any
  for (int x = 0; x < N; x++) for (int y = 0; y < N; y++) total += a[x][y] * (x + 2 * y) + cube[x][y][y] + sums[x];
  printf("%ld %d %d %s\n", total, last, step, argv[argc] ? "" : "end");
}
`

func TestAddedClausesAreOfferedOnlyWhereTheyAreSafe(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"main.c": latitudes})
	want := p.instrumented("$CC main.c -o prog; ./prog")
	lines, label := strings.Split(latitudes, "\n"), regexp.MustCompile(`// (\d.*)`)
	labelled := 0
	for _, loop := range slices.Backward(p.analyze().Loops) {
		line := lines[loop.Line-1]
		match := label.FindStringSubmatch(line)
		if match == nil {
			continue
		} else if loop.Pragma == nil {
			t.Fatalf("line %d: %v", loop.Line, loop.Reasons)
		}
		labelled++
		latitude, order, added := loop.Pragma.Latitude, "static", ""
		if latitude.AnyOrder {
			order, added = "any", "schedule(dynamic)"
		}
		if got := strings.TrimSpace(fmt.Sprint(latitude.Collapse, " ", order, " ", latitude.Length)); got != match[1] {
			t.Errorf("line %d: got %s for %s", loop.Line, got, line)
		}
		if latitude.Length != "" {
			added += " if(" + latitude.Length + " >= 2)"
		}
		if len(loop.Inside) == 0 {
			lines[loop.Line-1] = fmt.Sprintf("#pragma omp parallel for %s %s collapse(%d)\n%s",
				strings.Join(loop.Pragma.Clauses, " "), added, max(latitude.Collapse, 1), line)
		}
	}
	if all := len(label.FindAllString(latitudes, -1)); labelled != all {
		t.Errorf("%d of the %d labelled loops are parallel", labelled, all)
	}
	p.write("main.c", strings.Join(lines, "\n"))
	for _, compiler := range []string{"gcc", p.clang.CC} {
		if got := p.shell(p.env, compiler+" -O1 -fopenmp main.c -o prog; OMP_WAIT_POLICY=passive OMP_NUM_THREADS=5 ./prog"); got != want {
			t.Errorf("with %s the clauses give %q instead of %q", compiler, got, want)
		}
	}
}
