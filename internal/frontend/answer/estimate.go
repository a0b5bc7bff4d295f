package answer

import (
	"fmt"

	"lathe/internal/base/contention"
	"lathe/internal/workflow/estimate"
	"lathe/internal/workflow/pipeline"
)

// EstimateOf predicts an analysis's gain on this machine.
func EstimateOf(a *pipeline.Analysis) estimate.Estimate {
	return estimate.Of(a, contention.This().CPUs())
}

// Forecast spells an estimate, and says that it is one.
func Forecast(e estimate.Estimate) string {
	of := "profiled work"
	if e.Timed {
		of = "time"
	}
	if e.Offered == 0 {
		return fmt.Sprintf("Estimate: no gain on this input, since none of the %s is in parallel loops that are large enough to pay.", of)
	}
	return fmt.Sprintf("Estimate: %.0f%% of the %s can run in parallel at a useful grain, which predicts %.1fx on %d cores, %.1fx on 8 and %.1fx on 64.",
		100*e.Offered, of, e.Speedup, e.Cores, e.SpeedupOn8, e.SpeedupOn64)
}
