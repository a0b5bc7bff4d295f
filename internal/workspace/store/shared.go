package store

import (
	"os"
	"path/filepath"
	"slices"

	"lathe/cache"
	"lathe/internal/base/bytejson"
	"lathe/internal/base/disk"
	"lathe/internal/base/remedy"
	"lathe/internal/base/version"
)

// LoadShared is Load through the caller's cache, keyed by the file's content and by the build that decodes it.
// Other calls may hold the same value, so it must not be changed. It is nil if there is no such file.
func LoadShared[T any](s Store, kind cache.Kind[*T], f Format) (*T, error) {
	path := s.pathOf(f)
	content, found, err := readIfPresent(path)
	if !found {
		return nil, err
	}
	return kind.Memo(s.Cache, cache.KeyOf([]byte(version.Checksum()), content), func() (*T, error) {
		value := new(T)
		return value, f.decode(path, content, value)
	})
}

func (s Store) indexDir() string { return filepath.Join(s.Dir, "indexes") }

// SaveIndex writes a large value under its own hash, which it returns. Since that names the
// content, a cached index is served without reading the file.
func (s Store) SaveIndex(value any) (string, error) {
	content, err := bytejson.Marshal(envelope[any]{indexFormat.version, value})
	if err != nil {
		return "", err
	}
	hash := disk.Hash(content)
	return hash, disk.WriteFile(filepath.Join(s.indexDir(), hash), content)
}

// LoadIndex returns what SaveIndex wrote, shared as by LoadShared.
func LoadIndex[T any](s Store, kind cache.Kind[*T], hash string) (*T, error) {
	return kind.Memo(s.Cache, cache.KeyOf(version.Checksum(), hash), func() (*T, error) {
		path := filepath.Join(s.indexDir(), filepath.Base(hash))
		content, err := os.ReadFile(path)
		if err != nil || disk.Hash(content) != hash {
			return nil, remedy.Error("an index is missing from ", s.indexDir(), " or damaged: ", remedy.Reanalyze)
		}
		value := new(T)
		return value, indexFormat.decode(path, content, value)
	})
}

// PruneIndexes deletes all indexes but those with the given hashes.
func (s Store) PruneIndexes(keep ...string) {
	prune(s.indexDir(), func(hash string) bool { return slices.Contains(keep, hash) })
}
