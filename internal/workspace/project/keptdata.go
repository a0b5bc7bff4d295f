package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A large file that a copy leaves unchanged is moved aside, and into the next copy. Unlike a link,
// it belongs to one copy at a time, so a program that writes it harms neither the user nor another copy.
const (
	minKeptSize  = 32 << 10
	maxKeptBytes = 8 << 30
	// A second write within the file system's time step would leave the same stamp.
	coarsestTimeStep = 2 * time.Second
	maxUnusedAge     = 14 * 24 * time.Hour
)

// dataFile is a large file of a copy, with its stamp from before any script ran.
type dataFile struct{ key, path, stamp string }

// stampOf returns a text that every change to a file alters, and the time of the last one.
func stampOf(path string) (string, time.Time) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return "", time.Now()
	}
	return fmt.Sprint(stat.Dev, stat.Ino, stat.Size, stat.Mode, stat.Mtim, stat.Ctim), time.Unix(stat.Ctim.Unix())
}

func (s *Scratch) keptDir() string {
	home, _ := Home(s.project.Env) // The copy could not have been made without one.
	return filepath.Join(home, "data")
}

// dataKey names the content that a file has in this copy. It is empty for a file that is not to be kept.
func (s *Scratch) dataKey(e entry) string {
	if e.info.Size() < minKeptSize || IsBuildFile(e.path) || e.info.Mode()&0o111 != 0 && e.info.Size() <= maxRedirectedSize {
		return ""
	}
	path, _ := filepath.EvalSymlinks(e.path) // A file that is gone has no stamp.
	stamp, changed := stampOf(path)
	if time.Since(changed) < coarsestTimeStep {
		return ""
	}
	if e.info.Size() <= maxRedirectedSize {
		stamp += fmt.Sprint(s.redirector)
	}
	return Hash([]byte(s.prefix + e.path + "\x00" + stamp))
}

func (s *Scratch) takeData(key, target string) bool {
	return key != "" && os.Rename(filepath.Join(s.keptDir(), key), target) == nil
}

func (s *Scratch) noteData(key, target string) {
	if key == "" {
		return
	}
	if stamp, _ := stampOf(target); stamp != "" {
		s.data = append(s.data, dataFile{key, target, stamp})
	}
}

// keepData moves the unchanged large files aside. A failure only costs a later copy.
func (s *Scratch) keepData() {
	dir := s.keptDir()
	if len(s.data) > 0 && os.MkdirAll(dir, 0o700) != nil {
		return
	}
	for _, file := range s.data {
		if stamp, _ := stampOf(file.path); stamp == file.stamp && os.Chtimes(file.path, time.Time{}, time.Now()) == nil {
			_ = os.Rename(file.path, filepath.Join(dir, file.key))
		}
	}
	Trim(dir, maxKeptBytes)
}

// Trim deletes the files of a cache folder that were modified longest ago, until it fits a size and none is two weeks old.
func Trim(dir string, maxBytes int64) {
	entries, _ := os.ReadDir(dir) // A missing cache is an empty one.
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if maxBytes -= file.Size(); maxBytes < 0 || time.Since(file.ModTime()) > maxUnusedAge {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
