package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// MaxMessage is the size of the largest message, in either direction.
const MaxMessage = 16 << 20

// closeGrace is how long each step of closing waits for the other end.
const closeGrace = 500 * time.Millisecond

// ErrTooLarge is for a message over MaxMessage.
var ErrTooLarge = fmt.Errorf("a message is over the limit of %d MiB", MaxMessage>>20)

// Conn carries whole messages. One goroutine may read while another writes. Close may be called
// from any, repeatedly, and interrupts both.
type Conn interface {
	Read() ([]byte, error)
	Write([]byte) error
	Close()
}

type webSocket struct {
	socket *websocket.Conn
	ctx    context.Context
	close  func()
}

// OverWebSocket sends text frames, and reads binary ones too.
func OverWebSocket(socket *websocket.Conn) Conn {
	socket.SetReadLimit(MaxMessage)
	// The library drops the connection when the context of a read or write ends.
	ctx, interrupt := context.WithCancel(context.Background())
	return webSocket{socket, ctx, sync.OnceFunc(func() {
		go func() {
			defer interrupt()
			_ = socket.Close(websocket.StatusGoingAway, "") // It is closed even on an error.
		}()
		select {
		case <-ctx.Done():
		case <-time.After(closeGrace):
			interrupt()
		}
	})}
}

func (w webSocket) Read() ([]byte, error) {
	_, message, err := w.socket.Read(w.ctx)
	if errors.Is(err, websocket.ErrMessageTooBig) {
		err = ErrTooLarge
	}
	return message, err
}

func (w webSocket) Write(message []byte) error {
	return w.socket.Write(w.ctx, websocket.MessageText, message)
}

func (w webSocket) Close() { w.close() }

type lines struct {
	stream  net.Conn
	scanner *bufio.Scanner
}

// OverLines has one message on each line of a stream.
func OverLines(stream net.Conn) Conn {
	scanner := bufio.NewScanner(stream)
	scanner.Buffer(nil, MaxMessage+len("\n"))
	return lines{stream, scanner}
}

func (l lines) Read() ([]byte, error) {
	for l.scanner.Scan() {
		if line := bytes.TrimSpace(l.scanner.Bytes()); len(line) > 0 {
			return bytes.Clone(line), nil
		}
	}
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return nil, ErrTooLarge
	}
	return nil, cmp.Or(l.scanner.Err(), io.EOF)
}

func (l lines) Write(message []byte) error {
	_, err := (&net.Buffers{message, []byte("\n")}).WriteTo(l.stream)
	return err
}

func (l lines) Close() { _ = l.stream.Close() }
