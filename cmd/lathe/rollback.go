package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"lathe/internal/transform/patch"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/setup"
)

func rollbackCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rollback [FILE|DIR]",
		Short:   "Take the pragmas that lathe applied out of the sources",
		Example: "  lathe rollback\n  lathe rollback heat.c",
		Args:    optionalTarget,
		RunE:    action(rollback),
	}
}

func rollback(command *cobra.Command, c caller, args []string) error {
	if len(args) == 0 {
		p, err := c.findProject("", "")
		if err != nil {
			return err
		}
		args = []string{p.Root}
	}
	p, file, err := setup.Open(c.env, c.dir, args[0])
	if err != nil {
		return err
	}
	tree, err := patch.OpenTree(p)
	if err != nil {
		return err
	}
	applied := tree.Applied()
	if file != "" {
		// A lone file's pragmas may be in the headers that it includes.
		needed, err := setup.NeededFiles(command.Context(), p, file, nil, nil)
		if err != nil {
			return err
		}
		applied = slices.DeleteFunc(applied, func(one patch.Patch) bool { return !slices.Contains(needed, one.File) })
	}
	var change pipeline.Change
	if len(applied) > 0 {
		ids := pipeline.IDStrings(patch.IDs(applied))
		progress, stop := printer(command, command.ErrOrStderr(), c.env).Progress()
		change, err = pipeline.Rollback(command.Context(), p, ids, progress)
		if stop(); err != nil {
			return err
		}
	}
	_, foreign := pipeline.AppliedByDiscoPoP(p)
	change.Warnings = append(change.Warnings, foreign...)
	printer(command, command.OutOrStdout(), c.env).Rollback(change)
	return errors.Join(change.Faults...)
}
