package tesseron

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/coder/websocket"

	"lathe/sdk/go/wire"
)

// turnGrace lets a gateway dial again before the host has noticed that it hung up.
const turnGrace = 250 * time.Millisecond

// Listen starts serving in the background, and then publishes the manifest. After an error, nothing
// is left open.
func (h *Host) Listen() error {
	h.lifecycle.Lock()
	defer h.lifecycle.Unlock()
	if h.undo != nil || h.ctx.Err() != nil {
		return errors.New("tesseron: the host is listening already, or was closed")
	}
	if err := h.listen(); err != nil {
		return errors.Join(fmt.Errorf("tesseron: %w", err), h.undoListen())
	}
	return nil
}

func (h *Host) listen() error {
	if err := wire.CheckAppID(h.app.ID); err != nil {
		return err
	}
	open := h.listenWebSocket
	if h.options.UnixSocket {
		open = h.listenUnix
	}
	endpoint, err := open()
	if err != nil {
		return err
	}
	h.mutex.Lock()
	h.endpoint = endpoint
	h.mutex.Unlock()
	if h.options.NoManifest {
		return nil
	}
	return h.publish(endpoint)
}

func (h *Host) listenWebSocket() (wire.Endpoint, error) {
	address := cmp.Or(h.options.Address, "127.0.0.1:0")
	host, port, err := net.SplitHostPort(address)
	if err != nil || !wire.IsLoopback(host) {
		return wire.Endpoint{}, fmt.Errorf("%q is not a loopback host with a port, such as 127.0.0.1:0", address)
	}
	if host == "localhost" {
		host = "127.0.0.1" // A name could resolve to anything.
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return wire.Endpoint{}, err
	}
	server := &http.Server{Handler: http.HandlerFunc(h.upgrade), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 10 * time.Second}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	h.undo = append(h.undo, func() error {
		defer func() { <-stopped }()
		return server.Close()
	})
	return wire.Endpoint{Kind: wire.KindWebSocket, URL: "ws://" + listener.Addr().String() + "/"}, nil
}

func (h *Host) upgrade(w http.ResponseWriter, r *http.Request) {
	switch {
	case len(r.Header.Values("Origin")) > 0: // A web page can offer any subprotocol, but cannot hide this.
		http.Error(w, "web pages may not connect", http.StatusForbidden)
	case !offersSubprotocol(r):
		http.Error(w, "offer the subprotocol "+wire.Subprotocol, http.StatusBadRequest)
	case !h.takeTurn():
		http.Error(w, "another gateway is connected", http.StatusConflict)
	default:
		defer h.endTurn()
		if socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{wire.Subprotocol}}); err == nil {
			h.serve(wire.OverWebSocket(socket))
		}
	}
}

func offersSubprotocol(r *http.Request) bool {
	for offer := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if strings.TrimSpace(offer) == wire.Subprotocol {
			return true
		}
	}
	return false
}

func (h *Host) listenUnix() (wire.Endpoint, error) {
	if h.options.Address != "" {
		return wire.Endpoint{}, errors.New("choose either Address or UnixSocket")
	}
	dir, err := os.MkdirTemp("", "tesseron-")
	if err != nil {
		return wire.Endpoint{}, err
	}
	h.undo = append(h.undo, func() error { return os.RemoveAll(dir) })
	path, err := filepath.Abs(filepath.Join(dir, "socket"))
	if err != nil {
		return wire.Endpoint{}, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return wire.Endpoint{}, err
	}
	h.undo = append(h.undo, listener.Close)
	go h.acceptUnix(listener)
	return wire.Endpoint{Kind: wire.KindUnix, Path: path}, os.Chmod(path, 0o600)
}

func (h *Host) acceptUnix(listener net.Listener) {
	for {
		stream, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(turnGrace) // The process may be out of descriptors for now.
		case !h.takeTurn():
			stream.Close()
		default:
			go func() {
				defer h.endTurn()
				h.serve(wire.OverLines(stream))
			}()
		}
	}
}

// takeTurn admits one gateway at a time, and none after Close.
func (h *Host) takeTurn() bool {
	select {
	case h.turn <- struct{}{}:
	case <-time.After(turnGrace):
		return false
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.ctx.Err() != nil {
		return false
	}
	h.running.Add(1)
	return true
}

func (h *Host) endTurn() {
	<-h.turn
	h.running.Done()
}

// publish renames the manifest into place, so that no gateway reads half of it.
func (h *Host) publish(endpoint wire.Endpoint) error {
	dir := h.options.ManifestDir
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("finding the folder for the manifest: %w", err)
		}
		dir = wire.InstancesDir(home)
	}
	manifest := wire.Manifest{
		Version: wire.ManifestVersion, InstanceID: "inst-" + strings.ToLower(rand.Text()), AppName: h.app.Name,
		AddedAt: time.Now().UnixMilli(), PID: os.Getpid(), Transport: endpoint,
	}
	content, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	stem, err := filepath.Abs(filepath.Join(dir, manifest.InstanceID))
	if err != nil {
		return err
	}
	defer os.Remove(stem + ".tmp")
	if err := cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(stem+".tmp", content, 0o600)); err != nil {
		return fmt.Errorf("writing the manifest: %w", err)
	}
	if err := os.Rename(stem+".tmp", stem+".json"); err != nil {
		return fmt.Errorf("writing the manifest: %w", err)
	}
	h.undo = append(h.undo, func() error {
		if err := os.Remove(stem + ".json"); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	return nil
}
