// Package apps is a Tesseron gateway: it finds the user's running applications, and lets the agent
// session that claims one call its actions and read its resources.
//
// A directory is one user's folder of manifests. A link is one connection to a host found there. An
// application is what a link's hello described: it has a claim code or an owner, and once owned it
// outlasts its link, so that the host can resume. One mutex guards them all, and is never held while
// waiting for a host or a client.
package apps

import (
	"sync"
	"time"
)

// limits are what docs/applications.md states. Tests lower them.
type limits struct {
	// scan is how often a directory is read, and retry how soon a failed host is dialled again.
	// The wait for a faulty host doubles up to longestRetry.
	scan, retry, longestRetry time.Duration
	// handshake is for dialling and hello together. A call waits only settle for new hosts.
	handshake, settle time.Duration
	// request is for reading and subscribing. grace is added to an action's own timeout.
	request, grace time.Duration
	// messages and bytes bound what a host sends, and reports what one call passes on to the client.
	messages, bytes, reports allowance
}

var defaultLimits = limits{
	scan: 500 * time.Millisecond, retry: 2 * time.Second, longestRetry: time.Minute,
	handshake: 5 * time.Second, settle: 2 * time.Second,
	request: 30 * time.Second, grace: 2 * time.Second,
	messages: allowance{burst: 100_000, perSecond: 5_000},
	bytes:    allowance{burst: 256 << 20, perSecond: 32 << 20},
	reports:  allowance{burst: 1000, perSecond: 100},
}

// Gateway serves the sessions of one process. It does nothing until one of them looks for applications.
type Gateway struct {
	// Show, if set before a session opens, gets a line with each new claim code. It is for the person:
	// an agent that saw the code could claim without them.
	Show func(line string)

	limits  limits
	running sync.WaitGroup

	mutex       sync.Mutex
	directories map[string]*directory
}

// NewGateway returns a gateway that the caller must Close.
func NewGateway() *Gateway {
	return &Gateway{limits: defaultLimits, directories: map[string]*directory{}}
}

// Close returns when every connection is closed. The sessions must be closed first.
func (g *Gateway) Close() {
	g.running.Wait()
}
