package tools

import (
	"context"
	"strings"

	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
)

var configName = parameter{name: "config_name", kind: text, required: true, about: "The execution configuration's name."}

// missingSetup names the first step of the setup that is missing, or returns "".
func missingSetup(p *project.Project) string {
	switch {
	case !p.Initialized():
		return "Call initialize_discopop_directory."
	case !p.CanCompile():
		return "Call set_compile_script with the commands that build the project."
	case len(p.RunnableNames()) == 0:
		return "Call create_execution_configuration with the command that runs the program."
	default:
		return ""
	}
}

func afterSetup(p *project.Project, fields object) object {
	fields["next_step"] = "Call gather_data with a configuration that has a small input, and with a realistic one among its hotspot_config_names."
	fields.setIf(len(p.RunnableNames()) == 1, "next_step", "Create a second configuration, so that there is a small input and a realistic one. Then call gather_data with the small one.")
	fields.setText("next_step", missingSetup(p))
	return fields
}

// inTurn keeps a handler from changing scripts under a call that is running them.
func inTurn[A any](handle func(context.Context, request, A) (object, error)) func(context.Context, request, A) (object, error) {
	return func(ctx context.Context, r request, args A) (object, error) {
		if r.project.Initialized() { // Otherwise the handler refuses, and the lock would leave a folder behind.
			unlock, err := r.project.Lock(ctx, r.Progress)
			if err != nil {
				return nil, err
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

func initialize(ctx context.Context, r request, args initializeArguments) (object, error) {
	if args.Reset {
		return reset(ctx, r)
	}
	created, skipped, err := r.project.Init(project.NewSettings(args.CC, args.CXX, args.CFlags, args.CXXFlags))
	if err != nil {
		return nil, err
	}
	if len(created) == 0 {
		return afterSetup(r.project, object{"already_initialized": true, "message": "The existing settings were kept."}), nil
	}
	return afterSetup(r.project, object{"created_files": created, "skipped_files": append([]string{}, skipped...)}), nil
}

func reset(ctx context.Context, r request) (object, error) {
	fields := object{"reset": true, "message": "The project is not initialized, so there was nothing to remove."}
	if r.project.Initialized() {
		result, err := pipeline.Reset(ctx, r.project, r.Progress)
		if err != nil {
			return nil, err
		}
		fields["message"] = "All results were removed. Configurations and settings were kept."
		fields.setIf(len(result.RolledBack) > 0, "rolled_back_suggestions", pipeline.IDStrings(result.RolledBack))
		if result.Stuck != nil {
			fields.addWarnings("Some patches remain in the sources. lathe still tracks them, and manage_patches with action clear tries again: " + result.Stuck.Error())
		}
		fields.addWarnings(append(result.Warnings, r.describeDiscoPoPPatches(fields)...)...)
	}
	return afterSetup(r.project, fields), nil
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

func setCompileScript(_ context.Context, r request, args compileScriptArguments) (object, error) {
	affected := r.project.ConfigurationNames()
	if args.Config != "" {
		if err := r.project.CheckDefined(args.Config); err != nil {
			return nil, err
		}
		affected = []string{args.Config}
	}
	fields, script := object{"purpose": args.Purpose}, project.CompileScript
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
		fields["applies_to"] = object{"used_by": usedBy, "ignored_for": ignoredFor}
	}
	path, err := r.project.SetScript(args.Config, script, args.Body)
	if err != nil {
		return nil, err
	}
	fields["path"] = path
	fields.setText("config_name", args.Config)
	return afterSetup(r.project, fields), nil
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

func createConfiguration(_ context.Context, r request, args configurationArguments) (object, error) {
	path, err := r.project.SetScript(args.Config, project.ExecuteScript, args.Body)
	if err != nil {
		return nil, err
	}
	fields := object{"config_name": args.Config, "path": path}
	if strings.TrimSpace(args.Validate) != "" {
		if fields["validate_script_path"], err = r.project.SetScript(args.Config, project.ValidateScript, args.Validate); err != nil {
			return nil, err
		}
	}
	return afterSetup(r.project, fields), nil
}

func deleteConfigurationTool() Tool {
	return define("delete_execution_configuration",
		"Delete an execution configuration with its scripts. Recorded runs and the analysis stay.",
		replaces, []parameter{configName},
		inTurn(func(_ context.Context, r request, args configurationArguments) (object, error) {
			dir, err := r.project.DeleteConfiguration(args.Config)
			if err != nil {
				return nil, err
			}
			return afterSetup(r.project, object{"config_name": args.Config, "deleted": dir}), nil
		}))
}

func configurationsTool() Tool {
	return define("get_configurations", "Show the build scripts, the compiler settings and every execution configuration.", reads, nil, configurations)
}

func configurations(_ context.Context, r request, _ struct{}) (object, error) {
	p := r.project
	settings := object{}
	for key, kind := range map[string]project.SettingsKind{"seq": project.Sequential, "dp": project.Profiling} {
		if p.HasSettings(kind) {
			var err error
			if settings[key], err = p.Settings(kind); err != nil {
				return nil, err
			}
		}
	}
	all := []object{}
	for _, name := range p.ConfigurationNames() {
		all = append(all, object{
			"name":                      name,
			"execute_script":            p.Script(name, project.ExecuteScript),
			"compile_script_override":   p.Script(name, project.CompileScript),
			"validate_script":           p.Script(name, project.ValidateScript),
			"validation_compile_script": p.Script(name, project.CompileValidateScript),
		})
	}
	fields := object{
		"compile_script":            p.Script("", project.CompileScript),
		"validation_compile_script": p.Script("", project.CompileValidateScript),
		"settings":                  settings,
		"configurations":            all,
	}
	fields.setText("next_step", missingSetup(p))
	return fields, nil
}
