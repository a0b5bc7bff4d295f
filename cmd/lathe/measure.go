package main

import (
	"github.com/spf13/cobra"

	"lathe/internal/frontend/terminal"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/setup"
	"lathe/internal/workspace/project"
)

func measureCommand() *cobra.Command {
	var config string
	q := newQuestion(&cobra.Command{
		Use:     "measure",
		Short:   "Time the project as it is, or race it with an earlier version",
		Example: "  lathe measure --against HEAD\n  lathe measure --threads 1,2,4 --repetitions 3",
		Args:    cobra.NoArgs,
	})
	q.addConfigFlag(&config, "the configuration to time (default: that of --tune-args, or the last one tuned)")
	q.text("against", "against", "a git revision, or 'analysis' for the sources as last analysed")
	q.list("threads", "thread_counts", "how many to run on, such as 1,2,4 (default: one for each CPU)")
	q.number("repetitions", "repetitions", "the least number of runs (default: 1)", 1)
	q.toggle("rebuild", "rebuild", true, "with =false, run the program that the project's folder holds")
	q.timeout("limit for the whole measurement")
	return q.aboutProject(new(""), func(c caller, p *project.Project, _ []string) (err error) {
		if config == "" {
			a, unreadable := pipeline.Load(p)
			if unreadable != nil { // Measuring needs none.
				a = &pipeline.Analysis{Config: setup.ProfileConfig}
			}
			if config, err = realisticConfig(p, a); err != nil {
				return err
			}
		}
		return show(q, c, p, "run_configuration", object{"config_name": config}, (*terminal.View).Measurement)
	})
}
