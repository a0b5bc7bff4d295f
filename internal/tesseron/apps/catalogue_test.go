package apps

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

func TestEveryToolNameIsSafeAndLeadsToItsAction(t *testing.T) {
	a := newBench(t).agent()
	a.adopt(wire.KindUnix, "a", fmt.Sprintf(`"actions":[{"name":"b__c"},{"name":"größe"},{"name":"grüße"},{"name":%q},{"name":"b__c"},{"name":""},7]`, strings.Repeat("n", maxName)))
	a.adopt(wire.KindUnix, "a__b", `"actions":[{"name":"c","annotations":{"readOnly":true}}]`)
	checkText(t, a.awaitOffer(5), `"name":"a__b__c"`, `"readOnlyHint":true`, `"destructiveHint":true`)
	for _, app := range pt.Must(a.List(t.Context(), "")) {
		for _, action := range app.Actions {
			if id, name := a.Resolve(action.Tool); id != app.AppID || name != action.Name || !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(action.Tool) {
				t.Errorf("%s of %s is the tool %q, which leads to %s of %s", action.Name, app.AppID, action.Tool, name, id)
			}
		}
	}
}

func TestActionsBeyondTheToolsCanStillBeCalled(t *testing.T) {
	a := newBench(t).agent()
	var many strings.Builder
	for i := range maxItems - 1 {
		fmt.Fprintf(&many, `{"name":"a%d"},`, i)
	}
	app := a.adopt(wire.KindUnix, "app", `"actions":[`+many.String()+`{"name":"run"}]`)
	a.awaitOffer(maxTools)
	a.checkServedBy("app", app.Connection)
	_, err := a.Invoke(t.Context(), "app", "walk", json.RawMessage(`{}`), Client{})
	checkError(t, err, wire.NotFound, "a19, 980 more")
}

func FuzzResourceURI(f *testing.F) {
	for _, name := range []string{"state", "todos://all", "a b?c#d", "100%", "größe", "\x00\n", "/"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		uri := resourceURI("my_app", name)
		app, got, err := ParseURI(uri)
		if _, malformed := url.Parse(uri); malformed != nil || err != nil || app != "my_app" || got != name {
			t.Errorf("%q became %q, and then %q (%v, %v)", name, uri, got, err, malformed)
		}
	})
}
