package tools

import (
	"context"
	"errors"
	"fmt"

	"lathe/internal/transform/buildadvice"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
)

// The return codes of manage_patches.
const (
	allDone = iota
	noneDone
	someDone
	nothingToDo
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
			{name: "suggestion_ids", kind: list, about: "The suggestions to apply or roll back."},
		}, managePatches)
}

func managePatches(ctx context.Context, r request, args manageArguments) (object, error) {
	if needsIDs := args.Action == "apply" || args.Action == "rollback"; needsIDs && len(args.IDs) == 0 {
		return nil, fmt.Errorf("action %s needs suggestion_ids, such as [\"1\"]", args.Action)
	} else if !needsIDs && args.Action != "list" && len(args.IDs) > 0 {
		return nil, fmt.Errorf("action %s takes no suggestion_ids: use apply or rollback for single suggestions", args.Action)
	}
	fields := object{"action": args.Action, "returncode": allDone}
	fields.setIf(len(args.IDs) > 0, "suggestion_ids", args.IDs)
	var change pipeline.Change
	var err error
	switch args.Action {
	case "list":
		tree, err := patch.OpenTree(r.project)
		if err != nil {
			return nil, err
		}
		fields["applied_suggestions"] = pipeline.IDStrings(patch.IDs(tree.Applied()))
		fields.addWarnings(r.describeDiscoPoPPatches(fields)...)
		return fields, nil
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
		fields["returncode"], fields["output"] = noneDone, err.Error()
		return fields, err
	}

	doneKey, failedKey := "rolled_back", "not_rolled_back"
	if args.Action == "apply" || args.Action == "load" {
		doneKey, failedKey = "applied_now", "not_applied"
		if len(change.Done) > 0 {
			fields["next_step"] = buildadvice.For(r.project, change.Applied)
			if _, freshness, err := r.openAnalysis(ctx); err == nil {
				fields.setIf(freshness["warning"] != nil, "warning", freshness["warning"])
			}
		}
	}
	fields.addWarnings(change.Warnings...)
	if args.Action == "clear" {
		fields.addWarnings(r.describeDiscoPoPPatches(fields)...)
	}
	fields[doneKey] = pipeline.IDStrings(change.Done)
	fields.setIf(len(change.Failed) > 0, failedKey, change.Failed)
	fields.setIf(len(change.Skipped) > 0, "skipped", pipeline.IDStrings(change.Skipped))
	switch faults := errors.Join(change.Faults...); {
	case faults != nil && len(change.Done) == 0:
		fields["returncode"], fields["output"] = noneDone, faults.Error()
		return fields, fmt.Errorf("nothing was changed: %w", faults)
	case faults != nil:
		fields["status"], fields["returncode"], fields["message"] = "partial", someDone, faults.Error()
	case len(change.Done) == 0:
		fields["status"], fields["returncode"], fields["message"] = "partial", nothingToDo, "The sources were already in that state."
	}
	return fields, nil
}

// describeDiscoPoPPatches adds the suggestions that DiscoPoP has applied to an answer, and returns the warning about them.
func (r request) describeDiscoPoPPatches(fields object) []string {
	ids, warnings := pipeline.AppliedByDiscoPoP(r.project)
	fields.setIf(len(ids) > 0, "discopop_applied_suggestions", ids)
	return warnings
}
