package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/proc"
	pt "lathe/internal/projecttest"
)

// agent is an MCP client with a lathe process of its own.
type agent struct {
	*mcp.ClientSession
	process  *exec.Cmd
	stdin    io.Closer
	progress chan string
}

func startAgent(t *testing.T, env proc.Env, dir string) agent {
	a := agent{process: exec.Command(pt.Must(os.Executable()), "--daemon-port", "1"), progress: make(chan string, 1000)}
	a.process.Env, a.process.Dir, a.process.Stderr = env.With(asLathe, "1"), dir, os.Stderr
	transport := &mcp.IOTransport{Reader: pt.Must(a.process.StdoutPipe()), Writer: pt.Must(a.process.StdinPipe())}
	a.stdin = transport.Writer
	pt.Check(t, a.process.Start())
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { a.progress <- r.Params.Message },
	})
	a.ClientSession = pt.Must(client.Connect(t.Context(), transport, nil))
	t.Cleanup(func() {
		_ = a.Close() // The test may have ended the session already.
		if err := a.process.Wait(); err != nil {
			t.Errorf("lathe ended with %v", err)
		}
	})
	return a
}

// call decodes a tool's answer about the agent's directory into answer.
func (a agent) call(ctx context.Context, name string, arguments map[string]any, answer any) error {
	arguments["project_path"] = "."
	params := &mcp.CallToolParams{Name: name, Arguments: arguments}
	params.SetProgressToken(name)
	result, err := a.CallTool(ctx, params)
	if err != nil {
		return err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return errors.New(text)
	}
	return json.Unmarshal([]byte(text), &answer)
}

func TestToolListSuitsEveryClient(t *testing.T) {
	a := startAgent(t, pt.Env(t), t.TempDir())
	if n := len(a.InitializeResult().Instructions); n == 0 || n > 2048 {
		t.Errorf("the instructions have %d characters", n)
	}
	tools := pt.Must(a.ListTools(t.Context(), nil)).Tools
	if len(tools) != 18 {
		t.Errorf("there are %d tools", len(tools))
	}
	for _, tool := range tools {
		var schema struct {
			Properties map[string]struct {
				Type, Description string
				Items             any
			}
			Required []string
		}
		pt.Check(t, json.Unmarshal(pt.Must(json.Marshal(tool.InputSchema)), &schema))
		for name, property := range schema.Properties {
			if property.Description == "" || (property.Type == "array") != (property.Items != nil) {
				t.Errorf("%s: %s is %+v", tool.Name, name, property)
			}
		}
		isQuery := strings.HasPrefix(tool.Name, "get_") || strings.HasPrefix(tool.Name, "explain_")
		if _, hasPath := schema.Properties["project_path"]; hasPath != slices.Contains(schema.Required, "project_path") || tool.Annotations.ReadOnlyHint != isQuery {
			t.Errorf("%s requires %q, with %+v", tool.Name, schema.Required, tool.Annotations)
		}
	}
}

func TestGivingUpEndsTheBuild(t *testing.T) {
	for name, giveUp := range map[string]func(agent, context.CancelFunc) error{
		"cancellation": func(_ agent, cancel context.CancelFunc) error { cancel(); return nil },
		"end of input": func(a agent, _ context.CancelFunc) error { return a.stdin.Close() },
		"SIGTERM":      func(a agent, _ context.CancelFunc) error { return a.process.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pidFile := t.TempDir() + "/pid"
			p := pt.New(t, nil, `sleep 600 & echo $! >"$PID.new"; mv "$PID.new" "$PID"; wait`, "true")
			a := startAgent(t, p.Env.With("PID", pidFile), p.Root)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error, 1)
			go func() { ended <- a.call(ctx, "gather_data", map[string]any{"config_name": "run"}, nil) }()
			if message := <-a.progress; !strings.Contains(message, "building") {
				t.Errorf("the first progress is %q", message)
			}
			for _, err := os.Stat(pidFile); err != nil; _, err = os.Stat(pidFile) {
				select {
				case err := <-ended:
					t.Fatalf("the call ended early: %v", err)
				case <-time.After(10 * time.Millisecond):
				}
			}
			pt.Check(t, giveUp(a, cancel))
			if err := <-ended; err == nil {
				t.Error("the call succeeded")
			}
			// The call holds the project's lock until it has cleaned up.
			pt.Must(p.Lock(t.Context(), nil))()
			if pid := pt.Must(strconv.Atoi(strings.TrimSpace(pt.Read(t, pidFile)))); proc.Running(pid) {
				t.Errorf("process %d survived", pid)
			}
			pt.NoScratchLeft(t, p.Env)
		})
	}
}
