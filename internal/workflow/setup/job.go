package setup

import (
	"context"
	"errors"
	"time"

	"lathe/internal/base/progress"
	"lathe/internal/base/remedy"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
)

// Job is the whole way from a request to a measured patch, for the command and the tool that are called parallelize.
type Job struct {
	Request
	Allow []string
	Apply bool
	// Timeout limits each step of the analysis, and all of the tuning.
	Timeout time.Duration
}

// Analyze profiles the project that Setup has returned.
func (j Job) Analyze(ctx context.Context, p *project.Project, report progress.Func) (pipeline.Gathered, error) {
	// Forced, because the caller has no other way to say that an input file changed.
	gathered, err := pipeline.Gather(ctx, p, pipeline.Options{Config: ProfileConfig, Allow: j.Allow, Budget: j.Budget(), Timeout: j.Timeout, Force: true, Progress: report})
	if _, applied := errors.AsType[*pipeline.AppliedError](err); applied {
		err = remedy.Error("lathe's patches are already applied, and analysis needs the sequential program: ", remedy.Rollback.Of(j.Target), " first")
	}
	return gathered, OfferStatus(p, err)
}

// Tune measures the suggestions of that analysis.
func (j Job) Tune(ctx context.Context, p *project.Project, report progress.Func) (*tune.Result, error) {
	return tune.Run(ctx, p, tune.Options{Config: TuneConfig, Apply: j.Apply, Timeout: j.Timeout, Progress: report})
}
