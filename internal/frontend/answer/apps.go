package answer

import (
	"encoding/json"

	"lathe/internal/tesseron/apps"
	"lathe/sdk/go/wire"
)

// Claim is the answer of tesseron__claim_session.
type Claim struct {
	Head
	AppID            string   `json:"app_id"`
	Name             string   `json:"name"`
	Tools            []string `json:"tools"`
	WithoutTools     int      `json:"actions_without_tools,omitempty"`
	Resources        []string `json:"resources"`
	ResourcesOmitted int      `json:"resources_omitted,omitempty"`
}

// PendingClaims is the answer of tesseron__list_pending_claims.
type PendingClaims struct {
	Head
	Pending            []apps.Pending     `json:"pending_claims"`
	Unreachable        []apps.Unreachable `json:"unreachable,omitempty"`
	UnreachableOmitted int                `json:"unreachable_omitted,omitempty"`
}

// Apps is the answer of tesseron__list_actions.
type Apps struct {
	Head
	Server    string `json:"mcp_server_name"`
	Sessions  []App  `json:"sessions"`
	Shortened int    `json:"listed_by_name_only,omitempty"`
	Omitted   int    `json:"omitted,omitempty"`
}

// App is a claimed application.
type App struct {
	AppID     string        `json:"app_id"`
	Name      string        `json:"name"`
	Origin    string        `json:"origin"`
	Actions   []apps.Action `json:"actions"`
	Resources []Resource    `json:"resources"`
}

// Resource has its details while there is room for them.
type Resource struct {
	Name string `json:"name"`
	*ResourceDetails
}

// ResourceDetails include the call that reads the resource.
type ResourceDetails struct {
	URI          string `json:"uri"`
	Description  string `json:"description"`
	Subscribable bool   `json:"subscribable"`
	ReadVia      Call   `json:"read_via"`
}

// Call names a tool and its arguments.
type Call struct {
	Tool string            `json:"tool"`
	Args map[string]string `json:"args"`
}

// AppError is the structured content beside an application's error.
type AppError struct {
	Code        wire.Code       `json:"code"`
	Data        json.RawMessage `json:"data,omitempty"`
	DataOmitted bool            `json:"data_omitted,omitempty"`
}
