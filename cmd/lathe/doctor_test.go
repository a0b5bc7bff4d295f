package main

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"lathe/internal/frontend/doctor"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/toolchain"
)

// examine runs the doctor, and returns its findings by name.
func (s site) examine(code int) map[string]doctor.Finding {
	s.t.Helper()
	var answer struct{ Checks []doctor.Finding }
	pt.Check(s.t, json.Unmarshal([]byte(s.output("", code, "doctor", "--json")), &answer))
	findings := map[string]doctor.Finding{}
	for _, f := range answer.Checks {
		findings[f.Name] = f
	}
	return findings
}

func checkFinding(t *testing.T, f doctor.Finding, state doctor.State, parts ...string) {
	t.Helper()
	if contains(t, f.Detail+"\n"+f.Mend, parts...); f.State != state {
		t.Errorf("want %s, but got %+v", state, f)
	}
}

func writeProgram(t *testing.T, path, script string) {
	// By another process: a file that this one has open for writing during a fork cannot be run.
	pt.Shell(t, pt.Env(t).With("FILE", path).With("SCRIPT", script), "/", `printf '#!/bin/sh\n%s\n' "$SCRIPT" >"$FILE"; chmod +x "$FILE"`)
}

func TestDoctorOnAWorkingMachine(t *testing.T) {
	t.Parallel()
	rustup := os.Getenv("RUSTUP_HOME")
	if rustup == "" {
		rustup = filepath.Join(os.Getenv("HOME"), ".rustup")
	}
	s := newSite(t, pt.Env(t).With("RUSTUP_HOME", rustup), t.TempDir())
	s.startDaemon()
	s.expect("--setup codex", 0, "now configured")
	s.expect("doctor", 0, "✓ clang: version", "✓ OpenMP", "✓ profiling", "✓ cargo: cargo 1", "✓ daemon: process", "✓ Codex")
	if left := pt.Must(os.ReadDir(s.dir)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestDoctorNamesTheMend(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	s := newSite(t, pt.Env(t).With("PATH", bin), t.TempDir())
	home := s.env.Get("HOME")
	writeProgram(t, bin+"/dnf", "exit 1")
	writeProgram(t, bin+"/claude", "exit 1")
	pt.Write(t, home+"/.gemini/settings.json", `{"mcpServers": {"lathe": {"command": "/gone/lathe", "args": ["--tools", "readonly"]}}}`)
	pt.Write(t, home+"/.cursor/mcp.json", "{oops")
	pt.Write(t, s.dir+"/.vscode/mcp.json", `{"servers": {"lathe": {"command": "/bin/sh", "args": ["-c", ": >ran"]}}}`)
	found := s.examine(exitFailure)
	checkFinding(t, found["clang"], doctor.Broken, "none is on PATH", "dnf install clang libomp-devel")
	checkFinding(t, found["cargo"], doctor.Absent, "dnf install cargo")
	checkFinding(t, found["daemon"], doctor.Absent, "lathe --daemon --daemon-port "+s.port)
	checkFinding(t, found["Claude Code"], doctor.Absent, "lathe --setup claude_code")
	checkFinding(t, found["Cursor"], doctor.Broken, "line 1", "EDITOR")
	checkFinding(t, found["Gemini CLI"], doctor.Broken, "lathe --setup gemini --tools readonly")
	checkFinding(t, found["VS Code"], doctor.Absent, "not tried", "lathe --verify vscode")
	if _, err := os.Stat(s.dir + "/ran"); err == nil {
		t.Error("it ran a command that came with the folder")
	}

	// The real clang without its OpenMP, a cargo that fails, and a stranger on the daemon's port.
	clang := pt.Must(toolchain.FindClang(t.Context(), pt.Env(t), ""))
	for name, real := range map[string]string{"clang": clang.CC, "clang++": clang.CXX} {
		writeProgram(t, bin+"/"+name, `case "$*" in *-fopenmp*) echo "fatal error: 'omp.h' file not found" >&2; exit 1;; esac; PATH='`+os.Getenv("PATH")+`' exec '`+real+`' "$@"`)
	}
	writeProgram(t, bin+"/apt-get", "exit 1")
	writeProgram(t, bin+"/rustup", "exit 1")
	writeProgram(t, bin+"/cargo", "echo 'error: no default toolchain' >&2; exit 1")
	stranger := pt.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer stranger.Close()
	s.port = strconv.Itoa(stranger.Addr().(*net.TCPAddr).Port)
	pt.Check(t, os.Symlink(s.executable, bin+"/lathe"))
	pt.Shell(t, pt.Env(t).With("HOME", home).With(asLathe, "1"), s.dir, strings.Replace(found["Gemini CLI"].Mend, "lathe", bin+"/lathe", 1))
	found = s.examine(exitFailure)
	checkFinding(t, found["clang"], doctor.Works)
	checkFinding(t, found["OpenMP"], doctor.Broken, "omp.h", "apt-get install libomp-"+strconv.Itoa(clang.Major)+"-dev")
	checkFinding(t, found["profiling"], doctor.Broken, "apt-get install bash")
	checkFinding(t, found["cargo"], doctor.Broken, "no default toolchain", "rustup default stable")
	checkFinding(t, found["daemon"], doctor.Broken, "does not answer as your lathe daemon", "--daemon-port")
	checkFinding(t, found["Gemini CLI"], doctor.Works, "--tools readonly starts")

	checkFinding(t, s.with("PATH", "").with("LATHE_HOME", home+"/.cursor/mcp.json/state").examine(exitFailure)["state folder"], doctor.Broken, "export LATHE_HOME")
}
