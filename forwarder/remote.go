package forwarder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"lathe/internal/base/home"
	"lathe/internal/base/version"
	"lathe/internal/frontend/rpc"
	"lathe/internal/frontend/tools"
	"lathe/internal/tesseron/apps"
	lathev1 "lathe/proto/lathe/v1"
)

// probeTimeout is all that a port's holder may cost if it does not prove to be the daemon.
const probeTimeout = 700 * time.Millisecond

// errNotSent is for a call that the daemon cannot have started.
var errNotSent = errors.New("the call did not reach the daemon")

// remote is the forwarder's end of a session in the daemon.
type remote struct {
	client *rpc.Client

	sending sync.Mutex
	stream  lathev1.DaemonService_SessionClient

	lastID atomic.Uint64
	// calls has a *pendingCall for the id of each call that awaits its result.
	calls sync.Map
	// ended is closed when the stream has broken, after cause is set.
	ended chan struct{}
	cause error
}

type pendingCall struct {
	ctx    context.Context
	client apps.Client
	answer chan tools.Answer
}

// connect opens a session that lasts as long as ctx. The error is rpc.ErrNoDaemon, or one to show.
func connect(ctx context.Context, o Options) (*remote, error) {
	state, err := home.Dir(o.Env)
	if err != nil {
		return nil, rpc.ErrNoDaemon // Without a state folder there is no key.
	}
	client, err := rpc.Dial(ctx, state, o.DaemonPort, probeTimeout)
	if err != nil {
		return nil, err
	}
	greeting, cancel := context.WithTimeout(ctx, rpc.AnswerTimeout)
	defer cancel()
	r := &remote{client: client, ended: make(chan struct{})}
	keep := context.AfterFunc(greeting, client.Close)
	if err = r.greet(ctx, o); keep() && err == nil {
		return r, nil
	}
	client.Close()
	if refusal := status.Convert(err); refusal.Code() == codes.FailedPrecondition {
		return nil, fmt.Errorf("the daemon on %s is lathe %s and this is %s: restart the older one", rpc.Address(o.DaemonPort), refusal.Message(), version.Build())
	}
	return nil, rpc.Unanswered(o.DaemonPort)
}

func (r *remote) greet(ctx context.Context, o Options) (err error) {
	if r.stream, err = r.client.Session(ctx); err != nil {
		return err
	}
	hello := &lathev1.Hello{Build: version.Build(), Directory: []byte(o.Dir), ToolSet: string(o.Set), ProcessId: int64(os.Getpid())}
	for _, variable := range o.Env {
		hello.Environment = append(hello.Environment, []byte(variable))
	}
	_ = r.send(&lathev1.SessionRequest{Event: &lathev1.SessionRequest_Hello{Hello: hello}}) // Recv has the reason for a failure.
	_, err = r.stream.Recv()
	return err
}

func (r *remote) send(request *lathev1.SessionRequest) error {
	r.sending.Lock()
	defer r.sending.Unlock()
	return r.stream.Send(request)
}

// receive hands events to their calls until the stream breaks.
func (r *remote) receive(listener apps.Listener) {
	defer r.client.Close()
	defer close(r.ended)
	for offered := false; ; {
		response, err := r.stream.Recv()
		if err != nil {
			r.cause = errors.New(status.Convert(err).Message())
			if offered {
				listener.Offered(apps.Offer{}) // The claims have ended with the session.
			}
			return
		}
		switch event := response.Event.(type) {
		case *lathev1.SessionResponse_Progress:
			if call, waiting := r.calls.Load(event.Progress.CallId); waiting {
				call.(*pendingCall).client.Progress.Report(int(event.Progress.Done), int(event.Progress.Total), "%s", event.Progress.Message)
			}
		case *lathev1.SessionResponse_Result:
			if call, waiting := r.calls.LoadAndDelete(event.Result.CallId); waiting {
				call.(*pendingCall).answer <- tools.Answer{
					Text: string(event.Result.Text), IsError: event.Result.IsError, MediaType: event.Result.MediaType, Detail: event.Result.DetailJson,
					Remarks: event.Result.RemarksJson,
				}
			}
		case *lathev1.SessionResponse_Log:
			if call, waiting := r.calls.Load(event.Log.CallId); waiting && call.(*pendingCall).client.Log != nil {
				call.(*pendingCall).client.Log(event.Log.ParamsJson)
			}
		case *lathev1.SessionResponse_Question:
			if call, waiting := r.calls.Load(event.Question.CallId); waiting {
				go r.reply(call.(*pendingCall), event.Question)
			}
		case *lathev1.SessionResponse_SessionTools:
			listener.Offered(apps.Offer{Tools: event.SessionTools.ToolsJson, Resources: event.SessionTools.ResourcesJson})
			offered = true
		case *lathev1.SessionResponse_Updated:
			listener.Updated(string(event.Updated.Uri))
		}
	}
}

func (r *remote) reply(call *pendingCall, question *lathev1.Question) {
	result, err := call.client.Ask(call.ctx, question.Method, question.ParamsJson)
	reply := &lathev1.Reply{QuestionId: question.QuestionId, Outcome: &lathev1.Reply_ResultJson{ResultJson: result}}
	if err != nil {
		reply.Outcome = &lathev1.Reply_Error{Error: strings.ToValidUTF8(err.Error(), "")}
	}
	_ = r.send(&lathev1.SessionRequest{Event: &lathev1.SessionRequest_Reply{Reply: reply}}) // A broken stream has ended the call.
}

// call runs a tool in the daemon. After any error but errNotSent, it may have run in part or in full.
func (r *remote) call(ctx context.Context, tool string, arguments []byte, client apps.Client) (tools.Answer, error) {
	id, pending := r.lastID.Add(1), &pendingCall{ctx, client, make(chan tools.Answer, 1)}
	r.calls.Store(id, pending)
	defer r.calls.Delete(id)
	if r.send(&lathev1.SessionRequest{Event: &lathev1.SessionRequest_Call{Call: &lathev1.Call{
		CallId: id, Tool: tool, ArgumentsJson: arguments, WantsProgress: client.Progress != nil,
		Client: &lathev1.Client{Name: client.Name, Sampling: client.Sampling, Elicitation: client.Elicitation},
	}}}) != nil {
		return tools.Answer{}, errNotSent
	}
	select {
	case answer := <-pending.answer:
		return answer, nil
	case <-ctx.Done():
		// A stream that is broken has cancelled the call already.
		_ = r.send(&lathev1.SessionRequest{Event: &lathev1.SessionRequest_Cancel{Cancel: &lathev1.Cancel{CallId: id}}})
		return tools.Answer{}, ctx.Err()
	case <-r.ended:
		if len(pending.answer) > 0 {
			return <-pending.answer, nil
		}
		return tools.Answer{}, r.cause
	}
}
