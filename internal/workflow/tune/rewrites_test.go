package tune

import (
	"slices"
	"strings"
	"testing"
	"time"

	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/store"
)

const oneLoop = `#include <stdio.h>
long a[90000];
int main(void) {
  for (int i = 0; i < 90000; i++) a[i] = 5 * i;
  printf("%ld\n", a[77]);
}
`

// offerRewrites replaces the suggestion for oneLoop by alternatives, each with its own right-hand side.
func offerRewrites(p *project.Project, changesOutput bool, values ...string) {
	a := *pt.Must(pipeline.Load(p))
	first, source := a.Suggestions[0], patch.NewSource([]byte(oneLoop))
	a.Suggestions = nil
	for i, value := range values {
		s, start := first, strings.Index(oneLoop, "for")
		text := strings.NewReplacer("  for", "  #pragma omp parallel for\n  for", "5 * i", value).Replace(oneLoop)
		s.ID, s.Rewrite = i+1, &patch.Rewrite{Hunks: source.HunksTo("main.c", text, start, start+len("for"))}
		s.Offer = &pipeline.Offer{Evidence: a.Loops[s.Loop].Evidence, ChangesOutput: changesOutput}
		a.Suggestions = append(a.Suggestions, s)
	}
	pt.Must(0, p.Store().Save(store.Analysis, &a))
}

func TestAlternativesAreChosenByMeasuring(t *testing.T) {
	p := analysed(t, map[string]string{"main.c": oneLoop}, "$CC $CFLAGS main.c -o prog",
		`grep -qF 'i * 5' main.c && t=80; grep -qF '4 * i + i' main.c && t=70; grep -qF '6 * i' main.c && t=10; true`)
	offerRewrites(p, false, "i * 5", "6 * i", "4 * i + i")
	if r := tuned(t, p, Options{Threads: 2, Apply: true}); outcomes(r) != "1 valid, 2 invalid, 3 valid" || !slices.Equal(r.IDs, []int{3}) || r.Variant != "" ||
		!strings.Contains(pt.Read(t, p.Path("main.c")), "4 * i + i") {
		t.Errorf("got %+v", r)
	}
	_, err := Run(t.Context(), p, Options{Config: "timed", Selection: []string{"1", "3"}, Timeout: time.Hour})
	if err == nil || !strings.Contains(err.Error(), "exclude each other") {
		t.Errorf("got %v", err)
	}
}

func TestOtherRandomNumbersAreComparedOnOneThread(t *testing.T) {
	p := analysed(t, map[string]string{"main.c": oneLoop}, "$CC $CFLAGS main.c -o prog",
		`grep -q pragma main.c && t=50; grep -qF '7 * i' main.c && echo "on $OMP_NUM_THREADS"; true`)
	offerRewrites(p, true, "7 * i", "6 * i")
	r := tuned(t, p, Options{Threads: 2})
	if outcomes(r) != "1 invalid, 2 valid" || !slices.Equal(r.IDs, []int{2}) || r.CompilerCheck != "the same results with gcc" ||
		r.Differs != `line 1 of standard output is "462" instead of "385"` {
		t.Errorf("got %+v", r)
	}
}
