package build

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
)

// maxCommandLine is how much of a command a result or a progress update repeats.
const maxCommandLine = 200

var assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// words splits a command as a shell would, but expands nothing.
func words(command string) ([]string, error) {
	split, err := shellquote.Split(command)
	if err != nil {
		return nil, fmt.Errorf("command %.100q: %w: close the quote, or pass that word in args", command, err)
	}
	for _, operator := range []string{"&&", "||", "|", ";", ">", "2>&1"} {
		if slices.Contains(split, operator) {
			return nil, fmt.Errorf("command has %q, but no shell runs it: make one call for each command", operator)
		}
	}
	if len(split) > 0 && split[0] == "cd" {
		return nil, errors.New("command starts with cd, but no shell runs it: set directory instead")
	} else if len(split) > 0 && assignment.MatchString(split[0]) {
		return nil, fmt.Errorf("command starts with %.60q, but no shell runs it: pass the setting as an argument, or with the build tool put env before it", split[0])
	}
	return split, nil
}

func commandLine(c proc.Command) string {
	return buildlog.Clip(shellquote.Join(append([]string{c.Path}, c.Args...)...), maxCommandLine)
}
