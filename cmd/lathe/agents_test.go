package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"lathe/internal/frontend/agents"
	pt "lathe/internal/testutil/projecttest"
)

func TestEveryAgentStartsItsEntry(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t).With("PATH", t.TempDir()), t.TempDir())
	user := agents.User{Env: s.env, Dir: s.dir}
	s.expect("--verify codex", exitFailure, "not registered", "lathe --setup codex")
	for _, agent := range agents.All() {
		s.expect("--tools readonly --debug --setup "+agent.ID, 0, agent.Name+" is now configured")
		want := []string{s.executable, "--daemon-port", s.port, "--tools", "readonly", "--debug"}
		if entry, _, err := agent.Registered(user); err != nil || !slices.Equal(entry.Command, want) {
			t.Errorf("%s runs %q (%v)", agent.ID, entry.Command, err)
		}
		s.expect("--verify "+agent.ID, 0, "starts and lists")

		s.expect("--godbolt-url off --setup "+agent.ID, 0, "is now configured")
		s.expect("--setup "+agent.ID, 0, "is already configured")
		want = append(want[:len(want)-1], "--godbolt-url", "off")
		if entry, _, err := agent.Registered(user); err != nil || !slices.Equal(entry.Command, want) {
			t.Errorf("after further setups %s runs %q (%v)", agent.ID, entry.Command, err)
		}
	}
	s.expect("--status", 0, "claude_code: ✓ Configured in "+s.env.Get("HOME")+"/.claude.json", "vscode: ✓ Configured in "+s.dir+"/.vscode/mcp.json")
}

func TestSettingUpAllInstalledAgents(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	s := newSite(t, pt.Env(t).With("PATH", bin), t.TempDir())
	home := s.env.Get("HOME")
	s.expect("--setup-all", 0, "No agent was found")
	s.expect("--setup gemini --full-path", exitFailure, "needs lathe on PATH")
	for _, name := range []string{"lathe", "claude", "gemini"} {
		pt.Check(t, os.Symlink(s.executable, bin+"/"+name))
	}
	pt.Write(t, home+"/.claude.json", "{\n  oops\n}")
	s.expect("--setup-all --full-path", exitFailure, "Skipping Codex", ".claude.json: line 2", "Gemini CLI is now configured")
	if got := pt.Read(t, home+"/.gemini/settings.json"); !strings.Contains(got, `"`+bin+`/lathe"`) {
		t.Errorf("the settings are %s", got)
	}
	s.expect("--status", 0, ".claude.json: line 2", "codex: ✗ Not configured")
	pt.Check(t, os.Remove(bin+"/lathe"))
	s.expect("--verify gemini", exitFailure, "not found", "lathe --setup gemini")

	for script, want := range map[string]string{"echo $WHY >&2; exit 3": "exited with status 3: no licence", "echo hello; read a; read b": "does not start as lathe"} {
		pt.Write(t, home+"/.gemini/settings.json", `{"mcpServers": {"lathe": {"command": "/bin/sh", "args": ["-c", "`+script+`"], "env": {"WHY": "no licence"}}}}`)
		s.expect("--verify gemini", exitFailure, want)
	}
}

func TestFlagsThatMakeNoSense(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), t.TempDir())
	for args, want := range map[string]string{
		"--setup emacs": "choose one of claude_code", "--tools some": "choose all, analysis or readonly",
		"--daemon --cache-size 1MiB": "at least 32 MiB", "--daemon --cache-size 1,5GiB": "1.5GiB", "--cache-size 1GiB": "needs --daemon",
		"--daemon --tools readonly": "give it to --setup", "--full-path": "needs --setup", "cache": "lathe cache stats",
	} {
		s.expect(args, exitUsage, want)
	}
}
