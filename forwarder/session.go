package forwarder

import (
	"context"
	"errors"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/tools"
	"lathe/internal/tesseron/apps"
)

// session is one agent, and so one owner of applications. It has them either in the daemon, over a
// stream of its own, or in this process.
type session struct {
	*Forwarder
	server *mcp.Server
	// life ends with the session. It and the next three are set by begin.
	life   context.Context
	cancel context.CancelFunc
	finder *finder
	local  *apps.Session

	// mutex guards the rest.
	mutex sync.Mutex
	// toolNames and uris are what the applications have added to the server.
	toolNames, uris map[string]bool
	// subscribers has the connections that want each URI.
	subscribers map[string]map[*mcp.ServerSession]bool
	// parked has the calls that await a client's answers, by their request state.
	parked map[string]*exchange
}

func (f *Forwarder) newSession() *session {
	s := &session{Forwarder: f, subscribers: map[string]map[*mcp.ServerSession]bool{}, parked: map[string]*exchange{}}
	s.server = s.newServer()
	return s
}

func (s *session) begin() {
	s.life, s.cancel = context.WithCancel(s.ctx)
	s.finder = &finder{ctx: s.life, options: s.Options, listener: s}
	s.local = s.host.Gateway.Open(s.Env, s)
}

// beginFor also ends the session, with the connection or the Forwarder.
func (s *session) beginFor(connection *mcp.ServerSession) {
	s.running.RLock()
	defer s.running.RUnlock()
	s.begin()
	go func() {
		_ = connection.Wait() // Any end is the end.
		s.cancel()
	}()
	s.others.Go(func() {
		<-s.life.Done()
		s.end()
	})
}

func (s *session) end() {
	s.cancel()
	s.local.Close()
	s.finder.stop()
}

func (s *session) run(ctx context.Context, tool tools.Tool, arguments []byte, client apps.Client) (answer tools.Answer, servedBy string) {
	s.running.RLock()
	defer s.running.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()

	answer, servedBy = s.route(ctx, tool, arguments, client)
	if s.Debug {
		s.Log.Printf("%s with %.1000q, served by %s: %.1000q", tool.Name, arguments, servedBy, answer.Text)
	}
	return answer, servedBy
}

// daemonFor returns nil for a call that must run here.
func (s *session) daemonFor(tool tools.Tool) *remote {
	switch {
	case !tool.Live:
		return s.own.finder.daemon()
	case s.local.Looking(): // Its applications are connected to this process, whatever daemon has started since.
		return nil
	}
	return s.finder.daemon()
}

// route runs a call here if the daemon does not, unless that might do its work twice.
func (s *session) route(ctx context.Context, tool tools.Tool, arguments []byte, client apps.Client) (answer tools.Answer, servedBy string) {
	// Oversized arguments would break the stream, and the host here refuses them as well.
	if daemon := s.daemonFor(tool); daemon != nil && len(arguments) <= tools.MaxPayload {
		switch answer, err := daemon.call(ctx, tool.Name, arguments, client); {
		case err == nil:
			return answer, Daemon
		case ctx.Err() != nil:
			return tools.Failure(ctx.Err()), Daemon
		case !errors.Is(err, errNotSent) && !tool.Annotations.ReadOnly:
			next := remedy.Say("look at ", remedy.Status.Name(), ", then try again if need be")
			if tool.Live {
				next = remedy.Say("its claims have ended, so call tesseron__list_pending_claims and ask the user for a new code")
			}
			return tools.Failure(remedy.Error("the daemon stopped answering during ", tool.Name, " (", err,
				"). The call may have done some or all of its work, and was not repeated: ", next)), Daemon
		}
	}
	call := tools.Call{Env: s.Env, Dir: s.Dir, Set: s.Set, Progress: client.Progress, Apps: s.local, Client: client}
	return s.host.Run(ctx, call, tool.Name, arguments), InProcess
}
