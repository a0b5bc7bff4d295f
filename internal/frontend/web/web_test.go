package web

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/quick"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/forwarder"
	"lathe/internal/asm"
	"lathe/internal/base/home"
	"lathe/internal/frontend/tools"
	"lathe/internal/testutil/explorertest"
	pt "lathe/internal/testutil/projecttest"
)

const square = "int square(int n) { return n * n; }"

// site is a running server, and a client of it.
type site struct {
	*testing.T
	address, token string
}

// start serves the real tools, with a service at the given address. user needs no token.
func start(t *testing.T, service string, user int) site {
	env, logger := pt.Env(t).With(asm.URLVariable, service), log.New(t.Output(), "", 0)
	home, listener, stopped := pt.Must(home.Dir(env)), pt.Must(Listen(0)), make(chan error)
	token := pt.Must(ensureToken(home, logger))
	// No daemon can listen on port zero.
	backEnd := forwarder.New(t.Context(), forwarder.Options{Env: env, Dir: t.TempDir(), Tools: tools.All(), Log: logger})
	go func() {
		stopped <- serveUser(t.Context(), listener, Options{home, tools.All(), backEnd.MCP, backEnd.Call, logger, backEnd.NewSession}, user)
	}()
	t.Cleanup(func() {
		pt.Check(t, <-stopped)
		backEnd.Close()
	})
	return site{t, listener.Addr().String(), token}
}

// RoundTrip adds the token, without which these tests would pass only on Linux.
func (s site) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if r.Close = true; s.token != "" {
		r.Header.Set("Authorization", "Bearer "+s.token)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// send takes a request line such as "GET /sse", and headers as pairs.
func (s site) send(line, body string, headers ...string) *http.Response {
	method, target, _ := strings.Cut(line, " ")
	request := pt.Must(http.NewRequestWithContext(s.Context(), method, "http://"+s.address+target, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response := pt.Must(s.RoundTrip(request))
	s.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func (s site) expect(response *http.Response, status int, parts ...string) {
	s.Helper()
	body := string(pt.Must(io.ReadAll(response.Body)))
	for _, part := range append(parts, "") {
		if response.StatusCode != status || !strings.Contains(body, part) {
			s.Fatalf("%v: want %d and %q, not %d:\n%.2000s", response.Request, status, part, response.StatusCode, body)
		}
	}
}

func TestPlainRoutes(t *testing.T) {
	t.Parallel()
	s := start(t, explorertest.New(t).URL, -1)
	s.expect(s.send("GET /capabilities", ""), 200, `"name":"get_assembly"`, `"name":"gather_data"`, `"inputSchema":{`, `"compare_options"`)
	s.expect(s.send("POST /tool/get_assembly", `{"code": "`+square+`", "options": "/O2"}`), 200, `{"type":"text","text":"Compiler: vcpp_v19_latest_x64 `, `\nsquare(int):\n`)
	s.expect(s.send("POST /tool/get_assembly", `{"code": "int f() { return x; }"}`), 422, `example.cpp:1:18: error`, `"isError":true`)
	s.expect(s.send("POST /tool/get_assembly", `{"source": ""}`), 422, `unknown argument`)
	s.expect(s.send("POST /tool/get_assembly", `{"code": `), 400, "JSON object")
	s.expect(s.send("POST /tool/get_project_status", `{"project_path": "."}`), 200, `\"initialized\":false`)
	s.expect(s.send("POST /tool/list_compilers", `{"query": "msvc"}`), 200, `\"local\":[]`, `vcpp_v19_latest_x64: x64 msvc`)
	s.expect(s.send("POST /tool/none", ""), 404, "/capabilities")
	s.expect(s.send("GET /tool/get_assembly", ""), 405, "POST /tool/NAME")
	s.expect(s.send("GET /", ""), 404, "/mcp")
	s.expect(s.send("POST /message", `{"type": "note", "sessionId": "s1", "data": {"a": [1]}}`), 200, `{"status":"message_received","sessionId":"s1"}`)
	s.expect(s.send("POST /message", `null`), 400, "sessionId")
}

func TestEventsArriveWhenTheyHappen(t *testing.T) {
	t.Parallel()
	service, release := explorertest.New(t), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-release
		service.Config.Handler.ServeHTTP(w, r)
	}))
	defer slow.Close()
	s := start(t, slow.URL, -1)
	response := s.send("GET /sse?code=int%20f(int&a){return%20a+a/2;}&options=/O2&sessionId=one%0Atwo", "")
	const first = "event: message\ndata: {\"status\":\"starting_compilation\",\"sessionId\":\"one\\ntwo\"}\n\n"
	got := make([]byte, len(first))
	pt.Must(io.ReadFull(response.Body, got))
	if close(release); string(got) != first || response.Header.Get("Content-Type") != "text/event-stream" {
		t.Errorf("the stream starts with %q", got)
	}
	s.expect(response, 200, "event: result\ndata: {\"type\":\"text\",\"text\":\"Compiler: vcpp", "f(int&):",
		"\"}\n\nevent: message\ndata: {\"status\":\"compilation_complete\",\"sessionId\":\"one\\ntwo\"}\n\n")
	s.expect(s.send("GET /sse?code=oops;&sessionId=7", ""), 200, "event: error\ndata: {\"type\":\"server_error\",\"text\":\"Compiler: ", "example.cpp:1:1: error", `"sessionId":"7"}`)
	s.expect(s.send("GET /sse?options=/O2", ""), 200, "event: error", "nothing to compile")
}

func TestEveryMCPTransport(t *testing.T) {
	t.Parallel()
	s := start(t, explorertest.New(t).URL, -1)
	web := &http.Client{Transport: s}
	streamable := func(path string) mcp.Transport {
		return &mcp.StreamableClientTransport{Endpoint: "http://" + s.address + path, HTTPClient: web}
	}
	for _, test := range []struct {
		transport mcp.Transport
		revision  string
	}{
		{streamable("/mcp"), firstSessionless}, {streamable("/sse"), firstSessionless}, {streamable("/mcp"), "2025-06-18"}, {streamable("/sse"), "2025-11-25"},
		{&mcp.SSEClientTransport{Endpoint: "http://" + s.address + "/sse", HTTPClient: web}, "2024-11-05"},
	} {
		session := pt.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), test.transport, &mcp.ClientSessionOptions{ProtocolVersion: test.revision}))
		result := pt.Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "get_assembly", Arguments: map[string]string{"code": square}}))
		if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, "square(int):") || session.InitializeResult().ProtocolVersion != test.revision {
			t.Errorf("%+v: %s in %s", test, text, session.InitializeResult().ProtocolVersion)
		}
		pt.Check(t, session.Close())
	}
}

func TestWhoIsAdmitted(t *testing.T) {
	t.Parallel()
	service := explorertest.New(t)
	s := start(t, service.URL, os.Geteuid()+1)
	for _, line := range []string{"GET /capabilities", "GET /sse", "GET /sse?code=int%20x;", "POST /mcp", "POST /tool/get_assembly", "POST /message"} {
		for _, header := range [][]string{
			{"Host", "lathe.test"}, {"Host", "localhost.lathe.test:80"}, {"Origin", "http://lathe.test"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
			{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
		} {
			s.expect(s.send(line, `{"code": "int x;"}`, header...), 403)
		}
		for _, token := range []string{"", "wrong", s.token[1:]} {
			s.expect(site{t, s.address, token}.send(line, `{"code": "int x;"}`), 401, TokenFile)
		}
	}
	if received := service.Received(); len(received) > 0 {
		t.Errorf("%+v was compiled", received)
	}
	s.expect(s.send("GET /capabilities", "", "Host", "localhost:9", "Origin", "http://localhost:9", "Sec-Fetch-Site", "same-origin"), 200)

	own, want := start(t, service.URL, os.Geteuid()), map[bool]int{true: 200, false: 401}[runtime.GOOS == "linux"]
	own.token = ""
	own.expect(own.send("GET /capabilities", "", "Sec-Fetch-Site", "none"), want)
}

func TestASocketWithoutAProcessHasNoOwner(t *testing.T) {
	for rest, want := range map[string]bool{"1000 0 77": true, "0 0 0": false, "65534 0 77": false, "1000": false} {
		table := "sl local_address rem_address\n0: B A 01 0:0 0:0 0 5 0 76\n1: A B 01 0:0 0:0 0 " + rest
		if user, known := socketOwner(strings.NewReader(table), "A", "B"); known != want || known && user != 1000 {
			t.Errorf("%q gave %d, %v", rest, user, known)
		}
	}
}

func TestALargeBodyIsRefusedUnread(t *testing.T) {
	t.Parallel()
	s := start(t, "off", -1)
	for _, path := range []string{"/tool/get_assembly", "/mcp", "/sse", "/message"} {
		// Neither body ever ends.
		for _, rest := range []string{
			fmt.Sprintf("Content-Length: %d\r\n\r\n", maxBody+1),
			fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", maxBody+1, strings.Repeat("x", maxBody+1)),
		} {
			connection := pt.Must(net.Dial("tcp", s.address))
			pt.Must(fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n%s", path, s.token, rest))
			s.expect(pt.Must(http.ReadResponse(bufio.NewReader(connection), nil)), 413, "4 MiB")
			pt.Check(t, connection.Close())
		}
	}
}

func TestALeavingClientCancelsItsCall(t *testing.T) {
	t.Parallel()
	ctx, leave := context.WithCancel(t.Context())
	cancelled := make(chan error)
	server := httptest.NewServer(guard{token: "t"}.protect(routes(Options{Tools: tools.All(), Call: func(ctx context.Context, _ tools.Tool, _ json.RawMessage) tools.Answer {
		leave()
		<-ctx.Done()
		cancelled <- ctx.Err()
		return tools.Answer{}
	}})))
	defer server.Close()
	_, err := site{token: "t"}.RoundTrip(pt.Must(http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/tool/build", strings.NewReader("{}"))))
	if cause := <-cancelled; err == nil || cause == nil {
		t.Errorf("the client got %v and the tool %v", err, cause)
	}
}

func TestTheTokenLastsUnlessOthersCouldReadIt(t *testing.T) {
	home, logger := t.TempDir(), log.New(t.Output(), "", 0)
	path, first := filepath.Join(home, TokenFile), pt.Must(ensureToken(home, logger))
	if again := pt.Must(ensureToken(home, logger)); again != first || pt.Read(t, path) != first+"\n" {
		t.Errorf("%q became %q", first, again)
	}
	pt.Check(t, os.Chmod(path, 0o644))
	if pt.Must(ensureToken(home, logger)) == first || pt.Must(os.Stat(path)).Mode().Perm() != 0o600 {
		t.Error("a readable token was kept")
	}
	pt.Check(t, os.Truncate(path, 0))
	if pt.Must(ensureToken(home, logger)) == "" {
		t.Error("an empty token was kept")
	}
}

var queryNames = []string{"code", "options", "language"}

func TestQueriesTypedByHand(t *testing.T) {
	for raw, want := range map[string]map[string]string{
		"code=int+f(){return+1;}&options=/O2":        {"code": "int f(){return 1;}", "options": "/O2"},
		"code=int%20f(int&a){int&b=a;return%20b++%2": {"code": "int f(int&a){int&b=a;return b++%2"},
		"options=/std:c++20+/O2&&language=c++&typo=": {"options": "/std:c++20 /O2", "language": "c++", "typo": ""},
		"code=a&&b&options=":                         {"code": "a&&b", "options": ""},
	} {
		if got := parseQuery(raw, queryNames); !maps.Equal(got, want) {
			t.Errorf("%s gave %q", raw, got)
		}
	}
}

func survivesEncoding(code, options string) bool {
	// An encoder writes "c  " as a person writes "c++", who is the likelier author.
	options = strings.Join(strings.Fields(options), " ")
	want, form := map[string]string{"code": code, "options": options}, url.Values{"code": {code}, "options": {options}}.Encode()
	return maps.Equal(parseQuery(form, queryNames), want) && maps.Equal(parseQuery(strings.ReplaceAll(form, "+", "%20"), queryNames), want)
}

func TestEncodedQueriesSurvive(t *testing.T) {
	property := func(code, options []byte) bool { return survivesEncoding(string(code), string(options)) }
	pt.Check(t, quick.Check(property, &quick.Config{MaxCount: 1000, Rand: rand.New(rand.NewSource(1))}))
}

func FuzzQuery(f *testing.F) {
	f.Add("a + b&options=%20;", "/std:c++20 /O2")
	f.Fuzz(func(t *testing.T, code, options string) {
		if parseQuery(code, queryNames); !survivesEncoding(code, options) {
			t.Errorf("%q and %q did not survive", code, options)
		}
	})
}
