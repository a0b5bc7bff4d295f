package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lathe/internal/base/proc"
	"lathe/sdk/go/wire"
)

// manifests lists the folder, with the error of a missing one left out.
func (r *run) manifests() (paths []string) {
	entries, _ := os.ReadDir(wire.InstancesDir(r.home))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(wire.InstancesDir(r.home), entry.Name()))
		}
	}
	return paths
}

// discover awaits the host's manifest and checks it.
func (r *run) discover() error {
	var paths []string
	if err := r.await("a manifest", func() bool { paths = r.manifests(); return paths != nil }); err != nil {
		return err
	}
	content, err := os.ReadFile(paths[0])
	if err != nil {
		return err
	}
	r.note("found", string(content))
	var fields any
	var manifest wire.Manifest
	if err := cmp.Or(json.Unmarshal(content, &fields), json.Unmarshal(content, &manifest)); err != nil {
		return fmt.Errorf("the manifest: %w", err)
	}
	if manifest.PID != 0 && !proc.Running(manifest.PID) {
		return fmt.Errorf("the manifest's process %d is not running", manifest.PID)
	}
	r.endpoint = manifest.Transport
	want := object{"version": float64(wire.ManifestVersion), "instanceId": strings.TrimSuffix(filepath.Base(paths[0]), ".json"), "appName": "~string", "addedAt": "~number"}
	err = cmp.Or(r.captures.match("the manifest", want, fields), r.endpoint.Check(), checkPrivate(paths[0]))
	if err == nil && r.endpoint.Kind == wire.KindUnix {
		return checkPrivate(r.endpoint.Path)
	}
	return err
}

func checkPrivate(file string) error {
	for path, want := range map[string]fs.FileMode{file: 0o600, filepath.Dir(file): 0o700} {
		if info, err := os.Stat(path); err != nil {
			return err
		} else if info.Mode().Perm() != want {
			return fmt.Errorf("%s has the mode %o, want %o", path, info.Mode().Perm(), want)
		}
	}
	return nil
}

// checkNothingLeft is for after the program's exit.
func (r *run) checkNothingLeft() error {
	if entries, _ := os.ReadDir(wire.InstancesDir(r.home)); len(entries) > 0 {
		return fmt.Errorf("the program left %s among the manifests", entries[0].Name())
	}
	if _, err := os.Stat(filepath.Dir(r.endpoint.Path)); r.endpoint.Kind == wire.KindUnix && err == nil {
		return fmt.Errorf("the program left the folder of %s", r.endpoint.Path)
	}
	return nil
}
