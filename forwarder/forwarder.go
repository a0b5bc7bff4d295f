// Package forwarder is the MCP server that an agent starts. It runs the registry's tools in
// this process, with the environment and directory that the agent gave it.
package forwarder

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/proc"
	"lathe/internal/tools"
)

// Options describes one agent session.
type Options struct {
	Version string
	Env     proc.Env
	Dir     string
}

// Serve answers one client until it disconnects or ctx is done. It returns once every call has
// ended its processes and removed its scratch copies.
func Serve(ctx context.Context, transport mcp.Transport, o Options) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "lathe", Version: o.Version}, &mcp.ServerOptions{Instructions: tools.Instructions})
	// Calls hold this for reading, so that taking it waits for them.
	var running sync.RWMutex
	ctx, stop := context.WithCancel(ctx)
	for _, tool := range tools.All() {
		server.AddTool(describe(tool), func(callCtx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			running.RLock()
			defer running.RUnlock()
			callCtx, cancel := context.WithCancel(callCtx)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			return call(callCtx, tool, request, o), nil
		})
	}
	err := server.Run(ctx, transport)
	stop()
	running.Lock()
	defer running.Unlock()
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func describe(tool tools.Tool) *mcp.Tool {
	hints := &mcp.ToolAnnotations{ReadOnlyHint: tool.Annotations.ReadOnly, IdempotentHint: tool.Annotations.Idempotent, OpenWorldHint: new(false)}
	if !tool.Annotations.ReadOnly {
		hints.DestructiveHint = new(tool.Annotations.Destructive)
	}
	return &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema, Annotations: hints}
}

func call(ctx context.Context, tool tools.Tool, request *mcp.CallToolRequest, o Options) *mcp.CallToolResult {
	c := tools.Call{Env: o.Env, Dir: o.Dir}
	if token := request.Params.GetProgressToken(); token != nil {
		r := startRelay(heartbeatInterval, func(params mcp.ProgressNotificationParams) {
			params.ProgressToken = token
			_ = request.Session.NotifyProgress(ctx, &params) // A client that has gone cancels the call.
		})
		defer r.stop()
		c.Progress = r.update
	}
	answer := tool.Handler(ctx, c, request.Params.Arguments)
	// No structured content: given that, several clients hide the text from the model.
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer.Text}}, IsError: answer.IsError}
}
