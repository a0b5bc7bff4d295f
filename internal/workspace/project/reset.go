package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const damagedSuffix = ".damaged"

// RemoveResults deletes what can be made again, but for the snapshots. It keeps the configurations, the user's
// data, and what DiscoPoP needs to roll its own patches back. The caller holds the lock.
func (p *Project) RemoveResults() error {
	kept := []string{"project", "lathe"}
	if applied, err := p.AppliedByDiscoPoP(); err != nil || len(applied) > 0 {
		kept = append(kept, discoPoPPatchFiles...)
	}
	var faults []error
	for dir, keep := range map[string][]string{
		filepath.Join(p.Root, Folder): kept,
		p.dataDir():                   {lockFile, ignoreFile, Ledger.file, IDs.file, Scopes.file, filepath.Base(p.snapshotDir())},
	} {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, err)
		}
		for _, entry := range entries {
			if !slices.Contains(keep, entry.Name()) && !strings.HasSuffix(entry.Name(), damagedSuffix) {
				faults = append(faults, os.RemoveAll(filepath.Join(dir, entry.Name())))
			}
		}
	}
	reports := filepath.Join(p.Root, Folder, "project", "reports")
	return errors.Join(append(faults, os.RemoveAll(p.runsPath()), os.RemoveAll(reports))...)
}

// Remove deletes one of lathe's own files.
func (p *Project) Remove(f Format) error { return os.RemoveAll(p.pathOf(f)) }

// SetAside gives a damaged file a name of its own, which it returns, so that work can go on and nothing is lost.
func (p *Project) SetAside(f Format) (string, error) {
	path := p.pathOf(f) + damagedSuffix
	for n := 2; exists(path); n++ {
		path = fmt.Sprintf("%s.%d%s", p.pathOf(f), n, damagedSuffix)
	}
	return path, os.Rename(p.pathOf(f), path)
}
