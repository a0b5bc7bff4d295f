package patch

import (
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"lathe/internal/engine/verdict"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/scratch"
	"lathe/internal/workspace/toolchain"
)

// checkAll returns the refusals of a file's patches, by the loop's index.
func checkAll(t *testing.T, text string, clauses map[int]string, flags ...string) map[int]string {
	source, loops := parse(text, verdict.Pragma{})
	for i, clause := range clauses {
		loops[i].Pragma = &verdict.Pragma{Clauses: []string{clause}}
	}
	patches := patchesOf(t, source, loops)
	p := pt.New(t, map[string]string{"a.c": string(source.Bytes())}, "true", "true")
	scratch := pt.Must(scratch.New(t.Context(), p, "run", nil))
	defer scratch.Remove()
	checker := Checker{Scratch: scratch, Clang: pt.Must(toolchain.FindClang(t.Context(), p.Env, "")), Env: p.Env, Sources: map[string]*Source{"a.c": source}}
	refusals := pt.Must(checker.Check(t.Context(), []Unit{{Source: scratch.Root + "/a.c", Dir: scratch.Root, Flags: flags, Patches: patches}}))
	messages := map[int]string{}
	for i, p := range patches {
		if refusals[p] != nil {
			messages[i] = refusals[p].Message
		}
	}
	return messages
}

func TestCheckGeneratesCodeWithTheUnitsFlags(t *testing.T) {
	t.Parallel()
	// Once the loop is a function of its own, the optimizer no longer knows that n is 9.
	const text = `void unbounded(void) __attribute__((error("n is unknown")));
void f(int *a) {
  int n = 9;
  §for (int i = 0; i < 9; i++) { a[i] = i; }
  §for (int i = 0; i < 9; i++) { if (!__builtin_constant_p(n)) unbounded(); a[i] = n; }
}
`
	if got := checkAll(t, text, map[int]string{1: "firstprivate(a) lastprivate(n)"}, "-O2"); len(got) != 1 || !strings.Contains(got[1], "n is unknown") {
		t.Errorf("got %v", got)
	}
}

func TestCheckRefusesWhatCrashesTheCompiler(t *testing.T) {
	t.Parallel()
	// The clause expands to a pragma with which any clang crashes on purpose.
	const crash = "#define CRASH _Pragma(\"clang __debug crash\")\n"
	text := crash + "void f(int *a) {\n" + strings.Repeat("  §for (int i = 0; i < 9; i++) { a[i] = i; }\n", 6) + "}\n"
	got := checkAll(t, text, map[int]string{1: "CRASH", 4: "CRASH"}, "-O2")
	if len(got) != 2 || !strings.Contains(got[1], "the compiler crashed") || !strings.Contains(got[4], "the compiler crashed") {
		t.Errorf("got %v", got)
	}
}

func TestBisectFindsExactlyTheFaultsInFewTries(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		items, want := make([]int, 1+random.IntN(300)), map[int]string{}
		for i := range items {
			items[i] = i
		}
		// Runs of faults, and an item that fails only beside the first.
		runs, clashing := 1+random.IntN(3), random.IntN(len(items))
		for range runs {
			first := random.IntN(len(items))
			for _, i := range items[first:min(len(items), first+1+random.IntN(30))] {
				want[i] = fmt.Sprint("fault ", i)
			}
		}
		alone := maps.Clone(want)
		if clashing > 0 && want[0] == "" && want[clashing] == "" {
			want[clashing] = "clash"
		}
		tries := 0
		try := func(set []int) (string, error) {
			tries++
			if i := slices.IndexFunc(set, func(i int) bool { return alone[i] != "" || want[i] != "" && set[0] == 0 }); i >= 0 {
				return want[set[i]], nil
			}
			return "", nil
		}
		got := pt.Must(bisect(items, pt.Must(try(items)), try))
		if limit := 1 + len(want) + 2*(runs+2)*bits.Len(uint(len(items))); !maps.Equal(got, want) || tries > limit {
			t.Fatalf("of %d items: got %v in %d tries, want %v in %d", len(items), got, tries, want, limit)
		}
	}
}
