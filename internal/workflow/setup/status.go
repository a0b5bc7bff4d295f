package setup

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/workspace/project"
)

const (
	statusCheck = "case $status in"
	// The shell keeps the statuses from here on for a program that did not start, or that a signal ended.
	firstShellStatus = 126
)

// accepting returns a script that runs a command, and succeeds if that exits with one of some statuses.
// Where several will do, it prints which it was, so that a patch cannot change that unnoticed.
func accepting(command string, statuses []string) (string, error) {
	var numbers []string
	for _, status := range statuses {
		number, err := strconv.ParseUint(strings.TrimSpace(status), 10, 8)
		if err != nil {
			return "", remedy.Error(remedy.Argument("exit_status"), fmt.Sprintf(" cannot hold %.20q: give numbers from 0 to 255", status))
		}
		numbers = append(numbers, strconv.FormatUint(number, 10))
	}
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	if len(numbers) == 0 || slices.Equal(numbers, []string{"0"}) {
		return command, nil
	}
	accepted := ":"
	if len(numbers) > 1 {
		accepted = `echo "exit status $status"`
	}
	return fmt.Sprintf("(\n%s\n)\nstatus=$?\n%s\n%s) %s ;;\n*) echo \"the program exited with $status, not with %s\" >&2; exit $((status ? status : 1)) ;;\nesac",
		command, statusCheck, strings.Join(numbers, "|"), accepted, strings.Join(numbers, " or ")), nil
}

// OfferStatus adds to the failure of a program that Setup was to run how its status can be accepted. Other errors, and nil, stay as they are.
func OfferStatus(p *project.Project, err error) error {
	failed, isScript := errors.AsType[*project.ScriptError](err)
	if !isScript || failed.Script != p.ScriptPath(ProfileConfig, project.ExecuteScript) || failed.Result.TimedOut {
		return err
	}
	script, code := p.Script(ProfileConfig, project.ExecuteScript), failed.Result.Code
	if script == nil || strings.Contains(*script, statusCheck) || code < 1 || code >= firstShellStatus && code < 255 {
		return err
	}
	return remedy.Error(err, ". If that is how it ends normally, add ", remedy.Argument("exit_status"), " ", code)
}
