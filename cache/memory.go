package cache

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// MemoryBudget bounds the decoded values, each counted at the size of its JSON.
	MemoryBudget = 64 << 20
	// entryOverhead is a generous charge for an entry's key and bookkeeping, in memory or on disk.
	entryOverhead = 512
)

// memory holds decoded values, and drops the least recently used.
type memory struct {
	mutex        sync.Mutex
	entries      *simplelru.LRU[string, decoded]
	used, budget int64
}

type decoded struct {
	value   any
	size    int64
	expires expiry
}

func newMemory(budget int64) *memory {
	m := &memory{budget: budget}
	// The library bounds only the count, and fails only for a count below one.
	m.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ string, gone decoded) { m.used -= gone.size })
	return m
}

// get returns nil for a miss.
func (m *memory) get(id string) any {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	entry, _ := m.entries.Get(id)
	if entry.expires.passed() {
		m.entries.Remove(id)
		return nil
	}
	return entry.value
}

func (m *memory) put(id string, value any, encodedSize int, expires expiry) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.entries.Remove(id)
	entry := decoded{value, int64(encodedSize) + entryOverhead, expires}
	if entry.size > m.budget {
		return
	}
	m.entries.Add(id, entry)
	for m.used += entry.size; m.used > m.budget; {
		m.entries.RemoveOldest()
	}
}

func (m *memory) clear() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.entries.Purge()
}

func (m *memory) size() int64 {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.used
}
