package apps

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lathe/sdk/go/wire"
)

const maxManifest = 64 << 10

// readManifests returns the manifests of live processes and the files that are none, and deletes
// the manifests of dead processes.
func readManifests(dir string) (live []wire.Manifest, unusable []Unreachable) {
	entries, _ := os.ReadDir(dir) // The first host creates it.
	for _, entry := range entries {
		stem, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if !isJSON {
			continue
		}
		var m wire.Manifest
		path := filepath.Join(dir, entry.Name())
		err := readJSON(path, &m)
		if err == nil && m.Version != wire.ManifestVersion {
			err = fmt.Errorf("its version is not the integer %d", wire.ManifestVersion)
		}
		m.AppName, m.InstanceID = clip(cmp.Or(m.AppName, stem), maxName), clip(cmp.Or(m.InstanceID, stem), maxName)
		switch {
		case errors.Is(err, fs.ErrNotExist): // Its host has just ended.
		case err != nil:
			unusable = append(unusable, Unreachable{m.AppName, m.InstanceID, fmt.Sprintf("the manifest %s is unusable: %v", path, err)})
		case isDead(m.PID):
			_ = os.Remove(path) // Another gateway may have been quicker.
		default:
			live = append(live, m)
		}
	}
	return live, unusable
}

// readJSON neither waits for a named pipe nor reads a huge file.
func readJSON(path string, value any) error {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifest {
		return fmt.Errorf("it is not a file of at most %d KiB", maxManifest>>10)
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxManifest), unicode.BOMOverride(transform.Nop)))
	return cmp.Or(err, decodeLeniently(text, value))
}

// isDead is false for a process that is not named, or that belongs to another user.
func isDead(pid int) bool {
	return pid > 0 && pid <= math.MaxInt32 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// foreignGateway returns the process that minted a well-formed code, if it is a gateway that
// publishes its codes. lathe does not, since an agent can list files.
func foreignGateway(instances, code string) (pid int, found bool) {
	var note struct{ GatewayPID int }
	found = readJSON(filepath.Join(filepath.Dir(instances), "claims", code+".json"), &note) == nil
	return note.GatewayPID, found && note.GatewayPID > 0 && !isDead(note.GatewayPID)
}
