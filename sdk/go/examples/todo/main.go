// Todo is a list that an agent can read, watch and edit through lathe.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"lathe/sdk/go/tesseron"
)

func main() {
	host := tesseron.New(tesseron.App{ID: "go_todo", Name: "Go Todo"}, tesseron.Options{OnEvent: show})
	l := &list{todos: []todo{}, watchers: map[*func(any)]bool{}}
	err := errors.Join(
		tesseron.AddAction(host, tesseron.Action{
			Name: "addTodo", Description: "Add a todo.",
			InputSchema: json.RawMessage(`{"type": "object", "properties": {"text": {"type": "string", "minLength": 1}}, "required": ["text"]}`),
		}, l.addTodo),
		tesseron.AddAction(host, tesseron.Action{Name: "toggleTodo", Description: "Mark a todo as done, or as not done."}, l.toggleTodo),
		tesseron.AddAction(host, tesseron.Action{Name: "renameTodo", Description: "Ask the user for a todo's new text."}, l.renameTodo),
		tesseron.AddAction(host, tesseron.Action{
			Name: "deleteTodo", Description: "Delete a todo, if the user agrees.", Annotations: tesseron.Annotations{Destructive: true},
		}, l.deleteTodo),
		tesseron.AddAction(host, tesseron.Action{Name: "suggestTodos", Description: "Have the model add todos on a theme."}, l.suggestTodos),
		host.AddResource(tesseron.Resource{Name: "todos", Description: "Every todo.", Read: l.read, Subscribe: l.watch}),
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err == nil {
		err = host.Listen()
	}
	if err == nil {
		fmt.Println("Waiting for a gateway. Ask your agent to call tesseron__list_pending_claims.")
		<-ctx.Done()
		err = host.Close()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func show(event tesseron.Event) {
	switch {
	case event.Kind == tesseron.Welcomed && event.ClaimCode != "":
		fmt.Println("Claim code:", event.ClaimCode)
	case event.Kind == tesseron.Claimed:
		fmt.Println("Claimed by", event.Agent.Name)
	case event.Err != nil:
		fmt.Println("Not connected:", event.Err)
	}
}

type newTodo struct {
	Text string `json:"text"`
}

type todoID struct {
	ID string `json:"id" jsonschema:"The todo's id, such as t1."`
}

type theme struct {
	Theme string `json:"theme" jsonschema:"What the todos should be about."`
}

func (l *list) addTodo(_ context.Context, _ *tesseron.Call, in newTodo) (todo, error) {
	return l.add(in.Text), nil
}

func (l *list) toggleTodo(_ context.Context, _ *tesseron.Call, in todoID) (todo, error) {
	return l.edit(in.ID, func(t *todo) { t.Done = !t.Done })
}

func (l *list) renameTodo(ctx context.Context, call *tesseron.Call, in todoID) (todo, error) {
	answer, err := tesseron.Elicit[newTodo](ctx, call, "What should "+in.ID+" say?", nil)
	if err != nil {
		return todo{}, err
	} else if answer == nil {
		return todo{}, errors.New("the user kept the old text")
	}
	return l.edit(in.ID, func(t *todo) { t.Text = answer.Text })
}

func (l *list) deleteTodo(ctx context.Context, call *tesseron.Call, in todoID) (map[string]bool, error) {
	agreed, err := call.Confirm(ctx, "Delete "+in.ID+"?")
	if agreed {
		err = l.remove(in.ID)
	}
	return map[string]bool{"removed": agreed}, err
}

func (l *list) suggestTodos(ctx context.Context, call *tesseron.Call, in theme) ([]todo, error) {
	texts, err := tesseron.Sample[[]string](ctx, call, tesseron.Prompt{Text: "Give a JSON array of three short todos about " + in.Theme, MaxTokens: 400})
	if err != nil {
		return nil, err
	}
	call.Log(slog.LevelInfo, "the model answered", map[string]any{"count": len(texts)})
	added := []todo{}
	for i, text := range texts {
		added = append(added, l.add(text))
		call.Progress(tesseron.Progress{Percent: new(100 * float64(i+1) / float64(len(texts))), Message: text})
	}
	return added, nil
}
