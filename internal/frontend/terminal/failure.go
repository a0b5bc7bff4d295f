package terminal

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/tools"
	"lathe/internal/workspace/project"
)

// maxOutputLines is how much of a failed script's output is shown.
const maxOutputLines = 20

// toolError is an answer that reports an error, with what the script that caused it wrote last.
type toolError struct {
	error
	output string
}

func (e toolError) Unwrap() error { return e.error }

// ToolError returns the error that an answer reports.
func ToolError(reported tools.Answer) error {
	var result answer.Gathered // Of all answers, only this one has scripts' output outside its head.
	if reported.Read(&result) != nil && json.Unmarshal(reported.Remarks, &result.Remarks) != nil {
		return errors.New(reported.Text)
	}
	e := toolError{error: remedy.Error(result.Message)}
	if result.ScriptFailure != nil {
		e.output = result.Stderr
	}
	for _, step := range []*answer.Step{result.Steps.Instrumentation, result.Steps.Profiling} {
		if step != nil && step.ScriptFailure != nil {
			e.output += step.Stderr
		}
	}
	return e
}

// Error writes a failure, after the end of the output of the script that caused it.
func (p *Printer) Error(err error) {
	var output string
	if script, ok := errors.AsType[*project.ScriptError](err); ok {
		output = script.Output()
	} else if tool, ok := errors.AsType[toolError](err); ok {
		output = tool.output
	}
	lines := slices.Collect(strings.Lines(output))
	for _, line := range lines[max(0, len(lines)-maxOutputLines):] {
		p.printf("  %s %s\n", faint.of("|"), strings.TrimRight(line, "\r\n"))
	}
	p.printf("%s %s\n", red.of("lathe:"), p.word(remedy.Say(err)))
}
