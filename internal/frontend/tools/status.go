package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
func status(ctx context.Context, r request, args jobArguments) (object, error) {
	jobFields, err := followJob(ctx, r, args)
	if err != nil {
		return nil, err
	}
	fields, err := projectStatus(ctx, r)
	if err != nil {
		return jobFields, err
	}
	maps.Copy(fields, jobFields)
	return fields, nil
}

func projectStatus(ctx context.Context, r request) (object, error) {
	p := r.project
	fields := object{"initialized": p.Initialized()}
	if p.Initialized() {
		fields["compile_script_configured"], fields["configurations"] = p.CanCompile(), p.RunnableNames()
	}
	fields.addWarnings(r.describeDiscoPoPPatches(fields)...)
	if next := missingSetup(p); next != "" {
		fields["next_step"] = next
		return fields, nil
	}

	notDone := object{"done": false}
	steps := object{"hotspot_detection": notDone}
	setSteps := func(state object) {
		for _, name := range []string{pipeline.Instrumentation, pipeline.Profiling, pipeline.PatternDetection, "patch_generation"} {
			steps[name] = state
		}
	}
	setSteps(notDone)
	fields["pipeline"], fields["hotspot_results"], fields["applied_suggestions"] = steps, false, []string{}
	tree, err := patch.OpenTree(p)
	if err != nil {
		fields["applied_suggestions_error"] = err.Error()
		fields["next_step"] = "Call initialize_discopop_directory with reset."
		fields.setIf(isNewer(err), "next_step", upgradeNext)
		return fields, nil
	}
	applied := tree.Applied()
	fields["applied_suggestions"] = pipeline.IDStrings(patch.IDs(applied))

	a, err := pipeline.Load(p)
	if err != nil {
		if !errors.Is(err, pipeline.ErrNoAnalysis) {
			fields.addWarnings(err.Error())
		}
		fields["next_step"] = "Call gather_data with a configuration that has a small input."
		fields.setIf(isNewer(err), "next_step", upgradeNext)
		return fields, nil
	}
	freshness, err := a.Freshness(ctx, p)
	if err != nil {
		return nil, err
	}
	setSteps(object{"at": timestamp(a.At), "stale": freshness.Stale()})
	fields["suggestions"], fields["hotspot_results"] = len(a.Suggestions), a.Hotspots.Timed()
	steps.setIf(a.Hotspots.Timed(), "hotspot_detection", object{"at": timestamp(a.Hotspots.At), "stale": freshness.Stale()})
	fields.setIf(!freshness.SourcesModified.IsZero(), "sources_modified_at", timestamp(freshness.SourcesModified))
	fields.addWarnings(freshness.Warning())

	search, err := tune.LastSearch(p)
	if err != nil {
		return nil, err
	}
	if search != nil {
		tuning := object{
			"at": timestamp(search.At), "config": search.Config, "complete": search.Complete,
			"suggestion_ids": pipeline.IDStrings(search.IDs), "speedup": round(search.Speedup()), "thread_count": search.Threads,
		}
		if fields["auto_tuning"] = tuning; !search.AnalysedAt.Equal(a.At) {
			tuning["stale"], search = true, nil
		}
	}

	switch {
	case slices.ContainsFunc(applied, func(one patch.Patch) bool { return !tree.IsAbandoned(one.ID) }):
		fields["next_step"] = "Patches are applied. " + buildadvice.For(p, applied) + " To analyse again, first call manage_patches with action clear."
	case freshness.Stale():
		fields["next_step"] = gatherAgain
	case len(a.Suggestions) == 0:
		fields["next_step"] = noSuggestions
	case search == nil:
		fields["next_step"] = tuneNext
	case !search.Complete:
		fields["next_step"] = "The last search ran out of time: call run_auto_tuning with a larger timeout_seconds."
	case len(search.IDs) > 0:
		fields["next_step"] = applyNext(search.IDs)
	default:
		fields["next_step"] = afterFruitlessSearch(search)
	}
	return fields, nil
}

// The next steps that several tools share.
const (
	noSuggestions = "No loop can run in parallel as it stands: explain_parallelization says why, and which edit would free a loop."
	upgradeNext   = "Upgrade lathe: a newer one has worked on this project."
	gatherAgain   = "Call gather_data again."
	tuneNext      = "Call run_auto_tuning with a realistic configuration and apply=true, and let it choose."
	nothingFaster = "No suggestion made the program faster. Tune on a larger input, or ask explain_parallelization what blocks the hot loops."
)

func isNewer(err error) bool {
	_, newer := errors.AsType[*store.NewerError](err)
	return newer
}

func applyNext(ids []int) string {
	return fmt.Sprintf("Call manage_patches with action apply and suggestion_ids [\"%s\"].", strings.Join(pipeline.IDStrings(ids), `", "`))
}
