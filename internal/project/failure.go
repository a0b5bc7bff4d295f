package project

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"lathe/internal/proc"
)

// ScriptError is a script that did not exit with 0.
type ScriptError struct {
	Script string
	Result proc.Result
	// Remedy may be empty.
	Remedy string
}

var errorLine = regexp.MustCompile(`(?m)^.*(error: |Error at |undefined reference|not found|cannot find).*$`)

// Error quotes the line of output that most likely names the cause.
func (e *ScriptError) Error() string {
	const maxQuote = 300
	message := filepath.Base(e.Script) + " " + e.Result.Ending()
	output := strings.TrimSpace(e.Output())
	cause := errorLine.FindString(output)
	if cause == "" {
		cause = output[strings.LastIndexByte(output, '\n')+1:]
	}
	if cause != "" {
		message += fmt.Sprintf(" (%s)", Tail(strings.TrimSpace(cause), maxQuote))
	}
	if e.Remedy != "" {
		message += ": " + e.Remedy
	}
	return message
}

// Output returns the script's standard error, or its standard output if that is all it wrote.
func (e *ScriptError) Output() string {
	if strings.TrimSpace(e.Result.Stderr) == "" {
		return e.Result.Stdout
	}
	return e.Result.Stderr
}
