package tools

import (
	"context"
	"errors"
	"slices"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/jobs"
	"lathe/internal/transform/buildadvice"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/store"
)

func statusTool() Tool {
	return define("get_project_status",
		"Show how far a project has come: setup, analysis and whether it is stale, applied patches, the last tuning, and the next step. "+
			"Also shows, awaits and cancels background jobs.",
		reads, jobParameters, status)
}

// status looks at the project after any wait, so that it shows what the job did.
func status(ctx context.Context, r request, args jobArguments) (*answer.Project, error) {
	state := &answer.Project{}
	if err := followJob(ctx, r, args, state); err != nil {
		return nil, err
	}
	if err := describeProject(ctx, r, state); err != nil && state.Job == nil {
		return nil, err
	} else if err != nil {
		return state, err
	}
	if state.Job != nil && state.Job.State == jobs.Running {
		state.NextStep = awaitNext(state.Job.ID)
	}
	return state, nil
}

func describeProject(ctx context.Context, r request, state *answer.Project) error {
	p := r.project
	if state.Initialized = p.Initialized(); state.Initialized {
		state.CanCompile, state.Configurations = new(p.CanCompile()), append([]string{}, p.RunnableNames()...)
	}
	state.Warn(r.noteForeign(&state.Foreign)...)
	if state.NextStep = missingSetup(p); state.NextStep != nil {
		return nil
	}

	notDone := answer.Stage{Done: new(false)}
	state.Results = &answer.Results{Pipeline: map[string]answer.Stage{"hotspot_detection": notDone}, Applied: []string{}}
	setStages := func(stage answer.Stage) {
		for _, name := range []string{pipeline.Instrumentation, pipeline.Profiling, pipeline.PatternDetection, "patch_generation"} {
			state.Pipeline[name] = stage
		}
	}
	setStages(notDone)
	tree, err := patch.OpenTree(p)
	if err != nil {
		state.AppliedError, state.NextStep = say(err).In(Wording), unlessNewer(err, say(remedy.Reset, "."))
		return nil
	}
	applied := tree.Applied()
	state.Applied = pipeline.IDStrings(patch.IDs(applied))

	a, err := pipeline.Load(p)
	if err != nil {
		if !errors.Is(err, pipeline.ErrNoAnalysis) {
			state.Warn(say(err))
		}
		state.NextStep = unlessNewer(err, say(remedy.Analyze, " with a configuration that has a small input."))
		return nil
	}
	freshness, err := a.Freshness(ctx, p)
	if err != nil {
		return err
	}
	setStages(answer.Stage{At: r.timestamp(a.At), Stale: new(freshness.Stale())})
	if state.Suggestions, state.Timed = new(len(a.Suggestions)), a.Hotspots.Timed(); state.Timed {
		state.Pipeline["hotspot_detection"] = answer.Stage{At: r.timestamp(a.Hotspots.At), Stale: new(freshness.Stale())}
	}
	if !freshness.SourcesModified.IsZero() {
		state.SourcesModified = r.timestamp(freshness.SourcesModified)
	}
	state.Warn(freshness.Warning())

	search, err := tune.LastSearch(p)
	if err != nil {
		return err
	}
	if search != nil {
		state.LastSearch = &answer.LastSearch{
			At: r.timestamp(search.At), Config: search.Config, Complete: search.Complete, Conclusive: search.Conclusive(), Stale: !search.AnalysedAt.Equal(a.At),
			IDs: pipeline.IDStrings(search.IDs), Speedup: round(search.Speedup()), Threads: search.Threads,
		}
	}

	switch {
	case slices.ContainsFunc(applied, func(one patch.Patch) bool { return !tree.IsAbandoned(one.ID) }):
		state.NextStep = say("Patches are applied. ", buildadvice.For(p, applied), " To analyse again, first ", remedy.Rollback, ".")
	case freshness.Stale():
		state.NextStep = gatherAgain
	case len(a.Suggestions) == 0:
		state.NextStep = noSuggestions
	case search == nil || state.LastSearch.Stale:
		state.NextStep = tuneNext
	case !search.Complete:
		state.NextStep = say("The last search ran out of time: ", remedy.Tune, " with a larger ", remedy.Argument("timeout_seconds"), ".")
	case len(search.IDs) > 0:
		state.NextStep = applyNext(search.IDs)
	default:
		state.NextStep = afterFruitlessSearch(search)
	}
	return nil
}

// unlessNewer returns the next step after an unreadable file, unless a later lathe wrote that.
func unlessNewer(err error, next remedy.Text) remedy.Text {
	if _, newer := errors.AsType[*store.NewerError](err); newer {
		return upgradeNext
	}
	return next
}

func applyNext(ids []int) remedy.Text {
	return say(remedy.Apply.Of(pipeline.IDStrings(ids)...), ".")
}
