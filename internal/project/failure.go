package project

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"lathe/internal/buildlog"
	"lathe/internal/proc"
)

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
	const maxQuote = 300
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

// BuildErrors returns what compilers, linkers and build tools reported, each at the user's own line.
func (e *ScriptError) BuildErrors() buildlog.List {
	root, _, _ := strings.Cut(e.Script, "/"+Folder+"/")
	log := buildlog.Log{Stdout: strings.NewReader(e.Result.Stdout), Stderr: strings.NewReader(e.Result.Stderr)}
	report, _ := buildlog.ReadNative(log, buildlog.Paths{Dir: root, Root: root, Bases: []string{root}}) // Reading strings cannot fail.
	return report.Errors
}

// Output returns the script's standard error, or its standard output if that is all it wrote.
func (e *ScriptError) Output() string {
	if strings.TrimSpace(e.Result.Stderr) == "" {
		return e.Result.Stdout
	}
	return e.Result.Stderr
}
