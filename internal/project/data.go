package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// dataVersion changes whenever a file under .discopop/lathe changes its meaning.
const dataVersion = 1

const resetAdvice = "call initialize_discopop_directory with reset, then gather_data"

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Store writes one of lathe's own files.
func (p *Project) Store(name string, value any) error {
	content, err := json.Marshal(envelope[any]{dataVersion, value})
	if err != nil {
		return err
	}
	return WriteFile(filepath.Join(p.dataDir(), name), content)
}

// Load reads what Store wrote, and reports whether the file exists.
func (p *Project) Load(name string, value any) (found bool, err error) {
	path := filepath.Join(p.dataDir(), name)
	content, found, err := readIfPresent(path)
	if found {
		err = decodeStored(path, content, value)
	}
	return found && err == nil, err
}

func readIfPresent(path string) (content []byte, found bool, err error) {
	if content, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return content, err == nil, err
}

func decodeStored(path string, content []byte, value any) (err error) {
	var stored envelope[json.RawMessage]
	if err = json.Unmarshal(content, &stored); err == nil {
		if stored.Version != dataVersion {
			return fmt.Errorf("%s has format version %d, and this lathe reads %d: %s", path, stored.Version, dataVersion, resetAdvice)
		}
		err = json.Unmarshal(stored.Data, value)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w): %s", path, err, resetAdvice)
	}
	return nil
}

func (p *Project) snapshotDir() string {
	return filepath.Join(p.dataDir(), "sources")
}

// StoreSnapshot keeps a source as it was analysed, under its Hash.
func (p *Project) StoreSnapshot(content []byte) error {
	return WriteFile(filepath.Join(p.snapshotDir(), Hash(content)), content)
}

// Snapshot returns the source with the given Hash.
func (p *Project) Snapshot(hash string) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(p.snapshotDir(), filepath.Base(hash)))
	if err != nil || Hash(content) != hash {
		return nil, fmt.Errorf("the analysed copy of a source is missing from %s: %s", p.snapshotDir(), resetAdvice)
	}
	return content, nil
}

// PruneSnapshots deletes the snapshots whose hashes are not in keep.
func (p *Project) PruneSnapshots(keep map[string]bool) {
	prune(p.snapshotDir(), func(hash string) bool { return keep[hash] })
}

func prune(dir string, keep func(name string) bool) {
	entries, _ := os.ReadDir(dir) // A leftover only wastes space.
	for _, entry := range entries {
		if !keep(entry.Name()) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
