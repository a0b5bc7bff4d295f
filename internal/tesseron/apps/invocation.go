package apps

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"lathe/internal/base/progress"
	"lathe/sdk/go/wire"
)

// maxLogLine is for the message of a log line or of progress, and for a line's meta.
const maxLogLine = 16 << 10

// Abilities describes the agent's client.
type Abilities struct {
	Name                  string
	Sampling, Elicitation bool
}

// Client is the agent's client during one call. Parameters and results are those of MCP.
type Client struct {
	Abilities
	Progress progress.Func
	// Log may be nil.
	Log func(params json.RawMessage)
	// Ask is needed for Sampling and Elicitation, and must return once ctx is done.
	Ask func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
}

// invocation is a running action. Its link queues work for it, which the goroutine of Invoke does,
// so that a slow client never holds up a link.
type invocation struct {
	id     string
	link   *link
	client Client
	ctx    context.Context
	queue  chan func()

	reports *rate.Limiter
	dropped atomic.Int64
	percent float64

	samples, forms atomic.Int32
	asking         sync.WaitGroup
}

// Invoke calls an action and returns its output.
func (s *Session) Invoke(ctx context.Context, app, action string, input json.RawMessage, client Client) (json.RawMessage, error) {
	s.mutex.Lock()
	l, declared, err := s.action(app, action)
	s.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	timeout := timeoutOf(declared)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout+s.limits.grace, wire.Errorf(wire.Timeout,
		"%s did not answer %s within its timeout of %v, and may still be working on it: read its state before calling again", app, action, timeout))
	id := rand.Text()
	in := &invocation{id: id, link: l, client: client, ctx: ctx, queue: make(chan func(), s.limits.reports.burst+2*maxQuestions), reports: s.limits.reports.limiter()}
	defer in.asking.Wait()
	defer cancel()
	s.mutex.Lock()
	l.invocations[id] = in
	s.mutex.Unlock()

	var answer wire.Output
	go func() {
		if err = l.call(ctx, wire.MethodInvoke, wire.Invoke{Name: action, InvocationID: id, Input: input}, &answer); err != nil && ctx.Err() != nil {
			_ = l.peer.Notify(wire.MethodCancel, wire.Cancel{InvocationID: id}) // A disconnect cancels it too.
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(l.invocations, id)
		close(in.queue)
	}()
	for work := range in.queue {
		work()
	}
	if dropped := in.dropped.Load(); dropped > 0 {
		in.log(wire.Log{Level: "warn", Message: fmt.Sprintf("lathe dropped %d log lines and progress reports, which came too fast", dropped)})
	}
	return answer.Output, err
}

// relay queues a message for the invocation that it names.
func (l *link) relay(m wire.Message) error {
	var about struct{ InvocationID string }
	if err := m.Decode(&about); err != nil {
		return err
	}
	l.mutex.Lock()
	in, claimed := l.invocations[about.InvocationID], l.app.owner != nil
	l.mutex.Unlock()
	switch {
	case !claimed:
		return wire.Errorf(wire.Unauthorized, "no agent has claimed this session")
	case in == nil:
		return wire.Errorf(wire.InvalidParams, "the invocation %.60q is not running", about.InvocationID)
	case m.Method == wire.MethodSample:
		return in.sample(m)
	case m.Method == wire.MethodElicit:
		return in.elicit(m)
	}
	in.report(m)
	return nil
}

// post reports whether the work was queued.
func (in *invocation) post(work func()) bool {
	in.link.mutex.Lock()
	defer in.link.mutex.Unlock()
	if in.link.invocations[in.id] != in || len(in.queue) == cap(in.queue) {
		return false
	}
	in.queue <- work
	return true
}

// report passes on a log line or progress, unless they come too fast.
func (in *invocation) report(m wire.Message) {
	var news struct {
		Level, Message string
		Meta           json.RawMessage
		Percent        float64
	}
	_ = decodeLeniently(m.Params, &news) // It was decoded once already.
	entry := wire.Log{Level: news.Level, Message: clip(news.Message, maxLogLine)}
	if news.Meta != nil && len(news.Meta) <= maxLogLine {
		entry.Meta = news.Meta
	}
	work := func() { in.log(entry) }
	if m.Method == wire.MethodProgress {
		in.percent = min(max(news.Percent, in.percent), 100)
		percent := int(in.percent)
		work = func() { in.client.Progress.Report(percent, 100, "%s", entry.Message) }
	}
	if !in.reports.Allow() || !in.post(work) {
		in.dropped.Add(1)
	}
}

func (in *invocation) log(entry wire.Log) {
	level, known := map[string]string{"debug": "debug", "warn": "warning", "error": "error"}[entry.Level]
	if !known {
		level = "info"
	}
	var data any = entry.Message
	if entry.Meta != nil {
		data = object{"message": entry.Message, "meta": entry.Meta}
	}
	if params, err := wire.Marshal(object{"level": level, "logger": in.link.app.ID, "data": data}); err == nil && in.client.Log != nil {
		in.client.Log(params)
	}
}
