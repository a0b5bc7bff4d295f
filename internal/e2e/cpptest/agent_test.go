package cpptest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/forwarder"
	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
)

// lathe builds the executable like this test, whose compiled packages it can then reuse.
var lathe = sync.OnceValues(func() (string, error) {
	path := filepath.Join(checkout, "bin/cpp/lathe")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", race), "-o", path, "lathe/cmd/lathe")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building lathe: %w\n%s", err, output)
	}
	return path, nil
})

// screen is a file that shows what a process or a client has printed so far.
type screen struct {
	*os.File
	t *testing.T
}

func newScreen(t *testing.T) screen {
	s := screen{pt.Must(os.Create(filepath.Join(t.TempDir(), "screen"))), t}
	t.Cleanup(func() {
		if s.Close(); t.Failed() {
			t.Log(s.text())
		}
	})
	return s
}

func (s screen) text() string { return pt.Read(s.t, s.Name()) }

// await returns the pattern's last group.
func (s screen) await(pattern string) string {
	s.t.Helper()
	var match []string
	eventually(s.t, "the screen shows "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(s.text())
		return match != nil
	})
	return match[len(match)-1]
}

// launch starts a program that runs until an interrupt or the end of its input, and must then succeed.
func launch(t *testing.T, env proc.Env, interrupt bool, command ...string) screen {
	shown := newScreen(t)
	ctx, kill := context.WithTimeout(context.Background(), 2*patience)
	program := exec.CommandContext(ctx, command[0], command[1:]...)
	program.Env, program.Dir, program.Stdout, program.Stderr = env, env.Get("HOME"), shown.File, shown.File
	input := pt.Must(program.StdinPipe())
	pt.Check(t, program.Start())
	t.Cleanup(func() {
		defer kill()
		if input.Close(); interrupt {
			pt.Check(t, program.Process.Signal(os.Interrupt))
		}
		if err := program.Wait(); err != nil {
			t.Errorf("%s ended with %v", command[0], err)
		}
	})
	return shown
}

// agent is an MCP client that has claimed one application, through a forwarder and a daemon.
type agent struct {
	*mcp.ClientSession
	t   *testing.T
	app string
	// heard has a line for each question and notification.
	heard screen
	// replies has what the user and the model will say, in order.
	replies chan any
}

// claim starts an application and claims it as a user would, with the code that it prints.
func claim(t *testing.T, app, program string, interrupt bool) agent {
	env, executable := pt.Env(t), pt.Must(lathe())
	t.Cleanup(func() {
		if left := manifests(env.Get("HOME")); left != nil {
			t.Errorf("the application left %s", left)
		}
	})
	port := launch(t, env, true, executable, "--daemon", "--daemon-port", "0").await(`listening.*127\.0\.0\.1:(\d+)\D`)
	shown := launch(t, env, interrupt, program)

	a := agent{t: t, app: app, heard: newScreen(t), replies: make(chan any, 2)}
	server := exec.Command(executable, "--daemon-port", port)
	server.Env, server.Dir, server.Stderr = env, env.Get("HOME"), newScreen(t).File
	// In this revision a subscription has begun when its request returns.
	a.ClientSession = pt.Must(a.client().Connect(t.Context(), &mcp.CommandTransport{Command: server, TerminateDuration: patience},
		&mcp.ClientSessionOptions{ProtocolVersion: "2025-06-18"}))
	t.Cleanup(func() { pt.Check(t, a.Close()) })
	eventually(t, "the daemon serves the calls", func() bool { return a.call("get_project_status", `{}`).Meta["lathe/served_by"] == forwarder.Daemon })

	a.call("tesseron__list_pending_claims", `{}`)
	if result := a.call("tesseron__claim_session", fmt.Sprintf(`{"code": %q}`, shown.await(`Claim code: (.+)\n`))); result.IsError {
		t.Fatal(textOf(result))
	}
	return a
}

func (a agent) client() *mcp.Client {
	reply := func() any {
		select {
		case next := <-a.replies:
			return next
		default:
			a.t.Error("the application asked one question too many")
			return nil
		}
	}
	return mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			fmt.Fprintln(a.heard, "asked:", r.Params.Message)
			if form, accepted := reply().(object); accepted {
				return &mcp.ElicitResult{Action: "accept", Content: form}, nil
			}
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
		CreateMessageHandler: func(_ context.Context, r *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			fmt.Fprintf(a.heard, "%d tokens for %q\n", r.Params.MaxTokens, r.Params.Messages[0].Content.(*mcp.TextContent).Text)
			return &mcp.CreateMessageResult{Role: "assistant", Model: "script", Content: &mcp.TextContent{Text: fmt.Sprint(reply())}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			fmt.Fprintf(a.heard, "%v at %.0f%%\n", r.Params.ProgressToken, r.Params.Progress)
		},
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) {
			fmt.Fprintln(a.heard, "updated", r.Params.URI)
		},
	})
}

func (a agent) call(tool, arguments string) *mcp.CallToolResult {
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken(tool)
	return pt.Must(a.CallTool(a.t.Context(), params))
}

func textOf(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

// decline is a user's reply. An object fills in a form, and a string is the model's.
const decline = false

// expect calls an action, and compares its output or its error's code and data.
func (a agent) expect(action, input, want string, replies ...any) {
	a.t.Helper()
	for _, reply := range replies {
		a.replies <- reply
	}
	result := a.call(a.app+"__"+action, input)
	got := textOf(result)
	if result.IsError {
		got = string(pt.Must(json.Marshal(result.StructuredContent)))
	}
	if len(a.replies) > 0 || !sameJSON(got, want) {
		a.t.Fatalf("%s %s left %d replies unused and gave\n%s (%s), want\n%s", action, input, len(a.replies), got, textOf(result), want)
	}
}

func (a agent) uri(resource string) string { return "tesseron://" + a.app + "/" + resource }

func (a agent) expectResource(name, want string) {
	a.t.Helper()
	if got := pt.Must(a.ReadResource(a.t.Context(), &mcp.ReadResourceParams{URI: a.uri(name)})).Contents[0].Text; !sameJSON(got, want) {
		a.t.Fatalf("%s is\n%s, want\n%s", name, got, want)
	}
}

func (a agent) subscribe(resource string) {
	pt.Check(a.t, a.Subscribe(a.t.Context(), &mcp.SubscribeParams{URI: a.uri(resource)}))
}

func (a agent) expectActions(want ...string) {
	a.t.Helper()
	var got []string
	for tool, err := range a.Tools(a.t.Context(), nil) {
		pt.Check(a.t, err)
		if action, found := strings.CutPrefix(tool.Name, a.app+"__"); found {
			got = append(got, action)
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		a.t.Errorf("the actions are %s, want %s", got, want)
	}
}

var unixMilliseconds = regexp.MustCompile(`\b\d{13}\b`)

// sameJSON lets "now" stand for a timestamp.
func sameJSON(got, want string) bool {
	canonical := func(text string) string {
		var value any
		if json.Unmarshal([]byte(text), &value) != nil {
			return text
		}
		return string(pt.Must(json.Marshal(value)))
	}
	return canonical(unixMilliseconds.ReplaceAllString(got, `"now"`)) == canonical(want)
}
