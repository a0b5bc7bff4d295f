package wire

import "path/filepath"

// ManifestVersion is the only version of Manifest in use.
const ManifestVersion = 2

// InstancesDir returns where the hosts of the user with that home folder put their manifests.
func InstancesDir(home string) string {
	return filepath.Join(home, ".tesseron", "instances")
}

// Manifest is the file <InstanceID>.json, by which a gateway finds a host. Times are Unix milliseconds.
type Manifest struct {
	Version    int      `json:"version"`
	InstanceID string   `json:"instanceId"`
	AppName    string   `json:"appName"`
	AddedAt    int64    `json:"addedAt"`
	PID        int      `json:"pid,omitempty"`
	Transport  Endpoint `json:"transport"`
	// HelloHandledByHost marks a host that mints its own code, and is dialled only when that is claimed.
	HelloHandledByHost bool         `json:"helloHandledByHost,omitempty"`
	HostMintedClaim    *MintedClaim `json:"hostMintedClaim,omitempty"`
}

// The kinds of Endpoint.
const (
	KindWebSocket = "ws"
	KindUnix      = "uds"
)

// Endpoint is where a host listens.
type Endpoint struct {
	Kind string `json:"kind"`
	URL  string `json:"url,omitempty"`
	Path string `json:"path,omitempty"`
}

// MintedClaim is a claim code of the host's making, with the session that it opens.
type MintedClaim struct {
	Credentials
	Code       string `json:"code"`
	MintedAt   int64  `json:"mintedAt"`
	ExpiresAt  int64  `json:"expiresAt,omitempty"`
	BoundAgent *Agent `json:"boundAgent"`
}
