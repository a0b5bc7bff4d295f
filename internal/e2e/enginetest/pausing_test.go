package enginetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lathe/internal/engine/verdict"
)

// checkPausing runs a program with all of it recorded, and again with a budget. Both runs must print the same.
func checkPausing(t *testing.T, files map[string]string, script string, budget time.Duration) (whole, paused *verdict.Result) {
	t.Helper()
	full, budgeted := newProject(t, files), newProjectOn(t, files, platform{budget: budget})
	if want, got := full.instrumented(script), budgeted.instrumented(script); got != want {
		t.Errorf("printed %q with pauses, and %q without", got, want)
	}
	if recorded := budgeted.profile(); len(recorded.Uninstrumented) > 0 {
		t.Fatal(recorded.Uninstrumented[0].Failure)
	} else if budget == time.Hour && !slices.Equal(describeProfile(recorded), describeProfile(full.profile())) {
		t.Error("a budget that suffices changes the profile")
	} else if recorded.HasGaps == (budget == time.Hour) {
		t.Errorf("gaps: %v", recorded.HasGaps)
	}
	return full.analyze(), budgeted.analyze()
}

func TestABudgetStillSeesEveryPhase(t *testing.T) {
	t.Parallel()
	files := readFolder(t, "testdata/pausing")
	whole, paused := checkPausing(t, files, "$CC -c phases.c && $CXX leaving.cpp phases.o -lm -o prog && ./prog", 40*time.Millisecond)
	for i, loop := range paused.Loops {
		line, want := strings.Split(files[loop.File], "\n")[loop.Line-1], whole.Loops[i]
		name := fmt.Sprintf("%s:%d", loop.File, loop.Line)
		if loop.Pragma != nil && want.Pragma == nil {
			t.Errorf("%s is parallel only with pauses", name)
		}
		if strings.Contains(line, "// hot") && (loop.Evidence.Seen.Whole < 2 || (loop.Pragma == nil) != (want.Pragma == nil)) {
			t.Errorf("%s: saw %+v, with the reasons %v", name, loop.Evidence.Seen, loop.Reasons)
		}
		if strings.Contains(line, "counted") && loop.Evidence.Iterations != want.Evidence.Iterations {
			t.Errorf("%s made %d iterations, and not %d", name, want.Evidence.Iterations, loop.Evidence.Iterations)
		}
		if loop.Evidence.Basis == verdict.Observed && !strings.Contains(strings.Join(loop.Evidence.Assumes, " "), "iterations seen") {
			t.Errorf("%s assumes only %q", name, loop.Evidence.Assumes)
		}
	}
}

func TestABudgetThatSufficesChangesNothing(t *testing.T) {
	t.Parallel()
	checkPausing(t, readFolder(t, "testdata/logging"), "$CC -c shapes.c strides.c own_math.c && $CXX -std=c++17 objects.cpp settling.cpp shapes.o strides.o own_math.o -pthread -o prog && ./prog", time.Hour)
}
