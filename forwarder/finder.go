package forwarder

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"lathe/internal/frontend/rpc"
	"lathe/internal/tesseron/apps"
)

// probeInterval is how often a forwarder without a daemon looks for one.
const probeInterval = 2 * time.Second

// finder keeps a session in the daemon whenever there is one. Only the first look delays a call.
type finder struct {
	ctx     context.Context
	options Options
	// listener hears of the applications that the session claims in the daemon.
	listener apps.Listener
	start    sync.Once
	search   sync.WaitGroup
	found    atomic.Pointer[remote]
}

// daemon returns nil when there is none.
func (f *finder) daemon() *remote {
	f.start.Do(func() {
		looked := make(chan struct{})
		f.search.Go(func() { f.keepLooking(sync.OnceFunc(func() { close(looked) })) })
		<-looked
	})
	return f.found.Load()
}

func (f *finder) keepLooking(looked func()) {
	defer looked()
	for said := map[string]bool{}; ; {
		r, err := connect(f.ctx, f.options)
		if err == nil {
			f.found.Store(r)
			looked()
			r.receive(f.listener)
			f.found.Store(nil)
			clear(said)
			err = fmt.Errorf("lost the daemon: %w", r.cause)
		}
		if !said[err.Error()] && f.ctx.Err() == nil && !errors.Is(err, rpc.ErrNoDaemon) {
			f.options.Log.Printf("running tools in this process: %v", err)
			said[err.Error()] = true
		}
		looked()
		select {
		case <-f.ctx.Done():
			return
		case <-time.After(probeInterval):
		}
	}
}

// stop returns when the search has ended, as it does with ctx. No later call starts one.
func (f *finder) stop() {
	f.start.Do(func() {})
	f.search.Wait()
}
