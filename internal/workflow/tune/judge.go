package tune

import (
	"math"
	"slices"
)

// A run counts as faster than another only by both margins, so that a gain too small to
// matter, or made of process start-up, is none.
const (
	relativeMargin = 0.02
	absoluteMargin = 0.001
	// clearGain is a gap that noise does not produce run after run. Nor is fairGain, if the mean runs are wideGain apart.
	clearGain, fairGain, wideGain = 0.25, 0.15, 0.33
	// steadySpread is how far two runs may differ, and still show the program's time without a third.
	steadySpread = 0.15
	// shortRun is the time in seconds below which a run says little.
	shortRun = 0.05
)

// standard is how much evidence a comparison needs.
type standard struct {
	// rounds is the fewest pairs of runs, enough for a clear gain, and maxRounds the most.
	rounds, maxRounds int
	// hasty lets one clearly slower run settle it, and frugal any one that is not faster.
	hasty, frugal bool
	// hopeful takes a gain that only seems one, after a further round. That is for a race that will be continued.
	hopeful bool
	// chance is the highest accepted probability of the lead arising between equal programs.
	chance float64
}

var (
	// A step of the search may be wrong now and then, since the winner is measured again.
	searching  = standard{rounds: 2, maxRounds: 5, hasty: true, chance: 0.05}
	hurrying   = standard{rounds: 2, maxRounds: 3, hasty: true, chance: 0.05}
	refining   = standard{rounds: 2, maxRounds: 4, hasty: true, frugal: true, chance: 0.05}
	confirming = standard{rounds: 3, maxRounds: 7, chance: 0.005}
)

// among returns the standard for one of so many sets, whose runs include those that picked it.
func (s standard) among(sets int) standard {
	s.chance /= float64(max(sets, 1))
	s.maxRounds += searching.rounds
	return s
}

type ruling int

const (
	undecided ruling = iota
	faster
	notFaster
)

// judge compares equally many interleaved times of a challenger and an incumbent.
func (s standard) judge(challenger, incumbent []float64) ruling {
	n := len(challenger)
	if s.hasty && slices.Min(challenger) > slices.Max(incumbent)*(1+clearGain) {
		return notFaster
	}
	if s.frugal && slices.Min(challenger) >= slices.Min(incumbent)*(1-relativeMargin) {
		return notFaster
	}
	if n < s.rounds {
		return undecided
	}
	if isClearlyFaster(challenger, incumbent) || s.hopeful && n > s.rounds && seemsFaster(challenger, incumbent) {
		return faster
	}
	losses := 0
	for _, c := range challenger {
		for _, i := range incumbent {
			if c >= i*(1-relativeMargin)-absoluteMargin {
				losses++
			}
		}
	}
	switch {
	case chanceOfLosses(n, losses) <= s.chance, n > s.rounds && chanceOfLeads(challenger, incumbent) <= s.chance/2:
		return faster
	case n >= s.maxRounds, losses == n*n, n > s.rounds && median(challenger) >= median(incumbent):
		return notFaster
	default:
		return undecided
	}
}

func isClearlyFaster(challenger, incumbent []float64) bool {
	gain := clearGain
	if mean(challenger) < mean(incumbent)*(1-wideGain) {
		gain = fairGain
	}
	return slices.Max(challenger) < slices.Min(incumbent)*(1-gain)-absoluteMargin
}

// seemsFaster reports whether some runs suggest a gain that would matter, whatever the tests say of it.
func seemsFaster(challenger, incumbent []float64) bool {
	return median(incumbent) >= shortRun && median(challenger) < median(incumbent)*(1-fairGain)
}

// isSteady reports whether there are enough times to take the least for the program's own.
func isSteady(times []float64) bool {
	return len(times) >= confirming.rounds || len(times) > 1 && slices.Max(times) <= slices.Min(times)*(1+steadySpread)
}

// chanceOfLosses is the one-sided Mann-Whitney test: the probability that one of two equal
// programs, with n runs each, loses at most so many of the n*n comparisons.
func chanceOfLosses(n, losses int) float64 {
	var orders func(a, b, budget int) float64
	orders = func(a, b, budget int) float64 {
		switch {
		case budget < 0:
			return 0
		case a == 0 || b == 0:
			return 1
		default: // The slowest run is either the first program's, and loses b times, or the second's.
			return orders(a-1, b, budget-b) + orders(a, b-1, budget)
		}
	}
	return orders(n, n, losses) / orders(n, n, n*n)
}

// chanceOfLeads is the one-sided t-test of the ratios within each round. It sees a gain that is smaller
// than the machine's own drift from round to round, which the other test takes for noise.
func chanceOfLeads(challenger, incumbent []float64) float64 {
	var leads []float64
	for i, own := range challenger {
		leads = append(leads, math.Log(max(incumbent[i]*(1-relativeMargin)-absoluteMargin, 1e-9)/max(own, 1e-9)))
	}
	n, lead, squares := float64(len(leads)), mean(leads), 0.0
	for _, each := range leads {
		squares += (each - lead) * (each - lead)
	}
	// Equal ratios come from a coarse clock, and are no proof.
	deviation := max(math.Sqrt(squares/(n-1)), relativeMargin)
	return studentTail(lead/deviation*math.Sqrt(n), len(leads)-1)
}

// studentTail is the probability of more than t under Student's distribution.
func studentTail(t float64, freedom int) float64 {
	angle := math.Atan(t / math.Sqrt(float64(freedom)))
	sin, cos := math.Sincos(angle)
	within, term := 0.0, sin
	if freedom%2 == 1 {
		within, term = angle*2/math.Pi, sin*cos*2/math.Pi
	}
	for k := freedom%2 + 2; k <= freedom; k += 2 {
		within += term
		term *= cos * cos * float64(k-1) / float64(k)
	}
	return (1 - within) / 2
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// median returns the lower median, so that it is a time that was measured.
func median(times []float64) float64 {
	return slices.Sorted(slices.Values(times))[(len(times)-1)/2]
}
