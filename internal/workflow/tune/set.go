package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lathe/internal/workflow/pipeline"
)

// set is some suggestions, each in one of its forms, in the order in which they were chosen.
type set []pipeline.Suggestion

// with adds suggestions, in place of their other forms and of their rivals.
func (s set) with(added ...pipeline.Suggestion) set {
	return append(slices.DeleteFunc(slices.Clone(s), set(added).hasRival), added...)
}

func (s set) without(removed pipeline.Suggestion) set {
	return slices.DeleteFunc(slices.Clone(s), set{removed}.has)
}

// has reports whether the set holds a suggestion in any form.
func (s set) has(x pipeline.Suggestion) bool {
	return slices.ContainsFunc(s, func(member pipeline.Suggestion) bool { return member.ID == x.ID })
}

func (s set) hasLoop(x pipeline.Suggestion) bool {
	return slices.ContainsFunc(s, func(member pipeline.Suggestion) bool { return member.Loop == x.Loop })
}

// hasRival reports whether the set holds a suggestion, or one that excludes it.
func (s set) hasRival(x pipeline.Suggestion) bool {
	return slices.ContainsFunc(s, func(member pipeline.Suggestion) bool { return rivals(member, x) })
}

// trial names the set.
func (s set) trial() Trial {
	t := Trial{IDs: []int{}, Outcome: Valid}
	var tuned []string
	for _, x := range slices.SortedFunc(slices.Values(s), func(a, b pipeline.Suggestion) int { return cmp.Compare(a.ID, b.ID) }) {
		if t.IDs = append(t.IDs, x.ID); x.Tuning != "" {
			tuned = append(tuned, fmt.Sprintf("%d: %s", x.ID, x.Tuning))
		}
	}
	t.Variant = strings.Join(tuned, "; ")
	return t
}
