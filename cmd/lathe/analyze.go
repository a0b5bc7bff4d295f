package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/terminal"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/setup"
	"lathe/internal/workspace/project"
)

type analyzeJob struct {
	*question
	request    setup.Request
	config     string
	timed, all bool
}

const allUsage = "list every loop, and not only those that matter"

var allowUsage = "consent to rewrites that change the output: " + strings.Join(pipeline.Allowable, ", ")

func analyzeCommand() *cobra.Command {
	job := analyzeJob{question: newQuestion(&cobra.Command{
		Use:     "analyze [FILE|DIR]",
		Aliases: []string{"analyse"},
		Short:   "Profile a program and judge every loop, or do so again after an edit",
		Example: "  lathe analyze heat.c --args 200 --tune-args 2000 --time\n  lathe analyze solver --build make --run ./solve --args small.txt\n  lathe analyze",
	})}
	job.Args = job.check
	addSetupFlags(job.Flags(), &job.request)
	job.addConfigFlag(&job.config, "the configuration to profile (default: the last one)")
	job.Flags().BoolVar(&job.timed, "time", false, "also time the realistic input, so that hotspots are ranked by seconds")
	job.list("allow", "allow", allowUsage)
	completeWith(job.Command, "allow", pipeline.Allowable...)
	job.Flags().StringArray("rewrite", nil, "rewrite the loop at `FILE:LINE` however little of the run it holds")
	job.bind("rewrite", "rewrite_loops")
	job.Flags().BoolVar(&job.all, "all", false, allUsage)
	job.number("profile-seconds", "profile_seconds", profileSecondsUsage+" (default: as in the last analysis)", 1)
	job.timeout("limit for each step")
	addProjectFlag(job.Command, &job.projectPath)
	return job.finish(job.run)
}

func (job *analyzeJob) check(command *cobra.Command, args []string) error {
	switch {
	case len(args) == 0 && slices.ContainsFunc([]string{"build", "run", "args", "tune-args", "preset", "exit-status"}, command.Flags().Changed):
		return errors.New("these flags set a project up anew, so name its source file or folder too")
	case len(args) > 0 && (job.config != "" || job.projectPath != ""):
		return errors.New("--config and -C are for a project that is set up already: leave FILE|DIR out")
	default:
		return optionalTarget(command, args)
	}
}

func (job *analyzeJob) run(c caller, args []string) (err error) {
	var p *project.Project
	// Forced, because a person has no other way to say that an input file changed.
	arguments := object{"force": true}
	if len(args) > 0 {
		job.request.Env, job.request.Dir, job.request.Target = c.env, c.dir, args[0]
		p, err = setup.Setup(job.Context(), job.request)
		if arguments["config_name"] = setup.ProfileConfig; job.timed {
			arguments["hotspot_config_names"] = setup.TuneConfig
		}
	} else if p, err = c.findProject(job.projectPath, ""); err == nil {
		err = job.repeat(p, arguments)
	}
	if err != nil {
		return err
	}
	return show(job.question, c, p, "gather_data", arguments, func(v *terminal.View, result *answer.Gathered) {
		v.Verdicts(job.all)
		v.Warn(result.Warning)
	})
}

// repeat fills in the configurations and the consent of the last analysis, where the flags name no others.
func (job *analyzeJob) repeat(p *project.Project, arguments object) error {
	names := p.RunnableNames()
	last, err := pipeline.Load(p)
	if err != nil { // None, or one that the new one replaces.
		last = &pipeline.Analysis{}
		if slices.Contains(names, setup.ProfileConfig) {
			last.Config = setup.ProfileConfig
		} else if len(names) == 1 {
			last.Config = names[0]
		}
	}
	config, timed := cmp.Or(job.config, last.Config), last.Hotspots.Configs
	if config == "" {
		return fmt.Errorf("say which input to profile: --config with one of %q, or FILE|DIR to set one up", names)
	}
	if job.timed && len(timed) == 0 {
		realistic, err := realisticConfig(p, last)
		if err != nil {
			return err
		}
		timed = []string{realistic}
	}
	if !job.Flags().Changed("allow") {
		arguments["allow"] = last.Allowed
	}
	if last.Budget > 0 && config == last.Config && !job.Flags().Changed("profile-seconds") {
		arguments["profile_seconds"] = last.Budget.Seconds()
	}
	arguments["config_name"], arguments["extra_config_names"], arguments["hotspot_config_names"] = config, last.ExtraConfigs, timed
	return nil
}
