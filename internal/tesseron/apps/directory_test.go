package apps

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	at "lathe/internal/testutil/appstest"
	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

func TestBadManifestsAreExplainedAndDeadOnesDeleted(t *testing.T) {
	b := newBench(t)
	ended := exec.Command("true")
	pt.Check(t, ended.Run())
	dead := at.Listen(t, b.home, wire.KindWebSocket)
	dead.Manifest.PID = ended.Process.Pid
	dir := filepath.Dir(dead.Publish().Path())
	for name, text := range map[string]string{
		"cut.json": `{"version":2,`, "old.json": `{"version":1}`, "huge.json": strings.Repeat(" ", maxManifest+1), "draft.tmp": "{",
		"kind.json": `{"version":2,"transport":{"kind":"tcp"}}`, "relative.json": `{"version":2,"transport":{"kind":"uds","path":"socket"}}`,
	} {
		pt.Write(t, filepath.Join(dir, name), text)
	}
	pt.Check(t, syscall.Mkfifo(filepath.Join(dir, "pipe.json"), 0o600))
	sloppy := at.Listen(t, b.home, wire.KindWebSocket)
	pt.Write(t, sloppy.Path(), fmt.Sprintf("\ufeff"+`{"version":2,"addedAt":1.5,"transport":{"kind":"ws","url":%q}}`, sloppy.Manifest.Transport.URL))

	a := b.agent()
	sloppy.Accept().Hello("sloppy", at.Lists)
	survey := a.awaitSurvey(`"app_id":"sloppy"`, "cut.json is unusable: unexpected end", "old.json is unusable: its version", "huge.json is unusable: it is not a file of at most 64 KiB",
		"pipe.json is unusable", "neither ws nor uds", "is not absolute")
	if _, err := os.Stat(dead.Path()); err == nil || len(dead.Dials) > 0 || strings.Contains(survey, "draft") {
		t.Errorf("the dead host was dialled or kept, or a draft was read: %s", survey)
	}
}

// Each address leads to a listener of the test's own, so a broken guard would show as a dial.
func TestOnlyLoopbackAddressesAreDialled(t *testing.T) {
	b := newBench(t)
	target := at.Listen(t, b.home, wire.KindWebSocket)
	url := target.Manifest.Transport.URL
	redirector := httptest.NewServer(http.RedirectHandler(strings.Replace(url, "ws", "http", 1), http.StatusTemporaryRedirect))
	defer redirector.Close()
	a := b.agent()
	for _, c := range []struct{ url, reason string }{
		{strings.Replace(url, "127.0.0.1", "0.0.0.0", 1), "on the loopback interface"},
		{strings.Replace(redirector.URL, "http", "ws", 1), "HTTP status 307"},
		{strings.Replace(url, "ws", "http", 1), "is not a ws:// address"},
	} {
		target.Manifest.Transport.URL = c.url
		target.Publish()
		a.awaitSurvey(c.reason)
	}
	if len(target.Dials) > 0 {
		t.Error("the listener was dialled")
	}
}

func TestAHostThatSaysNoHelloIsDropped(t *testing.T) {
	b := newBench(t)
	b.limits.handshake = 50 * time.Millisecond
	host, a := at.Listen(t, b.home, wire.KindUnix).Publish(), b.agent()
	host.Accept().ExpectEnd()
	a.awaitSurvey("did not say hello")
}

func TestABadHelloIsRefused(t *testing.T) {
	b := newBench(t)
	a := b.agent()
	for _, c := range []struct{ params, code, reason string }{
		{`{"protocolVersion":"2.0.0","app":{"id":"app"}}`, "-32000", "speaks version 1.2.0"},
		{`{"protocolVersion":"1.2.0","app":{"id":"tesseron"}}`, "-32602", "is reserved"},
		{`{"protocolVersion":"1.2.0","app":{"id":"My App"}}`, "-32602", "must match"},
		{`{"protocolVersion":"1.2.0","app":{"id":"app"},"actions":[` + strings.Repeat("{},", maxItems) + `{}]}`, "-32602", "1001 actions are over the limit"},
		{`7`, "-32602", "protocolVersion is missing"},
	} {
		conn := at.Listen(t, b.home, wire.KindUnix).Publish().Accept()
		conn.Send(`"id":1,"method":"sampling/request","params":{}`)
		conn.Expect("-32600", "send tesseron/hello first")
		conn.Send(`"id":2,"method":"tesseron/hello","params":%s`, c.params)
		conn.Expect(c.code, c.reason)
		conn.ExpectEnd()
		a.awaitSurvey(c.reason)
	}
}

func TestTheLastSessionLetsGoOfUnclaimedHosts(t *testing.T) {
	b := newBench(t)
	host, first, last := at.Listen(t, b.home, wire.KindWebSocket).Publish(), b.agent(), b.agent()
	conn := host.Accept()
	conn.Hello("app", at.Lists)
	first.Close()
	conn.Sync()
	last.Close()
	conn.ExpectEnd()
}
