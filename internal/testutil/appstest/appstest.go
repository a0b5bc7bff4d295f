// Package appstest is a Tesseron host whose every message a test writes, so that it can break any rule.
package appstest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

// Lists is the part of a hello that offers the action run and the resource state.
const Lists = `"actions":[{"name":"run"}],"resources":[{"name":"state","subscribable":true}]`

// Receive fails the test if nothing comes for a minute.
func Receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatalf("gave up waiting for a %T", value)
	}
	return value
}

// Host listens until its test ends.
type Host struct {
	// Manifest may be changed before Publish.
	Manifest wire.Manifest
	// Refusal, unless zero, is the HTTP status for a WebSocket.
	Refusal atomic.Int32
	// Dials has the connections that Accept has not yet returned.
	Dials chan *Connection

	t    testing.TB
	home string
}

// Listen returns a host that no gateway finds until it is published.
func Listen(t testing.TB, home, kind string) *Host {
	h := &Host{t: t, home: home, Dials: make(chan *Connection, 1000)}
	h.Manifest = wire.Manifest{Version: wire.ManifestVersion, InstanceID: rand.Text(), AppName: "Scripted", PID: os.Getpid(), Transport: wire.Endpoint{Kind: kind}}
	if kind == wire.KindWebSocket {
		server := httptest.NewServer(http.HandlerFunc(h.upgrade))
		t.Cleanup(server.Close)
		h.Manifest.Transport.URL = "ws://" + server.Listener.Addr().String()
		return h
	}
	dir := pt.Must(os.MkdirTemp("", "host")) // A test's own folder may be too long for a socket.
	h.Manifest.Transport.Path = filepath.Join(dir, "socket")
	listener := pt.Must(net.Listen("unix", h.Manifest.Transport.Path))
	t.Cleanup(func() { pt.Check(t, cmp.Or(listener.Close(), os.RemoveAll(dir))) })
	go func() {
		for stream, err := listener.Accept(); err == nil; stream, err = listener.Accept() {
			h.admit(wire.OverLines(stream), "")
		}
	}()
	return h
}

func (h *Host) upgrade(w http.ResponseWriter, r *http.Request) {
	if status := h.Refusal.Load(); status != 0 {
		w.WriteHeader(int(status))
	} else if socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{wire.Subprotocol}}); err == nil {
		h.admit(wire.OverWebSocket(socket), r.Header.Get("Sec-WebSocket-Protocol"))
	}
}

func (h *Host) admit(conn wire.Conn, subprotocols string) {
	c := &Connection{Conn: conn, Subprotocols: subprotocols, t: h.t, frames: make(chan []byte, 1000)}
	go func() {
		defer close(c.frames)
		defer conn.Close()
		for frame, err := conn.Read(); err == nil; frame, err = conn.Read() {
			c.frames <- frame
		}
	}()
	h.Dials <- c
}

// Path is where the manifest goes.
func (h *Host) Path() string {
	return filepath.Join(wire.InstancesDir(h.home), h.Manifest.InstanceID+".json")
}

// Publish writes the manifest.
func (h *Host) Publish() *Host {
	pt.Write(h.t, h.Path()+".tmp", string(pt.Must(json.Marshal(h.Manifest))))
	pt.Check(h.t, os.Rename(h.Path()+".tmp", h.Path()))
	return h
}

// Accept waits for a gateway.
func (h *Host) Accept() *Connection {
	h.t.Helper()
	return Receive(h.t, h.Dials)
}

// Connection is one gateway's.
type Connection struct {
	wire.Conn
	Subprotocols string

	t      testing.TB
	frames chan []byte
}

// Send writes a JSON-RPC object with the given members.
func (c *Connection) Send(members string, args ...any) {
	c.t.Helper()
	pt.Check(c.t, c.Write(fmt.Appendf(nil, `{"jsonrpc":"2.0",`+members+`}`, args...)))
}

// Expect returns the next message, whose text must contain every part.
func (c *Connection) Expect(parts ...string) wire.Message {
	c.t.Helper()
	frame := Receive(c.t, c.frames)
	m, err := wire.Parse(frame)
	for _, part := range parts {
		if err != nil || !strings.Contains(string(frame), part) {
			c.t.Fatalf("want %s, but the gateway sent %.1000q", part, frame)
		}
	}
	return m
}

// ExpectEnd waits for the gateway to hang up.
func (c *Connection) ExpectEnd() {
	c.t.Helper()
	for Receive(c.t, c.frames) != nil {
		continue
	}
}

// Greet sends a hello or a resume, with more members for its parameters.
func (c *Connection) Greet(method, id, more string) {
	c.t.Helper()
	c.Send(`"id":"hi","method":%q,"params":{"protocolVersion":"1.9.0","app":{"id":%q},"capabilities":{"sampling":true,"elicitation":true},%s}`, method, id, more)
}

// Welcome returns the answer to Greet.
func (c *Connection) Welcome() (welcome wire.Welcome) {
	c.t.Helper()
	pt.Check(c.t, c.Expect(`"id":"hi"`).Outcome(&welcome))
	return welcome
}

// Hello greets, and returns the welcome.
func (c *Connection) Hello(id, more string) wire.Welcome {
	c.t.Helper()
	c.Greet(wire.MethodHello, id, more)
	return c.Welcome()
}

// Resume asks for a session back.
func (c *Connection) Resume(id string, with wire.Credentials) {
	c.t.Helper()
	c.Greet(wire.MethodResume, id, fmt.Sprintf(`%s,"sessionId":%q,"resumeToken":%q`, Lists, with.SessionID, with.ResumeToken))
}

// Invoked waits for a call, and returns the id of its request and of its invocation.
func (c *Connection) Invoked(parts ...string) (request json.RawMessage, invocation string) {
	c.t.Helper()
	m := c.Expect(append(parts, wire.MethodInvoke)...)
	var call wire.Invoke
	pt.Check(c.t, m.Decode(&call))
	return m.ID, call.InvocationID
}

// Sync returns once the gateway has handled what was sent, and fails if it sent anything meanwhile.
func (c *Connection) Sync() {
	c.t.Helper()
	c.Send(`"id":"sync","method":"unknown"`)
	c.Expect(`"id":"sync"`, "-32601")
}
