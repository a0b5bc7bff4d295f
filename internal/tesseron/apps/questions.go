package apps

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"

	"lathe/sdk/go/wire"
)

// The requests of MCP that a Client is asked.
const (
	MethodSample = "sampling/createMessage"
	MethodElicit = "elicitation/create"
)

const (
	// maxQuestions is how many samples one invocation may have open, and how many elicitations.
	maxQuestions     = 3
	defaultMaxTokens = 1024
	// maxQuestion keeps a question within what clients accept in one message.
	maxQuestion = 2 << 20
)

func (in *invocation) unavailable(code wire.Code, what string) error {
	return &wire.Error{Code: code, Message: "the agent's client does not support " + what, Data: object{"clientName": in.client.Name}}
}

func (in *invocation) sample(m wire.Message) error {
	var request wire.Sample
	switch err := m.Decode(&request); {
	case err != nil:
		return err
	case !in.client.Sampling:
		return in.unavailable(wire.SamplingNotAvailable, "sampling")
	case in.samples.Load() >= maxQuestions:
		return &wire.Error{Code: wire.SamplingDepthExceeded, Message: "too many samples are open", Data: object{"depth": maxQuestions + 1, "max": maxQuestions}}
	}
	params := object{
		"messages":  []object{{"role": "user", "content": object{"type": "text", "text": request.Prompt}}},
		"maxTokens": cmp.Or(max(request.MaxTokens, 0), defaultMaxTokens),
	}
	if len(request.Schema) > 0 && request.Schema[0] == '{' {
		params["systemPrompt"] = "Answer with nothing but JSON, without a code fence, that fits this schema: " + string(request.Schema)
	}
	return in.ask(m, &in.samples, MethodSample, params, sampledText)
}

// sampledText joins the text of a result whose content is one block or a list.
func sampledText(result json.RawMessage) (any, error) {
	type block struct{ Type, Text string }
	var one struct{ Content block }
	var many struct{ Content []block }
	if json.Unmarshal(result, &many) != nil && json.Unmarshal(result, &one) == nil {
		many.Content = []block{one.Content}
	}
	var texts []string
	for _, b := range many.Content {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	if texts == nil {
		return nil, errors.New("the model's answer has no text")
	}
	content, err := wire.Marshal(strings.Join(texts, ""))
	return wire.Sampled{Content: content}, err
}

func (in *invocation) elicit(m wire.Message) error {
	var request wire.Elicit
	err := m.Decode(&request)
	switch err = cmp.Or(err, wire.CheckElicitSchema(request.Schema)); {
	case err != nil:
		return err
	case !in.client.Elicitation:
		return in.unavailable(wire.ElicitationNotAvailable, "elicitation")
	case in.forms.Load() >= maxQuestions:
		return wire.Errorf(wire.InvalidRequest, "%d elicitations are open already", maxQuestions)
	}
	return in.ask(m, &in.forms, MethodElicit, object{"message": request.Question, "requestedSchema": formSchema(request.Schema)}, elicitedValue)
}

func elicitedValue(result json.RawMessage) (any, error) {
	var answer struct {
		Action  string
		Content json.RawMessage
	}
	switch err := json.Unmarshal(result, &answer); {
	case err != nil || answer.Action != wire.Accept && answer.Action != "decline":
		return wire.Elicited{Action: "cancel"}, nil
	case answer.Action != wire.Accept:
		answer.Content = nil
	case answer.Content == nil:
		answer.Content = json.RawMessage("{}")
	}
	return wire.Elicited{Action: answer.Action, Value: answer.Content}, nil
}

// ask goes through the queue, so that a question follows the log lines that were sent before it.
func (in *invocation) ask(m wire.Message, open *atomic.Int32, method string, params object, translate func(json.RawMessage) (any, error)) error {
	encoded, err := wire.Marshal(params)
	if err != nil || m.ID == nil || len(encoded) > maxQuestion {
		return wire.Errorf(wire.InvalidParams, "a question must be a request of at most %d MiB", maxQuestion>>20)
	}
	answer := func() {
		var result any
		reply, err := in.client.Ask(in.ctx, method, encoded)
		if err == nil {
			result, err = translate(reply)
		} else if in.ctx.Err() != nil {
			err = wire.Errorf(wire.Cancelled, "the invocation has ended")
		}
		open.Add(-1)
		in.link.peer.Reply(m, result, err)
	}
	open.Add(1)
	if !in.post(func() { in.asking.Go(answer) }) {
		open.Add(-1)
		return wire.Errorf(wire.InternalError, "the agent's client is not listening")
	}
	return nil
}
