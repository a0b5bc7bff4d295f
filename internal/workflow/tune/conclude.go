package tune

import (
	"context"
	"fmt"
	"slices"

	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
)

// conclude says whether the project is still what was measured, and if asked puts the set into the user's
// sources in place of what was applied, all or nothing.
func (b *bench) conclude(ctx context.Context, r *Result, chosen []pipeline.Suggestion, measured pipeline.Freshness, apply bool) error {
	var tree *patch.Tree
	if apply {
		// The files are read before the check, and Commit writes only those that are still the same.
		// The new set needs the build's edit as the old one did.
		replaced := slices.DeleteFunc(slices.Clone(b.cleared), func(p patch.Patch) bool { return p.ID == patch.BuildID })
		tree, r.ApplyError = b.patched(replaced, chosen)
	}
	now, err := b.analysis.Freshness(ctx, b.project)
	if err != nil {
		return err
	}
	r.Stale, r.Staleness = now.Stale(), now.Warning()
	if edited := measured.Files.Changes(now.Files); len(edited) > 0 {
		fault := fmt.Errorf("%s changed while the program was being measured, so the times and checks do not hold for it", pipeline.Excerpt(edited))
		if r.Stale, r.Edited, r.RaceCheck, r.CompilerCheck = true, true, "", ""; apply {
			r.ApplyError = fault
		} else {
			r.Warnings = append(r.Warnings, fault.Error()+".")
		}
	}
	if !apply || r.ApplyError != nil {
		return nil
	}
	if r.ApplyError = tree.Commit(); r.ApplyError == nil {
		r.Applied, r.Warnings = pipeline.Patches(chosen), append(r.Warnings, tree.Warnings...)
		slices.SortFunc(r.Applied, func(x, y patch.Patch) int { return x.ID - y.ID })
	}
	return nil
}
