package apps

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"lathe/sdk/go/wire"
)

const heldElsewhere = "it may be connected to another gateway, such as another agent's lathe. With `lathe --daemon` running, agents share one"

var errNoHello = errors.New("it did not say hello: " + heldElsewhere)

// fault is a host's breach of the protocol or of a limit.
type fault struct{ error }

// link is one connection to a host.
type link struct {
	*directory
	manifest wire.Manifest
	// bind is set for a host-minted claim.
	bind    *claimant
	dialled time.Time
	ctx     context.Context
	close   context.CancelCauseFunc
	// settled is closed when the handshake has succeeded or the link has ended.
	settled, ended chan struct{}
	settle         func()

	// peer is set before app, which is nil until the handshake has succeeded.
	peer        *wire.Peer
	app         *application
	invocations map[string]*invocation
	// subscriptions has the URI for each subscription id.
	subscriptions map[string]string
}

func newLink(d *directory, m wire.Manifest, bind *claimant) *link {
	l := &link{
		directory: d, manifest: m, bind: bind, dialled: time.Now(), settled: make(chan struct{}), ended: make(chan struct{}),
		invocations: map[string]*invocation{}, subscriptions: map[string]string{},
	}
	l.ctx, l.close = context.WithCancelCause(d.ctx)
	l.settle = sync.OnceFunc(func() { close(l.settled) })
	return l
}

func (l *link) run() {
	impatience := time.AfterFunc(l.limits.handshake, func() {
		select {
		case <-l.settled:
		default:
			l.close(errNoHello)
		}
	})
	defer impatience.Stop()
	l.close(l.serve())

	l.mutex.Lock()
	defer l.mutex.Unlock()
	cause := context.Cause(l.ctx)
	if l.app == nil && errors.Is(cause, wire.ErrLost) {
		cause = errNoHello
	}
	delete(l.links, l.manifest.Transport)
	l.setBack(l.manifest.Transport, cause)
	if l.app != nil && l.app.link == l {
		l.app.link, l.app.left, l.app.absence = nil, time.Now(), cause
		l.app.changed()
	}
	l.settle()
	close(l.ended)
}

func (l *link) serve() error {
	var subprotocols []string
	if l.bind != nil {
		subprotocols = []string{wire.BindPrefix + l.manifest.HostMintedClaim.Code}
	}
	conn, err := l.manifest.Transport.Dial(l.ctx, subprotocols...)
	if refused, ok := errors.AsType[wire.RefusedError](err); ok && refused == http.StatusConflict && l.bind == nil {
		return fmt.Errorf("%w: %s", err, heldElsewhere)
	} else if err != nil {
		return err
	}
	l.peer = wire.NewPeer(meter{conn, l, l.limits.messages.limiter(), l.limits.bytes.limiter()})
	defer context.AfterFunc(l.ctx, func() { l.peer.Close(context.Cause(l.ctx)) })()
	if l.bind != nil && l.manifest.Transport.Kind == wire.KindUnix {
		// A short first message cannot fail to be queued.
		_, _ = l.peer.Request(wire.MethodBind, wire.Bind{Code: l.manifest.HostMintedClaim.Code}, func(response wire.Message) {
			if response.Error != nil {
				l.peer.Close(fmt.Errorf("it refused the code: %.200s", response.Error.Message))
			}
		})
	}
	return l.peer.Serve(l.handle)
}

// reject ends the link, and with it every call.
func (l *link) reject(format string, args ...any) {
	l.peer.Close(fault{fmt.Errorf(format, args...)})
}

// meter rejects a host that sends too much.
type meter struct {
	wire.Conn
	link            *link
	messages, bytes *rate.Limiter
}

func (m meter) Read() ([]byte, error) {
	frame, err := m.Conn.Read()
	switch limits := m.link.limits; {
	case errors.Is(err, wire.ErrTooLarge):
		m.link.reject("it sent too much at once: %w", err)
	case err == nil && !m.messages.Allow():
		m.link.reject("it flooded the gateway with over %d messages a second", limits.messages.perSecond)
	case err == nil && !m.bytes.AllowN(time.Now(), len(frame)):
		m.link.reject("it flooded the gateway with over %d MiB a second", limits.bytes.perSecond>>20)
	}
	return frame, err
}

// handle never waits for a client. Garbage ends the link, since it may have been a call's answer.
func (l *link) handle(m wire.Message, err error) {
	if err != nil {
		l.peer.Reply(m, nil, err)
		l.reject("it sent garbage: %v", err)
		return
	}
	switch {
	case m.Method == wire.MethodHello || m.Method == wire.MethodResume:
		err = l.greet(m)
	case l.app == nil:
		err = wire.Errorf(wire.InvalidRequest, "send %s first", wire.MethodHello)
	case m.Method == wire.MethodActionsChanged || m.Method == wire.MethodResourcesChanged:
		l.relist(m)
	case m.Method == wire.MethodUpdated:
		err = l.updated(m)
	case m.Method == wire.MethodProgress || m.Method == wire.MethodLog || m.Method == wire.MethodSample || m.Method == wire.MethodElicit:
		err = l.relay(m)
	default:
		err = wire.Errorf(wire.MethodNotFound, "there is no method %.60q", m.Method)
	}
	if err != nil {
		l.peer.Reply(m, nil, err)
	}
}

// call adds the application's name and the next step to a failure of the connection.
func (l *link) call(ctx context.Context, method string, params, result any) error {
	err := l.peer.Call(ctx, method, params, result)
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		return wire.Errorf(wire.InvalidParams, "the call was not sent: %v", err)
	case wire.HasCode(err, wire.TransportClosed) && l.peer.Context().Err() != nil:
		<-l.ended // So that the next call finds it disconnected.
		return wire.Errorf(wire.TransportClosed, "lost %s during the call, which may have done some of its work: %v. %s", l.app.ID, err, afterDisconnect)
	}
	return err
}
