package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"lathe/internal/frontend/answer"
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
			claim := &answer.Claim{
				AppID: app.AppID, Name: app.Name, Tools: tools, WithoutTools: len(app.Actions) - len(tools),
				Resources: uris, ResourcesOmitted: len(app.Resources) - len(uris),
			}
			if apps.SurfaceOf(call.Env).Generic {
				claim.NextStep = say("Call these tools. If you do not see one, use tesseron__list_actions and tesseron__invoke_action.")
			}
			return newAnswer(claim, nil)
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
			result := &answer.PendingClaims{Pending: pending, Unreachable: answer.First(unreachable, shown), UnreachableOmitted: max(0, len(unreachable)-shown)}
			if result.NextStep = say("Ask the user to start the application. It will show a code for ", ClaimTool, "."); len(pending) > 0 {
				result.NextStep = say("Ask the user for the code, which ", apps.WhereCodesAre, ". Then call ", ClaimTool, ".")
			}
			return newAnswer(result, nil)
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
func describeApps(listings []apps.Listing, whole bool) *answer.Apps {
	result := &answer.Apps{Server: "lathe", Sessions: []answer.App{}}
	room := &listing{result, whole, 24_000, 12_000}
	for _, app := range listings {
		session := answer.App{AppID: app.AppID, Name: app.Name, Origin: app.Origin, Actions: []apps.Action{}, Resources: []answer.Resource{}}
		for _, a := range app.Actions {
			session.Actions = appendFitting(room, session.Actions, a, apps.Action{Name: a.Name})
		}
		for _, r := range app.Resources {
			details := &answer.ResourceDetails{URI: r.URI, Description: r.Description, Subscribable: r.Subscribable}
			details.ReadVia = answer.Call{Tool: readResourceTool, Args: map[string]string{"app_id": app.AppID, "name": r.Name}}
			session.Resources = appendFitting(room, session.Resources, answer.Resource{Name: r.Name, ResourceDetails: details}, answer.Resource{Name: r.Name})
		}
		result.Sessions = append(result.Sessions, session)
	}
	if len(listings) == 0 {
		result.NextStep = say("No claimed application is connected: call tesseron__list_pending_claims.")
	} else if result.Shortened+result.Omitted > 0 {
		result.NextStep = say("Give app_id and action for one action's details.")
	}
	return result
}

// listing is an answer with the room that it has left.
type listing struct {
	*answer.Apps
	unlimited      bool
	details, names budget
}

func appendFitting[T any](l *listing, items []T, detailed, short T) []T {
	switch {
	case l.unlimited || l.details.admits(detailed):
		return append(items, detailed)
	case l.names.admits(short):
		l.Shortened++
		return append(items, short)
	}
	l.Omitted++
	return items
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
	detail := answer.AppError{Code: failure.Code, DataOmitted: len(data) > maxAppError}
	if failure.Data != nil && !detail.DataOmitted {
		detail.Data = data
	}
	message := fmt.Sprintf("%.*s", maxAppError, cmp.Or(failure.Message, fmt.Sprint("the application answered with the error ", failure.Code)))
	result := Answer{Text: message, IsError: true, cause: message}
	result.Detail, _ = wire.Marshal(detail)
	if failure.Code == wire.InputValidation && failure.Data != nil {
		result.Text += fmt.Sprintf(": %.4000s", data)
	}
	return result
}
