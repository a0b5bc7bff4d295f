package forwarder

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func TestALineThatIsNoMessageGetsAnErrorAndTheSessionGoesOn(t *testing.T) {
	long := `"params":{"text":"` + strings.Repeat("x", 1<<20) + `"}`
	input := "\ufeff" + `{"jsonrpc":"2.0","id":1,"method":"first"}` + " \r\n\nhello\n{\"cut\":\n{}\n[]\n[1]\n" +
		`[{"jsonrpc":"2.0","id":2,"method":"batched"}]` + "\n" + `{"jsonrpc":"2.0","id":3,"method":"last",` + long + "}"
	var replies bytes.Buffer
	connection, err := Stdio(io.NopCloser(strings.NewReader(input)), &replies).Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"first", "batched", "last"} {
		message, err := connection.Read(t.Context())
		if request, ok := message.(*jsonrpc.Request); !ok || request.Method != want {
			t.Fatalf("got %v and %v instead of %s", message, err, want)
		}
	}
	if _, err := connection.Read(t.Context()); err == nil {
		t.Error("the input did not end")
	}
	var codes []int64
	for line := range strings.Lines(replies.String()) {
		var reply struct{ Error jsonrpc.Error }
		if err := json.Unmarshal([]byte(line), &reply); err != nil {
			t.Fatal(err)
		}
		codes = append(codes, reply.Error.Code)
	}
	if want := []int64{-32700, -32700, -32600, -32600, -32600}; !slices.Equal(codes, want) {
		t.Errorf("got the errors %v instead of %v", codes, want)
	}
}
