package pipeline

import (
	"time"

	"lathe/cache"
	"lathe/internal/base/remedy"
	"lathe/internal/engine/facts"
	"lathe/internal/engine/verdict"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/store"
)

var indexes = cache.Kind[*Facts]{Name: "side-effects", Version: 1}

// ErrNoPrevious is for a project that has been analysed only once.
var ErrNoPrevious = remedy.Error("there is only one analysis, and nothing to compare it with: edit the sources, ", remedy.Analyze, " again, and then compare")

// Facts is the large part of an analysis. It outlives the analysis by one, for comparison.
type Facts struct {
	facts.Index
	At time.Time `json:"at"`
	// Build identifies the lathe that made them.
	Build string `json:"build,omitempty"`
	// Configs are those that were profiled.
	Configs []string  `json:"configs"`
	Loops   []Verdict `json:"loops"`
}

// Verdict is what a comparison needs of a loop.
type Verdict struct {
	verdict.Place
	Function string `json:"function"`
	// ID is that of the loop's suggestion, now or earlier, or 0.
	ID int `json:"id,omitempty"`
	// Reason is nil for a parallel loop.
	Reason *verdict.Reason `json:"reason,omitempty"`
}

func newFacts(a *Analysis, index *facts.Index, ids []int) *Facts {
	f := &Facts{Index: *index, At: a.At, Build: a.Build, Configs: append([]string{a.Config}, a.ExtraConfigs...)}
	for i, loop := range a.Loops {
		verdict := Verdict{Place: loop.Place, Function: loop.Function, ID: ids[i]}
		if loop.Pragma == nil {
			verdict.Reason = &loop.Reasons[0]
		}
		f.Loops = append(f.Loops, verdict)
	}
	return f
}

// Facts returns the analysis's dependencies and side effects. They are shared, and must not be changed.
func (a *Analysis) Facts(p *project.Project) (*Facts, error) {
	return store.LoadIndex(p.Store(), indexes, a.Index)
}

// PreviousFacts is Facts for the analysis before this one, or ErrNoPrevious.
func (a *Analysis) PreviousFacts(p *project.Project) (*Facts, error) {
	if a.PreviousIndex == "" {
		return nil, ErrNoPrevious
	}
	return store.LoadIndex(p.Store(), indexes, a.PreviousIndex)
}

// LoopChange is a loop whose verdict changed. After is nil for a parallel loop that is gone.
type LoopChange struct{ Before, After *Verdict }

// CompareLoops returns the loops that stopped or started being parallel.
func CompareLoops(before, after *Facts) (changes []LoopChange) {
	type owner struct{ file, function string }
	group := func(f *Facts) map[owner][]*Verdict {
		groups := map[owner][]*Verdict{}
		for i := range f.Loops {
			key := owner{f.Loops[i].File, f.Loops[i].Function}
			groups[key] = append(groups[key], &f.Loops[i])
		}
		return groups
	}
	earlier, later, byID := group(before), group(after), map[int]*Verdict{}
	for i := range after.Loops {
		byID[after.Loops[i].ID] = &after.Loops[i]
	}
	delete(byID, 0)
	ordinals, known := map[owner]int{}, map[int]bool{}
	for _, loop := range before.Loops {
		known[loop.ID] = loop.ID != 0
	}
	for i := range before.Loops {
		old := &before.Loops[i]
		key := owner{old.File, old.Function}
		now := byID[old.ID]
		// A loop whose header and body both changed has lost its id, but not its place among its neighbours.
		if now == nil && len(earlier[key]) == len(later[key]) && !known[later[key][ordinals[key]].ID] {
			now = later[key][ordinals[key]]
		}
		ordinals[key]++
		if wasParallel := old.Reason == nil; now == nil && wasParallel || now != nil && wasParallel != (now.Reason == nil) {
			changes = append(changes, LoopChange{old, now})
		}
	}
	return changes
}
