// Package report writes results for a person at a terminal.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"lathe/internal/analysis"
	"lathe/internal/patch"
	"lathe/internal/pipeline"
	"lathe/internal/progress"
	"lathe/internal/project"
	"lathe/internal/tune"
)

const (
	// maxLoops keeps the verdicts of a large project from burying the result.
	maxLoops   = 200
	maxReasons = 2
	// maxOutputLines is how much of a failed script's output is shown.
	maxOutputLines = 20
)

// Progress returns a function that writes a line for each update.
func Progress(w io.Writer) progress.Func {
	return func(u progress.Update) { fmt.Fprintf(w, "... %s\n", u.Message) }
}

// Verdicts writes each loop's pragma or refusal, in source order.
func Verdicts(w io.Writer, a *pipeline.Analysis) {
	fmt.Fprintf(w, "\n%d of %s can run in parallel, judged by the profiled input.\n\n", len(a.Suggestions), count(len(a.Loops), "loop"))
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
		fmt.Fprintf(w, "%s:%d in %s, %.0f%% of the work: ", loop.File, loop.Line, loop.Function, 100*a.Share(loop))
		if s, suggested := byLoop[i]; suggested {
			fmt.Fprintf(w, "parallel (suggestion %d)\n    %s\n    %s\n", s.ID, s.Directive, evidence(loop))
			continue
		}
		fmt.Fprintln(w, "sequential")
		for _, reason := range loop.Reasons[:min(len(loop.Reasons), maxReasons)] {
			fmt.Fprintf(w, "    %s\n", reason.Message)
			if reason.Hint != "" {
				fmt.Fprintf(w, "    hint: %s\n", reason.Hint)
			}
		}
		if more := len(loop.Reasons) - maxReasons; more > 0 {
			fmt.Fprintf(w, "    and %s\n", count(more, "more reason"))
		}
	}
	if more := len(a.Loops) - len(shown); more > 0 {
		fmt.Fprintf(w, "Not shown: %s with less work.\n", count(more, "loop"))
	}
	warn(w, a.Warnings)
	fmt.Fprintln(w)
}

func evidence(loop analysis.Loop) string {
	e := loop.Evidence
	parts := []string{fmt.Sprintf("%d iterations seen", e.Iterations)}
	if len(e.UnrunLines) > 0 {
		parts = append(parts, "lines that never ran: "+join(e.UnrunLines))
	}
	if len(e.DataDependent) > 0 {
		parts = append(parts, "independence rests on the input data in "+strings.Join(e.DataDependent, ", "))
	}
	if loop.Pragma.Rounds {
		parts = append(parts, "last digits may change")
	}
	return strings.Join(parts, "; ")
}

// Tuning writes the chosen set as a diff, its measured speed-up, and what is left to do.
func Tuning(w io.Writer, p *project.Project, result *tune.Result) error {
	fmt.Fprintln(w)
	for _, trial := range result.Trials {
		if trial.Outcome != tune.Valid {
			fmt.Fprintf(w, "Rejected suggestions %s: %s\n", join(trial.IDs), trial.Detail)
		}
	}
	if len(result.IDs) == 0 {
		fmt.Fprintf(w, "No pragma made the program measurably faster than its %.3f s, so none is proposed.\n", result.Baseline)
	} else {
		if err := diff(w, p, result.Patches); err != nil {
			return err
		}
		fmt.Fprintf(w, "\nSpeed-up: %.1fx on %s (%.3f s to %.3f s)", result.Speedup(), count(result.Threads, "thread"), result.Baseline, result.Runtime)
		if result.Verified {
			fmt.Fprint(w, ", with the same output")
		}
		fmt.Fprintln(w, ".")
	}
	if !result.Complete {
		fmt.Fprintln(w, "The search ran out of time: raise --timeout to finish it.")
	}
	warn(w, result.Warnings)
	if len(result.Applied) > 0 {
		fmt.Fprintf(w, "Applied; `lathe rollback` undoes it. %s\n", patch.BuildAdvice(p, result.Applied))
	} else if len(result.IDs) > 0 && result.ApplyError == nil {
		fmt.Fprintln(w, "The sources are unchanged: add --apply to patch them.")
	}
	return nil
}

func diff(w io.Writer, p *project.Project, patches []patch.Patch) error {
	byFile := map[string][]patch.Patch{}
	for _, chosen := range patches {
		byFile[chosen.File] = append(byFile[chosen.File], chosen)
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		content, err := p.Snapshot(byFile[file][0].Base)
		if err != nil {
			return err
		}
		text, err := patch.NewSource(content).Diff(byFile[file]...)
		if err != nil {
			return err
		}
		fmt.Fprint(w, text)
	}
	return nil
}

// Rollback writes what was taken out of the sources.
func Rollback(w io.Writer, change pipeline.Change) {
	if len(change.Done) > 0 {
		fmt.Fprintf(w, "Rolled back %s.\n", count(len(change.Done), "pragma"))
	} else if len(change.Failed) == 0 {
		fmt.Fprintln(w, "No pragma of lathe's is applied there.")
	}
}

// Error writes a failure, after the end of the output of the script that caused it.
func Error(w io.Writer, err error) {
	if script := (*project.ScriptError)(nil); errors.As(err, &script) {
		lines := slices.Collect(strings.Lines(script.Output()))
		for _, line := range lines[max(0, len(lines)-maxOutputLines):] {
			fmt.Fprintf(w, "  | %s\n", strings.TrimRight(line, "\n"))
		}
	}
	fmt.Fprintf(w, "lathe: %v\n", err)
}

func warn(w io.Writer, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintf(w, "Warning: %s\n", warning)
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func join(numbers []int) string {
	return strings.Join(pipeline.IDStrings(numbers), ", ")
}
