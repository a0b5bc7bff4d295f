package apps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lathe/sdk/go/wire"
)

const maxLinks = 256

// errReleased ends a link through no fault of its host, which may be dialled again at once.
var errReleased = errors.New("the gateway let go of it")

// directory is watched for as long as it has sessions.
type directory struct {
	*Gateway
	path     string
	sessions map[*Session]bool
	// ctx ends when the last session leaves, and every link with it.
	ctx  context.Context
	stop context.CancelCauseFunc

	manifests []wire.Manifest
	unusable  []Unreachable
	links     map[wire.Endpoint]*link
	setbacks  map[wire.Endpoint]setback
	// spent has the session that used each host-minted code that is still in a manifest.
	spent   map[string]*Session
	guesses guesses
}

// setback is why a host's last link ended.
type setback struct {
	cause error
	wait  time.Duration
	retry time.Time
}

// join needs the mutex.
func (g *Gateway) join(path string, s *Session) *directory {
	d := g.directories[path]
	if d == nil {
		d = &directory{Gateway: g, path: path, sessions: map[*Session]bool{}, links: map[wire.Endpoint]*link{}, spent: map[string]*Session{}}
		g.directories[path] = d
	}
	if len(d.sessions) == 0 {
		ctx, stop := context.WithCancelCause(context.Background())
		d.ctx, d.stop, d.setbacks = ctx, stop, map[wire.Endpoint]setback{}
		g.running.Go(func() { d.watch(ctx) })
	}
	d.sessions[s] = true
	return d
}

// leave needs the mutex.
func (d *directory) leave(s *Session) {
	if delete(d.sessions, s); len(d.sessions) == 0 {
		d.stop(errReleased)
	}
}

func (d *directory) watch(ctx context.Context) {
	for ctx.Err() == nil {
		d.scan()
		select {
		case <-ctx.Done():
		case <-time.After(d.limits.scan):
		}
	}
}

// scan dials the hosts that are due. It returns the links that are worth a wait: those in their
// first handshake, and those that were released and will be dialled again.
func (d *directory) scan() (awaited []chan struct{}) {
	manifests, unusable := readManifests(d.path)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, m := range manifests {
		if d.awaitsBind(m, nil) && !slices.ContainsFunc(d.manifests, func(old wire.Manifest) bool { return mintedCode(old) == mintedCode(m) }) {
			d.showCode(m.AppName, mintedCode(m))
		}
	}
	d.manifests, d.unusable = manifests, unusable
	endpoints, codes := map[wire.Endpoint]bool{}, map[string]bool{}
	for _, m := range manifests {
		endpoints[m.Transport], codes[mintedCode(m)] = true, true
		if !m.HelloHandledByHost && d.links[m.Transport] == nil && !time.Now().Before(d.setbacks[m.Transport].retry) {
			_, _ = d.dial(m, nil) // A failure is recorded as a setback.
		}
	}
	maps.DeleteFunc(d.setbacks, func(endpoint wire.Endpoint, _ setback) bool { return !endpoints[endpoint] })
	maps.DeleteFunc(d.spent, func(code string, _ *Session) bool { return !codes[code] })
	for endpoint, l := range d.links {
		if errors.Is(context.Cause(l.ctx), errReleased) {
			awaited = append(awaited, l.ended)
		} else if l.app == nil && time.Since(l.dialled) < d.limits.settle && d.setbacks[endpoint].cause == nil {
			awaited = append(awaited, l.settled)
		}
	}
	return awaited
}

// look scans, and gives new hosts a moment to say hello.
func (d *directory) look(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, d.limits.settle)
	defer cancel()
	for awaited := d.scan(); len(awaited) > 0; awaited = d.scan() {
		for _, done := range awaited {
			select {
			case <-done:
			case <-ctx.Done():
				return
			}
		}
	}
}

// dial needs the mutex.
func (d *directory) dial(m wire.Manifest, bind *claimant) (*link, error) {
	err := context.Cause(d.ctx)
	if err == nil && len(d.links) >= maxLinks {
		err = fmt.Errorf("the gateway has its limit of %d connections", maxLinks)
	}
	if err != nil {
		d.setBack(m.Transport, err)
		return nil, err
	}
	l := newLink(d, m, bind)
	d.links[m.Transport] = l
	d.running.Go(l.run)
	return l, nil
}

// setBack needs the mutex.
func (d *directory) setBack(endpoint wire.Endpoint, cause error) {
	if errors.Is(cause, errReleased) {
		delete(d.setbacks, endpoint)
		return
	}
	wait := d.limits.retry
	if _, faulty := errors.AsType[fault](cause); faulty {
		wait = min(max(wait, 2*d.setbacks[endpoint].wait), d.limits.longestRetry)
	} else if errors.Is(cause, wire.ErrLost) {
		wait = d.limits.scan
	}
	d.setbacks[endpoint] = setback{cause, wait, time.Now().Add(wait)}
}

// Pending is an application that awaits a claim. It has no code, which is for the person alone.
type Pending struct {
	// AppID is unknown for a host-minted claim, until it is made.
	AppID      string `json:"app_id,omitempty"`
	AppName    string `json:"app_name"`
	MintedAt   int64  `json:"minted_at"`
	Source     string `json:"source"`
	InstanceID string `json:"instance_id,omitempty"`
	ExpiresAt  int64  `json:"expires_at,omitempty"`
}

// Unreachable is a running application that the gateway has no connection to.
type Unreachable struct {
	AppName    string `json:"app_name"`
	InstanceID string `json:"instance_id"`
	Reason     string `json:"reason"`
}

// survey needs the mutex.
func (d *directory) survey() (pending []Pending, unreachable []Unreachable) {
	pending = []Pending{}
	for _, l := range d.links {
		if l.awaitsClaim() {
			pending = append(pending, Pending{l.app.ID, l.app.Name, l.app.minted.UnixMilli(), "gateway-minted", l.manifest.InstanceID, 0})
		}
	}
	for _, m := range d.manifests {
		switch l, cause := d.links[m.Transport], d.setbacks[m.Transport].cause; {
		case d.awaitsBind(m, nil):
			pending = append(pending, Pending{"", m.AppName, m.HostMintedClaim.MintedAt, "host-minted", m.InstanceID, m.HostMintedClaim.ExpiresAt})
		case l != nil && (l.app != nil || m.HelloHandledByHost):
		case m.HelloHandledByHost:
			unreachable = append(unreachable, Unreachable{m.AppName, m.InstanceID, "the code that it made is used or has expired: restart it for a new one"})
		case cause != nil:
			unreachable = append(unreachable, Unreachable{m.AppName, m.InstanceID, cause.Error()})
		case l != nil:
			unreachable = append(unreachable, Unreachable{m.AppName, m.InstanceID, errNoHello.Error()})
		}
	}
	slices.SortFunc(pending, func(a, b Pending) int { return time.UnixMilli(b.MintedAt).Compare(time.UnixMilli(a.MintedAt)) })
	return pending, append(unreachable, d.unusable...)
}
