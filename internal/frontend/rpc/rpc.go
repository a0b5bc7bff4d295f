// Package rpc is what the two ends of the daemon's connection agree on: the address, the key,
// the limits and the build. Nothing passes before each end has proved that it holds the user's key.
package rpc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	lathev1 "lathe/proto/lathe/v1"
)

const (
	// DefaultPort is the daemon's port unless the user sets one.
	DefaultPort = 7777
	// MaxMessage is the size of the largest message in either direction.
	MaxMessage = 64 << 20
	// AnswerTimeout is how long a daemon that has proved its key may take over its first answer.
	AnswerTimeout = 2 * pingInterval

	loopback = "127.0.0.1"
	// pingInterval is the shortest that gRPC allows. A daemon that is silent for twice that, as after Ctrl+Z, counts as dead.
	pingInterval     = 10 * time.Second
	handshakeTimeout = 5 * time.Second
	// window is fixed, which spares the pings by which gRPC would size it.
	window = 1 << 20
)

// ErrNoDaemon is for a port on which nothing listens.
var ErrNoDaemon = errors.New("no daemon is running")

// Address returns where the daemon with a port listens.
func Address(port uint16) string {
	return net.JoinHostPort(loopback, strconv.Itoa(int(port)))
}

// NewServer returns a server that admits only holders of the key in home, which it makes if need be.
func NewServer(home string, warn func(string)) (*grpc.Server, error) {
	key, err := ensureKey(home, warn)
	if err != nil {
		return nil, fmt.Errorf("keeping the daemon's key in %s (set LATHE_HOME to move it): %w", home, err)
	}
	return grpc.NewServer(
		grpc.Creds(credentials.NewTLS(key)), grpc.ConnectionTimeout(handshakeTimeout), grpc.WaitForHandlers(true),
		grpc.MaxRecvMsgSize(MaxMessage), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingInterval / 2, PermitWithoutStream: true}),
	), nil
}

// Client is one connection. Once that breaks, every call fails.
type Client struct {
	lathev1.DaemonServiceClient
	channel *grpc.ClientConn
	socket  net.Conn
}

// Dial connects to this user's daemon. Whatever holds the port has only so long to prove that it is that.
func Dial(ctx context.Context, home string, port uint16, patience time.Duration) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", Address(port))
	if err != nil && ctx.Err() != nil {
		return nil, Stranger(port)
	} else if err != nil {
		return nil, ErrNoDaemon
	}
	key, err := loadKey(home)
	if err != nil {
		_ = socket.Close()
		if errors.Is(err, fs.ErrNotExist) {
			return nil, Stranger(port)
		}
		return nil, fmt.Errorf("%w: restart the daemon to make a new key", err)
	}
	var used atomic.Bool
	proof := watchedHandshake{credentials.NewTLS(key), make(chan error, 1)}
	channel, err := grpc.NewClient("passthrough:///"+loopback,
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if used.Swap(true) {
				return nil, net.ErrClosed
			}
			return socket, nil
		}),
		grpc.WithTransportCredentials(proof), grpc.WithDisableRetry(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessage)),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval, Timeout: pingInterval}),
	)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	client := &Client{lathev1.NewDaemonServiceClient(channel), channel, socket}
	channel.Connect()
	select {
	case err = <-proof.outcome:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		client.Close()
		return nil, Stranger(port)
	}
	return client, nil
}

// watchedHandshake reports how a client's only handshake ended.
type watchedHandshake struct {
	credentials.TransportCredentials
	outcome chan error
}

func (w watchedHandshake) ClientHandshake(ctx context.Context, name string, socket net.Conn) (net.Conn, credentials.AuthInfo, error) {
	secured, info, err := w.TransportCredentials.ClientHandshake(ctx, name, socket)
	w.outcome <- err
	return secured, info, err
}

func (w watchedHandshake) Clone() credentials.TransportCredentials {
	return watchedHandshake{w.TransportCredentials.Clone(), w.outcome}
}

// Close ends the connection and its calls at once.
func (c *Client) Close() {
	_, _ = c.socket.Close(), c.channel.Close() // Either may be closed already.
}

// Stranger describes a port whose holder did not prove itself.
func Stranger(port uint16) error {
	return fmt.Errorf("what holds %s does not answer as your lathe daemon: check LATHE_HOME, or choose another --daemon-port", Address(port))
}

// Unanswered describes a daemon that proved itself, and then failed to answer.
func Unanswered(port uint16) error {
	return fmt.Errorf("your lathe daemon on %s does not answer: it may be stopping, suspended or overloaded", Address(port))
}
