// Package proc starts every child process of lathe. A child gets exactly the environment and
// directory that it is given, runs in its own session so that its whole tree can be ended,
// and cannot fill memory with output.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// DefaultOutputLimit is how much of each stream a Result keeps unless the Command says otherwise.
	DefaultOutputLimit = 16 << 20
	// TimeoutCode is the exit status of a command that ran out of time, as with GNU timeout.
	TimeoutCode = 124
	// pipeGrace is how long a background process may hold the output pipes after the command ends.
	pipeGrace = time.Second
)

// Command describes a child process.
type Command struct {
	// Path is a name on Env's PATH, or a path that is absolute or relative to Dir.
	Path string
	// Args does not include the program's name.
	Args []string
	Dir  string
	// Env is the child's whole environment: nil is an empty one.
	Env Env
	// Timeout is unlimited when zero.
	Timeout time.Duration
	// Stdin is empty when nil.
	Stdin io.Reader
	// StdoutCopy and StderrCopy, if set, also receive all of their stream, whatever its size.
	StdoutCopy, StderrCopy io.Writer
	// OutputLimit is how many of each stream's last bytes are kept. Zero means DefaultOutputLimit.
	OutputLimit int
}

// Result is how a command ended.
type Result struct {
	// Code is the exit status: 128 plus the number for a signal, and TimeoutCode after a timeout.
	Code int
	// Stdout and Stderr are the ends of the streams; the lengths count all their bytes.
	Stdout, Stderr             string
	StdoutLength, StderrLength int64
	TimedOut                   bool
	Elapsed                    time.Duration
}

// Ending says in words how a failed command ended, such as "exited with status 2".
func (r Result) Ending() string {
	const signalBase, lastSignal = 128, 31
	switch {
	case r.TimedOut:
		return fmt.Sprintf("timed out after %v", r.Elapsed.Round(100*time.Millisecond))
	case r.Code > signalBase && r.Code <= signalBase+lastSignal:
		return fmt.Sprintf("crashed with status %d (%v)", r.Code, syscall.Signal(r.Code-signalBase))
	default:
		return fmt.Sprintf("exited with status %d", r.Code)
	}
}

// Run runs c to its end and leaves none of its processes behind. A non-zero exit and a timeout
// are Results. The error is for a command that cannot start, or is ctx's once that is done.
func Run(ctx context.Context, c Command) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	path := c.Path
	if strings.Contains(path, "/") && !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	path, err := c.Env.LookPath(path)
	if err != nil {
		return Result{}, err
	}
	if c.OutputLimit == 0 {
		c.OutputLimit = DefaultOutputLimit
	}
	stdout, stderr := &tail{limit: c.OutputLimit}, &tail{limit: c.OutputLimit}
	cmd := &exec.Cmd{
		Path: path, Args: append([]string{path}, c.Args...), Dir: c.Dir,
		Env:   append([]string{}, c.Env...), // A nil Env would inherit lathe's own.
		Stdin: c.Stdin, Stdout: stdout, Stderr: stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   pipeGrace,
	}
	if c.StdoutCopy != nil {
		cmd.Stdout = io.MultiWriter(stdout, c.StdoutCopy)
	}
	if c.StderrCopy != nil {
		cmd.Stderr = io.MultiWriter(stderr, c.StderrCopy)
	}

	start := time.Now()
	if err := cmd.Start(); err != nil {
		return Result{}, fmt.Errorf("starting %s: %w", c.Path, err)
	}
	timedOut, err := wait(ctx, cmd, c.Timeout)
	result := Result{
		Code: exitCode(cmd), TimedOut: timedOut, Elapsed: time.Since(start),
		Stdout: stdout.String(), StdoutLength: stdout.length,
		Stderr: stderr.String(), StderrLength: stderr.length,
	}
	if timedOut {
		result.Code = TimeoutCode
	}
	return result, err
}

// wait returns when cmd has ended, by itself or by force.
func wait(ctx context.Context, cmd *exec.Cmd, timeout time.Duration) (timedOut bool, err error) {
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	var deadline <-chan time.Time
	if timeout > 0 {
		deadline = time.After(timeout)
	}
	select {
	case err = <-exited:
		killGroup(cmd.Process.Pid)
		if exit := (*exec.ExitError)(nil); err == nil || errors.As(err, &exit) || errors.Is(err, exec.ErrWaitDelay) {
			return false, nil
		}
		return false, fmt.Errorf("running %s: %w", cmd.Path, err)
	case <-deadline:
		timedOut = true
	case <-ctx.Done():
		err = ctx.Err()
	}
	endTree(cmd.Process.Pid)
	<-exited
	return timedOut, err
}

func exitCode(cmd *exec.Cmd) int {
	if cmd.ProcessState == nil {
		return -1
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}
