package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"lathe/cache"
	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/jobs"
	"lathe/internal/tesseron/apps"
)

// MaxPayload is the size of the largest arguments, and of the largest answer.
const MaxPayload = 48 << 20

// Host runs tools in one process, the daemon or a forwarder, and holds what its calls share.
type Host struct {
	tools []Tool
	cache *cache.Cache
	jobs  *jobs.Runner
	// Gateway opens the session that a Call needs for a Live tool.
	Gateway *apps.Gateway
}

// NewHost returns a host that the caller must Close.
func NewHost(tools []Tool, c *cache.Cache) *Host {
	return &Host{tools, c, jobs.NewRunner(), apps.NewGateway()}
}

// Close interrupts the background jobs, and returns when they have cleaned up. The Gateway's
// sessions must be closed first.
func (h *Host) Close() {
	h.jobs.Close()
	h.Gateway.Close()
}

// RunningJobs counts the background jobs in this process.
func (h *Host) RunningJobs() int64 {
	return h.jobs.Running()
}

// Run calls a tool by name. Every failure, a panic included, is an Answer.
func (h *Host) Run(ctx context.Context, call Call, name string, arguments json.RawMessage) Answer {
	call.Cache, call.jobs = h.cache, h.jobs
	return call.supervise(ctx, name, func() Answer {
		tool, found := h.find(name)
		switch {
		case !found:
			return Failure(fmt.Errorf("there is no tool %.60q", name))
		case !call.Set.Offers(tool):
			return Failure(fmt.Errorf("%s is hidden by --tools %s: ask the user to start lathe with --tools all", name, call.Set))
		case len(arguments) > MaxPayload:
			return Failure(fmt.Errorf("the arguments are over the limit of %d MiB: put large data in a file of the project", MaxPayload>>20))
		}
		return tool.Handler(ctx, call, arguments)
	})
}

func (h *Host) find(name string) (Tool, bool) {
	if i := slices.IndexFunc(h.tools, func(tool Tool) bool { return tool.Name == name }); i >= 0 {
		return h.tools[i], true
	}
	return SessionTool(name)
}

// supervise confines a panic to its call, bounds the answer, and logs the outcome.
func (c Call) supervise(ctx context.Context, name string, run func() Answer) (result Answer) {
	start := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			result = newAnswer(&answer.Head{Stack: string(debug.Stack())}, fmt.Errorf("%s failed through a fault in lathe: %v", name, cause))
		} else if len(result.Text) > MaxPayload {
			result = Failure(fmt.Errorf("%s ran, but its answer is over the limit of %d MiB: ask for less", name, MaxPayload>>20))
		}
		if c.Log != nil {
			c.Log(logLine(name, result, ctx.Err() != nil, time.Since(start)))
		}
	}()
	return run()
}

// logLine quotes what comes from outside, so that it stays one line.
func logLine(name string, answer Answer, cancelled bool, elapsed time.Duration) string {
	if answer.folder != "" {
		name += " " + strconv.Quote(answer.folder)
	}
	took := elapsed.Round(100 * time.Microsecond)
	switch {
	case !answer.IsError:
		return fmt.Sprintf("%s ok in %v", name, took)
	case cancelled:
		return fmt.Sprintf("%s cancelled after %v", name, took)
	default:
		return fmt.Sprintf("%s failed in %v: %.200q", name, took, answer.cause)
	}
}
