package apps

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"lathe/sdk/go/wire"
)

// watch is a client's subscription to a URI. It outlasts the subscription with the host that serves it.
type watch struct {
	app, name string
	// link is nil while no application serves it. relisted is the application's count at the time.
	link     *link
	id       string
	relisted int
}

// request gives up on an application that does not answer.
func (l *link) request(ctx context.Context, method string, target wire.Target, result any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, l.limits.request, wire.Errorf(wire.Timeout, "%s did not answer within %v: see whether it hangs", l.app.ID, l.limits.request))
	defer cancel()
	return l.call(ctx, method, target, result)
}

// Read returns a resource's current value.
func (s *Session) Read(ctx context.Context, app, name string) (json.RawMessage, error) {
	s.mutex.Lock()
	l, _, err := s.resource(app, name)
	s.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	var answer wire.Value
	err = l.request(ctx, wire.MethodRead, wire.Target{Name: name}, &answer)
	return answer.Value, err
}

// Subscribe makes the Listener hear of a resource's changes, also after its application reconnects.
func (s *Session) Subscribe(ctx context.Context, uri string) error {
	app, name, err := ParseURI(uri)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	l, declared, err := s.resource(app, name)
	if err == nil && !declared.Subscribable {
		err = wire.Errorf(wire.NotFound, "%s announces no changes: read it instead", uri)
	}
	if err != nil || s.watches[uri] != nil {
		s.mutex.Unlock()
		return err
	}
	w := &watch{app: app, name: name}
	s.watches[uri] = w
	target := w.attach(l, uri)
	s.mutex.Unlock()
	if err = l.request(ctx, wire.MethodSubscribe, target, nil); err != nil {
		s.Unsubscribe(uri)
	}
	return err
}

// Unsubscribe ends a subscription, if there is one.
func (s *Session) Unsubscribe(uri string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if w := s.watches[uri]; w != nil {
		w.detach()
		delete(s.watches, uri)
		delete(s.updatedURIs, uri)
	}
}

func (w *watch) attach(l *link, uri string) wire.Target {
	w.link, w.id, w.relisted = l, rand.Text(), l.app.relisted
	l.subscriptions[w.id] = uri
	return wire.Target{Name: w.name, SubscriptionID: w.id}
}

func (w *watch) detach() {
	if w.link != nil {
		delete(w.link.subscriptions, w.id)
		w.link.tell(wire.MethodUnsubscribe, wire.Target{SubscriptionID: w.id})
		w.link = nil
	}
}

// tell sends a request whose outcome changes nothing.
func (l *link) tell(method string, target wire.Target) {
	forget, _ := l.peer.Request(method, target, func(wire.Message) {})
	forget()
}

// moveWatches subscribes anew where another link serves a URI, or a new list may have replaced the
// resource. It needs the mutex.
func (s *Session) moveWatches() {
	for uri, w := range s.watches {
		l, declared, err := s.resource(w.app, w.name)
		if err != nil || !declared.Subscribable {
			w.detach()
		} else if old := *w; l != old.link || l.app.relisted != old.relisted {
			l.tell(wire.MethodSubscribe, w.attach(l, uri))
			old.detach()
			s.updatedURIs[uri] = true // It may have changed in between.
		}
	}
}

func (l *link) updated(m wire.Message) error {
	var update wire.Target
	if err := m.Decode(&update); err != nil {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if uri, subscribed := l.subscriptions[update.SubscriptionID]; subscribed {
		l.app.owner.updatedURIs[uri] = true
		l.app.owner.wake()
	}
	return nil
}
