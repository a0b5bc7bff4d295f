// Package gohost is the conformance runner's host program for sdk/go, as docs/conformance.md describes
// it. It is a package so that a test binary can be that program, with the race detector.
package gohost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"os"
	"sync"

	"lathe/sdk/go/tesseron"
	"lathe/sdk/go/wire"
)

type object = map[string]any

type fixture struct {
	AppID, BindAddress string
	Actions            []action
	Resources          []resource
}

type resource struct {
	Name, Description, Throws string
	Subscribable              bool
	Value, EmitsAtOnce        json.RawMessage
}

type program struct {
	host *tesseron.Host
	// released is done after the command release.
	released context.Context
	release  context.CancelFunc

	mutex    sync.Mutex
	emitters map[string][]func(any)
}

// Run is the whole program.
func Run(fixturePath string, unix bool) error {
	var f fixture
	content, err := os.ReadFile(fixturePath)
	if err = cmp.Or(err, json.Unmarshal(content, &f)); err != nil {
		return err
	}
	options := tesseron.Options{UnixSocket: unix, OnEvent: reportSession}
	if f.BindAddress != "" {
		options.Address = net.JoinHostPort(f.BindAddress, "0")
	}
	p := &program{host: tesseron.New(tesseron.App{ID: cmp.Or(f.AppID, "conformance")}, options), emitters: map[string][]func(any){}}
	p.released, p.release = context.WithCancel(context.Background())
	for _, a := range f.Actions {
		err = errors.Join(err, p.addAction(a))
	}
	for _, r := range f.Resources {
		err = errors.Join(err, p.addResource(r))
	}
	if err != nil {
		return err
	}
	if err := p.host.Listen(); err != nil {
		report("listenFailed", object{})
		return err
	}
	return errors.Join(p.obey(os.Stdin), p.host.Close())
}

// events keeps the lines of several goroutines apart.
var events = log.New(os.Stdout, "", 0)

func report(kind string, event object) {
	event["event"] = kind
	line, err := json.Marshal(event)
	if err != nil {
		log.Fatal(err)
	}
	events.Printf("%s", line)
}

func reportSession(e tesseron.Event) {
	switch e.Kind {
	case tesseron.Welcomed:
		event := object{"sessionId": e.SessionID}
		if e.ClaimCode != "" {
			event["claimCode"] = e.ClaimCode
		}
		report("welcome", event)
	case tesseron.Claimed:
		report("claimed", object{"agent": e.Agent})
	case tesseron.HandshakeFailed:
		report("handshakeFailed", object{"code": wire.AsError(e.Err, 0).Code})
	case tesseron.Disconnected:
		report("disconnected", object{})
	}
}

func (p *program) obey(input io.Reader) error {
	for commands := json.NewDecoder(input); commands.More(); report("done", object{}) {
		var command struct {
			Do, Name        string
			Action          action
			Resource, Value json.RawMessage
		}
		err := commands.Decode(&command)
		switch command.Do {
		case "emit":
			var name string
			err = json.Unmarshal(command.Resource, &name)
			p.emit(name, command.Value)
		case "release":
			p.release()
		case "addAction":
			err = p.addAction(command.Action)
		case "addResource":
			var r resource
			if err = json.Unmarshal(command.Resource, &r); err == nil {
				err = p.addResource(r)
			}
		case "removeAction":
			p.host.RemoveAction(command.Name)
		case "removeResource":
			p.host.RemoveResource(command.Name)
		default:
			err = cmp.Or(err, errors.New("unknown command "+command.Do))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *program) emit(name string, value any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, emit := range p.emitters[name] {
		emit(value)
	}
}

func (p *program) addResource(r resource) error {
	added := tesseron.Resource{Name: r.Name, Description: r.Description, Read: func(context.Context) (any, error) {
		report("read", object{"resource": r.Name})
		if r.Throws != "" {
			panic(r.Throws)
		}
		return r.Value, nil
	}}
	if r.Subscribable {
		added.Subscribe = func(emit func(any)) func() {
			p.mutex.Lock()
			p.emitters[r.Name] = append(p.emitters[r.Name], emit)
			p.mutex.Unlock()
			report("subscribed", object{"resource": r.Name})
			if r.EmitsAtOnce != nil {
				emit(r.EmitsAtOnce)
			}
			return func() { report("teardown", object{"resource": r.Name}) }
		}
	}
	return p.host.AddResource(added)
}
