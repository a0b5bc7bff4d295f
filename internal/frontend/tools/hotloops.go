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

const (
	// hotShare is the part of the run from which a loop matters, and is rewritten without a request.
	hotShare    = 0.05
	maxHotLoops = 8
)

var (
	editNext = say("A hot loop is refused, and its hints name edits that may free it. Make those that are acceptable, "+
		"outermost loop first, and ", remedy.Analyze, " again. Or go on without them. ", tuneNext)
	restructureNext = say("A hot loop is refused, and no small edit frees it: ", remedy.Explain.Name(),
		" gives every reason, should you restructure it. The other loops may still pay. ", tuneNext)
)

// describeHotLoops lists what decides the speed-up: the hottest loops and recursive functions that lie in no suggested one.
// blocked has those of them that are refused, and inside which too little runs in parallel instead.
func (r request) describeHotLoops(a *pipeline.Analysis) (entries, blocked []answer.HotLoop) {
	byLoop, shares := a.SuggestionsByLoop(), map[int]float64{}
	isSuggested := func(loop int) bool { return byLoop[loop].ID != 0 }
	for i, loop := range a.Loops {
		if share := a.Weight(loop); share >= hotShare && !answer.IsCovered(a, byLoop, i) {
			shares[i] = share
		}
	}
	hot := answer.First(slices.SortedFunc(maps.Keys(shares), func(i, j int) int { return cmp.Or(cmp.Compare(shares[j], shares[i]), i-j) }), maxHotLoops)
	entries = []answer.HotLoop{}
	for _, i := range hot {
		loop := a.Loops[i]
		entry := answer.HotLoop{File: r.project.Path(loop.File), Line: loop.Line, Function: loop.Function, Construct: loop.Construct, Share: round(shares[i])}
		if c := a.CheckOf(loop); c != nil {
			entry.Check = c.Verdict
		}
		if s := byLoop[i]; isSuggested(i) {
			entry.ID, entry.Basis, entry.Rewrites = strconv.Itoa(s.ID), a.LoopOf(s).Evidence.Basis, s.Rewrite.Names()
		} else if len(loop.Reasons) > 0 && entry.Check == "" {
			entry.Refused, entry.Hints = weighReasons(loop.Reasons)
			entry.NumReasons, entry.Allow = answer.CountBeyond(loop.Reasons, 1), answer.ConsentFor(a, i)
			var freeInside float64
			for _, j := range hot {
				if (isSuggested(j) || a.Loops[j].HasDirective()) && slices.Contains(a.Loops[j].Inside, i) {
					freeInside += shares[j]
				}
			}
			if freeInside < shares[i]/2 {
				blocked = append(blocked, entry)
			}
		}
		entries = append(entries, entry)
	}
	return entries, blocked
}

// adviseOn returns the next step for blocked loops, or nil if there are none.
func adviseOn(blocked []answer.HotLoop) remedy.Text {
	if slices.ContainsFunc(blocked, func(loop answer.HotLoop) bool { return loop.Hints != nil }) {
		return editNext
	} else if len(blocked) > 0 {
		return restructureNext
	}
	return nil
}

// describeWithheld lists the loops that wait for the user's consent, hottest first.
func (r request) describeWithheld(a *pipeline.Analysis) (entries []answer.Withheld) {
	for _, withheld := range a.Withheld {
		loop := a.Loops[withheld.Loop]
		entries = append(entries, answer.Withheld{
			File: r.project.Path(loop.File), Line: loop.Line, Function: loop.Function, Share: round(a.Weight(loop)), Allow: withheld.Allow,
		})
	}
	slices.SortStableFunc(entries, func(x, y answer.Withheld) int { return cmp.Compare(y.Share, x.Share) })
	return answer.First(entries, maxHotLoops)
}

// consentNext says what allowing a rewrite would free. call is how to allow it.
func consentNext(allow string, share float64, call any) remedy.Text {
	return say("Allowing ", allow, " would free a loop with ", int(100*share+0.5), "% of the run, but ", answer.Consequences[allow],
		". If that is acceptable to the program's owner, ", call, ".")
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
