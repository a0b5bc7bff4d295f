package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"
)

// maxBacklog is how much may wait for an end that does not read.
const maxBacklog = 4 * MaxMessage

// ErrLost is the cause of a Peer's end when its connection was closed or broke.
var ErrLost = errors.New("the connection was closed")

// Peer is one end of a JSON-RPC connection. Sending only queues, so it never blocks, and messages
// leave in the order of the calls. Any goroutine may call any method.
type Peer struct {
	conn Conn
	ctx  context.Context
	end  context.CancelCauseFunc
	// queued wakes the writer.
	queued chan struct{}

	mutex   sync.Mutex
	queue   [][]byte
	backlog int
	lastID  int
	pending map[string]func(Message)
}

// NewPeer returns a Peer that does nothing until it is told to Serve.
func NewPeer(conn Conn) *Peer {
	ctx, end := context.WithCancelCause(context.Background())
	return &Peer{conn: conn, ctx: ctx, end: end, queued: make(chan struct{}, 1), pending: map[string]func(Message){}}
}

// Context ends when the Peer does, with the same cause.
func (p *Peer) Context() context.Context { return p.ctx }

// Close ends the Peer after a short try at sending what is queued. The first cause counts.
func (p *Peer) Close(cause error) { p.end(cause) }

// Serve calls handle for each request and notification in turn, and with the error for each frame
// that does not Parse. It returns the cause of the end, once the connection is closed.
func (p *Peer) Serve(handle func(Message, error)) error {
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(p.write)
	context.AfterFunc(p.ctx, func() { time.AfterFunc(closeGrace, p.conn.Close) })
	for p.ctx.Err() == nil {
		frame, err := p.conn.Read()
		switch {
		case errors.Is(err, ErrTooLarge):
			p.Close(err)
		case err != nil:
			p.Close(ErrLost)
		case p.ctx.Err() == nil:
			p.dispatch(frame, handle)
		}
	}
	return context.Cause(p.ctx)
}

func (p *Peer) dispatch(frame []byte, handle func(Message, error)) {
	if m, err := Parse(frame); err != nil || m.Method != "" {
		handle(m, err)
	} else if answered := p.takePending(string(m.ID)); answered != nil {
		answered(m)
	}
}

func (p *Peer) takePending(id string) func(Message) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	answered := p.pending[id]
	delete(p.pending, id)
	return answered
}

// write leaves a broken connection for the reader to notice, which may have a last message to read.
func (p *Peer) write() {
	defer p.conn.Close()
	defer func() { <-p.ctx.Done() }()
	for ended := false; !ended; {
		select {
		case <-p.queued:
		case <-p.ctx.Done():
			ended = true
		}
		p.mutex.Lock()
		batch := p.queue
		p.queue = nil
		p.mutex.Unlock()
		for _, frame := range batch {
			if p.conn.Write(frame) != nil {
				return
			}
			p.mutex.Lock()
			p.backlog -= len(frame)
			p.mutex.Unlock()
		}
	}
}

func (p *Peer) send(m Message) error {
	m.JSONRPC = "2.0"
	frame, err := Marshal(m)
	if err != nil {
		return err
	} else if len(frame) > MaxMessage {
		return ErrTooLarge
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.backlog+len(frame) > maxBacklog {
		p.Close(fmt.Errorf("over %d MiB of messages went unread", maxBacklog>>20))
	}
	if p.ctx.Err() != nil {
		return p.closed()
	}
	p.queue, p.backlog = append(p.queue, frame), p.backlog+len(frame)
	select {
	case p.queued <- struct{}{}:
	default:
	}
	return nil
}

func (p *Peer) closed() error {
	return Errorf(TransportClosed, "%v", context.Cause(p.ctx))
}

// Notify sends a notification.
func (p *Peer) Notify(method string, params any) error {
	return p.sendCall(nil, method, params)
}

func (p *Peer) sendCall(id json.RawMessage, method string, params any) error {
	encoded, err := Marshal(params)
	if err != nil {
		return err
	}
	return p.send(Message{ID: id, Method: method, Params: encoded})
}

// Reply answers a request with err, or if that is nil with the result. An answer that cannot be
// sent becomes an InternalError. A notification gets no answer.
func (p *Peer) Reply(request Message, result any, err error) {
	if request.ID == nil {
		return
	}
	response := Message{ID: request.ID}
	var unsent error
	if err != nil {
		response.Error = AsError(err, InternalError)
	} else {
		response.Result, unsent = Marshal(result)
	}
	if unsent == nil {
		unsent = p.send(response)
	}
	if unsent != nil {
		// This fails only when the connection has ended, and the request with it.
		_ = p.send(Message{ID: request.ID, Error: Errorf(InternalError, "the answer could not be sent: %v", unsent)})
	}
}

// Request sends a request. Serve passes the response to answered before it reads on, unless forget
// was called or the Peer has ended.
func (p *Peer) Request(method string, params any, answered func(Message)) (forget func(), err error) {
	p.mutex.Lock()
	p.lastID++
	id := strconv.Itoa(p.lastID)
	p.pending[id] = answered
	p.mutex.Unlock()
	forget = func() { p.takePending(id) }
	if err = p.sendCall(json.RawMessage(id), method, params); err != nil {
		forget()
	}
	return forget, err
}

// Call sends a request and decodes its result, unless result is nil. It fails with the other end's
// Error, with the cause of ctx, or with TransportClosed.
func (p *Peer) Call(ctx context.Context, method string, params, result any) error {
	responses := make(chan Message, 1)
	forget, err := p.Request(method, params, func(m Message) { responses <- m })
	if err != nil {
		return err
	}
	defer forget()
	select {
	case response := <-responses:
		return response.Outcome(result)
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.ctx.Done():
		if len(responses) > 0 {
			return (<-responses).Outcome(result)
		}
		return p.closed()
	}
}

// Outcome returns a response's error, or decodes its result unless result is nil.
func (m Message) Outcome(result any) error {
	if m.Error != nil {
		return m.Error
	}
	if result != nil && json.Unmarshal(m.Result, result) != nil {
		return Errorf(InternalError, "the answer is malformed: %.100q", []byte(m.Result))
	}
	return nil
}
