package agents

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/base/proc"
	"lathe/internal/workspace/project"
)

// handshakeTimeout is how long an entry has to start and list its tools.
const handshakeTimeout = 10 * time.Second

// Handshake starts the entry as an agent would, and returns the number of tools that it lists.
func (e Entry) Handshake(ctx context.Context, u User) (tools int, err error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	// A real pipe, because proc.Run waits for its copy from any other reader, even after the child has ended.
	stdin, requests, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer requests.Close()
	responses, stdout := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		result, err := proc.Run(ctx, proc.Command{
			Path: e.Command[0], Args: e.Command[1:], Dir: u.Dir, Env: slices.Concat(u.Env, e.Env), Stdin: stdin, StdoutCopy: stdout,
		})
		if err == nil && result.Code != 0 {
			const shown = 300
			err = fmt.Errorf("it %s: %s", result.Ending(), project.Tail(strings.TrimSpace(result.Stderr), shown))
		}
		_, _ = stdin.Close(), stdout.Close()
		ended <- err
	}()

	tools, err = listTools(ctx, &mcp.IOTransport{Reader: responses, Writer: requests})
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	cancel()
	_ = responses.Close() // Nobody reads what the child still writes.
	if failure := <-ended; err == nil {
		return tools, nil
	} else if timedOut {
		err = fmt.Errorf("no answer within %v", handshakeTimeout)
	} else if failure != nil && !errors.Is(failure, context.Canceled) {
		err = failure
	}
	return 0, fmt.Errorf("%s does not start as lathe: %w", e, err)
}

func listTools(ctx context.Context, transport mcp.Transport) (int, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "lathe-verify", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return 0, err
	}
	defer session.Close()
	if server := session.InitializeResult().ServerInfo; server == nil || server.Name != EntryName {
		return 0, errors.New("it is another MCP server")
	}
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return 0, err
	}
	return len(list.Tools), nil
}
