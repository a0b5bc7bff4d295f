package apps

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"lathe/sdk/go/wire"
)

const maxManifest = 64 << 10

// readManifests returns the manifests of live processes, and deletes those of dead ones.
func readManifests(dir string) (live []wire.Manifest) {
	entries, _ := os.ReadDir(dir) // The first host creates it.
	for _, entry := range entries {
		var m wire.Manifest
		path := filepath.Join(dir, entry.Name())
		switch {
		case filepath.Ext(path) != ".json" || !readJSON(path, &m) || m.Version != wire.ManifestVersion:
		case isDead(m.PID):
			_ = os.Remove(path) // Another gateway may have been quicker.
		default:
			m.AppName, m.InstanceID = clip(m.AppName, maxName), clip(m.InstanceID, maxName)
			live = append(live, m)
		}
	}
	return live
}

// readJSON neither waits for a named pipe nor reads a huge file.
func readJSON(path string, value any) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular() && json.NewDecoder(io.LimitReader(file, maxManifest)).Decode(value) == nil
}

// isDead is false for a process that is not named, or that belongs to another user.
func isDead(pid int) bool {
	return pid > 0 && pid <= math.MaxInt32 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// foreignGateway returns the process that minted a well-formed code, if it is a gateway that
// publishes its codes. lathe does not, since an agent can list files.
func foreignGateway(instances, code string) (pid int, found bool) {
	var note struct{ GatewayPID int }
	found = readJSON(filepath.Join(filepath.Dir(instances), "claims", code+".json"), &note)
	return note.GatewayPID, found && note.GatewayPID > 0 && !isDead(note.GatewayPID)
}
