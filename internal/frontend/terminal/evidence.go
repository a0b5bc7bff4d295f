package terminal

import (
	"cmp"
	"strings"

	"lathe/internal/engine/verdict"
	"lathe/internal/frontend/answer"
)

// offer writes a suggestion's pragma, what else it does, and what it rests on.
func (p *Printer) offer(o answer.Offer) {
	p.printf("    %s\n", styled{green, o.Pragma})
	p.grounds(o.Rewriting, o.Evidence)
}

func (p *Printer) grounds(r answer.Rewriting, e answer.Evidence) {
	for _, step := range r.Steps {
		p.printf("    %s %s\n", cyan.of("%s:", step.Name), step.Says)
	}
	if r.ChangesOutput {
		p.printf("    %s %s\n", yellow.of("changes the output:"), cmp.Or(r.Difference, "as allowed"))
	}
	p.printf("    %s\n", styled{faint, Evidence(e)})
	for _, assumption := range e.Assumes {
		p.printf("    %s %s\n", yellow.of("assumes:"), assumption)
	}
}

// Evidence says what a verdict rests on, apart from its assumptions.
func Evidence(e answer.Evidence) string {
	var parts []string
	switch e.Basis {
	case verdict.Proved:
		parts = append(parts, "proved for every input")
	case verdict.Guarded:
		condition := "a condition"
		if e.Guard != "" {
			condition = "`" + e.Guard + "`"
		}
		parts = append(parts, "guarded: proved under "+condition+", which the patch tests")
	case verdict.Observed:
		parts = append(parts, "observed on the profiled input")
	}
	unit := "iteration"
	if e.Construct == verdict.Recursion {
		unit = "call"
	}
	seen, unrun := Count(e.Iterations, unit)+" seen", "lines that never ran: "
	if e.Seen != nil {
		seen, unrun = e.Seen.Describe(e.Iterations), "lines not seen to run: "
	}
	parts = append(parts, seen)
	if len(e.UnrunLines) > 0 && e.Iterations > 0 && e.Basis != verdict.Proved && e.Basis != verdict.Guarded {
		parts = append(parts, unrun+Join(e.UnrunLines))
	}
	if len(e.InputData) > 0 && len(e.Assumes) == 0 {
		parts = append(parts, "independence rests on the input data in "+strings.Join(e.InputData, ", "))
	}
	if e.Rounds {
		parts = append(parts, "last digits may change")
	}
	return strings.Join(parts, "; ")
}

func shareOf(e answer.Evidence) string {
	if e.TimeShare != nil {
		return Percent(*e.TimeShare) + " of the time"
	}
	return Percent(e.WorkShare) + " of the work"
}
