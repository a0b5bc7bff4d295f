// Package forwarder is the MCP server that an agent starts. It sends calls to the user's daemon if
// there is one, and otherwise runs the same tools in this process. It never starts a daemon.
package forwarder

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"sync"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/cache"
	"lathe/internal/base/proc"
	"lathe/internal/base/progress"
	"lathe/internal/frontend/tools"
	"lathe/internal/tesseron/apps"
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
	// MCP has the tools, and awaits a transport. Its clients and those of Call are one agent session.
	MCP *mcp.Server

	// ctx ends with the Forwarder.
	ctx  context.Context
	stop context.CancelFunc
	host *tools.Host
	// own is the session of MCP, whose finder also serves every call that is not about applications.
	own *session
	// others counts the sessions of NewSession that have begun and not ended.
	others sync.WaitGroup
	// Calls hold running for reading, so that taking it waits for them.
	running sync.RWMutex
}

// Serve answers one client until it disconnects or ctx is done, and then cleans up as Close does.
func Serve(ctx context.Context, transport mcp.Transport, o Options) error {
	f := New(ctx, o)
	defer f.Close()
	// A client that leaves with a subscription open may not stay to read its end.
	if err := f.MCP.Run(f.ctx, transport); !errors.Is(err, io.EOF) && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// New returns a Forwarder that the caller must Close. Its calls end when ctx is done.
func New(ctx context.Context, o Options) *Forwarder {
	ctx, stop := context.WithCancel(ctx)
	f := &Forwarder{Options: o, ctx: ctx, stop: stop, host: tools.NewHost(o.Tools, cache.InMemory())}
	f.host.Gateway.Show = func(line string) { o.Log.Print(line) }
	f.own = f.newSession()
	f.own.begin()
	f.MCP = f.own.server
	return f
}

// NewSession returns a server for one connection, whose claims on applications are its own and end with it.
func (f *Forwarder) NewSession() *mcp.Server {
	s := f.newSession()
	var connected sync.Once
	s.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			connected.Do(func() { s.beginFor(request.GetSession().(*mcp.ServerSession)) })
			return next(ctx, method, request)
		}
	})
	return s.server
}

// Close returns once every call and job in this process has ended its processes and removed its scratch copies.
func (f *Forwarder) Close() {
	f.stop()
	f.running.Lock()
	defer f.running.Unlock()
	f.own.end()
	f.others.Wait()
	f.host.Close()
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
	return f.own.run(ctx, tool, arguments, apps.Client{Progress: report})
}
