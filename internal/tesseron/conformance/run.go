package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/coder/websocket"

	"lathe/internal/base/proc"
	"lathe/sdk/go/wire"
)

// run is a scenario under way.
type run struct {
	Scenario
	*Program
	ctx      context.Context
	home     string
	endpoint wire.Endpoint
	link     *link
	captures captures
	// script is the part of the fixture that is meant for the runner.
	script struct {
		Actions []struct {
			Name                   string
			AssertHandlerNotCalled bool
		}
		Resources []struct {
			Name  string
			Emits []struct {
				AfterStep string
				Value     any
			}
		}
	}
}

// Run plays the scenario against a host program, which gets env with a HOME of its own.
func (s Scenario) Run(ctx context.Context, command []string, env proc.Env) (transcript string, err error) {
	r := &run{Scenario: s, ctx: ctx, captures: captures{}}
	if s.Fixture == nil {
		s.Fixture = json.RawMessage("{}")
	}
	if err := json.Unmarshal(s.Fixture, &r.script); err != nil {
		return "", fmt.Errorf("the fixture: %w", err)
	}
	if r.home, err = os.MkdirTemp("", "conformance-"); err != nil {
		return "", err
	}
	defer os.RemoveAll(r.home)
	if r.Program, err = Start(ctx, command, env.With("HOME", r.home), s.Fixture); err != nil {
		return "", err
	}
	if s.ListenFails {
		_, err = r.Event(object{"event": "listenFailed"})
		err = cmp.Or(err, r.Finish(1), r.checkNothingLeft())
	} else {
		err = r.play()
	}
	r.Kill()
	return r.Transcript(), err
}

func (r *run) play() error {
	if err := r.discover(); err != nil {
		return err
	}
	if err := r.connect(); err != nil {
		return fmt.Errorf("connecting as soon as there was a manifest: %w", err)
	}
	defer func() { r.link.drop() }()
	for i, s := range r.Steps {
		err := r.take(s)
		if err == nil && s.Label != "" {
			err = r.emitAfter(s.Label)
		}
		if err != nil && s.Note != "" {
			return fmt.Errorf("step %d: %w (%s)", i+1, err, s.Note)
		} else if err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	if err := cmp.Or(r.Finish(0), r.checkNothingLeft()); err != nil {
		return err
	}
	for _, action := range r.script.Actions {
		if action.AssertHandlerNotCalled && r.takeEvent(object{"event": "called", "action": action.Name}) != nil {
			return fmt.Errorf("the handler of %s ran", action.Name)
		}
	}
	return nil
}

func (r *run) take(s step) error {
	switch {
	case s.Send != nil:
		return r.send(s.Send)
	case s.SendText != "":
		return r.write(s.SendText)
	case s.SendBinary != "" && r.link.socket != nil:
		r.note("binary", s.SendBinary)
		return r.link.socket.Write(r.ctx, websocket.MessageBinary, []byte(s.SendBinary))
	case s.Recv != nil:
		return r.receive(s.Recv)
	case s.Handshake != nil:
		return r.handshake(s.Handshake)
	case s.Quiet:
		if err := r.send(object{"id": "quiet", "method": "conformance/unknown", "params": object{}}); err != nil {
			return err
		}
		return r.receive(object{"id": "quiet", "error": object{"code": float64(wire.MethodNotFound)}})
	case s.ExpectSilence != nil:
		return r.expectSilence(s.ExpectSilence, time.Duration(cmp.Or(s.TimeoutMs, 2000))*time.Millisecond)
	case s.ExpectClosed:
		if frame, err := r.next(patience); !errors.Is(err, wire.ErrLost) {
			return fmt.Errorf("want the connection closed: %w", cmp.Or(err, fmt.Errorf("got %.300s", show(frame))))
		}
	case s.DropTransport:
		return r.dropTransport()
	case s.Reconnect:
		r.link.drop()
		// The host may not have noticed yet that it is free.
		return r.await("a new connection", func() bool { return r.connect() == nil })
	case s.RefusedUpgrade != nil:
		return r.refusedUpgrade(s.RefusedUpgrade)
	case s.SecondDial:
		return r.secondDial()
	case s.Command != nil:
		return r.Command(s.Command)
	case s.Event != nil:
		_, err := r.Event(s.Event)
		return err
	case s.NoEvent != nil:
		if event := r.takeEvent(s.NoEvent); event != nil {
			return fmt.Errorf("the program reported %s", show(event))
		}
	case s.Shutdown:
		return r.Finish(0)
	case s.Stderr != "":
		return r.awaitLog(s.Stderr)
	default:
		return errors.New("the runner cannot take this step")
	}
	return nil
}

func (r *run) send(template any) error {
	message := r.captures.substitute(template)
	if fields, isObject := message.(object); isObject && fields["jsonrpc"] == nil {
		fields["jsonrpc"] = "2.0"
	}
	return r.write(show(message))
}

func (r *run) write(frame string) error {
	r.note("gateway", frame)
	return r.link.Write([]byte(frame))
}

func (r *run) receive(pattern any) error {
	frame, err := r.next(patience)
	if err != nil {
		return fmt.Errorf("want %.300s: %w", show(pattern), err)
	}
	return r.captures.match("the frame", pattern, frame)
}

func (r *run) handshake(changes object) error {
	welcome := object{
		"sessionId": "session-1", "resumeToken": "token-1", "claimCode": "AB3X-7K", "protocolVersion": wire.Version,
		"agent":        object{"id": "pending", "name": "Awaiting agent"},
		"capabilities": object{"streaming": true, "subscriptions": true, "sampling": true, "elicitation": true},
	}
	maps.Copy(welcome, changes)
	if err := r.receive(object{"id": "~capture:hello", "method": wire.MethodHello}); err != nil {
		return err
	}
	if err := r.send(object{"id": "~ref:hello", "result": welcome}); err != nil {
		return err
	}
	_, err := r.Event(object{"event": "welcome", "sessionId": welcome["sessionId"]})
	return err
}

func (r *run) expectSilence(pattern any, wait time.Duration) error {
	for end := time.Now().Add(wait); time.Now().Before(end); {
		switch frame, err := r.next(time.Until(end)); {
		case errors.Is(err, errSilent):
			return nil
		case err != nil:
			return err
		case r.captures.match("", pattern, frame) == nil:
			return fmt.Errorf("want silence, got %.300s", show(frame))
		}
	}
	return nil
}

// dropTransport first waits for the host to have read all that was sent, which a reset could destroy.
func (r *run) dropTransport() error {
	err := r.send(object{"id": "last", "method": "conformance/unknown", "params": object{}})
	for read := false; err == nil && !read; {
		var frame any
		frame, err = r.next(patience)
		read = r.captures.match("", object{"id": "last"}, frame) == nil
	}
	r.note("gateway", "drops the connection")
	r.link.drop()
	return err
}

func (r *run) emitAfter(label string) error {
	for _, resource := range r.script.Resources {
		subscribed := false
		for _, emit := range resource.Emits {
			if emit.AfterStep != label {
				continue
			}
			if !subscribed {
				if _, err := r.Event(object{"event": "subscribed", "resource": resource.Name}); err != nil {
					return err
				}
				subscribed = true
			}
			if err := r.Command(object{"do": "emit", "resource": resource.Name, "value": emit.Value}); err != nil {
				return err
			}
		}
	}
	return nil
}
