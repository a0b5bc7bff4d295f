package jobs

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"lathe/internal/base/progress"
)

var (
	errCancelled = errors.New("the job was cancelled")
	errStopping  = errors.New("lathe is stopping, so the job was not started: call the tool again")
)

// Work is a job's body. It must not panic.
type Work func(ctx context.Context, report progress.Func) (answer string, failed bool)

// Runner runs the jobs of one process.
type Runner struct {
	ctx     context.Context
	stop    context.CancelFunc
	running atomic.Int64
	// starting keeps Start from adding to jobs while Close waits for them.
	starting sync.Mutex
	jobs     sync.WaitGroup
}

// NewRunner returns a runner whose jobs last until Close.
func NewRunner() *Runner {
	r := &Runner{}
	r.ctx, r.stop = context.WithCancel(context.Background())
	return r
}

// Running counts the jobs that have not ended.
func (r *Runner) Running() int64 {
	return r.running.Load()
}

// Close interrupts the jobs, and returns when they have cleaned up.
func (r *Runner) Close() {
	r.starting.Lock()
	r.stop()
	r.starting.Unlock()
	r.jobs.Wait()
}

// Start returns as soon as the job is on the board.
func (r *Runner) Start(b Board, tool string, work Work) (Job, error) {
	r.starting.Lock()
	defer r.starting.Unlock()
	if r.ctx.Err() != nil {
		return Job{}, errStopping
	}
	job, lock, err := b.admit(tool)
	if err != nil {
		return Job{}, err
	}
	r.running.Add(1)
	r.jobs.Go(func() {
		defer r.running.Add(-1)
		defer lock.Close()
		b.run(r.ctx, job, work)
	})
	return job, nil
}

func (b Board) run(ctx context.Context, job Job, work Work) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go watch(ctx, b.path(job.ID, cancelFile), cancel)

	var mutex sync.Mutex
	update := func(change func()) {
		mutex.Lock()
		defer mutex.Unlock()
		change()
		job.Updated = time.Now()
		_ = b.write(job) // There is nobody to tell. A job whose end is not written reads as interrupted.
	}
	answer, failed := work(ctx, func(u progress.Update) { update(func() { job.Progress = u }) })
	update(func() {
		switch cause := context.Cause(ctx); {
		case !failed:
			job.State, job.Answer = Finished, answer
		case errors.Is(cause, errCancelled):
			job.State = Cancelled
		case cause != nil:
			job.State = Interrupted
		default:
			job.State, job.Answer = Failed, answer
		}
	})
}

// watch cancels a job when its file appears.
func watch(ctx context.Context, path string, cancel context.CancelCauseFunc) {
	const interval = 4 * pollInterval // Rarely, so as not to disturb a measurement.
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if _, err := os.Stat(path); err == nil {
				cancel(errCancelled)
			}
		}
	}
}
