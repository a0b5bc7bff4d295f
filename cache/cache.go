// Package cache keeps values that are costly to make, by the content they were made from.
//
// Any entry may vanish at any time, and a fault of the store is a miss, so callers never handle
// one. Decoded values are kept in bounded memory. A cache from Open also keeps their JSON in Badger,
// within a budget on disk. A nil *Cache keeps nothing. All of it is safe for concurrent use.
package cache

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"lathe/internal/base/bytejson"
)

// Key identifies everything that a value depends on.
type Key [sha256.Size]byte

// KeyOf hashes parts so that no two lists of them collide.
func KeyOf[Part string | []byte](parts ...Part) Key {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:", len(part))
		hash.Write([]byte(part))
	}
	return Key(hash.Sum(nil))
}

// Cache holds entries of every Kind.
type Cache struct {
	memory *memory
	// disk is nil for a cache from InMemory.
	disk         *disk
	flights      singleflight.Group
	hits, misses atomic.Int64
}

// InMemory returns a cache that touches no file and takes no lock.
func InMemory() *Cache {
	return &Cache{memory: newMemory(MemoryBudget)}
}

// Open returns a cache that lasts in dir and takes at most budget bytes there. One process at a
// time may have it open; others get ErrInUse. warn is told when the store is damaged or refuses a write.
func Open(dir string, budget int64, warn func(message string)) (*Cache, error) {
	d, err := openDisk(dir, budget, warn)
	if err != nil {
		return nil, err
	}
	return &Cache{memory: newMemory(MemoryBudget), disk: d}, nil
}

// Close releases the store. The cache goes on working in memory.
func (c *Cache) Close() error {
	if c.disk == nil {
		return nil
	}
	return c.disk.close()
}

// Clear removes every entry.
func (c *Cache) Clear() error {
	c.memory.clear()
	if c.disk == nil {
		return nil
	}
	return c.disk.clear()
}

// Stats describes a cache. Hits and Misses count from when it was opened.
type Stats struct {
	// Entries counts the entries on disk by the name of their Kind.
	Entries map[string]int64
	// DiskBudget is zero for a cache that is only in memory.
	DiskBytes, DiskBudget int64
	MemoryBytes           int64
	Hits, Misses          int64
}

// Stats reads every key on disk.
func (c *Cache) Stats() Stats {
	stats := Stats{MemoryBytes: c.memory.size(), Hits: c.hits.Load(), Misses: c.misses.Load()}
	if c.disk != nil {
		stats.Entries, stats.DiskBytes, stats.DiskBudget = c.disk.count(), diskUsage(c.disk.dir), c.disk.budget
	}
	return stats
}

// Kind is one family of entries. T must survive encoding/json. Values are shared between callers,
// so nobody may change one.
type Kind[T any] struct {
	// Name has no slash.
	Name string
	// Version changes whenever T or the way to compute it does.
	Version int
}

func (k Kind[T]) id(key Key) string {
	return k.Name + "/" + strconv.Itoa(k.Version) + "/" + string(key[:])
}

// Get returns the value stored under key.
func (k Kind[T]) Get(c *Cache, key Key) (value T, found bool) {
	if c == nil {
		return value, false
	}
	if value, found = k.load(c, k.id(key)); found {
		c.hits.Add(1)
	} else {
		c.misses.Add(1)
	}
	return value, found
}

func (k Kind[T]) load(c *Cache, id string) (T, bool) {
	if value, found := c.memory.get(id).(T); found {
		return value, true
	}
	var value, none T
	if c.disk == nil {
		return none, false
	}
	stored, found := c.disk.get(id)
	if !found || bytejson.Unmarshal(stored.content, &value) != nil {
		return none, false
	}
	c.memory.put(id, value, len(stored.content), stored.expires)
	return value, true
}

// Put stores a value for the given time, or for as long as there is room if that is zero.
// It panics if the value cannot be encoded for a reason that lies in its type.
func (k Kind[T]) Put(c *Cache, key Key, value T, lifetime time.Duration) {
	if c == nil {
		return
	}
	content, err := bytejson.Marshal(value)
	if _, unfit := errors.AsType[*json.UnsupportedTypeError](err); unfit {
		panic(fmt.Sprintf("cache kind %s: %v", k.Name, err))
	} else if err != nil {
		return
	}
	var expires expiry
	if lifetime != 0 {
		expires = expiry(time.Now().Add(lifetime).UnixMilli())
	}
	c.memory.put(k.id(key), value, len(content), expires)
	if c.disk != nil {
		c.disk.put(k.id(key), record{content, expires})
	}
}

// Memo returns the value under key, computing and storing it if need be. Callers that ask at the
// same time share one computation. An error is neither stored nor shared, since it may be no more
// than one caller's cancellation.
func (k Kind[T]) Memo(c *Cache, key Key, compute func() (T, error)) (T, error) {
	if c == nil {
		return compute()
	}
	if value, found := k.Get(c, key); found {
		return value, nil
	}
	for {
		mine := false
		shared, err, _ := c.flights.Do(k.id(key), func() (any, error) {
			mine = true
			if value, found := c.memory.get(k.id(key)).(T); found {
				return value, nil // A flight ended since the miss.
			}
			value, err := compute()
			if err == nil {
				k.Put(c, key, value, 0)
			}
			return value, err
		})
		if err == nil || mine {
			value, _ := shared.(T)
			return value, err
		}
	}
}

// expiry is a time in Unix milliseconds, or zero for never.
type expiry int64

func (e expiry) passed() bool {
	return e != 0 && time.Now().UnixMilli() >= int64(e)
}
