package forwarder

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Stdio is the transport of one message a line. It answers a line that is no message with an
// error, where the SDK would end the session and its jobs.
func Stdio(in io.ReadCloser, out io.Writer) mcp.Transport {
	replies := &sharedWriter{out: out}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, MaxLine)
	return &mcp.IOTransport{Reader: &messageFilter{Closer: in, lines: lines, replies: replies}, Writer: replies, MaxLineLength: -1}
}

type messageFilter struct {
	io.Closer
	lines   *bufio.Scanner
	replies io.Writer
	pending []byte
}

func (f *messageFilter) Read(p []byte) (int, error) {
	for len(f.pending) == 0 {
		if !f.lines.Scan() {
			if err := f.lines.Err(); err != nil {
				return 0, fmt.Errorf("reading a message of at most %d MiB: %w", MaxLine>>20, err)
			}
			return 0, io.EOF
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(f.lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		if code, message := faultOf(line); code == 0 {
			f.pending = append(bytes.Clone(line), '\n')
		} else if _, err := fmt.Fprintf(f.replies, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, message); err != nil {
			return 0, err
		}
	}
	n := copy(p, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

// faultOf returns JSON-RPC's error for a line, or a code of 0.
func faultOf(line []byte) (code int, message string) {
	const notAMessage = "the line is not a JSON-RPC 2.0 message"
	if !json.Valid(line) {
		return jsonrpc.CodeParseError, "the line is not JSON: send each message whole, on a line of its own"
	}
	var batch []json.RawMessage
	if line[0] != '[' {
		batch = append(batch, line)
	} else if json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
		return jsonrpc.CodeInvalidRequest, notAMessage
	}
	for _, raw := range batch {
		if _, err := jsonrpc.DecodeMessage(raw); err != nil {
			return jsonrpc.CodeInvalidRequest, notAMessage
		}
	}
	return 0, ""
}

// sharedWriter keeps the filter's replies from splitting the SDK's.
type sharedWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *sharedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(p)
}

func (*sharedWriter) Close() error { return nil }
