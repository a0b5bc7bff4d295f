package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"lathe/internal/parallelize"
	"lathe/internal/pipeline"
	"lathe/internal/proc"
	"lathe/internal/report"
	"lathe/internal/tune"
)

// oneTarget checks the arguments of a command that takes FILE|DIR.
func oneTarget(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one source file or project folder, not %d arguments", len(args))
	}
	return nil
}

type parallelizeJob struct {
	request parallelize.Request
	apply   bool
	timeout time.Duration
}

func parallelizeCommand() *cobra.Command {
	var job parallelizeJob
	command := &cobra.Command{
		Use:   "parallelize FILE|DIR",
		Short: "Judge every loop, measure the patches, and show or apply those that pay",
		Example: "  lathe parallelize heat.c --args 200 --tune-args 2000\n" +
			"  lathe parallelize solver --build make --run ./solve --args small.txt --tune-args large.txt --apply",
		Args: cobra.MatchAll(oneTarget, func(*cobra.Command, []string) error {
			if job.timeout <= 0 {
				return errors.New("--timeout must be positive, such as 10m")
			}
			return nil
		}),
		RunE: action(job.run),
	}
	flags := command.Flags()
	flags.StringVar(&job.request.Build, "build", "", "shell command that builds the project (default: CMake, make, or compiling the sources)")
	flags.StringVar(&job.request.Run, "run", "", "shell command that runs it from the project's folder (needed unless lathe compiles the sources)")
	flags.StringVar(&job.request.Args, "args", "", "the program's arguments for profiling: a small input")
	flags.StringVar(&job.request.TuneArgs, "tune-args", "", "its arguments for measuring: a realistic input (default: --args)")
	flags.BoolVar(&job.apply, "apply", false, "write the pragmas that pay into the sources")
	flags.DurationVar(&job.timeout, "timeout", time.Hour, "limit for each step of the analysis, and for all of the tuning")
	return command
}

func (job *parallelizeJob) run(command *cobra.Command, c caller, args []string) error {
	ctx, out, progress := command.Context(), command.OutOrStdout(), report.Progress(command.ErrOrStderr())
	job.request.Env, job.request.Dir, job.request.Target = c.env, c.dir, args[0]
	p, err := parallelize.Setup(ctx, job.request)
	if err != nil {
		return err
	}
	// Forced, because a person has no other way to say that an input file changed.
	gathered, err := pipeline.Gather(ctx, p, pipeline.Options{Config: parallelize.ProfileConfig, Timeout: job.timeout, Force: true, Progress: progress})
	if applied := (*pipeline.AppliedError)(nil); errors.As(err, &applied) {
		return fmt.Errorf("lathe's pragmas are already applied, and analysis needs the sequential program: run `lathe rollback %s` first", proc.Quote(args[0]))
	} else if err != nil {
		return err
	}
	if report.Verdicts(out, gathered.Analysis); len(gathered.Analysis.Suggestions) == 0 {
		return nil
	}
	result, err := tune.Run(ctx, p, tune.Options{Config: parallelize.TuneConfig, Apply: job.apply, Timeout: job.timeout, Progress: progress})
	if err != nil {
		return err
	}
	return errors.Join(report.Tuning(out, p, result), result.ApplyError)
}
