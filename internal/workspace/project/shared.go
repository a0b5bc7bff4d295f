package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"lathe/cache"
	"lathe/internal/base/bytejson"
	"lathe/internal/base/version"
)

// LoadShared is Load through the caller's cache, keyed by the file's content and by the build that decodes it.
// Other calls may hold the same value, so it must not be changed. It is nil if there is no such file.
func LoadShared[T any](p *Project, kind cache.Kind[*T], f Format) (*T, error) {
	path := p.pathOf(f)
	content, found, err := readIfPresent(path)
	if !found {
		return nil, err
	}
	return kind.Memo(p.Cache, cache.KeyOf([]byte(version.Checksum()), content), func() (*T, error) {
		value := new(T)
		return value, f.decode(path, content, value)
	})
}

func (p *Project) indexDir() string { return filepath.Join(p.dataDir(), "indexes") }

// StoreIndex writes a large value under its own hash, which it returns. Since that names the
// content, a cached index is served without reading the file.
func (p *Project) StoreIndex(value any) (string, error) {
	content, err := bytejson.Marshal(envelope[any]{indexFormat.version, value})
	if err != nil {
		return "", err
	}
	hash := Hash(content)
	return hash, WriteFile(filepath.Join(p.indexDir(), hash), content)
}

// LoadIndex returns what StoreIndex wrote, shared as by LoadShared.
func LoadIndex[T any](p *Project, kind cache.Kind[*T], hash string) (*T, error) {
	return kind.Memo(p.Cache, cache.KeyOf(version.Checksum(), hash), func() (*T, error) {
		path := filepath.Join(p.indexDir(), filepath.Base(hash))
		content, err := os.ReadFile(path)
		if err != nil || Hash(content) != hash {
			return nil, fmt.Errorf("an index is missing from %s or damaged: call gather_data with force", p.indexDir())
		}
		value := new(T)
		return value, indexFormat.decode(path, content, value)
	})
}

// PruneIndexes deletes all indexes but those with the given hashes.
func (p *Project) PruneIndexes(keep ...string) {
	prune(p.indexDir(), func(hash string) bool { return slices.Contains(keep, hash) })
}
