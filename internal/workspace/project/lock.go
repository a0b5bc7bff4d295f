package project

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"lathe/internal/base/disk"
	"lathe/internal/base/home"
	"lathe/internal/base/progress"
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
	if path := filepath.Join(p.dataDir(), ignoreFile); !disk.Exists(path) {
		if err := disk.WriteFile(path, []byte("*\n")); err != nil {
			return nil, err
		}
	}
	return p.takeTurn(ctx, filepath.Join(p.dataDir(), lockFile), "changing", report)
}

// LockCPUs makes the timed measurements of all the user's projects take turns, since each needs
// every CPU. A caller that needs Lock too takes that first.
func (p *Project) LockCPUs(ctx context.Context, report progress.Func) (unlock func(), err error) {
	state, err := home.Dir(p.Env)
	if err == nil {
		err = os.MkdirAll(state, 0o700)
	}
	if err != nil {
		return nil, err
	}
	return p.takeTurn(ctx, filepath.Join(state, "measuring.lock"), "timing", report)
}

// takeTurn keeps a description of the holder in the lock file, for those who wait to report.
func (p *Project) takeTurn(ctx context.Context, path, activity string, report progress.Func) (unlock func(), err error) {
	var reported string
	release, err := acquire(ctx, path, func() {
		content, _ := os.ReadFile(path) // It is empty for a moment between two holders.
		if holder := cmp.Or(string(content), reported, "another call"); holder != reported {
			reported = holder
			report.Report(0, 0, "waiting for %s", holder)
		}
	})
	if err != nil {
		return nil, err
	}
	holder := fmt.Appendf(nil, "%s in process %d, which is %s %s", cmp.Or(p.Purpose, "lathe"), os.Getpid(), activity, p.Root)
	// The lock holds without its description. A link that came with the project is not followed.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return release, nil
	}
	_, _ = file.Write(holder)
	return func() {
		_, _ = file.Truncate(0), file.Close()
		release()
	}, nil
}

// acquire calls onWait each time it finds the lock taken.
func acquire(ctx context.Context, path string, onWait func()) (unlock func(), err error) {
	lock := flock.New(path, flock.SetPermissions(0o666))
	for {
		if held, err := lock.TryLock(); err != nil {
			return nil, fmt.Errorf("locking %s: %w", path, err)
		} else if held {
			return func() { _ = lock.Close() }, nil
		}
		onWait()
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("locking %s: %w", path, ctx.Err())
		case <-time.After(lockRetry):
		}
	}
}
