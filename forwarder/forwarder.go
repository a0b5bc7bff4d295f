// Package forwarder is the MCP server that an agent starts. It sends calls to the user's daemon if
// there is one, and otherwise runs the same tools in this process. It never starts a daemon.
package forwarder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/cache"
	"lathe/internal/proc"
	"lathe/internal/progress"
	"lathe/internal/rpc"
	"lathe/internal/tools"
)

// MaxLine is the longest message from a client. A longer one ends the session, so it leaves room
// to refuse oversized arguments with an answer.
const MaxLine = 2 * tools.MaxPayload

// ServedBy is the key in a result's _meta whose value is Daemon or InProcess.
const (
	ServedBy  = "lathe/served_by"
	Daemon    = "daemon"
	InProcess = "in_process"
)

// Options describes one agent session.
type Options struct {
	Env        proc.Env
	Dir        string
	Tools      []tools.Tool
	Set        tools.Set
	DaemonPort uint16
	// Log is told when a daemon cannot be used and, with Debug, of every call.
	Log   *log.Logger
	Debug bool
}

// Forwarder serves any number of clients in the name of one caller.
type Forwarder struct {
	Options
	// MCP has the tools, and awaits a transport.
	MCP *mcp.Server

	// ctx ends with the Forwarder.
	ctx    context.Context
	stop   context.CancelFunc
	host   *tools.Host
	finder *finder
	// Calls hold running for reading, so that taking it waits for them.
	running sync.RWMutex
}

// Serve answers one client until it disconnects or ctx is done, and then cleans up as Close does.
func Serve(ctx context.Context, transport mcp.Transport, o Options) error {
	f := New(ctx, o)
	defer f.Close()
	if err := f.MCP.Run(f.ctx, transport); !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// New returns a Forwarder that the caller must Close. Its calls end when ctx is done.
func New(ctx context.Context, o Options) *Forwarder {
	ctx, stop := context.WithCancel(ctx)
	f := &Forwarder{Options: o, ctx: ctx, stop: stop, host: tools.NewHost(o.Tools, cache.InMemory()), finder: &finder{ctx: ctx, options: o}}
	f.MCP = mcp.NewServer(&mcp.Implementation{Name: "lathe", Version: rpc.Version()}, &mcp.ServerOptions{Instructions: o.Set.Instructions()})
	hidden := map[string]tools.Tool{}
	for _, tool := range o.Tools {
		if !o.Set.Offers(tool) {
			hidden[tool.Name] = tool
			continue
		}
		f.MCP.AddTool(describe(tool), func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return f.handle(ctx, tool, request), nil
		})
	}
	// The host refuses a hidden tool with the reason, where the SDK would call it unknown.
	f.MCP.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, isCall := request.(*mcp.CallToolRequest); isCall && call.Params != nil {
				if tool, isHidden := hidden[call.Params.Name]; isHidden {
					return f.handle(ctx, tool, call), nil
				}
			}
			return next(ctx, method, request)
		}
	})
	return f
}

// Close returns once every call and job in this process has ended its processes and removed its scratch copies.
func (f *Forwarder) Close() {
	f.stop()
	f.running.Lock()
	defer f.running.Unlock()
	f.host.Close()
	f.finder.search.Wait()
}

func describe(tool tools.Tool) *mcp.Tool {
	hints := &mcp.ToolAnnotations{ReadOnlyHint: tool.Annotations.ReadOnly, IdempotentHint: tool.Annotations.Idempotent, OpenWorldHint: new(tool.Annotations.OpenWorld)}
	if !tool.Annotations.ReadOnly {
		hints.DestructiveHint = new(tool.Annotations.Destructive)
	}
	return &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema, Annotations: hints}
}

// Call runs a tool for a client that does not speak MCP.
func (f *Forwarder) Call(ctx context.Context, tool tools.Tool, arguments json.RawMessage) tools.Answer {
	answer, _ := f.run(ctx, tool, arguments, nil)
	return answer
}

// Follow is Call with progress. It also says where the call ran: Daemon or InProcess.
func (f *Forwarder) Follow(ctx context.Context, tool tools.Tool, arguments json.RawMessage, report progress.Func) (answer tools.Answer, servedBy string) {
	return f.run(ctx, tool, arguments, report)
}

func (f *Forwarder) run(ctx context.Context, tool tools.Tool, arguments []byte, report progress.Func) (answer tools.Answer, servedBy string) {
	f.running.RLock()
	defer f.running.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.ctx, cancel)()

	answer, servedBy = f.route(ctx, tool, arguments, report)
	if f.Debug {
		f.Log.Printf("%s with %.1000q, served by %s: %.1000q", tool.Name, arguments, servedBy, answer.Text)
	}
	return answer, servedBy
}

func (f *Forwarder) handle(ctx context.Context, tool tools.Tool, request *mcp.CallToolRequest) *mcp.CallToolResult {
	var report progress.Func
	if token := request.Params.GetProgressToken(); token != nil {
		r := startRelay(heartbeatInterval, func(params mcp.ProgressNotificationParams) {
			params.ProgressToken = token
			_ = request.Session.NotifyProgress(ctx, &params) // A client that has gone cancels the call.
		})
		defer r.stop()
		report = r.update
	}
	answer, servedBy := f.run(ctx, tool, request.Params.Arguments, report)
	// No structured content: given that, several clients hide the text from the model.
	return &mcp.CallToolResult{Meta: mcp.Meta{ServedBy: servedBy}, Content: []mcp.Content{&mcp.TextContent{Text: answer.Text}}, IsError: answer.IsError}
}

// route runs a call here if the daemon does not, unless that might do its work twice.
func (f *Forwarder) route(ctx context.Context, tool tools.Tool, arguments []byte, report progress.Func) (answer tools.Answer, servedBy string) {
	// Oversized arguments would break the stream, and the host here refuses them as well.
	if daemon := f.finder.daemon(); daemon != nil && len(arguments) <= tools.MaxPayload {
		switch answer, err := daemon.call(ctx, tool.Name, arguments, report); {
		case err == nil:
			return answer, Daemon
		case ctx.Err() != nil:
			return tools.Failure(ctx.Err()), Daemon
		case !errors.Is(err, errNotSent) && !tool.Annotations.ReadOnly:
			return tools.Failure(fmt.Errorf("the daemon stopped answering during %s (%w). The call may have done some or all of its work, "+
				"and was not repeated: look at get_project_status, then call it again if need be", tool.Name, err)), Daemon
		}
	}
	return f.host.Run(ctx, tools.Call{Env: f.Env, Dir: f.Dir, Set: f.Set, Progress: report}, tool.Name, arguments), InProcess
}
