// Package web serves the tools over HTTP on the loopback interface: as plain JSON for scripts, as a
// stream of events, and as MCP. The tools run programs as the user, so every request is first
// checked to come from that user, or from a holder of their token, and not from a web page.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/frontend/rpc"
	"lathe/internal/frontend/tools"
)

const (
	// DefaultPort is the server's port unless the user sets one.
	DefaultPort = 8000

	maxBody, maxHeader = 4 << 20, 1 << 20
	// readTimeout is for the header and for the body, each. An answer may take as long as its tool.
	readTimeout = 30 * time.Second
	idleTimeout = 2 * time.Minute
	stopGrace   = 5 * time.Second
)

// Options describes a server.
type Options struct {
	// Home is the user's state folder, which holds the token.
	Home string
	// Tools are those on offer. MCP serves the same ones, and Call runs one.
	Tools []tools.Tool
	MCP   *mcp.Server
	Call  func(ctx context.Context, tool tools.Tool, arguments json.RawMessage) tools.Answer
	Log   *log.Logger
	// NewSession returns a server for a client that opens a session. MCP is for those that do not.
	NewSession func() *mcp.Server
}

// Listen takes a loopback port. Zero is any free one.
func Listen(port uint16) (net.Listener, error) {
	listener, err := net.Listen("tcp", rpc.Address(port))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use: choose another port with --http-port", rpc.Address(port))
	}
	return listener, err
}

// Serve runs until ctx is done, which cancels the calls in progress.
func Serve(ctx context.Context, listener net.Listener, o Options) error {
	return serveUser(ctx, listener, o, os.Geteuid())
}

// serveUser admits the connections of the given user without the token.
func serveUser(ctx context.Context, listener net.Listener, o Options, user int) error {
	defer listener.Close()
	g, err := newGuard(o.Home, user, o.Log)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: g.protect(routes(o)), ErrorLog: o.Log,
		BaseContext: func(net.Listener) context.Context { return ctx }, ConnContext: g.notePeer,
		ReadHeaderTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
	}
	o.Log.Printf("serving HTTP on http://%s, and MCP at /mcp there", listener.Addr())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		err = errors.Join(err, server.Close())
	}
	return err
}

func routes(o Options) http.Handler {
	api, transports := api{o}, newTransports(o.MCP, o.NewSession)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /capabilities", api.capabilities)
	mux.HandleFunc("POST /tool/{name}", api.callTool)
	mux.HandleFunc("POST /message", api.acknowledge)
	mux.HandleFunc("/mcp", transports.streamable)
	mux.HandleFunc("/sse", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.URL.RawQuery != "" {
			api.streamAssembly(w, r)
		} else {
			transports.either(w, r)
		}
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusNotFound
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
				w.Header().Set("Allow", method)
				status = http.StatusMethodNotAllowed
			}
		}
		refuse(w, status, "lathe serves GET /capabilities, POST /tool/NAME, GET /sse?code=…, POST /message, and MCP at /mcp and /sse")
	})
	return mux
}

// content is the body of every answer that has only a text to give.
type content struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	IsError bool   `json:"isError,omitempty"`
	Session string `json:"sessionId,omitempty"`
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	writeJSON(w, body)
}

// writeJSON writes one line. Templates stay readable, since no answer is ever taken for HTML.
func writeJSON(w http.ResponseWriter, body any) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // It fails only if the client has gone.
}

func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	reply(w, status, content{Type: "error", Text: fmt.Sprintf(format, args...), IsError: true})
}
