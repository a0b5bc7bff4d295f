package build

import (
	"fmt"
	"slices"
	"strings"
)

// arguments are those of a detected build, sorted by the step that takes them.
type arguments struct {
	// definitions are spelled -DNAME=VALUE.
	definitions    []string
	preset, config string
	targets        []string
	others         []string
}

func sortArguments(args []string) (a arguments, err error) {
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch {
		case args[i] == "--":
			a.others = append(a.others, args[i:]...)
			return a, nil
		case args[i] == "-D" && i+1 < len(args) && strings.Contains(args[i+1], "="):
			i++
			a.definitions = append(a.definitions, "-D"+args[i])
			continue
		case strings.HasPrefix(name, "-D") && joined:
			a.definitions = append(a.definitions, args[i])
			continue
		case !slices.Contains([]string{"--preset", "--config", "--target", "-t"}, name):
			a.others = append(a.others, args[i])
			continue
		case !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			i++
			value = args[i]
		}
		switch {
		case value == "":
			return a, fmt.Errorf("%s in args lacks its value: put a name after it", name)
		case name == "--preset":
			a.preset = value
		case name == "--config":
			a.config = value
		default:
			for a.targets = append(a.targets, value); i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"); i++ {
				a.targets = append(a.targets, args[i+1])
			}
		}
	}
	return a, nil
}

// valueOf returns the word after the first of the given options among the others, or "".
func (a arguments) valueOf(names ...string) string {
	if at := slices.IndexFunc(a.others, func(arg string) bool { return slices.Contains(names, arg) }); at >= 0 && at+1 < len(a.others) {
		return a.others[at+1]
	}
	return ""
}

// splitTargets takes `--target NAME` out of the arguments of make or Ninja, which know targets by name alone.
func splitTargets(args []string) (targets, others []string) {
	for i := 0; i < len(args); i++ {
		if name, joined := strings.CutPrefix(args[i], "--target="); joined {
			targets = append(targets, name)
		} else if args[i] == "--target" && i+1 < len(args) {
			i++
			targets = append(targets, args[i])
		} else {
			others = append(others, args[i])
		}
	}
	return targets, others
}
