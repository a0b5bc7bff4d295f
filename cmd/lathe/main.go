// Command lathe finds, measures and applies OpenMP parallelism in C and C++ programs.
// Without arguments it is an MCP server on standard input and output.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"lathe/internal/base/proc"
	"lathe/internal/engine/instrument"
	"lathe/internal/frontend/terminal"
	"lathe/internal/workspace/wrapper"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitPartial     = 3
	exitInterrupted = 130
)

// caller is the only place where the process's own environment and directory are read.
type caller struct {
	env proc.Env
	dir string
	// port is the daemon's.
	port uint16
}

func currentCaller(command *cobra.Command) (c caller, err error) {
	c.env = os.Environ()
	if c.port, err = daemonPort(command, c.env); err == nil {
		c.dir, err = os.Getwd()
	}
	return c, err
}

// daemonPort prefers the flag to the variable.
func daemonPort(command *cobra.Command, env proc.Env) (uint16, error) {
	text := strings.TrimSpace(env.Get(portVariable))
	if text == "" || command.Flags().Changed(portFlag) {
		return command.Flags().GetUint16(portFlag)
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%s is %.40q: set it to a port from 0 to 65535, or unset it", portVariable, text)
	}
	return uint16(port), nil
}

// failure is an error of the work itself, as opposed to one of the command line.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// exitStatus ends a command that has already said how it went.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", s) }

func main() {
	wrapper.RunIfCalled(instrument.Rewrite)
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A reader that goes away must not kill lathe before it has ended its children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	command, err := rootCommand().ExecuteContextC(ctx)
	stderr := printer(command, os.Stderr, os.Environ())
	switch status, said := errors.AsType[exitStatus](err); {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "lathe: interrupted")
		return exitInterrupted
	case said:
		return int(status)
	case errors.As(err, &failure{}):
		stderr.Error(err)
		return exitFailure
	default:
		fmt.Fprintf(os.Stderr, "lathe: %s\nSee `%s --help`.\n", terminal.Harmless(err.Error()), command.CommandPath())
		return exitUsage
	}
}

// action adapts a command's work to cobra.
func action(work func(command *cobra.Command, c caller, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		c, err := currentCaller(command)
		if err == nil {
			err = work(command, c, args)
		}
		if err != nil {
			return failure{err}
		}
		return nil
	}
}
