package tools

import (
	"context"
	"strings"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

var configName = parameter{name: "config_name", kind: text, required: true, about: "The execution configuration's name."}

// missingSetup names the first step of the setup that is missing, or returns nil.
func missingSetup(p *project.Project) remedy.Text {
	switch {
	case !p.Initialized():
		return say(remedy.Initialize, ".")
	case !p.CanCompile():
		return say(remedy.SetBuild, " with the commands that build the project.")
	case len(p.RunnableNames()) == 0:
		return say(remedy.AddConfiguration, " with the command that runs the program.")
	default:
		return nil
	}
}

// afterSetup gives an answer its next step.
func afterSetup[R reply](p *project.Project, result R) R {
	next := missingSetup(p)
	if next == nil && len(p.RunnableNames()) == 1 {
		next = say("Create a second configuration, so that there is a small input and a realistic one. Then ", remedy.Analyze, " with the small one.")
	} else if next == nil {
		next = say(remedy.Analyze, " with a configuration that has a small input, and with a realistic one among its hotspot_config_names.")
	}
	result.Common().NextStep = next
	return result
}

// inTurn keeps a handler from changing scripts under a call that is running them.
func inTurn[A, R any](handle func(context.Context, request, A) (R, error)) func(context.Context, request, A) (R, error) {
	return func(ctx context.Context, r request, args A) (none R, _ error) {
		if r.project.Initialized() { // Otherwise the handler refuses, and the lock would leave a folder behind.
			unlock, err := r.project.Lock(ctx, r.Progress)
			if err != nil {
				return none, err
			}
			defer unlock()
		}
		return handle(ctx, r, args)
	}
}

type initializeArguments struct {
	Reset    bool   `json:"reset"`
	CC       string `json:"base_cc"`
	CXX      string `json:"base_cxx"`
	CFlags   string `json:"cflags"`
	CXXFlags string `json:"cxxflags"`
}

func initializeTool() Tool {
	return define("initialize_discopop_directory",
		"Prepare a C or C++ project for analysis: creates the missing settings in .discopop and overwrites nothing. "+
			"With reset, rolls back applied patches and removes all results instead, keeping the configurations.",
		replaces, []parameter{
			{name: "reset", kind: boolean, fallback: false, about: "Mend an inconsistent project."},
			{name: "base_cc", kind: text, fallback: "clang", about: "The C compiler for measured builds."},
			{name: "base_cxx", kind: text, fallback: "clang++", about: "The C++ compiler for measured builds."},
			{name: "cflags", kind: text, fallback: "-O2", about: "$CFLAGS, without -fopenmp."},
			{name: "cxxflags", kind: text, fallback: "-O2", about: "$CXXFLAGS, without -fopenmp."},
		}, initialize)
}

func initialize(ctx context.Context, r request, args initializeArguments) (*answer.Initialization, error) {
	if args.Reset {
		return reset(ctx, r)
	}
	created, skipped, err := r.project.Init(project.NewSettings(args.CC, args.CXX, args.CFlags, args.CXXFlags))
	if err != nil {
		return nil, err
	}
	if len(created) == 0 {
		result := &answer.Initialization{AlreadyInitialized: true}
		result.Message = say("The existing settings were kept.")
		return afterSetup(r.project, result), nil
	}
	return afterSetup(r.project, &answer.Initialization{Created: created, Skipped: append([]string{}, skipped...)}), nil
}

func reset(ctx context.Context, r request) (*answer.Initialization, error) {
	result := &answer.Initialization{Reset: true}
	result.Message = say("The project is not initialized, so there was nothing to remove.")
	if r.project.Initialized() {
		done, err := pipeline.Reset(ctx, r.project, r.Progress)
		if err != nil {
			return nil, err
		}
		result.Message, result.RolledBack = say("All results were removed. Configurations and settings were kept."), pipeline.IDStrings(done.RolledBack)
		if done.Stuck != nil {
			result.Warn(say("Some patches remain in the sources. lathe still tracks them, and ", remedy.Rollback.Name(), " tries again: ", done.Stuck))
		}
		result.Warn(append(remedy.Plain(done.Warnings...), r.noteForeign(&result.Foreign)...)...)
	}
	return afterSetup(r.project, result), nil
}

type compileScriptArguments struct {
	Body    string `json:"script_body"`
	Config  string `json:"config_name"`
	Purpose string `json:"purpose"`
}

func compileScriptTool() Tool {
	return define("set_compile_script",
		"Set the bash commands that build the project. They run from the root of a scratch copy. Use the project's own build, "+
			"such as `make` or `cmake -B build && cmake --build build`, or else $CC or $CXX with $CFLAGS or $CXXFLAGS, as in `$CC $CFLAGS main.c -o prog -lm`.",
		replaces, []parameter{
			{name: "script_body", kind: text, required: true, about: "The script's text."},
			{name: "config_name", kind: text, about: "An existing configuration that alone uses this script. Omit for the shared script."},
			{name: "purpose", kind: text, fallback: "execute", choices: []string{"execute", "validate"}, about: "validate sets a separate build for validate.sh."},
		}, inTurn(setCompileScript))
}

func setCompileScript(_ context.Context, r request, args compileScriptArguments) (*answer.CompileScript, error) {
	affected := r.project.ConfigurationNames()
	if args.Config != "" {
		if err := r.project.CheckDefined(args.Config); err != nil {
			return nil, err
		}
		affected = []string{args.Config}
	}
	result, script := &answer.CompileScript{Purpose: args.Purpose, Config: args.Config}, project.CompileScript
	if args.Purpose == "validate" {
		script = project.CompileValidateScript
		usedBy, ignoredFor := []string{}, []string{}
		for _, name := range affected {
			if r.project.HasScript(name, project.ValidateScript) {
				usedBy = append(usedBy, name)
			} else {
				ignoredFor = append(ignoredFor, name)
			}
		}
		result.AppliesTo = &answer.Users{UsedBy: usedBy, IgnoredFor: ignoredFor}
	}
	path, err := r.project.SetScript(args.Config, script, args.Body)
	if err != nil {
		return nil, err
	}
	result.Path = path
	return afterSetup(r.project, result), nil
}

type configurationArguments struct {
	Config   string `json:"config_name"`
	Body     string `json:"script_body"`
	Validate string `json:"validate_script_body"`
}

func createConfigurationTool() Tool {
	return define("create_execution_configuration",
		"Create or overwrite a named way to run the built program, such as `./prog 100`. "+
			"Make a small one for gather_data and a realistic one for run_auto_tuning.",
		replaces, []parameter{
			configName,
			{name: "script_body", kind: text, required: true, about: "Bash commands, run from the project's root. They must exit with 0."},
			{name: "validate_script_body", kind: text, about: "Bash commands that exit with 0 if the results are right. Without them the tuner compares outputs. Omit to keep the existing ones."},
		}, inTurn(createConfiguration))
}

func createConfiguration(_ context.Context, r request, args configurationArguments) (*answer.ConfigurationChange, error) {
	path, err := r.project.SetScript(args.Config, project.ExecuteScript, args.Body)
	if err != nil {
		return nil, err
	}
	result := &answer.ConfigurationChange{Config: args.Config, Path: path}
	if strings.TrimSpace(args.Validate) != "" {
		if result.ValidatePath, err = r.project.SetScript(args.Config, project.ValidateScript, args.Validate); err != nil {
			return nil, err
		}
	}
	return afterSetup(r.project, result), nil
}

func deleteConfigurationTool() Tool {
	return define("delete_execution_configuration",
		"Delete an execution configuration with its scripts. Recorded runs and the analysis stay.",
		replaces, []parameter{configName},
		inTurn(func(_ context.Context, r request, args configurationArguments) (*answer.ConfigurationChange, error) {
			dir, err := r.project.DeleteConfiguration(args.Config)
			if err != nil {
				return nil, err
			}
			return afterSetup(r.project, &answer.ConfigurationChange{Config: args.Config, Deleted: dir}), nil
		}))
}

func configurationsTool() Tool {
	return define("get_configurations", "Show the build scripts, the compiler settings and every execution configuration.", reads, nil, configurations)
}

func configurations(_ context.Context, r request, _ struct{}) (*answer.Configurations, error) {
	p := r.project
	settings := map[string]project.Settings{}
	for key, kind := range map[string]project.SettingsKind{"seq": project.Sequential, "dp": project.Profiling} {
		if p.HasSettings(kind) {
			var err error
			if settings[key], err = p.Settings(kind); err != nil {
				return nil, err
			}
		}
	}
	result := &answer.Configurations{
		Compile: p.Script("", project.CompileScript), ValidateCompile: p.Script("", project.CompileValidateScript),
		Settings: settings, Configurations: []answer.Configuration{},
	}
	for _, name := range p.ConfigurationNames() {
		result.Configurations = append(result.Configurations, answer.Configuration{
			Name: name, Execute: p.Script(name, project.ExecuteScript), Compile: p.Script(name, project.CompileScript),
			Validate: p.Script(name, project.ValidateScript), ValidateCompile: p.Script(name, project.CompileValidateScript),
		})
	}
	result.NextStep = missingSetup(p)
	return result, nil
}
