package forwarder

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Revisions of MCP are dates, so they sort. From firstWithRounds on, a server sends no requests.
const lastWithRequests, firstWithRounds = "2025-11-25", "2026-07-28"

func asksInRounds(connection *mcp.ServerSession) bool {
	params := connection.InitializeParams()
	return params == nil || params.ProtocolVersion >= firstWithRounds
}

// renewal marks the context of a listen that the client did not send.
type renewal struct{}

// mendRevisions works around two faults of the SDK, v1.8.0. A client that initializes with a newer
// revision is answered with an older one, but then treated as new. And the end of any
// subscriptions/listen, such as that of one resource, stops the list changes that another asked for.
func mendRevisions(server *mcp.Server) mcp.Middleware {
	server.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if ctx.Value(renewal{}) != nil {
				return nil, nil // It was acknowledged the first time.
			}
			return next(ctx, method, request)
		}
	})
	// renewers has, for each connection that listens for list changes, the channel that renews that.
	var renewers sync.Map
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if params, ok := request.GetParams().(*mcp.InitializeParams); ok && params != nil {
				params.ProtocolVersion = min(params.ProtocolVersion, lastWithRequests)
			}
			listen, ok := request.(*mcp.SubscriptionsListenRequest)
			if !ok || listen.Params == nil || listen.Params.Notifications == nil {
				return next(ctx, method, request)
			}
			lists := *listen.Params.Notifications
			if lists.ResourceSubscriptions = nil; lists.ToolsListChanged || lists.ResourcesListChanged {
				ctx, cancel := context.WithCancel(context.WithValue(ctx, renewal{}, true))
				defer cancel()
				renew := make(chan struct{}, 1)
				renewers.Store(listen.Session, renew)
				defer renewers.CompareAndDelete(listen.Session, renew)
				again := &mcp.SubscriptionsListenRequest{Session: listen.Session, Params: &mcp.SubscriptionsListenParams{Notifications: &lists}}
				go restartOn(ctx, renew, func(ctx context.Context) { _, _ = next(ctx, method, again) })
			} else if renew, listening := renewers.Load(listen.Session); listening {
				defer func() {
					select {
					case renew.(chan struct{}) <- struct{}{}:
					default:
					}
				}()
			}
			return next(ctx, method, request)
		}
	}
}

// restartOn starts run at each signal, having ended its last run.
func restartOn(ctx context.Context, signals <-chan struct{}, run func(context.Context)) {
	for end := func() {}; ; {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		end()
		var running sync.WaitGroup
		ctx, cancel := context.WithCancel(ctx)
		running.Go(func() { run(ctx) })
		end = func() { cancel(); running.Wait() }
	}
}
