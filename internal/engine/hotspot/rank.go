package hotspot

import (
	"cmp"
	"slices"

	"lathe/internal/source"
)

// Hotness is DiscoPoP's class of a region.
type Hotness string

// The classes: above the mean in both time and growth, in one of them, or in neither.
const (
	Yes   Hotness = "YES"
	Maybe Hotness = "MAYBE"
	No    Hotness = "NO"
)

// Classes lists them, hottest first.
var Classes = []Hotness{Yes, Maybe, No}

// growthNoise is how far below the mean a growth still counts as at it. Regions that grow
// alike would otherwise be split at random by the sampling.
const growthNoise = 0.03

// Region is a loop or a function.
type Region struct {
	source.Span
	// Function is a function's name, and empty for a loop.
	Function string `json:"function,omitempty"`
	// Amounts holds the inclusive seconds in each run or, without timed runs, the counted work.
	Amounts []float64 `json:"amounts"`
	// Share is the region's part of the longest run, from 0 to 1.
	Share   float64 `json:"share"`
	Hotness Hotness `json:"hotness"`
}

// Most returns the largest of the amounts.
func (r *Region) Most() float64 { return slices.Max(r.Amounts) }

// Run is the samples of one configuration, which may have been run several times.
type Run struct {
	Samples     []Sample
	Repetitions int
}

// Seconds is the CPU time of one repetition.
func (r Run) Seconds() (seconds float64) {
	for _, sample := range r.Samples {
		seconds += sample.Seconds / float64(r.Repetitions)
	}
	return seconds
}

// Time gives the regions their seconds in each run, and ranks them.
func Time(regions []Region, runs []Run) []Region {
	regions = slices.Clone(regions)
	byFile := map[string][]*Region{}
	for i := range regions {
		regions[i].Amounts = make([]float64, len(runs))
		byFile[regions[i].File] = append(byFile[regions[i].File], &regions[i])
	}
	totals, around := make([]float64, len(runs)), map[source.Position][]*Region{}
	for i, run := range runs {
		totals[i] = run.Seconds()
		for _, sample := range run.Samples {
			charged := map[*Region]bool{}
			for _, p := range sample.Positions {
				if _, known := around[p]; !known {
					around[p] = slices.DeleteFunc(slices.Clone(byFile[p.File]), func(r *Region) bool { return !r.Holds(p) })
				}
				for _, region := range around[p] {
					if !charged[region] {
						charged[region] = true
						region.Amounts[i] += sample.Seconds / float64(run.Repetitions)
					}
				}
			}
		}
	}
	return Rank(regions, totals)
}

// Rank drops the regions that took nothing, classifies the others and puts the hottest first.
// totals holds the amount of each whole run.
func Rank(regions []Region, totals []float64) []Region {
	regions = slices.DeleteFunc(slices.Clone(regions), func(r Region) bool { return r.Most() == 0 })
	mean := func(r *Region) (sum float64) {
		for _, amount := range r.Amounts {
			sum += amount
		}
		return sum / float64(len(r.Amounts))
	}
	growth := func(r *Region) float64 { return r.Most() / (max(slices.Min(r.Amounts), 1e-6) + r.Most()) }
	var allMeans, allGrowths float64
	for i := range regions {
		allMeans, allGrowths = allMeans+mean(&regions[i]), allGrowths+growth(&regions[i])
	}
	longest, count := slices.Index(totals, slices.Max(totals)), float64(len(regions))
	for i := range regions {
		r, below := &regions[i], 0
		// Regions that take the whole run differ from their mean only by rounding.
		if mean(r)*(1+1e-9) < allMeans/count {
			below++
		}
		if growth(r)+growthNoise < allGrowths/count {
			below++
		}
		r.Hotness, r.Share = Classes[below], min(r.Amounts[longest]/totals[longest], 1)
	}
	slices.SortStableFunc(regions, func(a, b Region) int {
		return cmp.Or(slices.Index(Classes, a.Hotness)-slices.Index(Classes, b.Hotness), cmp.Compare(b.Most(), a.Most()),
			a.Place.Compare(b.Place))
	})
	return regions
}
