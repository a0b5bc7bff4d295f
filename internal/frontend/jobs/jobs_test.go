package jobs

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"lathe/internal/base/progress"
	pt "lathe/internal/testutil/projecttest"
)

func newBoard(t *testing.T) (Board, *Runner) {
	board, runner := pt.Must(Of(pt.New(t, nil, "true", "true"))), NewRunner()
	t.Cleanup(runner.Close)
	return board, runner
}

func untilStopped(ctx context.Context, report progress.Func) (string, bool) {
	report.Report(1, 2, "halfway")
	<-ctx.Done()
	return "stopped", true
}

func TestEveryWayToEnd(t *testing.T) {
	board, runner := newBoard(t)
	expect := func(id int, state State, answer string) {
		t.Helper()
		if job := pt.Must(board.Wait(t.Context(), id, time.Minute, nil)); job.State != state || job.Answer != answer {
			t.Errorf("job %d is %+v, want %s", id, job, state)
		}
	}
	for failed, state := range map[bool]State{false: Finished, true: Failed} {
		job := pt.Must(runner.Start(board, "tool", func(context.Context, progress.Func) (string, bool) { return "answer", failed }))
		expect(job.ID, state, "answer")
	}
	job := pt.Must(runner.Start(board, "tool", untilStopped))
	pt.Must(board.Wait(t.Context(), job.ID, time.Minute, func(u progress.Update) {
		if u.Message == "halfway" {
			pt.Check(t, board.Cancel(job.ID))
		}
	}))
	expect(job.ID, Cancelled, "")

	job = pt.Must(runner.Start(board, "tool", untilStopped))
	if early := pt.Must(board.Wait(t.Context(), job.ID, time.Millisecond, nil)); early.State != Running {
		t.Errorf("a short wait gave %+v", early)
	}
	runner.Close()
	expect(job.ID, Interrupted, "")
	if _, err := runner.Start(board, "tool", untilStopped); err == nil {
		t.Error("a closed runner started a job")
	}
}

func TestLimits(t *testing.T) {
	board, runner := newBoard(t)
	forgotten := board.dir + "-forgotten"
	pt.Check(t, os.MkdirAll(forgotten, 0o700))
	pt.Check(t, os.Chtimes(forgotten, time.Time{}, time.Now().Add(-keptFor-time.Hour)))
	oldest := pt.Must(runner.Start(board, "tool", untilStopped))
	for range Kept + 2 {
		job := pt.Must(runner.Start(board, "tool", func(context.Context, progress.Func) (string, bool) { return "", false }))
		pt.Must(board.Wait(t.Context(), job.ID, time.Minute, nil))
	}
	if all := board.List(); len(all) != Kept+1 || all[0].ID != Kept+3 || all[Kept].ID != oldest.ID {
		t.Errorf("the board holds %+v", all)
	}
	if _, err := os.Stat(forgotten); err == nil {
		t.Error("an old board was kept")
	}
	for range MaxRunning - 1 {
		pt.Must(runner.Start(board, "tool", untilStopped))
	}
	if _, err := runner.Start(board, "tool", untilStopped); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("one job too many gave %v", err)
	}
}
