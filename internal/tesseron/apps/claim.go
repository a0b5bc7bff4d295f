package apps

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"lathe/sdk/go/wire"
)

const codeAlphabet = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"

// WhereCodesAre tells an agent where its user finds a claim code.
const WhereCodesAre = "the application may show, and lathe prints on its daemon's terminal or else in the agent's log of this MCP server"

// codeGrammar also covers the codes that hosts mint.
var codeGrammar = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// claimant is a session, with its client as it was at the claim.
type claimant struct {
	*Session
	Abilities
}

func (c *claimant) agent() wire.Agent {
	name := clip(cmp.Or(c.Name, "agent"), maxName)
	return wire.Agent{ID: name, Name: name}
}

func (c *claimant) allows(host wire.Capabilities) wire.Capabilities {
	host.Sampling, host.Elicitation = host.Sampling && c.Sampling, host.Elicitation && c.Elicitation
	return host
}

// take needs the mutex.
func (c *claimant) take(a *application) {
	if c.closed {
		a.link.close(errReleased)
		return
	}
	a.owner, c.claims = c, append(c.claims, a)
	c.forgetOldClaims()
	// If this fails the link has ended, and the application's next call says so.
	_ = a.link.peer.Notify(wire.MethodClaimed, wire.Claimed{Agent: c.agent(), ClaimedAt: time.Now().UnixMilli(), AgentCapabilities: new(c.allows(a.capabilities))})
	a.changed()
}

// mintCode needs the mutex.
func (d *directory) mintCode() string {
	code := make([]byte, len("XXXXXX"))
	for i := range code {
		choice, _ := rand.Int(rand.Reader, big.NewInt(int64(len(codeAlphabet)))) // The system's reader cannot fail.
		code[i] = codeAlphabet[choice.Int64()]
	}
	minted := string(slices.Insert(code, len("XXXX"), '-'))
	for _, l := range d.links {
		if l.app != nil && l.app.code == minted {
			return d.mintCode()
		}
	}
	return minted
}

// showCode does not wait for the terminal, since its callers hold the mutex.
func (g *Gateway) showCode(application, code string) {
	if g.Show != nil {
		g.running.Go(func() { g.Show(fmt.Sprintf("Claim code: %s, to let an agent use %.80q", code, application)) })
	}
}

// normalCode forgives case, spaces and a missing hyphen.
func normalCode(code string) string {
	code = strings.ToUpper(strings.Join(strings.Fields(code), ""))
	if len(code) == len("XXXXXX") && !strings.Contains(code, "-") {
		return code[:4] + "-" + code[4:]
	}
	return code
}

// mintedCode is empty unless the manifest has a usable code of the host's making.
func mintedCode(m wire.Manifest) string {
	if !m.HelloHandledByHost || m.HostMintedClaim == nil || !codeGrammar.MatchString(m.HostMintedClaim.Code) {
		return ""
	}
	return normalCode(m.HostMintedClaim.Code)
}

func (l *link) awaitsClaim() bool {
	return l.app != nil && l.app.owner == nil && l.ctx.Err() == nil
}

// awaitsBind lets the session that spent a code try it again, after its connection has dropped.
func (d *directory) awaitsBind(m wire.Manifest, s *Session) bool {
	code, claim := mintedCode(m), m.HostMintedClaim
	if code == "" || d.links[m.Transport] != nil {
		return false
	}
	if spender := d.spent[code]; spender != nil {
		return spender == s
	}
	return claim.BoundAgent == nil && (claim.ExpiresAt == 0 || claim.ExpiresAt > time.Now().UnixMilli())
}

// Claim makes the application that shows a code this session's. Its owner may repeat that.
func (s *Session) Claim(ctx context.Context, code string, client Abilities) (Listing, error) {
	d, err := s.look(ctx)
	if err != nil {
		return Listing{}, err
	}
	s.mutex.Lock()
	l, err := d.redeem(normalCode(code), &claimant{s, client})
	s.mutex.Unlock()
	if err != nil {
		return Listing{}, err
	}
	select {
	case <-l.settled:
	case <-ctx.Done():
		return Listing{}, ctx.Err()
	}
	s.publish() // The answer names tools, which must be there when it arrives.

	s.mutex.Lock()
	defer s.mutex.Unlock()
	if l.app == nil || l.app.link == nil {
		return Listing{}, claimFailure(l.manifest, context.Cause(l.ctx))
	}
	return s.catalogue().listing(l.app), nil
}

// redeem needs the mutex, which also keeps concurrent guesses from outrunning the lockout.
func (d *directory) redeem(code string, c *claimant) (*link, error) {
	if code == "" { // It is no guess, and the only way to start looking where only this tool is listed.
		return nil, wire.Errorf(wire.Unauthorized, "no code was given. %s", d.adviceFor(code))
	}
	now := time.Now()
	if wait := max(c.guesses.lockedUntil.Sub(now), d.guesses.lockedUntil.Sub(now)); wait > 0 {
		return nil, wire.Errorf(wire.Unauthorized, "too many wrong codes: claims are locked for %v. Ask the user for the code that the application shows", (wait + time.Second).Truncate(time.Second))
	}
	for _, l := range d.links {
		switch {
		case l.app == nil || !sameSecret(l.app.code, code):
		case l.awaitsClaim():
			c.take(l.app)
			return l, nil
		case l.app.owner != nil && l.app.owner.Session == c.Session && l.app.link == l:
			return l, nil
		}
	}
	for _, m := range d.manifests {
		if sameSecret(mintedCode(m), code) && d.awaitsBind(m, c.Session) {
			return d.dial(m, c)
		}
	}
	c.guesses.miss(now, sessionMisses)
	d.guesses.miss(now, directoryMisses)
	return nil, wire.Errorf(wire.Unauthorized, "no application awaits that code; a code works once, and changes when its application connects anew. %s", d.adviceFor(code))
}

func (d *directory) adviceFor(code string) string {
	if codeGrammar.MatchString(code) {
		if pid, found := foreignGateway(d.path, code); found {
			return fmt.Sprintf("This one belongs to another gateway, process %d: use it there, or end that gateway and ask the user for the new code", pid)
		}
	}
	switch pending, unreachable := d.survey(); {
	case len(pending) > 0:
		return fmt.Sprintf("Ask the user for the latest code of %q, which %s", pending[0].AppName, WhereCodesAre)
	case len(unreachable) > 0:
		return fmt.Sprintf("%q cannot be reached: %s", unreachable[0].AppName, unreachable[0].Reason)
	}
	return "No application awaits a claim: ask the user to start it, and for the code that it shows"
}

func claimFailure(m wire.Manifest, cause error) error {
	switch refused, _ := errors.AsType[wire.RefusedError](cause); refused {
	case http.StatusForbidden:
		return wire.Errorf(wire.Unauthorized, "%q refused the code: ask the user for the one that it shows now", m.AppName)
	case http.StatusConflict:
		return wire.Errorf(wire.Unauthorized, "%q says that the code was used: ask the user to restart it for a new one", m.AppName)
	case http.StatusTooManyRequests:
		return wire.Errorf(wire.Unauthorized, "%q is locked after too many wrong codes: try again in a minute", m.AppName)
	}
	return wire.Errorf(wire.Unauthorized, "could not claim %q: %v", m.AppName, cause)
}
