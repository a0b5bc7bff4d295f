package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/verdict"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/pipeline"
)

const (
	// A program of more than maxLoops loops has only so many of those with leastShare listed.
	maxLoops, leastShare = 10, 0.01
	maxReasons           = 2
)

// Verdicts writes the estimate, and the patch or refusal of each loop that matters or of all, hottest first.
func (v *View) Verdicts(all bool) {
	a := v.analysis
	if a == nil {
		return
	}
	byLoop := a.SuggestionsByLoop()
	parallel, of := Tally(a)
	v.printf("\n%s\n%s can run in parallel.\n\n", styled{bold, answer.Forecast(answer.EstimateOf(a))}, fmt.Sprint(parallel, " of ", of))
	left := map[string]int{}
	shown := 0
	for _, i := range hottestFirst(a) {
		loop := a.Loops[i]
		_, suggested := byLoop[i]
		switch matters := a.Weight(loop) >= leastShare && !answer.IsCovered(a, byLoop, i); {
		case all || len(a.Loops) <= maxLoops || matters && shown < maxLoops:
			shown++
			v.verdict(i)
		case suggested || loop.HasDirective():
			left["parallel"]++
		case loop.Evidence.Entries == 0:
			left["not run"]++
		default:
			left["sequential"]++
		}
	}
	var counts []string
	for _, kind := range []string{"parallel", "sequential", "not run"} {
		if left[kind] > 0 {
			counts = append(counts, fmt.Sprint(left[kind], " ", kind))
		}
	}
	if counts != nil {
		v.printf("\nNot shown: %d more that matter less (%s). --all lists them.\n", len(a.Loops)-shown, strings.Join(counts, ", "))
	}
	v.printf("\n")
}

// hottestFirst returns the indexes of the loops.
func hottestFirst(a *pipeline.Analysis) []int {
	order, weights := make([]int, len(a.Loops)), make([]float64, len(a.Loops))
	for i, loop := range a.Loops {
		order[i], weights[i] = i, a.Weight(loop)
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(weights[j], weights[i]), cmp.Compare(a.Loops[j].Work, a.Loops[i].Work))
	})
	return order
}

// Tally counts what has a suggestion or a directive, and spells of how many, such as "9 loops and 1 recursive function".
func Tally(a *pipeline.Analysis) (parallel int, of string) {
	counts, byLoop := map[verdict.Construct]int{}, a.SuggestionsByLoop()
	for i, loop := range a.Loops {
		counts[loop.Construct]++
		if _, suggested := byLoop[i]; suggested || loop.HasDirective() {
			parallel++
		}
	}
	of = Count(counts[""]+counts[verdict.Algorithm], "loop")
	for _, other := range []verdict.Construct{verdict.Recursion, verdict.Calls} {
		if counts[other] > 0 {
			of += " and " + Count(counts[other], constructNames[other])
		}
	}
	return parallel, of
}

var constructNames = map[verdict.Construct]string{verdict.Algorithm: "algorithm call", verdict.Recursion: "recursive function", verdict.Calls: "call sequence"}

// Subject names a verdict's function, and its construct if that is not a loop.
func Subject(function string, construct verdict.Construct) string {
	if name := constructNames[construct]; name != "" {
		return function + " (" + name + ")"
	}
	return function
}

func (v *View) verdict(index int) {
	a, loop := v.analysis, v.analysis.Loops[index]
	suggestions := answer.SuggestionsFor(a, index)
	of := "work"
	if a.Hotspots.Timed() {
		of = "time"
	}
	v.printf("%s in %s, %s of the %s: ", styled{bold, v.locate(place{loop.File, loop.Line})}, Subject(loop.Function, loop.Construct), Percent(a.Weight(loop)), of)
	if loop.HasDirective() {
		v.printf("%s\n", alreadyParallel(answer.CheckOf(v.project, a, loop)))
	}
	for i, s := range suggestions {
		if i == 0 && !loop.HasDirective() {
			v.printf("%s (suggestion %d)\n", green.of("parallel"), s.ID)
		} else {
			v.printf("  or suggestion %d:\n", s.ID)
		}
		v.offer(answer.OfferOf(a, s))
	}
	if len(suggestions) > 0 || loop.HasDirective() {
		return
	}
	v.printf("%s\n", yellow.of("sequential"))
	for _, reason := range answer.First(loop.Reasons, maxReasons) {
		v.reason(reason.Message, reason.Hint)
	}
	if more := len(loop.Reasons) - maxReasons; more > 0 {
		v.printf("    and %s\n", Count(more, "more reason"))
	}
	v.consent(answer.ConsentFor(a, index))
}

func (v *View) reason(message, hint string) {
	if v.printf("    %s\n", message); hint != "" {
		v.printf("    %s %s\n", cyan.of("hint:"), hint)
	}
}

func (v *View) consent(allow string) {
	if allow != "" {
		v.printf("    %s would free it, but %s\n", cyan.of("--allow %s", allow), answer.Consequences[allow])
	}
}
