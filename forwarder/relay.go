package forwarder

import (
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/base/progress"
)

const (
	// heartbeatInterval keeps clients from giving up on a long step.
	heartbeatInterval = 15 * time.Second
	// progressNudge separates repeats, because MCP wants every value above the last.
	progressNudge = 0.001
)

// relay turns a call's updates into progress notifications, and repeats the last one as a heartbeat.
type relay struct {
	send func(mcp.ProgressNotificationParams)
	done chan struct{}
	beat sync.WaitGroup

	mutex sync.Mutex
	last  progress.Update
	value float64
	// stopped drops an update that was on its way from the daemon when the call was cancelled.
	stopped bool
}

func startRelay(interval time.Duration, send func(mcp.ProgressNotificationParams)) *relay {
	r := &relay{send: send, done: make(chan struct{}), last: progress.Update{Message: "working"}, value: -progressNudge}
	r.beat.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-r.done:
				return
			case <-ticker.C:
				r.mutex.Lock()
				r.notify()
				r.mutex.Unlock()
			}
		}
	})
	return r
}

func (r *relay) update(u progress.Update) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.stopped {
		r.last = u
		r.notify()
	}
}

func (r *relay) notify() {
	r.value = max(float64(r.last.Done), r.value+progressNudge)
	r.send(mcp.ProgressNotificationParams{Progress: r.value, Total: float64(r.last.Total), Message: r.last.Message})
}

// stop returns when nothing more can be sent.
func (r *relay) stop() {
	close(r.done)
	r.beat.Wait()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.stopped = true
}
