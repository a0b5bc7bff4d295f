// Package wire is the Tesseron protocol as both of its ends see it: messages, errors, manifests and
// JSON-RPC over a WebSocket or a Unix socket. The host is the application, which listens; the gateway
// dials it on behalf of an agent. Applications use package tesseron instead.
//
// The protocol's specification is by Kenny Vaneetvelde, under CC BY 4.0.
package wire

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Version is the protocol's version.
const Version = "1.2.0"

// DefaultTimeout is for an action that names none.
const DefaultTimeout = time.Minute

// Methods that the host sends.
const (
	MethodHello            = "tesseron/hello"
	MethodResume           = "tesseron/resume"
	MethodSample           = "sampling/request"
	MethodElicit           = "elicitation/request"
	MethodProgress         = "actions/progress"
	MethodActionsChanged   = "actions/list_changed"
	MethodResourcesChanged = "resources/list_changed"
	MethodUpdated          = "resources/updated"
	MethodLog              = "log"
)

// Methods that the gateway sends.
const (
	MethodInvoke      = "actions/invoke"
	MethodCancel      = "actions/cancel"
	MethodRead        = "resources/read"
	MethodSubscribe   = "resources/subscribe"
	MethodUnsubscribe = "resources/unsubscribe"
	MethodClaimed     = "tesseron/claimed"
	MethodBind        = "tesseron/bind"
)

// Compatible reports whether a version has the same major number as Version.
func Compatible(version string) bool {
	theirs, _, _ := strings.Cut(version, ".")
	ours, _, _ := strings.Cut(Version, ".")
	return theirs == ours
}

// App describes an application. Its ID is the prefix of its tools' names.
type App struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Origin is an unverified label.
	Origin      string `json:"origin"`
	Description string `json:"description,omitempty"`
	Version     string `json:"version,omitempty"`
	IconURL     string `json:"iconUrl,omitempty"`
}

var appID = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// CheckAppID returns why an application may not have this id.
func CheckAppID(id string) error {
	const longest = 128
	switch {
	case len(id) > longest || !appID.MatchString(id):
		return fmt.Errorf("the application id %.60q must match %s, in at most %d characters", id, appID, longest)
	case slices.Contains([]string{"tesseron", "mcp", "system"}, id):
		return fmt.Errorf("the application id %q is reserved", id)
	}
	return nil
}

// Annotations are advice to the agent about an action's effects.
type Annotations struct {
	ReadOnly             bool `json:"readOnly,omitempty"`
	Destructive          bool `json:"destructive,omitempty"`
	RequiresConfirmation bool `json:"requiresConfirmation,omitempty"`
}

// Action describes something that the agent can call.
type Action struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Annotations  Annotations     `json:"annotations,omitzero"`
	TimeoutMs    float64         `json:"timeoutMs,omitempty"`
}

// Resource describes a value that the agent can read.
type Resource struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	Subscribable bool            `json:"subscribable"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
}

// Capabilities are the optional parts of the protocol.
type Capabilities struct {
	Streaming     bool `json:"streaming"`
	Subscriptions bool `json:"subscriptions"`
	Sampling      bool `json:"sampling"`
	Elicitation   bool `json:"elicitation"`
}

// Agent names the client that has claimed a session.
type Agent struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Credentials let a host resume its session once.
type Credentials struct {
	SessionID   string `json:"sessionId,omitempty"`
	ResumeToken string `json:"resumeToken,omitempty"`
}

// Hello opens a connection. With Credentials, it is the parameter of MethodResume.
type Hello struct {
	ProtocolVersion string       `json:"protocolVersion"`
	App             App          `json:"app"`
	Capabilities    Capabilities `json:"capabilities"`
	ActionList
	ResourceList
	Credentials
}

// ActionList is all of a host's actions.
type ActionList struct {
	Actions []Action `json:"actions"`
}

// ResourceList is all of a host's resources.
type ResourceList struct {
	Resources []Resource `json:"resources"`
}

// Welcome answers Hello.
type Welcome struct {
	Credentials
	ProtocolVersion string       `json:"protocolVersion"`
	Capabilities    Capabilities `json:"capabilities"`
	Agent           Agent        `json:"agent"`
	// ClaimCode is for the user to carry to the agent. It is empty for a claimed session.
	ClaimCode string `json:"claimCode,omitempty"`
}

// Claimed tells the host who has claimed it.
type Claimed struct {
	Agent             Agent         `json:"agent"`
	ClaimedAt         int64         `json:"claimedAt"`
	AgentCapabilities *Capabilities `json:"agentCapabilities,omitempty"`
}

// Bind presents a code that the host minted.
type Bind struct {
	Code string `json:"code"`
}

// Invoke calls an action.
type Invoke struct {
	Name         string          `json:"name"`
	InvocationID string          `json:"invocationId"`
	Input        json.RawMessage `json:"input"`
	Client       struct {
		Route string `json:"route,omitempty"`
	} `json:"client,omitzero"`
}

// Output answers Invoke.
type Output struct {
	InvocationID string          `json:"invocationId"`
	Output       json.RawMessage `json:"output"`
}

// Cancel ends an invocation.
type Cancel struct {
	InvocationID string `json:"invocationId"`
}

// Progress reports on an invocation.
type Progress struct {
	InvocationID string   `json:"invocationId"`
	Message      string   `json:"message,omitempty"`
	Percent      *float64 `json:"percent,omitempty"`
	Data         any      `json:"data,omitempty"`
}

// Log is a line for the agent's client. Its Level is debug, info, warn or error.
type Log struct {
	InvocationID string `json:"invocationId,omitempty"`
	Level        string `json:"level"`
	Message      string `json:"message"`
	Meta         any    `json:"meta,omitempty"`
}

// Sample asks the agent's model.
type Sample struct {
	InvocationID string          `json:"invocationId"`
	Prompt       string          `json:"prompt"`
	Schema       json.RawMessage `json:"schema,omitempty"`
	MaxTokens    int64           `json:"maxTokens,omitempty"`
}

// Sampled answers Sample. Gateways send the model's text as a string, even for a schema.
type Sampled struct {
	Content json.RawMessage `json:"content"`
}

// Elicit asks the user.
type Elicit struct {
	InvocationID string          `json:"invocationId"`
	Question     string          `json:"question"`
	Schema       json.RawMessage `json:"schema"`
}

// Accept is the Action of a user who answered. The others are decline and cancel.
const Accept = "accept"

// Elicited answers Elicit.
type Elicited struct {
	Action string          `json:"action"`
	Value  json.RawMessage `json:"value,omitempty"`
}

// Target is the parameter of read, subscribe and unsubscribe.
type Target struct {
	Name           string `json:"name,omitempty"`
	SubscriptionID string `json:"subscriptionId,omitempty"`
}

// Value answers a read. With a SubscriptionID, it is an update.
type Value struct {
	SubscriptionID string          `json:"subscriptionId,omitempty"`
	Value          json.RawMessage `json:"value"`
}
