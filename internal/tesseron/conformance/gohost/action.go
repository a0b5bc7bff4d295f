package gohost

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"lathe/sdk/go/tesseron"
	"lathe/sdk/go/wire"
)

type action struct {
	Name, Description, Throws, Confirms string
	InputSchema, Returns                json.RawMessage
	TimeoutMs                           int
	Progress                            []tesseron.Progress
	Logs                                []struct {
		Level   slog.Level
		Message string
		Meta    object
	}
	Fails            *tesseron.Error
	Elicits, Samples *question

	BlocksUntilCancelled, BlocksUntilReleased, ReturnsContext, ReturnsInput bool
}

type question struct {
	Question, Prompt string
	Schema           json.RawMessage
	MaxTokens        int64
}

func (p *program) addAction(a action) error {
	described := tesseron.Action{Name: a.Name, Description: a.Description, InputSchema: a.InputSchema, Timeout: time.Duration(a.TimeoutMs) * time.Millisecond}
	return tesseron.AddAction(p.host, described, func(ctx context.Context, call *tesseron.Call, input json.RawMessage) (any, error) {
		report("called", object{"action": a.Name})
		for _, update := range a.Progress {
			call.Progress(update)
		}
		for _, entry := range a.Logs {
			call.Log(entry.Level, entry.Message, entry.Meta)
		}
		switch {
		case a.Throws != "":
			panic(a.Throws)
		case a.Fails != nil:
			return nil, &tesseron.Error{Code: wire.HandlerError, Message: a.Fails.Message, Data: a.Fails.Data}
		}
		if a.BlocksUntilCancelled {
			<-ctx.Done()
			report("cancelled", object{"action": a.Name})
		}
		if a.BlocksUntilReleased {
			<-p.released.Done()
		}
		return a.result(ctx, call, input)
	})
}

func (a action) result(ctx context.Context, call *tesseron.Call, input json.RawMessage) (any, error) {
	switch {
	case a.Confirms != "":
		confirmed, err := call.Confirm(ctx, a.Confirms)
		return object{"confirmed": confirmed}, err
	case a.Elicits != nil && a.Elicits.Schema == nil:
		value, err := tesseron.Elicit[tesseron.Response](ctx, call, a.Elicits.Question, nil)
		return object{"value": value}, err
	case a.Elicits != nil:
		value, err := tesseron.Elicit[any](ctx, call, a.Elicits.Question, a.Elicits.Schema)
		return object{"value": value}, err
	case a.Samples != nil && a.Samples.Schema == nil:
		content, err := tesseron.Sample[string](ctx, call, tesseron.Prompt{Text: a.Samples.Prompt, MaxTokens: a.Samples.MaxTokens})
		return object{"content": content}, err
	case a.Samples != nil:
		content, err := tesseron.Sample[any](ctx, call, tesseron.Prompt{Text: a.Samples.Prompt, Schema: a.Samples.Schema, MaxTokens: a.Samples.MaxTokens})
		return object{"content": content}, err
	case a.ReturnsContext:
		return object{"action": call.Action, "invocationId": call.InvocationID, "agent": call.Agent, "capabilities": call.Capabilities, "route": call.Route}, nil
	case a.ReturnsInput:
		return input, nil
	}
	return a.Returns, nil
}
