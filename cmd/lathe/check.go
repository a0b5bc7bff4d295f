package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"lathe/internal/engine/team"
	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/terminal"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/setup"
	"lathe/internal/workspace/project"
)

type checkJob struct {
	*question
	request setup.Request
	config  string
}

func checkCommand() *cobra.Command {
	job := checkJob{question: newQuestion(&cobra.Command{
		Use:     "check [FILE|DIR]",
		Short:   "Find races and wrong clauses in a program's OpenMP, and exit with 1 on a fault",
		Example: "  lathe check heat.c --args 50\n  lathe check solver --build make --run ./solve --args small.txt\n  lathe check",
	})}
	job.Args = func(command *cobra.Command, args []string) error {
		switch {
		case job.setsUp() && len(args) == 0:
			return errors.New("these flags set a project up anew, so name its source file or folder too")
		case job.setsUp() && (job.config != "" || job.projectPath != ""):
			return errors.New("--config and -C are for a project that is set up already: leave --build, --run and --args out")
		default:
			return optionalTarget(command, args)
		}
	}
	job.Flags().StringVar(&job.request.Build, "build", "", "shell command that builds the project (default: worked out)")
	job.Flags().StringVar(&job.request.Run, "run", "", "shell command that runs it, if lathe does not compile it itself")
	job.Flags().StringVar(&job.request.Args, "args", "", "arguments for a small input that reaches every parallel region")
	job.addConfigFlag(&job.config, "the configuration to run (default: the last one checked or profiled)")
	job.timeout("limit for each build and each run")
	addProjectFlag(job.Command, &job.projectPath)
	return job.finish(job.run)
}

func (job *checkJob) setsUp() bool {
	return slices.ContainsFunc([]string{"build", "run", "args"}, job.Flags().Changed)
}

func (job *checkJob) run(c caller, args []string) error {
	p, arguments, err := job.choose(c, args)
	if err != nil {
		return err
	}
	arguments["project_path"] = p.Root
	reply, result := job.ask(c, "check_parallelization", arguments), &answer.Check{}
	if job.asJSON {
		fmt.Fprintln(job.OutOrStdout(), reply.Text)
	} else if reply.IsError {
		return terminal.ToolError(reply)
	}
	if err := reply.Read(result); err != nil {
		return fmt.Errorf("reading the answer of check_parallelization: %w", err)
	}
	if !job.asJSON {
		printer(job.Command, job.OutOrStdout(), c.env).About(p, c.dir).Check(result)
	}
	if result.Verdicts[team.Fault] > 0 {
		return exitStatus(exitFailure)
	}
	return statusOf(reply)
}

// choose uses a project that is set up and covers the target, and else sets the target up.
func (job *checkJob) choose(c caller, args []string) (*project.Project, object, error) {
	if len(args) == 0 {
		p, err := c.findProject(job.projectPath, "")
		if err != nil {
			return nil, nil, err
		}
		config, err := job.configOf(p, "")
		return p, object{"config_name": config}, err
	}
	job.request.Env, job.request.Dir, job.request.Target, job.request.Config = c.env, c.dir, args[0], setup.CheckConfig
	p, file, err := setup.Open(c.env, c.dir, args[0])
	if err != nil {
		return nil, nil, err
	}
	arguments := object{}
	if file != "" {
		path := p.Path(file)
		if around, err := c.findProject(job.projectPath, path); err == nil {
			if relative, isInside := around.Relative(path); isInside {
				p, file, arguments["file_path"] = around, relative, path
			}
		}
	}
	if !job.setsUp() && p.Initialized() {
		config, err := job.configOf(p, file)
		if scope, _ := p.Scope(config); scope != nil { // A lone file's headers are wanted too.
			delete(arguments, "file_path")
		}
		if arguments["config_name"] = config; !errors.Is(err, errNoConfig) {
			return p, arguments, err
		}
	}
	p, err = setup.Setup(job.Context(), job.request)
	return p, object{"config_name": setup.CheckConfig}, err
}

var errNoConfig = errors.New("the project has no input to check: name its source file or folder to set one up")

// configOf picks among the configurations that cover a file or, for "", among all.
func (job *checkJob) configOf(p *project.Project, file string) (string, error) {
	names := slices.DeleteFunc(p.RunnableNames(), func(name string) bool {
		scope, _ := p.Scope(name) // The tool reports one that cannot be read.
		return scope != nil && (file != "" && !slices.Contains(scope, file) || file == "" && job.request.Target != "")
	})
	preferred := []string{setup.CheckConfig}
	if a, err := pipeline.Load(p); err == nil {
		preferred = append(preferred, a.Config)
	}
	preferred = append(preferred, setup.ProfileConfig)
	switch at := slices.IndexFunc(preferred, func(name string) bool { return slices.Contains(names, name) }); {
	case job.config != "":
		return job.config, nil
	case at >= 0:
		return preferred[at], nil
	case len(names) == 1:
		return names[0], nil
	case len(names) == 0:
		return "", errNoConfig
	default:
		return "", fmt.Errorf("say which input to check: --config with one of %q", names)
	}
}
