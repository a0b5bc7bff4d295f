package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/forwarder"
	"lathe/internal/asm"
	"lathe/internal/frontend/web"
	"lathe/internal/testutil/explorertest"
	pt "lathe/internal/testutil/projecttest"
)

const squareCall = `{"code": "int square(int n) { return n * n; }", "options": "/O2"}`

// startHTTP returns the process, and a function that posts to a tool.
func (s site) startHTTP(args ...string) (process, func(tool, body string) string) {
	port := reservePort(s.t)
	p := s.command(append(args, "--http", "--http-port", port)...)
	pt.Check(s.t, p.Start())
	s.t.Cleanup(func() {
		p.stop(os.Interrupt)
		p.checkEnding(s.t)
	})
	p.log.await(s.t, "serving HTTP on http://127.0.0.1:"+port)
	s.expect("--http --http-port "+port, exitFailure, "is in use", "--http-port")
	return p, func(tool, body string) string {
		request := pt.Must(http.NewRequest(http.MethodPost, "http://127.0.0.1:"+port+"/tool/"+tool, strings.NewReader(body)))
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(pt.Read(s.t, filepath.Join(s.env.Get("LATHE_HOME"), web.TokenFile))))
		response := pt.Must(http.DefaultClient.Do(request))
		defer response.Body.Close()
		return string(pt.Must(io.ReadAll(response.Body)))
	}
}

func TestAssemblyOutlastsADaemonRestart(t *testing.T) {
	t.Parallel()
	s, service := newSite(t, pt.Env(t), t.TempDir()), explorertest.New(t)
	var answers []string
	for range 2 {
		p, post := s.startHTTP("--daemon", "--godbolt-url", service.URL)
		answers = append(answers, post("get_assembly", squareCall))
		p.stop(os.Interrupt)
		service.Close()
	}
	if !strings.Contains(answers[0], "Compiler: vcpp_v19_latest_x64") || answers[1] != answers[0] {
		t.Errorf("the answers are %q", answers)
	}
}

func TestTheCallerChoosesTheService(t *testing.T) {
	t.Parallel()
	s, daemons, agents := newSite(t, pt.Env(t), t.TempDir()), explorertest.New(t), explorertest.New(t)
	s.with(asm.URLVariable, daemons.URL).startDaemon()
	for address, want := range map[string]string{agents.URL: "on Compiler Explorer at " + agents.Listener.Addr().String(), "off": "is turned off"} {
		a := s.startAgent("--godbolt-url", address)
		a.awaitMode(forwarder.Daemon)
		result := pt.Must(a.CallTool(t.Context(), &mcp.CallToolParams{Name: "get_assembly", Arguments: object{"code": "int one() { return 1; }", "options": "-O1"}}))
		reply{text: result.Content[0].(*mcp.TextContent).Text, servedBy: result.Meta[forwarder.ServedBy]}.check(t, forwarder.Daemon, want, "one():")
	}
	if received := daemons.Received(); len(received) > 0 {
		t.Errorf("the daemon's own service got %+v", received)
	}
}

func TestHTTPFlags(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), t.TempDir())
	s.expect("--http-port 1", exitUsage, "needs --http")
	s.expect("--godbolt-url godbolt", exitUsage, "http or https")
	s.expect("--daemon --godbolt-url off", exitUsage, "give it to --setup")
	_, post := s.startHTTP("--tools", "readonly")
	if answer := post("get_assembly", squareCall); !strings.Contains(answer, "in cl mode") {
		t.Errorf("get_assembly gave %s", answer)
	}
	if answer := post("build", `{"command": "true"}`); !strings.Contains(answer, "has no tool") {
		t.Errorf("build gave %s", answer)
	}
}
