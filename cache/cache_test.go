package cache

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"math/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/quick"
	"testing/synctest"
	"time"
)

// writerDir makes the test binary a process that writes to a store until it is killed.
const writerDir = "LATHE_TEST_CACHE_WRITER"

var texts = Kind[string]{Name: "text", Version: 1}

func TestMain(m *testing.M) {
	if dir := os.Getenv(writerDir); dir != "" {
		c := must(Open(dir, DefaultBudget, func(message string) { panic(message) }))
		for i := 0; ; i++ {
			texts.Put(c, numbered(i), text(i, 100), 0)
			fmt.Println(i)
		}
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func numbered(i int) Key      { return KeyOf(strconv.Itoa(i)) }
func text(i, size int) string { return strconv.Itoa(i) + strings.Repeat("x", size) }

// open returns a cache without a memory tier, so that every read reaches Badger.
func open(t *testing.T, dir string, budget int64) (c *Cache, warnings *[]string) {
	warnings = new([]string)
	c = must(Open(dir, budget, func(message string) { *warnings = append(*warnings, message) }))
	c.memory.budget = 0
	t.Cleanup(func() { _ = c.Close() })
	return c, warnings
}

func TestEntriesLastAcrossRestartsUntilCleared(t *testing.T) {
	dir := t.TempDir()
	c, _ := open(t, dir, MinBudget)
	texts.Put(c, KeyOf("a", "b"), "kept", 0)
	texts.Put(c, KeyOf("hour"), "kept", time.Hour)
	texts.Put(c, KeyOf("expired"), "gone", -time.Second)
	if _, err := Open(dir, MinBudget, nil); !errors.Is(err, ErrInUse) {
		t.Errorf("a second Open gave %v", err)
	}
	must(0, c.Close())

	c, _ = open(t, dir, MinBudget)
	for key, want := range map[Key]string{KeyOf("a", "b"): "kept", KeyOf("hour"): "kept", KeyOf("expired"): "", KeyOf("ab"): "", KeyOf("ab", ""): ""} {
		if got, found := texts.Get(c, key); got != want || found != (want != "") {
			t.Errorf("got %q, %v, want %q", got, found, want)
		}
	}
	if _, found := (Kind[string]{Name: "text", Version: 2}).Get(c, KeyOf("hour")); found {
		t.Error("another version found the entry")
	}
	if stats := c.Stats(); stats.Entries["text"] != 3 || stats.Hits != 2 || stats.Misses != 4 {
		t.Errorf("the statistics are %+v", stats)
	}
	must(0, c.Clear())
	if _, found := texts.Get(c, KeyOf("hour")); found || len(c.Stats().Entries) > 0 {
		t.Error("an entry survived Clear")
	}
}

func TestMemoSharesValuesButNotErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := InMemory()
		var runs, failures atomic.Int32
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() {
				got, err := texts.Memo(c, KeyOf("k"), func() (string, error) {
					time.Sleep(time.Second)
					if runs.Add(1) == 1 {
						return "", errors.New("cancelled")
					}
					return "made", nil
				})
				if err != nil {
					failures.Add(1)
				} else if got != "made" {
					t.Errorf("got %q", got)
				}
			})
		}
		if callers.Wait(); runs.Load() != 2 || failures.Load() != 1 {
			t.Errorf("%d computations and %d failures", runs.Load(), failures.Load())
		}
		texts.Put(c, KeyOf("k"), "brief", time.Minute)
		time.Sleep(time.Minute)
		if _, found := texts.Get(c, KeyOf("k")); found {
			t.Error("an entry outlived its time")
		}
	})
}

func TestMemoryStaysWithinItsBudget(t *testing.T) {
	const budget = 100_000
	m := newMemory(budget)
	holds := func(id uint8, size uint16) bool {
		name := strconv.Itoa(int(id % 16))
		m.put(name, size, 2*int(size), 0)
		var sum int64
		for _, entry := range m.entries.Values() {
			sum += entry.size
		}
		fits := 2*int(size)+entryOverhead <= budget
		return sum == m.size() && sum <= budget && (m.get(name) == size) == fits
	}
	if err := quick.Check(holds, &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

// files returns the regular files under dir with their nominal sizes, holes included.
func files(dir string) (paths []string, total int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths, total = append(paths, path), total+info.Size()
		}
		return nil
	})
	return paths, total
}

func TestBudgetHoldsUnderChurnAndKeepsWhatIsUsed(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewSource(1))
	c, warnings := open(t, dir, MinBudget)
	texts.Put(c, KeyOf("hot"), "hot", 0)
	for i, written := 0, 0; written < 3*MinBudget; i++ {
		content := make([]byte, random.Intn(1<<random.Intn(21))*9/10)
		c.disk.put(texts.id(numbered(i)), record{content: content})
		written += len(content)
		if _, total := files(dir); total > MinBudget {
			t.Fatalf("%d bytes on disk after %d entries", total, i)
		}
		if _, found := texts.Get(c, KeyOf("hot")); !found {
			t.Fatalf("the entry in use was lost after %d entries", i)
		}
	}
	if _, found := c.disk.get(texts.id(numbered(0))); found || len(*warnings) > 0 {
		t.Errorf("the oldest entry was found: %v, with warnings %q", found, *warnings)
	}
	texts.Put(c, KeyOf("huge"), text(0, MinBudget/32), 0)
	if len(*warnings) != 1 || !strings.Contains((*warnings)[0], "--cache-size") {
		t.Errorf("an oversized entry gave %q", *warnings)
	}
}

func TestASmallerBudgetTakesEffectOnOpening(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c, _ := open(t, dir, DefaultBudget)
	for i := range 5 {
		c.disk.put(texts.id(numbered(i)), record{content: make([]byte, MinBudget/4)})
	}
	must(0, c.Close())
	open(t, dir, MinBudget)
	if _, total := files(dir); total > MinBudget {
		t.Errorf("%d bytes on disk", total)
	}
}

func TestAKilledWriterLosesNothing(t *testing.T) {
	t.Parallel()
	const written = 500
	dir := t.TempDir()
	writer := exec.Command(must(os.Executable()))
	writer.Env, writer.Stderr = []string{writerDir + "=" + dir}, os.Stderr
	lines := bufio.NewScanner(must(writer.StdoutPipe()))
	must(0, writer.Start())
	for lines.Scan() && lines.Text() != strconv.Itoa(written) {
	}
	must(0, writer.Process.Kill())
	_ = writer.Wait()
	// The moment between creating a log and sizing it is too short to hit by chance.
	must(0, os.WriteFile(filepath.Join(dir, storeFolder, "1", "00099.mem"), nil, 0o600))

	c, warnings := open(t, dir, DefaultBudget)
	for i := range written {
		if got, _ := texts.Get(c, numbered(i)); got != text(i, 100) {
			t.Fatalf("entry %d is %q, with warnings %q", i, got, *warnings)
		}
	}
}

func TestDamageNeverGivesAWrongValue(t *testing.T) {
	t.Parallel()
	const entries = 20
	pristine := t.TempDir()
	c, _ := open(t, pristine, MinBudget)
	for i := range entries {
		texts.Put(c, numbered(i), text(i, 500), 0)
	}
	must(0, c.Close())
	paths, _ := files(filepath.Join(pristine, storeFolder))
	random, rebuilt := rand.New(rand.NewSource(1)), 0
	for _, path := range paths {
		for name, damage := range map[string]func([]byte) []byte{
			"garbage":  func(b []byte) []byte { random.Read(b); return b },
			"zeroes":   func(b []byte) []byte { clear(b); return b },
			"cut":      func(b []byte) []byte { return b[:len(b)/2] },
			"empty":    func([]byte) []byte { return nil },
			"one byte": func(b []byte) []byte { b[len(b)/3] ^= 0x55; return b },
		} {
			dir := t.TempDir()
			must(0, os.CopyFS(dir, os.DirFS(pristine)))
			must(0, os.WriteFile(dir+strings.TrimPrefix(path, pristine), damage(must(os.ReadFile(path))), 0o600))
			c, warnings := open(t, dir, MinBudget)
			for i := range entries {
				want := text(i, 500)
				got := must(texts.Memo(c, numbered(i), func() (string, error) { return want, nil }))
				if again, _ := texts.Get(c, numbered(i)); got != want || again != want {
					t.Fatalf("%s, %s: entry %d is %.20q, then %.20q", filepath.Base(path), name, i, got, again)
				}
			}
			if _, err := os.Stat(filepath.Join(dir, damagedFolder)); (err == nil) != (len(*warnings) == 1) {
				t.Errorf("%s, %s: warnings %q, and the damaged copy: %v", filepath.Base(path), name, *warnings, err)
			}
			rebuilt += len(*warnings)
			must(0, c.Close())
		}
	}
	if rebuilt == 0 {
		t.Error("no damage was noticed")
	}
}

func FuzzUnseal(f *testing.F) {
	f.Add("id", record{[]byte("content"), 7}.seal("id"))
	f.Add("other", record{}.seal("id"))
	f.Fuzz(func(t *testing.T, id string, sealed []byte) {
		if r, err := unseal(id, sealed); err == nil && string(r.seal(id)) != string(sealed) {
			t.Errorf("%q was read as %+v", sealed, r)
		}
	})
}
