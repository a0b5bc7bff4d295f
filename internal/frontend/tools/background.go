package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"lathe/internal/base/progress"
	"lathe/internal/frontend/jobs"
)

// withBackground lets a long tool run as a job, for clients that give up on long calls.
func withBackground(tool Tool) Tool {
	params := append(slices.Clone(tool.params[1:]), parameter{
		name: "background", kind: boolean, fallback: false,
		about: "Return at once with a job_id, and follow the job with get_project_status. Use it if your calls time out.",
	})
	wrapped := define(tool.Name, tool.Description, tool.Annotations, params, func(_ context.Context, r request, args object) (object, error) {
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

func startJob(r request, tool Tool, args object) (object, error) {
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
		answer := call.supervise(ctx, tool.Name+" (job)", func() Answer { return tool.Handler(ctx, call, withoutBackground(args)) })
		return answer.Text, answer.IsError
	})
	if err != nil {
		return nil, err
	}
	return object{"status": "started", "job_id": job.ID, "next_step": awaitNext(job)}, nil
}

func awaitNext(job jobs.Job) string {
	return fmt.Sprintf("Call get_project_status with job_id %d and wait_seconds 50 until the job has ended.", job.ID)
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

// followJob does what the arguments ask, and returns the fields that describe the project's jobs.
func followJob(ctx context.Context, r request, args jobArguments) (object, error) {
	// cleanUp is how long a cancelled job may take to end its processes and remove its copies.
	const cleanUp = 30
	if args.Cancel && r.Set == ReadOnlyTools {
		return nil, fmt.Errorf("cancel_job is not allowed with --tools %s", r.Set)
	}
	var all []jobs.Job
	board, err := jobs.Of(r.project)
	if err == nil { // Without a state folder no job was ever started.
		all = board.List()
	}
	chosen := slices.IndexFunc(all, func(job jobs.Job) bool { return job.ID == args.ID || args.ID == 0 && job.State == jobs.Running })
	switch {
	case chosen < 0 && args.ID != 0:
		return nil, fmt.Errorf("the project has no job %d: leave job_id out to see its last %d", args.ID, jobs.Kept)
	case len(all) == 0 && args.Cancel:
		return nil, errors.New("the project has no job to cancel")
	case len(all) == 0:
		return nil, nil
	}
	job := all[max(chosen, 0)]
	if args.Cancel && job.State == jobs.Running {
		if err := board.Cancel(job.ID); err != nil {
			return nil, err
		}
		args.Wait = max(args.Wait, cleanUp)
	}
	if args.Wait > 0 {
		if job, err = board.Wait(ctx, job.ID, time.Duration(args.Wait)*time.Second, r.Progress); err != nil {
			return nil, err
		}
		all = board.List()
	}

	fields := object{"job": describeJob(job)}
	var others []object
	for _, other := range all {
		if other.ID != job.ID {
			others = append(others, object{"job_id": other.ID, "tool": other.Tool, "state": other.State})
		}
	}
	fields.setIf(len(others) > 0, "other_jobs", others)
	fields.setIf(job.State == jobs.Running, "next_step", awaitNext(job))
	return fields, nil
}

func describeJob(job jobs.Job) object {
	fields := object{"job_id": job.ID, "tool": job.Tool, "state": job.State, "started_at": timestamp(job.Started)}
	switch job.State {
	case jobs.Running:
		step := object{"message": job.Progress.Message, "done": job.Progress.Done}
		step.setIf(job.Progress.Total > 0, "total", job.Progress.Total)
		fields["progress"], job.Updated = step, time.Now()
	case jobs.Finished, jobs.Failed:
		fields["result"] = json.RawMessage(job.Answer)
	case jobs.Interrupted:
		fields["message"] = "The lathe process that ran the job ended first: call " + job.Tool + " again. Under `lathe --daemon` a job outlives its session."
	}
	fields["elapsed_time"] = round(job.Updated.Sub(job.Started).Seconds())
	return fields
}
