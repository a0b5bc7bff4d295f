// Package jobs runs long calls in the background. A job's state is kept in files in the user's
// state folder, so any process can show, await or cancel it, whichever process runs it.
package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"lathe/internal/base/disk"
	"lathe/internal/base/home"
	"lathe/internal/base/progress"
	"lathe/internal/base/remedy"
	"lathe/internal/workspace/project"
)

const (
	// MaxRunning is how many jobs one project may have running or waiting for their turn.
	MaxRunning = 8
	// Kept is how many of a project's jobs are remembered, and keptFor how long after its last one.
	Kept    = 10
	keptFor = 30 * 24 * time.Hour

	pollInterval = 50 * time.Millisecond

	recordFile = "job.json"
	// lockFile is held by the process that runs the job.
	lockFile = "lock"
	// cancelFile asks that process to stop.
	cancelFile = "cancel"
)

// State is how far a job has come.
type State string

// The states.
const (
	Running   State = "running"
	Finished  State = "finished"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	// Interrupted is for a job whose process ended first.
	Interrupted State = "interrupted"
)

// Job is one background call, as last seen.
type Job struct {
	// ID counts from 1 in each project.
	ID    int    `json:"id"`
	Tool  string `json:"tool"`
	State State  `json:"state"`
	// Updated is the time of the last progress, or of the end.
	Started  time.Time       `json:"started"`
	Updated  time.Time       `json:"updated"`
	Progress progress.Update `json:"progress"`
	// Answer is set for a job that Finished or Failed.
	Answer string `json:"answer,omitempty"`
}

// Board holds one project's jobs.
type Board struct{ dir string }

// Of returns a project's board, without creating anything.
func Of(p *project.Project) (Board, error) {
	state, err := home.Dir(p.Env)
	return Board{filepath.Join(state, "jobs", disk.Hash([]byte(p.Root)))}, err
}

func (b Board) path(id int, file string) string {
	return filepath.Join(b.dir, strconv.Itoa(id), file)
}

// ids returns the jobs' numbers, newest first.
func (b Board) ids() []int {
	entries, _ := os.ReadDir(b.dir) // Most projects have no board.
	var ids []int
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids
}

// List returns the jobs that can be read, newest first.
func (b Board) List() []Job {
	var all []Job
	for _, id := range b.ids() {
		if job, err := b.Get(id); err == nil {
			all = append(all, job)
		}
	}
	return all
}

// Get returns a job as it is now.
func (b Board) Get(id int) (Job, error) {
	job, err := b.read(id)
	if err != nil || job.State != Running {
		return job, err
	}
	lock := flock.New(b.path(id, lockFile))
	defer lock.Close()
	if abandoned, _ := lock.TryRLock(); abandoned {
		// It may have ended in good order since it was read.
		if job, err = b.read(id); job.State == Running {
			job.State = Interrupted
		}
	}
	return job, err
}

func (b Board) read(id int) (job Job, err error) {
	content, err := os.ReadFile(b.path(id, recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return job, fmt.Errorf("the project has no job %d: only its last %d are kept", id, Kept)
	} else if err == nil {
		err = json.Unmarshal(content, &job)
	}
	return job, err
}

func (b Board) write(job Job) error {
	content, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return disk.WriteFile(b.path(job.ID, recordFile), content)
}

// Wait returns a job once it has ended, or as it is after limit. It reports the job's progress.
func (b Board) Wait(ctx context.Context, id int, limit time.Duration, report progress.Func) (Job, error) {
	deadline := time.Now().Add(limit)
	for reported := (progress.Update{}); ; {
		job, err := b.Get(id)
		if err != nil || job.State != Running || !time.Now().Before(deadline) {
			return job, err
		}
		if job.Progress != reported {
			reported = job.Progress
			report.Report(reported.Done, reported.Total, "%s", reported.Message)
		}
		select {
		case <-ctx.Done():
			return job, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// Cancel asks a job to stop. It does nothing to one that has ended.
func (b Board) Cancel(id int) error {
	return os.WriteFile(b.path(id, cancelFile), nil, 0o600)
}

// admit records a new job, and returns it with its lock held.
func (b Board) admit(tool string) (Job, *flock.Flock, error) {
	b.removeOldBoards()
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return Job{}, nil, err
	}
	admission := flock.New(filepath.Join(b.dir, lockFile))
	if err := admission.Lock(); err != nil {
		return Job{}, nil, err
	}
	defer admission.Close()

	now, running := time.Now(), 0
	job := Job{ID: 1, Tool: tool, State: Running, Started: now, Updated: now, Progress: progress.Update{Message: "starting"}}
	for age, id := range b.ids() {
		job.ID = max(job.ID, id+1)
		if earlier, _ := b.Get(id); earlier.State == Running {
			running++
		} else if age >= Kept-1 {
			_ = os.RemoveAll(b.path(id, "")) // A leftover only wastes space.
		}
	}
	if running >= MaxRunning {
		return Job{}, nil, remedy.Error("the project already has ", running, " jobs, which is the limit: wait for one or cancel one with ", remedy.Status.Name())
	}
	lock := flock.New(b.path(job.ID, lockFile))
	if err := errors.Join(os.Mkdir(b.path(job.ID, ""), 0o700), lock.Lock(), b.write(job)); err != nil {
		return Job{}, nil, errors.Join(err, lock.Close())
	}
	return job, lock, nil
}

func (b Board) removeOldBoards() {
	boards, _ := os.ReadDir(filepath.Dir(b.dir)) // There are none before the first job.
	for _, board := range boards {
		if info, err := board.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(b.dir), board.Name()))
		}
	}
}
