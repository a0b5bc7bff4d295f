package apps

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"lathe/internal/base/proc"
	at "lathe/internal/testutil/appstest"
	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

var able = Abilities{Name: "tester", Sampling: true, Elicitation: true}

// bench is a gateway and a home folder of one test's own.
type bench struct {
	*Gateway
	t    *testing.T
	home string
	env  proc.Env
}

func newBench(t *testing.T) bench {
	t.Parallel()
	b := bench{Gateway: NewGateway(), t: t, env: pt.Env(t)}
	b.home = b.env.Get("HOME")
	b.limits.scan, b.limits.retry, b.limits.settle = 10*time.Millisecond, 10*time.Millisecond, 10*time.Millisecond
	b.limits.handshake, b.limits.request = time.Minute, time.Minute
	t.Cleanup(b.Close)
	return b
}

func overEachTransport(t *testing.T, test func(b bench, kind string)) {
	for _, kind := range []string{wire.KindWebSocket, wire.KindUnix} {
		t.Run(kind, func(t *testing.T) { test(newBench(t), kind) })
	}
}

// agent is a session that looks for applications, with what it has heard.
type agent struct {
	*Session
	t       *testing.T
	offers  chan Offer
	updates chan string
}

func (a *agent) Offered(offer Offer) { a.offers <- offer }
func (a *agent) Updated(uri string)  { a.updates <- uri }

func (b bench) agent() *agent {
	a := &agent{t: b.t, offers: make(chan Offer, 1000), updates: make(chan string, 1000)}
	a.Session = b.Open(b.env, a)
	b.t.Cleanup(a.Close)
	pt.Check(b.t, a.Start())
	return a
}

// claimed is a scripted application that an agent has claimed.
type claimed struct {
	*at.Connection
	host    *at.Host
	welcome wire.Welcome
}

func (a *agent) adopt(kind, id, lists string) *claimed {
	a.t.Helper()
	app := &claimed{host: at.Listen(a.t, a.home, kind).Publish()}
	app.Connection = app.host.Accept()
	app.welcome = app.Hello(id, lists)
	pt.Check(a.t, a.claim(app.welcome.ClaimCode))
	app.Expect(wire.MethodClaimed, `"name":"tester"`)
	return app
}

func (a *agent) claim(code string) error {
	_, err := a.Claim(a.t.Context(), code, able)
	return err
}

type outcome struct {
	value json.RawMessage
	err   error
}

func inBackground(call func() (json.RawMessage, error)) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		value, err := call()
		done <- outcome{value, err}
	}()
	return done
}

// run calls the action run.
func (a *agent) run(ctx context.Context, id string, client Client) <-chan outcome {
	return inBackground(func() (json.RawMessage, error) { return a.Invoke(ctx, id, "run", json.RawMessage(`{}`), client) })
}

// checkServedBy makes a whole call.
func (a *agent) checkServedBy(id string, c *at.Connection) {
	a.t.Helper()
	done := a.run(a.t.Context(), id, Client{})
	request, _ := c.Invoked()
	c.Send(`"id":%s,"result":{"output":42}`, request)
	if got := at.Receive(a.t, done); string(got.value) != "42" {
		a.t.Errorf("%s answered %s, %v", id, got.value, got.err)
	}
}

// awaitSurvey waits until the pending and unreachable applications, as JSON, contain every part.
func (a *agent) awaitSurvey(parts ...string) (survey string) {
	a.t.Helper()
	for _, part := range parts {
		for deadline := time.Now().Add(time.Minute); !strings.Contains(survey, part); time.Sleep(5 * time.Millisecond) {
			pending, unreachable, err := a.Pending(a.t.Context())
			if survey = string(pt.Must(wire.Marshal(object{"pending": pending, "unreachable": unreachable}))); err != nil || time.Now().After(deadline) {
				a.t.Fatalf("want %s in %s (%v)", part, survey, err)
			}
		}
	}
	return survey
}

// awaitOffer returns the first offer that has that many tools.
func (a *agent) awaitOffer(tools int) string {
	a.t.Helper()
	for {
		if offer := at.Receive(a.t, a.offers); len(offer.Tools) == tools {
			return fmt.Sprintf("%s %s", offer.Tools, offer.Resources)
		}
	}
}

func checkError(t *testing.T, err error, code wire.Code, part string) {
	t.Helper()
	if !wire.HasCode(err, code) || !strings.Contains(err.Error(), part) {
		t.Errorf("want the code %d and %q, but got %#v", code, part, err)
	}
}

func checkText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %s in %.2000s", part, text)
		}
	}
}
