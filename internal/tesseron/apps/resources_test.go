package apps

import (
	"encoding/json"
	"testing"

	at "lathe/internal/testutil/appstest"
	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

func TestASubscriptionFollowsItsResource(t *testing.T) {
	const uri = "tesseron://app/state"
	a := newBench(t).agent()
	app := a.adopt(wire.KindWebSocket, "app", `"resources":[{"name":"state","subscribable":true},{"name":"still"}]`)
	checkError(t, a.Subscribe(t.Context(), "tesseron://app/still"), wire.NotFound, "announces no changes")
	checkError(t, a.Subscribe(t.Context(), "file:///state"), wire.NotFound, "is not of the form")
	subscribed := func(outcome string) string {
		var target wire.Target
		m := app.Expect(wire.MethodSubscribe, `"name":"state"`)
		pt.Check(t, m.Decode(&target))
		app.Send(`"id":%s,%s`, m.ID, outcome)
		return target.SubscriptionID
	}
	subscribe := func() (json.RawMessage, error) { return nil, a.Subscribe(t.Context(), uri) }
	checkUpdate := func() { t.Helper(); checkText(t, at.Receive(t, a.updates), uri) }

	done := inBackground(subscribe)
	app.Expect(wire.MethodUnsubscribe, subscribed(`"error":{"code":-32005,"message":"busy"}`))
	checkError(t, at.Receive(t, done).err, wire.HandlerError, "busy")

	done = inBackground(subscribe)
	first := subscribed(`"result":null`)
	pt.Check(t, at.Receive(t, done).err)
	app.Send(`"method":"resources/updated","params":{"subscriptionId":%q,"value":1}`, first)
	checkUpdate()

	app.Send(`"method":"resources/list_changed","params":{%s}`, at.Lists)
	subscribed(`"result":null`)
	app.Expect(wire.MethodUnsubscribe, first)
	checkUpdate()

	app.reconnect()
	app.Resume("app", app.welcome.Credentials)
	app.Welcome()
	last := subscribed(`"result":null`)
	checkUpdate()

	a.Unsubscribe(uri)
	app.Expect(wire.MethodUnsubscribe, last)
	app.Send(`"method":"resources/updated","params":{"subscriptionId":%q,"value":2}`, last)
	app.Sync()
	if a.publish(); len(a.updates) > 0 {
		t.Error("an ended subscription was updated")
	}
}
