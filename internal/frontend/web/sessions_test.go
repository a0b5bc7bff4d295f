package web

import (
	"io"
	"net/http"
	"os"
	"testing"
	"time"

	pt "lathe/internal/testutil/projecttest"
)

func TestAbandonedSessionsMakeRoom(t *testing.T) {
	t.Parallel()
	s := start(t, "off", os.Geteuid())
	post := func(id, message string) *http.Response {
		response := s.send("POST /mcp", `{"jsonrpc": "2.0", "id": 1, `+message+`}`,
			"Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Mcp-Session-Id", id)
		pt.Must(io.Copy(io.Discard, response.Body))
		return response
	}
	open := func() string {
		const hello = `"method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}`
		return post("", hello).Header.Get("Mcp-Session-Id")
	}
	lives := func(id string) bool { return post(id, `"method": "ping"`).StatusCode == http.StatusOK }

	listening, returning := open(), open()
	if stream := s.send("GET /mcp", "", "Accept", "text/event-stream", "Mcp-Session-Id", listening); stream.StatusCode != http.StatusOK {
		t.Fatal(stream.Status)
	}
	const surplus = 20
	var abandoned []string
	for n := range maxSessions - 2 + surplus {
		if abandoned = append(abandoned, open()); n%50 == 0 && !lives(returning) {
			t.Fatalf("a session in use was ended after %d others", n)
		}
	}
	for n, id := range abandoned[:surplus] {
		for deadline := time.Now().Add(time.Minute); lives(id); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("abandoned session %d stays", n)
			}
		}
	}
	for n, id := range append(abandoned[surplus:], listening, returning) {
		if !lives(id) {
			t.Fatalf("session %d of those that fit was ended", n)
		}
	}
}
