package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"
)

// Message is a JSON-RPC request, notification or response.
type Message struct {
	JSONRPC string `json:"jsonrpc"`
	// ID is nil in a notification.
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *Error          `json:"error,omitempty"`
}

var null = json.RawMessage("null")

// Parse reads one message. With a ParseError or InvalidRequest it returns the id to answer to.
func Parse(frame []byte) (Message, error) {
	var m Message
	err := json.Unmarshal(frame, &m)
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return Message{ID: null}, Errorf(ParseError, "a message is not JSON: %.60q", frame)
	}
	usableID := len(m.ID) > 0 && bytes.ContainsAny(m.ID[:1], `"-0123456789`)
	isCall := m.Method != "" && (m.ID == nil || usableID)
	// JavaScript leaves out a result that is undefined, so a bare id is a response too.
	isResponse := m.Method == "" && m.Params == nil && (usableID || m.Error != nil)
	if err == nil && m.JSONRPC == "2.0" && (isCall || isResponse) {
		return m, nil
	}
	if !usableID {
		m.ID = null
	}
	return Message{ID: m.ID}, Errorf(InvalidRequest, "a message is not a JSON-RPC 2.0 object: %.60q", frame)
}

// Decode reads the parameters. The error is an InvalidParams.
func (m Message) Decode(params any) error {
	if err := json.Unmarshal(m.Params, params); err != nil {
		return Errorf(InvalidParams, "the parameters of %s are malformed: %v", m.Method, err)
	}
	return nil
}

// Marshal is json.Marshal without HTML escapes, and always in valid UTF-8, which a text frame must be.
func Marshal(value any) (json.RawMessage, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	encoded := bytes.TrimSpace(text.Bytes())
	if !utf8.Valid(encoded) {
		encoded = bytes.ToValidUTF8(encoded, []byte(string(utf8.RuneError)))
	}
	return encoded, nil
}
