package wire

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"syscall"

	"github.com/coder/websocket"
)

// Subprotocol is the WebSocket subprotocol that a gateway offers. BindPrefix and a code make a second one.
const Subprotocol, BindPrefix = "tesseron-gateway", "tesseron-bind."

// IsLoopback reports whether a host name is localhost or a loopback address.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// Check refuses anything but a loopback WebSocket and a Unix socket.
func (e Endpoint) Check() error {
	switch e.Kind {
	case KindWebSocket:
		if address, err := url.Parse(e.URL); err != nil || address.Scheme != "ws" || !IsLoopback(address.Hostname()) {
			return fmt.Errorf("%.100q is not a ws:// address on the loopback interface", e.URL)
		}
	case KindUnix:
		if !filepath.IsAbs(e.Path) {
			return fmt.Errorf("the socket path %.100q is not absolute", e.Path)
		}
	default:
		return fmt.Errorf("the transport %.40q is neither ws nor uds", e.Kind)
	}
	return nil
}

// RefusedError is the HTTP status with which a host refused a WebSocket.
type RefusedError int

func (e RefusedError) Error() string {
	return fmt.Sprintf("the connection was refused with HTTP status %d", int(e))
}

// loopbackClient uses no proxy, follows no redirect, and checks what a name resolved to.
var loopbackClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{DisableKeepAlives: true, DialContext: (&net.Dialer{
		Control: func(_, address string, _ syscall.RawConn) error {
			if host, _, _ := net.SplitHostPort(address); !IsLoopback(host) {
				return fmt.Errorf("%s is not on the loopback interface", address)
			}
			return nil
		},
	}).DialContext},
}

// Dial connects as a gateway. A WebSocket also offers the extra subprotocols. ctx bounds only the dialling.
func (e Endpoint) Dial(ctx context.Context, extra ...string) (Conn, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	if e.Kind == KindUnix {
		stream, err := new(net.Dialer).DialContext(ctx, "unix", e.Path)
		if err != nil {
			return nil, err
		}
		return OverLines(stream), nil
	}
	socket, err := e.Upgrade(ctx, nil, append([]string{Subprotocol}, extra...))
	if err != nil {
		return nil, err
	}
	return OverWebSocket(socket), nil
}

// Upgrade opens a WebSocket with any headers and subprotocols. The error may be a RefusedError.
func (e Endpoint) Upgrade(ctx context.Context, header http.Header, subprotocols []string) (*websocket.Conn, error) {
	socket, response, err := websocket.Dial(ctx, e.URL, &websocket.DialOptions{HTTPClient: loopbackClient, HTTPHeader: header, Subprotocols: subprotocols})
	if err != nil && response != nil && response.StatusCode != http.StatusSwitchingProtocols {
		return nil, RefusedError(response.StatusCode)
	}
	return socket, err
}
