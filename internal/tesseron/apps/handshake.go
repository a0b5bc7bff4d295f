package apps

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"time"

	"lathe/sdk/go/wire"
)

// decodeLeniently leaves out fields of the wrong type, so that one bad action does not cost the others.
func decodeLeniently(text []byte, value any) error {
	err := json.Unmarshal(text, value)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

// greet answers hello and resume. Only a refused resume leaves the host another try on this link.
func (l *link) greet(m wire.Message) error {
	if l.app != nil || m.ID == nil {
		return wire.Errorf(wire.InvalidRequest, "a connection has one handshake, which is a request")
	}
	var hello wire.Hello
	_ = decodeLeniently(m.Params, &hello) // What is missing is refused below.
	actions, actionsErr := newActions(hello.Actions)
	resources, resourcesErr := newResources(hello.Resources)
	err := cmp.Or(wire.CheckAppID(hello.App.ID), actionsErr, resourcesErr)
	switch {
	case hello.ProtocolVersion != "" && !wire.Compatible(hello.ProtocolVersion):
		err = wire.Errorf(wire.ProtocolMismatch, "the gateway speaks version %s of the protocol, and the application %.20q", wire.Version, hello.ProtocolVersion)
	case hello.ProtocolVersion == "":
		err = errors.New("the protocolVersion is missing")
	}
	if err != nil && m.Method == wire.MethodResume && !wire.HasCode(err, wire.ProtocolMismatch) {
		return wire.AsError(err, wire.ResumeFailed)
	} else if err != nil {
		l.peer.Reply(m, nil, wire.AsError(err, wire.InvalidParams))
		l.reject("its hello was refused: %w", err)
		return nil
	}

	l.mutex.Lock()
	defer l.mutex.Unlock()
	a := &application{App: wire.App{ID: hello.App.ID}, minted: time.Now(), Credentials: wire.Credentials{SessionID: rand.Text(), ResumeToken: rand.Text()}}
	switch {
	case m.Method == wire.MethodResume:
		if a = l.resumable(hello); a == nil {
			return wire.Errorf(wire.ResumeFailed, "there is no such claimed session: send %s", wire.MethodHello)
		}
		if a.ResumeToken = rand.Text(); a.link != nil {
			a.link.close(errors.New("it reconnected"))
		}
	case l.bind != nil:
		minted := l.manifest.HostMintedClaim
		a.code, a.Credentials = mintedCode(l.manifest), wire.Credentials{SessionID: cmp.Or(minted.SessionID, a.SessionID), ResumeToken: cmp.Or(minted.ResumeToken, a.ResumeToken)}
	default:
		a.code = l.mintCode()
		l.showCode(cmp.Or(hello.App.Name, a.ID), a.code)
	}
	a.Name, a.Origin = clip(cmp.Or(hello.App.Name, a.ID), maxName), clip(hello.App.Origin, maxName)
	a.capabilities, a.actions, a.resources, a.link, l.app = hello.Capabilities, actions, resources, l, a
	l.welcome(m)
	return nil
}

func (l *link) welcome(hello wire.Message) {
	defer l.settle()
	a := l.app
	welcome := wire.Welcome{Credentials: a.Credentials, ProtocolVersion: wire.Version}
	switch {
	case a.owner != nil:
		welcome.Agent, welcome.Capabilities = a.owner.agent(), a.owner.allows(a.capabilities)
	case l.bind != nil:
		welcome.Agent, welcome.Capabilities = l.bind.agent(), l.bind.allows(a.capabilities)
	default:
		// The claim narrows the capabilities. A host that overlooks that is refused each request instead.
		welcome.Agent, welcome.Capabilities, welcome.ClaimCode = wire.Agent{ID: "pending", Name: "Awaiting agent"}, a.capabilities, a.code
	}
	l.peer.Reply(hello, welcome, nil)
	if a.owner != nil {
		a.changed()
	} else if l.bind != nil {
		l.spent[a.code] = l.bind.Session
		l.bind.take(a)
	}
}

// resumable needs the mutex.
func (d *directory) resumable(hello wire.Hello) *application {
	for s := range d.sessions {
		s.forgetOldClaims()
		for _, a := range s.claims {
			if s.resumeTTL > 0 && a.SessionID == hello.SessionID && a.ID == hello.App.ID && sameSecret(a.ResumeToken, hello.ResumeToken) {
				return a
			}
		}
	}
	return nil
}

func sameSecret(a, b string) bool {
	return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1
}

// relist replaces one of the application's lists.
func (l *link) relist(m wire.Message) {
	var lists wire.Hello
	_ = decodeLeniently(m.Params, &lists) // A missing list changes nothing.
	actions, actionsErr := newActions(lists.Actions)
	resources, resourcesErr := newResources(lists.Resources)
	if err := cmp.Or(actionsErr, resourcesErr); err != nil {
		l.reject("its new list was refused: %w", err)
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case l.app.link != l:
		return
	case m.Method == wire.MethodActionsChanged && lists.Actions != nil:
		l.app.actions = actions
	case m.Method == wire.MethodResourcesChanged && lists.Resources != nil:
		l.app.resources = resources
		l.app.relisted++
	}
	l.app.changed()
}
