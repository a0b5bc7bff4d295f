package forwarder

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lathe/internal/frontend/tools"
	"lathe/internal/tesseron/apps"
	"lathe/sdk/go/wire"
)

var resourceTemplate = &mcp.ResourceTemplate{Name: "tesseron", URITemplate: apps.URITemplate, Description: "A resource of an application that you have claimed."}

// Offered makes the server's lists those of the session's applications.
func (s *session) Offered(offer apps.Offer) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	names, uris := map[string]bool{}, map[string]bool{}
	for _, text := range offer.Tools {
		listed := &mcp.Tool{InputSchema: new(json.RawMessage)}
		if json.Unmarshal(text, listed) == nil {
			tool, _ := tools.SessionTool(listed.Name)
			s.server.AddTool(listed, s.handler(tool))
			names[listed.Name] = true
		}
	}
	for _, text := range offer.Resources {
		if listed := new(mcp.Resource); json.Unmarshal(text, listed) == nil {
			s.server.AddResource(listed, s.read)
			uris[listed.URI] = true
		}
	}
	s.server.RemoveTools(missingFrom(names, s.toolNames)...)
	s.server.RemoveResources(missingFrom(uris, s.uris)...)
	s.toolNames, s.uris = names, uris

	// Replacing an entry with itself makes the SDK announce both lists, even one that is as it was.
	s.server.AddResourceTemplate(resourceTemplate, s.read)
	s.server.AddTool(describe(s.anyListed()), s.handler(s.anyListed()))
}

func missingFrom(now, before map[string]bool) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(before)), func(key string) bool { return now[key] })
}

func (s *session) offers(tool string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.toolNames[tool]
}

// Updated tells the subscribers of a resource.
func (s *session) Updated(uri string) {
	_ = s.server.ResourceUpdated(s.life, &mcp.ResourceUpdatedNotificationParams{URI: uri}) // It never fails.
}

// aboutResource runs one of MCP's requests about a resource.
func (s *session) aboutResource(ctx context.Context, method, uri string) (tools.Answer, error) {
	tool, _ := tools.SessionTool(method)
	answer, _ := s.run(ctx, tool, []byte(uri), apps.Client{})
	if !answer.IsError {
		return answer, nil
	}
	// Tesseron's codes mean other things in MCP, so they go into the data.
	failure := &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: answer.Text, Data: answer.Detail}
	var detail wire.Error
	if json.Unmarshal(answer.Detail, &detail) == nil && (detail.Code == wire.NotFound || detail.Code == wire.Unauthorized) {
		failure.Code = jsonrpc.CodeInvalidParams
	}
	return answer, failure
}

func (s *session) read(ctx context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	answer, err := s.aboutResource(ctx, tools.ReadResource, request.Params.URI)
	if err != nil {
		return nil, err
	}
	contents := &mcp.ResourceContents{URI: request.Params.URI, MIMEType: answer.MediaType, Text: answer.Text}
	if answer.Text == "" {
		contents.Blob = []byte{} // The SDK leaves an empty text out, and clients insist on one of the two.
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
}

func (s *session) subscribe(ctx context.Context, request *mcp.SubscribeRequest) error {
	uri := request.Params.URI
	if _, err := s.aboutResource(ctx, tools.Subscribe, uri); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.subscribers[uri] == nil {
		s.subscribers[uri] = map[*mcp.ServerSession]bool{}
	}
	s.subscribers[uri][request.Session] = true
	return nil
}

func (s *session) unsubscribe(ctx context.Context, request *mcp.UnsubscribeRequest) (err error) {
	uri := request.Params.URI
	s.mutex.Lock()
	wasLast := len(s.subscribers[uri]) == 1 && s.subscribers[uri][request.Session]
	if delete(s.subscribers[uri], request.Session); wasLast {
		delete(s.subscribers, uri)
	}
	s.mutex.Unlock()
	if wasLast {
		// Newer clients unsubscribe by cancelling the request that subscribed.
		_, err = s.aboutResource(context.WithoutCancel(ctx), tools.Unsubscribe, uri)
	}
	return err
}
