package terminal

import (
	"cmp"
	"slices"
)

// Hotspots is the answer of get_hotspots.
type Hotspots struct {
	remarks
	Regions []hotspot
}

type hotspot struct {
	File, Name, Hotness string
	Line                int
	Share               float64
	Seconds             *float64 `json:"max_runtime"`
	ID                  string   `json:"pattern_id"`
}

// Hotspots writes a bar for each region, the longest first.
func (v *View) Hotspots(answer Hotspots) {
	const barWidth = 16
	slices.SortStableFunc(answer.Regions, func(a, b hotspot) int { return cmp.Compare(b.Share, a.Share) })
	var rows [][]styled
	for _, r := range answer.Regions {
		at := place{r.File, r.Line}
		look, what, seconds, verdict := cyan, styled{plain, r.Name}, styled{}, styled{}
		if r.Name == "" {
			what, look, verdict = v.quote(at), yellow, yellow.of("sequential")
		}
		if r.ID != "" {
			look, verdict = green, green.of("suggestion %s", r.ID)
		}
		if r.Seconds != nil {
			seconds = plain.of("%7.3f s", *r.Seconds)
		}
		rows = append(rows, []styled{
			{look, bar(r.Share, barWidth)}, plain.of("%5s", Percent(r.Share)), seconds, {faint, r.Hotness}, {bold, v.locate(at)}, verdict, what,
		})
	}
	if v.table(rows); len(rows) == 0 && answer.NextStep == "" {
		v.printf("No loop or function passes these filters.\n")
	}
	v.close(answer.remarks)
}
