package terminal

import (
	"slices"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
)

func stateOf(s answer.Suggestion) string {
	var parts []string
	if s.Applied {
		parts = append(parts, "applied")
	}
	if len(s.NestedIn) > 0 {
		parts = append(parts, "inside "+strings.Join(s.NestedIn, ", "))
	}
	if len(s.Excludes) > 0 {
		parts = append(parts, "not with "+strings.Join(s.Excludes, ", "))
	}
	return strings.Join(parts, "; ")
}

// Patches writes a diff for each suggestion, or a row.
func (v *View) Patches(result *answer.Patches) {
	for _, s := range result.Patches {
		v.printf("%s at %s in %s, %s", bold.of("Suggestion %s", s.ID), v.locate(place{s.File, s.Line}), Subject(s.Function, s.Evidence.Construct), shareOf(s.Evidence))
		if state := stateOf(s); state != "" {
			v.printf(" (%s)", state)
		}
		v.printf("\n")
		v.grounds(s.Rewriting, s.Evidence)
		v.diff(s.Diff)
		v.printf("\n")
	}
	var rows [][]styled
	for _, file := range result.Files {
		for _, s := range file.Suggestions {
			rows = append(rows, []styled{
				{bold, s.ID}, {plain, v.locate(place{file.File, s.Line})}, {plain, shareOf(s.Evidence)}, {yellow, string(s.Evidence.Basis)},
				{green, s.Pragma}, {cyan, strings.Join(s.Rewrites, ", ")}, {faint, stateOf(s)},
			})
		}
	}
	v.table(rows)
	v.close(result.Remarks)
}

// Application writes what went into the sources.
func (v *View) Application(result *answer.Change) {
	if len(result.Applied) > 0 {
		v.printf("Applied %s: %s. `lathe rollback` undoes it.\n", Count(len(result.Applied), "suggestion"), strings.Join(result.Applied, ", "))
	}
	v.Note(result.Message)
	v.close(result.Remarks)
}

// Rollback writes what was taken out of the sources.
func (p *Printer) Rollback(change pipeline.Change) {
	if slices.Contains(change.Done, patch.BuildID) {
		p.printf("Rolled back %s, and the edit of the build.\n", Count(len(change.Done)-1, "pragma"))
	} else if len(change.Done) > 0 {
		p.printf("Rolled back %s.\n", Count(len(change.Done), "pragma"))
	} else if len(change.Failed) == 0 {
		p.printf("No pragma of lathe's is applied there.\n")
	}
	p.Warn(remedy.Plain(change.Warnings...)...)
}
