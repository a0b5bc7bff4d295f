package check

import (
	"context"
	"errors"
	"maps"
	"slices"

	"lathe/internal/engine/team"
	"lathe/internal/source"
	"lathe/internal/workspace/project"
)

// mendRounds allows for a fault that shows only once another is mended.
const mendRounds = 3

// tryMends checks the program with all mends in place, and keeps those whose constructs come out clean.
func (c checker) tryMends(ctx context.Context, result *Result) error {
	pending, passed := map[source.Place][]team.Edit{}, map[source.Place][]team.Edit{}
	for i, construct := range result.Constructs {
		if result.Constructs[i].Mend = nil; c.Mend && len(construct.Mend) > 0 {
			pending[construct.Place] = construct.Mend
		}
	}
	for round := 0; round < mendRounds && len(pending) > 0; round++ {
		c.Progress.Report(0, 0, "checking the clauses that would mend %d of the constructs", len(pending))
		trial, err := c.with(result.Sources, pending, passed).once(ctx)
		if rejected := (*project.ScriptError)(nil); errors.As(err, &rejected) {
			break
		} else if err != nil {
			return err
		}
		tried := pending
		pending = map[source.Place][]team.Edit{}
		for _, construct := range trial.Constructs {
			edits := tried[construct.Place]
			switch {
			case edits == nil:
			case construct.Verdict == team.Clean && (trial.Run.Code == 0 || trial.Run.Code == result.Run.Code):
				passed[construct.Place] = edits
			case len(construct.Mend) > 0 && !slices.ContainsFunc(construct.Mend, func(e team.Edit) bool { return result.Sources[e.File] == nil }):
				pending[construct.Place] = merge(edits, construct.Mend)
			}
		}
	}
	for i, construct := range result.Constructs {
		result.Constructs[i].Mend = passed[construct.Place]
	}
	return nil
}

// merge lets a later edit of a directive, which was made from the earlier one, take its place.
func merge(earlier, later []team.Edit) []team.Edit {
	all := slices.Concat(later, earlier)
	slices.SortStableFunc(all, func(a, b team.Edit) int { return a.Compare(b.Place) })
	return slices.CompactFunc(all, func(a, b team.Edit) bool { return a.Place == b.Place })
}

// with returns a checker for the sources with some edits, which move no line.
func (c checker) with(sources map[string][]byte, mends ...map[source.Place][]team.Edit) checker {
	var edits []team.Edit
	for _, byConstruct := range mends {
		for _, at := range slices.SortedFunc(maps.Keys(byConstruct), source.Place.Compare) {
			edits = append(edits, byConstruct[at]...)
		}
	}
	overlay := map[string][]byte{}
	maps.Copy(overlay, c.Overlay)
	for file, text := range sources {
		if mended := team.Apply(file, string(text), edits); mended != string(text) {
			overlay[file] = []byte(mended)
		}
	}
	c.Overlay = overlay
	return c
}
