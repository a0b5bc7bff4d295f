package apps

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	at "lathe/internal/testutil/appstest"
	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

func TestAFaultyApplicationHarmsNoOther(t *testing.T) {
	const update = `{"jsonrpc":"2.0","method":"resources/updated","params":{"value":"`
	for _, c := range []struct {
		reason, frame string
		times         int
	}{
		{"the connection was closed", "", 0},
		{"garbage: a message is not JSON", "\x00\x01{", 1},
		{"garbage: a message is not a JSON-RPC", `[{"jsonrpc":"2.0","method":"log"}]`, 1},
		{"garbage", strings.Repeat("[", 100_000), 1},
		{"over the limit of 16 MiB", strings.Repeat("x", wire.MaxMessage+1), 1},
		{"messages a second", update + `"}}`, 1000},
		{"MiB a second", update + strings.Repeat("x", 1<<20) + `"}}`, 1},
		{"1001 resources are over the limit", `{"jsonrpc":"2.0","method":"resources/list_changed","params":{"resources":[` + strings.Repeat("{},", maxItems) + `{}]}}`, 1},
	} {
		t.Run(c.reason, func(t *testing.T) {
			overEachTransport(t, func(b bench, kind string) {
				b.limits.messages, b.limits.bytes = allowance{100, 1}, allowance{1 << 20, 1}
				t, a := b.t, b.agent()
				good, bad := a.adopt(kind, "good", at.Lists), a.adopt(kind, "bad", at.Lists)
				goodCall, badCall := a.run(t.Context(), "good", Client{}), a.run(t.Context(), "bad", Client{})
				request, _ := good.Invoked()
				bad.Invoked()
				for range c.times {
					_ = bad.Write([]byte(c.frame)) // The gateway may have hung up.
				}
				if c.times == 0 {
					bad.Close()
				}
				checkError(t, at.Receive(t, badCall).err, wire.TransportClosed, c.reason)
				_, err := a.Read(t.Context(), "bad", "state")
				checkError(t, err, wire.TransportClosed, c.reason)
				good.Send(`"id":%s,"result":{"output":1}`, request)
				pt.Check(t, at.Receive(t, goodCall).err)
			})
		})
	}
}

func TestOddMessagesCostOnlyThemselves(t *testing.T) {
	a := newBench(t).agent()
	app := a.adopt(wire.KindUnix, "app", at.Lists)
	app.Send(`"id":99,"result":{}`)
	app.Send(`"method":"from/the/future"`)
	app.Send(`"method":"log","params":{"level":"info","message":"outside a call"}`)
	app.Send(`"method":"resources/updated","params":{"subscriptionId":"none"}`)
	app.Send(`"method":"actions/list_changed","params":{"actions":5}`)
	app.Sync()

	done := a.run(t.Context(), "app", Client{})
	request, _ := app.Invoked()
	app.Send(`"id":%s,"result":[1]`, request)
	app.Send(`"id":%s,"result":{"output":2}`, request)
	checkError(t, at.Receive(t, done).err, wire.InternalError, "the answer is malformed")

	huge := json.RawMessage(`"` + string(bytes.Repeat([]byte("x"), wire.MaxMessage)) + `"`)
	_, err := a.Invoke(t.Context(), "app", "run", huge, Client{})
	checkError(t, err, wire.InvalidParams, "was not sent")
	a.checkServedBy("app", app.Connection)
}
