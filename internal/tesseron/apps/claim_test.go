package apps

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	at "lathe/internal/testutil/appstest"
	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/wire"
)

func TestACodeWorksOnceAndIsShownOnlyByItsApplication(t *testing.T) {
	overEachTransport(t, func(b bench, kind string) {
		t, owner, other := b.t, b.agent(), b.agent()
		host := at.Listen(t, b.home, kind).Publish()
		conn := host.Accept()
		welcome := conn.Hello("app", at.Lists)
		code := welcome.ClaimCode
		if !regexp.MustCompile(`^[A-HJKMNP-Z2-9]{4}-[A-HJKMNP-Z2-9]{2}$`).MatchString(code) || welcome.Agent.ID != "pending" {
			t.Errorf("the welcome is %+v", welcome)
		}
		if seen := fmt.Sprint(other.awaitSurvey("gateway-minted"), other.claim("WRONG"), pt.Files(t, b.home)); strings.Contains(seen, code) {
			t.Errorf("the code is in %s", seen)
		}
		conn.Send(`"id":1,"method":"sampling/request","params":{"prompt":"hi"}`)
		conn.Expect("-32009")

		pt.Must(owner.Claim(t.Context(), " "+strings.ToLower(strings.ReplaceAll(code, "-", "")), Abilities{Elicitation: true}))
		conn.Expect(wire.MethodClaimed, `"sampling":false,"elicitation":true`)
		pt.Check(t, owner.claim(code))
		checkError(t, other.claim(code), wire.Unauthorized, "a code works once")
		checkError(t, other.Subscribe(t.Context(), "tesseron://app/state"), wire.Unauthorized, "claimed no application")
		owner.checkServedBy("app", conn)

		owner.Close()
		conn.ExpectEnd()
		conn = host.Accept()
		conn.Resume("app", welcome.Credentials)
		conn.Expect("-32011")
		pt.Check(t, other.claim(conn.Hello("app", at.Lists).ClaimCode))
	})
}

func TestGuessingLocksASessionAndThenAll(t *testing.T) {
	b := newBench(t)
	honest := b.agent()
	code := at.Listen(t, b.home, wire.KindUnix).Publish().Accept().Hello("app", at.Lists).ClaimCode
	for range directoryMisses / sessionMisses {
		checkError(t, honest.claim(""), wire.Unauthorized, `no code was given. Ask the user for the latest code of "app"`)
		guesser := b.agent()
		for range sessionMisses {
			checkError(t, guesser.claim("0000-00"), wire.Unauthorized, "no application awaits that code")
		}
		checkError(t, guesser.claim(code), wire.Unauthorized, "claims are locked")
	}
	checkError(t, honest.claim(code), wire.Unauthorized, "claims are locked")
	b.mutex.Lock()
	honest.directory.guesses.lockedUntil = time.Now()
	b.mutex.Unlock()
	pt.Check(t, honest.claim(code))

	var slow guesses
	for i := range 100 {
		slow.miss(time.Now().Add(time.Duration(i)*lockout/3), sessionMisses)
	}
	if !slow.lockedUntil.IsZero() {
		t.Error("old misses were counted")
	}
}

func TestAnotherGatewaysCodeIsRecognized(t *testing.T) {
	b := newBench(t)
	pt.Write(t, filepath.Join(b.home, ".tesseron/claims/ABCD-EF.json"), fmt.Sprintf(`{"version":1,"gatewayPid":%d}`, os.Getpid()))
	checkError(t, b.agent().claim("abcd-ef"), wire.Unauthorized, fmt.Sprint("another gateway, process ", os.Getpid()))
}

func (b bench) mintingHost(kind, code string, expiry time.Duration) *at.Host {
	host := at.Listen(b.t, b.home, kind)
	host.Manifest.HelloHandledByHost = true
	host.Manifest.HostMintedClaim = &wire.MintedClaim{Code: code, ExpiresAt: time.Now().Add(expiry).UnixMilli(), Credentials: wire.Credentials{SessionID: "s1", ResumeToken: "t1"}}
	return host.Publish()
}

func (a *agent) startClaim(code string) <-chan outcome {
	return inBackground(func() (json.RawMessage, error) { return nil, a.claim(code) })
}

func TestAHostMintedClaim(t *testing.T) {
	overEachTransport(t, func(b bench, kind string) {
		t, host, owner, other := b.t, b.mintingHost(kind, "ABCD-EF", time.Hour), b.agent(), b.agent()
		if survey := owner.awaitSurvey("host-minted"); strings.Contains(survey, "ABCD") || len(host.Dials) > 0 {
			t.Errorf("the host was dialled before its claim, or its code is in %s", survey)
		}
		bind := func(a *agent, code string) *at.Connection {
			done, conn := a.startClaim(strings.ToLower(code)), host.Accept()
			if kind == wire.KindUnix {
				conn.Send(`"id":%s,"result":{"ok":true}`, conn.Expect(wire.MethodBind, code).ID)
			} else {
				checkText(t, conn.Subprotocols, wire.Subprotocol, wire.BindPrefix+code)
			}
			if welcome := conn.Hello("app", at.Lists); welcome.ClaimCode != "" || welcome.Credentials != host.Manifest.HostMintedClaim.Credentials {
				t.Errorf("the welcome is %+v", welcome)
			}
			conn.Expect(wire.MethodClaimed)
			pt.Check(t, at.Receive(t, done).err)
			a.checkServedBy("app", conn)
			return conn
		}
		bind(owner, "ABCD-EF").Close()
		other.awaitSurvey("is used or has expired")
		checkError(t, other.claim("ABCD-EF"), wire.Unauthorized, "a code works once")
		bind(owner, "ABCD-EF")

		owner.Close()
		host.Manifest.HostMintedClaim.Code = "GHJK-MN"
		host.Publish()
		other.awaitSurvey("host-minted")
		bind(other, "GHJK-MN")
	})
}

func TestAHostMayRefuseItsCode(t *testing.T) {
	b := newBench(t)
	a, web := b.agent(), b.mintingHost(wire.KindWebSocket, "ABCD-EF", time.Hour)
	for status, reason := range map[int32]string{http.StatusForbidden: "refused the code", http.StatusConflict: "was used", http.StatusTooManyRequests: "is locked"} {
		web.Refusal.Store(status)
		checkError(t, a.claim("ABCD-EF"), wire.Unauthorized, reason)
	}

	unix := b.mintingHost(wire.KindUnix, "GHJK-MN", time.Hour)
	done, conn := a.startClaim("GHJK-MN"), unix.Accept()
	conn.Send(`"id":%s,"error":{"code":-32009,"message":"locked out"}`, conn.Expect(wire.MethodBind).ID)
	checkError(t, at.Receive(t, done).err, wire.Unauthorized, "locked out")

	b.mintingHost(wire.KindUnix, "PQRS-TU", -time.Second)
	checkError(t, a.claim("PQRS-TU"), wire.Unauthorized, "no application awaits that code")
}

// reconnect drops the connection, and takes the next once the gateway has noticed.
func (app *claimed) reconnect() {
	app.Close()
	app.Connection = app.host.Accept()
}

func TestResumeRotatesTheToken(t *testing.T) {
	overEachTransport(t, func(b bench, kind string) {
		t, a := b.t, b.agent()
		app := a.adopt(kind, "app", `"actions":[{"name":"before"},{"name":"too"}]`)
		first := app.welcome.Credentials
		app.reconnect()
		a.awaitOffer(0)
		checkError(t, at.Receive(t, a.run(t.Context(), "app", Client{})).err, wire.TransportClosed, "app is disconnected")
		for id, with := range map[string]wire.Credentials{"other": first, "app": {SessionID: first.SessionID}, "Bad Id": first} {
			app.Resume(id, with)
			app.Expect("-32011")
		}
		app.Resume("app", first)
		second := app.Welcome()
		if second.SessionID != first.SessionID || second.ResumeToken == first.ResumeToken || second.ClaimCode != "" || second.Agent.Name != able.Name {
			t.Errorf("%+v was resumed as %+v", first, second)
		}
		checkText(t, a.awaitOffer(1), "app__run")
		app.Resume("app", second.Credentials)
		app.Expect("-32600")
		a.checkServedBy("app", app.Connection)

		app.reconnect()
		app.Resume("app", first)
		app.Expect("-32011")
		unclaimed := app.Hello("app", at.Lists)
		app.reconnect()
		app.Resume("app", unclaimed.Credentials)
		app.Expect("-32011")
	})
}

func TestResumeEndsWithItsTime(t *testing.T) {
	for _, milliseconds := range []string{"0", "1"} {
		t.Run(milliseconds, func(t *testing.T) {
			b := newBench(t)
			b.env = b.env.With("TESSERON_RESUME_TTL_MS", milliseconds)
			app := b.agent().adopt(wire.KindUnix, "app", at.Lists)
			app.reconnect() // The gateway waits for longer than that before it dials.
			app.Resume("app", app.welcome.Credentials)
			app.Expect("-32011")
		})
	}
}

func TestInstancesWithOneID(t *testing.T) {
	b := newBench(t)
	a, neighbour := b.agent(), b.agent()
	older := a.adopt(wire.KindUnix, "app", at.Lists)
	at.Listen(t, b.home, wire.KindUnix).Publish().Accept().Hello("app", at.Lists)
	theirs := neighbour.adopt(wire.KindUnix, "app", at.Lists)
	a.checkServedBy("app", older.Connection)

	newer := a.adopt(wire.KindUnix, "app", at.Lists)
	a.checkServedBy("app", newer.Connection)
	newer.reconnect()
	a.checkServedBy("app", older.Connection)

	// A resume from another address ends the connection that still hangs on, and its calls.
	done := a.run(t.Context(), "app", Client{})
	older.Invoked()
	moved := at.Listen(t, b.home, wire.KindWebSocket).Publish().Accept()
	moved.Resume("app", older.welcome.Credentials)
	moved.Welcome()
	checkError(t, at.Receive(t, done).err, wire.TransportClosed, "it reconnected")
	a.checkServedBy("app", moved)
	neighbour.checkServedBy("app", theirs.Connection)
}

func TestEachCodeIsShownToThePersonOnce(t *testing.T) {
	b, shown := newBench(t), make(chan string, 10)
	b.Show = func(line string) { shown <- line }
	b.mintingHost(wire.KindUnix, "ABCD-EF", time.Hour)
	b.agent().awaitSurvey("host-minted")
	checkText(t, at.Receive(t, shown), "Claim code: ABCD-EF")
	code := at.Listen(t, b.home, wire.KindUnix).Publish().Accept().Hello("app", at.Lists).ClaimCode
	checkText(t, at.Receive(t, shown), "Claim code: "+code, `"app"`)
}
