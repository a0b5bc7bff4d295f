package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
)

const (
	// MinBudget leaves room for entries beside the files that Badger sizes in advance.
	MinBudget = 32 << 20
	// DefaultBudget is the budget on disk unless the user sets one.
	DefaultBudget = 1 << 30

	storeFolder   = "store"
	damagedFolder = "damaged"
)

// ErrInUse is for a store that another process has open.
var ErrInUse = errors.New("another process has the cache open")

// disk keeps entries in two generations, each a Badger database with half the budget. When the
// young one is full the old one is deleted whole, and an entry read from the old one is copied to
// the young one. Badger's own garbage collection frees space too late to keep a budget.
type disk struct {
	dir    string
	budget int64
	warn   func(string)
	lock   *flock.Flock

	mutex sync.Mutex
	// generations has the young one last. It is empty once the store is closed or has failed.
	generations []*generation
	// asideBytes is the size of the damaged store, which counts against the budget.
	asideBytes int64
}

func openDisk(dir string, budget int64, warn func(string)) (*disk, error) {
	if budget < MinBudget {
		return nil, fmt.Errorf("the cache needs at least %d MiB", MinBudget>>20)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	d := &disk{dir: dir, budget: budget, warn: warn, lock: flock.New(filepath.Join(dir, "lock"))}
	if held, err := d.lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, ErrInUse
	}
	d.asideBytes = diskUsage(filepath.Join(dir, damagedFolder))
	err := d.reopen()
	if err != nil {
		err = d.setAside(err)
	} else if len(d.generations) == 0 {
		err = d.addGeneration()
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

// largestValue is also the size of a value log file, which Badger will not let one value exceed.
func (d *disk) largestValue() int64 {
	return min(d.budget/32, 256<<20)
}

// reserve is what an open database takes beyond its entries: a value log file of twice its
// nominal size, the write-ahead logs and the discard table.
func (d *disk) reserve() int64 {
	return 2*d.largestValue() + 8*memTableSize
}

func (d *disk) generationDir(number int) string {
	return filepath.Join(d.dir, storeFolder, strconv.Itoa(number))
}

// reopen opens the two newest generations, unless the budget has shrunk below them.
func (d *disk) reopen() error {
	entries, err := os.ReadDir(filepath.Join(d.dir, storeFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	for i, number := range numbers {
		dir := d.generationDir(number)
		if i < len(numbers)-2 || diskUsage(dir) > d.budget/2 {
			if err := os.RemoveAll(dir); err != nil {
				return err
			}
		} else if err := d.open(number); err != nil {
			return err
		}
	}
	return nil
}

func (d *disk) open(number int) error {
	g, err := openGeneration(d.generationDir(number), number, d.largestValue())
	if err == nil {
		d.generations = append(d.generations, g)
	}
	return err
}

// addGeneration starts a young generation, and keeps one old one.
func (d *disk) addGeneration() error {
	if len(d.generations) == 0 {
		return d.open(1)
	}
	young := d.generations[len(d.generations)-1]
	if old := d.generations[0]; old != young {
		d.generations = d.generations[1:]
		_ = old.close() // Its files go anyway.
		if err := os.RemoveAll(d.generationDir(old.number)); err != nil {
			return err
		}
	}
	if err := d.removeAside(); err != nil {
		return err
	}
	return d.open(young.number + 1)
}

func (d *disk) closeGenerations() (err error) {
	for _, g := range d.generations {
		err = errors.Join(err, g.close())
	}
	d.generations = nil
	return err
}

func (d *disk) removeAside() error {
	d.asideBytes = 0
	return os.RemoveAll(filepath.Join(d.dir, damagedFolder))
}

// setAside replaces a damaged store with an empty one, and keeps it until its space is needed.
func (d *disk) setAside(cause error) error {
	_ = d.closeGenerations() // A damaged store may well fail to close.
	aside := filepath.Join(d.dir, damagedFolder)
	if err := errors.Join(d.removeAside(), os.Rename(filepath.Join(d.dir, storeFolder), aside)); err != nil {
		return fmt.Errorf("the cache is damaged (%w) and cannot be set aside: %w", cause, err)
	}
	d.asideBytes = diskUsage(aside)
	reason, _, _ := strings.Cut(strings.TrimSpace(cause.Error()), "\n")
	d.warn(fmt.Sprintf("the cache was damaged (%.200s): moved it to %s and started an empty one", reason, aside))
	return d.addGeneration()
}

func (d *disk) get(id string) (record, bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for i, g := range slices.Backward(d.generations) {
		r, found, err := g.get(id)
		switch {
		case err != nil:
			d.report(d.setAside(err))
			return record{}, false
		case !found:
			continue
		case r.expires.passed():
			return record{}, false
		case i < len(d.generations)-1:
			d.report(d.write(id, r))
		}
		return r, true
	}
	return record{}, false
}

func (d *disk) put(id string, r record) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(d.generations) > 0 {
		d.report(d.write(id, r))
	}
}

func (d *disk) report(err error) {
	if err != nil {
		d.warn("the cache on disk: " + err.Error())
	}
}

func (d *disk) write(id string, r record) error {
	size := r.charge()
	if size > d.largestValue() {
		return fmt.Errorf("an entry of %d bytes is over the limit of %d and stays in memory only: raise --cache-size", size, d.largestValue())
	}
	// Badger writes through mapped files, where a full disk is a fatal signal and not an error.
	var volume syscall.Statfs_t
	if syscall.Statfs(d.dir, &volume) == nil && int64(volume.Bavail)*int64(volume.Bsize) < size+d.reserve() { //nolint:unconvert // The types differ between systems.
		return fmt.Errorf("the disk that holds %s is nearly full, so an entry stays in memory only", d.dir)
	}
	var err error
	if needed := d.generations[len(d.generations)-1].used + size + d.reserve(); needed > d.budget/2 {
		err = d.addGeneration()
	} else if needed+d.asideBytes > d.budget {
		err = d.removeAside()
	}
	if err != nil {
		return err
	}
	return d.generations[len(d.generations)-1].put(id, r)
}

// count returns the number of entries of each kind.
func (d *disk) count() map[string]int64 {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	counts, seen := map[string]int64{}, map[string]bool{}
	for _, g := range d.generations {
		d.report(g.eachID(func(id string) {
			if kind, _, _ := strings.Cut(id, "/"); !seen[id] {
				seen[id] = true
				counts[kind]++
			}
		}))
	}
	return counts
}

func (d *disk) clear() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.lock.Locked() {
		return errors.New("the cache is closed")
	}
	_ = d.closeGenerations() // Their files go anyway.
	if err := errors.Join(d.removeAside(), os.RemoveAll(filepath.Join(d.dir, storeFolder))); err != nil {
		return err
	}
	return d.addGeneration()
}

func (d *disk) close() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return errors.Join(d.closeGenerations(), d.lock.Close())
}

// diskUsage counts the blocks in use under dir, as du does: Badger's open files are sparse.
func diskUsage(dir string) (bytes int64) {
	const blockSize = 512
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) == nil { // A compaction may just have removed the file.
			bytes += stat.Blocks * blockSize
		}
		return nil
	})
	return bytes
}
