package web

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxSessions bounds the memory of the sessions whose clients left without a word.
const maxSessions = 256

// sessions makes room for each new Streamable HTTP session by ending the one that has been idle longest.
// One with a request or a stream open is never ended, since its client is still there.
type sessions struct {
	mutex sync.Mutex
	byID  map[string]*session
}

type session struct {
	*mcp.ServerSession
	requests int
	lastUsed time.Time
}

// watch has a new server's session counted, from before its client learns the id.
func (s *sessions) watch(server *mcp.Server) *mcp.Server {
	var begun sync.Once
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			begun.Do(func() { s.add(request.GetSession().(*mcp.ServerSession)) })
			return next(ctx, method, request)
		}
	})
	return server
}

func (s *sessions) add(opened *mcp.ServerSession) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for len(s.byID) >= maxSessions {
		oldest := s.longestIdle()
		if oldest == nil {
			break
		}
		delete(s.byID, oldest.ID())
		go oldest.Close() // It waits for any call that its client left running.
	}
	s.byID[opened.ID()] = &session{ServerSession: opened, lastUsed: time.Now()}
	go func() {
		_ = opened.Wait() // Any end is the end.
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.byID, opened.ID())
	}()
}

func (s *sessions) longestIdle() (oldest *session) {
	for _, candidate := range s.byID {
		if candidate.requests == 0 && (oldest == nil || candidate.lastUsed.Before(oldest.lastUsed)) {
			oldest = candidate
		}
	}
	return oldest
}

// track counts a session as in use while next serves a request of it.
func (s *sessions) track(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count := func(change int) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			if known := s.byID[r.Header.Get("Mcp-Session-Id")]; known != nil {
				known.requests, known.lastUsed = known.requests+change, time.Now()
			}
		}
		count(1)
		defer count(-1)
		next.ServeHTTP(w, r)
	})
}
