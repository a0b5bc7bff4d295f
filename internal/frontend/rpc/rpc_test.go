package rpc

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	pt "lathe/internal/testutil/projecttest"
	lathev1 "lathe/proto/lathe/v1"
)

type answering struct {
	lathev1.UnimplementedDaemonServiceServer
}

func (answering) Status(context.Context, *lathev1.StatusRequest) (*lathev1.StatusResponse, error) {
	return &lathev1.StatusResponse{}, nil
}

func TestOnlyTheKeysHolderIsServed(t *testing.T) {
	home, listener := t.TempDir(), pt.Must(net.Listen("tcp", Address(0)))
	server := pt.Must(NewServer(home, nil))
	lathev1.RegisterDaemonServiceServer(server, answering{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	// Each client trusts the server, so that a refusal is the server's.
	showing := func(certificates []tls.Certificate) credentials.TransportCredentials {
		config := pt.Must(loadKey(home))
		config.Certificates = certificates
		return credentials.NewTLS(config)
	}
	for name, client := range map[string]credentials.TransportCredentials{
		"the owner":   showing(pt.Must(loadKey(home)).Certificates),
		"another key": showing(pt.Must(ensureKey(t.TempDir(), nil)).Certificates),
		"no key":      showing(nil),
		"no TLS":      insecure.NewCredentials(),
	} {
		channel := pt.Must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(client), grpc.WithNoProxy()))
		if _, err := lathev1.NewDaemonServiceClient(channel).Status(t.Context(), &lathev1.StatusRequest{}); (err == nil) != (name == "the owner") {
			t.Errorf("%s got %v", name, err)
		}
		pt.Check(t, channel.Close())
	}
}

func TestTheKeyIsPrivateOrReplaced(t *testing.T) {
	home := filepath.Join(t.TempDir(), "state")
	path := filepath.Join(home, KeyFile)
	var warning string
	ensure := func() string {
		pt.Must(ensureKey(home, func(message string) { warning = message }))
		if folder, file := pt.Must(os.Stat(home)).Mode().Perm(), pt.Must(os.Stat(path)).Mode(); folder != 0o700 || file != 0o600 {
			t.Errorf("the modes are %v and %v", folder, file)
		}
		return pt.Read(t, path)
	}
	first := ensure()
	if ensure() != first || warning != "" {
		t.Errorf("a good key was replaced: %s", warning)
	}
	pt.Check(t, os.Chmod(path, 0o644))
	if ensure() == first || !strings.Contains(warning, "not private") {
		t.Errorf("a readable key was kept: %s", warning)
	}
	pt.Write(t, path, "damaged")
	if ensure() == "damaged" || !strings.Contains(warning, "unusable") {
		t.Errorf("a damaged key was kept: %s", warning)
	}
}
