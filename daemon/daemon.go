// Package daemon serves the tools to every agent session of one user, with a cache that lasts
// and background jobs that outlive their session. It reads nothing from its own environment.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"lathe/cache"
	"lathe/internal/base/version"
	"lathe/internal/frontend/rpc"
	"lathe/internal/frontend/tools"
	lathev1 "lathe/proto/lathe/v1"
)

// stopGrace is how long sessions have to take their last results at shutdown.
const stopGrace = 5 * time.Second

// Options describes a daemon.
type Options struct {
	// Home is the user's state folder.
	Home      string
	CacheSize int64
	Tools     []tools.Tool
	Log       *log.Logger
	// Debug adds each call's arguments to the log.
	Debug bool
	// Ready, if set, is called once a forwarder can connect.
	Ready func()
}

// Listen takes a loopback port. Zero is any free one.
func Listen(port uint16) (net.Listener, error) {
	listener, err := net.Listen("tcp", rpc.Address(port))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use: `lathe --status` says whether by a daemon, and --daemon-port chooses another", rpc.Address(port))
	}
	return listener, err
}

// CacheDir returns where the daemon of a state folder keeps its cache.
func CacheDir(home string) string {
	return filepath.Join(home, "cache")
}

// service is the state that sessions share.
type service struct {
	lathev1.UnimplementedDaemonServiceServer
	Options
	// stopping is done when the daemon shuts down.
	stopping context.Context
	host     *tools.Host
	cache    *cache.Cache
	started  time.Time

	sessionsOpened, sessionsOpen, callsServed atomic.Int64
}

// Serve runs until ctx is done. It returns once every call and job has ended its processes and
// removed its scratch copies.
func Serve(ctx context.Context, listener net.Listener, o Options) error {
	defer listener.Close()
	warn := func(message string) { o.Log.Print(message) }
	server, err := rpc.NewServer(o.Home, warn)
	if err != nil {
		return err
	}
	store, cacheErr := cache.Open(CacheDir(o.Home), o.CacheSize, warn)
	if cacheErr != nil {
		o.Log.Printf("caching in memory only, because %s cannot be used: %v", CacheDir(o.Home), cacheErr)
		store = cache.InMemory()
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &service{Options: o, stopping: ctx, cache: store, host: tools.NewHost(o.Tools, store), started: time.Now()}
	s.host.Gateway.Show = warn
	lathev1.RegisterDaemonServiceServer(server, s)

	o.Log.Printf("lathe %s is listening on %s; Ctrl+C stops it", version.Build(), listener.Addr())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	if o.Ready != nil {
		o.Ready()
	}
	select {
	case err = <-failed:
		stop()
	case <-ctx.Done():
	}

	force := time.AfterFunc(stopGrace, server.Stop)
	defer force.Stop()
	server.GracefulStop()
	s.host.Close()
	err = errors.Join(err, store.Close())
	o.Log.Printf("stopped after %d calls", s.callsServed.Load())
	return err
}

func (s *service) Status(context.Context, *lathev1.StatusRequest) (*lathev1.StatusResponse, error) {
	return &lathev1.StatusResponse{
		Build: version.Build(), ProcessId: int64(os.Getpid()), UptimeSeconds: int64(time.Since(s.started).Seconds()),
		Sessions: s.sessionsOpen.Load(), CallsServed: s.callsServed.Load(), RunningJobs: s.host.RunningJobs(),
		Cache: CacheStats(s.cache),
	}, nil
}

// CacheStats describes a cache as Status does.
func CacheStats(c *cache.Cache) *lathev1.CacheStats {
	stats := c.Stats()
	return &lathev1.CacheStats{
		Entries: stats.Entries, DiskBytes: stats.DiskBytes, DiskBudget: stats.DiskBudget,
		MemoryBytes: stats.MemoryBytes, Hits: stats.Hits, Misses: stats.Misses,
	}
}

func (s *service) ClearCache(context.Context, *lathev1.ClearCacheRequest) (*lathev1.ClearCacheResponse, error) {
	s.Log.Print("clearing the cache")
	return &lathev1.ClearCacheResponse{}, s.cache.Clear()
}
