// Package estimate predicts from an analysis what its suggestions gain, without running anything.
//
// It is Amdahl's law with two costs: waking the threads at each entry of a loop, and the threads that
// a short loop leaves idle. It knows nothing of memory bandwidth, so it errs on the high side.
package estimate

import (
	"cmp"
	"math"
	"slices"

	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
)

// In the profile's unit of work, about one instruction.
const (
	// RegionWork is what waking two threads and waiting for them costs.
	RegionWork = 8192
	// workPerSecond is what one core does.
	workPerSecond = 4e9
)

// Estimate is the prediction for all the suggestions of an analysis.
type Estimate struct {
	// Offered is the share of the run, from 0 to 1, in suggested loops whose entries are large enough to gain.
	Offered float64 `json:"offered_share"`
	// Speedup is on this machine's Cores.
	Cores       int     `json:"cores"`
	Speedup     float64 `json:"speedup"`
	SpeedupOn8  float64 `json:"speedup_on_8_cores"`
	SpeedupOn64 float64 `json:"speedup_on_64_cores"`
	// Timed is set when the shares are of measured time, and not of counted work.
	Timed bool `json:"timed"`
}

// Of predicts for the input that the analysis timed, or else for the one that it profiled.
func Of(a *pipeline.Analysis, cores int) Estimate {
	var seconds float64
	for _, region := range a.Hotspots.Regions {
		if a.Hotspots.Timed() {
			seconds = max(seconds, region.Most())
		}
	}
	return For(a, seconds).Estimate(cores)
}

// Model predicts for one input.
type Model struct {
	analysis *pipeline.Analysis
	// growth is that input's work over the profiled one's.
	growth float64
}

// For returns the model of an input on which the serial program takes so long. 0 stands for the profiled input.
func For(a *pipeline.Analysis, seconds float64) Model {
	return Model{a, max(1, seconds*workPerSecond/float64(max(a.Work, 1)))}
}

// Estimate predicts the best choice among the suggestions. Its figures have two decimals.
func (m Model) Estimate(cores int) Estimate {
	var offered float64
	// The model counts from the serial program, which one with directives is not.
	suggestions := slices.DeleteFunc(slices.Clone(m.analysis.Suggestions), pipeline.Suggestion.Retunes)
	for _, s := range m.choose(suggestions, 2) {
		offered += m.analysis.Weight(m.analysis.Loops[s.Loop])
	}
	round := func(x float64) float64 { return math.Round(100*x) / 100 }
	on := func(cores int) float64 { return round(m.Speedup(suggestions, cores)) }
	return Estimate{round(min(offered, 1)), cores, on(cores), on(8), on(64), m.analysis.Hotspots.Timed()}
}

// Speedup predicts the best choice among some suggestions. It is never below 1.
func (m Model) Speedup(suggestions []pipeline.Suggestion, cores int) float64 {
	var saved float64
	for _, s := range m.choose(suggestions, cores) {
		saved += m.saving(s, cores)
	}
	return 1 / max(1-saved, 1/float64(max(cores, 1)))
}

// choose returns the suggestions that save the most, none of them inside another or excluded by it.
func (m Model) choose(suggestions []pipeline.Suggestion, cores int) (chosen []pipeline.Suggestion) {
	loops := m.analysis.Loops
	paying := slices.DeleteFunc(slices.Clone(suggestions), func(s pipeline.Suggestion) bool { return m.saving(s, cores) <= 0 })
	slices.SortFunc(paying, func(x, y pipeline.Suggestion) int {
		return cmp.Or(len(loops[y.Loop].Inside)-len(loops[x.Loop].Inside), x.Loop-y.Loop)
	})
	for _, outer := range paying {
		// Through recursion two loops may each be inside the other.
		nests := func(inner pipeline.Suggestion) bool {
			return slices.Contains(loops[inner.Loop].Inside, outer.Loop) || slices.Contains(loops[outer.Loop].Inside, inner.Loop) ||
				inner.Loop == outer.Loop || inner.Excludes(outer)
		}
		var inside float64
		for _, inner := range chosen {
			if nests(inner) {
				inside += m.saving(inner, cores)
			}
		}
		if m.saving(outer, cores) >= inside {
			chosen = append(slices.DeleteFunc(chosen, nests), outer)
		}
	}
	return chosen
}

// saving is the part of the whole run that a loop saves. It is negative for one that costs.
func (m Model) saving(s pipeline.Suggestion, cores int) float64 {
	loop := m.analysis.LoopOf(s)
	length, work := m.entry(loop)
	wakeUp := RegionWork * math.Log2(float64(max(cores, 2)))
	return m.analysis.Weight(loop) * (1 - math.Ceil(length/float64(max(cores, 1)))/length - wakeUp/work)
}

// EntryWork is the work of a typical entry of a loop on the model's input.
func (m Model) EntryWork(loop verdict.Loop) float64 {
	_, work := m.entry(loop)
	return work
}

// entry returns the iterations that the threads can share in a typical entry of a loop, and their work.
func (m Model) entry(loop verdict.Loop) (length, work float64) {
	entries, iterations := float64(max(loop.Evidence.Entries, 1)), float64(max(loop.Evidence.Iterations, 1))
	var latitude verdict.Latitude
	if loop.Pragma != nil {
		latitude = loop.Pragma.Latitude
	}
	length = max(iterations/entries, 1)
	// Where lengths vary, the long entries hold the work, and an if clause can leave out the others.
	if latitude.Length != "" {
		length = max(length, math.Sqrt(length*float64(latitude.Longest)))
	}
	work = max(float64(loop.Work)/iterations*length, 2)
	// Every level of a nest is taken to grow by the same power, so a short loop that is entered often stays short.
	power := math.Log(m.growth) / math.Log(max(work*entries, float64(m.analysis.Work)))
	length, work = math.Round(math.Pow(length, 1+power)), math.Pow(work, 1+power)
	if latitude.Collapse > 1 {
		length = max(length, math.Round(math.Sqrt(work)))
	}
	return min(length, math.Ceil(work)), work
}
