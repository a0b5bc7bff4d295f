package tune

import (
	"testing"

	"lathe/internal/engine/verdict"
)

func TestChunksRepayTheirDispatchAndStillBalance(t *testing.T) {
	for _, c := range []struct {
		iterations, workOfEach uint64
		want                   string
	}{
		{240, 100000, "schedule(dynamic)"},
		{12000, 7000, "schedule(dynamic, 64)"},
		{1000000, 7000, "schedule(dynamic, 128)"},
		{1000000, 8, "schedule(dynamic, 512)"},
		{64, 8, "schedule(dynamic, 4)"},
	} {
		loop := verdict.Loop{Pragma: &verdict.Pragma{Latitude: verdict.Latitude{AnyOrder: true}}, Work: c.iterations * c.workOfEach}
		loop.Evidence.Entries, loop.Evidence.Iterations = 1, c.iterations
		if got := dynamicSchedule(loop, 2); got != c.want {
			t.Errorf("%d iterations of work %d: %s, not %s", c.iterations, c.workOfEach, got, c.want)
		}
	}
}
