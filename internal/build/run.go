// Package build runs cargo, CMake, Meson, Make and Ninja in the user's own folder. Their output goes to
// disk, and package buildlog reduces it to errors, warnings and failed tests.
package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
)

// Exit statuses as a shell gives them, for commands that have none of their own.
const (
	cannotStart = 126
	notFound    = 127
	interrupted = 130
)

// Request is one build, with or without its tests.
type Request struct {
	Env proc.Env
	// Dir is absolute.
	Dir string
	// Command is split into words by the shell's quoting rules, with nothing expanded. Args stay as they are.
	Command string
	Args    []string
	// Tests asks for failed tests rather than for warnings.
	Tests bool
	// Timeout covers all commands together. It is unlimited when zero.
	Timeout  time.Duration
	Progress progress.Func

	// runsTests is set for a command that does so, whatever is asked for.
	runsTests bool
	// outputLimit replaces maxOutput if set.
	outputLimit int64
}

// Result is how a build ended. A build that failed is a Result, not an error.
type Result struct {
	buildlog.Report
	// OutputDir has the files stdout, stderr and exit_code.
	OutputDir string
	// Commands are those that ran, and ExitCode is the last one's.
	Commands []string
	ExitCode int
	// Notes say what the lists and counts do not.
	Notes []string
}

// Success reports whether nothing failed. An exit status of 0 is not enough: a sanitizer's
// finding or a test that calls exit(0) leaves it so.
func (r Result) Success() bool {
	return r.ExitCode == 0 && r.Errors.Total == 0 && r.Failed == 0
}

// Output returns what the command was run to print, in about limit bytes. Most builds have none.
func (r Result) Output(limit int) string {
	remarked := r.Remarked.Within(max(limit/4, limit-len(r.Printed.Within(limit))))
	printed := r.Printed.Within(limit - len(remarked))
	if printed != "" && remarked != "" {
		return printed + "\n[standard error]\n" + remarked
	}
	return printed + remarked
}

// step is one command of a build.
type step struct {
	proc.Command
	read  func(buildlog.Log, buildlog.Paths) (buildlog.Report, error)
	paths buildlog.Paths
	// adjust, if set, may change the step once the earlier ones have run. It returns a note for the result, or "".
	adjust func(context.Context, *step) string
	// uncaptured is for Rust's tests: see buildlog.Log.
	uncaptured bool
}

// prepare checks the folder, and spells it as the tools will print it.
func (r *Request) prepare() error {
	dir, err := filepath.EvalSymlinks(r.Dir)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return fmt.Errorf("%.300s is not a folder: set directory to the project's", r.Dir)
	}
	*r = r.in(dir)
	return nil
}

// run runs steps until one fails.
func run(ctx context.Context, r Request, steps []step) (result Result, err error) {
	out, err := newOutput(r.Env, r.outputLimit)
	if err != nil {
		return result, err
	}
	result.OutputDir = out.dir
	defer func() {
		if err != nil {
			result.ExitCode = interrupted
		}
		err = errors.Join(err, out.close(result.ExitCode))
	}()
	deadline := time.Now().Add(r.Timeout)
	for i, s := range steps {
		if s.adjust != nil {
			if note := s.adjust(ctx, &s); note != "" {
				result.Notes = append(result.Notes, note)
			}
		}
		line := commandLine(s.Command)
		result.Commands = append(result.Commands, line)
		out.watch = func(text string) { r.Progress.Report(i, len(steps), "%s", text) }
		out.watch(line)
		if r.Timeout > 0 {
			s.Timeout = max(time.Until(deadline), time.Nanosecond)
		}
		var report buildlog.Report
		if report, result.ExitCode, err = s.run(ctx, out); err != nil {
			return result, err
		}
		if result.Merge(report); result.ExitCode != 0 {
			break
		}
	}
	if (r.Tests || r.runsTests) && result.Passed+result.Failed == 0 {
		result.Notes = append(result.Notes, "No test was executed, or none printed a result that lathe knows.")
	}
	return result, nil
}

// run returns what the command reported, and its exit status.
func (s step) run(ctx context.Context, out *output) (buildlog.Report, int, error) {
	var report buildlog.Report
	name := buildlog.Clip(filepath.Base(s.Path), maxCommandLine)
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.StdoutCopy, s.StderrCopy = out.begin(stop)
	s.OutputLimit = 1 // The files have it all.
	ended, err := proc.Run(running, s.Command)

	// stopped is why lathe ended the command, which its output cannot tell.
	log, stopped := buildlog.Log{Name: name, Uncaptured: s.uncaptured}, ""
	switch {
	case ctx.Err() != nil:
		return report, interrupted, ctx.Err()
	case running.Err() != nil:
		log.Ending, stopped = "was stopped", fmt.Sprintf("%s was stopped: %v", name, context.Cause(running))
		ended.Code = interrupted
	case errors.Is(err, exec.ErrNotFound):
		report.Errors.Add(s.Path + " was not found or is not executable: install it, or put its folder on the PATH that lathe is started with")
		return report, notFound, nil
	case err != nil:
		report.Errors.Add(err.Error())
		return report, cannotStart, nil
	case ended.TimedOut:
		log.Ending, stopped = ended.Ending(), name+" "+ended.Ending()+": raise timeout_seconds, or look for what hangs"
	case ended.Code != 0:
		log.Ending = ended.Ending()
	}
	if stopped != "" {
		report.Errors.Add(stopped)
	}
	log.Stdout, log.Stderr = out.written(ctx)
	read, err := s.read(log, s.paths)
	report.Merge(read)
	return report, ended.Code, err
}
