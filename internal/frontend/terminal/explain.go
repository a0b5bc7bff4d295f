package terminal

import (
	"cmp"
	"fmt"
	"slices"

	"lathe/internal/frontend/answer"
)

// Accesses returns what the earlier and the later end of a RAW, WAR or WAW dependency do.
func Accesses(dependencyType string) (source, sink string) {
	switch dependencyType {
	case "RAW":
		return "writes", "reads"
	case "WAR":
		return "reads", "writes"
	default:
		return "writes", "overwrites"
	}
}

// Explain writes each loop with its verdict, and marks the two ends of each dependency.
func (v *View) Explain(result *answer.Explanation) {
	for _, loop := range result.Regions {
		verdict := yellow.of("sequential")
		if len(loop.Suggestions) > 0 {
			verdict = green.of("parallel (suggestion %s)", loop.Suggestions[0].ID)
		}
		if loop.Outcome == "parallel" {
			verdict = alreadyParallel(loop.Check)
		}
		v.printf("%s in %s, %s: %s\n", styled{bold, v.locate(place{loop.File, loop.First})}, Subject(loop.Function, loop.Evidence.Construct), shareOf(loop.Evidence), verdict)
		files, labels := labelsOf(loop)
		v.excerpt(loop.File, loop.First, max(loop.First, loop.Last), labels[loop.File])
		for _, file := range files[1:] {
			v.printf("  %s\n", faint.of("in %s:", v.name(file)))
			v.excerpt(file, 0, 0, labels[file])
		}
		for _, reason := range loop.Overcome {
			v.printf("    %s %s\n", faint.of("rewritten because"), reason.Message)
		}
		for i, s := range loop.Suggestions {
			if i > 0 {
				v.printf("  or suggestion %s:\n", s.ID)
			}
			v.offer(s)
		}
		for _, reason := range loop.Reasons {
			v.reason(reason.Message, reason.Hint)
		}
		if more := loop.NumReasons - len(loop.Reasons); more > 0 {
			v.printf("    and %s\n", Count(more, "more reason"))
		}
		if len(loop.Suggestions) == 0 {
			v.printf("    %s\n", styled{faint, Evidence(loop.Evidence)})
		}
		v.printf("\n")
	}
	v.close(result.Remarks)
}

// labelsOf describes the ends of the dependencies by file and line. The loop's own file is the first.
func labelsOf(r answer.Region) (files []string, labels map[string]map[int][]string) {
	files, labels = []string{r.File}, map[string]map[int][]string{r.File: {}}
	add := func(at answer.Place, label string) {
		if at.File == "" {
			return
		}
		if labels[at.File] == nil {
			files, labels[at.File] = append(files, at.File), map[int][]string{}
		}
		if !slices.Contains(labels[at.File][at.Line], label) {
			labels[at.File][at.Line] = append(labels[at.File][at.Line], label)
		}
	}
	for _, reason := range slices.Concat(r.Reasons, r.Overcome) {
		d := reason.Dependency
		if d == nil {
			continue
		}
		name := cmp.Or(d.Variable, "memory")
		if source, sink := Accesses(d.Type); d.Source == d.Sink {
			add(d.Source, fmt.Sprintf("%s %s, and later %s it", source, name, sink))
		} else {
			add(d.Source, source+" "+name)
			add(d.Sink, "later "+sink+" "+name)
		}
	}
	return files, labels
}
