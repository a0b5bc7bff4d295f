package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/tesseron"
	"lathe/sdk/go/wire"
)

const oldRevision, newRevision = "2025-06-18", "2026-07-28"

// counterApp is a running application, whose screen shows what happens to it.
type counterApp struct {
	*tesseron.Host
	screen *transcript

	mutex sync.Mutex
	count int
	emit  func(any)
}

func (s site) startCounter() *counterApp {
	app := &counterApp{screen: &transcript{}, emit: func(any) {}}
	app.Host = tesseron.New(tesseron.App{ID: "counter"}, tesseron.Options{
		ManifestDir: wire.InstancesDir(s.env.Get("HOME")), Logger: slog.New(slog.NewTextHandler(app.screen, nil)),
		OnEvent: func(e tesseron.Event) {
			if e.Kind == tesseron.Welcomed {
				fmt.Fprintln(app.screen, "Claim code:", e.ClaimCode)
			}
		},
	})
	pt.Check(s.t, errors.Join(
		tesseron.AddAction(app.Host, tesseron.Action{Name: "add"}, app.add),
		tesseron.AddAction(app.Host, tesseron.Action{Name: "interview"}, interview),
		tesseron.AddAction(app.Host, tesseron.Action{Name: "crash"}, func(context.Context, *tesseron.Call, struct{}) (any, error) { panic("a secret") }),
		tesseron.AddAction(app.Host, tesseron.Action{Name: "wait"}, func(ctx context.Context, _ *tesseron.Call, _ struct{}) (any, error) {
			fmt.Fprintln(app.screen, "waiting")
			<-ctx.Done()
			fmt.Fprintln(app.screen, context.Cause(ctx))
			return nil, nil
		}),
		app.AddResource(tesseron.Resource{Name: "count://now", Read: app.read, Subscribe: app.watch}),
		app.Listen(),
	))
	s.t.Cleanup(func() { pt.Check(s.t, app.Close()) })
	return app
}

func (app *counterApp) add(_ context.Context, _ *tesseron.Call, in struct {
	By int `json:"by"`
}) (int, error) {
	app.mutex.Lock()
	defer app.mutex.Unlock()
	app.count += in.By
	app.emit(app.count)
	return app.count, nil
}

func (app *counterApp) read(context.Context) (any, error) {
	app.mutex.Lock()
	defer app.mutex.Unlock()
	return app.count, nil
}

func (app *counterApp) watch(emit func(any)) func() {
	app.mutex.Lock()
	defer app.mutex.Unlock()
	app.emit = emit
	return func() { fmt.Fprintln(app.screen, "torn down") }
}

// interview uses every way back to the client, one after the other.
func interview(ctx context.Context, call *tesseron.Call, _ struct{}) (string, error) {
	call.Progress(tesseron.Progress{Percent: new(25.0), Message: "asking"})
	if agreed, err := call.Confirm(ctx, "Ready?"); !agreed {
		return "not confirmed", err
	}
	name, err := tesseron.Elicit[tesseron.Response](ctx, call, "Name?", nil)
	if err != nil {
		return "", err
	}
	greeting, err := tesseron.Sample[string](ctx, call, tesseron.Prompt{Text: "Greet " + name.Response})
	call.Log(slog.LevelWarn, "greeted", nil)
	call.Progress(tesseron.Progress{Percent: new(100.0), Message: "done"})
	return greeting, err
}

var claimCode = regexp.MustCompile(`Claim code: (\w{4}-\w\w)`)

// codeOn waits for the nth code on an application's screen.
func codeOn(t testing.TB, screen *transcript, n int) string {
	t.Helper()
	eventually(t, "a code is shown", func() bool { return len(claimCode.FindAllString(screen.String(), -1)) >= n })
	return claimCode.FindAllStringSubmatch(screen.String(), -1)[n-1][1]
}

// user is an MCP client whose user and model answer everything. heard has its notifications.
type user struct {
	*mcp.ClientSession
	t     testing.TB
	heard *transcript
	// stderr is that of its own lathe process.
	stderr *transcript
}

// connectUser lets adjust change the client's options.
func connectUser(t testing.TB, transport mcp.Transport, revision string, adjust ...func(*mcp.ClientOptions)) user {
	u := user{t: t, heard: &transcript{}}
	options := &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if fmt.Fprintln(u.heard, "asked", r.Params.Message); r.Params.Message == "Name?" {
				return &mcp.ElicitResult{Action: "accept", Content: object{"response": "Ada"}}, nil
			}
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
		CreateMessageHandler: func(_ context.Context, r *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			text := fmt.Sprintf("%s in %d tokens", r.Params.Messages[0].Content.(*mcp.TextContent).Text, r.Params.MaxTokens)
			return &mcp.CreateMessageResult{Role: "assistant", Model: "echo", Content: &mcp.TextContent{Text: text}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			fmt.Fprintf(u.heard, "%.0f of %.0f %s\n", r.Params.Progress, r.Params.Total, r.Params.Message)
		},
		LoggingMessageHandler: func(_ context.Context, r *mcp.LoggingMessageRequest) {
			fmt.Fprintln(u.heard, r.Params.Logger, r.Params.Level, r.Params.Data)
		},
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) {
			fmt.Fprintln(u.heard, "updated", r.Params.URI)
		},
		ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { fmt.Fprintln(u.heard, "tools changed") },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { fmt.Fprintln(u.heard, "resources changed") },
	}
	for _, change := range adjust {
		change(options)
	}
	u.ClientSession = pt.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision}))
	t.Cleanup(func() { _ = u.Close() }) // The test may have closed it.
	if revision == oldRevision {
		pt.Check(t, u.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "info"}))
	}
	return u
}

// startUser returns a client with a lathe of its own, whose calls are served in the given way.
func (s site) startUser(mode, revision string, adjust ...func(*mcp.ClientOptions)) user {
	p := s.command()
	transport := &mcp.IOTransport{Reader: pt.Must(p.StdoutPipe()), Writer: pt.Must(p.StdinPipe())}
	pt.Check(s.t, p.Start())
	s.t.Cleanup(func() { p.checkEnding(s.t) })
	u := connectUser(s.t, transport, revision, adjust...)
	u.stderr = p.log
	u.awaitMode(mode)
	return u
}

func (u user) awaitMode(mode string) {
	u.t.Helper()
	eventually(u.t, "calls are served by "+mode, func() bool { return u.try(u.t.Context(), "get_project_status", nil).servedBy == mode })
}

// try puts an error's structured content after its text.
func (u user) try(ctx context.Context, tool string, arguments object) reply {
	params := &mcp.CallToolParams{Name: tool, Arguments: arguments, Meta: mcp.Meta{mcp.MetaKeyLogLevel: "info"}}
	params.SetProgressToken(tool)
	result, err := u.CallTool(ctx, params)
	if err != nil {
		return reply{err: err}
	}
	r := reply{text: result.Content[0].(*mcp.TextContent).Text, servedBy: result.Meta["lathe/served_by"]}
	if result.IsError {
		r.text += " " + string(pt.Must(json.Marshal(result.StructuredContent)))
		r.err = errors.New(r.text)
	}
	return r
}

func (u user) start(tool string, arguments object) <-chan reply {
	done := make(chan reply, 1)
	go func() { done <- u.try(u.t.Context(), tool, arguments) }()
	return done
}

func (u user) expect(tool string, arguments object, parts ...string) reply {
	u.t.Helper()
	r := u.try(u.t.Context(), tool, arguments)
	r.check(u.t, fmt.Sprint(r.servedBy), parts...)
	return r
}

// claim uses the nth code that an application shows.
func (u user) claim(screen *transcript, n int) reply {
	u.t.Helper()
	u.expect("tesseron__list_pending_claims", nil, "pending_claims")
	return u.expect("tesseron__claim_session", object{"code": strings.ToLower(codeOn(u.t, screen, n))}, succeeded)
}

func (u user) hasTool(name string) bool {
	for tool, err := range u.Tools(u.t.Context(), nil) {
		if pt.Check(u.t, err); tool.Name == name {
			return true
		}
	}
	return false
}

// awaitNews repeats a change until the client hears of it, since a newer client does not wait for its subscriptions to begin.
func (u user) awaitNews(news string, change func()) {
	u.t.Helper()
	before := strings.Count(u.heard.String(), news)
	eventually(u.t, "the client hears "+news, func() bool {
		change()
		time.Sleep(100 * time.Millisecond) // The SDK holds a notification back for as long as changes keep coming.
		return strings.Count(u.heard.String(), news) > before
	})
}
