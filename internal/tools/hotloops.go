package tools

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"lathe/internal/pipeline"
)

// describeHotLoops lists the loops that decide the speed-up: the hottest that lie in no suggested loop.
// blocked reports whether one of them has a hint, and nothing listed inside it runs in parallel instead.
func (r request) describeHotLoops(a *pipeline.Analysis) (entries []object, blocked bool) {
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
			var hints []string
			for _, reason := range first(loop.Reasons, maxReasons) {
				if reason.Hint != "" && !slices.Contains(hints, reason.Hint) {
					hints = append(hints, reason.Hint)
				}
			}
			entry["refused"] = loop.Reasons[0].Message
			entry.setIf(hints != nil, "hints", hints)
			entry.setIf(len(loop.Reasons) > 1, "num_reasons", len(loop.Reasons))
			blocked = blocked || hints != nil && !slices.ContainsFunc(hot, func(j int) bool {
				return a.Loops[j].Pragma != nil && slices.Contains(a.Loops[j].Inside, i)
			})
		}
		entries = append(entries, entry)
	}
	return entries, blocked
}
