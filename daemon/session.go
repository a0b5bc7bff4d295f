package daemon

import (
	"context"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"lathe/internal/base/progress"
	"lathe/internal/base/version"
	"lathe/internal/frontend/tools"
	lathev1 "lathe/proto/lathe/v1"
)

// session is the daemon's end of one forwarder's stream.
type session struct {
	*service
	number int64
	caller tools.Call

	sending sync.Mutex
	stream  lathev1.DaemonService_SessionServer

	calls sync.WaitGroup
	// cancels has a context.CancelFunc for the id of each running call.
	cancels sync.Map
	// questions has a chan *lathev1.Reply for the id of each question that awaits one.
	questions    sync.Map
	lastQuestion atomic.Uint64
}

func (s *service) Session(stream lathev1.DaemonService_SessionServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	hello := first.GetHello()
	if hello.GetBuild() != version.Build() {
		return status.Error(codes.FailedPrecondition, version.Build())
	}
	one := &session{service: s, number: s.sessionsOpened.Add(1), stream: stream}
	one.caller = tools.Call{Dir: string(hello.Directory), Set: tools.Set(hello.ToolSet)}
	for _, variable := range hello.Environment {
		one.caller.Env = append(one.caller.Env, string(variable))
	}
	s.sessionsOpen.Add(1)
	defer s.sessionsOpen.Add(-1)
	s.Log.Printf("#%d opened by process %d in %q", one.number, hello.ProcessId, one.caller.Dir)
	defer s.Log.Printf("#%d closed", one.number)
	one.send(&lathev1.SessionResponse{Event: &lathev1.SessionResponse_Welcome{Welcome: &lathev1.Welcome{}}})
	one.caller.Apps = s.host.Gateway.Open(one.caller.Env, one)
	return one.serve()
}

// serve returns when the stream or the daemon has ended, and then every call.
func (s *session) serve() error {
	defer s.caller.Apps.Close()
	defer s.calls.Wait()
	ctx, cancel := context.WithCancel(s.stopping)
	defer cancel()
	// Recv cannot be interrupted, so it gets a goroutine, which ends with the stream.
	requests := make(chan *lathev1.SessionRequest)
	go func() {
		defer cancel()
		for {
			request, err := s.stream.Recv()
			if err != nil {
				return
			}
			select {
			case requests <- request:
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return status.Error(codes.Unavailable, "it was shut down")
		case request := <-requests:
			switch event := request.Event.(type) {
			case *lathev1.SessionRequest_Call:
				s.start(ctx, event.Call)
			case *lathev1.SessionRequest_Cancel:
				if cancelCall, running := s.cancels.Load(event.Cancel.CallId); running {
					cancelCall.(context.CancelFunc)()
				}
			case *lathev1.SessionRequest_Reply:
				s.replied(event.Reply)
			}
		}
	}
}

func (s *session) start(ctx context.Context, request *lathev1.Call) {
	ctx, cancel := context.WithCancel(ctx)
	s.cancels.Store(request.CallId, cancel)
	call := s.caller
	call.Log = func(line string) { s.Log.Printf("#%d %s", s.number, line) }
	call.Client = s.clientOf(request)
	if request.WantsProgress {
		call.Progress = func(u progress.Update) {
			s.send(&lathev1.SessionResponse{Event: &lathev1.SessionResponse_Progress{Progress: &lathev1.Progress{
				CallId: request.CallId, Done: int64(u.Done), Total: int64(u.Total), Message: []byte(u.Message),
			}}})
		}
	}
	if s.Debug {
		s.Log.Printf("#%d calls %.60q with %.1000q", s.number, request.Tool, request.ArgumentsJson)
	}
	s.calls.Go(func() {
		defer cancel()
		defer s.cancels.Delete(request.CallId)
		answer := s.host.Run(ctx, call, request.Tool, request.ArgumentsJson)
		s.callsServed.Add(1)
		// A call cut short by the shutdown has no answer of its own. The forwarder decides whether to repeat it.
		if !answer.IsError || s.stopping.Err() == nil {
			s.send(&lathev1.SessionResponse{Event: &lathev1.SessionResponse_Result{Result: &lathev1.Result{
				CallId: request.CallId, Text: []byte(answer.Text), IsError: answer.IsError, MediaType: answer.MediaType, DetailJson: answer.Detail,
				RemarksJson: answer.Remarks,
			}}})
		}
	})
}

func (s *session) send(response *lathev1.SessionResponse) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_ = s.stream.Send(response) // A broken stream also fails Recv, which ends the session.
}
