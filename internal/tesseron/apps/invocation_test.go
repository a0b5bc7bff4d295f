package apps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"lathe/internal/base/progress"
	at "lathe/internal/testutil/appstest"
	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

func TestASilentApplicationIsGivenUpOn(t *testing.T) {
	b := newBench(t)
	b.limits.grace, b.limits.request = time.Millisecond, time.Millisecond
	a := b.agent()
	app := a.adopt(wire.KindWebSocket, "app", `"actions":[{"name":"run"},{"name":"quick","timeoutMs":20}],"resources":[{"name":"state"}]`)
	_, err := a.Invoke(t.Context(), "app", "quick", nil, Client{})
	checkError(t, err, wire.Timeout, "within its timeout of 20ms")
	late, invocation := app.Invoked()
	app.Expect(wire.MethodCancel, invocation)
	app.Send(`"id":%s,"result":{"output":"late"}`, late)

	_, err = a.Read(t.Context(), "app", "state")
	checkError(t, err, wire.Timeout, "did not answer")
	app.Expect(wire.MethodRead)

	ctx, cancel := context.WithCancel(t.Context())
	done := a.run(ctx, "app", Client{})
	_, invocation = app.Invoked()
	cancel()
	app.Expect(wire.MethodCancel, invocation)
	if err := at.Receive(t, done).err; !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
	a.checkServedBy("app", app.Connection)
}

func TestReportsAreClampedAndThinned(t *testing.T) {
	b := newBench(t)
	b.limits.reports = allowance{burst: 6}
	a := b.agent()
	app := a.adopt(wire.KindUnix, "app", at.Lists)
	var heard []string
	slow := make(chan struct{})
	done := a.run(t.Context(), "app", Client{
		Progress: func(u progress.Update) { <-slow; heard = append(heard, fmt.Sprint(u.Done, " ", u.Message)) },
		Log:      func(params json.RawMessage) { heard = append(heard, string(params)) },
	})
	request, invocation := app.Invoked()
	for _, percent := range []string{"-5", "40", `"many"`, "10", "250"} {
		app.Send(`"method":"actions/progress","params":{"invocationId":%q,"percent":%s,"message":"100%%s"}`, invocation, percent)
	}
	for range 3 {
		app.Send(`"method":"log","params":{"invocationId":%q,"level":"warn","message":"<hot>","meta":{"k":1}}`, invocation)
	}
	app.Sync() // The client has not yet taken the first report.
	close(slow)
	app.Send(`"id":%s,"result":{}`, request)
	pt.Check(t, at.Receive(t, done).err)
	checkText(t, strings.Join(heard, "|"), `0 100%s|40 100%s|40 100%s|40 100%s|100 100%s|{"data":{"message":"<hot>","meta":{"k":1}},"level":"warning","logger":"app"}|{"data":"lathe dropped 2 `)
}

func TestQuestionsAreCheckedAndTranslated(t *testing.T) {
	a := newBench(t).agent()
	app, stranger := a.adopt(wire.KindUnix, "app", at.Lists), a.adopt(wire.KindUnix, "stranger", at.Lists)
	asked, answers := make(chan string, 10), make(chan string)
	done := a.run(t.Context(), "app", Client{Abilities: able, Ask: func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
		asked <- method + " " + string(params)
		select {
		case answer := <-answers:
			return json.RawMessage(answer), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}})
	request, invocation := app.Invoked()
	ask := func(c *claimed, method, params string) {
		c.Send(`"id":7,"method":%q,"params":{"invocationId":%q,%s}`, method, invocation, params)
	}
	const form = `"question":"Sure?","schema":{"type":"object"}`
	for _, c := range []struct{ method, params, asked, answer, want string }{
		{wire.MethodSample, `"prompt":"hi"`, `"maxTokens":1024`, `{"content":{"type":"text","text":"ho"}}`, `{"content":"ho"}`},
		{wire.MethodSample, `"schema":{"type":"array"}`, `fits this schema: {\"type\":\"array\"}`, `{"content":[{"type":"text","text":"["},{"type":"text","text":"]"}]}`, `{"content":"[]"}`},
		{wire.MethodSample, `"maxTokens":9`, `"maxTokens":9`, `{"content":{"type":"image"}}`, "has no text"},
		{wire.MethodElicit, form, `"properties":{}`, `{"action":"accept"}`, `{"action":"accept","value":{}}`},
		{wire.MethodElicit, form, `"message":"Sure?"`, `{"action":"decline","content":{"a":1}}`, `{"action":"decline"}`},
		{wire.MethodElicit, `"schema":{"type":"object","properties":{"a":{},"b":{"type":["integer","null"]}}}`, `"a":{"type":"string"},"b":{"type":"integer"}`, `{"action":"maybe"}`, `{"action":"cancel"}`},
		{wire.MethodElicit, `"schema":{"type":"object","properties":{"a":{"type":"array"}}}`, "", "", "-32602"},
		{wire.MethodSample, `"prompt":"` + strings.Repeat("x", maxQuestion) + `"`, "", "", "at most 2 MiB"},
	} {
		if ask(app, c.method, c.params); c.asked != "" {
			checkText(t, at.Receive(t, asked), c.asked)
			answers <- c.answer
		}
		app.Expect(c.want)
	}
	ask(stranger, wire.MethodElicit, form)
	stranger.Expect("is not running")

	for method, refusal := range map[string]string{wire.MethodSample: "-32008", wire.MethodElicit: "3 elicitations are open"} {
		for range maxQuestions + 1 {
			ask(app, method, form)
		}
		app.Expect(refusal)
	}
	app.Send(`"id":%s,"result":{}`, request)
	pt.Check(t, at.Receive(t, done).err)
	for range 2 * maxQuestions {
		app.Expect("-32001")
	}

	a.run(t.Context(), "app", Client{Abilities: Abilities{Name: "plain"}})
	_, invocation = app.Invoked()
	ask(app, wire.MethodSample, form)
	app.Expect("-32006", `"clientName":"plain"`)
	ask(app, wire.MethodElicit, form)
	app.Expect("-32007")
}
