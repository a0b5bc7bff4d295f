package project

import (
	"fmt"
	"os"
	"path/filepath"
)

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
		return nil, fmt.Errorf("the analysed copy of a source is missing from %s: call gather_data with force", p.snapshotDir())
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
