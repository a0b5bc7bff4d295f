package html

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	pt "lathe/internal/testutil/projecttest"
)

type object = map[string]any

// browser is one tab of a headless Chromium, driven over the DevTools pipe. The client libraries
// for that protocol take longer to compile than all of these tests take to run.
type browser struct {
	t       *testing.T
	replies *bufio.Reader
	pipe    *os.File
	session string
	lastID  int
	loaded  bool
	// requests and faults hold what the page asked for, and its errors and dialogs.
	requests, faults []string
}

func startBrowser(t *testing.T) *browser {
	env := pt.Env(t)
	path, err := env.LookPath("chromium")
	for _, name := range []string{"chromium-browser", "google-chrome"} {
		if err != nil {
			path, err = env.LookPath(name)
		}
	}
	if err != nil {
		t.Fatal("these tests need chromium on PATH: run `make deps`")
	}
	// Not t.TempDir, whose removal fails the test if one of Chromium's processes still writes.
	profile := pt.Must(os.MkdirTemp("", "chromium-"))
	chromium := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		chromium.Args = append(chromium.Args, "--no-sandbox")
	}
	in, commands, err := os.Pipe()
	pt.Check(t, err)
	replies, out, err := os.Pipe()
	pt.Check(t, err)
	chromium.Env = env.With("HOME", profile).With("TMPDIR", profile)
	chromium.ExtraFiles, chromium.SysProcAttr = []*os.File{in, out}, &syscall.SysProcAttr{Setpgid: true}
	pt.Check(t, chromium.Start())
	_, _ = in.Close(), out.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-chromium.Process.Pid, syscall.SIGKILL)
		_, _, _, _ = chromium.Wait(), commands.Close(), replies.Close(), os.RemoveAll(profile)
	})
	pt.Check(t, replies.SetDeadline(time.Now().Add(10*time.Minute))) // Only so that a broken test ends.

	b := &browser{t: t, pipe: commands, replies: bufio.NewReader(replies)}
	tab := b.send("Target.createTarget", object{"url": "about:blank"})
	b.session = b.send("Target.attachToTarget", object{"targetId": tab["targetId"], "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Network", "Log"} {
		b.send(domain+".enable", object{})
	}
	b.resize(1280, 800)
	return b
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error object
}

func (b *browser) receive() (m message) {
	text := pt.Must(b.replies.ReadString(0))
	pt.Check(b.t, json.Unmarshal([]byte(strings.TrimSuffix(text, "\x00")), &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		b.requests = append(b.requests, m.Params["request"].(object)["url"].(string))
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.faults = append(b.faults, text)
	case "Page.javascriptDialogOpening":
		b.t.Fatalf("a script opened a dialog: %s", text)
	}
	return m
}

func (b *browser) send(method string, params object) object {
	b.t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	pt.Must(b.pipe.Write(append(pt.Must(json.Marshal(command)), 0)))
	for {
		if m := b.receive(); m.ID == b.lastID && m.Error != nil {
			b.t.Fatalf("%s: %v", method, m.Error)
		} else if m.ID == b.lastID {
			return m.Result
		}
	}
}

func (b *browser) resize(width, height int) {
	b.send("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (b *browser) open(path string) {
	b.loaded, b.requests = false, nil
	b.send("Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: path}).String()})
	for !b.loaded {
		b.receive()
	}
}

// evaluate returns an expression's value. In it $ and $$ select elements, and box gives one's rectangle.
func (b *browser) evaluate(expression string) any {
	b.t.Helper()
	const helpers = "const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)], box = s => $(s).getBoundingClientRect();"
	result := b.send("Runtime.evaluate", object{"expression": "{" + helpers + expression + "}", "returnByValue": true})
	if result["exceptionDetails"] != nil {
		b.t.Fatalf("%s: %v", expression, result["result"])
	}
	return result["result"].(object)["value"]
}

func (b *browser) expect(expression string, want any) {
	b.t.Helper()
	if got := b.evaluate(expression); string(pt.Must(json.Marshal(got))) != string(pt.Must(json.Marshal(want))) {
		b.t.Errorf("%s\n got %#v\nwant %#v", expression, got, want)
	}
}

// click uses the mouse, so it fails for an element that is hidden or covered.
func (b *browser) click(selector string) {
	b.t.Helper()
	quoted := string(pt.Must(json.Marshal(selector)))
	at := b.evaluate(`$(` + quoted + `).scrollIntoView({block: "nearest"}); const r = box(` + quoted + `); [r.x + r.width / 2, r.y + r.height / 2]`).([]any)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.send("Input.dispatchMouseEvent", object{"type": event, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
	}
}
