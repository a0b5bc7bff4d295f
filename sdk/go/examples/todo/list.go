package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

type todo struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// list is the application's state. Handlers run concurrently, so it has a mutex.
type list struct {
	mutex    sync.Mutex
	todos    []todo
	lastID   int
	watchers map[*func(any)]bool
}

func (l *list) read(context.Context) (any, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.todos), nil
}

func (l *list) watch(emit func(any)) (teardown func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.watchers[&emit] = true
	return func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.watchers, &emit)
	}
}

// changed needs the mutex.
func (l *list) changed() {
	for emit := range l.watchers {
		(*emit)(l.todos)
	}
}

func (l *list) add(text string) todo {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.lastID++
	added := todo{ID: fmt.Sprint("t", l.lastID), Text: text}
	l.todos = append(l.todos, added)
	l.changed()
	return added
}

// find needs the mutex.
func (l *list) find(id string) (int, error) {
	if i := slices.IndexFunc(l.todos, func(t todo) bool { return t.ID == id }); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("there is no todo %q", id)
}

func (l *list) edit(id string, change func(*todo)) (todo, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	i, err := l.find(id)
	if err != nil {
		return todo{}, err
	}
	change(&l.todos[i])
	l.changed()
	return l.todos[i], nil
}

func (l *list) remove(id string) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	i, err := l.find(id)
	if err == nil {
		l.todos = slices.Delete(l.todos, i, i+1)
		l.changed()
	}
	return err
}
