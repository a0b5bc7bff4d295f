package tools

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/engine/hotspot"
	"lathe/internal/workflow/pipeline"
)

const timeThemNext = "For measured times, call gather_data with hotspot_config_names."

type hotspotsArguments struct {
	Hotness []string `json:"hotness"`
	Type    string   `json:"region_type"`
	File    string   `json:"file_path"`
	Limit   int      `json:"limit"`
}

func hotspotsTool() Tool {
	return define("get_hotspots",
		"Rank loops and functions by their share of the run: by time if gather_data had hotspot_config_names, else by the work "+
			"counted in the profile. YES is above the mean in both time and growth with the input, MAYBE in one, NO in neither.",
		reads, []parameter{
			{name: "hotness", kind: list, fallback: []string{"YES", "MAYBE"}, about: "Any of YES, MAYBE, NO."},
			{name: "region_type", kind: text, choices: []string{"loop", "function"}, about: "Only loops, or only functions."},
			{name: "file_path", kind: text, about: "Only this source, absolute or relative to the project."},
			{name: "limit", kind: integer, fallback: 20, about: "The most regions to show."},
		}, listHotspots)
}

func listHotspots(ctx context.Context, r request, args hotspotsArguments) (object, error) {
	if len(args.Hotness) == 0 {
		return nil, errors.New("hotness is empty: use any of YES, MAYBE, NO, or leave it out")
	}
	if err := checkChoices("hotness", args.Hotness, "YES", "MAYBE", "NO"); err != nil {
		return nil, err
	}
	a, fields, err := r.openAnalysis(ctx)
	if errors.Is(err, pipeline.ErrNoAnalysis) {
		return object{"num_regions": 0, "regions": []object{}, "next_step": "Nothing has been analysed yet: call gather_data. " + timeThemNext}, nil
	}
	if err == nil && args.File != "" {
		args.File, err = r.resolveFile(a, args.File)
	}
	if err != nil {
		return nil, err
	}
	byHotness := map[hotspot.Hotness]int{hotspot.Yes: 0, hotspot.Maybe: 0, hotspot.No: 0}
	regions, count := []object{}, 0
	for _, region := range a.Hotspots.Regions {
		byHotness[region.Hotness]++
		if !slices.Contains(args.Hotness, string(region.Hotness)) || args.Type != "" && args.Type != regionType(region) ||
			args.File != "" && args.File != region.File {
			continue
		}
		if count++; count <= args.Limit {
			regions = append(regions, r.describeHotspot(a, region))
		}
	}
	fields["num_regions_by_hotness"], fields["num_regions"], fields["regions"], fields["ranked_by"] = byHotness, count, regions, rankedBy(a)
	fields.setIf(count > args.Limit, "truncated", true)
	fields.setIf(count > args.Limit, "next_step", fmt.Sprintf("The %d coldest are left out: filter, or raise limit.", count-args.Limit))
	describeRanking(fields, &a.Hotspots)
	return fields, nil
}

func describeRanking(fields object, h *pipeline.Hotspots) {
	var warnings []string
	if stale, ok := fields["warning"].(string); ok {
		warnings = append(warnings, stale)
	}
	fields.setIf(h.Timed(), "configs", h.Configs)
	fields.setIf(!h.Timed(), "note", "Nothing was timed: the ranking is by the work counted in the profile. "+timeThemNext)
	if len(h.Configs) == 1 {
		warnings = append(warnings, "With one input no growth can be seen, so no region is NO. Time two inputs of different size for that.")
	}
	if h.Rough {
		warnings = append(warnings, "The runs were short, so the shares are rough. Time an input that takes about a second.")
	}
	fields.setText("warning", strings.Join(warnings, " "))
}

func regionType(region hotspot.Region) string {
	if region.Function == "" {
		return "loop"
	}
	return "function"
}

func (r request) describeHotspot(a *pipeline.Analysis, region hotspot.Region) object {
	fields := object{
		"file": r.project.Path(region.File), "line": region.Line, "end_line": region.EndLine,
		"type": regionType(region), "hotness": region.Hotness, "share": round(region.Share),
	}
	fields.setText("name", region.Function)
	if a.Hotspots.Timed() {
		runtimes := make([]float64, len(region.Amounts))
		for i, seconds := range region.Amounts {
			runtimes[i] = math.Round(seconds*1e5) / 1e5
		}
		fields["runtimes"], fields["max_runtime"] = runtimes, slices.Max(runtimes)
	}
	for _, s := range a.Suggestions {
		loop := &a.Loops[s.Loop]
		if region.Function == "" && loop.Position == region.Position {
			fields["pattern_id"] = strconv.Itoa(s.ID)
		}
	}
	return fields
}
