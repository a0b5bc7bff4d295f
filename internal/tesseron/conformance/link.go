package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"

	"lathe/sdk/go/wire"
)

var errSilent = errors.New("the host sent nothing")

// link is one connection to the host.
type link struct {
	wire.Conn
	// socket is nil on a Unix socket.
	socket *websocket.Conn
	// frames is closed when the connection has ended. first was taken from it and not yet used.
	frames chan []byte
	first  []byte
}

func (r *run) dial(ctx context.Context) (*link, error) {
	const backlog = 1000
	l := &link{frames: make(chan []byte, backlog)}
	var err error
	if r.endpoint.Kind == wire.KindUnix {
		l.Conn, err = r.endpoint.Dial(ctx)
	} else if l.socket, err = r.endpoint.Upgrade(ctx, nil, []string{wire.Subprotocol}); err == nil {
		if l.Conn = wire.OverWebSocket(l.socket); l.socket.Subprotocol() != wire.Subprotocol {
			l.drop()
			err = errors.New("the host did not select the subprotocol " + wire.Subprotocol)
		}
	}
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(l.frames)
		for {
			frame, err := l.Read()
			if err != nil {
				return
			}
			r.note("host", string(frame))
			l.frames <- frame
		}
	}()
	return l, nil
}

// drop cuts the connection without a goodbye.
func (l *link) drop() {
	if l.socket != nil {
		_ = l.socket.CloseNow() // It may be closed already.
	}
	l.Close()
	for range l.frames {
	}
}

func (l *link) read(deadline <-chan time.Time) ([]byte, error) {
	if frame := l.first; frame != nil {
		l.first = nil
		return frame, nil
	}
	select {
	case frame, open := <-l.frames:
		if !open {
			return nil, wire.ErrLost
		}
		return frame, nil
	case <-deadline:
		return nil, errSilent
	}
}

// connect succeeds once the host has spoken, as it must first.
func (r *run) connect() error {
	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	l, err := r.dial(ctx)
	if err != nil {
		return err
	}
	if l.first, err = l.read(time.After(patience)); err != nil {
		l.drop()
		return err
	}
	r.link = l
	return nil
}

// next returns the next frame that the scenario does not ignore.
func (r *run) next(wait time.Duration) (any, error) {
	for deadline := time.After(wait); ; {
		frame, err := r.link.read(deadline)
		if err != nil {
			return nil, err
		}
		m, err := wire.Parse(frame)
		if err != nil {
			return nil, err
		} else if m.Method == "" && (m.Result == nil) == (m.Error == nil) {
			return nil, fmt.Errorf("a response needs either a result or an error: %.300s", frame)
		}
		var value any
		if err := json.Unmarshal(frame, &value); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(r.Ignore, func(pattern any) bool { return r.captures.match("", pattern, value) == nil }) {
			return value, nil
		}
	}
}

func (r *run) refusedUpgrade(headers map[string]string) error {
	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	header, subprotocols := http.Header{}, []string(nil)
	for name, value := range headers {
		if name == "Sec-WebSocket-Protocol" {
			subprotocols = []string{value}
		} else {
			header.Set(name, value)
		}
	}
	socket, err := r.endpoint.Upgrade(ctx, header, subprotocols)
	if err == nil {
		_ = socket.CloseNow() // The scenario has failed anyway.
		return errors.New("the host accepted the upgrade")
	} else if refused, ok := errors.AsType[wire.RefusedError](err); ok && refused == http.StatusConflict {
		return errors.New("the host refused only because it was busy")
	}
	return ctx.Err()
}

// secondDial accepts a refusal, a hang-up and silence.
func (r *run) secondDial() error {
	const wait = 400 * time.Millisecond
	ctx, cancel := context.WithTimeout(r.ctx, wait)
	defer cancel()
	if l, err := r.dial(ctx); err == nil {
		defer l.drop()
		if _, err := l.read(time.After(wait)); err == nil {
			return errors.New("the host spoke to a second gateway")
		}
	}
	return nil
}
