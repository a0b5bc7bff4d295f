package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"lathe/internal/base/progress"
	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/jobs"
)

var backgroundParameter = parameter{
	name: "background", kind: boolean, fallback: false,
	about: "Return at once with a job_id for get_project_status, if your calls time out.",
}

// withBackground lets a long tool run as a job, for clients that give up on long calls.
func withBackground(tool Tool) Tool {
	params := append(slices.Clone(tool.params[1:]), backgroundParameter)
	wrapped := define(tool.Name, tool.Description, tool.Annotations, params, func(_ context.Context, r request, args object) (*answer.JobStart, error) {
		return startJob(r, tool, args)
	})
	start := wrapped.Handler
	wrapped.Handler = func(ctx context.Context, call Call, raw json.RawMessage) Answer {
		var args object
		if err := wrapped.params.decode(raw, &args); err != nil || args["background"] == true {
			return start(ctx, call, raw)
		}
		return tool.Handler(ctx, call, withoutBackground(args))
	}
	return wrapped
}

func withoutBackground(args object) json.RawMessage {
	delete(args, "background")
	raw, _ := json.Marshal(args) // It was decoded from JSON.
	return raw
}

func startJob(r request, tool Tool, args object) (*answer.JobStart, error) {
	// The commonest mistake is better refused now than found by asking after the job.
	if name, given := args[configName.name].(string); given {
		if _, err := r.project.Configuration(name); err != nil {
			return nil, err
		}
	}
	board, err := jobs.Of(r.project)
	if err != nil {
		return nil, err
	}
	job, err := r.jobs.Start(board, tool.Name, func(ctx context.Context, report progress.Func) (string, bool) {
		call := r.Call
		call.Progress = report
		result := call.supervise(ctx, tool.Name+" (job)", func() Answer { return tool.Handler(ctx, call, withoutBackground(args)) })
		return result.Text, result.IsError
	})
	if err != nil {
		return nil, err
	}
	return &answer.JobStart{Head: answer.Head{Status: answer.Started, Remarks: answer.Remarks{NextStep: awaitNext(job.ID)}}, ID: job.ID}, nil
}

func awaitNext(job int) remedy.Text {
	return say(remedy.Status, " with job_id ", job, " and wait_seconds 50 until the job has ended.")
}

type jobArguments struct {
	ID     int  `json:"job_id"`
	Wait   int  `json:"wait_seconds"`
	Cancel bool `json:"cancel_job"`
}

var jobParameters = []parameter{
	{name: "job_id", kind: integer, about: "The background job to show, await or cancel. Default: the newest that is running, else the newest."},
	{name: "wait_seconds", kind: integer, mayBeZero: true, about: "Wait up to this long for the job to end. Stay under your own timeout: 50 is safe."},
	{name: "cancel_job", kind: boolean, fallback: false, about: "Stop the job."},
}

// followJob does what the arguments ask, and adds the project's jobs to its state.
func followJob(ctx context.Context, r request, args jobArguments, state *answer.Project) error {
	// cleanUp is how long a cancelled job may take to end its processes and remove its copies.
	const cleanUp = 30
	if args.Cancel && r.Set == ReadOnlyTools {
		return fmt.Errorf("cancel_job is not allowed with --tools %s", r.Set)
	}
	var all []jobs.Job
	board, err := jobs.Of(r.project)
	if err == nil { // Without a state folder no job was ever started.
		all = board.List()
	}
	chosen := slices.IndexFunc(all, func(job jobs.Job) bool { return job.ID == args.ID || args.ID == 0 && job.State == jobs.Running })
	switch {
	case chosen < 0 && args.ID != 0:
		return fmt.Errorf("the project has no job %d: leave job_id out to see its last %d", args.ID, jobs.Kept)
	case len(all) == 0 && args.Cancel:
		return errors.New("the project has no job to cancel")
	case len(all) == 0:
		return nil
	}
	job := all[max(chosen, 0)]
	if args.Cancel && job.State == jobs.Running {
		if err := board.Cancel(job.ID); err != nil {
			return err
		}
		args.Wait = max(args.Wait, cleanUp)
	}
	if args.Wait > 0 {
		if job, err = board.Wait(ctx, job.ID, time.Duration(args.Wait)*time.Second, r.Progress); err != nil {
			return err
		}
		all = board.List()
	}

	state.Job = r.describeJob(job)
	for _, other := range all {
		if other.ID != job.ID {
			state.OtherJobs = append(state.OtherJobs, answer.JobState{ID: other.ID, Tool: other.Tool, State: other.State})
		}
	}
	return nil
}

func (r request) describeJob(job jobs.Job) *answer.Job {
	described := &answer.Job{JobState: answer.JobState{ID: job.ID, Tool: job.Tool, State: job.State}, Started: r.timestamp(job.Started)}
	switch job.State {
	case jobs.Running:
		described.Progress = &answer.JobProgress{Message: job.Progress.Message, Done: job.Progress.Done, Total: job.Progress.Total}
		job.Updated = time.Now()
	case jobs.Finished, jobs.Failed:
		described.Result = json.RawMessage(job.Answer)
	case jobs.Interrupted:
		described.Message = "The lathe process that ran the job ended first: call " + job.Tool + " again. Under `lathe --daemon` a job outlives its session."
	}
	described.Elapsed = round(job.Updated.Sub(job.Started).Seconds())
	return described
}
