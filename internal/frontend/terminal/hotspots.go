package terminal

import (
	"cmp"
	"slices"

	"lathe/internal/frontend/answer"
)

// Hotspots writes a bar for each region, the longest first.
func (v *View) Hotspots(result *answer.Hotspots) {
	const barWidth = 16
	slices.SortStableFunc(result.Regions, func(a, b answer.Hotspot) int { return cmp.Compare(b.Share, a.Share) })
	var rows [][]styled
	for _, r := range result.Regions {
		at := place{r.File, r.Line}
		look, what, seconds, verdict := cyan, styled{plain, r.Name}, styled{}, styled{}
		if r.Name == "" {
			what, look, verdict = v.quote(at), yellow, yellow.of("sequential")
		}
		if r.ID != "" {
			look, verdict = green, green.of("suggestion %s", r.ID)
		}
		if r.MaxRuntime != nil {
			seconds = plain.of("%7.3f s", *r.MaxRuntime)
		}
		rows = append(rows, []styled{
			{look, bar(r.Share, barWidth)}, plain.of("%5s", Percent(r.Share)), seconds, {faint, string(r.Hotness)}, {bold, v.locate(at)}, verdict, what,
		})
	}
	if v.table(rows); len(rows) == 0 && result.NextStep == nil {
		v.printf("No loop or function passes these filters.\n")
	}
	v.close(result.Remarks)
}
