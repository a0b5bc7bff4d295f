// Package tesseron lets a running program offer actions and resources to a coding agent.
//
// Make a [Host] with [New], register with [AddAction] and [Host.AddResource], then [Host.Listen]. A
// gateway such as lathe finds the host and sends a claim code, which the program shows to its user.
// The agent that is given the code can call the actions.
//
// Handlers, readers and subscribers run on goroutines of their own, so they must lock what they share.
// A panic in one of them is logged, and the agent learns only that there was an internal error.
package tesseron

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"

	"lathe/sdk/go/wire"
)

type (
	// App describes the application. Only its ID is required.
	App = wire.App
	// Error lets a handler choose the code and data that the agent gets.
	Error = wire.Error
	// Annotations are advice to the agent about an action's effects.
	Annotations = wire.Annotations
)

// Options configures a Host. The zero value listens on any free port of 127.0.0.1.
type Options struct {
	// Address is a loopback host and a port.
	Address string
	// UnixSocket listens on a private Unix socket instead, which other users cannot reach.
	UnixSocket bool
	// ManifestDir replaces ~/.tesseron/instances. With NoManifest, no gateway finds the host.
	ManifestDir string
	NoManifest  bool
	// OnEvent is called for one event at a time, and holds up the connection until it returns.
	// It must not wait for Close.
	OnEvent func(Event)
	// Logger gets the causes that the agent does not. The default is slog's.
	Logger *slog.Logger
}

// EventKind says what happened to the session.
type EventKind int

const (
	// Welcomed brings a ClaimCode to show to the user, unless a claimed session was resumed.
	Welcomed EventKind = iota
	Claimed
	HandshakeFailed
	// Disconnected leaves the host listening.
	Disconnected
)

// Event is news of the session with a gateway.
type Event struct {
	Kind EventKind
	// Welcome is the session as it now stands.
	wire.Welcome
	// Err is the cause of HandshakeFailed and Disconnected.
	Err error
}

// Host is an application's end of the protocol. Any goroutine may call its methods.
type Host struct {
	app     App
	options Options
	// ctx ends with Close.
	ctx  context.Context
	stop context.CancelFunc
	// turn is held by the one connection that is served.
	turn chan struct{}
	// running counts the connections and the subscriptions.
	running sync.WaitGroup

	// lifecycle orders Listen and Close, and guards undo.
	lifecycle sync.Mutex
	undo      []func() error

	// mutex guards the rest, and the fields of the connection.
	mutex       sync.Mutex
	endpoint    wire.Endpoint
	actions     []*action
	resources   []*resource
	connection  *connection
	credentials wire.Credentials
}

// New returns a host that is not yet listening.
func New(app App, options Options) *Host {
	app.Name, app.Origin = cmp.Or(app.Name, app.ID), cmp.Or(app.Origin, "unknown")
	options.Logger = cmp.Or(options.Logger, slog.Default())
	ctx, stop := context.WithCancel(context.Background())
	return &Host{app: app, options: options, ctx: ctx, stop: stop, turn: make(chan struct{}, 1)}
}

// Endpoint returns where the host listens.
func (h *Host) Endpoint() wire.Endpoint {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.endpoint
}

// Close removes the manifest, stops listening, cancels the running calls and waits for the
// subscriptions' teardowns. It does not wait for handlers, and may be called again.
func (h *Host) Close() error {
	h.lifecycle.Lock()
	defer h.lifecycle.Unlock()
	err := h.undoListen()
	h.mutex.Lock()
	h.stop()
	h.mutex.Unlock()
	h.running.Wait()
	return err
}

func (h *Host) undoListen() (err error) {
	for _, undo := range slices.Backward(h.undo) {
		err = errors.Join(err, undo())
	}
	h.undo = nil
	return err
}

func (h *Host) announce(event Event) {
	if h.options.OnEvent != nil {
		_ = h.protect("OnEvent", func() error { h.options.OnEvent(event); return nil }) // It is logged.
	}
}

// protect runs the application's code, and turns a panic into an error that says nothing about it.
func (h *Host) protect(what string, run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = h.internalError(what, "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	if err := run(); err != nil {
		return wire.AsError(err, wire.HandlerError)
	}
	return nil
}

func (h *Host) internalError(what string, cause ...any) error {
	h.options.Logger.Error("tesseron: "+what+" failed", cause...)
	return wire.Errorf(wire.InternalError, "Internal error")
}
