package forwarder

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/base/version"
	"lathe/internal/frontend/tools"
	"lathe/internal/tesseron/apps"
)

func (s *session) newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "lathe", Version: version.Name()}, &mcp.ServerOptions{
		Instructions: s.Set.Instructions(), SubscribeHandler: s.subscribe, UnsubscribeHandler: s.unsubscribe,
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	server.AddResourceTemplate(resourceTemplate, s.read)
	registry := map[string]tools.Tool{}
	for _, tool := range s.Tools {
		if registry[tool.Name] = tool; s.lists(tool) {
			server.AddTool(describe(tool), s.handler(tool))
		}
	}
	// A hidden tool, or one of an application that has gone, is refused with the reason. The SDK would call it unknown.
	unlisted := func(name string) (tools.Tool, bool) {
		if tool, known := registry[name]; known {
			return tool, !s.lists(tool)
		} else if !strings.Contains(name, apps.Separator) || s.offers(name) {
			return tool, false
		}
		return tools.SessionTool(name)
	}
	server.AddReceivingMiddleware(mendRevisions(server), func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, isCall := request.(*mcp.CallToolRequest); isCall && call.Params != nil {
				if tool, isUnlisted := unlisted(call.Params.Name); isUnlisted {
					// Only a result that passes through the SDK gets the type that newer clients expect.
					ctx, call.Params.Name = context.WithValue(ctx, unlistedTool{}, tool), s.anyListed().Name
				}
			}
			return next(ctx, method, request)
		}
	})
	return server
}

// unlistedTool is the key in a call's context for the tool that it really asked for.
type unlistedTool struct{}

// anyListed returns a tool that the server always has, or the zero Tool.
func (s *session) anyListed() tools.Tool {
	if i := slices.IndexFunc(s.Tools, s.lists); i >= 0 {
		return s.Tools[i]
	}
	return tools.Tool{}
}

func (s *session) lists(tool tools.Tool) bool {
	return s.Set.Offers(tool) && (!tool.Live || tool.Name == tools.ClaimTool || apps.SurfaceOf(s.Env).Generic)
}

func describe(tool tools.Tool) *mcp.Tool {
	hints := &mcp.ToolAnnotations{ReadOnlyHint: tool.Annotations.ReadOnly, IdempotentHint: tool.Annotations.Idempotent, OpenWorldHint: new(tool.Annotations.OpenWorld)}
	if !tool.Annotations.ReadOnly {
		hints.DestructiveHint = new(tool.Annotations.Destructive)
	}
	return &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema, Annotations: hints}
}

func (s *session) handler(listed tools.Tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		tool, isUnlisted := ctx.Value(unlistedTool{}).(tools.Tool)
		if !isUnlisted {
			tool = listed
		}
		if tool.Live {
			return s.converse(ctx, tool, request), nil
		}
		var client apps.Client
		if request.Params.GetProgressToken() != nil {
			r := startRelay(heartbeatInterval, round{ctx, request}.notifyProgress)
			defer r.stop()
			client.Progress = r.update
		}
		return resultOf(s.run(ctx, tool, request.Params.Arguments, client)), nil
	}
}

// round is a client's request that has not been answered.
type round struct {
	ctx context.Context
	*mcp.CallToolRequest
}

func (r round) notifyProgress(params mcp.ProgressNotificationParams) {
	if params.ProgressToken = r.Params.GetProgressToken(); params.ProgressToken != nil {
		_ = r.Session.NotifyProgress(r.ctx, &params) // A client that has gone cancels the call.
	}
}

// resultOf gives structured content only with an error: given that, several clients hide the text from the model.
func resultOf(answer tools.Answer, servedBy string) *mcp.CallToolResult {
	result := &mcp.CallToolResult{Meta: mcp.Meta{ServedBy: servedBy}, Content: []mcp.Content{&mcp.TextContent{Text: answer.Text}}, IsError: answer.IsError}
	if len(answer.Detail) > 0 {
		result.StructuredContent = answer.Detail
	}
	return result
}
