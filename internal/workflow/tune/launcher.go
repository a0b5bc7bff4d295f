package tune

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/scratch"
)

// launcher is a command, such as `srun -c 64`, that runs its arguments somewhere else. It may be empty.
type launcher []string

// A launched script is timed where it runs, so that waiting in a queue does not count.
// Its marks also part its standard error from the launcher's own.
const launchedScript = `cd %s || exit
%s
limit=%d
if ((limit)) && command -v timeout >/dev/null; then set -- timeout -k 3 $limit; fi
echo '<lathe-run>' >&2
TIMEFORMAT='</lathe-run> %%3R'
time "$@" "$BASH" %s
`

var (
	launchedRun  = regexp.MustCompile(`(?s)^(?:.*?<lathe-run>\n)?(.*)</lathe-run> (\d+)[.,](\d{3})\n`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func parseLauncher(text string, env proc.Env) (launcher, error) {
	words, err := shellquote.Split(text)
	if err != nil {
		return nil, fmt.Errorf("the launcher %.80q cannot be split into words (%w): close the quote, or escape it", text, err)
	}
	if len(words) > 0 && !strings.Contains(words[0], "/") {
		if _, err := env.LookPath(words[0]); err != nil {
			return nil, fmt.Errorf("the launcher cannot be started: %w", err)
		}
	}
	return words, nil
}

// run runs a configuration's script. Own is the caller's environment.
func (l launcher) run(ctx context.Context, scratch *scratch.Copy, script string, command proc.Command, own proc.Env) (proc.Result, error) {
	if len(l) == 0 {
		return scratch.Run(ctx, script, command)
	}
	// Not every launcher passes the environment on.
	var exports []string
	for _, variable := range command.Env {
		if name, _, _ := strings.Cut(variable, "="); variableName.MatchString(name) && (!slices.Contains(own, variable) || strings.HasPrefix(name, "OMP_")) {
			exports = append(exports, "export "+proc.Quote(variable))
		}
	}
	limit := int(math.Ceil(command.Timeout.Seconds()))
	command.Timeout = 0
	result, err := l.runText(ctx, scratch, command,
		fmt.Sprintf(launchedScript, proc.Quote(scratch.Root), strings.Join(exports, "\n"), limit, proc.Quote(scratch.Script(script))))
	if err != nil {
		return result, err
	}
	match := launchedRun.FindStringSubmatch(result.Stderr)
	if match == nil {
		return result, l.failure(result)
	}
	elapsed, err := time.ParseDuration(match[2] + "." + match[3] + "s")
	result.Stderr, result.Elapsed, result.TimedOut = match[1], max(elapsed, time.Millisecond), limit > 0 && result.Code == proc.TimeoutCode
	return result, err
}

// countCPUs also shows that the launcher works, starts one task, and sees the scratch copy.
func (l launcher) countCPUs(ctx context.Context, scratch *scratch.Copy, env proc.Env) (int, error) {
	result, err := l.runText(ctx, scratch, proc.Command{Env: env},
		"unset OMP_NUM_THREADS OMP_THREAD_LIMIT\necho \"cpus $(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)\"\n")
	if err != nil {
		return 0, err
	}
	counts := regexp.MustCompile(`cpus (\d+)`).FindAllStringSubmatch(result.Stdout, -1)
	switch {
	case result.Code != 0 || len(counts) == 0:
		return 0, l.failure(result)
	case len(counts) > 1:
		return 0, fmt.Errorf("the launcher starts %d tasks, and must start one: with srun, add -n 1", len(counts))
	default:
		return strconv.Atoi(counts[0][1])
	}
}

func (l launcher) runText(ctx context.Context, scratch *scratch.Copy, command proc.Command, text string) (proc.Result, error) {
	// A new name each time, since a network file system may serve an old file's content.
	file, err := os.CreateTemp(scratch.Spare, "launched-*.sh")
	if err != nil {
		return proc.Result{}, err
	}
	defer os.Remove(file.Name())
	if _, err := file.WriteString(text); err != nil {
		_ = file.Close()
		return proc.Result{}, err
	}
	if err := file.Close(); err != nil {
		return proc.Result{}, err
	}
	return scratch.RunAs(ctx, l, file.Name(), command)
}

func (l launcher) failure(result proc.Result) error {
	const shown = 400
	return fmt.Errorf("the launcher %s %s without finishing the run (%s): it must run its arguments and wait for them, "+
		"on a machine that sees the scratch folder", filepath.Base(l[0]), result.Ending(), strings.TrimSpace(project.Tail(result.Stderr, shown)))
}
