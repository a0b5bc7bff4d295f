package tesseron

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"lathe/sdk/go/wire"
)

// Action describes something that the agent can call.
type Action struct {
	Name, Description string
	// InputSchema is a JSON Schema. By default it is inferred from the handler's input type: fields
	// are required unless they are omitempty or omitzero, and a jsonschema tag describes one.
	InputSchema json.RawMessage
	// OutputSchema is only published, unless StrictOutput is set.
	OutputSchema json.RawMessage
	StrictOutput bool
	Annotations  Annotations
	// Timeout includes any wait for the user. The default is a minute.
	Timeout time.Duration
}

type action struct {
	wire.Action
	timeout time.Duration
	// output is nil unless it is strict.
	output *schema
	run    func(context.Context, *Call, json.RawMessage) (any, error)
}

// AddAction registers an action, or replaces the one with its name, at any time.
//
// The handler gets only input that fits the schema. Its context ends on cancellation, on the timeout
// and with the connection; the agent then has its answer already. The text of a returned error goes to
// the agent as a wire.HandlerError, unless it wraps an [Error] with another code.
func AddAction[In, Out any](h *Host, a Action, handler func(context.Context, *Call, In) (Out, error)) error {
	if a.Name == "" || handler == nil || a.Timeout < 0 {
		return fmt.Errorf("tesseron: the action %q needs a name, a handler and no negative timeout", a.Name)
	}
	input, err := schemaFor[In](a.InputSchema)
	if err != nil {
		return fmt.Errorf("tesseron: the input schema of %s: %w", a.Name, err)
	}
	added := &action{timeout: cmp.Or(a.Timeout, wire.DefaultTimeout), run: func(ctx context.Context, call *Call, raw json.RawMessage) (any, error) {
		var in In
		if issues := input.decode(raw, &in); issues != nil {
			return nil, &Error{Code: wire.InputValidation, Message: "Invalid input", Data: issues}
		}
		return handler(ctx, call, in)
	}}
	if a.OutputSchema != nil || a.StrictOutput {
		output, err := schemaFor[Out](a.OutputSchema)
		if err != nil {
			return fmt.Errorf("tesseron: the output schema of %s: %w", a.Name, err)
		}
		if a.OutputSchema = output.text; a.StrictOutput {
			added.output = output
		}
	}
	added.Action = wire.Action{
		Name: a.Name, Description: a.Description, InputSchema: input.text, OutputSchema: a.OutputSchema,
		Annotations: a.Annotations, TimeoutMs: float64((added.timeout + time.Millisecond - 1).Milliseconds()),
	}

	h.mutex.Lock()
	defer h.mutex.Unlock()
	if i := h.findAction(a.Name); i >= 0 {
		h.actions[i] = added
	} else {
		h.actions = append(h.actions, added)
	}
	h.listChanged(wire.MethodActionsChanged)
	return nil
}

// RemoveAction reports whether there was such an action. Its running calls go on.
func (h *Host) RemoveAction(name string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	i := h.findAction(name)
	if i >= 0 {
		h.actions = slices.Delete(h.actions, i, i+1)
		h.listChanged(wire.MethodActionsChanged)
	}
	return i >= 0
}

func (h *Host) findAction(name string) int {
	return slices.IndexFunc(h.actions, func(a *action) bool { return a.Name == name })
}

func (h *Host) actionList() wire.ActionList {
	list := wire.ActionList{Actions: make([]wire.Action, len(h.actions))}
	for i, a := range h.actions {
		list.Actions[i] = a.Action
	}
	return list
}

func (c *connection) invoke(m wire.Message) error {
	var request wire.Invoke
	if err := m.Decode(&request); err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	i := c.findAction(request.Name)
	switch {
	case request.Name == "" || request.InvocationID == "" || c.calls[request.InvocationID] != nil:
		return wire.Errorf(wire.InvalidParams, "an invocation needs a name and an invocationId of its own")
	case i < 0:
		return wire.Errorf(wire.NotFound, "there is no action %.60q", request.Name)
	}
	a := c.actions[i]
	ctx, cancel := context.WithCancelCause(c.peer.Context())
	c.calls[request.InvocationID] = cancel
	call := &Call{
		Action: a.Name, InvocationID: request.InvocationID, Route: request.Client.Route,
		Agent: c.welcome.Agent, Capabilities: c.welcome.Capabilities, connection: c,
	}
	go func() {
		defer cancel(nil)
		output, err := c.await(ctx, a, call, request.Input)
		c.mutex.Lock()
		delete(c.calls, request.InvocationID)
		c.mutex.Unlock()
		call.finish()
		c.peer.Reply(m, wire.Output{InvocationID: request.InvocationID, Output: output}, err)
	}()
	return nil
}

// await returns when the handler does or its context ends, whichever is first.
func (c *connection) await(ctx context.Context, a *action, call *Call, input json.RawMessage) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, a.timeout, wire.Errorf(wire.Timeout, "%s timed out after %v", a.Name, a.timeout))
	defer cancel()
	call.ctx = ctx
	var output json.RawMessage
	var err error
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		output, err = c.produce("the action "+a.Name, func() (any, error) { return a.run(ctx, call, input) })
	}()
	select {
	case <-returned:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err == nil && a.output != nil {
		if issues := a.output.decode(output, new(any)); issues != nil {
			return nil, &Error{Code: wire.HandlerError, Message: "The output does not fit its schema", Data: issues}
		}
	}
	return output, err
}

// produce encodes under protection too, since a MarshalJSON method is the application's code.
func (h *Host) produce(what string, run func() (any, error)) (encoded json.RawMessage, err error) {
	err = h.protect(what, func() error {
		value, failure := run()
		if known, ok := errors.AsType[*Error](failure); ok {
			value = known.Data
		} else if failure != nil {
			return failure
		}
		var unencodable error
		if encoded, unencodable = wire.Marshal(value); unencodable != nil {
			return h.internalError(what, "error", unencodable)
		}
		return failure
	})
	return encoded, err
}

func (c *connection) cancel(m wire.Message) error {
	var request wire.Cancel
	if err := m.Decode(&request); err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if cancel := c.calls[request.InvocationID]; cancel != nil {
		cancel(wire.Errorf(wire.Cancelled, "the call was cancelled"))
	}
	return nil
}
