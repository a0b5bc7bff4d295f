package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"time"

	"lathe/daemon"
	"lathe/internal/base/home"
	"lathe/internal/base/version"
	"lathe/internal/frontend/rpc"
	lathev1 "lathe/proto/lathe/v1"
)

func (o *rootOptions) runDaemon(ctx context.Context, c caller, stderr io.Writer, ready func()) error {
	state, err := home.Dir(c.env)
	if err != nil {
		return err
	}
	listener, err := daemon.Listen(o.port)
	if err != nil {
		return err
	}
	o.port = uint16(listener.Addr().(*net.TCPAddr).Port) // For --http, if any free port was asked for.
	return daemon.Serve(ctx, listener, daemon.Options{
		Home: state, CacheSize: int64(o.cacheSize), Tools: registry(), Log: log.New(stderr, "", log.Ltime), Debug: o.debug, Ready: ready,
	})
}

// askDaemon returns the daemon's status and a client to close. The error may be rpc.ErrNoDaemon.
func askDaemon(ctx context.Context, c caller) (*lathev1.StatusResponse, *rpc.Client, error) {
	state, err := home.Dir(c.env)
	if err != nil {
		return nil, nil, err
	}
	return rpc.Ask(ctx, state, c.port)
}

func showDaemon(ctx context.Context, c caller, out io.Writer) {
	status, client, err := askDaemon(ctx, c)
	if errors.Is(err, rpc.ErrNoDaemon) {
		fmt.Fprintf(out, "Daemon: not running on %s, so each agent runs the tools itself. `lathe --daemon` starts it.\n", rpc.Address(c.port))
		return
	} else if err != nil {
		fmt.Fprintf(out, "Daemon: ✗ %v\n", err)
		return
	}
	client.Close()
	fmt.Fprintf(out, "Daemon: ✓ running on %s as process %d for %v\n", rpc.Address(c.port), status.ProcessId, time.Duration(status.UptimeSeconds)*time.Second)
	fmt.Fprintf(out, "  sessions: %d, running jobs: %d, calls served: %d\n", status.Sessions, status.RunningJobs, status.CallsServed)
	if status.Build != version.Build() {
		fmt.Fprintf(out, "  ⚠ It is lathe %s, which this one will not use: restart it.\n", status.Build)
	}
	showCache(out, status.Cache, true)
}
