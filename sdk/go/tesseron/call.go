package tesseron

import (
	"context"
	"encoding/json"
	"log/slog"
	"math"
	"reflect"
	"sync"

	"lathe/sdk/go/wire"
)

// Call is a handler's way back to the agent. Any goroutine may use it, until the call is answered.
type Call struct {
	Action, InvocationID string
	// Route is where the agent's client says that the user is, if it does.
	Route        string
	Agent        wire.Agent
	Capabilities wire.Capabilities

	connection *connection
	ctx        context.Context

	mutex    sync.Mutex
	percent  float64
	answered bool
}

// Progress is news of a call. Every field is optional.
type Progress struct {
	// Percent is kept between the highest so far and 100.
	Percent *float64
	Message string
	Data    any
}

// Progress reports to the agent. About two reports a second are enough.
func (c *Call) Progress(p Progress) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	update := wire.Progress{InvocationID: c.InvocationID, Message: p.Message, Data: p.Data}
	if p.Percent != nil && !math.IsNaN(*p.Percent) {
		c.percent = min(max(*p.Percent, c.percent), 100)
		update.Percent = &c.percent
	}
	if !c.answered {
		c.connection.notify(wire.MethodProgress, update)
	}
}

// Log sends a line to the agent's client. meta may be nil.
func (c *Call) Log(level slog.Level, message string, meta map[string]any) {
	entry := wire.Log{InvocationID: c.InvocationID, Level: "debug", Message: message}
	switch {
	case level >= slog.LevelError:
		entry.Level = "error"
	case level >= slog.LevelWarn:
		entry.Level = "warn"
	case level >= slog.LevelInfo:
		entry.Level = "info"
	}
	if meta != nil {
		entry.Meta = meta
	}
	c.connection.notify(wire.MethodLog, entry)
}

func (c *Call) finish() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.answered = true
}

// ask gives up when ctx or the call ends.
func (c *Call) ask(ctx context.Context, method string, params, result any) error {
	if err := context.Cause(c.ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.ctx, func() { cancel(context.Cause(c.ctx)) })()
	return c.connection.peer.Call(ctx, method, params, result)
}

// Confirm asks the user a yes-or-no question. It is true only for a yes, and false without an error
// if the agent's client cannot ask.
func (c *Call) Confirm(ctx context.Context, question string) (bool, error) {
	answer, err := c.elicit(ctx, question, json.RawMessage(`{"type":"object","properties":{},"required":[]}`))
	if wire.HasCode(err, wire.ElicitationNotAvailable) {
		return false, nil
	}
	return err == nil && answer.Action == wire.Accept, err
}

func (c *Call) elicit(ctx context.Context, question string, form json.RawMessage) (answer wire.Elicited, err error) {
	if !c.Capabilities.Elicitation {
		return answer, wire.Errorf(wire.ElicitationNotAvailable, "the agent's client cannot ask its user")
	}
	err = c.ask(ctx, wire.MethodElicit, wire.Elicit{InvocationID: c.InvocationID, Question: question, Schema: form}, &answer)
	return answer, err
}

// Response is the default form for [Elicit]: one text.
type Response struct {
	Response string `json:"response"`
}

// Elicit asks the user to fill in a form, whose fields are strings, numbers and booleans. A nil form
// is inferred from T. The answer is nil if the user declined or cancelled.
func Elicit[T any](ctx context.Context, c *Call, question string, form json.RawMessage) (*T, error) {
	s, err := schemaFor[T](form)
	if err != nil {
		return nil, wire.Errorf(wire.InvalidParams, "the elicitation's schema: %v", err)
	}
	if err := wire.CheckElicitSchema(s.text); err != nil {
		return nil, err
	}
	answer, err := c.elicit(ctx, question, s.text)
	if err != nil || answer.Action != wire.Accept {
		return nil, err
	}
	value := new(T)
	if issues := s.decode(answer.Value, value); issues != nil {
		return nil, &Error{Code: wire.HandlerError, Message: "The user's answer does not fit the form", Data: issues}
	}
	return value, nil
}

// Prompt is a question for the agent's model.
type Prompt struct {
	// Text should describe the JSON that it wants, if any: not every gateway shows Schema to the model.
	Text      string
	Schema    json.RawMessage
	MaxTokens int64
}

// Sample asks the agent's model. With T a string and no Schema, it returns the model's text. Otherwise
// that text must be JSON that fits the schema, which by default is inferred from T.
func Sample[T any](ctx context.Context, c *Call, p Prompt) (value T, err error) {
	if !c.Capabilities.Sampling {
		return value, wire.Errorf(wire.SamplingNotAvailable, "the agent's client does not offer its model")
	}
	s, err := schemaFor[T](p.Schema)
	if err != nil {
		return value, wire.Errorf(wire.InvalidParams, "the sample's schema: %v", err)
	}
	request := wire.Sample{InvocationID: c.InvocationID, Prompt: p.Text, MaxTokens: p.MaxTokens}
	if p.Schema != nil || reflect.TypeFor[T]().Kind() != reflect.String {
		request.Schema = s.text
	}
	var answer wire.Sampled
	if err := c.ask(ctx, wire.MethodSample, request, &answer); err != nil {
		return value, err
	}
	var text string
	if request.Schema != nil && json.Unmarshal(answer.Content, &text) == nil {
		answer.Content = json.RawMessage(text)
	}
	if issues := s.decode(answer.Content, &value); issues != nil {
		return value, &Error{Code: wire.HandlerError, Message: "The model's answer does not fit the schema", Data: issues}
	}
	return value, nil
}
