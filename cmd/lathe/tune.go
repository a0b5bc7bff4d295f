package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lathe/internal/frontend/terminal"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/setup"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
)

func tuneCommand() *cobra.Command {
	var config, scratch string
	q := newQuestion(&cobra.Command{
		Use:     "tune",
		Short:   "Measure the suggestions, and find the set that pays",
		Example: "  lathe tune --apply\n  lathe tune --config large --threads 8 --timeout 10m\n  lathe tune --ids 3,7",
		Args:    cobra.NoArgs,
	})
	q.addConfigFlag(&config, "the configuration to time (default: that of --tune-args, or the last one tuned)")
	q.list("ids", "suggestion_ids", "measure exactly this set instead of searching")
	q.text("algorithm", "algorithm", "how to search: "+strings.Join(tune.AlgorithmNames(), ", "))
	completeWith(q.Command, "algorithm", tune.AlgorithmNames()...)
	q.number("threads", "threads", "how many to run on (default: one for each CPU)", 1)
	q.text("launcher", "launcher", "a command through which the timed runs go, such as 'srun -c 64'")
	q.Flags().StringVar(&scratch, "scratch-dir", "", "where the copies go: with a launcher, a shared file system")
	q.bind("scratch-dir", "scratch_dir")
	q.toggle("apply", "apply", false, "write the resulting set into the sources")
	q.timeout("limit for the whole search")
	q.MarkFlagsMutuallyExclusive("ids", "algorithm")
	return q.aboutProject(new(""), func(c caller, p *project.Project, _ []string) error {
		a, err := pipeline.Load(p)
		if err == nil && config == "" {
			config, err = realisticConfig(p, a)
		}
		if err != nil {
			return err
		}
		arguments := object{"config_name": config}
		if scratch != "" { // The tool would start from the project's root.
			arguments["scratch_dir"] = project.Absolute(c.env, c.dir, scratch)
		}
		return show(q, c, p, "run_auto_tuning", arguments, (*terminal.View).Tuning)
	})
}

func (q *question) addConfigFlag(config *string, usage string) {
	q.Flags().StringVar(config, "config", "", usage)
	_ = q.RegisterFlagCompletionFunc("config", func(command *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if c, err := currentCaller(command); err == nil {
			if p, err := c.findProject(q.projectPath, ""); err == nil {
				names = p.RunnableNames()
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
}

// realisticConfig returns the configuration that is meant for timing, unless that takes a guess.
func realisticConfig(p *project.Project, a *pipeline.Analysis) (string, error) {
	names, meant := p.RunnableNames(), a.Hotspots.Configs
	if search, _ := tune.LastSearch(p); a.Config == setup.ProfileConfig { // An unreadable search names none.
		meant = []string{setup.TuneConfig}
	} else if search != nil {
		meant = []string{search.Config}
	}
	unprofiled := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == a.Config || slices.Contains(a.ExtraConfigs, name) })
	for _, candidates := range [][]string{meant, unprofiled, names} {
		if len(candidates) == 1 && slices.Contains(names, candidates[0]) {
			return candidates[0], nil
		}
	}
	return "", fmt.Errorf("say which input to time: --config NAME, with one of %q", names)
}

func applyCommand() *cobra.Command {
	q := newQuestion(&cobra.Command{
		Use:               "apply ID...",
		Short:             "Write suggestions into the sources, without measuring them",
		Example:           "  lathe apply 3 7",
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(_ *cobra.Command, args []string) error {
			if len(splitIDs(args)) == 0 {
				return errors.New("give the suggestions' ids, which `lathe patches` lists, or let `lathe tune --apply` choose")
			}
			return nil
		},
	})
	return q.aboutProject(new(""), func(c caller, p *project.Project, args []string) error {
		return show(q, c, p, "manage_patches", object{"action": "apply", "suggestion_ids": splitIDs(args)}, (*terminal.View).Application)
	})
}
