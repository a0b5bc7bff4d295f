// Command lathe finds, measures and applies OpenMP parallelism in C and C++ programs.
// Without arguments it is an MCP server on standard input and output.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"lathe/internal/instrument"
	"lathe/internal/proc"
	"lathe/internal/report"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// caller is the only place where the process's own environment and directory are read.
type caller struct {
	env proc.Env
	dir string
}

// failure is an error of the work itself, as opposed to one of the command line.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func main() {
	if len(os.Args) > 1 && os.Args[1] == instrument.WrapperCommand {
		os.Exit(instrument.RunWrapper(os.Args[2:]))
	}
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A reader that goes away must not kill lathe before it has ended its children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	command, err := rootCommand().ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "lathe: interrupted")
		return exitInterrupted
	case errors.As(err, &failure{}):
		report.Error(os.Stderr, err)
		return exitFailure
	default:
		fmt.Fprintf(os.Stderr, "lathe: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return exitUsage
	}
}

// action adapts a command's work to cobra.
func action(work func(command *cobra.Command, c caller, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		dir, err := os.Getwd()
		if err == nil {
			err = work(command, caller{os.Environ(), dir}, args)
		}
		if err != nil {
			return failure{err}
		}
		return nil
	}
}
