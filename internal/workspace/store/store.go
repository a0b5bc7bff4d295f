// Package store keeps lathe's own files of a project, under .discopop/lathe: versioned data, indexes and
// snapshots of sources. Each is replaced in one step, so readers need no lock.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lathe/cache"
	"lathe/internal/base/bytejson"
	"lathe/internal/base/disk"
	"lathe/internal/base/remedy"
)

// Store is one project's folder, which need not exist yet.
type Store struct {
	Dir string
	// Cache may be nil, which keeps nothing.
	Cache *cache.Cache
}

// Format is one of the files under .discopop/lathe. Its version rises whenever it changes its meaning.
type Format struct {
	file    string
	version int
}

// The user's data cannot be made again, so each new version comes with a Migration.
var (
	Ledger = Format{"applied.json", 2}
	IDs    = Format{"ids.json", 1}
	Scopes = Format{"scopes.json", 1}
)

// Derived data is made again from the sources.
var (
	Analysis    = Format{"analysis.json", 1}
	Search      = Format{"tuning.json", 1}
	Repairs     = Format{"repairs.json", 1}
	indexFormat = Format{version: 1}
)

// Migration turns the data of one version into that of the next.
type Migration func(data json.RawMessage) (any, error)

// ErrDamaged is for a file that no lathe wrote that way.
var ErrDamaged = errors.New("is damaged")

// NewerError is for data that only a later lathe understands.
type NewerError struct {
	Path        string
	Found, Read int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s was written by a newer lathe (format version %d, and this one reads up to %d), so it was left alone: upgrade lathe",
		e.Path, e.Found, e.Read)
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

func (s Store) pathOf(f Format) string { return filepath.Join(s.Dir, f.file) }

// Save writes one of lathe's own files.
func (s Store) Save(f Format, value any) error {
	content, err := bytejson.Marshal(envelope[any]{f.version, value})
	if err != nil {
		return err
	}
	return disk.WriteFile(s.pathOf(f), content)
}

// Has reports whether the file exists.
func (s Store) Has(f Format) bool { return disk.Exists(s.pathOf(f)) }

// Load reads what Save wrote, and reports whether the file exists. The first migration is from version 1.
// It changes no file: older data stays as it is until the next Save.
func (s Store) Load(f Format, value any, migrations ...Migration) (found bool, err error) {
	content, found, err := readIfPresent(s.pathOf(f))
	if found {
		err = f.decode(s.pathOf(f), content, value, migrations...)
	}
	return found && err == nil, err
}

// RefuseNewer returns a *NewerError if a later lathe wrote any of the files. Whoever is about to replace one asks first.
func (s Store) RefuseNewer(formats ...Format) error {
	for _, f := range formats {
		var stored struct{ Version int }
		content, _ := os.ReadFile(s.pathOf(f)) // Loading it reports any other fault.
		if json.Unmarshal(content, &stored) == nil && stored.Version > f.version {
			return &NewerError{s.pathOf(f), stored.Version, f.version}
		}
	}
	return nil
}

func readIfPresent(path string) (content []byte, found bool, err error) {
	if content, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return content, err == nil, err
}

func (f Format) decode(path string, content []byte, value any, migrations ...Migration) error {
	var stored envelope[json.RawMessage]
	err := json.Unmarshal(content, &stored)
	if err == nil && stored.Version > f.version {
		return &NewerError{path, stored.Version, f.version}
	}
	for ; err == nil && stored.Version < f.version; stored.Version++ {
		var next any
		if stored.Version < 1 || stored.Version > len(migrations) {
			err = fmt.Errorf("format version %d is unknown", stored.Version)
		} else if next, err = migrations[stored.Version-1](stored.Data); err == nil {
			stored.Data, err = json.Marshal(next)
		}
	}
	if err == nil {
		err = bytejson.Unmarshal(stored.Data, value)
	}
	if err != nil {
		return Damaged(path, err)
	}
	return nil
}

// Damaged returns an ErrDamaged with its cause and its remedy.
func Damaged(what string, cause error) error {
	return remedy.Error(what, " ", ErrDamaged, " (", cause, "): ", remedy.Reset, ", then ", remedy.Analyze.Name())
}
