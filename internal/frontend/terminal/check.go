package terminal

import (
	"fmt"
	"strings"

	"lathe/internal/engine/team"
	"lathe/internal/frontend/answer"
)

var verdictWords = map[team.Verdict]string{team.Fault: "fault", team.Unknown: "unknown", team.NotRun: "not run", team.Clean: "clean"}

// Check writes each construct with its verdict, and marks the accesses of each finding.
func (v *View) Check(result *answer.Check) {
	// A check is of the sources as they are now.
	v.isCurrent = true
	for _, c := range result.Constructs {
		colour := map[team.Verdict]style{team.Fault: red, team.Unknown: yellow, team.NotRun: yellow, team.Clean: green}[c.Verdict]
		v.printf("%s: %s  %s\n", styled{bold, v.locate(place{c.File, c.Line})}, styled{colour, verdictWords[c.Verdict]}, styled{faint, c.Directive})
		for _, f := range c.Findings {
			v.printf("    %s\n", f.Message)
			v.markAccesses(c.File, f)
		}
		if c.FindingsOmitted > 0 {
			v.printf("    and %s\n", Count(c.FindingsOmitted, "more variable"))
		}
		if c.Reason != "" {
			v.printf("    %s\n", c.Reason)
		}
		for _, assumption := range c.Assumes {
			v.printf("    %s\n", faint.of("assumes that %s", assumption))
		}
		if c.ID != "" {
			v.printf("    %s\n", green.of("suggestion %s mends it:", c.ID))
			v.diff(c.Diff)
		}
		if c.Verdict == team.Fault {
			v.printf("\n")
		}
	}
	counts := []string{Count(result.Verdicts[team.Fault], "fault")}
	for _, verdict := range []team.Verdict{team.Unknown, team.NotRun, team.Clean} {
		if n := result.Verdicts[verdict]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", verdictWords[verdict]))
		}
	}
	if v.printf("%s\n", bold.of("%s, judged by this input.", strings.Join(counts, ", "))); result.Truncated {
		v.printf("Only the first %d are shown.\n", len(result.Constructs))
	}
	v.Warn(result.Warning)
	v.Note(result.NextStep)
}

func (v *View) markAccesses(home string, f team.Finding) {
	var files []string
	labels := map[string]map[int][]string{}
	for i, access := range f.Accesses {
		if labels[access.File] == nil {
			files, labels[access.File] = append(files, access.File), map[int][]string{}
		}
		label := access.Kind + "s " + f.Variable
		if f.Kind == team.HiddenState {
			label = "calls " + access.Call
		}
		if line := labels[access.File][access.Line]; i == 0 || len(line) == 0 || line[0] != label {
			labels[access.File][access.Line] = append(line, label)
		}
	}
	for _, file := range files {
		if file != home && file != "" {
			v.printf("  %s\n", faint.of("in %s:", v.name(file)))
		}
		v.excerpt(file, 0, 0, labels[file])
	}
}

func alreadyParallel(c *answer.Construct) styled {
	if c != nil && c.Verdict == team.Fault {
		return red.of("parallel, but %s", CheckSummary(c))
	}
	return green.of("parallel already; %s", CheckSummary(c))
}

// CheckSummary says in a sentence what the check of a loop's own directive found. A nil construct was not checked.
func CheckSummary(c *answer.Construct) string {
	switch {
	case c == nil:
		return "its directive was not checked"
	case c.Verdict == team.Fault:
		return "its directive has a fault: " + c.Findings[0].Message
	case c.Verdict == team.Clean:
		return "its directive passed the check"
	default:
		return "its directive is undecided: " + c.Reason
	}
}
