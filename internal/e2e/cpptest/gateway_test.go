package cpptest

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/coder/websocket"

	"lathe/internal/tesseron/conformance"
	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

type object = map[string]any

// patience only keeps a broken test from hanging.
const patience = 2 * time.Minute

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func manifests(home string) []string {
	return pt.Must(filepath.Glob(filepath.Join(wire.InstancesDir(home), "*.json")))
}

// host is a running threaded-host, for what a scenario cannot express.
type host struct {
	*conformance.Program
	t        *testing.T
	endpoint wire.Endpoint
}

func (v *variant) startHost(t *testing.T) host {
	env := pt.Env(t)
	h := host{t: t, Program: pt.Must(conformance.Start(t.Context(), []string{v.program(t, threadedHost)}, env, []byte("{}")))}
	t.Cleanup(func() {
		if h.Kill(); t.Failed() {
			transcript := h.Transcript()
			t.Log(transcript[max(0, len(transcript)-20_000):])
		}
	})
	eventually(t, "there is a manifest", func() bool { return manifests(env.Get("HOME")) != nil })
	var manifest wire.Manifest
	pt.Check(t, json.Unmarshal([]byte(pt.Read(t, manifests(env.Get("HOME"))[0])), &manifest))
	h.endpoint = manifest.Transport
	return h
}

func (h host) expectLog(pattern string) {
	h.t.Helper()
	_, err := h.Event(object{"event": "log", "line": "~regex:" + pattern})
	pt.Check(h.t, err)
}

// gateway is one connection to a host.
type gateway struct {
	*websocket.Conn
	t   *testing.T
	ctx context.Context
}

type frame struct {
	ID     any
	Method string
	Params struct {
		InvocationID, SubscriptionID string
		Percent                      float64
		Value, Data                  any
	}
	Result struct{ Output any }
	Error  *wire.Error
}

func (h host) dial() gateway {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	h.t.Cleanup(cancel)
	socket, err := h.endpoint.Upgrade(ctx, nil, []string{"other", wire.Subprotocol})
	pt.Check(h.t, err)
	socket.SetReadLimit(wire.MaxMessage)
	h.t.Cleanup(func() { _ = socket.CloseNow() }) // The test may have closed it.
	return gateway{socket, h.t, ctx}
}

// connect also answers the host's hello or resume.
func (h host) connect() gateway {
	h.t.Helper()
	g := h.dial()
	g.send(object{"id": g.next().ID, "result": object{
		"sessionId": "s", "resumeToken": "t", "protocolVersion": wire.Version, "capabilities": object{"elicitation": true},
	}})
	return g
}

func (g gateway) send(message object) {
	g.t.Helper()
	message["jsonrpc"] = "2.0"
	pt.Check(g.t, g.Write(g.ctx, websocket.MessageText, pt.Must(json.Marshal(message))))
}

func (g gateway) request(id, method string, params object) {
	g.t.Helper()
	g.send(object{"id": id, "method": method, "params": params})
}

func (g gateway) invoke(id, action string, input any) {
	g.t.Helper()
	g.request(id, "actions/invoke", object{"name": action, "invocationId": id, "input": input})
}

func (g gateway) next() (f frame) {
	g.t.Helper()
	_, text, err := g.Read(g.ctx)
	pt.Check(g.t, err)
	pt.Check(g.t, json.Unmarshal(text, &f))
	return f
}

// answer passes over the frames before the response to a request.
func (g gateway) answer(id string) frame {
	g.t.Helper()
	for {
		if f := g.next(); f.ID == id {
			return f
		}
	}
}

// closeStatus reads until the connection ends.
func (g gateway) closeStatus() websocket.StatusCode {
	for {
		if _, _, err := g.Read(g.ctx); err != nil {
			return websocket.CloseStatus(err)
		}
	}
}

func (f frame) code() wire.Code {
	if f.Error == nil {
		return 0
	}
	return f.Error.Code
}
