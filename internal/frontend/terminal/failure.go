package terminal

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"lathe/internal/workspace/project"
)

// maxOutputLines is how much of a failed script's output is shown.
const maxOutputLines = 20

// ToolError is the text of an answer that reports an error.
type ToolError string

func (e ToolError) Error() string {
	var answer struct{ Message string }
	if json.Unmarshal([]byte(e), &answer) != nil || answer.Message == "" {
		return string(e)
	}
	return answer.Message
}

// output returns what the script that caused the error wrote last.
func (e ToolError) output() string {
	type script struct{ Stderr string }
	var answer struct {
		script
		Steps map[string]script
	}
	_ = json.Unmarshal([]byte(e), &answer) // What has another shape has no output.
	for _, step := range slices.Sorted(maps.Keys(answer.Steps)) {
		answer.Stderr += answer.Steps[step].Stderr
	}
	return answer.Stderr
}

// Error writes a failure, after the end of the output of the script that caused it.
func (p *Printer) Error(err error) {
	var output string
	if script, ok := errors.AsType[*project.ScriptError](err); ok {
		output = script.Output()
	} else if tool, ok := errors.AsType[ToolError](err); ok {
		output = tool.output()
	}
	lines := slices.Collect(strings.Lines(output))
	for _, line := range lines[max(0, len(lines)-maxOutputLines):] {
		p.printf("  %s %s\n", faint.of("|"), strings.TrimRight(line, "\r\n"))
	}
	p.printf("%s %s\n", red.of("lathe:"), p.reword(err.Error()))
}
