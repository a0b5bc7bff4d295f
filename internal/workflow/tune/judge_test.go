package tune

import (
	"math"
	"math/rand/v2"
	"testing"
)

// wins races a program with the given time against one that takes a second, under noise
// that only ever slows a run down, as a busy machine's does. Drift slows both runs of a round alike.
func wins(random *rand.Rand, seconds, noise, drift float64) bool {
	var challenger, incumbent []float64
	opening := searching
	opening.hopeful = true
	for _, s := range []standard{opening, confirming.among(1)} {
		for len(challenger) == 0 || s.judge(challenger, incumbent) == undecided {
			pace := 1 + drift*random.Float64()
			challenger = append(challenger, pace*seconds*(1+noise*random.ExpFloat64()))
			incumbent = append(incumbent, pace*(1+noise*random.ExpFloat64()))
		}
		if s.judge(challenger, incumbent) != faster {
			return false
		}
	}
	return true
}

func TestSelectionRates(t *testing.T) {
	const trials = 400
	for name, c := range map[string]struct{ seconds, noise, drift, least, most float64 }{
		"equal, quiet":         {1, 0.02, 0, 0, 0},
		"equal, noisy":         {1, 0.2, 0, 0, 0.025},
		"equal, drifting":      {1, 0.05, 1, 0, 0.025},
		"1% faster":            {0.99, 0.001, 0, 0, 0},
		"slower, noisy":        {1.2, 0.2, 0, 0, 0},
		"10% faster, quiet":    {0.9, 0.02, 0, 0.95, 1},
		"25% faster, drifting": {0.75, 0.05, 1, 0.95, 1},
		"twice as fast, noisy": {0.5, 0.2, 0, 0.95, 1},
	} {
		random, selected := rand.New(rand.NewPCG(7, 7)), 0.0
		for range trials {
			if wins(random, c.seconds, c.noise, c.drift) {
				selected++
			}
		}
		if rate := selected / trials; rate < c.least || rate > c.most {
			t.Errorf("%s: selected at a rate of %.3f, want %v to %v", name, rate, c.least, c.most)
		}
	}
}

func TestAGainThatNoiseBlursIsKeptForConfirming(t *testing.T) {
	own, serial := []float64{1.26, 1.62, 1.95}, []float64{1.94, 2.26, 1.85}
	hopeful := searching
	hopeful.hopeful = true
	if hopeful.judge(own, serial) != faster || searching.judge(own, serial) != undecided || confirming.among(1).judge(own, serial) != undecided {
		t.Error("only a race that will be continued may take it as won")
	}
}

func TestChanceOfLosses(t *testing.T) {
	// Of the 20 orders of three runs each, 1 has no loss and 4 have at most two.
	for losses, want := range map[int]float64{0: 0.05, 2: 0.2, 9: 1} {
		if got := chanceOfLosses(3, losses); math.Abs(got-want) > 1e-9 {
			t.Errorf("%d losses: got %v, want %v", losses, got, want)
		}
	}
}

func TestStudentTail(t *testing.T) {
	// The published critical values for a tail of 0.005.
	for freedom, critical := range map[int]float64{1: 63.657, 2: 9.925, 3: 5.841, 4: 4.604, 5: 4.032, 6: 3.707} {
		if got := studentTail(critical, freedom); math.Abs(got-0.005) > 1e-5 || math.Abs(studentTail(-critical, freedom)+got-1) > 1e-9 {
			t.Errorf("%d degrees of freedom: got %v", freedom, got)
		}
	}
}
