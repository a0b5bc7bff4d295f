package tools

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"lathe/internal/base/remedy"
	"lathe/internal/engine/hotspot"
	"lathe/internal/engine/verdict"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/pipeline"
)

var timeThemNext = say("For measured times, ", remedy.AnalyzeTimed, ".")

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
			onlyFile,
			{name: "limit", kind: integer, fallback: 20, about: "The most regions to show."},
		}, listHotspots)
}

func listHotspots(ctx context.Context, r request, args hotspotsArguments) (*answer.Hotspots, error) {
	if len(args.Hotness) == 0 {
		return nil, errors.New("hotness is empty: use any of YES, MAYBE, NO, or leave it out")
	}
	if err := checkChoices("hotness", args.Hotness, "YES", "MAYBE", "NO"); err != nil {
		return nil, err
	}
	a, head, err := r.openAnalysis(ctx)
	result := &answer.Hotspots{Head: head, Regions: []answer.Hotspot{}}
	if errors.Is(err, pipeline.ErrNoAnalysis) {
		result.NextStep = say("Nothing has been analysed yet: ", remedy.Analyze, ". ", timeThemNext)
		return result, nil
	}
	if err == nil && args.File != "" {
		args.File, err = r.resolveFile(a, args.File)
	}
	if err != nil {
		return nil, err
	}
	result.RankedBy, result.Configs = rankedBy(a), a.Hotspots.Configs
	result.ByHotness = map[hotspot.Hotness]int{hotspot.Yes: 0, hotspot.Maybe: 0, hotspot.No: 0}
	for _, region := range a.Hotspots.Regions {
		result.ByHotness[region.Hotness]++
		if !slices.Contains(args.Hotness, string(region.Hotness)) || args.Type != "" && args.Type != regionType(region) ||
			args.File != "" && args.File != region.File {
			continue
		}
		if result.Total++; result.Total <= args.Limit {
			result.Regions = append(result.Regions, r.describeHotspot(a, region))
		}
	}
	if result.Total > args.Limit {
		result.Truncated, result.NextStep = true, coldestLeftOut(result.Total-args.Limit)
	}
	if !a.Hotspots.Timed() {
		result.Note = say("Nothing was timed: the ranking is by the work counted in the profile. ", timeThemNext)
	}
	if len(a.Hotspots.Configs) == 1 {
		result.Warn(say("With one input no growth can be seen, so no region is NO. Time two inputs of different size for that."))
	}
	if a.Hotspots.Rough {
		result.Warn(say("The runs were short, so the shares are rough. Time an input that takes about a second."))
	}
	return result, nil
}

func regionType(region hotspot.Region) string {
	if region.Function == "" {
		return "loop"
	}
	return "function"
}

func (r request) describeHotspot(a *pipeline.Analysis, region hotspot.Region) answer.Hotspot {
	described := answer.Hotspot{
		File: r.project.Path(region.File), Line: region.Line, EndLine: region.EndLine,
		Type: regionType(region), Name: region.Function, Hotness: region.Hotness, Share: round(region.Share),
	}
	if a.Hotspots.Timed() {
		for _, seconds := range region.Amounts {
			described.Runtimes = append(described.Runtimes, math.Round(seconds*1e5)/1e5)
		}
		described.MaxRuntime = new(slices.Max(described.Runtimes))
	}
	if at := slices.IndexFunc(a.Loops, func(loop verdict.Loop) bool { return loop.Position == region.Position }); at >= 0 && region.Function == "" {
		described.Construct = a.Loops[at].Construct
		if offered := answer.SuggestionsFor(a, at); offered != nil {
			described.ID = strconv.Itoa(offered[0].ID)
		}
	}
	return described
}
