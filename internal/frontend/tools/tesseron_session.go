package tools

import (
	"context"
	"encoding/json"
	"strings"

	"lathe/internal/tesseron/apps"
)

// These are MCP's requests about resources, which travel as calls whose arguments are the bare URI.
const (
	ReadResource = "resources/read"
	Subscribe    = "resources/subscribe"
	Unsubscribe  = "resources/unsubscribe"
)

// SessionTool returns the tool for a name that is in no registry: a request about a resource, or an
// application's action. None of them starts the search for applications.
func SessionTool(name string) (tool Tool, found bool) {
	tool = Tool{Name: name, Live: true, Annotations: reads}
	switch {
	case name == ReadResource:
		tool.Handler = func(ctx context.Context, call Call, uri json.RawMessage) Answer {
			app, resource, err := apps.ParseURI(string(uri))
			if err != nil {
				return appFailure(err)
			}
			return appAnswer(call.Apps.Read(ctx, app, resource))
		}
	case name == Subscribe:
		tool.Handler = func(ctx context.Context, call Call, uri json.RawMessage) Answer {
			return appAnswer(nil, call.Apps.Subscribe(ctx, string(uri)))
		}
	case name == Unsubscribe:
		tool.Handler = func(_ context.Context, call Call, uri json.RawMessage) Answer {
			call.Apps.Unsubscribe(string(uri))
			return Answer{}
		}
	case strings.Contains(name, apps.Separator):
		tool.Annotations = Annotations{Destructive: true}
		tool.Handler = func(ctx context.Context, call Call, input json.RawMessage) Answer {
			app, action := call.Apps.Resolve(name)
			return invoke(ctx, call, app, action, input)
		}
	}
	return tool, tool.Handler != nil
}
