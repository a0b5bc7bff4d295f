package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/setup"
)

// oneTarget checks the arguments of a command that takes FILE|DIR.
func oneTarget(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one source file or project folder, not %d arguments", len(args))
	}
	return nil
}

func optionalTarget(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return oneTarget(command, args)
}

func addSetupFlags(flags *pflag.FlagSet, request *setup.Request) {
	flags.StringVar(&request.Build, "build", "", "shell command that builds the project (default: CMake, make, Meson, or compiling the sources)")
	flags.StringVar(&request.Preset, "preset", "", "CMake preset to build with (default: the one whose build folder --run names)")
	flags.StringVar(&request.Run, "run", "", "shell command that runs it from the project's folder (needed unless lathe compiles the sources)")
	flags.StringVar(&request.Args, "args", "", "the program's arguments for profiling: a small input")
	flags.StringVar(&request.TuneArgs, "tune-args", "", "its arguments for measuring: a realistic input (default: --args)")
	flags.StringSliceVar(&request.Statuses, "exit-status", nil, "the statuses with which it ends normally (default: 0)")
	flags.Lookup("exit-status").Annotations = map[string][]string{argumentKey: {"exit_status"}}
}

const profileSecondsUsage = "record only samples of a long run, which then takes at most this plus twice its plain time"

type parallelizeJob struct {
	setup.Job
	seconds numberValue
	all     bool
}

func parallelizeCommand() *cobra.Command {
	job := parallelizeJob{seconds: numberValue{least: 1}, Job: setup.Job{Timeout: time.Hour}}
	command := &cobra.Command{
		Use:   "parallelize FILE|DIR",
		Short: "Judge every loop, measure the patches, and show or apply those that pay",
		Example: "  lathe parallelize heat.c --args 200 --tune-args 2000\n" +
			"  lathe parallelize solver --build make --run ./solve --args small.txt --tune-args large.txt --apply",
		Args: oneTarget,
		RunE: action(job.run),
	}
	flags := command.Flags()
	flags.SortFlags = false
	addSetupFlags(flags, &job.Request)
	flags.StringSliceVar(&job.Allow, "allow", nil, allowUsage)
	completeWith(command, "allow", pipeline.Allowable...)
	flags.BoolVar(&job.all, "all", false, allUsage)
	flags.Var(&job.seconds, "profile-seconds", profileSecondsUsage+" (default: 10 without --tune-args, else record all)")
	flags.BoolVar(&job.Apply, "apply", false, "write the patches that pay into the sources")
	flags.Var((*timeoutValue)(&job.Timeout), "timeout", "limit for each step of the analysis, and for all of the tuning")
	return command
}

func (job *parallelizeJob) run(command *cobra.Command, c caller, args []string) error {
	ctx, stderr := command.Context(), printer(command, command.ErrOrStderr(), c.env)
	job.Env, job.Dir, job.Target, job.ProfileSeconds = c.env, c.dir, args[0], job.seconds.given
	p, err := setup.Setup(ctx, job.Request)
	if err != nil {
		return err
	}
	progress, stop := stderr.Progress()
	gathered, err := job.Analyze(ctx, p, progress)
	if stop(); err != nil {
		return err
	}
	view := printer(command, command.OutOrStdout(), c.env).About(p, c.dir)
	view.Verdicts(job.all)
	if view.Warn(gathered.Warnings()...); len(gathered.Analysis.Suggestions) == 0 {
		return nil
	}
	progress, stop = stderr.Progress()
	result, err := job.Tune(ctx, p, progress)
	if stop(); err != nil {
		return err
	}
	return errors.Join(view.Search(result), result.ApplyError)
}
