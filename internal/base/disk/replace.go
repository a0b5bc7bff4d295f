package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Replacement is the next content of one of the user's files, which keeps its mode, its owner and its links.
// The caller holds the project's lock, so the temporary file can have a name that RemoveStaged finds after a crash.
type Replacement struct {
	// Linked is set for a file with further hard links. It is overwritten in place, so a crash can leave half of it.
	Linked   bool
	ReadOnly bool

	path, staged string
	old          unix.Stat_t
	mode         fs.FileMode
	content      []byte
}

// stagedPaths returns the file behind a path, and where its next content is written first.
func stagedPaths(path string) (file, staged string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path, filepath.Join(filepath.Dir(path), ".lathe-"+Hash([]byte(filepath.Base(path))))
}

// NewReplacement looks at a file, and writes nothing yet.
func NewReplacement(path string, content []byte) (*Replacement, error) {
	r := &Replacement{content: content}
	r.path, r.staged = stagedPaths(path)
	if err := unix.Stat(r.path, &r.old); err != nil {
		return nil, err
	}
	r.mode = fs.FileMode(r.old.Mode).Perm()
	r.Linked, r.ReadOnly = r.old.Nlink > 1, r.mode&0o200 == 0
	return r, nil
}

// Stage writes the content beside the file, which is where a full disk shows. The caller ends with RemoveStaged.
func (r *Replacement) Stage() error {
	file, err := os.OpenFile(r.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if file.Chown(int(r.old.Uid), int(r.old.Gid)) != nil {
		_ = file.Chown(-1, int(r.old.Gid)) // Only root may give a file away.
	}
	_, err = file.Write(r.content)
	return errors.Join(err, file.Chmod(r.mode), file.Sync(), file.Close())
}

// Install puts the staged content in the file's place.
func (r *Replacement) Install() (err error) {
	if !r.Linked {
		return os.Rename(r.staged, r.path)
	}
	RemoveStaged(r.path) // It held the room that the file may now need.
	if r.ReadOnly {
		if err := os.Chmod(r.path, r.mode|0o200); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.Chmod(r.path, r.mode)) }()
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.Write(r.content); err == nil {
		err = file.Truncate(int64(len(r.content)))
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// RemoveStaged removes what Stage left beside a file.
func RemoveStaged(path string) {
	_, staged := stagedPaths(path)
	_ = os.Remove(staged) // There is seldom one.
}
