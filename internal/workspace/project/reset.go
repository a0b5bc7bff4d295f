package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lathe/internal/workspace/store"
)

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
		p.dataDir():                   append(store.Lasting(), lockFile, ignoreFile),
	} {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, err)
		}
		for _, entry := range entries {
			if !slices.Contains(keep, entry.Name()) && !strings.HasSuffix(entry.Name(), store.DamagedSuffix) {
				faults = append(faults, os.RemoveAll(filepath.Join(dir, entry.Name())))
			}
		}
	}
	reports := filepath.Join(p.Root, Folder, "project", "reports")
	return errors.Join(append(faults, os.RemoveAll(p.runsPath()), os.RemoveAll(reports))...)
}
