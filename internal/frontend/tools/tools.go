// Package tools is the registry of lathe's tools: arguments in, JSON out. It knows nothing of
// MCP's transport, and takes environment and directory from each Call, so any process can serve any caller.
package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"lathe/cache"
	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/jobs"
	"lathe/internal/tesseron/apps"
	"lathe/internal/workspace/project"
)

// instructions tells an agent how the tools fit together. Some clients cut it at 2048 characters.
const instructions = `lathe makes a sequential C or C++ program faster: it finds the loops and recursions that can run in parallel, writes OpenMP patches, measures them and applies those that pay.

Start with parallelize: give it the file or folder and the input that matters. It answers with the speed-up, the diff and its assumptions. With apply=true it writes the patch; then add the flag that it names to the project's own build.

For more control:
1. initialize_discopop_directory, and set_compile_script with the project's own build.
2. create_execution_configuration: a small input for profiling, and a realistic one for tuning.
3. gather_data with the small one, and both as hotspot_config_names. Its hot_loops has the verdicts that matter.
4. explain_parallelization gives every reason for a refusal. get_parallelization_suggestions lists the rest.
5. run_auto_tuning with the realistic one and apply=true.

To check OpenMP that you or the user wrote: check_parallelization. To measure any edit: run_configuration with against. To understand code: get_hotspots, get_data_dependencies, get_side_effects. To check a refactoring: gather_data before and after it, then compare_side_effects. To drive a running application: tesseron__list_pending_claims.

Rules:
- Use the tools. Never read or edit .discopop yourself.
- Let the tuner choose and apply: many correct pragmas make a program slower.
- If your calls time out, pass background=true.
- Builds and runs happen in a scratch copy. Only applying or rolling back changes the sources.
- A proved or guarded patch holds on every input. An observed one rests on its assumes: tell the user those.
- Pass allow only with the user's consent, since it changes the output.
- After editing sources, clear applied patches with manage_patches and analyse again. Suggestion ids stay the same.
- get_project_status names the next step. If the project is inconsistent, initialize_discopop_directory with reset=true mends it.`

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
	// zone is the caller's time zone.
	zone func() *time.Location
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
	// Remarks are the answer.Remarks before their remedies were worded for an agent, as they are in Text.
	Remarks json.RawMessage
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
		forSetup(parallelizeTool()), configurationsTool(), statusTool(), withBackground(gatherTool()), suggestionsTool(), patchesTool(), explainTool(),
		managePatchesTool(), executionResultsTool(), withBackground(tuningTool()), withBackground(checkTool()), withBackground(measureTool()),
		hotspotsTool(), dependenciesTool(), effectsTool(), compareTool(),
		cargoTool(), buildTool(), assemblyTool(), runCodeTool(), compilersTool(),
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

// object is a JSON object of a schema or of arguments.
type object map[string]any

// setIf adds an optional field.
func (o object) setIf(condition bool, key string, value any) {
	if condition {
		o[key] = value
	}
}

// reply is a pointer to one of the structs in package answer.
type reply interface {
	comparable
	answer.Any
}

// define makes a tool of a handler whose arguments A has a JSON field for each parameter.
// An answer that the handler returns along with an error becomes the error's answer.
func define[A any, R reply](name, description string, hints Annotations, own []parameter, handle func(context.Context, request, A) (R, error)) Tool {
	type arguments struct {
		ProjectPath string `json:"project_path"`
	}
	params := append(parameters{{name: "project_path", kind: text, required: true, about: "The project's root folder."}}, own...)
	return newTool(name, description, hints, params, func(ctx context.Context, call Call, raw json.RawMessage) (none R, _ error) {
		var common arguments
		var args A
		if err := params.decode(raw, &common, &args); err != nil {
			return none, fmt.Errorf("%s: %w", name, err)
		}
		p, err := project.Open(call.Env, call.Dir, common.ProjectPath)
		if err != nil {
			return none, err
		}
		result, err := handle(ctx, call.about(p, name), args)
		if result != none {
			result.Common().ProjectPath = common.ProjectPath
		}
		return result, err
	})
}

// about gives the call the project that a tool works on.
func (c Call) about(p *project.Project, tool string) request {
	p.Cache, p.Purpose, *c.folder = c.Cache, tool, p.Root
	return request{c, p}
}

// newTool makes a tool of a handler that decodes its own arguments and needs no project.
func newTool[R reply](name, description string, hints Annotations, params parameters, run func(context.Context, Call, json.RawMessage) (R, error)) Tool {
	handler := func(ctx context.Context, call Call, raw json.RawMessage) (encoded Answer) {
		call.folder, call.zone = new(call.Dir), sync.OnceValue(func() *time.Location { return zoneOf(call.Env) })
		var none R
		if result, err := run(ctx, call, raw); result == none {
			encoded = Failure(err)
		} else {
			encoded = newAnswer(result, err)
		}
		encoded.folder = *call.folder
		return encoded
	}
	return Tool{Name: name, Description: description, Schema: params.schema(), Annotations: hints, Handler: handler, params: params}
}

// Failure is the answer for an error.
func Failure(err error) Answer {
	return newAnswer(&answer.Head{ScriptFailure: scriptFailure(err)}, err)
}

// newAnswer encodes a result for an agent.
func newAnswer(result answer.Any, err error) Answer {
	head := result.Common()
	if head.Status = cmp.Or(head.Status, answer.Success); err != nil {
		head.Status, head.Message = answer.Error, say(err)
	}
	encoded := Answer{IsError: err != nil, Remarks: encode(head.Remarks)}
	if head.Remarks = head.In(Wording); err != nil {
		encoded.cause = head.Message.String()
	}
	if listing, isText := result.(*answer.Listing); isText && err == nil {
		encoded.Text = listing.String()
	} else {
		encoded.Text = string(encode(result))
	}
	return encoded
}

// encode panics for a value that JSON cannot hold, such as NaN, which the Host reports as a fault in lathe.
func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Errorf("encoding the answer: %w", err))
	}
	return bytes.TrimSpace(text.Bytes())
}

// Read decodes an answer, with its remedies left for the reader to word.
func (a Answer) Read(into answer.Any) error {
	if err := json.Unmarshal([]byte(a.Text), into); err != nil || a.Remarks == nil {
		return err
	}
	return json.Unmarshal(a.Remarks, &into.Common().Remarks)
}
