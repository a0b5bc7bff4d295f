// Package proc starts every child process of lathe. A child gets exactly the environment and
// directory that it is given, cannot fill memory with output, and leaves no process behind,
// even if lathe is killed: see keeper.go.
package proc

import (
	"cmp"
	"context"
	"fmt"
	"io"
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
	// signalBase plus a signal's number is the exit status of a command that it ended, as in a shell.
	signalBase = 128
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
	// Stdin is empty when nil. Unless it is a file, Run waits for its Read to return.
	Stdin io.Reader
	// StdoutCopy and StderrCopy, if set, also receive all of their stream, whatever its size.
	StdoutCopy, StderrCopy io.Writer
	// OutputLimit is how many of each stream's last bytes are kept. Zero means DefaultOutputLimit.
	OutputLimit int
	// Started, if set, is told the id of the process.
	Started func(pid int)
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
	const lastSignal = 31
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
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return Result{}, fmt.Errorf("starting %s: %w", c.Path, err)
	}
	path := c.Path
	if strings.Contains(path, "/") && !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if path, err = c.Env.LookPath(path); err != nil {
		return Result{}, err
	}
	limit := cmp.Or(c.OutputLimit, DefaultOutputLimit)
	stdout, stderr := &tail{limit: limit}, &tail{limit: limit}
	streams, err := openStreams(c.Stdin, alsoTo(stdout, c.StdoutCopy), alsoTo(stderr, c.StderrCopy))
	if err != nil {
		return Result{}, fmt.Errorf("starting %s: %w", c.Path, err)
	}
	child, err := start(request{Argv: append([]string{path}, c.Args...), Dir: dir, Env: c.Env.distinct()}, streams.forChild)
	if streams.closeLent(); err != nil {
		_ = streams.close()
		return Result{}, fmt.Errorf("starting %s: %w", c.Path, err)
	}
	if c.Started != nil {
		c.Started(child.pid)
	}

	result, err := wait(ctx, child, streams, c.Timeout)
	if failed := streams.close(); err == nil && result.Code == 0 && failed != nil {
		err = fmt.Errorf("running %s: %w", path, failed)
	}
	result.Stdout, result.StdoutLength = stdout.String(), stdout.length
	result.Stderr, result.StderrLength = stderr.String(), stderr.length
	return result, err
}

func alsoTo(kept *tail, copy io.Writer) io.Writer {
	if copy == nil {
		return kept
	}
	return io.MultiWriter(kept, copy)
}

// wait returns when a child and all that it started have ended, by themselves or by force.
func wait(ctx context.Context, child *child, streams *streams, timeout time.Duration) (result Result, err error) {
	var deadline <-chan time.Time
	if timeout > 0 {
		deadline = time.After(timeout)
	}
	select {
	case <-child.exited:
		if child.lost == nil {
			streams.await(pipeGrace)
		}
		result = Result{Code: child.code, Elapsed: time.Since(child.began)}
		child.end(0)
		return result, child.lost
	case <-deadline:
		result.TimedOut = true
	case <-ctx.Done():
		err = ctx.Err()
	}
	child.end(termGrace)
	streams.await(pipeGrace)
	if result.Code, result.Elapsed = child.code, time.Since(child.began); result.TimedOut {
		result.Code = TimeoutCode
	}
	return result, err
}
