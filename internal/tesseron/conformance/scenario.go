// Package conformance plays a Tesseron gateway against a host program, in any language, by scripted
// scenarios. docs/conformance.md has the contract of such a program.
package conformance

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// Scenario is one exchange with a fresh host.
type Scenario struct {
	ID, Title, Spec string
	// Requires names optional features. A host program must have them all, so only "websocket" matters:
	// it marks the scenarios that make no sense on a Unix socket.
	Requires []string
	Fixture  json.RawMessage
	// ListenFails is for a fixture that the library must refuse.
	ListenFails bool
	Ignore      []any
	Steps       []step
}

// step has one of the fields above Label.
type step struct {
	Send, Recv, ExpectSilence, Command, Event, NoEvent any

	SendText, SendBinary, Stderr string
	Handshake                    object
	RefusedUpgrade               map[string]string

	Quiet, ExpectClosed, DropTransport, Reconnect, SecondDial, Shutdown bool

	// NotBefore needs no code, since steps run in order.
	Label, NotBefore, Note string
	TimeoutMs              int
}

type object = map[string]any

//go:embed scenarios
var builtIn embed.FS

// BuiltIn returns lathe's own scenarios.
func BuiltIn() ([]Scenario, error) {
	return load(builtIn)
}

// Load reads every JSON file below a folder. Each is a scenario or an array of them.
func Load(dir string) ([]Scenario, error) {
	scenarios, err := load(os.DirFS(dir))
	if err != nil {
		return nil, fmt.Errorf("reading the scenarios in %s: %w", dir, err)
	} else if len(scenarios) == 0 {
		return nil, fmt.Errorf("there are no scenarios in %s", dir)
	}
	return scenarios, nil
}

func load(files fs.FS) (all []Scenario, err error) {
	err = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".json" {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		if !bytes.HasPrefix(bytes.TrimSpace(content), []byte("[")) {
			content = fmt.Appendf(nil, "[%s]", content)
		}
		// A step that the runner does not know must not pass for done.
		decoder := json.NewDecoder(bytes.NewReader(content))
		decoder.DisallowUnknownFields()
		var scenarios []Scenario
		if err := decoder.Decode(&scenarios); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, scenarios...)
		return nil
	})
	return all, err
}
