package tools

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"lathe/internal/engine/verdict"
	"lathe/internal/workflow/pipeline"
)

const (
	editNext = "A hot loop is refused, and its hints name edits that may free it. Make those that are acceptable, " +
		"outermost loop first, and call gather_data again. Or go on without them. " + tuneNext
	restructureNext = "A hot loop is refused, and no small edit frees it: explain_parallelization gives every reason, should you restructure it. " +
		"The other loops may still pay. " + tuneNext
)

// describeHotLoops lists the loops that decide the speed-up: the hottest that lie in no suggested loop.
// advice is the next step if one is refused and no loops inside it run in parallel instead.
func (r request) describeHotLoops(a *pipeline.Analysis) (entries []object, advice string) {
	const shown, hotShare = 8, 0.05
	byLoop, shares := a.SuggestionsByLoop(), map[int]float64{}
	for i, loop := range a.Loops {
		covered := slices.ContainsFunc(loop.Inside, func(outer int) bool { return outer != i && a.Loops[outer].Pragma != nil })
		if share := a.Weight(loop); share >= hotShare && !covered {
			shares[i] = share
		}
	}
	hot := first(slices.SortedFunc(maps.Keys(shares), func(i, j int) int { return cmp.Or(cmp.Compare(shares[j], shares[i]), i-j) }), shown)
	entries = []object{}
	for _, i := range hot {
		loop := a.Loops[i]
		entry := object{"file": r.project.Path(loop.File), "line": loop.Line, "function": loop.Function, "share": round(shares[i])}
		if s, suggested := byLoop[i]; suggested {
			entry["pattern_id"] = strconv.Itoa(s.ID)
		} else if len(loop.Reasons) > 0 {
			obstacle, hints := weighReasons(loop.Reasons)
			entry["refused"] = obstacle
			entry.setIf(hints != nil, "hints", hints)
			entry.setIf(len(loop.Reasons) > 1, "num_reasons", len(loop.Reasons))
			var freeInside float64
			for _, j := range hot {
				if a.Loops[j].Pragma != nil && slices.Contains(a.Loops[j].Inside, i) {
					freeInside += shares[j]
				}
			}
			if blocked := freeInside < shares[i]/2; blocked && hints != nil {
				advice = editNext
			} else if blocked {
				advice = cmp.Or(advice, restructureNext)
			}
		}
		entries = append(entries, entry)
	}
	return entries, advice
}

// weighReasons returns the reason that matters most, and hints only if each reason has one:
// to act on the others would leave the loop refused.
func weighReasons(reasons []verdict.Reason) (obstacle string, hints []string) {
	for _, reason := range reasons {
		if reason.Hint == "" {
			return reason.Message, nil
		} else if !slices.Contains(hints, reason.Hint) {
			hints = append(hints, reason.Hint)
		}
	}
	return reasons[0].Message, first(hints, maxReasons)
}
