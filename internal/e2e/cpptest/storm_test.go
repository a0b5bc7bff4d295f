package cpptest

import (
	"strconv"
	"testing"

	"github.com/coder/websocket"

	pt "lathe/internal/testutil/projecttest"
)

// ledger checks the order of one connection's frames.
type ledger struct {
	t        *testing.T
	answered map[any]bool
	updates  map[string]int
	percent  map[string]float64
}

func (l ledger) record(f frame) {
	switch subscription, invocation := f.Params.SubscriptionID, f.Params.InvocationID; f.Method {
	case "":
		if l.answered[f.ID] {
			l.t.Fatalf("a second answer to %v", f.ID)
		}
		l.answered[f.ID] = true
	case "resources/updated":
		if !l.answered[subscription] || l.answered["end "+subscription] {
			l.t.Fatalf("an update outside the subscription %s", subscription)
		}
		l.updates[subscription]++
	case "actions/progress":
		if percent := f.Params.Percent; l.answered[invocation] || percent < l.percent[invocation] || percent > 100 {
			l.t.Fatalf("progress of %v%% for %s, after %v%% (answered: %v)", percent, invocation, l.percent[invocation], l.answered[invocation])
		}
		l.percent[invocation] = f.Params.Percent
	}
}

// Threads emit, report progress and change the lists while connections end in every way. The host
// program checks its threads and teardowns itself.
func (v *variant) testStorm(t *testing.T) {
	h := v.startHost(t)
	pt.Check(t, h.Command(object{"do": "storm"}))
	const rounds = 41
	for round := range rounds {
		if round%5 == 4 {
			pt.Check(t, h.dial().CloseNow())
		}
		g, l := h.connect(), ledger{t, map[any]bool{}, map[string]int{}, map[string]float64{}}
		until := func(holds func() bool) {
			for !holds() {
				l.record(g.next())
			}
		}
		for id, resource := range map[string]string{"kept": "ticks", "ended": "ticks", "orphan": "fleeting"} {
			g.request(id, "resources/subscribe", object{"name": resource, "subscriptionId": id})
		}
		for id, action := range map[string]string{"left": "linger", "cancelled": "linger", "late": "lingerBriefly", "hop": "hop"} {
			g.invoke(id, action, object{})
		}
		if round%4 != 3 {
			until(func() bool { return l.updates["ended"] > 2 && l.percent["cancelled"] > 0 })
			g.request("end ended", "resources/unsubscribe", object{"subscriptionId": "ended"})
			g.send(object{"method": "actions/cancel", "params": object{"invocationId": "cancelled"}})
			until(func() bool {
				return l.answered["end ended"] && l.answered["cancelled"] && l.answered["late"] && l.answered["hop"]
			})
			seen := l.updates["kept"]
			until(func() bool { return l.updates["kept"] > seen+5 })
		}
		for i := range 5 {
			g.invoke(strconv.Itoa(i), "hop", object{})
		}
		if round == rounds-1 {
			pt.Check(t, h.Finish(0))
		} else if round%3 == 0 {
			_ = g.Close(websocket.StatusNormalClosure, "") // A busy host may answer too late for the client.
		} else {
			pt.Check(t, g.CloseNow())
		}
	}
}
