package apps

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lathe/sdk/go/wire"
)

const (
	// maxItems is for an application's actions, and for its resources.
	maxItems                = 1000
	maxName, maxDescription = 256, 4 << 10
	longestTimeout          = 24 * time.Hour
)

// application is a session of the protocol.
type application struct {
	wire.App
	wire.Credentials
	capabilities wire.Capabilities
	// The lists are replaced, never changed. relisted counts the replacements of resources.
	actions   []wire.Action
	resources []wire.Resource
	relisted  int

	code   string
	minted time.Time
	owner  *claimant

	// link is nil while the application is away, which it has been since left because of absence.
	link    *link
	left    time.Time
	absence error
}

// changed needs the mutex.
func (a *application) changed() {
	if a.owner != nil {
		a.owner.offerChanged = true
		a.owner.wake()
	}
}

func newActions(declared []wire.Action) ([]wire.Action, error) {
	actions, err := named(declared, "actions", func(a wire.Action) string { return a.Name })
	for i, a := range actions {
		actions[i].Description, actions[i].InputSchema, actions[i].OutputSchema = clip(a.Description, maxDescription), toolSchema(a.InputSchema), nil
	}
	return actions, err
}

func newResources(declared []wire.Resource) ([]wire.Resource, error) {
	resources, err := named(declared, "resources", func(r wire.Resource) string { return r.Name })
	for i, r := range resources {
		resources[i].Description, resources[i].OutputSchema = clip(r.Description, maxDescription), nil
	}
	return resources, err
}

// named leaves out the items whose name is missing, too long or taken.
func named[T any](items []T, what string, nameOf func(T) string) ([]T, error) {
	if len(items) > maxItems {
		return nil, fmt.Errorf("%d %s are over the limit of %d", len(items), what, maxItems)
	}
	taken := map[string]bool{"": true}
	return slices.DeleteFunc(items, func(item T) bool {
		name := nameOf(item)
		unusable := taken[name] || len(name) > maxName
		taken[name] = true
		return unusable
	}), nil
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func timeoutOf(a wire.Action) time.Duration {
	if a.TimeoutMs <= 0 {
		return wire.DefaultTimeout
	}
	return time.Duration(min(a.TimeoutMs*float64(time.Millisecond), float64(longestTimeout)))
}
