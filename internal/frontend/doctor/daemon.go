package doctor

import (
	"errors"
	"fmt"
	"net"

	"lathe/internal/base/home"
	"lathe/internal/base/version"
	"lathe/internal/frontend/rpc"
)

func (e *examination) checkDaemon() {
	const name = "daemon"
	state, _ := home.Dir(e.Env) // checkState has found it.
	start := "lathe --daemon"
	if e.DaemonPort != rpc.DefaultPort {
		start += fmt.Sprintf(" --daemon-port %d", e.DaemonPort)
	}
	status, client, err := rpc.Ask(e.ctx, state, e.DaemonPort)
	switch {
	case errors.Is(err, rpc.ErrNoDaemon):
		e.note(name, Absent, "not running on "+rpc.Address(e.DaemonPort)+"; it is optional, and adds a lasting cache", start)
	case err != nil:
		e.note(name, Broken, err.Error(), fmt.Sprintf("lathe --setup-all --daemon-port %[1]d && lathe --daemon --daemon-port %[1]d", freePort()))
	case status.Build != version.Build():
		client.Close()
		e.note(name, Broken, fmt.Sprintf("it is lathe %s, which this one will not use", status.Build),
			fmt.Sprintf("kill %[1]d && while kill -0 %[1]d 2>/dev/null; do sleep 1; done; %[2]s", status.ProcessId, start))
	default:
		client.Close()
		e.note(name, Works, fmt.Sprintf("process %d answers on %s", status.ProcessId, rpc.Address(e.DaemonPort)), "")
	}
}

// freePort returns a port that a daemon could take now.
func freePort() int {
	listener, err := net.Listen("tcp", rpc.Address(0))
	if err != nil {
		return rpc.DefaultPort + 1
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
