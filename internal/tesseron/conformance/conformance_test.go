package conformance_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lathe/internal/tesseron/conformance"
	"lathe/internal/testutil/conformancetest"
	pt "lathe/internal/testutil/projecttest"
)

func TestMain(m *testing.M) {
	conformancetest.BecomeGoHost()
	m.Run()
}

func TestTheGoHostConforms(t *testing.T) {
	conformancetest.Run(t, conformancetest.GoHost()...)
}

func TestTheGoHostConformsOnAUnixSocket(t *testing.T) {
	scenarios := slices.DeleteFunc(pt.Must(conformance.BuiltIn()), func(s conformance.Scenario) bool {
		aboutTheTransport := slices.Contains([]string{"listen", "frames", "session"}, filepath.Dir(s.ID))
		return !aboutTheTransport || slices.Contains(s.Requires, "websocket")
	})
	conformancetest.Play(t, scenarios, conformancetest.GoHost("-unix")...)
}

// Each scenario here asks for something that the Go host rightly does not do.
func TestEveryKindOfStepCanFail(t *testing.T) {
	const (
		fixture = `"fixture": {"actions": [{"name": "a", "returns": [1], "assertHandlerNotCalled": true}]}`
		invoke  = `{"handshake": {}}, {"send": {"id": 1, "method": "actions/invoke", "params": {"name": "a", "invocationId": "i"}}}, `
	)
	for want, steps := range map[string]string{
		"output[0] is 1, want 2":      invoke + `{"recv": {"result": {"output": [2]}}}`,
		"output is [1], want []":      invoke + `{"recv": {"result": {"output": []}}}`,
		`want "~absent"`:              invoke + `{"recv": {"id": "~absent"}}`,
		`want "~string"`:              invoke + `{"recv": {"id": "~string"}}`,
		`want "~regex:^x"`:            invoke + `{"recv": {"jsonrpc": "~regex:^x"}}`,
		`want "~exactly:{}"`:          invoke + `{"recv": {"result": "~exactly:{}"}}`,
		"the frame lacks error":       invoke + `{"recv": {"error": "~any"}}`,
		"want silence":                invoke + `{"expectSilence": {"id": 1}, "timeoutMs": 30000}`,
		"want the connection closed":  invoke + `{"expectClosed": true}`,
		"the handler of a ran":        invoke + `{"recv": {"id": 1}}`,
		"the program reported":        invoke + `{"recv": {"id": 1}}, {"shutdown": true}, {"noEvent": {"event": "called"}}`,
		"awaiting the event":          `{"shutdown": true}, {"event": {"event": "called"}}`,
		"on standard error":           `{"shutdown": true}, {"stderr": "boom"}`,
		"exited with status 1":        `{"command": {"do": "dance"}}`,
		"step 1: the frame lacks err": `{"quiet": true}`,
		"accepted the upgrade":        `{"handshake": {}}, {"dropTransport": true}, {"event": {"event": "disconnected"}}, {"refusedUpgrade": {"Sec-WebSocket-Protocol": "tesseron-gateway"}}`,
		"cannot take this step":       `{"note": "nothing"}`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			scenarios := pt.Must(conformance.Load(pt.Dir(t, map[string]string{"s.json": `{` + fixture + `, "steps": [` + steps + `]}`})))
			if transcript, err := scenarios[0].Run(t.Context(), conformancetest.GoHost(), pt.Env(t)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v after\n%s", err, transcript)
			}
		})
	}
}

func TestAnUnknownStepIsRefused(t *testing.T) {
	if _, err := conformance.Load(pt.Dir(t, map[string]string{"s.json": `{"steps": [{"expectMagic": true}]}`})); err == nil || !strings.Contains(err.Error(), "expectMagic") {
		t.Errorf("got %v", err)
	}
}
