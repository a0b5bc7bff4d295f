package pipeline

import (
	"context"

	"lathe/internal/patch"
	"lathe/internal/progress"
	"lathe/internal/project"
)

// ResetResult says what Reset did to the sources.
type ResetResult struct {
	RolledBack []int
	// Stuck says why pragmas may have stayed behind, or is nil.
	Stuck error
}

// Reset rolls back what it can and removes all results, so that it mends any state.
func Reset(ctx context.Context, p *project.Project, report progress.Func) (ResetResult, error) {
	unlock, err := p.Lock(ctx, report)
	if err != nil {
		return ResetResult{}, err
	}
	defer unlock()
	var result ResetResult
	var tree *patch.Tree
	if tree, result.Stuck = patch.OpenTree(p); result.Stuck == nil {
		result.RolledBack, result.Stuck = tree.RollbackEach(tree.Applied())
		if err := tree.Commit(); err != nil {
			result = ResetResult{Stuck: err}
		}
	}
	return result, p.RemoveResults()
}
