package project

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"lathe/internal/progress"
)

const (
	lockFile   = "lock"
	ignoreFile = ".gitignore"
	lockRetry  = 25 * time.Millisecond
)

// Lock makes calls that change the project take turns, also between processes. The kernel
// releases it when a process dies. Readers need no lock, since files are replaced in one step.
func (p *Project) Lock(ctx context.Context, report progress.Func) (unlock func(), err error) {
	if err := os.MkdirAll(p.dataDir(), 0o777); err != nil {
		return nil, fmt.Errorf("lathe keeps its results in the project, which must be writable: %w", err)
	}
	if path := filepath.Join(p.dataDir(), ignoreFile); !exists(path) {
		if err := WriteFile(path, []byte("*\n")); err != nil {
			return nil, err
		}
	}
	return acquire(ctx, filepath.Join(p.dataDir(), lockFile), func() {
		report.Report(0, 0, "waiting for another call that is changing %s", p.Root)
	})
}

func acquire(ctx context.Context, path string, onWait func()) (unlock func(), err error) {
	lock := flock.New(path, flock.SetPermissions(0o666))
	held, err := lock.TryLock()
	if err == nil && !held {
		onWait()
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}
