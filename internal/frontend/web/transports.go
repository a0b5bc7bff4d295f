package web

import (
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// firstSessionless is the revision of MCP that did away with sessions. Revisions are dates, so they sort.
	firstSessionless = "2026-07-28"
	// sessionLifetime ends the sessions of clients that left without a word.
	sessionLifetime = 12 * time.Hour
)

// transports are the ways in which MCP has run over HTTP. Each handler of the SDK serves one.
type transports struct {
	legacy, withSessions, sessionless http.Handler
}

func newTransports(shared *mcp.Server, newSession func() *mcp.Server) transports {
	open := &sessions{byID: map[string]*session{}}
	// The SDK asks for a server on every request, and keeps the one of a session's first.
	get := func(r *http.Request) *mcp.Server {
		if r.Header.Get("Mcp-Session-Id") == "" {
			return open.watch(newSession())
		}
		return shared
	}
	// A legacy session ends with the stream that opened it.
	getNew := func(*http.Request) *mcp.Server { return newSession() }
	getShared := func(*http.Request) *mcp.Server { return shared }
	return transports{
		legacy:       mcp.NewSSEHandler(getNew, &mcp.SSEOptions{MaxRequestBodyBytes: maxBody}),
		withSessions: open.track(mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{MaxRequestBodyBytes: maxBody, SessionTimeout: sessionLifetime})),
		sessionless:  mcp.NewStreamableHTTPHandler(getShared, &mcp.StreamableHTTPOptions{MaxRequestBodyBytes: maxBody, Stateless: true, PropagateRequestCancellation: true}),
	}
}

// streamable gives older clients a session, without which they could not cancel a call.
func (t transports) streamable(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Mcp-Protocol-Version") >= firstSessionless && r.Header.Get("Mcp-Session-Id") == "" {
		t.sessionless.ServeHTTP(w, r)
	} else {
		t.withSessions.ServeHTTP(w, r)
	}
}

// either also serves the legacy transport, whose clients open with a GET and then post to the address that it names.
func (t transports) either(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && r.Header.Get("Mcp-Session-Id") == "" || r.URL.Query().Has("sessionid") {
		t.legacy.ServeHTTP(w, r)
	} else {
		t.streamable(w, r)
	}
}
