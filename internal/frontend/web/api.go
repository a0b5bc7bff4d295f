package web

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"lathe/internal/base/version"
	"lathe/internal/frontend/tools"
)

const (
	assemblyTool = "get_assembly"
	sessionField = "sessionId"
)

// api has the routes for clients that do not speak MCP.
type api struct{ Options }

// notice says how far a session has come.
type notice struct {
	Status  string `json:"status"`
	Session string `json:"sessionId"`
}

func (a api) capabilities(w http.ResponseWriter, _ *http.Request) {
	described := []map[string]any{}
	for _, tool := range a.Tools {
		described = append(described, map[string]any{"name": tool.Name, "description": tool.Description, "inputSchema": tool.Schema})
	}
	reply(w, http.StatusOK, map[string]any{"name": "lathe", "version": version.Name(), "tools": described})
}

// find answers the request itself if the tool is not on offer.
func (a api) find(w http.ResponseWriter, name string) (tools.Tool, bool) {
	i := slices.IndexFunc(a.Tools, func(tool tools.Tool) bool { return tool.Name == name })
	if i < 0 {
		refuse(w, http.StatusNotFound, "this server has no tool %.60q: GET /capabilities lists its tools", name)
		return tools.Tool{}, false
	}
	return a.Tools[i], true
}

// callTool ignores Content-Type, which `curl -d` sets to that of a form.
func (a api) callTool(w http.ResponseWriter, r *http.Request) {
	tool, found := a.find(w, r.PathValue("name"))
	if !found {
		return
	}
	body, _ := io.ReadAll(r.Body) // The guard has it in memory.
	if body = bytes.TrimSpace(body); len(body) > 0 && (body[0] != '{' || !json.Valid(body)) {
		refuse(w, http.StatusBadRequest, "the body must be a JSON object with the arguments of %s", tool.Name)
		return
	}
	answer, status := a.Call(r.Context(), tool, body), http.StatusOK
	if answer.IsError {
		status = http.StatusUnprocessableEntity
	}
	reply(w, status, content{Type: "text", Text: answer.Text, IsError: answer.IsError})
}

// acknowledge lets a client of the event stream put a line in the server's log. It starts no work.
func (a api) acknowledge(w http.ResponseWriter, r *http.Request) {
	var message *struct {
		Type    string          `json:"type"`
		Session string          `json:"sessionId"`
		Data    json.RawMessage `json:"data"`
	}
	body, _ := io.ReadAll(r.Body) // The guard has it in memory.
	if json.Unmarshal(body, &message) != nil || message == nil {
		refuse(w, http.StatusBadRequest, `the body must be a JSON object with the strings "type" and "sessionId", and any "data"`)
		return
	}
	session := cmp.Or(message.Session, rand.Text())
	a.Log.Printf("message %.60q of session %.60q: %.200q", message.Type, session, message.Data)
	reply(w, http.StatusOK, notice{"message_received", session})
}

func (a api) streamAssembly(w http.ResponseWriter, r *http.Request) {
	tool, found := a.find(w, assemblyTool)
	if !found {
		return
	}
	var schema struct{ Properties map[string]any }
	_ = json.Unmarshal(tool.Schema, &schema) // The registry encoded it.
	query := parseQuery(r.URL.RawQuery, append(slices.Collect(maps.Keys(schema.Properties)), sessionField))
	session := cmp.Or(query[sessionField], rand.Text())
	delete(query, sessionField)
	arguments, _ := json.Marshal(query) // Strings always encode.

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event string, data any) {
		fmt.Fprintf(w, "event: %s\ndata: ", event)
		writeJSON(w, data)
		fmt.Fprintln(w)
		_ = http.NewResponseController(w).Flush() // A client that has gone cancels the call.
	}
	send("message", notice{"starting_compilation", session})
	answer := a.Call(r.Context(), tool, arguments)
	if answer.IsError {
		send("error", content{Type: "server_error", Text: answer.Text, Session: session})
		return
	}
	send("result", content{Type: "text", Text: answer.Text})
	send("message", notice{"compilation_complete", session})
}
