package tools

import (
	"context"
	"errors"
	"fmt"

	"lathe/internal/base/remedy"
	"lathe/internal/frontend/answer"
	"lathe/internal/transform/buildadvice"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
)

type manageArguments struct {
	Action string   `json:"action"`
	IDs    []string `json:"suggestion_ids"`
}

func managePatchesTool() Tool {
	return define("manage_patches",
		"Apply suggestions to the sources or roll them back. Each is all or nothing and survives unrelated edits. "+
			"Prefer run_auto_tuning with apply to choosing by eye.",
		Annotations{Destructive: true}, []parameter{
			{name: "action", kind: text, required: true, choices: []string{"apply", "rollback", "clear", "load", "list"},
				about: "clear rolls back all and saves their list, load applies that list again, list shows what is applied."},
			{name: "suggestion_ids", kind: list, about: `The suggestions to apply or roll back. "build" adds OpenMP to a plain CMakeLists.txt or Makefile.`},
		}, managePatches)
}

func managePatches(ctx context.Context, r request, args manageArguments) (*answer.Change, error) {
	if needsIDs := args.Action == "apply" || args.Action == "rollback"; needsIDs && len(args.IDs) == 0 {
		return nil, fmt.Errorf("action %s needs suggestion_ids, such as [\"1\"]", args.Action)
	} else if !needsIDs && args.Action != "list" && len(args.IDs) > 0 {
		return nil, fmt.Errorf("action %s takes no suggestion_ids: use apply or rollback for single suggestions", args.Action)
	}
	result := &answer.Change{Action: args.Action, IDs: args.IDs}
	var change pipeline.Change
	var err error
	switch args.Action {
	case "list":
		tree, err := patch.OpenTree(r.project)
		if err != nil {
			return nil, err
		}
		result.Listed = pipeline.IDStrings(patch.IDs(tree.Applied()))
		result.Warn(r.noteForeign(&result.Foreign)...)
		return result, nil
	case "apply":
		change, err = pipeline.Apply(ctx, r.project, args.IDs, r.Progress)
	case "load":
		change, err = pipeline.Reapply(ctx, r.project, r.Progress)
	case "rollback":
		change, err = pipeline.Rollback(ctx, r.project, args.IDs, r.Progress)
	case "clear":
		change, err = pipeline.Clear(ctx, r.project, r.Progress)
	}
	if err != nil {
		result.Returncode, result.Output = answer.NoneDone, say(err).In(Wording)
		return result, err
	}

	if args.Action == "rollback" || args.Action == "clear" {
		result.RolledBack, result.NotRolledBack = pipeline.IDStrings(change.Done), change.Failed
	} else if result.Applied, result.NotApplied = pipeline.IDStrings(change.Done), change.Failed; len(change.Done) > 0 {
		_, head, _ := r.openAnalysis(ctx) // Without it there is only no warning.
		result.Warning, result.NextStep = head.Warning, say(buildadvice.For(r.project, change.Applied))
	}
	if result.Warn(remedy.Plain(change.Warnings...)...); args.Action == "clear" {
		result.Warn(r.noteForeign(&result.Foreign)...)
	}
	result.Skipped = pipeline.IDStrings(change.Skipped)
	switch faults := errors.Join(change.Faults...); {
	case faults != nil && len(change.Done) == 0:
		result.Returncode, result.Output = answer.NoneDone, say(faults).In(Wording)
		return result, fmt.Errorf("nothing was changed: %w", faults)
	case faults != nil:
		result.Status, result.Returncode, result.Message = answer.Partial, answer.SomeDone, say(faults)
	case len(change.Done) == 0:
		result.Status, result.Returncode, result.Message = answer.Partial, answer.NothingToDo, say("The sources were already in that state.")
	}
	return result, nil
}

// noteForeign adds the suggestions that DiscoPoP has applied to an answer, and returns the warning about them.
func (r request) noteForeign(foreign *answer.Foreign) []remedy.Text {
	var warnings []string
	foreign.DiscoPoPApplied, warnings = pipeline.AppliedByDiscoPoP(r.project)
	return remedy.Plain(warnings...)
}
