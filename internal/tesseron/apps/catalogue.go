package apps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"lathe/internal/base/proc"
	"lathe/sdk/go/wire"
)

const (
	// maxTools keeps a client's whole list within 128 tools, and maxToolName is the longest that all accept.
	maxTools, maxToolName = 100, 64
	// Separator stands between the application's id and the action's name in a tool's name.
	Separator = "__"
	scheme    = "tesseron://"
	// URITemplate matches the URI of every resource.
	URITemplate = scheme + "{app_id}/{+name}"
)

// Surface is which tools present the applications, beside the one that claims.
type Surface struct{ Generic, PerAction bool }

// SurfaceOf reads TESSERON_TOOL_SURFACE.
func SurfaceOf(env proc.Env) Surface {
	choice := env.Get("TESSERON_TOOL_SURFACE")
	return Surface{Generic: choice != "dynamic", PerAction: choice != "meta"}
}

// Offer is what a session's applications add to the client's lists, as MCP's Tool and Resource objects.
type Offer struct{ Tools, Resources [][]byte }

// Listing describes a claimed application to the agent.
type Listing struct {
	AppID     string     `json:"app_id"`
	Name      string     `json:"name"`
	Origin    string     `json:"origin"`
	Actions   []Action   `json:"actions"`
	Resources []Resource `json:"resources"`
}

// Action is an action as the agent sees it.
type Action struct {
	Name        string `json:"action"`
	Description string `json:"description,omitempty"`
	// Tool is empty for an action that has no tool of its own.
	Tool        string           `json:"mcp_tool_name,omitempty"`
	InputSchema json.RawMessage  `json:"input_schema,omitempty"`
	Annotations wire.Annotations `json:"annotations,omitzero"`
}

// Resource is a resource as the agent sees it.
type Resource struct {
	Name         string `json:"name"`
	URI          string `json:"uri"`
	Description  string `json:"description,omitempty"`
	Subscribable bool   `json:"subscribable"`
}

type actionKey struct{ app, action string }

// catalogue names a session's tools. They are found by their whole name, because an id may itself
// contain the Separator.
type catalogue struct {
	live  []*application
	tools map[actionKey]string
}

// catalogue needs the mutex.
func (s *Session) catalogue() catalogue {
	c, taken := catalogue{s.live(), map[actionKey]string{}}, map[string]bool{}
	for _, a := range c.live {
		for _, action := range a.actions {
			if key := (actionKey{a.ID, action.Name}); s.surface.PerAction && len(c.tools) < maxTools {
				name := a.ID + Separator + action.Name
				if taken[name] || len(name) > maxToolName || unsafeInToolName.MatchString(name) {
					name = key.substituteName()
				}
				if !taken[name] {
					c.tools[key], taken[name] = name, true
				}
			}
		}
	}
	return c
}

var unsafeInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// substituteName is a name that every client accepts, kept apart from others by a checksum.
func (k actionKey) substituteName() string {
	sum := sha256.Sum256([]byte(k.app + "/" + k.action))
	suffix := fmt.Sprintf("_%x", sum[:4])
	name := k.app[:min(len(k.app), maxToolName/2)] + Separator + unsafeInToolName.ReplaceAllString(k.action, "_")
	return name[:min(len(name), maxToolName-len(suffix))] + suffix
}

func resourceURI(app, name string) string {
	return scheme + app + (&url.URL{Path: "/" + name}).EscapedPath()
}

// ParseURI returns the application's id and the resource's name.
func ParseURI(uri string) (app, name string, err error) {
	path, ours := strings.CutPrefix(uri, scheme)
	app, escaped, named := strings.Cut(path, "/")
	if name, err = url.PathUnescape(escaped); err != nil || !ours || !named {
		return "", "", wire.Errorf(wire.NotFound, "%.100q is not of the form %sAPP_ID/NAME", uri, scheme)
	}
	return app, name, nil
}

func (c catalogue) listing(a *application) Listing {
	l := Listing{AppID: a.ID, Name: a.Name, Origin: a.Origin, Actions: []Action{}, Resources: []Resource{}}
	for _, action := range a.actions {
		l.Actions = append(l.Actions, Action{action.Name, action.Description, c.tools[actionKey{a.ID, action.Name}], action.InputSchema, action.Annotations})
	}
	for _, r := range a.resources {
		l.Resources = append(l.Resources, Resource{r.Name, resourceURI(a.ID, r.Name), r.Description, r.Subscribable})
	}
	return l
}

func (c catalogue) offer() (o Offer) {
	add := func(list *[][]byte, item object) {
		text, _ := wire.Marshal(item) // It holds only decoded JSON.
		*list = append(*list, text)
	}
	for _, a := range c.live {
		l := c.listing(a)
		for _, action := range l.Actions {
			if action.Tool == "" {
				continue
			}
			// An action that says nothing about its effects may have any.
			reads := action.Annotations == wire.Annotations{ReadOnly: true}
			add(&o.Tools, object{
				"name": action.Tool, "description": cmp.Or(action.Description, fmt.Sprintf("The action %s of %s.", action.Name, a.Name)),
				"inputSchema": action.InputSchema, "annotations": object{"readOnlyHint": reads, "destructiveHint": !reads},
			})
		}
		for _, r := range l.Resources[:min(len(l.Resources), maxItems-len(o.Resources))] {
			add(&o.Resources, object{"uri": r.URI, "name": a.ID + Separator + r.Name, "description": r.Description})
		}
	}
	return o
}

// List describes the session's connected applications, or with an id only that one.
func (s *Session) List(ctx context.Context, id string) ([]Listing, error) {
	if _, err := s.look(ctx); err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, err := s.find(id); id != "" && err != nil {
		return nil, err
	}
	c, listings := s.catalogue(), []Listing{}
	for _, a := range c.live {
		if id == "" || id == a.ID {
			listings = append(listings, c.listing(a))
		}
	}
	return listings, nil
}

// Resolve returns the application and the action that a tool's name stands for. For a name that it
// does not know, it returns the two halves, so that Invoke can say what is wrong.
func (s *Session) Resolve(tool string) (app, action string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for key, name := range s.catalogue().tools {
		if name == tool {
			return key.app, key.action
		}
	}
	app, action, _ = strings.Cut(tool, Separator)
	return app, action
}

// notFound names some of the things that do exist.
func notFound[T any](a *application, what, name string, items []T, nameOf func(T) string) error {
	const shown = 20
	var names []string
	for _, item := range items[:min(len(items), shown)] {
		names = append(names, nameOf(item))
	}
	if len(items) > shown {
		names = append(names, fmt.Sprintf("%d more", len(items)-shown))
	}
	return wire.Errorf(wire.NotFound, "%s has no %s %.60q: it has %s", a.ID, what, name, cmp.Or(strings.Join(names, ", "), "none"))
}

// pick finds an item of a connected application, and returns that application's link. It needs the mutex.
func pick[T any](s *Session, app, what, name string, list func(*application) []T, nameOf func(T) string) (l *link, item T, err error) {
	a, err := s.find(app)
	if err != nil {
		return nil, item, err
	}
	items := list(a)
	i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name })
	if i < 0 {
		return nil, item, notFound(a, what, name, items, nameOf)
	}
	return a.link, items[i], nil
}

func (s *Session) action(app, name string) (*link, wire.Action, error) {
	return pick(s, app, "action", name, func(a *application) []wire.Action { return a.actions }, func(a wire.Action) string { return a.Name })
}

func (s *Session) resource(app, name string) (*link, wire.Resource, error) {
	return pick(s, app, "resource", name, func(a *application) []wire.Resource { return a.resources }, func(r wire.Resource) string { return r.Name })
}
