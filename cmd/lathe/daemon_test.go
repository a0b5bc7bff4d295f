package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"lathe/cache"
	"lathe/forwarder"
	"lathe/internal/base/proc"
	"lathe/internal/frontend/tools"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/toolchain"
)

// withTestTools adds tools that misbehave, or that show what no real one does.
const withTestTools = "LATHE_TEST_TOOLS"

func testTools() []tools.Tool {
	all := tools.All()
	for name, answer := range map[string]func(tools.Call) string{
		"panic": func(tools.Call) string { panic("boom") },
		"first_word": func(call tools.Call) string {
			words := cache.Kind[string]{Name: "word", Version: 1}
			return pt.Must(words.Memo(call.Cache, cache.KeyOf("first"), func() (string, error) { return call.Env.Get("WORD"), nil }))
		},
	} {
		all = append(all, tools.Tool{Name: name, Schema: []byte(`{"type": "object"}`), Handler: func(_ context.Context, call tools.Call, _ json.RawMessage) tools.Answer {
			return tools.Answer{Text: answer(call)}
		}})
	}
	return all
}

func TestAForwarderFollowsTheDaemon(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), t.TempDir())
	a := s.startAgent()
	a.expect("get_project_status", nil, forwarder.InProcess, succeeded)
	s.expect("--status", 0, "Daemon: not running")
	if _, err := os.Stat(s.env.Get("LATHE_HOME")); err == nil || a.process.log.String() != "" {
		t.Errorf("without a daemon, lathe made its state folder or said %q", a.process.log)
	}

	daemon := s.startDaemon()
	a.awaitMode(forwarder.Daemon)
	s.expect("--status", 0, fmt.Sprint("as process ", daemon.Process.Pid), "sessions: 1,")
	s.expect("--daemon", exitFailure, "is in use", "--daemon-port")
	daemon.stop(os.Interrupt)
	a.process.log.await(t, "lost the daemon")
	a.expect("initialize_discopop_directory", nil, forwarder.InProcess, succeeded)
	s.startDaemon()
	a.awaitMode(forwarder.Daemon)
}

func TestWhenTheDaemonEndsOnlyReadsAreRepeated(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			daemon, a := g.startDaemon(), g.connectAgent()
			gathered := a.begin(t.Context(), "gather_data", runConfig)
			g.builds()
			a.expect("gather_data", object{"config_name": "run", "background": true}, forwarder.Daemon, `"job_id":1`)
			awaited := a.begin(t.Context(), "get_project_status", object{"wait_seconds": 600})
			a.progress.await(t, "waiting for gather_data")

			daemon.stop(signal)
			gathered().check(t, forwarder.Daemon, "stopped answering during gather_data", "was not repeated")
			awaited().check(t, forwarder.InProcess, `"state":"interrupted"`)
			if builds := g.builds(); signal == syscall.SIGKILL && len(builds) != 1 {
				t.Errorf("%d builds were started", len(builds))
			} else if signal == syscall.SIGKILL {
				eventually(t, "the build has ended", func() bool { return !proc.Running(pt.Must(strconv.Atoi(builds[0]))) })
			} else {
				g.checkCleanedUp()
				daemon.log.await(t, "stopped after")
			}
		})
	}
}

func TestTheDaemonLogsOneLinePerCall(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), pt.Dir(t, nil))
	daemon, a := s.startDaemon(), s.connectAgent()
	a.expect("get_configurations", nil, forwarder.Daemon, succeeded)
	a.expect("get_configurations", object{"project_path": "two\nlines"}, forwarder.Daemon, "does not exist")
	daemon.stop(os.Interrupt)
	start := `\n\d\d:\d\d:\d\d #\d get_configurations "` + regexp.QuoteMeta(s.dir) + `" `
	if !regexp.MustCompile(start + `ok in \S+` + start + `failed in \S+ ".*two\\nlines does not exist.*"\n`).MatchString(daemon.log.String()) {
		t.Errorf("the log is\n%s", daemon.log)
	}
}

// listenAs holds a site's port with a server that records what it is sent.
func listenAs(s site, greeting string) *transcript {
	listener, heard := pt.Must(net.Listen("tcp", "127.0.0.1:"+s.port)), &transcript{}
	s.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_, _ = io.WriteString(connection, greeting)
			_, _ = io.Copy(heard, connection)
			_ = connection.Close()
		}
	}()
	return heard
}

func TestAStrangerOnThePortCostsOneLineAndLearnsNothing(t *testing.T) {
	const stranger = "does not answer as your lathe daemon"
	for name, c := range map[string]struct {
		hold func(site) *transcript
		want string
	}{
		"silent":  {func(s site) *transcript { return listenAs(s, "") }, stranger},
		"not TLS": {func(s site) *transcript { return listenAs(s, "SSH-2.0-Other\r\n") }, stranger},
		"HTTPS": {func(s site) *transcript {
			heard := &transcript{}
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(heard, r.Body) }))
			_ = server.Listener.Close()
			server.Listener, server.EnableHTTP2, server.Config.ErrorLog = pt.Must(net.Listen("tcp", "127.0.0.1:"+s.port)), true, log.New(io.Discard, "", 0)
			server.StartTLS()
			s.t.Cleanup(server.Close)
			return heard
		}, stranger},
		"another user's daemon": {func(s site) *transcript { return s.with("LATHE_HOME", s.t.TempDir()).startDaemon().log }, stranger},
		"another build": {func(s site) *transcript {
			other := s.t.TempDir() + "/lathe"
			// A child copies it, since a file that this process has open for writing may be busy when it is run.
			pt.Shell(s.t, s.env, "/", fmt.Sprintf("cp %s %[2]s; echo >>%[2]s", proc.Quote(s.executable), proc.Quote(other)))
			s.executable = other
			return s.startDaemon().log
		}, "restart the older one"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, pt.Env(t), pt.Dir(t, nil))
			s.startDaemon().stop(os.Interrupt) // It leaves a key.
			heard, a := c.hold(s), s.with("TOKEN", "top-secret").startAgent()
			if pt.Must(a.ListTools(t.Context(), nil)); a.process.log.String() != "" {
				t.Error("it looked for a daemon before the first call")
			}
			for range 3 {
				a.expect("get_project_status", nil, forwarder.InProcess, succeeded)
			}
			a.process.log.await(t, c.want)
			a.leave()
			// On a busy machine, even a daemon may at first be too slow to say what it is.
			said := a.process.log.String()
			if strings.Count(said, c.want) != 1 || strings.Count(said, "\n") > 1 && c.want == stranger {
				t.Errorf("the forwarder said %q", said)
			}
			if text := heard.String(); strings.Contains(text, "top-secret") || strings.Contains(text, s.dir) {
				t.Errorf("the stranger heard %q", text)
			}
		})
	}
}

func TestEachSessionHasItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	base := newSite(t, pt.Env(t), "/")
	base.with("ONLY_IN_DAEMON", "leaked").with("PATH", "/nowhere").startDaemon()
	clang := pt.Must(toolchain.FindClang(t.Context(), base.env, ""))
	for _, name := range []string{"first", "second\xff"} {
		s, bin := base, t.TempDir()
		s.dir = pt.New(t, map[string]string{"main.c": loopSource}, loopBuild, "./prog").Root
		pt.Check(t, errors.Join(os.Symlink(clang.CC, bin+"/clang"), os.Symlink(clang.CXX, bin+"/clang++")))
		a := s.with("PATH", bin+":"+s.env.Get("PATH")).with("CC", name).connectAgent()

		a.expect("build", object{"command": "sh", "args": []string{"-c", `echo "$CC,$ONLY_IN_DAEMON,$(command -v clang)" >seen`}}, forwarder.Daemon, succeeded)
		if got, want := pt.Read(t, s.dir+"/seen"), name+",,"+bin+"/clang\n"; got != want {
			t.Errorf("the command saw %q, want %q", got, want)
		}
		a.expect("gather_data", runConfig, forwarder.Daemon, `"suggestions_found":1`)
		a.expect("get_parallelization_patches", nil, forwarder.Daemon, s.dir+"/main.c")
		if used := pt.Must(pipeline.Load(pt.Must(project.Open(s.env, s.dir, ".")))).Compiler; used != bin+"/clang" {
			t.Errorf("the analysis used %s, not the clang in %s", used, bin)
		}
	}
	base.expect("cache stats", 0, "detection entries: 2")
}

func TestTheCacheSurvivesKillingAndDamage(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t).With(withTestTools, "1"), t.TempDir())
	remembers := func(word, want string) {
		t.Helper()
		s.with("WORD", word).connectAgent().expect("first_word", nil, forwarder.Daemon, want)
	}
	s.expect("cache stats", 0, "empty")
	daemon := s.startDaemon()
	remembers("one", "one")
	daemon.stop(syscall.SIGKILL)
	s.expect("cache stats", 0, "word entries: 1")
	daemon = s.startDaemon("--cache-size", "64MiB")
	remembers("two", "one")
	s.expect("cache stats", 0, "of 64 MiB on disk", "word entries: 1", "hits: 1,")

	// Beside the daemon, neither a forwarder nor a second daemon needs the store.
	beside := s.with("WORD", "beside")
	beside.port = reservePort(t)
	beside.startAgent().expect("first_word", nil, forwarder.InProcess, "beside")
	beside.expect("cache clear", exitFailure, "give its --daemon-port")
	beside.startDaemon().log.await(t, "caching in memory only")

	s.expect("cache clear", 0, "empty")
	remembers("three", "three")
	daemon.stop(os.Interrupt)
	for _, manifest := range pt.Must(filepath.Glob(s.env.Get("LATHE_HOME") + "/cache/store/*/MANIFEST")) {
		pt.Write(t, manifest, "not a manifest")
	}
	daemon = s.startDaemon()
	daemon.log.await(t, "the cache was damaged")
	remembers("four", "four")
	daemon.stop(os.Interrupt)
	s.expect("cache clear", 0, "empty")
	s.startDaemon()
	remembers("five", "five")
}
