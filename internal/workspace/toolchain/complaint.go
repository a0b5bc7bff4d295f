package toolchain

import (
	"regexp"
	"strings"
)

var (
	errorLine = regexp.MustCompile(`(?m)^.*error: .*$`)
	crashLine = regexp.MustCompile(`error: (clang frontend command failed|unable to execute command)|internal compiler error: `)
)

// Complaint returns the first error among the messages of gcc or clang, or "". It says so if that is a crash.
func Complaint(messages string) string {
	line := strings.TrimSpace(errorLine.FindString(messages))
	if crashLine.MatchString(line) {
		return "the compiler crashed (" + line + ")"
	}
	return line
}
