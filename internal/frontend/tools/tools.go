// Package tools is the registry of lathe's tools: arguments in, JSON out. It knows nothing of
// MCP's transport, and takes environment and directory from each Call, so any process can serve any caller.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"lathe/cache"
	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
	"lathe/internal/frontend/jobs"
	"lathe/internal/tesseron/apps"
	"lathe/internal/workspace/project"
)

// instructions tells an agent how the tools fit together. Some clients cut it at 2048 characters.
const instructions = `lathe finds the loops of a sequential C or C++ program that can run in parallel, writes OpenMP patches for them, measures the patches and applies those that pay.

Workflow:
1. initialize_discopop_directory.
2. set_compile_script: the project's own build, such as make or cmake, or commands with $CC/$CXX and $CFLAGS/$CXXFLAGS.
3. create_execution_configuration, twice: a small input for profiling (a plain run well under a second that still reaches the hot loops) and a realistic one for tuning (a second or more).
4. gather_data with the small configuration, and both as hotspot_config_names. Its hot_loops gives the verdicts that matter.
5. If a hot loop is refused, explain_parallelization gives every reason and the edit that would free it. get_parallelization_patches shows the diffs, which tuning does not need.
6. run_auto_tuning with the realistic configuration and apply=true. Then add the flag that its answer names to the project's own build.

To understand code: get_hotspots, get_data_dependencies, get_side_effects. To check a refactoring: gather_data before and after it, then compare_side_effects. To drive a running application: tesseron__list_pending_claims.

Rules:
- Use the tools. Never read or edit .discopop yourself.
- Let the tuner choose and apply. Do not pick suggestions by eye: many correct pragmas make a program slower.
- If your calls time out, give gather_data and run_auto_tuning background=true.
- Builds and runs happen in a scratch copy. Only applying or rolling back changes the sources.
- A verdict holds for the profiled input. Read its evidence: lines that never ran, and independence that rests on input data.
- After editing sources, call gather_data again, first clearing applied patches with manage_patches. Suggestion ids stay the same.
- get_project_status names the next step. If the project is inconsistent, initialize_discopop_directory with reset=true mends it and keeps the configurations.`

// Call is the caller's side of one tool call.
type Call struct {
	Env proc.Env
	// Dir is the directory that relative project paths start from.
	Dir      string
	Progress progress.Func
	Set      Set
	// Apps and Client are for the Live tools.
	Apps   *apps.Session
	Client apps.Client
	// Log, if set, gets a line when the call ends, and when a job that it started does.
	Log func(line string)
	// Cache and jobs are the Host's.
	Cache *cache.Cache
	jobs  *jobs.Runner
	// folder is where a handler notes, for the log, that it works elsewhere than in Dir.
	folder *string
}

// Annotations are MCP's hints about a tool's effects.
type Annotations struct {
	ReadOnly, Destructive, Idempotent bool
	// OpenWorld marks a tool that may talk to another machine.
	OpenWorld bool
}

// Answer is the text of a tool's one content block.
type Answer struct {
	Text    string
	IsError bool
	// MediaType is that of an application's value, and Detail has the code and data of its error.
	MediaType string
	Detail    json.RawMessage
	// folder and cause are for the log.
	folder, cause string
}

// Tool is one entry of the registry.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema      json.RawMessage
	Annotations Annotations
	// Live marks a tool for running applications, whose calls must all reach one process.
	Live bool
	// Handler accepts sloppy arguments. It is called through a Host.
	Handler func(ctx context.Context, call Call, arguments json.RawMessage) Answer

	params parameters
	setup  bool
}

// All returns the tools in the order of the workflow.
func All() []Tool {
	return []Tool{
		forSetup(initializeTool()), forSetup(compileScriptTool()), forSetup(createConfigurationTool()), forSetup(deleteConfigurationTool()),
		configurationsTool(), statusTool(), withBackground(gatherTool()), patchesTool(), explainTool(),
		managePatchesTool(), executionResultsTool(), withBackground(tuningTool()),
		hotspotsTool(), dependenciesTool(), effectsTool(), compareTool(),
		cargoTool(), buildTool(), assemblyTool(), compilersTool(),
		pendingClaimsTool(), claimTool(), listActionsTool(), invokeActionTool(), resourceTool(),
	}
}

var (
	reads    = Annotations{ReadOnly: true}
	replaces = Annotations{Destructive: true, Idempotent: true}
)

// request is a Call with its project.
type request struct {
	Call
	project *project.Project
}

// object is a JSON object of an answer.
type object map[string]any

// setIf adds an optional field.
func (o object) setIf(condition bool, key string, value any) {
	if condition {
		o[key] = value
	}
}

// setText adds a field unless its text is empty.
func (o object) setText(key, text string) {
	o.setIf(text != "", key, text)
}

// addWarnings adds lines to the field "warning".
func (o object) addWarnings(lines ...string) {
	if earlier, _ := o["warning"].(string); earlier != "" {
		lines = append([]string{earlier}, lines...)
	}
	o.setText("warning", strings.TrimSpace(strings.Join(lines, "\n")))
}

// setOutput adds the end of a script's output, and its full length if that is more.
func (o object) setOutput(key, text string) {
	const shown = 2000
	o[key] = project.Tail(text, shown)
	o.setIf(len(text) > shown, key+"_length", len(text))
}

// define makes a tool of a handler whose arguments A has a JSON field for each parameter.
// Fields that the handler returns along with an error go into the error's answer.
func define[A any](name, description string, hints Annotations, own []parameter, handle func(context.Context, request, A) (object, error)) Tool {
	params := append(parameters{{name: "project_path", kind: text, required: true, about: "The project's root folder."}}, own...)
	run := func(ctx context.Context, call Call, raw json.RawMessage) (object, error) {
		var common struct {
			ProjectPath string `json:"project_path"`
		}
		var arguments A
		if err := params.decode(raw, &common, &arguments); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		p, err := project.Open(call.Env, call.Dir, common.ProjectPath)
		if err != nil {
			return nil, err
		}
		p.Cache, p.Purpose, *call.folder = call.Cache, name, p.Root
		fields, err := handle(ctx, request{call, p}, arguments)
		if fields != nil {
			fields["project_path"] = common.ProjectPath
		}
		return fields, err
	}
	return newTool(name, description, hints, params, run)
}

// newTool makes a tool of a handler that decodes its own arguments and needs no project.
func newTool(name, description string, hints Annotations, params parameters, run func(context.Context, Call, json.RawMessage) (object, error)) Tool {
	handler := func(ctx context.Context, call Call, raw json.RawMessage) Answer {
		call.folder = new(call.Dir)
		fields, err := run(ctx, call, raw)
		fields.spellTimestamps(sync.OnceValue(func() *time.Location { return zoneOf(call.Env) }))
		answer := newAnswer(fields, err)
		answer.folder = *call.folder
		return answer
	}
	return Tool{Name: name, Description: description, Schema: params.schema(), Annotations: hints, Handler: handler, params: params}
}

func newAnswer(fields object, err error) Answer {
	if fields == nil {
		fields = object{}
	}
	var cause string
	if err != nil {
		cause = err.Error()
		fields["status"], fields["message"] = "error", cause
	} else if fields["status"] == nil {
		fields["status"] = "success"
	}
	if script := (*project.ScriptError)(nil); errors.As(err, &script) && fields["steps"] == nil {
		fields.setScriptFailure(script)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fields); err != nil {
		return newAnswer(nil, fmt.Errorf("encoding the answer: %w", err))
	}
	return Answer{Text: strings.TrimSpace(text.String()), IsError: err != nil, cause: cause}
}
