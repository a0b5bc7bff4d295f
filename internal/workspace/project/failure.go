package project

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
)

// maxQuote is how much of a script's output a message repeats.
const maxQuote = 300

// ScriptError is a script that did not exit with 0.
type ScriptError struct {
	Script string
	Result proc.Result
	// Remedy may be empty.
	Remedy string
}

// shellComplaint matches a cause that is no compiler's, such as a missing program.
var shellComplaint = regexp.MustCompile(`(?m)^.*(error: |not found|cannot find).*$`)

// Error quotes the first error of the build, or else the line of output that most likely names the cause.
func (e *ScriptError) Error() string {
	message := filepath.Base(e.Script) + " " + e.Result.Ending()
	output := strings.TrimSpace(e.Output())
	var cause string
	if errors := e.BuildErrors(); errors.Total > 0 {
		cause, _, _ = strings.Cut(errors.Entries[0], "\n")
	} else if cause = shellComplaint.FindString(output); cause == "" {
		// A closing rule such as "=====" says nothing.
		lastWord := max(0, strings.LastIndexFunc(output, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }))
		line, _, _ := strings.Cut(output[strings.LastIndexByte(output[:lastWord], '\n')+1:], "\n")
		cause = Tail(line, maxQuote)
	}
	if cause != "" {
		message += fmt.Sprintf(" (%s)", buildlog.Clip(cause, maxQuote))
	}
	if e.Remedy != "" {
		message += ": " + e.Remedy
	}
	return message
}

// missingCommand is how bash says that it could not start a program.
var missingCommand = regexp.MustCompile(`(?m)line \d+: .*: (command not found|No such file or directory|Permission denied)$`)

// Overlooked describes a failure that a script went on from, so that it exited with 0. It is empty if there was none.
func Overlooked(script string, result proc.Result) string {
	cause := missingCommand.FindString(result.Stderr)
	if errors := (&ScriptError{Script: script, Result: result}).BuildErrors(); errors.Total > 0 {
		cause, _, _ = strings.Cut(errors.Entries[0], "\n")
	}
	if cause == "" {
		return ""
	}
	return fmt.Sprintf("%s exited with 0, but went on after a failure (%s), which `set -e` would stop at", filepath.Base(script), buildlog.Clip(cause, maxQuote))
}

// BuildErrors returns what compilers, linkers and build tools reported, each at the user's own line.
func (e *ScriptError) BuildErrors() buildlog.List { return BuildReport(e.Script, e.Result).Errors }

// BuildReport reads the errors and warnings in the output of one of a project's scripts.
func BuildReport(script string, result proc.Result) buildlog.Report {
	root, _, _ := strings.Cut(script, "/"+Folder+"/")
	log := buildlog.Log{Stdout: strings.NewReader(result.Stdout), Stderr: strings.NewReader(result.Stderr)}
	report, _ := buildlog.ReadNative(log, buildlog.Paths{Dir: root, Root: root, Bases: []string{root}}) // Reading strings cannot fail.
	return report
}

// Output returns the script's standard error, or its standard output if that is all it wrote.
func (e *ScriptError) Output() string {
	if strings.TrimSpace(e.Result.Stderr) == "" {
		return e.Result.Stdout
	}
	return e.Result.Stderr
}
