package apps

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"lathe/internal/base/proc"
	"lathe/sdk/go/wire"
)

const (
	defaultResumeTTL = 4 * time.Hour
	// maxAway is how many disconnected applications a session keeps for a resume.
	maxAway = 100
	// publishInterval merges a burst of changes into one.
	publishInterval = 50 * time.Millisecond

	afterDisconnect = "If it reconnects, it stays claimed and tesseron__list_actions shows it again. If it was restarted, claim it with the new code that it shows"
)

// Listener hears of a session's changes, one at a time. A slow one delays only its own news.
type Listener interface {
	Offered(Offer)
	Updated(uri string)
}

// Session is one agent's part of a gateway. No other session sees the applications that it claims.
type Session struct {
	*Gateway
	home      string
	resumeTTL time.Duration
	surface   Surface
	listener  Listener

	// news wakes the publisher, and is closed with the session. publishing orders the listener's calls.
	news       chan struct{}
	publisher  sync.WaitGroup
	publishing sync.Mutex

	// directory is nil until the session looks for applications.
	directory *directory
	closed    bool
	// claims are in the order in which they were made.
	claims       []*application
	guesses      guesses
	watches      map[string]*watch
	offerChanged bool
	updatedURIs  map[string]bool
}

// Open returns a session, which holds nothing until it looks for applications and must then be closed.
func (g *Gateway) Open(env proc.Env, listener Listener) *Session {
	s := &Session{
		Gateway: g, home: env.Get("HOME"), resumeTTL: defaultResumeTTL, surface: SurfaceOf(env), listener: listener,
		news: make(chan struct{}, 1), watches: map[string]*watch{}, updatedURIs: map[string]bool{},
	}
	if milliseconds, err := strconv.ParseUint(env.Get("TESSERON_RESUME_TTL_MS"), 10, 40); err == nil {
		s.resumeTTL = time.Duration(milliseconds) * time.Millisecond
	}
	return s
}

// Close hangs up on the session's applications. Their resume fails, so each shows a new code.
func (s *Session) Close() {
	defer s.publisher.Wait()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		return
	}
	for _, a := range s.claims {
		if a.link != nil {
			a.link.close(errReleased)
		}
	}
	if s.directory != nil {
		s.directory.leave(s)
	}
	s.closed, s.claims = true, nil
	close(s.news)
}

// Looking reports whether the session has begun to look for applications.
func (s *Session) Looking() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.directory != nil
}

// Start begins to look for applications, unless the session does so already.
func (s *Session) Start() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case s.closed:
		return errors.New("the session has ended")
	case !filepath.IsAbs(s.home):
		return errors.New("applications are found in $HOME/.tesseron: set HOME in the agent's entry for lathe")
	case s.directory == nil:
		s.directory = s.join(wire.InstancesDir(s.home), s)
		s.publisher.Go(func() {
			for range s.news {
				s.publish()
				time.Sleep(publishInterval)
			}
		})
	}
	return nil
}

func (s *Session) look(ctx context.Context) (*directory, error) {
	if err := s.Start(); err != nil {
		return nil, err
	}
	s.directory.look(ctx)
	return s.directory, nil
}

// Pending lists the applications that await a claim, newest first, and those that cannot be reached.
func (s *Session) Pending(ctx context.Context) ([]Pending, []Unreachable, error) {
	d, err := s.look(ctx)
	if err != nil {
		return nil, nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	pending, unreachable := d.survey()
	return pending, unreachable, nil
}

// wake needs the mutex.
func (s *Session) wake() {
	if !s.closed && len(s.news) == 0 {
		s.news <- struct{}{}
	}
}

func (s *Session) publish() {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	s.mutex.Lock()
	var offer *Offer
	if s.offerChanged && !s.closed {
		s.moveWatches()
		offer = new(s.catalogue().offer())
	}
	updated := slices.Sorted(maps.Keys(s.updatedURIs))
	s.offerChanged = false
	clear(s.updatedURIs)
	s.mutex.Unlock()

	if offer != nil {
		s.listener.Offered(*offer)
	}
	for _, uri := range updated {
		s.listener.Updated(uri)
	}
}

// forgetOldClaims needs the mutex.
func (s *Session) forgetOldClaims() {
	var away []*application
	for _, a := range s.claims {
		if a.link == nil && time.Since(a.left) < s.resumeTTL {
			away = append(away, a)
		}
	}
	slices.SortFunc(away, func(a, b *application) int { return b.left.Compare(a.left) })
	away = away[:min(len(away), maxAway)]
	s.claims = slices.DeleteFunc(s.claims, func(a *application) bool { return a.link == nil && !slices.Contains(away, a) })
}

// live returns the connected applications, of those with one id only the latest claimed. It needs the mutex.
func (s *Session) live() (live []*application) {
	for _, a := range s.claims {
		if a.link != nil {
			live = append(slices.DeleteFunc(live, func(older *application) bool { return older.ID == a.ID }), a)
		}
	}
	return live
}

// find needs the mutex. Its error is the same for another session's application as for none.
func (s *Session) find(id string) (*application, error) {
	var ids []string
	for _, a := range s.live() {
		if ids = append(ids, a.ID); a.ID == id {
			return a, nil
		}
	}
	for _, a := range slices.Backward(s.claims) {
		if a.ID == id {
			return nil, wire.Errorf(wire.TransportClosed, "%s is disconnected: %v. %s", id, a.absence, afterDisconnect)
		}
	}
	others := ""
	if ids != nil {
		others = ", only " + strings.Join(ids, ", ")
	}
	return nil, wire.Errorf(wire.Unauthorized, "this session has claimed no application %.60q%s: call tesseron__claim_session with the code that it shows", id, others)
}
