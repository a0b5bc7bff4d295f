package tools

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"lathe/internal/base/remedy"
	"lathe/internal/engine/verdict"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/pipeline"
)

var (
	editNext = say("A hot loop is refused, and its hints name edits that may free it. Make those that are acceptable, "+
		"outermost loop first, and ", remedy.Analyze, " again. Or go on without them. ", tuneNext)
	restructureNext = say("A hot loop is refused, and no small edit frees it: ", remedy.Explain.Name(),
		" gives every reason, should you restructure it. The other loops may still pay. ", tuneNext)
)

// describeHotLoops lists the loops that decide the speed-up: the hottest that lie in no suggested loop.
// advice is the next step if one is refused and no loops inside it run in parallel instead.
func (r request) describeHotLoops(a *pipeline.Analysis) (entries []answer.HotLoop, advice remedy.Text) {
	const shown, hotShare = 8, 0.05
	byLoop, shares := a.SuggestionsByLoop(), map[int]float64{}
	for i, loop := range a.Loops {
		covered := slices.ContainsFunc(loop.Inside, func(outer int) bool { return outer != i && a.Loops[outer].Pragma != nil })
		if share := a.Weight(loop); share >= hotShare && !covered {
			shares[i] = share
		}
	}
	hot := answer.First(slices.SortedFunc(maps.Keys(shares), func(i, j int) int { return cmp.Or(cmp.Compare(shares[j], shares[i]), i-j) }), shown)
	entries = []answer.HotLoop{}
	for _, i := range hot {
		loop := a.Loops[i]
		entry := answer.HotLoop{File: r.project.Path(loop.File), Line: loop.Line, Function: loop.Function, Share: round(shares[i])}
		if s, suggested := byLoop[i]; suggested {
			entry.ID = strconv.Itoa(s.ID)
		} else if len(loop.Reasons) > 0 {
			entry.Refused, entry.Hints = weighReasons(loop.Reasons)
			entry.NumReasons = answer.CountBeyond(loop.Reasons, 1)
			var freeInside float64
			for _, j := range hot {
				if a.Loops[j].Pragma != nil && slices.Contains(a.Loops[j].Inside, i) {
					freeInside += shares[j]
				}
			}
			if blocked := freeInside < shares[i]/2; blocked && entry.Hints != nil {
				advice = editNext
			} else if blocked && advice == nil {
				advice = restructureNext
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
	return reasons[0].Message, answer.First(hints, maxReasons)
}
