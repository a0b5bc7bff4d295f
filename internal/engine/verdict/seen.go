package verdict

import (
	"fmt"
	"math"

	"lathe/internal/engine/profile"
)

// Seen is the part of a loop's iterations that a run under a budget recorded.
type Seen struct {
	// Whole iterations were recorded from start to end, and Partial ones with pauses.
	Whole   uint64 `json:"whole"`
	Partial uint64 `json:"partial,omitempty"`
	// First counts those that came before the loop's first pause. The others are spread over the run.
	First uint64 `json:"first,omitempty"`
}

// Describe says which of so many iterations were seen.
func (s *Seen) Describe(iterations uint64) string {
	text := fmt.Sprintf("%d of about %d iterations seen", s.Whole, iterations)
	switch {
	case s.First > 0 && s.First < s.Whole:
		text += fmt.Sprintf(" (the first %d, and others spread over the run)", s.First)
	case s.First > 0 && s.Whole > 0:
		text += " (the first ones)"
	}
	if s.Partial > 0 {
		text += fmt.Sprintf(", and parts of %d more", s.Partial)
	}
	return text
}

// count adds a loop's run in one context.
func (e *Evidence) count(run *profile.LoopRun) {
	estimate := func(recorded uint64) uint64 { return uint64(math.Round(min(float64(recorded)*run.Scale(), 1<<60))) }
	e.Entries, e.Iterations = e.Entries+estimate(run.Entries), e.Iterations+estimate(run.Iterations)
	if e.Seen != nil {
		e.Seen.Whole, e.Seen.Partial, e.Seen.First = e.Seen.Whole+run.Whole(), e.Seen.Partial+run.Partial, max(e.Seen.First, run.First)
	}
}

// AssumeUnseenAlike adds to what an observed verdict assumes that only a part of the run was seen, if that is so.
func (e *Evidence) AssumeUnseenAlike() {
	if e.Seen != nil && e.Basis == Observed {
		e.Assumes = appendNew(e.Assumes, "all this also holds where recording was paused: "+e.Seen.Describe(e.Iterations))
	}
}

func tooLittleSeen(e Evidence) Reason {
	message := "the time for profiling did not cover two whole iterations in a row, so the run shows too little about the loop"
	if e.Entries == 0 {
		message = "the loop was not seen to run, but may have while recording was paused"
	}
	return Reason{Kind: TooFewIterations, Message: message, Hint: "give the profile more seconds, or a smaller input"}
}

// GapsWarning goes with all that is said of a Result that HasGaps.
const GapsWarning = "recording was paused at times to keep the profile's budget: counts are estimates, " +
	"and a dependency, call or line that is not listed may occur in the part that was not seen"
