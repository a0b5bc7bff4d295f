package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"lathe/internal/base/disk"
	"lathe/internal/base/home"
	"lathe/internal/workspace/project"
)

// A large file that a copy leaves unchanged is moved aside, and into the next copy. Unlike a link,
// it belongs to one copy at a time, so a program that writes it harms neither the user nor another copy.
const (
	minKeptSize  = 32 << 10
	maxKeptBytes = 8 << 30
	// A second write within the file system's time step would leave the same stamp.
	coarsestTimeStep = 2 * time.Second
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

func (s *Copy) keptDir() string {
	state, _ := home.Dir(s.project.Env) // The copy could not have been made without one.
	return filepath.Join(state, "data")
}

// dataKey names the content that a file has in this copy. It is empty for a file that is not to be kept.
func (s *Copy) dataKey(e project.Entry) string {
	if e.Info.Size() < minKeptSize || project.IsBuildFile(e.Path) || e.Info.Mode()&0o111 != 0 && e.Info.Size() <= project.MaxTextSize {
		return ""
	}
	path, _ := filepath.EvalSymlinks(e.Path) // A file that is gone has no stamp.
	stamp, changed := stampOf(path)
	if time.Since(changed) < coarsestTimeStep {
		return ""
	}
	if e.Info.Size() <= project.MaxTextSize {
		stamp += fmt.Sprint(s.redirector)
	}
	return disk.Hash([]byte(s.prefix + e.Path + "\x00" + stamp))
}

func (s *Copy) takeData(key, target string) bool {
	return key != "" && os.Rename(filepath.Join(s.keptDir(), key), target) == nil
}

func (s *Copy) noteData(key, target string) {
	if key == "" {
		return
	}
	if stamp, _ := stampOf(target); stamp != "" {
		s.data = append(s.data, dataFile{key, target, stamp})
	}
}

// keepData moves the unchanged large files aside. A failure only costs a later copy.
func (s *Copy) keepData() {
	dir := s.keptDir()
	if len(s.data) > 0 && os.MkdirAll(dir, 0o700) != nil {
		return
	}
	for _, file := range s.data {
		if stamp, _ := stampOf(file.path); stamp == file.stamp && os.Chtimes(file.path, time.Time{}, time.Now()) == nil {
			_ = os.Rename(file.path, filepath.Join(dir, file.key))
		}
	}
	home.Trim(dir, maxKeptBytes)
}
