package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"lathe/internal/tesseron/apps"
	"lathe/sdk/go/wire"
)

// ClaimTool is the one tool for applications that is offered on every surface.
const ClaimTool = "tesseron__claim_session"

const readResourceTool = "tesseron__read_resource"

// Clients end their session at a message that is too long for them, so these bound an application's
// value as it is in a message, and each part of its error.
const maxAppValue, maxAppError = 8 << 20, 64 << 10

var appID = parameter{name: "app_id", kind: text, required: true, about: "The application's id."}

// defineLive makes a tool that starts the session's search for applications.
func defineLive[A any](name, description string, hints Annotations, params parameters, handle func(context.Context, Call, A) Answer) Tool {
	handler := func(ctx context.Context, call Call, raw json.RawMessage) Answer {
		var arguments A
		if err := params.decode(raw, &arguments); err != nil {
			return appFailure(wire.Errorf(wire.InvalidParams, "%s: %v", name, err))
		}
		if err := call.Apps.Start(); err != nil {
			return appFailure(err)
		}
		return handle(ctx, call, arguments)
	}
	return Tool{Name: name, Description: description, Schema: params.schema(), Annotations: hints, Handler: handler, Live: true, params: params}
}

func claimTool() Tool {
	return defineLive(ClaimTool,
		"Connect to a running application with the claim code that it shows its user. Its actions become tools. Ask the user for the code; never guess.",
		Annotations{Idempotent: true}, parameters{{name: "code", kind: text, required: true, about: "Such as AB3X-7K. An empty one only makes applications show theirs."}},
		func(ctx context.Context, call Call, args struct{ Code string }) Answer {
			app, err := call.Apps.Claim(ctx, args.Code, call.Client.Abilities)
			if err != nil {
				return appFailure(err)
			}
			const shown = 100
			tools, uris := []string{}, []string{}
			for _, action := range app.Actions {
				if action.Tool != "" {
					tools = append(tools, action.Tool)
				}
			}
			for _, resource := range app.Resources[:min(len(app.Resources), shown)] {
				uris = append(uris, resource.URI)
			}
			fields := object{"app_id": app.AppID, "name": app.Name, "tools": tools, "resources": uris}
			fields.setIf(len(tools) < len(app.Actions), "actions_without_tools", len(app.Actions)-len(tools))
			fields.setIf(len(uris) < len(app.Resources), "resources_omitted", len(app.Resources)-len(uris))
			fields.setIf(apps.SurfaceOf(call.Env).Generic, "next_step", "Call these tools. If you do not see one, use tesseron__list_actions and tesseron__invoke_action.")
			return newAnswer(fields, nil)
		})
}

func pendingClaimsTool() Tool {
	return defineLive("tesseron__list_pending_claims",
		"Find the user's running Tesseron applications that await a claim. Call it first: it makes each one show its code, which is not listed here.",
		reads, nil,
		func(ctx context.Context, call Call, _ struct{}) Answer {
			pending, unreachable, err := call.Apps.Pending(ctx)
			if err != nil {
				return appFailure(err)
			}
			const shown = 20
			fields := object{"pending_claims": pending, "next_step": "Ask the user to start the application. It will show a code for " + ClaimTool + "."}
			fields.setIf(len(pending) > 0, "next_step", "Ask the user for the code that the application shows, then call "+ClaimTool+".")
			fields.setIf(len(unreachable) > 0, "unreachable", unreachable[:min(len(unreachable), shown)])
			fields.setIf(len(unreachable) > shown, "unreachable_omitted", len(unreachable)-shown)
			return newAnswer(fields, nil)
		})
}

func listActionsTool() Tool {
	type arguments struct {
		AppID  string `json:"app_id"`
		Action string
	}
	return defineLive("tesseron__list_actions", "List the actions, with their input schemas, and the resources of the applications that you have claimed.",
		reads, parameters{{name: "app_id", kind: text, about: "Only this application."}, {name: "action", kind: text, about: "Only this action."}},
		func(ctx context.Context, call Call, args arguments) Answer {
			listings, err := call.Apps.List(ctx, args.AppID)
			if err != nil {
				return appFailure(err)
			}
			for i := range listings {
				if app := &listings[i]; args.Action != "" {
					app.Actions, app.Resources = slices.DeleteFunc(app.Actions, func(a apps.Action) bool { return a.Name != args.Action }), nil
				}
			}
			return newAnswer(describeApps(listings, args.Action != ""), nil)
		})
}

// budget is the room left in an answer.
type budget int

func (b *budget) admits(item any) bool {
	text, _ := json.Marshal(item) // It holds only decoded JSON.
	if len(text) > int(*b) {
		return false
	}
	*b -= budget(len(text))
	return true
}

// describeApps gives the details while they fit, and then only names while those do.
func describeApps(listings []apps.Listing, whole bool) object {
	details, names, shortened, omitted := budget(24_000), budget(12_000), 0, 0
	fit := func(items []any, detailed, short any) []any {
		switch {
		case whole || details.admits(detailed):
			return append(items, detailed)
		case names.admits(short):
			shortened++
			return append(items, short)
		}
		omitted++
		return items
	}
	sessions := []object{}
	for _, app := range listings {
		actions, resources := []any{}, []any{}
		for _, a := range app.Actions {
			actions = fit(actions, a, apps.Action{Name: a.Name})
		}
		for _, r := range app.Resources {
			readVia := object{"tool": readResourceTool, "args": object{"app_id": app.AppID, "name": r.Name}}
			resources = fit(resources, object{"name": r.Name, "uri": r.URI, "description": r.Description, "subscribable": r.Subscribable, "read_via": readVia}, object{"name": r.Name})
		}
		sessions = append(sessions, object{"app_id": app.AppID, "name": app.Name, "origin": app.Origin, "actions": actions, "resources": resources})
	}
	fields := object{"mcp_server_name": "lathe", "sessions": sessions}
	fields.setIf(len(sessions) == 0, "next_step", "No claimed application is connected: call tesseron__list_pending_claims.")
	fields.setIf(shortened > 0, "listed_by_name_only", shortened)
	fields.setIf(omitted > 0, "omitted", omitted)
	fields.setIf(shortened+omitted > 0, "next_step", "Give app_id and action for one action's details.")
	return fields
}

func invokeActionTool() Tool {
	type arguments struct {
		AppID  string `json:"app_id"`
		Action string
		Args   json.RawMessage
	}
	return defineLive("tesseron__invoke_action", "Call an action of an application that you have claimed.", Annotations{Destructive: true},
		parameters{appID, {name: "action", kind: text, required: true, about: "The action's name."}, {name: "args", kind: record, about: "Its input."}},
		func(ctx context.Context, call Call, args arguments) Answer {
			return invoke(ctx, call, args.AppID, args.Action, args.Args)
		})
}

func invoke(ctx context.Context, call Call, app, action string, input json.RawMessage) Answer {
	if len(input) == 0 || string(input) == "null" {
		input = json.RawMessage("{}")
	}
	call.Client.Progress = call.Progress
	return appAnswer(call.Apps.Invoke(ctx, app, action, input, call.Client))
}

func resourceTool() Tool {
	type arguments struct {
		AppID string `json:"app_id"`
		Name  string
	}
	return defineLive(readResourceTool, "Read a resource of an application that you have claimed.", reads,
		parameters{appID, {name: "name", kind: text, required: true, about: "The resource's name."}},
		func(ctx context.Context, call Call, args arguments) Answer {
			return appAnswer(call.Apps.Read(ctx, args.AppID, args.Name))
		})
}

// appAnswer gives a string as it is, and any other value as JSON.
func appAnswer(value json.RawMessage, err error) Answer {
	answer := Answer{Text: cmp.Or(string(value), "null"), MediaType: "application/json"}
	if err != nil {
		return appFailure(err)
	} else if answer.Text[0] == '"' && json.Unmarshal(value, &answer.Text) == nil {
		answer.MediaType = "text/plain"
	}
	if sent, _ := json.Marshal(answer.Text); len(sent) > maxAppValue {
		return appFailure(wire.Errorf(wire.InternalError, "the application did its work, but its answer is over the limit of %d MiB: ask it for less. It begins: %.1000s", maxAppValue>>20, answer.Text))
	}
	return answer
}

// appFailure repeats a validation's issues in the text, which is all that some clients show.
func appFailure(err error) Answer {
	fallback := wire.InternalError
	if errors.Is(err, context.Canceled) {
		fallback = wire.Cancelled
	}
	failure := wire.AsError(err, fallback)
	data, _ := wire.Marshal(failure.Data) // It holds only decoded JSON.
	detail := object{"code": failure.Code}
	detail.setIf(failure.Data != nil && len(data) <= maxAppError, "data", data)
	detail.setIf(len(data) > maxAppError, "data_omitted", true)
	message := fmt.Sprintf("%.*s", maxAppError, cmp.Or(failure.Message, fmt.Sprint("the application answered with the error ", failure.Code)))
	answer := Answer{Text: message, IsError: true, cause: message}
	answer.Detail, _ = wire.Marshal(detail)
	if failure.Code == wire.InputValidation && failure.Data != nil {
		answer.Text += fmt.Sprintf(": %.4000s", data)
	}
	return answer
}
