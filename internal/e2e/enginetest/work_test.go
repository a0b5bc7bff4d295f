package enginetest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Each label gives the least and the most percent of the work. Each of the four recursions has a quarter.
const recursions = `static double cell[64];
static void leaf(void) {
  for (int k = 1; k < 64; k++) cell[k] = cell[k - 1] * 0.5 + k; // 95 100
}
static void tree(int depth) { // 24 26
  for (int i = 0; depth && i < 8; i++) tree(depth - 1); // 24 26
  if (!depth) leaf();
}
static void forks_at_the_top(int depth) { // 24 26
  if (depth == 12) {
    for (int i = 0; i < 2; i++) forks_at_the_top(depth - 1); // 24 26
  } else if (depth) {
    forks_at_the_top(depth - 1), forks_at_the_top(depth - 1);
  } else leaf();
}
static void forks_in_a_corner(int depth, int path) { // 24 26
  if (depth == 3 && path == 0) {
    for (int i = 0; i < 8; i++) forks_in_a_corner(0, 1); // 0 1
  } else if (depth) {
    forks_in_a_corner(depth - 1, path), forks_in_a_corner(depth - 1, 1);
  } else leaf();
}
static void ping(int depth);
static void pong(int depth) { // 24 26
  for (int i = 0; i < 8; i++) ping(depth - 1); // 24 26
}
static void ping(int depth) { // 24 26
  if (depth) pong(depth); else leaf();
}
int main(void) { tree(4); forks_at_the_top(12); forks_in_a_corner(12, 0); ping(4); }
`

func TestWorkUnderRecursionIsCountedOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"main.c": recursions})
	p.instrumented("$CC main.c -o prog; ./prog")
	recorded, result := p.profile(), p.analyze()
	work := map[int]uint64{}
	for _, loop := range result.Loops {
		work[loop.Line] = loop.Work
	}
	for _, c := range recorded.Contexts {
		run := recorded.Function(c.Function)
		if work[c.Function.Location().Line] = run.Work; run.Recursive == slices.Contains([]string{"main", "leaf"}, c.Function.Name) {
			t.Errorf("%s: recursive is %v", c.Function.Name, run.Recursive)
		}
	}
	label := regexp.MustCompile(`// (\d+) (\d+)`)
	for i, line := range strings.Split(recursions, "\n") {
		if m := label.FindStringSubmatch(line); m != nil {
			percent := 100 * float64(work[i+1]) / float64(result.Work)
			if percent < must(strconv.ParseFloat(m[1], 64))(t) || percent > must(strconv.ParseFloat(m[2], 64))(t) {
				t.Errorf("%.1f%% of the work is in %s", percent, line)
			}
		}
	}
	if inside := result.Loops[0].Inside; len(inside) != 8 {
		t.Errorf("the leaf's loop is inside %v, and not inside all four recursing loops and their functions", inside)
	}
}
