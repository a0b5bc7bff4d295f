package store

import (
	"fmt"
	"os"

	"lathe/internal/base/disk"
)

// DamagedSuffix ends the name of a file that was set aside.
const DamagedSuffix = ".damaged"

// Lasting names the entries of a store that a reset keeps: the user's data, and the snapshots that it may refer to.
func Lasting() []string { return []string{Ledger.file, IDs.file, Scopes.file, snapshotFolder} }

// Remove deletes one of lathe's own files.
func (s Store) Remove(f Format) error { return os.RemoveAll(s.pathOf(f)) }

// SetAside gives a damaged file a name of its own, which it returns, so that work can go on and nothing is lost.
func (s Store) SetAside(f Format) (string, error) {
	path := s.pathOf(f) + DamagedSuffix
	for n := 2; disk.Exists(path); n++ {
		path = fmt.Sprintf("%s.%d%s", s.pathOf(f), n, DamagedSuffix)
	}
	return path, os.Rename(s.pathOf(f), path)
}
