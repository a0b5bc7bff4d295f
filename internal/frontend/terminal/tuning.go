package terminal

import (
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/transform/buildadvice"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/tune"
)

// Search writes the chosen set as a diff, its measured speed-up, and what is left to do.
func (v *View) Search(result *tune.Result) error {
	v.printf("\n")
	for _, trial := range result.Trials {
		if trial.Outcome != tune.Valid {
			v.printf("Rejected suggestions %s: %s\n", Join(trial.IDs), strings.TrimSpace(trial.Variant+" "+trial.Detail))
		}
	}
	if len(result.IDs) == 0 && (result.Doubt != "" || len(result.Trials) == 1) {
		v.printf("%s\n", result.WhyNothing())
	} else if len(result.IDs) == 0 {
		v.printf("No patch made the program measurably faster than its %.3f s, so none is proposed.\n", result.Baseline)
	} else {
		text, err := patch.Diff(v.project.Store().Snapshot, result.Patches...)
		if err != nil {
			return err
		}
		v.diff(text)
		v.printf("\n")
		v.chosen(answer.Chosen(v.project, v.analysis, result))
		v.printf("\n%s on %s (%.3f s to %.3f s)", bold.of("Speed-up: %.1fx", result.Speedup()), Count(result.Threads, "thread"), result.Baseline, result.Runtime)
		if result.Verified && result.Differs == "" {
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

// chosen writes what each suggestion of a set does and rests on, so that nobody applies an assumption unaware.
func (v *View) chosen(set []answer.Choice) {
	for _, s := range set {
		v.printf("  %s  %s  %s\n", styled{bold, s.ID}, v.locate(place{s.File, s.Line}), styled{green, s.Pragma})
		v.grounds(s.Rewriting, s.Evidence)
	}
}

// Tuning writes the measured set, and its time beside the unpatched program's.
func (v *View) Tuning(t *answer.Tuning) {
	v.printf("%s\n", styled{bold, v.word(t.Message)})
	v.chosen(t.Suggestions)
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
