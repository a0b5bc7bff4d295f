package tesseron

import (
	"context"
	"errors"

	"lathe/sdk/go/wire"
)

// connection is one gateway's stay. The host's mutex guards its fields.
type connection struct {
	*Host
	peer *wire.Peer

	welcome  wire.Welcome
	welcomed bool
	// changedLists has the methods of the lists that changed during the handshake.
	changedLists  map[string]bool
	calls         map[string]context.CancelCauseFunc
	subscriptions map[string]*subscription
}

func (h *Host) serve(conn wire.Conn) {
	c := &connection{Host: h, peer: wire.NewPeer(conn), calls: map[string]context.CancelCauseFunc{}, subscriptions: map[string]*subscription{}}
	defer context.AfterFunc(h.ctx, func() { c.peer.Close(errors.New("the host was closed")) })()
	c.greet()
	cause := c.peer.Serve(c.handle)

	h.mutex.Lock()
	h.connection = nil
	h.mutex.Unlock()
	if c.welcomed {
		h.announce(Event{Kind: Disconnected, Welcome: c.welcome, Err: cause})
	}
}

// greet resumes the session if there is one, and otherwise says hello.
func (c *connection) greet() {
	c.mutex.Lock()
	c.connection, c.changedLists = c, map[string]bool{}
	hello := wire.Hello{
		ProtocolVersion: wire.Version, App: c.app, ActionList: c.actionList(), ResourceList: c.resourceList(), Credentials: c.credentials,
		Capabilities: wire.Capabilities{Streaming: true, Subscriptions: true, Sampling: true, Elicitation: true},
	}
	c.mutex.Unlock()
	method := wire.MethodHello
	if hello.ResumeToken != "" {
		method = wire.MethodResume
	}
	if _, err := c.peer.Request(method, hello, func(response wire.Message) { c.greeted(method, response) }); err != nil {
		c.failHandshake(err)
	}
}

func (c *connection) greeted(method string, response wire.Message) {
	var welcome wire.Welcome
	switch err := response.Outcome(&welcome); {
	case err != nil && method == wire.MethodResume && !wire.HasCode(err, wire.ProtocolMismatch):
		c.mutex.Lock()
		c.credentials = wire.Credentials{}
		c.mutex.Unlock()
		c.greet()
	case err != nil:
		c.failHandshake(err)
	case !wire.Compatible(welcome.ProtocolVersion):
		c.failHandshake(wire.Errorf(wire.ProtocolMismatch, "the gateway speaks version %.20q of the protocol, and this host %s", welcome.ProtocolVersion, wire.Version))
	default:
		if welcome.ProtocolVersion != wire.Version {
			c.options.Logger.Warn("tesseron: the gateway speaks another minor version", "theirs", welcome.ProtocolVersion, "ours", wire.Version)
		}
		c.mutex.Lock()
		c.welcome, c.welcomed, c.credentials = welcome, true, welcome.Credentials
		for method := range c.changedLists {
			c.listChanged(method)
		}
		c.mutex.Unlock()
		c.announce(Event{Kind: Welcomed, Welcome: welcome})
	}
}

func (c *connection) failHandshake(err error) {
	c.peer.Close(err)
	c.announce(Event{Kind: HandshakeFailed, Err: err})
}

// listChanged tells the gateway, now or after the handshake. The caller holds the mutex.
func (h *Host) listChanged(method string) {
	c := h.connection
	switch {
	case c == nil:
	case !c.welcomed:
		c.changedLists[method] = true
	case method == wire.MethodActionsChanged:
		c.notify(method, h.actionList())
	default:
		c.notify(method, h.resourceList())
	}
}

// notify logs what could not be sent on a live connection.
func (c *connection) notify(method string, params any) {
	if err := c.peer.Notify(method, params); err != nil && !wire.HasCode(err, wire.TransportClosed) {
		c.options.Logger.Error("tesseron: dropped a notification", "method", method, "error", err)
	}
}

// handle answers a message that fails at once. Otherwise its method does, when it has an answer.
func (c *connection) handle(m wire.Message, err error) {
	if err == nil {
		err = c.start(m)
	}
	if err != nil {
		c.peer.Reply(m, nil, err)
	}
}

func (c *connection) start(m wire.Message) error {
	switch m.Method {
	case wire.MethodInvoke:
		return c.invoke(m)
	case wire.MethodCancel:
		return c.cancel(m)
	case wire.MethodRead:
		return c.read(m)
	case wire.MethodSubscribe:
		return c.subscribe(m)
	case wire.MethodUnsubscribe:
		return c.unsubscribe(m)
	case wire.MethodClaimed:
		return c.claimed(m)
	}
	return wire.Errorf(wire.MethodNotFound, "there is no method %.60q", m.Method)
}

func (c *connection) claimed(m wire.Message) error {
	var claim wire.Claimed
	if err := m.Decode(&claim); err != nil {
		return err
	}
	c.mutex.Lock()
	c.welcome.Agent, c.welcome.ClaimCode = claim.Agent, ""
	if claim.AgentCapabilities != nil {
		c.welcome.Capabilities = *claim.AgentCapabilities
	}
	c.mutex.Unlock()
	c.announce(Event{Kind: Claimed, Welcome: c.welcome})
	return nil
}
