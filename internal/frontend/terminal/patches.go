package terminal

import (
	"strings"

	"lathe/internal/workflow/pipeline"
)

// Patches is the answer of get_parallelization_patches, in full or as a summary.
type Patches struct {
	remarks
	Patches []suggestion
	Files   []struct {
		File        string
		Suggestions []suggestion
	}
}

type suggestion struct {
	ID               string `json:"pattern_id"`
	File             string `json:"source_file"`
	Diff             string `json:"patch_content"`
	Function, Pragma string
	Line             int
	Evidence         evidence
	Applied          bool
	NestedIn         []string `json:"nested_in"`
}

func (s suggestion) state() string {
	var parts []string
	if s.Applied {
		parts = append(parts, "applied")
	}
	if len(s.NestedIn) > 0 {
		parts = append(parts, "inside "+strings.Join(s.NestedIn, ", "))
	}
	return strings.Join(parts, "; ")
}

// Patches writes a diff for each suggestion, or a row.
func (v *View) Patches(answer Patches) {
	for _, s := range answer.Patches {
		v.printf("%s at %s in %s, %s", bold.of("Suggestion %s", s.ID), v.locate(place{s.File, s.Line}), s.Function, s.Evidence.share())
		if state := s.state(); state != "" {
			v.printf(" (%s)", state)
		}
		v.printf("\n%s\n", styled{faint, s.Evidence.String()})
		v.diff(s.Diff)
		v.printf("\n")
	}
	var rows [][]styled
	for _, file := range answer.Files {
		for _, s := range file.Suggestions {
			rows = append(rows, []styled{
				{bold, s.ID}, {plain, v.locate(place{file.File, s.Line})}, {plain, s.Evidence.share()}, {green, s.Pragma}, {faint, s.state()},
			})
		}
	}
	v.table(rows)
	v.close(answer.remarks)
}

// Application is the answer of manage_patches to the action apply.
type Application struct {
	remarks
	Message string
	Applied []string `json:"applied_now"`
}

// Application writes what went into the sources.
func (v *View) Application(answer Application) {
	if len(answer.Applied) > 0 {
		v.printf("Applied %s: %s. `lathe rollback` undoes it.\n", Count(len(answer.Applied), "suggestion"), strings.Join(answer.Applied, ", "))
	}
	v.Note(answer.Message)
	v.close(answer.remarks)
}

// Rollback writes what was taken out of the sources.
func (p *Printer) Rollback(change pipeline.Change) {
	if len(change.Done) > 0 {
		p.printf("Rolled back %s.\n", Count(len(change.Done), "pragma"))
	} else if len(change.Failed) == 0 {
		p.printf("No pragma of lathe's is applied there.\n")
	}
	p.Warn(change.Warnings...)
}
