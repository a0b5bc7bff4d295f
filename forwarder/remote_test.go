package forwarder

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"strings"
	"testing"
	"time"

	"lathe/cache"
	"lathe/daemon"
	"lathe/internal/frontend/rpc"
	"lathe/internal/frontend/tools"
	"lathe/internal/tesseron/apps"
	pt "lathe/internal/testutil/projecttest"
	lathev1 "lathe/proto/lathe/v1"
)

func TestTheLargestPayloadPassesBothWays(t *testing.T) {
	echo := tools.Tool{Name: "echo", Handler: func(_ context.Context, _ tools.Call, raw json.RawMessage) tools.Answer {
		return tools.Answer{Text: string(raw)}
	}}
	env, listener, stopped := pt.Env(t), pt.Must(daemon.Listen(0)), make(chan error)
	go func() {
		stopped <- daemon.Serve(t.Context(), listener, daemon.Options{
			Home: env.Get("LATHE_HOME"), CacheSize: cache.MinBudget, Tools: []tools.Tool{echo}, Log: log.New(io.Discard, "", 0),
		})
	}()
	t.Cleanup(func() { pt.Check(t, <-stopped) })

	options := Options{Env: env, DaemonPort: uint16(listener.Addr().(*net.TCPAddr).Port)}
	r, err := connect(t.Context(), options)
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); r, err = connect(t.Context(), options) {
		time.Sleep(10 * time.Millisecond) // The daemon is still starting.
	}
	pt.Check(t, err)
	go r.receive(nil)
	payload := strings.Repeat("\xff", tools.MaxPayload)
	if answer := pt.Must(r.call(t.Context(), "echo", []byte(payload), apps.Client{})); answer.Text != payload {
		t.Errorf("%d bytes came back: %.200q", len(answer.Text), answer.Text)
	}
}

// slowDaemon proves its key at once, and then takes longer to greet than a stranger may take.
type slowDaemon struct {
	lathev1.UnimplementedDaemonServiceServer
}

func (slowDaemon) Session(stream lathev1.DaemonService_SessionServer) error {
	time.Sleep(2 * probeTimeout)
	return stream.Send(&lathev1.SessionResponse{})
}

func TestADaemonThatHasProvedItsKeyIsAwaited(t *testing.T) {
	t.Parallel()
	env, listener := pt.Env(t), pt.Must(daemon.Listen(0))
	server := pt.Must(rpc.NewServer(env.Get("LATHE_HOME"), nil))
	lathev1.RegisterDaemonServiceServer(server, slowDaemon{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	options := Options{Env: env, DaemonPort: uint16(listener.Addr().(*net.TCPAddr).Port)}
	r, err := connect(t.Context(), options)
	for tries := 0; err != nil && tries < 3; tries++ { // A busy machine may delay even the proof.
		r, err = connect(t.Context(), options)
	}
	pt.Check(t, err)
	r.client.Close()
}
