package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/forwarder"
	"lathe/internal/frontend/web"
	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/tesseron"
	"lathe/sdk/go/wire"
)

const countURI = "tesseron://counter/count://now"

func siteIn(t *testing.T, mode string) site {
	s := newSite(t, pt.Env(t), t.TempDir())
	if mode == forwarder.Daemon {
		s.startDaemon()
	}
	return s
}

func inEachModeAndRevision(t *testing.T, test func(s site, mode, revision string)) {
	for _, revision := range []string{oldRevision, newRevision} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			inEachMode(t, func(t *testing.T, mode string) { test(siteIn(t, mode), mode, revision) })
		})
	}
}

func TestAnAgentUsesAnApplication(t *testing.T) {
	inEachModeAndRevision(t, func(s site, mode, revision string) {
		t, app, u := s.t, s.startCounter(), s.startUser(mode, revision)
		u.expect("counter__add", nil, "claimed no application", `"code":-32009`)
		if app.screen.String() != "" {
			t.Errorf("an idle lathe dialled the application: %s", app.screen)
		}
		u.claim(app.screen, 1).check(t, mode, `"counter__add"`, countURI)
		u.heard.await(t, "tools changed")
		u.heard.await(t, "resources changed")
		u.callActions(app)
		u.watchTheCount(app)

		u.awaitNews("tools changed", func() {
			pt.Check(t, tesseron.AddAction(app.Host, tesseron.Action{Name: "new one"}, interview))
		})
		u.expect("tesseron__list_actions", object{"action": "new one"}, `"mcp_tool_name":"counter__new_one_`)
		pt.Check(t, app.Close())
		eventually(t, "the tools are gone", func() bool { return !u.hasTool("counter__add") })
		u.expect("counter__add", nil, "counter is disconnected", `"code":-32010`)
	})
}

func TestTheTodoExample(t *testing.T) {
	program := filepath.Join(t.TempDir(), "todo")
	build := exec.Command("go", "build", "-o", program, "lathe/sdk/go/examples/todo")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // As for lathe itself, whose build has filled the cache.
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	inEachModeAndRevision(t, func(s site, mode, revision string) {
		t, screen, todo := s.t, &transcript{}, exec.Command(program)
		todo.Env, todo.Stdout = s.env, screen
		pt.Check(t, todo.Start())
		kill := func() { _, _ = todo.Process.Kill(), todo.Wait() } // It may have been killed already.
		t.Cleanup(kill)
		screen.await(t, "Waiting for a gateway")

		u := s.startUser(mode, revision)
		u.claim(screen, 1)
		pt.Check(t, u.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "tesseron://go_todo/todos"}))
		u.expect("go_todo__addTodo", object{"text": "milk"}, `{"id":"t1","text":"milk","done":false}`)
		u.awaitNews("updated tesseron://go_todo/todos", func() { u.expect("go_todo__toggleTodo", object{"id": "t1"}, "milk") })
		u.expect("go_todo__deleteTodo", object{"id": "t1"}, `{"removed":true}`)
		u.heard.await(t, "asked Delete t1?")
		u.expect("tesseron__read_resource", object{"app_id": "go_todo", "name": "todos"}, "[]")

		kill()
		u.expect("go_todo__addTodo", object{"text": "eggs"}, `"code":-32010`)
		eventually(t, "its manifest is deleted", func() bool { return len(pt.Must(os.ReadDir(wire.InstancesDir(s.env.Get("HOME"))))) == 0 })
	})
}

func (u user) callActions(app *counterApp) {
	if !u.hasTool("counter__add") {
		u.t.Error("the action is not among the tools")
	}
	u.expect("counter__add", object{"by": 40}, "40")
	u.expect("tesseron__invoke_action", object{"app_id": "counter", "action": "add", "args": `{"by": 2}`}, "42")
	u.expect("tesseron__read_resource", object{"app_id": "counter", "name": "count://now"}, "42")
	u.expect("tesseron__list_actions", nil, `"mcp_tool_name":"counter__add"`, `"required":["by"]`, `"read_via"`, `"uri":"`+countURI)
	u.expect("counter__add", object{"by": "two"}, `Invalid input: [{"message":"got string, want integer","path":["by"]}]`, `"code":-32004`)
	u.expect("counter__sub", nil, "it has add, interview", `"code":-32003`)
	if r := u.expect("counter__crash", nil); r.text != `Internal error {"code":-32603}` || !strings.Contains(app.screen.String(), "a secret") {
		u.t.Errorf("a panic gave %s, and the log %s", r.text, app.screen)
	}

	if r := u.expect("counter__interview", nil); r.text != "Greet Ada in 1024 tokens" {
		u.t.Errorf("the interview gave %s (%v)", r.text, r.err)
	}
	for _, news := range []string{"25 of 100 asking", "asked Ready?", "counter warning greeted", "100 of 100 done"} {
		u.heard.await(u.t, news)
	}

	ctx, cancel := context.WithCancel(u.t.Context())
	go u.try(ctx, "counter__wait", nil)
	app.screen.await(u.t, "waiting")
	cancel()
	app.screen.await(u.t, "the call was cancelled")
}

func (u user) watchTheCount(app *counterApp) {
	t := u.t
	if listed := pt.Must(u.ListResources(t.Context(), nil)).Resources; len(listed) != 1 || listed[0].URI != countURI || listed[0].Name != "counter__count://now" {
		t.Errorf("the resources are %s", pt.Must(json.Marshal(listed)))
	}
	if got := pt.Must(u.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: countURI})).Contents[0]; got.Text != "42" || got.MIMEType != "application/json" {
		t.Errorf("the resource is %+v", got)
	}
	if _, err := u.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "tesseron://counter/none"}); err == nil || !strings.Contains(err.Error(), "it has count://now") {
		t.Errorf("an unknown resource gave %v", err)
	}
	pt.Check(t, u.Subscribe(t.Context(), &mcp.SubscribeParams{URI: countURI}))
	u.awaitNews("updated "+countURI, func() { u.expect("counter__add", object{"by": 1}) })
	pt.Check(t, u.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: countURI}))
	app.screen.await(t, "torn down")
}

// checkOwnership passes an application from one client to another.
func checkOwnership(t *testing.T, app *counterApp, owner, other user) {
	pending := other.expect("tesseron__list_pending_claims", nil)
	owner.claim(app.screen, 1)
	code := codeOn(t, app.screen, 1)
	if strings.Contains(pending.text, code) {
		t.Errorf("the code is in %s", pending.text)
	}
	other.expect("tesseron__claim_session", object{"code": code}, "a code works once", `"code":-32009`)
	other.expect("tesseron__list_actions", nil, `"sessions":[]`)
	other.expect("counter__add", object{"by": 1}, `"code":-32009`)
	other.expect("tesseron__read_resource", object{"app_id": "counter", "name": "count://now"}, `"code":-32009`)
	if _, err := other.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: countURI}); err == nil || other.hasTool("counter__add") {
		t.Error("another session sees the application")
	}
	owner.expect("counter__interview", nil, "Greet Ada")
	pt.Check(t, owner.Close())
	other.claim(app.screen, 2)
	other.expect("counter__interview", nil, "Greet Ada")
}

func TestAClaimBelongsToOneSessionOfTheDaemon(t *testing.T) {
	t.Parallel()
	s := siteIn(t, forwarder.Daemon)
	checkOwnership(t, s.startCounter(), s.startUser(forwarder.Daemon, oldRevision), s.startUser(forwarder.Daemon, newRevision))
}

// bearer adds the HTTP token, which only Linux does without.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Close = true
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestAClaimBelongsToOneSessionOverHTTP(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), t.TempDir())
	p, _ := s.startHTTP()
	address := "http://127.0.0.1:" + p.Args[len(p.Args)-3]
	client := &http.Client{Transport: bearer(strings.TrimSpace(pt.Read(t, filepath.Join(s.env.Get("LATHE_HOME"), web.TokenFile))))}
	connect := func(revision string) user {
		return connectUser(t, &mcp.StreamableClientTransport{Endpoint: address + "/mcp", HTTPClient: client}, revision)
	}
	checkOwnership(t, s.startCounter(), connect(oldRevision), connect(newRevision))
	connect(oldRevision).expect("tesseron__list_actions", nil, `"sessions":[]`)
}

func TestApplicationsStayWithTheirGateway(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), t.TempDir())
	app, local := s.startCounter(), s.startUser(forwarder.InProcess, oldRevision)
	if r := local.expect("tesseron__list_pending_claims", nil, "daemon's terminal"); strings.Contains(r.text, codeOn(t, app.screen, 1)) {
		t.Errorf("the code is in %s", r.text)
	}
	local.claim(local.stderr, 1)
	daemon := s.startDaemon()
	local.awaitMode(forwarder.Daemon)
	local.expect("counter__add", object{"by": 1}).check(t, forwarder.InProcess, "1")

	remote := s.startUser(forwarder.Daemon, newRevision)
	remote.expect("tesseron__list_pending_claims", nil, `"pending_claims":[]`, "connected to another gateway")
	pt.Check(t, local.Close())
	remote.claim(daemon.log, 1).check(t, forwarder.Daemon, succeeded)

	ended := remote.start("counter__wait", nil)
	app.screen.await(t, "waiting")
	daemon.stop(os.Kill)
	(<-ended).check(t, forwarder.Daemon, "was not repeated", "a new code")
	if remote.hasTool("counter__add") {
		t.Error("the tools outlived the daemon")
	}
	remote.claim(app.screen, 3).check(t, forwarder.InProcess, succeeded)
}

func TestARequestStateWorksOnceAndForItsTool(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t).With("TESSERON_TOOL_SURFACE", "meta"), t.TempDir())
	app, u := s.startCounter(), s.startUser(forwarder.InProcess, newRevision, func(o *mcp.ClientOptions) { o.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true} })
	u.claim(app.screen, 1).check(t, forwarder.InProcess, `"tools":[]`)
	call := func(tool, state string, responses mcp.InputResponseMap) *mcp.CallToolResult {
		return pt.Must(u.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, RequestState: state, InputResponses: responses}))
	}
	first := call("counter__interview", "", nil)
	again := call("counter__interview", first.RequestState, nil)
	if !first.NeedsInput() || len(again.InputRequests) != 1 || u.hasTool("counter__interview") {
		t.Fatalf("the rounds were %+v and %+v", first, again)
	}
	declined := mcp.InputResponseMap{}
	for id := range again.InputRequests {
		declined[id] = &mcp.ElicitResult{Action: "decline"}
	}
	if !call("counter__interview", first.RequestState, declined).IsError || !call("counter__add", again.RequestState, declined).IsError {
		t.Error("a spent or foreign state was accepted")
	}
	if got := call("counter__interview", again.RequestState, declined).Content[0].(*mcp.TextContent).Text; got != "not confirmed" {
		t.Errorf("the answer is %s", got)
	}
}

func TestAPlainClientWithFewerTools(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t).With("TESSERON_TOOL_SURFACE", "dynamic"), t.TempDir())
	app, u := s.startCounter(), s.startUser(forwarder.InProcess, oldRevision, func(o *mcp.ClientOptions) { *o = mcp.ClientOptions{} })
	u.expect("tesseron__list_pending_claims", object{"all": true}, "it takes none")
	u.expect("tesseron__claim_session", object{"code": ""}, "no code was given")
	u.expect("tesseron__claim_session", object{"code": codeOn(t, app.screen, 1)}, succeeded)
	u.expect("counter__interview", nil, "not confirmed")
	if u.hasTool("tesseron__invoke_action") || !u.hasTool("tesseron__claim_session") {
		t.Error("the surface was ignored")
	}
	s.startAgent("--tools", "readonly").expect("tesseron__list_actions", nil, forwarder.InProcess, "hidden by --tools readonly")
}
