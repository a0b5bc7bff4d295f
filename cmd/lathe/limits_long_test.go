//go:build long

package main

import (
	"strings"
	"syscall"
	"testing"

	"lathe/forwarder"
	"lathe/internal/frontend/tools"
	pt "lathe/internal/testutil/projecttest"
)

func TestLargeMessagesPassFromEndToEnd(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode string) {
		p := pt.New(t, nil, "true", "true")
		a, script := newSite(t, p.Env, p.Root).startIn(mode), strings.Repeat("#", 32<<20)
		a.expect("set_compile_script", object{"script_body": script}, mode, succeeded)
		a.expect("get_configurations", nil, mode, script)
		a.expect("set_compile_script", object{"script_body": strings.Repeat("#", tools.MaxPayload)}, forwarder.InProcess, "over the limit")
		a.expect("get_project_status", nil, mode, succeeded)
	})
}

func TestASuspendedDaemonCountsAsDead(t *testing.T) {
	s := newSite(t, pt.Env(t), t.TempDir())
	daemon, a := s.startDaemon(), s.connectAgent()
	pt.Check(t, daemon.Process.Signal(syscall.SIGSTOP))
	defer daemon.stop(syscall.SIGKILL)
	a.awaitMode(forwarder.InProcess)
	pt.Check(t, daemon.Process.Signal(syscall.SIGCONT))
	a.awaitMode(forwarder.Daemon)
}
