package wire

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, frame := range []string{
		`{"jsonrpc":"2.0","id":"a","method":"log","params":{}}`, `{"jsonrpc":"2.0","id":-1.5,"result":null}`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":1}}`, `{"id":{},"method":1}`, `[]`, "\xff", "",
	} {
		f.Add([]byte(frame))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		m, err := Parse(frame)
		if err != nil {
			if !json.Valid(m.ID) || !HasCode(err, ParseError) && !HasCode(err, InvalidRequest) {
				t.Errorf("%q cannot be answered: %q, %v", frame, m.ID, err)
			}
			return
		}
		text, err := json.Marshal(m)
		again, _ := Parse(text)
		if final, _ := json.Marshal(again); err != nil || !bytes.Equal(text, final) {
			t.Errorf("%q became %q, and then %q (%v)", frame, text, final, err)
		}
	})
}
