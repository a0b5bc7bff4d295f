package forwarder

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/frontend/tools"
	"lathe/internal/tesseron/apps"
)

// parkedLifetime is how long the result of a call waits for a client that was asked and has not come back.
const parkedLifetime = 10 * time.Minute

// exchange is a call of a live tool, during which an application may ask the client. An older client
// is sent requests. A newer one gets the questions as the call's result and calls again with its
// answers, so the exchange goes on in the background, from round to round.
type exchange struct {
	tool   string
	cancel context.CancelFunc
	// asked wakes the round. done is closed once result is set.
	asked, done chan struct{}
	result      *mcp.CallToolResult

	// mutex guards the rest. current is zero between rounds.
	mutex     sync.Mutex
	current   round
	questions map[string]question
	lastID    int
}

type question struct {
	request mcp.InputRequest
	answer  chan mcp.InputResponse
}

// converse serves one round.
func (s *session) converse(ctx context.Context, tool tools.Tool, request *mcp.CallToolRequest) *mcp.CallToolResult {
	var e *exchange
	if state := request.Params.RequestState; state == "" {
		e = s.startExchange(round{ctx, request}, tool)
	} else if e = s.unpark(state, tool.Name); e != nil {
		e.resume(round{ctx, request})
	} else {
		return resultOf(tools.Failure(errors.New("the call that asked this has ended, or was answered before: look at the application's state, then call again")), InProcess)
	}
	for {
		select {
		case <-e.done:
			return e.result
		case <-ctx.Done():
			e.cancel()
			<-e.done
		case <-e.asked:
			if requests := e.endRound(); requests != nil {
				return &mcp.CallToolResult{InputRequests: requests, RequestState: s.park(e)}
			}
		}
	}
}

func (s *session) startExchange(first round, tool tools.Tool) *exchange {
	ctx, cancel := context.WithCancel(context.WithoutCancel(first.ctx))
	e := &exchange{tool: tool.Name, cancel: cancel, asked: make(chan struct{}, 1), done: make(chan struct{}), current: first, questions: map[string]question{}}
	r := startRelay(heartbeatInterval, func(params mcp.ProgressNotificationParams) {
		e.inRound(func(now round) { now.notifyProgress(params) })
	})
	client := apps.Client{Abilities: abilitiesOf(first.CallToolRequest), Progress: r.update, Log: e.log}
	client.Ask = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
		return e.ask(ctx, first.Session, method, params)
	}
	go func() {
		defer close(e.done)
		defer cancel()
		defer r.stop()
		e.result = resultOf(s.run(ctx, tool, first.Params.Arguments, client))
	}()
	return e
}

func abilitiesOf(request *mcp.CallToolRequest) apps.Abilities {
	can := cmp.Or(request.ClientCapabilities(), &mcp.ClientCapabilities{})
	return apps.Abilities{
		Name:     cmp.Or(request.ClientInfo(), &mcp.Implementation{}).Name,
		Sampling: can.Sampling != nil,
		// A client that names no mode has forms.
		Elicitation: can.Elicitation != nil && (can.Elicitation.Form != nil || can.Elicitation.URL == nil),
	}
}

// park returns a state that cannot be guessed and works once.
func (s *session) park(e *exchange) (state string) {
	state = rand.Text()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.parked[state] = e
	go func(tool string) {
		<-e.done
		time.AfterFunc(parkedLifetime, func() { s.unpark(state, tool) })
	}(e.tool)
	return state
}

func (s *session) unpark(state, tool string) *exchange {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e := s.parked[state]
	if e == nil || e.tool != tool {
		return nil
	}
	delete(s.parked, state)
	return e
}

// endRound returns the open questions. If there are none, the round goes on.
func (e *exchange) endRound() mcp.InputRequestMap {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(e.questions) == 0 {
		return nil
	}
	requests := mcp.InputRequestMap{}
	for id, q := range e.questions {
		requests[id] = q.request
	}
	e.current = round{}
	return requests
}

// resume hands the answers over. A question that was left out is asked again.
func (e *exchange) resume(next round) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.current = next
	for id, q := range e.questions {
		if response, answered := next.Params.InputResponses[id]; answered {
			q.answer <- response
			delete(e.questions, id)
		}
	}
	e.wake()
}

// wake needs the mutex.
func (e *exchange) wake() {
	if len(e.asked) == 0 {
		e.asked <- struct{}{}
	}
}

// inRound does nothing between rounds, when there is no request for a notification to belong to.
func (e *exchange) inRound(notify func(round)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.current.ctx != nil {
		notify(e.current)
	}
}

func (e *exchange) log(params json.RawMessage) {
	var line mcp.LoggingMessageParams
	if json.Unmarshal(params, &line) == nil {
		e.inRound(func(now round) { _ = now.Session.Log(now.ctx, &line) }) // A client that has gone cancels the call.
	}
}

func (e *exchange) ask(ctx context.Context, connection *mcp.ServerSession, method string, params json.RawMessage) (json.RawMessage, error) {
	var request mcp.InputRequest = &mcp.ElicitParams{RequestedSchema: new(json.RawMessage)} // As text, its fields keep their order.
	if method == apps.MethodSample {
		request = &mcp.CreateMessageWithToolsParams{}
	}
	err := json.Unmarshal(params, request)
	var response mcp.InputResponse
	switch form, isForm := request.(*mcp.ElicitParams); {
	case err != nil:
	case asksInRounds(connection):
		response, err = e.askInRound(ctx, request)
	case isForm:
		response, err = connection.Elicit(ctx, form)
	default:
		response, err = connection.CreateMessageWithTools(ctx, request.(*mcp.CreateMessageWithToolsParams))
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(response)
}

func (e *exchange) askInRound(ctx context.Context, request mcp.InputRequest) (mcp.InputResponse, error) {
	q := question{request, make(chan mcp.InputResponse, 1)}
	e.mutex.Lock()
	e.lastID++
	e.questions[strconv.Itoa(e.lastID)] = q
	e.wake()
	e.mutex.Unlock()
	select {
	case response := <-q.answer:
		return response, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
