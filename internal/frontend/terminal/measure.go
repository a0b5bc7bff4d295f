package terminal

import (
	"strings"

	"lathe/internal/frontend/answer"
)

// Measurement writes the end of the program's output, and a row for each count of threads.
func (v *View) Measurement(m *answer.Measurement) {
	for _, warning := range m.BuildWarnings {
		v.printf("%s\n", warning)
	}
	for line := range strings.Lines(m.Stdout + m.Stderr) {
		v.printf("  %s %s\n", faint.of("|"), strings.TrimRight(line, "\r\n"))
	}
	timings := m.ByThreads
	if timings == nil {
		timings = []answer.Timing{m.Timing}
	}
	var rows [][]styled
	for _, t := range timings {
		row := []styled{{plain, Count(t.Threads, "thread")}, bold.of("%.3f s", t.Runtime), faint.of("%.3f to %.3f in %s", t.RuntimeRange[0], t.RuntimeRange[1], Count(t.Repetitions, "run"))}
		if t.Race != nil {
			row = append(row, bold.of("%.2fx", t.Speedup), faint.of("%.2f to %.2f", t.SpeedupRange[0], t.SpeedupRange[1]), outputOf(t.Race))
		}
		if t.Valid != nil && *t.Valid {
			row = append(row, green.of("valid"))
		} else if t.Valid != nil {
			row = append(row, red.of("not valid"))
		}
		rows = append(rows, row)
	}
	v.table(rows)
	v.printf("%s\n", styled{bold, v.word(m.Message)})
	v.close(m.Remarks)
}

func outputOf(r *answer.Race) styled {
	switch {
	case r.SameOutput == nil:
		return yellow.of("no steady output to compare")
	case *r.SameOutput:
		return green.of("same output")
	case r.OnlyRounding:
		return yellow.of("last digits differ")
	default:
		return red.of("other output")
	}
}
