package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	pt "lathe/internal/testutil/projecttest"
)

func TestTheVariableSetsTheDefaultPort(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), t.TempDir())
	s.startDaemon()
	env := s.env.With(portVariable, s.port)
	expect(t, env, s.dir, []string{"--status"}, 0, "running on 127.0.0.1:"+s.port+" as process")
	expect(t, env, s.dir, []string{"call", "get_project_status", `{"project_path": "."}`}, 0, "success")
	expect(t, env, s.dir, []string{"cache", "stats"}, 0, "hits: 0")
	s.expect("--status", 0, "calls served: 1")

	s.with(portVariable, reservePort(t)).expect("--status", 0, "running on 127.0.0.1:"+s.port+" as process")
	expect(t, env.With(portVariable, "70000"), s.dir, []string{"cache", "stats"}, exitFailure, `LATHE_DAEMON_PORT is "70000"`)
}

func TestEveryCommandTakesThePort(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if err := command.ParseFlags([]string{"--daemon-port", "1"}); err != nil {
			t.Errorf("%s: %v", command.CommandPath(), err)
		}
		for _, below := range command.Commands() {
			visit(below)
		}
	}
	visit(rootCommand())
	newSite(t, pt.Env(t), pt.Dir(t, map[string]string{"a.c": loopSource})).expect("rollback a.c", 0, "No pragma")
}

func TestShortVIsVerboseBesideSetup(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), t.TempDir())
	config := s.env.Get("HOME") + "/.cursor/mcp.json"
	for _, args := range []string{"-v", "--version", "--setup cursor --version"} {
		s.expect(args, 0, "lathe version ")
	}
	if _, err := os.Stat(config); err == nil {
		t.Error("--version wrote an entry")
	}
	s.expect("--setup cursor -v", 0, "[DEBUG] registering "+s.executable, "is now configured")
	s.expect("--verbose --setup cursor", 0, "[DEBUG] "+config+" has the entry", "is already configured")
	s.expect("-v --verify cursor", 0, "[DEBUG] starting", "verified")
	if entry := pt.Read(t, config); strings.Contains(entry, "debug") || strings.Contains(entry, "verbose") {
		t.Errorf("the entry is %s", entry)
	}
}
