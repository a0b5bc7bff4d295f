package tools_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/cache"
	"lathe/daemon"
	"lathe/forwarder"
	"lathe/internal/base/home"
	"lathe/internal/frontend/tools"
	pt "lathe/internal/testutil/projecttest"
)

func init() { tools.Forward = forward }

// ports has the port of the daemon for each state folder.
var ports sync.Map

func daemonFor(t *testing.T, caller tools.Call) uint16 {
	home := pt.Must(home.Dir(caller.Env))
	if port, running := ports.Load(home); running {
		return port.(uint16)
	}
	listener, stopped := pt.Must(daemon.Listen(0)), make(chan error)
	options := daemon.Options{Home: home, CacheSize: cache.MinBudget, Tools: tools.All(), Log: log.New(io.Discard, "", 0)}
	go func() { stopped <- daemon.Serve(t.Context(), listener, options) }()
	t.Cleanup(func() { pt.Check(t, <-stopped) })
	port := uint16(listener.Addr().(*net.TCPAddr).Port)
	ports.Store(home, port)
	return port
}

// forward opens a session for each call, since tests change the caller between calls.
func forward(t *testing.T, caller tools.Call, name string, arguments json.RawMessage) tools.Answer {
	options := forwarder.Options{
		Env: caller.Env, Dir: caller.Dir, Set: caller.Set, Tools: tools.All(), DaemonPort: daemonFor(t, caller), Log: log.New(t.Output(), "", 0),
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if result := callIfForwarded(t.Context(), options, &mcp.CallToolParams{Name: name, Arguments: arguments}); result != nil {
			if result.Meta[forwarder.ServedBy] != forwarder.Daemon {
				t.Errorf("%s was served by %v", name, result.Meta[forwarder.ServedBy])
			}
			return tools.Answer{Text: result.Content[0].(*mcp.TextContent).Text, IsError: result.IsError}
		}
	}
	t.Fatal("the daemon was not found")
	return tools.Answer{}
}

// callIfForwarded returns nil while the daemon is still starting.
func callIfForwarded(ctx context.Context, options forwarder.Options, params *mcp.CallToolParams) *mcp.CallToolResult {
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	var served sync.WaitGroup
	served.Go(func() { _ = forwarder.Serve(ctx, serverEnd, options) }) // A failure shows at the client.
	defer served.Wait()
	session := pt.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, clientEnd, nil))
	defer session.Close()
	if pt.Must(session.CallTool(ctx, &mcp.CallToolParams{Name: "get_project_status"})).Meta[forwarder.ServedBy] != forwarder.Daemon {
		return nil
	}
	return pt.Must(session.CallTool(ctx, params))
}
