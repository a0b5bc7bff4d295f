package daemon

import (
	"context"
	"encoding/json"
	"errors"

	"lathe/internal/tesseron/apps"
	lathev1 "lathe/proto/lathe/v1"
)

// Offered passes the session's applications on to the forwarder.
func (s *session) Offered(offer apps.Offer) {
	lists := &lathev1.SessionTools{ToolsJson: offer.Tools, ResourcesJson: offer.Resources}
	s.send(&lathev1.SessionResponse{Event: &lathev1.SessionResponse_SessionTools{SessionTools: lists}})
}

// Updated passes a resource's change on to the forwarder.
func (s *session) Updated(uri string) {
	s.send(&lathev1.SessionResponse{Event: &lathev1.SessionResponse_Updated{Updated: &lathev1.Updated{Uri: []byte(uri)}}})
}

// clientOf reaches the agent's client through the forwarder.
func (s *session) clientOf(call *lathev1.Call) apps.Client {
	return apps.Client{
		Abilities: apps.Abilities{Name: call.Client.GetName(), Sampling: call.Client.GetSampling(), Elicitation: call.Client.GetElicitation()},
		Log: func(params json.RawMessage) {
			s.send(&lathev1.SessionResponse{Event: &lathev1.SessionResponse_Log{Log: &lathev1.Log{CallId: call.CallId, ParamsJson: params}}})
		},
		Ask: func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			return s.ask(ctx, &lathev1.Question{CallId: call.CallId, QuestionId: s.lastQuestion.Add(1), Method: method, ParamsJson: params})
		},
	}
}

func (s *session) ask(ctx context.Context, question *lathev1.Question) (json.RawMessage, error) {
	replies := make(chan *lathev1.Reply, 1)
	s.questions.Store(question.QuestionId, replies)
	defer s.questions.Delete(question.QuestionId)
	s.send(&lathev1.SessionResponse{Event: &lathev1.SessionResponse_Question{Question: question}})
	select {
	case reply := <-replies:
		if failure, failed := reply.Outcome.(*lathev1.Reply_Error); failed {
			return nil, errors.New(failure.Error)
		}
		return reply.GetResultJson(), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *session) replied(reply *lathev1.Reply) {
	if replies, awaited := s.questions.LoadAndDelete(reply.QuestionId); awaited {
		replies.(chan *lathev1.Reply) <- reply
	}
}
