package cache

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
)

const (
	memTableSize = 1 << 20
	// inlineSize is where values move to the value log. It must exceed the length of Badger's own
	// commit marks, or no write survives a crash.
	inlineSize = 64
)

// generation is one Badger database.
type generation struct {
	number int
	db     *badger.DB
	// used is an upper bound of the space that its entries take.
	used int64
}

func openGeneration(dir string, number int, logFileSize int64) (*generation, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Values go to the value log, so the tree stays small and compacting it takes no room to speak of.
	settings := badger.DefaultOptions(dir).WithLogger(nil).WithMetricsEnabled(false).WithDetectConflicts(false).
		WithMemTableSize(memTableSize).WithNumMemtables(1).WithNumCompactors(2).
		WithValueThreshold(inlineSize).WithValueLogFileSize(logFileSize).
		WithCompression(options.None).WithBlockCacheSize(0)
	g := &generation{number: number}
	err := survive(func() (err error) {
		if err = prepareFiles(dir); err == nil {
			g.db, err = badger.Open(settings)
		}
		return err
	})
	g.used = diskUsage(dir)
	return g, err
}

// prepareFiles deals with what Badger cannot open. It fails on the empty files of a process killed
// while creating them, and it reads tables in goroutines of its own, where damage is a fatal panic.
func prepareFiles(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info()
		if err == nil && info.Size() == 0 {
			err = os.Remove(path)
		} else if err == nil && strings.HasSuffix(path, ".sst") {
			err = checkTable(path)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	return nil
}

func checkTable(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	t, err := table.OpenInMemoryTable(content[:len(content):len(content)], 0, &table.Options{})
	if err != nil {
		return err
	}
	return t.VerifyChecksum()
}

// survive turns a panic, or a fault in a mapped file, into an error.
func survive(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return work()
}

func (g *generation) get(id string) (r record, found bool, err error) {
	err = survive(func() error {
		return g.db.View(func(txn *badger.Txn) error {
			item, err := txn.Get([]byte(id))
			if err != nil {
				return err
			}
			sealed, err := item.ValueCopy(nil)
			if err == nil {
				r, err = unseal(id, sealed)
			}
			return err
		})
	})
	if errors.Is(err, badger.ErrKeyNotFound) {
		return record{}, false, nil
	}
	return r, err == nil, err
}

func (g *generation) put(id string, r record) error {
	g.used += r.charge()
	return g.db.Update(func(txn *badger.Txn) error { return txn.Set([]byte(id), r.seal(id)) })
}

func (g *generation) eachID(visit func(id string)) error {
	return survive(func() error {
		return g.db.View(func(txn *badger.Txn) error {
			keys := txn.NewIterator(badger.IteratorOptions{})
			defer keys.Close()
			for keys.Rewind(); keys.Valid(); keys.Next() {
				visit(string(keys.Item().Key()))
			}
			return nil
		})
	})
}

func (g *generation) close() error {
	return survive(g.db.Close)
}

// record is an entry as stored. It carries a checksum of its own, because Badger answers a value
// that it cannot read with an empty one and no error.
type record struct {
	content []byte
	expires expiry
}

const checksumSize, expirySize = 4, 8

func (r record) charge() int64 {
	return int64(len(r.content)) + entryOverhead
}

func checksum(id string, body []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(id)), crc32.IEEETable, body)
}

func (r record) seal(id string) []byte {
	sealed := make([]byte, checksumSize, checksumSize+expirySize+len(r.content))
	sealed = append(binary.BigEndian.AppendUint64(sealed, uint64(r.expires)), r.content...)
	binary.BigEndian.PutUint32(sealed, checksum(id, sealed[checksumSize:]))
	return sealed
}

func unseal(id string, sealed []byte) (record, error) {
	if len(sealed) < checksumSize+expirySize || binary.BigEndian.Uint32(sealed) != checksum(id, sealed[checksumSize:]) {
		return record{}, errors.New("an entry fails its checksum")
	}
	return record{sealed[checksumSize+expirySize:], expiry(binary.BigEndian.Uint64(sealed[checksumSize:]))}, nil
}
