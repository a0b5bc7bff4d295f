package terminal

import (
	"maps"
	"slices"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/transform/buildadvice"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
)

// Search writes the chosen set as a diff, its measured speed-up, and what is left to do.
func (v *View) Search(result *tune.Result) error {
	v.printf("\n")
	for _, trial := range result.Trials {
		if trial.Outcome != tune.Valid {
			v.printf("Rejected suggestions %s: %s\n", Join(trial.IDs), strings.TrimSpace(trial.Variant+" "+trial.Detail))
		}
	}
	if len(result.IDs) == 0 {
		v.printf("No pragma made the program measurably faster than its %.3f s, so none is proposed.\n", result.Baseline)
	} else {
		text, err := Diff(v.project, result.Patches)
		if err != nil {
			return err
		}
		v.diff(text)
		v.printf("\n%s on %s (%.3f s to %.3f s)", bold.of("Speed-up: %.1fx", result.Speedup()), Count(result.Threads, "thread"), result.Baseline, result.Runtime)
		if result.Verified {
			v.printf(", with the same output")
		}
		v.printf(".\n")
	}
	if !result.Complete {
		v.printf("The search ran out of time: raise --timeout to finish it.\n")
	}
	v.Warn(append(remedy.Plain(result.Warnings...), result.Staleness)...)
	if len(result.Applied) > 0 {
		v.printf("Applied; `lathe rollback` undoes it. %s\n", v.word(buildadvice.For(v.project, result.Applied)))
	} else if len(result.IDs) > 0 && result.ApplyError == nil {
		v.printf("The sources are unchanged: add --apply to patch them.\n")
	}
	return nil
}

// Diff returns some patches as one unified diff.
func Diff(p *project.Project, patches []patch.Patch) (string, error) {
	byFile := map[string][]patch.Patch{}
	for _, chosen := range patches {
		byFile[chosen.File] = append(byFile[chosen.File], chosen)
	}
	var all strings.Builder
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		content, err := p.Store().Snapshot(byFile[file][0].Base)
		if err != nil {
			return "", err
		}
		text, err := patch.NewSource(content).Diff(byFile[file]...)
		if err != nil {
			return "", err
		}
		all.WriteString(text)
	}
	return all.String(), nil
}

// Tuning writes the measured set, and its time beside the unpatched program's.
func (v *View) Tuning(t *answer.Tuning) {
	var rows [][]styled
	for _, id := range t.IDs {
		if s, err := v.analysis.Lookup(id); err == nil {
			rows = append(rows, []styled{{bold, id}, {plain, v.locate(place{s.File, s.Line})}, {green, s.Directive}})
		}
	}
	v.printf("%s\n", styled{bold, v.word(t.Message)})
	v.table(rows)
	if t.Measured != nil {
		v.times(t)
	}
	v.Note(remedy.Say(t.Diagnosis))
	if len(t.Applied) > 0 {
		v.printf("Applied; `lathe rollback` undoes it.\n")
	}
	v.close(t.Remarks)
}

func (v *View) times(t *answer.Tuning) {
	const barWidth = 30
	row := func(look style, name string, seconds float64, spread [2]float64) []styled {
		share := seconds / max(t.Baseline, *t.Runtime, 1e-9)
		return []styled{{plain, name}, {look, bar(share, barWidth)}, plain.of("%.3f s", seconds), faint.of("%.3f to %.3f", spread[0], spread[1])}
	}
	rows := [][]styled{row(yellow, "unpatched", t.Baseline, t.BaselineRange)}
	if len(t.IDs) > 0 {
		rows = append(rows, row(green, "patched", *t.Runtime, t.RuntimeRange))
	}
	v.printf("Times of configuration %s:\n", t.Config)
	v.table(rows)
	if t.RaceCheck != "" {
		v.printf("Race check: %s\n", t.RaceCheck)
	}
	if t.CompilerCheck != "" {
		v.printf("Second compiler: %s\n", t.CompilerCheck)
	}
}
