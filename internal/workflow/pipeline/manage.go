package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"lathe/internal/base/progress"
	"lathe/internal/transform/buildedit"
	"lathe/internal/transform/patch"
	"lathe/internal/workspace/project"
)

// Change is the outcome of applying or rolling back a list of suggestions, each all or nothing.
type Change struct {
	Done []int
	// Skipped were already in the wanted state.
	Skipped []int
	// Failed holds the ids that conflicted, then those that name nothing, and Faults says why.
	Failed []string
	Faults []error
	// Applied is what the sources hold afterwards.
	Applied  []patch.Patch
	Warnings []string
}

// Apply patches the user's sources.
func Apply(ctx context.Context, p *project.Project, ids []string, report progress.Func) (Change, error) {
	return change(ctx, p, report, func(tree *patch.Tree, c *Change) error { return c.apply(p, tree, ids) })
}

// Reapply applies the list that Clear saved.
func Reapply(ctx context.Context, p *project.Project, report progress.Func) (Change, error) {
	return change(ctx, p, report, func(tree *patch.Tree, c *Change) error {
		if len(tree.Saved()) == 0 {
			return errors.New("there is no saved list to load: action clear saves one, and action apply takes ids")
		}
		return c.apply(p, tree, IDStrings(tree.Saved()))
	})
}

// Rollback takes patches out of the user's sources.
func Rollback(ctx context.Context, p *project.Project, ids []string, report progress.Func) (Change, error) {
	return change(ctx, p, report, func(tree *patch.Tree, c *Change) error {
		a, loadErr := Load(p)
		for _, text := range ids {
			if id, err := parseID(text); err == nil && tree.Has(id) {
				c.note(id, tree.Rollback(id))
			} else if text == patch.BuildName {
				c.Skipped = append(c.Skipped, patch.BuildID)
			} else if repair, isRepair := Repair(p, text); isRepair {
				c.Skipped = append(c.Skipped, repair.ID)
			} else if loadErr != nil {
				return loadErr
			} else if s, err := a.Lookup(text); err != nil {
				c.fail(text, err)
			} else {
				c.Skipped = append(c.Skipped, s.ID)
			}
		}
		// The build's edit goes with the last patch that needs it.
		if left := tree.Applied(); len(c.Done) > 0 && len(left) == 1 && left[0].ID == patch.BuildID && !slices.Contains(ids, patch.BuildName) {
			c.note(patch.BuildID, tree.Rollback(patch.BuildID))
		}
		return nil
	})
}

// Clear saves the list of applied patches and rolls them all back.
func Clear(ctx context.Context, p *project.Project, report progress.Func) (Change, error) {
	return change(ctx, p, report, func(tree *patch.Tree, c *Change) error {
		ids := patch.IDs(tree.Applied())
		if len(ids) > 0 { // Clearing twice must not lose the list.
			tree.Save(ids)
		}
		for i := len(ids) - 1; i >= 0; i-- {
			c.note(ids[i], tree.Rollback(ids[i]))
		}
		return nil
	})
}

// IDStrings spells ids as callers see them.
func IDStrings(ids []int) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		if texts[i] = strconv.Itoa(id); id == patch.BuildID {
			texts[i] = patch.BuildName
		}
	}
	return texts
}

func parseID(text string) (int, error) {
	if text == patch.BuildName {
		return patch.BuildID, nil
	}
	return strconv.Atoi(text)
}

func change(ctx context.Context, p *project.Project, report progress.Func, edit func(*patch.Tree, *Change) error) (Change, error) {
	if !p.Initialized() {
		return Change{}, project.ErrNotInitialized
	}
	unlock, err := p.Lock(ctx, report)
	if err != nil {
		return Change{}, err
	}
	defer unlock()
	tree, err := patch.OpenTree(p)
	if err != nil {
		return Change{}, err
	}
	var c Change
	if err := edit(tree, &c); err != nil {
		return Change{}, err
	}
	err = tree.Commit()
	c.Applied, c.Warnings = tree.Applied(), tree.Warnings
	return c, err
}

func (c *Change) apply(p *project.Project, tree *patch.Tree, ids []string) error {
	// A repair needs no analysis.
	ids = slices.DeleteFunc(slices.Clone(ids), func(text string) bool {
		repair, isRepair := Repair(p, text)
		if isRepair && tree.Has(repair.ID) {
			c.Skipped = append(c.Skipped, repair.ID)
		} else if isRepair {
			c.note(repair.ID, tree.Apply(repair))
		}
		return isRepair
	})
	if len(ids) == 0 {
		return nil
	}
	a, err := Load(p)
	if err != nil {
		return err
	} else if a.IsByOtherBuild() {
		return ErrOtherBuild
	}
	var unknown Change
	for _, text := range ids {
		if text == patch.BuildName {
			continue
		} else if s, err := a.Lookup(text); err != nil {
			unknown.fail(text, err)
		} else if tree.Has(s.ID) {
			c.Skipped = append(c.Skipped, s.ID)
		} else if at := slices.IndexFunc(a.Suggestions, func(other Suggestion) bool { return tree.Has(other.ID) && s.Excludes(other) }); at >= 0 {
			c.note(s.ID, &patch.Conflict{ID: s.ID, File: s.File, Line: s.Line,
				Problem: fmt.Sprintf("it cannot be applied together with suggestion %d; roll that back first", a.Suggestions[at].ID)})
		} else {
			c.note(s.ID, tree.Apply(s.Patch))
		}
	}
	if slices.Contains(ids, patch.BuildName) { // It is made for the others, so it comes last.
		if tree.Has(patch.BuildID) {
			c.Skipped = append(c.Skipped, patch.BuildID)
		} else {
			c.note(patch.BuildID, editBuild(p, tree))
		}
	}
	c.Failed, c.Faults = append(c.Failed, unknown.Failed...), append(c.Faults, unknown.Faults...)
	return nil
}

func editBuild(p *project.Project, tree *patch.Tree) error {
	if len(tree.Applied()) == 0 {
		return errors.New("the build needs OpenMP only for applied suggestions: apply those first")
	}
	edit, err := buildedit.For(p, tree.Applied())
	if err != nil {
		return err
	}
	return edit.Apply(p, tree)
}

func (c *Change) note(id int, err error) {
	if err != nil {
		c.fail(IDStrings([]int{id})[0], err)
	} else {
		c.Done = append(c.Done, id)
	}
}

func (c *Change) fail(id string, err error) {
	c.Failed, c.Faults = append(c.Failed, id), append(c.Faults, err)
}

// AppliedByDiscoPoP returns the suggestions that DiscoPoP has put into the sources, and what to tell the user about them.
func AppliedByDiscoPoP(p *project.Project) (ids, warnings []string) {
	ids, err := p.AppliedByDiscoPoP()
	if err != nil {
		return nil, []string{"DiscoPoP's record of its applied patches cannot be read: " + err.Error()}
	} else if len(ids) == 0 {
		return nil, nil
	}
	return ids, []string{"DiscoPoP has applied its suggestions " + Excerpt(ids) + ". lathe takes them for your code, and keeps what DiscoPoP needs to roll them back."}
}
