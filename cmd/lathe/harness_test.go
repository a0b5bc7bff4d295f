package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/forwarder"
	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/project"
)

// eventually polls a condition. Its limit only keeps a broken test from hanging.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// transcript collects text from another goroutine.
type transcript struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (s *transcript) Write(text []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.Write(text)
}

func (s *transcript) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.String()
}

func (s *transcript) await(t testing.TB, part string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("so far there is:\n%s", s)
		}
	}()
	eventually(t, "there is "+part, func() bool { return strings.Contains(s.String(), part) })
}

// reservePort returns a port that refuses connections and is given to nobody who does not ask for it.
func reservePort(t testing.TB) string {
	syscall.ForkLock.RLock()
	socket := pt.Must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0))
	syscall.CloseOnExec(socket)
	syscall.ForkLock.RUnlock()
	pt.Check(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	pt.Check(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	port := pt.Must(syscall.Getsockname(socket)).(*syscall.SockaddrInet4).Port
	if release := func() { _ = syscall.Close(socket) }; runtime.GOOS == "linux" {
		t.Cleanup(release)
	} else {
		release() // Elsewhere a listener cannot share it.
	}
	return strconv.Itoa(port)
}

// site says how to start the lathe processes of one user.
type site struct {
	t                     testing.TB
	executable, dir, port string
	env                   proc.Env
}

func newSite(t testing.TB, env proc.Env, dir string) site {
	return site{t, pt.Must(os.Executable()), dir, reservePort(t), env}
}

func (s site) with(key, value string) site {
	s.env = s.env.With(key, value)
	return s
}

// expect runs a command that ends by itself.
func (s site) expect(args string, code int, parts ...string) {
	s.t.Helper()
	expect(s.t, s.env, s.dir, append(strings.Fields(args), "--daemon-port", s.port), code, parts...)
}

// process is a lathe that keeps running.
type process struct {
	*exec.Cmd
	log *transcript
	// wait returns how it ended.
	wait func() error
}

func (s site) command(args ...string) process {
	p := process{Cmd: exec.Command(s.executable, append(args, "--daemon-port", s.port)...), log: &transcript{}}
	p.Env, p.Dir, p.Stderr, p.wait = s.env.With(asLathe, "1"), s.dir, p.log, sync.OnceValue(p.Wait)
	return p
}

// checkEnding accepts a good exit, or the SIGKILL of a test.
func (p process) checkEnding(t testing.TB) {
	if err := p.wait(); err != nil && p.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		t.Errorf("lathe ended with %v:\n%s", err, p.log)
	}
}

func (p process) stop(signal os.Signal) {
	_ = p.Process.Signal(signal) // It may have ended already.
	_ = p.wait()                 // checkEnding judges it.
}

func (s site) startDaemon(args ...string) process {
	p := s.command(append(args, "--daemon")...)
	p.Dir = "/"
	pt.Check(s.t, p.Start())
	s.t.Cleanup(func() {
		p.stop(os.Interrupt)
		p.checkEnding(s.t)
	})
	p.log.await(s.t, "is listening")
	return p
}

// agent is an MCP client with a lathe process of its own.
type agent struct {
	*mcp.ClientSession
	t        testing.TB
	process  process
	stdin    io.Closer
	progress *transcript
}

func (s site) startAgent(args ...string) agent {
	a := agent{t: s.t, process: s.command(args...), progress: &transcript{}}
	transport := &mcp.IOTransport{Reader: pt.Must(a.process.StdoutPipe()), Writer: pt.Must(a.process.StdinPipe()), MaxLineLength: -1}
	a.stdin = transport.Writer
	pt.Check(s.t, a.process.Start())
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			fmt.Fprintln(a.progress, r.Params.Message)
		},
	})
	a.ClientSession = pt.Must(client.Connect(s.t.Context(), transport, nil))
	s.t.Cleanup(a.leave)
	return a
}

// connectAgent returns an agent whose calls go to the site's daemon.
func (s site) connectAgent() agent {
	a := s.startAgent()
	a.awaitMode(forwarder.Daemon)
	return a
}

// startIn returns an agent whose calls are served in the given way.
func (s site) startIn(mode string) agent {
	if mode == forwarder.InProcess {
		return s.startAgent()
	}
	s.startDaemon()
	return s.connectAgent()
}

func inEachMode(t *testing.T, test func(t *testing.T, mode string)) {
	for _, mode := range []string{forwarder.InProcess, forwarder.Daemon} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			test(t, mode)
		})
	}
}

func (a agent) leave() {
	_ = a.stdin.Close() // The test may have ended the session already.
	_ = a.Close()
	a.process.checkEnding(a.t)
}

func (a agent) awaitMode(mode string) {
	a.t.Helper()
	eventually(a.t, "calls are served by "+mode, func() bool { return a.ask(a.t.Context(), "get_project_status", nil).servedBy == mode })
}

// reply is how a call ended. err is also set for a tool's error.
type reply struct {
	text     string
	servedBy any
	err      error
}

// ask calls a tool about the agent's directory, unless the arguments name another.
func (a agent) ask(ctx context.Context, name string, arguments object) reply {
	all := object{}
	if name != "build" {
		all["project_path"] = "."
	}
	maps.Copy(all, arguments)
	params := &mcp.CallToolParams{Name: name, Arguments: all}
	params.SetProgressToken(name)
	result, err := a.CallTool(ctx, params)
	if err != nil {
		return reply{err: err}
	}
	r := reply{text: result.Content[0].(*mcp.TextContent).Text, servedBy: result.Meta[forwarder.ServedBy]}
	if result.IsError {
		r.err = errors.New(r.text)
	}
	return r
}

// call decodes a tool's answer into answer.
func (a agent) call(ctx context.Context, name string, arguments object, answer any) error {
	r := a.ask(ctx, name, arguments)
	if r.err != nil {
		return r.err
	}
	return json.Unmarshal([]byte(r.text), &answer)
}

// begin starts a call, and returns a function that waits for its end.
func (a agent) begin(ctx context.Context, name string, arguments object) func() reply {
	ended := make(chan reply, 1)
	go func() { ended <- a.ask(ctx, name, arguments) }()
	return func() reply { return <-ended }
}

func (a agent) expect(name string, arguments object, mode string, parts ...string) {
	a.t.Helper()
	a.ask(a.t.Context(), name, arguments).check(a.t, mode, parts...)
}

func (r reply) check(t testing.TB, mode string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if r.servedBy != mode || !strings.Contains(r.text, part) {
			t.Fatalf("want %.100q from %s, but %v answered %.2000s (%.200v)", part, mode, r.servedBy, r.text, r.err)
		}
	}
}

const (
	loopSource = "int a[100];\nint main(void) {\n  for (int i = 0; i < 100; i++)\n    a[i] = i;\n  return a[0];\n}\n"
	loopBuild  = "$CC $CFLAGS main.c -o prog"
	succeeded  = `"status":"success"`
)

var runConfig = object{"config_name": "run"}

// gate holds a project's builds until it is opened.
type gate struct {
	site
	project *project.Project
	path    string
}

func newGate(t testing.TB) gate {
	const wait = `(until [ -e "$GATE.open" ]; do sleep 0.05; done) & echo $! >>"$GATE"; wait $! && `
	p, path := pt.New(t, map[string]string{"main.c": loopSource}, wait+loopBuild, "./prog"), t.TempDir()+"/gate"
	return gate{newSite(t, p.Env.With("GATE", path), p.Root), p, path}
}

// builds waits for a first build, and returns a process id from each one so far.
func (g gate) builds() (pids []string) {
	g.t.Helper()
	eventually(g.t, "a build starts", func() bool {
		content, _ := os.ReadFile(g.path)
		pids = strings.Fields(string(content))
		return len(pids) > 0
	})
	return pids
}

func (g gate) open() { pt.Write(g.t, g.path+".open", "") }

// checkCleanedUp waits for the project's lock, which a call holds until it has cleaned up.
func (g gate) checkCleanedUp() {
	g.t.Helper()
	pt.Must(g.project.Lock(g.t.Context(), nil))()
	for _, pid := range g.builds() {
		if proc.Running(pt.Must(strconv.Atoi(pid))) {
			g.t.Errorf("process %s survived", pid)
		}
	}
	pt.NoScratchLeft(g.t, g.env)
}
