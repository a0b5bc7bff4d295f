package main

import (
	"encoding/json"
	"strings"
	"testing"

	"lathe/forwarder"
	at "lathe/internal/testutil/appstest"
	"lathe/sdk/go/wire"
)

func TestAFaultyApplicationLeavesTheSessionWorking(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		s, revision := siteIn(t, mode), map[string]string{forwarder.InProcess: oldRevision, forwarder.Daemon: newRevision}[mode]
		good, u := s.startCounter(), s.startUser(mode, revision)
		u.claim(good.screen, 1)
		host := at.Listen(t, s.env.Get("HOME"), wire.KindUnix).Publish()
		bad := host.Accept()
		welcome := bad.Hello("bad", `"actions":[{"name":"run","inputSchema":{"type":"array"}},{"name":"slow","timeoutMs":1,"inputSchema":5},`+
			`{"name":"a/b","inputSchema":{"properties":{"x":{"type":"object","x-mcp-header":"é"}}}},null],"resources":[{"name":"% \u0000"}]`)
		u.expect("tesseron__claim_session", object{"code": welcome.ClaimCode}, "bad__run")
		bad.Expect(wire.MethodClaimed)
		eventually(t, "the tools of both are listed", func() bool { return u.hasTool("bad__run") && u.hasTool("counter__add") })

		unanswered := u.start("bad__slow", nil)
		bad.Invoked()
		at.Receive(t, unanswered).check(t, mode, "did not answer", `"code":-32002`)
		bad.Expect(wire.MethodCancel)

		for _, c := range []struct{ outcome, want string }{
			{`"result":{"output":"a \"<b>\" %s\u0000"}`, "a \"<b>\" %s\x00"},
			{`"result":{"output":{"n":9007199254740993}}`, `{"n":9007199254740993}`},
			{`"result":{"output":"` + strings.Repeat("<", 3<<19) + `"}`, "over the limit of 8 MiB"},
			{`"error":{"code":-32005,"message":"no","data":{"kind":"not_found"}}`, `no {"code":-32005,"data":{"kind":"not_found"}}`},
			{`"error":{"code":1,"data":"` + strings.Repeat("x", 100_000) + `"}`, `the error 1 {"code":1,"data_omitted":true}`},
		} {
			done := u.start("tesseron__invoke_action", object{"app_id": "bad", "action": "run", "args": json.RawMessage(`[9007199254740993]`)})
			request, _ := bad.Invoked(`"input":[9007199254740993]`)
			bad.Send(`"id":%s,%s`, request, c.outcome)
			at.Receive(t, done).check(t, mode, c.want)
		}

		done := u.start("bad__run", nil)
		bad.Invoked()
		bad.Send("garbage")
		at.Receive(t, done).check(t, mode, "it sent garbage", `"code":-32010`)
		eventually(t, "its tools are gone", func() bool { return !u.hasTool("bad__run") })
		u.expect("counter__add", object{"by": 7}, "7")

		bad = host.Accept()
		bad.Resume("bad", welcome.Credentials)
		eventually(t, "its tools are back", func() bool { return u.hasTool("bad__run") })
	})
}
