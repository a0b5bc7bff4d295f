package tesseron

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"lathe/sdk/go/wire"
)

// Resource is a value that the agent can read.
type Resource struct {
	Name, Description string
	// OutputSchema is only published.
	OutputSchema json.RawMessage
	// Read runs for every read.
	Read func(context.Context) (any, error)
	// Subscribe, if set, runs for every subscription. Any goroutine may call emit with each new value;
	// it encodes the value at once, never blocks, and does nothing once the subscription has ended.
	// teardown may be nil. It runs once, however the subscription ends.
	Subscribe func(emit func(value any)) (teardown func())
}

type resource struct {
	Resource
	// ctx ends when the resource is removed or replaced, and its subscriptions with it.
	ctx    context.Context
	remove context.CancelFunc
}

// AddResource registers a resource at any time. It replaces one with the same name, whose subscriptions end.
func (h *Host) AddResource(r Resource) error {
	if r.Name == "" || r.Read == nil || r.OutputSchema != nil && !json.Valid(r.OutputSchema) {
		return fmt.Errorf("tesseron: the resource %q needs a name, a Read function and no malformed schema", r.Name)
	}
	added := &resource{Resource: r}
	added.ctx, added.remove = context.WithCancel(context.Background())
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if i := h.findResource(r.Name); i >= 0 {
		h.resources[i].remove()
		h.resources[i] = added
	} else {
		h.resources = append(h.resources, added)
	}
	h.listChanged(wire.MethodResourcesChanged)
	return nil
}

// RemoveResource ends a resource's subscriptions, and reports whether there was one.
func (h *Host) RemoveResource(name string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	i := h.findResource(name)
	if i >= 0 {
		h.resources[i].remove()
		h.resources = slices.Delete(h.resources, i, i+1)
		h.listChanged(wire.MethodResourcesChanged)
	}
	return i >= 0
}

func (h *Host) findResource(name string) int {
	return slices.IndexFunc(h.resources, func(r *resource) bool { return r.Name == name })
}

func (h *Host) resourceList() wire.ResourceList {
	list := wire.ResourceList{Resources: make([]wire.Resource, len(h.resources))}
	for i, r := range h.resources {
		list.Resources[i] = wire.Resource{Name: r.Name, Description: r.Description, Subscribable: r.Subscribe != nil, OutputSchema: r.OutputSchema}
	}
	return list
}

// target returns the resource that a request names.
func (c *connection) target(m wire.Message) (r *resource, subscriptionID string, err error) {
	var request wire.Target
	if err := m.Decode(&request); err != nil {
		return nil, "", err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	i := c.findResource(request.Name)
	if i < 0 {
		return nil, "", wire.Errorf(wire.NotFound, "there is no resource %.60q", request.Name)
	}
	return c.resources[i], request.SubscriptionID, nil
}

func (c *connection) read(m wire.Message) error {
	r, _, err := c.target(m)
	if err != nil {
		return err
	}
	go func() {
		value, err := c.produce("reading "+r.Name, func() (any, error) { return r.Read(c.peer.Context()) })
		c.peer.Reply(m, wire.Value{Value: value}, err)
	}()
	return nil
}

type subscription struct {
	id       string
	resource *resource
	ctx      context.Context
	end      context.CancelFunc

	mutex        sync.Mutex
	acknowledged bool
	// early holds the values that were emitted before the acknowledgement.
	early []json.RawMessage
}

func (c *connection) subscribe(m wire.Message) error {
	r, id, err := c.target(m)
	switch {
	case err != nil:
		return err
	case r.Subscribe == nil:
		return wire.Errorf(wire.NotFound, "the resource %q has no subscriptions", r.Name)
	case id == "":
		return wire.Errorf(wire.InvalidParams, "a subscription needs a subscriptionId")
	}
	s := &subscription{id: id, resource: r}
	s.ctx, s.end = context.WithCancel(c.peer.Context())
	c.endSubscription(id)
	c.mutex.Lock()
	c.subscriptions[id] = s
	c.mutex.Unlock()
	c.running.Go(func() { c.keep(s, m) })
	return nil
}

// keep is a subscription's whole life. It acknowledges only once the subscriber is in place, so that
// the agent misses no change that it makes afterwards.
func (c *connection) keep(s *subscription, request wire.Message) {
	defer s.end()
	var teardown func()
	err := c.protect("subscribing to "+s.resource.Name, func() error {
		teardown = s.resource.Subscribe(func(value any) { c.emit(s, value) })
		return nil
	})
	s.mutex.Lock()
	c.peer.Reply(request, nil, err)
	if err != nil {
		s.end()
	}
	for _, value := range s.early {
		c.sendUpdate(s, value)
	}
	s.acknowledged, s.early = true, nil
	s.mutex.Unlock()

	select {
	case <-s.ctx.Done():
	case <-s.resource.ctx.Done():
	}
	c.mutex.Lock()
	if c.subscriptions[s.id] == s {
		delete(c.subscriptions, s.id)
	}
	c.mutex.Unlock()
	if teardown != nil {
		_ = c.protect("the teardown of "+s.resource.Name, func() error { teardown(); return nil }) // It is logged.
	}
}

func (c *connection) emit(s *subscription, value any) {
	encoded, err := c.produce("an update of "+s.resource.Name, func() (any, error) { return value, nil })
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case err != nil: // It is logged.
	case s.acknowledged:
		c.sendUpdate(s, encoded)
	default:
		s.early = append(s.early, encoded)
	}
}

func (c *connection) sendUpdate(s *subscription, value json.RawMessage) {
	if s.ctx.Err() == nil && s.resource.ctx.Err() == nil {
		c.notify(wire.MethodUpdated, wire.Value{SubscriptionID: s.id, Value: value})
	}
}

func (c *connection) unsubscribe(m wire.Message) error {
	var request wire.Target
	if err := m.Decode(&request); err != nil {
		return err
	}
	c.endSubscription(request.SubscriptionID)
	c.peer.Reply(m, nil, nil)
	return nil
}

// endSubscription returns when no more updates can be sent.
func (c *connection) endSubscription(id string) {
	c.mutex.Lock()
	s := c.subscriptions[id]
	c.mutex.Unlock()
	if s != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.end()
	}
}
