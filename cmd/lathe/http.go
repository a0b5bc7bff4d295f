package main

import (
	"context"
	"io"
	"log"
	"slices"

	"golang.org/x/sync/errgroup"

	"lathe/forwarder"
	"lathe/internal/base/home"
	"lathe/internal/frontend/tools"
	"lathe/internal/frontend/web"
)

// runHTTP is one more client of the daemon, even of one in this process.
func (o *rootOptions) runHTTP(ctx context.Context, c caller, stderr io.Writer) error {
	state, err := home.Dir(c.env)
	if err != nil {
		return err
	}
	listener, err := web.Listen(o.httpPort)
	if err != nil {
		return err
	}
	defer listener.Close()
	servers, ctx := errgroup.WithContext(ctx)
	start := func() {
		servers.Go(func() error {
			f := forwarder.New(ctx, o.forwarding(c, log.New(stderr, "", log.Ltime)))
			defer f.Close()
			offered := slices.DeleteFunc(slices.Clone(f.Tools), func(tool tools.Tool) bool { return !o.set.Offers(tool) })
			return web.Serve(ctx, listener, web.Options{Home: state, Tools: offered, MCP: f.MCP, Call: f.Call, Log: f.Log, NewSession: f.NewSession})
		})
	}
	if o.daemon {
		servers.Go(func() error { return o.runDaemon(ctx, c, stderr, start) })
	} else {
		start()
	}
	return servers.Wait()
}
