package tools

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // The machine may have no zone files.

	"lathe/internal/frontend/answer"
	pt "lathe/internal/testutil/projecttest"
)

func TestTimestampsAreInTheCallersZone(t *testing.T) {
	for zone, want := range map[string]string{"UTC": "1970-01-01 00:00:00", ":Asia/Tokyo": "1970-01-01 09:00:00", "nowhere": "1970-01-01 00:00:00"} {
		tool := define("clock", "", reads, nil, func(_ context.Context, r request, _ struct{}) (*answer.Comparison, error) {
			return &answer.Comparison{Current: r.timestamp(time.Unix(0, 0))}, nil
		})
		answer := tool.Handler(t.Context(), Call{Env: pt.Env(t).With("TZ", zone), Dir: t.TempDir()}, []byte(`{"project_path": "."}`))
		if !strings.Contains(answer.Text, want) {
			t.Errorf("in %s: %s", zone, answer.Text)
		}
	}
}

func TestOversizedPayloadsAreRefused(t *testing.T) {
	host := NewHost([]Tool{{Name: "double", Handler: func(_ context.Context, _ Call, raw json.RawMessage) Answer {
		return Answer{Text: string(raw) + string(raw)}
	}}}, nil)
	for size, want := range map[int]string{MaxPayload + 1: "the arguments are over the limit of 48 MiB", MaxPayload/2 + 1: "its answer is over the limit"} {
		if answer := host.Run(t.Context(), Call{}, "double", make([]byte, size)); !answer.IsError || !strings.Contains(answer.Text, want) {
			t.Errorf("%d bytes gave %.200s", size, answer.Text)
		}
	}
}

func TestBackgroundJobs(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	s.expect("get_project_status", object{"wait_seconds": 0}, "status", "success", "job", "<nil>")
	s.expect("get_project_status", object{"cancel_job": true}, "message", "~no job to cancel")
	s.expect("gather_data", object{"config_name": "none", "background": true}, "message", "~the defined ones are run")
	s.expect("gather_data", object{"config_name": "run", "backgrund": true}, "message", `~did you mean "background"`)
	s.expect("gather_data", object{"config_name": "run", "background": false}, "suggestions_found", "2")

	s.expect("gather_data", object{"config_name": "run", "background": "yes"}, "status", "started", "job_id", "1")
	s.expect("get_project_status", object{"wait_seconds": 600}, "job.state", "finished", "job.result.suggestions_found", "2", "next_step", "~run_auto_tuning")
	s.expect("run_auto_tuning", object{"config_name": "run", "suggestion_ids": 9, "background": true}, "job_id", "2")
	s.expect("get_project_status", object{"wait_seconds": 600}, "job.state", "failed", "job.result.message", `~no suggestion "9"`, "other_jobs.0.state", "finished")

	s.expect("set_compile_script", object{"script_body": "sleep 600"}, "status", "success")
	s.expect("gather_data", object{"config_name": "run", "background": true}, "job_id", "3")
	s.expect("get_project_status", object{"cancel_job": true}, "job.job_id", "3", "job.state", "cancelled", "suggestions", "2")
	pt.NoScratchLeft(t, s.caller.Env)
	s.expect("get_project_status", object{"job_id": 1, "cancel_job": true}, "job.state", "finished")
	s.expect("get_project_status", object{"job_id": 4}, "message", "~no job 4")
}

func TestToolSets(t *testing.T) {
	s := newSession(t)
	s.caller.Set = AnalysisTools
	s.expect("initialize_discopop_directory", nil, "status", "error", "message", "~hidden by --tools analysis")
	s.expect("manage_patches", object{"action": "list"}, "applied_suggestions", "[]")
	s.caller.Set = ReadOnlyTools
	s.expect("manage_patches", object{"action": "list"}, "message", "~hidden by --tools readonly")
	s.expect("get_project_status", object{"cancel_job": true}, "message", "~not allowed with --tools readonly")
	s.expect("get_project_status", nil, "initialized", "false")
}
