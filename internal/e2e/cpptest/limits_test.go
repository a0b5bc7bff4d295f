package cpptest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

func (v *variant) testSizes(t *testing.T) {
	h := v.startHost(t)
	g := h.connect()
	const large = wire.MaxMessage - 1000
	g.invoke("large", "fill", object{"count": large, "byte": 'x'})
	if output, _ := g.next().Result.Output.(string); len(output) != large {
		t.Errorf("got %d bytes, want %d", len(output), large)
	}
	// Each of these takes six bytes in JSON.
	g.invoke("too large", "fill", object{"count": wire.MaxMessage / 5, "byte": 1})
	if f := g.next(); f.code() != wire.HandlerError || !strings.Contains(f.Error.Message, "the limit is 16777216") {
		t.Errorf("got the error %v", f.Error)
	}

	_ = g.Write(g.ctx, websocket.MessageText, make([]byte, wire.MaxMessage+1)) // The host need not read it all.
	g.closeStatus()
	pt.Check(t, g.ctx.Err())
	g = h.connect()
	h.expectLog("a message was over 16777216 bytes")
	g.invoke("after", "fill", object{"count": 1, "byte": 'x'})
	if f := g.next(); f.Result.Output != "x" {
		t.Errorf("the next connection got %+v", f)
	}
	pt.Check(t, g.CloseNow())
	pt.Check(t, h.Finish(0))
}

func (v *variant) testNesting(t *testing.T) {
	h := v.startHost(t)
	g := h.connect()
	// The message, its params and the input are three levels. Brackets in a string are none.
	for depth, want := range map[int]wire.Code{256: 0, 257: wire.InvalidRequest, 1_000_000: wire.InvalidRequest} {
		nested := strings.Repeat("[", depth-3) + `"\"[[[\\"` + strings.Repeat("]", depth-3)
		pt.Check(t, g.Write(g.ctx, websocket.MessageText, fmt.Appendf(nil, `{"jsonrpc": "2.0", "method": "actions/invoke",
			"params": {"input": {"deep": %s, "count": 1, "byte": 65}, "name": "fill", "invocationId": "i"}, "id": "deep"}`, nested)))
		if f := g.answer("deep"); f.code() != want {
			t.Errorf("%d levels: got %s, want the code %d", depth, pt.Must(json.Marshal(f)), want)
		}
	}
	pt.Check(t, g.CloseNow())
	pt.Check(t, h.Finish(0))
}

func (v *variant) testSlowReader(t *testing.T) {
	h := v.startHost(t)
	g := h.connect()
	g.request("s", "resources/subscribe", object{"name": "ticks", "subscriptionId": "s"})
	const count = 3000.0
	g.invoke("burst", "burst", object{"count": count})
	var frames int
	var value, progress any
	for f := g.next(); f.ID != "burst"; f = g.next() {
		if frames++; f.Method == "resources/updated" {
			value = f.Params.Value
		} else {
			progress = f.Params.Data
		}
	}
	if value != count || progress != count || frames < 1000 || frames > 1100 {
		t.Errorf("%d frames ended with the value %v and the progress %v", frames, value, progress)
	}
	pt.Check(t, g.CloseNow())
	pt.Check(t, h.Finish(0))
}

// Sockets that say nothing keep no gateway out, and a second gateway is served after the first.
func (v *variant) testWaitingDials(t *testing.T) {
	h := v.startHost(t)
	open := func() net.Conn {
		socket := pt.Must(net.Dial("tcp", pt.Must(url.Parse(h.endpoint.URL)).Host))
		pt.Check(t, socket.SetDeadline(time.Now().Add(patience)))
		t.Cleanup(func() { socket.Close() })
		return socket
	}
	oldest := open()
	for range 64 {
		open()
	}
	if _, err := oldest.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest silent socket: got %v, want it closed", err)
	}
	first := h.connect()

	const upgrade = "GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n" +
		"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Extensions: permessage-deflate\r\n"
	const offer = "Sec-WebSocket-Protocol: tesseron-gateway\r\n"
	ask := func(headers string) net.Conn {
		socket := open()
		pt.Must(io.WriteString(socket, upgrade+headers+"\r\n"))
		return socket
	}
	second := ask(offer)
	for headers, status := range map[string]string{"": "400", offer + "Origin: null\r\n": "403"} {
		if answer := pt.Must(io.ReadAll(ask(headers))); !strings.HasPrefix(string(answer), "HTTP/1.1 "+status) {
			t.Errorf("want the status %s, got %s", status, answer)
		}
	}
	pt.Check(t, first.CloseNow())
	var answer strings.Builder
	for !strings.Contains(answer.String(), `"tesseron/`) {
		pt.Must(io.CopyN(&answer, second, 1))
	}
	if text := answer.String(); !strings.HasPrefix(text, "HTTP/1.1 101") || strings.Contains(text, "deflate") {
		t.Errorf("the second gateway got %s", text)
	}
	second.Close()
	pt.Check(t, h.Finish(0))
}

func (v *variant) testGoodbye(t *testing.T) {
	h := v.startHost(t)
	g := h.connect()
	g.invoke("quit", "quit", object{"on": "host"})
	if f := g.next(); f.Result.Output != "bye" {
		t.Errorf("a handler that shut the host down answered %+v", f)
	}
	if status := g.closeStatus(); status != websocket.StatusGoingAway {
		t.Errorf("closed with %v", status)
	}
	pt.Check(t, h.Finish(0))
}
