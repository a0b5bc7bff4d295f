package terminal

import (
	"cmp"
	"slices"
	"strings"

	"lathe/internal/frontend/answer"
)

const (
	// maxLoops keeps the verdicts of a large project from burying the result.
	maxLoops   = 200
	maxReasons = 2
)

// Verdicts writes each loop's pragma or refusal, in source order.
func (v *View) Verdicts() {
	a := v.analysis
	if a == nil {
		return
	}
	v.printf("\n%s\n\n", bold.of("%d of %s can run in parallel, judged by the profiled input.", len(a.Suggestions), Count(len(a.Loops), "loop")))
	shown := make([]int, len(a.Loops))
	for i := range shown {
		shown[i] = i
	}
	slices.SortStableFunc(shown, func(i, j int) int { return cmp.Compare(a.Loops[j].Work, a.Loops[i].Work) })
	shown = shown[:min(len(shown), maxLoops)]
	slices.Sort(shown)

	byLoop := a.SuggestionsByLoop()
	for _, i := range shown {
		loop := a.Loops[i]
		v.printf("%s in %s, %s of the work: ", styled{bold, v.locate(place{loop.File, loop.Line})}, loop.Function, Percent(a.Share(loop)))
		if s, suggested := byLoop[i]; suggested {
			v.printf("%s (suggestion %d)\n    %s\n    %s\n", green.of("parallel"), s.ID, s.Directive, styled{faint, Evidence(answer.EvidenceOf(a, loop))})
			continue
		}
		v.printf("%s\n", yellow.of("sequential"))
		for _, reason := range loop.Reasons[:min(len(loop.Reasons), maxReasons)] {
			v.reason(reason.Message, reason.Hint)
		}
		if more := len(loop.Reasons) - maxReasons; more > 0 {
			v.printf("    and %s\n", Count(more, "more reason"))
		}
	}
	if more := len(a.Loops) - len(shown); more > 0 {
		v.printf("Not shown: %s with less work.\n", Count(more, "loop"))
	}
	v.printf("\n")
}

func (v *View) reason(message, hint string) {
	if v.printf("    %s\n", message); hint != "" {
		v.printf("    %s %s\n", cyan.of("hint:"), hint)
	}
}

// Evidence says what a loop's verdict rests on.
func Evidence(e answer.Evidence) string {
	parts := []string{Count(e.Iterations, "iteration") + " seen"}
	if len(e.UnrunLines) > 0 && e.Iterations > 0 {
		parts = append(parts, "lines that never ran: "+Join(e.UnrunLines))
	}
	if len(e.InputData) > 0 {
		parts = append(parts, "independence rests on the input data in "+strings.Join(e.InputData, ", "))
	}
	if e.Rounds {
		parts = append(parts, "last digits may change")
	}
	return strings.Join(parts, "; ")
}

func shareOf(e answer.Evidence) string {
	if e.TimeShare != nil {
		return Percent(*e.TimeShare) + " of the time"
	}
	return Percent(e.WorkShare) + " of the work"
}
