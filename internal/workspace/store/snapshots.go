package store

import (
	"os"
	"path/filepath"

	"lathe/internal/base/disk"
	"lathe/internal/base/remedy"
)

const snapshotFolder = "sources"

func (s Store) snapshotDir() string {
	return filepath.Join(s.Dir, snapshotFolder)
}

// SaveSnapshot keeps a source as it was analysed, under its Hash.
func (s Store) SaveSnapshot(content []byte) error {
	return disk.WriteFile(filepath.Join(s.snapshotDir(), disk.Hash(content)), content)
}

// HasSnapshot reports whether a source with the given Hash is kept.
func (s Store) HasSnapshot(hash string) bool {
	return disk.Exists(filepath.Join(s.snapshotDir(), filepath.Base(hash)))
}

// Snapshot returns the source with the given Hash.
func (s Store) Snapshot(hash string) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(s.snapshotDir(), filepath.Base(hash)))
	if err != nil || disk.Hash(content) != hash {
		return nil, remedy.Error("the analysed copy of a source is missing from ", s.snapshotDir(), ": ", remedy.Reanalyze)
	}
	return content, nil
}

// PruneSnapshots deletes the snapshots whose hashes are not in keep.
func (s Store) PruneSnapshots(keep map[string]bool) {
	prune(s.snapshotDir(), func(hash string) bool { return keep[hash] })
}

func prune(dir string, keep func(name string) bool) {
	entries, _ := os.ReadDir(dir) // A leftover only wastes space.
	for _, entry := range entries {
		if !keep(entry.Name()) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
